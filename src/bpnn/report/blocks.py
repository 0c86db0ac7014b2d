"""What a document is made of. All text is plain; each format escapes it in its own way."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from bpnn.report.charts import Chart
from bpnn.report.text import Cells

if TYPE_CHECKING:
    import polars as pl


@dataclass
class Heading:
    """The title of a section."""

    text: str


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


@dataclass
class Picture:
    """A drawing, which only a page shows."""

    svg: str


Block = Heading | Paragraph | Items | Formula | Code | Tabular | Picture | Chart
