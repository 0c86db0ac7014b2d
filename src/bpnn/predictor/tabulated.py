"""`Features` in the form that the engine looks up: a pair of numbers for all of a column's ramps, or its label."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array
from bpnn.engine.kernels.scaling import find_pairs
from bpnn.engine.lookups import Ramps
from bpnn.predictor.features import Features, Numbers

JOINED = 1e-4  # of a ramp's width: how far rounding may leave its start from the end of the one before
MOST_LABELS = 256  # more would make each network's table larger than the network


class Table(NamedTuple):
    """Features of one raw column that are straight between the same knots, and flat beyond them."""

    source: int
    knots: Array
    values: Array  # (knots, features)
    places: Array  # of those, among all the features


class Tabulated:
    """`order` lists the features as a network then takes them: the tables', and then the `others`."""

    def __init__(self, features: Features, *, ramps: bool = True, labels: bool = False) -> None:
        self.tables = _ramp_tables(features.numbers) if ramps else []
        plain = np.setdiff1d(np.arange(len(features.numbers)), _places(self.tables))
        self.others = replace(features, numbers=features.numbers.take(plain))
        if labels:
            self.tables += _label_tables(features)
            self.others.lookups = [lookup for lookup in features.lookups if len(lookup.table) > MOST_LABELS]
        tabulated = _places(self.tables)
        self.order = np.concatenate([tabulated, np.setdiff1d(np.arange(features.width), tabulated)])
        self.width = 2 * len(self.tables) + self.others.width

        knots = [np.zeros(1), *(table.knots for table in self.tables)]
        inverses = [np.append(1 / np.diff(own), 0) for own in knots]
        self._knots = np.array([np.concatenate(knots), np.concatenate(inverses)])
        self._first_lines = np.cumsum([len(own) for own in knots], dtype=np.int64)
        self._sources = np.array([table.source for table in self.tables], np.int64)

    def __call__(self, raw: Array, dtype: DTypeLike) -> Array:
        rows = np.ascontiguousarray(raw, np.float64)
        result = np.empty((len(rows), self.width), dtype)
        if self.tables:
            lines = np.empty(len(rows), np.int64)
            find_pairs[result.dtype](rows, self._sources, self._first_lines, self._knots, lines, result)
        self.others.write(rows, result, 2 * len(self.tables))
        return result

    def back_propagate(self, raw: Array, X: Array, by_input: Array) -> Array:
        """From (rows, outputs, width) derivatives by the numbers in X, to those by the raw columns."""
        pairs = 2 * len(self.tables)
        fractions = X[:, 1:pairs:2]
        of_pairs = self._knots[1, X[:, :pairs:2].astype(np.intp)] * ((fractions > 0) & (fractions < 1))
        parts = [(self._sources, of_pairs, by_input[:, :, 1:pairs:2])]
        for sources, slopes in self.others.slopes(raw):
            parts.append((sources, slopes, by_input[:, :, pairs : pairs + len(sources)]))
            pairs += len(sources)
        gradient = np.zeros((*by_input.shape[:2], raw.shape[1]))
        for sources, slopes, own in parts:
            _add_by_source(gradient, sources, own * slopes[:, None])
        return gradient

    @property
    def ramps(self) -> Ramps:
        """For training, which takes no labels in this form."""
        heights = [(table.values[0], table.values[-1] - table.values[0]) for table in self.tables]
        counts = np.array([len(table.places) for table in self.tables], np.int64)
        return Ramps(counts, np.hstack([np.empty((2, 0)), *heights]))


def _add_by_source(total: Array, sources: Array, terms: Array) -> None:
    """Along the last axis. Most often each column is a source once, and in order."""
    if np.array_equal(sources, np.arange(total.shape[-1])):
        total += terms
    else:
        for index, source in enumerate(sources):
            total[..., source] += terms[..., index]


def _places(tables: list[Table]) -> Array:
    return np.array([place for table in tables for place in table.places], np.intp)


def _ramp_tables(numbers: Numbers) -> list[Table]:
    """One for each run of scaled numbers of which each begins to rise where the one before has stopped."""
    with np.errstate(all="ignore"):
        starts, ends = numbers.center + np.array([numbers.low, numbers.high]) / numbers.scale
        is_ramp = np.isfinite(ends - starts) & (starts < ends) & (numbers.softness == 0)
        meets = abs(starts[1:] - ends[:-1]) < JOINED * np.minimum((ends - starts)[1:], (ends - starts)[:-1])
    goes_on = meets & is_ramp[1:] & is_ramp[:-1] & (np.diff(numbers.source) == 0)
    tables = []
    for first, end in pairwise([0, *np.flatnonzero(~goes_on) + 1, len(numbers)]):
        if end - first > 1:
            run = np.arange(first, end)
            has_risen = np.tri(len(run) + 1, len(run), -1, bool)
            values = np.where(has_risen, numbers.high[run], numbers.low[run])
            tables.append(Table(numbers.source[first], np.append(starts[run], ends[end - 1]), values, run))
    return tables


def _label_tables(features: Features) -> list[Table]:
    """A label's code is a knot. An unseen one's is −1, and takes a gap's values."""
    tables = []
    start = features.width - sum(lookup.table.shape[1] for lookup in features.lookups)
    for lookup in features.lookups:
        count, width = lookup.table.shape
        if count <= MOST_LABELS:
            codes = np.arange(-1, count)
            tables.append(Table(lookup.source, codes.astype(float), lookup.table[codes], start + np.arange(width)))
        start += width
    return tables
