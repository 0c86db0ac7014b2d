"""The boundary at which callers' arrays become the kind that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bpnn.errors import BpnnError

Array = NDArray[Any]


def as_rows(values: ArrayLike, width: int, dtype: Any, name: str) -> Array:
    """A C-ordered (rows, width) array. A flat list is one row, or one column if `width` is 1."""
    try:
        rows = np.ascontiguousarray(values, dtype)
    except (TypeError, ValueError) as error:
        raise BpnnError(f"{name} must hold numbers only ({error}). BPRegressor and BPClassifier take text.") from None
    if rows.ndim == 1:
        rows = rows[:, None] if width == 1 else rows[None]
    if rows.ndim != 2 or rows.shape[1] != width:
        raise BpnnError(
            f"{name} has shape {np.shape(values)}, but the network needs (rows, {width}): one row per sample."
        )
    return rows


def require_finite(values: Array, name: str) -> None:
    if values.size and not np.isfinite([values.min(), values.max()]).all():
        row = np.nonzero(~np.isfinite(values))[0][0]
        raise BpnnError(
            f"{name} has NaN, infinity or a number too large for {values.dtype} in row {row}. Fill it or drop the row."
        )


def as_weights(values: ArrayLike, rows: int) -> Array:
    """One finite, non-negative float64 per row."""
    weights = np.asarray(values, np.float64)
    weights = np.full(rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (rows,):
        raise BpnnError(f"sample_weight has shape {weights.shape}, but there are {rows} rows. Give one weight per row.")
    require_finite(weights, "sample_weight")
    if (weights < 0).any() or not weights.any():
        raise BpnnError("Sample weights must not be negative, and at least one weight must be above zero.")
    return weights
