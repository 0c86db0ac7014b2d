"""The everyday baseline, against scikit-learn."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from bpnn.data.dataset import Dataset
from bpnn.data.frame import Frame
from bpnn.fitting.baseline import fit_baseline
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved.linear import pls_path


def baseline_of(X, y):
    return fit_baseline(Dataset(Frame(X), y[:, None], "regression", ["y"]), Settings(limits="none"))


def spectra(rows):
    rng = np.random.default_rng(0)
    peaks = np.exp(-np.square(np.linspace(0, 1, 60) - np.linspace(0, 1, 5)[:, None]) / 0.05)
    amounts = rng.normal(size=(rows, 5))
    return amounts @ peaks + rng.normal(0, 0.01, (rows, 60)), amounts[:, 1]


@pytest.mark.parametrize(
    ("shape", "kind", "peer"),
    [
        ((30, 3), "quadratic", make_pipeline(PolynomialFeatures(2), LinearRegression())),
        ((400, 3), "linear", make_pipeline(StandardScaler(), Ridge(0.1))),
        ((20, 50), "linear", make_pipeline(StandardScaler(), Ridge(0.1))),
    ],
)
def test_the_baseline_is_the_usual_regression(shape, kind, peer):
    X, new = np.random.default_rng(0).uniform(10, 20, (2, *shape))
    y = X[:, 0] * X[:, 1] + np.sin(X[:, 2])
    baseline = baseline_of(X, y)
    assert baseline.kind == kind
    assert_allclose(baseline.model.values_of(Frame(1.2 * new))[:, 0], peer.fit(X, y).predict(1.2 * new), rtol=1e-3)


def test_long_tails_are_no_experiment():
    X = np.random.default_rng(0).lognormal(0, 2, (100, 3))
    assert baseline_of(X, X[:, 0]).kind == "linear"


@pytest.mark.parametrize("components", [1, 4, 12])
def test_pls_has_the_coefficients_of_scikit_learn(components):
    X, y = spectra(40)
    peer = PLSRegression(components, scale=False).fit(X, y)
    assert_allclose(pls_path(X, y)[:, components - 1], peer.coef_[0], atol=1e-7)


def test_spectra_get_pls():
    X, y = spectra(80)
    baseline = baseline_of(X[:40], y[:40])
    assert baseline.kind == "pls"
    assert_allclose(baseline.model.values_of(Frame(X[40:]))[:, 0], y[40:], atol=0.05)


def test_the_baseline_is_named_and_saved(cli):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 30))
    pl.DataFrame({"a": a, "b": b, "y": a * b + a * a}).write_csv("t.csv")
    assert "quadratic R²" in cli("train", "t.csv", "--hidden", 1, "--solver", "lm", "--no-report")
    facts = cli("inspect", "t.bpnn", "--json")
    assert (facts["baseline_model"], facts["baseline"]["test"]["y"]["r2"]) == ("quadratic", pytest.approx(1, abs=1e-4))
