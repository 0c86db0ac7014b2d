"""A result as the browser shows it and as files. Where a message names a flag, the page names its control."""

import io
import json
import re
import threading
import warnings
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from bpnn.data.tables.writing import to_xlsx, write_cell
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.playground.table.forms import Json, menu_of
from bpnn.playground.table.uploads import FileName
from bpnn.report.blocks import Block, Chart, Items, Paragraph, Tabular
from bpnn.report.figure_files import MISSING_GLYPH, SVG_SETTINGS, save_figures
from bpnn.report.page import Page
from bpnn.report.result import Result
from bpnn.report.text import figure

_VALUE = r"(?:none|rows|balanced|regression|classification|[dmy]{3}|utf-16-le|\d+(?:\.\d+)?)\b|[,.](?!\S)"
_OPTION = re.compile(
    rf"(?<![A-Za-z\d-])(?:--(?P<flag>[a-z]+(?:-[a-z]+)*)|bpnn (?P<command>forecast))(?: (?P<value>{_VALUE})| COL\b)?"
)

DOWNLOADS = ("workbook", "tables", "figures", "page", "json")
SHOWN_ROWS = 400  # of a table; its download has all
COLUMN_LETTERS = 18  # the width of a workbook's columns
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process


class PageLanguage(Language):
    """Says messages with controls in place of flags."""

    def show(self, message: Message) -> str:
        return self.with_controls(super().show(message))

    def with_controls(self, text: str) -> str:
        """A flag that has no control stays as it is."""
        return _OPTION.sub(self._control, text)

    def _control(self, option: re.Match[str]) -> str:
        name = (option["flag"] or option["command"]).replace("-", "_")
        key = f"playground.table_{name}"
        if key not in self.templates:
            return option[0]
        value = option["value"]
        if value is None:
            return self("bench.control", label=self(key))
        if value in menu_of(name):
            value = self.templates.get(f"playground.table_{value}", value)
        return self("bench.control_set", label=self(key), value=value)


def names_a_control(message: Message) -> bool:
    """Whether the user can do something about it on the page."""
    return _OPTION.search(str(message)) is not None


class Download(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Provenance:
    """What made a result."""

    file: FileName
    run: int | None = None  # its number
    settings: Sequence[Message | str] = ()

    def stem(self, subject: str = "") -> str:
        """Of a download, as in `book_Sheet2_run3_best`."""
        run = f"run{self.run}" if self.run else ""
        return "_".join(filter(None, [self.file.stem, run, subject]))

    def text(self, say: Language) -> str:
        run = [Message("bench.run", run=self.run)] if self.run else []
        parts = [*run, self.file.described(), *self.settings]
        return " · ".join(part if isinstance(part, str) else say.show(part) for part in parts)


@dataclass
class ResultPanel:
    """A result on the page."""

    subject: str  # the last word of its files' names
    result: Result
    provenance: Provenance
    opening: Callable[[Language], list[Block]] = lambda _: []  # what the page shows above it
    workbook: pl.DataFrame | None = None  # in place of the result's own
    is_excerpt: bool = False  # whether the page only shows how the workbook begins, and is not worth a file

    def __post_init__(self) -> None:
        self.page = cache(self._page)

    def _page(self, lang: str) -> Page:
        say = LANGUAGES[lang]
        page = self.result.page(lang)
        return replace(page, blocks=[*self.opening(say), *page.blocks], footer=self.provenance.text(say))

    def shown(self, say: PageLanguage) -> Json:
        """Its blocks, and the kinds of file that it can be downloaded as. A chart is only named."""
        page = self.page(say.code)
        chart_names = {id(chart): name for name, chart in page.charts().items()}
        is_offered = {"tables": _tables_of(page), "figures": chart_names}
        offered = [kind for kind in DOWNLOADS if is_offered.get(kind, True)]
        return {
            "title": page.title,
            "subtitle": say.with_controls(page.subtitle),
            "provenance": page.footer,
            "blocks": [
                {"kind": type(block).__name__, **_fields(block, chart_names.get(id(block)), say)}
                for block in page.blocks
            ],
            "downloads": ["workbook"] if self.is_excerpt else offered,
        }

    def drawing(self, name: str, lang: str, *, narrow: bool) -> bytes:
        """One chart as SVG, drawn as the files for a paper are."""
        import matplotlib

        from bpnn.report.to_matplotlib import to_matplotlib

        chart = self.page(lang).charts()[name]
        if narrow:
            chart = replace(chart, wide=False)
        svg = io.BytesIO()
        with _DRAWING, matplotlib.rc_context(SVG_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", MISSING_GLYPH)  # the browser has its own fonts
            to_matplotlib(chart).savefig(svg, format="svg")
        return svg.getvalue()

    def download(self, kind: str, lang: str) -> Download:
        stem = self.provenance.stem(self.subject)
        match kind:
            case "workbook":
                content = self.result.to_file("xlsx") if self.workbook is None else to_xlsx(self.workbook)
                return Download(f"{stem}.xlsx", content)
            case "json":
                text = json.dumps(self.result.to_dict(lang), indent=2, ensure_ascii=False)
                return Download(f"{stem}.json", text.encode())
            case "tables":
                return Download(f"{stem}_tables.xlsx", _tables_as_workbook(self.page(lang)))
            case "figures":
                return Download(f"{stem}_figures.zip", _figures_as_zip(self.page(lang)))
            case "page":
                return Download(f"{stem}.html", self.page(lang).html.encode())
        raise KeyError(kind)


def _fields(block: Block, chart_name: str | None, say: PageLanguage) -> Json:
    match block:
        case Chart():
            return {"name": chart_name, "title": block.title, "wide": block.wide}
        case Tabular(rows, left, digits):
            cells = [[figure(cell, digits) for cell in row] for row in rows[: 1 + SHOWN_ROWS]]
            return {"rows": cells, "left": left, "more": len(rows) - len(cells)}
        case Paragraph(text, role):
            return {"text": say.with_controls(text), "role": role}
        case Items(lines):
            return {"lines": [say.with_controls(line) for line in lines]}
    return asdict(block)


def _tables_of(page: Page) -> list[Tabular]:
    return [block for block in page.blocks if isinstance(block, Tabular)]


def _tables_as_workbook(page: Page) -> bytes:
    """A sheet for each."""
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for number, table in enumerate(_tables_of(page), 1):
            sheet = book.add_worksheet(str(number))
            sheet.set_column(0, len(table.rows[0]) - 1, COLUMN_LETTERS)
            for row, cells in enumerate(table.rows):
                for column, cell in enumerate(cells):
                    write_cell(sheet, row, column, cell, {})
    return content.getvalue()


def _figures_as_zip(page: Page) -> bytes:
    """What `--figures` writes, with its notes, which may warn of a missing font."""
    content = io.BytesIO()
    with TemporaryDirectory() as folder, zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        with _DRAWING:
            _, *cautions = save_figures(page, folder)
        for path in sorted(Path(folder).iterdir()):
            archive.write(path, path.name)
        if cautions:
            archive.writestr("README.txt", "\n".join(map(PageLanguage(page.lang).show, cautions)))
    return content.getvalue()
