"""Deciding what each column holds, and converting it.

A column of text is cast first. Only if that fails is it parsed, and then only its distinct cells, which is far quicker.
"""

from collections import Counter
from dataclasses import dataclass, replace

import polars as pl

from bpnn.data.tables.dates import (
    has_zone,
    may_name_dates,
    numbers_as_dates,
    parse_dates,
    parse_times,
    with_zone,
    written_offsets,
)
from bpnn.data.tables.hints import UNREAD_KINDS, Hints, Kind, Style
from bpnn.data.tables.labels import are_codes, is_id, read_labels
from bpnn.data.tables.numbers import (
    GAPS,
    Notation,
    contradicts,
    find_gap_codes,
    is_limit,
    parse_numbers,
    shared_unit,
    substitute_limits,
    without_ornaments,
)
from bpnn.data.tables.row_fit import kind_of
from bpnn.data.tables.table import EXAMPLES_SHOWN, SAMPLE_CELLS, ConvertedColumn
from bpnn.data.tables.writing import as_flat
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import TRUTHS, find_columns

FEWEST_CELLS_WITH_UNIT = 4  # fewer distinct cells, such as 1x, 2x and 4x, are more likely labels
# Strays are cells that do not parse. Beyond this share of them, a column holds labels.
MOST_STRAYS = 0.1
MOST_STRAYS_AMONG_VARIED_VALUES = 0.5
FEW_VALUES = 10  # so many distinct values could as well be labels

_PLURALS: dict[Kind, Message] = {
    "number": Message("cell.numbers"),
    "date": Message("cell.dates"),
    "time": Message("cell.times"),
}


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


def parse_column(cells: pl.Series, notation: Notation, *, kind: Kind | None, trained: Style | None) -> ConvertedColumn:
    """Numbers, dates or times. If no `kind` is asked for, the cells decide, and they may prove to be labels."""
    distinct = _distinct_cells(cells, notation.gap_marks)
    text = distinct["text"].alias(cells.name)
    if kind == "number":
        text = text.replace(TRUTHS)
    unit = shared_unit(text) if _may_have_unit(text, kind) else None
    if unit:
        text = text.str.strip_suffix(unit).str.strip_chars()
    likely_kind = kind or _commonest_kind(text)
    if likely_kind == "category":
        return read_labels(cells, notation, trained)
    values, style = _parse(text, likely_kind, notation, trained)
    distinct = distinct.with_columns(value=values, is_limit=is_limit(text) & values.is_not_null())
    if kind is None and (_has_too_many_strays(distinct) or _limits_are_labels(distinct)):
        return read_labels(cells, notation, trained)
    notes = _check_strays(cells, likely_kind, distinct)
    if n_limits := _count_cells(distinct.filter("is_limit")):
        notes.append(Message("cell.limits", count=n_limits, column=cells.name))
    if unit:
        _check_unit(cells.name, unit, trained)
        style.unit = unit
        notes.append(Message("cell.unit_dropped", column=cells.name, unit=unit))
    return ConvertedColumn(_look_up(cells, distinct), style, notes)


def _distinct_cells(cells: pl.Series, gap_marks: frozenset[str]) -> pl.DataFrame:
    """Each distinct `cell` that is no gap, with its `count`, and its `text` as the parsers take it."""
    counted = cells.drop_nulls().alias("cell").value_counts().sort("cell")
    text = pl.col("cell").str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return counted.with_columns(text=text).filter(~pl.col("text").is_in(GAPS | gap_marks))


def _may_have_unit(text: pl.Series, kind: Kind | None) -> bool:
    if kind:
        return kind == "number"
    return len(text) >= FEWEST_CELLS_WITH_UNIT


def _commonest_kind(text: pl.Series) -> Kind:
    """The commonest kind of value in an even sample, however many words lie between. Words alone are labels."""
    if text.is_empty():
        return "number"
    sample = text.gather_every(max(1, len(text) // SAMPLE_CELLS))
    counts: Counter[str] = Counter(map(kind_of, sample))
    commonest = max(_PLURALS, key=lambda kind: counts[kind])
    return commonest if counts[commonest] else "category"


def _parse(text: pl.Series, kind: Kind, notation: Notation, trained: Style | None) -> tuple[pl.Series, Style]:
    if kind == "number":
        return _parse_numbers(text, notation, trained)
    if kind == "date":
        usual_order = trained.dates if trained else None
        values, order = parse_dates(text, given_order=notation.date_order, usual_order=usual_order)
        if trained is None or trained.is_zoned:
            values = with_zone(values, written_offsets(text))
        return values, Style(kind="date", dates=order, is_zoned=has_zone(values))
    return parse_times(text), Style(kind="time")


def _parse_numbers(text: pl.Series, notation: Notation, trained: Style | None) -> tuple[pl.Series, Style]:
    bare = without_ornaments(text)
    mark = notation.decimal_of(bare, trained)
    values = parse_numbers(bare, mark, points_group=notation.points_group(mark))
    if mark and notation.is_decimal_given and notation.separator:  # a workbook's own numbers always have a point
        values = values.set(contradicts(bare, mark), None)
    return substitute_limits(text, values), Style(kind="number", parsed=True, decimal=mark)


def _strays(distinct: pl.DataFrame) -> pl.DataFrame:
    return distinct.filter(pl.col("value").is_null())


def _count_cells(distinct: pl.DataFrame) -> int:
    return int(distinct["count"].sum())


def _has_too_many_strays(distinct: pl.DataFrame) -> bool:
    """A few numbers beside a common word, as in 2, 3, 4, "5more", are labels. One stray cell never makes them so."""
    strays = _strays(distinct)
    is_varied = distinct["value"].count() > FEW_VALUES + 2 * strays.height
    share = MOST_STRAYS_AMONG_VARIED_VALUES if is_varied else MOST_STRAYS
    return _count_cells(strays) > max(1, share * _count_cells(distinct))


def _limits_are_labels(distinct: pl.DataFrame) -> bool:
    """As in <50 and ≥50, with no plain number at all, or in 0, 1, 2 and >2."""
    limits = distinct.filter("is_limit")["text"]
    if limits.is_empty():
        return False
    plain = distinct.filter(~pl.col("is_limit"))["value"].drop_nulls()
    is_short_scale = len(plain) <= FEW_VALUES and (plain % 1 == 0).all()
    return plain.is_empty() or (is_short_scale and limits.str.contains("^[>≥]").any())


def _check_strays(cells: pl.Series, kind: Kind, distinct: pl.DataFrame) -> list[Message]:
    """A note that points to the cells that did not parse, or an error if none did."""
    strays = _strays(distinct)["cell"]
    if strays.is_empty():
        return []
    if len(strays) == distinct.height:
        examples = listed(map(repr, strays), EXAMPLES_SHOWN)
        raise BpnnError(Message("cell.wrong_kind", column=cells.name, kind=_PLURALS[kind], examples=examples))
    rows = cells.is_in(strays.to_list()).arg_true() + 1
    where = listed(rows, EXAMPLES_SHOWN)
    return [Message("cell.strays_in_rows", count=len(rows), column=cells.name, kind=_PLURALS[kind], rows=where)]


def _check_unit(name: str, unit: str, trained: Style | None) -> None:
    if trained and trained.unit and trained.unit != unit:
        raise BpnnError(Message("cell.other_unit", column=name, before=trained.unit, unit=unit))


def _look_up(cells: pl.Series, distinct: pl.DataFrame) -> pl.Series:
    """Each cell's value."""
    values = distinct["value"]
    if values.is_empty():
        return values.clear(len(cells)).alias(cells.name)
    return cells.replace_strict(distinct["cell"], values, default=None, return_dtype=values.dtype)
