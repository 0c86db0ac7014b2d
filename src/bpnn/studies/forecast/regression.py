"""The automatic model, on the calendar and the drivers that are known ahead. What it misses is then forecast too."""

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
from bpnn.studies.forecast.autoregression import Autoregression
from bpnn.studies.forecast.backtest import Backtest, Contribution, Forecaster, best_blend
from bpnn.studies.forecast.calendar import phases, shows_the_year, waves
from bpnn.studies.forecast.history import Series, from_origins
from bpnn.studies.forecast.lag_design import LagDesign
from bpnn.studies.forecast.method import Method
from bpnn.studies.forecast.smoothing import Smoother, SmoothingDesign

FEWEST_ROWS = 60
SHORTEST_YEAR = 200  # steps; with fewer, a pattern serves as well and costs far less
MOST_ROWS = 100_000  # the latest
MOST_REMEMBERED = 8  # drivers whose recent mean is an input too, as a building remembers the heat
REMEMBERED_STEPS = 4  # where there is no season
FEWEST_BLOCKS = 50  # of neighbouring steps, which are held out together since their misses are alike
RESIDUAL_LAGS = 3
CLOSE = 1.2  # times the best design's error, up to which another earns a last fit, which is the costly one
SHARPNESS = 5  # how steeply a design's share falls with its error


@dataclass(frozen=True)
class RegressionDesign:
    has_memory: bool  # whether the networks also see the date, and the drivers' recent means
    misses_last: bool  # whether the last misses are taken for a new level, or else die away

    @property
    def description(self) -> Message:
        parts = [Message("forecast.regression")]
        if self.has_memory:
            parts.append(Message("forecast.memory"))
        parts.append(Message("forecast.misses_last" if self.misses_last else "forecast.misses_fade"))
        return Message("list.all", items=parts)


class _Curve(NamedTuple):
    """For every step of the series, past and to come."""

    values: Array
    unrest: Array | None


def regressions(series: Series, backtest: Backtest, method: Method) -> Contribution | None:
    """None unless there are drivers or a year to learn from."""
    known = backtest.first_end(series)
    rows = np.isfinite(series.measured[:known]).sum()
    has_calendar = series.year >= SHORTEST_YEAR and shows_the_year(known, series.year)
    if rows < FEWEST_ROWS or not (series.ahead.size or has_calendar) or method.fixed.log:
        return None
    curve_before = cache(partial(_learn_curve, series, method))

    def fit(design: RegressionDesign, end: int) -> Forecaster:
        curve = curve_before(end, design.has_memory).values
        misses = replace(series, measured=series.measured - curve[: len(series)])
        follow: Forecaster
        if design.misses_last:
            follow = Smoother(SmoothingDesign("sure_trend"), replace(misses, seasons=()), end)
        else:
            follow = Autoregression(LagDesign(RESIDUAL_LAGS), misses, end, method.seed)
        return lambda origins, horizon: follow(origins, horizon) + from_origins(curve, origins, horizon)

    designs = [RegressionDesign(*choices) for choices in product([False, True], repeat=2)]
    trials = {design: backtest.trials(series, partial(fit, design)) for design in designs}
    errors = {design: backtest.error(series, trials[design]) for design in designs}
    best = min(designs, key=errors.__getitem__)
    finalists = {design: trials[design] for design in designs if errors[design] <= CLOSE * errors[best]}
    blend = best_blend(series, backtest, finalists, fit, SHARPNESS)
    return replace(blend, unrest=curve_before(len(series), best.has_memory).unrest)


def _learn_curve(series: Series, method: Method, end: int, has_memory: bool) -> _Curve:
    """From the steps before `end`."""
    X = np.column_stack(_inputs(series, end) + (_memory(series, end) if has_memory else []))
    rows = np.flatnonzero(np.isfinite(series.measured[:end]))[-MOST_ROWS:]
    block = min(max(min(series.seasons, default=1), REMEMBERED_STEPS), max(1, len(rows) // FEWEST_BLOCKS))
    data = Dataset(Frame(X[rows]), series.measured[rows, None], REGRESSION, ["y"], groups=rows // block)
    effort = "normal" if end == len(series) else "fast"
    settings = Settings(effort=effort, keep_outliers=True, random_state=method.seed, n_jobs=1)
    predictor = fit_dataset(data, settings, Control()).predictor
    if not predictor.has_intervals:
        return _Curve(predictor.values(X, 1)[:, 0], None)
    values, (low, high) = predictor.values_and_interval(X, coverage=0.8, n_jobs=1)
    return _Curve(values[:, 0], (high - low)[:, 0])


def _inputs(series: Series, end: int) -> list[Array]:
    steps = np.arange(len(series.ahead), dtype=np.float64)
    columns = [*series.ahead.T, *(season.places for season in phases(steps + series.start, series.seasons))]
    for season in series.seasons:
        columns += waves(steps, season, harmonics=1)
    if shows_the_year(end, series.year):
        columns += waves(steps, series.year, harmonics=1)
    return columns


def _memory(series: Series, end: int) -> list[Array]:
    columns = [np.minimum(np.arange(len(series.ahead), dtype=np.float64), end - 1)]
    window = min(series.seasons, default=REMEMBERED_STEPS)
    for values in series.ahead.T[:MOST_REMEMBERED]:
        padded = np.concatenate([np.full(window, values[0]), values[:-1]])
        columns.append(np.convolve(padded, np.full(window, 1 / window), "valid"))
    return columns
