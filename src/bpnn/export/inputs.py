"""A model's inputs, with what an export must know to read a raw cell as `predict` does."""

from dataclasses import dataclass
from typing import Literal

from bpnn.data.schema import Column
from bpnn.names import loosely
from bpnn.tables.gaps import GAPS, GAPS_AMONG_LABELS
from bpnn.tables.hints import Hints, Style
from bpnn.tables.notation import NO_GUESSES

UNKNOWN = -1  # the row of a label that matches nothing. It is predicted as a gap is, and the caller is told


@dataclass(frozen=True, kw_only=True)
class NumberInput:
    """A date counts in days since 1970 by the local clock, and a time in hours since midnight."""

    name: str
    kind: Literal["number", "date", "time"]
    low: float
    high: float
    gap_codes: list[float]  # such as −999
    date_order: str | None  # of day, month and year, if the training table's dates needed one
    zone: str | None  # by whose clock a date counts
    reads_offsets: bool  # whether the offset from UTC that ends a text is heeded


@dataclass(frozen=True, kw_only=True)
class TextInput:
    """A cell is sought in `rows` as it is, then with single spaces, and then in lower case as well."""

    name: str
    levels: list[str]
    rows: dict[str, int]  # of a `Lookup`'s table, by spelling
    kind: Literal["category"] = "category"

    @property
    def gap_row(self) -> int:
        return len(self.levels)


Input = NumberInput | TextInput


def describe_input(column: Column, hints: Hints) -> Input:
    """`hints` are those by which the model reads new rows."""
    style = hints.known.get(column.name, Style(kind=column.kind))
    if column.kind == "category":
        return TextInput(name=column.name, levels=column.levels, rows=_rows_by_spelling(column, style, hints))
    return NumberInput(
        name=column.name,
        kind="time" if style.kind == "time" else column.kind,
        low=column.low,
        high=column.high,
        gap_codes=sorted(set(style.missing)),
        date_order=style.dates,
        zone=column.zone,
        reads_offsets=style.is_zoned,
    )


def gaps_among_numbers(hints: Hints) -> list[str]:
    """The words that stand for a missing number, in lower case."""
    return sorted(GAPS | _own_gap_marks(hints))


def _own_gap_marks(hints: Hints) -> set[str]:
    return set(map(loosely, hints.missing)) - {NO_GUESSES}


def _gaps_among_labels(hints: Hints) -> list[str]:
    guessed = {""} if NO_GUESSES in map(loosely, hints.missing) else GAPS_AMONG_LABELS
    return sorted(guessed | _own_gap_marks(hints))


def _rows_by_spelling(column: Column, style: Style, hints: Hints) -> dict[str, int]:
    """Each later kind of spelling overrules the earlier ones, so that NA is a gap beside the label Na."""
    gap_row = len(column.levels)

    def rows_of(labels: dict[str, str]) -> dict[str, int]:
        rows = {spelling: int(column.parse(label)) for spelling, label in labels.items()}
        return {spelling: row for spelling, row in rows.items() if 0 <= row < gap_row}

    loose = rows_of({text: text for text in map(loosely, column.spellings)})
    gaps = dict.fromkeys(_gaps_among_labels(hints), gap_row)
    exact = {level: row for row, level in enumerate(column.levels)}
    return loose | gaps | exact | rows_of(style.spellings)
