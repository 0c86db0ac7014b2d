"""A network with the values of one pass on it, as an SVG picture. Lengths are in pixels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from bpnn.arrays import Array
from bpnn.report.chart_layout import Point, wire

MOST_UNITS = 12  # drawn in one layer
MOST_LABELLED_LINES = 9  # between two layers, up to which weights are written on them
MOST_LETTERS = 26  # of a label
TITLE_BASELINE = 16
TOP = 30  # below the titles
LINE_HEIGHT = 15
GAP = 16  # from a unit to the text beneath it
RADIUS = 22
PITCH = 170  # from one unit down to the next
SPAN = 340  # from one layer to the next
MARGIN = 70  # at each side
UNUSED_BELOW = 20  # of the last unit's pitch

SVG = 'xmlns="http://www.w3.org/2000/svg"'
FONT = 'font-family="system-ui, Arial, sans-serif" font-size="12" text-anchor="middle" fill="#1b2433"'
HALO = 'stroke="#fff" stroke-width="4" paint-order="stroke"'  # keeps text legible where it crosses a line
QUIET = 'fill="#566174"'
UNIT = 'fill="#fff" stroke="#273142" stroke-width="1.5"'

Label = Sequence[str]  # a unit's name, and then any lines to write beneath it


@dataclass
class _DiagramLayout:
    counts: list[int]  # of the units drawn in each layer

    @property
    def width(self) -> float:
        return 2 * MARGIN + SPAN * (len(self.counts) - 1)

    @property
    def height(self) -> int:
        return PITCH * max(self.counts) - UNUSED_BELOW

    def place(self, layer: int, unit: int) -> Point:
        """A unit's centre. A short layer is centred beside the tallest."""
        row = unit + 0.1 + (max(self.counts) - self.counts[layer]) / 2
        return Point(MARGIN + SPAN * layer, TOP + PITCH * row + RADIUS / 2)


def draw(
    coefs: Sequence[Array],
    labels: Sequence[Sequence[Label]],
    titles: Sequence[str],
    weight_labels: Sequence[Array] | None = None,
) -> str:
    """Lines are as wide as their weights are large: blue if positive, orange if negative.

    `labels[layer][unit]` is the unit's name and then any lines to write beneath it.
    `titles` head the layers. `weight_labels`, shaped like `coefs`, are written on the lines where those are few.
    """
    layout = _DiagramLayout([min(len(layer), MOST_UNITS) for layer in labels])
    parts: list[str] = []  # later ones cover earlier ones
    for layer, weights in enumerate(coefs):
        parts += _lines(layout, layer, weights)
    for layer, texts in enumerate(weight_labels or []):
        parts += _line_labels(layout, layer, texts)
    for layer, units in enumerate(labels):
        parts += _layer(layout, layer, titles[layer], units)
    size = f'viewBox="0 0 {layout.width:.0f} {layout.height}" width="{layout.width:.0f}"'
    return f'<svg {SVG} {size} {FONT} style="background: #fff">{"".join(parts)}</svg>'


def _drawn_part(layout: _DiagramLayout, layer: int, matrix: Array) -> Array:
    return matrix[: layout.counts[layer], : layout.counts[layer + 1]]


def _lines(layout: _DiagramLayout, layer: int, weights: Array) -> Iterator[str]:
    weights = _drawn_part(layout, layer, weights)
    largest = abs(weights).max() or 1
    for (source, unit), weight in np.ndenumerate(weights):
        start = layout.place(layer, source)
        end = layout.place(layer + 1, unit)
        line = wire(start, end, weight / largest)
        stroke = f'stroke="{line.colour}" stroke-width="{line.width:.1f}" opacity="{line.opacity:.2f}"'
        yield f'<path d="M{start.x:.0f} {start.y:.0f}L{end.x:.0f} {end.y:.0f}" {stroke}/>'


def _line_labels(layout: _DiagramLayout, layer: int, texts: Array) -> Iterator[str]:
    texts = _drawn_part(layout, layer, texts)
    if texts.size > MOST_LABELLED_LINES:
        return
    for (source, unit), text in np.ndenumerate(texts):
        start = layout.place(layer, source)
        end = layout.place(layer + 1, unit)
        along = 0.5 if start.y == end.y else 0.36  # slanted lines cross at their middles
        x = start.x + along * (end.x - start.x)
        y = start.y + along * (end.y - start.y)
        yield _text(x, y - 6, str(text), HALO)


def _layer(layout: _DiagramLayout, layer: int, title: str, units: Sequence[Label]) -> Iterator[str]:
    x = layout.place(layer, 0).x
    yield _text(x, TITLE_BASELINE, title, QUIET)
    for unit, label in enumerate(units[:MOST_UNITS]):
        yield from _unit(layout, layer, unit, label)
    if len(units) > MOST_UNITS:
        yield _text(x, layout.height - 14, f"… +{len(units) - MOST_UNITS}", QUIET)


def _unit(layout: _DiagramLayout, layer: int, unit: int, label: Label) -> Iterator[str]:
    name, *lines = label
    x, y = layout.place(layer, unit)
    yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{RADIUS}" {UNIT}/>'
    yield _text(x, y + 5, name, 'font-weight="600"')
    for row, line in enumerate(lines):
        yield _text(x, y + RADIUS + GAP + LINE_HEIGHT * row, line, HALO)


def _text(x: float, y: float, text: str, style: str) -> str:
    if len(text) > MOST_LETTERS:
        text = text[: MOST_LETTERS - 1] + "…"
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'
