"""The activations. Each maps z = steepness · net to its output and its derivative in z."""

from collections.abc import Callable

from bpnn.engine.kernels.elementary import exp, hyperbolic_tangent, log
from bpnn.engine.kernels.simd import Int, Memory, Variable, Vector, emitted, where
from bpnn.names import Names

LEAK = 0.01
Pair = tuple[Vector, Vector]


def identity(z: Vector) -> Pair:
    return z, z.like(1)


def logistic(z: Vector) -> Pair:
    out = 1 / (1 + exp(-z))
    return out, out * (1 - out)


def tanh(z: Vector) -> Pair:
    out = hyperbolic_tangent(z)
    return out, (-out).times_plus(out, 1)


def relu(z: Vector) -> Pair:
    return z.at_least(0), where(z > 0, z.like(1), 0)


def leaky_relu(z: Vector) -> Pair:
    slope = where(z > 0, z.like(1), LEAK)
    return z * slope, slope


def silu(z: Vector) -> Pair:
    gate, slope = logistic(z)
    return z * gate, z.times_plus(slope, gate)


def exponential(z: Vector) -> Pair:
    out = exp(z)
    return out, out


def square(z: Vector) -> Pair:
    return z * z, z + z


def radbas(z: Vector) -> Pair:
    out = exp(-(z * z))
    return out, -2 * z * out


def satlin(z: Vector) -> Pair:
    return z.at_least(0).at_most(1), where(z > 0, where(z < 1, z.like(1), 0), 0)


ACTIVATIONS: Names[Callable[[Vector], Pair]] = Names(
    "activation",
    {
        "identity": identity,
        "logistic": logistic,
        "tanh": tanh,
        "relu": relu,
        "leaky_relu": leaky_relu,
        "silu": silu,
        "softmax": exponential,  # of nets that `normalise` has shifted
        "exp": exponential,
        "square": square,
        "radbas": radbas,
        "satlin": satlin,
    },
    sigmoid="logistic",
    logsig="logistic",
    tansig="tanh",
    purelin="identity",
    linear="identity",
    poslin="relu",
)
NEVER_FALLING = ("identity", "logistic", "tanh", "relu", "leaky_relu", "exp", "satlin")
OUTPUT_ONLY = ("softmax",)
SOFTMAX, TANH = ACTIVATIONS.code("softmax"), ACTIVATIONS.code("tanh")


@emitted
def activate(
    net: Memory,
    out: Memory,
    slope: Memory,
    lines: Int,
    width: Int,
    pitch: Int,
    code: Int,
    steepness: Vector,
    learning: Int,
) -> None:
    """Writes the outputs and, when learning, ∂out/∂net. All three are (lines, width)."""
    for name, function in code.cases(ACTIVATIONS.items()):
        for wants_slope in learning.cases([False, True]):
            for line in lines.steps():
                for column in width.steps(net.lanes):
                    cell = line * pitch + column
                    out[cell], derivative = function(steepness * net[cell])
                    if wants_slope:
                        slope[cell] = steepness * derivative
                    if wants_slope and name == "exp":
                        # Given a slope, the lanes past `width` would learn too, and grow until they overflow.
                        slope[cell] = (slope + cell).head(width - column, fill=0)


@emitted
def normalise(net: Memory, shifted: Memory, units: Int, rows: Int, pitch: Int, steepness: Vector) -> None:
    """Shifts each row's nets so that their exponentials add up to one. Both are (units, rows)."""
    for row in rows.steps(net.lanes):
        top, total = Variable(net[row]), Variable(net.zero)
        for unit in units.steps():
            top.now = net[unit * pitch + row].at_least(top.now)
        for unit in units.steps():
            total.now += exp(steepness * (net[unit * pitch + row] - top.now))
        excess = log(total.now) / steepness
        for unit in units.steps():
            shifted[unit * pitch + row] = net[unit * pitch + row] - top.now - excess
