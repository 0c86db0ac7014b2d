"""Kernels that look at fixed weights: predictions, and the partial sums of an objective."""

import math

from bpnn.engine.kernels.activations import SOFTMAX
from bpnn.engine.kernels.compiling import Indices, OutReals, OutRows, Reals, Rows, kernel, pasted
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, Pointer, aligned, at, lanes_of, swap_float_mode
from bpnn.engine.kernels.passes import Task, backward, compare, copy_row, forward, gather, prefetch_row, repack, sweep
from bpnn.engine.kernels.product import ADD, PANEL, STRIP, product
from bpnn.engine.kernels.simd import Int, Memory, Variable, Vector, emitted, where


@kernel
def predict(
    layers: Layers, weights: Reals, members: int, memory: OutReals, padded: int, X: Rows, result: OutRows
) -> bool:
    """Writes the mean output of networks whose `weights` lie end to end, and says whether it is all finite.

    If one network's weights need padding first, `memory` begins with `padded` numbers for them.
    """
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    w, s = at(weights, 0), aligned(at(memory, 0))
    if padded:
        repack(layers, s, w, False)
        w, s = s, at(s, padded)
    first, last = layers[0], layers[layers.size - 1]
    inputs, outputs, poison = X.shape[1], last.units, 0.0
    for start in range(0, len(X), first.block):
        rows = min(first.block, len(X) - start)
        for r in range(rows):
            prefetch_row(at(X, min(start + r + first.block, len(X) - 1) * inputs), inputs)
            copy_row(at(s, first.pairs + r * first.pitch), at(X, (start + r) * inputs), inputs)
        for member in range(members):
            own = at(w, member * (weights.size // members))
            forward(layers, own, own, s, rows, False, 0.0, 0)
            _add_share(at(s, last.target), at(s, last.out), outputs * last.pitch, member > 0, 1 / members)
        for j in range(outputs):
            out, column = at(s, last.target + j * last.pitch), at(result, start * outputs + j)
            for r in range(rows):
                column[r * outputs] = out[r]
            poison += _poison(out, rows)[0]
    swap_float_mode(0, mode)
    return poison == 0


@emitted
def _add_share(total: Memory, values: Memory, count: Int, is_begun: Int, share: Vector) -> None:
    for k in count.steps(total.lanes):
        total[k] = share.times_plus(values[k], where(is_begun.equals(1), total[k], 0))


@emitted
def _poison(values: Memory, count: Int) -> tuple[Vector]:
    """Zero, or NaN if any value is not finite."""
    total = Variable(values.zero)
    for k in count.steps(values.lanes):
        total.now += 0 * (values + k).head(count - k, fill=0)
    return (total.now,)


@kernel
def add_up(
    layers: Layers,
    weights: Reals,
    memory: OutReals,
    padded: int,
    X: Rows,
    Y: Rows,
    row_weights: Reals,
    loss: int,
    parameter: float,
    chosen: Indices,
    gradient: OutReals,
    halt: Indices,
) -> tuple[float, float]:
    """The loss and squared error summed over the chosen rows. Writes `gradient` unless it is empty."""
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    w, g, s = at(memory, 0), at(memory, padded), at(memory, 2 * padded)
    repack(layers, w, at(weights, 0), False)
    task, learning = Task(X, Y, row_weights, loss, parameter), gradient.size > 0
    sums = sweep(layers, w, g, s, task, chosen, 0, chosen.size, learning, 0.0, 0, halt)
    if learning:
        repack(layers, g, at(gradient, 0), True)
    swap_float_mode(0, mode)
    return sums


@emitted
def _outer(target: Memory, x: Memory, inputs: Int, delta: Memory, units: Int) -> None:
    """Unpadded: what each line spills past its end, the next one overwrites."""
    for k in inputs.steps():
        for j in units.steps(target.lanes):
            target[k * units + j] = x.broadcast(k) * delta[j]


@pasted
def _jacobian(layers: Layers, w: Pointer, s: Pointer, rows: int, output: int, J: Pointer, pitch: int) -> None:
    """One output's rows of H^½ J, with H the loss's curvature at the nets.

    Under softmax, H is the sum over outputs c of curvature_c (e_c − out)(e_c − out)ᵀ.
    """
    top = layers.size - 1
    last = layers[top]
    delta, out, curvature = at(s, last.delta), at(s, last.out), at(s, last.curvature + output * last.pitch)
    coupled = last.activation == SOFTMAX
    for j in range(last.units):
        for r in range(rows):
            cell = j * last.pitch + r
            delta[cell] = math.sqrt(curvature[r]) * ((j == output) - coupled * out[cell])
    backward(layers, w, s, rows)
    for r in range(rows):
        for j in range(last.units):
            s[j] = delta[j * last.pitch + r]
        for index in range(1, top + 1):
            below, layer = layers[index - 1], layers[index]
            deltas = at(s, layer.delta + r * layer.pitch) if index < top else s
            _outer(
                at(J, r * pitch + layer.flat), at(s, below.out + r * below.pitch), below.units + 1, deltas, layer.units
            )


@pasted
def _add_square(matrix: Pointer, J: Pointer, pitch: int, rows: int, size: int) -> None:
    """Adds JᵀJ to the upper triangle, and something near the diagonal to the lower."""
    strip = STRIP * lanes_of(J)
    for i in range(0, size, PANEL):
        for j in range(i, size, strip):
            width = min(strip, size - j)
            height = min(PANEL, j + width - i)
            product(at(matrix, i * pitch + j), pitch, at(J, i), 1, pitch, at(J, j), pitch, height, rows, width, ADD)


@kernel
def add_curvature(
    layers: Layers,
    weights: Reals,
    memory: OutReals,
    padded: int,
    X: Rows,
    Y: Rows,
    row_weights: Reals,
    loss: int,
    parameter: float,
    chosen: Indices,
    J: OutRows,
    matrix: OutRows,
    halt: Indices,
) -> None:
    """Adds the chosen rows' Gauss-Newton matrix to the upper triangle of `matrix`. J is as wide, and scratch."""
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    w, s = at(memory, 0), at(memory, 2 * padded)
    repack(layers, w, at(weights, 0), False)
    task = Task(X, Y, row_weights, loss, parameter)
    block, pitch, filled = layers[0].block, J.shape[1], 0
    outputs = layers[layers.size - 1].units
    for start in range(0, chosen.size, block):
        rows = min(block, chosen.size - start)
        gather(layers, s, task, chosen, start, rows)
        for output in range(outputs):
            forward(layers, w, w, s, rows, True, 0.0, 0)  # afresh, because the δs overwrite the slopes
            compare(layers, s, task, rows)
            _jacobian(layers, w, s, rows, output, at(J, filled * pitch), pitch)
            filled += rows
            if filled + block > len(J) or (start + rows == chosen.size and output == outputs - 1):
                _add_square(at(matrix, 0), at(J, 0), pitch, filled, len(matrix))
                filled = 0
        if halt[0]:
            break
    swap_float_mode(0, mode)
