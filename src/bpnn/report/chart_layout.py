"""What both printers of a chart decide alike: its size, its ticks, where its text breaks, and a network's parts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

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
    tint,
)
from bpnn.report.text import width_of, wrapped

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
MOST_LOG_TICKS = 7

SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
PLAIN_POWERS = range(-3, 5)  # of ten, written out in full

Lines = list[str]

RADIUS = 8
GAP = 16  # from a unit's centre to its name
TITLE_HEIGHT = 34


@dataclass
class AxisScale:
    """An axis, made ready to draw. Its ticks are left to the printer unless there are `ticks`."""

    axis: Axis
    title: Lines
    ticks: dict[float, Lines]
    labels: list[str]
    limits: tuple[float, float] | None

    def place(self, values: ArrayLike) -> Array:
        """Where values go: numbers, dates, or the places of labels. A log scale has gaps for what it cannot show."""
        if self.axis.scale == "labels":
            return np.array([self.labels.index(label) for label in np.atleast_1d(values).tolist()], float)
        if self.axis.scale == "dates":
            return np.atleast_1d(np.asarray(values, "datetime64[ms]"))
        numbers = np.atleast_1d(np.asarray(values, float))
        return np.where(numbers > 0, numbers, np.nan) if self.axis.scale == "log" else numbers

    @property
    def label_width(self) -> float:
        """The room that the widest label takes."""
        if not self.labels:
            return 0
        return LETTER * max(width_of(line) for lines in self.ticks.values() for line in lines)


class ChartLayout:
    """The size leaves out the title and the note, which a page sets as text."""

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.x = _scale(chart, "x")
        self.y = _scale(chart, "y")
        self.bars = [mark for mark in chart.marks if isinstance(mark, Bars)]
        self.is_solid = any(isinstance(mark, Field) and mark.is_solid for mark in chart.marks)
        cells = len(self.x.labels) * self._pitch()
        self.is_wide = chart.wide or MARGINS + self.y.label_width + cells > WIDTH
        self.width = FULL_WIDTH if self.is_wide else WIDTH
        self.plot_width = self.width - 2 * MARGINS - self.y.label_width
        self.plot_height = self._plot_height()
        self.turns_x_labels = self.x.label_width * len(self.x.labels) > self.plot_width
        self.x.title = self._title(chart.x.title, self.plot_width + MARGINS / 2)
        self.y.title = self.upright(chart.y.title)

    def upright(self, title: str) -> Lines:
        """The title of something as tall as the plot."""
        return self._title(title, self.plot_height)

    def _title(self, title: str, room: float) -> Lines:
        if self.is_solid:
            return wrapped(title, SOLID_TITLE_LINE, MOST_LINES)
        return wrapped(title, int(room / LETTER), MOST_TITLE_LINES)

    def legend_entry(self, name: str) -> Lines:
        return wrapped(name, int((WIDTH - MARGINS - LEGEND_KEY) / LETTER), MOST_LINES)

    @property
    def legend(self) -> list[Lines]:
        named = (mark for mark in self.chart.marks if isinstance(mark, Series | Marked | Band | Bars | Guide))
        return [self.legend_entry(mark.name) for mark in named if mark.name]

    @property
    def legend_columns(self) -> int:
        widest = max((width_of(line) for lines in self.legend for line in lines), default=0)
        return max(1, int((self.width - LINE) / (LETTER * widest + LEGEND_KEY)))

    @property
    def legend_height(self) -> int:
        rows = math.ceil(len(self.legend) / self.legend_columns)
        return rows * (LINE * max(map(len, self.legend), default=0) + 3)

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
    scale = AxisScale(axis, [], {}, [], axis.limits)
    if axis.scale == "labels":
        scale.labels = list(dict.fromkeys(_values(chart, side)))
        scale.ticks = {place: wrapped(label, LABEL_LINE, MOST_LINES) for place, label in enumerate(scale.labels)}
        ends = (-0.5, max(len(scale.labels), 1) - 0.5)
        scale.limits = ends if side == "x" else (ends[1], ends[0])  # the first label is at the top
    elif axis.scale == "log":
        shown = scale.place(axis.limits or _values(chart, side))
        shown = shown[np.isfinite(shown)]
        scale.limits = axis.limits or _log_limits(shown)
        scale.ticks = {value: [text] for value, text in log_ticks(*scale.limits).items()}
    return scale


def _values(chart: Chart, side: Literal["x", "y"]) -> list[Any]:
    """All that the marks put on one axis."""
    parts: list[ArrayLike] = []
    for mark in chart.marks:
        match mark:
            case Series() | Marked() | Guide() | Field():
                parts.append(getattr(mark, side))
            case Band():
                parts += [mark.x] if side == "x" else [mark.low, mark.high]
            case Bars():
                parts.append(mark.values if side == "x" else mark.labels)
            case CountGrid():
                parts.append(mark.labels)
    return [value for part in parts for value in np.atleast_1d(part).tolist()]


def _log_limits(values: Array) -> tuple[float, float]:
    if values.size == 0:
        return (0.1, 10)
    low = float(values.min())
    high = float(values.max())
    margin = math.exp(max(0.04 * (math.log(high) - math.log(low)), 0.02))
    return (low / margin, high * margin)


def log_ticks(low: float, high: float) -> dict[float, str]:
    """Round values between the two and their text: at least two, and few enough never to touch."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    if high / low < 6:  # too narrow for 1, 2, 5
        step = 10.0 ** math.floor(math.log10((high - low) / 3))
        step *= next(factor for factor in (1, 2, 5, 10) if (high - low) / (step * factor) < MOST_LOG_TICKS - 1)
        values = [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    else:
        values = [digit * 10.0**power for power in powers for digit in (1, 2, 5) if low <= digit * 10.0**power <= high]
    if len(values) > MOST_LOG_TICKS:
        stride = math.ceil(math.log10(high / low) / (MOST_LOG_TICKS - 1))
        values = [10.0**power for power in powers if power % stride == 0 and low <= 10.0**power <= high]
    if all(math.floor(math.log10(value)) in PLAIN_POWERS for value in values):
        return {value: f"{value:g}" for value in values}
    return {value: _with_power(value) for value in values}


def _with_power(value: float) -> str:
    digits, power = f"{value:e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):g}×"
    return f"{factor}10{str(int(power)).translate(SUPERSCRIPTS)}"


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
    names = [[wrapped(name, LABEL_LINE, MOST_LINES) for name in layer] for layer in network.names]
    shown = [*names[0], *names[-1]]
    margin = LETTER * max([LEAST_MARGIN, *(width_of(line) + 2 for lines in shown for line in lines)])
    pitch = max(LEAST_CELL + 6, LINE * max(map(len, shown)) + 4)
    return NetworkLayout(network, names, width=FULL_WIDTH, margin=margin, pitch=pitch)
