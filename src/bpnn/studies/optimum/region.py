"""Where a search may go: ranges, and sums of inputs that must have a given total."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import label
from bpnn.data.schema import LARGEST, UNSEEN, Column, Schema
from bpnn.data.structure.relations import ROUNDING, Relation
from bpnn.data.structure.structure import describe_relation
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import find_columns, unknown
from bpnn.predictor.predictor import Predictor

LAST_BITS = 1e-12  # of a sum's terms: a smaller difference is rounding error
MOST_PASSES = 200  # over sums that share inputs, each of which disturbs the others

Ranges = Mapping[str, Sequence[object]]
CODED = (-1, 1)  # the range of a designed experiment's factor in coded units, which count nothing


@dataclass(frozen=True)
class Sum:
    weights: Array  # for each input
    total: float
    text: Message | str  # what the user knows it as
    of_logarithms: bool = False  # which makes it a product
    is_ceiling: bool = False  # then a smaller sum will do

    def _logged(self, rows: Array) -> Array:
        return np.log(np.where(self.weights != 0, np.maximum(rows, np.finfo(float).tiny), 1))

    def shortfall(self, rows: Array) -> Array:
        terms = self._logged(rows) if self.of_logarithms else rows
        missing = self.total - terms @ self.weights
        if self.is_ceiling:
            missing = np.minimum(missing, 0)
        sizes = abs(terms) + self.of_logarithms  # the logarithm of 1 has rounding errors too
        return np.where(abs(missing) > LAST_BITS * (sizes @ abs(self.weights)), missing, 0)

    def meet(self, rows: Array, low: Array, high: Array) -> Array:
        """The shortfall is shared out by range, again and again, among the inputs that still have room."""
        if self.of_logarithms:
            logs = replace(self, of_logarithms=False).meet(*map(self._logged, (rows, low, high)))
            return np.where(self.weights != 0, np.exp(logs).clip(low, high), rows)
        for _ in range(np.count_nonzero(self.weights)):
            missing = self.shortfall(rows)[:, None]
            has_room = np.where(missing * self.weights > 0, rows < high, rows > low)
            steps = np.sign(self.weights) * (high - low) * has_room
            effects = (steps @ self.weights)[:, None]
            if not (missing * effects).any():
                break
            rows = (rows + missing * steps / np.where(effects > 0, effects, 1)).clip(low, high)
        return rows


def meet_all(sums: list[Sum], rows: Array, low: Array, high: Array) -> Array:
    """By alternating projections. The bounds may differ from row to row, and a row that has no room still misses."""
    shortfalls = np.full(len(rows), np.inf)
    for _ in range(MOST_PASSES):
        for one in sums:
            rows = one.meet(rows, low, high)
        earlier = shortfalls
        shortfalls = sum((abs(one.shortfall(rows)) for one in sums), np.zeros(len(rows)))
        if ((shortfalls == 0) | (shortfalls >= earlier)).all():
            break
    return rows


@dataclass(frozen=True)
class Region:
    """A range of raw values for each input, and the totals that some of them add up to."""

    low: Array
    high: Array
    whole: Array  # marks the inputs that take only whole numbers
    sums: list[Sum]
    derived: list[int] = field(default_factory=list)  # inputs that a formula gives

    @classmethod
    def of(cls, predictor: Predictor, bounds: Ranges, fixed: Mapping[str, object], continuous: Sequence[str]) -> Self:
        """The measured ranges, relations and whole numbers, and every label, but for what the user says."""
        schema = predictor.schema
        low, high = _ranges(schema, bounds, fixed)
        whole = _whole_inputs(predictor, continuous)
        whole &= np.ceil(low) <= np.floor(high)  # if not, the user asked for a fraction
        relations = predictor.support.relations if predictor.support else []
        derived = [relation.members[-1] for relation in relations if relation.kind in ("linear", "product")]
        whole[derived] = False
        for relation in relations:
            if relation.kind == "mixture" and not _can_be_whole(relation, low, high, whole):
                whole[relation.members] = False
        region = cls(np.where(whole, np.ceil(low), low), np.where(whole, np.floor(high), high), whole, [], derived)
        for relation in relations:
            if relation.kind != "unknown":
                region = region._keeping(relation, schema)
        return region

    def _keeping(self, relation: Relation, schema: Schema) -> Self:
        members = relation.members
        weights = np.zeros(len(self.low))
        weights[members] = relation.weights
        text = describe_relation(relation, schema.names)
        kept = Sum(weights, relation.total, text, relation.kind == "product", relation.kind == "exclusive")
        size = 1 if kept.of_logarithms else abs(self.low * weights).sum()
        if (self.low == self.high)[members].all() and abs(kept.shortfall(self.low[None])[0]) <= ROUNDING * size:
            return self  # the user fixed every member, with rounded values
        least, most = self.low[members].sum(), self.high[members].sum()
        has_room = np.isclose(np.clip(relation.total, least, most), relation.total, rtol=LAST_BITS, atol=0)
        if relation.kind == "mixture" and not has_room:
            names = listed([schema.names[member] for member in members])
            raise BpnnError(Message("optimum.no_mixture", names=names, total=relation.total, least=least, most=most))
        return self.with_sum(kept)

    def with_sum(self, added: Sum) -> Self:
        return replace(self, sums=[*self.sums, added])

    def nearest(self, rows: Array) -> Array:
        """Each row, moved into the region. If the sums leave no room, it still misses them."""
        rows = np.where(self.whole, rows.round(), rows).clip(self.low, self.high)
        if not self.sums:
            return rows
        low = np.tile(self.low, (len(rows), 1))
        high = np.tile(self.high, (len(rows), 1))
        rows = meet_all(self.sums, rows, low, high)
        is_summed = np.any([one.weights for one in self.sums], axis=0)
        # Whole numbers are settled one at a time, and the inputs that are still free make up the difference.
        for index in np.flatnonzero(self.whole & is_summed):
            rows[:, index] = low[:, index] = high[:, index] = rows[:, index].round()
            rows = meet_all(self.sums, rows, low, high)
        return rows

    def completed(self, row: Array) -> Array:
        """The row with its derived inputs worked out anew from the others."""
        is_derived = np.isin(range(len(row)), self.derived)
        return meet_all(self.sums, row[None], *np.where(is_derived, [self.low, self.high], row)[:, None])[0]

    def spread(self, count: int, seed: int) -> Array:
        """A Latin hypercube, moved into the region."""
        steps = np.tile(np.linspace(0, 1, count), (len(self.low), 1))
        cube = np.random.default_rng(seed).permuted(steps, axis=1).T
        margin = 0.5 * self.whole  # so that rounding gives the ends their full share
        return self.nearest(self.low - margin + cube * (self.high - self.low + 2 * margin))

    def excludes(self, rows: Array) -> Array:
        """By the ranges alone."""
        return np.asarray(((rows < self.low) | (rows > self.high)).any(axis=1))


def _ranges(schema: Schema, bounds: Ranges, fixed: Mapping[str, object]) -> tuple[Array, Array]:
    low, high = schema.bounds.copy()
    high[schema.categories] = np.maximum(0, high[schema.categories] - 1)  # the last code stands for no label
    for name, (start, end) in bounds.items():
        index, column = _find(schema, name)
        if column.kind == "category":
            raise BpnnError(Message("optimum.labels_have_no_range", name=name))
        if start is not None:
            low[index] = _raw(column, start)
        if end is not None:
            high[index] = _raw(column, end)
        if low[index] > high[index]:
            raise BpnnError(Message("optimum.no_room", name=name, low=low[index], high=high[index]))
    bounded = {_find(schema, name)[0] for name in bounds}
    for name, value in fixed.items():
        index, column = _find(schema, name)
        if value is None:
            continue
        raw = _raw(column, value)
        if index in bounded and not low[index] <= raw <= high[index]:
            raise BpnnError(Message("optimum.fixed_out_of_bounds", name=name, value=str(value)))
        low[index] = high[index] = raw
    if not np.isfinite([low, high]).all():
        raise BpnnError(Message("optimum.no_ranges"))
    return low, high


def _whole_inputs(predictor: Predictor, continuous: Sequence[str]) -> Array:
    schema = predictor.schema
    whole = np.zeros(len(schema.columns), bool)
    if predictor.support:
        is_coded = (schema.bounds.T == CODED).all(axis=1)
        whole[schema.varying] = (predictor.support.whole & ~is_coded)[schema.varying]
    whole[schema.categories] = True
    for name in find_columns(continuous, schema.names):
        index, column = _find(schema, name)
        if column.kind == "category":
            raise BpnnError(Message("optimum.labels_have_no_range", name=name))
        whole[index] = False
    return whole


def _can_be_whole(mixture: Relation, low: Array, high: Array, whole: Array) -> bool:
    """Not if the user fixed a member at a fraction, and no other member can make that up."""
    others = [member for member in mixture.members if not whole[member]]
    rest = mixture.total - low[others].sum()
    return bool((low[others] < high[others]).any() or np.isclose(rest, round(rest), rtol=LAST_BITS))


def _find(schema: Schema, name: str) -> tuple[int, Column]:
    index = schema.names.index(find_columns([name], schema.names)[0])
    return index, schema.columns[index]


def _raw(column: Column, value: object) -> float:
    raw = column.parse(label(value))
    if column.kind == "category" and raw == UNSEEN:
        raise unknown(Message("noun.label_of", column=column.name), value, column.levels)
    if np.isnan(raw) or abs(raw) > LARGEST:
        raise BpnnError(Message("optimum.impossible_value", name=column.name, value=str(value)))
    return raw
