"""A message is a key and its values. It becomes text only when it is shown, in some language."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

__all__ = ["ENGLISH", "Language", "Message", "listed"]


@dataclass(frozen=True, init=False)
class Message:
    """Something to tell the user, as in `Message("file.unreadable", path="a.csv", reason=...)`.

    The key names a section and an entry of the language files. A value is text, a number, another
    message, or a list of those. `str` gives the English.
    """

    key: str
    values: Mapping[str, object]

    def __init__(self, key: str, /, **values: object) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "values", values)

    def __str__(self) -> str:
        return ENGLISH.show(self)


def listed(items: Iterable[object], most: int = 6) -> Message:
    """The first few items, and a count of the rest."""
    everything = [item if isinstance(item, Message) else str(item) for item in items]
    if len(everything) <= most:
        return Message("list.all", items=everything)
    return Message("list.some", items=everything[:most], count=len(everything) - most)


@cache
def _read_templates(code: str) -> dict[str, str]:
    sections = tomllib.loads(Path(__file__).with_name(f"{code}.toml").read_text("utf-8"))
    return {f"{section}.{name}": text for section, entries in sections.items() for name, text in entries.items()}


@dataclass(frozen=True)
class Language:
    """Turns messages into text. By custom the instance is called `say`, as in `say("report.title", names=...)`."""

    code: str

    @property
    def templates(self) -> Mapping[str, str]:
        """The `str.format` template of each key that this language has."""
        return _read_templates(self.code)

    def __call__(self, key: str, /, **values: object) -> str:
        """The key's text, with these values filled in. What a language lacks is said in English."""
        template = self.templates[key] if key in self.templates else ENGLISH.templates[key]
        return template.format_map({name: self._spell(value) for name, value in values.items()})

    def show(self, message: Message) -> str:
        """The text of a message that was made earlier."""
        return self(message.key, **message.values)

    def _spell(self, value: object) -> object:
        if isinstance(value, Message):
            return self.show(value)
        if isinstance(value, list):
            return self("list.separator").join(str(self._spell(item)) for item in value)
        return value


ENGLISH = Language("en")
