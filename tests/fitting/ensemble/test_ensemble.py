"""The automatic model on awkward tables, and how sure it says it is."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

import bpnn
from bpnn import BPClassifier, BPRegressor
from bpnn.engine.train import Run


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


@pytest.mark.parametrize(("rows", "columns"), [(300, 5), (40, 200)])
def test_pure_noise_gives_the_mean(rng, rows, columns):
    X, y = rng.normal(size=(2 * rows, columns)), rng.normal(size=rows)
    assert rmse(BPRegressor(random_state=0).fit(X[:rows], y).predict(X[rows:]), y.mean()) < 0.2


def test_fifteen_rows(rng):
    X = rng.uniform(size=(115, 2))
    assert BPRegressor(random_state=0).fit(X[:15], X[:15] @ [2, -1]).score(X[15:], X[15:] @ [2, -1]) > 0.95


def test_more_columns_than_rows(rng):
    factors = rng.normal(size=(280, 3))
    X, y = factors @ rng.normal(size=(3, 400)) + rng.normal(size=(280, 400)), factors[:, 0]
    assert BPRegressor(random_state=0).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.9


def test_a_few_columns_out_of_hundreds(rng):
    X = rng.normal(size=(320, 400))
    y = 2 * X[:, 7] - X[:, 100] + abs(X[:, 300]) + rng.normal(0, 0.1, 320)
    assert BPRegressor(random_state=0).fit(X[:120], y[:120]).score(X[120:], y[120:]) > 0.85


@pytest.mark.parametrize("intercept", [1, -1])
def test_a_line_goes_on_beyond_the_data(rng, intercept):
    x = rng.uniform(0, 10, (300, 1))
    model = BPRegressor(random_state=0).fit(x, 2 * x[:, 0] + intercept + rng.normal(0, 1, 300))
    assert_allclose(model.predict([[-5], [15]]), [intercept - 10, intercept + 30], atol=1)
    assert model.model_.predictions(np.array([[5], [15]]))["outside_training_range"].to_list() == [None, "x1"]


def test_slips_in_the_target_do_not_drown_the_rest(rng):
    X = rng.normal(size=(600, 3))
    y = np.sin(X[:, 0]) + X[:, 1]
    with pytest.warns(bpnn.BpnnWarning, match="6 row"):
        model = BPRegressor(random_state=0).fit(X, y + 1000 * (np.arange(600) % 100 == 0))
    assert model.score(X, y) > 0.98


def test_large_targets_that_the_inputs_explain_are_learned(rng):
    X = rng.normal(size=(2000, 3))
    y = X[:, 1] + 100 * (X[:, 0] > 2)
    assert BPRegressor(random_state=0).fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.8


def test_thousands_of_levels(rng):
    level, x, effects = rng.integers(0, 2000, 24_000), rng.normal(size=24_000), rng.normal(size=2000)
    X, y = np.c_[level, x], effects[level] + x + rng.normal(0, 0.3, 24_000)
    model = BPRegressor(effort="fast", categorical_features=[0], random_state=0).fit(X[:20_000], y[:20_000])
    assert model.score(X[20_000:], y[20_000:]) > 0.9


def test_unique_labels_leak_nothing(rng):
    X, y = pl.DataFrame({"name": [f"n{k // 2}" for k in range(600)]}), rng.normal(size=600)
    low, high = BPRegressor(effort="fast", random_state=0).fit(X, y).predict_interval(X)
    assert (high - low).mean() == pytest.approx(2 * 1.645, rel=0.15)


def test_a_class_of_one_row(rng):
    X = rng.normal(size=(200, 2))
    y = np.where(np.arange(200) == 0, 2, X[:, 0] > 0)
    model = BPClassifier(random_state=0).fit(X, y)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.score(X, y) > 0.95


def test_intervals_follow_the_noise(rng):
    X = rng.uniform(size=(6000, 3))
    y = 3 * X[:, 1] + rng.normal(size=6000) * (0.05 + X[:, 0] ** 2)
    low, high = BPRegressor(random_state=0).fit(X[:2000], y[:2000]).predict_interval(X[2000:], 0.9)
    inside, quiet = (low <= y[2000:]) & (y[2000:] <= high), X[2000:, 0] < 0.5
    assert 0.88 <= inside.mean() <= 0.93
    assert min(inside[quiet].mean(), inside[~quiet].mean()) >= 0.85
    assert (high - low)[~quiet].mean() > 3 * (high - low)[quiet].mean()


def test_probabilities_are_calibrated(rng):
    X = rng.normal(size=(5000, 4))
    chance = 1 / (1 + np.exp(-X[:, 0] - X[:, 1]))
    model = BPClassifier(random_state=0).fit(X[:3000], rng.random(3000) < chance[:3000])
    assert rmse(model.predict_proba(X[3000:])[:, 1], chance[3000:]) < 0.05


def test_one_network_calibrates_only_on_rows_it_did_not_see(rng):
    X, y = rng.normal(size=(1300, 3)), rng.normal(size=1300)
    model = BPRegressor(40, solver="lbfgs", random_state=0)
    with pytest.raises(bpnn.BpnnError, match="calibrate=True"):
        model.fit(X[:300], y[:300]).predict_interval(X)
    low, high = model.set_params(calibrate=True).fit(X[:300], y[:300]).predict_interval(X[300:])
    assert np.mean((low < y[300:]) & (y[300:] < high)) > 0.83


def test_groups_keep_intervals_honest(rng):
    groups = np.arange(400) // 10
    X, y = rng.normal(size=(40, 5))[groups] + rng.normal(0, 0.01, (400, 5)), rng.normal(size=40)[groups]
    blind, told = (
        BPRegressor(effort="fast", random_state=0).fit(X, y, groups=given).predict_interval(X)
        for given in (None, groups)
    )
    assert np.mean(blind[1] - blind[0]) < 1.5 < 2.4 < np.mean(told[1] - told[0])


def test_a_splitter_is_obeyed(rng, monkeypatch):
    ends, real = [], Run.__init__

    def noting(run, net, source, *rest, **more):
        if net.activations[-1] != "exp":  # which is for the intervals
            ends.append(source.samples.chosen.max())
        real(run, net, source, *rest, **more)

    monkeypatch.setattr(Run, "__init__", noting)
    BPRegressor(effort="fast", cv=TimeSeriesSplit(3)).fit(rng.normal(size=(100, 2)), rng.normal(size=100))
    assert set(ends) == {24, 49, 74}


def test_threads_change_no_bit(mixed):
    one, two = (BPRegressor(effort="fast", random_state=0, n_jobs=jobs).fit(*mixed) for jobs in (1, 2))
    assert_array_equal(one.predict_interval(mixed[0]), two.predict_interval(mixed[0]))


@pytest.mark.parametrize("seed", range(4))
def test_no_time_still_gives_a_model(mixed, seed):
    model = BPRegressor(time_limit=1e-4, random_state=seed).fit(*mixed)
    assert {learner.name for learner in model.model_.predictor.learners} <= {"mean", "shallow"}
    assert np.isfinite(model.predict(mixed[0])).all()


def test_a_few_sharp_thresholds_among_idle_columns(rng):
    X = rng.normal(size=(4000, 12))
    y = (X[:, 0] < -0.8) & (X[:, 1] > -0.5) & (X[:, 2] < 1)
    assert BPClassifier(random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.992


def test_rows_that_recur_by_chance_are_remembered(rng):
    cases = rng.normal(size=(300, 4))
    labels = rng.integers(0, 2, 300)
    old, new = rng.zipf(1.2, (2, 700)) % 300
    assert BPClassifier(random_state=0).fit(cases[old], labels[old]).score(cases[new], labels[new]) > 0.85


def test_planned_replicates_teach_an_estimator_nothing_about_noise(rng):
    settings = np.repeat(np.arange(60), 3)
    y = rng.normal(size=60)[settings] + rng.normal(0, 0.05, 180)
    model = BPRegressor(random_state=0).fit(rng.normal(size=(60, 4))[settings], y)
    low, high = model.predict_interval(rng.normal(size=(1000, 4)))
    fresh = rng.normal(size=1000)
    assert np.mean((low < fresh) & (fresh < high)) > 0.8


def test_with_many_straight_boundaries_it_is_as_good_as_logistic_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 12))
    y = (X @ rng.normal(size=(12, 80))).argmax(axis=1)
    ours = bpnn.BPClassifier(effort="fast", random_state=0).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:])
    assert ours > LogisticRegression(max_iter=500).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) - 0.01
