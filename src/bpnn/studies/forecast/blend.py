"""Continuing the past with a blend of every base learner that suits it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.studies.forecast.autoregression import autoregressions
from bpnn.studies.forecast.backtest import LEAST_SHARE, Backtest, BaseForecast, Design, weighted_sum
from bpnn.studies.forecast.intervals import bounds
from bpnn.studies.forecast.past import Method, Past
from bpnn.studies.forecast.regression import regressions
from bpnn.studies.forecast.shared import shared_networks
from bpnn.studies.forecast.smoothing import repeats, smoothings

BLOCK = 500  # series that are smoothed at a time; a limit on memory
POWER = 2  # on the competition series, 1 gives a geometric mean error 0.4% higher, and 4 gives 0.8%


class SeriesLearner(NamedTuple):
    """A base learner that is fitted to each series apart."""

    forecast: Callable[[Past, Backtest, Method], BaseForecast | None]
    block: int = 1  # how many series it takes at a time
    most_series: float = np.inf  # beyond which it is not worth its time


AUTOREGRESSION = SeriesLearner(autoregressions, most_series=20)
SERIES_LEARNERS = (
    SeriesLearner(smoothings, block=BLOCK),
    SeriesLearner(repeats, block=BLOCK),
    AUTOREGRESSION,
    SeriesLearner(regressions, most_series=3),
)


@dataclass
class Projection:
    """The next steps of every series, as (series, horizon) arrays.

    Attributes:
        values: The forecast.
        low: The lower end of its interval.
        high: The upper end.
        designs: The candidates that were blended, with their mean shares, the largest first.
    """

    values: Array
    low: Array
    high: Array
    designs: dict[Design, float]

    def at(self, steps: Array) -> "Projection":
        """Only these steps ahead, counted from 0."""
        return Projection(self.values[:, steps], self.low[:, steps], self.high[:, steps], self.designs)


def project(past: Past, method: Method, control: Control) -> Projection:
    """The progress that it reports adds up to two runs, or one for an autoregression alone."""
    backtest = Backtest(past)
    if method.wants_autoregression:
        parts = [_for_each_series(AUTOREGRESSION, past, backtest, method, control.advance)]
        if (is_too_short := np.isnan(parts[0].values[:, 0])).any():
            count = np.isfinite(past.filled[is_too_short.argmax()]).sum()
            raise BpnnError(Message("forecast.too_short_to_test", count=int(count)))
        shares = np.ones((1, len(past)))
    else:
        parts, shares = _base_forecasts(past, backtest, method, control)

    # Where a learner could not be back-tested, it is taken to err as smoothing did.
    backtests = [np.where(np.isnan(part.backtest), parts[0].backtest, part.backtest) for part in parts]
    spreads = [np.ones(past.ahead.shape[:2]) if part.spread is None else part.spread for part in parts]
    blend = BaseForecast(
        backtest=weighted_sum(shares, backtests),
        values=weighted_sum(shares, [part.values for part in parts]),
        shares={},
        spread=weighted_sum(shares, spreads),
    )
    low, high = bounds(past, blend, backtest, method)
    designs: Counter[Design] = Counter()
    for part, share in zip(parts, shares, strict=True):
        designs.update({design: float(np.mean(own * share)) for design, own in part.shares.items()})
        # An interval holds the forecast of each base learner that is likelier than one of its tails.
        is_likely = share > (1 - method.coverage) / 2
        low[is_likely] = np.minimum(low, part.values)[is_likely]
        high[is_likely] = np.maximum(high, part.values)[is_likely]
    return Projection(blend.values, low, high, dict((+designs).most_common()))


def _base_forecasts(
    past: Past, backtest: Backtest, method: Method, control: Control
) -> tuple[list[BaseForecast], Array]:
    """Those of all the base learners, smoothing's first, and their (learners, series) shares."""
    learners = [learner for learner in SERIES_LEARNERS if len(past) <= learner.most_series]

    def advance(runs: float) -> None:
        control.advance(runs / len(learners))

    parts = [_for_each_series(learner, past, backtest, method, advance) for learner in learners]
    if shared := shared_networks(past, backtest, method, control):
        parts.append(shared)
    penalties = np.array([_penalties(part, parts[0], past, backtest) for part in parts])
    if shared:  # a series that is too young for a back-test relies on what the others teach
        is_young = np.isnan(parts[0].backtest).all(axis=(1, 2))
        penalties[:-1, is_young] = np.inf
    weights = np.exp(penalties.min(axis=0) - penalties)
    weights[weights < LEAST_SHARE] = 0
    return parts, weights / weights.sum(axis=0)


def _for_each_series(
    learner: SeriesLearner, past: Past, backtest: Backtest, method: Method, advance: Callable[[float], None]
) -> BaseForecast:
    """Runs the learner block by block, and gathers its forecasts."""
    priors = np.ones(len(past))
    whole = BaseForecast(
        backtest=np.full((len(past), *backtest.steps.shape), np.nan),
        values=np.full((len(past), past.horizon), np.nan),
        shares={},
        prior=priors,
    )
    for indices, block in past.blocks(method, learner.block):
        part = learner.forecast(block, backtest, method)
        advance(len(block) / len(past))
        if part is None:
            continue
        whole.backtest[indices] = part.backtest
        whole.values[indices] = part.values
        priors[indices] = part.prior
        for candidate, shares in part.shares.items():
            whole.shares.setdefault(candidate, np.zeros(len(past)))[indices] = shares
        if part.spread is not None:
            if whole.spread is None:
                whole.spread = np.ones(past.ahead.shape[:2])
            whole.spread[indices, block.start :] = part.spread
    return whole


def _penalties(part: BaseForecast, smoothing: BaseForecast, past: Past, backtest: Backtest) -> Array:
    """For each series, minus the logarithm of a learner's weight against smoothing's; infinite if it has no forecast.

    The weight falls as a power of the ratio of their back-test errors. The power grows with the root of the number of
    forecasts that do not overlap, as the precision of that ratio does.
    """
    is_compared = np.isfinite(part.backtest + smoothing.backtest + backtest.at_steps(past, past.measured))
    own_errors, smoothing_errors = backtest.errors(past, [part.backtest, smoothing.backtest])
    log_ratios = np.log(own_errors) - np.log(smoothing_errors)
    compared_share = is_compared.sum(axis=(1, 2)) / np.sum(backtest.steps < past.now)
    evidence = np.sqrt(compared_share * backtest.tested / backtest.ahead) * log_ratios
    # The other series are evidence too. They move together, so all of them count as the root of their number.
    common = known_mean(np.where(compared_share > 0, evidence, np.nan))
    evidence += (np.sqrt(np.sqrt(len(past))) - 1) * common
    penalties = POWER * evidence - np.log(part.prior)
    return np.where(np.isnan(part.values[:, 0]), np.inf, penalties)
