"""bpnn and other methods on one table, all tested on the rows that `bpnn train` would test on."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import groupby, product
from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.frame import dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.tables.table import Table
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.fitting.assessment import Part, assess
from bpnn.fitting.request import Request
from bpnn.fitting.scores import ideal_values, score, score_numbers
from bpnn.fitting.settings import Settings
from bpnn.fitting.split import SplitPlan, plan_split
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import Scores, SplitSummary, TargetScores
from bpnn.report.blocks import Block, Heading, Items, Paragraph, Tabular
from bpnn.report.charts import Axis, Bars, Chart
from bpnn.report.result import Result
from bpnn.studies.compare.peers import (
    MOST_TUNING_ROWS,
    PEERS,
    PeerAnswer,
    PeerRows,
    Setting,
    TableShape,
    Tuner,
    encoder,
)
from bpnn.studies.compare.significance import LEVEL, can_tell, holm, p_text, paired_p_value
from bpnn.threads import one_blas_thread

OURS = "bpnn"
WORST_BRIER = 2.0
NUMBER_SCORES = ("r2", "rmse", "mae")
CLASS_SCORES = ("accuracy", "f1", "auc", "log_loss")
Verdict = Literal["better", "worse", "noise"]

EVERYONE = "all"


@dataclass(kw_only=True)
class Standing:
    """One method on one target.

    Attributes:
        name: `bpnn`, or a name that `models` takes.
        scores: On the test rows.
        error: The mean squared error, by which methods are ranked and tested. For classes, the Brier score.
        difference: That, less bpnn's.
        p_value: Of the difference, allowing for the number of comparisons. bpnn itself has none.
        settings: What tuning chose, in each fold.
    """

    name: str
    target: str
    scores: TargetScores
    error: float
    difference: float
    p_value: float | None
    settings: list[dict[str, float]]

    @property
    def verdict(self) -> Verdict | None:
        """Whether it is `better` or `worse` than bpnn, or the difference may be `noise`."""
        if self.p_value is None:
            return None
        if self.p_value >= LEVEL:
            return "noise"
        return "better" if self.difference < 0 else "worse"

    def title(self, say: Language) -> str:
        if self.name == OURS:
            return OURS
        return say(f"classifier_name.{self.name}" if self.scores.classes else f"regressor_name.{self.name}")

    def to_dict(self, say: Language) -> dict[str, object]:
        return {
            "name": self.name,
            "title": self.title(say),
            "target": self.target,
            "scores": self.scores.to_dict(say),
            "squared_error": self.error,
            "difference": self.difference,
            "p_value": self.p_value,
            "verdict": self.verdict,
            "settings": self.settings,
        }


@dataclass(repr=False)
class Leaderboard(Result):
    """What `bpnn.compare(..., models=)` found. Print it for the table; a notebook shows a chart too.

    Attributes:
        models: For each target, the methods from best to worst.
        skipped: Why each method that was left out does not suit the table.
        split: How the rows were divided.
        group: The column whose rows stayed together.
        notes: On what was done with the table.
        units: How many rows or groups the test compares, each counting once.
    """

    models: list[Standing]
    skipped: dict[str, Message]
    split: SplitSummary
    group: str | None
    notes: list[Message]
    units: int

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""
        say = LANGUAGES[lang]
        return {
            "models": [standing.to_dict(say) for standing in self.models],
            "skipped": {name: say.show(reason) for name, reason in self.skipped.items()},
            "split": asdict(self.split),
            "level": LEVEL,
            "notes": [say.show(note) for note in self.notes],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each target and method."""
        return pl.DataFrame(
            {
                "target": one.target,
                "name": one.name,
                **one.scores.values,
                "p_value": one.p_value,
                "verdict": one.verdict,
            }
            for one in self.models
        )

    def heading(self, say: Language) -> str:
        return say("leaderboard.title")

    def blocks(self, say: Language) -> list[Block]:
        """A table for each target, and how it came about."""
        blocks: list[Block] = []
        for target, standings in groupby(self.models, lambda standing: standing.target):
            blocks += [Heading(target), *_section(list(standings), self._too_few(), say)]
        return [*blocks, Items([say.show(remark) for remark in self._remarks()])]

    def _too_few(self) -> Message | None:
        comparisons = sum(standing.p_value is not None for standing in self.models)
        return None if can_tell(self.units, comparisons) else Message("leaderboard.too_few", count=self.units)

    def _remarks(self) -> list[Message]:
        split = self.split
        key = "leaderboard.by_folds" if split.folds > 1 else "leaderboard.by_holdout"
        remarks = [Message(key, rows=split.test_rows, folds=split.folds)]
        if split.in_time_order:
            remarks.append(Message("leaderboard.in_time_order"))
        elif self.group:
            remarks.append(Message("leaderboard.grouped", name=self.group))
        remarks.append(Message("leaderboard.about_test", level=LEVEL))
        remarks += [Message("leaderboard.skipped", name=name, reason=reason) for name, reason in self.skipped.items()]
        return remarks + self.notes


def _section(standings: list[Standing], too_few: Message | None, say: Language) -> list[Block]:
    keys = CLASS_SCORES if standings[0].scores.classes else NUMBER_SCORES
    header = [say("leaderboard.method"), say("leaderboard.against"), "p", *(say(f"score.{key}") for key in keys)]
    rows = [_row(standing, keys, say) for standing in standings]
    if standings[0].scores.classes:
        header.append(say("leaderboard.brier"))
        rows = [[*row, standing.error] for row, standing in zip(rows, standings, strict=True)]
    summary = Paragraph(say.show(too_few)) if too_few else _summary(standings, say)
    return [summary, Tabular([header, *rows], left=2), _chart(standings, say)]


def _chart(standings: list[Standing], say: Language) -> Chart:
    target = standings[0].target
    key = "accuracy" if standings[0].scores.classes else "rmse"
    values = [standing.scores.values[key] or 0.0 for standing in standings]
    intervals = [(standing.scores.intervals or {}).get(key) for standing in standings]
    low, high = zip(*(ends or (value, value) for ends, value in zip(intervals, values, strict=True)), strict=True)
    bars = Bars([standing.title(say) for standing in standings], values, low=low, high=high)
    across = Axis(say("leaderboard.axis", score=say(f"score.{key}"), name=target))
    up = Axis(say("leaderboard.method"), "labels")
    title = say("leaderboard.of_target", name=target)
    return Chart(title, [bars], across, up, name=f"methods-{target}", note=say("leaderboard.bars"))


def _row(standing: Standing, keys: tuple[str, ...], say: Language) -> list[object]:
    values = (standing.scores.values[key] for key in keys)
    scores = [say("list.undefined") if value is None else value for value in values]
    if standing.p_value is None:
        return [standing.title(say), "", "", *scores]
    return [standing.title(say), say(f"leaderboard.{standing.verdict}"), p_text(standing.p_value), *scores]


def _summary(standings: list[Standing], say: Language) -> Paragraph:
    if better := [standing.title(say) for standing in standings if standing.verdict == "better"]:
        return Paragraph(say("leaderboard.beaten", names=better))
    if worse := [standing.title(say) for standing in standings if standing.verdict == "worse"]:
        return Paragraph(say("leaderboard.beats", names=worse))
    return Paragraph(say("leaderboard.all_noise"))


class _Fold(NamedTuple):
    train: Dataset
    held: Array


class _PeerFit(NamedTuple):
    peer: str
    target: int
    fold: _Fold


def against_peers(table: Table, request: Request, wanted: Sequence[str], control: Control) -> Leaderboard:
    if request.test_choice.refit or request.test_choice.share == 0:
        raise BpnnError(Message("compare.only_a_split"))
    settings = request.settings
    problem = request.pose(table)
    structure = problem.structure
    plan = plan_split(structure, request.test_choice, settings.random_state)
    folds = plan.hardest.folds
    data = structure.data.with_classes()
    tuner = _tuner(data, plan, settings)
    names, skipped = _line_up(wanted, tuner.shape)

    assessment = assess(structure, settings, plan, control)
    judge = _Judge(assessment.fit.predictor.targets, assessment.parts["test"], assessment.testing.scores["test"])
    standings = [judge.standing(OURS, target, judge.ours(target), None, []) for target in range(len(data.names))]
    tuner.decision = judge.targets.decision
    in_order = np.argsort(np.concatenate([fold.held for fold in folds]))
    # The others learn from what bpnn does: its ensemble leaves out what looks like a mistake.
    drops_outliers = not settings.wants_one_network
    learned = [_Fold(structure.within(train).for_fitting(drops_outliers=drops_outliers), held) for train, held in folds]
    for (name, target), answers in _answers(data, learned, settings, tuner, names, control).items():
        values = np.vstack([answer.values for answer in answers])[in_order]
        chosen = np.concatenate([answer.chosen for answer in answers])[in_order]
        standings.append(judge.standing(name, target, values, chosen, [answer.setting for answer in answers]))

    _allow_for_their_number(standings)
    standings.sort(key=lambda standing: (data.names.index(standing.target), standing.error))
    notes = [*problem.notes(), *assessment.testing.warnings]
    if (decision := tuner.decision) and decision.threshold is not None:
        notes.append(Message("leaderboard.own_thresholds" if decision.basis == "f1" else "leaderboard.same_threshold"))
    group = structure.group.name if structure.group else None
    return Leaderboard(standings, skipped, plan.summary, group, notes, units=len(np.unique(judge.units)))


def _allow_for_their_number(standings: list[Standing]) -> None:
    tested = {place: standing.p_value for place, standing in enumerate(standings) if standing.p_value is not None}
    for place, p_value in zip(tested, holm(list(tested.values())), strict=True):
        standings[place].p_value = p_value


def _tuner(data: Dataset, plan: SplitPlan, settings: Settings) -> Tuner:
    categories = Schema.learn(data.frame, settings.categorical).categories
    train = plan.hardest.folds[-1].train
    sample = dense(data.frame.values[train[sample_rows(len(train), MOST_TUNING_ROWS)]])
    features = encoder(categories, scaled=False).fit_transform(sample).shape[1]
    shape = TableShape(len(train), features, classes=0 if data.classes is None else len(data.classes))
    return Tuner(shape, categories, plan.summary.in_time_order, settings.random_state)


def _line_up(wanted: Sequence[str], shape: TableShape) -> tuple[list[str], dict[str, Message]]:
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
) -> dict[tuple[str, int], list[PeerAnswer]]:
    """By method and target, for each fold."""
    entries = list(product(names, range(len(data.names))))
    tasks = [_PeerFit(name, target, fold) for name, target in entries for fold in folds]
    # Tuning tries settings that fit badly, and scikit-learn warns of each.
    with one_blas_thread(), warnings.catch_warnings(action="ignore"):
        answers = iter(control.map(partial(_answer, data, tuner), tasks, settings.n_jobs))
    return {entry: [next(answers) for _ in folds] for entry in entries}


def _answer(data: Dataset, tuner: Tuner, task: _PeerFit, control: Control) -> PeerAnswer:
    if control.stopped:
        raise Stopped("interrupted")
    train = task.fold.train.one_target(task.target) if data.classes is None else task.fold.train.only_counted()
    y = train.y[:, 0] if data.classes is None else np.searchsorted(data.classes, train.y)
    rows = PeerRows(dense(train.frame.values), y, train.groups)
    with threadpool_limits(1, "openmp"):  # the tasks already run side by side
        return tuner.predict(PEERS[task.peer], rows, dense(data.frame.values[task.fold.held]))


@dataclass
class _Judge:
    """Sets predictions of the test rows against the truth, and against bpnn's."""

    targets: Targets
    test: Part
    our_scores: Scores

    @property
    def units(self) -> Array:
        return self.test.rows if self.test.units is None else self.test.units

    def ours(self, target: int) -> Array:
        return self._columns(self.test.values, target)

    def _columns(self, values: Array, target: int) -> Array:
        return values if self.targets.classes else values[:, [target]]

    def _paired(self, target: int, values: Array) -> tuple[Array, Array]:
        """The truth and these values, which for an angle then compare as numbers."""
        truth = ideal_values(self.targets, self.test.data.y)
        truth, values = self.targets.link.unwrapped(truth, np.broadcast_to(values, truth.shape))
        return self._columns(truth, target), self._columns(values, target)

    def _scores(self, target: int, values: Array, chosen: Array | None) -> TargetScores:
        y = self.test.data.y
        if not self.targets.classes:
            truth, values = self._paired(target, values)
            return score_numbers(truth[:, 0], values[:, 0], self.units)
        (scores,) = score(self.targets, y, values, self.units, chosen).values()
        return scores

    def standing(
        self, name: str, target: int, values: Array, chosen: Array | None, settings: list[Setting]
    ) -> Standing:
        truth, theirs = self._paired(target, values)
        is_measured = ~np.isnan(truth[:, 0])
        errors = np.square(theirs - truth)[is_measured].sum(axis=1)
        ours = np.square(self._paired(target, self.ours(target))[1] - truth)[is_measured].sum(axis=1)
        largest = WORST_BRIER if self.targets.classes else np.inf
        return Standing(
            name=name,
            target=self.targets.names[target],
            scores=self.our_scores[self.targets.names[target]]
            if name == OURS
            else self._scores(target, values, chosen),
            error=float(errors.mean()),
            difference=float((errors - ours).mean()),
            p_value=None if name == OURS else paired_p_value(errors, ours, self.units[is_measured], largest),
            settings=settings,
        )
