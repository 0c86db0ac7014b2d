"""Bounds on a network's weights under which its outputs can only rise, or only fall, with some inputs.

Give each input and unit a direction: it rises with those inputs, falls with them, or ignores them. A weight between two
that have one takes the sign of their product, and a unit that ignores them hears only others that do. Units of both
directions are needed, or ReLU could only bend upwards.
"""

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.activations import NEVER_FALLING
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.messages import Message


def make_monotone(net: Network, directions: Array) -> Network:
    """`directions` has 1, −1 or 0 for each input. A weight of the wrong sign is turned over. Returns the network."""
    if not directions.any():
        return net
    if falling := [name for name in net.activations if name not in NEVER_FALLING]:
        raise BpnnError(Message("monotone.activation", name=falling[0], others=list(NEVER_FALLING)))
    hidden = net.sizes[1:-1]
    lower = [np.resize([1, -1, 0], units) for units in hidden[:-1]]
    last = [np.resize([1, -1], units) for units in hidden[-1:]]  # whose units can ignore an input by a weight of 0
    layers = [directions, *lower, *last, np.ones(net.sizes[-1])]

    net.bounds = low, high = np.outer([-np.inf, np.inf], np.ones(net.weights.size))
    for below, above, floor, ceiling in zip(layers, layers[1:], net.split(low), net.split(high), strict=False):
        signs = np.outer(below, above)
        floor[:-1][(below != 0)[:, None] & (signs >= 0)] = 0
        ceiling[:-1][(below != 0)[:, None] & (signs <= 0)] = 0
    net.weights[(net.weights < low) | (net.weights > high)] *= -1
    net.weights[:] = net.weights.clip(low, high)
    return net
