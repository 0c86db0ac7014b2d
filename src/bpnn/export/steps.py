"""A model as a short list of plain steps, and its inputs. Each format prints these, and knows nothing of training.

A step writes one named vector per row. Names are used again once their values are spent. `evaluate` says what each
step means, and every format must agree with it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.schema import Column
from bpnn.data.tables.hints import Hints, Style
from bpnn.data.tables.numbers import GAPS, GAPS_AMONG_LABELS, NO_GUESSES
from bpnn.engine.kernels.activations import LEAK
from bpnn.export.source_code import identifier
from bpnn.names import loosely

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
    rows: dict[str, int]  # of a `TableLookup`'s table, by spelling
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


@dataclass
class Take:
    """(x − center) · scale for some of the numeric inputs. A gap counts as `fill`."""

    out: str
    numbers: Array  # places among the numeric inputs
    fill: Array
    center: Array
    scale: Array


@dataclass
class Gaps:
    """1 where a numeric input is missing, else 0."""

    out: str
    numbers: Array


@dataclass
class TableLookup:
    """A label's row of the table. The last row serves missing and unknown labels."""

    out: str
    text: int  # its place among the text inputs
    table: Array


@dataclass
class Clip:
    """min(max(v, low), high)"""

    out: str
    source: str
    low: Array
    high: Array


@dataclass
class Squash:
    """v / √(1 + softness · v²)"""

    out: str
    source: str
    softness: Array


@dataclass
class Rescale:
    """v · scale + shift"""

    out: str
    source: str
    scale: Array
    shift: Array


@dataclass
class Affine:
    """v · weights + biases, with weights (inputs, units). `out` is never the source."""

    out: str
    source: str
    weights: Array
    biases: Array


@dataclass
class Apply:
    """A function of each entry: an activation, `square`, `sin` or `log`. For `softmax`, `out` is the source."""

    out: str
    source: str
    function: str


@dataclass
class Angle:
    """atan2(sine, cosine), entry by entry. The two are never both 0."""

    out: str
    sources: list[str]


@dataclass
class Join:
    """Several vectors, end to end."""

    out: str
    sources: list[str]


@dataclass
class Mix:
    """A weighted sum of vectors."""

    out: str
    sources: list[str]
    shares: list[float]


Step = Take | Gaps | TableLookup | Clip | Squash | Rescale | Affine | Apply | Angle | Join | Mix


class Flag(NamedTuple):
    """Of two classes, the `positive` one is predicted if its probability is at least the threshold."""

    positive: int
    threshold: float

    @property
    def negative(self) -> int:
        return 1 - self.positive


@dataclass(kw_only=True)
class Program:
    """The last step writes `y`: the targets, or the probabilities of the classes or labels.

    Before the first step, a format reads the raw cells as `columns` describe. An infinite number is a gap.
    """

    stem: str  # of its file
    columns: list[Input]
    gap_words: list[str]  # for a format that takes numbers as text
    targets: list[str]
    classes: list[Any]
    is_multilabel: bool  # then each target is predicted as 1 if its probability is over a half, and else as 0
    flag: Flag | None = None  # with none, the likeliest class is predicted
    steps: list[Step] = field(default_factory=list)
    widths: list[int] = field(default_factory=list)  # of what each step writes

    @property
    def name(self) -> str:
        return identifier(self.stem)

    @cached_property
    def numbers(self) -> list[NumberInput]:
        """The numeric inputs, dates and times among them."""
        return [column for column in self.columns if isinstance(column, NumberInput)]

    @cached_property
    def texts(self) -> list[TextInput]:
        """The text inputs."""
        return [column for column in self.columns if isinstance(column, TextInput)]

    @property
    def size(self) -> int:
        """The number of weights, with those in the labels' tables."""
        in_layers = sum(step.weights.size for step in self.steps if isinstance(step, Affine))
        in_tables = sum(step.table.size for step in self.steps if isinstance(step, TableLookup))
        return in_layers + in_tables

    @property
    def cells(self) -> int:
        """How many values one row takes: its inputs, and all that the steps write."""
        return len(self.columns) + sum(self.widths)


def _logistic(v: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(v / 2)  # which, unlike the usual form, cannot overflow


def _softmax(v: Array) -> Array:
    grown = np.exp(v - v.max(axis=1, keepdims=True))
    return grown / grown.sum(axis=1, keepdims=True)


FUNCTIONS: dict[str, Callable[[Array], Array]] = {
    "logistic": _logistic,
    "tanh": np.tanh,
    "relu": lambda v: np.maximum(v, 0),
    "leaky_relu": lambda v: np.maximum(v, LEAK * v),
    "silu": lambda v: v * _logistic(v),
    "softmax": _softmax,
    "square": np.square,
    "exp": np.exp,
    "sin": np.sin,
    "log": np.log,
}


def evaluate(program: Program, numbers: Array, rows: Array) -> list[Array]:
    """What each step writes, as (rows, width). The last is the model's answer.

    `numbers` is (rows, numeric inputs), with NaN for a gap. `rows` is (rows, text inputs), with
    each label's row of its tables.
    """
    vectors: dict[str, Array] = {}
    written = []
    for step in program.steps:
        vectors[step.out] = _run(step, vectors, numbers, rows)
        written.append(vectors[step.out])
    return written


def _run(step: Step, vectors: Mapping[str, Array], numbers: Array, rows: Array) -> Array:
    match step:
        case Take():
            x = numbers[:, step.numbers]
            filled = np.where(np.isnan(x), step.fill, x)
            return (filled - step.center) * step.scale
        case Gaps():
            return np.isnan(numbers[:, step.numbers]).astype(float)
        case TableLookup():
            return step.table[rows[:, step.text]]
        case Clip():
            return np.clip(vectors[step.source], step.low, step.high)
        case Squash():
            v = vectors[step.source]
            return v / np.sqrt(1 + step.softness * v**2)
        case Rescale():
            return vectors[step.source] * step.scale + step.shift
        case Affine():
            return vectors[step.source] @ step.weights + step.biases
        case Apply():
            return FUNCTIONS[step.function](vectors[step.source])
        case Angle():
            return np.arctan2(*(vectors[source] for source in step.sources))
        case Join():
            return np.hstack([vectors[source] for source in step.sources])
        case Mix():
            terms = [share * vectors[source] for source, share in zip(step.sources, step.shares, strict=True)]
            return np.sum(terms, axis=0)
