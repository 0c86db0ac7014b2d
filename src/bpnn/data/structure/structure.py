"""What bpnn believes about a table, worked out once, and said in a line for each finding."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import as_numbers
from bpnn.data.schema import ColumnChoice, Schema
from bpnn.data.splits import joined
from bpnn.data.structure.design import is_design
from bpnn.data.structure.groups import find_group
from bpnn.data.structure.limits import LimitChoice, find_limits
from bpnn.data.structure.outliers import Outlier, find_outliers
from bpnn.data.structure.relations import Relation, find_relations
from bpnn.data.structure.replicates import find_copies, find_replicates, repeat_by_chance
from bpnn.data.structure.roles import Roles
from bpnn.data.structure.time_order import ROWS, Moments, doubtful_step, named_time, row_order, runs_on, telling_dates
from bpnn.messages import Message, listed
from bpnn.threads import one_blas_thread

TIME_BLOCKS = 20  # runs of consecutive rows that stay together inside the training rows
FEWEST_JOINED_GROUPS = 5  # one for each fold

MOST_NAMED_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user has said, in place of a finding. The overrides of the roles are in `Roles` already."""

    time: str | None = None
    settled: frozenset[str] = frozenset()  # inputs whose kind was given, and which are never taken for groups
    categorical: ColumnChoice | None = None
    limits: LimitChoice | None = None
    keep_outliers: bool = False


@dataclass(frozen=True)
class Group:
    """A column that names groups of rows."""

    name: str
    of_row: Array
    is_input: bool  # then it was found and not given, and new rows may come from known groups or from new ones


@dataclass(kw_only=True)
class Structure:
    roles: Roles
    data: Dataset  # the rows that have a target. Its groups stay together in every split
    overrides: Overrides = field(default_factory=Overrides)
    replicates: Array | None = None  # equal for rows that have the same inputs
    group: Group | None = None
    time: Moments | None = None  # if only later rows are a fair test
    possible_time: str | None = None  # `rows` or a column, along which errors are alike, though it may be no time

    @classmethod
    def of_table(cls, frame: pl.DataFrame, roles: Roles, overrides: Overrides) -> Self:
        """`frame` holds the rows that have a target."""
        data = roles.dataset(frame)
        structure = cls(roles=roles, data=replace(data, is_design=is_design(data)), overrides=overrides)
        with one_blas_thread():
            structure._find_order(frame)
        if (group := structure.group) and group.is_input:
            with_labels = roles.dataset(frame.with_columns(as_labels(frame[group.name])))
            structure.data = replace(structure.data, frame=with_labels.frame)
        structure.data = replace(structure.data, groups=structure._kept_together())
        return structure

    @classmethod
    def of_dataset(cls, data: Dataset, overrides: Overrides, *, joins_replicates: bool) -> Self:
        """For an estimator, which is given the roles and any groups, and makes no test."""
        inputs = [data.frame.name_of(index) for index in range(data.frame.width)]
        replicates = find_replicates(data) if joins_replicates and data.groups is None else None
        # New rows will be chance copies as often as these are.
        if replicates is not None and not repeat_by_chance(data, replicates):
            data = replace(data, groups=replicates)
        data = replace(data, is_design=is_design(data, overrides.categorical))
        return cls(roles=Roles(data.names, inputs, data.task), data=data, overrides=overrides)

    def _find_order(self, frame: pl.DataFrame) -> None:
        """Sets the replicates, the group and the time.

        Dates come before a group that is found, since the later rows show whether new rows come from known groups.
        """
        self.replicates = joined(find_replicates(self.data), find_copies(self.data))
        if self.overrides.time:
            self.time = named_time(frame, self.overrides.time, self.roles.targets)
        if name := self.roles.group:
            self.group = Group(name, _codes(frame[name]), is_input=False)
            if _would_chain(self.group.of_row, self.replicates):
                self.replicates = None
            return
        rows = self._ordinary_rows()
        data = self.without_outliers().take(rows)
        seeks_time = not self.overrides.time
        if seeks_time:
            self.time = telling_dates(data, frame, rows)
        if self.time:
            return
        if name := find_group(data, self.overrides.settled):
            self.group = Group(name, _codes(frame[name]), is_input=True)
        if not seeks_time:
            return
        order = row_order(data)
        if order == "log" and (self.group is None or runs_on(data, self.group.of_row[rows])):
            self.time = Moments(np.arange(frame.height, dtype=float), columns=[])
            self.group = None
        if not (self.time or self.group):
            self.possible_time = doubtful_step(data) or (ROWS if order == "unclear" else None)

    def _ordinary_rows(self) -> Array:
        """Those that trials are run on: no outlier, and of several replicates the first."""
        is_ordinary = self.without_outliers().counted
        if self.replicates is not None:
            firsts = np.unique(self.replicates, return_index=True)[1]
            is_ordinary &= np.isin(np.arange(len(self.data)), firsts)
        return np.flatnonzero(is_ordinary)

    def _kept_together(self) -> Array | None:
        if self.group and not self.group.is_input:
            return joined(self.group.of_row, self.replicates)
        if self.time:
            return (self.time.progress * TIME_BLOCKS).astype(int)
        return self.replicates

    @cached_property
    def outliers(self) -> list[Outlier]:
        with one_blas_thread():
            return [] if self.overrides.keep_outliers else find_outliers(self.data)

    @cached_property
    def relations(self) -> list[Relation]:
        """Among the inputs, by their places."""
        with one_blas_thread():
            return find_relations(self.schema, self.schema.raw(self.data.frame))

    @cached_property
    def schema(self) -> Schema:
        return Schema.learn(self.data.frame, self.overrides.categorical)

    def within(self, rows: Array) -> "Structure":
        """For a model that is tested on the other rows. Its outliers and limits are judged by these rows alone."""
        if len(rows) == len(self.data):
            return self
        overrides = replace(self.overrides, keep_outliers=not self.outliers)  # a clean table needs no second look
        return Structure(roles=self.roles, data=self.data.with_classes().take(rows), overrides=overrides)

    def without_outliers(self) -> Dataset:
        """The same rows. A mistaken target is a gap, and a row with a mistaken input has no weight."""
        data = self.data
        mistakes = [outlier for outlier in self.outliers if outlier.kind != "real"]
        if targets := [outlier for outlier in mistakes if outlier.kind == "target"]:
            data = replace(data, y=data.y.copy())
            for outlier in targets:
                data.y[outlier.row, data.names.index(outlier.column)] = np.nan
        if rows := [outlier.row for outlier in mistakes if outlier.kind == "input"]:
            weights = np.ones(len(data)) if data.weights is None else data.weights.copy()
            weights[rows] = 0
            data = replace(data, weights=weights)
        return data

    def for_fitting(self, *, drops_outliers: bool) -> Dataset:
        """The rows as a fit takes them, with the limits of their targets."""
        data = self.without_outliers() if drops_outliers else self.data
        with one_blas_thread():
            return replace(data, limits=find_limits(data, self.overrides.limits))


def as_labels(column: pl.Series) -> pl.Series:
    """Whole numbers as text. Text stays as it is."""
    return column if column.dtype == pl.String else column.cast(pl.Int128).cast(pl.String)


def _codes(column: pl.Series) -> Array:
    """The rows with a gap make one group."""
    return as_numbers(column.cast(pl.String).fill_null(""))


def _would_chain(groups: Array, replicates: Array | None) -> bool:
    """Whether equal rows link so many of the groups that too little would be left to split."""
    before = np.unique(groups, return_counts=True)[1]
    after = np.unique(joined(groups, replicates), return_counts=True)[1]
    return bool(len(after) < min(FEWEST_JOINED_GROUPS, len(before)) or after.max() > max(len(groups) / 2, before.max()))


def describe_structure(structure: Structure, numbers: Array) -> list[Message]:
    """Rows go by their `numbers`, and no value is quoted, since a model keeps these lines."""
    data = structure.data
    lines = list(structure.roles.notes)
    if data.task == REGRESSION and np.isnan(data.y).any():
        counts = zip(data.names, (~np.isnan(data.y)).sum(axis=0).tolist(), strict=True)
        lines.append(Message("structure.own_rows", counts=listed(f"{name} {count:,}" for name, count in counts)))
    if (group := structure.group) and group.is_input:
        lines.append(Message("structure.group", name=group.name, count=len(np.unique(group.of_row))))
    if (time := structure.time) and not structure.overrides.time:
        lines.append(
            Message("structure.dates", names=listed(time.columns)) if time.columns else Message("structure.log")
        )
    if structure.possible_time == ROWS:
        lines.append(Message("structure.may_be_log"))
    elif structure.possible_time:
        lines.append(Message("structure.may_be_time", name=structure.possible_time))
    for relation in structure.relations:
        if relation.kind != "unknown":
            lines.append(_of_relation(relation, structure.schema.names, numbers))
    for (column, kind), rows in rows_by_column(structure.outliers, numbers).items():
        lines.append(Message(f"outlier.{kind}", name=column, rows=rows))
    return lines


def rows_by_column(outliers: Iterable[Outlier], numbers: Array) -> dict[tuple[str, str], Message]:
    """For each column and kind of outlier, a list of its rows."""
    rows = defaultdict(list)
    for outlier in outliers:
        rows[outlier.column, outlier.kind].append(numbers[outlier.row])
    return {key: listed(some, MOST_NAMED_ROWS) for key, some in rows.items()}


def describe_relation(relation: Relation, names: list[str]) -> Message:
    """A clause, as in "resin, filler add up to 100"."""
    *sources, last = members = [names[member] for member in relation.members]
    facts = {"names": listed(members), "sources": listed(sources), "last": last, "total": relation.total}
    return Message(f"relation.{relation.kind}", **facts)


def _of_relation(relation: Relation, names: list[str], numbers: Array) -> Message:
    what = describe_relation(relation, names)
    if relation.odd_rows:
        return Message("structure.broken_relation", what=what, rows=listed(numbers[relation.odd_rows], MOST_NAMED_ROWS))
    return Message("structure.relation", what=what)
