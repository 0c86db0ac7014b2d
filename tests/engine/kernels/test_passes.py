"""The passes against the oracle and against central differences. No size is a multiple of a vector."""

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from network_cases import HIDDEN, PAIRS, tamed
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.engine.control import Control
from bpnn.engine.kernels.cholesky import solve
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.objective import LocalSource, Objective, Order, Samples
from bpnn.engine.options import Options
from bpnn.threads import ThreadPool


def objective_of(net, X, Y, sample_weight=None, **options):
    chosen = Options(**options)
    return Objective(
        net, LocalSource(net.shape, Samples.checked(net, X, Y, sample_weight), chosen, ThreadPool(1), Control()), chosen
    )


def problem(hidden="tanh", output="identity", sizes=(5, 7, 19, 3), rows=71):
    rng = np.random.default_rng(0)
    net = bpnn.Network(sizes, hidden, output, steepness=0.7, random_state=1)
    return net, rng.normal(size=(rows, sizes[0])), rng.dirichlet(np.ones(sizes[-1]), rows), rng.uniform(0.1, 2, rows)


def check_gradient(net, X, Y, weights, loss):
    option = {LOSSES[loss].option: 0.3} if LOSSES[loss].option else {}
    sums = objective_of(net, X, Y, weights, loss=loss, alpha=0.2, **option)(net.weights)

    def value(w):
        return oracle.value(net, w, X, Y, loss, 0.3, weights, alpha=0.2)

    assert sums.loss == pytest.approx(value(net.weights), rel=1e-12)
    assert sums.error == pytest.approx(oracle.value(net, net.weights, X, Y, sample_weight=weights), rel=1e-12)
    assert_allclose(sums.gradient, oracle.central_differences(value, net.weights), rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("hidden", HIDDEN)
def test_hidden_gradient_matches_central_differences(hidden):
    check_gradient(*problem(hidden), "squared")


@pytest.mark.parametrize(("loss", "output"), PAIRS)
def test_loss_gradient_matches_central_differences(loss, output):
    check_gradient(*problem(output=output), loss)


@given(
    sizes=st.lists(st.sampled_from([1, 2, 3, 7, 8, 15, 16, 17, 33, 64, 70, 129, 256]), min_size=2, max_size=5),
    rows=st.sampled_from([1, 2, 5, 16, 17, 63, 65, 300]),
    hidden=st.sampled_from(HIDDEN),
    dtype=st.sampled_from(["float32", "float64"]),
)
def test_any_shape_matches_the_oracle(sizes, rows, hidden, dtype):
    rng = np.random.default_rng(rows)
    net = tamed(bpnn.Network(sizes, hidden, dtype=dtype, random_state=0))
    X, Y = rng.normal(size=(rows, sizes[0])).astype(dtype), rng.normal(size=(rows, sizes[-1])).astype(dtype)
    near_a_kink = (abs(np.hstack(oracle.forward(net, net.weights, X)[0])) < 1e-5).any(axis=1)
    X[near_a_kink] += 0.1  # there, rounding could pick the other slope
    tolerance = 2e-4 if dtype == "float32" else 1e-11
    assert_allclose(net.predict(X), oracle.forward(net, net.weights, X)[1][-1], atol=tolerance)
    assert_allclose(
        objective_of(net, X, Y)(net.weights).gradient, oracle.gradient(net, net.weights, X, Y), atol=tolerance
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["logistic", "tanh", "silu", "exp", "square"])
def test_activations_are_accurate_over_their_range(name, dtype):
    net = bpnn.Network((1, 1), output_activation=name, dtype=dtype)
    net.weights[:] = 1, 0
    z = np.concatenate([np.linspace(-80, 80, 4001), np.geomspace(1e-20, 1, 200)]).astype(dtype)
    exact = oracle.ACTIVATIONS[name][0](z.astype(float))
    assert_allclose(net.predict(z)[:, 0], exact, rtol=4 * np.finfo(dtype).eps, atol=np.finfo(dtype).tiny)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_row_predicts_the_same_bits_alone_and_in_bulk(dtype):
    net = bpnn.Network((9, 70, 21, 3), "silu", "softmax", dtype=dtype, random_state=0)
    X = np.random.default_rng(0).normal(size=(40_000, 9))
    bulk = net.predict(X, n_jobs=2)
    assert_array_equal(bulk, net.predict(X, n_jobs=1))
    assert_array_equal(bulk[:70], np.vstack([net.predict(row) for row in X[:70]]))


@pytest.mark.parametrize(("output", "target"), [("tanh", [-1, 1]), ("logistic", [0, 1]), ("softmax", [0, 1])])
def test_entropy_is_exact_when_saturated_and_wrong(output, target):
    net = bpnn.Network((1, 2), output_activation=output)
    net.weights[:] = 0, 0, 1000, -1000
    sums = objective_of(net, [[0]], [target], loss="entropy")(net.weights)
    stretch = 2 if output == "tanh" else 1
    assert sums.loss == pytest.approx(2000 * stretch)
    assert_allclose(sums.gradient[2:], [stretch, -stretch])


@pytest.mark.parametrize(
    ("loss", "output"),
    [("squared", "identity"), ("squared", "softmax"), ("entropy", "softmax"), ("hybrid", "tanh"), ("poisson", "exp")],
)
def test_curvature_is_the_hessian_at_a_perfect_fit(loss, output):
    net, X, _, weights = problem(output=output, sizes=(3, 21, 9, 3), rows=301)
    objective = objective_of(net, X, net.predict(X), weights, loss=loss, reduction="sum")
    hessian = oracle.central_differences(lambda w: objective(w).gradient, net.weights)
    assert_allclose(np.triu(objective(net.weights, Order.CURVATURE).curvature), np.triu(hessian), atol=1e-6)


@pytest.mark.parametrize("size", [1, 7, 48, 49, 301])
def test_the_damped_solve_matches_lapack(size):
    J = np.random.default_rng(0).normal(size=(size // 2 + 1, size))
    A, x, work = J.T @ J, J[0].copy(), np.full((size, size + 16), np.nan)
    inverse, kernel = np.linalg.inv(A + 0.1 * np.eye(size)), solve[A.dtype]
    assert kernel(np.triu(A), 0.1, x, work, np.zeros_like(work)) == pytest.approx(inverse.trace())
    assert_allclose(x, inverse @ J[0], atol=1e-9)
    assert kernel(-A, 0.0, x, work, work[:0]) == -1


@pytest.mark.parametrize("sizes", [(1, 1), (7, 3), (2, 1, 1), (9, 11, 1), (4, 35, 6), (17, 3, 18, 2)], ids=str)
@pytest.mark.parametrize(("order", "tolerance"), [(Order.CURVATURE, 1e-8), (Order.ROUGH_CURVATURE, 1e-5)])
def test_curvature_by_pairs_is_the_square_of_the_jacobian(sizes, order, tolerance):
    net, X, Y, _ = problem(sizes=sizes, rows=700)
    J = oracle.central_differences(lambda w: oracle.forward(net, w, X)[1][-1].ravel(), net.weights)
    expected = np.triu(J @ J.T)
    curvature = objective_of(net, X, Y, reduction="sum")(net.weights, order).curvature
    assert_allclose(np.triu(curvature), expected, atol=tolerance * expected.max())
