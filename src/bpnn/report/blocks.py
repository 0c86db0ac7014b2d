"""What a document is made of. All text is plain; each format escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from bpnn.report.charts import Chart
from bpnn.report.text import Cells, figure, width_of

if TYPE_CHECKING:
    import polars as pl

MOST_FULL_SECTIONS = 3  # one for each target or class. More share a summary, or are folded

# In letters.
LONG_CELL = 20
BETWEEN_CELLS = 3


@dataclass
class Heading:
    """The title of a section. A page shows a folded one only when it is clicked or printed, and text only names it."""

    text: str
    is_folded: bool = False

    @classmethod
    def among(cls, text: str, place: int, count: int) -> Self:
        """Of one of several like sections. Of many, only the first is open."""
        return cls(text, is_folded=place > 0 and count > MOST_FULL_SECTIONS)


@dataclass
class Paragraph:
    """Running text."""

    text: str
    role: str = ""  # good, fair, poor or warning; a page colours it


@dataclass
class Items:
    """A list of short remarks."""

    lines: list[str]


@dataclass
class Formula:
    """Lines of maths in plain letters, as in `δ_o1 × out_h1`."""

    lines: list[str]


@dataclass
class Code:
    """A command, shown as typed."""

    text: str


@dataclass
class Tabular:
    """Rows of words and numbers."""

    rows: Cells  # the first is the header
    left: int = 1  # columns that hold words
    digits: int = 4  # as for `figure`

    @classmethod
    def of_frame(cls, frame: "pl.DataFrame") -> Self:
        rows = [["" if cell is None else cell for cell in row] for row in frame.iter_rows()]
        return cls([frame.columns, *rows], left=0, digits=5)

    def panels(self, width: int) -> list[Self]:
        """Itself, or if it is wider than so many letters, runs of its columns that each start with the first."""
        first, *others = zip(*self.rows, strict=True)
        runs: list[list[Sequence[object]]] = [[first]]
        for column in others:
            if len(runs[-1]) > 1 and sum(map(self._width, [*runs[-1], column])) > width:
                runs.append([first])
            runs[-1].append(column)
        return [
            replace(self, rows=list(zip(*run, strict=True)), left=min(self.left, 1) if number else self.left)
            for number, run in enumerate(runs)
        ]

    def _width(self, column: Sequence[object]) -> int:
        """A heading breaks between words, and long text anywhere."""
        heading, *cells = (figure(cell, self.digits) for cell in column)
        return min(max(map(width_of, [*heading.split(), *cells]), default=0), LONG_CELL) + BETWEEN_CELLS


@dataclass
class Picture:
    """A drawing, which only a page shows."""

    svg: str


Block = Heading | Paragraph | Items | Formula | Code | Tabular | Picture | Chart
