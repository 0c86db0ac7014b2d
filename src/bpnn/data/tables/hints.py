"""What the user or a model can say about how to read a table."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from bpnn.names import loosely

Kind = Literal["number", "category", "date", "time", "id", "ignored"]
UNREAD_KINDS = ("id", "ignored")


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
    """Each overrides one of the reader's decisions. Columns go by name, position or range."""

    sheet: str | None = None  # a name or a position from 1; for a .mat file, variables as in "P,T"
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None  # the header's line, from 1; 0 for none
    decimal: str | None = None
    dates: str | None = None  # dmy, mdy or ymd
    missing: tuple[str, ...] = ()  # further marks for a gap; "none" keeps far-off codes, and labels such as NA
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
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
