"""What the base learners of one ensemble share: the rows, the folds and the clock; and their shares in the blend."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array, column_means
from bpnn.data.splits import Split, sample_rows
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.fitting.directions import directions_of
from bpnn.fitting.features import MARGIN, Quantiles, count_features, encode_inputs
from bpnn.fitting.rows import Rows
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved import views
from bpnn.fitting.solved.views import SPECTRUM_MARGIN, Inputs, TargetView, find_channels
from bpnn.predictor.features import Features, Scaled
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.tabulated import Tabulated
from bpnn.threads import T, thread_count

FIRST_OUTPUT_GAIN = 0.1  # a member starts close to the average
JUDGED_ROWS = 10_000  # of each fold
MOST_SOLVED_CELLS = 5_000_000
MOST_QUADRATICS = 20  # targets; each takes a network of its own, with an output for all of them

CAUTION = 16  # rows' worth of pull towards sharing between equally good learners
SMALLEST_SHARE = 0.03
SHARE_FOR_ALL_MEMBERS = 0.25  # a smaller learner then adds under 1% of a member's variance to the blend
AVERAGING_GAIN = 0.95  # a held-out row is judged by one member, and a new row by them all
TUNING_COST = 2  # small until a learner has tuned nearly as many numbers as there are rows


class Effort(NamedTuple):
    epochs: float  # as a share of the usual
    folds: int
    repeats: int  # how often the rows are cut into folds
    solved_rows: int  # up to which networks are also solved for, at a cost of their cube
    rows_for_all_views: int  # more rows are solved in only the most promising view


EFFORTS = {
    "fast": Effort(epochs=0.4, folds=3, repeats=1, solved_rows=600, rows_for_all_views=150),
    "normal": Effort(epochs=1.0, folds=5, repeats=1, solved_rows=1500, rows_for_all_views=300),
    "best": Effort(epochs=2.0, folds=10, repeats=2, solved_rows=4000, rows_for_all_views=1500),
}


@dataclass
class Candidate:
    """A learner, as it enters the blend."""

    learner: BaseLearner
    outputs: Array  # for each row, from networks that did not see it
    margin: float = MARGIN  # of each input's range, by which the learner follows it beyond its ends
    by_descent: bool = False  # whether it has hidden layers that were trained on mini-batches
    tuned: int = 0  # how many of its numbers were chosen with all rows in view, which flatters those outputs
    likelihood_cost: float | None = None  # −2 log marginal likelihood, to compare solved learners on one view
    enlarged: "Recipe | None" = None  # a larger and longer run, if this one was still improving


class Plan(NamedTuple):
    """Tasks that need nothing from each other, and the way from their results to candidates."""

    tasks: list[Callable[[Control], Any]]
    finish: Callable[[list[Any]], list[Candidate]]

    @staticmethod
    def together(plans: "list[Plan]") -> "Plan":
        def finish(results: list[Any]) -> list[Candidate]:
            left = iter(results)
            return [candidate for plan in plans for candidate in plan.finish(list(islice(left, len(plan.tasks))))]

        return Plan([task for plan in plans for task in plan.tasks], finish)


NO_PLAN = Plan.together([])


class Recipe(Protocol):
    """A kind of learner: a view of the inputs, a view of the targets, and a way to find networks for them."""

    @property
    def name(self) -> str: ...

    def suits(self, job: "Job") -> bool:
        """Whether it is worth trying on such a table."""

    def plan(self, job: "Job", rivals: list[Candidate], time_share: float) -> Plan:
        """The `rivals` are the candidates of earlier rounds. It has that share of the time left."""


@dataclass(kw_only=True)
class Job(Rows):
    members: int  # of a learner that trains by descent. Each holds out one of the first folds
    settings: Settings
    control: Control
    deadline: float | None = None  # by `time.time`, which a cluster's workers share
    was_hurried: bool = False  # whether the time limit has left something undone

    @property
    def effort(self) -> Effort:
        return EFFORTS[self.settings.effort]

    @property
    def loss(self) -> str:
        return "squared" if self.is_regression else "entropy"

    @cached_property
    def member_folds(self) -> list[Split]:
        return [Split(train, held[sample_rows(len(held), JUDGED_ROWS)]) for train, held in self.folds[: self.members]]

    @cached_property
    def held_rows(self) -> Array:
        return np.unique(np.concatenate([fold.held for fold in self.member_folds]))

    @cached_property
    def width(self) -> int:
        """Roughly how many inputs a network has, without ramps."""
        return count_features(self.schema)

    @cached_property
    def directions(self) -> Array:
        return directions_of(self.schema, self.targets, self.settings)

    @property
    def is_monotone(self) -> bool:
        """Then no network is solved for, since its weights could have any sign."""
        return bool(self.directions.any())

    @property
    def is_designed(self) -> bool:
        return self.takes_quadratics and self.is_design

    @property
    def takes_quadratics(self) -> bool:
        return self.is_regression and self.targets.width <= MOST_QUADRATICS and not self.is_monotone

    @property
    def can_be_solved(self) -> bool:
        is_small = len(self) <= self.effort.solved_rows and len(self) * self.width <= MOST_SOLVED_CELLS
        return is_small and not self.is_monotone

    @cached_property
    def quantiles(self) -> Quantiles:
        return Quantiles(self.schema, self.raw)

    @cached_property
    def plain_inputs(self) -> Inputs:
        return views.plain_inputs(self)

    @cached_property
    def channels(self) -> slice | None:
        """Those of the plain inputs that are a spectrum."""
        return find_channels(self.plain_inputs.features, self.plain_inputs.X) if self.can_be_solved else None

    @cached_property
    def spectrum_inputs(self) -> Inputs:
        return views.plain_inputs(self, SPECTRUM_MARGIN)

    @cached_property
    def solved_views(self) -> list[tuple[Inputs, TargetView]]:
        """Plain, then with logged inputs, then with logged targets too. A design's levels are left as spaced."""
        plain = views.plain_targets(self)
        pairs = [(self.plain_inputs, plain)]
        if self.is_designed:
            return pairs
        if logged := views.logged_inputs(self):
            pairs.append((logged, plain))
        if answers := views.logged_targets(self):
            pairs.append((logged or self.plain_inputs, answers))
        return pairs

    def has_time(self) -> bool:
        """Asked before more work. A no is noted."""
        if self.control.stopped:
            return False
        if self.deadline is not None and time.time() >= self.deadline:
            self.was_hurried = True
            return False
        return True

    def seconds_for_a_member(self, time_share: float) -> float | None:
        """What each member may take, if its learner has that share of the time left."""
        if self.deadline is None:
            return None
        at_once = min(self.members, thread_count(self.settings.n_jobs))
        return max(1e-3, (self.deadline - time.time()) * time_share * at_once / self.members)

    def carry_out(self, plan: Plan) -> list[Candidate]:
        """Its tasks share one pool of threads, or a cluster."""
        numbers = range(len(plan.tasks))
        return plan.finish(self.control.map(partial(_run_one, plan.tasks), numbers, self.settings.n_jobs))

    def encode(self, scaled: list[Scaled], dtype: DTypeLike) -> tuple[Features, Samples]:
        """The features for a view of the numbers, and every row in their tabulated form."""
        features, X = encode_inputs(
            self.schema, self.raw, scaled, Y=self.Y, folds=self.folds, dtype=dtype, tabulated=True
        )
        weights = np.empty(0) if self.weights is None else self.relative_weights
        return features, Samples(
            X, self.Y.astype(dtype), weights.astype(dtype), np.arange(len(self)), Tabulated(features).ramps
        )

    def new_member(
        self, learner: str, member: int, *, inputs: int, hidden: tuple[int, ...], activation: str, dtype: DTypeLike
    ) -> Network:
        """A network that begins by predicting about the average of its own training rows."""
        seed = np.random.default_rng([self.settings.random_state, member, *learner.encode()])
        sizes = (inputs, *hidden, self.targets.width)
        net = Network(sizes, activation, self.targets.output, dtype=dtype, random_state=seed)
        net.coefs[-1][:] *= FIRST_OUTPUT_GAIN
        net.intercepts[-1][:] = self._net_input_for_average(self.folds[member].train)
        return net

    def _net_input_for_average(self, rows: Array) -> Array:
        mean = column_means(self.Y[rows], self.relative_weights[rows])
        if self.is_regression:
            return mean
        chance = (len(rows) * mean + 0.5) / (len(rows) + 1)  # never quite 0 or 1
        return np.log(chance / (1 - chance) if self.targets.output == "logistic" else chance)

    def pool_members(self, outputs: list[Array]) -> Array:
        return self.pool(outputs, self.member_folds)

    def residuals(self, outputs: Array, rows: Array) -> Array:
        """For these rows, given the outputs for all. A target that was not measured gives 0."""
        Y = self.Y[rows]
        return np.where(np.isnan(Y), 0, outputs[rows] - Y)

    def row_errors(self, outputs: Array, rows: Array) -> Array:
        """The weighted squared error of each of these rows, given the outputs for all."""
        return np.square(self.residuals(outputs, rows)).sum(axis=1) * self.relative_weights[rows]

    def error(self, outputs: Array, rows: Array | None = None) -> float:
        """The mean of those, by default over all the held-out rows."""
        return float(self.row_errors(outputs, self.held_rows if rows is None else rows).mean())


def _run_one(tasks: list[Callable[[Control], Any]], index: int, control: Control) -> Any:
    return tasks[index](control)


def shares_of(candidates: list[Candidate], job: Job) -> Array:
    rows = job.held_rows
    residuals = [job.residuals(candidate.outputs, rows) * _handicap(candidate, job) for candidate in candidates]
    return blend(residuals, job.relative_weights[rows])


def needed_members(members: list[T], share: float) -> list[T]:
    """A small share needs few, since their own scatter counts only by its square."""
    return members[: math.ceil(len(members) * share / SHARE_FOR_ALL_MEMBERS)]


def _handicap(candidate: Candidate, job: Job) -> float:
    """How a learner's residuals on new rows compare with its held-out ones."""
    if candidate.tuned:
        return 1 + TUNING_COST * (candidate.tuned / len(job)) ** 2
    return AVERAGING_GAIN if candidate.learner.uses_inputs else 1.0


def blend(residuals: list[Array], weights: Array) -> Array:
    """Shares that add up to 1 and minimise the blend's squared residual.

    With G the products of the learners' residuals, that is the least sᵀGs. Its solution is in proportion to
    the non-negative x with the least xᵀGx − 2 Σ x, which is a least-squares problem.
    """
    from scipy.optimize import nnls

    weighted = np.array(residuals, np.float64) * np.sqrt(weights)[:, None]
    gram = np.einsum("aro,bro->ab", weighted, weighted)
    gram += np.diag(gram.diagonal() * CAUTION / len(weights) + 1e-30)
    gram /= gram.diagonal().min()
    learners = np.arange(len(gram))
    while True:
        factor = np.linalg.cholesky(gram[np.ix_(learners, learners)])
        pulls = nnls(factor.T, np.linalg.solve(factor, np.ones(len(learners))))[0]
        if pulls.min() >= SMALLEST_SHARE * pulls.sum():
            break
        learners = np.delete(learners, pulls.argmin())
    shares = np.zeros(len(gram))
    shares[learners] = pulls / pulls.sum()
    return shares
