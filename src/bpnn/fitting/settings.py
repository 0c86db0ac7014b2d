"""How to fit. The command line, the playground and the estimators all fill in this one type."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, Self

from numpy.typing import DTypeLike

from bpnn.data.dataset import ClassWeight, Label
from bpnn.data.schema import ColumnChoice
from bpnn.data.splits import FoldChoice
from bpnn.data.structure.limits import NO_LIMITS, LimitChoice
from bpnn.data.structure.structure import Overrides
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.options import DEFAULTS, check_fields, make_options, one_of, ranged
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import unknown

Hidden = int | Sequence[int] | range  # the layers' sizes, or a range of sizes to try for one layer
NETWORK_SETTINGS = (
    "hidden",
    "activation",
    "output_activation",
    "steepness",
    "init",
    "dtype",
    "scale",
    "early_stopping",
    "validation_fraction",
)
AUTO = "auto"  # a threshold that flags a rare class usefully, if there is one
LONGEST_LIST = 100  # that is recorded item by item
LONGEST_TEXT = 200


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None leaves the choice to bpnn. `bpnn.fit` says what each one means."""

    hidden: Hidden | None = None
    activation: str | Sequence[str] | None = None
    output_activation: str | None = None
    steepness: float | Sequence[float] | None = None
    init: str | Sequence[str] | None = None
    dtype: DTypeLike | None = None
    scale: bool | None = one_of(None, True, False)
    early_stopping: bool | None = one_of(None, True, False)
    validation_fraction: float | None = ranged(None, 0, 1)
    training: Mapping[str, Any] = field(default_factory=dict)  # only those fields of `Options` that were given

    effort: str = one_of("normal", "fast", "best")
    compact: bool = one_of(False, True)
    calibrate: bool = one_of(False, True)
    cv: FoldChoice | None = None
    categorical: ColumnChoice | None = None
    class_weight: ClassWeight | None = None
    threshold: float | str | None = None
    cost: float | None = ranged(None, 0, 1e9, above=True)
    positive: Label | None = None
    link: str | Mapping[str, str] | None = None
    limits: LimitChoice | None = None
    keep_outliers: bool = one_of(False, True)
    keep_rows: bool = one_of(False, True)
    time_limit: float | None = ranged(None, 0, above=True)
    random_state: int = ranged(0, 0, 2**32, whole=True)
    n_jobs: int | None = ranged(None, -math.inf, whole=True)

    def __post_init__(self) -> None:
        check_fields(self)
        make_options(dict(self.training))
        if self.compact and self.wants_one_network:
            given = [name for name in self.as_given() if name in NETWORK_SETTINGS or name in self.training]
            raise BpnnError(Message("setting.compact_with_network", options=given))
        is_probability = isinstance(self.threshold, Real) and 0 < self.threshold < 1
        if not (is_probability or self.threshold in (None, AUTO)):
            raise BpnnError(Message("decision.bad_threshold", given=str(self.threshold)))
        if self.threshold is not None and self.cost is not None:
            raise BpnnError(Message("decision.threshold_and_cost"))

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From the fields of this class and of `Options`, side by side."""
        own = {entry.name for entry in fields(cls)} - {"training"}
        for name in given.keys() - own - DEFAULTS.keys():
            raise unknown("option", name, own | DEFAULTS.keys())
        chosen = {name: value for name, value in given.items() if value is not None}
        training = {name: value for name, value in chosen.items() if name not in own}
        return cls(training=training, **{name: value for name, value in chosen.items() if name in own})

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
        return Overrides(categorical=self.categorical, limits=limits, keep_outliers=self.keep_outliers)

    def as_given(self) -> dict[str, object]:
        """What was set, as plain values, but for the seed and the threads."""
        given = dict(self.training)
        for entry in fields(self):
            value = getattr(self, entry.name)
            if value is not entry.default and entry.name not in ("training", "random_state", "n_jobs"):
                given[entry.name] = value
        return {name: _plain(value) for name, value in given.items()}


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
