"""How the whole method did on the last steps, which it had not seen, beside the simplest forecasts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import scipy

from bpnn.arrays import Array, carried_forward, known_mean
from bpnn.fitting.scores import score_numbers
from bpnn.studies.forecast.backtest import ROUNDING
from bpnn.studies.forecast.past import TINY, from_origins
from bpnn.studies.forecast.smoothing import seasonal_naive
from bpnn.studies.forecast.zeros import FEWEST_CASES, LUCK

TESTED_VALUES = 24  # which give a mean absolute error to about 15%, if they are independent
MOST_ORIGINS = 12  # a limit on the cost, since each repeats the whole job

Scores = dict[str, dict[str, float | None]]  # by method and name, as in ["naive"]["mae"]


def held_out_origins(now: int, steps: int, series: int) -> list[int]:
    """The origins of forecasts of so many steps, laid end to end within the last quarter of the past.

    Series move together, so they count as the root of their number.
    """
    wanted = math.ceil(TESTED_VALUES / (steps * math.sqrt(series)))
    count = min(wanted, MOST_ORIGINS, now // 4 // steps)
    return list(range(now - count * steps, now, steps))


class Margin(NamedTuple):
    """bpnn's mean absolute error in the test, beside that of the best baseline."""

    outcome: Literal["better", "unclear", "no_better"]
    baseline: str
    error: float
    baseline_error: float


@dataclass
class Holdout:
    """The test. Each array is (series, origins, steps).

    Attributes:
        truth: The values that were held out. NaN in a gap, and where a series had not begun by the origin.
        forecasts: Those of `bpnn` and of the baselines. `naive` repeats the last step, `seasonal_naive` the last
            season, and `last_year` the last year, if that is a longer one.
    """

    truth: Array
    forecasts: dict[str, Array]

    @classmethod
    def of(cls, y: Array, origins: list[int], values: Array, cycles: dict[str, int]) -> "Holdout":
        """`values` are bpnn's forecasts of y. `cycles` are the lengths that the seasonal baselines repeat."""
        starts = np.array(origins)
        steps = values.shape[2]
        known = carried_forward(y)
        naive = seasonal_naive(known, 1, starts, steps)
        forecasts = {"bpnn": values, "naive": naive}
        for name, cycle in cycles.items():
            repeated = seasonal_naive(known, cycle, starts, steps)
            forecasts[name] = np.where(np.isnan(repeated), naive, repeated)
        return cls(np.where(np.isnan(naive), np.nan, from_origins(y, starts, steps)), forecasts)

    @property
    def values(self) -> Array:
        """(series, steps): bpnn's forecast of the last steps, from the latest origin."""
        return self.forecasts["bpnn"][:, -1]

    @cached_property
    def scores(self) -> Scores:
        """Over all the series."""
        return self._scores(slice(None))

    @cached_property
    def by_series(self) -> list[Scores]:
        """The scores of each series. They are empty for one with no value in the tested steps, or none before."""
        return [self._scores(series) for series in range(len(self.truth))]

    def _scores(self, series: int | slice) -> Scores:
        truth = self.truth[series]
        is_tested = np.isfinite(truth)
        if not is_tested.any():
            return {}
        forecasts = self.forecasts.items()
        return {name: score_numbers(truth[is_tested], own[series][is_tested]).values for name, own in forecasts}

    @cached_property
    def margin(self) -> Margin:
        errors = {name: abs(own - self.truth) for name, own in self.forecasts.items()}
        own = errors.pop("bpnn")
        baseline = min(errors, key=lambda name: float(known_mean(errors[name])))
        margin = Margin("no_better", baseline, float(known_mean(own)), float(known_mean(errors[baseline])))
        rounding = ROUNDING * np.nanmax(abs(self.truth)) + TINY
        if margin.error + rounding >= margin.baseline_error:
            return margin
        gains = errors[baseline] - own
        relative_gains = gains / (errors[baseline] + own + rounding)  # in which all series and distances count alike
        residuals = self.forecasts["bpnn"] - self.truth
        is_better = _is_beyond_luck(gains, residuals) or _is_beyond_luck(relative_gains, residuals)
        return margin._replace(outcome="better" if is_better else "unclear")


def _lag_correlation(values: Array) -> float:
    """Of (series, origins, steps) values with those one step before, about zero."""
    values = values.reshape(len(values), -1)
    return float(np.nansum(values[:, 1:] * values[:, :-1]) / (np.nansum(np.square(values)) + TINY))


def _is_beyond_luck(gains: Array, residuals: Array) -> bool:
    """Whether the mean gain is above zero, by a t-test (Diebold and Mariano 1995).

    Neighbouring steps are alike, so they count as fewer, by the correlation of the gains or of the residuals.
    Each forecast counts as one at least, since they do not overlap.
    """
    correlation = max(0, _lag_correlation(gains - known_mean(gains)), _lag_correlation(residuals))
    forecasts = np.isfinite(gains).any(axis=2).sum()
    gains = gains[np.isfinite(gains)]
    independent = max(forecasts, len(gains) * (1 - correlation) / (1 + correlation))
    freedom = max(1, independent - 1)
    least_gain = scipy.special.stdtrit(freedom, 1 - LUCK) * gains.std() / np.sqrt(freedom)
    return bool(len(gains) >= FEWEST_CASES and gains.mean() > least_gain)
