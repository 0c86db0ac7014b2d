"""Picking the few columns that matter out of many. A dense layer given them all mostly learns their noise."""

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.splits import sample_rows

MOST_COLUMNS = 20
SAMPLE_CELLS = 4_000_000


def screen(X: Array, Y: Array, sources: Array, rows: Array) -> Array:
    """The features of the columns that forward selection picks on these rows.

    Each round takes the feature that best explains what is left of the targets, while that is more
    than the best of so many useless ones would. Its column's other features come with it.
    """
    rows = rows[sample_rows(len(rows), max(1000, SAMPLE_CELLS // X.shape[1]))]
    # What the features taken so far leave unexplained, of the others and of the targets.
    features = X[rows] - X[rows].mean(axis=0, dtype=np.float64)
    targets = np.nan_to_num(Y[rows] - known_mean(Y[rows].astype(np.float64), axis=0))
    shortest = 1e-6 * np.square(features).sum(axis=0) + 1e-30  # what is left of a spent feature is only rounding
    best_by_luck = 2 * np.log(X.shape[1])
    columns: set[int] = set()
    for taken in range(min(2 * MOST_COLUMNS, len(rows) // 4)):
        lengths = np.maximum(np.square(features).sum(axis=0), shortest)
        overlaps = np.square(np.einsum("rf,ro->fo", features, targets))
        gains = (overlaps / (np.square(targets).sum(axis=0) + 1e-30)).max(axis=1) / lengths
        best = int(gains.argmax())
        stands_out = gains[best] * (len(rows) - taken) >= best_by_luck
        if len(columns) == MOST_COLUMNS or (columns and not stands_out):
            break
        columns.add(sources[best])
        direction = features[:, best] / np.sqrt(lengths[best])
        features -= np.outer(direction, np.einsum("r,rf->f", direction, features))
        targets -= np.outer(direction, np.einsum("r,ro->o", direction, targets))
    return np.flatnonzero(np.isin(sources, list(columns)))
