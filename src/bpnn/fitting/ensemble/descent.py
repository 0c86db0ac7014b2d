"""Base learners that train on mini-batches: a network for each fold, all stopped at their best stage together.

One fold alone is too few rows to choose a stage by, and would flatter its own error.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import Split
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.kernels.activations import NEVER_FALLING
from bpnn.engine.monotone import make_monotone
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.fitting.ensemble import relevance
from bpnn.fitting.ensemble.job import NO_PLAN, Candidate, Job, Plan
from bpnn.fitting.ensemble.relevance import screen
from bpnn.predictor.features import Features, Scaled
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.tabulated import Tabulated

MOST_FEATURES = 800  # ramps are thinned to stay within this
FEWEST_RAMPS = 3
USUAL_ROWS = 2000  # more rows get fewer epochs
TINY_ROWS = 64  # fewer rows get more
MEMBER_WORK = 2e11  # weights times rows that one member may train on at normal effort: a few seconds
LOOKUP_WORK = 5  # plain inputs that take as long as a column of ramps, as measured at 48 units
WORK_A_SECOND = 8e9  # a modest core's rate, for planning under a time limit
STAGES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)  # where a learner may stop
NEARLY_BEST = 0.5  # standard errors
OUTCLASSED = 3  # times the squared error of a solved learner
PILOT_LAYERS = (32, 32)
IMPROVING = 1.02  # a learner's held-out loss at half time over its last, from which a longer run would help
ENLARGED_WIDTH = 2
ENLARGED_EPOCHS = 3
ENLARGED_RATE = 0.7


class InputScaling(NamedTuple):
    """The features that a member trains on, and a scale for each."""

    kept: Array
    scales: Array

    def of(self, samples: Samples) -> Samples:
        ramps, X = samples.ramps.select(samples.X, self.kept, self.scales)
        return replace(samples, X=X, ramps=ramps)

    def narrowed(self, net: Network) -> Network:
        """A copy with only those inputs."""
        first, *others = net.split(net.weights)
        return Network.from_layers([first[[*self.kept, -1]], *others], net.activations)

    def widened(self, narrow: Network, order: Array) -> Network:
        """A copy on all the features as they are. The scales move into the weights, and the others get none."""
        first, *others = narrow.split(narrow.weights)
        wide = np.zeros((len(order) + 1, first.shape[1]), first.dtype)
        wide[order[self.kept]] = first[:-1] * self.scales[:, None]
        wide[-1] = first[-1]
        return Network.from_layers([wide, *others], narrow.activations)


class Member(NamedTuple):
    net: Network
    pilot: Network  # a smaller one, for pilot runs
    fold: Split
    seed: int


class StagedRun(NamedTuple):
    """A member's network, and its outputs for its held-out rows, at each stage."""

    scaling: InputScaling
    networks: list[Network]
    outputs: list[Array]
    history: History


@dataclass(kw_only=True)
class Training:
    """What the members of a learner share."""

    samples: Samples
    options: Options
    marks: list[int]  # the epochs at which the stages end
    sources: Array  # each feature's column
    directions: Array
    pilot_runs: int
    pilot_epochs: int
    screened: bool

    def run(self, member: Member, control: Control) -> StagedRun:
        scaling = InputScaling(np.arange(len(self.sources)), np.ones(len(self.sources), np.float32))
        for _ in range(self.pilot_runs):
            scaling = self._pilot_run(member, scaling, control)
        if self.screened:
            kept = screen(self.samples, self.sources, member.fold.train)
            scaling = InputScaling(kept, scaling.scales[kept])
        return self._train(member, scaling, control)

    def _pilot_run(self, member: Member, scaling: InputScaling, control: Control) -> InputScaling:
        """Scales each feature by the weights that it grew. Repeated, this is a lasso (Grandvalet 1998)."""
        net = member.pilot.copy()
        options = replace(self.options, random_state=member.seed, max_iter=self.pilot_epochs)
        train_samples(net, scaling.of(self.samples).only(member.fold.train), None, options, control.without_progress())
        sizes = np.linalg.norm(net.coefs[0], axis=1) * scaling.scales
        return scaling._replace(scales=relevance.scales_for(sizes, self.samples))

    def _train(self, member: Member, scaling: InputScaling, control: Control) -> StagedRun:
        net = make_monotone(scaling.narrowed(member.net), self.directions[scaling.kept])
        samples = scaling.of(self.samples)
        held_inputs = samples.inputs_of(member.fold.held)
        networks = []
        outputs = []

        def end_stage(_: History) -> None:
            networks.append(net.astype(net.dtype))
            outputs.append(net.predict(held_inputs, 1))

        options = replace(self.options, random_state=member.seed)
        history = train_samples(net, samples.only(member.fold.train), None, options, control, end_stage, self.marks)
        while len(networks) < len(self.marks):  # the run was cut short
            end_stage(history)
        return StagedRun(scaling, networks, outputs, history)


@dataclass(frozen=True, kw_only=True)
class DescentRecipe:
    name: str
    hidden: tuple[int, ...]
    activation: str
    epochs: int
    rate: float
    decay: float
    dropout: float = 0.0
    ramps: int = 0  # for each numeric column
    pilot_runs: int = 0  # short runs, after each of which the features are scaled by the weights that they grew
    pilot_share: float = 0.2  # of the epochs, for each
    fewest_rows: int = 0
    is_first_answer: bool = False  # then it runs even with no time left, and is never enlarged
    screened: bool = False  # each member sees only the columns that stand out in its own training rows

    def suits(self, job: Job) -> bool:
        return not job.is_designed and len(job) >= self.fewest_rows

    def plan(self, job: Job, rivals: list[Candidate], time_share: float) -> Plan:
        if _descent_is_outclassed(job, rivals) or not (self.is_first_answer or job.has_time()):
            return NO_PLAN
        features, samples = job.encode(self._view(job), np.float32)
        order = Tabulated(features).order
        members = [self._member(job, k, features.width) for k in range(job.members)]
        seconds = job.seconds_for_a_member(time_share / (1 + self.pilot_runs * self.pilot_share))
        options = self._options(job, _work_a_row(members[0].net, samples), seconds)
        training = Training(
            samples=samples,
            options=options,
            marks=sorted({max(1, round(options.max_iter * stage)) for stage in STAGES}),
            sources=features.sources[order],
            directions=features.directions(job.directions)[order],
            pilot_runs=self.pilot_runs,
            pilot_epochs=math.ceil(self.pilot_share * options.max_iter),
            screened=self.screened,
        )
        tasks = [partial(training.run, member) for member in members]
        return Plan(list(tasks), partial(self._finish, job, features, order, training.marks))

    def _finish(
        self, job: Job, features: Features, order: Array, marks: list[int], runs: list[StagedRun]
    ) -> list[Candidate]:
        outputs = [job.pool_members([run.outputs[stage] for run in runs]) for stage in range(len(marks))]
        stage = _best_stage(job, outputs)
        curve = [_held_out_loss(job, at_stage) for at_stage in outputs]
        history = replace(runs[0].history, best_iter=marks[stage], validation_epochs=marks, validation_curve=curve)
        networks = [run.scaling.widened(run.networks[stage], order) for run in runs]
        learner = BaseLearner(self.name, features, networks, history=history)
        is_improving = np.interp(marks[-1] / 2, marks, curve) > IMPROVING * curve[-1]
        enlarged = self._enlarged() if is_improving and not self.is_first_answer else None
        return [Candidate(learner, outputs[stage], by_descent=True, enlarged=enlarged)]

    def _enlarged(self) -> Self:
        return replace(
            self,
            hidden=tuple(ENLARGED_WIDTH * units for units in self.hidden),
            epochs=ENLARGED_EPOCHS * self.epochs,
            pilot_share=self.pilot_share / ENLARGED_EPOCHS,
            rate=self.rate * ENLARGED_RATE,
        )

    def _view(self, job: Job) -> list[Scaled]:
        ramps = min(self.ramps, MOST_FEATURES // len(job.schema.columns) - 1)
        numbers = job.quantiles.robust(reach=3)
        return numbers if ramps < FEWEST_RAMPS else numbers + job.quantiles.ramps(ramps)

    def _member(self, job: Job, k: int, inputs: int) -> Member:
        activation = "tanh" if job.is_monotone and self.activation not in NEVER_FALLING else self.activation
        new = partial(job.new_member, self.name, k, inputs=inputs, activation=activation, dtype=np.float32)
        net = new(hidden=self.hidden)
        pilot = new(hidden=PILOT_LAYERS) if self.pilot_runs else net
        return Member(net, pilot, job.member_folds[k], job.settings.random_state + k)

    def _options(self, job: Job, work_a_row: int, seconds: float | None) -> Options:
        rows = len(job)
        wanted = job.effort.epochs * self.epochs * min(1, (USUAL_ROWS / rows) ** 0.5) * max(1, TINY_ROWS / rows)
        work = job.effort.epochs * MEMBER_WORK
        if seconds and seconds * WORK_A_SECOND < min(work, wanted * rows * work_a_row):
            work = seconds * WORK_A_SECOND
            job.was_hurried = True
        largest_batch = 256 if rows < 100_000 else 1024
        batch = int(np.clip(2 ** round(np.log2(rows) / 2 + 1), 16, largest_batch))  # about 2√rows
        return Options(
            loss=job.loss,
            schedule="cosine",
            max_iter=max(1, round(min(wanted, work / rows / work_a_row))),
            learning_rate=self.rate,
            weight_decay=self.decay,
            dropout=self.dropout,
            beta_2=0.95,
            batch_size=batch,
            time_limit=seconds,
            n_jobs=1,
        )


def _work_a_row(net: Network, samples: Samples) -> int:
    """Counted in weights."""
    columns, ramps = samples.ramps.lookups
    return net.weights.size + (LOOKUP_WORK * columns - ramps) * net.sizes[1]


def _descent_is_outclassed(job: Job, rivals: list[Candidate]) -> bool:
    solved = [job.error(rival.outputs) for rival in rivals if rival.tuned]
    descended = [job.error(rival.outputs) for rival in rivals if rival.by_descent]
    return bool(solved and descended) and min(descended) > OUTCLASSED * min(solved)


def _best_stage(job: Job, outputs: list[Array]) -> int:
    """Averaging the members cancels some overfitting, so this is the latest stage that is nearly the best."""
    errors = np.array([job.row_errors(at_stage, job.held_rows) for at_stage in outputs])
    excess = errors - errors[errors.mean(axis=1).argmin()]
    tolerance = NEARLY_BEST * excess.std(axis=1) / np.sqrt(excess.shape[1])
    return int(np.flatnonzero(excess.mean(axis=1) <= tolerance)[-1])


def _held_out_loss(job: Job, all_outputs: Array) -> float:
    outputs = all_outputs[job.held_rows]
    Y = job.Y[job.held_rows]
    if job.is_regression:
        return float(0.5 * np.square(job.residuals(all_outputs, job.held_rows)).sum(axis=1).mean())
    chance_of_no = 1 if job.targets.output == "softmax" else 1 - outputs  # softmax is judged on the true class alone
    chance_of_truth = Y * outputs + (1 - Y) * chance_of_no
    return float(-np.log(np.maximum(chance_of_truth, 1e-12)).sum(axis=1).mean())
