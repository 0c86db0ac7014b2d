"""The report: a verdict, and then the evidence for it."""

from itertools import islice

from numpy.typing import ArrayLike

from bpnn.data.dataset import CLASSIFICATION, MULTILABEL
from bpnn.data.frame import TableLike
from bpnn.data.schema import Column, Reading
from bpnn.errors import BpnnError
from bpnn.files import respelled
from bpnn.fitting.assessment import given_part, was_learned_from
from bpnn.fitting.scores import score
from bpnn.messages import Language, Message, listed
from bpnn.model_report import driver_charts, fit_charts
from bpnn.model_report.description import describe_model, describe_split
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.fit_charts import network_chart
from bpnn.model_report.methods import methods_paragraph
from bpnn.model_report.verdict import verdict
from bpnn.predictor.fitted_model import FittedModel
from bpnn.report.blocks import Block, Code, Heading, Items, Paragraph, Tabular
from bpnn.report.page import Page
from bpnn.report.text import figures
from bpnn.studies.score_tables import score_tables, size_table

MOST_COLUMNS = 60


def build_report(evidence: Evidence, say: Language) -> Page:
    predictor = evidence.predictor
    origin = evidence.model.origin
    fit = fit_charts.of_classes if predictor.targets.task == CLASSIFICATION else fit_charts.of_numbers
    blocks: list[Block] = [
        *verdict(evidence, say),
        *_reading(evidence.model, say),
        Heading(say("report.scores")),
        *map(Paragraph, _how_it_was_tested(evidence, say)),
        *score_tables(evidence, say),
        *fit_charts.learning_curves(predictor, say),
        Heading(say("report.fit")),
        *fit(evidence, say),
        *driver_charts.drivers(evidence, say),
        Heading(say("report.network")),
        Items(_what_it_is(evidence, say)),
        *size_table(origin.size_search, say),
        network_chart(predictor, say),
        *_methods(evidence, say),
    ]
    return Page(say("report.title", names=listed(predictor.targets.names)), _subtitle(evidence, say), blocks, say.code)


def _how_it_was_tested(evidence: Evidence, say: Language) -> list[str]:
    """One paragraph, or none in a report on other rows."""
    testing = evidence.model.testing
    if testing is None or "train" not in evidence.parts:
        return []
    return [" ".join(map(say.show, describe_split(testing.split)))]


def _what_it_is(evidence: Evidence, say: Language) -> list[str]:
    return [say.show(line).strip() for line in describe_model(evidence.predictor)]


def _subtitle(evidence: Evidence, say: Language) -> str:
    """Of the rows that the report is on."""
    origin = evidence.model.origin
    given = evidence.parts.get("given")
    file = evidence.given_file if given else origin.file
    return say(
        "report.given_subtitle" if given else "report.subtitle",
        file=f"{file}: " if file else "",
        rows=len(given.data) if given else origin.rows,
        inputs=len(evidence.predictor.schema.columns),
        version=origin.version,
    )


def _methods(evidence: Evidence, say: Language) -> list[Block]:
    command = evidence.model.origin.command
    blocks: list[Block] = [Heading(say("report.methods")), Paragraph(methods_paragraph(evidence.model, say))]
    if command and "train" in evidence.parts:
        blocks += [Paragraph(say("report.reproduce")), Code(respelled(command))]
    return blocks


def _reading(model: FittedModel, say: Language) -> list[Block]:
    schema = model.predictor.schema
    targets = model.predictor.targets.names
    reading = model.reading or Reading.of_schema(schema, targets)
    inputs = {column.name: column for column in schema.columns}
    rows: list[list[object]] = [[say(f"report.{name}") for name in ("column", "kind", "role", "range", "gaps")]]
    for name, style in islice(reading.styles.items(), MOST_COLUMNS):
        role = "target" if name in targets else "unused"
        span = ""
        if name in inputs:
            role = "input"
            span = _span(inputs[name], say)
        rows.append([name, say(f"kind.{style.kind}"), say(f"report.{role}"), span, reading.gaps.get(name, "")])
    notes = [say.show(note) for note in model.origin.notes]
    if len(reading.styles) > MOST_COLUMNS:
        notes.insert(0, say("report.more", count=len(reading.styles) - MOST_COLUMNS))
    return [Heading(say("report.reading")), Tabular(rows, 4), Items(notes)]


def _span(column: Column, say: Language) -> str:
    if column.levels:
        return say.show(listed(column.levels, 4))
    return " – ".join(figures([column.show(column.low), column.show(column.high)]))


def report_on_rows(
    model: FittedModel, X: TableLike, y: ArrayLike | None, say: Language, file: str | None = None
) -> Page:
    """Rows that the model is known to have seen are not passed off as a test. `file` names the rows' table."""
    predictor = model.predictor
    if predictor.targets.task == MULTILABEL:
        raise BpnnError(Message("report.no_label_sets"))
    part = given_part(predictor, X, y)
    scores = score(predictor.targets, part.data.y, part.values, units=part.rows)
    seen = was_learned_from(predictor, part.data)
    return build_report(Evidence(model, {"given": part}, {"given": scores}, seen_before=seen, given_file=file), say)
