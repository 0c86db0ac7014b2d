"""Base learners that train by Adam: a network for each fold, all stopped at the stage that is best for them together.

One fold alone is too few rows to choose a stage by, and would flatter its own error.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import Split, sample_rows
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.fitting.ensemble import relevance
from bpnn.fitting.ensemble.job import Candidate, Job
from bpnn.fitting.ensemble.relevance import screen
from bpnn.predictor.features import Curved, Scaled
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.tabulated import Tabulated

PILOT_SHARE = 0.2  # of the epochs

MOST_FEATURES = 800  # ramps are thinned to stay within this
MOST_CELLS = 150_000_000  # and within this many rows times features
FEWEST_RAMPS = 3
USUAL_ROWS = 2000  # more rows get fewer epochs
TINY_ROWS = 64  # fewer rows get more
MEMBER_WORK = 2e11  # weights times rows that one member may train on at normal effort: a few seconds
WORK_A_SECOND = 8e9  # a modest core's rate, for planning under a time limit
STAGES = (1 / 64, 1 / 32, 1 / 16, 1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)  # where a learner may stop
NEARLY_BEST = 0.5  # standard errors
OUTCLASSED = 3  # times the squared error of a solved learner
PILOT_LAYERS = (32, 32)
IMPROVING = 1.02  # a learner's held-out loss at half time over its last, from which a longer run would help
ENLARGED_WIDTH = 2
ENLARGED_EPOCHS = 3
ENLARGED_RATE = 0.7
MOST_ENLARGED_RAMPS = 40  # for each column, unless the first run had more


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
    scales: Array  # of the features, to begin with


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
    pilot_runs: int
    screened: bool

    def run(self, member: Member, control: Control) -> StagedRun:
        scaling = InputScaling(np.arange(len(self.sources)), member.scales)
        for _ in range(self.pilot_runs):
            scaling = self._pilot_run(member, scaling, control)
        if self.screened:
            kept = screen(self.samples, self.sources, member.fold.train)
            scaling = InputScaling(kept, scaling.scales[kept])
        return self._train(member, scaling, control)

    def _pilot_run(self, member: Member, scaling: InputScaling, control: Control) -> InputScaling:
        """Scales each feature by the weights that it grew. Repeated, this is a lasso (Grandvalet 1998)."""
        net = member.pilot.copy()
        options = replace(
            self.options, random_state=member.seed, max_iter=math.ceil(PILOT_SHARE * self.options.max_iter)
        )
        train_samples(net, scaling.of(self.samples).only(member.fold.train), None, options, control.without_progress())
        sizes = np.linalg.norm(net.coefs[0], axis=1) * scaling.scales
        return scaling._replace(scales=relevance.scales_for(sizes, self.samples))

    def _train(self, member: Member, scaling: InputScaling, control: Control) -> StagedRun:
        net = scaling.narrowed(member.net)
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
class AdamRecipe:
    name: str
    hidden: tuple[int, ...]
    activation: str
    epochs: int
    rate: float
    decay: float
    dropout: float = 0.0
    ramps: int = 0  # for each numeric column
    waves: int = 0  # likewise
    focus: float = 0.0  # how strongly the inputs are scaled by their relevance to the best learner so far
    pilot_runs: int = 0  # short runs, after each of which the features are scaled by the weights that they grew
    is_costly: bool = False  # then it is skipped where cheaper learners show that gradient descent cannot compete
    may_grow: bool = True  # whether it can earn a larger run
    screened: bool = False  # each member sees only the columns that stand out in its own training rows

    def suits(self, job: Job) -> bool:
        return not job.is_designed

    def train(self, job: Job, rivals: list[Candidate], time_share: float) -> list[Candidate]:
        if self.is_costly and _descent_is_outclassed(job, rivals):
            return []
        features, samples = job.encode(*self._view(job), np.float32)
        order = Tabulated(features).order
        members = self._members(job, rivals, features.sources[order], samples)
        seconds = job.seconds_for_a_member(time_share / (1 + self.pilot_runs * PILOT_SHARE))
        options = self._options(job, members[0].net.weights.size, seconds)
        marks = sorted({max(1, round(options.max_iter * stage)) for stage in STAGES})
        training = Training(
            samples=samples,
            options=options,
            marks=marks,
            sources=features.sources[order],
            pilot_runs=self.pilot_runs,
            screened=self.screened,
        )
        runs = job.control.map(training.run, members, job.settings.n_jobs)

        outputs = [job.pool_members([run.outputs[stage] for run in runs]) for stage in range(len(marks))]
        stage = _best_stage(job, outputs)
        curve = [_held_out_loss(job, at_stage) for at_stage in outputs]
        history = replace(runs[0].history, best_iter=marks[stage], validation_epochs=marks, validation_curve=curve)
        networks = [run.scaling.widened(run.networks[stage], order) for run in runs]
        learner = BaseLearner(self.name, features, networks, history=history)
        is_improving = np.interp(marks[-1] / 2, marks, curve) > IMPROVING * curve[-1]
        enlarged = self._enlarged() if is_improving and self.may_grow else None
        return [
            Candidate(learner, outputs[stage], relevance=cache(partial(_relevance, job, learner)), enlarged=enlarged)
        ]

    def _enlarged(self) -> Self:
        return replace(
            self,
            hidden=tuple(ENLARGED_WIDTH * units for units in self.hidden),
            ramps=min(ENLARGED_WIDTH * self.ramps, max(self.ramps, MOST_ENLARGED_RAMPS)),
            epochs=ENLARGED_EPOCHS * self.epochs,
            rate=self.rate * ENLARGED_RATE,
        )

    def _view(self, job: Job) -> tuple[list[Scaled], list[Curved]]:
        rows, columns = job.raw.shape
        room = min(MOST_FEATURES, MOST_CELLS // rows) // columns - 1
        waves = min(self.waves, room // 2)
        ramps = min(self.ramps, room - waves)
        numbers = job.quantiles.robust(reach=3)
        curved = job.quantiles.waves(numbers, waves)
        if ramps < FEWEST_RAMPS:
            return numbers, curved
        return numbers + job.quantiles.ramps(ramps), curved

    def _members(self, job: Job, rivals: list[Candidate], sources: Array, samples: Samples) -> list[Member]:
        """A member's scales come from the guide's member of the same fold, which had the same rows held out."""
        guides = [rival for rival in rivals if rival.relevance]
        guide = min(guides, key=lambda rival: job.error(rival.outputs), default=None)
        is_guided = self.focus and len(job.schema.columns) <= relevance.MOST_COLUMNS
        members = []
        for k, fold in enumerate(job.member_folds):
            new = partial(job.new_member, self.name, k, inputs=len(sources), activation=self.activation, dtype="f4")
            net = new(hidden=self.hidden)
            pilot = new(hidden=PILOT_LAYERS) if self.pilot_runs else net
            scales = np.ones(len(sources), np.float32)
            if is_guided and guide and guide.relevance:
                scales = relevance.scales_for(guide.relevance()[k][sources] ** self.focus, samples)
            members.append(Member(net, pilot, fold, job.settings.random_state + k, scales))
        return members

    def _options(self, job: Job, weights: int, seconds: float | None) -> Options:
        rows = len(job)
        wanted = job.effort.epochs * self.epochs * min(1, (USUAL_ROWS / rows) ** 0.5) * max(1, TINY_ROWS / rows)
        work = job.effort.epochs * MEMBER_WORK
        if seconds and seconds * WORK_A_SECOND < min(work, wanted * rows * weights):
            work = seconds * WORK_A_SECOND
            job.was_hurried = True
        largest_batch = 256 if rows < 100_000 else 1024
        return Options(
            loss=job.loss,
            schedule="cosine",
            max_iter=max(1, round(min(wanted, work / rows / weights))),
            learning_rate=self.rate,
            weight_decay=self.decay,
            dropout=self.dropout,
            beta_2=0.95,
            batch_size=int(np.clip(2 ** round(np.log2(rows) / 2 + 1), 16, largest_batch)),  # about 2√rows
            time_limit=seconds,
            n_jobs=1,
        )


def _descent_is_outclassed(job: Job, rivals: list[Candidate]) -> bool:
    solved = [job.error(rival.outputs) for rival in rivals if rival.tuned]
    layered = [rival for rival in rivals if len(rival.learner.networks[0].sizes) > 2]
    descended = [job.error(rival.outputs) for rival in layered if rival.learner.history]
    return bool(solved and descended) and min(descended) > OUTCLASSED * min(solved)


def _relevance(job: Job, learner: BaseLearner) -> list[Array]:
    result = []
    for net, fold in zip(learner.networks, job.member_folds, strict=True):
        X = learner.features.of_all(job.raw[fold.train[sample_rows(len(fold.train), relevance.ROWS)]], net.dtype)
        result.append(relevance.relevance_of_columns(net, X, learner.features.sources, len(job.schema.columns)))
    return result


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
