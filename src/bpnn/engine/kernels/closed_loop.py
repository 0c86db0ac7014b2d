"""A network that is fed its own past outputs, and the derivatives of such a run by forward sensitivities.

Z holds each row's inputs as they would be with the `assumed` outputs. A run differs from that only by how far its own
outputs deviate, and each feedback tap is the mean over a window of those. So the kernel keeps running totals of the
deviations and of their derivatives, and a window is the difference of two totals.
"""

import math
from typing import Annotated, Any

from numpy.typing import NDArray

from bpnn.engine.kernels.activations import TANH, activate
from bpnn.engine.kernels.compiling import IndexRows, OutRows, Rows, array_of, helper, kernel, pasted
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, Pointer, at, lanes_of, swap_float_mode
from bpnn.engine.kernels.product import ADD, SET, STRIP, product
from bpnn.engine.kernels.simd import Int, Memory, Vector, emitted

Totals = Annotated[NDArray[Any], array_of(ndim=3, writes=True)]  # (steps, outputs, line)

# The lines of `scratch`, whose last is the row of Z. FED feeds the outputs: the hidden units, then that row.
NETS, SLOPES, FED, DELTAS, FIRST_BY_TAP = range(5)


@emitted
def _add_difference(total: Memory, base: Memory, later: Memory, earlier: Memory, count: Int, factor: Vector) -> None:
    for k in count.steps(total.lanes):
        total[k] = factor.times_plus(later[k] - earlier[k], base[k])


@emitted
def _scaled(target: Memory, source: Memory, count: Int, factor: Vector) -> None:
    """It spills past `count`, up to a whole vector."""
    for k in count.steps(target.lanes):
        target[k] = factor * source[k]


@helper
def _totals_after(totals: Totals, steps: int, output: int) -> Pointer:
    """The lines go round, and their count is a power of 2."""
    return at(totals, ((max(steps, 0) & (len(totals) - 1)) * totals.shape[1] + output) * totals.shape[2])


@pasted
def _derivatives(
    line: Pointer,
    o: int,
    step: int,
    hidden: Rows,
    output: Rows,
    units: int,
    taps: IndexRows,
    scratch: OutRows,
    totals: Totals,
) -> None:
    """Of output o by each weight, after the line's first number: directly, and then through each tap."""
    width, outputs, pitch = len(hidden), output.shape[1], scratch.shape[1]
    slopes, fed, deltas = at(scratch, SLOPES * pitch), at(scratch, FED * pitch), at(scratch, DELTAS * pitch)
    for j in range(units):
        deltas[j] = slopes[j] * output[j, o]
    for i in range(width):
        _scaled(at(line, 1 + i * units), deltas, units, fed[units + i])
    by_output = at(line, 1 + width * units)
    for k in range(output.size):
        by_output[k] = 0
    for k in range(len(output)):
        by_output[k * outputs + o] = fed[k]
    for tap in range(len(taps)):
        source, first, last = taps[tap, 0], taps[tap, 1], taps[tap, 2]
        by_tap = at(scratch, (FIRST_BY_TAP + tap) * pitch)
        slope = by_tap[units + o]
        for j in range(units):
            slope += by_tap[j] * deltas[j]
        later, earlier = _totals_after(totals, step + 1 - first, source), _totals_after(totals, step - last, source)
        _add_difference(line, line, later, earlier, 1 + width * units + output.size, slope / (last - first + 1))


@kernel
def run_closed(
    hidden: Rows,
    output: Rows,
    units: int,
    feedback: Rows,
    taps: IndexRows,
    limits: Rows,
    Z: Rows,
    assumed: Rows,
    Y: Rows,
    segments: IndexRows,
    follows: bool,
    result: OutRows,
    scratch: OutRows,
    totals: Totals,
    J: OutRows,
    squares: OutRows,
) -> float:
    """Runs each segment afresh, writes its `result`, and returns the squared error where Y is no gap.

    One that `follows` feeds those values of Y back, in place of its own. `taps` are (output, first lag, last lag), and
    `feedback` says how each moves a row of Z, which ends with a 1. The lines of `hidden` are padded.

    A line of `totals` or of J has the deviation or the residual, and then its derivative by each weight. So JᵀJ, which
    is added to the upper triangle of `squares`, holds the gradient too. If that is empty, no derivative is made.
    """
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    width, outputs, pitch, size = Z.shape[1], Y.shape[1], scratch.shape[1], max(1, len(squares))
    nets, slopes, fed = at(scratch, NETS * pitch), at(scratch, SLOPES * pitch), at(scratch, FED * pitch)
    for tap in range(len(taps)):  # how it moves each net, and then each output by the linear path
        by_tap = at(scratch, (FIRST_BY_TAP + tap) * pitch)
        product(
            by_tap, pitch, at(feedback, tap * width), width, 1, at(hidden, 0), hidden.shape[1], 1, width, units, SET
        )
        for o in range(outputs):
            by_tap[units + o] = 0
            for i in range(width):
                by_tap[units + o] += feedback[tap, i] * output[units + i, o]
    error, filled, z = 0.0, 0, at(scratch, len(scratch) * pitch - pitch)
    for segment in range(len(segments)):
        for k in range(outputs * totals.shape[2]):
            at(totals, 0)[k] = 0
        for step in range(segments[segment, 1] - segments[segment, 0]):
            t = segments[segment, 0] + step
            for i in range(width):
                z[i] = Z[t, i]
            for tap in range(len(taps)):
                source, first, last = taps[tap, 0], taps[tap, 1], taps[tap, 2]
                later = _totals_after(totals, step + 1 - first, source)
                moved = (later[0] - _totals_after(totals, step - last, source)[0]) / (last - first + 1)
                for i in range(width):
                    z[i] += moved * feedback[tap, i]
            product(nets, pitch, z, width, 1, at(hidden, 0), hidden.shape[1], 1, width, units, SET)
            activate(nets, fed, slopes, 1, units, pitch, TANH, 1.0, True)
            for i in range(width):
                fed[units + i] = z[i]
            for o in range(outputs):
                free = 0.0
                for k in range(len(output)):
                    free += fed[k] * output[k, o]
                result[t, o] = value = min(max(free, limits[0, o]), limits[1, o])
                line, is_measured = at(J, filled * J.shape[1]), not math.isnan(Y[t, o])
                if size > 1:
                    _derivatives(line, o, step, hidden, output, units, taps, scratch, totals)
                    if value != free:
                        _scaled(line, line, size, 0.0)
                before, after = _totals_after(totals, step, o), _totals_after(totals, step + 1, o)
                if size > 1:
                    _add(after, before, line, size)
                after[0] = before[0] + (Y[t, o] if follows and is_measured else value) - assumed[t, o]
                if is_measured:
                    line[0] = value - Y[t, o]
                    error += line[0] ** 2
                    filled += size > 1
                if filled == len(J):
                    _add_square(squares, J, filled)
                    filled = 0
    _add_square(squares, J, filled)
    swap_float_mode(0, mode)
    return error


@emitted
def _add(total: Memory, first: Memory, second: Memory, count: Int) -> None:
    for k in count.steps(total.lanes):
        total[k] = first[k] + second[k]


@pasted
def _add_square(squares: OutRows, J: OutRows, rows: int) -> None:
    size, pitch, strip = len(squares), J.shape[1], STRIP * lanes_of(at(J, 0))
    for j in range(0, size, strip):
        width = min(strip, size - j)
        product(at(squares, j), pitch, at(J, 0), 1, pitch, at(J, j), pitch, j + width, rows, width, ADD)
