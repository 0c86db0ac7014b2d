"""Predictions and intervals keep to the values that a target can have."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import bpnn
from bpnn import BPRegressor

ROWS = 300
EITHER_KIND = pytest.mark.parametrize(
    "options", [{"effort": "fast"}, {"hidden_layer_sizes": 6}], ids=["ensemble", "one"]
)


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(4 * ROWS, 3))


@pytest.fixture
def noise():
    return np.random.default_rng(1).normal(size=4 * ROWS)


def fitted(X, y, **options):
    return BPRegressor(random_state=0, **options).fit(X[:ROWS], y[:ROWS])


def everything_said(model, X):
    return np.array([model.predict(X), *model.predict_interval(X)])


def curves(model):
    return [bend.curve for bend in model.model_.predictor.targets.link.bends]


@EITHER_KIND
def test_a_lognormal_target_is_learned_in_logs(X, noise, options):
    y = np.exp(2 * X[:, 0] + X[:, 1] + 0.2 * noise)
    model = fitted(X, y, **options)
    assert np.mean(abs(model.predict(X) / y - 1)[ROWS:]) < 0.21  # the noise alone gives 0.16
    assert "log scale" in "".join(model.model_.describe())
    predicted, low, high = everything_said(model, X[ROWS:])
    assert np.mean((low < y[ROWS:]) & (y[ROWS:] < high)) == pytest.approx(0.9, abs=0.05)
    assert np.mean(high - predicted > predicted - low) > 0.9


def test_a_logged_target_is_aimed_at_its_mean(X, noise):
    y = np.exp(X[:, 0] + noise)
    model = BPRegressor(link="log", effort="fast", random_state=0).fit(X, y)
    assert np.mean(y / model.predict(X)) == pytest.approx(1, abs=0.1)  # for the median, this would be √e


def test_a_wide_target_with_even_noise_stays_straight(X, noise):
    y = 100 * abs(X[:, 0]) + 4 + noise
    assert curves(fitted(X, y, effort="fast")) == []


@EITHER_KIND
def test_an_amount_is_never_negative(X, noise, options):
    y = np.maximum(X[:, 0] + 0.3 * noise, 0)
    assert everything_said(fitted(X, y, calibrate=True, **options), 2 * X).min() == 0


def test_poisson_bounds_are_never_negative(X):
    counts = np.random.default_rng(2).poisson(np.exp(X[:, 0] - 1))
    assert everything_said(fitted(X, counts, loss="poisson", calibrate=True), X).min() == 0


@EITHER_KIND
def test_a_percentage_stays_one(X, noise, options):
    y = 100 * expit(3 * X[:, 0] + 0.5 * noise)
    said = everything_said(fitted(X, y, calibrate=True, **options), 2 * X)
    assert 0 <= said.min() < 1
    assert 99 < said.max() <= 100


def test_a_target_that_happens_to_be_under_100_may_pass_it():
    x = np.linspace(0, 1, 60)[:, None]
    assert_allclose(BPRegressor(random_state=0).fit(x, 20 + 70 * x[:, 0]).predict([[1.5]]), 125, rtol=0.02)


@pytest.mark.parametrize(("limits", "expected"), [("none", [-4, 16]), ("-1:12", [-1, 12]), ((None, 12), [-4, 12])])
def test_limits_can_be_overridden(limits, expected):
    x = np.linspace(0, 1, 60)[:, None]
    model = BPRegressor(limits=limits, random_state=0).fit(x, 1 + 10 * x[:, 0])
    assert_allclose(model.predict([[-0.5], [1.5]]), expected, atol=0.1)


def test_later_rows_lift_a_limit_that_they_pass(X):
    model = fitted(X, abs(X[:, 0]), hidden_layer_sizes=3, solver="adam", learning_rate_init=0.05)
    for _ in range(20):
        model.partial_fit(X, np.full(len(X), -1.0))
    assert model.predict(X).max() < 0


def test_each_target_has_its_own_link_which_survives_saving(X, noise, tmp_path):
    table = pl.DataFrame(X[:ROWS], ["a", "b", "c"]).with_columns(
        rate=np.exp(2 * X[:, 0] + 0.2 * noise)[:ROWS], change=(X[:, 1] + 0.2 * noise)[:ROWS]
    )
    model = bpnn.fit(table, ["rate", "change"], effort="fast")
    model.save(tmp_path / "m.bpnn")
    assert [(bend.target, bend.curve) for bend in model.predictor.targets.link.bends] == [(0, "log")]
    assert bpnn.load(tmp_path / "m.bpnn").predictions(table).equals(model.predictions(table))


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({"link": "log"}, "above zero"), ({"link": "lg"}, "log"), ({"limits": "5:1"}, "5:1"), ({"limits": "a"}, "0:100")],
)
def test_impossible_choices_are_refused(X, options, complaint):
    with pytest.raises(bpnn.BpnnError, match=complaint):
        fitted(X, X[:, 0], **options)


@pytest.mark.parametrize("noise_at", [lambda x: 0.05 + x**2, lambda x: 1.05 - abs(2 * x - 1)], ids=["end", "middle"])
def test_intervals_cover_the_noisiest_region_of_a_small_table(noise_at):
    covered = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(1060, 2))
        spread = noise_at(X[:, 0])
        y = 3 * X[:, 1] + spread * rng.normal(size=len(X))
        low, high = BPRegressor(random_state=seed).fit(X[:60], y[:60]).predict_interval(X[60:])
        is_noisiest = spread[60:] > np.quantile(spread, 0.8)
        covered.append(np.mean(((low < y[60:]) & (y[60:] < high))[is_noisiest]))
    assert np.mean(covered) > 0.8
