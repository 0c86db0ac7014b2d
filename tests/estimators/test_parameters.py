"""Each parameter, attribute and method of scikit-learn's MLP, against ours on the same call."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.neural_network import MLPClassifier, MLPRegressor

from bpnn import BPClassifier, BpnnError, BpnnWarning, BPRegressor

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, y = make_friedman1(120, n_features=5, random_state=0)
X = (X - X.mean(axis=0)) / X.std(axis=0)
y = (y - y.mean()) / y.std()
TASKS = {
    "number": (MLPRegressor, BPRegressor, y),
    "numbers": (MLPRegressor, BPRegressor, np.column_stack([y, X[:, 0]])),
    "binary": (MLPClassifier, BPClassifier, np.where(y > 0, "yes", "no")),
    "classes": (MLPClassifier, BPClassifier, np.digitize(y, [-0.5, 0.5])),
    "labels": (MLPClassifier, BPClassifier, (X[:, :3] > 0).astype(int)),
}
each_task = pytest.mark.parametrize("task", TASKS)


def pair(task="number", **options):
    """scikit-learn's estimator and ours, and their targets."""
    theirs, ours, targets = TASKS[task]
    options = {"hidden_layer_sizes": (4,), "solver": "adam", "max_iter": 5, "random_state": 0, **options}
    return theirs(**options), ours(**options), targets


def from_one_start(task="number", **options):
    """The same, unscaled, with equal weights and no epoch on record."""
    if options.get("solver") != "sgd":  # its Adam adds epsilon before the bias correction, and ours after
        options.setdefault("epsilon", 1e-16)
    peer, model, targets = pair(task, **{"shuffle": False, "batch_size": 50, "warm_start": True, **options})
    peer.set_params(max_iter=1).fit(X, targets).set_params(max_iter=model.max_iter)
    peer.t_, peer.loss_curve_, peer.best_loss_ = 0, [], np.inf
    model.set_params(scale=False, dtype="float64")
    model.coefs_ = [layer.copy() for layer in peer.coefs_]
    model.intercepts_ = [layer.copy() for layer in peer.intercepts_]
    return peer, model, targets


def answers(estimator, rows=X):
    return estimator.predict_proba(rows) if is_classifier(estimator) else estimator.predict(rows)


def warned(call, *args):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call(*args)
    return caught


def assert_same_training(peer, model):
    assert_same_network(peer, model)
    numbers = 1 if is_classifier(peer) else peer.n_outputs_  # we add up their losses, where it averages
    losses = [*model.loss_curve_, model.loss_, model.best_loss_]
    assert_allclose(np.divide(losses, numbers), [*peer.loss_curve_, peer.loss_, peer.best_loss_], rtol=1e-4)


def assert_same_network(peer, model):
    """For runs with one batch to an epoch, whose loss we measure after the step, and scikit-learn before it."""
    assert_allclose(answers(model), answers(peer), atol=1e-6)
    for name in ("n_iter_", "t_", "n_layers_", "n_outputs_", "n_features_in_", "out_activation_", "validation_scores_"):
        assert getattr(model, name) == getattr(peer, name), name
    for ours, theirs in zip(model.coefs_ + model.intercepts_, peer.coefs_ + peer.intercepts_, strict=True):
        assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden_layer_sizes": 3},
        {"hidden_layer_sizes": [3, 2]},
        {"hidden_layer_sizes": ()},
        *({"activation": name} for name in ("identity", "logistic", "tanh", "relu")),
        {"loss": "squared_error"},
        {"alpha": 3.0},
        {"batch_size": 1},
        {"learning_rate_init": 0.05},
        {"beta_1": 0.5, "beta_2": 0.9},
        {"beta_2": 0.0, "epsilon": 0.1},
        {"tol": 0.01, "n_iter_no_change": 3, "max_iter": 50},
        {"tol": 10, "n_iter_no_change": np.inf},
        {"solver": "sgd", "momentum": 0.5},
        {"solver": "sgd", "nesterovs_momentum": False},
        {"solver": "sgd", "learning_rate": "invscaling", "power_t": 0.2},
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 0.05, "n_iter_no_change": 2, "max_iter": 99},
    ],
    ids=str,
)
def test_a_parameter_gives_the_same_training(options):
    peer, model, _ = from_one_start(**options)
    assert_same_training(peer.fit(X, y), model.fit(X, y))


@each_task
def test_a_task_gives_the_same_training_and_answers(task):
    peer, model, targets = from_one_start(task)
    assert_same_training(peer.fit(X, targets), model.fit(X, targets))
    assert model.predict(X).dtype == peer.predict(X).dtype
    assert model.score(X, targets) == pytest.approx(peer.score(X, targets))
    assert_allclose(answers(model, sparse.csr_array(X)), answers(peer), atol=1e-6)
    if is_classifier(peer):
        assert_array_equal(model.classes_, peer.classes_)
        assert_array_equal(model.predict(X), peer.predict(X))
        assert_allclose(model.predict_log_proba(X), peer.predict_log_proba(X), atol=1e-5)


@pytest.mark.filterwarnings("ignore:Got `batch_size`")
@each_task
def test_partial_fit_takes_the_same_steps(task):
    peer, model, targets = from_one_start(task)
    peer.set_params(warm_start=False)
    del peer._optimizer  # which remembers the epoch that drew the weights
    classes = {"classes": peer.classes_} if is_classifier(peer) else {}
    for rows in (slice(0, 70), slice(70, 71), slice(None)):
        for estimator in (peer, model):
            estimator.partial_fit(X[rows], targets[rows], **classes)
    assert_same_network(peer, model)


def test_poisson_gives_the_same_steps():
    peer, model, _ = pair(loss="poisson", warm_start=True, shuffle=False)
    counts = np.round(np.exp(y))
    peer.fit(X, counts)
    model.set_params(scale=False, dtype="float64")
    model.coefs_, model.intercepts_ = peer.coefs_, peer.intercepts_
    assert_allclose(model.fit(X, counts).predict(X), peer.fit(X, counts).predict(X), atol=1e-6)
    assert model.out_activation_ == peer.out_activation_


def test_sample_weights_give_the_same_steps_on_whole_batches():
    peer, model, _ = from_one_start(batch_size="auto")
    weights = np.arange(len(X)) % 3 + 0.5
    assert_same_network(peer.fit(X, y, weights), model.fit(X, y, weights))
    assert_allclose(model.loss_curve_[:-1], peer.loss_curve_[1:], rtol=1e-6)


def test_lbfgs_finds_the_same_minimum():
    peer, model, _ = pair(solver="lbfgs", hidden_layer_sizes=(), alpha=20.0, max_iter=200)
    model.set_params(scale=False)
    assert_allclose(model.fit(X, y).predict(X), peer.fit(X, y).predict(X), atol=1e-3)
    assert model.loss_ == pytest.approx(peer.loss_, rel=1e-5)
    assert not hasattr(model, "partial_fit")


@pytest.mark.parametrize("schedule", ["invscaling", "adaptive"])
def test_adam_follows_no_schedule(schedule):
    peer, model, _ = from_one_start(learning_rate=schedule, tol=0.01, n_iter_no_change=3, max_iter=50)
    with pytest.warns(BpnnWarning, match="no effect on adam"):
        assert_same_training(peer.fit(X, y), model.fit(X, y))


def test_validation_fraction_alone_holds_nothing_out():
    peer, model, _ = from_one_start(validation_fraction=0.3)
    with pytest.warns(BpnnWarning, match="without early_stopping"):
        assert_same_training(peer.fit(X, y), model.fit(X, y))
    assert not BPRegressor(3, validation_fraction=0.1).fit(X, y).validation_curve_


@pytest.mark.parametrize("task", ["number", "classes"])
def test_early_stopping_keeps_the_same_records(task):
    peer, model, targets = pair(task, early_stopping=True, validation_fraction=0.25, warm_start=True)
    for estimator in (peer, model):
        estimator.fit(X, targets).fit(X, targets)
        assert estimator.best_loss_ is None
        assert estimator.best_validation_score_ == max(estimator.validation_scores_)
        assert len(estimator.validation_scores_) == len(estimator.loss_curve_) == 10
    assert model.t_ == peer.t_


@pytest.mark.parametrize("solver", ["adam", "sgd", "lbfgs"])
def test_its_own_defaults_give_no_warning_of_ours(solver):
    model = BPRegressor(**MLPRegressor(hidden_layer_sizes=3, solver=solver, max_iter=2).get_params())
    assert [caught.category for caught in warned(model.fit, X, y)] == [ConvergenceWarning]
    assert model.validation_curve_ == []


@pytest.mark.parametrize(
    ("options", "opening"),
    [
        ({}, "Stochastic Optimizer: Maximum iterations (5) reached"),
        ({"solver": "sgd", "early_stopping": True}, "Stochastic Optimizer: Maximum iterations (5) reached"),
        ({"solver": "lbfgs"}, "lbfgs failed to converge"),
        ({"solver": "lbfgs", "max_iter": 999, "max_fun": 4}, "lbfgs failed to converge"),
        ({"tol": 10, "max_iter": 99}, None),
        ({"solver": "lbfgs", "tol": 100}, None),
        ({"solver": "lbfgs", "activation": "identity", "max_iter": 999}, None),
    ],
    ids=str,
)
def test_the_same_calls_warn_of_convergence(options, opening):
    peer, model, _ = pair(**options)
    for estimator in (peer, model):
        caught = [one for one in warned(estimator.fit, X, y) if one.category is ConvergenceWarning]
        assert [str(one.message).startswith(opening) for one in caught] == ([True] if opening else [])


def test_a_chosen_solver_warns_only_while_the_loss_still_falls():
    (caught,) = warned(BPRegressor(3, max_iter=2).fit, X, y)
    assert (caught.category, caught.filename) == (ConvergenceWarning, __file__)
    settled = BPRegressor((), learning_rate_init=0.05, batch_size=len(X), max_iter=500, random_state=0)
    assert not warned(settled.fit, X, y)
    assert settled.n_iter_ == 500


def test_partial_fit_and_a_cosine_schedule_do_not_warn():
    assert not warned(BPRegressor(3).partial_fit, X, y)
    assert not warned(BPRegressor(3, learning_rate="cosine", max_iter=2).fit, X, y)


@pytest.mark.parametrize("early_stopping", [False, True])
def test_verbose_prints_the_same_lines(capsys, early_stopping):
    printed = []
    for estimator in pair(verbose=True, early_stopping=early_stopping)[:2]:
        estimator.fit(X, y)
        lines = re.findall(r"^(?:Iteration|Validation score).*", capsys.readouterr().out, re.MULTILINE)
        assert lines[0] == f"Iteration 1, loss = {estimator.loss_curve_[0]:.8f}"
        printed.append([re.sub(r"-?\d+\.\d+", "#", line) for line in lines])
    assert printed[0] == printed[1]


@pytest.mark.parametrize("task", ["number", "classes"])
@pytest.mark.parametrize("fitted_on", [np.float32, np.float64])
@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_precision_follows_the_input(task, fitted_on, container):
    peer, model, targets = pair(task)
    for estimator in (peer, model):
        estimator.fit(container(X.astype(fitted_on)), targets)
    assert {layer.dtype for layer in model.coefs_ + model.intercepts_} == {peer.coefs_[0].dtype}
    for asked_in in (np.float32, np.float64):
        rows = container(X.astype(asked_in))
        assert answers(model, rows).dtype == answers(peer, rows).dtype


def test_weights_may_be_edited_in_place():
    peer, model, _ = from_one_start()
    for estimator in (peer.fit(X, y), model.fit(X, y)):
        held = estimator.coefs_
        estimator.intercepts_ = [layer + 1 for layer in estimator.intercepts_]
        held[0][1] = 0
        estimator.coefs_[1] = -estimator.coefs_[1]
        estimator.intercepts_[1] += 2
    assert_allclose(model.predict(X), peer.predict(X), atol=1e-6)


def test_reading_weights_changes_nothing():
    model = BPRegressor(3, calibrate=True, random_state=0).fit(X.astype(np.float32), y)
    before = model.predict_interval(X)
    assert len(model.coefs_) == 2
    assert_array_equal(model.predict_interval(X), before)


@each_task
def test_given_weights_predict_with_no_fit(task):
    peer, model, targets = pair(task, activation="tanh")
    peer.fit(X, targets)
    for name in ("coefs_", "intercepts_", "n_layers_", "n_outputs_", "out_activation_", "classes_"):
        if hasattr(peer, name):
            setattr(model, name, getattr(peer, name))
    assert_allclose(answers(model), answers(peer), atol=1e-12)
    assert model.score(X, targets) == pytest.approx(peer.score(X, targets))


def test_given_weights_are_for_raw_values_and_set_the_shape():
    raw = X * 50 + 1000
    trained = BPRegressor((3, 2), "relu", solver="lbfgs", max_iter=30, random_state=0).fit(raw, y)
    model = BPRegressor(warm_start=True, max_iter=1, learning_rate_init=1e-9)
    model.coefs_, model.intercepts_ = trained.coefs_, trained.intercepts_
    assert_allclose(model.fit(raw, y).predict(raw), trained.predict(raw), atol=1e-4)


def test_without_warm_start_given_weights_are_drawn_anew():
    _, model, _ = pair()
    model.coefs_ = [np.ones((5, 4)), np.ones((4, 1))]
    with pytest.raises(NotFittedError):
        model.predict(X)
    with pytest.warns(BpnnWarning, match="warm_start=True"):
        model.fit(X, y)
    assert_array_equal(model.coefs_[0], clone(model).fit(X, y).coefs_[0])


def test_weights_of_the_wrong_shape_are_refused():
    _, model, _ = pair(warm_start=True)
    model.coefs_ = [np.ones((5, 3)), np.ones((3, 1))]
    with pytest.raises(BpnnError, match=r"shapes \[\(5, 4\), \(4, 1\)\]"):
        model.fit(X, y)
    model.intercepts_ = [np.ones(2), np.ones(1)]
    with pytest.raises(BpnnError, match="do not fit together"):
        model.predict(X)


@pytest.mark.parametrize(
    "options", [{}, {"activation": "relu"}, {"hidden_layer_sizes": 3}, {"solver": "adam"}], ids=str
)
@pytest.mark.parametrize("rows", [1, 2, 9])
def test_tiny_and_constant_tables_train_quietly(options, rows):
    for kind, targets in ((BPRegressor, y), (BPRegressor, np.full(9, 7.0)), (BPClassifier, np.full(9, "only"))):
        model = kind(random_state=0, **options).fit(X[:rows], targets[:rows])  # a `BpnnWarning` would fail the test
        if kind is BPClassifier:
            assert set(model.predict(X)) == {"only"}
        elif np.ptp(targets) == 0:
            assert_allclose(model.predict(X[:rows]), 7, atol=0.3)


@pytest.mark.parametrize(
    "options",
    [
        {"hidden_layer_sizes": (3, 0)},
        {"activation": "nope"},
        {"solver": "nope"},
        {"loss": "nope"},
        {"alpha": -1},
        {"batch_size": 0},
        {"batch_size": "nope"},
        {"learning_rate": "nope"},
        {"learning_rate_init": 0},
        {"power_t": -1},
        {"max_iter": 0},
        {"shuffle": "yes"},
        {"random_state": -1},
        {"tol": -1},
        {"verbose": "yes"},
        {"warm_start": "no"},
        {"momentum": 2},
        {"nesterovs_momentum": "yes"},
        {"early_stopping": "yes"},
        {"validation_fraction": 1},
        {"beta_1": 1},
        {"beta_2": 1},
        {"epsilon": 0},
        {"n_iter_no_change": -1},
        {"n_iter_no_change": "ten"},
        {"max_fun": 0},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore::bpnn.errors.BpnnWarning")
def test_the_same_values_are_refused(options):
    for estimator in pair(**options)[:2]:
        with pytest.raises(ValueError, match=r"\w"):
            estimator.fit(X, y)


def test_a_random_state_object_repeats_as_a_seed_does():
    first, second = (pair(random_state=np.random.RandomState(1))[1].fit(X, y) for _ in range(2))
    assert_array_equal(first.predict(X), second.predict(X))


def test_feature_names_are_the_same():
    peer, model, _ = pair()
    frame = pd.DataFrame(X, columns=list("abcde"))
    assert_array_equal(model.fit(frame, y).feature_names_in_, peer.fit(frame, y).feature_names_in_)
