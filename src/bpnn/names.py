"""Tables of names: the one place where a user's word becomes a solver, a loss or a format."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

from bpnn.errors import BpnnError

T = TypeVar("T")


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
