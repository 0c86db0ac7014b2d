"""What the formats that write source code share: named constants, long lists of numbers, and the function's name."""

import hashlib
import re
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

Value = TypeVar("Value")
Keep = Callable[[str, Value], str]  # `Constants.keep`

NUMBERS_A_LINE = 5  # of up to 24 characters each

MATLAB_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,62}")
LONGEST_PART = 40  # of a name that is made up, which leaves room for its endings


class Constants(Generic[Value]):
    """The constants that a program's statements refer to, in order of first use.

    `spell` makes a name from a constant's role, such as "weights", and its number.
    """

    def __init__(self, spell: Callable[[str, int], str]) -> None:
        self._spell = spell
        self.by_name: dict[str, Value] = {}

    def keep(self, role: str, value: Value) -> str:
        """Stores a constant, and returns what the code calls it."""
        name = self._spell(role, len(self.by_name) + 1)
        self.by_name[name] = value
        return name


def wrapped(numbers: Iterable[str], indent: str) -> str:
    """Separated by commas, a few to a line."""
    items = list(numbers)
    lines = [", ".join(items[start : start + NUMBERS_A_LINE]) for start in range(0, len(items), NUMBERS_A_LINE)]
    return f",\n{indent}".join(lines)


def usual_stem(model_stem: str, format_name: str) -> str:
    """For an export that the user did not name. MATLAB can call it, and Python can import it."""
    stem = re.sub(r"\W", "_", model_stem) + "_model"
    if format_name == "matlab" and not MATLAB_NAME.fullmatch(stem):
        return plain_name(model_stem)
    if format_name == "python" and not stem.isidentifier():
        return plain_name(model_stem)
    return stem


def plain_name(text: str) -> str:
    """An ASCII identifier. A digest stands for any letters that are lost, so that two models never share a name."""
    kept = "_".join(re.findall(r"[A-Za-z0-9]+", text))[:LONGEST_PART]
    parts = ["model", kept]
    if not text.isascii() or len(text) > LONGEST_PART:
        parts.append(hashlib.sha256(ascii(text).encode()).hexdigest()[:6])
    return "_".join(filter(None, parts))


def identifier(stem: str) -> str:
    """A file's stem, made fit to be one."""
    safe = re.sub(r"\W", "_", stem, flags=re.ASCII)
    return safe if safe[:1].isalpha() else f"model{safe}"
