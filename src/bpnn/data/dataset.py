"""Training rows with their targets, as every way of fitting takes them, and the weights of their classes."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NamedTuple, Self

import numpy as np

from bpnn.arrays import Array, as_weights
from bpnn.data.frame import Frame
from bpnn.data.splits import FoldChoice, Split, hold_out, make_folds
from bpnn.errors import BpnnError
from bpnn.messages import Message

Task = Literal["regression", "classification", "multilabel"]
Label = str | int | float | bool
REGRESSION: Final = "regression"
CLASSIFICATION: Final = "classification"
MULTILABEL: Final = "multilabel"
FEWEST_GROUPS = 3  # with two, holding one out would halve what there is to learn from

ClassWeight = str | Mapping[Label, float]  # "balanced", or a factor for each class
PerClass = dict[Label, float]


class Range(NamedTuple):
    low: float = -math.inf
    high: float = math.inf


class Limits(NamedTuple):
    """What the predictions of one target keep within."""

    always: Range = Range()
    among_data: Range = Range()  # while every input lies within its measured range. It is never the wider


class GapPattern(NamedTuple):
    """Some targets, and the rows on which they were measured."""

    rows: Array
    targets: Array


def measured_together(y: Array) -> list[GapPattern]:
    """One pattern, unless some targets have gaps."""
    is_known = ~np.isnan(y).T
    by_rows = defaultdict(list)
    for target, marks in enumerate(is_known):
        by_rows[marks.tobytes()].append(target)
    return [GapPattern(np.flatnonzero(is_known[targets[0]]), np.array(targets)) for targets in by_rows.values()]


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
    has_one_unit: bool = False  # whether the targets are measured alike, so that a small one matters little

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


def class_totals(data: Dataset) -> PerClass:
    """The weight of each class that these rows hold."""
    if data.labels is None or not len(data):
        return {}
    classes, codes = np.unique(data.labels, return_inverse=True)
    return dict(zip(classes.tolist(), np.bincount(codes, data.weights).tolist(), strict=True))


def class_factors(class_weight: ClassWeight, data: Dataset, totals: PerClass) -> PerClass:
    """What to multiply each class's weights by. `totals` may cover more rows than `data` holds.

    The factors keep the total weight, since the rows are no more evidence than before.
    """
    if data.task != CLASSIFICATION or not (isinstance(class_weight, Mapping) or class_weight == "balanced"):
        raise BpnnError(Message("data.bad_class_weight"))
    if isinstance(class_weight, Mapping):
        _check_names(class_weight, list(totals) if data.classes is None else data.classes.tolist())
        factors = np.array([class_weight.get(name, 1.0) for name in totals], float)
    else:
        factors = np.array([1 / total if total else 1.0 for total in totals.values()])
    before = np.array(list(totals.values()))
    after = as_weights(factors * before, len(totals))
    return dict(zip(totals, (factors * before.sum() / after.sum()).tolist(), strict=True))


def _check_names(class_weight: Mapping[Label, float], classes: list[Label]) -> None:
    """As in scikit-learn, a spare key is fine if every class has one: a fold may lack a class."""
    spare = class_weight.keys() - set(classes)
    if spare and set(classes) - class_weight.keys():
        raise BpnnError(Message("data.unknown_class_weight", name=spare.pop(), classes=str(classes)))


def reweighted(data: Dataset, factors: PerClass) -> Dataset:
    """The rows, with their classes' factors in their weights."""
    classes, codes = np.unique(data.y, return_inverse=True)
    weights = np.array([factors[name] for name in classes.tolist()])[codes]
    return replace(data, weights=weights if data.weights is None else weights * data.weights)


def weighted_by_class(data: Dataset, class_weight: ClassWeight | None) -> Dataset:
    """`balanced` gives each class the same total weight; a dict gives each its factor."""
    if class_weight is None:
        return data
    return reweighted(data, class_factors(class_weight, data, class_totals(data)))
