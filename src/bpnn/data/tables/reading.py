"""From a file or a frame to a table. Formats that bpnn does not read are known by their first bytes, and named."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from bpnn.data.frame import Frame, collected
from bpnn.data.tables.columns import convert_columns
from bpnn.data.tables.delimited_text import read_text
from bpnn.data.tables.find_table import find_table
from bpnn.data.tables.header import unique_names
from bpnn.data.tables.hints import DATE_ORDERS, DECIMAL_MARKS, READING_OPTIONS, Hints, Style
from bpnn.data.tables.matlab import read_matlab
from bpnn.data.tables.table import MOST_BYTES, Table
from bpnn.data.tables.workbook import read_workbook
from bpnn.errors import BpnnError
from bpnn.files import PathLike, read_file
from bpnn.forks import require_polars_threads
from bpnn.messages import Message, listed
from bpnn.names import find_columns, unknown
from bpnn.options import documenting, given_options

BYTES_CHECKED = 100_000  # an ARFF file may open with pages of comments

_SIGNATURES = {
    "Weka ARFF": rb"(?i)(?:\xef\xbb\xbf)?(?:\s|%[^\n]*\n)*+@relation\s",
    "RData": rb"RD[ABX][23]\n",
    "R RDS": rb"X\n\x00\x00\x00[\x02\x03]",
    "SPSS": rb"\$FL[23]@",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "HDF5": rb"\x89HDF\r\n",
    "NetCDF": rb"CDF[\x01\x02\x05]",
    "NumPy": rb"\x93NUMPY",
    "Python pickle": rb"\x80[\x02-\x05]",
    "Arrow (Feather)": rb"ARROW1\x00|FEA1\x00",
    "SQLite": rb"SQLite format 3\x00",
    "JSON": rb'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:',
    "HTML / XML": rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:\?xml|!doctype|html|table)\b",
    "PDF": rb"%PDF-",
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II\*\x00|MM\x00\*",
    "BMP": rb"(?s)BM.{4}\x00{4}",
    "WebP": rb"(?s)RIFF.{4}WEBP",
}
_ARCHIVES = {
    "bzip2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "7z": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
}

# How each format's files begin.
GZIP = b"\x1f\x8b"
PARQUET = b"PAR1"
MATLAB = (b"MATLAB 5", b"MATLAB 7")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

TableSource: TypeAlias = Any  # a file's path, a `Table`, or whatever `Frame.of` takes


def refuse_foreign_format(data: bytes) -> None:
    """Raises an error that names the format, if it is one of these."""
    start = data[:BYTES_CHECKED]
    for name, signature in _SIGNATURES.items():
        if re.match(signature, start):
            raise BpnnError(Message("read.foreign_format", format=name))
    for name, signature in _ARCHIVES.items():
        if re.match(signature, start):
            raise BpnnError(Message("read.archive", format=name))


@documenting(READING_OPTIONS)
def read_table(path: PathLike, **hints: Any) -> pl.DataFrame:
    """Reads a CSV, text, XLSX, XLS, ODS, Parquet or .mat file, as the command line does.

    Titles, units, subtotals and footers are left out. Each hint overrides one of the reader's
    decisions, which `bpnn inspect` shows.

    Args:
        path: The file, which may be gzipped. Its contents tell the format.
        **hints: Any of those below.

    Returns:
        A row for each sample. Numbers are Float64, labels are strings, and gaps are null.

    Raises:
        BpnnError: If the file is unreadable or ambiguous. The message names the cause and the cure.

    Example:
        >>> frame = bpnn.read_table("runs.xlsx", sheet="2024", categorical="batch")
    """
    return read(path, make_hints(hints)).frame


def make_hints(given: Mapping[str, Any]) -> Hints:
    """Checks the user's options. A lone value stands for a list of one, and None for no hint."""
    values = given_options(given, READING_OPTIONS)
    values |= {name: _as_strings(value) for name, value in values.items() if READING_OPTIONS[name].default == ()}
    hints = Hints(**values)
    if hints.dates not in (None, *DATE_ORDERS):
        raise unknown("date_order", hints.dates, DATE_ORDERS)
    if hints.decimal not in (None, *DECIMAL_MARKS):
        raise unknown("decimal_mark", hints.decimal, DECIMAL_MARKS)
    return hints


def _as_strings(value: object) -> tuple[str, ...]:
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return (str(value),)


def take_hints(options: dict[str, Any]) -> Hints:
    """Removes the reader's options from a mixed lot."""
    return make_hints({name: options.pop(name) for name in READING_OPTIONS if name in options})


def read(path: PathLike, hints: Hints) -> Table:
    """The file's table, with all that was decided about it."""
    if Path(path).is_file():
        _check_size(Path(path).stat().st_size)
    return read_bytes(read_file(path), hints)


def read_bytes(data: bytes, hints: Hints) -> Table:
    """The contents tell the format, whatever the file is called."""
    require_polars_threads()
    if data.startswith(GZIP):
        data = _unzip(data)
    if data.startswith(PARQUET):
        return _read_parquet(data, hints)
    if data.startswith(MATLAB):
        return _read_arrays(data, hints)
    refuse_foreign_format(data)
    grid = read_workbook(data, hints) if data.startswith(WORKBOOKS) else read_text(data, hints)
    found = find_table(grid, hints)
    table = convert(found.cells, hints, notes=found.notes, has_header=found.has_header, separator=grid.separator)
    return replace(table, is_typed=False, sheets=grid.sheets)


def _check_size(n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        raise BpnnError(Message("read.too_large", gigabytes=MOST_BYTES // 10**9))


def _damaged(error: BaseException) -> BpnnError:
    return BpnnError(Message("read.damaged", reason=str(error).splitlines()[0]))


def _unzip(data: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise _damaged(error) from None
    _check_size(len(data))
    return data


def _read_parquet(data: bytes, hints: Hints) -> Table:
    try:
        cells = pl.read_parquet(data)
    except (OSError, EOFError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _damaged(error) from None
    cells.columns = unique_names(cells.columns)
    return convert(cells, hints)


def _read_arrays(data: bytes, hints: Hints) -> Table:
    arrays = read_matlab(data, hints.sheet)
    cells = arrays.cells
    trained_names = hints.names_by_position(cells.width)
    if trained_names and hints.known.keys().isdisjoint(cells.columns):  # P_test stands for P
        cells.columns = list(trained_names)
    return convert(cells, hints, notes=arrays.notes, outputs=arrays.outputs)


def convert(
    cells: pl.DataFrame,
    hints: Hints,
    *,
    notes: Sequence[Message] = (),
    has_header: bool = True,
    separator: str | None = None,
    outputs: Sequence[str] = (),
) -> Table:
    """A table from named columns, of text or already typed.

    The keywords say what is known of the file so far, and are as in `Table`.
    """
    require_polars_threads()
    known = hints.trained_styles(cells.columns)
    named = {*known, *find_columns(hints.ignore, cells.columns)}
    kept = [column for column in cells.get_columns() if column.count() or column.name in named]
    if not kept or cells.is_empty():
        raise BpnnError(Message("read.empty_table"))
    columns, column_notes = convert_columns(pl.DataFrame(kept), hints, separator)
    styles = {column.name: column.style for column in columns}
    notes = [*notes, *column_notes]
    if empty := [name for name in cells.columns if name not in styles]:
        notes.append(Message("read.empty_columns", columns=listed(empty)))
    return Table(
        frame=pl.DataFrame([column.values for column in columns]),
        styles=styles,
        cells=cells,
        notes=notes + _notation_notes(styles),
        has_header=has_header,
        separator=separator,
        outputs=list(outputs),
    )


def _notation_notes(styles: dict[str, Style]) -> list[Message]:
    notes = []
    if any(style.decimal == "," for style in styles.values()):
        notes.append(Message("cell.decimal_commas"))
    for name, style in styles.items():
        if style.dates:
            notes.append(Message("cell.date_order", column=name, order=style.dates))
    return notes


def as_table(source: TableSource, hints: Hints) -> Table:
    """Reads a file, or puts a frame through the same rules. A table has been through them already."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | os.PathLike):
        return read(source, hints)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return convert(collected(source), hints)
    return convert(Frame.of(source).to_polars(), hints)
