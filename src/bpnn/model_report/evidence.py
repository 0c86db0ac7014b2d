"""What a report is written from; and what its charts call things, choose to show, and say that they leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import dense
from bpnn.data.splits import sample_rows
from bpnn.errors import BpnnError
from bpnn.fitting.assessment import CrossFitted, Part
from bpnn.messages import Language, Message, listed
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import BaselineKind, PartName, ScoresByPart, judged_part
from bpnn.report.charts import Axis
from bpnn.studies.explain.importance import permutation_by_output
from bpnn.studies.explain.rows import Output, effect, grid_of

MOST_TARGETS = 6  # with charts of their own
STUDIED_ROWS = 2000
EFFECT_POINTS = 25

NAMED_OMISSIONS = 3


@dataclass
class Evidence:
    """The parts are the training rows and any validation and test rows, or else rows that were given later.

    A model from a file has scores, but no parts.
    """

    model: FittedModel
    parts: dict[PartName, Part]
    scores: ScoresByPart
    baseline: ScoresByPart = field(default_factory=dict)
    ensemble: ScoresByPart = field(default_factory=dict)
    seen_before: bool = False  # whether given rows are known to have been trained on
    given_file: str | None = None  # the name of their table
    _effects: dict[int, tuple[Array, Array]] = field(default_factory=dict)

    @classmethod
    def of_training(cls, model: FittedModel, parts: dict[PartName, Part] | None) -> "Evidence":
        testing = model.testing
        if testing is None or parts is None:
            raise BpnnError(Message("report.needs_rows"))
        return cls(model, parts, testing.scores, testing.baseline, testing.ensemble)

    @property
    def predictor(self) -> Predictor:
        return self.model.predictor

    @property
    def judged(self) -> PartName:
        """The part to judge the model by."""
        return judged_part(self.scores)

    @property
    def judged_rows(self) -> int:
        testing = self.model.testing
        if self.parts or testing is None:
            return len(self.parts[self.judged].data)
        split = testing.split
        return split.new_group_rows or split.test_rows if self.judged == "test" else split.train_rows

    @property
    def flatters(self) -> bool:
        return self.judged == "train" or self.seen_before

    @property
    def baseline_kind(self) -> BaselineKind:
        return self.model.testing.baseline_kind if self.model.testing else "linear"

    @property
    def rare_class(self) -> int | None:
        """The index of the class that the model looks out for, if one is rare or the user named one."""
        decision = self.predictor.targets.decision
        return decision.positive if decision else None

    def chosen(self, part: PartName) -> Array:
        """The index of each row's predicted class, as it was scored."""
        return self.parts[part].classes_named(self.predictor.targets)

    @cached_property
    def rises(self) -> dict[int, Array]:
        """By input, how much shuffling it spoils each output."""
        return permutation_by_output(*self.held_out())

    def rise(self, index: int, outputs: Sequence[Output]) -> float:
        """The largest: an input that decides one target or one rare class matters, whatever it does for others."""
        return float(self.rises[index][[output.column for output in outputs]].max())

    def ranked(self, outputs: Sequence[Output]) -> list[int]:
        """The inputs, by their `rise`."""
        return sorted(self.rises, key=lambda index: -self.rise(index, outputs))

    @cached_property
    def judged_sample(self) -> tuple[Array, Array]:
        return self.sample(self.judged)

    def effect(self, index: int) -> tuple[Array, Array]:
        """Values of that input, and the mean outputs at each. An input with only gaps has none."""
        if index not in self._effects:
            raw, _ = self.judged_sample
            grid = grid_of(self.predictor, raw, index, EFFECT_POINTS)
            nothing = np.empty((0, len(self.predictor.targets.value_names)))
            self._effects[index] = grid, effect(self.predictor, raw, {index: grid}) if len(grid) else nothing
        return self._effects[index]

    def held_out(self) -> tuple[Predictor, Array, Array]:
        """A predictor, raw inputs and answers, for permutation: the judged rows, and models that did not learn them."""
        # Shuffling a new group's label would tell nothing.
        name: PartName = "test_known_groups" if "test_known_groups" in self.parts else self.judged
        part = self.parts[name]
        raw, y = self.sample(name)
        if part.folds is None:
            return self.predictor, raw, y
        folds = part.folds[sample_rows(len(part.data), STUDIED_ROWS)]
        return CrossFitted.of(self.predictor, part.fold_models), np.column_stack([raw, folds]), y

    def sample(self, part: PartName) -> tuple[Array, Array]:
        """Some of a part's raw inputs, and their answers."""
        data = self.parts[part].data
        data = data.take(sample_rows(len(data), STUDIED_ROWS))
        return dense(self.predictor.schema.raw(data.frame)), data.y


@dataclass
class Words:
    model: FittedModel
    say: Language

    def _unit(self, name: str) -> str | None:
        style = self.model.reading.styles.get(name) if self.model.reading else None
        return style.unit if style else None

    def amount(self, name: str, number: str) -> str:
        """With any unit that the column's cells had."""
        return " ".join(filter(None, [number, self._unit(name)]))

    def quantity(self, name: str) -> str:
        """A column's name, with any unit that its cells had and the name lacks."""
        unit = self._unit(name)
        if not unit or name.endswith((f"({unit})", f"（{unit}）", f"[{unit}]", f" {unit}", f"_{unit}", f"/{unit}")):
            return name
        return f"{name} ({unit})"

    def output(self, output: Output) -> str:
        return output.title(self.say) if output.is_class else self.quantity(output.name)

    def input_axis(self, index: int) -> Axis:
        column = self.model.predictor.schema.columns[index]
        if column.kind == "category":
            return Axis(column.name, "labels")
        return Axis(self.quantity(column.name), "dates" if column.kind == "date" else "linear")


def largest(sizes: Array, count: int) -> list[int]:
    """The places of those that a chart has room for, in their own order."""
    return sorted(np.argsort(-sizes, kind="stable")[:count].tolist())


def omission(key: str, names: Sequence[str], shown: Sequence[int], say: Language) -> str:
    """Says which of the names are not among those shown, and by what rule. Nothing if all are shown."""
    kept = set(shown)
    others = [name for index, name in enumerate(names) if index not in kept]
    if not others:
        return ""
    return say(f"omitted.{key}", shown=len(kept), total=len(names), names=listed(others, NAMED_OMISSIONS))


def sentences(*parts: str) -> str:
    """Those that are not empty, as one note."""
    return " ".join(filter(None, parts))
