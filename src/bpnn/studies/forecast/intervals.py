"""How far off each step of a forecast may be, from how far off the back-test's were."""

import numpy as np
import scipy

from bpnn.arrays import Array, known_mean
from bpnn.studies.forecast.backtest import FEWEST_STEPS, ROUNDING, Backtest, BaseForecast
from bpnn.studies.forecast.past import LARGEST_LOG, TINY, Method, Past, run_lengths


def bounds(past: Past, blend: BaseForecast, backtest: Backtest, method: Method) -> tuple[Array, Array]:
    """(series, horizon) lows and highs. Each series has its own spread, and all share how that grows with distance."""
    spread = np.ones(past.ahead.shape[:2]) if blend.spread is None else blend.spread
    powers = _powers(past, blend, spread, method)
    # What a small relative error comes to on each series' scale. It lets series of any size be pooled.
    sizes = np.where(powers > 0, powers * known_mean(abs(past.filled), axis=1) ** powers + TINY, 1.0)

    truth = backtest.at_steps(past, past.measured)
    errors = (_raised(truth, powers) - _raised(blend.backtest, powers)) / backtest.at_steps(past, spread)
    squares = np.square(errors / sizes[:, None, None])
    growth = _growth(squares)
    mean_squares = known_mean(squares / growth, axis=(1, 2))

    # A series with too few tested values, or only zeros, borrows from the others, or else goes by its own changes.
    tested = past.measured[:, -backtest.tested :]
    is_tested = (np.sum(abs(tested) > 0, axis=1) >= FEWEST_STEPS) & np.isfinite(squares).any(axis=(1, 2))
    changes = np.diff(_raised(past.filled, powers), axis=1) / sizes[:, None]
    stand_in = mean_squares[is_tested].mean() if is_tested.any() else known_mean(np.square(changes), axis=1)
    deviations = sizes * np.sqrt(np.where(is_tested, mean_squares, np.maximum(mean_squares, stand_in)))

    steps_since_last_value = run_lengths(np.isnan(past.measured))[:, -1:]
    distances = steps_since_last_value + np.arange(1, past.horizon + 1)
    widths = _widths(np.arange(1, distances.max() + 1), growth, backtest.tested, method.coverage)
    half = deviations[:, None] * spread[:, past.now :] * widths[distances - 1]

    # The trend may also stop or double. The more forecasts the back-test holds end to end, the less that counts.
    drifts = sizes * known_mean(changes, axis=1)
    independent = backtest.tested / np.minimum(distances, backtest.ahead)
    half = np.hypot(half, scipy.special.ndtri((1 + method.coverage) / 2) * drifts[:, None] * distances / independent)
    middle = _raised(blend.values, powers)
    return _lowered(middle - half, powers), _lowered(middle + half, powers)


def _powers(past: Past, blend: BaseForecast, spread: Array, method: Method) -> Array:
    """The power of each series in which its errors are alike at any level: 1, 1/2, or 0 for the logarithm."""
    lowest = np.nanmin(past.measured, axis=1)
    reaches_zero = (lowest == 0) | (blend.backtest <= 0).any(axis=(1, 2)) | (blend.values <= 0).any(axis=1)
    has_own_spread = np.ptp(spread, axis=1) > 0
    powers = np.where(reaches_zero, 0.5, 1 - past.log_shares(method))
    return np.where((lowest < 0) | has_own_spread, 1.0, powers)


def _raised(values: Array, powers: Array) -> Array:
    """Each series to its power."""
    result = values.copy()
    result[powers == 0.5] = np.sqrt(np.maximum(values[powers == 0.5], 0))
    result[powers == 0] = np.log(values[powers == 0])
    return result


def _lowered(values: Array, powers: Array) -> Array:
    """The inverse of `_raised`."""
    result = values.copy()
    result[powers == 0.5] = np.square(np.maximum(values[powers == 0.5], 0))
    result[powers == 0] = np.exp(np.minimum(values[powers == 0], LARGEST_LOG))
    return result


def _growth(squares: Array) -> Array:
    """The mean square at each distance, against that at all. A later step is never surer."""
    relative = squares / (known_mean(squares, (1, 2))[:, None, None] + TINY)
    growth = np.maximum.accumulate(np.maximum(known_mean(relative, (0, 1)), np.sqrt(ROUNDING)))
    return growth / growth.mean()


def _widths(distances: Array, growth: Array, tested: int, coverage: float) -> Array:
    """Half an interval for a deviation of 1."""
    tried = np.minimum(distances, len(growth))
    variances = growth[tried - 1] * distances / tried  # beyond the back-test, they grow as a random walk's would
    # A short back-test shows little of a change of trend. The part of the error that builds up with distance is
    # widened as for a random walk whose drift was estimated from the tested steps: by 1 + distance / steps.
    built_up = 1 - growth[0] / growth[tried - 1]
    variances *= 1 + built_up * tried / tested
    # Overlapping forecasts are few independent ones, so Student's t stands in for the normal.
    independent = tested / tried
    return np.sqrt(variances) * scipy.special.stdtrit(independent, (1 + coverage) / 2)
