"""Networks that are solved for, against finite differences, refits and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, LeaveOneOut, PredefinedSplit

from bpnn import BPRegressor
from bpnn.data.dataset import CLASSIFICATION, REGRESSION, Dataset
from bpnn.data.frame import Frame
from bpnn.engine.control import Control
from bpnn.fitting.ensemble.fit import make_job
from bpnn.fitting.ensemble.learners import Gaussian, Linear, Quadratic
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved import covariance, units
from bpnn.fitting.solved.covariance import Family


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def trained(recipe, job):
    return job.carry_out(recipe.plan(job, [], 1))


def job_of(X, y, **settings):
    return make_job(Dataset(Frame.of(X), y[:, None], REGRESSION, ["y"]), Settings(**settings), Control())


@pytest.mark.parametrize(
    "family", [Family((1, 5), 2, ranks_inputs=True), Family((1,), 0, ranks_inputs=False), Family((), 2, False, dome=1)]
)
def test_the_evidence_has_the_gradient_of_finite_differences(rng, family):
    evidence = covariance._MarginalLikelihood(
        family, rng.normal(size=(20, 3)), rng.normal(size=(20, 2)), rng.uniform(1, 2, 20)
    )
    point = evidence.start + rng.normal(0, 0.5, len(evidence.start))
    expected = approx_fprime(point, lambda logs: evidence.cost(logs)[0], 1e-6)
    assert_allclose(evidence.cost(point)[1], expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("recipe", [Linear(), Quadratic(), Gaussian()], ids=lambda recipe: recipe.name)
def test_the_shortcut_for_leaving_out_a_row_equals_leaving_it_out(rng, recipe):
    X = rng.normal(size=(30, 3))
    y = np.sin(X[:, 0]) + X[:, 1] ** 2 + rng.normal(0, 0.1, 30)
    shortcut, by_refits = (trained(recipe, job_of(X, y, cv=cv))[0] for cv in (None, LeaveOneOut()))
    assert_allclose(shortcut.outputs, by_refits.outputs, atol=0.02)


def test_gaussian_units_equal_the_gaussian_process_that_they_stand_for(rng, monkeypatch):
    chosen = covariance.Covariance((1,), np.array([2.0]), np.array([]), 0.0, 0.01, np.array([0.5, 0.25]))
    monkeypatch.setattr(units, "most_likely", lambda *_: chosen)
    X = rng.normal(size=(60, 2))
    job = job_of(X, np.sin(X[:, 0]) * X[:, 1])
    between = (X[:30] + X[30:]) / 2
    kernel = 2.0 * RBF(chosen.precisions**-0.5 * X.std(axis=0)) + WhiteKernel(0.01) + covariance.LEVEL_VARIANCE
    expected = GaussianProcessRegressor(kernel, optimizer=None).fit(X, job.Y).predict(between)
    assert_allclose(trained(Gaussian(), job)[0].learner(between)[:, 0], expected, atol=0.01)


def test_no_unit_is_centred_on_a_row(rng):
    rows = rng.normal(size=(80, 4))
    between_rows = np.sort(cdist(rows, rows))[:, 1]
    assert cdist(units._centres(rows), rows).min() > 0.05 * between_rows.min()


def test_a_simulation_is_learned_better_than_by_a_gaussian_process(rng):
    X = rng.uniform([1, 2, 0.5, 10], [4, 9, 2, 30], (380, 4))
    y = X[:, 0] ** 2 * np.sqrt(X[:, 3]) / (X[:, 1] + X[:, 2])
    peer = GaussianProcessRegressor(1.0 * RBF(X.std(axis=0)), alpha=1e-8, normalize_y=True)
    ours, theirs = (
        root_mean_squared_error(y[60:], model.fit(X[:60], y[:60]).predict(X[60:]))
        for model in (BPRegressor(random_state=0), peer)
    )
    assert ours < 0.5 * theirs


def test_spectra_are_learned_as_well_as_by_pls(rng):
    channels = np.linspace(0, 1, 300)
    peaks = np.exp(-(((channels - rng.uniform(0.1, 0.9, (6, 1))) / 0.05) ** 2))
    amounts = rng.uniform(size=(250, 6))
    baselines = rng.normal(size=(250, 2)) @ [np.ones(300), channels]
    X = amounts @ peaks + baselines + rng.normal(0, 0.01, (250, 300))
    peer = GridSearchCV(PLSRegression(scale=False), {"n_components": range(1, 15)})
    ours, theirs = (
        root_mean_squared_error(amounts[50:, 0], model.fit(X[:50], amounts[:50, 0]).predict(X[50:]))
        for model in (BPRegressor(random_state=0), peer)
    )
    assert ours < 1.1 * theirs


def test_copies_of_rows_are_no_evidence_that_there_is_no_noise(rng):
    X = rng.normal(size=(900, 6))
    y = X[:, 0] + rng.normal(size=900)
    rows = np.r_[:400, :200]
    learner = trained(Gaussian(), job := job_of(X[rows], y[rows]))[0].learner
    assert root_mean_squared_error(X[400:, 0], job.targets.link.decode(learner(X[400:]))) < 0.3


def test_the_model_grows_no_faster_than_its_targets(rng):
    X = rng.normal(size=(60, 4))
    Y = np.square(X @ rng.normal(size=(4, 200)))
    models = [BPRegressor(effort="fast", random_state=0).fit(X, Y[:, :count]) for count in (40, 200)]
    few, many = (len(model.model_.to_bytes()) for model in models)
    assert many < 5 * few
    assert models[1].score(X, Y) > 0.95


@pytest.mark.parametrize("recipe", [Linear(), Gaussian()], ids=lambda recipe: recipe.name)
def test_rows_that_no_fold_holds_out_do_not_set_the_probabilities(rng, recipe):
    X = rng.normal(size=(1200, 2))
    chances = norm.cdf(X[:, 0] / 1.5)
    data = Dataset(Frame.of(X), rng.random(1200) < chances, CLASSIFICATION, ["y"])
    last_rows = PredefinedSplit(np.where(np.arange(1200) < 800, -1, 0))
    (entry,) = trained(recipe, make_job(data, Settings(cv=last_rows), Control()))
    assert root_mean_squared_error(chances, entry.learner(X)) < 0.06
