"""The loop and the solvers."""

import pickle
import signal
import threading
from itertools import product

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.engine.options import DEFAULTS, Options
from bpnn.engine.solvers import SOLVERS

every_solver = pytest.mark.parametrize("solver", SOLVERS)


def curve_fit(sizes=(3, 7, 5, 2), rows=53, dtype="float64"):
    X = np.random.default_rng(0).normal(size=(rows, sizes[0]))
    return bpnn.Network(sizes, dtype=dtype, random_state=0), X, np.sin(X[:, : sizes[-1]])


@pytest.mark.parametrize("batch", [1, 10, 53])
@pytest.mark.parametrize(
    ("solver", "nesterov"), [("gd", None), ("momentum", None), ("momentum", True), ("adam", None), ("muon", None)]
)
def test_a_run_matches_the_oracle(solver, nesterov, batch):
    net, X, Y = curve_fit()
    expected = oracle.descend(net, X, Y, solver, 0.01, batch, 5, nesterov)
    bpnn.train(
        net, X, Y, solver=solver, nesterov=nesterov, learning_rate=0.01, batch_size=batch, shuffle=False, max_iter=5
    )
    assert_allclose(net.weights, expected, atol=1e-10)


@pytest.mark.parametrize("solver", ["adam", "muon"])
def test_a_sharded_run_matches_the_oracle(solver):
    net, X, Y = curve_fit((40, 130, 70, 2), rows=2 * 600 + 1)  # the last batch leaves a shard empty
    expected = oracle.descend(net, X, Y, solver, 0.001, 600, 2)
    bpnn.train(net, X, Y, solver=solver, learning_rate=0.001, batch_size=600, shuffle=False, max_iter=2)
    assert_allclose(net.weights, expected, atol=1e-9)


@every_solver
def test_reaches_the_least_squares_line(solver):
    net, X, _ = curve_fit((3, 1), rows=200)
    y = X @ [1, -2, 0.5] + 3 + np.random.default_rng(1).normal(0, 0.01, 200)
    rate = {"learning_rate": 0.05} if "learning_rate" in SOLVERS[solver].uses else {}
    bpnn.train(net, X, y, solver=solver, max_iter=3000, **rate)
    line = np.linalg.lstsq(np.c_[X, np.ones(200)], y)[0]
    assert_allclose(net.weights, line, atol=2.5e-3)  # gdx may end 4% above the lowest loss


@every_solver
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_resumed_equals_uninterrupted(solver, dtype):
    whole, X, Y = curve_fit(dtype=dtype)
    pieces = whole.copy()
    options = {"solver": solver} | ({"batch_size": 8, "dropout": 0.2} if "dropout" in SOLVERS[solver].uses else {})
    expected, curve = bpnn.train(whole, X, Y, max_iter=12, **options).loss_curve, []
    for epochs in (1, 4, 7):
        pieces = pickle.loads(pickle.dumps(pieces))
        curve += bpnn.train(pieces, X, Y, max_iter=epochs, **options).loss_curve
    assert_array_equal(pieces.weights, whole.weights)
    assert curve == expected


@every_solver
def test_both_curves_equal_recomputed_values(solver):
    net, X, Y = curve_fit()
    seen = []
    history = bpnn.train(
        net,
        X[:40],
        Y[:40],
        solver=solver,
        max_iter=5,
        validation=(X[40:], Y[40:]),
        callback=lambda _: seen.append(net.weights.copy()),
    )
    assert_allclose(history.loss_curve, [oracle.value(net, w, X[:40], Y[:40]) for w in seen])
    assert_allclose(history.validation_curve, [oracle.value(net, w, X[40:], Y[40:]) for w in seen])
    assert_array_equal(net.weights, seen[np.argmin(history.validation_curve)])


@every_solver
def test_whole_weights_equal_repeated_rows(solver):
    net, X, Y = curve_fit()
    twin, counts = net.copy(), np.arange(len(X)) % 4
    bpnn.train(net, X, Y, sample_weight=counts, solver=solver, alpha=0.1, max_iter=5)
    bpnn.train(twin, X.repeat(counts, 0), Y.repeat(counts, 0), solver=solver, alpha=0.1, max_iter=5)
    assert_allclose(net.weights, twin.weights, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "adam", "batch_size": 512, "dropout": 0.1, "alpha": 0.1},
        {"solver": "muon", "batch_size": 512, "weight_decay": 0.1},
        {"solver": "lbfgs"},
        {"solver": "br"},
    ],
)
def test_threads_change_no_bit(options):
    net, X, Y = curve_fit((20, 30, 20, 1) if options["solver"] == "br" else (20, 90, 60, 1), rows=6000)
    twin = net.copy()
    one, two = (bpnn.train(n, X, Y, max_iter=2, n_jobs=jobs, **options) for n, jobs in ((net, 1), (twin, 2)))
    assert_array_equal(net.weights, twin.weights)
    assert one.loss_curve == two.loss_curve


@pytest.mark.parametrize("batch", [None, 7])
def test_where_the_breaks_fall_changes_nothing(monkeypatch, batch):
    net, X, Y = curve_fit()
    twin, options = net.copy(), {"batch_size": batch, "dropout": 0.3, "max_iter": 6, "schedule": "cosine"}
    expected = bpnn.train(net, X, Y, **options).loss_curve
    monkeypatch.setattr("bpnn.engine.solvers.descent.CALL_WORK", 60_000)
    assert bpnn.train(twin, X, Y, **options).loss_curve == expected
    assert_array_equal(net.weights, twin.weights)


def test_a_shuffled_epoch_meets_each_row_once():
    net, X, Y = curve_fit()
    history = bpnn.train(net, X, Y, solver="gd", learning_rate=1e-300, batch_size=5, max_iter=3, reduction="sum")
    assert_allclose(history.loss_curve, len(X) * oracle.value(net, net.weights, X, Y))


def test_dropout_silences_its_share_and_rescales_the_rest():
    net = bpnn.Network((1, 4000, 1), "identity")
    net.weights[:] = 0
    net.intercepts[0][:] = 1
    bpnn.train(net, [[0]], [[1]], solver="gd", learning_rate=1, dropout=0.25, max_iter=1)
    moved = net.coefs[1][:, 0]
    assert_allclose(np.unique(moved), [0, 4 / 3])
    assert np.mean(moved == 0) == pytest.approx(0.25, abs=0.02)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_padding_of_a_hidden_exp_layer_never_overflows_the_penalty(dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.5, 300)
    net = bpnn.Network((3, 5, 1), "exp", dtype=dtype, random_state=0)
    net.weights[:] *= 0.3
    history = bpnn.train(net, X, y, solver="gd", learning_rate=0.02, alpha=1e-9, batch_size=16, max_iter=2000)
    assert history.loss_curve[-1] < 0.2


@every_solver
def test_stops_at_the_first_epoch_under_the_goal(solver):
    net, X, Y = curve_fit()
    history = bpnn.train(net, X, Y, solver=solver, loss="huber", goal=0.1, max_iter=10_000)
    assert history.stop_reason == "goal"
    assert oracle.value(net, net.weights, X, Y) <= 0.1 < min(history.error_curve[:-1], default=1)


@pytest.mark.parametrize(
    ("options", "reason", "epochs"),
    [
        ({}, "max_iter", 50),
        ({"tol": 10, "patience": 3}, "no_progress", 4),
        ({"callback": lambda h: h.n_iter == 7}, "callback", 7),
    ],
)
def test_stop_reasons(options, reason, epochs):
    history = bpnn.train(*curve_fit(), max_iter=50, **options)
    assert (history.stop_reason, history.n_iter) == (reason, epochs)
    assert history.message.endswith(".")


def test_validation_patience():
    net, X, Y = curve_fit()
    history = bpnn.train(net, X, Y, validation=(X, -Y), patience=4)
    assert (history.stop_reason, history.n_iter) == ("validation", history.best_iter + 4)


def test_time_limit():
    assert bpnn.train(*curve_fit(), max_iter=10**9, time_limit=0.05).stop_reason == "time_limit"


@pytest.mark.parametrize("solver", ["adam", "lbfgs"])
def test_ctrl_c_keeps_the_best_weights(solver):
    net, X, Y = curve_fit((30, 60, 1), rows=5000)

    def press(history):
        if history.n_iter == 3:
            threading.Timer(0.02, signal.raise_signal, [signal.SIGINT]).start()

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    history = bpnn.train(net, X, Y, solver=solver, max_iter=10**6, callback=press)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert history.stop_reason == "interrupted"
    assert oracle.value(net, net.weights, X, Y) == pytest.approx(min(history.loss_curve))


@pytest.mark.parametrize("batch", [None, 4])
def test_divergence_names_the_cure_and_restores_the_weights(batch):
    net, X, Y = curve_fit((3, 2))
    before = net.weights.copy()
    with pytest.raises(bpnn.DivergenceError, match="Lower the learning rate"):
        bpnn.train(net, X, Y, solver="gd", learning_rate=50, batch_size=batch)
    assert_array_equal(net.weights, before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"solver": "adamm"}, "Did you mean 'adam'"),
        ({"learning_rat": 1}, "Did you mean 'learning_rate'"),
        ({"dropout": 1}, "dropout must be a number of at least 0 and below 1"),
        ({"max_iter": 2.5}, "whole number"),
        ({"loss": "entropy"}, "needs an output activation of tanh or logistic or softmax"),
        ({"X": np.full((53, 3), np.nan)}, "X has NaN"),
        ({"Y": np.zeros((5, 2))}, "53 rows and Y has 5"),
        ({"sample_weight": np.zeros(53)}, "above zero"),
    ],
)
def test_bad_arguments_are_named(change, message):
    net, X, Y = curve_fit()
    with pytest.raises(bpnn.BpnnError, match=message):
        bpnn.train(net, **{"X": X, "Y": Y} | change)


@pytest.mark.parametrize(
    ("loss", "output", "text"), [("hybrid", "logistic", r"\[0, 1\]"), ("poisson", "exp", r"\[0, inf\]")]
)
def test_a_target_outside_the_range_names_it(loss, output, text):
    with pytest.raises(bpnn.BpnnError, match=text):
        bpnn.train(bpnn.Network((1, 1), output_activation=output), [0, 1], [-0.5, 1], loss=loss)


@pytest.mark.parametrize("options", [{"solver": "trainlm", "learning_rate": 0.1}, {"solver": "gd", "quantile": 0.9}])
def test_an_idle_option_is_reported(options):
    with pytest.warns(bpnn.BpnnWarning, match="has no effect"):
        bpnn.train(*curve_fit(), max_iter=1, **options)


@pytest.mark.parametrize(("loss", "options", "share"), [("quantile", {"quantile": 0.8}, 0.8), ("absolute", {}, 0.5)])
@pytest.mark.parametrize("solver", ["rprop", "lm"])
def test_kinked_losses_find_their_quantile(solver, loss, options, share):
    net, y = bpnn.Network((1, 1), random_state=0), np.random.default_rng(0).exponential(size=1001)
    bpnn.train(net, np.zeros(1001), y, solver=solver, loss=loss, **options)
    assert net.intercepts[0][0] == pytest.approx(np.quantile(y, share), abs=0.01)


def test_traingdm_damps_the_gradient():
    net, X, Y = curve_fit()
    expected = oracle.descend(net, X, Y, "momentum", 0.01 * (1 - 0.9), len(X), 5)
    bpnn.train(net, X, Y, solver="traingdm", max_iter=5)
    assert_allclose(net.weights, expected)


def test_lm_survives_a_singular_matrix():
    net = bpnn.Network((2, 30, 1), random_state=0)
    history = bpnn.train(net, np.ones((3, 2)), [0, 1, 2], solver="lm")
    assert history.stop_reason == "converged"
    assert net.predict([1, 1])[0, 0] == pytest.approx(1)


def test_lm_refuses_a_large_network_and_names_a_solver():
    with pytest.raises(bpnn.BpnnError, match=r"GB.*lbfgs"):
        bpnn.train(*curve_fit((3, 200, 200, 1)), solver="lm")


def test_br_counts_the_parameters_of_a_line_and_ignores_noise():
    net, X, _ = curve_fit((3, 1), rows=300)
    noise = np.random.default_rng(1).normal(size=300)
    assert bpnn.train(net, X, X @ [1, 2, 3] + 4 + 0.1 * noise, solver="br").effective_parameters == pytest.approx(
        4, abs=0.01
    )
    wide = bpnn.Network((3, 20, 1), random_state=0)
    assert bpnn.train(wide, X, noise, solver="br", max_iter=200).effective_parameters < 10


def test_restarts_keep_the_best_and_report_the_spread():
    net, X, Y = curve_fit()
    history = bpnn.train(net, X, Y, solver="lm", max_iter=5, n_restarts=4)
    assert len(set(history.restart_losses)) == 4
    assert oracle.value(net, net.weights, X, Y) == pytest.approx(min(history.restart_losses))


def test_auto_picks_by_size():
    assert bpnn.train(*curve_fit(), solver="auto", max_iter=1).solver == "lm"
    assert bpnn.train(*curve_fit((3, 90, 90, 1)), solver="auto", max_iter=1).solver == "lbfgs"


def test_rprop_learns_parity_8():
    X = np.array(list(product([-1, 1], repeat=8)))
    net = bpnn.Network((8, 32, 1), output_activation="tanh", random_state=0)
    bpnn.train(net, X, X.prod(axis=1), solver="rprop", loss="entropy", max_iter=3000, goal=1e-3)
    assert_array_equal(np.sign(net.predict(X)[:, 0]), X.prod(axis=1))


def test_rprop_learns_the_two_spirals(shared):
    rows = np.array((shared / "classics/two-spiral.train").read_text().split()[3:], float).reshape(-1, 3)
    X, y = (rows[:, :2] - rows[:, :2].mean(0)) / rows[:, :2].std(0), rows[:, 2] > 0.5
    net = bpnn.Network((2, 30, 30, 1), output_activation="logistic", random_state=0)
    bpnn.train(net, X, y, solver="rprop", loss="entropy", max_iter=5000, goal=1e-4)
    assert_array_equal(net.predict(X)[:, 0] > 0.5, y)


@pytest.mark.parametrize("documented", [bpnn.train, Options])
def test_help_describes_every_option(documented):
    assert [name for name in DEFAULTS if f" {name}: " not in documented.__doc__] == []
