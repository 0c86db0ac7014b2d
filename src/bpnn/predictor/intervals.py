"""How far off a prediction may be, also where a row lacks inputs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import Matrix, blocks, dense
from bpnn.data.schema import Schema
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.support import Support

USUAL_COVERAGE = 0.9
RESIDUAL_STEP = 1.01  # the ratio between the sizes to which residuals are rounded
FARTHEST = 1000  # ranges beyond the data, from which an interval grows no more

ROWS_FOR_GAP_EFFECTS = 256
MAIN_SHARE = 0.1  # of the predictions' variance; inputs that carry so much are main ones


@dataclass
class Growth:
    """How intervals widen beyond the measured range. Arrays are (2, inputs, outputs), for below it and above it."""

    source: Array
    slopes: Array  # that the model may fail to follow
    bends: Array  # how fast the slope may change

    def widened(self, half_widths: Array, schema: Schema, raw: Array, coverage: float) -> Array:
        """One range out, they have doubled, as a fitted line's do on ten rows. What the slope may do is added."""
        low, high = schema.bounds[:, self.source]
        x = raw[:, self.source]
        if not ((x < low) | (x > high)).any():
            return half_widths
        beyond = np.nan_to_num([low - x, x - high]).clip(0, FARTHEST * (high - low))
        of_slopes = np.einsum("eri,eio->ro", beyond, self.slopes)
        of_bends = np.einsum("eri,eri,eio->ro", beyond, beyond, self.bends) / 2
        in_ranges = (beyond / (high - low)).max(axis=(0, 2))[:, None]
        return half_widths * (1 + in_ranges) + _normal_quantile(coverage) * (of_slopes + of_bends)


@dataclass
class NewGroups:
    """The residuals on groups that the model had not seen, for rows whose label in the `source` column is new."""

    source: int
    residuals: Array  # as in `Intervals`


@dataclass
class Zone:
    """A box of some inputs, in which a few rows had an extreme target."""

    source: Array
    low: Array
    high: Array
    target: int
    half_width: float

    def holds(self, raw: Array) -> Array:
        x = raw[:, self.source]
        return np.asarray(((self.low <= x) & (x <= self.high)).all(axis=1))


@dataclass
class Intervals:
    """Conformal intervals: held-out residuals on the networks' scale, each divided by the `spread` expected there.

    They hold for rows like the training rows. The other fields widen them for rows that are not.
    """

    residuals: Array  # (rows, outputs), each column sorted. That of a target with fewer rows ends in NaN
    spread: BaseLearner | None = None  # with none, every interval has the same width
    growth: Growth | None = None
    new_groups: NewGroups | None = None
    zones: list[Zone] = field(default_factory=list)

    def rounded(self) -> Self:
        """Exact residuals around a constant prediction would give the training targets back."""
        with np.errstate(divide="ignore"):
            steps = np.floor(np.log(self.residuals) / np.log(RESIDUAL_STEP))
        return replace(self, residuals=RESIDUAL_STEP ** (steps + 0.5))

    @cached_property
    def _counts(self) -> Array:
        return np.count_nonzero(~np.isnan(self.residuals), axis=0)

    def supports(self, coverage: float) -> bool:
        return bool((_ranks(self._counts, coverage) <= self._counts).all())

    def _usual(self, coverage: float) -> Array:
        """For each output. If the residuals are too few for the coverage, it is their largest."""
        return self.residuals[
            np.minimum(_ranks(self._counts, coverage), self._counts) - 1, np.arange(len(self._counts))
        ]

    def half_width(self, schema: Schema, raw: Array, coverage: float) -> Array:
        """(rows, outputs) on the networks' scale, for a dense block of raw values."""
        if not self.supports(coverage):
            rows = int(self._counts.min())
            raise BpnnError(Message("model.coverage_too_high", rows=rows, most=rows * 1000 // (rows + 1) / 1000))
        half = self._usual(coverage) * (self.spread(raw) if self.spread else np.ones((len(raw), 1)))
        if self.new_groups:
            is_new = schema.unknown(raw)[:, self.new_groups.source]
            half[is_new] = np.fmax(half[is_new], Intervals(self.new_groups.residuals)._usual(coverage))
        for zone in self.zones:
            half[zone.holds(raw), zone.target] += zone.half_width
        return self.growth.widened(half, schema, raw, coverage) if self.growth else half

    def widened(self, half_widths: Array, gap_variances: Array, lack_main: Array, coverage: float) -> Array:
        """For rows with gaps, of which some `lack_main` inputs.

        A half-width above the usual one may allow for the gaps already, and is not added to. One below it
        cannot be trusted without the main inputs, which tell whether the row is a quiet one.
        """
        usual = self._usual(coverage)
        of_noise = np.where(lack_main[:, None], usual, np.minimum(half_widths, usual))
        of_gaps = _normal_quantile(coverage) * np.sqrt(gap_variances)
        return np.maximum(half_widths, np.hypot(of_noise, of_gaps))


def _ranks(counts: Array, coverage: float) -> Array:
    """Of n + 1 residuals, a new row's is among the smallest k with probability k / (n + 1)."""
    return np.ceil((counts + 1) * coverage - 1e-9).astype(np.intp)


def _normal_quantile(coverage: float) -> float:
    return NormalDist().inv_cdf((1 + coverage) / 2)


class GapEffects:
    """Blanks each input in made-up rows, and sees how the outputs change. An unseen label counts as a gap.

    Changes add up before they are squared, since inputs that move together are missed together.
    """

    def __init__(self, schema: Schema, support: Support, outputs: Callable[[Array], Array]) -> None:
        self._schema = schema
        self._support = support
        self._outputs = outputs
        self._change = cache(self._change_without)

    def variances(self, unknown: Array) -> Array:
        """(rows, outputs), on the networks' scale, for rows whose `unknown` cells are marked."""
        patterns, pattern_of_row = np.unique(unknown, axis=0, return_inverse=True)
        return np.array([self._variance(np.flatnonzero(pattern).tolist()) for pattern in patterns])[pattern_of_row]

    def are_main(self, variances: Array) -> Array:
        """For each row of those, whether its gaps add up to main inputs."""
        return (variances > MAIN_SHARE * self._full_outputs.var(axis=0)).any(axis=1)

    def main_gaps(self, unknown: Array) -> Array:
        """Those marks, but only in the rows that lack main inputs."""
        return unknown & self.are_main(self.variances(unknown))[:, None] & self._support.usually_filled

    def _variance(self, columns: list[int]) -> Array:
        changes = np.array([self._change(index) for index in columns])
        # Inputs that act only together would each be charged in full.
        most = np.maximum(self._variance_without_any, np.square(changes).mean(axis=1).max(axis=0))
        return np.minimum(np.square(changes.sum(axis=0)).mean(axis=0), most)

    @cached_property
    def _rows(self) -> Array:
        rows = self._support.draw(self._schema, ROWS_FOR_GAP_EFFECTS, seed=0)
        return np.where(self._support.usually_filled, rows, self._schema.blank_row)

    @cached_property
    def _full_outputs(self) -> Array:
        return self._outputs(self._rows)

    @cached_property
    def _variance_without_any(self) -> Array:
        return np.square(self._outputs(self._schema.blank_row[None]) - self._full_outputs).mean(axis=0)

    def _change_without(self, index: int) -> Array:
        rows = self._rows.copy()
        rows[:, index] = self._schema.blank_row[index]
        return self._outputs(rows) - self._full_outputs


def find_gaps(schema: Schema, raw: Matrix) -> tuple[Array, Array]:
    """The rows that have unknown cells, and a mark on each such cell of theirs."""
    rows = [np.empty(0, np.intp)]
    cells = [np.empty((0, raw.shape[1]), bool)]
    for block in blocks(*raw.shape):
        unknown = schema.unknown(dense(raw[block]))
        found = np.flatnonzero(unknown.any(axis=1))
        rows.append(block.start + found)
        cells.append(unknown[found])
    return np.concatenate(rows), np.vstack(cells)
