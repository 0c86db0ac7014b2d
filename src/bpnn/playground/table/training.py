"""The file panel, training, the list of runs, and each run's scores and report."""

import shlex
from dataclasses import dataclass, replace

import polars as pl

from bpnn.data.structure.roles import find_targets
from bpnn.data.tables.table import Table
from bpnn.engine.control import Control
from bpnn.engine.solvers import MATLAB_SOLVERS, SOLVERS
from bpnn.errors import BpnnError
from bpnn.files import respelled
from bpnn.fitting.request import FIT_OPTIONS, Request
from bpnn.fitting.settings import parse_hidden
from bpnn.messages import Language, Message, listed
from bpnn.model_report.answer import answer
from bpnn.options import flag
from bpnn.playground.table.results import PageLanguage, ResultPanel, names_a_control
from bpnn.playground.table.uploads import Json, ReadingForm, filled_in, form_of, hints_of
from bpnn.playground.table.workbench import TrainingRun, Workbench
from bpnn.predictor.testing import judged_part
from bpnn.report.blocks import Block, Code, Heading, Items, Paragraph
from bpnn.report.page import Page
from bpnn.report.result import Result
from bpnn.studies.score_tables import score_texts
from bpnn.training import train_table

SHOWN_CELLS = 4
SHOWN_LETTERS = 30

MOST_UNITS = 1024
MOST_LAYERS = 6
LISTED_TARGETS = 3  # whose scores stand in the list of runs


def preview(bench: Workbench, asked: Json, say: PageLanguage) -> Json:
    """A file that cannot be read has its `trouble` in place of columns, and says if a control may cure that."""
    try:
        table = bench.file(asked["file"]).read(hints_of(asked))
    except BpnnError as error:
        return {"trouble": say.show(error.message), "curable": names_a_control(error.message)}
    return {
        "rows": table.frame.height,
        "columns": [_column(table, name) for name in table.frame.columns],
        "targets": _usual_targets(table),
        "notes": [say.show(note) for note in table.notes],
    }


def sheets(bench: Workbench, asked: Json, _say: PageLanguage) -> list[str]:
    """Those of a workbook that has been read. A file that is gone has none, which its preview explains."""
    try:
        return bench.file(asked["file"]).sheets
    except BpnnError:
        return []


def _usual_targets(table: Table) -> list[str]:
    try:
        return find_targets(table, None)
    except BpnnError:  # as when the last column holds dates; the user will pick one
        return []


def _column(table: Table, name: str) -> Json:
    values = table.frame[name]
    return {
        "name": name,
        "kind": table.styles[name].kind,
        "numeric": values.dtype.is_numeric(),
        "missing": values.null_count(),
        "cells": ["" if cell is None else str(cell)[:SHOWN_LETTERS] for cell in table.cells[name][:SHOWN_CELLS]],
    }


FORM_OPTIONS = {name: option for name, option in FIT_OPTIONS.items() if option.widget}
_KINDS = {"tick": bool, "number": float, "count": int}  # that a widget sends. The others send text
_TrainingForm = form_of(
    {"target": list[str]} | {name: _KINDS.get(str(option.widget), str) for name, option in FORM_OPTIONS.items()}
)


def training_fields() -> list[Json]:
    """What the page builds its training form from."""
    own_solvers = [name for name in SOLVERS if name not in MATLAB_SOLVERS]
    return [
        {
            "name": name,
            "widget": option.widget,
            "default": option.default,
            "example": option.example,
            "menu": own_solvers if name == "solver" else [*option.choices, *option.menu],
        }
        for name, option in FORM_OPTIONS.items()
    ]


def train(bench: Workbench, asked: Json, control: Control) -> TrainingRun:
    bench.check_room()
    upload = bench.file(asked["file"])
    options = filled_in(asked["training"], _TrainingForm) | filled_in(asked.get("reading", {}), ReadingForm)
    request = _request(options, upload.name)
    table = upload.read(request.hints)
    outcome = train_table(table, request, control)
    run = TrainingRun(upload=upload, table=table, request=request, outcome=outcome, was_stopped=control.stopped)
    run.results["scores"] = ResultPanel(f"{upload.stem}_scores", _Scores(run))
    run.results["report"] = ResultPanel(upload.stem, _Report(run))
    return run


def _request(options: Json, file: str) -> Request:
    command = shlex.join(["bpnn", "train", file, *_as_flags(options)])
    if "hidden" in options:
        options = options | {"hidden": _checked_layers(options["hidden"])}
    return replace(Request.of(**options), file=file, command=command)


def _as_flags(options: Json) -> list[str]:
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            words += [flag(name)] if item is True else [flag(name), str(item)]
    return words


def _checked_layers(text: str) -> tuple[int, ...] | range:
    hidden = parse_hidden(text)
    depth = 1 if isinstance(hidden, range) else len(hidden)
    widest = hidden[-1] if isinstance(hidden, range) else max(hidden, default=0)
    if depth > MOST_LAYERS or widest > MOST_UNITS:
        raise BpnnError(Message("bench.too_large", layers=MOST_LAYERS, units=MOST_UNITS))
    return hidden


@dataclass(repr=False)
class _Scores(Result):
    run: TrainingRun

    def heading(self, say: Language) -> str:
        return say("report.scores")

    def blocks(self, say: Language) -> list[Block]:
        origin = self.run.model.origin
        return [
            *([Paragraph(say("bench.stopped_early"), "warning")] if self.run.was_stopped else []),
            *answer(self.run.outcome.evidence, say),
            Items([say.show(note) for note in origin.notes]),
            Heading(say("bench.same_command")),
            Code(respelled(origin.command or "")),
        ]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return self.run.model.scores

    def to_frame(self) -> pl.DataFrame:
        return self.run.outcome.rows()


class _Report(_Scores):
    def page(self, lang: str = "en") -> Page:
        return self.run.outcome.report(lang)


def list_runs(bench: Workbench, _asked: Json, say: PageLanguage) -> list[Json]:
    return [
        {
            "run": number,
            "file": run.upload.name,
            "targets": say.show(listed(run.model.targets, LISTED_TARGETS)),
            "method": _method(run, say),
            "score": _headline_score(run, say),
            "stopped": run.was_stopped,
        }
        for number, run in bench.runs.items()
    ]


def remove_run(bench: Workbench, asked: Json, _say: PageLanguage) -> Json:
    bench.runs.pop(int(asked["run"]), None)
    return {}


def _method(run: TrainingRun, say: Language) -> str:
    settings = run.request.settings
    if settings.compact:
        return say("playground.table_compact")
    if not settings.wants_one_network:
        return say("bench.ensemble", effort=say(f"playground.{settings.effort}"))
    return say("bench.network", sizes="-".join(map(str, run.model.predictor.learners[0].networks[0].sizes)))


def _headline_score(run: TrainingRun, say: Language) -> str:
    scores = run.outcome.assessment.testing.scores
    part = judged_part(scores)
    name = "accuracy" if run.model.classes else "r2"
    by_target = list(scores[part].values())[:LISTED_TARGETS]
    values = [score_texts(name, [one], say)[0] for one in by_target]
    return say("bench.score", part=say(f"scores.{part}"), name=say(f"score.{name}"), values=values)
