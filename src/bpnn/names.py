"""Tables of names: the one place where a user's word becomes a solver, a loss or a format."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import TypeVar

from bpnn.errors import BpnnError

T = TypeVar("T")
TRUTHS = {"false": "0", "true": "1"}


def unknown(what: str, name: object, choices: Iterable[str]) -> BpnnError:
    """An error that suggests the nearest choice, or lists the first few."""
    known = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(str(name).casefold(), known, n=1):
        return BpnnError(f"There is no {what} {name!r}. Did you mean {known[nearest[0]]!r}?")
    listed = ", ".join(list(known.values())[:20]) + (", ..." if len(known) > 20 else "")
    return BpnnError(f"There is no {what} {name!r}. Choose from: {listed}.")


class Names(dict[str, T]):
    """Entries by name. An entry's position is its code inside the kernels."""

    def __init__(self, what: str, entries: Mapping[str, T], **aliases: str) -> None:
        super().__init__(entries)
        self.what, self.aliases = what, aliases

    def resolve(self, name: object) -> str:
        """The entry's own name, given any alias in any letter case."""
        key = str(name).strip().casefold()
        key = self.aliases.get(key, key)
        if key not in self:
            raise unknown(self.what, name, [*self, *self.aliases])
        return key

    def __missing__(self, name: str) -> T:
        return self[self.resolve(name)]

    def code(self, name: str) -> int:
        return list(self).index(self.resolve(name))


def loosely(text: str) -> str:
    """What is left of a name or a label when case, spacing and Unicode form do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def find_columns(wanted: Iterable[str | int], names: Sequence[str]) -> list[str]:
    """Columns given by name, or by position from 1 as in `3`, `-1` and `29:31`."""
    found: list[str] = []
    for item in map(str, wanted):
        matches = [name for name in names if name == item] or [name for name in names if loosely(name) == loosely(item)]
        if not matches and re.fullmatch(r"-?\d+(:-?\d+)?", item):
            ends = [int(end) for end in item.split(":")]
            if not all(0 < abs(end) <= len(names) for end in ends):
                raise BpnnError(f"There is no column {item}: the columns are numbered 1 to {len(names)}.")
            first, last = (end - 1 if end > 0 else len(names) + end for end in (ends[0], ends[-1]))
            matches = list(names[first : last + 1])
        if not matches and "," in item:
            matches = find_columns(item.split(","), names)
        if not matches:
            raise unknown("column", item, names)
        found += matches
    return list(dict.fromkeys(found))
