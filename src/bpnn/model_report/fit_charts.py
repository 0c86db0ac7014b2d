"""Charts of how the training went, how well numbers or classes are predicted, and what the network looks like."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import sample_rows
from bpnn.fitting.scores import auc, confusion
from bpnn.messages import Language, listed
from bpnn.model_report.evidence import MOST_TARGETS, NAMED_OMISSIONS, Evidence, Words, largest, omission, sentences
from bpnn.names import in_natural_order
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import PartName
from bpnn.report.blocks import Block, Heading, Paragraph
from bpnn.report.charts import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    ORANGE,
    VERMILION,
    Axis,
    Chart,
    CountGrid,
    Guide,
    Mark,
    Marked,
    NetworkDrawing,
    Series,
    VerticalLine,
    curve,
)
from bpnn.report.text import figure
from bpnn.studies.score_tables import score_text

PART_COLOURS = {"train": BLUE, "validation": GREEN, "test_known_groups": VERMILION, "test": ORANGE, "given": BLUE}
MOST_POINTS = 1500  # of each part
MOST_IN_ORDER = 200
ROUNDING_NOISE = 1e-12  # a spread this small, as a share of the values' size, is no spread

MOST_CLASSES = 24  # in a confusion matrix, which then fills the page's width
MOST_CURVES = len(COLOURS)
ROC_ROWS = 25_000  # of a class, and as many of the others. Sampling each side apart leaves the curve as it is
CURVE_POINTS = 400
SHARES = (-0.02, 1.02)  # the limits of an axis, with room for a line along its edge

MOST_UNITS = 12  # drawn in one layer


def learning_curves(predictor: Predictor, say: Language) -> list[Block]:
    """A section with a chart for each learner that trained, if any did."""
    drawn: list[Block] = []
    met: Counter[str] = Counter()
    for learner in predictor.learners:
        history = learner.history
        if not (history and history.n_iter):
            continue
        marks: list[Mark] = [curve(history.loss_curve, say("part.train"), PART_COLOURS["train"])]
        validation = (say("part.validation"), PART_COLOURS["validation"])
        if history.validation_epochs:
            marks.append(Series(history.validation_epochs, history.validation_curve, *validation, style="trail"))
        elif history.validation_curve:
            marks.append(curve(history.validation_curve, *validation))
        marks.append(VerticalLine(history.best_iter))
        met[learner.name] += 1
        own = learner.name if met[learner.name] == 1 else f"{learner.name} {met[learner.name]}"
        title = (
            say("chart.learner", name=own, shape=learner.networks[0].title)
            if predictor.is_ensemble
            else say("chart.learning")
        )
        name = f"learning-curve-{own}" if predictor.is_ensemble else "learning-curve"
        drawn.append(Chart(title, marks, Axis(say("chart.epoch")), Axis(say("chart.loss"), "log"), name=name))
    return (
        [Heading(say("report.curves"), is_folded=True), Paragraph(say("report.about_curves")), *drawn] if drawn else []
    )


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
        pairs = {
            key: evidence.predictor.targets.link.unwrapped(part.data.y, part.values) for key, part in parts.items()
        }
        self.truth = {key: truth[measured[key], target] for key, (truth, _) in pairs.items()}
        self.predicted = {key: values[measured[key], target] for key, (_, values) in pairs.items()}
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


class FlagCounts(NamedTuple):
    """How many rows are flagged, rightly and wrongly, as the threshold falls."""

    hits: Array
    false_alarms: Array


def count_flags(positive: Array, chance: Array) -> FlagCounts:
    """Rows with the same chance are flagged together. Of many steps, those at the start are kept most densely."""
    order = np.argsort(-chance)
    steps = np.flatnonzero(np.diff(chance[order], append=-1))
    if len(steps) > CURVE_POINTS:
        places = np.union1d(np.geomspace(1, len(steps), CURVE_POINTS // 2), np.linspace(1, len(steps), CURVE_POINTS))
        steps = steps[np.unique(places.round().astype(int)) - 1]
    hits = positive[order].cumsum()[steps]
    return FlagCounts(hits, steps + 1 - hits)


def confusion_chart(evidence: Evidence, say: Language) -> Chart:
    targets = evidence.predictor.targets
    names = targets.value_names
    table = _confusion(evidence)
    shown = _naturally(_hardest(table, MOST_CLASSES), names)
    cells = CountGrid([names[code] for code in shown], table[np.ix_(shown, shown)], say("chart.rows"))
    across = Axis(say("chart.predicted_of", name=targets.names[0]), "labels")
    up = Axis(say("chart.true_of", name=targets.names[0]), "labels")
    title = say("chart.confusion", part=say(f"part.{evidence.judged}"))
    return Chart(title, [cells], across, up, name="confusion", note=omission("classes", names, shown, say))


def roc_chart(evidence: Evidence, say: Language) -> Chart:
    """Each class against the rest."""
    names = evidence.predictor.targets.value_names
    truth = _truth(evidence)
    chances = evidence.parts[evidence.judged].values
    if len(names) == 2:  # one curve mirrors the other
        shown = [1 if evidence.rare_class is None else evidence.rare_class]
        omitted = ""
    else:
        shown = _naturally(_hardest(_confusion(evidence), MOST_CURVES), names)
        omitted = omission("classes", names, shown, say)
    marks: list[Mark] = [Guide([0, 1], [0, 1])]
    undefined = []
    for colour, code in enumerate(shown):
        sides = [np.flatnonzero(truth == code), np.flatnonzero(truth != code)]
        if not all(map(len, sides)):
            undefined.append(names[code])
            continue
        rows = np.concatenate([side[sample_rows(len(side), ROC_ROWS)] for side in sides])
        hits, false_alarms = count_flags(truth[rows] == code, chances[rows, code])
        name = say("chart.with_auc", name=names[code], auc=score_text("auc", auc(truth == code, chances[:, code]), 3))
        marks.append(Series(np.r_[0, false_alarms / false_alarms[-1]], np.r_[0, hits / hits[-1]], name, colour))
    no_curve = say("omitted.no_curve", names=listed(undefined, NAMED_OMISSIONS)) if undefined else ""
    across = Axis(say("chart.false_rate"), limits=SHARES)
    up = Axis(say("chart.true_rate"), limits=SHARES)
    title = say("chart.roc", part=say(f"part.{evidence.judged}"))
    return Chart(title, marks, across, up, name="roc", note=sentences(omitted, no_curve))


def rare_class_charts(evidence: Evidence, say: Language) -> list[Chart]:
    """Precision against recall, and lift, for the class that the model looks out for."""
    code = evidence.rare_class
    if code is None:
        return []
    positive = _truth(evidence) == code
    if not positive.any():  # the ROC chart says so
        return []
    name = evidence.predictor.targets.value_names[code]
    part = say(f"part.{evidence.judged}")
    hits, false_alarms = count_flags(positive, evidence.parts[evidence.judged].values[:, code])
    precision = hits / (hits + false_alarms)
    recall = hits / positive.sum()
    base_rate = positive.mean()

    # As steps, so that the area beneath is the average precision.
    stairs = Series(np.r_[0, recall.repeat(2)[:-1]], precision.repeat(2), name)
    trade_off: list[Mark] = [Guide([0, 1], [base_rate, base_rate], say("chart.by_chance")), stairs]
    lift: list[Mark] = [
        Guide([0, 100], [1, 1], say("chart.by_chance")),
        Series(100 * (hits + false_alarms) / len(positive), precision / base_rate, name),
    ]
    flagged = evidence.chosen(evidence.judged) == code
    if flagged.any():
        decision = say("chart.decision")
        trade_off.append(Marked(flagged[positive].mean(), positive[flagged].mean(), decision))
        lift.append(Marked(100 * flagged.mean(), positive[flagged].mean() / base_rate, decision))
    shares = (Axis(say("chart.recall"), limits=SHARES), Axis(say("chart.precision"), limits=SHARES))
    multiples = (Axis(say("chart.flagged")), Axis(say("chart.times_chance")))
    return [
        Chart(say("chart.precision_recall", name=name, part=part), trade_off, *shares, name="precision-recall"),
        Chart(say("chart.lift", name=name, part=part), lift, *multiples, name="lift"),
    ]


def _naturally(codes: list[int], names: list[str]) -> list[int]:
    return [names.index(name) for name in in_natural_order(names[code] for code in codes)]


def _truth(evidence: Evidence) -> Array:
    return evidence.predictor.targets.codes(evidence.parts[evidence.judged].data.y)


def _confusion(evidence: Evidence) -> Array:
    return confusion(_truth(evidence), evidence.chosen(evidence.judged), len(evidence.predictor.targets.classes))


def _hardest(table: Array, count: int) -> list[int]:
    """The classes with the lowest F1, the rarer first among equals and those without rows last. In their own order."""
    rows = table.sum(axis=1)
    f1 = 2 * table.diagonal() / np.maximum(rows + table.sum(axis=0), 1)
    return sorted(np.lexsort([rows, f1, rows == 0])[:count].tolist())


def network_chart(predictor: Predictor, say: Language) -> Chart:
    """Of a large layer, the units with the largest weights."""
    learner = predictor.leading_learner
    net = learner.networks[0]
    inputs = [say.show(name) for name in learner.features.names(predictor.schema)]
    names = [inputs, *([str(unit + 1) for unit in range(units)] for units in net.sizes[1:])]
    if not predictor.readout:
        names[-1] = predictor.targets.value_names[-net.sizes[-1] :]
    strengths = [abs(coefs).sum(axis=1) for coefs in net.coefs] + [abs(net.coefs[-1]).sum(axis=0)]
    shown = [largest(sizes, MOST_UNITS) for sizes in strengths]
    kinds = (say("chart.inputs"), *net.activations)
    picture = NetworkDrawing(
        weights=[coefs[np.ix_(*ends)] for coefs, ends in zip(net.coefs, pairwise(shown), strict=True)],
        names=[[layer[unit] for unit in units] for layer, units in zip(names, shown, strict=True)],
        titles=[f"{kind} ({units})" for kind, units in zip(kinds, net.sizes, strict=True)],
    )
    notes = [say("report.about_picture")]
    if max(net.sizes) > MOST_UNITS:
        notes.append(say("omitted.units", shown=MOST_UNITS))
    if predictor.is_ensemble:
        notes.append(say("report.one_member", name=learner.name))
    title = say("chart.network", sizes="–".join(map(str, net.sizes)))
    return Chart(title, [picture], Axis(), Axis(), name="network", note=sentences(*notes), wide=True)
