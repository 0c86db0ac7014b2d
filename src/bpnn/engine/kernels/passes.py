"""Back-propagation on one block of rows. `w` is the weights and `s` the thread's scratch."""

from typing import Any, NamedTuple

import numpy as np

from bpnn.engine.kernels.activations import SOFTMAX, activate, normalise
from bpnn.engine.kernels.compiling import Indices, Reals, Rows, helper, pasted
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.lookups import look_up
from bpnn.engine.kernels.losses import judge
from bpnn.engine.kernels.machine import Pointer, at, lanes_of
from bpnn.engine.kernels.product import ADD, SCALE, SET, STRIP, product, transpose
from bpnn.engine.kernels.randomness import drop_units, mix
from bpnn.engine.kernels.simd import Int, Memory, emitted


class Task(NamedTuple):
    """What a network learns from. No `weights` means that every row counts once."""

    X: Rows
    Y: Rows
    weights: Reals
    loss: int
    parameter: float


@emitted
def copy_row(target: Memory, source: Memory, count: Int) -> None:
    """Copies `count` numbers, then writes the bias input."""
    for k in (count + 1).steps(target.lanes):
        target[k] = (source + k).head(count - k, fill=1)


@emitted
def _fill_ones(line: Memory, count: Int) -> None:
    for k in count.steps(line.lanes):
        line[k] = line.zero.like(1)


@emitted
def _end_line(line: Memory, count: Int) -> None:
    """Zeros up to the next whole vector."""
    last = line + (count - count % line.lanes)
    with (count % line.lanes).holds():
        last[0] = last.head(count % line.lanes, fill=0)


@emitted
def prefetch_row(row: Memory, count: Int) -> None:
    for k in count.steps(64 // row.bytes):
        row.prefetch(k)
    row.prefetch(count - 1)


@helper
def repack(layers: Layers, padded: Pointer, flat: Pointer, unpack: bool) -> None:
    """Copies a flat vector into the padded layout, or back."""
    for index in range(1, layers.size):
        layer = layers[index]
        units, step = layer.units, layer.to_step
        for k in range(layers[index - 1].units + 1):
            inside, outside = at(padded, layer.weights + k * layer.from_step), at(flat, layer.flat + k * units)
            for j in range(units):
                if unpack:
                    outside[j] = inside[j * step]
                else:
                    inside[j * step] = outside[j]


@helper
def gather(layers: Layers, s: Pointer, task: Any, chosen: Indices, start: int, rows: int) -> None:
    """Brings in the rows `chosen[start : start + rows]`, and asks the cache for later ones."""
    first, last = layers[0], layers[layers.size - 1]
    inputs, outputs, pitch = task.X.shape[1], last.units, last.pitch
    x, target, weight = at(s, first.pairs), at(s, last.target), at(s, last.row_weight)
    for r in range(rows):
        row, later = chosen[start + r], chosen[min(start + r + 32, chosen.size - 1)]
        prefetch_row(at(task.X, later * inputs), inputs)
        prefetch_row(at(task.Y, later * outputs), outputs)
        copy_row(at(x, r * first.pitch), at(task.X, row * inputs), inputs)
        y = at(task.Y, row * outputs)
        for j in range(outputs):
            target[j * pitch + r] = y[j]
        weight[r] = task.weights[row] if task.weights.size else 1
    _end_line(weight, rows)


@pasted
def forward(
    layers: Layers, w: Pointer, table: Pointer, s: Pointer, rows: int, learning: bool, dropout: float, key: int
) -> None:
    """Fills each layer's `out` and, when learning, its `delta` with the slopes. See `Layout` for inputs `in_place`."""
    for index in range(1, layers.size):
        below, layer = layers[index - 1], layers[index]
        x, weights, depth = at(s, below.out), at(w, layer.weights), below.units + 1
        net, out, slope, pitch = at(s, layer.net), at(s, layer.out), at(s, layer.delta), layer.pitch
        if layer.turned:
            lines, width = layer.units, rows
            across = below.pitch if below.turned else 1  # a lone row is its own transpose
            if rows > 1 and not below.turned:
                transpose(s, pitch, x, below.pitch, rows, below.units)
                x, across = s, pitch
            if rows > 1 or below.turned:
                _fill_ones(at(x, below.units * across), rows)
            product(net, pitch, weights, layer.to_step, layer.from_step, x, across, lines, depth, width, SET)
        else:
            lines, width = rows, layer.units
            if below.in_place:  # the nets hold all but the biases, and x is a 1
                product(net, pitch, x, 0, 0, at(weights, below.units * layer.from_step), 0, lines, 1, width, ADD)
            else:
                product(net, pitch, x, below.pitch, 1, weights, layer.from_step, lines, depth, width, SET)
            if below.lookups:
                look_up(below, layer, table, s, rows, False)
        if layer.activation == SOFTMAX:
            normalise(net, at(s, layer.value), lines, width, pitch, layer.steepness)
            net = at(s, layer.value)
        activate(net, out, slope, lines, width, pitch, layer.activation, layer.steepness, learning)
        if not layer.turned:
            for r in range(rows):
                out[r * pitch + width] = 1
            if dropout:
                drop_units(out, slope, rows, width, pitch, dropout, mix(key, index))


@helper
def compare(layers: Layers, s: Pointer, task: Any, rows: int) -> Any:
    """Sets the output layer's δ. Returns the block's loss and squared error."""
    last = layers[layers.size - 1]
    net = last.value if last.activation == SOFTMAX else last.net
    return judge(
        at(s, net),
        at(s, last.out),
        at(s, last.delta),
        at(s, last.target),
        at(s, last.value),
        at(s, last.curvature),
        at(s, last.row_weight),
        last.units,
        rows,
        last.pitch,
        last.activation,
        last.steepness,
        task.loss,
        task.parameter,
    )


@pasted
def backward(layers: Layers, w: Pointer, s: Pointer, rows: int) -> None:
    """Hands the output δs down. A hidden layer's `delta` goes in as its slopes and comes out as its δs."""
    top, strip = layers.size - 1, STRIP * lanes_of(s)
    for index in range(top, 1, -1):
        below, layer = layers[index - 1], layers[index]
        result, delta, weights = at(s, below.delta), at(s, layer.delta), at(w, layer.weights)
        if index == top:
            product(
                result,
                below.pitch,
                delta,
                1,
                layer.pitch,
                weights,
                layer.to_step,
                rows,
                layer.units,
                below.units,
                SCALE,
            )
            continue
        for k in range(0, below.units, strip):  # one strip of Wᵀ at a time stays in the cache
            width = min(strip, below.units - k)
            transpose(s, strip, at(weights, k * layer.from_step), layer.from_step, width, layer.units)
            product(at(result, k), below.pitch, delta, layer.pitch, 1, s, strip, rows, layer.units, width, SCALE)


@pasted
def _add_gradient(layers: Layers, gradient: Pointer, s: Pointer, rows: int, mode: int) -> None:
    top = layers.size - 1
    for index in range(1, top + 1):
        below, layer = layers[index - 1], layers[index]
        g, x, delta, inputs = at(gradient, layer.weights), at(s, below.out), at(s, layer.delta), below.units + 1
        if index < top:
            product(g, layer.from_step, x, 1, below.pitch, delta, layer.pitch, inputs, rows, layer.units, mode)
            if below.lookups:
                look_up(below, layer, at(s, below.table_gradient), s, rows, True)
        else:
            product(g, layer.to_step, delta, layer.pitch, 1, x, below.pitch, layer.units, rows, inputs, mode)


@pasted
def sweep(
    layers: Layers,
    w: Pointer,
    gradient: Pointer,
    s: Pointer,
    task: Any,
    chosen: Indices,
    start: int,
    end: int,
    learning: bool,
    dropout: float,
    key: int,
    halt: Indices,
) -> tuple[float, float]:
    """The summed loss and squared error of `chosen[start:end]` (−∞ if halted) and, when learning, the gradient."""
    loss = error = 0.0
    first = start
    while first < end:
        rows = min(layers[0].block, end - first)
        gather(layers, s, task, chosen, first, rows)
        forward(layers, w, at(s, layers[0].table), s, rows, True, dropout, mix(key, first))
        block_loss, block_error = compare(layers, s, task, rows)
        loss += block_loss
        error += block_error
        if learning:
            backward(layers, w, s, rows)
            _add_gradient(layers, gradient, s, rows, SET if first == start else ADD)
        if halt[0]:
            return -np.inf, -np.inf
        first += rows
    return loss, error
