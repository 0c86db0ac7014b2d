"""Numbers as text with the digits that matter, and text in columns and lines, in any script."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile

Cells = Sequence[Sequence[object]]

# Outside these sizes, a number is easier to read with an exponent.
SMALLEST_WITH_DECIMALS = 1e-4
LARGEST_WITH_DECIMALS = 1e6
LARGEST_IN_FULL = 1e9
SPREAD_DIGITS = 2  # that a difference keeps
MOST_DIGITS = 12  # any more would show rounding error

# What a line may not break: a Chinese letter or a word of others, with the marks that open and close it.
OPENING = "（《「『【“‘"
CLOSING = "，。、；：？！）》」』】”’％,.;:?!)%"
WIDE = "\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60"
WORD = re.compile(f"[{OPENING}]*(?:[^ {WIDE}{OPENING}]+|.)[{CLOSING}]* ?")


def figure(value: object, digits: int = 4) -> str:
    """A number to so many significant digits or, if `digits` is negative, decimals. Other values are left whole."""
    if value is None:
        return "undefined"
    if type(value) is int:  # which a bool is not
        return f"{value:,}"
    if not isinstance(value, float):
        return str(value)
    if digits < 0 and _suits_decimals(value):
        return f"{value:.{-digits}f}"
    digits = abs(digits)
    if 10**digits <= abs(value) < LARGEST_IN_FULL:
        return f"{value:,.0f}"
    return f"{value:z.{digits}g}"


def digits_for(values: Iterable[object], least: int = 4, spread: float | None = None) -> int:
    """The digits with which `figure` tells these numbers apart, as 1249.91 from 1249.94. Other values do not count.

    A difference as large as `spread` keeps two digits. By default that is the numbers' own range.
    """
    numbers = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    size = max(map(abs, numbers), default=0.0)
    if not size:
        return least
    if spread is None:
        spread = max(numbers) - min(numbers)
    if not size * 10.0**-MOST_DIGITS < spread < math.inf:
        return least
    shared = math.floor(math.log10(size)) - math.floor(math.log10(spread))
    return max(least, min(MOST_DIGITS, shared + SPREAD_DIGITS))


def figures(values: Sequence[object], least: int = 4, spread: float | None = None) -> list[str]:
    """Values that are read side by side, such as the ends of a range, with the digits that `digits_for` picks."""
    digits = digits_for(values, least, spread)
    return [figure(value, digits) for value in values]


def _suits_decimals(value: float) -> bool:
    """A short number such as 0.15, give or take rounding error, would only gain zeros."""
    if not SMALLEST_WITH_DECIMALS <= abs(value) < LARGEST_WITH_DECIMALS:
        return False
    return abs(value - round(value, 6)) > 1e-13


def columns(rows: Cells, left: int = 1, digits: int = 4) -> str:
    """Aligned text, with a rule under the first row. The first `left` columns align left. `digits` is for `figure`."""
    cells = [[_printable(figure(value, digits)) for value in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["─" * width for width in widths])
    return "\n".join(_aligned(row, widths, left) for row in cells)


def _aligned(row: list[str], widths: list[int], left: int) -> str:
    padded = []
    for index, cell in enumerate(row):
        room = " " * (widths[index] - width_of(cell))
        padded.append(cell + room if index < left else room + cell)
    return "  ".join(padded).rstrip()


def wrapped(text: str, width: int, most_lines: int) -> list[str]:
    """Lines of at most that width, in which a Chinese letter counts twice. What does not fit ends in an ellipsis."""
    lines = [""]
    for word in WORD.findall(_printable(" ".join(text.split()))):
        for piece in [word] if width_of(word.rstrip()) <= width else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    lines = [line.strip() for line in lines if line.strip()]
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [lines[most_lines - 1][:-1] + "…"]
    return lines


def told_apart(labels: Sequence[str], width: int, most_lines: int) -> list[list[str]]:
    """Each label, `wrapped`. Those that would be cut to the same words keep the parts in which they differ."""
    plain = [wrapped(label, width, most_lines) for label in labels]
    result = []
    for label, lines in zip(labels, plain, strict=True):
        twins = [other for other, cut in zip(labels, plain, strict=True) if cut == lines and other != label]
        forks = {_start_of_word(label, _shared_start(label, twin), width) for twin in twins}
        starts = [0, *sorted(forks - {0})[1 - most_lines :]]
        pieces = [wrapped(label[start:end], width, 1) for start, end in pairwise(starts)]
        last = wrapped(label[starts[-1] :], width, most_lines - len(pieces))
        result.append([line for piece in [*pieces, last] for line in piece])
    return result


def _shared_start(first: str, second: str) -> int:
    """Its length."""
    return len(list(takewhile(bool, map(str.__eq__, first, second))))


def _start_of_word(text: str, place: int, width: int) -> int:
    """Near enough before the place for both to be on one line."""
    earliest = max(0, place - width // 3)
    return text.rfind(" ", earliest, place) + 1 or earliest


def _printable(text: str) -> str:
    """A line break in a cell would tear the table, and an escape code would steer the terminal."""
    return "".join(filter(str.isprintable, text))


def width_of(text: str) -> int:
    """The columns that it takes in a terminal."""
    return sum(map(_letter_width, text))


def _letter_width(letter: str) -> int:
    if unicodedata.east_asian_width(letter) in ("W", "F"):
        return 2
    if unicodedata.combining(letter):
        return 0
    return 1


def percent(share: float) -> str:
    """Only a perfect score reads as 100%."""
    return figure(100 * share, digits_for([100 * share], least=3, spread=100 - 100 * share)) + "%"
