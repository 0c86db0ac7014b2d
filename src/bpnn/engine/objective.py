"""Rows to learn from, and the loss over them as a function of the weights. Solvers never see where the rows are."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property, partial, reduce
from itertools import chain
from operator import iadd
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array, as_rows, as_weights, require_finite
from bpnn.engine.control import Control, Stopped
from bpnn.engine.curvature import packing_of
from bpnn.engine.kernels.curvature import add_curvature
from bpnn.engine.kernels.evaluation import add_up
from bpnn.engine.kernels.layout import LARGEST_BLOCK, aligned_zeros
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.lookups import NO_RAMPS, Ramps
from bpnn.engine.network import LONG_JOB, THREAD_WORK, Network, Shape, layout_of
from bpnn.engine.options import Options
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.threads import T, ThreadPool, cut

NO_CURVATURE = np.empty(0)
SUM_TOLERANCE = 1e-4  # how far from 1 a row of probabilities may add up, as after rounding

PIECE_WORK = THREAD_WORK // 4  # weights times rows; a pool that is awake already takes smaller pieces
MOST_PIECES = 64
# Each piece of the curvature fills a matrix of its own, so there are few, and each has rows enough to repay that.
MOST_CURVATURE_PIECES = 8
CURVATURE_ROWS = 200
CURVATURE_ROWS_PER_WEIGHT = 1
FEWEST_ROUGH_WEIGHTS = 100  # with fewer, JᵀJ is under half of a step, and single precision saves little


@dataclass(frozen=True)
class Samples:
    """The `chosen` rows of X and Y, so that folds share one copy. Empty `weights` count each row once.

    A NaN in Y is a target that was not measured, which the loss skips. Only the mini-batch solvers take `ramps`.
    """

    X: Array
    Y: Array
    weights: Array
    chosen: Array
    ramps: Ramps = NO_RAMPS

    @classmethod
    def checked(
        cls, net: Network, X: ArrayLike, Y: ArrayLike, sample_weight: ArrayLike | None = None, *, gaps: bool = False
    ) -> Self:
        """A caller's arrays in the network's precision. Rows of zero weight are not chosen."""
        X = as_rows(X, net.sizes[0], net.dtype, "X")
        Y = as_rows(Y, net.sizes[-1], net.dtype, "Y")
        if len(X) != len(Y) or not len(X):
            raise BpnnError(Message("training.row_counts", x_rows=len(X), y_rows=len(Y)))
        require_finite(X, "X")
        require_finite(Y[~np.isnan(Y)] if gaps else Y, "Y")
        if sample_weight is None:
            return cls(X, Y, weights=np.empty(0, net.dtype), chosen=np.arange(len(X)))
        weights = as_weights(sample_weight, len(X)).astype(net.dtype)
        return cls(X, Y, weights, chosen=np.flatnonzero(weights))

    def only(self, rows: Array) -> Self:
        """The same arrays, with these rows chosen."""
        return replace(self, chosen=np.ascontiguousarray(rows, np.int64))

    def inputs_of(self, rows: Array) -> Array:
        """As `Network.predict` takes them."""
        return self.ramps.expand(self.X[rows])

    def __len__(self) -> int:
        return len(self.chosen)

    def __sizeof__(self) -> int:
        """Dask asks, to judge whether the rows are worth moving."""
        return (self.X.nbytes + self.Y.nbytes) * len(self) // max(1, len(self.X)) + self.chosen.nbytes

    @cached_property
    def measured_share(self) -> float:
        """Of the targets."""
        return float(1 - np.isnan(self.Y).mean())

    @cached_property
    def weight(self) -> float:
        """How many rows these count as."""
        if not self.weights.size:
            return len(self)
        return float(self.weights[self.chosen].sum(dtype=np.float64))


def check_targets(Y: Array, loss: str, output: str) -> None:
    """Refuses a loss that does not suit the output activation or the targets."""
    ranges = LOSSES[loss].ranges
    if ranges is None:
        return
    if output not in ranges:
        raise BpnnError(Message("training.wrong_output", loss=loss, suitable=_either(list(ranges)), output=output))
    low, high = ranges[output]
    least = float(np.nanmin(Y))
    most = float(np.nanmax(Y))
    if least < low or most > high:
        raise BpnnError(
            Message("training.target_range", loss=loss, output=output, low=low, high=high, least=least, most=most)
        )
    if output == "softmax" and not np.allclose(Y.sum(axis=1), 1, atol=SUM_TOLERANCE):
        raise BpnnError(Message("training.not_one_hot", loss=loss))


def _either(names: list[str]) -> Message | str:
    """As in `tanh or logistic or softmax`."""
    first, *rest = names
    return Message("training.either", first=first, rest=_either(rest)) if rest else first


class Order(IntEnum):
    """How much to compute. Each includes those before it."""

    VALUE = 0
    GRADIENT = 1
    ROUGH_CURVATURE = 2  # which may be in single precision
    CURVATURE = 3


@dataclass(slots=True)
class Sums:
    """`curvature` is the upper triangle of the Gauss-Newton matrix. What was not asked for is empty."""

    loss: float
    error: float
    gradient: Array
    curvature: Array


def power_of_two(count: int) -> int:
    """The largest that does not exceed `count`, but at least 1. So many pieces share out evenly among threads."""
    return 1 << max(0, count.bit_length() - 1)


def total(parts: Iterable[Sums]) -> Sums:
    """Adds partial sums in order, into the first."""
    parts = iter(parts)
    result = next(parts)
    for part in parts:
        result.loss += part.loss
        result.error += part.error
        result.gradient += part.gradient
        result.curvature += part.curvature
    return result


class Source(Protocol):
    """Rows, wherever they are."""

    @property
    def weight(self) -> float:
        """How many rows these count as."""

    @property
    def measured_share(self) -> float:
        """Of the targets."""

    @property
    def two_valued(self) -> bool:
        """Whether the targets are classes."""

    def sums(self, weights: Array, order: Order) -> Sums:
        """The plain sums over the rows at these weights, with no penalty."""


class LocalSource:
    """Rows in this process. They are cut by the size of the job alone, so threads change no bit."""

    def __init__(self, shape: Shape, samples: Samples, options: Options, pool: ThreadPool, control: Control) -> None:
        self.samples = samples
        self.weight = samples.weight
        self.shape = shape
        self.pool = pool
        self.control = control
        self.layout = layout_of(shape, min(len(samples), LARGEST_BLOCK))
        self._task = (samples.X, samples.Y, samples.weights, LOSSES.code(options.loss), options.loss_parameter)
        self._spare_memory: list[Array] = []
        self._spare_pairs: dict[Shape, list[tuple[Array, Array]]] = defaultdict(list)
        size = self.layout.n_weights
        self._pieces = self._cut(work_per_row=size, fewest_rows=LARGEST_BLOCK, most=MOST_PIECES)
        self._curvature_pieces = self._cut(
            work_per_row=size * size // 4,
            fewest_rows=max(CURVATURE_ROWS, CURVATURE_ROWS_PER_WEIGHT * size),
            most=MOST_CURVATURE_PIECES,
        )

    @property
    def measured_share(self) -> float:
        return self.samples.measured_share

    @cached_property
    def two_valued(self) -> bool:
        Y = self.samples.Y
        return bool(((Y.min() == Y) | (Y.max() == Y)).all())

    def _cut(self, *, work_per_row: int, fewest_rows: int, most: int) -> list[Array]:
        rows = self.samples.chosen
        by_work = len(rows) * work_per_row // PIECE_WORK
        by_rows = max(2, len(rows) // fewest_rows)
        count = power_of_two(min(most, by_rows, by_work))
        return [rows[part] for part in cut(len(rows), count)]

    def sums(self, weights: Array, order: Order) -> Sums:
        weights = weights.astype(self.layout.dtype, copy=False)
        result = total(self._each(partial(self._piece, weights, order), self._pieces, weights.size))
        if order > Order.GRADIENT:
            is_single = order == Order.ROUGH_CURVATURE and weights.size >= FEWEST_ROUGH_WEIGHTS
            shape = self.shape._replace(dtype=np.dtype(np.float32)) if is_single else self.shape
            task = self._single_task if is_single else self._task
            piece = partial(self._curvature_piece, shape, weights.astype(shape.dtype), task)
            result.curvature = packing_of(shape).unpack(
                reduce(iadd, self._each(piece, self._curvature_pieces, weights.size**2))
            )
        if self.control.stopped:
            raise Stopped("interrupted")
        return result

    def _each(self, function: Callable[[Array], T], pieces: list[Array], work_per_row: int) -> Iterable[T]:
        """The caller of a long job only waits, so that it can hear Ctrl-C."""
        if len(pieces) == 1:
            return [function(pieces[0])]
        if len(self.samples) * work_per_row > LONG_JOB:
            return self.pool.delegate(function, pieces)
        runs = [pieces[part] for part in cut(len(pieces), self.pool.size)]
        return chain.from_iterable(self.pool.share(lambda run: list(map(function, run)), runs))

    @cached_property
    def _single_task(self) -> tuple[object, ...]:
        return tuple(
            part.astype(np.float32, copy=False) if isinstance(part, np.ndarray) else part for part in self._task
        )

    def _piece(self, weights: Array, order: Order, rows: Array) -> Sums:
        layout = self.layout
        gradient = np.empty(weights.size if order else 0, layout.dtype)
        memory = _spare_or_new(self._spare_memory, layout.working_memory)
        job = (layout.layers, weights, memory, layout.weights, *self._task, rows)
        loss, error = add_up[layout.dtype](*job, gradient, self.control.halt)
        self._spare_memory.append(memory)
        return Sums(loss, error, gradient.astype(np.float64, copy=False), NO_CURVATURE)

    def _curvature_piece(self, shape: Shape, weights: Array, task: tuple[object, ...], rows: Array) -> Array:
        packing = packing_of(shape)
        layout = packing.layout
        packed = aligned_zeros(1, packing.size, shape.dtype)[0]
        memory, pairs = _spare_or_new(self._spare_pairs[shape], lambda: (layout.working_memory(), packing.scratch()))
        job = (layout.layers, weights, memory, layout.weights, *task, rows)
        add_curvature[shape.dtype](*job, packing.parts, pairs, packing.units, packed, self.control.halt)
        self._spare_pairs[shape].append((memory, pairs))
        return packed


def _spare_or_new(spare: list[T], new: Callable[[], T]) -> T:
    try:  # asking first would race with the other threads
        return spare.pop()
    except IndexError:
        return new()


class Weighted(Protocol):
    """A network of any kind."""

    @property
    def bounds(self) -> Array | None: ...

    @property
    def weights(self) -> Array: ...

    def split(self, flat: Array) -> list[Array]:
        """Views of a vector laid out like `weights`: matrices whose last rows are biases."""


class Objective:
    """`scale` · (Σ loss + ½ `alpha` Σ w²), where biases bear no penalty."""

    def __init__(self, net: Weighted, source: Source, options: Options) -> None:
        self.source = source
        self.split = net.split
        self.alpha = options.alpha
        self.scale = 1 / source.weight if options.reduction == "mean" else 1.0
        self.evaluations = 0  # passes over the rows, of any order
        self.bounds = net.bounds
        self.dtype = net.weights.dtype
        self._size = net.weights.size

    @cached_property
    def is_weight(self) -> Array:
        """1 for each weight and 0 for each bias."""
        mask = np.ones(self._size)
        for matrix in self.split(mask):
            matrix[-1] = 0
        return mask

    def __call__(self, weights: Array, order: Order = Order.GRADIENT) -> Sums:
        """The curvature alone is left unscaled: it is large, and its users want plain sums."""
        weights = self.within_bounds(weights)
        sums = self.source.sums(weights, order)
        self.evaluations += 1
        if self.alpha:
            pull = self.alpha * self.is_weight * weights
            sums.loss += 0.5 * float(np.sum(pull * weights))
            if order >= Order.GRADIENT:
                sums.gradient += pull
            if order > Order.GRADIENT:
                sums.curvature[np.diag_indices(weights.size)] += self.alpha * self.is_weight
        if self.bounds is not None and order:
            self._hold_at_bounds(weights, sums, self.bounds)
        sums.loss *= self.scale
        sums.error *= self.scale
        sums.gradient *= self.scale
        return sums

    def within_bounds(self, weights: Array) -> Array:
        return weights if self.bounds is None else weights.clip(*self.bounds).astype(weights.dtype)

    @staticmethod
    def _hold_at_bounds(weights: Array, sums: Sums, bounds: Array) -> None:
        """A weight that presses on its bound drops out, as in projected Newton methods (Bertsekas 1982)."""
        is_held = weights == np.where(sums.gradient > 0, *bounds)
        sums.gradient[is_held] = 0
        if sums.curvature.size:
            sums.curvature[is_held] = sums.curvature[:, is_held] = 0
