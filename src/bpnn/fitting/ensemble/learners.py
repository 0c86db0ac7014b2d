"""The base learners, and their table. No one kind of network wins on every table; docs/accuracy.md has the figures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import measured_together
from bpnn.data.splits import Split, sample_rows
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.monotone import make_monotone
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.fitting.ensemble.descent import DescentRecipe
from bpnn.fitting.ensemble.job import NO_PLAN, Candidate, Job, Plan, Recipe, shares_of
from bpnn.fitting.solved.covariance import DECISIVE, MOST_RANKED, Family, most_likely
from bpnn.fitting.solved.linear import solve_ridge
from bpnn.fitting.solved.solution import Solver, solve_learner
from bpnn.fitting.solved.units import distinct_sample, solve_units
from bpnn.fitting.solved.views import Filter, Inputs, TargetView, by_noise, components, filtered, plain_targets
from bpnn.predictor.features import Features
from bpnn.predictor.learner import BaseLearner
from bpnn.threads import one_blas_thread

FILTERS = {
    "smoothed": Filter(width=1 / 200, differences=0),
    "slopes": Filter(width=1 / 80, differences=1),
    "bends": Filter(width=1 / 100, differences=2),
}

# The penalty suits inputs that are scaled by their quartiles, as the baseline's 1 suits standardised ones.
LOGISTIC_TRAINING = Options(solver="lbfgs", loss="entropy", alpha=0.3, max_iter=100, tol=1e-5, patience=3, n_jobs=1)

QUADRATIC_FAMILY = Family(sharpnesses=(), degree=2, ranks_inputs=False, dome=1.0)
MOST_QUADRATIC_INPUTS = 40

# The Gaussian learner.
SHARPNESSES = (1, 5, 25)
MOST_GAUSSIAN_INPUTS = 200  # beyond which it takes their components
COMPONENTS = 20
TRIAL_ROWS = 120
SLOPES = Filter(width=1 / 160, differences=1)

# On samples of 12 to 60 rows from 16 tables, deeper networks tripled the time and added up to 6% to the error.
ROWS_FOR_DEPTH = 100

# One heavily regularised layer, for small or noisy tables.
SHALLOW = DescentRecipe(
    name="shallow",
    hidden=(64,),
    activation="relu",
    ramps=16,
    epochs=64,
    rate=0.02,
    decay=0.3,
    dropout=0.3,
    is_first_answer=True,
)

# Three layers on the inputs as they are, for smooth interactions.
SMOOTH = DescentRecipe(
    name="smooth",
    hidden=(48, 48, 32),
    activation="silu",
    epochs=72,
    rate=0.03,
    decay=0.05,
    dropout=0.05,
    fewest_rows=ROWS_FOR_DEPTH,
)

# Three layers on inputs cut into ramps, for steps and corners. It learns which few ramps matter.
RAMPS = DescentRecipe(
    name="ramps",
    hidden=(48, 48, 32),
    activation="relu",
    ramps=40,
    pilot_runs=3,
    epochs=96,
    rate=0.02,
    decay=0.04,
    fewest_rows=ROWS_FOR_DEPTH,
)

# Two layers on ramps, with dropout, for tables in which near neighbours share a target.
WIDE = DescentRecipe(
    name="wide",
    hidden=(64, 48),
    activation="relu",
    ramps=24,
    pilot_runs=1,
    epochs=64,
    rate=0.02,
    decay=0.1,
    dropout=0.1,
    fewest_rows=ROWS_FOR_DEPTH,
)

# With fewer columns, or more rows, screening gains little.
FEWEST_SCREENED_COLUMNS = 15
MOST_ROWS_A_COLUMN = 100

# The Bayesian one.
MOST_RESIDUALS = 2000  # rows times outputs that a member learns from
MOST_OUTPUTS = 4
FEWEST_UNITS = 3
LITTLE_NOISE = 0.1  # of the mean's squared error. On none of 67 tables that left more did it earn a share
FAR_AHEAD = 0.6  # times the best rival's error, under which larger networks are worth their time

FEWEST_ROWS_TO_ENLARGE = 200  # with fewer, one more learner to choose from costs more than it gains
LEADING_SHARE = 0.25  # of the blend


def _solve(name: str, solver: Solver, inputs: Inputs, targets: TargetView, job: Job, _: Control) -> Candidate:
    solved = solve_learner(name, solver, inputs, targets, job)
    return Candidate(
        solved.learner, solved.outputs, margin=inputs.margin, tuned=solved.tuned, likelihood_cost=solved.cost
    )


class Mean:
    """The average, for what the inputs do not explain."""

    name = "mean"

    def suits(self, job: Job) -> bool:
        return not job.is_designed  # its quadratic shrinks to the average by itself, if it must

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        networks = []
        outputs = []
        for member, fold in enumerate(job.member_folds):
            net = job.new_member(self.name, member, inputs=1, hidden=(), activation="identity", dtype=np.float32)
            net.coefs[0][:] = 0
            networks.append(net)
            outputs.append(net.predict(np.zeros((len(fold.held), 1)), 1))
        candidate = Candidate(BaseLearner(self.name, Features.nothing(job.schema), networks), job.pool_members(outputs))
        return Plan([], lambda _: [candidate])


class Linear:
    """No hidden layer, for few rows or many columns. A spectrum is also tried smoothed, and as slopes and bends."""

    name = "linear"

    def suits(self, job: Job) -> bool:
        return job.can_be_solved and not job.is_designed and job.has_time()

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        inputs = job.spectrum_inputs if job.channels else job.plain_inputs
        views = {self.name: inputs}
        if job.channels:
            views["quiet"] = by_noise(inputs, job.channels)
            views |= {name: filtered(inputs, job.channels, way) for name, way in FILTERS.items()}
        return Plan(
            [partial(_solve, name, solve_ridge, view, plain_targets(job), job) for name, view in views.items()], list
        )


class Logistic:
    """The baseline for classes. Hidden layers cannot draw many straight boundaries as well."""

    name = "logistic"

    def suits(self, job: Job) -> bool:
        return not job.is_regression and job.has_time()

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        features, samples = job.encode(job.quantiles.robust(reach=np.inf), np.float32)
        options = replace(LOGISTIC_TRAINING, time_limit=job.seconds_for_a_member(time_share))
        new = partial(job.new_member, self.name, inputs=features.width, hidden=(), activation="identity", dtype="f4")
        train = partial(_train_member, samples, options, stops=False)
        return Plan(
            [
                partial(train, make_monotone(new(k), features.directions(job.directions)), fold)
                for k, fold in enumerate(job.member_folds)
            ],
            lambda members: [_candidate_of(self.name, features, members, job)],
        )


class Quadratic:
    """A layer of square units: the response surface that a designed experiment is built for."""

    name = "quadratic"

    def suits(self, job: Job) -> bool:
        if job.is_designed:
            return job.can_be_solved
        is_small = len(job) <= job.effort.rows_for_all_views and job.width <= MOST_QUADRATIC_INPUTS
        # The Gaussian learner has a quadratic too, which more rows bring out.
        return job.takes_quadratics and is_small and job.has_time()

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        """Never for logged targets: beyond the data, the exponential of a quadratic soars."""
        views = [(inputs, targets) for inputs, targets in job.solved_views if targets.link is None]
        return Plan(
            [partial(_solve, self.name, partial(solve_units, QUADRATIC_FAMILY), *view, job) for view in views], list
        )


@dataclass(frozen=True)
class Gaussian:
    """Gaussian units of three widths, for smooth responses that were measured at few points."""

    for_designs: bool = False  # which take it only if it is far likelier than the quadratic of an earlier round
    name = "gaussian"

    def suits(self, job: Job) -> bool:
        return job.can_be_solved and job.is_designed == self.for_designs

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        costs = [rival.likelihood_cost for rival in rivals if rival.likelihood_cost is not None]
        to_beat = min(costs, default=np.inf) - DECISIVE
        return Plan(
            [partial(self._solve, inputs, targets, job) for inputs, targets in _views(job)],
            lambda candidates: [one for one in candidates if one and one.likelihood_cost < to_beat],
        )

    def _solve(self, inputs: Inputs, targets: TargetView, job: Job, control: Control) -> Candidate | None:
        if not job.has_time():
            return None
        family = Family(
            sharpnesses=SHARPNESSES,
            degree=2 if job.takes_quadratics else 0,
            ranks_inputs=job.is_regression and inputs.X.shape[1] <= MOST_RANKED,
        )
        return _solve(self.name, partial(solve_units, family), inputs, targets, job, control)


def _views(job: Job) -> list[tuple[Inputs, TargetView]]:
    if job.channels:
        spectra = (job.spectrum_inputs, filtered(job.spectrum_inputs, job.channels, SLOPES))
        return [(components(view, min(COMPONENTS, len(job) // 2)), plain_targets(job)) for view in spectra]
    if job.width > MOST_GAUSSIAN_INPUTS:
        return [(components(job.plain_inputs, min(COMPONENTS, len(job) // 2)), plain_targets(job))]
    if len(job) > job.effort.rows_for_all_views and len(job.solved_views) > 1:
        return [_most_likely_view(job)]
    return job.solved_views


def _most_likely_view(job: Job) -> tuple[Inputs, TargetView]:
    """By a quick trial on a sample, of the targets that were measured most often."""
    rows, measured = max(measured_together(job.Y), key=lambda pattern: len(pattern.rows))
    sample = rows[distinct_sample(job.plain_inputs.X[rows], job.Y[np.ix_(rows, measured)], TRIAL_ROWS)]
    cells = np.ix_(sample, measured)
    family = Family(sharpnesses=(1,), degree=1, ranks_inputs=job.is_regression and job.width <= MOST_RANKED)

    def cost(view: tuple[Inputs, TargetView]) -> float:
        inputs, targets = view
        covariance = most_likely(family, inputs.X[sample], targets.Z[cells], job.relative_weights[sample])
        stretch = 0.0 if targets.log_slopes is None else float(targets.log_slopes[cells].sum())
        return covariance.cost + 2 * stretch

    with one_blas_thread():
        return min(job.solved_views, key=cost)


class Screened(DescentRecipe):
    """It learns from the few columns that stand out, for tables with many idle ones."""

    def suits(self, job: Job) -> bool:
        columns = len(job.schema.columns)
        return super().suits(job) and columns >= FEWEST_SCREENED_COLUMNS and len(job) < MOST_ROWS_A_COLUMN * columns


SCREENED = Screened(
    name="screened", hidden=(32, 32), activation="silu", ramps=4, epochs=96, rate=0.03, decay=0.1, screened=True
)


class _TrainedMember(NamedTuple):
    net: Network
    outputs: Array  # for its held-out rows
    history: History


@dataclass(frozen=True)
class Bayes:
    """One small tanh layer with Bayesian regularisation, for smooth tables with little noise."""

    units: int = 20
    weights: int = 250  # a step of `br` costs their square, so a wide table gets fewer units
    epochs: int = 100
    name = "bayes"

    def _units_for(self, job: Job) -> int:
        return min(self.units, self.weights // (job.width + 1 + job.Y.shape[1]))

    def suits(self, job: Job) -> bool:
        if job.can_be_solved:  # the Gaussian learner does this job better
            return False
        return self._units_for(job) >= FEWEST_UNITS and job.Y.shape[1] <= MOST_OUTPUTS

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        errors = [job.error(rival.outputs) for rival in rivals]
        if min(errors) > LITTLE_NOISE * max(errors) and not job.is_monotone:  # the worst error is the mean's
            return NO_PLAN
        features, samples = job.encode(job.quantiles.robust(reach=6), np.float64)
        seconds = job.seconds_for_a_member(time_share)
        options = Options(solver="br", loss=job.loss, max_iter=self.epochs, patience=15, time_limit=seconds, n_jobs=1)
        hidden = (self._units_for(job),)

        def task(k: int) -> Callable[[Control], _TrainedMember]:
            net = job.new_member(self.name, k, inputs=features.width, hidden=hidden, activation="tanh", dtype=float)
            make_monotone(net, features.directions(job.directions))
            train, held = job.member_folds[k]
            sample = train[sample_rows(len(train), MOST_RESIDUALS // job.Y.shape[1], seed=k)]
            return partial(_train_member, samples, options, net, Split(sample, held))

        def finish(members: list[_TrainedMember]) -> list[Candidate]:
            candidate = _candidate_of(self.name, features, members, job)
            is_far_ahead = job.error(candidate.outputs) < FAR_AHEAD * min(errors)
            return [replace(candidate, enlarged=LARGE_BAYES if is_far_ahead else None)]

        return Plan([task(k) for k in range(job.members)], finish)


LARGE_BAYES = Bayes(units=32, weights=400, epochs=200)


def _train_member(
    samples: Samples, options: Options, start: Network, fold: Split, control: Control, *, stops: bool = True
) -> _TrainedMember:
    """One that `stops` does so by its held-out rows."""
    net = start.copy()
    held = samples.only(fold.held[:MOST_RESIDUALS]) if stops else None
    history = train_samples(net, samples.only(fold.train), held, options, control)
    net.forget_solver_state()
    return _TrainedMember(net, net.predict(samples.X[fold.held], 1), history)


def _candidate_of(name: str, features: Features, members: list[_TrainedMember], job: Job) -> Candidate:
    learner = BaseLearner(name, features, [member.net for member in members], history=members[0].history)
    return Candidate(learner, job.pool_members([member.outputs for member in members]))


class Enlarged:
    """A second, longer run of larger networks, for the learners that lead and were still improving."""

    name = "enlarged"

    def suits(self, job: Job) -> bool:
        return len(job) >= FEWEST_ROWS_TO_ENLARGE and not job.is_designed

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        shares = zip(rivals, shares_of(rivals, job), strict=True)
        recipes = [rival.enlarged for rival, share in shares if rival.enlarged and share >= LEADING_SHARE]
        return Plan.together([recipe.plan(job, rivals, time_share / len(recipes)) for recipe in recipes])


# The learners of one round train side by side, and see how those of the earlier rounds did.
ROUNDS: list[list[Recipe]] = [
    [Mean(), Linear(), Logistic(), Quadratic(), Gaussian(), SHALLOW, SMOOTH],
    [Gaussian(for_designs=True), RAMPS, WIDE, SCREENED, Bayes()],
    [Enlarged()],
]
