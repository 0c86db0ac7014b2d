"""A model's facts and scores, as `train`, `inspect` and `import` show them."""

from dataclasses import asdict, dataclass

import polars as pl

from bpnn.data.dataset import REGRESSION
from bpnn.messages import Language, Message, listed
from bpnn.model_report.answer import answer, notes_on_table
from bpnn.model_report.description import (
    decision_facts,
    describe_model,
    describe_networks,
)
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.methods import methods_paragraph
from bpnn.names import LANGUAGES
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import scores_to_dict
from bpnn.report.blocks import Block, Paragraph
from bpnn.report.result import Result
from bpnn.studies.score_tables import score_tables, size_table

MOST_INPUTS_SHOWN = 30


@dataclass(repr=False)
class ModelSummary(Result):
    """What `bpnn inspect` shows of a model."""

    model: FittedModel

    def heading(self, say: Language) -> str:
        return say("report.title", names=listed(self.model.predictor.targets.names))

    def blocks(self, say: Language) -> list[Block]:
        settings = [f"{name}={value}" for name, value in _settings(self.model).items()]
        made_by = say("inspect.made_by", version=self.model.origin.version, settings=settings)
        model = self.model
        opening = answer(Evidence.of_training(model, parts={}), say) if model.testing else size_table(model, say)
        return [*opening, *details(model, say), *notes_on_table(model, say, most=None), Paragraph(made_by)]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return _facts(self.model, LANGUAGES[lang])

    def to_frame(self) -> pl.DataFrame:
        """A row for each part, target and score."""
        parts = self.model.testing.scores if self.model.testing else {}
        rows = [
            (part, target, name, value)
            for part, by_target in parts.items()
            for target, scores in by_target.items()
            for name, value in scores.values.items()
        ]
        columns = {"part": pl.String, "target": pl.String, "score": pl.String, "value": pl.Float64}
        return pl.DataFrame(rows, pl.Schema(columns), orient="row")


def _settings(model: FittedModel) -> dict[str, object]:
    return {"random_state": model.origin.seed, **model.origin.settings}


def _facts(model: FittedModel, say: Language) -> dict[str, object]:
    origin = model.origin
    targets = model.predictor.targets
    facts: dict[str, object] = {
        "task": targets.task,
        "inputs": model.predictor.schema.names,
        "targets": targets.names,
        "classes": targets.classes,
        "description": [say.show(line) for line in describe_model(model.predictor)],
        "methods": methods_paragraph(model, say),
        "version": origin.version,
        "settings": _settings(model),
        "rows": origin.rows,
        "interrupted": model.was_interrupted,
        "notes": [say.show(note) for note in origin.notes],
        "size_search": [asdict(trial) for trial in origin.size_search],
    }
    if targets.decision:
        facts["decision"] = decision_facts(targets, targets.decision)
    if testing := model.testing:
        facts["split"] = asdict(testing.split)
        facts["scores"] = scores_to_dict(testing.scores, say)
        facts["baseline"] = scores_to_dict(testing.baseline, say)
        facts["baseline_model"] = testing.baseline_kind
        if testing.ensemble:
            facts["ensemble"] = scores_to_dict(testing.ensemble, say)
        facts["warnings"] = [say.show(warning) for warning in testing.warnings]
    if origin.file:
        facts["file"] = origin.file
    if origin.command:
        facts["command"] = origin.command
    return facts


def details(model: FittedModel, say: Language) -> list[Block]:
    """What the answer leaves out: the inputs, the networks, and every score."""
    targets = model.predictor.targets
    inputs = model.predictor.schema.names
    purpose = say(
        "about.predicts",
        targets=listed(targets.names),
        what=_kind_of_answer(targets),
        count=len(inputs),
        inputs=listed(inputs, MOST_INPUTS_SHOWN),
    )
    networks = "\n".join(map(say.show, describe_networks(model.predictor)))
    return [Paragraph(purpose), Paragraph(networks), *(score_tables(model.testing, say) if model.testing else [])]


def _kind_of_answer(targets: Targets) -> Message:
    if targets.classes:
        return Message("about.one_of_classes", count=len(targets.classes))
    return Message("about.a_number" if targets.task == REGRESSION else "about.labels")
