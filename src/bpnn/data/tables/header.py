"""The column names in the rows above the first sample. Those may be numbers, such as years."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise

from bpnn.data.tables.row_fit import Cells, Row, UsualRow, filled_cells, kind_of
from bpnn.messages import Message, listed

FEWEST_NARROW_HEADINGS = 3  # two cells may well be a label and its value

_UNIT = re.compile(
    r"[(\[（].*[)\]）]|.*[/°%‰℃²³^$€].*|-|deg\w*|[kmcdnµμgh]?(m|g|s|l|pa|n|j|w|wh|v|a|hz|mol|bar|t)\d?"
    r"|units?|years?|yrs?|days?|hours?|min|sec|h|k|c|f|ppm|ppb|rpm|psi|db|ft|in|lbs?|usd|eur|单位|[元个天吨米]",
    re.IGNORECASE,
)
_POLARS_PATTERN = re.compile(r"\*|\^.*\$")

# A short run could be chance, so it needs more signs than a long one.
SHORT_RUN = 3
LONG_RUN = 6
SURE_RUN = 12
MOST_ROWS_OF_HEADINGS = 3  # as in nanometres, wave numbers and channels
SAMPLES_COMPARED = 5
FAR_OFF = 10  # times the samples' values

_NUMBER = re.compile(r"-?\d+([.,]\d*)?([eE][-+]?\d+)?")


@dataclass(frozen=True, kw_only=True)
class Header:
    """What the rows above the samples say."""

    cells: Cells | None  # the header's row as it was written, or None if there is no header
    line: int | None = None  # of that row
    names: Sequence[str | None]  # for each column; None where it has none
    notes: list[Message] = field(default_factory=list)


def read_header(above: list[Row], lines: list[int], usual: UsualRow) -> Header:
    """The last wide row above the samples names the columns, unless the row just over it has a say."""
    wide = [index for index, row in enumerate(above) if usual.is_wide(row)]
    if not wide and above and _names_first_columns(above[-1]):
        wide = [len(above) - 1]
    if not wide:
        notes = [Message("read.title", lines=listed(lines))] if lines else []
        return Header(cells=None, names=[None] * len(usual.kinds), notes=notes)
    last = wide[-1]
    lower = above[last].cells
    if last > 0 and lines[last - 1] + 1 == lines[last]:
        upper = above[last - 1].cells
        if last - 1 in wide and _only_annotates(lower, upper):
            return one_row_header(upper, lines[last - 1], lines)
        if _are_groups(upper, lower):
            return _two_row_header(upper, lower, lines[last], lines)
    return one_row_header(lower, lines[last], lines)


def _names_first_columns(row: Row) -> bool:
    """Whether a narrow row is an unbroken run of headings. Work beside a table may be wider than the table is."""
    is_unbroken = all(row.cells[row.first_column : row.first_column + row.filled])
    return row.filled >= FEWEST_NARROW_HEADINGS and is_unbroken and not row.fits


def is_units(cells: Cells) -> bool:
    """Whether half of a row's cells, or more, look like units."""
    words = filled_cells(cells)
    n_units = sum(bool(_UNIT.fullmatch(word)) for word in words)
    return n_units > 0 and 2 * n_units >= len(words)


def _only_annotates(lower: Cells, upper: Cells) -> bool:
    """Whether the upper row has the names, and the lower one just their units, numbers or a second comment."""
    headings = filled_cells(upper)
    subheadings = filled_cells(lower)
    if len(headings) < len(subheadings) or any(kind_of(cell) not in ("word", "gap") for cell in headings):
        return False
    are_comments = headings[0].startswith("#") and subheadings[0].startswith("#")
    are_numbers = 2 * sum(kind_of(cell) == "number" for cell in subheadings) > len(subheadings)
    return are_comments or are_numbers or is_units(lower)


def _are_groups(upper: Cells, lower: Cells) -> bool:
    """Whether the upper row is needed to name the columns, since the lower one repeats itself or has blanks."""
    if len(filled_cells(upper)) < 2:
        return False
    subheadings = filled_cells(lower)
    has_repeats = len(set(subheadings)) < len(subheadings)
    fills_blanks = any(heading and not subheading for heading, subheading in zip(upper, lower, strict=True))
    return has_repeats or fills_blanks


def one_row_header(cells: Cells, line: int, lines: list[int]) -> Header:
    """The header on this `line`, which is one of the `lines` above the samples."""
    return Header(cells=cells, line=line, names=_none_if_blank(cells), notes=_skipped_notes(lines, used=[line]))


def _two_row_header(upper: Cells, lower: Cells, lower_line: int, lines: list[int]) -> Header:
    upper_line = lower_line - 1
    notes = [Message("read.two_header_rows", upper=upper_line, lower=lower_line)]
    notes += _skipped_notes(lines, used=[upper_line, lower_line])
    return Header(cells=lower, line=lower_line, names=_none_if_blank(_join_headings(upper, lower)), notes=notes)


def _join_headings(upper: Cells, lower: Cells) -> list[str | None]:
    names = []
    group = None
    for heading, subheading in zip(upper, lower, strict=True):
        group = heading or group  # a merged cell fills only its first column
        if not subheading:
            names.append(heading)
        elif not group or group == subheading:
            names.append(subheading)
        else:
            names.append(f"{group} {subheading}")
    return names


def _none_if_blank(names: Sequence[str | None]) -> list[str | None]:
    return [name if name and name.strip() else None for name in names]


def _skipped_notes(lines: list[int], used: list[int]) -> list[Message]:
    skipped = [line for line in lines if line not in used]
    if not skipped:
        return []
    return [Message("read.titles_or_units", lines=listed(skipped))]


def unique_names(names: Sequence[str | None]) -> list[str]:
    """Tidies the spacing, names a blank by its position, and numbers repeats."""
    taken: dict[str, None] = {}  # a set that keeps its order
    for position, name in enumerate(names, 1):
        stem = _tidy_name(name or "", position)
        candidate = stem
        repeat = 1
        while candidate in taken:
            repeat += 1
            candidate = f"{stem}_{repeat}"
        taken[candidate] = None
    return list(taken)


def _tidy_name(name: str, position: int) -> str:
    name = " ".join(name.split())
    if not name:
        return f"column_{position}"
    if position == 1 and re.match(r"#\w", name):  # a header written as a comment
        return name[1:]
    if _POLARS_PATTERN.fullmatch(name):  # which polars would take for a choice of columns
        return name + " "
    return name


class _Spacing(IntEnum):
    NONE = 0
    ONE_WAY = 1
    EVEN = 2


def is_row_of_headings(row: Row, below: list[Row], *, has_header_above: bool) -> bool:
    """Its numbers are in an order that the samples' are not in, or are in order and dwarf theirs."""
    numbers = _numbers(row.cells)
    spacing = _spacing(numbers)
    if spacing == _Spacing.NONE:
        return False
    later = below[MOST_ROWS_OF_HEADINGS - 1 :] or below[-1:]
    samples = [_numbers(other.cells) for other in later[:SAMPLES_COMPARED]]
    if len(numbers) >= LONG_RUN and _dwarfs(numbers, samples):
        return True
    if any(_spacing(sample) >= spacing for sample in samples):
        return False
    if has_header_above:
        return len(numbers) >= SURE_RUN and all(_spacing(sample) == _Spacing.NONE for sample in samples)
    return _is_beyond_chance(numbers, spacing, beside_words=row.misfits > 0)


def _is_beyond_chance(numbers: list[float], spacing: _Spacing, *, beside_words: bool) -> bool:
    is_even = spacing == _Spacing.EVEN
    is_long = len(numbers) >= LONG_RUN
    if beside_words:
        return is_even or is_long
    counts_from_zero = is_even and numbers[:2] == [0, 1]
    return counts_from_zero or (is_even and is_long) or len(numbers) >= SURE_RUN


def _numbers(cells: Cells) -> list[float]:
    return [float(cell.replace(",", ".")) for cell in cells if cell and _NUMBER.fullmatch(cell.strip())]


def _spacing(numbers: list[float]) -> _Spacing:
    if len(numbers) < SHORT_RUN:
        return _Spacing.NONE
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    if min(steps) <= 0 <= max(steps):
        return _Spacing.NONE
    return _Spacing.EVEN if len(steps) == 1 else _Spacing.ONE_WAY


def _dwarfs(numbers: list[float], samples: list[list[float]]) -> bool:
    middles = [_middle_size(sample) for sample in samples if sample]
    return len(middles) > 1 and _middle_size(numbers) > FAR_OFF * max(middles) > 0


def _middle_size(numbers: list[float]) -> float:
    return sorted(map(abs, numbers))[len(numbers) // 2]
