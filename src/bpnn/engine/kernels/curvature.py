"""The Gauss-Newton matrix JᵀJ, without J.

A row of J for one layer is the outer product of that layer's inputs x and its δs. So an entry of JᵀJ is a sum over rows
of (xᵢ xₖ)(Σ δⱼ δₗ), with the inner sum over the outputs. For each two layers, that is one product of the pairs of
inputs with the pairs of δs, whose size does not grow with the outputs. Within a layer both kinds of pair are symmetric,
and only their upper triangles are made.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from bpnn.engine.kernels.activations import SOFTMAX
from bpnn.engine.kernels.compiling import Indices, OutReals, OutTotals, Reals, Rows, array_of, kernel, pasted
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, Pointer, at, swap_float_mode
from bpnn.engine.kernels.passes import Task, backward, compare, forward, gather, repack
from bpnn.engine.kernels.product import ADD, product
from bpnn.engine.kernels.simd import Int, Memory, Variable, emitted

# The sums for two layers, as a matrix of `height` by `width` within the packed vector. Its factors are scratch, with a
# line for each row. `inputs` and `deltas` say which factor is which: each is `left` or `right`.
PART = np.dtype(
    [(name, "i8") for name in ("lower", "upper", "lower_units", "upper_units", "start", "height", "width", "pitch")]
    + [(name, "i8") for name in ("left", "left_pitch", "right", "right_pitch")]
    + [(name, "i8") for name in ("inputs", "inputs_pitch", "deltas", "deltas_pitch")]
)
Parts = Annotated[NDArray[Any], array_of(PART)]
Places = Annotated[NDArray[Any], array_of(np.uint32, 2)]


@emitted
def _pair(
    target: Memory,
    pitch: Int,
    a: Memory,
    a_row: Int,
    a_count: Int,
    b: Memory,
    b_row: Int,
    b_count: Int,
    rows: Int,
    terms: Int,
    term_pitch: Int,
    is_triangle: Int,
) -> None:
    """For each row, every aᵢ bₖ, summed over `terms`. What a line spills past its end, the next one overwrites."""
    for has_terms in terms.above(1).cases([False, True]):
        for r in rows.steps():
            own_a, own_b = a + r * a_row, b + r * b_row
            for i in a_count.steps():
                # Where the line would start if the pairs left of the diagonal were made too.
                line = target + r * pitch + (i * b_count - is_triangle * (i * (i + 1) >> 1))
                for k in b_count.steps(target.lanes, start=is_triangle * i):
                    total = Variable(own_a.broadcast(i) * own_b[k])
                    for term in terms.steps(start=1) if has_terms else ():
                        total.now = own_a.broadcast(term * term_pitch + i).times_plus(
                            own_b[term * term_pitch + k], total.now
                        )
                    line[k] = total.now


@emitted
def _copy(target: Memory, target_row: Int, source: Memory, source_row: Int, rows: Int, count: Int) -> None:
    for r in rows.steps():
        for k in count.steps(target.lanes):
            target[r * target_row + k] = source[r * source_row + k]


@pasted
def _keep_deltas(layers: Layers, w: Pointer, s: Pointer, rows: int, output: int, kept: Pointer, row: int) -> None:
    """All units' δs for one output's rows of H^½ J, with H the loss's curvature at the nets. Lines are `row` apart.

    Under softmax, H is the sum over outputs c of curvature_c (e_c − out)(e_c − out)ᵀ.
    """
    top = layers.size - 1
    last = layers[top]
    delta, out, curvature = at(s, last.delta), at(s, last.out), at(s, last.curvature + output * last.pitch)
    coupled = last.activation == SOFTMAX
    for r in range(rows):
        root = math.sqrt(curvature[r])
        for j in range(last.units):
            delta[j * last.pitch + r] = root * ((j == output) - coupled * out[j * last.pitch + r])
    backward(layers, w, s, rows)
    first = 0
    for index in range(1, top):
        _copy(at(kept, first), row, at(s, layers[index].delta), layers[index].pitch, rows, layers[index].units)
        first += layers[index].units
    for r in range(rows):
        for j in range(last.units):
            kept[r * row + first + j] = delta[j * last.pitch + r]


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
    parts: Parts,
    pairs: OutReals,
    units: int,
    packed: OutReals,
    halt: Indices,
) -> None:
    """Adds the chosen rows' sums to `packed`. The scratch `pairs` begins with `units` δs for each row and output."""
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    w, s, p = at(memory, 0), at(memory, 2 * padded), at(pairs, 0)
    repack(layers, w, at(weights, 0), False)
    task = Task(X, Y, row_weights, loss, parameter)
    block, outputs = layers[0].block, layers[layers.size - 1].units
    row = outputs * units
    for start in range(0, chosen.size, block):
        rows = min(block, chosen.size - start)
        gather(layers, s, task, chosen, start, rows)
        for output in range(outputs):
            forward(layers, w, w, s, rows, True, 0.0, 0)  # afresh, because the δs overwrite the slopes
            if output == 0:
                compare(layers, s, task, rows)
            _keep_deltas(layers, w, s, rows, output, at(p, output * units), row)
        for index in range(parts.size):
            part = parts[index]
            is_triangle = part.lower == part.upper
            one, other = layers[part.lower - 1], layers[part.upper - 1]
            a, b = at(s, one.out), at(s, other.out)
            _pair(
                at(p, part.inputs),
                part.inputs_pitch,
                a,
                one.pitch,
                one.units + 1,
                b,
                other.pitch,
                other.units + 1,
                rows,
                1,
                0,
                is_triangle,
            )
            one, other = layers[part.lower], layers[part.upper]
            a, b = at(p, part.lower_units), at(p, part.upper_units)
            _pair(
                at(p, part.deltas),
                part.deltas_pitch,
                a,
                row,
                one.units,
                b,
                row,
                other.units,
                rows,
                outputs,
                units,
                is_triangle,
            )
            sums, left, right = at(packed, part.start), at(p, part.left), at(p, part.right)
            product(
                sums, part.pitch, left, 1, part.left_pitch, right, part.right_pitch, part.height, rows, part.width, ADD
            )
        if halt[0]:
            break
    swap_float_mode(0, mode)


@kernel
def unpack(packed: Reals, places: Places, matrix: OutTotals) -> None:
    """Writes the upper triangle."""
    sums, place, entry, size = at(packed, 0), at(places, 0), at(matrix, 0), len(matrix)
    for i in range(size):
        for cell in range(i * size + i, (i + 1) * size):
            entry[cell] = sums[place[cell]]
