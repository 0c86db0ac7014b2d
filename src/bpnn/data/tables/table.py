"""A table as it was read, and the stages on the way there."""

from dataclasses import dataclass, field, replace
from typing import Self

import polars as pl

from bpnn.data.tables.hints import Style
from bpnn.messages import Message

MOST_BYTES = 4_000_000_000
MOST_COLUMNS = 20_000
SAMPLE_CELLS = 200  # so many of a column's cells stand for it, where looking at all would be slow
SURE_DIGITS = 15  # a float, or a workbook's cell, keeps so many
EXAMPLES_SHOWN = 3  # of the cells that a message is about


@dataclass
class Grid:
    """A file's cells as text, null where empty."""

    cells: pl.DataFrame
    lines: pl.Series  # each row's number in the file
    separator: str | None = None  # None for a workbook, whose numbers are always written with a point
    notes: list[Message] = field(default_factory=list)
    hollow_lines: list[int] = field(default_factory=list)  # of new rows that have their separators, but no cell
    sheets: list[str] = field(default_factory=list)  # that this one was chosen from, itself first

    def keep(self, rows: slice | pl.Series) -> Self:
        """Only these rows, given as a slice or a mask."""
        if isinstance(rows, slice):
            return replace(self, cells=self.cells[rows], lines=self.lines[rows])
        return replace(self, cells=self.cells.filter(rows), lines=self.lines.filter(rows))


@dataclass
class ConvertedColumn:
    """One column's values, how they were read, and what the user should know about that."""

    values: pl.Series
    style: Style
    notes: list[Message] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.values.name


@dataclass
class Table:
    """The rows of a file or a frame, and all that the reader decided about them."""

    frame: pl.DataFrame  # converted
    styles: dict[str, Style]  # for each column of `frame`
    cells: pl.DataFrame  # the same rows as the user wrote them, with named but empty columns too
    notes: list[Message] = field(default_factory=list)  # a model keeps them, so they point to cells and quote none
    has_header: bool = True
    separator: str | None = None  # None unless the file was text
    is_typed: bool = True  # whether `cells` have the types that their source gave them; a grid's are all text
    outputs: list[str] = field(default_factory=list)  # the targets, where the file itself marks them
    sheets: list[str] = field(default_factory=list)  # as for `Grid`

    @property
    def has_decimal_commas(self) -> bool:
        return any(style.decimal == "," for style in self.styles.values())
