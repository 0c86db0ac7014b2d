"""A column whose values name groups of rows, such as patients or districts.

It matters if the rows of a group share part of the error that a model makes on groups that it has not seen. The
heading and the type say little: a `student_id` and an `age` are both whole numbers that repeat.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.structure.trial import SHARED_ERROR, SIGNIFICANCE, Sample, ranks, standardised
from bpnn.data.tables.labels import is_id_name

FOLDS = 5
FEWEST_GROUPS = 8  # fewer are kinds, such as weekdays or species, of which a table has them all
MOST_TRIED = 4  # columns, which bounds the cost


def find_group(data: Dataset, settled: Collection[str]) -> str | None:
    """Of the inputs that are not `settled`, that whose groups share the most error."""
    if data.frame.width < 2:
        return None
    sample = Sample.of(data)
    candidates = {
        index: np.unique(sample.raw[:, index], return_inverse=True)[1]
        for index, column in enumerate(sample.schema.columns)
        if column.name not in settled and _could_name_groups(sample, index)
    }
    if not candidates:
        return None
    outcomes = ranks(np.hstack([sample.Y, sample.trial.leave_one_out(sample.Y)]))
    promising = sorted(candidates, key=lambda index: -_jumps(outcomes, candidates[index]).max())[:MOST_TRIED]
    shared = {index: _error_of_groups(sample, index, candidates[index]) for index in promising}
    best = max(shared, key=lambda index: (shared[index], index in sample.schema.categories))
    return sample.schema.names[best] if shared[best] else None


def _could_name_groups(sample: Sample, index: int) -> bool:
    column = sample.schema.columns[index]
    values = sample.raw[:, index]
    if column.kind == "date" or (np.nan_to_num(values) % 1).any():
        return False
    fewest = FOLDS if is_id_name(column.name) else FEWEST_GROUPS
    return fewest <= len(np.unique(values)) <= len(values) - FEWEST_GROUPS


def _error_of_groups(sample: Sample, index: int, groups: Array) -> float:
    """The error that knowing a row's group would remove. 0 if that is little, or if the column acts as a number."""
    column = sample.schema.columns[index]
    is_code = column.kind == "category" or is_id_name(column.name)
    folds = groups % FOLDS
    residuals = sample.trial.without([index]).held_out(sample.Y, folds)
    # Ids are often handed out arm by arm. So a trend counts only in what differs within a group, or is unexplained.
    others = np.delete(sample.raw, index, axis=1)
    if not is_code and _has_a_trend(np.hstack([others[:, _differ_within(others, groups)], residuals]), groups):
        return 0.0
    shared = _shared_variance(residuals, groups)
    if is_code or not shared:
        return shared
    # A number says something of values that were not seen. A code does not.
    left_by_number = _shared_variance(sample.trial.held_out(sample.Y, folds), groups)
    return shared if left_by_number > shared / 2 else 0.0


class _Anova(NamedTuple):
    """A one-way analysis of variance of each column."""

    sizes: Array
    means: Array  # (groups, columns)
    between: Array  # mean squares
    within: Array

    @classmethod
    def of(cls, values: Array, groups: Array) -> "_Anova":
        sizes = np.bincount(groups)
        means = np.column_stack([np.bincount(groups, column) / sizes for column in values.T])
        between = sizes @ np.square(means - values.mean(axis=0)) / (len(sizes) - 1)
        within = np.square(values - means[groups]).sum(axis=0) / (len(groups) - len(sizes))
        return cls(sizes, means, between, within + np.finfo(float).eps)


def _jumps(values: Array, groups: Array) -> Array:
    """For each column, an F ratio that compares each group only with the next. It is about 1 for a smooth effect."""
    sizes, means, _, within = _Anova.of(values, groups)
    return (np.square(np.diff(means, axis=0)) / (1 / sizes[1:] + 1 / sizes[:-1])[:, None]).mean(axis=0) / within


def _differ_within(values: Array, groups: Array) -> Array:
    """Marks the columns that are no trait of the groups."""
    return _Anova.of(ranks(values), groups).within > 2 * np.finfo(float).eps


def _has_a_trend(values: Array, groups: Array) -> bool:
    """Whether any of these columns rises or falls from group to group, as they do with a measurement."""
    from scipy.special import stdtrit

    means = standardised(_Anova.of(ranks(values), groups).means)
    count = len(means)
    correlations = standardised(np.arange(count)[:, None]).T @ means / count
    t = stdtrit(count - 2, 1 - SIGNIFICANCE)
    return bool(abs(correlations).max() > t / np.sqrt(count - 2 + t**2))


def _shared_variance(residuals: Array, groups: Array) -> float:
    """Its part that lies between groups, if that is significant and sizeable. Ranks keep a few rows from deciding."""
    from scipy.special import fdtrc

    rows = len(groups)
    sizes, _, between, within = _Anova.of(ranks(residuals), groups)
    count = len(sizes)
    usual_size = (rows - sizes @ sizes / rows) / (count - 1)
    shares = (between - within) / (between + (usual_size - 1) * within)  # the intraclass correlation
    matters = (fdtrc(count - 1, rows - count, between / within) < SIGNIFICANCE) & (shares > SHARED_ERROR)
    return float(np.max(matters * shares * np.square(residuals).mean(axis=0)))
