"""A model's facts and scores, as `train`, `inspect` and `import` show them."""

from dataclasses import asdict

from bpnn.data.dataset import REGRESSION
from bpnn.messages import Language, Message, listed
from bpnn.model import Model
from bpnn.model_report.description import (
    decision_facts,
    describe_both_tests,
    describe_limits,
    describe_model,
    describe_split,
)
from bpnn.model_report.methods import methods_paragraph
from bpnn.predictor.testing import scores_to_dict
from bpnn.report.blocks import Block, Paragraph
from bpnn.report.formats import as_text
from bpnn.studies.score_tables import score_tables, size_table

MOST_INPUTS_SHOWN = 30


def settings_of(model: Model) -> dict[str, object]:
    return {"random_state": model.origin.seed, **model.origin.settings}


def model_json(model: Model, say: Language) -> dict[str, object]:
    origin = model.origin
    facts: dict[str, object] = {
        "task": model.task,
        "inputs": model.inputs,
        "targets": model.targets,
        "classes": model.classes,
        "description": model.describe(say.code),
        "methods": methods_paragraph(model, say),
        "version": origin.version,
        "settings": settings_of(model),
        "rows": origin.rows,
        "notes": [say.show(note) for note in origin.notes],
        "size_search": [asdict(trial) for trial in origin.size_search],
    }
    targets = model.predictor.targets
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


def model_text(model: Model, say: Language) -> str:
    purpose = say(
        "about.predicts",
        targets=listed(model.targets),
        what=_kind_of_answer(model),
        count=len(model.inputs),
        inputs=listed(model.inputs, MOST_INPUTS_SHOWN),
    )
    limits = describe_limits(model.predictor)  # which stand with the structure
    blocks: list[Block] = [
        Paragraph(purpose),
        *size_table(model.origin.size_search, say),
        Paragraph("\n".join(say.show(line) for line in describe_model(model.predictor) if line not in limits)),
    ]
    if testing := model.testing:
        blocks.append(Paragraph(" ".join(map(say.show, describe_split(testing.split)))))
        blocks += score_tables(testing, say)
        if testing.split.group:
            score = "accuracy" if model.classes else "r2"
            blocks += [Paragraph(say.show(describe_both_tests(testing, name, score))) for name in model.targets]
        blocks += [Paragraph(say("note.warning", text=warning)) for warning in testing.warnings]
    return as_text(blocks)


def notes_text(model: Model, say: Language) -> str:
    """What was made of the table, in one block. Empty if there is nothing to say."""
    lines = [f"- {say.show(line)}" for line in [*model.origin.notes, *describe_limits(model.predictor)]]
    return "\n".join([say("structure.heading"), *lines, ""]) if lines else ""


def _kind_of_answer(model: Model) -> Message:
    if model.classes:
        return Message("about.one_of_classes", count=len(model.classes))
    return Message("about.a_number" if model.task == REGRESSION else "about.labels")
