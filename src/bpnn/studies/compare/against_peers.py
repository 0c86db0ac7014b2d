"""bpnn and other methods on one table, all tested on the rows that `bpnn train` would test on."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.frame import dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.engine.training.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.evaluation.assessment import Part, assess
from bpnn.evaluation.scores import score, score_numbers
from bpnn.evaluation.split_plan import SplitPlan, plan_split
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import Scores, TargetScores
from bpnn.request import Request
from bpnn.studies.compare.leaderboard import OURS, Leaderboard, Standing
from bpnn.studies.compare.peers import PEERS, Setting, Shape
from bpnn.studies.compare.significance import holm, paired_p_value
from bpnn.studies.compare.tuning import MOST_TUNING_ROWS, Rows, Tuner, encoder
from bpnn.studies.ideal import ideal_values
from bpnn.tables.table import Table
from bpnn.threads import one_blas_thread

EVERYONE = "all"


class _Fold(NamedTuple):
    train: Dataset
    held: Array


class _Task(NamedTuple):
    peer: str
    target: int
    fold: _Fold


class _Answer(NamedTuple):
    values: Array
    setting: Setting


def against_peers(table: Table, request: Request, wanted: Sequence[str], control: Control) -> Leaderboard:
    if request.test.refit or request.test.share == 0:
        raise BpnnError(Message("compare.only_a_split"))
    settings = request.settings
    problem = request.pose(table)
    structure = problem.structure
    plan = plan_split(structure, request.test, settings.random_state)
    folds = plan.hardest.folds
    data = structure.data.with_classes()
    tuner = _tuner(data, plan, settings)
    names, skipped = _line_up(wanted, tuner.shape)

    assessment = assess(structure, settings, plan, control)
    judge = _Judge(assessment.fit.predictor.targets, assessment.parts["test"], assessment.testing.scores["test"])
    standings = [judge.standing(OURS, target, judge.ours(target), []) for target in range(len(data.names))]
    in_order = np.argsort(np.concatenate([fold.held for fold in folds]))
    # The others learn from what bpnn does: its ensemble leaves out what looks like a mistake.
    drops_outliers = not settings.wants_one_network
    learned = [_Fold(structure.within(train).for_fitting(drops_outliers=drops_outliers), held) for train, held in folds]
    for (name, target), answers in _answers(data, learned, settings, tuner, names, control).items():
        values = np.vstack([answer.values for answer in answers])[in_order]
        standings.append(judge.standing(name, target, values, [answer.setting for answer in answers]))

    _allow_for_their_number(standings)
    standings.sort(key=lambda standing: (data.names.index(standing.target), standing.error))
    notes = [*problem.notes(), *assessment.testing.warnings]
    return Leaderboard(standings, skipped, plan.summary, structure.group.name if structure.group else None, notes)


def _allow_for_their_number(standings: list[Standing]) -> None:
    tested = {place: standing.p_value for place, standing in enumerate(standings) if standing.p_value is not None}
    for place, p_value in zip(tested, holm(list(tested.values())), strict=True):
        standings[place].p_value = p_value


def _tuner(data: Dataset, plan: SplitPlan, settings: Settings) -> Tuner:
    categories = Schema.learn(data.frame, settings.categorical).categories
    train = plan.hardest.folds[-1].train
    sample = dense(data.frame.values[train[sample_rows(len(train), MOST_TUNING_ROWS)]])
    features = encoder(categories, scaled=False).fit_transform(sample).shape[1]
    shape = Shape(len(train), features, classes=0 if data.classes is None else len(data.classes))
    return Tuner(shape, categories, plan.summary.in_time_order, settings.random_state)


def _line_up(wanted: Sequence[str], shape: Shape) -> tuple[list[str], dict[str, Message]]:
    """Those that take part, and why each other one does not. One that is asked for by name is never just left out."""
    words = [word.strip().casefold() for word in wanted]
    named = [PEERS.resolve(word) for word in words if word not in (EVERYONE, OURS)]
    objections = {name: objection for name, peer in PEERS.items() if (objection := peer.objection(shape))}
    for name in named:
        if name in objections:
            raise BpnnError(Message("compare.unsuited", name=name, reason=objections[name]))
    if EVERYONE in words:
        return [name for name in PEERS if name not in objections], objections
    if not named:
        raise BpnnError(Message("compare.no_other_method"))
    return list(dict.fromkeys(named)), {}


def _answers(
    data: Dataset, folds: list[_Fold], settings: Settings, tuner: Tuner, names: list[str], control: Control
) -> dict[tuple[str, int], list[_Answer]]:
    """By method and target, for each fold."""
    entries = list(product(names, range(len(data.names))))
    tasks = [_Task(name, target, fold) for name, target in entries for fold in folds]
    # Tuning tries settings that fit badly, and scikit-learn warns of each.
    with one_blas_thread(), warnings.catch_warnings(action="ignore"):
        answers = iter(control.map(partial(_answer, data, tuner), tasks, settings.n_jobs))
    return {entry: [next(answers) for _ in folds] for entry in entries}


def _answer(data: Dataset, tuner: Tuner, task: _Task, control: Control) -> _Answer:
    if control.stopped:
        raise Stopped("interrupted")
    train = task.fold.train.one_target(task.target) if data.classes is None else task.fold.train.only_counted()
    y = train.y[:, 0] if data.classes is None else np.searchsorted(data.classes, train.y)
    rows = Rows(dense(train.frame.values), y, train.groups)
    with threadpool_limits(1, "openmp"):  # the tasks already run side by side
        return _Answer(*tuner.predict(PEERS[task.peer], rows, dense(data.frame.values[task.fold.held])))


@dataclass
class _Judge:
    """Sets predictions of the test rows against the truth, and against bpnn's."""

    targets: Targets
    test: Part
    our_scores: Scores

    @property
    def _units(self) -> Array:
        return self.test.rows if self.test.units is None else self.test.units

    def ours(self, target: int) -> Array:
        return self._columns(self.test.values, target)

    def _columns(self, values: Array, target: int) -> Array:
        return values if self.targets.classes else values[:, [target]]

    def _scores(self, target: int, values: Array) -> TargetScores:
        """Another method names its likeliest class, however bpnn's model decides."""
        y = self.test.data.y
        if not self.targets.classes:
            return score_numbers(y[:, target], values[:, 0], self._units)
        plain = Targets.of_classes(np.array(self.targets.classes), self.targets.names[0])
        (scores,) = score(plain, y, values, self._units).values()
        return scores

    def standing(self, name: str, target: int, values: Array, settings: list[Setting]) -> Standing:
        truth = self._columns(ideal_values(self.targets, self.test.data.y), target)
        is_measured = ~np.isnan(truth[:, 0])
        errors = np.square(values - truth)[is_measured].sum(axis=1)
        differences = errors - np.square(self.ours(target) - truth)[is_measured].sum(axis=1)
        return Standing(
            name=name,
            target=self.targets.names[target],
            scores=self.our_scores[self.targets.names[target]] if name == OURS else self._scores(target, values),
            error=float(errors.mean()),
            difference=float(differences.mean()),
            p_value=None if name == OURS else paired_p_value(differences, self._units[is_measured]),
            settings=settings,
        )
