"""A chart as Plotly's JSON, for a page. Building it through Plotly's classes would cost a second."""

import html
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.report.chart_layout import FONT_SIZE, RADIUS, AxisScale, ChartLayout, Lines, network_layout
from bpnn.report.charts import (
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

Json = dict[str, Any]

DIGITS = 6  # kept of each value, so that the page stays small
LEAST_SPREAD = 1e-3  # as a share of the values' size; rounding would flatten a narrower series

INK = "#273142"
FONTS = "system-ui, 'Segoe UI', Arial, 'Noto Sans CJK SC', 'Microsoft YaHei', sans-serif"
DASHED = {"color": tint(GREY), "dash": "dash", "width": 1}
AXIS = {"gridcolor": "#eceff3", "linecolor": "#9aa4b2", "showline": True, "zeroline": False, "exponentformat": "power"}
AXIS_TYPES = {"linear": "linear", "log": "log", "dates": "date", "labels": "linear"}
STYLES: dict[str, Json] = {
    "line": {"mode": "lines", "line": {"width": 2}},
    "dotted": {"mode": "lines", "line": {"width": 2, "dash": "dot"}},
    "trail": {"mode": "lines+markers", "line": {"width": 1.2}, "marker": {"size": 4}},
    "points": {"mode": "markers", "marker": {"size": 6, "opacity": 0.7}},
    "dots": {"mode": "markers", "marker": {"size": 11, "opacity": 0.9}},
}
# Across the whole top, where long labels down the side take no room from it, and never scrolling.
LEGEND = {
    "orientation": "h",
    "maxheight": 1,
    "x": 0,
    "xref": "container",
    "y": 1,
    "yref": "container",
    "yanchor": "top",
}
CAMERA = {"eye": {"x": -1.55, "y": -1.7, "z": 0.8}, "center": {"x": 0, "y": 0, "z": -0.25}}


def to_plotly(chart: Chart) -> Json:
    """The `data` and the `layout` to draw, and whether the chart is `wide`."""
    layout = ChartLayout(chart)
    settings: Json = {
        "height": layout.height,
        "margin": {"l": 56, "r": 24, "t": 14, "b": 46},
        "font": {"family": FONTS, "size": FONT_SIZE, "color": INK},
        "legend": LEGEND,
        "barmode": "overlay",  # each bar has its own place
        "shapes": [_rule(mark, layout) for mark in chart.marks if isinstance(mark, VerticalLine)],
        "xaxis": _axis(layout.x) | {"automargin": True},
        "yaxis": _axis(layout.y) | {"automargin": True},
    }
    if layout.x.labels:
        settings["xaxis"]["tickangle"] = -90 if layout.turns_x_labels else 0
    for mark in chart.marks:
        if isinstance(mark, Field) and mark.is_solid:
            settings |= _solid(mark, layout)
        if isinstance(mark, NetworkDrawing):
            settings |= _network(mark, layout)
    traces = [trace for mark in chart.marks for trace in _traces(mark, layout)]
    return {"data": traces, "layout": settings, "wide": layout.is_wide}


def _axis(scale: AxisScale) -> Json:
    axis = AXIS | {"type": AXIS_TYPES[scale.axis.scale], "title": _title(scale.title) | {"standoff": 10}}
    if scale.ticks:
        axis |= {"tickvals": list(scale.ticks), "ticktext": [_text(lines) for lines in scale.ticks.values()]}
    if scale.limits:
        axis["range"] = [math.log10(end) if scale.axis.scale == "log" else float(end) for end in scale.limits]
    if scale.labels:
        axis |= {"showgrid": False, "ticklabelstandoff": 4}
    return axis


def _title(lines: Lines, size: int = FONT_SIZE) -> Json:
    return {"text": _text(lines), "font": {"size": size}}


def _solid(field: Field, layout: ChartLayout) -> Json:
    """The height's title stands beside the scene. Inside, it would run into its neighbour's."""
    small = FONT_SIZE - 2
    ticks = {"tickfont": {"size": small}, "nticks": 5}
    scene = {
        "xaxis": _axis(layout.x) | ticks | {"title": _title(layout.x.title, small)},
        "yaxis": _axis(layout.y) | ticks | {"title": _title(layout.y.title, small)},
        "zaxis": AXIS | ticks | {"title": {"text": ""}},
        "aspectmode": "manual",
        "aspectratio": {"x": 1, "y": 1, "z": 0.75},
        "camera": CAMERA,
    }
    place = {"xref": "paper", "yref": "paper", "x": 0, "y": 0.6, "xanchor": "left", "textangle": -90}
    height = _title(layout.upright(field.title)) | place | {"showarrow": False}
    return {"scene": scene, "annotations": [height], "margin": dict.fromkeys("lrtb", 0)}


def _network(network: NetworkDrawing, layout: ChartLayout) -> Json:
    picture = network_layout(network)
    shapes: list[Json] = []
    for start, end, colour, width, opacity in picture.wires():
        look = {"line": {"color": colour, "width": round(width, 2)}, "opacity": round(opacity, 2)}
        shapes.append({"type": "line", "x0": start.x, "y0": start.y, "x1": end.x, "y1": end.y, **look})
    disc: Json = {
        "type": "circle",
        "xsizemode": "pixel",
        "ysizemode": "pixel",
        "fillcolor": "#fff",
        "line": {"color": INK},
    }
    disc |= {"x0": -RADIUS, "x1": RADIUS, "y0": -RADIUS, "y1": RADIUS}
    shapes += [disc | {"xanchor": x, "yanchor": y} for layer in picture.units for x, y in layer]
    captions = [
        {"x": x, "y": y, "text": _text(lines), "xanchor": anchor, "align": anchor, "showarrow": False}
        for (x, y), lines, anchor in picture.captions()
    ]
    hidden = {"visible": False, "fixedrange": True}
    return {
        "shapes": shapes,
        "annotations": captions,
        "height": picture.height,
        "margin": dict.fromkeys("lrtb", 0),
        "xaxis": hidden | {"range": [0, layout.width]},
        "yaxis": hidden | {"range": [picture.height, 0]},
    }


def _rule(rule: VerticalLine, layout: ChartLayout) -> Json:
    (x,) = _values(layout.x.place(rule.x))
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": DASHED}


def _traces(mark: Mark, layout: ChartLayout) -> list[Json]:
    match mark:
        case Series(x, y, name, colour, style):
            look = STYLES[style]
            coloured = {part: look.get(part, {}) | {"color": tint(colour)} for part in ("line", "marker")}
            return [_trace(x, y, name, layout) | look | coloured]
        case Marked(x, y, name, colour):
            star = {"symbol": "star", "size": 17, "color": tint(colour), "line": {"color": "#fff", "width": 1}}
            return [_trace(x, y, name, layout) | {"mode": "markers", "marker": star}]
        case Band(x, low, high, name, colour):
            edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
            fill = {"fill": "tonexty", "fillcolor": tint(colour) + "38"}  # with its opacity
            return [_trace(x, low, "", layout) | edge, _trace(x, high, name, layout) | edge | fill]
        case Guide(x, y, name):
            return [_trace(x, y, name, layout) | {"mode": "lines", "line": DASHED, "hoverinfo": "skip"}]
        case Bars():
            return [_bars(mark, layout)]
        case CountGrid():
            return [_counts(mark)]
        case Field():
            return [_field(mark, layout)]
        case VerticalLine() | NetworkDrawing():  # shapes, not traces
            return []


def _trace(x: ArrayLike, y: ArrayLike, name: str, layout: ChartLayout) -> Json:
    entry = {"name": _text(layout.legend_entry(name)), "showlegend": bool(name)}
    return {"x": _values(layout.x.place(x)), "y": _values(layout.y.place(y)), **entry}


def _bars(bars: Bars, layout: ChartLayout) -> Json:
    middles, thickness = layout.bar_slot(bars)
    trace = _trace(bars.values, bars.labels, bars.name, layout)
    trace |= {"type": "bar", "orientation": "h", "y": _values(middles), "width": thickness, "hoverinfo": "x+name"}
    trace["marker"] = {"color": tint(bars.colour)}
    if bars.low is not None and bars.high is not None:
        above = _values(np.subtract(bars.high, bars.values, dtype=float))
        below = _values(np.subtract(bars.values, bars.low, dtype=float))
        trace["error_x"] = {"array": above, "arrayminus": below, "color": INK, "thickness": 1.2, "width": 3}
    return trace


def _counts(table: CountGrid) -> Json:
    shades = {"colorscale": [[0, PALEST_BLUE], [1, tint(BLUE)]], "zmin": 0, "showscale": False}
    return {"type": "heatmap", "z": _values(table.counts), "texttemplate": "%{z}", "xgap": 2, "ygap": 2, **shades}


def _field(field: Field, layout: ChartLayout) -> Json:
    trace = _trace(field.x, field.y, "", layout) | {"z": _values(field.z), "colorscale": "Viridis"}
    if field.is_solid:  # its third axis says what the colours do
        return trace | {"type": "surface", "showscale": False}
    bar = {"thickness": 12, "title": _title(layout.upright(field.title)) | {"side": "right"}}
    return trace | {"type": "contour", "line": {"width": 0.5}, "colorbar": bar | {"exponentformat": "power"}}


def _text(lines: Lines) -> str:
    """Plotly would render tags and links in a label."""
    return "<br>".join(html.escape(line, quote=False) for line in lines)


def _values(array: Array) -> list[Any]:
    """As JSON can hold them: lists, with None for what is not finite."""
    if array.dtype.kind == "M":
        return array.astype(str).tolist()
    if array.ndim > 1:
        return [_values(row) for row in array]
    numbers = array.tolist()
    if array.dtype.kind == "f" and _survives_rounding(array):
        numbers = [float(f"{number:.{DIGITS}g}") for number in numbers]
    return [number if math.isfinite(number) else None for number in numbers]


def _survives_rounding(values: Array) -> bool:
    finite = values[np.isfinite(values)]
    return finite.size == 0 or np.ptp(finite) > LEAST_SPREAD * abs(finite).max()
