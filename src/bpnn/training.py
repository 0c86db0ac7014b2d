"""The main job on a table that fits in memory: read it, fit a model, test that, and write it up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.schema import Reading
from bpnn.data.structure.replicates import repeats_of_first
from bpnn.data.structure.roles import TargetChoice
from bpnn.data.structure.structure import MOST_NAMED_ROWS
from bpnn.data.structure.time_order import lagged_copies, past_helps
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import TableSource, as_table
from bpnn.data.tables.table import Table
from bpnn.dynamic_model import DynamicModel
from bpnn.engine.control import Control, watched_control
from bpnn.errors import BpnnError
from bpnn.fitting.assessment import Assessment, Part, assess
from bpnn.fitting.directions import describe_directions
from bpnn.fitting.request import FIT_OPTIONS, PosedTable, Request
from bpnn.fitting.scores import score
from bpnn.fitting.split import plan_split
from bpnn.identification import identify
from bpnn.messages import Message, listed
from bpnn.model import Model
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.report import build_report
from bpnn.names import LANGUAGES, find_columns
from bpnn.options import documenting
from bpnn.predictor.fitted_model import KeptRows
from bpnn.predictor.support import Support
from bpnn.predictor.testing import PartName
from bpnn.report.page import Page
from bpnn.threads import one_blas_thread


def write_up(
    request: Request, problem: PosedTable, assessment: Assessment, data: Dataset, rows: int, notes: Sequence[Message]
) -> Model:
    """The model, with all that `inspect` and the report say about it. `data` are the `rows`, or a sample of them."""
    fit = assessment.fit
    roles = problem.roles
    origin = fit.origin(request.settings, rows)
    origin = replace(
        origin,
        notes=[*notes, *describe_directions(fit.predictor, request.settings), *fit.notes],
        file=request.file,
        command=request.command,
    )
    landmarks = KeptRows.sampled(fit.predictor, data.only_counted())
    support = partial(Support.of, fit.predictor.schema, landmarks.raw, problem.structure.relations)
    return Model(
        predictor=replace(fit.predictor, lazy_support=support),
        origin=origin,
        reading=Reading.of_table(problem.table, roles.inputs + roles.targets, request.hints),
        testing=assessment.testing,
        landmarks=landmarks,
        keeps_rows=request.settings.keep_rows,
        parts=assessment.parts,
    )


@dataclass
class Outcome:
    model: Model
    assessment: Assessment
    labelled: Array  # the table's rows that have a target

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of_training(self.model, self.assessment.parts)

    def report(self, lang: str = "en", saved_as: str | None = None) -> Page:
        return build_report(self.evidence, LANGUAGES[lang], saved_as)

    def rows(self) -> pl.DataFrame:
        """Each row's number in its table, its part, its truth and its prediction."""
        frames = [self._rows_of(name, part) for name, part in self.assessment.parts.items()]
        return pl.concat(frames, how="vertical_relaxed")

    def _rows_of(self, name: PartName, part: Part) -> pl.DataFrame:
        targets = self.model.predictor.targets
        from_test_file = name == "test" and self.assessment.testing.split.method == "file"
        places = part.rows if from_test_file else self.labelled[part.rows]
        truth = part.data.y.reshape(len(places), -1)
        decided = np.array(targets.classes)[part.classes_named(targets)] if targets.classes else part.values
        predicted = decided.reshape(len(places), -1)
        columns: dict[str, object] = {"row": places + 1, "split": name}
        for index, target in enumerate(targets.names):
            columns[f"{target}_true"] = pl.Series(truth[:, index], nan_to_null=True)
            columns[f"{target}_predicted"] = predicted[:, index]
        return pl.DataFrame(columns)


@overload
def fit(
    table: TableSource, target: TargetChoice | None = None, *, dynamic: Literal[True], **options: Any
) -> DynamicModel: ...
@overload
def fit(table: TableSource, target: TargetChoice | None = None, **options: Any) -> Model: ...
@documenting(FIT_OPTIONS)
def fit(
    table: TableSource, target: TargetChoice | None = None, *, verbose: bool = False, **options: Any
) -> Model | DynamicModel:
    """What `bpnn train` does: reads a table, fits a model, and scores it on rows that it has not seen.

    With no network or training option, the model is an ensemble that chooses everything itself. Any
    such option gives one network instead.

    Args:
        table: A file's path, a pandas or polars frame, a dict of columns or a list of dicts.
        target: The column or columns to predict, by name or by position from 1. By default the last that
            has a heading and values.
        verbose: Print the progress at each tenth of the job, and then what was trained.
        **options: Any of those below.

    Returns:
        The model, which with `dynamic=True` is a `DynamicModel`. Its `scores` are the test's.

    Example:
        >>> model = bpnn.fit("examples/penguins.csv", "body_mass_g")
        >>> model.scores["test"]["body_mass_g"]["r2"]
    """
    request = Request.of(target, **options)
    if isinstance(table, str | PathLike):
        request = replace(request, file=Path(table).name)
    rows = as_table(table, request.hints)
    with watched_control(verbose) as control:
        model = identify(rows, request, control) if request.dynamic else train_table(rows, request, control).model
    if verbose:
        print(*model.describe(), sep="\n")
    return model


def train_table(table: Table, request: Request, control: Control) -> Outcome:
    problem = request.pose(table)
    test = None
    notes = problem.notes()
    if request.test_table is not None:
        test, repeated = _test_rows(problem, request)
        if repeated:
            notes.append(Message("note.test_repeats", count=repeated))
    plan = plan_split(problem.structure, request.test_choice, request.settings.random_state)
    assessment = assess(problem.structure, request.settings, plan, control, test)
    assessment.testing.warnings += _warnings_of_outliers(problem, assessment, plan.final)
    assessment.testing.warnings += _signs_of_a_plant(problem)
    sound = problem.structure.without_outliers()
    model = write_up(request, problem, assessment, sound, len(problem.rows), notes)
    return Outcome(model, assessment, problem.rows)


def _signs_of_a_plant(problem: PosedTable) -> list[Message]:
    roles = problem.roles
    if roles.task != REGRESSION:
        return []
    if copies := lagged_copies(problem.table.frame, roles.inputs, roles.targets):
        return [Message("dynamic.has_lags", names=listed(copies))]
    with one_blas_thread():
        return [Message("dynamic.past_helps")] if past_helps(problem.structure.data) else []


def _warnings_of_outliers(problem: PosedTable, assessment: Assessment, final: Array) -> list[Message]:
    """What became of each suspect row. A test row is never left out, since it may be real."""
    structure = problem.structure
    suspects = np.unique([outlier.row for outlier in structure.outliers if outlier.kind != "real"]).astype(np.intp)
    learned = assessment.fit.data
    is_changed = ~learned.counted
    if learned.labels is None:
        is_changed |= (np.isnan(learned.y) != np.isnan(structure.data.y[final])).any(axis=1)
    left_out = final[is_changed]
    warnings = []
    for key, rows in [("left_out", left_out), ("learned", np.setdiff1d(np.intersect1d(suspects, final), left_out))]:
        if len(rows):
            warnings.append(Message(f"outlier.{key}", rows=listed(problem.rows[rows] + 1, MOST_NAMED_ROWS)))
    tested = assessment.parts.get("test")
    if tested is None or assessment.testing.split.method == "file" or learned.labels is not None:
        return warnings
    is_suspect = np.isin(tested.rows, suspects)
    if is_suspect.any():
        named = listed(problem.rows[tested.rows[is_suspect]] + 1, MOST_NAMED_ROWS)
        others = score(assessment.fit.predictor.targets, tested.data.y[~is_suspect], tested.values[~is_suspect])
        r2 = [f"{name} {one.values['r2']:.3f}" for name, one in others.items() if one.values["r2"] is not None]
        warnings.append(Message("outlier.tested", rows=named, r2=listed(r2)))
    return warnings


def _test_rows(problem: PosedTable, request: Request) -> tuple[Dataset, int]:
    """The test table's labelled rows, less any that the training table has too; and how many those were."""
    roles = problem.roles
    used = roles.inputs + roles.targets
    reading = Reading.of_table(problem.table, used, request.hints)
    hints = Hints(missing=request.hints.missing, known=reading.styles, unnamed=(tuple(reading.columns),))
    given = as_table(request.test_table, hints).frame
    test = pl.DataFrame([given[find_columns([name], given.columns)[0]].alias(name) for name in used])

    # Converted together, the two tables give their labels the same numbers, so that equal rows are equal.
    stacked = pl.concat([pl.DataFrame([problem.table.frame[name] for name in used]), test], how="vertical_relaxed")
    both = roles.dataset(stacked[roles.labelled_rows(stacked)])
    first = len(problem.rows)
    seen = repeats_of_first(both, first)
    if seen.all():
        raise BpnnError(Message("split.no_new_test_rows"))
    return both.take(first + np.flatnonzero(~seen)), int(seen.sum())
