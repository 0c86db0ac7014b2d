"""Many targets that are one curve, such as a frequency response."""

import re

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import sample_rows
from bpnn.data.structure.trial import standardised

FEWEST_POINTS = 10
LIKENESS = 0.8  # the median correlation of neighbouring points
ROWS = 500
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:[eE][-+]?\d+)?")


def is_curve(y: Array) -> bool:
    if y.ndim < 2 or y.shape[1] < FEWEST_POINTS:
        return False
    Z = standardised(y[sample_rows(len(y), ROWS)])
    return bool(np.median(np.mean(Z[:, 1:] * Z[:, :-1], axis=0)) > LIKENESS)


def positions_along(names: list[str]) -> Array | None:
    """The numbers in the headings, as 0.5 in `stress_0.5`, if they run one way."""
    found = [_NUMBER.findall(name) for name in names]
    for place in range(min(map(len, found))):
        numbers = np.array([float(own[place]) for own in found])
        if np.isfinite(numbers).all() and abs(np.sign(np.diff(numbers)).sum()) == len(names) - 1:
            return numbers
    return None


def places_along(names: list[str]) -> Array:
    """Where a chart draws the points: at their `positions_along`, or else one after another."""
    positions = positions_along(names)
    return np.arange(1, len(names) + 1) if positions is None else positions
