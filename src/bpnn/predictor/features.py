"""From raw column values to a network's inputs. All arithmetic is float64, so 1e9 ± 1 loses nothing."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array
from bpnn.data.frame import Matrix, blocks, dense
from bpnn.data.schema import Schema
from bpnn.engine.kernels.scaling import scale_columns
from bpnn.errors import BpnnError
from bpnn.messages import Message

MOST_CELLS = 2_000_000_000
FUNCTIONS = {"sin": np.sin, "log": np.log}
SLOPES = {"sin": np.cos, "log": np.reciprocal}


class Scaled(NamedTuple):
    """z = clip((x − center) · scale, low, high), then z / √(1 + softness · z²), and 0 for a gap.

    Narrow limits make it a ramp. Here and below, `source` is the place of a raw column.
    """

    source: int
    center: float
    scale: float
    low: float = -math.inf
    high: float = math.inf
    softness: float = 0.0


@dataclass
class Numbers:
    """Many scaled numbers at once. Each array is one field of `Scaled`."""

    source: Array
    center: Array
    scale: Array
    low: Array
    high: Array
    softness: Array  # the soft ones come first

    @classmethod
    def of(cls, entries: Sequence[Scaled]) -> Self:
        source, *others = np.array(entries, float).reshape(-1, len(Scaled._fields)).T.copy()
        return cls(source.astype(np.int64), *others)

    def __len__(self) -> int:
        return len(self.source)

    @cached_property
    def affine(self) -> bool:
        """Whether they are only shifted and scaled."""
        return bool(np.isinf([self.low, self.high]).all() and not self.softness.any())

    @cached_property
    def _for_kernel(self) -> tuple[Array, Array, int]:
        recipe = np.array([self.center, self.scale, self.low, self.high, self.softness], np.float64)
        return self.source.astype(np.int64), recipe, int(np.count_nonzero(self.softness))

    def __call__(self, raw: Array) -> Array:
        z = np.empty((len(raw), len(self)))
        self.write(raw, z)
        return z

    def slopes(self, raw: Array) -> Array:
        """By each one's own column. A gap has none."""
        z = (raw[:, self.source] - self.center) * self.scale
        growth = 1 + self.softness * z * z
        return np.where((self.low <= z) & (z <= self.high), self.scale / (growth * np.sqrt(growth)), 0)

    def take(self, entries: Array) -> Self:
        return type(self)(*(getattr(self, name)[entries] for name in Scaled._fields))

    def write(self, raw: Array, result: Array, start: int = 0) -> None:
        """Into its columns from `start` on."""
        rows = np.ascontiguousarray(raw, np.float64)
        scale_columns[result.dtype](rows, *self._for_kernel, np.empty(len(self.source)), result, start)


@dataclass
class Curved:
    """function(z · gain + shift), of scaled numbers z: logarithms, waves, or a calendar's cycles."""

    function: Literal["sin", "log"]
    numbers: Numbers
    gain: Array
    shift: Array

    def __call__(self, raw: Array) -> Array:
        return FUNCTIONS[self.function](self.numbers(raw) * self.gain + self.shift)

    def slopes(self, raw: Array) -> Array:
        return SLOPES[self.function](self.numbers(raw) * self.gain + self.shift) * self.gain * self.numbers.slopes(raw)


@dataclass
class Lookup:
    source: int
    table: Array  # (levels + 1, features); the last row serves unseen and missing labels


@dataclass
class Features:
    """In order: scaled numbers, curved ones, flags for gaps, and lookups of labels."""

    numbers: Numbers
    curved: list[Curved] = field(default_factory=list)
    gap_source: Array = field(default_factory=lambda: np.empty(0, np.int64))
    lookups: list[Lookup] = field(default_factory=list)

    @classmethod
    def nothing(cls, schema: Schema) -> Self:
        """A single feature that is always 0, since a network needs at least one input."""
        if schema.numbers:
            return cls(Numbers.of([Scaled(schema.numbers[0], center=0.0, scale=0.0)]))
        return cls(Numbers.of([]), lookups=[Lookup(0, np.zeros((len(schema.columns[0].levels) + 1, 1)))])

    @cached_property
    def sources(self) -> Array:
        """The raw column behind each feature."""
        curved = [block.numbers.source for block in self.curved]
        looked_up = [np.full(lookup.table.shape[1], lookup.source) for lookup in self.lookups]
        return np.concatenate([self.numbers.source, *curved, self.gap_source, *looked_up])

    @cached_property
    def width(self) -> int:
        return len(self.sources)

    @cached_property
    def only_numbers(self) -> bool:
        return self.width == len(self.numbers)

    @property
    def has_logarithms(self) -> bool:
        return any(block.function == "log" for block in self.curved)

    def directions(self, of_columns: Array) -> Array:
        """Each feature's, given each column's. Only scaled numbers follow their column's order."""
        return np.pad(of_columns[self.numbers.source], (0, self.width - len(self.numbers)))

    def __call__(self, raw: Array, dtype: DTypeLike = np.float64) -> Array:
        """The features of a dense block of raw values."""
        result = np.empty((len(raw), self.width), dtype)
        self.write(raw, result)
        return result

    def write(self, raw: Array, result: Array, start: int = 0) -> None:
        """Into its columns from `start` on."""
        self.numbers.write(raw, result, start)
        if not self.only_numbers:
            curved = [block(raw) for block in self.curved]
            gaps = [np.isnan(raw[:, self.gap_source])] if len(self.gap_source) else []
            looked_up = [lookup.table[raw[:, lookup.source].astype(np.intp)] for lookup in self.lookups]
            np.concatenate([*curved, *gaps, *looked_up], axis=1, out=result[:, start + len(self.numbers) :])

    def slopes(self, raw: Array) -> list[tuple[Array, Array]]:
        """For the numbers and then each curved block: their columns, and their derivatives by those."""
        return [
            (self.numbers.source, self.numbers.slopes(raw)),
            *((one.numbers.source, one.slopes(raw)) for one in self.curved),
        ]

    def of_all(self, raw: Matrix, dtype: DTypeLike) -> Array:
        """Any number of rows."""
        return by_blocks(self, self.width, raw, dtype)

    def names(self, schema: Schema) -> list[Message]:
        """What each feature is. Ramps bear their column's name."""
        names = [Message("feature.number", name=schema.names[index]) for index in self.numbers.source]
        for block in self.curved:
            names += _curved_names(block, schema)
        names += [Message("feature.gap", name=schema.names[index]) for index in self.gap_source]
        for lookup in self.lookups:
            names += _lookup_names(lookup, schema)
        return names


def by_blocks(encode: Callable[[Array, DTypeLike], Array], width: int, raw: Matrix, dtype: DTypeLike) -> Array:
    rows, columns = raw.shape
    if rows * width > MOST_CELLS:
        raise BpnnError(Message("model.too_many_cells", rows=rows, width=width, limit=MOST_CELLS))
    result = np.empty((rows, width), dtype)
    for block in blocks(rows, max(width, columns)):
        result[block] = encode(dense(raw[block]), dtype)
    return result


def _curved_names(block: Curved, schema: Schema) -> list[Message]:
    names = []
    for index, frequency in zip(block.numbers.source, block.numbers.scale * block.gain, strict=True):
        column = schema.columns[index]
        if column.kind == "date" and block.numbers.affine:
            names.append(Message("feature.cycle", name=column.name, days=2 * np.pi / frequency))
        else:
            names.append(Message("feature.curved", name=column.name, function=block.function))
    return names


def _lookup_names(lookup: Lookup, schema: Schema) -> list[Message]:
    column = schema.columns[lookup.source]
    levels = [*column.levels, Message("feature.no_label")]
    names = []
    for number, values in enumerate(lookup.table.T, 1):
        if (values < 0).any():  # a label's own unit is never negative
            names.append(Message("feature.mean_target", name=column.name, number=number))
        else:
            names.append(Message("feature.label", name=column.name, label=levels[values.argmax()]))
    return names
