"""One network with its scaling folded into the weights, so that it works on raw values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.link import CURVES
from bpnn.predictor.predictor import Predictor


class _Scaling(NamedTuple):
    center: Array
    scale: Array


def only_network(predictor: Predictor) -> Network:
    """The network that works on scaled values. An ensemble is refused."""
    if predictor.network is None:
        raise BpnnError(Message("model.is_an_ensemble" if predictor.is_ensemble else "model.has_angles"))
    return predictor.network


def _input_scaling(predictor: Predictor) -> _Scaling:
    features = predictor.learners[0].features
    numbers = features.numbers
    padding = (0, features.width - len(numbers))  # flags and categories are not scaled
    return _Scaling(np.pad(numbers.center, padding), np.pad(numbers.scale, padding, constant_values=1))


def _output_scaling(predictor: Predictor) -> _Scaling:
    """Only a linear output layer can take its scaling in."""
    targets = predictor.targets
    if targets.output != "identity":
        return _Scaling(np.zeros(1), np.ones(1))
    center = targets.link.center.copy()
    for bend in targets.link.bends:
        center[bend.target] += bend.shift
    return _Scaling(center, targets.link.scale)


def _output_activation(predictor: Predictor) -> str:
    """A curve that all the targets share becomes the output layer's activation."""
    targets = predictor.targets
    functions = [CURVES[bend.curve].function for bend in targets.link.bends]
    if len(functions) == len(targets.names) and len(set(functions)) == 1:
        return functions[0]
    return only_network(predictor).activations[-1]


def _raw_inputs(predictor: Predictor) -> tuple[Array, int]:
    """The places of the network's inputs among the raw network's, and their count. An import may skip columns."""
    features = predictor.learners[0].features
    if features.only_numbers:
        return features.numbers.source, len(predictor.schema.columns)
    return np.arange(features.width), features.width


def raw_network(predictor: Predictor) -> Network:
    """A float64 copy with steepness 1. It knows no limits, and a bounded output stays on its own scale."""
    net = only_network(predictor)
    inputs = _input_scaling(predictor)
    outputs = _output_scaling(predictor)
    places, width = _raw_inputs(predictor)
    matrices = net.split(net.weights.astype(np.float64))

    coefs = net.coefs[0] * inputs.scale[:, None]
    matrices[0] = np.zeros((width + 1, net.sizes[1]))
    matrices[0][places] = coefs
    matrices[0][-1] = net.intercepts[0] - inputs.center @ coefs
    for matrix, steepness in zip(matrices, net.steepness, strict=True):
        matrix *= steepness
    matrices[-1] *= outputs.scale
    matrices[-1][-1] += outputs.center
    return Network.from_layers(matrices, [*net.activations[:-1], _output_activation(predictor)])


def set_raw_weights(
    predictor: Predictor, coefs: Sequence[ArrayLike] | None, intercepts: Sequence[ArrayLike] | None
) -> None:
    """They are shaped like those of `raw_network`. None keeps them."""
    raw = raw_network(predictor)
    if coefs is not None:
        _fill(raw.coefs, coefs, "coefs")
    if intercepts is not None:
        _fill(raw.intercepts, intercepts, "intercepts")
    if not np.isfinite(raw.weights).all():
        raise BpnnError(Message("model.weights_not_finite"))
    _set_raw_network(predictor, raw)


def _fill(layers: Sequence[Array], values: Sequence[ArrayLike], name: str) -> None:
    try:
        for layer, value in zip(layers, values, strict=True):
            layer[:] = value
    except ValueError:
        needed = str([layer.shape for layer in layers])
        given = str([np.shape(value) for value in values])
        raise BpnnError(Message("model.wrong_weights", name=name, needed=needed, given=given)) from None


def _set_raw_network(predictor: Predictor, raw: Network) -> None:
    """Sets the predictor's weights from a network that `raw_network` gave and the user changed."""
    net = only_network(predictor)
    inputs = _input_scaling(predictor)
    outputs = _output_scaling(predictor)
    places, _ = _raw_inputs(predictor)
    matrices = raw.split(raw.weights.copy())

    matrices[0] = matrices[0][[*places, -1]]
    matrices[-1][-1] -= outputs.center
    matrices[-1] /= outputs.scale
    for matrix, steepness in zip(matrices, net.steepness, strict=True):
        matrix /= steepness
    matrices[0][-1] += inputs.center @ matrices[0][:-1]
    matrices[0][:-1] /= inputs.scale[:, None]
    net.weights[:] = np.concatenate([matrix.ravel() for matrix in matrices])
