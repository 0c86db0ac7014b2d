"""A chart as a Matplotlib figure. Importing this is slow. It leaves pyplot and the user's settings as they were."""

from typing import Any

import matplotlib
import numpy as np
from matplotlib import dates, font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure

from bpnn.report.chart_layout import (
    FONT_SIZE,
    LETTER,
    LINE,
    NOTE_LINES,
    RADIUS,
    WIDTH,
    AxisScale,
    ChartLayout,
    Lines,
    network_layout,
)
from bpnn.report.charts import (
    BLACK,
    BLUE,
    GREY,
    PALEST_BLUE,
    Band,
    Bars,
    Chart,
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
from bpnn.report.text import wrapped

PIXELS_AN_INCH = 96
POINTS_A_PIXEL = 72 / PIXELS_AN_INCH
POINTS = FONT_SIZE * POINTS_A_PIXEL
CONTOUR_LEVELS = 10
PLAIN_POWERS = (-6, 8)  # of ten, between which ticks are written in full
SOLID_SIDE = 310  # pixels, of the box around a surface
SOLID_LEFT = 120
SOLID_BOTTOM = 55
# In digits, which read alike in every language. For ticks of years, months, days, hours, minutes and seconds.
DATE_TICKS = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S.%f"]
DATE_ZEROS = ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"]  # where the next larger unit begins
DATE_OFFSETS = ["", "", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
TICK_WIDTH = 65  # at least, so that dates do not touch
FIXED_SCALES = ("labels", "log")  # On the others, ticks follow any limits that the user sets

# Each letter comes from the first of these that is installed and has it.
LATIN_FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]  # Matplotlib brings the last
CHINESE_FONTS = [
    *("Microsoft YaHei", "SimHei", "SimSun"),  # Windows
    *("PingFang SC", "Hiragino Sans GB", "Heiti SC", "Heiti TC", "Arial Unicode MS"),  # macOS
    *("Noto Sans CJK SC", "Noto Sans SC", "Source Han Sans SC", "Source Han Sans CN"),  # Linux
    "Noto Sans CJK JP",  # the only face of the collection above that older Matplotlibs see
    *("WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
]

DASHED: dict[str, Any] = {"color": tint(GREY), "linestyle": "--", "linewidth": 0.9}
STYLES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "dotted": {"linewidth": 1.5, "linestyle": ":"},
    "trail": {"linewidth": 0.9, "marker": "o", "markersize": 2.5},
    "points": {"linestyle": "", "marker": "o", "markersize": 4.5, "markeredgewidth": 0, "alpha": 0.7},
    "dots": {"linestyle": "", "marker": "o", "markersize": 8, "markeredgewidth": 0, "alpha": 0.9},
}


def to_matplotlib(chart: Chart) -> Figure:
    """Its first axes hold the marks."""
    layout = ChartLayout(chart)
    title = layout.title
    note = wrapped(chart.note, int(layout.plot_width / LETTER * 1.3), NOTE_LINES)  # in smaller type
    height = layout.height + LINE * (len(title) + len(note) + 1)
    settings = {"font.family": _fonts(), "font.size": POINTS, "text.usetex": False, "text.parse_math": True}
    with matplotlib.rc_context(settings):  # type: ignore[arg-type]
        figure = Figure((layout.width / PIXELS_AN_INCH, height / PIXELS_AN_INCH), layout="constrained")
        axes = figure.add_subplot(projection="3d" if layout.is_solid else None)
        if layout.is_solid:
            figure.set_layout_engine("none")
            axes.set_position(_solid_area(height))
        figure.suptitle(_text(title))
        axes.set_title(_text(note), fontsize="small", color="0.35")
        _draw_marks(figure, axes, layout)
        _set_axes(axes, layout)
        if layout.is_solid:
            _set_solid_axes(axes, layout)
    return figure


def _solid_area(height: float) -> tuple[float, float, float, float]:
    """As shares of the figure. It leaves room for the axes' titles, which an automatic layout hardly counts."""
    return (SOLID_LEFT / WIDTH, SOLID_BOTTOM / height, SOLID_SIDE / WIDTH, SOLID_SIDE / height)


def _fonts() -> list[str]:
    """Matplotlib complains of each font that is named but not installed."""
    installed = set(font_manager.get_font_names())
    return [*(name for name in LATIN_FONTS + CHINESE_FONTS if name in installed), "sans-serif"]


def _text(lines: Lines) -> str:
    """Between two dollar signs, Matplotlib would read a formula."""
    return "\n".join(lines).replace("$", r"\$")


def _draw_marks(figure: Figure, axes: Axes, layout: ChartLayout) -> None:
    keys = []
    for mark in layout.chart.marks:
        drawn = _draw(mark, figure, axes, layout)
        if getattr(mark, "name", ""):
            keys.append(drawn)
    if keys:
        names = [_text(lines) for lines in layout.legend]
        figure.legend(keys, names, loc="outside lower center", ncols=layout.legend_columns, frameon=False)


def _draw(mark: Mark, figure: Figure, axes: Axes, layout: ChartLayout) -> Artist:
    across = layout.x.place
    up = layout.y.place
    match mark:
        case Series(x, y, _, colour, style):
            return axes.plot(across(x), up(y), color=tint(colour), **STYLES[style])[0]
        case Marked(x, y, _, colour):
            return axes.plot(across(x), up(y), "*", color=tint(colour), markersize=15, markeredgecolor="white")[0]
        case Band(x, low, high, _, colour):
            return axes.fill_between(across(x), up(low), up(high), color=tint(colour), alpha=0.22, linewidth=0)
        case Guide(x, y):
            return axes.plot(across(x), up(y), **DASHED)[0]
        case VerticalLine(x):
            return axes.axvline(across(x)[0], **DASHED)
        case Bars():
            return _bars(mark, axes, layout)
        case CountGrid():
            return _counts(mark, axes)
        case NetworkDrawing():
            return _network(mark, axes, layout)
        case Field(is_solid=True):
            return _surface(mark, axes, layout)
        case Field(x, y, z, title):
            filled = axes.contourf(across(x), up(y), z, CONTOUR_LEVELS, cmap="viridis")
            bar = figure.colorbar(filled, label=_text(layout.upright(title)))
            _set_ticks(bar.ax.yaxis)
            return filled


def _bars(bars: Bars, axes: Axes, layout: ChartLayout) -> Artist:
    middles, thickness = layout.bar_slot(bars)
    drawn = axes.barh(middles, layout.x.place(bars.values), thickness, color=tint(bars.colour))
    if bars.low is not None and bars.high is not None:
        ends = np.array([bars.low, bars.high], float)
        axes.plot(ends, [middles, middles], color=tint(BLACK), linewidth=0.9, marker="|", markersize=5)
    return drawn[0]


def _counts(table: CountGrid, axes: Axes) -> Artist:
    shades = LinearSegmentedColormap.from_list("counts", [PALEST_BLUE, tint(BLUE)])
    edges = np.arange(len(table.labels) + 1) - 0.5
    cells = axes.pcolormesh(edges, edges, table.counts, cmap=shades, vmin=0, edgecolor="white", linewidth=1)
    dark = 0.6 * table.counts.max()
    for (row, column), count in np.ndenumerate(table.counts):
        ink = "white" if count > dark else "black"
        axes.text(column, row, str(count), color=ink, ha="center", va="center", fontsize="small", in_layout=False)
    return cells


def _network(network: NetworkDrawing, axes: Axes, layout: ChartLayout) -> Artist:
    picture = network_layout(network)
    wires = list(picture.wires())
    lines = LineCollection(
        [(wire.start, wire.end) for wire in wires],
        colors=[to_rgba(wire.colour, wire.opacity) for wire in wires],
        linewidths=[wire.width * POINTS_A_PIXEL for wire in wires],
    )
    axes.add_collection(lines)
    centres = np.vstack(picture.units)
    axes.plot(*centres.T, "o", markersize=2 * RADIUS * POINTS_A_PIXEL, color="black", markerfacecolor="white")
    for (x, y), text, anchor in picture.captions():
        axes.text(x, y, _text(text), ha=anchor, va="center")
    axes.set(xlim=(0, layout.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    return lines


def _surface(field: Field, axes: Any, layout: ChartLayout) -> Artist:
    """The axes are three-dimensional, which Matplotlib's annotations do not cover."""
    x, y = np.meshgrid(_as_numbers(layout.x, field.x), _as_numbers(layout.y, field.y))
    axes.set_zlabel(_text(layout.upright(field.title)), rotation=90)
    _set_ticks(axes.zaxis)
    return axes.plot_surface(x, y, field.z, cmap="viridis", edgecolor="0.25", linewidth=0.15)


def _set_solid_axes(axes: Any, layout: ChartLayout) -> None:
    axes.view_init(elev=25, azim=-130)  # the origin is nearest, as in MATLAB
    for axis, scale in (axes.xaxis, layout.x.axis.scale), (axes.yaxis, layout.y.axis.scale), (axes.zaxis, "linear"):
        axis.set_rotate_label(axis is not axes.zaxis)  # whose title would read downwards
        axis.set_major_locator(ticker.MaxNLocator(3))
        # A common factor or year would be printed over the title.
        axis.set_major_formatter(dates.DateFormatter("%Y-%m-%d") if scale == "dates" else "{x:z.7g}")
        axis.set_tick_params(labelsize=0.85 * POINTS)
        low, high = axis.get_view_interval()
        ticks = [tick for tick in axis.get_majorticklocs() if low <= tick <= high]
        letters = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
        axis.labelpad = 1.5 * letters + 4 * axis.get_label_text().count("\n")  # in points


def _as_numbers(scale: AxisScale, values: Any) -> Any:
    placed = scale.place(values)
    return dates.date2num(placed) if scale.axis.scale == "dates" else placed


def _set_axes(axes: Axes, layout: ChartLayout) -> None:
    for axis, scale, room in (axes.xaxis, layout.x, layout.plot_width), (axes.yaxis, layout.y, layout.plot_height):
        if scale.axis.scale == "log":
            axes.set(**{f"{axis.axis_name}scale": "log"})
        _set_axis(axis, scale, room)
        if scale.axis.limits or scale.axis.scale in FIXED_SCALES:
            axes.set(**{f"{axis.axis_name}lim": scale.limits})
    if layout.turns_x_labels:
        axes.tick_params("x", labelrotation=90)
    axes.spines[["top", "right"]].set_visible(False)


def _set_axis(axis: Axis, scale: AxisScale, room: float) -> None:
    axis.set_label_text(_text(scale.title))
    if scale.axis.scale in FIXED_SCALES:
        axis.set_ticks(list(scale.ticks), [_text(lines) for lines in scale.ticks.values()])
        axis.set_minor_formatter(ticker.NullFormatter())
    elif scale.axis.scale == "dates":
        locator = dates.AutoDateLocator(minticks=3, maxticks=max(6, int(room / TICK_WIDTH)))
        axis.set_major_locator(locator)
        axis.set_major_formatter(
            dates.ConciseDateFormatter(
                locator, formats=DATE_TICKS, zero_formats=DATE_ZEROS, offset_formats=DATE_OFFSETS
            )
        )
    else:
        _set_ticks(axis)
        if isinstance(axis, XAxis):
            axis.set_major_locator(ticker.MaxNLocator(len(scale.ticks) + 1, steps=[1, 2, 5, 10], min_n_ticks=1))


def _set_ticks(axis: Axis) -> None:
    """Whole values, not offsets from one. Ticks that are made later take their font from the first."""
    formatter = ticker.ScalarFormatter(useOffset=False, useMathText=False)
    formatter.set_powerlimits(PLAIN_POWERS)
    axis.set_major_formatter(formatter)
    axis.set_tick_params(labelfontfamily=matplotlib.rcParams["font.family"], labelsize=POINTS)
