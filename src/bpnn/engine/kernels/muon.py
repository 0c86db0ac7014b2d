"""Muon's step (Jordan et al. 2024): a layer's momentum U, with its singular values all brought near 1.

That is U (UᵀU)^−½. Newton and Schulz's iteration finds the root from the small matrix UᵀU alone.
"""

import math
from typing import Any

from bpnn.engine.kernels.compiling import pasted
from bpnn.engine.kernels.machine import Pointer, at
from bpnn.engine.kernels.product import SET, product
from bpnn.engine.kernels.simd import Int, Memory, Variable, Vector, emitted

LINEAR, CUBIC, QUINTIC = 3.4445, -4.7750, 2.0315  # Jordan's polynomial in each singular value
ITERATIONS = 5
STEP_SIZE = 0.2  # root mean square, times the rate. It is about Adam's, so that the same rates serve (Liu et al. 2025)
SQUARES = 4  # matrices of units by units that a layer needs: its root, and three to work in
NEGLIGIBLE = 1e-30  # a sum of squares


@emitted
def _sum_of_squares(values: Memory, count: Int) -> tuple[Vector]:
    total = Variable(values.zero)
    for k in count.steps(values.lanes):
        total.now = values[k].times_plus(values[k], total.now)
    return (total.now,)


@emitted
def _combine(result: Memory, first: Memory, second: Memory, count: Int, a: Vector, b: Vector) -> None:
    for k in count.steps(result.lanes):
        result[k] = a.times_plus(first[k], b * second[k])


@pasted
def _multiply(result: Pointer, left: Pointer, right: Pointer, rows: int, units: int, pitch: int) -> None:
    product(result, pitch, left, pitch, 1, right, pitch, rows, units, units, SET)


@pasted
def _find_root(root: Pointer, momentum: Pointer, rows: int, units: int, pitch: int) -> None:
    """Up to a factor. The padding of each line stays 0."""
    size = units * pitch
    gram, factor, spare = at(root, size), at(root, 2 * size), at(root, 3 * size)
    product(gram, pitch, momentum, 1, pitch, momentum, pitch, units, rows, units, SET)
    trace = NEGLIGIBLE
    for unit in range(units):
        trace += gram[unit * pitch + unit]
        for column in range(units, pitch):
            gram[unit * pitch + column] = 0
    _combine(gram, gram, gram, size, 1 / trace, 0.0)
    for iteration in range(ITERATIONS):
        _multiply(spare, gram, gram, units, units, pitch)
        _combine(factor, gram, spare, size, CUBIC, QUINTIC)
        for unit in range(units):
            factor[unit * pitch + unit] += LINEAR
        if iteration:
            _multiply(spare, root, factor, units, units, pitch)
        _combine(root, spare if iteration else factor, factor, size, 1.0, 0.0)
        if iteration < ITERATIONS - 1:
            _multiply(spare, gram, factor, units, units, pitch)
            _multiply(gram, factor, spare, units, units, pitch)


@pasted
def orthogonal_step(
    layer: Any, rows: int, weights: Pointer, momentum: Pointer, step: Pointer, root: Pointer, rate: float
) -> None:
    """Moves one hidden layer's `weights`. `step` is overwritten."""
    units, pitch = layer.units, layer.from_step
    _find_root(root, momentum, rows, units, pitch)
    _multiply(step, momentum, root, rows, units, pitch)
    squares = _sum_of_squares(step, rows * pitch)[0] + NEGLIGIBLE
    _combine(weights, weights, step, rows * pitch, 1.0, -rate * STEP_SIZE * math.sqrt(rows * units / squares))
