"""Choosing the test rows so that the score neither flatters the model nor wastes the data."""

from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import Split, hold_out, joined, make_folds, sample_rows
from bpnn.data.structure.structure import Structure
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.testing import Method, SplitSummary

USUAL_SHARE = 0.2
USUAL_FOLDS = 5
SMALL = 200  # rows under which one test set would be too noisy
FEW_SETTINGS = 50  # likewise, however often each was replicated
STRETCHES_A_ROOT = 4  # times √rows: the stretches that are taken to be independent of each other
ROWS_FOR_NEW_GROUPS = 2000  # that a fold of new groups learns from at least. Beyond that, all cost as much as one fit


@dataclass(frozen=True, kw_only=True)
class TestChoice:
    """What the user asked for. With neither a share nor folds, the table's size decides."""

    share: float | None = None
    folds: int | None = None
    refit: bool = False  # after testing, learn from the test rows too

    def __post_init__(self) -> None:
        if self.share is not None and not 0 <= self.share < 1:
            raise BpnnError(Message("split.bad_share", share=self.share))
        if isinstance(self.folds, Integral) and self.folds and self.folds < 2:
            raise BpnnError(Message("split.too_few_folds", count=int(self.folds)))

    @property
    def held_share(self) -> float:
        return USUAL_SHARE if self.share is None else self.share

    def folds_for(self, structure: Structure, settings: int) -> int | None:
        """None for a single test set. `settings` counts the rows that repeat no other."""
        if self.folds is not None or self.share is not None:
            return self.folds or None
        if settings < FEW_SETTINGS and structure.data.is_design:
            return settings  # a design has hardly more settings than its surface needs, and can spare only one
        return USUAL_FOLDS if len(structure.data) < SMALL or settings < FEW_SETTINGS else None


@dataclass
class Test:
    """Folds, each of whose held-out rows are predicted by a fit to its other rows."""

    folds: list[Split]
    units: Array  # rows that count as one when a score's uncertainty is estimated


@dataclass
class SplitPlan:
    test: Test
    final: Array  # the rows that the saved model learns from
    summary: SplitSummary
    new_groups: Test | None = None  # if a group is an input. Then `test` has groups that are known

    @property
    def final_model_is_tested(self) -> bool:
        """Whether the test rows are new to the saved model itself, so that no other need be fitted."""
        return len(self.test.folds) == 1 and len(self.test.folds[0].train) == len(self.final)

    @property
    def hardest(self) -> Test:
        """That which gives the scores under `test`."""
        return self.new_groups or self.test


def plan_split(structure: Structure, choice: TestChoice, seed: int) -> SplitPlan:
    rows = len(structure.data)
    settings = rows if structure.replicates is None else len(np.unique(structure.replicates))
    count = choice.folds_for(structure, settings)
    test = _test(structure, count, choice.held_share, seed)
    folds = test.folds
    if choice.share != 0 and not (folds and all(len(fold.train) > 1 for fold in folds)):
        raise BpnnError(Message("split.too_few_rows", rows=rows))

    method = _method(folds, count)
    is_refitted = method != "holdout" or choice.refit or (choice.share is None and _needs_rows(structure, folds[0]))
    final = np.arange(rows) if is_refitted else folds[0].train
    summary = SplitSummary(
        method=method,
        folds=len(folds),
        train_rows=len(final),
        test_rows=sum(len(fold.held) for fold in folds),
        refit=len(folds) == 1 and is_refitted,
        in_time_order=structure.time is not None,
        grouped=structure.group is not None,
        repeated_rows=rows - settings,
    )
    new_groups = _new_groups(structure, choice, seed)
    if structure.group and new_groups and folds:
        tested = sum(len(fold.held) for fold in new_groups.folds)
        summary = replace(summary, group=structure.group.name, new_group_rows=tested)
    return SplitPlan(test, final, summary, new_groups)


def _method(folds: list[Split], count: int | None) -> Method:
    if count:
        return "cross-validation"
    return "holdout" if folds else "none"


def _needs_rows(structure: Structure, split: Split) -> bool:
    """Whether the saved model would miss those held out: the latest, or one of a few extremes that bear each other out.

    Without the latest, it would look further ahead than the test did, and so do worse than the test says.
    """
    is_rare = any(outlier.kind == "real" and outlier.row in split.held for outlier in structure.outliers)
    return is_rare or structure.time is not None


def _test(structure: Structure, count: int | None, share: float, seed: int) -> Test:
    """At random, by group, by time, or by both of those."""
    data = structure.data
    is_grouped = structure.group is not None and not structure.group.is_input
    units = np.arange(len(data)) if data.groups is None else data.groups
    folds = []
    if is_grouped or not structure.time:
        # A column's groups may each hold several classes.
        folds = _random_folds(len(data), None if is_grouped and count else data.labels, data.groups, count, share, seed)
    if structure.time:
        progress = structure.time.progress
        later = _later_stretches(progress, structure.replicates, count, share)
        if is_grouped:
            later = [Split(*map(np.intersect1d, one, other)) for one, other in zip(later, folds, strict=False)]
        else:
            units = (progress * STRETCHES_A_ROOT * np.sqrt(len(data))).astype(int)
        folds = later
    return Test([fold for fold in folds if len(fold.held)], units)


def _new_groups(structure: Structure, choice: TestChoice, seed: int) -> Test | None:
    """The intervals of rows from new groups rest on this, so it is made even if no scores are asked for."""
    group = structure.group
    if group is None or not group.is_input:
        return None
    rows = len(structure.data)
    units = joined(group.of_row, structure.replicates)
    has_enough_groups = len(np.unique(units)) >= SMALL
    count = choice.folds or (None if choice.share or has_enough_groups else USUAL_FOLDS)
    folds = _random_folds(rows, None, units, count, choice.share or USUAL_SHARE, seed)
    most = max(ROWS_FOR_NEW_GROUPS, rows // len(folds))
    return Test([Split(train[sample_rows(len(train), most, seed)], held) for train, held in folds if len(held)], units)


def _random_folds(
    rows: int, labels: Array | None, groups: Array | None, count: int | None, share: float, seed: int
) -> list[Split]:
    if count is None:
        return [hold_out(rows, share, labels, groups, seed)]
    return make_folds(count, rows, labels, groups, seed)


def _later_stretches(progress: Array, repeats: Array | None, count: int | None, share: float) -> list[Split]:
    """Each fold learns from all that came before it. Several folds share the later half."""
    cuts = np.linspace(0.5, 1, count + 1) if count else [1 - share, 1]
    folds = []
    for start, end in pairwise(cuts):
        train = np.flatnonzero(progress < start)
        held = np.flatnonzero((progress >= start) & (progress < end))
        if repeats is not None:
            held = held[~np.isin(repeats[held], repeats[train])]
        folds.append(Split(train, held))
    return folds
