"""`Model.suggest`: the next experiments, picked one at a time. Each pick counts as run when the next is chosen."""

from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.splits import sample_rows
from bpnn.data.structure.replicates import row_keys
from bpnn.data.tables.writing import to_xlsx
from bpnn.errors import BpnnError
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.predictor.fitted_model import KeptRows
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.result import Result
from bpnn.studies.optimum.optimum import Cell, Setting, as_frame, texts_of
from bpnn.studies.optimum.posterior import REPEAT, Neighbours, Posterior, Space
from bpnn.studies.optimum.problem import Problem, standardised
from bpnn.studies.optimum.search import DRAWN_ROWS, SAME, Cost, Patience, Search, TradeOff, undominated
from bpnn.threads import one_blas_thread

MOST_SUGGESTIONS = 100
MOST_ROWS = 500  # that a posterior rests on, since each place tried costs their square
FEWEST_ROWS = 3
MOST_POSTERIORS = 8  # without a goal: one for each of the first so many targets
PATIENCE = Patience(generations=25, tolerance=1e-2)  # an experiment need only be near the most promising place
CROWDED = 1e4  # the cost of a row that lacks room, above that of any which has it
HOPELESS = -30  # standard deviations, below which the expected improvement underflows
DIGITS = range(3, 10)  # of an input's range, to which a suggestion is rounded


@dataclass(repr=False)
class Suggestions(Result):
    """What `Model.suggest` proposes.

    Attributes:
        goal: What the experiments are for.
        settings: Each one's `inputs`, with the model's `predicted` values and `interval`. The first is worth most.
        notes: The mixtures and whole numbers that were kept, and why there are fewer than were asked for.
        targets: What is to be measured in each.
    """

    goal: Message
    settings: list[Setting]
    notes: list[Message]
    targets: list[str]

    def __len__(self) -> int:
        return len(self.settings)

    def to_frame(self) -> pl.DataFrame:
        """The inputs alone, so that with their results the rows can join the table."""
        return as_frame(self.settings, with_predictions=False)

    def to_file(self, kind: str) -> bytes:
        """A workbook is for filling in, and has an empty column for each target."""
        if kind != "xlsx":
            return super().to_file(kind)
        empty = [pl.lit(None).alias(name) for name in self.targets]
        return to_xlsx(self.to_frame().with_columns(empty))

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """As plain values, with the words in `en` or `zh`."""
        say = LANGUAGES[lang]
        return {
            "goal": say.show(self.goal),
            "suggestions": [asdict(setting) for setting in self.settings],
            "notes": [say.show(note) for note in self.notes],
        }

    def blocks(self, say: Language) -> list[Block]:
        first = self.settings[0]
        header: list[Cell] = ["", *first.inputs]
        for name in first.predicted:
            header.append(say("optimum.predicted", quantity=name))
            if first.interval:
                header.append(say("optimum.interval"))
        rows = [header]
        for number, (setting, texts) in enumerate(zip(self.settings, texts_of(self.settings), strict=True), 1):
            row: list[Cell] = [number, *(texts[name] for name in setting.inputs)]
            for name in setting.predicted:
                row.append(texts[name])
                if first.interval:
                    row.append(setting.interval_text(name, say))
            rows.append(row)
        return [Paragraph(say("suggest.heading", goal=self.goal)), Tabular(rows)]

    @property
    def asides(self) -> list[Message]:
        return self.notes

    def heading(self, say: Language) -> str:
        return say("suggest.page_title")


def suggest(problem: Problem, measured: KeptRows, tried: Array, count: int, seed: int) -> Suggestions:
    """`tried` holds the raw inputs of all the table's rows, also of those that have no result yet."""
    if not (isinstance(count, int | np.integer) and 1 <= count <= MOST_SUGGESTIONS):
        raise BpnnError(Message("suggest.bad_count", count=str(count), most=MOST_SUGGESTIONS))
    measured = problem.measured_for_goals(measured)
    if len(measured.raw) < FEWEST_ROWS:
        raise BpnnError(Message("suggest.too_few_rows", count=len(measured.raw), least=FEWEST_ROWS))
    search = Search.of(problem, explore=True, seed=seed).knowing(problem.region.spread(DRAWN_ROWS, seed))
    picks: list[Array] = []
    with one_blas_thread():
        plan = _Plan.of(problem, measured, tried)
        for reference in _references(len(problem.goals), count, seed):
            row = search.best(plan.cost(reference), PATIENCE)
            if plan.neighbours.distances(plan.space.coordinates(row[None]))[0] < REPEAT:
                break
            picks.append(_rounded(row, search))
            plan = plan.adding(picks[-1][None])
    if not picks:
        raise BpnnError(Message("suggest.nothing_new"))
    notes = problem.notes()
    if len(picks) < count:
        notes.append(Message("suggest.fewer", count=len(picks)))
    return Suggestions(
        goal=problem.describe() if problem.goals else Message("suggest.fill_gaps"),
        settings=[Setting.at(problem, row) for row in picks],
        notes=notes,
        targets=problem.predictor.targets.names,
    )


@dataclass(frozen=True)
class _Plan:
    """The experiments so far, run or only picked, and what is believed after them."""

    problem: Problem
    space: Space
    posteriors: dict[int, Posterior]  # by column of `Predictor.values`
    neighbours: Neighbours
    rivals: Array  # the raw rows that a new experiment has to improve on

    @classmethod
    def of(cls, problem: Problem, measured: KeptRows, tried: Array) -> Self:
        predictor = problem.predictor
        space = Space.of(predictor.schema, problem.region, tried)
        truth = problem.true_values(measured)
        kept = _telling_rows(problem, truth)
        raw = measured.raw[kept]
        places = space.coordinates(raw)
        actual = standardised(predictor.targets, truth[kept])
        predicted = standardised(predictor.targets, predictor.values(raw))
        actual = np.where(np.isnan(actual), predicted, actual)  # without a goal, some targets may lack rows
        pending = space.coordinates(_pending(tried, measured.raw))
        indices = [goal.index for goal in problem.goals] or problem.reported_values[:MOST_POSTERIORS]
        posteriors = {k: Posterior.of(places, actual[:, k], predicted[:, k]).planning(pending) for k in indices}
        is_out = problem.rules_out(raw, truth[kept])
        rivals = raw if is_out.all() else raw[~is_out]
        return cls(problem, space, posteriors, Neighbours.of(space.coordinates(tried)), rivals)

    def adding(self, rows: Array) -> Self:
        """As if they had given what is expected of them (Ginsbourger's kriging believer)."""
        places = self.space.coordinates(rows)
        return replace(
            self,
            posteriors={index: posterior.planning(places) for index, posterior in self.posteriors.items()},
            neighbours=self.neighbours.picking(places),
            rivals=np.vstack([self.rivals, rows]),
        )

    def cost(self, reference: Array) -> Cost:
        """With several goals, the `reference` says which part of their trade-off to improve."""
        worth = self._promise(reference) if self.problem.goals else self._doubt

        def cost(rows: Array, values: Array) -> Array:
            room = self.neighbours.room(self.space.coordinates(rows))
            return np.where(room < 1, CROWDED * (2 - room), -worth(rows, values))

        return cost

    def _doubt(self, rows: Array, _: Array) -> Array:
        """Distance counts too, or inputs that seem not to matter would never be varied."""
        places = self.space.coordinates(rows)
        spread = np.mean([posterior.at(places)[1] for posterior in self.posteriors.values()], axis=0)
        return np.asarray(np.log(spread * np.maximum(self.neighbours.distances(places), REPEAT)))

    def _promise(self, reference: Array) -> Cost:
        """The logarithm of the expected improvement (Jones et al. 1998) in the goal that falls shortest."""
        achieved, _ = self._outlook(self.rivals, self.problem.predictor.values(self.rivals))
        front = achieved[undominated(achieved)]
        trade_off = TradeOff(front.min(axis=0), np.maximum(np.ptp(front, axis=0), achieved.std(axis=0)).clip(SAME))
        record = trade_off.regret(achieved, reference).min()

        def promise(rows: Array, values: Array) -> Array:
            badness, spreads = self._outlook(rows, values)
            shortest = (trade_off.shortfalls(badness) - reference).argmax(axis=1)
            spread = (spreads / trade_off.spans)[np.arange(len(rows)), shortest]
            return log_expected_gain(record - trade_off.regret(badness, reference), spread)

        return promise

    def _outlook(self, rows: Array, values: Array) -> tuple[Array, Array]:
        """The expected badness and its standard deviation, each (rows, goals)."""
        places = self.space.coordinates(rows)
        expected = np.array(standardised(self.problem.predictor.targets, values))
        spreads = []
        for index, posterior in self.posteriors.items():
            correction, spread = posterior.at(places)
            expected[:, index] += correction
            spreads.append(spread)
        badness = [goal.badness_of_standardised(expected) for goal in self.problem.goals]
        return np.column_stack(badness), np.column_stack(spreads)


def log_expected_gain(gain: Array, spread: Array) -> Array:
    """log E[max(0, g)] for a normal g. Where that is hopeless, it still slopes towards hope."""
    from scipy.special import ndtr

    score = gain / spread
    z = np.maximum(score, HOPELESS)
    density = np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    return np.asarray(np.log(spread * (z * ndtr(z) + density)) - np.log1p(z - score))


def _references(goals: int, count: int, seed: int) -> Array:
    """One for each pick, spread evenly over the trade-off."""
    if goals < 2:
        return np.zeros((count, goals))
    from scipy.stats.qmc import Halton

    cuts = np.sort(Halton(goals - 1, rng=seed).random(count), axis=1)
    return np.diff(cuts, prepend=0, append=1)


def _telling_rows(problem: Problem, truth: Array) -> Array:
    """Of a long table: a sample, and the best rows for each goal."""
    best = [np.argsort(goal.badness(truth))[: MOST_ROWS // 4 // len(problem.goals)] for goal in problem.goals]
    return np.unique(np.concatenate([sample_rows(len(truth), MOST_ROWS), *best]))


def _pending(tried: Array, measured: Array) -> Array:
    """The last rows that have no result."""
    return tried[~np.isin(row_keys(tried), row_keys(measured))][-MOST_ROWS:]


def _rounded(row: Array, search: Search) -> Array:
    """With the fewest digits that keep it within the limits. The members of a sum share their last place."""
    region = search.problem.region
    spans = region.high - region.low
    is_free = spans > 0
    magnitudes = np.floor(np.log10(np.where(is_free, spans, 1)))
    for one in (one for one in region.sums if not one.of_logarithms):
        magnitudes[one.weights != 0] = magnitudes[one.weights != 0].min()
    for digits in DIGITS:
        short = [round(float(value), int(digits - size)) for value, size in zip(row, magnitudes, strict=True)]
        candidate = region.completed(np.where(is_free, short, row).clip(region.low, region.high))
        if search.allows(candidate[None])[0]:
            return candidate
    return row
