"""A study's result that shows itself: as text, as a page, and in a notebook."""

from abc import ABC, abstractmethod

from bpnn.messages import Language
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block
from bpnn.report.formats import as_text
from bpnn.report.page import Page


class Findings(ABC):
    """In every method, `lang` is the language of the words: `en` or `zh`."""

    @abstractmethod
    def title(self, say: Language) -> str: ...

    @abstractmethod
    def blocks(self, say: Language) -> list[Block]:
        """The tables, charts and remarks."""

    @abstractmethod
    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""

    def to_text(self, lang: str = "en") -> str:
        """The tables and the remarks."""
        return as_text(self.blocks(LANGUAGES[lang]))

    def page(self, lang: str = "en") -> Page:
        """Those and the charts. `page().save("name.html")` writes them."""
        say = LANGUAGES[lang]
        return Page(self.title(say), "", self.blocks(say), lang=say.code)

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()

    def __repr__(self) -> str:
        return self.to_text()
