"""Exponentials and logarithms of whole vectors, accurate to a few units in the last place."""

import math
from typing import NamedTuple

from bpnn.engine.kernels.simd import Vector, where


class Format(NamedTuple):
    mantissa: int  # stored bits
    bias: int  # of the exponent
    exp_terms: int
    log_terms: int


FORMATS = {32: Format(23, 127, 6, 7), 64: Format(52, 1023, 13, 17)}
LN2_HIGH = 355 / 512  # few enough bits that its multiples are exact
LN2_LOW = -2.1219444005469058e-4

# tanh(x) / x as a ratio of polynomials in x², fitted by Lawson's iteration. Its relative error is 2e-8.
TANH_REACH = 9
TANH_ABOVE = [1, 0.133839803, 0.00349899617, 2.06612643e-05, 1.34198247e-08]
TANH_BELOW = [1, 0.467173018, 0.0258902067, 0.000329103854, 7.80473044e-07]


def _polynomial(x: Vector, coefficients: list[float]) -> Vector:
    result = x.like(coefficients[-1])
    for coefficient in coefficients[-2::-1]:
        result = result.times_plus(x, coefficient)
    return result


def _reduce(x: Vector) -> tuple[Vector, Vector]:
    """2ⁿ and eʳ − 1, where x = n ln 2 + r. x is held to where eˣ is finite and normal."""
    form = FORMATS[x.bits]
    limit = (form.bias - 2) * math.log(2)
    x = x.at_least(-limit).at_most(limit)
    rounder = 1.5 * 2**form.mantissa + form.bias  # adding it leaves n + bias in the lowest bits
    rounded = x.times_plus(1 / math.log(2), rounder)
    n = rounded - rounder
    r = n.times_plus(-LN2_LOW, n.times_plus(-LN2_HIGH, x))
    series = _polynomial(r, [1 / math.factorial(k + 1) for k in range(form.exp_terms)])
    return rounded.on_bits("shl", form.mantissa), r * series


def exp(x: Vector) -> Vector:
    power, rest = _reduce(x)
    return power.times_plus(rest, power)


def expm1(x: Vector) -> Vector:
    power, rest = _reduce(x)
    return power.times_plus(rest, power - 1)


def hyperbolic_tangent(x: Vector) -> Vector:
    if x.bits == 64:
        grown = expm1(x + x)
        return grown / (grown + 2)
    square = (x * x).at_most(TANH_REACH**2)  # beyond which the ratio would pass 1
    return (x * _polynomial(square, TANH_ABOVE) / _polynomial(square, TANH_BELOW)).at_least(-1).at_most(1)


def _log1p(x: Vector) -> Vector:
    """For x in [0, 1], as 2 artanh(x / (2 + x))."""
    s = x / (x + 2)
    return s * _polynomial(s * s, [2 / (2 * k + 1) for k in range(FORMATS[x.bits].log_terms)])


def log(x: Vector) -> Vector:
    """For x > 0. Zero gives a large negative number, so that 0 log 0 is 0."""
    form = FORMATS[x.bits]
    fraction = x.on_bits("and_", 2**form.mantissa - 1).on_bits("or_", form.bias << form.mantissa)
    shifted = x.on_bits("lshr", form.mantissa).on_bits("or_", (form.bias + form.mantissa) << form.mantissa)
    exponent = shifted - (2**form.mantissa + form.bias)
    return where(x > 0, exponent.times_plus(math.log(2), _log1p(fraction - 1)), -form.bias)


def softplus(x: Vector) -> Vector:
    return x.at_least(0) + _log1p(exp(-abs(x)))
