"""The other panels. Each takes a request, and gives a study's result or a file."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import polars as pl
from msgspec import Struct

import bpnn.studies.forecast.forecast as forecasting
from bpnn.arrays import Array
from bpnn.data.schema import Column
from bpnn.data.splits import sample_rows
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.table import Table
from bpnn.data.tables.writing import with_types
from bpnn.dynamic_model import DynamicModel
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.export import FORMATS
from bpnn.export.lowering import lower
from bpnn.export.plant import WRITERS as PLANT_FORMATS
from bpnn.messages import Language, Message
from bpnn.model import Model
from bpnn.names import find_columns
from bpnn.playground.table.forms import FORECAST, Json, as_words, keywords
from bpnn.playground.table.results import Download, PageLanguage, Provenance, ResultPanel
from bpnn.playground.table.uploads import Source, Upload
from bpnn.playground.table.workbench import OfRun, Run, Workbench
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.text import figures
from bpnn.studies.explain.rows import usual_rows
from bpnn.studies.optimum.requirement import is_a_number
from bpnn.studies.predictions import Predictions

SHOWN_CLASSES = 6
SLIDER_DIGITS = 2  # of an input's range: its slider has 100 to 1,000 steps
MINUTES_A_DAY = 1440
MINUTES_AN_HOUR = 60
NANOSECONDS_A_MINUTE = 60 * 10**9
MOST_EXPLAINED_ROWS = 200  # enough for the charts, and each takes thousands of predictions
METHODS = ["all"]  # that suit the table
OWN_FORMAT = "bpnn"
_FUNCTION_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,40}")  # that C, Python and MATLAB all take

Value = float | str


class TypedRow(OfRun):
    values: dict[str, Value]


def describe_inputs(bench: Workbench, asked: OfRun, _say: PageLanguage) -> Json:
    """What the panels need to build their forms. It comes from the model alone, which may have no rows."""
    model = bench.run(asked.run).static_model
    predictor = model.predictor
    columns = predictor.schema.columns
    styles = model.hints().known
    rows = usual_rows(predictor)
    usual = predictor.schema.bounds if rows is None else rows
    whole = predictor.support.whole if predictor.support else np.zeros(len(columns), bool)
    inputs = [
        _input(column, values, is_whole=is_whole, is_time=styles[column.name].kind == "time")
        for column, values, is_whole in zip(columns, usual.T, whole, strict=True)
    ]
    return {"inputs": inputs, "outputs": predictor.targets.value_names}


def _input(column: Column, usual: Array, *, is_whole: bool, is_time: bool) -> Json:
    """Dates count days from 1970, and times of day count hours."""
    if column.kind == "category":
        return {"name": column.name, "kind": "category", "levels": column.levels}
    kind: str = column.kind
    if is_time:
        kind, step = "time", 1 / MINUTES_AN_HOUR
    elif kind == "date" and not is_whole:
        kind, step = "moment", 1 / MINUTES_A_DAY
    elif is_whole or column.low == column.high:
        step = 1
    else:
        step = 10.0 ** (math.floor(math.log10(column.high - column.low)) - SLIDER_DIGITS)
    middle = column.low if np.isnan(usual).all() else float(np.nanmedian(usual))
    start = float(np.clip(round(middle / step) * step, column.low, column.high))
    return {"name": column.name, "kind": kind, "low": column.low, "high": column.high, "step": step, "start": start}


def _as_table(values: dict[str, Value]) -> Table:
    """As a table that has been read already, so that each value is used just as the page shows it."""
    frame = pl.DataFrame({name: [value] for name, value in values.items()})
    return Table(frame, styles={}, cells=frame)


def what_if(bench: Workbench, asked: TypedRow, _say: PageLanguage) -> Json:
    model = bench.run(asked.run).static_model
    raw = np.asarray(model.raw(_as_table(asked.values)))
    (is_outside,) = model.predictor.doubtful(raw)
    return {
        "answers": _classes(model, raw) if model.classes else _numbers(model, raw),
        "outside": [name for name, outside in zip(model.inputs, is_outside, strict=True) if outside],
    }


def _classes(model: Model, raw: Array) -> list[Json]:
    """The one that is predicted comes first. Under a threshold, that need not be the likeliest."""
    targets = model.predictor.targets
    values = model.predictor.values(raw)
    (chosen,) = targets.choose(values)
    shares = values[0].tolist()
    order = sorted(range(len(shares)), key=lambda index: (index != chosen, -shares[index]))
    return [
        {"name": targets.value_names[index], "text": f"{shares[index]:.1%}", "share": shares[index]}
        for index in order[:SHOWN_CLASSES]
    ]


def _numbers(model: Model, raw: Array) -> list[Json]:
    predictor = model.predictor
    layers = [predictor.values(raw)]
    if predictor.has_intervals:
        layers += predictor.interval(raw, USUAL_COVERAGE)
    answers = []
    for name, numbers in zip(model.targets, np.vstack(layers).T.tolist(), strict=True):
        text, *ends = figures(numbers)
        answers.append({"name": name, "text": text, "interval": " – ".join(ends)})
    return answers


class NewRows(OfRun):
    source: Source


def find_sheet(bench: Workbench, asked: NewRows, _say: PageLanguage) -> Json:
    """The file's `sheets`, and the first `sheet` that has the model's inputs."""
    hints = bench.run(asked.run).model.hints(asked.source.hints)
    upload = bench.file(asked.source.file)
    for sheet in upload.sheets:
        with suppress(BpnnError):
            if hints.are_all_needed_among(upload.read(replace(hints, sheet=sheet)).frame.columns):
                return {"sheets": upload.sheets, "sheet": sheet}
    return {"sheets": upload.sheets, "sheet": ""}


def predict(bench: Workbench, asked: NewRows, _control: Control) -> ResultPanel:
    run = bench.run(asked.run)
    upload = bench.file(asked.source.file)
    hints = asked.source.hints
    table = upload.read(run.model.hints(hints))
    predictions = Predictions(table, run.model.predictions(table), upload.name)
    remarks = [Message("dynamic.free_run")] if isinstance(run.model, DynamicModel) else []
    provenance = Provenance(upload.named(hints), run.number)
    return ResultPanel("predicted", predictions, provenance, partial(_paragraphs, remarks, ""), is_excerpt=True)


def score(bench: Workbench, asked: NewRows, _control: Control) -> ResultPanel:
    run = bench.run(asked.run)
    upload = bench.file(asked.source.file)
    hints = asked.source.hints
    table = _measured_rows(run.model, upload, hints)
    provenance = Provenance(upload.named(hints), run.number)
    return ResultPanel("checkup", run.model.score(table), provenance, partial(_paragraphs, table.notes, "warning"))


def _measured_rows(model: Model | DynamicModel, upload: Upload, hints: Hints) -> Table:
    if isinstance(model, DynamicModel):
        return upload.read(model.hints(hints))
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        path.write_bytes(upload.content)
        return model.read_samples(path, hints)


def _paragraphs(notes: list[Message], role: str, say: Language) -> list[Block]:
    return [Paragraph(say.show(note), role) for note in notes]


class OwnRows(OfRun):
    row: int | None = None  # from 1. None asks for many


def explain_rows(bench: Workbench, asked: OwnRows, _control: Control) -> ResultPanel:
    run = bench.run(asked.run)
    table = run.require_training().table
    height = table.frame.height
    if asked.row is None:
        return _explained(run, _only_rows(table, sample_rows(height, MOST_EXPLAINED_ROWS)), "why", [])
    if not 1 <= asked.row <= height:
        raise BpnnError(Message("bench.no_such_row", row=asked.row, rows=height))
    row = _only_rows(table, np.array([asked.row - 1]))
    return _explained(run, row, f"why_row{asked.row}", as_words({"row": asked.row}))


def _only_rows(table: Table, rows: Array) -> Table:
    return replace(table, frame=table.frame[rows], cells=table.cells[rows])


def explain_typed(bench: Workbench, asked: TypedRow, _control: Control) -> ResultPanel:
    return _explained(bench.run(asked.run), _as_table(asked.values), "why_what_if", [Message("bench.typed_values")])


def _explained(run: Run, rows: Table, subject: str, settings: list[Message]) -> ResultPanel:
    model = run.static_model
    explanation = model.explain(rows)
    explanation.own_rows = rows
    opening: list[Block] = []
    if len(explanation) == 1:
        predicted = model.predictions(rows)[:, : len(model.targets)]
        cells = [rows.cells[name] for name in model.inputs]
        opening.append(Tabular.of_frame(pl.DataFrame([*predicted, *cells])))
    return ResultPanel(subject, explanation, run.provenance(settings), lambda _: opening)


def rank_inputs(bench: Workbench, asked: OfRun, _control: Control) -> ResultPanel:
    """Permutation needs rows that the model has not seen, and is in the report."""
    run = bench.run(asked.run)
    return ResultPanel("importance", run.static_model.importance(), run.provenance())


class Search(Struct, forbid_unknown_fields=True):
    """The arguments of `Model.optimize`, and the `limits` that were typed beside each prediction."""

    maximize: list[str] = []
    minimize: list[str] = []
    reach: dict[str, float] = {}
    limits: list[tuple[str, Literal["<=", ">="], float]] = []
    require: list[str] = []
    bounds: dict[str, tuple[Value | None, Value | None]] = {}
    fixed: dict[str, Value] = {}
    continuous: list[str] = []

    def arguments(self) -> Json:
        arguments = {name: getattr(self, name) for name in self.__struct_fields__ if name != "limits"}
        limits = [f"{_quoted(name)} {sign} {_text(value)}" for name, sign, value in self.limits]
        return arguments | {"require": [*limits, *self.require]}

    def stated_limits(self) -> list[Message]:
        """The result states its goals by itself."""
        comparisons = [text.replace("<=", "≤").replace(">=", "≥") for text in self._comparisons()]
        limits = Message("bench.within", limits=comparisons) if comparisons else Message("bench.no_limits")
        return [limits, *as_words({"continuous": self.continuous} if self.continuous else {})]

    def _comparisons(self) -> Iterator[str]:
        yield from self.arguments()["require"]
        for name, ends in self.bounds.items():
            for sign, end in zip((">=", "<="), ends, strict=True):
                if end is not None:
                    yield f"{name} {sign} {_text(end)}"
        for name, value in self.fixed.items():
            yield f"{name} = {_text(value)}"


def _quoted(name: str) -> str:
    return f"`{name}`" if is_a_number(name) else name


def _text(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


class BestSettings(OfRun):
    search: Search
    explore: bool = False
    match: bool = False  # whether the values to reach are one goal, such as a curve


def optimize(bench: Workbench, asked: BestSettings, _control: Control) -> ResultPanel:
    run = bench.run(asked.run)
    table = run.training.table if run.training else None
    arguments = asked.search.arguments()
    if asked.match:
        arguments["match"] = arguments.pop("reach")
    best = run.static_model.optimize(**arguments, explore=asked.explore, data=table)
    settings = [*asked.search.stated_limits(), *as_words({"explore": True} if asked.explore else {})]
    return ResultPanel("best", best, run.provenance(settings))


class NextExperiments(OfRun):
    search: Search
    count: int
    source: Source | None = None  # the experiments so far, for a model that was opened from its file


def suggest(bench: Workbench, asked: NextExperiments, _control: Control) -> ResultPanel:
    """Its workbook is the next round's table: the experiments so far, and below them the new ones."""
    run = bench.run(asked.run)
    table = run.training.table if run.training else None
    provenance = run.provenance(asked.search.stated_limits())
    if asked.source:
        upload = bench.file(asked.source.file)
        table = _measured_rows(run.model, upload, asked.source.hints)
        provenance = replace(provenance, file=upload.named(asked.source.hints))
    plan = run.static_model.suggest(table, **asked.search.arguments(), count=asked.count)
    if table is None:
        return ResultPanel("next", plan, provenance)
    advice = partial(_paragraphs, [Message("bench.next_round")], "fair")
    return ResultPanel("next", plan, provenance, advice, workbook=_appended(table, plan.to_frame()))


def _appended(table: Table, new_rows: pl.DataFrame) -> pl.DataFrame:
    """The table as it was read, so that it needs no options a second time. What the new rows lack stays empty."""
    old_rows = table.frame
    if not table.is_typed:  # the reader leaves as text what it ignores
        ignored = [name for name, style in table.styles.items() if style.kind == "ignored"]
        old_rows = old_rows.with_columns(with_types(table.cells[name], table, may_mix=False) for name in ignored)
    names = find_columns(new_rows.columns, old_rows.columns)
    columns = [_like(old_rows[name], values) for name, values in zip(names, new_rows, strict=True)]
    return pl.concat([old_rows, pl.DataFrame(columns)], how="diagonal_relaxed")


def _like(column: pl.Series, values: pl.Series) -> pl.Series:
    """A model gives dates as text, and times of day as hours."""
    if column.dtype == pl.Time:
        values = (values * MINUTES_AN_HOUR).round().cast(pl.Int64) * NANOSECONDS_A_MINUTE
    elif column.dtype.is_temporal():
        values = pl.Series([datetime.fromisoformat(text) for text in values])
    else:
        return values.alias(column.name)
    return values.cast(column.dtype).alias(column.name)


def compare(bench: Workbench, asked: OfRun, control: Control) -> ResultPanel:
    from bpnn.studies.compare.compare import Entries, run_comparison

    run = bench.run(asked.run)
    training = run.require_training()
    entries = Entries(models=METHODS, losses=[], solvers=[], inits=[], starts=None)
    return ResultPanel("compare", run_comparison(training.table, training.request, entries, control), run.provenance())


class Forecasting(Struct):
    source: Source
    targets: list[str]
    options: Json
    future: str | None = None  # the key of a file


def forecast(bench: Workbench, asked: Forecasting, control: Control) -> ResultPanel:
    def heed_stop(_done: float) -> None:
        if control.stopped:
            raise Stopped("interrupted")

    upload = bench.file(asked.source.file)
    table = upload.read(asked.source.hints)
    options = keywords(asked.options, FORECAST)
    settings: list[Message | str] = [*as_words(asked.options)]
    future = None
    if asked.future:
        future_file = bench.file(asked.future)
        future = future_file.read(Hints(known=table.styles))
        settings.append(future_file.name)
    ahead = forecasting.forecast(table, asked.targets, future=future, on_progress=heed_stop, **options)
    if future:
        ahead.notes += future.notes
    return ResultPanel("forecast", ahead, Provenance(upload.named(asked.source.hints), settings=settings))


def list_exports(bench: Workbench, asked: OfRun, say: PageLanguage) -> list[Json]:
    """A format that cannot be had has an `obstacle`, and says if the compact model would remove it."""
    model = bench.run(asked.run).model
    if isinstance(model, DynamicModel):
        return [{"format": name} for name in (OWN_FORMAT, *PLANT_FORMATS)]
    program = lower(model.predictor, model.hints(), "model")
    exports: list[Json] = [{"format": OWN_FORMAT}]
    for name, entry in FORMATS.items():
        if name == "onnx" and find_spec("onnx") is None:
            exports.append({"format": name, "obstacle": say("export.needs_onnx")})
        elif entry.holds(weights=program.size, cells=program.cells):
            exports.append({"format": name})
        elif model.origin.settings.get("compact"):
            exports.append({"format": name, "obstacle": say("bench.too_many_inputs")})
        else:
            exports.append({"format": name, "obstacle": say("bench.needs_compact"), "needs_compact": True})
    return exports


def export(run: Run, to: str) -> Download:
    """An export's function is called as its file is, which MATLAB needs."""
    stem = run.provenance().stem()
    if to == OWN_FORMAT:
        return Download(f"{stem}.bpnn", run.model.to_bytes())
    if not _FUNCTION_NAME.fullmatch(stem):
        stem = f"model_run{run.number}"
    name = stem + FORMATS[to].suffix
    with TemporaryDirectory() as folder:
        return Download(name, run.model.export(to, Path(folder, name)))
