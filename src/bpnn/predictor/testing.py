"""How a model was tested, and how it did. `fitting/assessment.py` works these out; the model carries them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Literal

from bpnn.messages import ENGLISH, Language, Message

Method = Literal["holdout", "cross-validation", "file", "none"]
# `given` rows are those of a later report.
PartName = Literal["train", "validation", "test_known_groups", "test", "given"]
BaselineKind = Literal["linear", "quadratic", "pls", "logistic"]


@dataclass(frozen=True, kw_only=True)
class SplitSummary:
    method: Method
    folds: int
    train_rows: int  # that the saved model learned from
    test_rows: int
    refit: bool = False  # whether it then learned from the test rows too
    in_time_order: bool = False
    grouped: bool = False
    repeated_rows: int = 0
    validation_rows: int = 0  # among the `train_rows`, which only told one network when to stop
    outlier_rows: int = 0  # that it was given besides, and left out as mistakes
    outlier_cells: int = 0  # likewise, single targets of rows that it did learn from
    # If a column of groups is an input, all of the above is about `test_known_groups`, and these about `test`.
    group: str | None = None
    new_group_rows: int = 0


def judged_part(parts: Collection[PartName]) -> PartName:
    """The one to judge a model by. Validation rows helped to choose it, and so are no test."""
    return [part for part in parts if part != "validation"][-1]


@dataclass(frozen=True)
class ClassScores:
    precision: float | None
    recall: float | None
    f1: float | None
    rows: int


@dataclass
class TargetScores:
    """One target's scores on some rows, by names such as `r2`. One that is undefined is None."""

    values: dict[str, float | None]
    intervals: dict[str, tuple[float, float]] | None = None  # 95%; only for test rows
    classes: dict[str, ClassScores] = field(default_factory=dict)
    positive: str | None = None  # the class that the average precision and the lift are for

    @property
    def undefined(self) -> dict[str, Message]:
        """Why each undefined score is so."""
        reasons = {name: f"undefined.{name}" for name, value in self.values.items() if value is None}
        return {name: Message(key) for name, key in reasons.items() if key in ENGLISH.templates}

    @property
    def absent_classes(self) -> list[str]:
        """Those of which no row was scored, and on which the averages over classes are silent."""
        return [name for name, scores in self.classes.items() if not scores.rows]

    def to_dict(self, say: Language = ENGLISH) -> dict[str, object]:
        """As users get them, in `Model.scores` and in JSON."""
        result: dict[str, object] = dict(self.values)
        if self.classes:
            result["classes"] = {name: asdict(scores) for name, scores in self.classes.items()}
        if self.positive is not None:
            result["positive"] = self.positive
        if self.absent_classes:
            result["absent_classes"] = self.absent_classes
        if self.intervals is not None:
            result["interval"] = {name: list(ends) for name, ends in self.intervals.items()}
        if self.undefined:
            result["undefined"] = {name: say.show(reason) for name, reason in self.undefined.items()}
        return result


Scores = dict[str, TargetScores]  # by target
ScoresByPart = dict[PartName, Scores]


def scores_to_dict(parts: ScoresByPart, say: Language = ENGLISH) -> dict[str, dict[str, dict[str, object]]]:
    """By part, then by target, then by the score's name."""
    return {
        part: {target: scores.to_dict(say) for target, scores in targets.items()} for part, targets in parts.items()
    }


@dataclass
class Testing:
    split: SplitSummary
    scores: ScoresByPart
    baseline: ScoresByPart  # a simple model's, on the same rows
    warnings: list[Message]
    ensemble: ScoresByPart = field(default_factory=dict)  # of the one that a compact network imitates
    baseline_kind: BaselineKind = "linear"
