"""Training rows with their answers, as every way of fitting takes them."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import Frame
from bpnn.data.splits import FoldChoice, Split, hold_out, make_folds

Task = Literal["regression", "classification", "multilabel"]
Label = str | int | float | bool
REGRESSION: Final = "regression"
CLASSIFICATION: Final = "classification"
MULTILABEL: Final = "multilabel"
FEWEST_GROUPS = 3  # with two, holding one out would halve what there is to learn from


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


class Limits(NamedTuple):
    """What the predictions of one target keep within."""

    always: Range = Range()
    among_data: Range = Range()  # while every input lies within its measured range. It is never the wider


class Pattern(NamedTuple):
    """Some targets, and the rows on which they were measured."""

    rows: Array
    targets: Array


def measured_together(y: Array) -> list[Pattern]:
    """One pattern, unless some targets have gaps."""
    is_known = ~np.isnan(y).T
    by_rows = defaultdict(list)
    for target, marks in enumerate(is_known):
        by_rows[marks.tobytes()].append(target)
    return [Pattern(np.flatnonzero(is_known[targets[0]]), np.array(targets)) for targets in by_rows.values()]


def extreme_rows(y: Array) -> Array:
    """Those with each target's lowest value, and then those with its highest."""
    is_gap = np.isnan(y)
    return np.append(np.where(is_gap, np.inf, y).argmin(axis=0), np.where(is_gap, -np.inf, y).argmax(axis=0))


@dataclass
class Dataset:
    """`y` is (rows,) labels for classification. Otherwise it is (rows, targets) float64, and NaN where not measured."""

    frame: Frame
    y: Array
    task: Task
    names: list[str]  # of the targets
    weights: Array | None = None
    groups: Array | None = None  # rows with the same value stay together in every split
    classes: Array | None = None  # set where these rows may lack some
    # These two come from the table's `Structure`, as the groups do.
    is_design: bool = False
    limits: list[Limits] = field(default_factory=list)  # for each numeric target

    def __len__(self) -> int:
        return len(self.y)

    def __sizeof__(self) -> int:
        """Dask asks, to judge whether the rows are worth moving."""
        return int(getattr(self.frame.values, "nbytes", 0) + self.y.nbytes)

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            frame=self.frame.take(rows),
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    @property
    def labels(self) -> Array | None:
        """Each row's class, if the task is classification."""
        return self.y if self.task == CLASSIFICATION else None

    @property
    def counted(self) -> Array:
        """Marks the rows that there is something to learn from: they have a target, and some weight."""
        has_target: Any = np.ones(len(self), bool) if self.task != REGRESSION else ~np.isnan(self.y).all(axis=1)
        return has_target if self.weights is None else has_target & (self.weights > 0)

    def one_target(self, index: int) -> Self:
        """A numeric target alone, on the rows that count for it."""
        alone = replace(self, y=self.y[:, [index]], names=[self.names[index]], limits=self.limits[index : index + 1])
        return alone.only_counted()

    def only_counted(self) -> Self:
        counted = self.counted
        return self if counted.all() else self.with_classes().take(np.flatnonzero(counted))

    def with_classes(self) -> Self:
        """Notes the classes, so that fits on parts of the rows agree on them."""
        if self.task != CLASSIFICATION or self.classes is not None:
            return self
        return replace(self, classes=np.unique(self.y))

    def divisible(self, pieces: int) -> bool:
        """Whether there are that many rows, in groups enough to hold some out."""
        if len(self) < pieces:
            return False
        return self.groups is None or len(np.unique(self.groups)) >= min(pieces, FEWEST_GROUPS)

    def folds(self, cv: FoldChoice, seed: int) -> list[Split]:
        return make_folds(cv, len(self), self.labels, self.groups, seed)

    def hold_out(self, share: float, seed: int) -> Split:
        return hold_out(len(self), share, self.labels, self.groups, seed)
