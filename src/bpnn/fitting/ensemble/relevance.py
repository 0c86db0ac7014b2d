"""Which inputs matter: a scale for each, or the few out of many.

What an earlier network leaned on is made larger. Weight decay then costs little on those columns, and keeps the others
quiet. Given a great many idle columns, a dense layer mostly learns their noise, so they are screened out.
"""

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.splits import sample_rows
from bpnn.engine.objective import Samples

ROWS = 300
LEAST_SCALE = 0.01  # of the greatest, so that no feature is lost for good

MOST_KEPT_COLUMNS = 20
SAMPLE_CELLS = 4_000_000


def scales_for(relevance: Array, samples: Samples) -> Array:
    """For each feature, in proportion to its relevance. Half the variance that this takes from them is given back."""
    variances = samples.inputs_of(sample_rows(len(samples.X), ROWS)).var(axis=0)
    if not relevance.any() or not variances.any():
        return np.ones(len(relevance), np.float32)
    scales = np.maximum(relevance / relevance.max(), LEAST_SCALE)
    left = np.sum(scales**2 * variances) / variances.sum()
    return (scales / left**0.25).astype(np.float32)


def screen(samples: Samples, sources: Array, rows: Array) -> Array:
    """The features of the columns that forward selection picks on these rows.

    Each round takes the feature that best explains what is left of the targets, while that is more
    than the best of so many useless ones would. Its column's other features come with it.
    """
    rows = rows[sample_rows(len(rows), max(1000, SAMPLE_CELLS // len(sources)))]
    X = samples.inputs_of(rows)
    Y = samples.Y[rows]
    # What the features taken so far leave unexplained, of the others and of the targets.
    features = X - X.mean(axis=0, dtype=np.float64)
    targets = np.nan_to_num(Y - known_mean(Y.astype(np.float64), axis=0))
    shortest = 1e-6 * np.square(features).sum(axis=0) + 1e-30  # what is left of a spent feature is only rounding
    best_by_luck = 2 * np.log(X.shape[1])
    columns: set[int] = set()
    for taken in range(min(2 * MOST_KEPT_COLUMNS, len(rows) // 4)):
        lengths = np.maximum(np.square(features).sum(axis=0), shortest)
        overlaps = np.square(np.einsum("rf,ro->fo", features, targets))
        gains = (overlaps / (np.square(targets).sum(axis=0) + 1e-30)).max(axis=1) / lengths
        best = int(gains.argmax())
        stands_out = gains[best] * (len(rows) - taken) >= best_by_luck
        if len(columns) == MOST_KEPT_COLUMNS or (columns and not stands_out):
            break
        columns.add(sources[best])
        direction = features[:, best] / np.sqrt(lengths[best])
        features -= np.outer(direction, np.einsum("r,rf->f", direction, features))
        targets -= np.outer(direction, np.einsum("r,ro->o", direction, targets))
    return np.flatnonzero(np.isin(sources, list(columns)))
