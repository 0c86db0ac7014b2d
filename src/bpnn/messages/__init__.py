"""A message is a key and its values. It becomes text only when it is shown, in some language."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Formatter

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
    """From `en.toml`, say, and from the playground's `en.lessons.toml` and `en.table.toml`."""
    files = [tomllib.loads(path.read_text("utf-8")) for path in sorted(Path(__file__).parent.glob(f"{code}.*toml"))]
    sections = [section for file in files for section in file.items()]
    return {f"{section}.{name}": text for section, entries in sections for name, text in entries.items()}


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
        return _Filler(self).vformat(template, (), values)

    def show(self, message: Message) -> str:
        """The text of a message that was made earlier."""
        return self(message.key, **message.values)


class _Filler(Formatter):
    """As `str.format`. Besides, `{count:row|rows}` gives the first form for one thing, and else the second."""

    def __init__(self, say: Language) -> None:
        self.say = say

    def convert_field(self, value: object, conversion: str | None) -> object:
        return super().convert_field(self._spell(value), conversion) if conversion else value

    def format_field(self, value: object, format_spec: str) -> str:
        if "|" not in format_spec:
            return format(self._spell(value), format_spec)
        one, several = format_spec.split("|")
        return one if _is_one(value) else several

    def _spell(self, value: object) -> object:
        if isinstance(value, Message):
            return self.say.show(value)
        if isinstance(value, list):
            return self.say("list.separator").join(str(self._spell(item)) for item in value)
        return value


def _is_one(value: object) -> bool:
    """Of a count, a list, or what `listed` gives."""
    if isinstance(value, Message):
        return value.key == "list.all" and _is_one(value.values["items"])
    return len(value) == 1 if isinstance(value, list) else value in (1, "1")


ENGLISH = Language("en")
