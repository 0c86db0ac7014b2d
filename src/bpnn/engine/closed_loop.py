"""A NARX network, its runs on its own outputs, and their error as an objective for the full-batch solvers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control, Stopped
from bpnn.engine.kernels.closed_loop import FIRST_BY_TAP, run_closed
from bpnn.engine.kernels.layout import SLACK, aligned_zeros
from bpnn.engine.objective import NO_CURVATURE, Order, Sums

BLOCK = 96  # lines of the Jacobian that exist at a time


@dataclass
class Narx:
    """With z a row's inputs, the outputs are [tanh([z, 1] · hidden), z, 1] · output. So z has a linear path."""

    hidden: Array  # (inputs + 1, units). There may be no units
    output: Array  # (units + inputs + 1, outputs)
    bounds = None

    @property
    def units(self) -> int:
        return self.hidden.shape[1]

    @property
    def weights(self) -> Array:
        return np.concatenate([self.hidden.ravel(), self.output.ravel()])

    def split(self, flat: Array) -> list[Array]:
        """As for `Network`."""
        cut = self.hidden.size
        return [flat[:cut].reshape(self.hidden.shape), flat[cut:].reshape(self.output.shape)]


class Loop(NamedTuple):
    """Rows in the order of time, as `kernels/closed_loop.py` describes them."""

    Z: Array
    assumed: Array  # the outputs that Z was made from
    taps: Array
    feedback: Array
    limits: Array  # (2, outputs), within which a run is held


class ClosedLoop:
    """The runs of networks of one shape over `segments`, each a start and an end. It is a `Source` of their error."""

    two_valued = False
    measured_share = 1.0

    def __init__(self, net: Narx, loop: Loop, Y: Array, segments: Array, control: Control | None = None) -> None:
        self.net = net
        self.loop = loop
        self.Y = Y
        self.segments = np.ascontiguousarray(segments, np.int64)
        self.control = control or Control()
        self.weight = float(np.count_nonzero(~np.isnan(Y)))
        self._outputs = np.full(Y.shape, np.nan)
        width, outputs = len(net.hidden), Y.shape[1]
        self._hidden = aligned_zeros(width, net.units + SLACK, Y.dtype)
        self._scratch = aligned_zeros(FIRST_BY_TAP + len(loop.taps) + 1, net.units + width + outputs + SLACK, Y.dtype)
        self._rooms: dict[int, tuple[Array, Array, Array]] = {}

    def _room(self, size: int) -> tuple[Array, Array, Array]:
        """For a run that carries so many numbers with each output: its running totals, a block of J, and JᵀJ."""
        dtype, outputs = self.Y.dtype, self.Y.shape[1]
        steps = 1 << int(self.loop.taps[:, 2].max(initial=0) + 1).bit_length()
        pitch = size + SLACK if size else 1
        totals = aligned_zeros(steps * outputs, pitch, dtype).reshape(steps, outputs, -1)
        return totals, aligned_zeros(BLOCK if size else 1, pitch, dtype), aligned_zeros(size, pitch, dtype)

    def outputs(self, *, follows: bool = False) -> Array:
        """Of the network as it stands. A row in no segment gets a gap, and one in several that of the last."""
        self._run(self.net.weights, size=0, follows=follows)
        return self._outputs.copy()

    def sums(self, weights: Array, order: Order) -> Sums:
        if self.control.stopped:
            raise Stopped("interrupted")
        error, squares = self._run(weights, size=1 + weights.size if order else 0)
        if not order:
            return Sums(error / 2, error / 2, np.empty(0), NO_CURVATURE)
        return Sums(error / 2, error / 2, squares[0, 1:].copy(), squares[1:, 1:].copy())

    def _run(self, weights: Array, size: int, follows: bool = False) -> tuple[float, Array]:
        loop = self.loop
        hidden, output = self.net.split(weights)
        self._hidden[:, : self.net.units] = hidden
        if size not in self._rooms:
            self._rooms[size] = self._room(size)
        totals, J, squares = room = self._rooms[size]
        for array in room:
            array.fill(0)
        network = (self._hidden, output, self.net.units, loop.feedback, loop.taps, loop.limits)
        rows = (loop.Z, loop.assumed, self.Y, self.segments, follows)
        error = run_closed[self.Y.dtype](*network, *rows, self._outputs, self._scratch, totals, J, squares)
        return error, squares[:, :size]
