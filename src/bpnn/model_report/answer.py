"""What fits on one screen, and opens the terminal's output and the page alike."""

from bpnn.files import command_line
from bpnn.messages import Language, Message
from bpnn.model_report.curves import describe_curves, has_curves
from bpnn.model_report.description import describe_decision, describe_limits, describe_split
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.main_inputs import main_inputs
from bpnn.model_report.verdict import cautions, headlines, needs_comparing
from bpnn.predictor.fitted_model import FittedModel
from bpnn.report.blocks import Block, Items, Paragraph
from bpnn.studies.score_tables import short_score_tables, size_table

MOST_NOTES = 8


def answer(evidence: Evidence, say: Language) -> list[Block]:
    """How good the model is, what drives it, what to distrust, and its main scores."""
    can_explain = evidence.parts and not evidence.model.was_interrupted
    blocks = [*headlines(evidence, say), *(main_inputs(evidence, say) if can_explain else []), *cautions(evidence, say)]
    remarks = describe_decision(evidence.predictor.targets)
    if has_curves(evidence):
        blocks.insert(1, Paragraph(say.show(describe_curves(evidence))))
    if evidence.model.testing and evidence.judged != "given":
        remarks = [*describe_split(evidence.model.testing.split), *remarks]
    if remarks:
        blocks.append(Paragraph(" ".join(map(say.show, remarks))))
    blocks += short_score_tables(evidence, say)
    return blocks + size_table(evidence.model, say) if evidence.judged != "given" else blocks


def notes_on_table(model: FittedModel, say: Language, most: int | None = MOST_NOTES) -> list[Block]:
    """What was made of the table, in one block. Empty if there is nothing to say."""
    lines = list(dict.fromkeys(map(say.show, [*model.origin.notes, *describe_limits(model.predictor)])))
    if most and len(lines) > most:
        lines[most - 1 :] = [say("structure.more_notes", count=len(lines) - most + 1)]
    return [Paragraph(say("structure.heading")), Items(lines)] if lines else []


def next_steps(evidence: Evidence, say: Language, saved_as: str | None) -> list[Block]:
    """As commands if the model has been `saved_as` a file, and else as calls."""
    steps = ["predict", "explain"]
    if evidence.parts["train"].data.is_design and not evidence.predictor.targets.classes:
        steps.append("optimize")
    if needs_comparing(evidence):
        steps.append("compare")
    names = {"model": command_line([saved_as or ""]), "target": command_line(evidence.predictor.targets.names[:1])}
    ways = [Message(f"{'next_command' if saved_as else 'next_call'}.{step}", **names) for step in steps]
    lines = [say(f"next.{step}", way=way) for step, way in zip(steps, ways, strict=True)]
    return [Paragraph(say("next.heading")), Items(lines)]
