"""What both printers of a chart decide alike: its size, its ticks, where its text breaks, and a network's parts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.report.charts import (
    BLUE,
    ORANGE,
    Axis,
    Band,
    Bars,
    Chart,
    CountGrid,
    Field,
    Guide,
    Marked,
    NetworkDrawing,
    Series,
    VerticalLine,
    tint,
)
from bpnn.report.text import told_apart, width_of, wrapped
from bpnn.report.ticks import Ticks, date_ticks, linear_ticks, log_ticks

WIDTH = 482  # two charts side by side, or one wide one, fill the page
FULL_WIDTH = 992
FONT_SIZE = 13
LETTER = 7.5  # on the wide side of average
LINE = 17
PLOT_HEIGHT = 270
LABELS_HEIGHT = 150  # at least, for a plot of a few labels
LEAST_CELL = 24
MARGINS = 60  # the ticks and one line of an axis's title
LEGEND_KEY = 50
BAR = 9  # at least, for one of a group

# In letters.
LABEL_LINE = 26
SOLID_TITLE_LINE = 26
LEAST_MARGIN = 10  # beside a network, for half of a layer's title
MOST_LINES = 3
MOST_TITLE_LINES = 5  # the unit comes last, and must not be cut
HEADING_LINES = 5
NOTE_LINES = 10
BUTTONS = 95  # the room that a page's buttons take beside a title
TICK_GAP = 22  # at least, between the texts of two ticks side by side
TICK_PITCH = 38  # likewise, from one to the next above it
MOST_SOLID_TICKS = 4
AIR = 0.05  # of the values' range, beyond each end
LEAST_RANGE = 1e-11  # of the values' size. A narrower one is rounding error
DAY = 86_400_000  # milliseconds

Lines = list[str]

RADIUS = 8
GAP = 16  # from a unit's centre to its name
TITLE_HEIGHT = 34


def text_width(lines: Lines) -> float:
    return LETTER * max(map(width_of, lines), default=0)


@dataclass
class AxisScale:
    """An axis, made ready to draw. Its limits and ticks count dates in milliseconds from 1970."""

    axis: Axis
    title: Lines
    ticks: Ticks
    labels: list[str]
    limits: tuple[float, float]

    def place(self, values: ArrayLike) -> Array:
        """Where values go: numbers, dates, or the places of labels. A log scale has gaps for what it cannot show."""
        if self.axis.scale == "labels":
            return np.array([self.labels.index(label) for label in np.atleast_1d(values).tolist()], float)
        if self.axis.scale == "dates":
            return np.atleast_1d(np.asarray(values, "datetime64[ms]"))
        numbers = np.atleast_1d(np.asarray(values, float))
        return np.where(numbers > 0, numbers, np.nan) if self.axis.scale == "log" else numbers

    def share(self, places: ArrayLike) -> Array:
        """How far from one limit to the other they lie."""
        numbers = np.append(_as_numbers(np.asarray(places)), self.limits)
        if self.axis.scale == "log":
            numbers = np.log(numbers)
        low, high = numbers[-2:]
        return ((numbers[:-2] - low) / (high - low)).reshape(np.shape(places))

    @property
    def tick_width(self) -> float:
        """The room that the widest tick's text takes."""
        return max(map(text_width, self.ticks.values()), default=0)

    @property
    def label_width(self) -> float:
        return self.tick_width if self.labels else 0

    def choose_ticks(self, most: int, length: float = math.inf) -> None:
        """As many as fit side by side in that length. Labels and log scales have theirs already."""
        if self.axis.scale not in ("linear", "dates"):
            return
        ticks = date_ticks if self.axis.scale == "dates" else linear_ticks
        for count in range(most, 0, -1):
            self.ticks = ticks(*self.limits, count)
            pitch = np.diff(self.share(list(self.ticks))).min(initial=math.inf) * length
            if pitch >= self.tick_width + TICK_GAP:
                return


def _as_numbers(places: Array) -> Array:
    return np.where(np.isnat(places), np.nan, places.astype(float)) if places.dtype.kind == "M" else places


class ChartLayout:
    """The `height` leaves out the title and the note."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.x = _scale(chart, "x")
        self.y = _scale(chart, "y")
        self.z: AxisScale | None = None  # of a field
        self.bars = [mark for mark in chart.marks if isinstance(mark, Bars)]
        self.is_solid = any(isinstance(mark, Field) and mark.is_solid for mark in chart.marks)
        cells = len(self.x.labels) * self._pitch()
        self.is_wide = chart.wide or MARGINS + self.y.label_width + cells > WIDTH
        self.width = FULL_WIDTH if self.is_wide else WIDTH
        self.plot_width = self.width - 2 * MARGINS - self.y.label_width
        self.plot_height = self._plot_height()
        self.turns_x_labels = self.x.label_width * len(self.x.labels) > self.plot_width
        self.title = wrapped(chart.title, int((self.width - BUTTONS) / (1.1 * LETTER)), HEADING_LINES)  # larger type
        self.note = wrapped(chart.note, int(self.width / (0.85 * LETTER)), NOTE_LINES)  # smaller type
        self.x.title = self._title(chart.x.title, self.plot_width + MARGINS / 2)
        self.y.title = self.upright(chart.y.title)
        if self.is_solid:
            self.x.title, self.y.title = told_apart([chart.x.title, chart.y.title], SOLID_TITLE_LINE, MOST_LINES)
        for mark in chart.marks:
            if isinstance(mark, Field):
                self.z = AxisScale(Axis(), self.upright(mark.title), {}, [], _linear_limits(mark.z, air=0))
        self._choose_ticks()

    def _choose_ticks(self) -> None:
        most = MOST_SOLID_TICKS if self.is_solid else self.plot_height // TICK_PITCH
        self.y.choose_ticks(most)
        if self.z:
            self.z.choose_ticks(most)
        if self.is_solid:
            self.x.choose_ticks(most)
            return
        beside = sum(scale.tick_width + LINE * (len(scale.title) + 2) for scale in (self.y, self.z) if scale)
        self.x.choose_ticks(int(self.plot_width / TICK_PITCH), self.width - beside - MARGINS / 2)

    def upright(self, title: str) -> Lines:
        """The title of something as tall as the plot."""
        return self._title(title, self.plot_height)

    def _title(self, title: str, room: float) -> Lines:
        if self.is_solid:
            return wrapped(title, SOLID_TITLE_LINE, MOST_LINES)
        return wrapped(title, int(room / LETTER), MOST_TITLE_LINES)

    @property
    def named_marks(self) -> list[Series | Marked | Band | Bars | Guide]:
        marks = (mark for mark in self.chart.marks if isinstance(mark, Series | Marked | Band | Bars | Guide))
        return [mark for mark in marks if mark.name]

    @cached_property
    def legend(self) -> list[Lines]:
        width = int((WIDTH - MARGINS - LEGEND_KEY) / LETTER)
        return told_apart([mark.name for mark in self.named_marks], width, MOST_LINES)

    @property
    def legend_width(self) -> float:
        """Of one entry's text."""
        return max(map(text_width, self.legend), default=0)

    @property
    def legend_columns(self) -> int:
        return max(1, int((self.width - LINE) / (self.legend_width + LEGEND_KEY)))

    @property
    def legend_pitch(self) -> int:
        return LINE * max(map(len, self.legend), default=0) + 3

    @property
    def legend_height(self) -> int:
        return math.ceil(len(self.legend) / self.legend_columns) * self.legend_pitch

    @property
    def height(self) -> int:
        turned = self.x.label_width if self.turns_x_labels else 0
        return round(self.plot_height + MARGINS + turned + LINE * (len(self.x.title) - 1) + self.legend_height)

    def bar_slot(self, bars: Bars) -> tuple[Array, float]:
        """The middles and the thickness of these bars, which share each label's row with any others."""
        thickness = 0.8 / len(self.bars)
        order = [mark is bars for mark in self.bars].index(True)
        return self.y.place(bars.labels) + (order - (len(self.bars) - 1) / 2) * thickness, thickness

    def _pitch(self) -> int:
        """From one label to the next."""
        lines = max(map(len, self.y.ticks.values()), default=1)
        return max(LEAST_CELL, LINE * lines + 4, BAR * len(self.bars))

    def _plot_height(self) -> int:
        for mark in self.chart.marks:
            if isinstance(mark, NetworkDrawing):
                return round(network_layout(mark).height)
        if self.is_solid:
            return PLOT_HEIGHT + MARGINS
        if not self.y.labels:
            return PLOT_HEIGHT
        least = PLOT_HEIGHT if self.x.labels else LABELS_HEIGHT
        return max(least, len(self.y.labels) * self._pitch())


def _scale(chart: Chart, side: Literal["x", "y"]) -> AxisScale:
    axis: Axis = getattr(chart, side)
    scale = AxisScale(axis, [], {}, [], (0, 1))
    parts = _values(chart, side)
    if axis.scale == "labels":
        scale.labels = list(dict.fromkeys(label for part in parts for label in np.atleast_1d(part).tolist()))
        scale.ticks = dict(enumerate(told_apart(scale.labels, LABEL_LINE, MOST_LINES)))
        ends = (-0.5, max(len(scale.labels), 1) - 0.5)
        scale.limits = ends if side == "x" else (ends[1], ends[0])  # the first label is at the top
        return scale
    shown = np.concatenate([[], *(_as_numbers(scale.place(part)) for part in parts)])
    if axis.scale == "log":
        scale.limits = axis.limits or _log_limits(shown[np.isfinite(shown)])
        scale.ticks = log_ticks(*scale.limits)
    elif axis.limits:
        scale.limits = _linear_limits(np.array(axis.limits), air=0)
    else:
        is_filled = any(isinstance(mark, Field) for mark in chart.marks)
        scale.limits = _linear_limits(shown, 0 if is_filled else AIR, DAY if axis.scale == "dates" else None)
    return scale


def _values(chart: Chart, side: Literal["x", "y"]) -> list[ArrayLike]:
    """All that the marks put on one axis."""
    parts: list[ArrayLike] = []
    for mark in chart.marks:
        match mark:
            case Series() | Marked() | Guide() | Field():
                parts.append(getattr(mark, side))
            case Band():
                parts += [mark.x] if side == "x" else [mark.low, mark.high]
            case Bars() if side == "x":
                parts += [ends for ends in (0, mark.values, mark.low, mark.high) if ends is not None]
            case Bars() | CountGrid():
                parts.append(mark.labels)
            case VerticalLine() if side == "x":
                parts.append(mark.x)
    return parts


def _linear_limits(values: Array, air: float, around_one: float | None = None) -> tuple[float, float]:
    """`around_one` is the room at each side of values that are all the same."""
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    if high - low > LEAST_RANGE * max(abs(low), abs(high)):
        margin = air * (high - low)
    else:
        margin = around_one or AIR * abs(high) or 1
    return (low - margin, high + margin)


def _log_limits(values: Array) -> tuple[float, float]:
    if values.size == 0:
        return (0.1, 10)
    low = float(values.min())
    high = float(values.max())
    margin = math.exp(max(0.04 * (math.log(high) - math.log(low)), 0.02))
    return (low / margin, high * margin)


class Point(NamedTuple):
    x: float
    y: float


class Wire(NamedTuple):
    start: Point
    end: Point
    colour: str
    width: float
    opacity: float


class Caption(NamedTuple):
    place: Point
    lines: list[str]
    anchor: Literal["left", "center", "right"]


class NetworkLayout:
    """`names` are those of each layer's units, broken into lines. `margin` is left for them at each side."""

    def __init__(
        self, network: NetworkDrawing, names: list[list[list[str]]], *, width: float, margin: float, pitch: float
    ):
        self.network = network
        self.names = names
        tallest = max(map(len, names))
        self.height = TITLE_HEIGHT + pitch * tallest
        columns = np.linspace(margin + GAP, width - margin - GAP, len(names)).tolist()
        # A short layer is centred beside the tallest.
        self.units = [
            [Point(x, TITLE_HEIGHT + pitch * (unit + (tallest - len(layer) + 1) / 2)) for unit in range(len(layer))]
            for x, layer in zip(columns, names, strict=True)
        ]

    def wires(self) -> Iterator[Wire]:
        for layer, weights in enumerate(self.network.weights):
            largest = float(abs(weights).max()) or 1
            for (source, unit), weight in np.ndenumerate(weights):
                yield wire(self.units[layer][source], self.units[layer + 1][unit], float(weight) / largest)

    def captions(self) -> Iterator[Caption]:
        for title, layer in zip(self.network.titles, self.units, strict=True):
            yield Caption(Point(layer[0].x, TITLE_HEIGHT / 2), [title], "center")
        for lines, (x, y) in zip(self.names[0], self.units[0], strict=True):
            yield Caption(Point(x - GAP, y), lines, "right")
        for lines, (x, y) in zip(self.names[-1], self.units[-1], strict=True):
            yield Caption(Point(x + GAP, y), lines, "left")


def wire(start: Point, end: Point, share: float) -> Wire:
    """`share` is the weight over its layer's largest. The line is as wide as that is large, and blue if positive."""
    strength = abs(share)
    return Wire(start, end, tint(ORANGE if share < 0 else BLUE), 0.4 + 2.6 * strength, 0.25 + 0.55 * strength)


def network_layout(network: NetworkDrawing) -> NetworkLayout:
    names = [told_apart(layer, LABEL_LINE, MOST_LINES) for layer in network.names]
    shown = [*names[0], *names[-1]]
    margin = LETTER * max([LEAST_MARGIN, *(width_of(line) + 2 for lines in shown for line in lines)])
    pitch = max(LEAST_CELL + 6, LINE * max(map(len, shown)) + 4)
    return NetworkLayout(network, names, width=FULL_WIDTH, margin=margin, pitch=pitch)
