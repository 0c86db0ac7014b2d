"""Inputs that give a target away, such as one that was worked out from it."""

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import Dataset
from bpnn.data.splits import sample_rows
from bpnn.messages import Message

GIVEAWAY_LOSS = 0.01  # of the target's variation that is left once the input is known
MOST_GIVEAWAYS = 5
# Giveaways are looked for in a sample, which a wide table keeps small.
MOST_SEARCHED_ROWS = 2000
SEARCHED_CELLS = 400_000
SPARE_ROWS = 100  # beyond those that the cells allow
FEWEST_SEARCHED_ROWS = 20


def giveaways(data: Dataset) -> list[Message]:
    """Warnings of inputs that tell a target all by themselves: each row's is that of its neighbour along the input."""
    most_rows = min(MOST_SEARCHED_ROWS, SEARCHED_CELLS // data.frame.width + SPARE_ROWS)
    part = data.take(sample_rows(len(data), most_rows))
    if len(part) < FEWEST_SEARCHED_ROWS or part.frame.width < 2:
        return []
    shuffled = np.random.default_rng(0).random(len(part))  # ties, so that the order of the table says nothing
    warnings = []
    for index, name in enumerate(part.frame.names or []):
        column = part.frame.column(index)
        if index in part.frame.dates or not column.std() > 0:
            continue
        left = _left_unexplained(part.y[np.lexsort((shuffled, column))])
        if left.min() < GIVEAWAY_LOSS:
            warnings.append(Message("note.giveaway", name=name, target=part.names[left.argmin()]))
    return warnings[:MOST_GIVEAWAYS]


def _left_unexplained(y: Array) -> Array:
    """For each target, how much it changes from row to row, as a share of what a random order would give."""
    if y.ndim == 2:
        steps = np.square(np.diff(y, axis=0))
        is_telling = (~np.isnan(steps)).sum(axis=0) >= FEWEST_SEARCHED_ROWS - 1
        variance = known_mean(np.square(y - known_mean(y, axis=0)), axis=0)
        return np.where(is_telling, known_mean(steps, axis=0) / np.maximum(2 * variance, 1e-300), 1)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    needless_changes = np.sum(y[1:] != y[:-1]) - (len(shares) - 1)
    return np.array([needless_changes / len(y) / max(1 - shares @ shares, 1e-9)])
