"""Tables of names: the one place where a user's word becomes a solver, a loss, a format or a column."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from bpnn.errors import BpnnError
from bpnn.messages import ENGLISH, Language, Message, listed

T = TypeVar("T")
TRUTHS = {"false": "0", "true": "1"}
MOST_CHOICES_SHOWN = 20


def unknown(noun: str | Message, name: object, choices: Iterable[str]) -> BpnnError:
    """An error that suggests the nearest choice, or lists the first few.

    `noun` says what was asked for: an entry of the language files' `noun` section, or any message.
    """
    what = Message(f"noun.{noun}") if isinstance(noun, str) else noun
    known = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(name).casefold(), known, n=1):
        return BpnnError(Message("name.misspelt", what=what, name=name, nearest=known[nearest[0]]))
    return BpnnError(Message("name.unknown", what=what, name=name, choices=listed(known.values(), MOST_CHOICES_SHOWN)))


class Names(dict[str, T]):
    """Entries by name. An entry's position is its code inside the kernels. `noun` is as for `unknown`."""

    def __init__(self, noun: str, entries: Mapping[str, T], **aliases: str) -> None:
        super().__init__(entries)
        self.noun = noun
        self.aliases = aliases

    def resolve(self, name: object) -> str:
        """The entry's own name, given any alias in any letter case."""
        key = str(name).strip().casefold()
        key = self.aliases.get(key, key)
        if key not in self:
            raise unknown(self.noun, name, [*self, *self.aliases])
        return key

    def __missing__(self, name: str) -> T:
        return self[self.resolve(name)]

    def code(self, name: str) -> int:
        """The entry's position."""
        return list(self).index(self.resolve(name))


# The steps of scales that questionnaires and grades are commonly written in.
SCALES = [
    steps.split(", ")
    for steps in (
        "none, very low, low, lo, medium, med, mid, middle, moderate, normal, high, hi, very high, critical",
        "none, mild, minor, moderate, major, severe, critical",
        "very small, small, medium, large, big, very large",
        "very bad, very poor, bad, poor, fair, average, ok, good, very good, excellent",
        "strongly disagree, disagree, neutral, agree, strongly agree",
        "never, rarely, seldom, sometimes, often, usually, always",
        "无, 很低, 低, 较低, 轻, 轻度, 小, 中, 中等, 中度, 较高, 高, 很高, 重, 重度, 大",
        "很差, 差, 较差, 不合格, 合格, 一般, 中, 良, 良好, 好, 优, 优秀",
    )
]
GUARDED_FORMULAS = ("'=", "'+", "'-", "'@")  # as we write them in a CSV file, lest a spreadsheet run them


def loosely(text: str) -> str:
    """What is left of a name or a label when case, spacing, Unicode form and a formula's guard do not count."""
    plain = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return plain[1:] if plain.startswith(GUARDED_FORMULAS) else plain


def place_of(name: str, names: Sequence[str], noun: str) -> int:
    """Of the name as it is spelt, since another may differ only in case, or else loosely. See `unknown` for `noun`."""
    if name in names:
        return names.index(name)
    spellings = [loosely(other) for other in names]
    if loosely(name) not in spellings:
        raise unknown(noun, name, names)
    return spellings.index(loosely(name))


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """For showing: steps of a common scale from least to most, and numbers within labels by their size."""
    labels = list(labels)
    words = {label: re.sub(r"[-_ ]+", " ", loosely(label)) for label in labels}
    for scale in SCALES:
        if set(words.values()) <= set(scale):
            return sorted(labels, key=lambda label: scale.index(words[label]))
    return sorted(labels, key=_by_numbers)


def _by_numbers(label: str) -> list[tuple[str, float]]:
    """A hyphen is a minus only at the start, and `<5` comes before `5-10`."""
    if label.startswith(("<", "≤")):
        return [("", -math.inf)]
    parts = re.findall(r"(\D*?)((?:^-)?\d+(?:\.\d+)?|$)", label.lstrip(">≥"))
    return [(text, float(number or "-inf")) for text, number in parts]


def find_columns(wanted: Iterable[str | int], names: Sequence[str]) -> list[str]:
    """Columns given by name, or by position from 1 as in `3`, `-1` and `29:31`."""
    found = [name for item in wanted for name in _matches(str(item), names)]
    return list(dict.fromkeys(found))


def by_column(choice: object, names: Sequence[str]) -> dict[str, Any]:
    """From one choice for all the columns, or a dict of some."""
    if isinstance(choice, Mapping):
        return {find_columns([name], names)[0]: value for name, value in choice.items()}
    return {} if choice is None else dict.fromkeys(names, choice)


def _matches(item: str, names: Sequence[str]) -> list[str]:
    if item in names:
        return [item]
    if alike := [name for name in names if loosely(name) == loosely(item)]:
        return alike
    if re.fullmatch(r"-?\d+(:-?\d+)?", item) and (placed := _by_position(item, names)):
        return placed
    if "," in item:
        return find_columns(item.split(","), names)
    raise unknown("column", item, names)


def _by_position(item: str, names: Sequence[str]) -> list[str]:
    ends = [int(end) for end in item.split(":")]
    if not all(0 < abs(end) <= len(names) for end in ends):
        raise BpnnError(Message("name.no_position", position=item, count=len(names)))
    indices = [end - 1 if end > 0 else len(names) + end for end in ends]
    return list(names[indices[0] : indices[-1] + 1])


LANGUAGES = Names("language", {"en": ENGLISH, "zh": Language("zh")}, cn="zh")
