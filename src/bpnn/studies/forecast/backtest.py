"""Judging candidates by how each would have done on the last part of the past (rolling-origin evaluation)."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.messages import Message
from bpnn.studies.forecast.past import TINY, Past

# Limits on the cost.
MOST_ORIGINS = 365
ORIGINS_IN_ALL = 6000  # over all the series
FEWEST_ORIGINS = 8
REFITS = 3  # fits of each candidate; one serves a run of origins
MOST_REFITTED = 3000  # steps in all the series; more get one fit
LONGEST = 200  # steps ahead

FEWEST_STEPS = 4  # to learn from, and to test on: a line and two degrees of freedom
TESTED_HORIZONS = 6  # a limit on how old the tested steps of a long past are, unless the next is more
TESTED_STEPS = 365  # so that days are tested at every time of the year
SHARPNESS = 3  # a candidate's share falls as this power of its error. 0 costs 1% on the competition series
LEAST_SHARE = 0.02  # against the best one's 1. A lesser candidate is not worth its last fit
ROUNDING = 1e-12  # a spread below this share of a series' size is no spread

# From rising origins and a horizon to (series, origins, horizon) forecasts, each from the steps before its origin.
Forecaster = Callable[[Array, int], Array]


class Design(Hashable, Protocol):
    """What a candidate is made of: one way of forecasting."""

    @property
    def description(self) -> Message: ...


D = TypeVar("D", bound=Design)


@dataclass
class BaseForecast:
    """What one base learner forecasts for some series. It is NaN where it has no forecast.

    Attributes:
        backtest: (series, origins, ahead), from the back-test's origins.
        values: (series, horizon), from now on.
        shares: Each candidate's share in each series.
        spread: (series, steps), how large an error to expect at each step, past and to come, against the usual one.
        prior: The learner's weight before the back-test, against smoothing's 1.
    """

    backtest: Array
    values: Array
    shares: dict[Design, Array]
    spread: Array | None = None
    prior: Array | float = 1.0


class Backtest:
    """Forecasts from many origins, the same in every series, each made from the steps before it.

    Attributes:
        origins: On the table's timeline.
        runs: The same, in runs that share a fit. It ends before the first of each.
        tested: How many of the last steps the forecasts cover.
        ahead: How many steps each forecast runs.
        steps: (origins, ahead), the step that each forecast is of. Some lie past the present.
    """

    def __init__(self, past: Past) -> None:
        self.tested = _tested_steps(past)
        count = int(np.clip(ORIGINS_IN_ALL // len(past), FEWEST_ORIGINS, MOST_ORIGINS))
        self.origins = np.unique(np.linspace(past.now - self.tested, past.now - 1, count).astype(int))
        refits = REFITS if past.measured.size <= MOST_REFITTED else 1
        self.runs = np.array_split(self.origins, min(refits, len(self.origins)))
        # At most two thirds of the tested part, so that even the last step ahead has a third of the origins.
        self.ahead = min(past.horizon, LONGEST, max(1, self.tested * 2 // 3))
        self.steps = self.origins[:, None] + np.arange(self.ahead)

    def first_end(self, past: Past) -> int:
        """How many steps of a block its first fit learns from. If it is too young for a back-test, that is all."""
        ends = (int(run[0]) - past.start for run in self.runs)
        return next((end for end in ends if end >= FEWEST_STEPS), past.now)

    def run(self, past: Past, fit: Callable[[int], Forecaster]) -> Array:
        """(series, origins, ahead) for a block. `fit` takes the number of steps that it may learn from."""
        parts = []
        for run in self.runs:
            origins = run - past.start
            if origins[0] >= FEWEST_STEPS:
                parts.append(fit(origins[0])(origins, self.ahead))
            else:
                parts.append(np.full((len(past), len(run), self.ahead), np.nan))
        return np.concatenate(parts, axis=1)

    def at_steps(self, past: Past, values: Array) -> Array:
        """(series, steps) values, laid out like the forecasts. NaN stands for the steps that they lack."""
        padded = np.pad(values, ((0, 0), (past.start, self.ahead)), constant_values=np.nan)
        return padded[:, self.steps]

    def errors(self, past: Past, forecasts: list[Array]) -> Array:
        """(forecasts, series) mean absolute errors, on the steps for which all of them have a value.

        None is zero, and forecasts that are exact but for rounding come out alike.
        """
        errors = abs(np.array(forecasts) - self.at_steps(past, past.measured))
        errors[:, np.isnan(errors).any(axis=0)] = np.nan
        return known_mean(errors, axis=(2, 3)) + ROUNDING * np.nanmax(abs(past.measured), axis=1) + TINY


def _tested_steps(past: Past) -> int:
    """The last two fifths, or less of a long past. Two of each season are left to learn from, if that can be."""
    wanted = min(past.now - past.now * 3 // 5, max(TESTED_HORIZONS * past.horizon, TESTED_STEPS, past.now // 8))
    after_two_seasons = past.now - 2 * max(past.seasons, default=0) - 2
    return max(1, min(wanted, max(after_two_seasons, FEWEST_STEPS)))


def best_blend(
    past: Past, backtest: Backtest, forecasts: Mapping[D, Array], fit: Callable[[D, int], Forecaster]
) -> BaseForecast:
    """Blends the candidates by their back-test `forecasts`, in each series of a block."""
    errors = backtest.errors(past, list(forecasts.values()))
    weights = (errors.min(axis=0) / errors) ** SHARPNESS
    weights[weights < LEAST_SHARE] = 0
    weights /= weights.sum(axis=0)
    shares = {candidate: share for candidate, share in zip(forecasts, weights, strict=True) if share.any()}
    kept = np.array(list(shares.values()))
    futures = [fit(candidate, past.now)(np.array([past.now]), past.horizon)[:, 0] for candidate in shares]
    return BaseForecast(
        backtest=weighted_sum(kept, [forecasts[candidate] for candidate in shares]),
        values=weighted_sum(kept, futures),
        shares=dict(shares.items()),
    )


def weighted_sum(shares: Array, parts: list[Array]) -> Array:
    """Of arrays whose first axis is the series, by (parts, series) shares. A gap counts only where it has a share."""
    total = np.zeros_like(parts[0])
    for share, part in zip(shares, parts, strict=True):
        is_used = share > 0
        total[is_used] += (share[is_used] * part[is_used].T).T
    return total
