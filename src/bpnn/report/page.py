"""Blocks as one HTML file that works offline and can fetch nothing."""

import html
import re
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import TYPE_CHECKING

from bpnn.files import PathLike, read_file, write_file
from bpnn.report.blocks import LONG_CELL, Block, Chart, Heading
from bpnn.report.text import figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLE_WIDTH = 115  # letters, across the page or a sheet of A4
LONGEST_NAME = 60  # letters, of up to four bytes each; file systems allow 255 bytes


@dataclass
class _Section:
    heading: Heading | None
    blocks: list[Block]

    @property
    def runs(self) -> list[tuple[str, list[Block]]]:
        """Of one kind of block, under its name. Neighbouring charts share a grid."""
        return [(kind.__name__, list(run)) for kind, run in groupby(self.blocks, type)]


@dataclass(repr=False)
class Page:
    """A report. `save` writes it to a file, and a notebook shows it in place.

    `title` and `subtitle` head the page, `blocks` are its contents, and `lang` is the code of their language.
    The `footer` says what made it. The command line sets `job`, by which it knows its own earlier pages.
    """

    title: str
    subtitle: str
    blocks: list[Block]
    lang: str = "en"
    footer: str = ""
    job: str | None = None

    @property
    def html(self) -> str:
        """The whole page, with its styles and scripts inside it."""
        from jinja2 import Environment, FileSystemLoader

        from bpnn.report.chart_layout import ChartLayout
        from bpnn.report.to_svg import to_svg

        loader = FileSystemLoader(Path(__file__).parent)
        templates = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        templates.filters["figure"] = figure
        templates.filters["svg"] = to_svg
        templates.filters["laid_out"] = ChartLayout
        limits = {"table_width": TABLE_WIDTH, "long_cell": LONG_CELL}
        return templates.get_template("page.html").render(page=self, sections=self._sections(), **limits)

    def _sections(self) -> list[_Section]:
        sections = [_Section(None, [])]
        for block in self.blocks:
            if isinstance(block, Heading):
                sections.append(_Section(block, []))
            else:
                sections[-1].blocks.append(block)
        return sections

    def save(self, path: PathLike) -> None:
        """Writes the page to `path`, replacing any file there."""
        write_file(path, self.html)

    def charts(self) -> dict[str, Chart]:
        """Each chart as plain data, under a name of its own that suits a file on any system."""
        named: dict[str, Chart] = {}
        for block in self.blocks:
            if isinstance(block, Chart):
                stem = re.sub(r"\W+", "-", (block.name or block.title).casefold())[:LONGEST_NAME].strip("-") or "chart"
                candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
                named[next(name for name in candidates if name not in named)] = block
        return named

    def figures(self) -> dict[str, "Figure"]:
        """Each chart as a new Matplotlib figure, by name, to restyle and save.

        Example:
            >>> figure = page.figures()["learning-curve"]
            >>> figure.axes[0].set_ylabel("mean squared error")
            >>> figure.savefig("curve.pdf")
        """
        from bpnn.report.to_matplotlib import to_matplotlib

        return {name: to_matplotlib(chart) for name, chart in self.charts().items()}

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{html.escape(self.html)}" style="width: 100%; height: 80vh; border: 0"></iframe>'

    def __repr__(self) -> str:
        return f"Page({self.title!r}); `.save('name.html')` writes it"


def job_of_page(path: PathLike) -> str | None:
    """The `job` of a saved page. Any other file has none."""
    mark = re.search(rb'<meta name="bpnn-job" content="(\w+)">', read_file(path, most=1000))
    return mark[1].decode() if mark else None
