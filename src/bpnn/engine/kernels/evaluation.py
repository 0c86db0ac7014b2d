"""Kernels that look at fixed weights: predictions, and the partial sums of an objective."""

from bpnn.engine.kernels.compiling import Indices, OutReals, OutRows, Reals, Rows, kernel
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, aligned, at, swap_float_mode
from bpnn.engine.kernels.passes import Task, copy_row, forward, prefetch_row, repack, sweep
from bpnn.engine.kernels.product import SET, product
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
    first, second, last = layers[0], layers[1], layers[layers.size - 1]
    inputs, outputs, poison = X.shape[1], last.units, 0.0
    for start in range(0, len(X), first.block):
        rows = min(first.block, len(X) - start)
        if first.in_place:
            s[first.out] = 1
            nets, x = at(s, second.net), at(X, start * inputs)
            product(nets, second.pitch, x, inputs, 1, w, second.from_step, rows, inputs, second.units, SET)
        else:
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
