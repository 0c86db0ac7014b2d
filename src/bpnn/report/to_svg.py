"""A chart as SVG, for a page. Lengths are in pixels.

A plotting library would cost each page five megabytes of script, or each chart a fifth of a second.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Literal

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.report.chart_layout import (
    FONT_SIZE,
    LEGEND_KEY,
    LINE,
    RADIUS,
    AxisScale,
    ChartLayout,
    Lines,
    network_layout,
    text_width,
)
from bpnn.report.charts import (
    BLUE,
    GREY,
    PALEST_BLUE,
    Band,
    Bars,
    CountGrid,
    Field,
    Guide,
    Mark,
    Marked,
    NetworkDrawing,
    Series,
    VerticalLine,
    tint,
)
from bpnn.report.text import figure
from bpnn.report.ticks import round_step

INK = "#273142"
FONTS = "system-ui, 'Segoe UI', Arial, 'Noto Sans CJK SC', 'Microsoft YaHei', sans-serif"
DASHED = f'fill="none" stroke="{tint(GREY)}" stroke-dasharray="6 4"'
GRID = 'fill="none" stroke="#eceff3"'
RULE = 'fill="none" stroke="#9aa4b2"'
STAR = "m0-9 2.6 5.4 6 .8-4.4 4.2 1.1 5.9L0 4.5l-5.3 2.8 1.1-5.9-4.4-4.2 6-.8z"
VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"]  # its quarters (Smith and van der Walt 2015)

PAD = 6
SCALE_WIDTH = 12  # of the bar that explains a map's colours
CONTOUR_LEVELS = 12  # at most
DARK_CELL = 0.6  # of the largest count, from which a count is written in white
# A surface is seen from the corner at which both inputs are lowest, as in MATLAB.
SOLID_MARGIN = 84  # at each side
SOLID_DEPTH = 0.36  # of the plot's height, that the floor takes

Anchor = Literal["start", "middle", "end"]
ANCHORS: dict[str, Anchor] = {"left": "start", "center": "middle", "right": "end"}


@dataclass(frozen=True)
class _Style:
    line: str = ""  # its attributes, if there is one
    radius: float = 0  # of its points
    opacity: float = 1


STYLES = {
    "line": _Style('stroke-width="2"'),
    "dotted": _Style('stroke-width="2" stroke-dasharray="2 3"'),
    "trail": _Style('stroke-width="1.2"', radius=2),
    "points": _Style(radius=3, opacity=0.65),
    "dots": _Style(radius=5.5, opacity=0.9),
}


def to_svg(layout: ChartLayout, key: str) -> str:
    """With its title, so that it can be saved as it is. The ids inside it start with `key`."""
    parts = [_text(0, LINE / 2, layout.title, "start", top=True, look=f'font-size="{FONT_SIZE + 2}" font-weight="600"')]
    top: float = LINE * len(layout.title) + PAD
    parts.append(_text(0, top + LINE / 2, layout.note, "start", top=True, look='font-size="11.5" fill="#566174"'))
    top += LINE * len(layout.note)
    height: float
    match layout.chart.marks:
        case [NetworkDrawing() as network]:
            body, height = "".join(_network(network)), layout.plot_height
        case [Field(is_solid=True) as field]:
            lines = max(len(layout.x.title), len(layout.y.title))
            body, height = "".join(_Solid(layout, field).parts()), layout.plot_height + LINE * (lines - 0.5)
        case _:
            plot = _Plot(layout, key)
            body, height = "".join(plot.parts()), plot.height
    parts.append(f'<g transform="translate(0 {top:.0f})">{body}</g>')
    size = f'viewBox="0 0 {layout.width} {top + height:.0f}" width="{layout.width}" height="{top + height:.0f}"'
    look = f'font-family="{FONTS}" font-size="{FONT_SIZE}" fill="{INK}" style="background: #fff"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {look} role="img">{"".join(parts)}</svg>'


def _text(
    x: float, y: float, lines: Lines, anchor: Anchor = "middle", *, top: bool = False, turn: float = 0, look: str = ""
) -> str:
    """`y` is the middle of all the lines or, with `top`, of the first. They are turned about that point, in degrees."""
    first = 0.35 * FONT_SIZE - (0 if top else LINE * (len(lines) - 1) / 2)
    rows = "".join(f'<text y="{first + LINE * row:.1f}">{escape(line)}</text>' for row, line in enumerate(lines))
    turned = f" rotate({turn:.0f})" if turn else ""
    return f'<g transform="translate({x:.1f} {y:.1f}){turned}" text-anchor="{anchor}" {look}>{rows}</g>' if rows else ""


def _points(x: ArrayLike, y: ArrayLike, decimals: int = 1) -> str:
    return " ".join(f"{a:.{decimals}f},{b:.{decimals}f}" for a, b in np.column_stack([x, y]).tolist())


def _path(x: ArrayLike, y: ArrayLike, look: str) -> str:
    return f'<path d="M{_points(x, y)}" {look}/>'


def _rectangle(x: float, y: float, width: float, height: float, fill: str, tip: str = "") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} fill="{fill}"><title>{escape(tip)}</title></rect>'


def _unbroken(*coordinates: Array) -> list[Array]:
    """The places of each run of points that has no gap."""
    known = np.flatnonzero(np.isfinite(coordinates).all(axis=0))
    return [run for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(run)]


def _shade(share: float, colours: Sequence[str]) -> str:
    """The colour that lies that far along evenly spaced ones."""
    channels = np.array([list(bytes.fromhex(colour[1:])) for colour in colours]).T
    stops = np.linspace(0, 1, len(colours))
    return "#" + bytes(round(np.interp(share, stops, channel)) for channel in channels).hex()


class _Plot:
    """Marks on two axes, beneath their legend."""

    def __init__(self, layout: ChartLayout, key: str) -> None:
        self.layout = layout
        self.key = key
        self.left = LINE * len(layout.y.title) + layout.y.tick_width + 3 * PAD
        overhang = 0 if layout.x.labels else layout.x.tick_width / 2
        self.right = layout.width - max(PAD, overhang)
        if layout.z:
            self.right -= SCALE_WIDTH + layout.z.tick_width + LINE * len(layout.z.title) + 2 * PAD
        self.top = layout.legend_height + LINE / 2 + 2
        self.bottom = self.top + layout.plot_height
        tick_lines = max(map(len, layout.x.ticks.values()), default=1)
        self.below_ticks = self.bottom + PAD + (layout.x.tick_width if layout.turns_x_labels else LINE * tick_lines)
        self.height = self.below_ticks + LINE * len(layout.x.title) + 2 * PAD

    def across(self, places: ArrayLike) -> Array:
        return self.left + self.layout.x.share(places) * (self.right - self.left)

    def up(self, places: ArrayLike) -> Array:
        return self.bottom - self.layout.y.share(places) * (self.bottom - self.top)

    def at(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Of a mark's own values."""
        return self.across(self.layout.x.place(x)), self.up(self.layout.y.place(y))

    def parts(self) -> Iterator[str]:
        """Later ones cover earlier ones."""
        yield from self._x_axis()
        yield from self._y_axis()
        area = _rectangle(self.left, self.top, self.right - self.left, self.bottom - self.top, "none")
        yield f'<clipPath id="{self.key}" class="area">{area}</clipPath><g clip-path="url(#{self.key})">'
        for number, mark in enumerate(self.layout.chart.marks):
            yield from self._mark(mark, f"{self.key}-{number}")
        yield "</g>"
        yield _path([self.left, self.left, self.right], [self.top, self.bottom, self.bottom], RULE)
        yield from self._legend()
        if self.layout.z:
            yield from self._colour_scale(self.layout.z)

    def _x_axis(self) -> Iterator[str]:
        scale = self.layout.x
        for x, lines in zip(self.across(list(scale.ticks)), scale.ticks.values(), strict=True):
            if not scale.labels:
                yield _path([x, x], [self.top, self.bottom], GRID)
            if self.layout.turns_x_labels:
                yield _text(x, self.bottom + PAD, lines, "end", turn=-90)
            else:
                yield _text(x, self.bottom + PAD + LINE / 2, lines, top=True)
        half = text_width(scale.title) / 2
        middle = min((self.left + self.right) / 2, self.layout.width - half)
        yield _text(middle, self.below_ticks + PAD + LINE / 2, scale.title, top=True)

    def _y_axis(self) -> Iterator[str]:
        scale = self.layout.y
        for y, lines in zip(self.up(list(scale.ticks)), scale.ticks.values(), strict=True):
            if not scale.labels:
                yield _path([self.left, self.right], [y, y], GRID)
            yield _text(self.left - PAD, y, lines, "end")
        yield _text(LINE / 2 + 1, (self.top + self.bottom) / 2, scale.title, top=True, turn=-90)

    def _mark(self, mark: Mark, key: str) -> Iterator[str]:
        match mark:
            case Series():
                yield from _series(mark, *self.at(mark.x, mark.y), key)
            case Marked(x, y, _, colour):
                across, up = self.at(x, y)
                yield _star(across[0], up[0], colour)
            case Band(x, low, high, _, colour):
                (across, lower), (_, upper) = self.at(x, low), self.at(x, high)
                for run in _unbroken(across, lower, upper):
                    back = run[::-1]
                    yield _path(np.r_[across[run], across[back]], np.r_[lower[run], upper[back]], _shaded(colour))
            case Guide(x, y):
                yield _path(*self.at(x, y), DASHED)
            case VerticalLine(x):
                yield _path(self.across(self.layout.x.place(x)).repeat(2), [self.top, self.bottom], DASHED)
            case Bars():
                yield from self._bars(mark)
            case CountGrid():
                yield from self._counts(mark)
            case Field() if self.layout.z:
                yield from self._contours(mark, self.layout.z)

    def _bars(self, bars: Bars) -> Iterator[str]:
        middles, thickness = self.layout.bar_slot(bars)
        values = np.asarray(bars.values, float)
        zero = float(self.across(0.0))
        tops, bottoms = self.up(middles - thickness / 2), self.up(middles + thickness / 2)
        for value, end, top, bottom in zip(values.tolist(), self.across(values), tops, bottoms, strict=True):
            if math.isfinite(value):
                yield _rectangle(min(zero, end), top, abs(end - zero), bottom - top, tint(bars.colour), figure(value))
        if bars.low is not None and bars.high is not None:
            for low, high, y in zip(self.across(bars.low), self.across(bars.high), self.up(middles), strict=True):
                yield f'<path d="M{low:.1f} {y - 3:.1f}v6m0-3H{high:.1f}m0-3v6" fill="none" stroke="{INK}"/>'

    def _counts(self, table: CountGrid) -> Iterator[str]:
        edges = np.arange(len(table.labels) + 1) - 0.5
        x, y = self.across(edges).tolist(), self.up(edges).tolist()
        width, height = x[1] - x[0], y[1] - y[0]
        for (row, column), count in np.ndenumerate(table.counts):
            share = count / max(table.counts.max(), 1)
            yield _rectangle(x[column] + 1, y[row] + 1, width - 2, height - 2, _shade(share, [PALEST_BLUE, tint(BLUE)]))
            size = min(FONT_SIZE, FONT_SIZE * (width - 2) / text_width([str(count)]))
            look = f'font-size="{size:.0f}" fill="{"#fff" if share > DARK_CELL else INK}"'
            yield _text(x[column] + width / 2, y[row] + height / 2, [str(count)], look=look)

    def _contours(self, field: Field, scale: AxisScale) -> Iterator[str]:
        tracer = contour_generator(*self.at(field.x, field.y), field.z, fill_type="OuterOffset")
        for low, high, colour in _levels(scale):
            outlines = [
                f"M{_points(*points[start:end].T)}z"
                for points, offsets in zip(*tracer.filled(low, high), strict=True)
                for start, end in pairwise(offsets)
            ]
            yield f'<path d="{"".join(outlines)}" fill="{colour}" stroke="{colour}" fill-rule="evenodd"/>'

    def _colour_scale(self, scale: AxisScale) -> Iterator[str]:
        def height(value: float) -> float:
            return self.bottom - float(scale.share(value).clip(0, 1)) * (self.bottom - self.top)

        left = self.right + 2 * PAD
        for low, high, colour in _levels(scale):
            yield _rectangle(left, height(high), SCALE_WIDTH, height(low) - height(high), colour)
        for value, lines in scale.ticks.items():
            yield _text(left + SCALE_WIDTH + PAD / 2, height(value), lines, "start")
        x = self.layout.width - LINE * (len(scale.title) - 0.5) - 1
        yield _text(x, (self.top + self.bottom) / 2, scale.title, top=True, turn=-90)

    def _legend(self) -> Iterator[str]:
        layout = self.layout
        for number, (mark, lines) in enumerate(zip(layout.named_marks, layout.legend, strict=True)):
            row, column = divmod(number, layout.legend_columns)
            x = column * (layout.legend_width + LEGEND_KEY)
            y = layout.legend_pitch * (row + 0.5)
            key = _legend_key(mark, x + PAD, y, f"{self.key}-key-{number}")
            yield f'<g class="legend">{key}{_text(x + 6 * PAD, y, lines, "start")}</g>'


def _series(series: Series, x: Array, y: Array, key: str) -> Iterator[str]:
    style = STYLES[series.style]
    colour = tint(series.colour)
    if style.line:
        for run in _unbroken(x, y):
            yield _path(x[run], y[run], f'fill="none" stroke="{colour}" stroke-linejoin="round" {style.line}')
    is_known = np.isfinite(x) & np.isfinite(y)
    if style.radius and is_known.any():  # as markers, each point takes eight bytes
        disc = f'<circle r="{style.radius}" fill="{colour}" fill-opacity="{style.opacity}"/>'
        yield f'<marker id="{key}" overflow="visible">{disc}</marker>'
        places = _points(np.r_[0, x[is_known], 0], np.r_[0, y[is_known], 0], decimals=0)
        yield f'<polyline points="{places}" fill="none" marker-mid="url(#{key})"/>'


def _star(x: float, y: float, colour: int) -> str:
    return f'<path transform="translate({x:.1f} {y:.1f})" d="{STAR}" fill="{tint(colour)}" stroke="#fff"/>'


def _shaded(colour: int) -> str:
    return f'fill="{tint(colour)}" fill-opacity="0.22"'


def _legend_key(mark: Mark, left: float, y: float, key: str) -> str:
    right = left + 4 * PAD
    match mark:
        case Series():
            x = np.array([left, right] if STYLES[mark.style].line else [(left + right) / 2])
            return "".join(_series(mark, x, np.full(len(x), y), key))
        case Marked():
            return _star((left + right) / 2, y, mark.colour)
        case Band() | Bars():
            look = _shaded(mark.colour) if isinstance(mark, Band) else f'fill="{tint(mark.colour)}"'
            return _path([left, right, right, left], [y - PAD, y - PAD, y + PAD, y + PAD], look)
    return _path([left, right], [y, y], DASHED)


def _levels(scale: AxisScale) -> Iterator[tuple[float, float, str]]:
    """The bands of a contour map, from one round value to the next, and their colours."""
    low, high = scale.limits
    step = round_step(high - low, CONTOUR_LEVELS)
    for count in range(math.ceil(low / step) - 1, math.floor(high / step) + 1):
        yield count * step, (count + 1) * step, _shade(float(scale.share((count + 0.5) * step)), VIRIDIS)


class _Solid:
    """A surface inside a cube whose sides run from 0 to 1."""

    def __init__(self, layout: ChartLayout, field: Field) -> None:
        assert layout.z
        self.layout = layout
        self.field = field
        self.z = layout.z
        left = LINE * len(self.z.title) + max(SOLID_MARGIN - LINE, self.z.tick_width + 3 * PAD)
        self.half_width = (layout.width - left - SOLID_MARGIN) / 2
        self.middle = left + self.half_width
        self.floor = layout.plot_height - 2 * LINE  # where its nearest corner is
        self.depth = SOLID_DEPTH * self.floor / 2
        self.height = self.floor - 2 * self.depth - PAD

    def seen(self, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> tuple[Array, Array]:
        x, y, z = np.broadcast_arrays(x, y, z)
        return self.middle + self.half_width * (x - y), self.floor - self.depth * (x + y) - self.height * z

    def parts(self) -> Iterator[str]:
        yield from self._floor_axis(self.layout.x, side=1)
        yield from self._floor_axis(self.layout.y, side=-1)
        for share, lines in zip(self.z.share(list(self.z.ticks)), self.z.ticks.values(), strict=True):
            x, y = self.seen([0, 1, 1], [1, 1, 0], share)
            yield _path(x, y, GRID) + _text(x[0] - PAD, y[0] - LINE / 4, lines, "end")
        yield _path(*self.seen([0, 0, 0, 1], [1, 1, 0, 0], [1, 0, 0, 0]), RULE)
        yield _text(LINE / 2 + 1, self.floor / 2, self.z.title, top=True, turn=-90)
        yield from self._facets()

    def _floor_axis(self, scale: AxisScale, side: int) -> Iterator[str]:
        """`side` is 1 for the axis that runs to the right."""
        for share, lines in zip(scale.share(list(scale.ticks)), scale.ticks.values(), strict=True):
            along, back = ([share] * 3, [0, 1, 1])[::side]
            x, y = self.seen(along, back, [0, 0, 1])
            yield _path(x, y, GRID) + _text(
                x[0] + side * PAD, y[0] + LINE / 2, lines[-1:], "start" if side > 0 else "end"
            )
        yield _text(self.middle + side * 0.8 * self.half_width, self.floor + 1.6 * LINE, scale.title, top=True)

    def _facets(self) -> Iterator[str]:
        """From the back to the front."""
        x, y = (
            scale.share(scale.place(values))
            for scale, values in ((self.layout.x, self.field.x), (self.layout.y, self.field.y))
        )
        z = self.z.share(self.field.z)
        yield '<g stroke="#000" stroke-opacity="0.25" stroke-width="0.5">'
        for row in reversed(range(len(y) - 1)):
            for column in reversed(range(len(x) - 1)):
                rows, columns = [row, row, row + 1, row + 1], [column, column + 1, column + 1, column]
                heights = z[rows, columns]
                if np.isfinite(heights).all():
                    yield _path(*self.seen(x[columns], y[rows], heights), f'fill="{_shade(heights.mean(), VIRIDIS)}"')
        yield "</g>"


def _network(network: NetworkDrawing) -> Iterator[str]:
    picture = network_layout(network)
    for start, end, colour, width, opacity in picture.wires():
        look = f'stroke="{colour}" stroke-width="{width:.1f}" opacity="{opacity:.2f}"'
        yield _path([start.x, end.x], [start.y, end.y], look)
    for layer in picture.units:
        for x, y in layer:
            yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{RADIUS}" fill="#fff" stroke="{INK}"/>'
    for (x, y), lines, anchor in picture.captions():
        yield _text(x, y, lines, ANCHORS[anchor])
