"""What the user or a model can say about how to read a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from bpnn.names import loosely
from bpnn.options import Section, by_section, declared

Kind = Literal["number", "category", "date", "time", "id", "ignored"]
UNREAD_KINDS = ("id", "ignored")

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")

FILE = Section("Reading the file")
COLUMNS = Section("Columns, by name, by position from 1, or by a range such as 3:5")


@dataclass(kw_only=True)
class Style:
    """How one column was read. A model keeps this, and reads new rows alike."""

    kind: Kind
    parsed: bool = False  # whether its cells took more than a cast to become numbers
    decimal: str | None = None
    dates: str | None = None  # the order of day, month and year, if the cells needed one
    is_zoned: bool = False  # whether its dates had a time zone, or offsets from UTC
    unit: str | None = None  # as written after each number
    missing: list[float] = field(default_factory=list)  # numbers that stand for a gap
    spellings: dict[str, str] = field(default_factory=dict)  # other spellings, with their labels; and a label like NA


@dataclass(frozen=True, kw_only=True)
class Hints:
    """Each overrides one of the reader's decisions."""

    sheet: str | None = FILE.option(
        None,
        "A workbook's sheet, by name or by position from 1; by default, the visible one with the most data. For a .mat "
        "file, the variables to read, as in P,T.",
    )
    header: int | None = FILE.option(
        None, "The header's line, from 1. With 0 there is none, and the columns are column_1, column_2 and so on."
    )
    encoding: str | None = FILE.option(
        None, "A text file's encoding, such as utf-8, gb18030 or shift-jis.", example="gb18030"
    )
    separator: str | None = FILE.option(
        None, "What lies between a text file's cells: one character, tab or space.", example="; tab space"
    )
    decimal: str | None = FILE.option(None, "The decimal mark: . or ,", menu=DECIMAL_MARKS)
    dates: str | None = FILE.option(None, "The order in dates such as 01/02/20: dmy, mdy or ymd.", menu=DATE_ORDERS)
    missing: tuple[str, ...] = FILE.option(
        (),
        "Further marks for a gap, beside empty cells, NA and the like. none keeps codes such as -9999 as numbers, and "
        "words such as NA as labels.",
        kind=list[str],
        example="-999; n.d.",
    )
    ignore: tuple[str, ...] = COLUMNS.option((), "Columns to leave out.", kind=list[str], example="3:10")
    numeric: tuple[str, ...] = COLUMNS.option((), "Columns to take as numbers.", kind=list[str])
    categorical: tuple[str, ...] = COLUMNS.option((), "Columns to take as labels.", kind=list[str])

    known: dict[str, Style] = field(default_factory=dict)  # how a model's training file was read
    unnamed: tuple[tuple[str, ...], ...] = ()  # names for a file with no header; its width chooses

    def trained_styles(self, names: Iterable[str]) -> dict[str, Style]:
        """How training read those of these columns that it had, in whatever letter case."""
        known = {loosely(name): style for name, style in self.known.items()} | self.known
        return {name: style for name in names if (style := known.get(name) or known.get(loosely(name)))}

    def are_all_needed_among(self, names: Iterable[str]) -> bool:
        """Whether these names include every column that a model reads."""
        needed = {loosely(name) for name, style in self.known.items() if style.kind not in UNREAD_KINDS}
        return bool(needed) and needed <= set(map(loosely, names))

    def names_by_position(self, width: int) -> tuple[str, ...] | None:
        """The names for so many columns without a header, if the training file suggests any."""
        return next((names for names in self.unnamed if len(names) == width), None)


READING_OPTIONS = declared(Hints)
FILE_OPTIONS = by_section(READING_OPTIONS)[FILE.title]  # those that apply to new rows, whose columns a model knows
