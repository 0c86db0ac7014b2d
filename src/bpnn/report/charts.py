"""A chart as plain data: a title, two axes and marks. `to_svg`, `to_matplotlib` and `to_numbers` print it.

A `colour` is a place in COLOURS. A mark without a `name` stays out of the legend. All text is plain.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array

# Okabe and Ito's colours, which colour-blind people can tell apart.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#7A7A7A", "#000000"]
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION, GREY, BLACK = range(len(COLOURS))
COLOURS += ["#332288", "#999933", "#882255", "#44AA99"]  # from Paul Tol's muted set, for charts of many classes
PALEST_BLUE = "#f4f8fb"

CURVE_POINTS = 300


@dataclass(frozen=True)
class Axis:
    """On a scale of dates, values are ISO text. On one of labels they are any text, shown in the order of first use.

    Labels belong on the y axis, where long ones have room.
    """

    title: str = ""  # the quantity and its unit, as in "strength (MPa)"
    scale: Literal["linear", "log", "dates", "labels"] = "linear"
    limits: tuple[float, float] | None = None


@dataclass
class Series:
    """Points, or a line through them. A `trail` is a thin line with small points, and `dots` are large points."""

    x: ArrayLike
    y: ArrayLike
    name: str = ""
    colour: int = BLUE
    style: Literal["line", "dotted", "trail", "points", "dots"] = "line"


@dataclass
class Marked:
    """One point that stands out from the rest."""

    x: float
    y: float
    name: str = ""
    colour: int = VERMILION


@dataclass
class Band:
    """A shaded range."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    name: str = ""
    colour: int = ORANGE


@dataclass
class Bars:
    """A horizontal bar for each label, with any error bar from `low` to `high`. The y axis must be one of labels."""

    labels: Sequence[str]
    values: ArrayLike
    name: str = ""
    colour: int = BLUE
    low: ArrayLike | None = None
    high: ArrayLike | None = None


@dataclass
class Guide:
    """A dashed line to judge the other marks by, such as y = x."""

    x: ArrayLike
    y: ArrayLike
    name: str = ""


@dataclass
class VerticalLine:
    """A dashed line from the chart's bottom to its top."""

    x: float


@dataclass
class CountGrid:
    """A square table of shaded cells. Both axes must be of labels."""

    labels: Sequence[str]
    counts: Array  # a row for each y
    title: str  # what is counted


@dataclass
class Field:
    """A quantity over a grid: a contour map, or a surface in three dimensions if `is_solid`."""

    x: ArrayLike
    y: ArrayLike
    z: Array  # a row for each y
    title: str  # the quantity and its unit
    is_solid: bool = False


@dataclass
class NetworkDrawing:
    """Layers of units, joined by lines as wide as their weights. It fills a wide chart, whose axes are not drawn."""

    weights: Sequence[Array]  # from each layer to the next
    names: Sequence[Sequence[str]]  # of each layer's units; those of the first and the last are shown
    titles: Sequence[str]  # of the layers


Mark = Series | Marked | Band | Bars | Guide | VerticalLine | CountGrid | Field | NetworkDrawing


@dataclass
class Chart:
    """Marks on shared axes. Later marks cover earlier ones."""

    title: str
    marks: Sequence[Mark]
    x: Axis
    y: Axis
    _: KW_ONLY
    name: str = ""  # for its files, the same in every language; the title if empty
    note: str = ""  # beneath the title, such as what is left out
    wide: bool = False  # takes the page's whole width


def tint(colour: int) -> str:
    """The colour's code. Past the last colour they repeat."""
    return COLOURS[colour % len(COLOURS)]


def curve(values: ArrayLike, name: str, colour: int) -> Series:
    """Values by epoch, thinned most where they change least: late."""
    by_epoch = np.asarray(values)
    count = len(by_epoch)
    mostly_early = np.geomspace(1, count, CURVE_POINTS).round()
    evenly = np.linspace(1, count, CURVE_POINTS).round()
    epochs = np.union1d(mostly_early, evenly).astype(int)
    return Series(epochs, by_epoch[epochs - 1], name, colour, "line" if count > 1 else "points")
