"""Sums of inputs that must have a given total, and how to move rows onto them."""

from dataclasses import dataclass, replace

import numpy as np

from bpnn.arrays import Array
from bpnn.messages import Message

LAST_BITS = 1e-12  # of a sum's terms: a smaller miss is rounding error
MOST_PASSES = 200  # over sums that share inputs, each of which disturbs the others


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
    misses = np.full(len(rows), np.inf)
    for _ in range(MOST_PASSES):
        for one in sums:
            rows = one.meet(rows, low, high)
        earlier = misses
        misses = sum((abs(one.shortfall(rows)) for one in sums), np.zeros(len(rows)))
        if ((misses == 0) | (misses >= earlier)).all():
            break
    return rows
