"""What every study returns. The command line, the playground and a notebook show any result in the same ways."""

import reprlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from numbers import Number
from pathlib import PurePath
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from bpnn import __version__
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Heading, Paragraph
from bpnn.report.formats import as_text
from bpnn.report.page import Page

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from bpnn.data.tables.table import Table

Arguments = ParamSpec("Arguments")
SomeResult = TypeVar("SomeResult", bound="Result")


class Result(ABC):
    """In every method, `lang` is the language of the words: `en` or `zh`.

    Attributes:
        made_by: The call or the command that produced it.
    """

    made_by: str = ""
    own_rows: "Table | None" = None  # the user's, if `to_frame` has a row for each. A file then holds both

    @abstractmethod
    def heading(self, say: Language) -> str:
        """Of its page."""

    @abstractmethod
    def blocks(self, say: Language) -> list[Block]:
        """The tables, charts and remarks."""

    @abstractmethod
    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""

    @abstractmethod
    def to_frame(self) -> "pl.DataFrame":
        """Its main numbers as a table, which is what `--out` writes."""

    @property
    def asides(self) -> Sequence[Message]:
        """What was decided on the way. A command prints these apart from the result, and a page under its heading."""
        return ()

    def subheading(self, say: Language) -> str:
        return " ".join(map(say.show, self.asides))

    def to_text(self, lang: str = "en") -> str:
        """The tables and the remarks. Of many targets or classes, the first or a summary."""
        say = LANGUAGES[lang]
        blocks = self.blocks(say)
        folded = [block.text for block in blocks if isinstance(block, Heading) and block.is_folded]
        rest = [Paragraph(say("report.folded", names=listed(folded)))] if folded else []
        return as_text([*_unfolded(blocks), *rest])

    def page(self, lang: str = "en") -> Page:
        """Those and the charts. `page().save("name.html")` writes them."""
        say = LANGUAGES[lang]
        footer = say("report.made_by", version=__version__, call=self.made_by) if self.made_by else ""
        return Page(self.heading(say), self.subheading(say), self.blocks(say), lang=say.code, footer=footer)

    def figures(self, lang: str = "en") -> dict[str, "Figure"]:
        """Each chart as a new Matplotlib figure, by name."""
        return self.page(lang).figures()

    def to_file(self, kind: str) -> bytes:
        """The table as `csv`, `tsv`, `xlsx` or `parquet`."""
        from bpnn.data.tables.writing import FORMATS, beside

        return beside(self.own_rows, self.to_frame(), kind) if self.own_rows else FORMATS[kind](self.to_frame())

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def __repr__(self) -> str:
        return self.to_text()


def _unfolded(blocks: list[Block]) -> Iterator[Block]:
    is_open = True
    for block in blocks:
        if isinstance(block, Heading):
            is_open = not block.is_folded
        if is_open:
            yield block


def recorded(study: Callable[Arguments, SomeResult]) -> Callable[Arguments, SomeResult]:
    """For a function that users call: its result says how it was called."""

    @wraps(study)
    def call(*args: Arguments.args, **keywords: Arguments.kwargs) -> SomeResult:
        result = study(*args, **keywords)
        given = args[1:] if "." in study.__qualname__ else args  # a method's own model goes without saying
        shown = [*map(_brief, given), *(f"{name}={_brief(value)}" for name, value in keywords.items())]
        result.made_by = f"{study.__qualname__}({', '.join(shown)})"
        return result

    return call


def _brief(argument: object) -> str:
    """A table or a network goes by its type."""
    if isinstance(argument, PurePath):
        return repr(argument.name)
    if isinstance(argument, str | Number | None):
        return repr(argument)
    if isinstance(argument, list | tuple | dict):
        return reprlib.repr(argument)
    return f"<{type(argument).__name__}>"
