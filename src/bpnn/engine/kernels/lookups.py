"""A first layer that looks its inputs' effect up in a table, and does not multiply it out.

The ramps of one column are all straight between the same knots, and so is their share of the layer's nets. A row
therefore needs only the two lines of a table that its value lies between. It arrives as a pair of numbers for each
such column: the lower line, and how far it is towards the next. Line 0 is zeros, for a gap.
"""

from typing import Any

from bpnn.engine.kernels.compiling import Indices, Rows, helper, large_helper
from bpnn.engine.kernels.machine import Pointer, at, lanes_of
from bpnn.engine.kernels.simd import Int, Memory, Variable, emitted

STRIP = 4  # vectors of nets that stay in registers while a row's columns are added


def _read(net: Memory, table: Memory, pitch: Int, pairs: Memory, count: Int, columns: range) -> None:
    """Two sums for each vector, so that neither waits for the other."""
    sums = [(Variable(net[column]), Variable(net.zero)) for column in columns]
    for pair in (2 * count).steps(2):
        line, fraction = table + pairs.whole(pair) * pitch, pairs.broadcast(pair + 1)
        for (lower, upper), column in zip(sums, columns, strict=True):
            lower.now = (1 - fraction).times_plus(line[column], lower.now)
            upper.now = fraction.times_plus(line[pitch + column], upper.now)
    for (lower, upper), column in zip(sums, columns, strict=True):
        net[column] = lower.now + upper.now


def _scatter(delta: Memory, gradient: Memory, pitch: Int, pairs: Memory, count: Int, columns: range) -> None:
    deltas = [delta[column] for column in columns]
    for pair in (2 * count).steps(2):
        line, fraction = gradient + pairs.whole(pair) * pitch, pairs.broadcast(pair + 1)
        for own, column in zip(deltas, columns, strict=True):
            line[column] = (1 - fraction).times_plus(own, line[column])
            line[pitch + column] = fraction.times_plus(own, line[pitch + column])


@emitted
def _strip(
    plane: Memory,
    plane_pitch: Int,
    table: Memory,
    pitch: Int,
    pairs: Memory,
    row_pitch: Int,
    count: Int,
    rows: Int,
    width: Int,
    is_backward: Int,
) -> None:
    for visit in is_backward.cases([_read, _scatter]):
        for vectors in (width - 1).cases(range(1, STRIP + 1)):
            columns = range(0, vectors * plane.lanes, plane.lanes)
            for r in rows.steps():
                visit(plane + r * plane_pitch, table, pitch, pairs + r * row_pitch, count, columns)


@large_helper
def look_up(inputs: Any, layer: Any, table: Pointer, s: Pointer, rows: int, is_backward: bool) -> None:
    """Adds each row's lines of the table to its nets in the first `layer`; or backward, its δs to those lines."""
    lanes, pairs, plane = lanes_of(s), at(s, inputs.pairs), layer.delta if is_backward else layer.net
    for j in range(0, layer.units, STRIP * lanes):
        vectors = min(STRIP, (layer.units - j + lanes - 1) // lanes)
        _strip(
            at(s, plane + j),
            layer.pitch,
            at(table, j),
            layer.from_step,
            pairs,
            inputs.pitch,
            inputs.lookups,
            rows,
            vectors,
            is_backward,
        )


@emitted
def _tabulate(table: Memory, weights: Memory, pitch: Int, low: Memory, rise: Memory, ramps: Int, units: Int) -> None:
    """At the first knot every ramp is low, and at each next knot one more has risen."""
    for j in units.steps(table.lanes):
        total = Variable(table.zero)
        for k in ramps.steps():
            total.now += low.broadcast(k) * weights[k * pitch + j]
        table[j] = total.now
        for k in ramps.steps():
            total.now += rise.broadcast(k) * weights[k * pitch + j]
            table[(k + 1) * pitch + j] = total.now


@emitted
def _hand_back(lines: Memory, gradient: Memory, pitch: Int, low: Memory, rise: Memory, ramps: Int, units: Int) -> None:
    """The transpose of `_tabulate`. It leaves the table's gradient, `lines`, at zero for the next step."""
    for j in units.steps(lines.lanes):
        total = Variable(lines.zero)
        for k in (ramps + 1).steps():
            total.now += lines[k * pitch + j]
        later = Variable(total.now)
        for k in ramps.steps():
            later.now -= lines[k * pitch + j]
            lines[k * pitch + j] = lines.zero
            gradient[k * pitch + j] = low.broadcast(k).times_plus(total.now, rise.broadcast(k) * later.now)
        lines[ramps * pitch + j] = lines.zero


@helper
def exchange(layer: Any, table: Pointer, weights: Pointer, counts: Indices, heights: Rows, is_gradient: bool) -> None:
    """Makes the table from the ramps' weights, or else the weights' gradient from the table's.

    `counts` are each column's ramps. `heights` has each ramp's lowest value, and then its rise.
    """
    ramp, pitch, units = 0, layer.from_step, layer.units
    for column in range(counts.size):
        lines, own = at(table, (1 + column + ramp) * pitch), at(weights, ramp * pitch)
        low, rise = at(heights, ramp), at(heights, heights.shape[1] + ramp)
        if is_gradient:
            _hand_back(lines, own, pitch, low, rise, counts[column], units)
        else:
            _tabulate(lines, own, pitch, low, rise, counts[column], units)
        ramp += counts[column]
