"""What a model predicts: numbers behind a link, or classes and how one of them is chosen."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array
from bpnn.data.dataset import CLASSIFICATION, MULTILABEL, REGRESSION, Label, Task
from bpnn.data.frame import label
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import place_of
from bpnn.predictor.link import Link

Basis = Literal["likeliest", "given", "cost", "f1"]

MOST_CLASSES = 1000
SMALLEST_CHANCE = 1e-15  # a label's probability stays this far from 0 and 1, so that its logarithm is finite


@dataclass(frozen=True)
class Decision:
    """With no threshold, the likeliest class is named. Only a model of two classes has one."""

    positive: int  # the class's index
    threshold: float | None = None  # a row is flagged from this probability up
    basis: Basis = "likeliest"  # where the threshold came from
    cost: float | None = None  # of a missed case, in false alarms


@dataclass
class Targets:
    """Two classes share one logistic output, as in scikit-learn. For classes, the link does nothing."""

    task: Task
    names: list[str]
    output: str  # the output layer's activation
    link: Link
    classes: list[Label] = field(default_factory=list)
    decision: Decision | None = None  # if a class is rare, or the user asked for one

    @classmethod
    def of_classes(cls, classes: Array, name: str) -> Self:
        if len(classes) > MOST_CLASSES:
            raise BpnnError(Message("model.too_many_classes", name=name, count=len(classes), limit=MOST_CLASSES))
        output = "softmax" if len(classes) > 2 else "logistic"
        return cls(CLASSIFICATION, [name], output, Link.identity(1), classes.tolist())

    @property
    def width(self) -> int:
        """How many outputs a network needs."""
        if self.task == CLASSIFICATION and self.output == "softmax":
            return len(self.classes)
        return len(self.names)

    @property
    def value_names(self) -> list[str]:
        """What each column of `decode`'s result stands for: a class, or a target."""
        return [label(value) for value in self.classes] or self.names

    def column_of(self, wanted: object) -> int:
        """Of the class or the target that a user names, among the `value_names`."""
        return place_of(label(wanted), self.value_names, "class" if self.classes else "target")

    def codes(self, y: Array) -> Array:
        """Each label's index in `classes`, or −1."""
        distinct, indices = np.unique(y, return_inverse=True)
        known = {value: code for code, value in enumerate(self.classes)}
        return np.array([known.get(value, -1) for value in distinct.tolist()], np.intp)[indices.ravel()]

    def encode(self, y: Array, dtype: DTypeLike) -> Array:
        """The outputs that a network should give for these answers."""
        if self.task != CLASSIFICATION:
            return np.ascontiguousarray(self.link.encode(y), dtype)
        codes = self.codes(y)
        if (codes < 0).any():
            raise BpnnError(Message("model.unknown_label", label=label(y[codes.argmin()]), classes=str(self.classes)))
        code_of_output = np.arange(self.width) if self.width > 1 else 1
        return (codes[:, None] == code_of_output).astype(dtype)

    def decode(self, outputs: Array) -> Array:
        """Values in the user's units, or one probability for each class or label."""
        if self.task == REGRESSION:
            return self.link.decode(outputs)
        if self.task == MULTILABEL:
            return outputs.clip(SMALLEST_CHANCE, 1 - SMALLEST_CHANCE)
        if len(self.classes) == 2:
            return np.hstack([1 - outputs, outputs])
        return outputs / outputs.sum(axis=1, keepdims=True)

    def choose(self, probabilities: Array) -> Array:
        """The index of the class that is named for each row."""
        decision = self.decision
        if decision is None or decision.threshold is None:
            return probabilities.argmax(axis=1)
        is_flagged = probabilities[:, decision.positive] >= decision.threshold
        return np.where(is_flagged, decision.positive, 1 - decision.positive)

    def decide(self, decoded: Array) -> Array:
        """What `predict` gives: labels for classes, and a flat array for a single target."""
        if self.task == CLASSIFICATION:
            return np.array(self.classes)[self.choose(decoded)]
        if self.task == MULTILABEL:
            return (decoded > 0.5).astype(int)
        return decoded[:, 0] if len(self.names) == 1 else decoded
