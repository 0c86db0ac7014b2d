"""A job on a table, as one typed value. Every way in builds this, and a file, a frame, a folder and a race read it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Task
from bpnn.data.structure.roles import TASKS, Roles, TargetChoice, assign_roles
from bpnn.data.structure.structure import Structure, as_labels, describe_structure
from bpnn.data.tables.hints import READING_OPTIONS, Hints, Style
from bpnn.data.tables.reading import TableSource, take_hints
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.fitting.dynamic.lags import LagChoice, parse_lags
from bpnn.fitting.settings import ESTIMATORS, MODEL_OPTIONS, Settings
from bpnn.fitting.split import SMALL, USUAL_FOLDS, USUAL_SHARE, TestChoice
from bpnn.messages import Message
from bpnn.names import find_columns
from bpnn.options import Section, by_section, check_options, declared, given_options, without

FEWEST_ROWS = 5
LOSSES_FOR_CLASSES = ("squared", "entropy", "hybrid")

TESTING = Section("The task and its test")
DYNAMIC = Section("A dynamic system")


@dataclass
class PosedTable:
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


def _share_or_file(text: str) -> float | Path:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return Path(text)
    return number / 100 if text.endswith("%") else number


@dataclass(frozen=True, kw_only=True)
class Request:
    target: TargetChoice | None = None
    task: str | None = TESTING.option(
        None, "regression or classification. By default as the target suggests.", menu=tuple(TASKS), widget="menu"
    )
    test: float | TableSource = TESTING.option(
        None,
        f"The share of rows to test on, or a table of test rows. By default {USUAL_SHARE}, or under {SMALL} rows "
        f"{USUAL_FOLDS}-fold cross-validation.",
        kind=str,
        parse=_share_or_file,
        widget="number",
        example=str(USUAL_SHARE),
    )
    cv: int | None = TESTING.option(
        None, "Score by this many folds of cross-validation. The model then learns from all rows.", widget="count"
    )
    group: str | None = TESTING.option(None, "A column whose rows stay together in every split.", widget="column")
    time: str | None = TESTING.option(
        None,
        "Test on the latest rows: a column that tells the time, rows for their own order, or none. By default as the "
        "table suggests.",
        menu=("rows", "none"),
        widget="column",
    )
    refit: bool = TESTING.option(False, "After testing, train the saved model on all rows.")

    dynamic: bool = DYNAMIC.option(
        False,
        "The rows are a plant's log. Learn how the targets follow the inputs over time, and test by simulation.",
        widget="tick",
    )
    input_lags: LagChoice | None = DYNAMIC.option(
        None,
        "How many past steps of each input count, beside the present; or just some, as in 10:14 or 1,2,24. "
        "In Python, a number, a range or a list. By default as does best.",
        kind=str,
        parse=parse_lags,
        widget="text",
        example="10:14",
    )
    feedback_lags: LagChoice | None = DYNAMIC.option(
        None,
        "Likewise of each target. 0 gives a soft sensor, from the inputs alone.",
        kind=str,
        parse=parse_lags,
        widget="text",
        example="2",
    )

    hints: Hints = field(default_factory=Hints)
    settings: Settings = field(default_factory=Settings)
    file: str | None = None  # the table's name, and the command that repeats the job, for the record
    command: str | None = None

    def __post_init__(self) -> None:
        check_options(self)
        if not self.dynamic and (self.input_lags, self.feedback_lags) != (None, None):
            raise BpnnError(Message("dynamic.lags_alone"))
        if self.test is not None and self.cv is not None:
            raise BpnnError(Message("split.test_and_cv"))
        if self.test_choice.refit and self.test_table is not None:
            raise BpnnError(Message("split.refit_with_test_table"))

    @classmethod
    def of(cls, target: TargetChoice | None = None, **keywords: Any) -> Self:
        """From the options as `bpnn.fit` takes them, the reader's and the fit's side by side."""
        given = given_options(keywords, [*FIT_OPTIONS, *MODEL_OPTIONS])
        own = {name: given.pop(name) for name in declared(Request) if name in given}
        hints = take_hints(given)
        return cls(target=target, hints=hints, settings=Settings.of(**given), **own)

    @property
    def test_table(self) -> TableSource:
        """None unless the test rows are a table of their own."""
        return None if isinstance(self.test, int | float) else self.test

    @property
    def test_choice(self) -> TestChoice:
        return TestChoice(share=self.test if self.test_table is None else 0, folds=self.cv, refit=self.refit)

    def pose(self, table: Table, other_losses: Iterable[str] = ()) -> PosedTable:
        """Works out the table's structure. A loss for numbers alone makes it a regression."""
        if self.dynamic:
            raise BpnnError(Message("dynamic.only_to_train"))
        losses = {self.settings.loss, *other_losses} - {None, *LOSSES_FOR_CLASSES}
        task: Task | None = REGRESSION if losses else None
        if self.task:
            task = TASKS[self.task]
        settled = frozenset(find_columns([*self.hints.categorical, *self.hints.numeric], table.cells.columns))
        roles = assign_roles(table, self.target, task, self.group, settled)
        rows = roles.labelled_rows(table.frame)
        rarest = min(roles.targets, key=lambda name: table.frame[name].count())
        if (measured := table.frame[rarest].count()) < FEWEST_ROWS:
            raise BpnnError(Message("role.too_few_labelled", name=rarest, rows=measured, fewest=FEWEST_ROWS))
        frame = table.frame if len(rows) == table.frame.height else table.frame[rows]
        structure = Structure.of_table(frame, roles, replace(self.settings.overrides, time=self.time, settled=settled))
        if structure.group and structure.group.is_input:
            table = _with_labels(table, structure.group.name)
        return PosedTable(table, rows, structure)


FIT_OPTIONS = {
    **declared(Request),
    **without(MODEL_OPTIONS, *by_section(MODEL_OPTIONS)[ESTIMATORS.title]),
    **READING_OPTIONS,
}


def _with_labels(table: Table, name: str) -> Table:
    """The table with that column read as labels, as new rows then will be."""
    if table.styles[name].kind == "category":
        return table
    styles = table.styles | {name: Style(kind="category")}
    return replace(table, frame=table.frame.with_columns(as_labels(table.frame[name])), styles=styles)
