"""A table's structure, training on it, opening a model's file, and the list of runs."""

import shlex
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec import Struct

from bpnn.dynamic_model import DynamicModel
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.files import respelled
from bpnn.fitting.request import Request
from bpnn.fitting.settings import Hidden
from bpnn.identification import identify
from bpnn.messages import Language, Message, listed
from bpnn.model import Model, model_from_bytes
from bpnn.model_report.answer import answer, notes_on_table
from bpnn.model_report.summary import ModelSummary
from bpnn.playground.table.forms import FORM_OPTIONS, Json, as_flags, as_words, keywords
from bpnn.playground.table.results import PageLanguage, ResultPanel
from bpnn.playground.table.uploads import FileName, Source, Upload
from bpnn.playground.table.workbench import Answered, OfRun, Run, Training, Workbench
from bpnn.predictor.testing import judged_part
from bpnn.report.blocks import Block, Code, Heading, Paragraph
from bpnn.report.page import Page
from bpnn.report.result import Result
from bpnn.report.text import figure
from bpnn.studies.score_tables import score_texts
from bpnn.training import Outcome, train_table

MOST_UNITS = 1024
MOST_LAYERS = 6
LISTED_TARGETS = 3  # whose scores stand in the list of runs


class TrainingForm(Struct):
    source: Source
    targets: list[str]
    options: Json = {}

    def posed(self, bench: Workbench) -> Training:
        upload = bench.file(self.source.file)
        filled_in = self.options | self.source.reading
        command = shlex.join(["bpnn", "train", upload.name, *as_flags({"target": self.targets} | filled_in)])
        request = Request.of(self.targets, **keywords(filled_in, FORM_OPTIONS))
        _check_layers(request.settings.hidden)
        return Training(upload, upload.read(request.hints), replace(request, file=upload.name, command=command))


def _check_layers(hidden: Hidden | None) -> None:
    layers = [hidden[-1]] if isinstance(hidden, range) else np.ravel(hidden or 0)
    if len(layers) > MOST_LAYERS or max(layers) > MOST_UNITS:
        raise BpnnError(Message("bench.too_large", layers=MOST_LAYERS, units=MOST_UNITS))


def structure(bench: Workbench, form: TrainingForm, say: PageLanguage) -> list[str]:
    """What training would make of the table. The reader's own notes stand beside the columns."""
    _, table, request = form.posed(bench)
    return [say.show(note) for note in request.pose(table).notes() if note not in table.notes]


class Trained(NamedTuple):
    """A run that is not in the list yet."""

    run: Run
    results: dict[str, Result]  # by panel
    settings: list[Message]


def train(bench: Workbench, form: TrainingForm, control: Control) -> Trained:
    bench.check_room()
    training = form.posed(bench)
    upload, table, request = training
    model: Model | DynamicModel
    if request.dynamic:
        model = identify(table, request, control)
        results: dict[str, Result] = {"scores": model.summary()}
    else:
        outcome = train_table(table, request, control)
        model = outcome.model
        results = {"scores": _Scores(outcome), "report": _Report(outcome)}
    run = Run(model=model, file=upload.named(request.hints), training=training, was_stopped=control.stopped)
    return Trained(run, results, as_words(form.options))


def open_model(bench: Workbench, upload: Upload) -> Json:
    bench.check_room()
    model = model_from_bytes(upload.content, upload.name)
    summary = model.summary() if isinstance(model, DynamicModel) else ModelSummary(model)
    return keep(bench, Trained(Run(model=model, file=FileName(upload.name)), {"scores": summary}, []))


def keep(bench: Workbench, trained: Trained) -> Json:
    """Adds it to the list. Earlier runs stay."""
    run = trained.run

    def opening(say: Language) -> list[Block]:
        return [Paragraph(say("bench.stopped_early"), "warning")] if run.was_stopped else []

    bench.add_run(run)
    for panel, result in trained.results.items():
        run.results[panel] = Answered(ResultPanel(panel, result, run.provenance(trained.settings), opening))
    return {"run": run.key, "stopped": run.was_stopped}


@dataclass(repr=False)
class _Scores(Result):
    outcome: Outcome

    def heading(self, say: Language) -> str:
        return say("report.scores")

    def blocks(self, say: Language) -> list[Block]:
        model = self.outcome.model
        return [
            *answer(self.outcome.evidence, say),
            *notes_on_table(model, say, most=None),
            Heading(say("bench.same_command")),
            Code(respelled(model.origin.command or "")),
        ]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return self.outcome.model.scores

    def to_frame(self) -> pl.DataFrame:
        return self.outcome.rows()


class _Report(_Scores):
    def page(self, lang: str = "en") -> Page:
        return self.outcome.report(lang)


def list_runs(bench: Workbench, _asked: Json, say: PageLanguage) -> list[Json]:
    return [
        {
            "key": run.key,
            "number": run.number,
            "file": replace(run.provenance(), run=None).text(say),
            "targets": say.show(listed(run.model.targets, LISTED_TARGETS)),
            "method": _method(run.model, say),
            "scores": _headline_scores(run.model, say),
            "stopped": run.was_stopped,
            "dynamic": isinstance(run.model, DynamicModel),
            "has_rows": run.training is not None,
        }
        for run in bench.runs.values()
    ]


def remove_run(bench: Workbench, asked: OfRun, _say: PageLanguage) -> Json:
    bench.runs.pop(asked.run, None)
    return {}


def _method(model: Model | DynamicModel, say: Language) -> str:
    if isinstance(model, DynamicModel):
        return say("playground.table_dynamic")
    settings = model.origin.settings
    if settings.get("compact"):
        return say("playground.table_compact")
    if model.predictor.is_ensemble:
        return say("bench.ensemble", effort=say(f"playground.table_{settings.get('effort', 'normal')}"))
    return say("bench.network", sizes="-".join(map(str, model.predictor.learners[0].networks[0].sizes)))


def _headline_scores(model: Model | DynamicModel, say: Language) -> list[str]:
    """The test's. Where the table has groups, that on new ones and that on known ones."""
    if isinstance(model, DynamicModel):
        r2 = [figure(one.r2) for one in model.test.values()][:LISTED_TARGETS]
        return [say("bench.score", part=say("scores.test"), name=say("score.r2"), values=r2)] if r2 else []
    if model.testing is None:
        return []
    scores = model.testing.scores
    labels = {judged_part(scores): say(f"scores.{judged_part(scores)}")}
    if "test_known_groups" in scores:
        labels = {"test": say("bench.new_groups"), "test_known_groups": say("scores.test_known_groups")}
    name = "accuracy" if model.classes else "r2"
    lines = []
    for part, label in labels.items():
        values = [score_texts(name, [one], say)[0] for one in scores[part].values()][:LISTED_TARGETS]
        lines.append(say("bench.score", part=label, name=say(f"score.{name}"), values=values))
    return lines
