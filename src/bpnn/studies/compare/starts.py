"""Ways to start one network, such as GA-BP and PSO-BP, against restarts that cost as much."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from itertools import count

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.tables.table import Table
from bpnn.engine.control import Control
from bpnn.engine.network import INITIALISERS, SEARCHED, Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.solvers import report_ignored, suits_second_order
from bpnn.engine.train import train_samples
from bpnn.errors import BpnnError
from bpnn.fitting.one_network import FEWEST_TO_VALIDATE
from bpnn.fitting.request import Request
from bpnn.fitting.start import Start, start_network
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Heading, Paragraph, Tabular
from bpnn.report.charts import Axis, Chart, Series, curve
from bpnn.report.result import Result
from bpnn.report.text import figure
from bpnn.studies.compare.on_table import Course, lay_out, median_scores
from bpnn.studies.compare.race import Quartiles, TrainedStart
from bpnn.studies.compare.significance import LEVEL, can_tell, holm, p_text, paired_p_value

RESTARTS = "restarts"

PLAIN_INIT = "glorot"  # what the searches draw their first generation from
UNEQUAL_OPTIONS = ("init", "n_restarts", "time_limit")  # with which the rivals would not be alike, or cost the same
SEED_STRIDE = 2**32  # between one seed's restarts, so that no two seeds share a start


@dataclass
class SeedOutcome:
    """One rival, from one seed.

    Attributes:
        starts: How many networks were trained.
        evaluations: Passes over the training rows, by the search and by training.
        seconds: How long all that took.
        loss: Of the network that was kept: on the validation rows, or else on the training rows.
        scores: Its scores on the test rows. With several targets, their median.
        search_curve: The search's lowest training loss after each generation.
    """

    starts: int
    evaluations: int
    seconds: float
    loss: float
    scores: dict[str, float | None]
    search_curve: list[float]


@dataclass(repr=False)
class StartsComparison(Result):
    """What `bpnn.compare` found of `inits`. Print it for the table; a notebook shows the chart too.

    In every method, `lang` is the language of the words: `en` or `zh`.

    Attributes:
        title: What the problem is.
        solver: What trained every rival.
        validated: Whether some training rows were set aside, to stop on and to choose among restarts.
        outcomes: For each init, and for `restarts`, one for each seed.
    """

    title: Message
    solver: str
    validated: bool
    outcomes: dict[str, list[SeedOutcome]]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number of the table, and each seed's, ready for JSON."""
        return {
            "title": LANGUAGES[lang].show(self.title),
            "solver": self.solver,
            "validated": self.validated,
            "seeds": self._seeds,
            "results": [self._as_dict(name) for name in self.outcomes],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each rival and seed."""
        measures = ("starts", "evaluations", "seconds", "loss")
        return pl.DataFrame(
            {"name": name, **{measure: getattr(outcome, measure) for measure in measures}, **outcome.scores}
            for name, outcomes in self.outcomes.items()
            for outcome in outcomes
        )

    def heading(self, say: Language) -> str:
        return say("race.page_title")

    def subheading(self, say: Language) -> str:
        return say("starts.page_subtitle")

    def median(self, name: str, measure: str) -> float:
        """Of the rival `name`, over the seeds. `measure` is `starts`, `evaluations`, `seconds` or `loss`."""
        return float(np.median([getattr(outcome, measure) for outcome in self.outcomes[name]]))

    def quartiles(self, name: str, score: str) -> Quartiles | None:
        """Of the rival `name`'s test `score`, such as `rmse`, over the seeds. None if it is undefined."""
        values = [value for outcome in self.outcomes[name] if (value := outcome.scores[score]) is not None]
        return Quartiles(*np.quantile(values, [0.25, 0.5, 0.75]).tolist()) if values else None

    @cached_property
    def p_values(self) -> dict[str, float]:
        """Of each rival's test RMSE or log loss, seed by seed, against `restarts` or else the plain start."""
        names = [name for name in self.outcomes if name != self._yardstick]
        errors = {name: self._errors(name) for name in self.outcomes}
        least = min(values.min() for values in errors.values())  # what no start can avoid is no part of their luck
        seeds = np.arange(self._seeds)
        p_values = [paired_p_value(errors[name] - least, errors[self._yardstick] - least, seeds) for name in names]
        return dict(zip(names, holm(p_values), strict=True))

    @property
    def _yardstick(self) -> str:
        return RESTARTS if RESTARTS in self.outcomes else PLAIN_INIT

    def _errors(self, name: str) -> Array:
        return np.array([outcome.scores[self._score_names[-1]] or 0.0 for outcome in self.outcomes[name]])

    @property
    def _seeds(self) -> int:
        return len(next(iter(self.outcomes.values())))

    @property
    def _score_names(self) -> list[str]:
        return list(next(iter(self.outcomes.values()))[0].scores)

    def _as_dict(self, name: str) -> dict[str, object]:
        spreads = {score: self.quartiles(name, score) for score in self._score_names}
        return {
            "name": name,
            **{measure: self.median(name, measure) for measure in ("starts", "evaluations", "seconds", "loss")},
            "test_scores": {score: spread._asdict() if spread else None for score, spread in spreads.items()},
            "p_value": self.p_values.get(name),
            "by_seed": [asdict(outcome) for outcome in self.outcomes[name]],
        }

    def blocks(self, say: Language) -> list[Block]:
        blocks: list[Block] = [
            Heading(say.show(self.title)),
            *([Paragraph(self._finding(say))] if self.p_values else []),
            Paragraph(say("starts.rules", seeds=self._seeds, solver=self.solver)),
            self._table(say),
            self._spread_chart(say),
        ]
        if RESTARTS in self.outcomes:
            blocks += [Paragraph(say("starts.equal_cost", loss=self._loss_title(say))), self._search_chart(say)]
        return blocks

    def _finding(self, say: Language) -> str:
        if not can_tell(self._seeds, len(self.p_values)):
            return say("starts.too_few", count=self._seeds)
        usual = self._errors(self._yardstick).mean()
        findings = []
        for name, p_value in self.p_values.items():
            direction = "better" if self._errors(name).mean() < usual else "worse"
            verdict = say(f"leaderboard.{direction if p_value < LEVEL else 'noise'}")
            findings.append(say("starts.finding", name=name, verdict=verdict, p=p_text(p_value)))
        return say("starts.against", name=_title(self._yardstick, say), findings=findings)

    def _spread_chart(self, say: Language) -> Chart:
        marks = [
            Series(self._errors(name), [_title(name, say)] * self._seeds, colour=colour, style="points")
            for colour, name in enumerate(self.outcomes)
        ]
        error = Axis(say("starts.test_error", score=say(f"score.{self._score_names[-1]}")))
        return Chart(say("starts.spread"), marks, error, Axis(say("starts.start"), "labels"), name="seeds")

    def _loss_title(self, say: Language) -> str:
        return say("starts.validation_loss" if self.validated else "starts.training_loss")

    def _table(self, say: Language) -> Tabular:
        header = ["", say("starts.networks"), say("starts.evaluations"), say("starts.milliseconds")]
        header.append(self._loss_title(say))
        header += [say("starts.test_score", score=say(f"score.{score}")) for score in self._score_names]
        return Tabular([header, *(self._row(name, say) for name in self.outcomes)])

    def _row(self, name: str, say: Language) -> list[str | float]:
        return [
            _title(name, say),
            f"{self.median(name, 'starts'):g}",
            f"{self.median(name, 'evaluations'):,.0f}",
            figure(1000 * self.median(name, "seconds"), 2),
            figure(self.median(name, "loss"), 3),
            *(_spread(self.quartiles(name, score), say) for score in self._score_names),
        ]

    def _search_chart(self, say: Language) -> Chart:
        searched = {name: outcomes for name, outcomes in self.outcomes.items() if outcomes[0].search_curve}
        lines = [
            curve(np.median([outcome.search_curve for outcome in outcomes], axis=0), name, colour)
            for colour, (name, outcomes) in enumerate(searched.items())
        ]
        across = Axis(say("starts.generation"))
        return Chart(say("starts.progress"), lines, across, Axis(say("starts.training_loss")), name="searches")


def _title(name: str, say: Language) -> str:
    return say("starts.restarts") if name == RESTARTS else name


def _spread(quartiles: Quartiles | None, say: Language) -> str:
    if quartiles is None:
        return say("list.undefined")
    lower, median, upper = (figure(value, 3) for value in quartiles)
    return say("race.spread", median=median, lower=lower, upper=upper)


def race_starts(
    table: Table, request: Request, inits: Sequence[str], seeds: range, control: Control
) -> StartsComparison:
    """A plain start, each of the `inits`, and restarts. All share the network, the solver and the rows."""
    for name in UNEQUAL_OPTIONS:
        if name in request.settings.as_given():
            raise BpnnError(Message("starts.unequal_option", option=name))
    names = list(dict.fromkeys([PLAIN_INIT, *map(INITIALISERS.resolve, inits)]))
    searches = [name for name in names if name in SEARCHED]
    # As a search's network, it takes the options of a search without complaint.
    settings = replace(request.settings, init=searches[0] if searches else PLAIN_INIT)
    course = lay_out(table, replace(request, settings=settings), [], control)
    start = _start(course)
    report_ignored(start.options)
    training, validation = _split(course, start)
    trial = _CommonSetup(start.net, training, validation, replace(start.options, n_jobs=1))

    runs_by_seed = control.map(partial(trial.run_all, names), seeds, settings.n_jobs)
    outcomes = {name: [_outcome(runs[name], start, course) for runs in runs_by_seed] for name in runs_by_seed[0]}
    return StartsComparison(course.title(start), start.options.solver, validation is not None, outcomes)


def _start(course: Course) -> Start:
    """Published GA-BP trains with trainlm. MATLAB's advice for a large job is trainscg."""
    start = _start_with(course, "trainlm")
    net = start.net
    if course.settings.solver or suits_second_order(net.weights.size, len(course.train) * net.sizes[-1]):
        return start
    return _start_with(course, "trainscg")


def _start_with(course: Course, usual_solver: str) -> Start:
    settings = course.settings.with_training(solver=course.settings.solver or usual_solver)
    return start_network(course.train, settings)


def _split(course: Course, start: Start) -> tuple[Samples, Samples | None]:
    """The rows to learn from, and any to stop on."""
    share = start.defaults.validation_share(course.settings)
    if share and course.train.divisible(FEWEST_TO_VALIDATE):
        split = course.train.hold_out(share, course.settings.random_state)
        if len(split.train) and len(split.held):
            return start.samples.only(split.train), start.samples.only(split.held)
    return start.samples, None


@dataclass
class _CommonSetup:
    """What every rival is given."""

    net: Network
    training: Samples
    validation: Samples | None
    options: Options

    def run_all(self, inits: list[str], seed: int, control: Control) -> dict[str, list[TrainedStart]]:
        """Each rival's runs from one seed. Restarts take part if there is a search whose cost they can match."""
        runs = {init: [self._train(init, seed, control)] for init in inits}
        if costs := [runs[init][0].history.evaluations for init in inits if init in SEARCHED]:
            runs[RESTARTS] = self._restart(runs[PLAIN_INIT][0], min(costs), seed, control)
        return runs

    def _restart(self, first: TrainedStart, budget: int, seed: int, control: Control) -> list[TrainedStart]:
        """As many plain starts as finish within that many evaluations."""
        runs = [first]
        spent = first.history.evaluations
        for next_seed in count(seed + SEED_STRIDE, SEED_STRIDE):
            run = self._train(PLAIN_INIT, next_seed, control)
            spent += run.history.evaluations
            if spent > budget or control.stopped:
                break
            runs.append(run)
        return runs

    def _train(self, init: str, seed: int, control: Control) -> TrainedStart:
        *hidden, output = self.net.activations
        net = Network(self.net.sizes, hidden, output, self.net.steepness, init, self.net.dtype, random_state=seed)
        options = replace(self.options, random_state=seed)
        return TrainedStart(net, train_samples(net, self.training, self.validation, options, control))


def _outcome(runs: list[TrainedStart], start: Start, course: Course) -> SeedOutcome:
    """The run to keep is chosen before the test rows are looked at."""
    best = min(runs, key=lambda run: run.history.kept_loss)
    return SeedOutcome(
        starts=len(runs),
        evaluations=sum(run.history.evaluations for run in runs),
        seconds=sum(run.history.seconds for run in runs),
        loss=best.history.kept_loss,
        scores=median_scores([best], start, course.test),
        search_curve=best.history.search_curve,
    )
