"""`Model.optimize`: the inputs that give the best prediction, as numbers, text and charts."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.structure.curves import FEWEST_POINTS, places_along
from bpnn.data.tables.header import unique_names
from bpnn.errors import BpnnError
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.predictor.fitted_model import KeptRows
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.charts import BLACK, VERMILION, Axis, Chart, Mark, Marked, Series
from bpnn.report.result import Result
from bpnn.report.text import digits_for, figure, figures
from bpnn.studies.optimum.polish import QUITE_DIFFERENT, alternatives, polished
from bpnn.studies.optimum.problem import Match, Problem, quantity
from bpnn.studies.optimum.search import Search, TradeOff, trace_front

FAR = 1.25  # radii. The corners of a Box-Behnken design lie at 1.22
LEAST_DIGITS = 5
LARGEST_EXACT = 2**53  # of the whole numbers that a float can hold

Cell = str | float | None

MARK = "*"

POOR_MATCH = 0.2  # standard deviations, in root mean square
NEAR_ENOUGH = 0.01  # standard deviations from a value to reach


@dataclass
class Setting:
    """One choice of inputs, and what the model expects of it.

    Attributes:
        inputs: The value of each input.
        predicted: Every target's prediction there, or the wanted classes' probabilities.
        interval: The 90% interval of each, if the model has intervals.
        far_from_data: Whether no measured row is near these inputs, so that the prediction is a guess.
    """

    inputs: dict[str, Cell]
    predicted: dict[str, float]
    interval: dict[str, list[float]]
    far_from_data: bool

    @classmethod
    def at(cls, problem: Problem, raw: Array) -> Self:
        predictor = problem.predictor
        row = raw[None]
        interval = {}
        if predictor.has_intervals:
            low, high = predictor.interval(row, USUAL_COVERAGE)
            interval = {name: [float(low[0, k]), float(high[0, k])] for k, name in enumerate(predictor.targets.names)}
        is_far = False
        if support := predictor.support:
            is_far = bool(support.distances(predictor.schema, row)[0] > FAR or predictor.schema.outside(row).any())
        return cls(named_inputs(problem, raw), named_values(problem, predictor.values(row)[0]), interval, is_far)

    def interval_text(self, name: str, say: Language) -> str:
        if name not in self.interval:
            return ""
        low, high = figures(self.interval[name])
        return say("list.range", low=low, high=high)


def texts_of(settings: Sequence[Setting]) -> list[dict[str, str]]:
    """Each one's inputs and predictions. Each column has the digits that tell its values and intervals apart."""
    cells = [setting.inputs | setting.predicted for setting in settings]
    digits = {}
    for name in cells[0]:
        groups: list[Sequence[Cell]] = [setting.interval.get(name, []) for setting in settings]
        groups.append([row[name] for row in cells])
        digits[name] = max(digits_for(group, LEAST_DIGITS) for group in groups)
    return [{name: _text(cell, digits[name]) for name, cell in row.items()} for row in cells]


def _text(cell: Cell, digits: int) -> str:
    return "" if cell is None else figure(cell, digits)


def as_frame(settings: list[Setting], *, with_predictions: bool) -> pl.DataFrame:
    """A row for each. Inputs that are whole numbers are written as such."""
    first = settings[0]
    columns = [_narrowed(pl.Series([setting.inputs[name] for setting in settings])) for name in first.inputs]
    names = list(first.inputs)
    if with_predictions:
        columns += [pl.Series([setting.predicted[name] for setting in settings]) for name in first.predicted]
        names += [f"{name}_predicted" for name in first.predicted]
    return pl.DataFrame([column.alias(name) for name, column in zip(unique_names(names), columns, strict=True)])


def _narrowed(column: pl.Series) -> pl.Series:
    is_whole = column.dtype.is_float() and ((column == column.round()) & (column.abs() < LARGEST_EXACT)).all()
    return column.cast(pl.Int64) if is_whole else column


def named_inputs(problem: Problem, raw: Array) -> dict[str, Cell]:
    columns = problem.predictor.schema.columns
    return {column.name: column.show(value + 0.0) for column, value in zip(columns, raw, strict=True)}  # never −0


def named_values(problem: Problem, values: Array) -> dict[str, float]:
    return {str(quantity(problem.predictor.targets, index)): float(values[index]) for index in problem.reported_values}


@dataclass(repr=False)
class Optimum(Result, Setting):
    """What `Model.optimize` found. With several goals, `inputs` and the like are those of the compromise.

    Attributes:
        inputs: The best value of each input.
        predicted: Every target's prediction there, or the wanted classes' probabilities.
        interval: The 90% interval of each, if the model has intervals.
        far_from_data: Whether no measured row is near these inputs, so that the prediction is a guess.
        goal: What was asked for.
        best_measured: The inputs and targets of the best row that was measured. Empty if no rows are at
            hand, or none is within the limits.
        warnings: What to beware of.
        notes: The mixtures and whole numbers that were kept.
        front: With several goals, the settings at which none can gain unless another loses. Otherwise empty.
        compromise: The place in `front` of that whose worst goal comes nearest to its best.
        quantities: What each goal is about.
        wanted: The values to `match`, by target.
        alternatives: Quite different settings that match them as well, within the model's own error.
    """

    goal: Message
    best_measured: dict[str, Cell]
    warnings: list[Message]
    notes: list[Message] = field(default_factory=list)
    front: list[Setting] = field(default_factory=list)
    compromise: int | None = None
    quantities: list[Message] = field(default_factory=list)
    wanted: dict[str, float] = field(default_factory=dict)
    alternatives: list[Setting] = field(default_factory=list)

    @property
    def match_rmse(self) -> float | None:
        """How far the predictions lie from the values to `match`, in root mean square."""
        differences = [self.predicted[name] - value for name, value in self.wanted.items()]
        return float(np.sqrt(np.mean(np.square(differences)))) if differences else None

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """As plain values, with the words in `en` or `zh`. Each point of the `front` says if it is the `compromise`."""
        say = LANGUAGES[lang]
        front = [asdict(point) | {"compromise": place == self.compromise} for place, point in enumerate(self.front)]
        return {
            "goal": say.show(self.goal),
            "inputs": self.inputs,
            "predicted": self.predicted,
            "interval": self.interval,
            "best_measured": self.best_measured,
            "far_from_data": self.far_from_data,
            "warnings": [say.show(text) for text in self.warnings],
            "notes": [say.show(text) for text in self.notes],
            "front": front,
            "match_rmse": self.match_rmse,
            "alternatives": [asdict(setting) for setting in self.alternatives],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row of inputs and predictions for each point of the front, or for the answer and its alternatives."""
        frame = as_frame(self.front or [self, *self.alternatives], with_predictions=True)
        if not self.front:
            return frame
        name = unique_names([*frame.columns, "compromise"])[-1]
        return frame.with_columns((pl.int_range(pl.len()) == self.compromise).alias(name))

    def blocks(self, say: Language) -> list[Block]:
        blocks: list[Block] = [Paragraph(say("optimum.heading", goal=self.goal))]
        if self.front:
            blocks = [Paragraph(say("optimum.front_heading", goal=self.goal)), *self._front_charts(say)]
            blocks += [self._front_table(say), Paragraph(say("optimum.compromise_heading", mark=MARK))]
        blocks += self._match_blocks(say) if self.wanted else [self._answer_table(say)]
        return blocks + [Paragraph(say("note.warning", text=text), "warning") for text in self.warnings]

    @property
    def asides(self) -> list[Message]:
        return self.notes

    def heading(self, say: Language) -> str:
        return say("optimum.page_title")

    def _answer_table(self, say: Language) -> Tabular:
        rows = [["", say("optimum.best"), say("optimum.interval"), say("optimum.measured")]]
        (texts,) = texts_of([self])
        for name, text in texts.items():
            measured = _text(self.best_measured.get(name), digits_for(self.interval.get(name, []), LEAST_DIGITS))
            rows.append([name, text, self.interval_text(name, say), measured])
        return Tabular(rows if self.best_measured else [row[:-1] for row in rows])

    def _match_blocks(self, say: Language) -> list[Block]:
        """A few targets stand in the table. Many are drawn."""
        names = list(self.wanted)
        is_drawn = len(names) >= FEWEST_POINTS
        texts = texts_of([self, *self.alternatives])
        header = ["", say("optimum.best"), *[say("optimum.alternative")] * len(self.alternatives)]
        rows = [[name, *(own[name] for own in texts)] for name in [*self.inputs, *([] if is_drawn else self.predicted)]]
        blocks: list[Block] = [Tabular([header, *rows])]
        if not is_drawn:
            return blocks
        x = places_along(names)
        marks = [
            Series(x, list(self.wanted.values()), say("optimum.wanted"), BLACK),
            Series(x, [self.predicted[name] for name in names], say("chart.predicted"), VERMILION),
        ]
        title = say("optimum.match_title", rmse=figure(self.match_rmse, 3))
        across = Axis(say("curves.along", first=names[0], last=names[-1]))
        return [*blocks, Paragraph(title), Chart(say("optimum.match_chart"), marks, across, Axis(), name="match")]

    def _front_table(self, say: Language) -> Tabular:
        names = [*self.predicted, *self.inputs]
        rows = [["", *names]]
        for place, (point, texts) in enumerate(zip(self.front, texts_of(self.front), strict=True)):
            remarks = [MARK] if place == self.compromise else []
            if point.far_from_data:
                remarks.append(say("optimum.far_mark"))
            rows.append([" ".join(remarks), *(texts[name] for name in names)])
        return Tabular(rows)

    def _front_charts(self, say: Language) -> list[Chart]:
        """One for each pair of goals."""
        return [self._front_chart(across, up, say) for up, across in combinations(self.quantities, 2)]

    def _front_chart(self, across: Message, up: Message, say: Language) -> Chart:
        x = [point.predicted[str(across)] for point in self.front]
        y = [point.predicted[str(up)] for point in self.front]
        marks: list[Mark] = [
            Series(x, y, say("optimum.front"), style="dots"),
            Marked(self.predicted[str(across)], self.predicted[str(up)], say("optimum.compromise")),
        ]
        return Chart(
            say("optimum.front_title", up=up, across=across),
            marks,
            Axis(say("optimum.predicted", quantity=across)),
            Axis(say("optimum.predicted", quantity=up)),
            name="pareto-front",
        )


def optimize(problem: Problem, measured: KeptRows | None, *, explore: bool, seed: int) -> Optimum:
    """The `measured` rows only stand beside the answer, which is the same without them."""
    if not problem.goals:
        raise BpnnError(Message("optimum.no_goal"))
    search = Search.of(problem, explore=explore, seed=seed)
    has_front = len(problem.goals) > 1
    if has_front:
        rows = trace_front(search)
    else:
        rows = polished(search, search.best(lambda _, values: problem.badness(values)[:, 0]))[None]
    badness = problem.badness(problem.predictor.values(rows))
    trade_off = TradeOff.of(badness)
    chosen = int(trade_off.regret(badness).argmin())
    settings = [Setting.at(problem, row) for row in rows]

    warnings = [Message("optimum.far")] if settings[chosen].far_from_data else []
    wanted = {}
    others = []
    for goal, least in zip(problem.goals, trade_off.best, strict=True):
        if isinstance(goal, Match):
            wanted = {name: value for name, value in named_values(problem, goal.wanted).items() if not np.isnan(value)}
            others = alternatives(search, goal, rows[0])
            warnings += _warnings_of_match(problem, least, rows[0], others)
        elif goal.direction == "reach" and least > NEAR_ENOUGH:
            warnings.append(Message("optimum.unsupported" if search.reach else "optimum.unreachable", aim=goal.aim))
    best_measured = _best_measured(problem, measured, trade_off) if measured else {}
    if best_measured is None:
        warnings.append(Message("optimum.none_measured"))
    return Optimum(
        **vars(settings[chosen]),
        goal=problem.describe(),
        best_measured=best_measured or {},
        warnings=warnings,
        notes=problem.notes(),
        front=settings if has_front else [],
        compromise=chosen if has_front else None,
        quantities=[goal.quantity for goal in problem.goals],
        wanted=wanted,
        alternatives=[Setting.at(problem, row) for row in others],
    )


def _warnings_of_match(problem: Problem, badness: float, best: Array, others: list[Array]) -> list[Message]:
    warnings = [Message("optimum.poor_match", share=float(badness))] if badness > POOR_MATCH else []
    if others:
        differs = (abs(others - best) > QUITE_DIFFERENT * (problem.region.high - problem.region.low)).any(axis=0)
        warnings.append(Message("optimum.not_unique", names=listed(np.array(problem.predictor.schema.names)[differs])))
    return warnings


def _best_measured(problem: Problem, measured: KeptRows, trade_off: TradeOff) -> dict[str, Cell] | None:
    """None if the limits rule out every row. Of equals, that which the model thinks best."""
    measured = problem.measured_for_goals(measured)
    if not len(measured.raw):
        return {}
    truth = problem.true_values(measured)
    true_regret = trade_off.regret(problem.badness(truth))
    predicted_regret = trade_off.regret(problem.badness(problem.predictor.values(measured.raw)))
    is_ruled_out = problem.rules_out(measured.raw, truth)
    if is_ruled_out.all():
        return None
    best = np.lexsort((predicted_regret, true_regret, is_ruled_out))[0]
    return named_inputs(problem, measured.raw[best]) | {
        name: value for name, value in named_values(problem, truth[best]).items() if not np.isnan(value)
    }
