"""What the user asks of a model: goals, a region and limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Label
from bpnn.data.structure.curves import FEWEST_POINTS, positions_along
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.predictor.fitted_model import KeptRows
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets
from bpnn.studies.optimum.region import Ranges, Region, Sum
from bpnn.studies.optimum.requirement import Requirement, read_requirements

Wanted = Label | Sequence[Label] | None  # one or several targets or classes

MOST_GOALS = 6  # with more, nearly every setting lies on the front
FEW_STEPS = 10  # from end to end of a range. With fewer, keeping to whole numbers may cost much


@dataclass(frozen=True)
class Goal:
    direction: Literal["maximize", "minimize", "reach"]
    targets: Targets
    index: int  # among the columns of `Predictor.values`
    aim: float = 0.0  # the value to reach

    @property
    def quantity(self) -> Message:
        return quantity(self.targets, self.index)

    @property
    def indices(self) -> list[int]:
        return [self.index]

    def describe(self) -> Message:
        return Message(f"optimum.{self.direction}", quantity=self.quantity, aim=self.aim)

    def badness(self, values: Array) -> Array:
        """Of rows of `Predictor.values`. Lower is better."""
        return self.badness_of_standardised(standardised(self.targets, values))

    def badness_of_standardised(self, values: Array) -> Array:
        reached = values[:, self.index]
        if self.direction == "reach":
            aims = standardised(self.targets, np.full((1, values.shape[1]), float(self.aim)))
            return abs(self.targets.link.nearest(values, aims) - aims)[:, self.index]
        return reached if self.direction == "minimize" else -reached


@dataclass(frozen=True, kw_only=True)
class Match(Goal):
    """Many values to reach, as one goal. Its `index` is that of the first."""

    wanted: Array  # for each target, and NaN for one that does not count
    weights: Array  # likewise, of each squared difference

    @classmethod
    def of(cls, targets: Targets, values: Mapping[str, object]) -> Self:
        """The points of a curve count alike. Other targets count by their spreads, since their units differ."""
        if targets.task != REGRESSION or not values:
            raise BpnnError(Message("optimum.nothing_to_match", names=listed(targets.names)))
        wanted = np.full(len(targets.names), np.nan)
        for name, value in values.items():
            if not (isinstance(value, Real) and np.isfinite(float(value))):
                raise BpnnError(Message("optimum.impossible_value", name=name, value=str(value)))
            wanted[targets.column_of(name)] = value
        steps = targets.link.typical_step
        is_one_unit = len(steps) >= FEWEST_POINTS and positions_along(targets.names) is not None
        squares = np.mean(steps**2) if is_one_unit else steps**2
        is_wanted = ~np.isnan(wanted)
        return cls(
            "reach", targets, int(is_wanted.argmax()), wanted=wanted, weights=is_wanted / squares / is_wanted.sum()
        )

    @property
    def indices(self) -> list[int]:
        return np.flatnonzero(self.weights).tolist()

    def describe(self) -> Message:
        return Message("optimum.match", count=len(self.indices))

    def differences(self, values: Array) -> Array:
        link = self.targets.link
        wanted, values = link.unwrapped(np.broadcast_to(self.wanted, values.shape), values)
        return np.where(self.weights > 0, values - wanted, 0)

    def badness(self, values: Array) -> Array:
        return self.size_of(self.differences(values))

    def size_of(self, differences: Array) -> Array:
        return np.sqrt(np.einsum("rt,t->r", np.square(differences), self.weights))


def read_goals(targets: Targets, maximize: Wanted, minimize: Wanted, reach: Mapping[str, float] | None) -> list[Goal]:
    goals = [Goal("maximize", targets, targets.column_of(name)) for name in _each(maximize)]
    goals += [Goal("minimize", targets, targets.column_of(name)) for name in _each(minimize)]
    goals += [Goal("reach", targets, targets.column_of(name), aim) for name, aim in (reach or {}).items()]
    indices = [goal.index for goal in goals]
    for goal in goals:
        if indices.count(goal.index) > 1:
            raise BpnnError(Message("optimum.two_goals", quantity=goal.quantity))
        if not np.isfinite(float(goal.aim)):
            raise BpnnError(Message("optimum.impossible_value", name=goal.quantity, value=str(goal.aim)))
    return goals


def quantity(targets: Targets, index: int) -> Message:
    """What that column of `Predictor.values` is called."""
    return Message("optimum.probability" if targets.classes else "optimum.target", name=targets.value_names[index])


def standardised(targets: Targets, values: Array) -> Array:
    """On the scale that was learned, where one tolerance serves the small and the large values of any target."""
    return values if targets.classes else targets.link.encode(values)


def _each(wanted: Wanted) -> list[Label]:
    return [] if wanted is None else np.atleast_1d(np.array(wanted, object)).tolist()


@dataclass(frozen=True)
class Problem:
    predictor: Predictor
    goals: list[Goal]
    region: Region
    requirements: list[Requirement]

    @classmethod
    def of(
        cls,
        predictor: Predictor,
        maximize: Wanted,
        minimize: Wanted,
        reach: Mapping[str, float] | None,
        *,
        bounds: Ranges | None,
        fixed: Mapping[str, object] | None,
        require: str | Sequence[str] | None,
        continuous: str | Sequence[str] | None,
        match: Mapping[str, object] | None = None,
    ) -> Self:
        """From the arguments of `Model.optimize`."""
        goals = read_goals(predictor.targets, maximize, minimize, reach)
        if match is not None:
            if goals:
                raise BpnnError(Message("optimum.match_alone"))
            goals = [Match.of(predictor.targets, match)]
        if len(goals) > MOST_GOALS:
            raise BpnnError(Message("optimum.too_many_goals", count=len(goals), most=MOST_GOALS))
        region = Region.of(predictor, bounds or {}, fixed or {}, _texts(continuous))
        requirements = []
        for text in _texts(require):
            requirements += read_requirements(text, predictor.schema, predictor.targets)
        for requirement in requirements:
            if requirement.is_equality:
                region = region.with_sum(Sum(requirement.of_inputs, requirement.limit, requirement.text))
        return cls(predictor, goals, region, requirements)

    def on_inputs_alone(self) -> "Problem":
        """Without the limits on predictions."""
        kept = [requirement for requirement in self.requirements if not requirement.of_values.any()]
        return Problem(self.predictor, self.goals, self.region, kept)

    def describe(self) -> Message:
        """The goals."""
        goals = [goal.describe() for goal in self.goals]
        return goals[0] if len(goals) == 1 else listed(goals)

    @property
    def reported_values(self) -> list[int]:
        """Of the columns of `Predictor.values`: every target, or those classes that a goal or a limit names."""
        targets = self.predictor.targets
        named = [goal.index for goal in self.goals]
        named += [int(index) for one in self.requirements for index in np.flatnonzero(one.of_values)]
        if targets.classes and named:
            return list(dict.fromkeys(named))
        return list(range(len(targets.value_names)))

    def notes(self) -> list[Message]:
        """What holds in every answer although the user did not ask for it."""
        schema = self.predictor.schema
        notes = [Message("optimum.kept", what=one.text) for one in self.region.sums if isinstance(one.text, Message)]
        relations = self.predictor.support.relations if self.predictor.support else []
        if dependent := [schema.names[one.members[0]] for one in relations if one.kind == "unknown"]:
            notes.append(Message("optimum.not_kept", names=listed(dependent)))
        steps = self.region.high - self.region.low
        coarse = [index for index in schema.varying if self.region.whole[index] and 1 < steps[index] < FEW_STEPS]
        if coarse:
            notes.append(Message("optimum.kept_whole", names=listed(schema.names[index] for index in coarse)))
        return notes

    def badness(self, values: Array) -> Array:
        """(rows, goals), of rows of `Predictor.values`."""
        return np.column_stack([goal.badness(values) for goal in self.goals])

    def true_values(self, measured: KeptRows) -> Array:
        """Laid out like `Predictor.values`."""
        classes = len(self.predictor.targets.classes)
        return (measured.y == np.arange(classes)).astype(float) if classes else measured.y

    def measured_for_goals(self, measured: KeptRows) -> KeptRows:
        """The rows on which every target was measured that a goal is about."""
        goals = [index for goal in self.goals for index in goal.indices]
        rows = ~np.isnan(self.true_values(measured)[:, goals]).any(axis=1)
        return KeptRows(measured.raw[rows], measured.y[rows])

    def excess(self, rows: Array, values: Array) -> Array:
        """How far rows of the region are from meeting everything, in units like the ranges. Zero if they do."""
        excess = np.zeros(len(rows))
        for one in self.region.sums:
            excess += abs(one.shortfall(rows)) / (abs(one.weights) @ self._input_sizes)
        for requirement in self.requirements:
            size = abs(requirement.of_inputs) @ self._input_sizes + abs(requirement.of_values) @ self.value_sizes
            excess += requirement.excess(rows, values) / size
        return excess

    def rules_out(self, rows: Array, values: Array) -> Array:
        """Which measured rows lie outside the ranges or break a limit. Their rounded mixtures do not count."""
        is_out = self.region.excludes(rows)
        for requirement in self.requirements:
            is_out |= requirement.excess(rows, values) != 0
        return is_out

    def unmet(self, closest: Array, key: str) -> BpnnError:
        """The error for limits that even the `closest` row breaks."""
        row = closest[None]
        values = self.predictor.values(row)
        names = [*self.predictor.schema.names, *self.predictor.targets.value_names]
        cells = np.concatenate([closest, values[0]])
        weights = [np.concatenate([one.of_inputs, one.of_values]) for one in self.requirements]
        named = np.flatnonzero(np.any(weights, axis=0))
        texts = [one.text for one in self.requirements] + [one.text for one in self.region.sums]
        limits = [text for place, text in enumerate(texts) if text not in texts[:place]]
        reached = [Message("optimum.equals", name=names[index], value=cells[index]) for index in named]
        return BpnnError(Message(key, limits=limits, closest=listed(reached)))

    @cached_property
    def _input_sizes(self) -> Array:
        spans = self.region.high - self.region.low
        return np.where(spans > 0, spans, 1)

    @cached_property
    def value_sizes(self) -> Array:
        targets = self.predictor.targets
        return targets.link.typical_step if targets.task == REGRESSION else np.ones(len(targets.value_names))


def _texts(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else [str(text) for text in given or ()]
