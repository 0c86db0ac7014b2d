"""Standing in for scikit-learn's MLP."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris, make_friedman1, make_multilabel_classification
from sklearn.model_selection import GridSearchCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

from bpnn import BPClassifier, BpnnWarning, BPRegressor
from bpnn.engine.solvers import SOLVERS

pytestmark = pytest.mark.filterwarnings(
    "ignore::bpnn.errors.BpnnWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
KINDS = [BPRegressor, BPClassifier]
FRIEDMAN, IRIS = make_friedman1(300, random_state=0), load_iris(return_X_y=True)
ESTIMATORS = [kind() for kind in KINDS] + [kind(solver=name) for kind in KINDS for name in list(SOLVERS)[:10]]


@parametrize_with_checks(ESTIMATORS)
def test_scikit_learn_checks(estimator, check):
    if check.func.__name__.startswith("check_sample_weight_equivalence"):
        pytest.xfail(
            "Random batches and splits depend on the rows' order, and a long run magnifies rounding. Both hold for "
            "scikit-learn's MLP. test_weights_equal_repeated_rows proves the equivalence where it can hold."
        )
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
def test_column_names(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind(max_iter=3))


@pytest.mark.parametrize("solver", ["lbfgs", "lm", "br", "rprop"])
def test_weights_equal_repeated_rows(solver):
    (X, y), counts = FRIEDMAN, np.arange(300) % 5
    model = BPRegressor(5, solver=solver, max_iter=6, early_stopping=False, random_state=0)
    assert_allclose(
        clone(model).fit(X, y, counts).predict(X),
        model.fit(X.repeat(counts, 0), y.repeat(counts)).predict(X),
        rtol=1e-7,
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "data"), [(BPRegressor, MLPRegressor, FRIEDMAN), (BPClassifier, MLPClassifier, IRIS)]
)
def test_takes_every_parameter_and_has_every_attribute(ours, theirs, data):
    peer = theirs(max_iter=20, early_stopping=True, random_state=0)
    model = ours(**peer.get_params()).fit(*data)
    assert set(inspect.signature(theirs).parameters) <= set(model.get_params())
    for name, value in vars(peer.fit(*data)).items():
        if name.endswith("_") and not name.startswith("_"):
            assert hasattr(model, name), name
            if name in ("n_layers_", "n_outputs_", "out_activation_", "n_features_in_"):
                assert getattr(model, name) == value
    assert [c.shape for c in model.coefs_] == [c.shape for c in peer.coefs_]
    assert len(model.validation_scores_) == len(model.loss_curve_) == len(model.validation_curve_) == model.n_iter_


@pytest.mark.parametrize(
    "options",
    [
        {"solver": "sgd"},
        {"solver": "sgd", "learning_rate": "invscaling", "nesterovs_momentum": False},
        {"solver": "adam"},
    ],
)
def test_same_start_and_settings_give_scikit_learns_steps(options):
    X, y = FRIEDMAN
    options = {
        "hidden_layer_sizes": (7,),
        "alpha": 0.5,
        "batch_size": 50,
        "shuffle": False,
        "warm_start": True,
        **options,
    }
    peer, model = (
        MLPRegressor(max_iter=1, **options).fit(X, y),
        BPRegressor(max_iter=1, scale=False, dtype="float64", **options).fit(X, y),
    )
    model.coefs_, model.intercepts_, peer.t_ = peer.coefs_, peer.intercepts_, 0
    for estimator in (peer, model):
        estimator.set_params(max_iter=5).fit(X, y)
    assert_allclose(model.predict(X), peer.predict(X), atol=1e-6)
    assert_allclose(model.loss_curve_[1:], peer.loss_curve_[1:], rtol=1e-4)


@pytest.mark.parametrize("solver", ["adam", "lm"])
def test_a_hand_calculation_on_raw_values_equals_predict(solver):
    X, y = FRIEDMAN[0] * 50 + 1000, FRIEDMAN[1] * 30
    model = BPRegressor((6, 4), ["tanh", "relu"], solver=solver, steepness=0.5, max_iter=20).fit(X, y)
    (a, b, c), (p, q, r) = model.coefs_, model.intercepts_
    assert_allclose((np.maximum(np.tanh(X @ a + p) @ b + q, 0) @ c + r)[:, 0], model.predict(X), rtol=1e-9)


def test_the_ensemble_names_the_cure_for_coefs():
    with pytest.raises(AttributeError, match="Set hidden_layer_sizes"):
        _ = BPRegressor(effort="fast").fit(*FRIEDMAN).coefs_


@pytest.mark.parametrize("solver", ["adam", "sgd", "rprop", "br"])
def test_short_warm_starts_equal_one_long_run(solver):
    options = {"hidden_layer_sizes": 5, "solver": solver, "early_stopping": False, "limits": "none", "random_state": 0}
    whole = BPRegressor(max_iter=8, **options).fit(*FRIEDMAN)
    warm, partial = BPRegressor(max_iter=1, warm_start=True, **options), BPRegressor(**options)
    for _ in range(8):
        warm, partial = warm.fit(*FRIEDMAN), pickle.loads(pickle.dumps(partial.partial_fit(*FRIEDMAN)))
    for model in (warm, partial):
        assert_array_equal(model.predict(FRIEDMAN[0]), whole.predict(FRIEDMAN[0]))
        assert model.loss_curve_ == whole.loss_curve_


def test_partial_fit_after_early_stopping():
    stopped = BPClassifier(early_stopping=True, max_iter=5).fit(*IRIS)
    assert len(stopped.partial_fit(IRIS[0][:3], IRIS[1][:3]).loss_curve_) == 6


def test_a_tiny_table_trains_and_says_what_it_did():
    with pytest.warns(BpnnWarning, match="too few rows"):
        model = BPRegressor(solver="lm").fit([[0], [1], [2], [3]], [0, 1, 2, 3])
    assert model.score([[0], [1], [2], [3]], [0, 1, 2, 3]) > 0.95


def test_lm_does_not_overfit_a_small_noisy_table():
    X, y = make_friedman1(1080, n_features=5, noise=2, random_state=0)
    assert BPRegressor(30, solver="lm", random_state=0).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.2
    assert BPRegressor(30, random_state=0).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.55


def test_an_idle_learning_rate_is_reported_and_a_batch_size_implies_adam():
    with pytest.warns(BpnnWarning, match="learning_rate has no effect on the trainlm solver"):
        BPRegressor(solver="trainlm", activation="tansig", learning_rate_init=0.1, max_iter=1).fit(*FRIEDMAN)
    assert BPRegressor(3, batch_size=8, max_iter=1).fit(*FRIEDMAN).history_.solver == "adam"


@pytest.mark.parametrize("options", [{"effort": "fast"}, {"solver": "lbfgs"}])
def test_sparse_multilabel(options):
    X, Y = make_multilabel_classification(200, random_state=0)
    model = BPClassifier(random_state=0, **options)
    assert_array_equal(clone(model).fit(sparse.csr_array(X), Y).predict_proba(X), model.fit(X, Y).predict_proba(X))
    assert (model.predict(X) == Y).mean() > 0.8


def test_class_weight_finds_a_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.04
    X = rng.normal(size=(2000, 2)) + y[:, None]
    plain, balanced = (
        BPClassifier(3, class_weight=weight, random_state=0).fit(X, y).predict(X)[y].mean()
        for weight in (None, "balanced")
    )
    assert plain < 0.3
    assert balanced > 0.65


def test_class_weight_must_name_a_class():
    with pytest.raises(ValueError, match="class_weight names 'yes'"):
        BPClassifier(2, class_weight={"yes": 5}).fit(*IRIS)


def test_a_validation_set_of_ones_own():
    X, y = FRIEDMAN
    model = BPRegressor(8, solver="lm", random_state=0).fit(X[:200], y[:200], validation=(X[200:], y[200:]))
    scaled_misses = (model.predict(X[200:]) - y[200:]) / y[:200].std()
    assert min(model.validation_curve_) == pytest.approx(np.mean(scaled_misses**2) / 2)


def test_grid_search_in_a_pipeline():
    search = GridSearchCV(
        make_pipeline(StandardScaler(), BPClassifier(random_state=0)),
        {"bpclassifier__hidden_layer_sizes": [(2,), (4,)]},
        n_jobs=2,
    )
    assert search.fit(*IRIS).best_score_ > 0.93


def test_size_search_keeps_the_smallest_that_is_as_good():
    X = np.random.default_rng(0).uniform(-3, 3, (300, 1))
    y = np.tanh(4 * X[:, 0] - 4) - np.tanh(4 * X[:, 0] + 4) + np.random.default_rng(1).normal(0, 0.1, 300)
    model = BPRegressor(range(1, 7), random_state=0).fit(X, y)
    assert model.coefs_[0].shape[1] in (2, 3)
    assert [row["hidden"] for row in model.size_search_] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("loss", ["entropy", "hybrid", "absolute", "huber", "poisson", "quantile"])
def test_a_regressor_takes_every_loss(loss):
    assert BPRegressor(10, loss=loss, random_state=0).fit(*FRIEDMAN).score(*FRIEDMAN) > 0.9


@pytest.mark.parametrize(
    ("name", "sd"),
    [("enso", 2.22696), ("gauss3", 2.26771), ("hahn1", 0.0818039), ("thurber", 13.7146), ("chwirut1", 3.36167)],
)
def test_lm_beats_the_certified_nist_fits(shared, name, sd):
    x, y = np.loadtxt(shared / f"classics/nist_{name}.csv", delimiter=",", skiprows=1).T
    model = BPRegressor(20, "tanh", solver="lm", n_restarts=5, early_stopping=False, random_state=0).fit(x[:, None], y)
    assert np.sqrt(np.mean((model.predict(x[:, None]) - y) ** 2)) < sd


@pytest.mark.parametrize(("name", "ceiling"), [("energy", 0.45), ("yacht", 0.50)])
def test_br_on_the_standard_splits(shared, name, ceiling):
    table, splits = (
        np.loadtxt(shared / f"tables/{name}.csv", delimiter=",", skiprows=1),
        np.load(shared / f"splits/{name}.npz"),
    )
    errors = []
    for train, test in zip(table[splits["train"]], table[splits["test"]], strict=True):
        model = BPRegressor(20, "tanh", solver="br", random_state=0).fit(train[:, :-1], train[:, -1])
        errors.append(np.sqrt(np.mean((model.predict(test[:, :-1]) - test[:, -1]) ** 2)))
    assert np.mean(errors) <= ceiling


@pytest.mark.parametrize("seed", range(3))
def test_four_hidden_units_learn_xor(seed):
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert BPClassifier(4, random_state=seed).fit(X, [0, 1, 1, 0]).predict(X).tolist() == [0, 1, 1, 0]
