"""Rows below the header that are no samples: footers, subtotals, titles and repeated headers.

A sample may merely be labelled like a summary, such as Max or SD. New rows are each owed a prediction, so of those only
what cannot be a sample is left out.
"""

import re
from collections.abc import Callable
from itertools import pairwise

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.tables.header import Header, unique_names
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.numbers import parse_numbers, proven_decimal_mark, without_ornaments
from bpnn.data.tables.row_fit import VALUE_KINDS, Cells, Row, UsualRow, filled_cells, kind_of
from bpnn.names import TRUTHS, loosely

COLUMNS_CHECKED = 20
ROUNDING = 0.005  # how far a written statistic may be off, both relatively and absolutely

_TOTAL = r"(grand |sub)?totals?|sum|summe|ergebnis|gesamt|[合总小]计|汇总|总和"
_ONLY_A_SUMMARY = rf"{_TOTAL}|mean|avg|median|minimum|maximum|std\.?( ?dev)?|stdev|平均值?|均值|最[大小]值|标准差|方差"
_ALSO_A_NAME = r"average|min|max|sd|count"
_STATISTICS: dict[str, Callable[[Array], float]] = {_TOTAL: np.sum, "average": np.mean, "min": np.min, "max": np.max}

MOST_SUSPECTS = 5000  # polars picks out suspect rows, but Python judges them, one at a time
LABEL_COLUMNS = 3  # a subtotal is labelled in one of the first columns of words
# An unlabelled row of totals: in a few rows it could be chance, and nobody adds one to very many.
FEWEST_ROWS_WITH_TOTALS = 6
MOST_ROWS_WITH_TOTALS = 99_999
TOTALS_TOLERANCE = 1e-4  # relative, for totals that were rounded

_ENDS_IN_TOTAL = r"(?i)(total|summe|ergebnis|[小合]计|汇总):?\s*$"
_STARTS_WITHOUT_DIGITS = r"^\s*\D\D"

FEWEST_ROWS_IN_TOTAL = 3  # the sum of fewer could be a sample's value by chance

_STARTS_AS_WORD = r"^\s*\p{L}"
_RULE_OR_FENCE = r"^\s*(?:```|={4,}|-{4,}|_{4,})\s*$"


def is_summary_word(text: str) -> bool:
    return bool(re.fullmatch(f"{_ONLY_A_SUMMARY}|{_ALSO_A_NAME}", text))


def is_only_a_summary_word(text: str) -> bool:
    """No person, state or rating is called so."""
    return bool(re.fullmatch(_ONLY_A_SUMMARY, text))


def is_total_word(text: str) -> bool:
    return bool(re.fullmatch(_TOTAL, text))


def lacks_labels(cells: Cells, label_column: int, usual: UsualRow) -> bool:
    """Whether samples have further labels or dates, and this row has none of them."""
    columns = [column for column, kind in enumerate(usual.kinds) if kind not in ("number", None)]
    others = tuple(cells[column] for column in columns if column != label_column)
    return bool(others) and not filled_cells(others)


def numbers_of(body: pl.DataFrame, usual: UsualRow) -> Array:
    """The first columns of numbers, as (rows, columns), with NaN for any other cell."""
    columns = usual.columns_of("number")[:COLUMNS_CHECKED]
    numbers = np.empty((body.height, len(columns)))
    for place, column in enumerate(columns):
        text = without_ornaments(body.to_series(column))
        numbers[:, place] = parse_numbers(text, proven_decimal_mark(text) or ".", points_group=True).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def count_proofs(word: str, row: Array, above: Array) -> int:
    """How many of a row's numbers are the statistic that `word` names, of the rows `above`. 0 unless half are."""
    statistic = next((function for words, function in _STATISTICS.items() if re.fullmatch(words, word)), None)
    if statistic is None:
        return 0
    n_proofs = 0
    for written, column in zip(row, above.T, strict=True):
        values = column[~np.isnan(column)]
        if written != 0 and len(values) and np.isclose(written, statistic(values), ROUNDING, ROUNDING):
            n_proofs += 1
    return n_proofs if 2 * n_proofs >= np.count_nonzero(np.nan_to_num(row)) else 0


def footer_length(body: pl.DataFrame, usual: UsualRow, most: int) -> int:
    """How many of the last rows are summaries, notes or unfilled entries. The first row never is."""
    tail = body.tail(min(most, body.height - 1))
    length = 0
    for count, cells in enumerate(reversed(tail.rows()), 1):
        row = usual.judge(cells)
        if _is_footer(row, body.height - count, body, usual):
            length = count
        elif not (_starts_with_stray_word(row, usual) or _has_own_summary_word(row, body)):
            break  # those two kinds of row count only if a footer row lies above them
    if length == 0 and _ends_with_totals(body):
        return 1
    return length


def _is_footer(row: Row, index: int, body: pl.DataFrame, usual: UsualRow) -> bool:
    return (
        _is_summary_among_values(row, usual)
        or _is_summary_among_labels(row, index, body, usual)
        or _is_unfilled_entry(row, usual)
        or _is_footnote(row, usual)
        or usual.is_remark(row)
    )


def _is_summary_among_values(row: Row, usual: UsualRow) -> bool:
    return usual.starts_among_values(row) and is_summary_word(row.first_text)


def _has_own_summary_word(row: Row, body: pl.DataFrame) -> bool:
    """A word such as "average" is an ordinary label if other rows have it too."""
    labels = body.to_series(row.first_column)
    return is_summary_word(row.first_text) and (labels == row.cells[row.first_column]).sum() == 1


def _is_summary_among_labels(row: Row, index: int, body: pl.DataFrame, usual: UsualRow) -> bool:
    """A row named Max needs more than its name to be one."""
    if not _has_own_summary_word(row, body):
        return False
    if is_only_a_summary_word(row.first_text) or lacks_labels(row.cells, row.first_column, usual):
        return True
    labels = body.to_series(row.first_column)
    numbers = numbers_of(body, usual)
    end = index
    while end > 0 and is_summary_word(loosely(labels[end - 1] or "")):
        end -= 1
    return count_proofs(row.first_text, numbers[index], numbers[:end]) > 0


def _is_unfilled_entry(row: Row, usual: UsualRow) -> bool:
    """A row of a log that was dated in advance, and never filled in."""
    has_only_first_cell = row.filled == 1 and row.first_column == 0
    return has_only_first_cell and usual.dwarfs_lone_cell and usual.kinds[0] in ("date", "time")


def _is_footnote(row: Row, usual: UsualRow) -> bool:
    return _starts_with_stray_word(row, usual) and not usual.is_wide(row)


def _starts_with_stray_word(row: Row, usual: UsualRow) -> bool:
    return usual.starts_among_values(row) and kind_of(row.first_text) == "word"


def _ends_with_totals(body: pl.DataFrame) -> bool:
    """Whether the last row, though unlabelled, is the sum of those above in every column that it fills."""
    if not FEWEST_ROWS_WITH_TOTALS <= body.height <= MOST_ROWS_WITH_TOTALS:
        return False
    numbers = body.select(pl.all().cast(pl.Float64, strict=False))
    last_row = numbers.row(-1)
    totals = numbers[:-1].sum().row(0)
    pairs = [(last, total) for last, total in zip(last_row, totals, strict=True) if last is not None]
    n_telling = sum(last != 0 for last, _ in pairs)
    return n_telling > 1 and all(abs(last - total) <= TOTALS_TOLERANCE * abs(total) for last, total in pairs)


def find_inner_remarks(body: pl.DataFrame, usual: UsualRow, header: Cells | None) -> set[int]:
    """The indices of titles, repeated headers and summaries among the samples."""
    suspects = _marked_rows(body.select(_may_be_remark(usual, header).fill_null(False)).to_series())
    found = set()
    for index, cells in zip(suspects, body[suspects].rows(), strict=True):
        row = usual.judge(cells)
        if cells == header or usual.is_remark(row) or _is_summary_among_values(row, usual):
            found.add(index)
    return found


def _may_be_remark(usual: UsualRow, header: Cells | None) -> pl.Expr:
    """A quick test for a lone cell, a word in the first column of numbers, or a heading."""
    suspect = pl.lit(False)
    if usual.dwarfs_lone_cell:
        suspect = pl.sum_horizontal(pl.all().is_not_null()) == 1
    headings = header or (None,) * len(usual.kinds)
    if numbers := usual.columns_of("number"):
        suspect |= pl.nth(numbers[0]).str.contains(_STARTS_WITHOUT_DIGITS)
        suspect |= pl.nth(numbers[0]) == (headings[numbers[0]] or "")
    if named := [index for index, heading in enumerate(headings) if heading]:
        suspect |= pl.nth(named[0]) == headings[named[0]]
    return suspect


def find_subtotals(body: pl.DataFrame, usual: UsualRow) -> set[int]:
    """The indices of rows that are the subtotal of those above."""
    found = set()
    for column in usual.columns_of("word")[:LABEL_COLUMNS]:
        suspects = _marked_rows(body.to_series(column).str.contains(_ENDS_IN_TOTAL)).to_list()
        if suspects:
            found |= _subtotals_among(suspects, body, column, usual)
    return found


def _subtotals_among(suspects: list[int], body: pl.DataFrame, column: int, usual: UsualRow) -> set[int]:
    """The label "Total" may be an ordinary one, so most of the rows that have it must show that it is not."""
    labels = body.to_series(column)
    numbers = numbers_of(body, usual)
    verdicts: dict[str, dict[int, bool]] = {}  # by label, then by row
    for previous, index in pairwise([-1, *suspects]):
        label = loosely(labels[index]).rstrip(":")
        names_group = index > 0 and _names_total_of(label, loosely(labels[index - 1] or ""))
        if names_group or is_total_word(label):
            adds_up = count_proofs("total", numbers[index], numbers[previous + 1 : index]) > 0
            is_one_off = names_group and (labels == labels[index]).sum() == 1
            is_subtotal = adds_up or is_one_off or lacks_labels(body.row(index), column, usual)
            verdicts.setdefault(label, {})[index] = is_subtotal
    return {index for rows in verdicts.values() if 2 * sum(rows.values()) > len(rows) for index in rows}


def _names_total_of(label: str, group: str) -> bool:
    """As "north total" does of "north"."""
    if not group or not label.startswith(group):
        return False
    return is_total_word(label.removeprefix(group).strip(" :"))


def _marked_rows(mask: pl.Series) -> pl.Series:
    return mask.arg_true().head(MOST_SUSPECTS)


def value_columns(names: list[str], hints: Hints) -> list[int]:
    """The indices of the columns that the model reads as numbers, dates or times."""
    styles = hints.trained_styles(names)
    return [index for index, name in enumerate(names) if name in styles and styles[name].kind in VALUE_KINDS]


def find_non_samples(body: pl.DataFrame, header: Header, usual: UsualRow, hints: Hints) -> set[int]:
    """The indices of blank lines, repeated headers, a proven total, and rows that open with a word for a value."""
    found: set[int] = set()
    if header.cells and body.width > 1:
        is_header = pl.all_horizontal(pl.nth(index).eq_missing(cell) for index, cell in enumerate(header.cells))
        found |= set(body.select(is_header).to_series().arg_true())
    if 0 in value_columns(unique_names(header.names), hints) or (header.cells is None and usual.kinds[0] == "number"):
        found |= _find_titles_and_summaries(body, usual)
    if _ends_with_proven_total(body, usual):
        found.add(body.height - 1)
    dividers = {index - 1 for index in found if index > 0 and not any(body.row(index - 1))}
    return found | dividers | set(body.select(_is_blank_or_rule()).to_series().arg_true())


def _is_blank_or_rule() -> pl.Expr:
    is_lone = pl.sum_horizontal(pl.all().is_not_null()) == 1
    return is_lone & pl.first().str.contains(rf"^\s*$|{_RULE_OR_FENCE}")


def _find_titles_and_summaries(body: pl.DataFrame, usual: UsualRow) -> set[int]:
    """Where the first column holds values: a word that stands alone, names a summary, or follows such a name."""
    firsts = body.to_series(0)
    texts = firsts.filter(firsts.str.contains(_STARTS_AS_WORD)).unique()
    words = [text for text in texts if kind_of(text) == "word" and loosely(text) not in TRUTHS]
    suspects = firsts.is_in(words).arg_true()
    titles = set()
    summaries: set[int] = set()
    for index, cells in zip(suspects, body[suspects].rows(), strict=True):
        row = usual.judge(cells)
        if is_summary_word(row.first_text) or (index - 1 in summaries and not row.fits):
            summaries.add(index)
        elif row.filled == 1 and usual.dwarfs_lone_cell:
            titles.add(index)
    return titles | summaries


def _ends_with_proven_total(body: pl.DataFrame, usual: UsualRow) -> bool:
    """The last row is called a total and adds up: in several columns, or in one while it lacks a sample's labels."""
    row = usual.judge(body.row(-1))
    if body.height <= FEWEST_ROWS_IN_TOTAL or not is_total_word(row.first_text):
        return False
    numbers = numbers_of(body, usual)
    n_proofs = count_proofs(row.first_text, numbers[-1], numbers[:-1])
    return n_proofs > 1 or (n_proofs == 1 and lacks_labels(row.cells, row.first_column, usual))
