"""What a report is written from."""

from dataclasses import dataclass, field

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import dense
from bpnn.data.splits import sample_rows
from bpnn.errors import BpnnError
from bpnn.evaluation.assessment import Part
from bpnn.evaluation.cross_fitted import CrossFitted
from bpnn.messages import Message
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import BaselineKind, PartName, ScoresByPart, judged_part

MOST_TARGETS = 6  # with charts of their own
STUDIED_ROWS = 2000


@dataclass
class Evidence:
    """The parts are the training rows and any validation and test rows, or else rows that were given later."""

    model: FittedModel
    parts: dict[PartName, Part]
    scores: ScoresByPart
    baseline: ScoresByPart = field(default_factory=dict)
    ensemble: ScoresByPart = field(default_factory=dict)
    seen_before: bool = False  # whether given rows are known to have been trained on
    given_file: str | None = None  # the name of their table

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
        return judged_part(self.parts)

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

    @property
    def threshold(self) -> float | None:
        """The probability from which that class is named. With none, the likeliest class is."""
        decision = self.predictor.targets.decision
        return decision.threshold if decision else None

    def chosen(self, part: PartName) -> Array:
        """The index of each row's predicted class, as it was scored."""
        return self.parts[part].classes_named(self.predictor.targets)

    def held_out(self) -> tuple[Predictor, Array, Array]:
        """A predictor, raw inputs and answers, for permutation: the judged rows, and models that did not learn them."""
        name: PartName = (
            "test_known_groups" if "test_known_groups" in self.parts else self.judged
        )  # a new label tells nothing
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
