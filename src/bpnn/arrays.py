"""The boundary at which callers' arrays become the kind that kernels take, and arithmetic that several layers share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from bpnn.errors import BpnnError
from bpnn.messages import Message

Array = NDArray[Any]


def as_rows(values: ArrayLike, width: int, dtype: DTypeLike, name: str) -> Array:
    """A C-ordered (rows, width) array. A flat list is one row, or one column if `width` is 1."""
    try:
        with np.errstate(over="ignore"):  # what the precision cannot hold becomes infinite, for the caller to refuse
            rows = np.ascontiguousarray(values, dtype)
    except (TypeError, ValueError) as error:
        raise BpnnError(Message("array.not_numbers", name=name, reason=str(error))) from None
    if rows.ndim == 1:
        rows = rows[:, None] if width == 1 else rows[None]
    if rows.ndim != 2 or rows.shape[1] != width:
        raise BpnnError(Message("array.wrong_shape", name=name, shape=str(np.shape(values)), width=width))
    return rows


def require_finite(values: Array, name: str) -> None:
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        row = np.nonzero(~np.isfinite(values))[0][0]
        raise BpnnError(Message("array.not_finite", name=name, dtype=str(values.dtype), row=int(row)))


def as_weights(values: ArrayLike, rows: int) -> Array:
    """One finite, non-negative float64 per row."""
    weights = np.asarray(values, np.float64)
    if weights.ndim == 0:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise BpnnError(Message("array.weights_shape", shape=str(weights.shape), rows=rows))
    require_finite(weights, "sample_weight")
    if (weights < 0).any() or not weights.any():
        raise BpnnError(Message("array.bad_weights"))
    return weights


def squared_distances(A: Array, B: Array) -> Array:
    """From each row of A to each row of B."""
    squares = np.square(A).sum(axis=1)[:, None] + np.square(B).sum(axis=1) - 2 * A @ B.T
    return np.maximum(squares, 0, out=squares)


def known_mean(values: Array, axis: int | tuple[int, ...] | None = None) -> Array:
    """Of those that are not gaps; 0 if all are."""
    return np.nansum(values, axis=axis) / np.maximum(1, np.isfinite(values).sum(axis=axis))


def column_means(values: Array, weights: Array | None) -> Array:
    """Each column's weighted mean over the rows where it is no gap; 0 if all are."""
    counts = ~np.isnan(values) * (1.0 if weights is None else weights[:, None])
    return np.nansum(values * counts, axis=0) / np.maximum(counts.sum(axis=0), np.finfo(float).tiny)


def carried_forward(values: Array) -> Array:
    """Along the second axis, each gap takes the last value before it. One at the start stays."""
    steps = np.arange(values.shape[1]).reshape(-1, *[1] * (values.ndim - 2))
    sources = np.where(np.isnan(values), 0, steps)
    return np.take_along_axis(values, np.maximum.accumulate(sources, axis=1), axis=1)


def carried_both_ways(values: Array) -> Array:
    """As `carried_forward`, but a gap at the start takes the first value after it."""
    return carried_forward(carried_forward(values)[:, ::-1])[:, ::-1]
