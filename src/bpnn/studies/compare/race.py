"""Training rivals from the same starting weights, over many seeds; and three tiny problems to race on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples, check_targets
from bpnn.engine.options import Options, make_options
from bpnn.engine.searches import SEARCH_OPTIONS
from bpnn.engine.solvers import SOLVERS
from bpnn.engine.train import train_samples
from bpnn.errors import BpnnError, DivergenceError
from bpnn.fitting.settings import Settings
from bpnn.messages import Message

USUAL_LOSSES = ("squared", "entropy", "hybrid")

RATE_FACTORS = [2.0**power for power in range(12, -4, -1)]  # tried around the common rate, largest first
RESCUE_FACTORS = [2.0**power for power in range(-4, -13, -1)]  # and these, if nothing is learned at it
RUNAWAY = 1.1  # times its first error: a run that ends above this has diverged, though its numbers are finite
RATE_SEEDS = 7  # starts on which the rate is chosen
SMALL_JOB = 10_000  # rows times weights under which threads would only queue for the GIL

CORNERS = np.array([[-1.0, -1], [-1, 1], [1, -1], [1, 1]])


@dataclass(frozen=True)
class Rival:
    """What sets one apart. None is the race's common choice."""

    solver: str | None
    loss: str | None

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.solver, self.loss)))

    def options(self, common: Options) -> Options:
        return replace(common, solver=self.solver or common.solver, loss=self.loss or common.loss)


def line_up(losses: Sequence[str], solvers: Sequence[str]) -> list[Rival]:
    """Each solver with each loss."""
    if not losses and not solvers:
        losses = USUAL_LOSSES
    loss_names: Sequence[str | None] = [LOSSES.resolve(name) for name in losses] or [None]
    solver_names: Sequence[str | None] = [SOLVERS.resolve(name) for name in solvers] or [None]
    return list(dict.fromkeys(Rival(solver, loss) for solver in solver_names for loss in loss_names))


class TrainedStart(NamedTuple):
    """A network after training from one start, and how the training went."""

    network: Network
    history: History


class Quartiles(NamedTuple):
    """The values that a quarter, half and three quarters of the starts did not exceed."""

    lower: float
    median: float
    upper: float


@dataclass
class RivalRuns:
    """One rival at one learning rate.

    Attributes:
        name: The rival's solver, its loss, or both.
        options: What it was trained with.
        own_rate: Whether the learning rate is this rival's best, and not the common one.
        runs: One for each start; None where training diverged.
        scores: For a race on a table, the median of each score on the test rows.
    """

    name: str
    options: Options
    own_rate: bool
    runs: list[TrainedStart | None]
    scores: dict[str, float | None] = field(default_factory=dict)

    def to_goal(self, measure: Literal["n_iter", "seconds"]) -> Quartiles:
        """The epochs (`n_iter`) or the `seconds` taken to reach the goal. A run that missed it counts as infinite."""
        costs = [getattr(history, measure) for history in self._successes()]
        quartiles = np.quantile(self._with_failures(costs), [0.25, 0.5, 0.75], method="inverted_cdf")
        return Quartiles(*quartiles.tolist())

    @property
    def reached(self) -> float:
        """The share of the starts that reached the goal."""
        return len(self._successes()) / len(self.runs)

    @property
    def diverged(self) -> float:
        """The share of the starts that ran away, or ended worse than they began."""
        return self.runs.count(None) / len(self.runs)

    @property
    def final_error(self) -> float:
        """The median squared error after the last epoch. A run that diverged counts as infinite."""
        errors = [curve[-1] for curve in self._error_curves()]
        return float(np.median(self._with_failures(errors)))

    def median_curve(self) -> Array:
        """The median squared error by epoch, for as long as the median run lasted."""
        curves = self._error_curves()
        if not curves:
            return np.empty(0)
        lengths = sorted(len(curve) for curve in curves)
        epochs = np.arange(lengths[len(lengths) // 2])
        # A run that has ended keeps its last error.
        return np.median([np.take(curve, epochs, mode="clip") for curve in curves], axis=0)

    def to_dict(self) -> dict[str, object]:
        """Plain values, ready for JSON. What is infinite becomes None."""
        return {
            "name": self.name,
            "loss": self.options.loss,
            "solver": self.options.solver,
            "learning_rate": self.options.learning_rate,
            "own_best_rate": self.own_rate,
            "reached": self.reached,
            "diverged": self.diverged,
            "epochs": _by_name(self.to_goal("n_iter")),
            "seconds": _by_name(self.to_goal("seconds")),
            "final_error": _finite_or_none(self.final_error),
            "test_scores": self.scores,
        }

    def _successes(self) -> list[History]:
        return [run.history for run in self.runs if run and run.history.stop_reason == "goal"]

    def _error_curves(self) -> list[list[float]]:
        return [run.history.error_curve for run in self.runs if run and run.history.n_iter]

    def _with_failures(self, values: list[float]) -> list[float]:
        """The values, and infinity for each run that gave none."""
        failures = len(self.runs) - len(values)
        return values + [math.inf] * failures


@dataclass
class Race:
    """One problem, and the rivals that have tried it.

    Attributes:
        title: What the problem is.
        starts: The untrained networks. Every rival trains a copy of each.
        samples: The training rows.
        options: What all rivals share, such as the goal and the common learning rate.
        results: One for each rival, and a second if it has a learning rate to tune.
    """

    title: Message
    starts: list[Network]
    samples: Samples
    options: Options
    results: list[RivalRuns] = field(default_factory=list)

    def run(
        self, name: str, options: Options, control: Control, starts: int | None = None, own_rate: bool = False
    ) -> RivalRuns:
        """Trains one rival from the first few `starts`, or from all. The result is not added to the race."""
        tasks = [(net, replace(options, random_state=seed, n_jobs=1)) for seed, net in enumerate(self.starts[:starts])]
        work = len(self.samples) * self.starts[0].weights.size
        n_jobs = 1 if work < SMALL_JOB else options.n_jobs
        runs = control.map(partial(_train, self.samples), tasks, n_jobs)
        return RivalRuns(name, options, own_rate, runs)

    def has_learned(self, result: RivalRuns) -> bool:
        """Whether its median run does better than giving every row the mean."""
        return result.final_error < self.error_of_the_mean

    @property
    def error_of_the_mean(self) -> float:
        return _squared_error(self.samples.Y.mean(axis=0), self.samples, self.options)

    def check(self, rivals: list[Rival]) -> None:
        """Refuses, before any of them trains, a rival whose loss does not suit these targets."""
        for rival in rivals:
            check_targets(self.samples.Y, rival.options(self.options).loss, self.starts[0].activations[-1])

    def enter(self, rival: Rival, control: Control) -> None:
        """Adds a rival at the common learning rate and, if it uses one, at its best."""
        name = rival.name
        options = rival.options(self.options)
        if "learning_rate" not in SOLVERS[options.solver].uses:
            self.results.append(self.run(name, replace(options, learning_rate=None), control))
            return
        common = self.run(name, options, control)
        tuned = replace(options, learning_rate=self._best_rate(common, control))
        self.results += [common, self.run(name, tuned, control, own_rate=True)]

    def _best_rate(self, common: RivalRuns, control: Control) -> float | None:
        """The rate that reaches the goal soonest from the first few starts, or else comes nearest to it."""
        options = common.options
        best = replace(common, runs=common.runs[:RATE_SEEDS])
        factors = RATE_FACTORS if self.has_learned(common) else RATE_FACTORS + RESCUE_FACTORS
        for factor in factors:
            rate = (options.learning_rate or 0) * factor
            # A rate that is slower than the best so far need not finish.
            epochs = int(min(options.max_iter, best.to_goal("n_iter").median))
            trial = self.run(common.name, replace(options, learning_rate=rate, max_iter=epochs), control, RATE_SEEDS)
            best = min(best, trial, key=_slowness)
        return best.options.learning_rate


def _slowness(result: RivalRuns) -> tuple[float, float]:
    return result.to_goal("n_iter").median, result.final_error


def _train(samples: Samples, task: tuple[Network, Options], control: Control) -> TrainedStart | None:
    start, options = task
    network = start.copy()
    try:
        history = train_samples(network, samples, validation=None, options=options, control=control)
    except DivergenceError:
        return None
    first_error = _squared_error(start.predict(samples.X, 1), samples, options)
    if history.n_iter and history.error_curve[-1] > RUNAWAY * first_error:
        return None
    return TrainedStart(network, history)


def _squared_error(outputs: Array, samples: Samples, options: Options) -> float:
    """On the scale of the goal."""
    by_row = 0.5 * np.square(outputs - samples.Y).sum(axis=1)
    mean = float(np.average(by_row, weights=samples.weights if samples.weights.size else None))
    return mean if options.reduction == "mean" else mean * samples.weight


def _finite_or_none(value: float) -> float | None:
    return value if value < math.inf else None


def _by_name(quartiles: Quartiles) -> dict[str, float | None]:
    return {name: _finite_or_none(value) for name, value in quartiles._asdict().items()}


@dataclass(frozen=True)
class _Case:
    title: Message
    X: Array
    y: Array
    steepness: float = 1.0
    rate: float = 0.1
    output_bias: float = 0.0  # added at the start


CASES = (
    # The paper gives no samples, so these four are a reconstruction.
    _Case(Message("compare.paper"), X=10 * CORNERS, y=CORNERS @ [0.1, 0.2], steepness=0.1, rate=0.01),
    _Case(Message("compare.xor"), X=CORNERS, y=-0.9 * CORNERS.prod(axis=1)),
    _Case(Message("compare.saturated"), X=CORNERS, y=0.9 * CORNERS.min(axis=1), output_bias=4),
)


def race_on_classics(settings: Settings, rivals: list[Rival], seeds: range, control: Control) -> list[Race]:
    if settings.shapes_a_network or not settings.training.keys().isdisjoint(SEARCH_OPTIONS):
        raise BpnnError(Message("compare.classics_have_networks"))
    races = [_set_up(case, settings, seeds) for case in CASES]
    for race in races:
        race.check(rivals)
        for rival in rivals:
            race.enter(rival, control)
    return races


def _set_up(case: _Case, settings: Settings, seeds: range) -> Race:
    starts = [Network((2, 3, 1), "tanh", "tanh", case.steepness, init="rand", random_state=seed) for seed in seeds]
    for net in starts:
        net.intercepts[-1][:] += case.output_bias
    usual = {"solver": "gd", "reduction": "sum", "learning_rate": case.rate, "goal": 0.001, "max_iter": 20_000}
    options = make_options({**usual, **settings.training})
    return Race(case.title, starts, Samples.checked(starts[0], case.X, case.y), options)
