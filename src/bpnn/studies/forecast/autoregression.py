"""Networks that learn each step of a transformed series from the ones before, and run forward."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.messages import Message
from bpnn.studies.forecast.backtest import ROUNDING, Backtest, BaseForecast, best_blend
from bpnn.studies.forecast.past import LARGEST_LOG, TINY, Method, Past
from bpnn.studies.forecast.seasons import seasonal_pattern

# Limits on the cost.
MOST_ROWS = 20_000  # the latest steps, which the linear path learns from
MOST_HIDDEN_ROWS = 1500  # likewise for hidden units
FINALISTS = 3  # the best linear candidates, which are tried with hidden units too
HIDDEN = 4
MEMBERS = 3  # networks with hidden units, whose results are averaged
LINEAR_EPOCHS = 8
HIDDEN_EPOCHS = 40
MOST_DRIVERS = 6  # pairs of a driver and a lag

PRIOR = 0.2  # on the competition series, 1 gives a geometric mean error 2% higher
FEWEST_ROWS = 6  # to learn from
ROWS_PER_INPUT = 10  # the usual rule for a regression
BEYOND_CHANCE = 3  # standard errors of a correlation
NEGLIGIBLE = 1e-9  # a share of a driver's size that rounding may leave


@dataclass(frozen=True)
class LagDesign:
    """How the series is transformed, and what a network sees of it.

    Attributes:
        lags: How many past steps a network sees.
        log: Work on logarithms.
        difference: Learn the change from the step before.
        trend: Take out a straight line.
        patterns: The seasons whose patterns are taken out.
        seasonal_difference: Or else, learn the change from so many steps before; 0 for none.
        drivers: Let other columns in.
        hidden: Units beside the linear path.
    """

    lags: int
    log: bool = False
    difference: bool = False
    trend: bool = False
    patterns: tuple[int, ...] = ()
    seasonal_difference: int = 0
    drivers: bool = False
    hidden: int = 0

    @property
    def steps_back(self) -> list[int]:
        """How far back each of a network's inputs lies."""
        steps = set(range(1, self.lags + 1))
        if self.seasonal_difference:
            steps.add(self.seasonal_difference)
        return sorted(steps)

    @property
    def operator(self) -> Array:
        """The differencing, as weights on the present step and those before it."""
        weights: Array = np.ones(1)
        if self.seasonal_difference:
            weights = np.concatenate([[1.0], np.zeros(self.seasonal_difference - 1), [-1.0]])
        if self.difference:
            weights = np.convolve(weights, [1, -1])
        return weights

    @property
    def steps_needed(self) -> int:
        return self.reach + FEWEST_ROWS

    @property
    def reach(self) -> int:
        """How many steps must come before the first that can be predicted."""
        return self.steps_back[-1] + len(self.operator) - 1

    @property
    def description(self) -> Message:
        """As in `2 lags, logs, linear`."""
        parts = [Message("forecast.lags", count=self.lags)]
        if self.log:
            parts.append(Message("forecast.logs"))
        if self.difference:
            parts.append(Message("forecast.differences"))
        if self.trend:
            parts.append(Message("forecast.trend"))
        if self.seasonal_difference:
            parts.append(Message("forecast.seasonal_differences", season=self.seasonal_difference))
        parts += [Message("forecast.pattern", season=season) for season in self.patterns]
        if self.drivers:
            parts.append(Message("forecast.drivers"))
        parts.append(Message("forecast.hidden", count=self.hidden) if self.hidden else Message("forecast.linear"))
        return Message("list.all", items=parts)


def _candidates(past: Past, method: Method) -> list[LagDesign]:
    """Every sensible combination. They are linear, unless the user asked for hidden units."""
    has_drivers = past.lagged.size + past.ahead.size > 0
    many_lags = int(np.clip(past.now // ROWS_PER_INPUT, 3, 12))
    combinations = product(
        [2, many_lags] if method.lags is None else [method.lags],
        past.log_choices(method),
        [False, True] if method.difference is None else [method.difference],
        [False, True],
        [False, True] if has_drivers else [False],
        [0, *past.seasons],
    )
    designs = []
    for lags, log, difference, trend, drivers, seasonal_difference in combinations:
        if trend and (difference or seasonal_difference):  # differences take out a trend already
            continue
        design = LagDesign(
            lags,
            log=log,
            difference=difference,
            trend=trend,
            patterns=() if seasonal_difference else past.seasons,
            seasonal_difference=seasonal_difference,
            drivers=drivers,
            hidden=method.hidden or 0,
        )
        designs.append(design)
    return designs


def autoregressions(past: Past, backtest: Backtest, method: Method) -> BaseForecast | None:
    """The candidates that back-tested best on one series. None if it is too short for any."""

    def fit(design: LagDesign, end: int) -> Autoregression:
        return Autoregression(design, past, end, method.seed)

    known = backtest.first_end(past)
    designs = [design for design in _candidates(past, method) if design.steps_needed <= known]
    if not designs:
        return None
    forecasts = {design: backtest.run(past, partial(fit, design)) for design in designs}
    if method.hidden is None:
        ranking = backtest.errors(past, list(forecasts.values()))[:, 0].argsort(kind="stable")
        finalists = [replace(designs[index], hidden=HIDDEN) for index in ranking[:FINALISTS]]
        forecasts |= {design: backtest.run(past, partial(fit, design)) for design in finalists}
    return replace(best_blend(past, backtest, forecasts, fit), prior=PRIOR)


class Driver(NamedTuple):
    """Another column as an input: its standardised changes `z`, taken `lag` steps back."""

    z: Array
    lag: int
    known_ahead: bool


class Autoregression:
    """A candidate, fitted to one series. All that is fitted, scaling included, comes from the steps before `end`.

    The series goes through these forms, and a forecast comes back through them:

        y, or its logarithm
        level = y − base, where the base is the seasonal pattern and the trend
        z = (the level's changes − center) / scale

    `line` is a linear network that predicts z from earlier steps.
    `members` have hidden units, and learn its residuals.
    """

    def __init__(self, design: LagDesign, past: Past, end: int, seed: int) -> None:
        self.design = design
        self.back = np.array(design.steps_back)
        rows = np.arange(max(design.reach, end - MOST_ROWS), end)

        y = np.log(past.filled[0]) if design.log else past.filled[0]
        self.base = _base(design, y[:end], length=past.now + past.horizon)
        self.level = y - self.base[: len(y)]
        changes = _changes(design, self.level)
        self.center = changes[rows].mean()
        self.scale = max(changes[rows].std(), ROUNDING * abs(y[:end]).max(), TINY)
        self.z = (changes - self.center) / self.scale

        X = self.z[rows[:, None] - self.back]
        target = self.z[rows]
        self.drivers: list[Driver] = []
        if design.drivers:
            self.drivers, X = _choose_drivers(_possible_drivers(design, past, rows), X, target, rows)
        # Past the origin, a lagged driver is unknown, and must be forecast from its own past.
        self.driver_forecasters = [
            None
            if driver.known_ahead
            else Autoregression(LagDesign(design.lags), replace(past, measured=driver.z[None]), end, seed)
            for driver in self.drivers
        ]

        self.line = _learn(X, target, hidden=0, seed=seed)
        self.members: list[Network] = []
        if design.hidden:
            residuals = target - self.line.predict(X)[:, 0]
            latest = slice(-MOST_HIDDEN_ROWS, None)
            seeds = range(seed, seed + MEMBERS)
            self.members = [_learn(X[latest], residuals[latest], design.hidden, own_seed) for own_seed in seeds]

    def __call__(self, origins: Array, horizon: int) -> Array:
        """(1, origins, horizon): from each origin on, knowing only the steps before it."""
        reach = self.design.reach
        known = origins[:, None] + np.arange(-reach, 0)
        future = np.minimum(origins[:, None] + np.arange(horizon), len(self.base) - 1)

        # Each of these has a row for each origin: `reach` known steps, and then the horizon.
        to_come = np.zeros(future.shape)
        z = np.hstack([self.z[known], to_come])
        level = np.hstack([self.level[known], to_come])
        paths = []
        for driver, forecaster in zip(self.drivers, self.driver_forecasters, strict=True):
            later = forecaster(origins, horizon)[0] if forecaster else driver.z[future]
            paths.append(np.hstack([driver.z[known], later]))

        limit = self._limit(origins.min(), horizon)
        on_earlier_levels = self.design.operator[:0:-1]  # oldest first
        for t in range(reach, reach + horizon):
            driven = [path[:, t - driver.lag] for driver, path in zip(self.drivers, paths, strict=True)]
            X = np.column_stack([z[:, t - self.back], *driven])
            z[:, t] = np.clip(self._predict(X), -limit, limit)
            change = self.center + self.scale * z[:, t]
            level[:, t] = change - level[:, t - len(on_earlier_levels) : t] @ on_earlier_levels

        values = level[None, :, reach:] + self.base[future]
        return np.exp(np.minimum(values, LARGEST_LOG)) if self.design.log else values

    def _predict(self, X: Array) -> Array:
        correction = sum(net.predict(X)[:, 0] for net in self.members) / MEMBERS
        return self.line.predict(X)[:, 0] + correction

    def _limit(self, origin: int, horizon: int) -> float:
        """A bound on z, against blowing up: twice the largest so far, with more room for a long or driven forecast."""
        largest = abs(self.z[self.design.reach : origin]).max()
        room = 3 * horizon / origin * (1 + 3 * len(self.drivers))
        return 2 * largest + room


def _base(design: LagDesign, known: Array, length: int) -> Array:
    """The seasonal pattern and the trend of the known steps, continued to that length."""
    base = seasonal_pattern(known[None], design.patterns, length)[0]
    if design.trend:
        line = np.polyfit(np.arange(len(known)), known - base[: len(known)], 1)
        base += np.polyval(line, np.arange(length))
    return base


def _changes(design: LagDesign, values: Array) -> Array:
    return np.convolve(values, design.operator)[: len(values)]


def _possible_drivers(design: LagDesign, past: Past, rows: Array) -> list[Driver]:
    """Each driver that moves, at each lag at which it would be known."""
    drivers = []
    for columns, known_ahead in ((past.ahead[0], True), (past.lagged[0], False)):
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
        values = values - seasonal_pattern(known[None], design.patterns, len(values))[0]
    changes = _changes(design, values)
    spread = changes[rows].std()
    if spread > NEGLIGIBLE * abs(known).max():
        return (changes - changes[rows].mean()) / spread
    return None


def _choose_drivers(pool: list[Driver], X: Array, target: Array, rows: Array) -> tuple[list[Driver], Array]:
    """Takes, one at a time, the driver that best explains what is left, while that beats chance.

    Returns those, and X with a column for each.
    """
    chosen = []
    for _ in range(min(MOST_DRIVERS, len(pool), len(rows) // ROWS_PER_INPUT)):
        columns = [driver.z[rows - driver.lag] for driver in pool]
        correlations = _partial_correlations(target, columns, X)
        if correlations.max() < BEYOND_CHANCE / np.sqrt(len(rows)):
            break
        best = correlations.argmax()
        chosen.append(pool.pop(best))
        X = np.column_stack([X, columns[best]])
    return chosen, X


def _partial_correlations(target: Array, columns: list[Array], X: Array) -> Array:
    """The size of each column's correlation with the target, once what X explains is taken out of both."""
    rest = np.column_stack([target, *columns])
    rest -= X @ np.linalg.lstsq(X, rest)[0]
    of_target = rest[:, 0]
    of_columns = rest[:, 1:]
    # A column that X explains in full is left with rounding, which must correlate with nothing.
    norms = np.linalg.norm(of_target) * (np.linalg.norm(of_columns, axis=0) + NEGLIGIBLE * len(X))
    return abs(of_target @ of_columns) / (norms + ROUNDING)


def _learn(X: Array, y: Array, hidden: int, seed: int) -> Network:
    inputs = X.shape[1]
    net = Network((inputs, hidden, 1) if hidden else (inputs, 1), random_state=seed)
    if not hidden:  # a line has no symmetry to break, and a few steps do not forget a random start
        net.weights[:] = 0
    options = Options(solver="br", max_iter=HIDDEN_EPOCHS if hidden else LINEAR_EPOCHS, n_jobs=1)
    train_samples(net, Samples.checked(net, X, y), validation=None, options=options, control=Control())
    return net
