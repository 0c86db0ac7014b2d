"""What the Step and Learn views can ask for. An action takes its tab and a request, and answers in plain values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta

from bpnn.engine.kernels.activations import ACTIVATIONS, OUTPUT_ONLY
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.engine.solvers import MATLAB_SOLVERS, SOLVERS
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.playground import lessons
from bpnn.playground.lessons import OUTPUT_ACTIVATION, SETS, TRAINING_POINTS, Lesson, LessonSettings, thumbnail
from bpnn.studies.trace.step import Pattern
from bpnn.studies.trace.trace import EXAMPLE, UpdateRule, set_by_hand, take_steps

# As much as the page can draw, and as many steps as can be taken anew at each keystroke.
LIMITS = {"layers": 5, "units": 6, "patterns": 8, "steps": 500}

Json = dict[str, Any]

HIDDEN_ACTIVATIONS = [name for name in ACTIVATIONS if name not in OUTPUT_ONLY]


@dataclass(frozen=True)
class Exercise:
    """The page's form. The weights are those before the first step."""

    sizes: Annotated[list[int], Meta(min_length=2)]
    activation: str
    output_activation: str
    weights: list[float]
    biases: list[float]
    inputs: list[list[float]]
    targets: list[list[float]]
    learning_rate: float
    momentum: float
    loss: str
    reduction: str
    update_biases: bool
    step: Annotated[int, Meta(ge=1)]

    def solve(self) -> dict[str, object]:
        """The trace, with each pattern's own numbers and each weight's chain rule."""
        self._check_size()
        net = Network(self.sizes, self.activation, self.output_activation)
        set_by_hand(net, self.weights, self.biases)
        rule = UpdateRule(self.learning_rate, self.loss, self.update_biases, self.momentum, self.reduction)
        *_, last = take_steps(net, self.inputs, self.targets, self.step, rule)
        return {
            **last.to_dict(),
            "patterns": [_as_lists(pattern) for pattern in last.patterns],
            "chains": {link.name: last.explain(link.name) for link in last.links()},
        }

    def _check_size(self) -> None:
        asked = {"layers": len(self.sizes), "units": max(self.sizes), "patterns": len(self.inputs), "steps": self.step}
        if any(asked[name] > most for name, most in LIMITS.items()):
            raise BpnnError(Message("play.exercise_too_large", **LIMITS))


def _as_lists(pattern: Pattern) -> dict[str, object]:
    layers = [
        {name: np.asarray(values).tolist() for name, values in layer._asdict().items()} for layer in pattern.layers
    ]
    return {
        "x": pattern.x.tolist(),
        "target": pattern.target.tolist(),
        "errors": pattern.errors.tolist(),
        "layers": layers,
    }


class Tab:
    """What the server remembers of one browser tab."""

    def __init__(self) -> None:
        self._lesson: Lesson | None = None

    @property
    def lesson(self) -> Lesson:
        """The Learn view's state."""
        if self._lesson is None:
            raise BpnnError(Message("play.lesson_forgotten"))
        return self._lesson

    def begin(self, settings: LessonSettings) -> None:
        """Starts a new lesson."""
        self._lesson = Lesson(settings)


def _step_choices(_tab: Tab, _asked: Json) -> Json:
    return {
        "example": EXAMPLE,
        "activations": HIDDEN_ACTIVATIONS,
        "output_activations": list(ACTIVATIONS),
        "losses": list(LOSSES),
        "most": LIMITS,
    }


def _step(_tab: Tab, asked: Json) -> Json:
    return msgspec.convert(asked, Exercise).solve()


def _learn_choices(_tab: Tab, _asked: Json) -> Json:
    losses = [name for name, loss in LOSSES.items() if not loss.ranges or OUTPUT_ACTIVATION in loss.ranges]
    solvers = {name: sorted(solver.uses) for name, solver in SOLVERS.items() if name not in MATLAB_SOLVERS}
    return {
        "sets": {name: thumbnail(name) for name in SETS},
        "activations": HIDDEN_ACTIVATIONS,
        "losses": losses,
        "solvers": solvers,
        "most": {"layers": lessons.MOST_LAYERS, "units": lessons.MOST_UNITS},
    }


def _begin(tab: Tab, asked: Json) -> Json:
    tab.begin(msgspec.convert(asked, LessonSettings))
    return {"points": tab.lesson.points(), "training": TRAINING_POINTS, "rivals": tab.lesson.advance(0)}


def _learn(tab: Tab, asked: Json) -> Json:
    """The page asks for each frame, so training ends with the tab."""
    return {"rivals": tab.lesson.advance(int(asked["epochs"]))}


def _set_rate(tab: Tab, asked: Json) -> Json:
    tab.lesson.rivals[asked["rival"]].set_rate(asked["rate"])
    return {}


ACTIONS: dict[str, Callable[[Tab, Json], Json]] = {
    "step-choices": _step_choices,
    "step": _step,
    "learn-choices": _learn_choices,
    "begin": _begin,
    "learn": _learn,
    "set-rate": _set_rate,
}
