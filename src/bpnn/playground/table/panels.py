"""The other panels. Each takes a request, and gives a study's result or a file."""

import math
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import msgspec
import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.schema import Column
from bpnn.data.splits import sample_rows
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.table import Table
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.export import FORMATS
from bpnn.export.lowering import lower
from bpnn.messages import Language, Message
from bpnn.model import Model
from bpnn.playground.table.results import Download, PageLanguage, ResultPanel
from bpnn.playground.table.uploads import Json, filled_in, hints_of
from bpnn.playground.table.workbench import TrainingRun, Workbench
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.text import figures
from bpnn.studies.optimum.requirement import is_a_number
from bpnn.studies.predictions import Predictions

SHOWN_CLASSES = 6
SLIDER_DIGITS = 2  # of an input's range: its slider has 100 to 1,000 steps
MINUTES_A_DAY = 1440
MINUTES_AN_HOUR = 60

MOST_EXPLAINED_ROWS = 200  # enough for the charts, and each takes thousands of predictions

Value = float | str

METHODS = ["all"]  # that suit the table

OWN_FORMAT = "bpnn"


def describe_inputs(bench: Workbench, asked: Json, _say: PageLanguage) -> Json:
    """What the panels need to build their forms."""
    run = bench.run(asked)
    predictor = run.model.predictor
    raw, _ = run.outcome.evidence.sample("train")
    inputs = [
        _input(column, run.table.styles[column.name].kind == "time", values)
        for column, values in zip(predictor.schema.columns, raw.T, strict=True)
    ]
    return {"inputs": inputs, "outputs": predictor.targets.value_names, "rows": run.table.frame.height}


def _input(column: Column, is_time: bool, values: Array) -> Json:
    """Dates count days from 1970, and times of day count hours."""
    if column.kind == "category":
        return {"name": column.name, "kind": "category", "levels": column.levels}
    known = values[~np.isnan(values)]
    is_whole = bool((known % 1 == 0).all())
    kind: str = column.kind
    if is_time:
        kind, step = "time", 1 / MINUTES_AN_HOUR
    elif kind == "date" and not is_whole:
        kind, step = "moment", 1 / MINUTES_A_DAY
    elif is_whole or column.low == column.high:
        step = 1
    else:
        step = 10.0 ** (math.floor(math.log10(column.high - column.low)) - SLIDER_DIGITS)
    start = float(np.quantile(known, 0.5, method="lower")) if len(known) else column.low
    return {"name": column.name, "kind": kind, "low": column.low, "high": column.high, "step": step, "start": start}


def typed_row(values: Json) -> Table:
    """As a table that has been read already, so that each value is used just as the page shows it."""
    frame = pl.DataFrame({name: [value] for name, value in values.items()})
    return Table(frame, styles={}, cells=frame)


def what_if(bench: Workbench, asked: Json, _say: PageLanguage) -> Json:
    model = bench.run(asked).model
    raw = np.asarray(model.raw(typed_row(asked["values"])))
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


def predict(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    model = bench.run(asked).model
    upload = bench.file(asked["file"])
    table = upload.read(model.hints(hints_of(asked)))
    predictions = Predictions(table, model.predictions(table), upload.name)
    return ResultPanel(f"{upload.stem}_predicted", predictions, is_excerpt=True)


def score(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    model = bench.run(asked).model
    upload = bench.file(asked["file"])
    with TemporaryDirectory() as folder:
        path = Path(folder, "rows")
        path.write_bytes(upload.content)
        table = model.read_samples(path, hints_of(asked))
    return ResultPanel(f"{upload.stem}_checkup", model.score(table), partial(_cautions, table.notes))


def _cautions(notes: list[Message], say: Language) -> list[Block]:
    return [Paragraph(say.show(note), "warning") for note in notes]


def explain(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    """Of the typed `values`, of one `row` of the table, or else of many."""
    run = bench.run(asked)
    rows = typed_row(asked["values"]) if "values" in asked else _own_rows(run, asked.get("row"))
    explanation = run.model.explain(rows)
    opening: list[Block] = []
    if len(explanation) == 1:
        predicted = run.model.predictions(rows)[:, : len(run.model.targets)]
        cells = [rows.cells[name] for name in run.model.inputs]
        opening.append(Tabular.of_frame(pl.DataFrame([*predicted, *cells])))
    explanation.own_rows = rows
    return ResultPanel(f"{run.upload.stem}_why", explanation, lambda _: opening)


def rank_inputs(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    """Permutation needs rows that the model has not seen, and is in the report."""
    run = bench.run(asked)
    ranks = run.model.importance()
    return ResultPanel(f"{run.upload.stem}_importance", ranks)


def _own_rows(run: TrainingRun, number: int | None) -> Table:
    table = run.table
    height = table.frame.height
    if number is not None and not 1 <= number <= height:
        raise BpnnError(Message("bench.no_such_row", row=number, rows=height))
    rows = sample_rows(height, MOST_EXPLAINED_ROWS) if number is None else [number - 1]
    return replace(table, frame=table.frame[rows], cells=table.cells[rows])


class _SearchForm(msgspec.Struct, forbid_unknown_fields=True):
    """The arguments of `Model.optimize`, and the `limits` that were typed beside each prediction."""

    maximize: list[str] = []
    minimize: list[str] = []
    reach: dict[str, float] = {}
    limits: list[tuple[str, Literal["<=", ">="], float]] = []
    require: list[str] = []
    bounds: dict[str, tuple[Value | None, Value | None]] = {}
    fixed: dict[str, Value] = {}
    continuous: list[str] = []


def optimize(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    run = bench.run(asked)
    best = run.model.optimize(**_arguments(asked), explore=bool(asked.get("explore")), data=run.table)
    return ResultPanel(f"{run.upload.stem}_best", best)


def suggest(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    run = bench.run(asked)
    plan = run.model.suggest(run.table, **_arguments(asked), count=asked["count"])
    return ResultPanel(f"{run.upload.stem}_next", plan)


def _arguments(asked: Json) -> Json:
    arguments = msgspec.structs.asdict(msgspec.convert(asked["search"], _SearchForm))
    limits = [f"{_quoted(name)} {sign} {value:.15g}" for name, sign, value in arguments.pop("limits")]
    return arguments | {"require": [*limits, *arguments["require"]]}


def _quoted(name: str) -> str:
    return f"`{name}`" if is_a_number(name) else name


def compare(bench: Workbench, asked: Json, control: Control) -> ResultPanel:
    from bpnn.studies.compare.compare import Entries, run_comparison

    run = bench.run(asked)
    entries = Entries(models=METHODS, losses=[], solvers=[], inits=[], starts=None)
    board = run_comparison(run.table, run.request, entries, control)
    return ResultPanel(f"{run.upload.stem}_compare", board)


class _ForecastForm(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Under the names of `bpnn.forecast`'s arguments."""

    target: tuple[str, ...]
    horizon: int
    time: str | None = None
    group: tuple[str, ...] = ()
    coverage: float | None = None
    season: str | None = None
    aggregate: str | None = None
    every: str | None = None
    absent: str | None = None
    log: bool = False


def forecast(bench: Workbench, asked: Json, _control: Control) -> ResultPanel:
    import bpnn.studies.forecast.forecast as study

    upload = bench.file(asked["file"])
    table = upload.read(hints_of(asked))
    future = bench.file(asked["future"]).read(Hints(known=table.styles)) if asked.get("future") else None
    ahead = study.forecast(table, future=future, **filled_in(asked["forecast"], _ForecastForm))
    if future:
        ahead.notes += future.notes
    return ResultPanel(f"{upload.stem}_forecast", ahead)


def list_exports(bench: Workbench, asked: Json, say: PageLanguage) -> list[Json]:
    """A format that cannot be had has an `obstacle`, and says if the compact model would remove it."""
    run = bench.run(asked)
    program = lower(run.model.predictor, run.model.hints(), "model")
    exports: list[Json] = [{"format": OWN_FORMAT}]
    for name, entry in FORMATS.items():
        if name == "onnx" and find_spec("onnx") is None:
            exports.append({"format": name, "obstacle": say("export.needs_onnx")})
        elif entry.holds(weights=program.size, cells=program.cells):
            exports.append({"format": name})
        elif run.request.settings.compact:
            exports.append({"format": name, "obstacle": say("bench.too_many_inputs")})
        else:
            exports.append({"format": name, "obstacle": say("bench.needs_compact"), "needs_compact": True})
    return exports


def export(run: TrainingRun, to: str) -> Download:
    """In C and MATLAB the function is called `model`, and MATLAB needs its file to be called so too."""
    if to == OWN_FORMAT:
        return Download(f"{run.upload.stem}.bpnn", run.model.to_bytes())
    return Download(f"model{FORMATS[to].suffix}", run.model.export(to))
