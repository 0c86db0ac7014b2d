"""The logarithm, for positive targets whose errors grow with their size."""

import numpy as np

from bpnn.arrays import Array
from bpnn.predictor.link.curve import Anchor

LEAST_RATIO = 10  # of the 95th percentile to the 5th
LARGEST_POWER = 700  # whose exponential is finite
LARGEST_MISS = 3  # standard deviations; one wild miss must not raise every prediction


class Log:
    function = "exp"

    def apply(self, v: Array) -> Array:
        return np.exp(np.minimum(v, LARGEST_POWER))

    def invert(self, share: Array) -> Array:
        return np.log(np.maximum(share, np.finfo(float).tiny))

    def anchor(self, y: Array, low: float, high: float) -> Anchor | None:
        return Anchor(origin=0.0, span=1.0) if not (y <= 0).any() else None

    def looks_useful(self, y: Array) -> bool:
        small, large = np.quantile(y, [0.05, 0.95])
        return bool(large > LEAST_RATIO * small)

    def shift_to_mean(self, misses: Array) -> float:
        """The smearing estimate of Duan (1983)."""
        known = misses[~np.isnan(misses)]
        return float(np.log(np.mean(np.exp(np.minimum(known, LARGEST_MISS * known.std()))))) if len(known) else 0.0
