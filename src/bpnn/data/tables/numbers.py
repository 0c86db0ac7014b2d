"""Numbers as people write them: with decimal commas, thousands marks, currency signs and units, and marks for gaps."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from bpnn.data.tables.hints import Hints, Style
from bpnn.data.tables.table import SAMPLE_CELLS
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import loosely

_SPREADSHEET_ERRORS = {"#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
_PLACEHOLDERS = {"-", "--", "---", "–", "—", ".", "/", "*", "\\n"}
_WORDS_FOR_NOTHING = {"none", "nil", "nat", "missing", "mm", "n.a.", "nd", "n.d.", "无", "缺失"}
# In a column of labels, cells such as "none" and "-" may well be labels.
GAPS_AMONG_LABELS = frozenset({"", "?", "na", "n/a", "nan", "null", "<na>"} | _SPREADSHEET_ERRORS)
GAPS = GAPS_AMONG_LABELS | _PLACEHOLDERS | _WORDS_FOR_NOTHING

REMOTE_RANGES = 10  # a code is remote if so many times the range of the other values lies between them and it

_NEGATIVE_NINES = re.compile(r"-9{2,}")
_CODE = re.compile(r"-9{2,}|9{3,}|-\d+00|-(\d)\1{2,}|-3276[78]")  # the last are the lowest numbers of 16 bits

# Python and polars both read these two patterns. They match lower-case text.
LIMIT_SIGN = r"(?:[<>]=?|[≤≥]) ?"  # before the limit of what could be measured, as in <0.05
BELOW_UNNAMED_LIMIT = r"< ?(?:l?lo[dq]|m?dl|rl)|bdl|blo?q|未检出"

# A number with thousands marks, by the decimal mark that goes with them. India groups in twos.
_GROUPED = {
    ".": r"^[-+]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?%?$",
    ",": r"^[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?%?$",
}
_GROUPING_SPACE = r"(\d)[ '’](\d{3})"
_UNIT_AFTER_NUMBER = rf"^(?:{LIMIT_SIGN})?[-+−]?\d[\d.,]* ?([^\d\s.,:%$€£¥-][^\d\s]{{0,6}}[23]?)$"

SAMPLE_COLUMNS = 50  # enough to show the file's decimal mark
DECIMAL_MARK_BY_SEPARATOR = {",": ".", ";": ","}
NO_GUESSES = "none"  # as a mark for a gap, it stops the reader from finding marks of its own


class _Suspect(NamedTuple):
    """A column's lowest or highest value, which looks like a code and lies apart from the others."""

    column: str
    code: float
    is_sure: bool  # with no other column to go by
    is_telling: bool  # it recurs, and is remote


def find_gap_codes(columns: Iterable[pl.Series]) -> dict[str, float]:
    """For each column that has one: −999 and its like, or a code such as −200 that several columns share."""
    suspects = [suspect for column in columns for suspect in _suspects(column)]
    n_columns = Counter(suspect.code for suspect in suspects)
    shared = {suspect.code for suspect in suspects if suspect.is_telling and n_columns[suspect.code] > 1}
    return {suspect.column: suspect.code for suspect in suspects if suspect.is_sure or suspect.code in shared}


def _suspects(column: pl.Series) -> Iterator[_Suspect]:
    for code in (column.min(), column.max()):
        if not isinstance(code, float) or not _CODE.fullmatch(written := repr(code).removesuffix(".0")):
            continue
        others = column.filter((column != code) & column.is_finite()).to_numpy()
        if (others / code > 0.5).any():  # something lies half way out to it
            continue
        is_remote = len(others) > 0 and 0 < REMOTE_RANGES * np.ptp(others) < abs(others - code).min()
        is_out_of_reach = code < -99 or is_remote or (others >= 0).all()  # −99 is as good a loss as any
        yield _Suspect(
            column=column.name,
            code=code,
            is_sure=bool(_NEGATIVE_NINES.fullmatch(written) and is_out_of_reach),
            is_telling=bool(is_remote and (column == code).sum() > 1),
        )


def without_ornaments(text: pl.Series) -> pl.Series:
    """Drops currency signs, the sign of a limit and grouping spaces, and writes every minus plainly: (5) and 5- too."""
    return (
        text.str.replace_all(r"[$€£¥]", "")
        .str.strip_chars()
        .str.replace(f"^{LIMIT_SIGN}", "")
        .str.replace_all(_GROUPING_SPACE, "${1}${2}")
        .str.replace_all(_GROUPING_SPACE, "${1}${2}")  # matches cannot overlap, so 1 234 567 takes two passes
        .str.replace("−", "-", literal=True)
        .str.replace(" %", "%")
        .str.replace(r"^\(([\d.,]+)\)$", "-${1}")
        .str.replace(r"^([\d.,]+%?) ?-$", "-${1}")
    )


def shared_unit(text: pl.Series) -> str | None:
    """The unit, if most cells end in one and the same, as in 12 kg."""
    units = text.str.extract(_UNIT_AFTER_NUMBER).drop_nulls()
    if 2 * len(units) > len(text) and units.n_unique() == 1:
        return units[0]
    return None


def proven_decimal_mark(text: pl.Series) -> str | None:
    """The mark that these cells prove, if any. They must be `without_ornaments`."""
    commas = _count_proofs(text, mark=",", other=r"\.")
    points = _count_proofs(text, mark=r"\.", other=",")
    if commas > points:
        return ","
    return "." if points else None


def _count_proofs(text: pl.Series, mark: str, other: str) -> int:
    """How many cells make sense only if `mark` is the decimal mark. 1,234 proves nothing."""
    proofs = [
        rf"\d+{mark}(?:\d\d?|\d{{4,}}|\d+e[-+]?\d+)",  # 1,23: what follows is no group of three
        rf"(?:0?|\d{{4,}}){mark}\d+",  # 0,123 and 1234,567: what comes before is no first group
        rf"\d+(?:{other}\d+)+(?:{mark}\d+|{other}\d{{3}})",  # 1.234,5 and 1.234.567: the other mark groups
    ]
    return int(text.str.contains(rf"^[-+]?(?:{'|'.join(proofs)})%?$").sum())


def parse_numbers(text: pl.Series, mark: str | None, *, points_group: bool) -> pl.Series:
    """Float64, null where a cell is no number. The cells must be `without_ornaments`.

    `mark` is the decimal mark. Without `points_group`, a plain 1.234 is never 1234.
    """
    if mark is None:
        _refuse_unclear_commas(text)
    grouped = text.str.contains(_GROUPED[mark or "."])
    if mark == "," and not points_group:
        grouped &= text.cast(pl.Float64, strict=False).is_null()
    ungrouped = text.str.replace_all(_other_mark(mark), "", literal=True).zip_with(grouped.fill_null(False), text)
    return ungrouped.str.replace(",", ".", literal=True).str.replace("%$", "e-2").cast(pl.Float64, strict=False)


def contradicts(text: pl.Series, mark: str) -> pl.Series:
    """Which cells have the other mark, though not between thousands."""
    return text.str.contains(_other_mark(mark), literal=True) & ~text.str.contains(_GROUPED[mark])


def _other_mark(mark: str | None) -> str:
    return "." if mark == "," else ","


def is_limit(text: pl.Series) -> pl.Series:
    """Which cells only say that their value lies beyond some limit."""
    return text.str.contains(f"^{LIMIT_SIGN}|^(?:{BELOW_UNNAMED_LIMIT})$")


def substitute_limits(text: pl.Series, values: pl.Series) -> pl.Series:
    """As laboratories do: half the limit for <0.05, the limit for >100, and zero for <LOD."""
    is_below = text.str.contains("^[<≤]") & (values > 0).fill_null(False)
    halved = (values / 2).zip_with(is_below, values)
    return halved.set(text.str.contains(f"^(?:{BELOW_UNNAMED_LIMIT})$"), 0)


def _refuse_unclear_commas(text: pl.Series) -> None:
    unclear = text.filter(text.str.contains(_GROUPED["."]))
    if not unclear.is_empty():
        raise BpnnError(Message("cell.unclear_decimal", column=text.name, example=unclear[0]))


@dataclass(frozen=True, kw_only=True)
class Notation:
    """What the user has said of a file, and what its cells show."""

    gap_marks: frozenset[str]  # the user's
    guesses_gaps: bool  # whether a label such as NA, or a number such as −9999, may be taken for a gap
    decimal: str | None  # as the user gave it or the file proves it
    is_decimal_given: bool
    separator: str | None
    date_order: str | None  # as the user gave it

    @classmethod
    def of(cls, cells: pl.DataFrame, hints: Hints, separator: str | None) -> Self:
        marks = frozenset(map(loosely, hints.missing))
        return cls(
            gap_marks=marks - {NO_GUESSES},
            guesses_gaps=NO_GUESSES not in marks,
            decimal=hints.decimal or _decimal_mark_of_file(cells),
            is_decimal_given=hints.decimal is not None,
            separator=separator,
            date_order=hints.dates,
        )

    def points_group(self, mark: str | None) -> bool:
        """Whether 1.250 is a thousand and more, in a column whose decimal mark is `mark`.

        In a workbook or a frame it never is. Between commas it is only if that very file has decimal commas.
        """
        if mark != "," or self.separator is None:
            return False
        return self.separator != "," or self.decimal == ","

    def decimal_for(self, trained: Style | None) -> str | None:
        """The file's own decimal mark or, failing that, the one that a column had in training."""
        if self.decimal is None and trained:
            return trained.decimal
        return self.decimal

    def decimal_of(self, text: pl.Series, trained: Style | None) -> str | None:
        """The decimal mark of these cells, which must be `without_ornaments`. The user's overrules all."""
        if self.is_decimal_given:
            return self.decimal
        mark = proven_decimal_mark(text) or self.decimal_for(trained)
        return mark or DECIMAL_MARK_BY_SEPARATOR.get(self.separator or "")


def _decimal_mark_of_file(cells: pl.DataFrame) -> str | None:
    columns = cells.get_columns()[:SAMPLE_COLUMNS]
    samples = [column.head(SAMPLE_CELLS) for column in columns if column.dtype == pl.String]
    if not samples:
        return None
    return proven_decimal_mark(without_ornaments(pl.concat(samples)))
