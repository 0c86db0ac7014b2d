"""Writing a table as CSV, XLSX or Parquet. Text stays text when a spreadsheet opens the file."""

import codecs
import datetime
import io
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from bpnn.errors import BpnnError
from bpnn.files import PathLike, write_file
from bpnn.messages import Message
from bpnn.names import Names
from bpnn.tables.header import unique_names
from bpnn.tables.table import SURE_DIGITS, Table
from bpnn.tables.written_cells import as_flat, with_types

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

TEXT_FORMATS = ("csv", "tsv")
# Excel's limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_LENGTH = 32_767
EXACT_INTEGERS = 10**SURE_DIGITS
FIRST_SOUND_YEAR = 1901  # it has no dates before 1900, and takes that for a leap year

# Column widths, in letters.
NARROWEST_COLUMN = 12
WIDEST_COLUMN = 40
COLUMN_MARGIN = 2
DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}

_FORMULA = r"^[\t\r]|^\s*[=+@-]."
_SIGNED_NUMBER_OR_DASHES = r"^\s*[-+][\d.,\s'’$€£¥]*(?:[eE][-+]?\d+)?\s*%?\s*$|^\s*-+\s*$"
_SIGNED_QUANTITY = r"^\s*[-+]\d[\d.,]* ?°?\p{L}+$"  # -5 kg


def to_csv(frame: pl.DataFrame, separator: str = ",", *, decimal_comma: bool = False) -> bytes:
    """UTF-8, without a byte-order mark."""
    names = _defused(pl.Series(frame.columns))
    safe = pl.DataFrame([_defused(column).alias(name) for name, column in zip(names, frame, strict=True)])
    text = safe.write_csv(separator=separator, decimal_comma=decimal_comma, datetime_format="%Y-%m-%d %H:%M:%S%.f")
    return text.encode()


def to_tsv(frame: pl.DataFrame) -> bytes:
    return to_csv(frame, "\t")


def _defused(column: pl.Series) -> pl.Series:
    """CSV has no text type, so an apostrophe goes before text that would run as a formula."""
    column = as_flat(column)
    if column.dtype != pl.String:
        return column
    risky = column.str.contains(_FORMULA)
    if not risky.any():
        return column
    risky &= ~column.str.contains(f"{_SIGNED_NUMBER_OR_DASHES}|{_SIGNED_QUANTITY}")
    return ("'" + column).zip_with(risky.fill_null(False), column)


def to_xlsx(frame: pl.DataFrame) -> bytes:
    """One sheet, whose header stays in view."""
    import xlsxwriter

    _check_fits_sheet(frame)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in DATE_FORMATS.items()}
        _write_header(sheet, frame.columns)
        for row, values in enumerate(frame.iter_rows(), 1):
            for column, value in enumerate(values):
                write_cell(sheet, row, column, _value_or_text(value), formats)
    return buffer.getvalue()


def _check_fits_sheet(frame: pl.DataFrame) -> None:
    most_rows = SHEET_ROWS - 1  # below the header
    if frame.height > most_rows or frame.width > SHEET_COLUMNS:
        raise BpnnError(
            Message(
                "write.too_large",
                most_rows=most_rows,
                most_columns=SHEET_COLUMNS,
                rows=frame.height,
                columns=frame.width,
            )
        )


def _write_header(sheet: "Worksheet", names: list[str]) -> None:
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(names):
        width = min(WIDEST_COLUMN, max(NARROWEST_COLUMN, len(name) + COLUMN_MARGIN))
        sheet.set_column(column, column, width)
        write_cell(sheet, 0, column, name, {})


def _value_or_text(cell: object) -> object:
    """A cell of a mixed column, as `with_types` makes them, is a value if it has one."""
    if not isinstance(cell, dict):
        return cell
    return cell["text"] if cell["value"] is None else cell["value"]


def write_cell(sheet: "Worksheet", row: int, column: int, value: object, formats: Mapping[type, "Format"]) -> None:
    """By type: XlsxWriter's own `write` would turn text into formulas and links.

    `formats` needs an entry for each type of date or time that is written, and may have one for `str`.
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, bool):
        failed = sheet.write_boolean(row, column, value)
    elif _is_sheet_number(value):
        failed = sheet.write_number(row, column, _EveryDigit(cast(float, value)))
    elif _is_sheet_date(value):
        failed = sheet.write_datetime(row, column, value, formats[type(value)])
    else:
        failed = sheet.write_string(row, column, str(value), formats.get(str))
    if failed:
        raise BpnnError(Message("write.long_cell", row=row + 1, limit=CELL_LENGTH))


class _EveryDigit(float):
    """XlsxWriter formats a number to 16 digits, and some floats need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def _is_sheet_number(value: object) -> bool:
    if isinstance(value, int):
        return abs(value) < EXACT_INTEGERS
    return isinstance(value, float) and math.isfinite(value)


def _is_sheet_date(value: object) -> bool:
    if isinstance(value, datetime.date):
        return value.year >= FIRST_SOUND_YEAR
    return isinstance(value, datetime.time)


def to_parquet(frame: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    frame.write_parquet(buffer)
    return buffer.getvalue()


FORMATS: Names[Callable[[pl.DataFrame], bytes]] = Names(
    "table_format", {"csv": to_csv, "tsv": to_tsv, "xlsx": to_xlsx, "parquet": to_parquet}, txt="tsv"
)


def format_of(path: PathLike) -> str:
    """The entry of `FORMATS` that the file's ending names."""
    return FORMATS.resolve(Path(path).suffix.removeprefix("."))


def write_table(path: PathLike, frame: pl.DataFrame) -> None:
    """In the format that the file's ending names."""
    write_bytes(path, FORMATS[format_of(path)](frame))


def write_bytes(path: PathLike, content: bytes) -> None:
    write_file(path, marked_for_excel(content) if format_of(path) in TEXT_FORMATS else content)


def marked_for_excel(text: bytes) -> bytes:
    """Excel takes a CSV for UTF-8 only if it starts with a byte-order mark."""
    return text if text.isascii() else codecs.BOM_UTF8 + text


def beside(table: Table, added: pl.DataFrame, kind: str) -> bytes:
    """The user's own rows and columns, then the added ones, in the format `kind`.

    A CSV keeps the file's semicolons and decimal commas.
    """
    names = unique_names([*table.cells.columns, *added.columns])[table.cells.width :]
    renamed = [column.alias(name) for name, column in zip(names, added, strict=True)]
    frame = pl.DataFrame([_own_column(cells, table, kind) for cells in table.cells] + renamed)
    if kind == "csv" and table.separator == ";":
        return to_csv(frame, ";", decimal_comma=table.has_decimal_commas)
    return FORMATS[kind](frame)


def _own_column(cells: pl.Series, table: Table, kind: str) -> pl.Series:
    if table.is_typed:
        return cells if kind == "parquet" else as_flat(cells)
    return cells if kind in TEXT_FORMATS else with_types(cells, table, may_mix=kind == "xlsx")
