"""Charts of what drives the predictions: which inputs matter, and how the prediction changes with one or two."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import Label
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Column
from bpnn.data.splits import sample_rows
from bpnn.data.tables.header import unique_names
from bpnn.errors import BpnnError
from bpnn.forks import require_polars_threads
from bpnn.messages import Language, Message
from bpnn.model_report.evidence import STUDIED_ROWS, Evidence, Words, largest, omission, sentences
from bpnn.model_report.fit_charts import charted_targets
from bpnn.names import find_columns, in_natural_order
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets
from bpnn.report.blocks import Block, Heading, Paragraph
from bpnn.report.charts import COLOURS, Axis, Bars, Chart, Field, Series
from bpnn.report.result import Result
from bpnn.studies.explain.importance import weights_by_output
from bpnn.studies.explain.rows import MOST_INPUTS, Output, choose_outputs, effect, grid_of, most_telling, usual_rows

MOST_BARS = 48  # in all, where each input has one for each class

MOST_LINES = len(COLOURS)
MOST_LABELS = 12
MOST_SURFACES = 4
SURFACE_POINTS = 16  # along each side
AXIS_MARGIN = 0.06

MOST_EFFECTS = 6
FEWEST_EFFECTS = 2  # of each target, where several share those


def _in_order(targets: Targets) -> list[Output]:
    """Classes in their natural order, and numeric targets in the table's."""
    outputs = {output.name: output for output in choose_outputs(targets)}
    return [outputs[name] for name in (in_natural_order(outputs) if targets.classes else outputs)]


def importance_charts(evidence: Evidence, rises: Mapping[int, Array], say: Language) -> list[Block]:
    """A set for each numeric target, or one for all of a classifier's classes. `rises` are those from permutation."""
    predictor = evidence.predictor
    targets = predictor.targets
    outputs = _in_order(targets)
    if targets.classes:
        return [*_ImportanceCharts(predictor, targets.names[0], outputs, say).all(rises)]
    shown = charted_targets(evidence)
    blocks: list[Block] = []
    if note := omission("targets", targets.names, shown, say):
        blocks.append(Paragraph(note))
    for index in shown:
        blocks += _ImportanceCharts(predictor, targets.names[index], [outputs[index]], say).all(rises)
    return blocks


class _ImportanceCharts:
    """Of one target. Its `outputs` are its value, or its classes."""

    def __init__(self, predictor: Predictor, target: str, outputs: list[Output], say: Language) -> None:
        self.predictor = predictor
        self.target = target
        self.outputs = outputs
        self.columns = [output.column for output in outputs]
        self.say = say

    def all(self, rises: Mapping[int, Array]) -> list[Chart]:
        schema = self.predictor.schema
        mean_rises = np.full(len(schema.columns), -np.inf)  # an input that was not shuffled comes last
        for index, rise in rises.items():
            mean_rises[index] = rise[self.columns].mean()
        charts = [self._pooled("permutation", mean_rises)]
        if self.predictor.network is None:
            return charts
        garson, olden = weights_by_output(self.predictor)
        charts.append(self._pooled("garson", garson[:, self.columns].mean(axis=1)))
        if schema.numbers:  # labels have no direction
            charts.append(self._olden(olden[:, self.columns]))
        return charts

    def _pooled(self, method: str, sizes: Array) -> Chart:
        """One bar for each input."""
        note = self.say("chart.mean_of_classes") if len(self.outputs) > 1 else ""
        ranked = np.argsort(-sizes, kind="stable").tolist()
        return self._chart(method, {"": sizes}, ranked, note)

    def _olden(self, sums: Array) -> Chart:
        """A bar for each input and output, since sums with opposite signs would cancel."""
        numbers = self.predictor.schema.numbers
        names = [output.name for output in self.outputs]
        drawn = largest(abs(sums[numbers]).max(axis=0), len(COLOURS))
        has_legend = bool(self.predictor.targets.classes)
        sets = {names[place] if has_legend else "": sums[:, place] for place in drawn}
        sizes = abs(sums[:, drawn]).max(axis=1)
        ranked = sorted(numbers, key=lambda index: -sizes[index])
        return self._chart("olden", sets, ranked, omission("outputs", names, drawn, self.say))

    def _chart(self, method: str, sets: Mapping[str, Array], ranked: list[int], note: str) -> Chart:
        """Of the first few `ranked` inputs. `sets` hold a value for every input, under their names in the legend."""
        say = self.say
        names = self.predictor.schema.names
        shown = ranked[: min(MOST_INPUTS, MOST_BARS // len(sets))]
        labels = [names[index] for index in shown]
        bars = [Bars(labels, values[shown], legend, colour) for colour, (legend, values) in enumerate(sets.items())]
        in_order = sorted(ranked)
        left_out = omission("inputs", [names[index] for index in in_order], list(map(in_order.index, shown)), say)
        title = say("chart.importance_to", method=say(f"chart.{method}"), name=self.target)
        across = Axis(say(f"importance_axis.{method}"))
        up = Axis(say("chart.input"), "labels")
        return Chart(title, bars, across, up, name=f"{method}-{self.target}", note=sentences(note, left_out))


def effect_charts(evidence: Evidence, say: Language) -> list[Block]:
    """Of the main inputs: on each numeric target in its own units, or on a classifier's classes together."""
    predictor = evidence.predictor
    outputs = _in_order(predictor.targets)
    groups = [outputs] if predictor.targets.classes else [[outputs[index]] for index in charted_targets(evidence)]
    charts: list[Block] = []
    shown: set[int] = set()
    for group in groups:
        inputs = evidence.ranked(group)[: max(FEWEST_EFFECTS, MOST_EFFECTS // len(groups))]
        shown.update(inputs)
        charts += _effects_on(evidence, group, inputs, say)
    note = omission("inputs", predictor.schema.names, sorted(shown), say)
    return [Paragraph(note), *charts] if note else charts


def _effects_on(evidence: Evidence, outputs: list[Output], inputs: list[int], say: Language) -> list[Chart]:
    """Partial dependence, all on one scale so that the effects' sizes compare."""
    words = Words(evidence.model, say)
    inputs = [index for index in inputs if len(evidence.effect(index)[0])]
    if not inputs:
        return []
    quantity = say("chart.probability") if outputs[1:] else say("chart.predicted_of", name=words.output(outputs[0]))
    drawn = np.vstack([evidence.effect(index)[1] for index in inputs])[:, [output.column for output in outputs]]
    margin = AXIS_MARGIN * np.ptp(drawn)
    scale = Axis(quantity, limits=(drawn.min() - margin, drawn.max() + margin) if margin > 0 else None)
    return [_effect_chart(evidence, index, outputs, scale, say) for index in inputs]


def _effect_chart(evidence: Evidence, index: int, outputs: list[Output], scale: Axis, say: Language) -> Chart:
    column = evidence.predictor.schema.columns[index]
    grid, values = evidence.effect(index)
    values = values[:, [output.column for output in outputs]]
    moved = _most_moved(values, MOST_LINES)
    notes = [omission("outputs", [output.name for output in outputs], moved, say)]
    if column.kind == "category":
        telling = most_telling(values[:, moved], MOST_LABELS)
        telling = telling[np.argsort(-values[telling, moved[0]], kind="stable")]
        notes.append(omission("labels", column.levels, telling.tolist(), say))
        grid = grid[telling]
        values = values[telling]
    marks = [
        _line(column, grid, values[:, place], outputs[place].name if len(outputs) > 1 else "", colour)
        for colour, place in enumerate(moved)
    ]
    axes = _axes(Words(evidence.model, say).input_axis(index), scale)
    title, name = say("chart.effect", name=column.name), f"effect-{column.name}"
    if len(evidence.predictor.targets.names) > 1:
        title, name = say("chart.effect_on", name=column.name, target=outputs[0].name), f"{name}-{outputs[0].name}"
    return Chart(title, marks, *axes, name=name, note=sentences(*notes))


def _most_moved(values: Array, count: int) -> list[int]:
    """The columns that vary most, in their own order."""
    return largest(np.ptp(values, axis=0), count)


def _line(column: Column, grid: Array, values: Array, name: str, colour: int) -> Series:
    if column.kind == "category":
        return Series(values, as_shown(column, grid), name, colour, "dots")
    return Series(as_shown(column, grid), values, name, colour, "line" if len(grid) > 1 else "dots")


def _axes(setting: Axis, result: Axis) -> tuple[Axis, Axis]:
    """Labels go down the side."""
    return (result, setting) if setting.scale == "labels" else (setting, result)


def as_shown(column: Column, grid: Array) -> Array:
    return np.array([column.show(value) for value in grid])


def pair_grids(predictor: Predictor, raw: Array, pair: list[int]) -> dict[int, Array]:
    """The values at which two inputs are shown together: numbers first, and of labels the most telling."""
    categories = predictor.schema.categories
    grids = {}
    for index in sorted(pair, key=lambda index: index in categories):
        grid = grid_of(predictor, raw, index, SURFACE_POINTS)
        if index in categories and len(grid) > MOST_LABELS:
            grid = grid[most_telling(effect(predictor, raw, {index: grid}), MOST_LABELS)]
        grids[index] = grid
    return grids


def surface_charts(
    model: FittedModel, grids: dict[int, Array], surfaces: Array, outputs: list[Output], say: Language
) -> list[Block]:
    """The `effect` over two inputs: a contour map and a 3-D surface or, with labels, a line for each label."""
    predictor = model.predictor
    notes = [
        omission("labels", predictor.schema.columns[index].levels, grid.astype(int).tolist(), say)
        for index, grid in grids.items()
        if index in predictor.schema.categories
    ]
    comparable = surfaces.reshape(-1, surfaces.shape[-1])
    if not predictor.targets.classes:  # their units differ
        comparable = predictor.targets.link.encode(comparable)
    shown = _most_moved(comparable[:, [output.column for output in outputs]], MOST_SURFACES)
    blocks: list[Block] = []
    for place in shown:
        output = outputs[place]
        blocks += _surface(Words(model, say), grids, surfaces[:, :, output.column].T, output, sentences(*notes))
    if note := omission("outputs", [output.name for output in outputs], shown, say):
        blocks.append(Paragraph(note))
    return blocks


def _surface(words: Words, grids: dict[int, Array], heights: Array, output: Output, note: str) -> list[Chart]:
    """`heights` has a row for each value of the second input."""
    say = words.say
    first, second = (words.model.predictor.schema.columns[index] for index in grids)
    first_grid, second_grid = grids.values()
    across, up = map(words.input_axis, grids)
    quantity = say("chart.predicted_of", name=words.output(output))
    if second.kind == "category":
        labels = as_shown(second, second_grid).tolist()
        lines = [_line(first, first_grid, heights[row], label, row) for row, label in enumerate(labels)]
        title = say("chart.by_label", name=output.title(say), label=second.name)
        return [Chart(title, lines, *_axes(across, Axis(quantity)), name=f"interaction-{output.name}", note=note)]
    flat = Field(as_shown(first, first_grid), as_shown(second, second_grid), heights, quantity)
    solid = replace(flat, is_solid=True)
    return [
        Chart(say("chart.contours", name=output.title(say)), [flat], across, up, name=f"contour-{output.name}"),
        Chart(say("chart.surface", name=output.title(say)), [solid], across, up, name=f"surface-{output.name}"),
    ]


def drivers(evidence: Evidence, say: Language) -> list[Block]:
    predictor = evidence.predictor
    outputs = _in_order(predictor.targets)
    raw, _ = evidence.judged_sample
    blocks: list[Block] = [Heading(say("report.drivers")), Paragraph(say("report.about_importance"))]
    if not predictor.is_ensemble:
        blocks.append(Paragraph(say("importance.trust_shuffling")))
    if evidence.flatters:
        blocks.append(Paragraph(say("chart.flattering_importance"), "warning"))
    blocks += importance_charts(evidence, evidence.rises, say)
    blocks += [Heading(say("report.effects")), Paragraph(say("report.about_effects")), *effect_charts(evidence, say)]
    numbers = [index for index in evidence.ranked(outputs) if index in predictor.schema.varying]
    grids = pair_grids(predictor, raw, numbers[:2])
    if len(grids) == 2 and min(map(len, grids.values())) > 1:
        blocks += surface_charts(evidence.model, grids, effect(predictor, raw, grids), outputs, say)
    return blocks


@dataclass(repr=False, eq=False)
class Surface(Result):
    """The mean prediction over a grid of two inputs. `page().figures()` draws it, and `to_frame()` lists it."""

    model: FittedModel
    grids: dict[int, Array]  # each input's raw values, by its place
    values: Array  # (first input, second input, columns of `Predictor.values`)
    outputs: list[Output]

    def to_frame(self) -> pl.DataFrame:
        """A row for each point: the two inputs, and each target's prediction or each class's probability."""
        require_polars_threads()
        columns = [self.model.predictor.schema.columns[index] for index in self.grids]
        settings = np.meshgrid(*map(as_shown, columns, self.grids.values()), indexing="ij")
        ending = "probability" if self.model.predictor.targets.classes else "predicted"
        names = [column.name for column in columns] + [f"{output.name}_{ending}" for output in self.outputs]
        cells = [*settings, *(self.values[:, :, output.column] for output in self.outputs)]
        return pl.DataFrame({name: part.ravel() for name, part in zip(unique_names(names), cells, strict=True)})

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""
        return {"surface": self.to_frame().to_dicts()}

    def heading(self, say: Language) -> str:
        first, second = (self.model.predictor.schema.names[index] for index in self.grids)
        return say("surface.title", first=first, second=second)

    def blocks(self, say: Language) -> list[Block]:
        return [
            Paragraph(say("surface.about")),
            *surface_charts(self.model, self.grids, self.values, self.outputs, say),
        ]


def surface(model: FittedModel, names: list[str], raw: Matrix | None, target: Label | None) -> Surface:
    """The other inputs take the values of the `raw` rows, or else of rows like the training rows."""
    predictor = model.predictor
    schema = predictor.schema
    pair = [schema.names.index(name) for name in find_columns(names, schema.names)]
    if len(pair) != 2:
        raise BpnnError(Message("surface.needs_two"))
    outputs = choose_outputs(predictor.targets, target)
    rows = usual_rows(predictor) if raw is None else dense(raw[sample_rows(raw.shape[0], STUDIED_ROWS)])
    if rows is None:
        raise BpnnError(Message("surface.no_ranges"))
    grids = pair_grids(predictor, rows, pair)
    for index, grid in grids.items():
        if len(grid) < 2:
            raise BpnnError(Message("surface.constant", name=schema.names[index]))
    return Surface(model, grids, effect(predictor, rows, grids), outputs)
