"""Learning a network's `Features` from the training rows.

Numbers are standardised, robustly scaled, or cut into ramps. Every such view is completed by calendar cycles, flags for
gaps, and labels: a unit for each common one, and mean targets where there are many.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array, known_mean
from bpnn.data.frame import Matrix, blocks, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import Split, sample_rows
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.features import Curved, Features, Lookup, Numbers, Scaled, by_blocks
from bpnn.predictor.tabulated import Tabulated

MARGIN = 0.05  # of a column's range, by which trained networks follow it beyond its ends
RAMP_HEIGHT = 0.6  # below 1, so that a column's many ramps do not drown the columns that have none
HUMP_FREQUENCY = 2.0  # radians for each distance between the quartiles
SAMPLE_CELLS = 2_000_000  # quantiles come from about this many cells
FEWEST_SAMPLED_ROWS = 1000
EDGE_OFFSET = 0.07  # of the way to the next value, so that no ramp starts or ends at one of the user's
LEAST_SPREAD = 0.1  # standard deviations; quartiles that nearly touch would blow the other values up

MOST_ONE_HOT_UNITS = 32  # a column with more labels gets a unit for its commonest, and its labels' mean targets
MOST_MEANS = 8  # outputs whose means are looked up
PRIOR_ROWS = 5  # a label's mean is pulled to the overall mean as if by this many rows

PERIODS = (365.25, 7.0, 1.0)  # days
STEPS_A_PERIOD = 3  # the fewest at which a cycle shows


def unscaled(schema: Schema) -> list[Scaled]:
    return [_unless_empty(Scaled(index, center=0.0, scale=1.0), schema) for index in schema.numbers]


def _unless_empty(entry: Scaled, schema: Schema) -> Scaled:
    """A column that held only gaps keeps its place, but gives 0 whatever comes later."""
    return entry._replace(low=0.0, high=0.0) if schema.columns[entry.source].is_empty else entry


def standardised(schema: Schema, raw: Matrix, weights: Array | None) -> list[Scaled]:
    """Mean 0 and standard deviation 1. A column that never varied is only centred."""
    low, high = schema.bounds
    rough_mean = low + _moments(raw, low, weights)[0]
    # A second pass measures from the mean, and so loses no digits to cancellation.
    correction, variance = _moments(raw, rough_mean, weights)
    mean = rough_mean + correction
    deviation = np.where((high > low) & (variance > 0), np.sqrt(variance), 1.0)
    return [_unless_empty(Scaled(index, mean[index], 1 / deviation[index]), schema) for index in schema.numbers]


def _moments(raw: Matrix, origin: Array, weights: Array | None) -> tuple[Array, Array]:
    """Each column's mean offset from the origin, and its mean squared offset. Gaps do not count."""
    total, first, second = np.zeros((3, raw.shape[1]))
    for rows in blocks(*raw.shape):
        offsets = dense(raw[rows]) - origin
        counts = ~np.isnan(offsets) * (1.0 if weights is None else weights[rows, None])
        offsets[counts == 0] = 0
        total += counts.sum(axis=0)
        first += (counts * offsets).sum(axis=0)
        second += (counts * offsets * offsets).sum(axis=0)
    total = np.maximum(total, 1e-300)
    return first / total, second / total


class Quantiles:
    """Each varying column's values in order, from a sample of the rows."""

    def __init__(self, schema: Schema, raw: Matrix) -> None:
        self.schema = schema
        rows, columns = raw.shape
        sample = dense(raw[sample_rows(rows, max(FEWEST_SAMPLED_ROWS, SAMPLE_CELLS // columns))])
        self.ordered = {index: self._in_order(sample[:, index], index) for index in schema.varying}

    def _in_order(self, values: Array, index: int) -> Array:
        ordered = np.sort(values[~np.isnan(values)])
        if ordered.size and ordered[0] < ordered[-1]:
            return ordered
        return self.schema.bounds[:, index].copy()  # the sample missed the few rows that differ

    def robust(self, reach: float) -> list[Scaled]:
        """Scaled by the quartiles, and squeezed smoothly into ±`reach` (Holzmüller et al. 2024)."""
        result = []
        for index, x in self.ordered.items():
            quarter = len(x) // 4
            lower = x[quarter]
            upper = x[3 * len(x) // 4]
            central = x[quarter : len(x) - quarter] if upper > lower else x
            middle = central.mean()  # the median would be one of the user's values
            spread = max(upper - lower, LEAST_SPREAD * x.std()) if upper > lower else x.std()
            scale = 1 / spread
            low, high = (np.array(self.schema.columns[index].widened(MARGIN)) - middle) * scale
            result.append(Scaled(index, middle, scale, low, high, softness=reach**-2))
        return result

    def ramps(self, count: int) -> list[Scaled]:
        """Up to so many for each column, from one quantile to the next (Gorishniy et al. 2022).

        They let a network draw the steps and corners that trees find easy. Each is centred on its mean.
        """
        result = []
        for index, x in self.ordered.items():
            edges = _off_the_values(_edges(x, count), np.unique(x))
            if len(edges) <= 2:  # a single ramp would only repeat the column
                continue
            for start, end in pairwise(edges):
                mean = np.clip((x - start) / (end - start), 0, 1).mean()
                ramp = Scaled(
                    index,
                    center=start + mean * (end - start),
                    scale=RAMP_HEIGHT / (end - start),
                    low=-RAMP_HEIGHT * mean,
                    high=RAMP_HEIGHT * (1 - mean),
                )
                result.append(ramp)
        return result


def humps(robust: list[Scaled]) -> list[Curved]:
    """A cosine of each robustly scaled column, which tells its middle from its ends."""
    if not robust:
        return []
    ones = np.ones(len(robust))
    return [Curved("sin", Numbers.of(robust), gain=HUMP_FREQUENCY * ones, shift=np.pi / 2 * ones)]


def _off_the_values(edges: Array, distinct: Array) -> Array:
    """Each edge moves up a little, but the last one down. Any that rounding then joins become one."""
    last = len(distinct) - 1
    places = np.minimum(np.searchsorted(distinct, edges) + EDGE_OFFSET, last - EDGE_OFFSET)
    return np.unique(np.interp(places, np.arange(len(distinct)), distinct))


def _edges(ordered: Array, ramps: int) -> Array:
    """Quantiles. Where ties merge most of them, as in a column of mostly zeros, those of the distinct values too."""
    edges = np.unique(np.quantile(ordered, np.linspace(0, 1, ramps + 1), method="nearest"))
    if len(edges) > ramps // 2:
        return edges
    return np.union1d(edges, np.quantile(np.unique(ordered), np.linspace(0, 1, ramps // 2 + 1), method="nearest"))


def one_hot_table(codes: Array, levels: int) -> Array:
    """An unseen label gets the average row, unless training met gaps, which then have a unit of their own."""
    shares = np.bincount(codes, minlength=levels + 1) / len(codes)
    table = np.eye(levels + 1, min(levels, MOST_ONE_HOT_UNITS))
    if shares[-1]:
        return np.column_stack([table, np.arange(levels + 1) == levels])
    table[-1] = shares[: table.shape[1]]
    return table


def main_outputs(Y: Array) -> Array:
    """The outputs that vary most."""
    return Y[:, np.argsort(-Y.var(axis=0), kind="stable")[:MOST_MEANS]]


def mean_target_table(codes: Array, levels: int, Y: Array) -> Array:
    """Each label's mean of the standardised outputs."""
    deviation = np.maximum(Y.std(axis=0, dtype=np.float64), 1e-12)
    standard = (Y - Y.mean(axis=0, dtype=np.float64)) / deviation
    sums = np.column_stack([np.bincount(codes, output, levels + 1) for output in standard.T])
    counts = np.bincount(codes, minlength=levels + 1)
    sums[counts == 1] = 0  # the mean of one row would be that row's target
    return sums / (counts[:, None] + PRIOR_ROWS)


def held_out_mean_targets(codes: Array, levels: int, Y: Array, folds: list[Split]) -> Array:
    """For each row, from the other folds, so that no row can read its own answer."""
    means = np.zeros(Y.shape)
    for train, held in folds:
        means[held] = mean_target_table(codes[train], levels, Y[train])[codes[held]]
    return means


class Encoded(NamedTuple):
    features: Features
    X: Array  # their values for the training rows


def count_features(schema: Schema) -> int:
    """Roughly how many inputs a network will have, without ramps."""
    return sum(min(MOST_ONE_HOT_UNITS, len(column.levels)) or 1 for column in schema.columns)


def encode_inputs(
    schema: Schema,
    raw: Matrix,
    numbers: list[Scaled],
    curved: Sequence[Curved] = (),
    *,
    Y: Array,
    folds: list[Split],
    dtype: DTypeLike,
    tabulated: bool = False,
) -> Encoded:
    """`Y` and `folds` serve columns of many labels. A training row's mean targets come from the other folds.

    With `tabulated`, X is in that short form.
    """
    levels = {index: len(schema.columns[index].levels) for index in schema.categories}
    codes = {index: raw[:, index].astype(np.intp) for index in levels}
    crowded = [index for index in levels if levels[index] > MOST_ONE_HOT_UNITS]
    if crowded:
        Y = main_outputs(np.where(np.isnan(Y), known_mean(Y, axis=0), Y).astype(Y.dtype))
    units = [Lookup(index, one_hot_table(codes[index], levels[index])) for index in levels]
    means = [Lookup(index, mean_target_table(codes[index], levels[index], Y)) for index in crowded]
    gaps = [index for index in schema.numbers if schema.columns[index].has_gaps and not schema.columns[index].is_empty]

    features = Features(Numbers.of(numbers), [*curved, *_cycles(schema, raw)], np.array(gaps, np.int64), units + means)
    if not features.width:  # nothing varies, and the network learns the mean
        features = Features.nothing(schema)
    encode = Tabulated(features) if tabulated else features
    X = by_blocks(encode, encode.width, raw, dtype)
    if not np.isfinite([X.min(), X.max()]).all():
        raise BpnnError(Message("fit.input_too_large", dtype=str(np.dtype(dtype))))
    if crowded:  # their means are the last features
        held_out = np.hstack([held_out_mean_targets(codes[index], levels[index], Y, folds) for index in crowded])
        X[:, -held_out.shape[1] :] = held_out
    return Encoded(features, X)


def _cycles(schema: Schema, raw: Matrix) -> list[Curved]:
    """A sine and a cosine for each period of each date."""
    angles = []
    for index, column in enumerate(schema.columns):
        if column.kind != "date":
            continue
        for period in _periods(dense(raw[:, index : index + 1])[:, 0]):
            frequency = 2 * math.pi / period
            angles += [Scaled(index, center=0, scale=frequency), Scaled(index, center=-period / 4, scale=frequency)]
    if not angles:
        return []
    return [Curved("sin", Numbers.of(angles), gain=np.ones(len(angles)), shift=np.zeros(len(angles)))]


def _periods(days: Array) -> list[float]:
    """The calendar's cycles that the dates go round at least once, at steps fine enough to show them."""
    days = np.unique(days[~np.isnan(days)])
    if len(days) <= 2:
        return []
    shortest = STEPS_A_PERIOD * np.median(np.diff(days))
    return [period for period in PERIODS if shortest <= period < np.ptp(days)]
