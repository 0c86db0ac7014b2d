"""A page's charts as files for a paper: SVG, PNG, and as CSV the numbers that each shows."""

import io
import os
import warnings
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bpnn.data.tables.writing import write_table
from bpnn.errors import BpnnError
from bpnn.files import PathLike, read_file, write_file
from bpnn.messages import Message
from bpnn.report.charts import (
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
)
from bpnn.report.page import Page

ENDINGS = ("svg", "png", "csv")
PRINT_DPI = 300
CREATOR = "bpnn figure"  # in each SVG's metadata, by which earlier figures are known
METADATA_BYTES = 2000
# Text stays text, which a drawing program can edit, and the same chart gives the same bytes.
SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "bpnn"}
MISSING_GLYPH = r"Glyph \d+ .* missing from"


def to_numbers(chart: Chart) -> pl.DataFrame:
    """Columns take the axes' titles. `series` tells named marks apart; `low` and `high` bound bands and error bars."""
    if chart.marks and isinstance(chart.marks[0], NetworkDrawing):
        return _weights(chart.marks[0])
    parts = [_rows(mark) for mark in chart.marks if not isinstance(mark, Guide | VerticalLine)]
    table = pl.concat(parts, how="diagonal_relaxed") if parts else pl.DataFrame({"x": [], "y": []})
    titles = {"x": chart.x.title or "x", "y": chart.y.title or "label"}
    for mark in chart.marks:
        if isinstance(mark, CountGrid | Field):
            titles["z"] = mark.title
    order = [key for key in ("series", "x", "y", "z", "low", "high") if key in table.columns]
    columns: dict[str, pl.Series] = {}
    for key in order:
        title = titles.get(key, key)
        candidates = (title if number == 1 else f"{title} ({number})" for number in count(1))
        columns[next(name for name in candidates if name not in columns)] = table[key]
    return pl.DataFrame(columns)


def _rows(mark: Mark) -> pl.DataFrame:
    match mark:
        case Series(x, y, name) | Marked(x, y, name):
            return _table(name, x=x, y=y)
        case Band(x, low, high, name):
            return _table(name, x=x, low=low, high=high)
        case Bars(labels, values, name, _, low, high):
            return _table(name, x=values, y=labels, low=low, high=high)
        case CountGrid(labels, counts):
            return _grid(labels, labels, counts)
        case Field(x, y, z):
            return _grid(x, y, z)
    raise TypeError(mark)


def _weights(network: NetworkDrawing) -> pl.DataFrame:
    rows = [
        (layer + 1, network.names[layer][source], network.names[layer + 1][unit], float(weight))
        for layer, weights in enumerate(network.weights)
        for (source, unit), weight in np.ndenumerate(weights)
    ]
    return pl.DataFrame(rows, ["layer", "from", "to", "weight"], orient="row")


def _grid(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> pl.DataFrame:
    across, up = np.meshgrid(x, y)
    return _table("", x=across, y=up, z=z)


def _table(name: str, **columns: ArrayLike | None) -> pl.DataFrame:
    given = {key: np.ravel(values) for key, values in columns.items() if values is not None}
    table = pl.DataFrame(given, nan_to_null=True)
    return table.with_columns(series=pl.lit(name)) if name else table


def save_figures(page: Page, folder: PathLike) -> list[Message]:
    """Writes each chart as NAME.svg, NAME.png at 300 dpi and NAME.csv, and returns notes on what it did.

    The folder is made if need be. Earlier figures are replaced; if any other file has the name, NAME_2 is used.
    """
    charts = page.charts()
    if not charts:
        return [Message("figures.none")]
    folder = Path(folder)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise BpnnError(Message("file.unwritable", path=str(folder), reason=error.strerror)) from None
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", MISSING_GLYPH)
        for name, chart in charts.items():
            _save(chart, _free_stem(folder, name, set(charts)))
    notes = [Message("figures.saved", count=len(charts), path=str(folder))]
    if any("missing from" in str(warning.message) for warning in caught):
        notes.append(Message("figures.no_font"))
    return notes


def _free_stem(folder: Path, name: str, names: set[str]) -> Path:
    if _may_write(folder / name):
        return folder / name
    numbered = (folder / f"{name}_{number}" for number in count(2))
    return next(stem for stem in numbered if stem.name not in names and _may_write(stem))


def _may_write(stem: Path) -> bool:
    drawing = Path(f"{stem}.svg")
    if drawing.is_file():
        return CREATOR.encode() in read_file(drawing, METADATA_BYTES)
    return not any(os.path.lexists(f"{stem}.{ending}") for ending in ENDINGS)


def _save(chart: Chart, stem: Path) -> None:
    import matplotlib

    from bpnn.report.to_matplotlib import to_matplotlib

    figure = to_matplotlib(chart)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=PRINT_DPI)
    figure.set_layout_engine("none")  # laying it out again would take as long as drawing it
    drawing = io.BytesIO()
    with matplotlib.rc_context(SVG_SETTINGS):  # type: ignore[arg-type]
        figure.savefig(drawing, format="svg", metadata={"Creator": CREATOR, "Date": None})
    write_file(f"{stem}.svg", drawing.getvalue())
    write_file(f"{stem}.png", picture.getvalue())
    write_table(f"{stem}.csv", to_numbers(chart))
