"""Rows to learn from, checked once and laid out for the kernels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array, as_rows, as_weights, require_finite
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network.network import Network
from bpnn.errors import BpnnError
from bpnn.messages import Message

SUM_TOLERANCE = 1e-4  # how far from 1 a row of probabilities may add up, as after rounding


@dataclass(frozen=True)
class Samples:
    """The `chosen` rows of X and Y, so that folds share one copy. Empty `weights` count each row once.

    A NaN in Y is a target that was not measured, which the loss skips.
    """

    X: Array
    Y: Array
    weights: Array
    chosen: Array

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
