"""`bpnn.trace`: one step of back-propagation, spelled out; and networks that are typed in a textbook's order."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples, check_targets
from bpnn.engine.options import make_options
from bpnn.engine.solvers import LOSS_OPTIONS
from bpnn.errors import BpnnError, DivergenceError
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.options import given_options
from bpnn.report.blocks import Block, Picture
from bpnn.report.formats import as_latex, as_markdown, as_text
from bpnn.report.result import Result, recorded
from bpnn.studies.trace.document import chain_rule, picture, run_blocks, step_blocks
from bpnn.studies.trace.step import Batch, Connection, Step, by_pattern, descend, read_layers

if TYPE_CHECKING:
    import polars as pl  # slow to load, and a step does without it


class Example(TypedDict):
    """A network and a sample, in a form that the playground can send to its page."""

    sizes: tuple[int, ...]
    activation: str
    weights: tuple[float, ...]
    biases: tuple[float, ...]
    input: tuple[float, ...]
    target: tuple[float, ...]
    learning_rate: float


EXAMPLE = Example(
    sizes=(2, 2, 2),
    activation="logistic",
    weights=(0.15, 0.20, 0.25, 0.30, 0.40, 0.45, 0.50, 0.55),
    biases=(0.35, 0.60),
    input=(0.05, 0.10),
    target=(0.01, 0.99),
    learning_rate=0.5,
)


def set_by_hand(net: Network, weights: Sequence[float] | None, biases: Sequence[float] | None) -> Network:
    """Writes into `net`, and returns it. None leaves the weights, or the biases, as they are.

    `weights` are w1, w2, ...: those into the first unit, then the next. `biases` go by unit or by layer,
    or one serves all.
    """
    if weights is not None:
        _set_weights(net, weights)
    if biases is not None:
        _set_biases(net, biases)
    return net


def _set_weights(net: Network, weights: Sequence[float]) -> None:
    counts = [coefs.size for coefs in net.coefs]
    if len(weights) != sum(counts):
        raise BpnnError(Message("trace.weight_count", sizes=net.title, needed=sum(counts), given=len(weights)))
    for coefs, part in zip(net.coefs, _by_layer(weights, counts), strict=True):
        by_unit = coefs.T
        by_unit[:] = part.reshape(by_unit.shape)


def _set_biases(net: Network, biases: Sequence[float]) -> None:
    units = net.sizes[1:]
    if len(biases) == sum(units):
        parts = _by_layer(biases, units)
    elif len(biases) in (1, len(units)):
        parts = list(np.resize(biases, len(units)))
    else:
        raise BpnnError(Message("trace.bias_count", layers=len(units), units=sum(units), given=len(biases)))
    for intercepts, part in zip(net.intercepts, parts, strict=True):
        intercepts[:] = part


def _by_layer(values: Sequence[float], counts: Sequence[int]) -> list[Array]:
    return np.split(np.asarray(values, float), np.cumsum(counts)[:-1])


class UpdateRule(NamedTuple):
    """How a step changes the weights. `trace` describes each."""

    learning_rate: float
    loss: str
    update_biases: bool
    momentum: float
    reduction: str


class Trace(Result, Step):
    """Every number of one step of back-propagation. Print it to see them all; a notebook adds a picture.

    Inputs are named i1, i2, ..., hidden units h1, h2, ... and outputs o1, o2, .... Weights are w1, w2, ...,
    layer by layer and unit by unit. Unit h1's bias is b_h1.

    Attributes:
        x: The pattern's inputs. In a batch, this, `target` and `errors` have a row for each pattern.
        target: Its targets.
        loss: The error function's name.
        learning_rate: The rate η.
        momentum: The share of the last step that is carried on.
        reduction: Whether a batch's error and gradient are the `sum` or the `mean` over its patterns.
        update_biases: False if the biases were held.
        layers: For each layer after the inputs, its `net`, `out`, `slope`, `delta`, `weights`, `gradient`
            and `updated` weights, and likewise its biases.
        errors: Each output's error before the step. `error` is their sum.
        network_after: A new network with the updated weights. Trace it to take the next step.
        error_after: Its error on the same patterns.
    """

    def explain(self, name: str) -> str:
        """The chain rule for one weight or bias, such as `w5` or `b_h1`, with the numbers filled in."""
        return "\n".join(chain_rule(self, name))

    def heading(self, say: Language) -> str:
        return say("trace.page_title")

    def blocks(self, say: Language) -> list[Block]:
        return [Picture(picture(self, say)), *step_blocks(self, say, ())]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each weight and bias, with its gradient and its new value."""
        import polars as pl

        return pl.DataFrame({"name": link.name, **self.change(link)._asdict()} for link in self.links())

    def to_text(self, lang: str = "en", explain: Sequence[str] = ()) -> str:
        """The whole step as plain text.

        Args:
            lang: `en` or `zh`.
            explain: The weights whose chain rule to show, as in `["w5", "b_h1"]`. By default, the first
                of the output layer and the first of the network.
        """
        return as_text(step_blocks(self, LANGUAGES[lang], explain))

    def to_markdown(self, lang: str = "en", explain: Sequence[str] = ()) -> str:
        """The whole step as Markdown. `lang` and `explain` are as for `to_text`."""
        return as_markdown(step_blocks(self, LANGUAGES[lang], explain))

    def to_latex(self, lang: str = "en", explain: Sequence[str] = ()) -> str:
        """The whole step as a LaTeX document. `lang` and `explain` are as for `to_text`."""
        return as_latex(step_blocks(self, LANGUAGES[lang], explain))

    def to_svg(self, lang: str = "en") -> str:
        """A picture of the network with the first pattern's values on it. `lang` is `en` or `zh`."""
        return picture(self, LANGUAGES[lang])

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Plain lists and numbers, with the weights also by name."""
        settings = ("loss", "learning_rate", "momentum", "reduction", "update_biases")
        facts = ("x", "target", *settings, "errors", "error", "error_after")
        return {
            **{name: _plain(getattr(self, name)) for name in facts},
            "layers": [self._layer_as_dict(index) for index in range(len(self.layers))],
            "weights": {link.name: self._link_as_dict(link) for link in self.links()},
        }

    def to_json(self) -> str:
        """`to_dict` as JSON text."""
        return json.dumps(self.to_dict(), indent=2)

    def _layer_as_dict(self, index: int) -> dict[str, object]:
        numbers = {name: _plain(value) for name, value in vars(self.layers[index]).items()}
        return {**numbers, "units": self.units(index)}

    def _link_as_dict(self, link: Connection) -> dict[str, object]:
        place = {"layer": link.layer, "source": link.source, "unit": link.unit}
        numbers: dict[str, object] = {**place, **self.change(link)._asdict()}
        if self.is_batch:
            numbers["gradient_by_pattern"] = [pattern.gradient(link) for pattern in self.patterns]
        return numbers

    def _repr_html_(self) -> str:
        return f"{self.to_svg()}<pre>{self.to_text()}</pre>"


@dataclass(repr=False)
class Steps(Result):
    """One step or several in a row, as `bpnn trace` shows them."""

    taken: list[Trace]
    explain: Sequence[str]  # the weights whose chain rule to show

    def heading(self, say: Language) -> str:
        return say("trace.page_title")

    def blocks(self, say: Language) -> list[Block]:
        return [Picture(picture(self.taken[0], say)), *run_blocks(self.taken, say, self.explain)]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        first = self.taken[0].to_dict()
        return first | {"steps": [step.to_dict() for step in self.taken]} if len(self.taken) > 1 else first

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        frames = (step.to_frame().select(pl.lit(count).alias("step"), "*") for count, step in enumerate(self.taken, 1))
        return pl.concat(frames)


@recorded
def trace(
    net: Network,
    x: ArrayLike,
    target: ArrayLike,
    learning_rate: float = 0.5,
    *,
    loss: str = "squared",
    update_biases: bool = True,
    momentum: float = 0.0,
    reduction: str = "sum",
    **loss_options: float,
) -> Trace:
    """Every number of one step of gradient descent on one pattern or a batch of them.

    Args:
        net: The network. It stays as it was; the result's `network_after` has the new weights.
        x: One value for each input, or a row of them for each pattern.
        target: One value for each output, or a row of them for each pattern.
        learning_rate: The rate η.
        loss: `squared`, `entropy`, `hybrid`, `absolute`, `huber`, `poisson` or `quantile`.
        update_biases: False holds the biases, as the classic worked example and the `bpnn trace` command do.
        momentum: The share of the last step to add to this one. There is a last step if `net` is the
            `network_after` of a trace, and its weights have not been changed since.
        reduction: Whether a batch's error and gradient are the `sum` over its patterns, as in most
            textbooks, or their `mean`, as in `bpnn.train`.
        **loss_options: `entropy_weight`, `huber_delta` or `quantile`, as for `bpnn.train`.
    """
    given_options(loss_options, LOSS_OPTIONS)
    given = {"learning_rate": learning_rate, "loss": loss, "update_biases": update_biases}
    options = make_options(given | {"momentum": momentum, "reduction": reduction} | loss_options)
    samples = _checked_patterns(net, x, target)
    check_targets(samples.Y, options.loss, net.activations[-1])

    with np.errstate(all="ignore"):
        before = Batch(net, samples, options)
        after = descend(before, options)
        step = Trace(
            x=by_pattern(samples.X),
            target=by_pattern(samples.Y),
            loss=options.loss,
            learning_rate=learning_rate,
            momentum=options.momentum,
            reduction=options.reduction,
            update_biases=update_biases,
            layers=read_layers(before, after),
            errors=before.errors(),
            network_after=after,
            error_after=Batch(after, samples, options).error,
        )
    if not np.isfinite([step.error, step.error_after, *after.weights]).all():
        raise DivergenceError(Message("trace.overflow"))
    return step


def take_steps(net: Network, x: ArrayLike, target: ArrayLike, count: int, rule: UpdateRule) -> Iterator[Trace]:
    """So many steps, each from where the last one ended."""
    for _ in range(count):
        step = trace(net, x, target, **rule._asdict())
        yield step
        net = step.network_after


def _checked_patterns(net: Network, x: ArrayLike, target: ArrayLike) -> Samples:
    inputs = _as_patterns(x, net.sizes[0], complaint="trace.input_count")
    if len(inputs) > 1 and net.sizes[-1] == 1 and np.asarray(target, object).ndim == 1:
        target = np.asarray(target, object)[:, None]  # a flat list has each pattern's one target
    targets = _as_patterns(target, net.sizes[-1], complaint="trace.target_count")
    if len(inputs) != len(targets):
        raise BpnnError(Message("trace.pattern_count", inputs=len(inputs), targets=len(targets)))
    return Samples.checked(net, inputs, targets)


def _as_patterns(values: ArrayLike, width: int, complaint: str) -> list[Array]:
    """A flat list is one pattern, and so is an array that is a column of just `width` numbers."""
    if isinstance(values, np.ndarray) and values.shape == (width, 1):
        return [values.ravel()]
    array = np.asarray(values, object)  # which may be ragged
    is_nested = array.ndim > 0 and any(np.ndim(item) for item in array)
    patterns = [np.ravel(row) for row in array] if is_nested else [array.ravel()]
    for pattern in patterns:
        if len(pattern) != width:
            raise BpnnError(Message(complaint, given=len(pattern), needed=width))
    return patterns


def _plain(value: object) -> object:
    """An array as lists, and a NumPy number as Python's."""
    return np.asarray(value).tolist()
