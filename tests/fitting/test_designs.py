"""Designed experiments, against functions whose shape and optimum are known."""

from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import bpnn
from bpnn import BPRegressor

PEAK = np.array([0.4, -0.3, 0.2])
CURVATURE = np.array([[1.2, 0.3, 0.0], [0.3, 0.8, -0.2], [0.0, -0.2, 1.0]])
MIDDLE = np.array([60, 90, 7])
HALF_RANGE = np.array([20, 30, 2])
CENTRE_RUNS = np.zeros((5, 3))


def box_behnken():
    runs = []
    for pair, signs in product(combinations(range(3), 2), product((-1, 1), repeat=2)):
        runs.append(np.zeros(3))
        runs[-1][list(pair)] = signs
    return np.vstack([*runs, CENTRE_RUNS])


def central_composite():
    axial = 8**0.25 * np.eye(3)
    return np.vstack([*product((-1, 1), repeat=3), axial, -axial, CENTRE_RUNS])


def factorial():
    return np.array([*product((-1.0, 0, 1), repeat=3)])


def _distance(coded):
    return np.einsum("ri,ij,rj->r", coded - PEAK, CURVATURE, coded - PEAK)


def dome(coded):
    return 85 - 5 * _distance(coded)


def bump(coded):
    return 50 + 35 * np.exp(-_distance(coded) / 3)


def experiment(design, truth, seed):
    coded = design()
    y = truth(coded) + np.random.default_rng(seed).normal(0, 0.5, len(coded))
    return MIDDLE + HALF_RANGE * coded, y


def as_table(X, y):
    return pl.DataFrame({"temp": X[:, 0], "time": X[:, 1], "pH": X[:, 2], "yield": y})


@pytest.mark.parametrize("truth", [dome, bump])
@pytest.mark.parametrize("design", [box_behnken, central_composite, factorial])
@pytest.mark.parametrize("hidden", [None, 10])
def test_the_surface_is_as_true_as_a_fitted_quadratic(design, truth, hidden):
    between = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    misses = []
    for seed in range(4):
        X, y = experiment(design, truth, seed)
        models = BPRegressor(hidden, random_state=seed), make_pipeline(PolynomialFeatures(2), LinearRegression())
        misses.append(
            [np.std(model.fit(X, y).predict(MIDDLE + HALF_RANGE * between) - truth(between)) for model in models]
        )
    ours, quadratic = np.mean(misses, axis=0)
    assert ours < 1.1 * quadratic


@pytest.mark.parametrize("design", [box_behnken, central_composite, factorial])
def test_the_optimum_is_found_between_the_levels(design):
    model = bpnn.fit(as_table(*experiment(design, dome, 0)), "yield")
    best = model.optimize(maximize="yield", continuous=model.inputs)
    assert_allclose((np.array([*best.inputs.values()]) - MIDDLE) / HALF_RANGE, PEAK, atol=0.1)


@pytest.mark.parametrize("options", [{}, {"hidden": 10}])
def test_a_design_is_scored_by_leaving_out_one_run_at_a_time(options):
    X, y = experiment(box_behnken, dome, 0)
    quadratic = make_pipeline(StandardScaler(), PolynomialFeatures(2), LinearRegression())
    expected = r2_score(y, cross_val_predict(quadratic, X, y, cv=LeaveOneOut()))
    scores = bpnn.fit(as_table(X, y), "yield", **options).scores
    assert scores["test"]["yield"]["r2"] == pytest.approx(expected, abs=0.03)


def test_the_shared_design(shared):
    path = shared / "faults/box_behnken.csv"
    model = bpnn.fit(path)
    best = model.optimize(maximize=model.targets[0], continuous=model.inputs)
    assert_allclose([*best.inputs.values()], [69, 102, 6.3], rtol=0.04)


def test_a_lone_centre_run_does_not_widen_the_intervals():
    corners = [
        np.eye(4)[[i, j]].T @ signs for i, j in combinations(range(4), 2) for signs in product([-1, 1], repeat=2)
    ]
    X = np.vstack([*corners, np.zeros(4)])
    y = 80 - 5 * np.square(X - 0.2).sum(axis=1) + np.random.default_rng(0).normal(0, 0.4, len(X))
    low, high = bpnn.BPRegressor(random_state=0).fit(X, y).predict_interval(np.full((1, 4), 0.2))
    assert low < 80 < high < low + 5


def test_a_design_of_lives_is_learned_on_a_log_scale_in_every_fold(shared):
    path = shared / "faults/fatigue_design.csv"
    chosen, given = (bpnn.fit(path, "life", link=link).scores["test"]["life"]["rmse"] for link in (None, "log"))
    assert chosen == pytest.approx(given, rel=0.01)
