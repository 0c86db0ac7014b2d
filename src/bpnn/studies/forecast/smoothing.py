"""The simple forecasts, which short series cannot beat: exponential smoothing, and repeating the last cycle.

No one set of smoothing weights is chosen. Those of a grid are averaged by the likelihood of their one-step errors.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Literal, get_args

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.smoothing import RULE, smooth
from bpnn.messages import Message
from bpnn.studies.forecast.backtest import FEWEST_STEPS, Backtest, BaseForecast, Forecaster, best_blend
from bpnn.studies.forecast.past import LARGEST_LOG, TINY, Method, Past, from_origins, shifted
from bpnn.studies.forecast.seasons import seasonal_pattern

# Each has the sure part of a line through the series. A steady one has it all, and a damped one a fading slope besides.
Trend = Literal["sure_trend", "steady_trend", "damped_trend"]

# The grid spans the usual range of each weight (Hyndman et al. 2008).
ALPHAS = (0.03, 0.1, 0.2, 0.35, 0.55, 0.8, 1.0)
BETAS = (0.02, 0.1, 0.3)
GAMMAS = (0.1, 0.25, 0.5)
DAMPINGS = (0.8, 0.9, 0.98)
FIRST_STEPS = 10  # that give the starting level and slope, as there, unless two seasons are more
MOST_STEPS = 3000  # the latest, on which the grid is weighed; a limit on the cost
LEAST_LIKELIHOOD = 1e-3  # against the best weights' 1; a limit on the cost
DOUBT = 3  # squared standard errors, within which a drift is not sure at all. 1 costs 0.6% on the competition series
REPEAT_PRIOR = 0.05  # where a seasonal pattern is fitted too, which has less noise. 1 costs 3.5% there


@dataclass(frozen=True)
class SmoothingDesign:
    trend: Trend
    log: bool = False

    @property
    def description(self) -> Message:
        parts = [Message("forecast.smoothing"), Message(f"forecast.{self.trend}")]
        if self.log:
            parts.append(Message("forecast.logs"))
        return Message("list.all", items=parts)


def smoothings(past: Past, backtest: Backtest, method: Method) -> BaseForecast:
    """A blend of the trends for each series of a block."""

    def fit(design: SmoothingDesign, end: int) -> Smoother:
        return Smoother(design, past, end)

    designs = [SmoothingDesign(trend, log) for trend in get_args(Trend) for log in past.log_choices(method)]
    forecasts = {design: backtest.run(past, partial(fit, design)) for design in designs}
    return best_blend(past, backtest, forecasts, fit)


class Smoother:
    """A candidate, fitted to each series of a block before `end`. It smooths what the seasons' patterns leave."""

    def __init__(self, design: SmoothingDesign, past: Past, end: int) -> None:
        self.log = design.log
        y = np.log(past.filled) if design.log else past.filled
        self.pattern = seasonal_pattern(y[:, :end], past.seasons, past.now + past.horizon)
        self.skipped = max(0, end - MOST_STEPS)
        adjusted = (y - self.pattern[:, : past.now])[:, self.skipped :]
        self.z = np.ascontiguousarray(np.where(np.isnan(past.measured[:, self.skipped :]), np.nan, adjusted))

        known = adjusted[:, : end - self.skipped]
        first_steps = max(FIRST_STEPS, 2 * min(past.seasons, default=0))
        self.starts, first_slopes = _lines(known[:, :first_steps])
        drifts = _lines(known)[1]
        if design.trend != "steady_trend":
            drifts *= _sureness(known, min(past.seasons, default=1))
        seen_twice = tuple(season for season in past.seasons if 2 * season <= end)
        self.scratch = np.empty(max(seen_twice, default=1))
        self.grids = np.tile(_grid(design.trend == "damped_trend", seen_twice), (len(past), 1))
        self.grids["drift"] = drifts[:, None]
        self.grids["slope"] = (first_slopes - drifts)[:, None]
        self.shares = self._shares(self.z[:, : known.shape[1]])

    def _shares(self, known: Array) -> Array:
        """(series, grid): each set of weights' share, by its likelihood."""
        errors = np.empty(self.grids.shape)
        no_origins = np.empty(0, np.int64)
        no_forecasts = np.empty((0, 0))
        for z, start, grid, own in zip(known, self.starts, self.grids, errors, strict=True):
            smooth[z.dtype](z, start, grid, own, no_origins, self.scratch, own, no_forecasts)
        errors += TINY
        counts = np.isfinite(known).sum(axis=1, keepdims=True)
        likelihoods = (errors.min(axis=1, keepdims=True) / errors) ** (counts / 2)
        likelihoods[likelihoods < LEAST_LIKELIHOOD] = 0
        return likelihoods / likelihoods.sum(axis=1, keepdims=True)

    def __call__(self, origins: Array, horizon: int) -> Array:
        values = np.zeros((len(self.z), len(origins), horizon))
        places = origins - self.skipped
        errors = np.empty(self.grids.shape[1])
        for z, start, grid, shares, own in zip(self.z, self.starts, self.grids, self.shares, values, strict=True):
            kept = shares.nonzero()[0]
            smooth[z.dtype](z, start, grid.take(kept), shares[kept], places, self.scratch, errors, own)
        values += from_origins(self.pattern, origins, horizon)
        return np.exp(np.minimum(values, LARGEST_LOG)) if self.log else values


@cache
def _grid(is_damped: bool, seasons: tuple[int, ...]) -> Array:
    trends = list(product(BETAS, DAMPINGS)) if is_damped else [(0.0, 0.0)]
    changing_seasons = [(0.0, 1), *product(GAMMAS, seasons)]
    combinations = product(ALPHAS, trends, changing_seasons)
    rules = [(alpha, beta, gamma, damping, 0, 0, period) for alpha, (beta, damping), (gamma, period) in combinations]
    return np.array(rules, RULE)


def _sureness(y: Array, season: int) -> Array:
    """From 0 to 1, how surely each series has kept rising or falling from one cycle to the next."""
    if y.shape[1] < FEWEST_STEPS * season:
        return np.zeros(len(y))
    changes = y[:, season:] - y[:, :-season]
    signal = changes.mean(axis=1) ** 2 * changes.shape[1] / season
    return np.maximum(0, signal - DOUBT * changes.var(axis=1)) / (signal + TINY)


def _lines(y: Array) -> tuple[Array, Array]:
    """Each least-squares line's height one step before its series begins, and its slope. Too few steps show none."""
    middle = (y.shape[1] - 1) / 2
    steps = np.arange(y.shape[1]) - middle
    slopes = (y * steps).sum(axis=1) / (steps @ steps) if len(steps) >= FEWEST_STEPS else np.zeros(len(y))
    return y.mean(axis=1) - slopes * (middle + 1), slopes


@dataclass(frozen=True)
class RepeatDesign:
    """The seasonal naive forecast. With `growth`, it adds the recent mean change from one cycle to the next."""

    cycle: int
    growth: bool

    @property
    def description(self) -> Message:
        return Message("forecast.repeat_with_growth" if self.growth else "forecast.repeat", season=self.cycle)


def repeats(past: Past, backtest: Backtest, _: Method) -> BaseForecast | None:
    """Repeats the longest cycle that a block has been through. Unlike a seasonal pattern, it needs only one."""
    cycles = [cycle for cycle in past.cycles if cycle < past.now]
    if not cycles:
        return None

    def fit(design: RepeatDesign, _: int) -> Forecaster:
        return partial(_repeat, design, past.filled)

    longest = [cycle for cycle in cycles if 2 * cycle > max(cycles)]  # a year of days is both 364 and 365
    designs = [RepeatDesign(cycle, growth) for cycle in longest for growth in (False, True)]
    forecasts = {design: backtest.run(past, partial(fit, design)) for design in designs}
    has_pattern = any(2 * season <= backtest.first_end(past) for season in past.seasons)
    return replace(best_blend(past, backtest, forecasts, fit), prior=REPEAT_PRIOR if has_pattern else 1.0)


def seasonal_naive(y: Array, cycle: int, origins: Array, horizon: int) -> Array:
    """(series, origins, horizon): the last `cycle` steps before each origin, repeated. NaN where y had not begun."""
    sources = origins[:, None] - cycle + np.arange(horizon) % cycle
    return np.where(sources >= 0, y.take(sources, axis=1, mode="clip"), np.nan)


def _repeat(design: RepeatDesign, y: Array, origins: Array, horizon: int) -> Array:
    cycle = design.cycle
    values = seasonal_naive(y, cycle, origins, horizon)
    if not design.growth:
        return values
    totals = np.nancumsum(y - shifted(y, cycle), axis=1)
    counts = np.clip(origins - cycle, 1, cycle)
    growth = (totals[:, origins - 1] - totals[:, origins - 1 - counts]) / counts
    return values + growth[:, :, None] * (1 + np.arange(horizon) // cycle)
