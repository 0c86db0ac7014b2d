"""Charts of how the training went and how well the predictions fit."""

from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import sample_rows
from bpnn.messages import Language
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import PartName
from bpnn.render.blocks import Block, Heading, Paragraph
from bpnn.render.charts import BLACK, BLUE, GREEN, ORANGE, VERMILION, Axis, Chart, Guide, Mark, Rule, Series, curve
from bpnn.render.text import figure
from bpnn.report.chart_words import Words, largest, omission
from bpnn.report.class_charts import confusion_chart, rare_class_charts, roc_chart
from bpnn.report.evidence import MOST_TARGETS, Evidence

PART_COLOURS = {"train": BLUE, "validation": GREEN, "test_known_groups": VERMILION, "test": ORANGE, "given": BLUE}
MOST_POINTS = 1500  # of each part
MOST_IN_ORDER = 200
ROUNDING_NOISE = 1e-12  # a spread this small, as a share of the values' size, is no spread


def learning_curves(predictor: Predictor, say: Language) -> list[Block]:
    """A section with a chart for each team that trained, if any did."""
    drawn: list[Block] = []
    for team in predictor.teams:
        history = team.history
        if not (history and history.n_iter):
            continue
        marks: list[Mark] = [curve(history.loss_curve, say("part.train"), PART_COLOURS["train"])]
        validation = (say("part.validation"), PART_COLOURS["validation"])
        if history.validation_epochs:
            marks.append(Series(history.validation_epochs, history.validation_curve, *validation, style="trail"))
        elif history.validation_curve:
            marks.append(curve(history.validation_curve, *validation))
        marks.append(Rule(history.best_iter))
        title = say("chart.team", name=team.name) if predictor.is_ensemble else say("chart.learning")
        name = f"learning-curve-{team.name}" if predictor.is_ensemble else "learning-curve"
        drawn.append(Chart(title, marks, Axis(say("chart.epoch")), Axis(say("chart.loss"), "log"), name=name))
    return [Heading(say("report.curves")), Paragraph(say("report.about_curves")), *drawn] if drawn else []


def of_classes(evidence: Evidence, say: Language) -> list[Block]:
    return [confusion_chart(evidence, say), roc_chart(evidence, say), *rare_class_charts(evidence, say)]


def of_numbers(evidence: Evidence, say: Language) -> list[Block]:
    shown = charted_targets(evidence)
    blocks: list[Block] = []
    if note := omission("targets", evidence.predictor.targets.names, shown, say):
        blocks.append(Paragraph(note))
    for target in shown:
        blocks += _TargetCharts(evidence, target, say).all()
    return blocks


def charted_targets(evidence: Evidence) -> list[int]:
    """Of many numeric targets, those that are predicted worst. In their own order."""
    scores = evidence.scores[evidence.judged]
    fits = np.array([scores[name].values.get("r2") for name in evidence.predictor.targets.names], float)
    return largest(-fits, MOST_TARGETS)


class FittedLine(NamedTuple):
    slope: float
    intercept: float
    r: float  # Pearson's correlation


def fitted_line(truth: Array, predicted: Array) -> FittedLine | None:
    """The least-squares line of the predictions on the truth, as in MATLAB's plotregression. Both must vary."""
    if any(np.ptp(values) <= ROUNDING_NOISE * abs(values).max() for values in (truth, predicted)):
        return None
    x, y = truth / np.ptp(truth), predicted / np.ptp(predicted)  # whose squares cannot underflow
    r = float(np.corrcoef(x, y)[0, 1])
    slope = r * float(y.std() / x.std() * np.ptp(predicted) / np.ptp(truth))
    return FittedLine(slope, float(predicted.mean() - slope * truth.mean()), r)


class _TargetCharts:
    def __init__(self, evidence: Evidence, target: int, say: Language) -> None:
        self.say = say
        self.name = evidence.predictor.targets.names[target]
        self.quantity = Words(evidence.model, say).quantity(self.name)
        measured = {key: ~np.isnan(part.data.y[:, target]) for key, part in evidence.parts.items()}
        parts = {key: part for key, part in evidence.parts.items() if measured[key].any()}
        self.truth = {key: part.data.y[measured[key], target] for key, part in parts.items()}
        self.predicted = {key: part.values[measured[key], target] for key, part in parts.items()}
        # In a cross-validation the test rows are the training rows over again, so they cannot be pooled.
        self.parts_overlap = "test_known_groups" in parts or evidence.parts[evidence.judged].folds is not None

    def all(self) -> list[Chart]:
        parts = list(self.truth)
        if not parts:
            return []
        charts = [self._regression([part], part) for part in parts]
        if len(parts) > 1 and not self.parts_overlap:
            charts.append(self._regression(parts, "all"))
        charts.append(self._residuals(parts))
        return charts + [self._in_order(part) for part in parts if part != "validation"]

    def _regression(self, parts: list[PartName], key: str) -> Chart:
        say = self.say
        truth = np.concatenate([self.truth[part] for part in parts])
        predicted = np.concatenate([self.predicted[part] for part in parts])
        ends = np.array([truth.min(), truth.max()])
        marks: list[Mark] = [self._points(part, self.truth[part], self.predicted[part]) for part in parts]
        marks.append(Guide(ends, ends, "y = x"))
        title = say("chart.regression", name=self.name, part=say(f"part.{key}"))
        if line := fitted_line(truth, predicted):
            title = say("chart.with_r", title=title, r=_correlation(line.r))
            equation = f"y = {figure(line.slope)} x {'−' if line.intercept < 0 else '+'} {figure(abs(line.intercept))}"
            marks.append(Series(ends, line.slope * ends + line.intercept, equation, BLACK))
        across = Axis(say("chart.true_of", name=self.quantity))
        up = Axis(say("chart.predicted_of", name=self.quantity))
        return Chart(title, marks, across, up, name=f"regression-{key}-{self.name}", note=self._sampling(parts))

    def _residuals(self, parts: list[PartName]) -> Chart:
        say = self.say
        marks: list[Mark] = [
            self._points(part, self.predicted[part], self.predicted[part] - self.truth[part]) for part in parts
        ]
        predicted = np.concatenate(list(self.predicted.values()))
        marks.append(Guide([predicted.min(), predicted.max()], [0, 0]))
        across = Axis(say("chart.predicted_of", name=self.quantity))
        up = Axis(say("chart.residual_of", name=self.quantity))
        title = say("chart.residuals", name=self.name)
        return Chart(title, marks, across, up, name=f"residuals-{self.name}", note=self._sampling(parts))

    def _points(self, part: PartName, x: Array, y: Array) -> Series:
        rows = sample_rows(len(x), MOST_POINTS)
        return Series(x[rows], y[rows], self.say(f"part.{part}"), PART_COLOURS[part], "points")

    def _sampling(self, parts: list[PartName]) -> str:
        total = sum(len(self.truth[part]) for part in parts)
        shown = sum(min(len(self.truth[part]), MOST_POINTS) for part in parts)
        return self.say("omitted.points", shown=shown, total=total) if shown < total else ""

    def _in_order(self, part: PartName) -> Chart:
        say = self.say
        count = min(len(self.truth[part]), MOST_IN_ORDER)
        numbers = np.arange(1, count + 1)
        marks = [
            Series(numbers, self.truth[part][:count], say("chart.true"), BLACK, "trail"),
            Series(numbers, self.predicted[part][:count], say("chart.predicted"), VERMILION, "trail"),
        ]
        if count == len(self.truth[part]):
            title = say("chart.in_order", name=self.name, part=say(f"part.{part}"))
        else:
            title = say("chart.first_in_order", name=self.name, part=say(f"part.{part}"), count=count)
        name = f"in-order-{part}-{self.name}"
        return Chart(title, marks, Axis(say("chart.sample")), Axis(self.quantity), name=name, wide=len(self.truth) == 1)


def _correlation(r: float) -> str:
    """With enough decimals to tell 0.99996 from 1."""
    return f"{r:.4f}" if abs(r) < 0.9995 else f"{r:.6f}"
