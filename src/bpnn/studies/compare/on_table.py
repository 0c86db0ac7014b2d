"""A race on the user's table. One network shape and one scaling serve all rivals."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from bpnn.data.dataset import REGRESSION, Dataset, weighted_by_class
from bpnn.data.splits import sample_rows
from bpnn.data.tables.table import Table
from bpnn.engine.control import Control
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.solvers import SOLVERS
from bpnn.engine.train import search_now
from bpnn.errors import BpnnError
from bpnn.fitting.features import count_features
from bpnn.fitting.one_network import choose_size
from bpnn.fitting.request import PosedTable, Request
from bpnn.fitting.rows import learn_targets
from bpnn.fitting.scores import score
from bpnn.fitting.settings import Settings
from bpnn.fitting.split import SplitPlan, TestChoice, plan_split
from bpnn.fitting.start import MATLAB, Start, start_network
from bpnn.messages import Message
from bpnn.predictor.testing import TargetScores
from bpnn.studies.compare.race import Race, Rival, TrainedStart

DEFAULTS = replace(MATLAB, init="glorot", training={"learning_rate": 0.1, "max_iter": 500})
# A race is hundreds of runs, so it takes a sample, and of a wide table a smaller one.
MOST_ROWS = 2000
FEWEST_ROWS = 200
MOST_CELLS = 40_000
OUTPUT_COST = 3  # counted in inputs
GOAL_STARTS = 3
GOAL_SLACK = 1.05
GOAL_RATES = (1, 0.1, 0.01, 0.001)  # times the common one


@dataclass
class Course:
    """The rows that all rivals meet, and the settings with one hidden size chosen."""

    train: Dataset
    test: Dataset
    settings: Settings
    precaution: Message | None
    all_training_rows: int  # of which `train` may be a sample

    def title(self, start: Start) -> Message:
        rows = {"train": len(self.train), "test": len(self.test)}
        title = Message("compare.title", targets=self.train.names, shape=start.net.title, **rows)
        if len(self.train) < self.all_training_rows:
            title = Message("compare.title_with_sample", title=title, rows=self.all_training_rows)
        if self.precaution:
            return Message("compare.title_with_split", title=title, precaution=self.precaution)
        return title


def lay_out(table: Table, request: Request, losses: list[str], control: Control) -> Course:
    problem = request.pose(table, losses)
    plan = _plan(problem, request)
    train, test = _samples(problem, plan, request)
    settings, _ = choose_size(train, request.settings, control)
    train = weighted_by_class(train, settings.class_weight)
    return Course(train, test, settings, _precaution(problem, plan), len(plan.hardest.folds[0].train))


def race_on_table(table: Table, request: Request, rivals: list[Rival], seeds: range, control: Control) -> Race:
    """The size, the rates and the goal are chosen on the training rows."""
    losses = [rival.loss for rival in rivals if rival.loss]
    course = lay_out(table, request, losses, control)
    start = _start(course.train, course.settings, losses)
    networks = [start.net.copy().reset(seed) for seed in seeds]
    for net in networks:  # once, so that all rivals still share their starting weights
        search_now(net, start.samples, start.options, control)
    race = Race(course.title(start), networks, start.samples, start.options)
    race.check(rivals)
    if not race.options.goal:
        race.options = replace(race.options, goal=_goal_for_all(race, rivals, control))
    for rival in rivals:
        race.enter(rival, control)
    for result in race.results:
        result.scores = median_scores(filter(None, result.runs), start, course.test)
    return race


def _plan(problem: PosedTable, request: Request) -> SplitPlan:
    if request.test_choice.folds or request.test_choice.refit or request.test_choice.share == 0:
        raise BpnnError(Message("compare.only_a_share"))
    choice = TestChoice(share=request.test_choice.held_share)
    return plan_split(problem.structure, choice, request.settings.random_state)


def _precaution(problem: PosedTable, plan: SplitPlan) -> Message | None:
    """How the split differs from a random one."""
    if plan.summary.in_time_order:
        return Message("compare.later_rows")
    if group := problem.structure.group:
        return Message("compare.by_group", name=group.name)
    return Message("compare.with_replicates") if plan.summary.repeated_rows else None


def _samples(problem: PosedTable, plan: SplitPlan, request: Request) -> tuple[Dataset, Dataset]:
    """Of the training rows and of the test rows."""
    structure = problem.structure
    data = structure.data.with_classes()
    (split,) = plan.hardest.folds
    width = count_features(structure.schema) + OUTPUT_COST * learn_targets(data, request.settings).width
    most = int(np.clip(MOST_CELLS // width, FEWEST_ROWS, MOST_ROWS))
    train, test = (rows[sample_rows(len(rows), most)] for rows in split)
    return structure.within(train).for_fitting(drops_outliers=False), data.take(test)


def _start(data: Dataset, settings: Settings, losses: list[str]) -> Start:
    """The output layer suits the first loss that asks for a particular one."""
    demanding = [loss for loss in losses if LOSSES[loss].ranges]
    if demanding:
        settings = settings.with_training(loss=demanding[0])
    return start_network(data, settings, replace(DEFAULTS, solver=SOLVERS.resolve(settings.solver or "gd")))


def _goal_for_all(race: Race, rivals: list[Rival], control: Control) -> float:
    """One that the slowest of the rivals that learn just reaches. If none does, they try at lower rates."""
    for factor in GOAL_RATES:
        rate = race.options.learning_rate
        options = replace(race.options, learning_rate=rate and rate * factor)
        results = [race.run(rival.name, rival.options(options), control, GOAL_STARTS) for rival in rivals]
        if errors := [result.final_error for result in results if race.has_learned(result)]:
            return min(GOAL_SLACK * max(errors), race.error_of_the_mean)
    return race.error_of_the_mean


def median_scores(runs: Iterable[TrainedStart], start: Start, test: Dataset) -> dict[str, float | None]:
    """Over the starts and the targets."""
    scores: list[TargetScores] = []
    for run in runs:
        values = replace(start, net=run.network).predictor().values_of(test.frame)
        scores += score(start.targets, test.y, values).values()
    medians = {}
    for name in ("r2", "rmse") if test.task == REGRESSION else ("accuracy", "log_loss"):
        defined = [value for one in scores if (value := one.values[name]) is not None]
        medians[name] = float(np.median(defined)) if defined else None
    return medians
