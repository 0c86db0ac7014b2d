"""Deciding what each column holds, and converting it.

A column of text is cast first. Only one that fails is parsed, by `parsed_columns`.
"""

from dataclasses import dataclass, replace

import polars as pl

from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import find_columns
from bpnn.tables.dates import may_name_dates, numbers_as_dates
from bpnn.tables.gaps import GAPS, find_gap_codes
from bpnn.tables.hints import UNREAD_KINDS, Hints, Kind, Style
from bpnn.tables.ids import is_id
from bpnn.tables.labels import are_codes, read_labels
from bpnn.tables.notation import Notation
from bpnn.tables.parsed_columns import parse_column
from bpnn.tables.table import SAMPLE_CELLS, ConvertedColumn
from bpnn.tables.written_cells import as_flat
from bpnn.tables.zones import has_zone


@dataclass(frozen=True)
class _Expectation:
    """What is known of a column before its cells are seen."""

    kind: Kind | None  # None leaves it to the cells
    trained: Style | None  # how a model's training file was read


def convert_columns(
    cells: pl.DataFrame, hints: Hints, separator: str | None
) -> tuple[list[ConvertedColumn], list[Message]]:
    """Every column converted, and all the notes on them."""
    expectations = _expectations(cells.columns, hints)
    notation = Notation.of(cells, hints, separator)
    casts = cells.select(pl.col(pl.String).cast(pl.Float64, strict=False)).to_dict()  # at once, on every core
    columns = [
        _convert(column, casts.get(column.name), expectations[column.name], notation) for column in cells.get_columns()
    ]
    numbers = [column for column in columns if column.style.kind == "number"]
    gap_notes = _apply_gap_codes(numbers, expectations, hints, notation)
    for column in columns:
        if expectations[column.name].kind is None and _may_be_id(column) and is_id(column.values):
            column.style = replace(column.style, kind="id", spellings={})
            column.notes = []
    return columns, [note for column in columns for note in column.notes] + gap_notes


def _expectations(names: list[str], hints: Hints) -> dict[str, _Expectation]:
    """The user's word overrules the training file, and a later option here overrules an earlier one."""
    forced: dict[str, Kind] = {}
    forced |= dict.fromkeys(find_columns(hints.numeric, names), "number")
    forced |= dict.fromkeys(find_columns(hints.categorical, names), "category")
    ignored = set(find_columns(hints.ignore, names))
    styles = hints.trained_styles(names)
    if hints.are_all_needed_among(names):  # then the rest are only along for the ride
        ignored |= set(names) - set(styles)
    expectations = {}
    for name in names:
        trained = styles.get(name)
        kind = forced.get(name)
        if kind is None and trained:
            kind = trained.kind
        if name in ignored and kind != "id":
            kind = "ignored"
        expectations[name] = _Expectation(kind, trained)
    return expectations


def _convert(cells: pl.Series, cast: pl.Series | None, expected: _Expectation, notation: Notation) -> ConvertedColumn:
    """`cast` is a column of text as plain numbers, and None for any other column."""
    if expected.kind in UNREAD_KINDS:
        return ConvertedColumn(as_flat(cells), Style(kind=expected.kind))
    if cast is None:
        return _convert_typed(cells, expected, notation)
    return _convert_text(cells, cast, expected, notation)


def _convert_typed(cells: pl.Series, expected: _Expectation, notation: Notation) -> ConvertedColumn:
    """A column whose type the file itself gives."""
    if cells.dtype == pl.Time:
        return ConvertedColumn(cells, Style(kind="time"))
    if cells.dtype in (pl.Date, pl.Datetime):
        return ConvertedColumn(cells, Style(kind="date", is_zoned=has_zone(cells)))
    if cells.dtype.is_numeric() and _wants_dates(cells.name, expected) and (cells % 1 == 0).all():
        digits = cells.cast(pl.Int64, strict=False).cast(pl.String)
        written_out = numbers_as_dates(digits, digits.drop_nulls().head(SAMPLE_CELLS), are_dates=False)
        if written_out is not None:
            return parse_column(written_out, notation, kind="date", trained=expected.trained)
    if cells.dtype.is_numeric() and expected.kind != "category":
        return ConvertedColumn(cells.cast(pl.Float64), Style(kind="number"))
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
        raise BpnnError(Message("cell.unusable_type", column=cells.name, type=str(cells.dtype)))
    return read_labels(cells.cast(pl.String), notation, expected.trained)


def _convert_text(cells: pl.Series, cast: pl.Series, expected: _Expectation, notation: Notation) -> ConvertedColumn:
    sample = cells.drop_nulls().head(SAMPLE_CELLS).str.strip_chars()
    if _wants_labels(sample, expected):
        return read_labels(cells, notation, expected.trained)
    if _wants_dates(cells.name, expected):
        written_out = numbers_as_dates(cells.str.strip_chars(), sample, are_dates=expected.kind == "date")
        if written_out is not None:
            return parse_column(written_out, notation, kind="date", trained=expected.trained)
    if _cast_is_enough(cells, cast, expected, notation):
        return ConvertedColumn(cast, Style(kind="number"))
    return parse_column(cells, notation, kind=expected.kind, trained=expected.trained)


def _wants_labels(sample: pl.Series, expected: _Expectation) -> bool:
    if expected.kind:
        return expected.kind == "category"
    return are_codes(sample)


def _wants_dates(name: str, expected: _Expectation) -> bool:
    if expected.kind:
        return expected.kind == "date"
    return may_name_dates(name)


def _cast_is_enough(cells: pl.Series, cast: pl.Series, expected: _Expectation, notation: Notation) -> bool:
    if notation.points_group(notation.decimal_for(expected.trained)):
        return False  # the cast took 1.234 for a fraction
    if not cells.count():
        return True
    if expected.kind in ("date", "time") or not cast.count():
        return False
    if cast.null_count() == cells.null_count():
        return True
    failed = cells.filter(cast.is_null()).drop_nulls().unique()
    return failed.str.strip_chars().str.to_lowercase().is_in(GAPS | notation.gap_marks).all()


def _may_be_id(column: ConvertedColumn) -> bool:
    return column.style.kind in ("number", "category")


def _apply_gap_codes(
    numbers: list[ConvertedColumn], expectations: dict[str, _Expectation], hints: Hints, notation: Notation
) -> list[Message]:
    """Turns into gaps the numbers that the user names, that lie far off, or that were gaps in training."""
    may_search = notation.guesses_gaps and not hints.known
    found = find_gap_codes(column.values for column in numbers) if may_search else {}
    notes = _gap_code_notes(found)
    marks = pl.Series(sorted(notation.gap_marks), dtype=pl.String)
    named = marks.cast(pl.Float64, strict=False).drop_nulls().to_list()
    for column in numbers:
        column.style.missing += named
        if column.name in found:
            column.style.missing.append(found[column.name])
        if trained := expectations[column.name].trained:
            column.style.missing += trained.missing
        notes += _blank_non_values(column)
    return notes


def _gap_code_notes(codes: dict[str, float]) -> list[Message]:
    names_by_code: dict[float, list[str]] = {}
    for name, code in codes.items():
        names_by_code.setdefault(code, []).append(name)
    return [Message("cell.gap_code", code=code, columns=listed(names)) for code, names in names_by_code.items()]


def _blank_non_values(column: ConvertedColumn) -> list[Message]:
    """Turns the style's gap codes, NaN and infinities into gaps."""
    values = column.values
    if not column.style.missing and values.is_finite().all():
        return []
    n_infinite = int(values.is_infinite().sum())
    is_gap = ~values.is_finite() | values.is_in(column.style.missing)
    column.values = values.clone().scatter(is_gap.arg_true(), None)
    if n_infinite:
        return [Message("cell.infinite", count=n_infinite, column=column.name)]
    return []
