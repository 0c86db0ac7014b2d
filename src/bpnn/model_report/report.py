"""The report: a verdict, and then the evidence for it."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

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
from bpnn.model_report.answer import answer, next_steps, notes_on_table
from bpnn.model_report.curves import curve_charts, has_curves
from bpnn.model_report.description import describe_networks
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.fit_charts import network_chart
from bpnn.model_report.methods import methods_paragraph
from bpnn.predictor.fitted_model import FittedModel
from bpnn.report.blocks import Block, Code, Heading, Items, Paragraph, Tabular
from bpnn.report.charts import Chart
from bpnn.report.page import Page
from bpnn.report.text import figures
from bpnn.studies.score_tables import score_tables

MOST_COLUMNS = 60


def build_report(evidence: Evidence, say: Language, saved_as: str | None = None) -> Page:
    """`saved_as` names the model's file, for the commands that the page suggests."""
    model = evidence.model
    blocks: list[Block] = answer(evidence, say)
    if "train" in evidence.parts:
        blocks += [*notes_on_table(model, say, most=None), *next_steps(evidence, say, saved_as)]
    if has_curves(evidence):
        blocks += curve_charts(evidence, say)
    blocks += [
        *driver_charts.drivers(evidence, say),
        *_methods(evidence, say),
        *_terms(evidence, say),
        Heading(say("report.fit"), is_folded=True),
        *_fit_charts(evidence, say),
        Heading(say("report.all_scores"), is_folded=True),
        *score_tables(evidence, say),
        *_reading(model, say),
        *fit_charts.learning_curves(model.predictor, say),
        Heading(say("report.network"), is_folded=True),
        Items([say.show(line).strip() for line in describe_networks(model.predictor)]),
        network_chart(model.predictor, say),
    ]
    title = say("report.title", names=listed(model.predictor.targets.names))
    return Page(title, _subtitle(evidence, say), blocks, say.code)


def _fit_charts(evidence: Evidence, say: Language) -> list[Block]:
    of_fit = fit_charts.of_classes if evidence.predictor.targets.task == CLASSIFICATION else fit_charts.of_numbers
    return of_fit(evidence, say)


def _terms(evidence: Evidence, say: Language) -> list[Block]:
    """Those that this page uses."""
    scores = next(iter(evidence.scores[evidence.judged].values()))
    terms = list(scores.values)
    terms += ["precision_recall", "confusion", "roc"] if scores.classes else ["r", "residual"]
    if "test" in evidence.scores:
        terms += ["test", "interval"]
    if evidence.baseline:
        terms.append("baseline")
    if evidence.predictor.is_ensemble:
        terms.append("ensemble")
    terms += ["architecture", "epoch"]
    return [Heading(say("report.terms"), is_folded=True), Items([say(f"term.{name}") for name in terms])]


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
    blocks: list[Block] = [Heading(say("report.reading"), is_folded=True), Tabular(rows, 4)]
    if len(reading.styles) > MOST_COLUMNS:
        blocks.append(Paragraph(say("report.more", count=len(reading.styles) - MOST_COLUMNS)))
    return blocks


def _span(column: Column, say: Language) -> str:
    if column.levels:
        return say.show(listed(column.levels, 4))
    return " – ".join(figures([column.show(column.low), column.show(column.high)]))


def evidence_of_rows(model: FittedModel, X: TableLike, y: ArrayLike | None, file: str | None = None) -> Evidence:
    """Rows that the model is known to have seen are not passed off as a test. `file` names the rows' table."""
    predictor = model.predictor
    if predictor.targets.task == MULTILABEL:
        raise BpnnError(Message("report.no_label_sets"))
    part = given_part(predictor, X, y)
    scores = score(predictor.targets, part.data.y, part.values, units=part.rows)
    seen = was_learned_from(predictor, part.data)
    return Evidence(model, {"given": part}, {"given": scores}, seen_before=seen, given_file=file)


def charts_of_rows(evidence: Evidence, say: Language) -> list[Chart]:
    """Those that show the given rows. They bear the table's name, and so never pass for the training's."""
    file = evidence.given_file or ""
    return [
        replace(
            block,
            title=say("chart.of_subject", subject=file, title=block.title),
            name=f"{Path(file).stem}-{block.name}",
        )
        for block in [*_fit_charts(evidence, say), *driver_charts.drivers(evidence, say)]
        if isinstance(block, Chart)
    ]
