"""Back-propagation one layer further than training goes: to the inputs."""

from bpnn.engine.kernels.activations import SOFTMAX
from bpnn.engine.kernels.compiling import OutReals, OutRows, Reals, Rows, kernel, pasted
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, Pointer, aligned, at, swap_float_mode
from bpnn.engine.kernels.passes import backward, copy_row, forward
from bpnn.engine.kernels.product import ADD, product
from bpnn.engine.kernels.simd import Int, Memory, Variable, Vector, emitted


@emitted
def _along(delta: Memory, line: Memory, pitch: Int, units: Int) -> tuple[Vector]:
    """The δs times the step from a line of the table to the next."""
    total = Variable(delta.zero)
    for j in units.steps(delta.lanes):
        total.now = delta[j].times_plus(line[pitch + j] - line[j], total.now)
    return (total.now,)


@pasted
def _seed(layers: Layers, s: Pointer, rows: int, output: int, share: float) -> None:
    """Turns the output layer's slopes into that output's derivatives by the nets."""
    last = layers[layers.size - 1]
    delta, out, own = at(s, last.delta), at(s, last.out), at(s, last.value)
    coupled = last.activation == SOFTMAX
    for r in range(rows):
        own[r] = share * delta[output * last.pitch + r]
    for j in range(last.units):
        for r in range(rows):
            delta[j * last.pitch + r] = own[r] * ((j == output) - coupled * out[j * last.pitch + r])


@kernel
def differentiate(
    layers: Layers,
    weights: Reals,
    turned: Rows,
    members: int,
    memory: OutReals,
    X: Rows,
    result: OutRows,
    gradient: OutRows,
) -> None:
    """As `predict`, but it adds to `result`, and adds the derivatives by each number of X to `gradient`.

    That has a line for each row and output, with a vector to spare. `turned` holds each member's first weights for
    the inputs that are not looked up, as (units, inputs).
    """
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    s, first, second, last = aligned(at(memory, 0)), layers[0], layers[1], layers[layers.size - 1]
    width, outputs, pitch = X.shape[1], last.units, last.units * gradient.shape[1]
    by_row, by_unit = (1, second.pitch) if second.turned else (second.pitch, 1)
    for start in range(0, len(X), first.block):
        rows = min(first.block, len(X) - start)
        for r in range(rows):
            copy_row(at(s, first.pairs + r * first.pitch), at(X, (start + r) * width), width)
        for member in range(members):
            w = at(weights, member * (weights.size // members))
            across = at(turned, member * second.units * turned.shape[1])
            for output in range(outputs):
                forward(layers, w, w, s, rows, True, 0.0, 0)  # afresh, because the δs overwrite the slopes
                for r in range(rows):
                    result[start + r, output] += s[last.out + output * last.pitch + r] / members
                _seed(layers, s, rows, output, 1 / members)
                backward(layers, w, s, rows)
                lines, delta = at(gradient, start * pitch + output * gradient.shape[1]), at(s, second.delta)
                product(
                    at(lines, 2 * first.lookups),
                    pitch,
                    delta,
                    by_row,
                    by_unit,
                    across,
                    turned.shape[1],
                    rows,
                    second.units,
                    first.units,
                    ADD,
                )
                for r in range(rows):
                    for pair in range(0, 2 * first.lookups, 2):
                        line = at(w, int(s[first.pairs + r * first.pitch + pair]) * second.from_step)
                        (slope,) = _along(at(delta, r * by_row), line, second.from_step, second.units)
                        lines[r * pitch + pair + 1] += slope
    swap_float_mode(0, mode)
