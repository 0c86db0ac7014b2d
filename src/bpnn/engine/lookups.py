"""Networks whose first inputs are looked up, as `kernels/lookups.py` describes: ramps in training, and any in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bpnn.arrays import Array, require_finite
from bpnn.engine.kernels.derivatives import differentiate
from bpnn.engine.kernels.evaluation import predict
from bpnn.engine.kernels.layout import NARROW_BLOCK, SLACK, Lookups, aligned_zeros
from bpnn.engine.network import Network, layout_of
from bpnn.errors import BpnnError
from bpnn.messages import Message


@dataclass(frozen=True)
class Ramps:
    """A network's first inputs, of which its rows hold only a pair for each column."""

    counts: Array  # for each column
    heights: Array  # (2, ramps): each one's lowest value, and its rise

    @property
    def lookups(self) -> Lookups:
        return Lookups(len(self.counts), self.heights.shape[1])

    @property
    def _columns(self) -> Array:
        """Of each ramp."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def _first_lines(self, columns: Array) -> Array:
        return 1 + columns + (self.counts.cumsum() - self.counts)[columns]

    def expand(self, X: Array) -> Array:
        """All the inputs of these rows."""
        pairs, others = np.hsplit(X, [2 * len(self.counts)])
        lines = pairs[:, ::2].repeat(self.counts, axis=1)
        is_known = lines > 0
        own_lines = (1 + self._columns + np.arange(len(self._columns))).astype(X.dtype)
        low, rise = self.heights.astype(X.dtype)
        # In place, since each copy is forty times the rows.
        risen = np.subtract(lines, own_lines, out=lines)
        risen += pairs[:, 1::2].repeat(self.counts, axis=1)
        values = risen.clip(0, 1, out=risen)
        values *= rise
        values += low
        values *= is_known
        return np.hstack([values, others])

    def select(self, X: Array, inputs: Array, scales: Array) -> tuple[Self, Array]:
        """These ramps and rows with only some inputs, each scaled. Those are in order, and split no column."""
        count = self.heights.shape[1]
        is_ramp = inputs < count
        columns = np.unique(self._columns[inputs[is_ramp]])
        kept = type(self)(self.counts[columns], self.heights[:, inputs[is_ramp]] * scales[is_ramp])
        pairs = np.column_stack([2 * columns, 2 * columns + 1]).ravel()
        rows = X.take([*pairs, *inputs[~is_ramp] - count + 2 * len(self.counts)], axis=1)
        rows[:, len(pairs) :] *= scales[~is_ramp]
        if len(columns) < len(self.counts):
            lines = rows[:, : len(pairs) : 2]
            lines -= (lines > 0) * (self._first_lines(columns) - kept._first_lines(np.arange(len(columns))))
        return kept, rows


NO_RAMPS = Ramps(np.empty(0, np.int64), np.empty((2, 0)))


class Committee:
    """Networks of one shape, laid out to give their mean output in one call. It copies their weights.

    Args:
        networks: With a hidden layer, if there are `tables`.
        tables: For each looked-up column, its inputs' values at each knot.
        order: The networks' inputs: those of the tables, and then the others as the rows hold them.
    """

    def __init__(self, networks: Sequence[Network], tables: Sequence[Array], order: Array) -> None:
        shape = networks[0].shape
        firsts = [_tabulated(net.split(net.weights)[0][[*order, -1]], tables) for net in networks]
        lookups = Lookups(len(tables), 1 + sum(map(len, tables)) if tables else 0)
        shape = shape._replace(sizes=(len(firsts[0]) - 1, *shape.sizes[1:]))
        self._layout = layout = layout_of(shape, NARROW_BLOCK, lookups)
        weights = aligned_zeros(len(networks), layout.weights + layout.overread, shape.dtype)
        for padded, first, net in zip(weights, firsts, networks, strict=True):
            for place, matrix in zip(layout.matrices(padded), [first, *net.split(net.weights)[1:]], strict=True):
                place[:] = matrix
        self.members = len(networks)
        self._weights = weights.ravel()
        self._outputs = shape.sizes[-1]
        self._kernel = predict.unchecked(shape.dtype)

    def __call__(self, X: Array) -> Array:
        """X is C-ordered, and of the networks' precision."""
        layout = self._layout
        outputs = np.empty((len(X), self._outputs), layout.dtype)
        memory = np.empty(layout.scratch + SLACK, layout.dtype)
        if not self._kernel(layout.layers, self._weights, self.members, memory, 0, X, outputs):
            require_finite(X, "X")
            raise BpnnError(Message("network.overflow"))
        return outputs

    def with_gradient(self, X: Array) -> tuple[Array, Array]:
        """The outputs, and their derivatives by each number of X: (rows, outputs, width)."""
        layout, (rows, width) = self._layout, X.shape
        outputs = np.zeros((rows, self._outputs), layout.dtype)
        gradient = np.zeros((rows * self._outputs, width + layout.lanes), layout.dtype)
        memory = np.zeros(layout.scratch + SLACK, layout.dtype)
        differentiate[layout.dtype](
            layout.layers, self._weights, self._turned, self.members, memory, X, outputs, gradient
        )
        return outputs, gradient.reshape(rows, self._outputs, -1)[:, :, :width]

    @cached_property
    def _turned(self) -> Array:
        layout = self._layout
        firsts = [
            layout.matrices(own)[0][layout.lookups.inputs : -1].T for own in self._weights.reshape(self.members, -1)
        ]
        return np.ascontiguousarray(np.pad(np.vstack(firsts), [(0, 0), (0, layout.lanes)]))


def _tabulated(matrix: Array, tables: Sequence[Array]) -> Array:
    """A first layer's matrix, with a line for each knot in place of the lines of the tables' inputs."""
    if not tables:
        return matrix
    *own, others = np.vsplit(matrix, np.cumsum([table.shape[1] for table in tables]))
    lines = [
        np.einsum("ki,iu->ku", table, weights.astype(np.float64)) for table, weights in zip(tables, own, strict=True)
    ]
    return np.vstack([np.zeros(matrix.shape[1]), *lines, others])
