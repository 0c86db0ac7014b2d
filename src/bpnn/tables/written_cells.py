"""The user's own cells, made ready to be written back. A cell gets a type only where that changes nothing."""

import json
from collections.abc import Callable
from functools import partial

import polars as pl

from bpnn.tables.table import SURE_DIGITS, Table
from bpnn.tables.zones import has_zone

FLOAT_DIGITS = 17  # programs write up to so many of a fraction
_PLAIN_NUMBER = r"^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]\d+)?$"  # not 007, +44, nor the code 2E5
_ISO_DATE = r"\d{4}-\d\d-\d\d"
_ISO_TIME = r"(?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d{3}(?:000)?)?"  # a workbook keeps milliseconds
_TRUTHS = {"TRUE": True, "FALSE": False}  # as a workbook's are read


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
