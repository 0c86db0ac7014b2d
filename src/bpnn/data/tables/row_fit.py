"""What a cell and a table's usual row look like, and how well any one row fits that."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from bpnn.data.tables.dates import DATE_PATTERNS, TIME_PATTERN
from bpnn.data.tables.numbers import BELOW_UNNAMED_LIMIT, GAPS, LIMIT_SIGN
from bpnn.names import loosely

CellKind = Literal["empty", "gap", "number", "date", "time", "word"]
VALUE_KINDS = ("number", "date", "time")
ABSENT_KINDS = ("empty", "gap")

_DATES = [re.compile(pattern) for pattern in DATE_PATTERNS]
_TIME = re.compile(TIME_PATTERN)
_NUMBER = re.compile(
    rf"(?:{BELOW_UNNAMED_LIMIT})$|(?:{LIMIT_SIGN})?"
    r"[-+−(]?[$€£¥]? ?-?"  # a sign, or an accountant's bracket, and a currency
    r"(?:[.,]?\d+(?:[.,]\d+|[ '’]\d{3})*\.?(?:e[-+]?\d+)?|inf)"
    r"[-−)]? ?[%$€£¥]?$"
)

Cells = tuple[str | None, ...]


def kind_of(cell: str | None) -> CellKind:
    """What the cell would be taken for, with nothing else to go by."""
    text = unicodedata.normalize("NFKC", cell or "").strip().lower()
    if not text:
        return "empty"
    if text in GAPS:
        return "gap"
    if text.replace(".", "", 1).isdecimal():  # the commonest case needs no pattern
        return "number"
    if any(pattern.match(text) for pattern in _DATES):
        return "date"
    if _TIME.match(text):
        return "time"
    if _NUMBER.match(text):
        return "number"
    return "word"


def filled_cells(cells: Cells) -> list[str]:
    """The cells that are not blank, stripped."""
    return [cell.strip() for cell in cells if cell and cell.strip()]


@dataclass(frozen=True, kw_only=True)
class Row:
    """A row, judged by the columns that usually hold numbers, dates or times."""

    cells: Cells
    filled: int  # its cells that are not blank, in any column
    fits: int  # its cells of their column's usual kind
    misfits: int  # its cells of another kind; a gap is neither

    @property
    def first_column(self) -> int:
        """The index of the first cell that is not blank, or 0."""
        for index, cell in enumerate(self.cells):
            if cell and cell.strip():
                return index
        return 0

    @property
    def first_text(self) -> str:
        """That cell, loosely and without a closing colon."""
        return loosely(self.cells[self.first_column] or "").rstrip(":：")


class UsualRow:
    """What the rows of a sample have in common."""

    def __init__(self, sample: Sequence[Cells]) -> None:
        self.kinds = [_usual_kind(column) for column in zip(*sample, strict=True)]
        rows = [self.judge(cells) for cells in sample]
        # Above the median, so that a table with many gaps does not seem narrower than it is.
        self.filled = sorted(row.filled for row in rows)[len(rows) * 2 // 3]
        self.fits = sorted(row.fits for row in rows)[len(rows) // 2]

    def judge(self, cells: Cells) -> Row:
        kinds = [kind_of(cell) for cell in cells]
        matches = [
            kind == usual
            for kind, usual in zip(kinds, self.kinds, strict=True)
            if usual in VALUE_KINDS and kind not in ABSENT_KINDS
        ]
        filled = len(kinds) - kinds.count("empty")
        return Row(cells=cells, filled=filled, fits=matches.count(True), misfits=matches.count(False))

    def columns_of(self, kind: CellKind) -> list[int]:
        """The indices of the columns that usually hold this kind."""
        return [index for index, usual in enumerate(self.kinds) if usual == kind]

    @property
    def dwarfs_lone_cell(self) -> bool:
        """Whether rows are so full that one with a single cell stands out."""
        return self.filled > 2

    def is_wide(self, row: Row) -> bool:
        """Whether the row spans half the table. A lone cell must span more."""
        if row.filled > 1:
            return 2 * row.filled >= self.filled
        return 2 * row.filled > self.filled

    def starts_among_values(self, row: Row) -> bool:
        """Whether the row's first cell lies in a column of numbers, dates or times."""
        return self.kinds[row.first_column] in VALUE_KINDS

    def is_remark(self, row: Row) -> bool:
        """Whether the row is blank, a title, a note or a row of headings."""
        if not row.filled:
            return True
        if row.misfits > row.fits:
            return row.misfits > 1 or row.filled == 1
        is_lone_word = row.filled == 1 and kind_of(row.first_text) == "word"
        return is_lone_word and self.dwarfs_lone_cell and self.fits > 0


def _usual_kind(column: Iterable[str | None]) -> CellKind | None:
    """The commonest kind of cell. In a tie, values beat words."""
    counts = Counter(kind for kind in map(kind_of, column) if kind not in ABSENT_KINDS)
    return max(counts, key=lambda kind: (counts[kind], kind in VALUE_KINDS), default=None)
