"""Networks that learn each step of a transformed series from the ones before, and run forward."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.studies.forecast.backtest import ROUNDING, Backtest, Contribution, best_blend
from bpnn.studies.forecast.history import Series
from bpnn.studies.forecast.lag_design import LagDesign, candidates
from bpnn.studies.forecast.method import LARGEST_LOG, Method
from bpnn.studies.forecast.seasons import TINY, seasonal_pattern

MOST_ROWS = 20_000  # the latest steps, which the linear path learns from
MOST_BENT_ROWS = 1500  # likewise for hidden units
FINALISTS = 3  # the best linear designs, which are tried with hidden units too
HIDDEN = 4
SHARPNESS = 3  # how steeply a design's share falls with its error
MEMBERS = 3  # networks with hidden units, whose results are averaged
LINEAR_EPOCHS = 8
HIDDEN_EPOCHS = 40

MOST_DRIVERS = 6  # pairs of a driver and a lag
ROWS_PER_DRIVER = 10
STILL_DRIVER = 1e-9  # one whose changes are below this share of its size has nothing to tell
BEYOND_CHANCE = 3  # standard errors of a correlation
USED_UP = 1e-6  # added to a driver's norm, so that one which the inputs already explain correlates with nothing


def autoregressions(series: Series, backtest: Backtest, method: Method) -> Contribution | None:
    """The designs that tested best. None if the series is too short for any."""

    def fit(design: LagDesign, end: int) -> Autoregression:
        return Autoregression(design, series, end, method.seed)

    known = backtest.first_end(series)
    designs = [design for design in candidates(series, method.fixed) if design.steps_needed <= known]
    if not designs:
        return None
    trials = {design: backtest.trials(series, partial(fit, design)) for design in designs}
    if method.fixed.hidden is None:
        designs.sort(key=lambda design: backtest.error(series, trials[design]))
        finalists = [replace(design, hidden=HIDDEN) for design in designs[:FINALISTS]]
        trials |= {design: backtest.trials(series, partial(fit, design)) for design in finalists}
    return best_blend(series, backtest, trials, fit, SHARPNESS)


class Driver(NamedTuple):
    """Another column as an input: its standardised changes `z`, taken `lag` steps back."""

    z: Array
    lag: int
    known_ahead: bool


class Autoregression:
    """A design, fitted. Everything that is fitted, scaling included, comes from the steps before `end`.

    The series goes through these forms, and a forecast comes back through them:

        y, or its logarithm
        level = y − base, where the base is the seasonal pattern and the trend
        z = (the level's changes − center) / scale

    `line` is a linear network that predicts z from earlier steps. `bends` have hidden units, and learn what it leaves.
    """

    def __init__(self, design: LagDesign, series: Series, end: int, seed: int) -> None:
        self.design = design
        self.back = np.array(design.steps_back)
        rows = np.arange(max(design.reach, end - MOST_ROWS), end)

        y = np.log(series.y) if design.log else series.y
        self.base = _base(design, y[:end], length=len(series.ahead))
        self.level = y - self.base[: len(y)]
        changes = _changes(design, self.level)
        self.center = changes[rows].mean()
        self.scale = max(changes[rows].std(), ROUNDING * abs(y[:end]).max(), TINY)
        self.z = (changes - self.center) / self.scale

        X = self.z[rows[:, None] - self.back]
        target = self.z[rows]
        self.drivers: list[Driver] = []
        if design.drivers:
            self.drivers, X = _choose_drivers(_possible_drivers(design, series, rows), X, target, rows)
        # Past the origin, a lagged driver is unknown, and must be forecast from its own past.
        self.driver_forecasters = [
            None
            if driver.known_ahead
            else Autoregression(LagDesign(design.lags), replace(series, measured=driver.z), end, seed)
            for driver in self.drivers
        ]

        self.line = _learn(X, target, hidden=0, seed=seed)
        self.bends: list[Network] = []
        if design.hidden:
            rest = target - self.line.predict(X)[:, 0]
            latest = slice(-MOST_BENT_ROWS, None)
            self.bends = [_learn(X[latest], rest[latest], design.hidden, seed + member) for member in range(MEMBERS)]

    def __call__(self, origins: Array, horizon: int) -> Array:
        """(origins, horizon): from each origin on, knowing only the steps before it."""
        reach = self.design.reach
        past = origins[:, None] + np.arange(-reach, 0)
        future = np.minimum(origins[:, None] + np.arange(horizon), len(self.base) - 1)

        # Each of these has a row for each origin: `reach` known steps, and then the horizon.
        to_come = np.zeros(future.shape)
        z = np.hstack([self.z[past], to_come])
        level = np.hstack([self.level[past], to_come])
        paths = []
        for driver, forecaster in zip(self.drivers, self.driver_forecasters, strict=True):
            later = forecaster(origins, horizon) if forecaster else driver.z[future]
            paths.append(np.hstack([driver.z[past], later]))

        limit = self._limit(origins.min(), horizon)
        on_earlier_levels = self.design.operator[:0:-1]  # oldest first
        for t in range(reach, reach + horizon):
            driven = [path[:, t - driver.lag] for driver, path in zip(self.drivers, paths, strict=True)]
            X = np.column_stack([z[:, t - self.back], *driven])
            z[:, t] = np.clip(self._predict(X), -limit, limit)
            change = self.center + self.scale * z[:, t]
            level[:, t] = change - level[:, t - len(on_earlier_levels) : t] @ on_earlier_levels

        values = level[:, reach:] + self.base[future]
        return np.exp(np.minimum(values, LARGEST_LOG)) if self.design.log else values

    def _predict(self, X: Array) -> Array:
        bend = sum(net.predict(X)[:, 0] for net in self.bends) / MEMBERS
        return self.line.predict(X)[:, 0] + bend

    def _limit(self, origin: int, horizon: int) -> float:
        """A bound on z, against blowing up: twice the largest so far, with more room for a long or driven forecast."""
        largest = abs(self.z[self.design.reach : origin]).max()
        room = 3 * horizon / origin * (1 + 3 * len(self.drivers))
        return 2 * largest + room


def _base(design: LagDesign, known: Array, length: int) -> Array:
    """The seasonal pattern and the trend of the known steps, continued to that length."""
    base = seasonal_pattern(known, design.patterns, length)
    if design.trend:
        line = np.polyfit(np.arange(len(known)), known - base[: len(known)], 1)
        base += np.polyval(line, np.arange(length))
    return base


def _changes(design: LagDesign, values: Array) -> Array:
    return np.convolve(values, design.operator)[: len(values)]


def _possible_drivers(design: LagDesign, series: Series, rows: Array) -> list[Driver]:
    """Each driver that moves, at each lag at which it would be known."""
    drivers = []
    for columns, known_ahead in ((series.ahead, True), (series.lagged, False)):
        lags = range(0 if known_ahead else 1, design.lags + 1)
        for values in columns.T:
            z = _standardised_changes(design, values, rows)
            if z is not None:
                drivers += [Driver(z, lag, known_ahead) for lag in lags]
    return drivers


def _standardised_changes(design: LagDesign, values: Array, rows: Array) -> Array | None:
    """A driver, transformed like the target. None if it stands still in these rows."""
    known = values[: rows[-1] + 1]
    if design.patterns:  # the target's pattern holds the driver's own, so that must go too
        values = values - seasonal_pattern(known, design.patterns, len(values))
    changes = _changes(design, values)
    spread = changes[rows].std()
    if spread > STILL_DRIVER * abs(known).max():
        return (changes - changes[rows].mean()) / spread
    return None


def _choose_drivers(pool: list[Driver], X: Array, target: Array, rows: Array) -> tuple[list[Driver], Array]:
    """Takes, one at a time, the driver that best explains what is left, while that beats chance.

    Returns those, and X with a column for each.
    """
    chosen = []
    for _ in range(min(MOST_DRIVERS, len(pool), len(rows) // ROWS_PER_DRIVER)):
        columns = [driver.z[rows - driver.lag] for driver in pool]
        likeness = _partial_correlations(target, columns, X)
        if likeness.max() < BEYOND_CHANCE / np.sqrt(len(rows)):
            break
        best = likeness.argmax()
        chosen.append(pool.pop(best))
        X = np.column_stack([X, columns[best]])
    return chosen, X


def _partial_correlations(target: Array, columns: list[Array], X: Array) -> Array:
    """The size of each column's correlation with the target, once what X explains is taken out of both."""
    rest = np.column_stack([target, *columns])
    rest -= X @ np.linalg.lstsq(X, rest)[0]
    of_target = rest[:, 0]
    of_columns = rest[:, 1:]
    norms = np.linalg.norm(of_target) * (np.linalg.norm(of_columns, axis=0) + USED_UP)
    return abs(of_target @ of_columns) / (norms + ROUNDING)


def _learn(X: Array, y: Array, hidden: int, seed: int) -> Network:
    inputs = X.shape[1]
    net = Network((inputs, hidden, 1) if hidden else (inputs, 1), random_state=seed)
    options = Options(solver="br", max_iter=HIDDEN_EPOCHS if hidden else LINEAR_EPOCHS, n_jobs=1)
    train_samples(net, Samples.checked(net, X, y), validation=None, options=options, control=Control())
    return net
