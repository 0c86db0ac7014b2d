"""The losses. A new one is a function and an entry in `LOSSES`."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from bpnn.engine.kernels.activations import SOFTMAX, TANH
from bpnn.engine.kernels.elementary import log, softplus
from bpnn.engine.kernels.simd import Int, Memory, Operand, Variable, Vector, emitted, where
from bpnn.names import Names

KINK = 1e-3  # how close to zero a residual may count when a kinked loss is given a curvature


class Unit(NamedTuple):
    """An output unit, as a loss sees it."""

    out: Vector
    target: Vector
    z: Vector  # steepness · net; under softmax, the logarithm of `out`
    slope: Vector  # ∂out/∂net
    steepness: Vector
    activation: Int
    parameter: Vector  # the value of the option that the loss's entry names


class Term(NamedTuple):
    """One output's share of the loss.

    A loss gives its derivative by `out`. If that would divide by the activation's slope, it gives
    the derivative by `net` instead, which stays exact when the unit saturates.
    """

    value: Vector
    curvature: Vector  # by net; `lm` and `br` use it
    by_out: Operand = 0.0
    by_net: Operand = 0.0


def squared(u: Unit) -> Term:
    residual = u.out - u.target
    return Term(0.5 * residual * residual, u.slope * u.slope, by_out=residual)


def entropy(u: Unit) -> Term:
    """Relative entropy. tanh(z) is logistic(2z) stretched over [−1, 1]."""
    stretched = u.activation.equals(TANH)
    p, z = where(stretched, 0.5 + 0.5 * u.target, u.target), where(stretched, 2 * u.z, u.z)
    binary = p * softplus(-z) + (1 - p) * (softplus(z) + log(1 - p))
    value = p * log(p) + where(u.activation.equals(SOFTMAX), -p * z, binary)
    return Term(value, u.steepness * u.slope, by_net=u.steepness * (u.out - u.target))


def hybrid(u: Unit) -> Term:
    s, e, w = squared(u), entropy(u), u.parameter
    return Term(s.value + w * e.value, s.curvature + w * e.curvature, s.by_out, w * e.by_net)


def _kinked(u: Unit, above: Vector, below: Vector) -> Term:
    """Straight on each side of the target, with the curvature of reweighted least squares."""
    residual = u.out - u.target
    pull = where(residual > 0, above, where(residual < 0, -below, 0))
    return Term(pull * residual, u.slope * u.slope * above.at_least(below) / abs(residual).at_least(KINK), by_out=pull)


def absolute(u: Unit) -> Term:
    return _kinked(u, u.out.like(1), u.out.like(1))


def quantile(u: Unit) -> Term:
    return _kinked(u, 1 - u.parameter, u.parameter)


def huber(u: Unit) -> Term:
    residual, corner = u.out - u.target, u.parameter
    pull = residual.at_least(-corner).at_most(corner)
    return Term(
        pull * (residual - 0.5 * pull), u.slope * u.slope * corner / abs(residual).at_least(corner), by_out=pull
    )


def poisson(u: Unit) -> Term:
    """Half the deviance."""
    residual = u.out - u.target
    return Term(residual + u.target * (log(u.target) - u.z), u.steepness * u.slope, by_net=u.steepness * residual)


class Loss(NamedTuple):
    term: Callable[[Unit], Term]
    option: str | None = None
    # The output activations that it needs, each with the targets it takes. None allows all.
    ranges: Mapping[str, tuple[float, float]] | None = None


_BOUNDED = {"tanh": (-1.0, 1.0), "logistic": (0.0, 1.0), "softmax": (0.0, 1.0)}
LOSSES = Names(
    "loss",
    {
        "squared": Loss(squared),
        "entropy": Loss(entropy, ranges=_BOUNDED),
        "hybrid": Loss(hybrid, "entropy_weight", _BOUNDED),
        "absolute": Loss(absolute),
        "huber": Loss(huber, "huber_delta"),
        "poisson": Loss(poisson, ranges={"exp": (0.0, math.inf)}),
        "quantile": Loss(quantile, "quantile"),
    },
    squared_error="squared",
    mse="squared",
    absolute_error="absolute",
    mae="absolute",
    log_loss="entropy",
    crossentropy="entropy",
)


@emitted
def judge(
    net: Memory,
    out: Memory,
    delta: Memory,
    target: Memory,
    value: Memory,
    curvature: Memory,
    weight: Memory,
    units: Int,
    rows: Int,
    pitch: Int,
    activation: Int,
    steepness: Vector,
    code: Int,
    parameter: Vector,
) -> tuple[Vector, Vector]:
    """Turns the slopes in `delta` into δ, and returns the weighted loss and squared error.

    `weight` is (rows,), with zeros up to the next whole vector. The other arrays are (units, rows).
    A target of NaN was not measured, and has no weight.
    """
    loss, error = Variable(net.zero), Variable(net.zero)
    for row in rows.steps(net.lanes):
        row_weight, coupling = weight[row], Variable(net.zero)
        for entry in code.cases(LOSSES.values()):
            for unit in units.steps():
                cell = unit * pitch + row
                is_measured = target[cell] > -math.inf
                w, wanted = where(is_measured, row_weight, 0), where(is_measured, target[cell], out[cell])
                u = Unit(out[cell], wanted, steepness * net[cell], delta[cell], steepness, activation, parameter)
                term = entry.term(u)
                chained = w * u.slope * term.by_out
                coupling.now += chained
                delta[cell] = chained + w * term.by_net
                value[cell], curvature[cell] = term.value, w * term.curvature
                loss.now += where(w > 0, w * term.value, 0)
                error.now += where(w > 0, w * squared(u).value, 0)
        with activation.equals(SOFTMAX).holds():  # there, each net moves every output
            for unit in units.steps():
                delta[unit * pitch + row] -= out[unit * pitch + row] * coupling.now
    return loss.now, error.now
