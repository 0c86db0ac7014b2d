"""How to fit. The command line, the playground and the estimators all fill in this one type."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from bpnn.data.dataset import ClassWeight, Label
from bpnn.data.schema import ColumnChoice
from bpnn.data.splits import FoldChoice
from bpnn.data.structure.limits import NO_LIMITS, LimitChoice, parse_limits
from bpnn.data.structure.structure import Overrides
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import INITIALISERS
from bpnn.engine.options import TRAINING_OPTIONS, make_options
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.options import POSITIVE, SHARE, NumberRange, Section, check_options, declared, given_options, without
from bpnn.predictor.link import ANGLE, CURVES

Hidden = int | Sequence[int] | range  # the layers' sizes, or a range of sizes to try for one layer
AUTO = "auto"  # a threshold that flags a rare class usefully, if there is one
LONGEST_LIST = 100  # that is recorded item by item
LONGEST_TEXT = 200

MODEL = Section("The model")
RARE_EVENTS = Section("Rare events")
NETWORK = Section("One plain network, in place of the automatic ensemble")
ESTIMATORS = Section("The estimators only")


def parse_hidden(text: str) -> tuple[int, ...] | range:
    """`10,5` is two layers, `3:12` is a range of sizes to try, and `0` is no hidden layer."""
    refusal = BpnnError(Message("setting.bad_hidden", text=text))
    try:
        sizes = tuple(map(int, text.split(":" if ":" in text else ",")))
    except ValueError:
        raise refusal from None
    if ":" not in text:
        return () if sizes == (0,) else sizes
    if len(sizes) != 2 or not 0 < sizes[0] <= sizes[1]:
        raise refusal
    return range(sizes[0], sizes[1] + 1)


def _one_or_several(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves the choice to bpnn."""

    effort: str = MODEL.option(
        "normal", "fast, normal or best, for the ensemble.", choices=("normal", "fast", "best"), widget="menu"
    )
    compact: bool = MODEL.option(
        False, "Keep one small network that imitates the ensemble, and fits a workbook or LaTeX.", widget="tick"
    )
    time_limit: float | None = MODEL.option(None, "Seconds of training.", POSITIVE)
    link: str | Mapping[str, str] | None = MODEL.option(
        None,
        f"The scale on which numbers are learned: identity, {', '.join(CURVES)}, or angle for degrees or radians; in "
        "Python also a dict by target. By default whichever does best on held-out rows, unless a solver or a loss is "
        "named.",
        menu=("identity", *CURVES, ANGLE),
        widget="menu",
    )
    limits: LimitChoice | None = MODEL.option(
        None,
        "What predictions and intervals keep within: 0:100, 0:, none, or COL=0:100; in Python also (low, high), with "
        "None for an open end, or a dict by target. By default the limits that the data plainly has.",
        kind=list[str],
        parse=parse_limits,
        widget="list",
        example="0:100",
    )
    increasing: ColumnChoice | None = MODEL.option(
        None,
        "Inputs with which predictions never fall, even beyond the data. Of two classes, it is the probability of the "
        "positive one if that is named, and else of the second.",
        kind=list[str],
        widget="columns",
    )
    decreasing: ColumnChoice | None = MODEL.option(
        None, "Inputs with which they never rise.", kind=list[str], widget="columns"
    )
    keep_outliers: bool = MODEL.option(
        False, "Let the ensemble learn even from a cell that looks like a mistake.", widget="tick"
    )
    keep_rows: bool = MODEL.option(False, "Save some rows with the model, for optimize to show the best measured one.")
    random_state: int = MODEL.option(0, "The seed. The same one repeats the result.", NumberRange(0, 2**32))
    n_jobs: int | None = MODEL.option(None, "Threads. By default every core.", NumberRange(-math.inf))

    class_weight: ClassWeight | None = RARE_EVENTS.option(
        None,
        "balanced gives each class the same total weight. In Python also a dict of factors.",
        kind=str,
        menu=("balanced",),
        widget="menu",
    )
    threshold: float | str | None = RARE_EVENTS.option(
        None,
        "With two classes, flag a row from this probability up. By default 0.5, or for a rare class the best F1's.",
        widget="number",
    )
    cost: float | None = RARE_EVENTS.option(
        None,
        "In place of a threshold: how many false alarms one missed case is worth.",
        NumberRange(0, 1e9, above=True),
        widget="number",
    )
    positive: Label | None = RARE_EVENTS.option(
        None, "The class to flag. By default the rarer; of even classes, the second.", kind=str
    )

    hidden: Hidden | None = NETWORK.option(
        None,
        "Layer sizes such as 10,5; or 3:12 to choose a size by cross-validation. 0 gives no hidden layer. In Python, "
        "a tuple such as (10, 5) or (), or a range.",
        kind=str,
        parse=parse_hidden,
        widget="text",
        example="10,5",
    )
    activation: str | Sequence[str] | None = NETWORK.option(
        None,
        f"Of the hidden layers, one or one for each, and then perhaps the output layer's: {', '.join(ACTIVATIONS)}.",
        parse=_one_or_several,
    )
    output_activation: str | None = NETWORK.option(None, "For numbers. By default as the loss needs.")
    steepness: float | Sequence[float] | None = NETWORK.option(None, "The β of f(β · net).")
    init: str | Sequence[str] | None = NETWORK.option(
        None, f"How the weights start: {', '.join(INITIALISERS)}. ga and pso search for them: GA-BP and PSO-BP."
    )
    dtype: DTypeLike | None = NETWORK.option(None, "float64, or float32, which trains about twice as fast.", kind=str)
    scale: bool | None = NETWORK.option(None, "Whether inputs and targets are scaled inside. They are by default.")
    early_stopping: bool | None = NETWORK.option(
        None, "Whether to hold out rows, and stop when their loss no longer falls. By default as suits the solver."
    )
    validation_fraction: float | None = NETWORK.option(None, "The share of the training rows to stop on.", SHARE)
    training: Mapping[str, Any] = field(default_factory=dict)  # only those fields of `Options` that were given

    calibrate: bool = ESTIMATORS.option(
        False,
        "Give one network intervals or calibrated probabilities, by training copies without some rows. The ensemble "
        "always has them, and so has a model from bpnn.fit.",
    )
    cv: FoldChoice | None = ESTIMATORS.option(
        None, "The folds inside the fit: a number, a splitter or a list of (train, test) rows."
    )
    categorical: ColumnChoice | None = ESTIMATORS.option(
        None, "Numeric columns to take as labels: names, indices from 0 or a mask."
    )
    monotonic_cst: Sequence[int] | Mapping[str, int] | None = ESTIMATORS.option(
        None, "As in scikit-learn: 1 for increasing, −1 for decreasing or 0, for each input or in a dict by name."
    )

    def __post_init__(self) -> None:
        check_options(self)
        make_options(self.training)
        if self.compact and self.wants_one_network:
            given = [name for name in self.as_given() if name in NETWORK_SETTINGS or name in self.training]
            raise BpnnError(Message("setting.compact_with_network", options=given))
        is_probability = isinstance(self.threshold, Real) and 0 < self.threshold < 1
        if not (is_probability or self.threshold in (None, AUTO)):
            raise BpnnError(Message("decision.bad_threshold", given=str(self.threshold)))
        if self.threshold is not None and self.cost is not None:
            raise BpnnError(Message("decision.threshold_and_cost"))

    @classmethod
    def of(cls, **keywords: Any) -> Self:
        """From any of the `MODEL_OPTIONS`."""
        given = given_options(keywords, MODEL_OPTIONS)
        own = {name: given.pop(name) for name in declared(Settings) if name in given}
        return cls(training=given, **own)

    def with_training(self, **options: Any) -> Self:
        """With these fields of `Options` set, whatever they were."""
        return replace(self, training={**self.training, **options})

    def with_training_defaults(self, **options: Any) -> Self:
        """With these fields of `Options` set, unless they were already."""
        return replace(self, training={**options, **self.training})

    def sharing_time(self, fits: int) -> Self:
        """For one of so many fits, which must keep to the time limit together."""
        return replace(self, time_limit=self.time_limit / fits) if self.time_limit else self

    def flagging_rare_cases(self) -> Self:
        """With the automatic threshold, unless the user has set one."""
        return self if self.sets_threshold else replace(self, threshold=AUTO)

    @property
    def sets_threshold(self) -> bool:
        return self.cost is not None or self.threshold not in (None, AUTO)

    @property
    def loss(self) -> str | None:
        return LOSSES.resolve(self.training["loss"]) if "loss" in self.training else None

    @property
    def solver(self) -> str | None:
        """By the name that the user gave it, which may be MATLAB's."""
        name = str(self.training.get("solver", "auto")).casefold()
        return None if name == "auto" else name

    @property
    def listed_output(self) -> str | None:
        """The last activation, if they are one more than the hidden layers, as MATLAB lists them."""
        layers = 1 if self.hidden is None or isinstance(self.hidden, range) else np.size(self.hidden)
        names = [] if isinstance(self.activation, str | None) else list(self.activation)
        return names[-1] if len(names) == layers + 1 else None

    @property
    def is_monotone(self) -> bool:
        return any(choice is not None for choice in (self.increasing, self.decreasing, self.monotonic_cst))

    @property
    def shapes_a_network(self) -> bool:
        return any(getattr(self, name) is not None for name in NETWORK_SETTINGS)

    @property
    def wants_one_network(self) -> bool:
        """Any network or training option turns the automatic ensemble off."""
        return bool(self.training) or self.shapes_a_network

    @property
    def overrides(self) -> Overrides:
        """What these say of the table's structure. Unscaled targets get no limits unless they are given."""
        limits = NO_LIMITS if self.scale is False and self.limits is None else self.limits
        has_angles = ANGLE in (self.link.values() if isinstance(self.link, Mapping) else [self.link])  # 359 is near 1
        return Overrides(categorical=self.categorical, limits=limits, keep_outliers=self.keep_outliers or has_angles)

    def as_given(self) -> dict[str, object]:
        """What was set, as plain values, but for the seed and the threads."""
        given = dict(self.training)
        for name, option in without(declared(Settings), "random_state", "n_jobs").items():
            if getattr(self, name) is not option.default:
                given[name] = getattr(self, name)
        return {name: _plain(value) for name, value in given.items()}


NETWORK_SETTINGS = [name for name, option in declared(Settings).items() if option.section == NETWORK.title]
# What is left out of a model's training is chosen to suit its solver and its table, and has no fixed default.
MODEL_OPTIONS = {
    **declared(Settings),
    **{name: replace(one, default=None) for name, one in without(TRAINING_OPTIONS, *declared(Settings)).items()},
}


def _plain(value: Any) -> object:
    if hasattr(value, "tolist") and not isinstance(value, type):
        value = value.tolist()
    if isinstance(value, range):
        return f"{value.start}:{value.stop - 1}"
    if isinstance(value, list | tuple) and len(value) <= LONGEST_LIST:
        return [_plain(item) for item in value]
    if isinstance(value, bool | int | float | str):
        return value
    return repr(value)[:LONGEST_TEXT]
