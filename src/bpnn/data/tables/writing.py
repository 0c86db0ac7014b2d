"""Writing a table as CSV, XLSX or Parquet.

Text stays text when a spreadsheet opens the file, and a user's own cell gets a type only where that changes nothing.
"""

import codecs
import datetime
import io
import json
import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from bpnn.data.tables.dates import has_zone
from bpnn.data.tables.header import unique_names
from bpnn.data.tables.table import SURE_DIGITS, Table
from bpnn.errors import BpnnError
from bpnn.files import PathLike, write_file
from bpnn.messages import Message
from bpnn.names import Names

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

FLOAT_DIGITS = 17  # programs write up to so many of a fraction
_PLAIN_NUMBER = r"^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]\d+)?$"  # not 007, +44, nor the code 2E5
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"(?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d{3}(?:000)?)?"  # a workbook keeps milliseconds
_TRUTHS = {"TRUE": True, "FALSE": False}  # as a workbook's are read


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


def as_flat(cells: pl.Series) -> pl.Series:
    """As text, if their type has no place in a CSV file or a sheet. Lists and records become JSON."""
    if cells.dtype.is_nested():
        return _as_text(cells, partial(json.dumps, ensure_ascii=False, default=str))
    if cells.dtype == pl.Object:
        return _as_text(cells, str)
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype == pl.Duration or has_zone(cells):
        return cells.dt.to_string("iso")
    if isinstance(cells.dtype, pl.Categorical | pl.Enum):
        return cells.cast(pl.String)
    return cells


def _as_text(cells: pl.Series, write: Callable[[object], str]) -> pl.Series:
    return pl.Series(cells.name, [None if cell is None else write(cell) for cell in cells.to_list()], pl.String)


def with_types(cells: pl.Series, table: Table, *, may_mix: bool) -> pl.Series:
    """A column of a grid as plain numbers, ISO dates or times, if all its cells are that.

    If it `may_mix` types, a column with only some such cells becomes records of a `value` and a `text`.
    """
    readings = [_numbers(cells, table)]
    if readings[0].count() < cells.count():
        readings += [_dates(cells), _times(cells), _truths(cells, table)]
    values = max(readings, key=pl.Series.count)
    if not values.count():
        return cells
    if values.count() == cells.count():
        return values
    return pl.DataFrame({"value": values, "text": cells}).to_struct(cells.name) if may_mix else cells


def _numbers(cells: pl.Series, table: Table) -> pl.Series:
    """Null where a cell is no plain number, and everywhere in a column of codes."""
    style = table.styles.get(cells.name)
    is_read_as_numbers = style is not None and style.kind == "number"
    text = cells.str.strip_chars() if is_read_as_numbers else cells
    if table.separator and table.has_decimal_commas and (table.separator != "," or is_read_as_numbers):
        text = _with_decimal_points(text)
    plain = _only(text, _PLAIN_NUMBER)
    is_code = text.str.contains(r"^0\d+$") | _has_too_many_digits(plain)
    if is_code.any() or (not is_read_as_numbers and _has_telling_zeros(plain.drop_nulls())):
        plain = plain.clear(len(plain))
    if plain.str.contains("[.eE]|^-0$").any():
        numbers = plain.cast(pl.Float64)
        return numbers.set(numbers.is_infinite().fill_null(False), None)
    return plain.cast(pl.Int64)


def _with_decimal_points(text: pl.Series) -> pl.Series:
    """The two marks change places, so that a cell with a point is no plain number any more."""
    return text.str.replace_many({",": ".", ".": ","})


def _has_too_many_digits(plain: pl.Series) -> pl.Series:
    n_digits = plain.str.replace_all(r"^[-0.]+|\.|[eE].*", "").str.len_bytes()
    return (n_digits > FLOAT_DIGITS) | ((n_digits > SURE_DIGITS) & ~plain.str.contains(".", literal=True))


def _has_telling_zeros(plain: pl.Series) -> bool:
    """As the version 1.10 has beside 1.9. Prices, which all have two decimals, have none."""
    decimals = plain.str.extract(r"\.(\d+)$")
    return decimals.str.contains(r"\d0$").any() and decimals.drop_nulls().str.len_bytes().n_unique() > 1


def _dates(cells: pl.Series) -> pl.Series:
    text = _only(cells, f"^{_ISO_DATE}(?:[ T]{_ISO_TIME})?$")
    days = text.str.to_date("%Y-%m-%d", strict=False)
    if days.count() == text.count():
        return days
    moments = text.str.replace("T", " ").str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
    return moments.fill_null(days.cast(moments.dtype))


def _times(cells: pl.Series) -> pl.Series:
    return _only(cells, f"^{_ISO_TIME}$").str.to_time("%H:%M:%S%.f", strict=False)


def _truths(cells: pl.Series, table: Table) -> pl.Series:
    truths = cells.replace_strict(_TRUTHS, default=None, return_dtype=pl.Boolean)
    return truths.clear(len(truths)) if table.separator else truths


def _only(cells: pl.Series, pattern: str) -> pl.Series:
    """Null where a cell does not match."""
    return cells.set(~cells.str.contains(pattern).fill_null(False), None)
