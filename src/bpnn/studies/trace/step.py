"""The numbers of one back-propagation step, read out of the engine's own passes, and the textbooks' names for them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.evaluation import add_up
from bpnn.engine.kernels.layout import Layout
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options

INPUTS = -1  # stands for the inputs where an index of `Step.layers` is asked for

BELOW_ANY_OUTPUT = -1e300


@dataclass
class Layer:
    """One layer's part in a step. Vectors have an entry per unit. Matrices are (inputs, units), like `Network.coefs`.

    In a batch of several patterns, `net`, `out`, `slope` and `delta` have a row for each.

    Attributes:
        activation: Its name.
        net: The weighted sums, biases included.
        out: What the activation makes of them.
        slope: ∂out/∂net. None for softmax, which has a whole matrix instead.
        delta: ∂E/∂net.
        weights: Before the step.
        gradient: ∂E/∂weights.
        updated: The weights after the step.
        biases: Before the step.
        bias_gradient: ∂E/∂biases.
        updated_biases: After the step.
        last_change: What the step before added to the weights, which momentum carries on.
        last_bias_change: What it added to the biases.
    """

    activation: str
    net: Array
    out: Array
    slope: Array | None
    delta: Array
    weights: Array
    gradient: Array
    updated: Array
    biases: Array
    bias_gradient: Array
    updated_biases: Array
    last_change: Array
    last_bias_change: Array


class Signals(NamedTuple):
    """What one pattern makes of one layer. `Layer` describes each."""

    net: Array
    out: Array
    slope: Array | None
    delta: Array


class Connection(NamedTuple):
    """A weight or a bias: it leads to `unit` of `layer`, from `source` of the layer below. A bias has no source."""

    name: str
    layer: int
    source: int | None
    unit: int


class Change(NamedTuple):
    """What a step does to one weight or bias."""

    old: float
    gradient: float
    new: float


class Pattern(NamedTuple):
    """One sample's way forward and back."""

    x: Array
    target: Array
    errors: Array
    layers: list[Signals]

    def signal(self, link: Connection) -> float:
        """What the weight multiplies."""
        if link.source is None:
            return 1.0
        below = self.x if link.layer == 0 else self.layers[link.layer - 1].out
        return float(below[link.source])

    def gradient(self, link: Connection) -> float:
        """Of this pattern's error alone."""
        return float(self.layers[link.layer].delta[link.unit]) * self.signal(link)


@dataclass(repr=False)
class Step:
    """The numbers alone. `Trace` describes each, and adds the ways to show them."""

    x: Array
    target: Array
    loss: str
    learning_rate: float
    momentum: float
    reduction: str
    update_biases: bool
    layers: list[Layer]
    errors: Array
    network_after: Network
    error_after: float

    @property
    def is_batch(self) -> bool:
        """Whether there are several patterns."""
        return self.x.ndim > 1

    @property
    def divisor(self) -> int:
        """What the sums over the patterns are divided by."""
        return len(self.x) if self.is_batch and self.reduction == "mean" else 1

    @property
    def error(self) -> float:
        """E before the step, summed over the outputs, and summed or averaged over the patterns."""
        return float(self.errors.sum()) / self.divisor

    @cached_property
    def patterns(self) -> list[Pattern]:
        """Each pattern's own numbers."""
        rows: Sequence[int | slice] = range(len(self.x)) if self.is_batch else [slice(None)]
        return [self._pattern(row) for row in rows]

    def _pattern(self, row: int | slice) -> Pattern:
        signals = []
        for layer in self.layers:
            slope = None if layer.slope is None else layer.slope[row]
            signals.append(Signals(layer.net[row], layer.out[row], slope, layer.delta[row]))
        return Pattern(self.x[row], self.target[row], self.errors[row], signals)

    @property
    def output_layer(self) -> int:
        """The last index of `layers`."""
        return len(self.layers) - 1

    def units(self, layer: int) -> list[str]:
        """The names in `layers[layer]`; −1 stands for the inputs. Hidden units are numbered on through the layers."""
        if layer == INPUTS:
            return _numbered("i", self.x.shape[-1])
        count = len(self.layers[layer].biases)
        if layer == self.output_layer:
            return _numbered("o", count)
        return _numbered("h", count, after=sum(len(below.biases) for below in self.layers[:layer]))

    def weight_name(self, layer: int, source: int, unit: int) -> str:
        """Of the weight into `unit` of `layer`, from `source` of the layer below. All three count from 0."""
        earlier = sum(below.weights.size for below in self.layers[:layer])
        inputs = len(self.layers[layer].weights)
        return f"w{earlier + unit * inputs + source + 1}"

    def links(self) -> Iterator[Connection]:
        """Every weight in the order of its number, and then every bias."""
        number = 0
        for index, layer in enumerate(self.layers):
            inputs, units = layer.weights.shape
            for unit, source in np.ndindex(units, inputs):
                number += 1
                yield Connection(f"w{number}", index, source, unit)
        for index in range(len(self.layers)):
            for unit, name in enumerate(self.units(index)):
                yield Connection(f"b_{name}", index, None, unit)

    def change(self, link: Connection) -> Change:
        """The old value, the gradient and the new value of one of `links`."""
        layer = self.layers[link.layer]
        if link.source is None:
            biases = (layer.biases, layer.bias_gradient, layer.updated_biases)
            return Change(*(float(vector[link.unit]) for vector in biases))
        weights = (layer.weights, layer.gradient, layer.updated)
        return Change(*(float(matrix[link.source, link.unit]) for matrix in weights))

    def last_change(self, link: Connection) -> float:
        """What the step before added to one of `links`."""
        layer = self.layers[link.layer]
        if link.source is None:
            return float(layer.last_bias_change[link.unit])
        return float(layer.last_change[link.source, link.unit])

    def moves(self, link: Connection) -> bool:
        """Whether the step updates one of `links`: biases may be held."""
        return self.update_biases or link.source is not None


def _numbered(letter: str, count: int, after: int = 0) -> list[str]:
    return [f"{letter}{after + number}" for number in range(1, count + 1)]


class Pass:
    """One row, forward and back, with everything that the kernel left in its scratch."""

    def __init__(self, net: Network, x: Array, target: Array, options: Options) -> None:
        self.net = net
        self.gradient = np.empty_like(net.weights)
        self._layout = Layout(*net.shape, rows=1, keep_nets=True)
        self._memory = self._layout.working_memory()
        unweighted = np.empty(0, net.dtype)
        the_only_row = np.array([0], np.int64)
        never_halt = np.zeros(1, np.int64)
        self.error, _ = add_up[net.dtype](  # a kernel takes no keywords
            self._layout.layers,
            net.weights,
            self._memory,
            self._layout.weights,
            x[None],
            target[None],
            unweighted,
            LOSSES.code(options.loss),
            options.loss_parameter,
            the_only_row,
            self.gradient,
            never_halt,
        )

    def read(self, layer: int, plane: str) -> Array:
        """A layer's `net`, `out` or `delta`. Layer 0 is the first after the inputs."""
        return self._layout.view(self._memory, layer + 1, plane).copy()

    def errors(self) -> Array:
        """Each output's share of the error."""
        output_layer = len(self.net.activations) - 1
        return self.read(output_layer, "value")


def deltas_at(nets: Array, target: float, activation: str, steepness: float, options: Options) -> Array:
    """The δ of lone output units at the given net inputs."""
    no_weights = np.zeros(len(nets))
    units = Network.from_layers([np.vstack([no_weights, nets])], [activation], [steepness])
    return Pass(units, np.zeros(1), np.full(len(nets), target, float), options).read(0, "delta")


def slopes_at(nets: Array, activation: str, steepness: float) -> Array:
    """∂out/∂net at the given net inputs.

    The kernel overwrites each slope with δ = ∂E/∂out × ∂out/∂net, so the slope has to be read as the δ
    of a loss whose ∂E/∂out is exactly 1. That is |out − target|, for a target that every output exceeds.
    """
    slopes = deltas_at(nets.ravel(), BELOW_ANY_OUTPUT, activation, steepness, Options(loss="absolute"))
    return slopes.reshape(nets.shape)


class Batch:
    """A pass for each pattern, and their sum or mean."""

    def __init__(self, net: Network, samples: Samples, options: Options) -> None:
        self.net = net
        self._passes = [Pass(net, x, target, options) for x, target in zip(samples.X, samples.Y, strict=True)]
        divisor = len(samples) if options.reduction == "mean" else 1
        self.error = sum(one.error for one in self._passes) / divisor
        self.gradient = np.sum([one.gradient for one in self._passes], axis=0) / divisor

    def read(self, layer: int, plane: str) -> Array:
        return by_pattern([one.read(layer, plane) for one in self._passes])

    def errors(self) -> Array:
        return by_pattern([one.errors() for one in self._passes])


def by_pattern(rows: Sequence[Array] | Array) -> Array:
    """A matrix with a row for each pattern, or a lone pattern's vector."""
    return np.array(rows[0] if len(rows) == 1 else rows)


class LastStep(NamedTuple):
    """What a traced step leaves in its network, as a solver leaves its state, for momentum to carry on."""

    weights: Array
    change: Array


def last_change(net: Network) -> Array:
    """Zero, unless a traced step led to just these weights."""
    last = net.solver_state
    if isinstance(last, LastStep) and np.array_equal(last.weights, net.weights):
        return last.change
    return np.zeros_like(net.weights)


def descend(before: Batch, options: Options) -> Network:
    """A copy of the network, one step of gradient descent further on."""
    net = before.net
    change = options.momentum * last_change(net) - (options.learning_rate or 0) * before.gradient
    if not options.update_biases:
        for matrix in net.split(change):
            matrix[-1] = 0
    after = net.copy()
    after.weights[:] += change
    after.solver_state = LastStep(after.weights.copy(), change)
    return after


def read_layers(before: Batch, after: Network) -> list[Layer]:
    """Each layer's numbers, as copies that later training leaves alone."""
    net = before.net
    old = net.split(net.weights.copy())
    gradient = net.split(before.gradient)
    new = net.split(after.weights.copy())
    last = net.split(last_change(net).copy())
    layers = []
    for index, activation in enumerate(net.activations):
        nets = before.read(index, "net")
        layer = Layer(
            activation=activation,
            net=nets,
            out=before.read(index, "out"),
            slope=None if activation == "softmax" else slopes_at(nets, activation, net.steepness[index]),
            delta=before.read(index, "delta"),
            weights=old[index][:-1],
            gradient=gradient[index][:-1],
            updated=new[index][:-1],
            biases=old[index][-1],
            bias_gradient=gradient[index][-1],
            updated_biases=new[index][-1],
            last_change=last[index][:-1],
            last_bias_change=last[index][-1],
        )
        layers.append(layer)
    return layers
