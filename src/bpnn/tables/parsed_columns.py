"""Columns of text that a plain cast cannot read. Only their distinct cells are parsed, which is far quicker."""

from collections import Counter

import polars as pl

from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import TRUTHS
from bpnn.tables.cell_kinds import kind_of
from bpnn.tables.dates import parse_dates, parse_times
from bpnn.tables.gaps import GAPS
from bpnn.tables.hints import Kind, Style
from bpnn.tables.labels import read_labels
from bpnn.tables.notation import Notation
from bpnn.tables.numbers import contradicts, is_limit, parse_numbers, shared_unit, substitute_limits, without_ornaments
from bpnn.tables.table import EXAMPLES_SHOWN, SAMPLE_CELLS, ConvertedColumn
from bpnn.tables.zones import has_zone, with_zone, written_offsets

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
