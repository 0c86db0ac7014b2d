"""A table as a solved network sees it: its inputs and targets plain or logged, and a spectrum filtered.

A spectrum is many columns, each of which is almost its neighbour.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Column, Schema
from bpnn.fitting.features import encode_inputs, standardised
from bpnn.fitting.rows import Rows
from bpnn.predictor.features import Curved, Features, Numbers, Scaled
from bpnn.predictor.link import Bend, Link
from bpnn.threads import one_blas_thread

MARGIN = 0.25  # of a column's range, by which these networks follow it beyond its ends
LEAST_RATIO = 1.2  # of a column's ends; over a narrower range, its logarithm is all but a straight line
LOWEST_LOGGED = 1 / 3  # of a column's lowest value
# The exponential of a residual can be huge, so a logged target stays within these multiples of its extremes.
LOWEST_TARGET = 1 / 3
HIGHEST_TARGET = 1.5

Sparse: TypeAlias = Any  # a SciPy sparse array
FEWEST_CHANNELS = 30
LIKENESS = 0.9  # the correlation of neighbouring channels
LONGEST_BREAK = 5  # channels in a row that may fall short of it, as noisy ones do
# A spectrum's baseline cancels only if no channel is cut off, so they are followed for this many times their range.
SPECTRUM_MARGIN = 4.0
NOISE_WINDOW = 11  # channels over which their noise is pooled


@dataclass
class Inputs:
    """X = (features − mean) · mixing, for the training rows."""

    features: Features
    X: Array
    mean: Array
    mixing: Matrix
    margin: float

    def mixed(self, matrix: Matrix) -> Self:
        """With new columns that are combinations of these."""
        return replace(self, X=np.asarray(self.X @ matrix), mixing=self.mixing @ matrix)

    def first_layer(self, coefs: Array, intercepts: Array) -> Array:
        """The layer on the features that gives X · coefs + intercepts."""
        on_features = self.mixing @ coefs
        return np.vstack([on_features, intercepts - self.mean @ on_features])


def plain_inputs(rows: Rows, margin: float = MARGIN) -> Inputs:
    return _inputs(rows, [], margin)


def logged_inputs(rows: Rows) -> Inputs | None:
    """Most physical laws are nearly linear in logarithms. None if no column has a useful one."""
    columns = rows.schema.columns
    logged = [index for index in rows.schema.varying if _has_logarithm(columns[index])]
    return _inputs(rows, logged, MARGIN) if logged else None


def _has_logarithm(column: Column) -> bool:
    return column.kind == "number" and column.high > LEAST_RATIO * column.low > 0


def _inputs(rows: Rows, logged: list[int], margin: float) -> Inputs:
    """Numbers get a standard deviation of 1. Flags and labels keep their height, so that rare ones stay small."""
    from scipy.sparse import diags_array

    schema = rows.schema
    plain = set(schema.varying) - set(logged)
    numbers = [_held(entry, schema, margin) for entry in standardised(schema, rows.raw, None) if entry.source in plain]
    curved = [_logarithms(rows, logged)] if logged else []
    features, X = encode_inputs(schema, rows.raw, numbers, curved, Y=rows.Y, folds=rows.folds, dtype=np.float64)
    scale = np.ones(features.width)
    logs = slice(len(numbers), len(numbers) + len(logged))
    scale[logs] = 1 / np.maximum(X[:, logs].std(axis=0), 1e-12)
    mean = X.mean(axis=0)
    return Inputs(features, (X - mean) * scale, mean, diags_array(scale), margin)


def _held(entry: Scaled, schema: Schema, margin: float) -> Scaled:
    low, high = (np.array(schema.columns[entry.source].widened(margin)) - entry.center) * entry.scale
    return entry._replace(low=low, high=high)


def _logarithms(rows: Rows, logged: list[int]) -> Curved:
    """log(x / m), with m the geometric mean, as log(1 + z) so that a gap gives 0."""
    middles = np.exp(np.nanmean(np.log(dense(rows.raw[:, logged])), axis=0))
    entries = []
    for index, middle in zip(logged, middles, strict=True):
        column = rows.schema.columns[index]
        low, high = column.widened(MARGIN)
        lowest = max(low, LOWEST_LOGGED * column.low, middle * 1e-12)  # any less would round away in 1 + z
        entries.append(Scaled(index, middle, 1 / middle, low=lowest / middle - 1, high=high / middle - 1))
    ones = np.ones(len(entries))
    return Curved("log", Numbers.of(entries), gain=ones, shift=ones)


@dataclass
class TargetView:
    """What a network learns, and the way from there to the model's own outputs if they differ."""

    Z: Array
    link: Link | None = None
    log_slopes: Array | None = None  # log ∂Y/∂Z, which makes the likelihood of Z comparable with that of Y


def plain_targets(rows: Rows) -> TargetView:
    return TargetView(rows.Y.astype(np.float64))


def logged_targets(rows: Rows) -> TargetView | None:
    """None unless the targets are positive numbers that the model takes as they are."""
    link = rows.targets.link
    if not rows.is_regression or link.bends:
        return None
    y = rows.Y * link.scale + link.center
    lowest, highest = np.fmin.reduce(y), np.fmax.reduce(y)
    if not ((highest > LEAST_RATIO * lowest) & (lowest > 0)).all():
        return None
    logs = np.log(y)
    back = Link(
        center=np.nanmean(logs, axis=0),
        scale=np.nanstd(logs, axis=0),
        low=link.encode(LOWEST_TARGET * lowest[None])[0],
        high=link.encode(HIGHEST_TARGET * highest[None])[0],
        bends=[
            Bend(k, "log", origin=float(-link.center[k] / scale), span=1 / scale)
            for k, scale in enumerate(link.scale.tolist())
        ],
    )
    return TargetView((logs - back.center) / back.scale, back, log_slopes=logs + np.log(back.scale / link.scale))


class Filter(NamedTuple):
    """A Gaussian blur along the spectrum, and then its differences. They remove a shifting or tilting baseline."""

    width: float  # the blur's standard deviation, as a share of the channels
    differences: int


def find_channels(features: Features, centred: Array) -> slice | None:
    """The longest run of numeric columns that looks like a spectrum, from the features' values less their means."""
    X = centred[:, : len(features.numbers)]
    if X.shape[1] < FEWEST_CHANNELS:
        return None
    lengths = np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    likeness = (X[:, 1:] * X[:, :-1]).sum(axis=0) / lengths[1:] / lengths[:-1]
    links = np.flatnonzero(likeness > LIKENESS)
    longest = max(np.split(links, np.flatnonzero(np.diff(links) > LONGEST_BREAK) + 1), key=len)
    return slice(longest[0], longest[-1] + 2) if len(longest) >= FEWEST_CHANNELS - 1 else None


def filtered(inputs: Inputs, channels: slice, way: Filter) -> Inputs:
    """The channels in their own units again, filtered."""
    from scipy.sparse import diags_array

    count = channels.stop - channels.start
    deviation = max(way.width * count, 1e-3)
    offsets = np.arange(-int(2.5 * deviation), int(2.5 * deviation) + 1)
    taps = np.exp(-0.5 * np.square(offsets / deviation))
    for _ in range(way.differences):
        taps = np.convolve(taps, [1, -1])
    sliding = diags_array(list(taps), offsets=-np.arange(len(taps)), shape=(count, count - len(taps) + 1))
    return _with_channels(inputs, channels, diags_array(1 / inputs.features.numbers.scale[channels]) @ sliding)


def by_noise(inputs: Inputs, channels: slice) -> Inputs:
    """The channels in their own units again, with those scaled down that are noisier than most."""
    from scipy.sparse import diags_array

    units = 1 / inputs.features.numbers.scale[channels]
    jitter = np.diff(inputs.X[:, channels] * units, 2).std(axis=0)
    noise = np.convolve(np.pad(jitter, NOISE_WINDOW // 2 + 1, "edge"), np.ones(NOISE_WINDOW), "valid")
    excess = np.maximum(noise / (np.median(noise) or np.inf), 1)
    return _with_channels(inputs, channels, diags_array(units / excess))


def _with_channels(inputs: Inputs, channels: slice, mixing: Sparse) -> Inputs:
    """The new channels share one scale, with a mean variance of 1. Other columns stay as they are."""
    from scipy.sparse import block_diag, eye_array

    spread = np.sqrt(np.var(inputs.X[:, channels] @ mixing, axis=0).mean()) or 1.0
    before = eye_array(channels.start)
    after = eye_array(inputs.X.shape[1] - channels.stop)
    return inputs.mixed(block_diag([before, mixing / spread, after], format="csr"))


def components(inputs: Inputs, count: int) -> Inputs:
    """The leading principal components, half way to whitened, so that small ones count but noise does not rule."""
    with one_blas_thread():
        _, sizes, axes = np.linalg.svd(inputs.X, full_matrices=False)
        kept = np.flatnonzero(sizes[:count] > 1e-9 * sizes[0])
        if not len(kept):
            return inputs
        mixing: Array = axes[kept].T / np.sqrt(sizes[kept])
        return inputs.mixed(mixing / np.sqrt(np.var(inputs.X @ mixing, axis=0).mean()))
