"""Networks that learn from all the series of a table at once, so that a short one borrows from the rest.

Each step ahead is forecast directly. A case is a series, an origin and a step from there on. Its inputs are the series'
recent past, that of the others, the calendar and the drivers. They come from running sums, so any case costs the same.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.train import train
from bpnn.messages import Message
from bpnn.studies.forecast.backtest import Backtest, BaseForecast
from bpnn.studies.forecast.past import LARGEST_LOG, Method, Past
from bpnn.studies.forecast.seasons import phases, shows_the_year, waves
from bpnn.threads import cut

FEWEST_VALUES = 150  # in all the series: a few for each input
# Limits on the cost.
MOST_CASES = 400_000  # that are learned from, or forecast at a time
CASES_A_VALUE = 4
MEMBERS = 3
HIDDEN = (64, 32)
EPOCHS = 8
MOST_FLAGGED_PHASES = 31  # a season with more is given as waves
HARMONICS = 4

OFFSET = 0.1  # of a series' mean, added before its logarithm is taken, so that zeros have one
SPREAD_AS_LOGS = 0.3  # what a standard deviation becomes in a series that has no logarithm
LARGEST_INPUT = 5  # in usual changes, so that a spike does not carry a network out of its range


@dataclass(frozen=True)
class SharedDesign:
    series: int

    @property
    def description(self) -> Message:
        return Message("forecast.shared", count=self.series)


class Cases(NamedTuple):
    series: Array
    origins: Array
    steps: Array


def shared_networks(past: Past, backtest: Backtest, method: Method, control: Control) -> BaseForecast | None:
    """None if there is too little to learn from. The progress that it reports adds up to one run."""
    end = int(backtest.origins[0])
    if len(past) == 1 or np.isfinite(past.measured[:, :end]).sum() < FEWEST_VALUES + len(past):
        control.advance(1)
        return None
    forecasts = _forecast(past, backtest.origins, backtest.ahead, method.seed, control)
    futures = _forecast(past, np.array([past.now]), past.horizon, method.seed, control)
    return BaseForecast(forecasts, futures[:, 0], {SharedDesign(len(past)): np.ones(len(past))})


def _forecast(past: Past, origins: Array, horizon: int, seed: int, control: Control) -> Array:
    """(series, origins, horizon), by networks that learned from the steps before the first origin."""
    inputs = SharedInputs(past, int(origins[0]))
    cases = _draw_cases(past, int(origins[0]), seed)
    X = inputs(cases)
    Y = inputs.encode(cases)
    networks = []
    for member_seed in range(seed, seed + MEMBERS):
        networks.append(_learn(X, Y, member_seed))
        control.advance(1 / (2 * MEMBERS))

    shape = (len(past), len(origins), horizon)
    values = np.empty(np.prod(shape))
    for part in cut(len(values), len(values) // MOST_CASES + 1):
        series, places, distances = np.unravel_index(np.arange(part.start, part.stop), shape)
        cases = Cases(series, origins[places], origins[places] + distances)
        X = inputs(cases)
        values[part] = inputs.decode(cases, np.mean([net.predict(X, 1)[:, 0] for net in networks], axis=0))
    return values.reshape(shape)


def _draw_cases(past: Past, end: int, seed: int) -> Cases:
    """Measured steps before `end`, each seen from a random distance."""
    rng = np.random.default_rng(seed)
    is_measured = np.isfinite(past.measured[:, :end])
    starts = is_measured.argmax(axis=1)
    series, steps = np.nonzero(is_measured & (np.arange(end) > starts[:, None]))
    drawn = rng.integers(len(series), size=min(MOST_CASES, CASES_A_VALUE * len(series)))
    series, steps = series[drawn], steps[drawn]
    distances = rng.integers(np.minimum(past.horizon, steps - starts[series]))
    return Cases(series, steps - distances, steps)


def _learn(X: Array, Y: Array, seed: int) -> Network:
    net = Network((X.shape[1], *HIDDEN, 1), "silu", dtype="float32", random_state=seed)
    net.coefs[-1][:] = 0  # it starts by forecasting the level
    history = train(
        net,
        X,
        Y,
        solver="adam",
        loss="huber",
        huber_delta=0.5,
        learning_rate=0.005,
        weight_decay=0.1,
        dropout=0.1,
        schedule="cosine",
        batch_size=int(np.clip(np.sqrt(len(X)) / 2, 32, 256)),
        max_iter=EPOCHS,
        random_state=seed,
        n_jobs=1,
    )
    if history.stop_reason == "interrupted":  # Ctrl-C is meant for the whole forecast
        raise KeyboardInterrupt
    return net


class _Sums:
    """Means over windows of (series, steps) values, without the gaps. A window takes every `stride`th step."""

    def __init__(self, values: Array, stride: int = 1) -> None:
        count, steps = values.shape
        padded = np.pad(values, ((0, 0), (stride, -steps % stride)), constant_values=np.nan).reshape(count, -1, stride)
        self.stride = stride
        self.totals = np.nancumsum(padded, axis=1).reshape(count, -1)
        self.counts = np.cumsum(~np.isnan(padded), axis=1, dtype=np.int32).reshape(count, -1)

    def mean(self, series: Array | int, last: Array, length: int) -> Array:
        """Of so many steps, which end with `last`. NaN if none of them has a value."""
        end = np.maximum(last + self.stride, 0)
        start = np.maximum(end - length * self.stride, end % self.stride)
        counts = self.counts[series, end] - self.counts[series, start]
        return (self.totals[series, end] - self.totals[series, start]) / np.where(counts, counts, np.nan)


class _Summaries:
    """Summaries of series as they stood at an origin."""

    def __init__(self, u: Array, seasons: tuple[int, ...]) -> None:
        self.unit = max(4, min(seasons, default=0))  # the steps over which a level is measured
        self.sums = _Sums(u)
        self.by_season = {season: _Sums(u, season) for season in seasons}

    def level(self, series: Array | int, origins: Array) -> Array:
        recent = self.sums.mean(series, origins - 1, 2 * self.unit)
        return np.where(np.isnan(recent), self.sums.mean(series, origins - 1, self.sums.totals.shape[1]), recent)

    def summaries(self, series: Array | int, origins: Array, steps: Array) -> list[Array]:
        level = self.level(series, origins)
        lengths = [1, 2, 3, *(units * self.unit for units in (1, 4, 8, 16))]
        columns = [self.sums.mean(series, origins - 1, length) - level for length in lengths]
        for season in self.by_season:
            columns += [self._excess(series, origins, steps, season, cycles) for cycles in (1, 3, 12)]
            columns.append(self._excess(series, origins - 1, origins - 1, season, cycles=12))
        return columns

    def _excess(self, series: Array | int, origins: Array, steps: Array, season: int, cycles: int) -> Array:
        """Of the steps' phases over their whole cycles."""
        latest = origins - 1 - (origins - 1 - steps) % season
        at_phase = self.by_season[season].mean(series, latest, cycles)
        return at_phase - self.sums.mean(series, origins - 1, cycles * season)


class SharedInputs:
    """Every scale comes from the steps before `end`. Series are taken as logarithms where they can be."""

    def __init__(self, past: Past, end: int) -> None:
        self.past = past
        y = past.measured
        early = _first_values(y, end)
        self.has_logs = np.nanmin(early, axis=1, keepdims=True) >= 0
        mean = np.nanmean(early, axis=1, keepdims=True)
        self.center = np.where(self.has_logs, -OFFSET * mean, mean)
        self.scale = np.where(self.has_logs, mean, np.nanstd(early, axis=1, keepdims=True) / SPREAD_AS_LOGS)
        self.center[self.has_logs & (mean == 0)] = -OFFSET
        self.scale[self.scale == 0] = 1
        linear = (y - self.center) / self.scale
        self.u = np.where(self.has_logs, np.log(np.maximum(linear, OFFSET)), linear)

        self.has_year = shows_the_year(end, past.year)
        self.own = _Summaries(self.u, past.seasons)
        self.common = _Summaries(_mean_path(self.u), past.seasons)
        self.usual_change = float(np.nanmean(np.append(abs(np.diff(self.u[:, :end])), OFFSET)))
        self.ahead = [(values, _Sums(values)) for values in _standardised(past.ahead, end)]
        self.lagged = [_Sums(values) for values in _standardised(past.lagged, end)]

    def encode(self, cases: Cases) -> Array:
        level = self.own.level(cases.series, cases.origins)
        return (self.u[cases.series, cases.steps] - level) / self.usual_change

    def decode(self, cases: Cases, outputs: Array) -> Array:
        u = self.own.level(cases.series, cases.origins) + self.usual_change * outputs
        linear = np.where(self.has_logs[cases.series, 0], np.exp(np.minimum(u, LARGEST_LOG)), u)
        return self.center[cases.series, 0] + self.scale[cases.series, 0] * linear

    def __call__(self, cases: Cases) -> Array:
        series, origins, steps = cases
        summaries = [*self.own.summaries(*cases), *self.common.summaries(0, origins, steps)]
        distance = steps - origins + 1
        columns = [
            *(summary / self.usual_change for summary in summaries),
            np.log1p(self.own.sums.counts[series, origins]) / 4 - 1,
            1 / distance,
            distance / self.past.horizon,
            *self._calendar(steps),
            *self._drivers(cases),
        ]
        return np.clip(np.nan_to_num(np.array(columns, np.float32).T.copy()), -LARGEST_INPUT, LARGEST_INPUT)

    def _calendar(self, steps: Array) -> list[Array]:
        columns = waves(steps, self.past.year, HARMONICS) if self.has_year else []
        for season, (places, count) in zip(self.past.seasons, phases(steps, self.past.seasons), strict=True):
            if count <= MOST_FLAGGED_PHASES:
                columns += [places == place for place in range(count)]
            else:
                columns += waves(steps, season, HARMONICS)
        return columns

    def _drivers(self, cases: Cases) -> list[Array]:
        series, origins, steps = cases
        unit = self.own.unit
        usual_steps = 8 * unit
        columns = []
        for values, sums in self.ahead:
            usual = sums.mean(series, origins - 1, usual_steps)
            recent = [sums.mean(series, origins - 1, length) - usual for length in (1, 2 * unit)]
            columns += [values[series, steps] - usual, values[series, steps - 1] - usual, usual, *recent]
        for sums in self.lagged:
            usual = sums.mean(series, origins - 1, usual_steps)
            columns += [usual, *(sums.mean(series, origins - 1, length) - usual for length in (1, unit))]
        return columns


def _first_values(y: Array, end: int) -> Array:
    """Those before `end`. A series that begins later has only its very first, which all its origins know."""
    is_first = np.arange(y.shape[1]) == np.isfinite(y).argmax(axis=1, keepdims=True)
    return np.where(is_first | (np.arange(y.shape[1]) < end), y, np.nan)


def _mean_path(u: Array) -> Array:
    """The series' mean change at each step, added up, so that one which begins or ends makes no jump."""
    changes = np.diff(u, axis=1, prepend=np.nan)
    return np.cumsum(known_mean(changes, axis=0))[None]


def _standardised(drivers: Array, end: int) -> list[Array]:
    """Each as (series, steps)."""
    each = np.moveaxis(drivers, 2, 0)
    return [(values - values[:, :end].mean()) / (values[:, :end].std() or np.inf) for values in each]
