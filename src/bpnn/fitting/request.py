"""A job on a table, as one typed value. Every way in builds this, and a file, a frame, a folder and a race read it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Task
from bpnn.data.structure.roles import TASKS, Roles, TargetChoice, assign_roles
from bpnn.data.structure.structure import Structure, as_labels, describe_structure
from bpnn.data.tables.hints import Hints, Style
from bpnn.data.tables.reading import TableSource, take_hints
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.fitting.split import TestChoice
from bpnn.messages import Message
from bpnn.names import find_columns

FEWEST_ROWS = 5
LOSSES_FOR_CLASSES = ("squared", "entropy", "hybrid")


@dataclass
class Problem:
    """A table as a request sees it."""

    table: Table
    rows: Array  # those of the table that have a target
    structure: Structure  # of those rows

    @property
    def roles(self) -> Roles:
        return self.structure.roles

    def notes(self, numbers: Array | None = None, unlabelled: int | None = None) -> list[Message]:
        """On how the table was read, and on its structure. If it is a sample, its rows have other `numbers`."""
        if numbers is None:
            numbers = np.arange(1, self.table.frame.height + 1)
        if unlabelled is None:
            unlabelled = self.table.frame.height - len(self.rows)
        notes = [Message("note.unlabelled", count=unlabelled)] if unlabelled else []
        return [*self.table.notes, *notes, *describe_structure(self.structure, numbers[self.rows])]


@dataclass(frozen=True, kw_only=True)
class Request:
    target: TargetChoice | None = None
    task: Task | None = None
    group: str | None = None
    time: str | None = None
    test: TestChoice = field(default_factory=TestChoice)
    test_table: TableSource = None
    hints: Hints = field(default_factory=Hints)
    settings: Settings = field(default_factory=Settings)
    file: str | None = None  # the table's name, and the command that repeats the job, for the record
    command: str | None = None

    @classmethod
    def of(
        cls,
        target: TargetChoice | None = None,
        *,
        task: str | None = None,
        group: str | None = None,
        time: str | None = None,
        test: float | TableSource = None,
        cv: int | None = None,
        refit: bool = False,
        **options: Any,
    ) -> Self:
        """From the options as `bpnn.fit` takes them, the reader's and the fit's side by side."""
        if test is not None and cv is not None:
            raise BpnnError(Message("split.test_and_cv"))
        is_table = not isinstance(test, int | float | None)
        if is_table and refit:
            raise BpnnError(Message("split.refit_with_test_table"))
        hints = take_hints(options)
        return cls(
            target=target,
            task=TASKS[task] if task else None,
            group=group,
            time=time,
            test=TestChoice(share=0 if is_table else test, folds=cv, refit=refit),
            test_table=test if is_table else None,
            hints=hints,
            settings=Settings.of(**options),
        )

    def pose(self, table: Table, other_losses: Iterable[str] = ()) -> Problem:
        """Works out the table's structure. A loss for numbers alone makes it a regression."""
        losses = {self.settings.loss, *other_losses} - {None, *LOSSES_FOR_CLASSES}
        task = self.task or (REGRESSION if losses else None)
        settled = frozenset(find_columns([*self.hints.categorical, *self.hints.numeric], table.cells.columns))
        roles = assign_roles(table, self.target, task, self.group, settled)
        rows = roles.labelled_rows(table.frame)
        fewest_measured = min(table.frame[name].count() for name in roles.targets)
        if fewest_measured < FEWEST_ROWS:
            raise BpnnError(Message("role.too_few_labelled", rows=fewest_measured, fewest=FEWEST_ROWS))
        frame = table.frame if len(rows) == table.frame.height else table.frame[rows]
        structure = Structure.of_table(frame, roles, replace(self.settings.overrides, time=self.time, settled=settled))
        if structure.group and structure.group.is_input:
            table = _with_labels(table, structure.group.name)
        return Problem(table, rows, structure)


def _with_labels(table: Table, name: str) -> Table:
    """The table with that column read as labels, as new rows then will be."""
    if table.styles[name].kind == "category":
        return table
    styles = table.styles | {name: Style(kind="category")}
    return replace(table, frame=table.frame.with_columns(as_labels(table.frame[name])), styles=styles)
