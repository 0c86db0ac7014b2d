"""The automatic model, on the calendar and the drivers that are known ahead. Its residuals are then forecast too."""

from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Frame
from bpnn.engine.control import Control
from bpnn.fitting.fit import fit_dataset
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.studies.forecast.autoregression import Autoregression, LagDesign
from bpnn.studies.forecast.backtest import FEWEST_STEPS, Backtest, BaseForecast, Forecaster, best_blend
from bpnn.studies.forecast.past import Method, Past, from_origins
from bpnn.studies.forecast.seasons import phases, shows_the_year, waves
from bpnn.studies.forecast.smoothing import Smoother, SmoothingDesign

# Limits on the cost.
FEWEST_ROWS = 60  # with fewer, the autoregression's drivers serve
SHORTEST_YEAR = 200  # steps; with fewer, a seasonal pattern serves
MOST_ROWS = 100_000  # the latest
MOST_REMEMBERED = 8  # drivers whose recent mean is an input too, as a building remembers the heat
CLOSE = 1.2  # times the best candidate's error, up to which another gets a last fit

FEWEST_BLOCKS = 50  # of neighbouring steps, which are held out together since their residuals are alike: ten a fold


@dataclass(frozen=True)
class RegressionDesign:
    has_memory: bool  # whether the networks also see the date, and the drivers' recent means
    residuals_last: bool  # whether the last residuals are taken for a new level, or else die away

    @property
    def description(self) -> Message:
        parts = [Message("forecast.regression")]
        if self.has_memory:
            parts.append(Message("forecast.memory"))
        parts.append(Message("forecast.residuals_last" if self.residuals_last else "forecast.residuals_fade"))
        return Message("list.all", items=parts)


class _Fitted(NamedTuple):
    """(1, steps), for every step of the series, past and to come."""

    values: Array
    spread: Array | None  # the width of the model's interval, against its mean


def regressions(past: Past, backtest: Backtest, method: Method) -> BaseForecast | None:
    """For one series. None unless there are drivers or a year to learn from."""
    known = backtest.first_end(past)
    rows = np.isfinite(past.measured[:, :known]).sum()
    has_calendar = past.year >= SHORTEST_YEAR and shows_the_year(known, past.year)
    if rows < FEWEST_ROWS or not (past.ahead.size or has_calendar) or method.log:
        return None
    fitted_before = cache(partial(_learn, past, method))

    def fit(design: RegressionDesign, end: int) -> Forecaster:
        fitted = fitted_before(end, design.has_memory).values
        residuals = replace(past, measured=past.measured - fitted[:, : past.now])
        follow: Forecaster
        if design.residuals_last:
            follow = Smoother(SmoothingDesign("sure_trend"), replace(residuals, seasons=()), end)
        else:
            follow = Autoregression(LagDesign(lags=3), residuals, end, method.seed)
        return lambda origins, horizon: follow(origins, horizon) + from_origins(fitted, origins, horizon)

    designs = [RegressionDesign(*choices) for choices in product([False, True], repeat=2)]
    forecasts = [backtest.run(past, partial(fit, design)) for design in designs]
    errors = backtest.errors(past, forecasts)[:, 0]
    finalists = {designs[index]: forecasts[index] for index in np.flatnonzero(errors <= CLOSE * errors.min())}
    blend = best_blend(past, backtest, finalists, fit)
    return replace(blend, spread=fitted_before(past.now, designs[errors.argmin()].has_memory).spread)


def _learn(past: Past, method: Method, end: int, has_memory: bool) -> _Fitted:
    """From the steps before `end`."""
    y = past.measured[0]
    X = np.column_stack(_inputs(past, end) + (_memory(past, end) if has_memory else []))
    rows = np.flatnonzero(np.isfinite(y[:end]))[-MOST_ROWS:]
    block = min(max(min(past.seasons, default=1), FEWEST_STEPS), max(1, len(rows) // FEWEST_BLOCKS))
    data = Dataset(Frame(X[rows]), y[rows, None], REGRESSION, ["y"], groups=rows // block)
    effort = "normal" if end == past.now else "fast"
    settings = Settings(effort=effort, keep_outliers=True, random_state=method.seed, n_jobs=1)
    predictor = fit_dataset(data, settings, Control()).predictor
    if not predictor.has_intervals:
        return _Fitted(predictor.values(X, 1).T, None)
    values, (low, high) = predictor.values_and_interval(X, coverage=0.8, n_jobs=1)
    widths = (high - low).T
    return _Fitted(values.T, widths / widths.mean() if widths.min() > 0 else None)


def _inputs(past: Past, end: int) -> list[Array]:
    steps = np.arange(past.now + past.horizon, dtype=np.float64)
    columns = [*past.ahead[0].T, *(season.places for season in phases(steps + past.start, past.seasons))]
    for season in past.seasons[:1]:  # a week of hours needs only its weekday. Its waves blur what a holiday does
        columns += waves(steps, season, harmonics=1)
    if shows_the_year(end, past.year):
        columns += waves(steps, past.year, harmonics=1)
    return columns


def _memory(past: Past, end: int) -> list[Array]:
    columns = [np.minimum(np.arange(past.now + past.horizon, dtype=np.float64), end - 1)]
    window = min(past.seasons, default=FEWEST_STEPS)
    # The memory of a rare flag, such as a holiday, would only help a network to learn its few cases by heart.
    amounts = [values for values in past.ahead[0].T if not np.isin(values, (0, 1)).all()]
    for values in amounts[:MOST_REMEMBERED]:
        padded = np.concatenate([np.full(window, values[0]), values[:-1]])
        columns.append(np.convolve(padded, np.full(window, 1 / window), "valid"))
    return columns
