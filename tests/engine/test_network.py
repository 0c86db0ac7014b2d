"""Building a network."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bpnn


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_from_layers_copies_what_split_gives(dtype):
    net = bpnn.Network((3, 4, 2), "relu", "softmax", steepness=[0.5, 2], dtype=dtype, random_state=1)
    twin = bpnn.Network.from_layers(net.split(net.weights), net.activations, net.steepness)
    assert twin.shape == net.shape
    assert_array_equal(twin.weights, net.weights)
    assert not np.shares_memory(twin.weights, net.weights)


def test_square_and_exp_make_a_gaussian_unit():
    distances = np.array([[1, 0], [0, 1], [-1, -2]])
    bell = np.array([[-0.5], [-0.5], [0]])
    height = np.array([[3], [0]])
    net = bpnn.Network.from_layers([distances, bell, height], ["square", "exp", "identity"])
    X = np.random.default_rng(0).normal(size=(40, 2))
    assert_allclose(net.predict(X)[:, 0], 3 * np.exp(-0.5 * np.sum((X - [1, 2]) ** 2, axis=1)))


@pytest.mark.parametrize(
    ("shapes", "activations", "message"),
    [
        ([(3, 4), (4, 1)], ["tanh", "identity"], r"shapes are \[\(3, 4\), \(4, 1\)\]"),
        ([(3,)], ["identity"], "Each layer needs"),
        ([], [], "Each layer needs"),
        ([(3, 4), (5, 1)], ["tanh"], "has 1 entries, and needs 2"),
        ([(3, 4), (5, 1)], ["softmax", "identity"], "output layer only"),
    ],
)
def test_layers_that_do_not_fit_are_refused(shapes, activations, message):
    with pytest.raises(bpnn.BpnnError, match=message):
        bpnn.Network.from_layers([np.zeros(shape) for shape in shapes], activations)


def test_a_network_that_forgets_its_solver_trains_like_a_fresh_one():
    X = np.random.default_rng(0).normal(size=(20, 2))
    net = bpnn.Network((2, 3, 2), random_state=0)
    bpnn.train(net, X, X, max_iter=3)
    fresh = bpnn.Network.from_layers(net.split(net.weights), net.activations)
    net.forget_solver_state()
    assert bpnn.train(net, X, X, max_iter=3).loss_curve == bpnn.train(fresh, X, X, max_iter=3).loss_curve


@pytest.mark.parametrize("sizes", [(37, 7, 1), (9, 8, 30, 3), (2, 1, 1), (150, 17, 5, 2)])
@pytest.mark.parametrize("rows", [17, 65, 300])
def test_inputs_that_stay_in_place_give_the_bits_of_single_rows(sizes, rows):
    rng = np.random.default_rng(0)
    net = bpnn.Network(sizes, dtype="float32")
    net.weights[:] = rng.normal(0, 0.3, net.weights.size)
    X = rng.normal(size=(rows, sizes[0]))
    assert_array_equal(net.predict(X), np.vstack([net.predict(row) for row in X]))
