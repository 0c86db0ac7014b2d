"""The options of one training run, each with its meaning, its default and its range."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from bpnn.engine.kernels.losses import LOSSES
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import unknown

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., object])


class Range(NamedTuple):
    """The numbers from `low`, or from just above it, to below `high`."""

    low: float
    high: float
    above: bool
    whole: bool

    def holds(self, value: object) -> bool:
        if not isinstance(value, Real):
            return False
        if self.whole and not isinstance(value, Integral):
            return False
        if self.above and value == self.low:
            return False
        return value < self.high and not value < self.low

    def complaint(self, option: str, value: object) -> Message:
        limits = Message("option.above" if self.above else "option.at_least", low=self.low)
        if self.high < math.inf:
            limits = Message("option.and_below", lower=limits, high=self.high)
        key = "option.needs_whole_number" if self.whole else "option.needs_number"
        return Message(key, option=option, limits=limits, value=repr(value))


def ranged(default: T, low: float, high: float = math.inf, *, above: bool = False, whole: bool = False) -> T:
    """A dataclass's field for a number from `low` (or above it) to below `high`."""
    return field(default=default, metadata={"range": Range(low, high, above, whole)})


def one_of(*choices: T) -> T:
    """A dataclass's field for one of the choices; by default the first."""
    return field(default=choices[0], metadata={"choices": choices})


def check_fields(settings: Any) -> None:
    """Holds each field of a dataclass to what `ranged` or `one_of` declared."""
    for entry in fields(settings):
        value = getattr(settings, entry.name)
        if value is entry.default:
            continue
        choices = entry.metadata.get("choices")
        if choices and value not in choices:
            raise unknown(Message("noun.value_of", option=entry.name), value, map(str, choices))
        allowed = entry.metadata.get("range")
        if allowed and not allowed.holds(value):
            raise BpnnError(allowed.complaint(entry.name, value))


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to train one network.

    Options of every solver:
        solver: `adam` (the default), `gd` (gradient descent), `momentum`, `sgd` (momentum with scikit-learn's
            defaults), `gdx` (momentum with an adaptive rate), `rprop`, `scg` (scaled conjugate gradient),
            `lbfgs`, `lm` (Levenberg-Marquardt), `br` (Bayesian regularisation), or a MATLAB name such as
            `trainlm`. `auto` takes `adam` if a mini-batch option is set, or else `lm` for a small job and
            `lbfgs` for a large one.
        loss: `squared` (the default), `entropy`, `hybrid` (the two added), `absolute`, `huber`, `poisson` or
            `quantile`. `entropy` and `hybrid` need tanh, logistic or softmax outputs; `poisson` needs exp.
        entropy_weight: What the entropy counts for in `hybrid`. Default 1.
        huber_delta: The miss beyond which `huber` is straight. Default 1.
        quantile: The one that the `quantile` loss aims at. Default 0.5.
        reduction: Whether the loss is the `mean` (the default) or the `sum` over the rows.
        alpha: Adds ½ alpha Σ w² to a batch's summed loss. Biases are spared. Default 0.
        max_iter: The most epochs. Default 1,000.
        goal: Stop at this squared error, ½ Σ over the outputs, whichever loss is used. Default 0, for never.
        tol: Stop after `patience` epochs without a fall of this much: in the validation loss if there is one,
            or else in the training loss. With the default, 0, the training loss is not watched.
        patience: See `tol`. Default 6.
        time_limit: Stop after this many seconds. By default there is none.
        n_restarts: Train this many starts and keep the best. Default 1.
        random_state: The seed of shuffling, dropout and restarts. Default 0.
        n_jobs: The most threads to use; by default every core. It changes no bit of the result.

    Options of the mini-batch solvers, `gd`, `momentum`, `sgd` and `adam`:
        learning_rate: By default 0.01, or 0.001 for `adam` and `sgd`. It is also the first rate of `gdx`.
        schedule: How the rate changes. `constant` (the default); `invscaling`, falling as a power of the
            rows seen; `adaptive`, divided by 5 whenever `patience` runs out; or `cosine`, which after a short
            warm-up falls to zero at `max_iter`.
        power_t: The power of `invscaling`. Default 0.5.
        batch_size: Rows to a step; by default all. 1 is online learning.
        shuffle: Whether each epoch takes the rows in a new order. Default true.
        weight_decay: Shrinks the weights at each step, apart from the gradient, as in AdamW. Default 0.
        dropout: The share of hidden units that are silenced for each row. Default 0.
        update_biases: False holds the biases, as some textbooks do.

    Options of single solvers:
        momentum: The share of the last step that `momentum`, `sgd` and `gdx` carry on. Default 0.9.
        nesterov: Whether `momentum` and `sgd` use Nesterov's form. By default only `sgd` does.
        beta_1: How slowly `adam` forgets the gradient. Default 0.9.
        beta_2: How slowly `adam` forgets the squared gradient. Default 0.999.
        epsilon: Keeps `adam` from dividing by zero. Default 1e-8.
        mu: The first damping: by default 0.001 for `lm` and 0.005 for `br`.
        max_fun: The most evaluations of the loss by `lbfgs`. By default there is no limit.
        min_grad: Stop when the gradient is shorter than this. Not for the mini-batch solvers. By default 0,
            or MATLAB's value under MATLAB's names if there is no `goal`.

    Options of the search that a network with `init="ga"` or `init="pso"` begins with:
        population: How many sets of weights are tried in each generation. Default 30.
        generations: Default 50, of which the first is drawn at random.
    """

    solver: str = "adam"
    loss: str = "squared"
    entropy_weight: float = ranged(1.0, 0)
    huber_delta: float = ranged(1.0, 0, above=True)
    quantile: float = ranged(0.5, 0, 1, above=True)
    reduction: str = one_of("mean", "sum")
    alpha: float = ranged(0.0, 0)

    max_iter: int = ranged(1000, 1, whole=True)
    goal: float = ranged(0.0, 0)
    tol: float = ranged(0.0, 0)
    patience: int = ranged(6, 1, whole=True)
    time_limit: float | None = ranged(None, 0, above=True)

    learning_rate: float | None = ranged(None, 0, above=True)
    schedule: str = one_of("constant", "invscaling", "adaptive", "cosine")
    power_t: float = ranged(0.5, 0)
    batch_size: int | None = ranged(None, 1, whole=True)
    shuffle: bool = one_of(True, False)
    momentum: float = ranged(0.9, 0, math.nextafter(1, 2))  # scikit-learn allows 1 itself
    nesterov: bool | None = one_of(None, True, False)
    beta_1: float = ranged(0.9, 0, 1)
    beta_2: float = ranged(0.999, 0, 1)
    epsilon: float = ranged(1e-8, 0, above=True)
    weight_decay: float = ranged(0.0, 0)
    dropout: float = ranged(0.0, 0, 1)
    update_biases: bool = one_of(True, False)
    mu: float | None = ranged(None, 0, above=True)
    max_fun: int | None = ranged(None, 1, whole=True)
    min_grad: float | None = ranged(None, 0)

    population: int = ranged(30, 2, whole=True)
    generations: int = ranged(50, 1, whole=True)

    n_restarts: int = ranged(1, 1, whole=True)
    random_state: int = ranged(0, 0, 2**63, whole=True)
    n_jobs: int | None = ranged(None, -math.inf, whole=True)

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "loss", LOSSES.resolve(self.loss))

    @property
    def loss_parameter(self) -> float:
        """The value of whichever option the loss takes, such as `huber_delta`; 0 if it takes none."""
        name = LOSSES[self.loss].option
        return float(getattr(self, name)) if name else 0.0


DEFAULTS = {entry.name: entry.default for entry in fields(Options)}


def make_options(given: Mapping[str, Any]) -> Options:
    """Options from a user's keywords, where None stands for the default."""
    for name in given:
        if name not in DEFAULTS:
            raise unknown("option", name, DEFAULTS)
    return Options(**{name: value for name, value in given.items() if value is not None})


def documents_options(function: Function) -> Function:
    """Ends a function's docstring with the descriptions in that of `Options`, so that `help` shows them."""
    if function.__doc__ and Options.__doc__:  # `python -OO` strips them
        _summary, descriptions = Options.__doc__.split("\n\n", 1)
        function.__doc__ = f"{function.__doc__.rstrip()}\n\n{descriptions}"
    return function
