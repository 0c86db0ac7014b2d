"""GA-BP and PSO-BP."""

from itertools import islice

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.engine.control import Control
from bpnn.engine.network import SEARCHED
from bpnn.engine.objective import LocalSource, Samples
from bpnn.engine.options import Options
from bpnn.engine.searches import SEARCHES
from bpnn.engine.train import train_samples
from bpnn.messages import ENGLISH
from bpnn.model_report.methods import methods_paragraph

X = np.random.default_rng(0).normal(size=(60, 2))
Y = np.sin(X[:, :1]) + 0.5 * X[:, 1:]
STANDING_STILL = {"solver": "gd", "learning_rate": 1e-300, "max_iter": 1}
BRIEF = {"population": 6, "generations": 5}


@pytest.fixture(params=SEARCHED)
def init(request):
    return request.param


def network(init, seed=0, **options):
    return bpnn.Network((2, 4, 1), init=init, random_state=seed, **options)


@pytest.mark.parametrize("seed", range(3))
def test_a_search_finds_the_bottom_of_a_bowl_outside_its_first_generation(init, seed):
    rng = np.random.default_rng(seed)
    bottom = np.array([1.5, -0.3, 0.7])
    lowest = []

    def losses_of(members):
        losses = np.square(members - bottom).sum(axis=1)
        lowest.append(losses.min())
        return losses

    list(islice(SEARCHES[init](rng.uniform(-1, 1, (30, 3)), losses_of, rng), 100))
    assert len(lowest) == 100
    assert min(lowest) < 1e-3


def test_training_starts_from_weights_that_beat_as_many_random_draws(init):
    net = network(init)
    history = bpnn.train(net, X, Y, alpha=0.1, **STANDING_STILL)
    assert history.search_curve == sorted(history.search_curve, reverse=True)
    assert history.search_curve[-1] == pytest.approx(oracle.value(net, net.weights, X, Y, alpha=0.1))
    assert (history.search, len(history.search_curve), history.evaluations) == (init, 50, 30 * 50 + 1)
    draws = [oracle.value(net, network("glorot", seed).weights, X, Y) for seed in range(30 * 50)]
    assert history.search_curve[-1] < min(draws) / 2


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("solver", ["adam", "lm"])
def test_only_the_first_run_searches_and_resuming_changes_nothing(init, solver, dtype):
    whole = network(init, dtype=dtype)
    pieces = whole.copy()
    bpnn.train(whole, X, Y, solver=solver, max_iter=5, **BRIEF)
    first = bpnn.train(pieces, X, Y, solver=solver, max_iter=2, **BRIEF)
    second = bpnn.train(pieces, X, Y, solver=solver, max_iter=3, **BRIEF)
    assert_array_equal(pieces.weights, whole.weights)
    assert second.search is None
    assert first.followed_by(second).search == init


def test_the_seed_decides_and_neither_validation_rows_nor_weightless_rows_do(init):
    def curve(seed, X=X, Y=Y, **options):
        return bpnn.train(network(init, seed), X, Y, **STANDING_STILL, **BRIEF, **options).search_curve

    assert curve(0, validation=(X, -Y)) == curve(0)
    assert set(curve(0)).isdisjoint(curve(1))
    assert_allclose(curve(0, np.r_[X, X], np.r_[Y, -Y], sample_weight=np.repeat([1, 0], len(X))), curve(0))


def test_each_restart_searches_once(init):
    net = network(init)
    history = bpnn.train(net, X, Y, n_restarts=3, **STANDING_STILL, **BRIEF)
    assert len(set(history.restart_losses)) == 3
    assert history.evaluations == 3 * (6 * 5 + 1)
    assert bpnn.train(net, X, Y, **STANDING_STILL).search is None


@pytest.mark.parametrize("solver", ["adam", "lm"])
def test_ctrl_c_ends_the_search_and_keeps_its_best(init, solver, monkeypatch):
    control = Control()
    sums = LocalSource.sums
    losses = []

    def sums_until_pressed(*args):
        if len(losses) == 100:
            control.stop()
        result = sums(*args)
        losses.append(result.loss / len(X))
        return result

    monkeypatch.setattr(LocalSource, "sums", sums_until_pressed)
    net = network(init)
    history = train_samples(net, Samples.checked(net, X, Y), None, Options(solver=solver, generations=10**9), control)
    assert (history.stop_reason, history.n_iter) == ("interrupted", 0)
    assert oracle.value(net, net.weights, X, Y) == pytest.approx(min(losses))


def test_a_time_limit_ends_an_endless_search(init):
    history = bpnn.train(network(init), X, Y, generations=10**9, max_iter=10**9, time_limit=0.05)
    assert history.stop_reason == "time_limit"


def test_divergence_restores_the_weights_from_before_the_search(init):
    net = network(init)
    with pytest.raises(bpnn.DivergenceError):
        bpnn.train(net, X, Y, solver="gd", learning_rate=500, **BRIEF)
    assert_array_equal(net.weights, network(init).weights)


def test_a_saved_model_names_its_search(init, cli):
    np.savetxt("t.csv", np.c_[X, Y], delimiter=",", header="a,b,y", comments="")
    said = cli("train", "t.csv", "--hidden", 3, "--init", init, "--population", 6, "--generations", 5, "--verbose")
    model = bpnn.load("t.bpnn")
    sentence = f"({init.upper()}-BP), with a population of 6 over 5 generations"
    assert sentence in said
    assert sentence in methods_paragraph(model, ENGLISH)


def test_mistakes_are_named():
    with pytest.raises(bpnn.BpnnError, match="cannot be mixed"):
        network(["he", "ga"])
    with pytest.raises(bpnn.BpnnError, match="Lower population"):
        bpnn.train(network("pso"), X, Y, population=10**9)
    with pytest.warns(bpnn.BpnnWarning, match="generations has no effect"):
        bpnn.train(network("glorot"), X, Y, generations=3, max_iter=1)


def test_estimators_search_once_and_learn(init):
    fitted = bpnn.BPRegressor(3, init=init, solver="lm", random_state=0).fit(X, Y[:, 0])
    assert fitted.score(X, Y[:, 0]) > 0.98
    searched = fitted.history_.search_curve
    assert len(searched) == 50
    assert fitted.partial_fit(X, Y[:, 0]).history_.search_curve == searched
