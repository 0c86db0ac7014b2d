"""The one matrix product. It serves the forward pass, the δs, the gradient, JᵀJ and its factors."""

import operator

from bpnn.engine.kernels.compiling import large_helper
from bpnn.engine.kernels.machine import Pointer, at, lanes_of
from bpnn.engine.kernels.simd import REGISTERS, Int, Memory, Variable, emitted

SET, ADD, SUBTRACT, SCALE = range(4)  # C = AB, C += AB, C −= AB, C *= AB
PANEL = 192  # rows of A that stay in the second cache while B streams past
STRIP = REGISTERS // 8  # vectors across the widest tile


def _tile(
    c: Memory,
    c_row: Int,
    a: Memory,
    a_row: Int,
    a_depth: Int,
    b: Memory,
    b_depth: Int,
    depth: Int,
    mode: Int,
    height: int,
    vectors: int,
) -> None:
    """A block of C whose sums stay in registers for the whole depth."""
    columns = range(0, vectors * c.lanes, c.lanes)
    sums = [[Variable(c.zero) for _ in columns] for _ in range(height)]
    for k in depth.steps():
        right = [(b + k * b_depth)[column] for column in columns]
        for i, line in enumerate(sums):
            left = (a + k * a_depth).broadcast(i * a_row)
            for total, factor in zip(line, right, strict=True):
                total.now = left.times_plus(factor, total.now)
    for finish in mode.cases([lambda _, new: new, operator.add, operator.sub, operator.mul]):
        for i, line in enumerate(sums):
            for total, column in zip(line, columns, strict=True):
                (c + i * c_row)[column] = finish((c + i * c_row)[column], total.now)


@emitted
def _strip(
    c: Memory,
    c_row: Int,
    a: Memory,
    a_row: Int,
    a_depth: Int,
    b: Memory,
    b_depth: Int,
    rows: Int,
    depth: Int,
    width: Int,
    mode: Int,
) -> None:
    """Covers `width` vectors of C with the tallest tiles that fit, then with shorter ones."""
    for vectors in (width - 1).cases(range(1, STRIP + 1)):
        tallest = min(8, (REGISTERS - vectors - 1) // vectors)
        done = rows * 0
        for height in (tallest, 4, 2, 1):
            end = rows - (rows - done) % height
            for i in end.steps(height, start=done):
                _tile(c + i * c_row, c_row, a + i * a_row, a_row, a_depth, b, b_depth, depth, mode, height, vectors)
            done = end


@large_helper
def product(
    c: Pointer,
    c_row: int,
    a: Pointer,
    a_row: int,
    a_depth: int,
    b: Pointer,
    b_depth: int,
    rows: int,
    depth: int,
    width: int,
    mode: int,
) -> None:
    """C (rows, width) from A (rows, depth) and B (depth, width); each comes with its strides.

    A is read a number at a time, so it may lie either way round. B and C are handled in whole
    vectors: the columns past `width` get meaningless values, which nothing may read as a depth.
    """
    lanes = lanes_of(c)
    panel = PANEL if a_row == 1 else rows + 1  # the cache cannot foresee a walk down A's columns, so reuse them
    i = 0
    while i < rows:  # a range with a step would begin with a division, which small products would feel
        j, height = 0, min(panel, rows - i)
        while j < width:
            left = (width - j + lanes - 1) // lanes
            vectors = STRIP - 1 if left == STRIP + 1 else min(STRIP, left)  # a strip of one vector would wait on loads
            _strip(
                at(c, i * c_row + j),
                c_row,
                at(a, i * a_row),
                a_row,
                a_depth,
                at(b, j),
                b_depth,
                height,
                depth,
                vectors,
                mode,
            )
            j += vectors * lanes
        i += panel


@emitted
def transpose(target: Memory, target_row: Int, source: Memory, source_row: Int, rows: Int, width: Int) -> None:
    """Turns source (rows, width) over, in squares one vector wide, by swapping ever smaller corners."""
    lanes = source.lanes
    for i in rows.steps(lanes):
        for j in width.steps(lanes):
            square = [source[(i + line) * source_row + j] for line in range(lanes)]
            gap = lanes
            while gap := gap // 2:
                low = [lanes + lane - gap if lane & gap else lane for lane in range(lanes)]
                high = [lane + gap for lane in low]
                square = [
                    square[line - gap].shuffle(square[line], high)
                    if line & gap
                    else square[line].shuffle(square[line + gap], low)
                    for line in range(lanes)
                ]
            for line, vector in enumerate(square):
                target[(j + line) * target_row + i] = vector
