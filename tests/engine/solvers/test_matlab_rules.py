"""MATLAB's names follow MATLAB's rules."""

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose

import bpnn
from bpnn.engine.solvers import MATLAB_SOLVERS
from bpnn.fitting.settings import Settings
from bpnn.fitting.start import choose_defaults

X = np.linspace(-3, 3, 200)[:, None]
Y = np.sin(X)


def network():
    return bpnn.Network((1, 4, 1), random_state=0)


@pytest.mark.parametrize(("solver", "mc"), [("traingdx", 0.9), ("traingda", 0)])
def test_the_adaptive_rate_takes_a_whole_gradient_step_at_first_and_after_a_rejection(solver, mc):
    net = network()
    w = net.weights.copy()
    rate = 0.5
    move = -rate * oracle.gradient(net, w, X, Y)
    rejections = 0
    for _ in range(80):
        gradient = oracle.gradient(net, w, X, Y)
        move = mc * move - (1 - mc) * rate * gradient
        ratio = oracle.value(net, w + move, X, Y) / oracle.value(net, w, X, Y)
        if ratio > 1.04:
            rejections += 1
            rate *= 0.7
            move = -rate * gradient
        else:
            rate *= 1.05 if ratio < 1 else 1
            w = w + move
    bpnn.train(net, X, Y, solver=solver, learning_rate=0.5, max_iter=80)
    assert rejections > 1
    assert_allclose(net.weights, w, atol=1e-8)


def test_trainrp_halves_its_step_where_the_gradient_turns_and_moves_on():
    net = bpnn.Network((1, 1))
    net.weights[:] = 0
    biases = []
    bpnn.train(net, [0], [0.1], solver="trainrp", max_iter=4, callback=lambda _: biases.append(net.weights[1]))
    assert_allclose(np.diff([0, *biases]), [0.07, 0.084, -0.042, -0.0504])


@pytest.mark.parametrize(
    ("solver", "min_grad"),
    [("trainlm", 1e-7), ("trainscg", 1e-6), ("trainbfg", 1e-6), ("trainrp", 1e-5), ("traingdx", 1e-5)],
)
def test_training_stops_at_the_first_gradient_under_min_grad(solver, min_grad):
    net = bpnn.Network((1, 1), random_state=0)
    lengths = []

    def measure(_):
        lengths.append(np.linalg.norm(oracle.gradient(net, net.weights, X, Y)))

    assert bpnn.train(net, X, Y, solver=solver, callback=measure).stop_reason == "converged"
    assert lengths[-1] < min_grad <= min(lengths[:-2], default=1)


def test_a_given_min_grad_holds_even_beside_a_goal():
    history = bpnn.train(network(), X, Y, solver="lm", goal=1e-12, min_grad=1e3)
    assert (history.stop_reason, history.n_iter) == ("min_grad", 1)


@pytest.mark.parametrize("solver", MATLAB_SOLVERS)
def test_the_documented_defaults(solver):
    defaults = choose_defaults(Settings.of(solver=solver), inputs=1, outputs=1, rows=200)
    assert (defaults.hidden, defaults.activation, defaults.init) == ((10,), "tanh", "nguyen_widrow")
    assert defaults.training == {"max_iter": 1000, "patience": 6}
    assert defaults.validates == (solver != "trainbr")


@pytest.mark.parametrize(("solver", "reaches_it"), [("trainlm", True), ("lm", False)])
def test_only_our_own_name_adds_a_penalty_where_rows_are_too_few_to_validate(solver, reaches_it):
    with pytest.warns(bpnn.BpnnWarning, match="too few rows"):
        fitted = bpnn.BPRegressor(10, solver=solver, goal=1e-9, random_state=0).fit(X[::20], Y[::20, 0])
    assert (fitted.history_.stop_reason == "goal") == reaches_it


def test_trainlm_adds_no_penalty_and_so_reaches_a_tiny_goal():
    fitted = bpnn.BPRegressor(10, "tansig", solver="trainlm", goal=1e-9, random_state=0).fit(X, Y[:, 0])
    assert fitted.history_.stop_reason == "goal"
    assert_allclose(fitted.loss_curve_, fitted.history_.error_curve)
