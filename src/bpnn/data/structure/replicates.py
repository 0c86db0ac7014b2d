"""Rows that have the same inputs. Split apart, they would be tested on what was learned from their siblings."""

import math

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.frame import Matrix, blocks, dense

FEWEST_SETTINGS = 8  # those of a 2³ design. Fewer leave too little to learn from, once some are held out
FEWEST_DISTINCT = 10  # in a table of fewer distinct rows, such as a truth table, repeats are the point
CROWDED_SHARE = 0.1  # of all rows, which is half a test set
COPIED_SHARE = 2 / 3  # of the rows that repeat another's inputs
LONE_SHARE = 0.2  # of the settings
GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # Knuth's multiplier for hashing


def find_replicates(data: Dataset) -> Array | None:
    """Groups, as for `Dataset.groups`, in which rows with the same inputs stay together. None if none need to."""
    first_rows, setting_of_row, sizes = _settings(data)
    if len(sizes) == len(data) or _are_all_the_cases(data, first_rows):
        return None
    stays_together = (sizes > 1) & ~_is_crowded(sizes)
    if not stays_together.any():
        return None
    return np.where(stays_together[setting_of_row], first_rows[setting_of_row], np.arange(len(data)))


def find_copies(data: Dataset) -> Array | None:
    """Groups of rows that are equal throughout, if the targets take so many values that this is not by chance."""
    fewest = min(FEWEST_DISTINCT, len(data) // 2)
    if len(np.unique(data.y)) < fewest:
        return None
    _, first_rows, copy_of = np.unique(_whole_row_keys(data), return_index=True, return_inverse=True)
    return first_rows[copy_of] if fewest <= len(first_rows) < len(data) else None


def repeats_of_first(data: Dataset, first: int) -> Array:
    """Marks which rows after the `first` few repeat one of those."""
    keys = _whole_row_keys(data)
    if len(np.unique(keys)) < FEWEST_DISTINCT:
        return np.zeros(len(data) - first, bool)
    return np.isin(keys[first:], keys[:first])


def _whole_row_keys(data: Dataset) -> Array:
    """Rows that are equal in their inputs and their targets get equal keys."""
    answers = data.y if data.labels is None else np.unique(data.y, return_inverse=True)[1][:, None]
    return row_keys(data.frame.values) * np.uint64(3) + row_keys(answers)


def repeat_by_chance(data: Dataset, groups: Array) -> bool:
    """Whether the `find_replicates` groups are copies that came up again, target and all, among rows that did not.

    Planned replicates are different: nearly every setting has some, or their targets differ.
    """
    repeats = np.flatnonzero(groups != np.arange(len(data)))
    has_same_target = (data.y[repeats] == data.y[groups[repeats]]).reshape(len(repeats), -1).all(axis=1)
    sizes = np.unique(groups, return_counts=True)[1]
    return bool(has_same_target.mean() > COPIED_SHARE and np.mean(sizes == 1) > LONE_SHARE)


def settings_recur(data: Dataset) -> bool:
    """Whether some rows with the same inputs belong on both sides of a split. A sample can tell this of its table."""
    first_rows, _, sizes = _settings(data)
    return _are_all_the_cases(data, first_rows) or bool(_is_crowded(sizes).any())


def _settings(data: Dataset) -> tuple[Array, Array, Array]:
    """Each distinct setting's first row, each row's setting, and each setting's count of rows."""
    return np.unique(row_keys(data.frame.values), return_index=True, return_inverse=True, return_counts=True)[1:]


def row_keys(values: Matrix) -> Array:
    """Equal rows get equal keys."""
    rows, width = values.shape
    salts = _scrambled(np.arange(1, width + 1, dtype=np.uint64))  # so that a value's column counts
    keys = np.empty(rows, np.uint64)
    for block in blocks(rows, width):
        cells = dense(values[block]) + 0.0  # which makes −0.0 and 0.0 one
        cells[np.isnan(cells)] = np.inf
        keys[block] = _scrambled(cells.view(np.uint64) ^ salts).sum(axis=1)
    return keys


def _scrambled(bits: Array) -> Array:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(32))) * GOLDEN_RATIO
    return bits ^ (bits >> np.uint64(29))


def _is_crowded(sizes: Array) -> Array:
    """Marks a setting that stands out so that no fit could do without it, such as the centre point of a design."""
    crowded = (sizes > CROWDED_SHARE * sizes.sum()) & (sizes >= 2 * np.median(sizes))
    return crowded & (crowded.sum() == 1)


def _are_all_the_cases(data: Dataset, first_rows: Array) -> bool:
    """Whether new rows, too, will have one of these settings, as when the inputs are a few labels or bits."""
    settings = len(first_rows)
    if settings < FEWEST_SETTINGS:
        return True
    frame = data.frame.take(first_rows)
    is_yes_or_no = len(np.unique(data.y)) <= 2
    counts = []
    for index in range(frame.width):
        values = np.unique(frame.column(index))
        is_bit = len(values) <= 2 and (is_yes_or_no or np.isin(values, (0, 1)).all())
        if not (is_bit or index in frame.levels):
            return False
        counts.append(len(values))
    covers_most = 2 * settings > math.prod(counts)
    labels_would_be_lost = settings < 2 * max(counts)
    return covers_most or labels_would_be_lost
