"""Back-propagation in plain NumPy: the judge of the kernels."""

import numpy as np
from scipy.special import expit, rel_entr, softmax, xlogy

ACTIVATIONS = {
    "identity": (lambda z: z, lambda z, o: np.ones_like(z)),
    "logistic": (expit, lambda z, o: o * (1 - o)),
    "tanh": (np.tanh, lambda z, o: 1 - o**2),
    "relu": (lambda z: np.maximum(z, 0), lambda z, o: 1.0 * (z > 0)),
    "leaky_relu": (lambda z: np.where(z > 0, z, 0.01 * z), lambda z, o: np.where(z > 0, 1, 0.01)),
    "silu": (lambda z: z * expit(z), lambda z, o: expit(z) * (1 + z * (1 - expit(z)))),
    "softmax": (lambda z: softmax(z, axis=1), None),
    "exp": (np.exp, lambda z, o: o),
    "square": (np.square, lambda z, o: 2 * z),
    "radbas": (lambda z: np.exp(-z * z), lambda z, o: -2 * z * o),
    "satlin": (lambda z: np.clip(z, 0, 1), lambda z, o: 1.0 * ((z > 0) & (z < 1))),
}


def forward(net, weights, X):
    """Each layer's β · net, and the inputs followed by each layer's outputs."""
    zs, outs = [], [np.asarray(X, float)]
    for matrix, name, beta in zip(net.split(weights), net.activations, net.steepness, strict=True):
        zs.append(beta * (outs[-1] @ matrix[:-1] + matrix[-1]))
        outs.append(ACTIVATIONS[name][0](zs[-1]))
    return zs, outs


def losses(name, output, out, target, parameter=1.0):
    """One value per row and output."""
    miss = out - target
    if name == "hybrid":
        return losses("squared", output, out, target) + parameter * losses("entropy", output, out, target)
    if name == "entropy":
        p, q = ((1 + target) / 2, (1 + out) / 2) if output == "tanh" else (target, out)
        return rel_entr(p, q) + (0 if output == "softmax" else rel_entr(1 - p, 1 - q))
    return {
        "squared": lambda: miss**2 / 2,
        "absolute": lambda: abs(miss),
        "huber": lambda: np.where(abs(miss) < parameter, miss**2 / 2, parameter * (abs(miss) - parameter / 2)),
        "poisson": lambda: miss + xlogy(target, target / out),
        "quantile": lambda: np.maximum(-parameter * miss, (1 - parameter) * miss),
    }[name]()


def value(net, weights, X, Y, loss="squared", parameter=1.0, sample_weight=None, alpha=0.0):
    """The mean loss, with the penalty."""
    w = np.ones(len(X)) if sample_weight is None else sample_weight
    per_row = losses(loss, net.activations[-1], forward(net, weights, X)[1][-1], Y, parameter).sum(axis=1)
    return (w @ per_row + alpha / 2 * sum((matrix[:-1] ** 2).sum() for matrix in net.split(weights))) / w.sum()


def gradient(net, weights, X, Y):
    """Of the mean squared error."""
    zs, outs = forward(net, weights, X)
    result, pull = np.zeros(len(weights)), (outs[-1] - Y) / len(X)
    for i in reversed(range(len(zs))):
        delta = pull * net.steepness[i] * ACTIVATIONS[net.activations[i]][1](zs[i], outs[i + 1])
        net.split(result)[i][:] = np.vstack([outs[i].T @ delta, delta.sum(axis=0)])
        pull = delta @ net.split(weights)[i][:-1].T
    return result


def orthogonalised(matrix):
    """Muon's step for a rate of 1, with its polynomial applied to the singular values themselves."""
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    step = left * values @ right
    return 0.2 * step / np.sqrt(np.mean(step**2))


def descend(net, X, Y, solver, rate, batch, epochs, nesterov=False):
    """The weights after unshuffled epochs of gd, momentum, adam or muon."""
    w, m, v, t = net.weights.astype(float), 0.0, 0.0, 0
    for start in list(range(0, len(X), batch)) * epochs:
        g, t = gradient(net, w, X[start : start + batch], Y[start : start + batch]), t + 1
        if solver in ("adam", "muon"):
            m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
            step = m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
            if solver == "muon":
                for layer, ahead in zip(net.split(step)[:-1], net.split(0.9 * m + 0.1 * g), strict=False):
                    layer[:] = orthogonalised(ahead)
            w -= rate * step
        else:
            m = (0.9 if solver == "momentum" else 0) * m - rate * g
            w += 0.9 * m - rate * g if nesterov else m
    return w


def central_differences(function, point, step=1e-6):
    return np.array(
        [(function(point + move) - function(point - move)) / (2 * step) for move in step * np.eye(len(point))]
    )
