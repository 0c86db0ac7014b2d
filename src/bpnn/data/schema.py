"""The input columns that a model knows, how its table was read, and how a new table is matched to both."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self
from zoneinfo import ZoneInfo

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import (
    MICROSECONDS_A_DAY,
    Frame,
    Matrix,
    TableLike,
    blocks,
    columns_of_records,
    dense,
    in_zone,
    is_by_name,
    is_records,
    label,
)
from bpnn.data.tables.hints import Hints, Style
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.messages import Message, listed
from bpnn.names import TRUTHS, find_columns, loosely, place_of

if TYPE_CHECKING:
    from bpnn.data.tables.table import Table

ColumnChoice = str | int | Sequence[str] | Sequence[int] | Sequence[bool] | Array  # names, indices from 0 or a mask

LARGEST = 1e150  # its square is still finite
SECONDS_A_DAY = 86_400
UNSEEN = -1  # a label that training never met. As an index it picks a table's last row, as a gap does
YES_AND_NO = [("0", "1"), ("false", "true"), ("no", "yes"), ("n", "y"), ("否", "是")]
_ENDS_IN_OFFSET = re.compile(r":\d\d(\.\d+)?(Z|[-+][\d:]+)$")


@dataclass
class Column:
    """One input. In raw values, a category is its index in `levels`, `len(levels)` if missing, or `UNSEEN`."""

    name: str
    kind: Literal["number", "category", "date"]
    low: float = 0.0
    high: float = 0.0
    has_gaps: bool = False
    levels: list[str] = field(default_factory=list)  # the commonest first
    is_empty: bool = False  # whether training saw only gaps, and so not what kind it is
    zone: str | None = None  # by whose clock its dates are read, if they had one. With none, each is by its own

    def widened(self, margin: float) -> tuple[float, float]:
        """Its range, with that share of it added at each end."""
        extra = margin * (self.high - self.low)
        return self.low - extra, self.high + extra

    @cached_property
    def _codes(self) -> dict[str, int]:
        exact = {level: code for code, level in enumerate(self.levels)}
        loose = {loosely(level): code for level, code in reversed(exact.items())}  # the commonest spelling wins
        # Booleans arrive as numbers or as "true", where the table may have had "yes".
        truths = {}
        for no, yes in YES_AND_NO:
            if no in loose and yes in loose:
                truths = {
                    word: loose[label] for pair in YES_AND_NO for word, label in zip(pair, (no, yes), strict=True)
                }
        alone = {digit: loose[word] for word, digit in TRUTHS.items() if word in loose}
        return truths | alone | loose | exact

    @property
    def spellings(self) -> list[str]:
        """All the texts that stand for one of its labels."""
        return list(self._codes)

    def _by_own_clock(self, days: Array, zone: str, own_zone: str) -> Array:
        """A training table with one offset from UTC does not tell whether its clocks ever change."""
        moved = in_zone(days, zone, own_zone)
        if own_zone.startswith("Etc/") and np.isclose(abs(moved - days), 1 / 24).any():
            warnings.warn(BpnnWarning(Message("note.clock_change", name=self.name)), stacklevel=2)
        return moved

    def raw(self, values: Array, levels: list[str] | None, zone: str | None = None) -> Array:
        """Raw values, from a frame's column of any kind."""
        if zone and self.zone and zone != self.zone:
            return self._by_own_clock(values, zone, self.zone)
        if self.kind != "category" and levels is None:
            return values
        if self.is_empty:
            return np.full(len(values), np.nan)
        indices, texts = _as_text(values, levels)
        gap = len(self.levels) if self.kind == "category" else np.nan
        return np.array([*map(self.parse, texts), gap])[indices]

    def parse(self, text: str) -> float:
        """The raw value of one cell."""
        if self.kind == "category":
            spellings = (text, text.strip(), loosely(text))
            return next((self._codes[spelling] for spelling in spellings if spelling in self._codes), UNSEEN)
        try:
            if self.kind == "date":
                return np.datetime64(self._on_its_clock(text), "us").astype(float) / MICROSECONDS_A_DAY
            return float(TRUTHS.get(loosely(text), text))
        except ValueError:
            kind = Message(f"kind.{self.kind}")
            raise BpnnError(Message("data.kind_changed", name=self.name, kind=kind, text=text)) from None

    def _on_its_clock(self, text: str) -> str:
        """An ISO date, without any offset from UTC."""
        if not _ENDS_IN_OFFSET.search(text):
            return text
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(ZoneInfo(self.zone)) if self.zone else moment).replace(tzinfo=None).isoformat()

    def show(self, value: float) -> str | float | None:
        """A raw value as the user would write it."""
        if np.isnan(value):
            return None
        if self.kind == "category":
            return self.levels[int(value)] if 0 <= value < len(self.levels) else None
        if self.kind == "date":
            return str(np.datetime64(round(value * SECONDS_A_DAY), "s")).removesuffix("T00:00:00")
        return float(value)


@dataclass
class Schema:
    """`named` says whether the training table named its columns. If not, new ones go by position."""

    columns: list[Column]
    named: bool

    @classmethod
    def learn(cls, frame: Frame, categorical: ColumnChoice | None = None) -> Self:
        """Text columns are categories, and so are the `categorical` ones."""
        names = [frame.name_of(index) for index in range(frame.width)]
        low, high, has_gaps = _survey(frame)
        are_empty = np.isnan(low)
        low, high = np.nan_to_num([low, high])
        refuse_huge(np.fmax(-low, high), names)
        categories = positions(categorical, names) | frame.levels.keys()
        columns = []
        for index, name in enumerate(names):
            column = Column(name, "number", float(low[index]), float(high[index]), bool(has_gaps[index]))
            if index in categories:
                levels = _levels_by_count(frame, index)
                column = Column(name, "category", 0, len(levels), column.has_gaps, levels)
            elif index in frame.dates:
                column.kind, column.zone = "date", frame.dates[index]
            else:
                column.is_empty = bool(are_empty[index])
            columns.append(column)
        return cls(columns, named=frame.names is not None)

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def categories(self) -> list[int]:
        """The places of the columns of labels."""
        return [index for index, column in enumerate(self.columns) if column.kind == "category"]

    @cached_property
    def numbers(self) -> list[int]:
        """The places of the others: numbers and dates."""
        return [index for index, column in enumerate(self.columns) if column.kind != "category"]

    @cached_property
    def varying(self) -> list[int]:
        """The places of the numbers and dates that took more than one value."""
        return [index for index in self.numbers if self.columns[index].low < self.columns[index].high]

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest raw values, (2, columns)."""
        return np.array([(column.low, column.high) for column in self.columns], float).T

    @cached_property
    def blank_row(self) -> Array:
        """The raw values of a row of gaps."""
        return np.array([len(column.levels) if column.kind == "category" else np.nan for column in self.columns], float)

    def check_width(self, frame: Frame) -> None:
        if frame.width != len(self.columns):
            names = listed(self.names, 20)
            raise BpnnError(Message("data.wrong_width", given=frame.width, needed=len(self.columns), names=names))

    def completed(self, table: TableLike) -> TableLike:
        """Rows that are dicts as columns. Alone or among others, a row may lack only keys that had gaps in training."""
        if is_by_name(table) and all(np.ndim(cell) == 0 for cell in table.values()):
            table = [table]
        if not is_records(table):
            return table
        columns = columns_of_records(table)
        if not self.named:
            return columns
        for keys in set(map(frozenset, table)):
            for column in self.columns:
                if not column.has_gaps and column.name not in keys:
                    _find(column.name, list(map(str, keys)))
        given = {loosely(str(key)) for key in columns}
        return columns | {name: np.full(len(table), None) for name in self.names if loosely(name) not in given}

    def warn_of_unseen_labels(self, raw: Matrix, but: int | None = None) -> None:
        """They are predicted as gaps are, which a caller who gets only numbers could not tell."""
        unseen = [self.names[index] for index in self.categories if index != but and (raw[:, index] == UNSEEN).any()]
        if unseen:
            warnings.warn(BpnnWarning(Message("data.unseen_labels", names=listed(unseen))), stacklevel=4)

    def raw(self, table: TableLike) -> Matrix:
        """The table's raw values in this schema's order. Columns go by name where both sides have names."""
        frame = Frame.of(self.completed(table))
        if self.named and frame.names is not None and frame.names != self.names:
            sources = [_find(name, frame.names) for name in self.names]
        else:
            self.check_width(frame)
            if not (self.categories or frame.levels or frame.dates):
                return frame.values
            sources = list(range(len(self.columns)))
        result = np.empty((len(frame), len(sources)), order="F")
        for index, source in enumerate(sources):
            cells = frame.column(source)
            result[:, index] = self.columns[index].raw(cells, frame.levels.get(source), frame.dates.get(source))
        return result

    def outside(self, raw: Array) -> Array:
        """Which cells lie outside the training range, or hold a label that training never saw, or lack one anew."""
        low, high = self.bounds
        had_gaps = np.array([column.has_gaps for column in self.columns])
        return (raw < low) | (raw > high) | ((raw == self.blank_row) & ~had_gaps)

    def is_in_range(self, raw: Array) -> Array:
        """Which rows have no number or date beyond its measured range."""
        low, high = self.bounds[:, self.varying]
        return ~((raw[:, self.varying] < low) | (raw[:, self.varying] > high)).any(axis=1)

    def unknown(self, raw: Array) -> Array:
        """Which cells tell a model nothing: gaps, and labels that training never saw."""
        result = np.isnan(raw)
        codes = raw[:, self.categories]
        result[:, self.categories] = (codes == UNSEEN) | (codes == self.blank_row[self.categories])
        return result


def refuse_huge(raw: Array, names: list[str]) -> None:
    """The last axis of `raw` runs over the named columns."""
    huge = abs(raw) > LARGEST
    if np.count_nonzero(huge):
        raise BpnnError(Message("data.huge", name=names[np.nonzero(huge)[-1][0]]))


def _survey(frame: Frame) -> tuple[Array, Array, Array]:
    """Each column's lowest and highest value, which are NaN if it is empty, and whether it has gaps."""
    low = high = np.full(frame.width, np.nan)
    has_gaps = np.zeros(frame.width, bool)
    for rows in blocks(len(frame), frame.width):
        block = dense(frame.values[rows])
        low = np.fmin(low, np.fmin.reduce(block))
        high = np.fmax(high, np.fmax.reduce(block))
        has_gaps |= np.isnan(block).any(axis=0)
    return low, high, has_gaps


def _as_text(values: Array, levels: list[str] | None) -> tuple[Array, list[str]]:
    """Each cell's index in the levels, or their count for a gap; and the levels."""
    if levels is not None:
        return np.where(np.isnan(values), len(levels), values).astype(np.intp), levels
    distinct, indices = np.unique(values, return_inverse=True)
    return indices, [label(value) for value in distinct[~np.isnan(distinct)]]


def _levels_by_count(frame: Frame, index: int) -> list[str]:
    indices, levels = _as_text(frame.column(index), frame.levels.get(index))
    counts = np.bincount(indices, minlength=len(levels) + 1)[:-1]
    return [levels[code] for code in np.argsort(-counts, kind="stable") if counts[code]]


def positions(choice: ColumnChoice | None, names: list[str]) -> set[int]:
    """scikit-learn's ways to name categorical features."""
    if choice is None or (isinstance(choice, str) and choice == "from_dtype"):
        return set()
    wanted = np.atleast_1d(choice)
    if wanted.dtype.kind not in "biu":
        return {names.index(name) for name in find_columns(wanted, names)}
    try:
        return set(np.arange(len(names))[wanted].tolist())
    except IndexError:
        raise BpnnError(Message("data.bad_categorical", count=len(names))) from None


def _find(name: str, names: list[str]) -> int:
    try:
        return place_of(name, names, "column")
    except BpnnError as error:
        raise BpnnError(Message("data.lacks_input", hint=error.message)) from None


@dataclass
class Reading:
    columns: list[str]  # all the table's headings, in order
    styles: dict[str, Style]  # of the columns that were not empty
    gaps: dict[str, int] = field(default_factory=dict)  # how many cells of each used column were missing, if known
    missing: list[str] = field(default_factory=list)  # the user's own marks for a gap

    @classmethod
    def of_table(cls, table: "Table", used: Collection[str], hints: Hints) -> Self:
        """`used` are the inputs and the targets. Of any other column, only the heading is kept."""
        styles = {name: Style(kind="id" if style.kind == "id" else "ignored") for name, style in table.styles.items()}
        for name in used:
            style = table.styles[name]
            # A counter that is learned from is a number like any other.
            styles[name] = replace(style, kind="number") if style.kind == "id" else style
        gaps = {name: table.frame[name].null_count() for name in used}
        return cls(table.cells.columns, styles, gaps, list(hints.missing))

    @classmethod
    def of_schema(cls, schema: Schema, targets: list[str]) -> Self:
        """For a model whose rows never passed through the reader."""
        return cls(
            schema.names + targets,
            {column.name: Style(kind=column.kind, is_zoned=bool(column.zone)) for column in schema.columns},
        )

    @property
    def changed_cells(self) -> bool:
        """Whether it did more than cast, as in taking −9999 for a gap. Then even a frame must be read."""
        return any(
            style.parsed or style.missing or style.spellings or style.kind in ("date", "time")
            for style in self.styles.values()
        )

    def without_parsing(self, frame: Frame, schema: Schema) -> Frame | None:
        """The frame as the reader would give it, if its inputs are numbers, dates and words. None if any is not."""
        names = frame.names or []
        if not set(schema.names) <= set(names):
            return None
        result = replace(frame, values=dense(frame.values).copy(), levels=dict(frame.levels))
        for column in schema.columns:
            index, style = names.index(column.name), self.styles.get(column.name, Style(kind="ignored"))
            values = result.values[:, index]
            if index in frame.levels:
                result.levels[index] = labels = [style.spellings.get(text, text) for text in frame.levels[index]]
                is_plain = style.kind == "category" and all(map(self._is_word, set(labels) - set(column.levels)))
            else:
                is_plain = style.kind == ("date" if index in frame.dates else "number") or all(np.isnan(values))
                values[np.isinf(values) | np.isin(values, style.missing)] = np.nan
            if not is_plain:
                return None
        return result

    def _is_word(self, text: str) -> bool:
        """Which the reader leaves as it is, unlike a mark for a gap or 3.0 for 3."""
        from bpnn.data.tables.numbers import GAPS_AMONG_LABELS

        return text[:1].isalpha() and loosely(text) not in {*GAPS_AMONG_LABELS, *map(loosely, self.missing)}

    def hints(self, given: Hints, inputs: list[str], targets: list[str], *, with_targets: bool = False) -> Hints:
        """How to read the inputs of new rows, and their targets if asked. What the user has `given` comes first."""
        wanted = {*inputs, *targets} if with_targets else set(inputs)
        known = {name: style if name in wanted else Style(kind="ignored") for name, style in self.styles.items()}
        without_targets = [name for name in self.columns if name not in targets]
        return replace(
            given,
            missing=(*given.missing, *self.missing),
            known=known,
            unnamed=(tuple(self.columns), tuple(without_targets), tuple(inputs)),
        )
