"""What the ways of explaining share: which outputs to explain, usual rows to do so on, and how many they can afford."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Label
from bpnn.data.frame import label
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.structure.trial import standardised
from bpnn.fitting.scores import defined
from bpnn.messages import Language
from bpnn.names import loosely
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.charts import Axis, Bars, Chart

WORK = 1e10  # weights times rows that one study may spend: a few tenths of a second
FEATURE_WORK = 200  # what computing a feature costs, counted in weights
FEWEST_ROWS = 16

DRAWN_ROWS = 2048
MOST_CANDIDATES = 4096
MOST_FLAGS = 8  # of a column's labels, the commonest, whose shares a selection keeps
SPREAD_WEIGHT = 0.3  # a column's variance counts for less than its mean, on which a straight effect alone depends

MOST_INPUTS = 15

MOST_LABELS = 1000  # that are tried, the commonest first
FEW_VALUES = 2  # a switch is shown at its own values; between three levels there may be a peak
ROWS_FOR_A_CURVE = 100
ROWS_FOR_A_SURFACE = 30
EFFECTS_A_REPORT = 6  # that share one study's budget


class Output(NamedTuple):
    """A target's value, or a class's probability."""

    column: int  # of `Predictor.values`
    name: str
    is_class: bool

    def title(self, say: Language) -> str:
        return say("explain.chance", name=self.name) if self.is_class else self.name


def choose_outputs(targets: Targets, wanted: Label | None = None) -> list[Output]:
    """The one that is named, or else all. Of two classes, one says it all: that which is flagged, or the second."""
    outputs = [Output(column, name, bool(targets.classes)) for column, name in enumerate(targets.value_names)]
    stands_for_all = {loosely(targets.names[0])} - set(map(loosely, targets.value_names))  # a classifier's target
    if wanted is not None and loosely(label(wanted)) not in stands_for_all:
        return [outputs[targets.column_of(wanted)]]
    if len(targets.classes) != 2:
        return outputs
    return [outputs[targets.decision.positive if targets.decision else 1]]


def affordable_predictions(predictor: Predictor) -> float:
    weights = sum(net.weights.size for learner in predictor.learners for net in learner.networks)
    features = sum(learner.features.width for learner in predictor.learners)
    return WORK / (weights + FEATURE_WORK * features)


def affordable_rows(predictor: Predictor, passes: int, most: int) -> int:
    """If each is predicted so many times."""
    return int(np.clip(affordable_predictions(predictor) / passes, min(most, FEWEST_ROWS), most))


def usual_rows(predictor: Predictor) -> Array | None:
    """Always the same ones. None if the model knows neither where its rows lay nor its inputs' ranges."""
    schema = predictor.schema
    support = predictor.support
    if support is None:
        return _across_ranges(schema)
    rows = support.draw(schema, DRAWN_ROWS, seed=0)
    if support.fills_box:  # evenly, and not in a bell around its middle
        points = support.box.place(schema, rows)
        numbers = np.where(support.box.switches, points.numbers, _even_shares(*points.numbers.shape))
        rows = support.box.raw(schema, replace(points, numbers=numbers))
    return np.where(support.usually_filled, rows, schema.blank_row)


def _across_ranges(schema: Schema) -> Array | None:
    low, high = schema.bounds
    if not (np.isfinite(schema.bounds).all() and (low < high).any()):
        return None
    rows = low + (high - low) * _even_shares(DRAWN_ROWS, len(low))
    rows[:, schema.categories] = np.floor(rows[:, schema.categories])
    return rows


def _even_shares(rows: int, columns: int) -> Array:
    """A Latin hypercube."""
    steps = (np.arange(rows) + 0.5) / rows
    return np.random.default_rng(0).permuted(np.tile(steps[:, None], columns), axis=0)


def representatives(predictor: Predictor, raw: Array, count: int) -> Array:
    """So many of the rows, with nearly the means, spreads and mean prediction of all: herding (Welling 2009)."""
    if len(raw) <= count:
        return raw
    raw = raw[sample_rows(len(raw), max(count, MOST_CANDIDATES))]
    traits = _traits(predictor, raw)
    own_share = np.square(traits).sum(axis=1)
    excess = np.zeros(traits.shape[1])  # the sum of the chosen rows' traits, which should stay near 0
    chosen: list[int] = []
    for _ in range(count):
        growth = own_share + 2 * np.einsum("rt,t->r", traits, excess)
        growth[chosen] = np.inf
        chosen.append(int(growth.argmin()))
        excess += traits[chosen[-1]]
    return raw[chosen]


def _traits(predictor: Predictor, raw: Array) -> Array:
    """Columns with mean 0, whose means a selection should keep. The predictions weigh as much as all the inputs."""
    schema = predictor.schema
    numbers = standardised(raw[:, schema.numbers])
    flags = (raw[:, schema.categories, None] == np.arange(MOST_FLAGS)).reshape(len(raw), -1)
    predictions = standardised(predictor.values(raw))
    weight = np.sqrt(raw.shape[1] / predictions.shape[1])
    traits = np.hstack([numbers, SPREAD_WEIGHT * numbers**2, flags, weight * predictions])
    return traits - traits.mean(axis=0)


class Ranking:
    def __init__(self, names: list[str], sizes: Array) -> None:
        self.shown = np.argsort(-sizes, kind="stable")[:MOST_INPUTS]
        self.names = [names[index] for index in self.shown]
        self.left_out = len(names) - len(self.shown)

    def table(self, columns: dict[str, Array], say: Language) -> list[Block]:
        """`columns` hold a number for every input, under their headings."""
        rows: list[list[object]] = [[say("explain.input"), *columns]]
        for name, index in zip(self.names, self.shown, strict=True):
            numbers = (defined(values[index]) for values in columns.values())
            rows.append([name, *("" if number is None else number for number in numbers)])
        blocks: list[Block] = [Tabular(rows)]
        if self.left_out:
            blocks.append(Paragraph(say("explain.left_out", count=self.left_out)))
        return blocks

    def chart(self, title: str, sets: dict[str, Array], axis: str, say: Language, *, name: str) -> Chart:
        """`sets` hold a number for every input, under their names in the legend."""
        bars = []
        for colour, (legend, values) in enumerate(sets.items()):
            known = np.flatnonzero(np.isfinite(values[self.shown]))
            bars.append(Bars([self.names[place] for place in known], values[self.shown[known]], legend, colour))
        note = say("explain.left_out", count=self.left_out) if self.left_out else ""
        return Chart(title, bars, Axis(axis), Axis(say("explain.input"), "labels"), name=name, note=note)


def grid_of(predictor: Predictor, raw: Array, index: int, points: int) -> Array:
    """An input's labels, or even steps over all but its rarest values."""
    column = predictor.schema.columns[index]
    if column.kind == "category":
        return np.arange(min(len(column.levels), MOST_LABELS), dtype=float)
    values = raw[:, index]
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) <= FEW_VALUES:
        return distinct
    low, high = np.nanquantile(values, [0.01, 0.99])
    if low == high:  # nearly always the same, so the rare values are all that there is to show
        return np.linspace(distinct[0], distinct[-1], points)
    return np.linspace(low, high, points)


def most_telling(effects: Array, count: int) -> Array:
    """The places of the labels whose effects, (labels, outputs), lie furthest from the middling label's. In order."""
    distances = abs(effects - np.median(effects, axis=0)).max(axis=1)
    return np.sort(np.argsort(-distances, kind="stable")[:count])


def effect(predictor: Predictor, raw: Array, grids: dict[int, Array]) -> Array:
    """Partial dependence: the mean prediction with some inputs set to each point of a grid. (*grid, outputs)."""
    points = np.meshgrid(*grids.values(), indexing="ij")
    count = points[0].size
    most = ROWS_FOR_A_CURVE if len(grids) == 1 else ROWS_FOR_A_SURFACE
    background = raw[sample_rows(len(raw), affordable_rows(predictor, EFFECTS_A_REPORT * count, most))]
    block = np.tile(background, (count, 1))
    for index, values in zip(grids, points, strict=True):
        block[:, index] = np.repeat(values.ravel(), len(background))
    return predictor.values(block).reshape(*points[0].shape, len(background), -1).mean(axis=-2)
