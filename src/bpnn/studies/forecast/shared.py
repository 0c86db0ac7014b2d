"""Networks that learn from all the series of a file at once, so that a short one borrows from the rest.

Each step ahead is forecast directly, with its distance from the origin as an input.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.messages import Message
from bpnn.studies.forecast.backtest import Backtest, Contribution
from bpnn.studies.forecast.history import History
from bpnn.studies.forecast.method import Method
from bpnn.studies.forecast.shared_inputs import Cases, SharedInputs
from bpnn.threads import cut

FEWEST_VALUES = 150  # in all the series
CASES_A_VALUE = 4
MOST_CASES = 400_000
BLOCK_CASES = 100_000  # that are forecast at a time
MEMBERS = 3
HIDDEN = (64, 32)
EPOCHS = 8


@dataclass(frozen=True)
class SharedDesign:
    series: int

    @property
    def description(self) -> Message:
        return Message("forecast.shared", count=self.series)


def shared_networks(history: History, backtest: Backtest, method: Method) -> list[Contribution | None]:
    """For each series; None if there is too little to learn from."""
    end = int(backtest.origins[0])
    if len(history) == 1 or np.isfinite(history.measured[:, :end]).sum() < FEWEST_VALUES + len(history):
        return [None] * len(history)
    trials = _forecast(history, backtest.origins, backtest.ahead, method.seed)
    values = _forecast(history, np.array([history.now]), history.horizon, method.seed)
    design = SharedDesign(len(history))
    return [Contribution(own, future, Counter({design: 1})) for own, (future,) in zip(trials, values, strict=True)]


def _forecast(history: History, origins: Array, horizon: int, seed: int) -> Array:
    """(series, origins, horizon), by networks that learned from the steps before the first origin."""
    inputs = SharedInputs(history, int(origins[0]))
    networks = _train(inputs, _draw_cases(history, int(origins[0]), seed), seed)
    series, starts, distances = (
        axis.ravel() for axis in np.meshgrid(range(len(history)), origins, range(horizon), indexing="ij")
    )
    values = np.empty(len(series))
    for part in cut(len(series), len(series) // BLOCK_CASES + 1):
        cases = Cases(series[part], starts[part], starts[part] + distances[part])
        X = inputs(cases)
        values[part] = inputs.decode(cases, np.mean([net.predict(X, 1)[:, 0] for net in networks], axis=0))
    return values.reshape(len(history), len(origins), horizon)


def _draw_cases(history: History, end: int, seed: int) -> Cases:
    """Measured steps before `end`, each seen from a random distance."""
    rng = np.random.default_rng(seed)
    is_measured = np.isfinite(history.measured[:, :end])
    starts = is_measured.argmax(axis=1)
    series, steps = np.nonzero(is_measured & (np.arange(end) > starts[:, None]))
    drawn = rng.integers(len(series), size=min(MOST_CASES, CASES_A_VALUE * len(series)))
    series, steps = series[drawn], steps[drawn]
    distances = rng.integers(np.minimum(history.horizon, steps - starts[series]))
    return Cases(series, steps - distances, steps)


def _train(inputs: SharedInputs, cases: Cases, seed: int) -> list[Network]:
    X = inputs(cases)
    Y = inputs.encode(cases)
    batch = int(np.clip(np.sqrt(len(X)) / 2, 32, 256))
    networks = []
    for member_seed in range(seed, seed + MEMBERS):
        net = Network((X.shape[1], *HIDDEN, 1), "silu", dtype="float32", random_state=member_seed)
        net.coefs[-1][:] = 0  # it starts by forecasting the level
        samples = Samples.checked(net, X, Y, 1 / inputs.roughness(cases))
        options = Options(
            loss="huber",
            huber_delta=0.5,
            learning_rate=0.005,
            weight_decay=0.1,
            dropout=0.1,
            schedule="cosine",
            batch_size=batch,
            max_iter=EPOCHS,
            random_state=member_seed,
            n_jobs=1,
        )
        train_samples(net, samples, None, options, Control())
        networks.append(net)
    return networks
