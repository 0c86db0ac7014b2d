"""Monotone inputs hold by construction: for any weights, everywhere, and far beyond the data."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor

import bpnn
from bpnn.engine.kernels.activations import NEVER_FALLING
from bpnn.engine.monotone import make_monotone
from bpnn.model_report.summary import ModelSummary

DIRECTIONS = {"increasing": "a", "decreasing": ["b"]}
KINDS = {
    "default": {},
    "adam": {"hidden": (12, 8), "solver": "adam", "activation": "relu"},
    "lm": {"hidden": 6, "solver": "lm"},
    "lbfgs": {"hidden": 6, "solver": "lbfgs"},
    "compact": {"compact": True, "effort": "fast"},
}


def draw(rows, seed, noise=0.3):
    """y rises with a and falls with b, in steps and plateaus that tempt a free fit to overshoot."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.uniform(-2, 2, (3, rows))
    kind = rng.choice(["p", "q"], rows)
    y = np.tanh(3 * a) * (2 + np.sin(c)) - np.maximum(b, 0) ** 2 / 2 + np.cos(2 * c) + (kind == "p")
    return pl.DataFrame({"a": a, "b": b, "c": c, "kind": kind, "y": y + rng.normal(0, noise, rows)})


@cache
def fitted(kind, classes=False):
    table = draw(300, 0)
    if classes:
        table = table.with_columns(y=pl.when(pl.col("y") > 0).then(pl.lit("yes")).otherwise(pl.lit("no")))
    return bpnn.fit(table, "y", **DIRECTIONS, **KINDS[kind])


def sweeps(name):
    """40 lines along the input, out to 20 times the data's range, through rows that lie beyond the data too."""
    along = np.sinh(np.linspace(-4.5, 4.5, 200))
    rows = draw(40, 1).with_columns(pl.col("a", "b", "c") * 2)
    return rows[np.repeat(np.arange(40), 200)].with_columns(pl.Series(name, np.tile(along, 40)))


@pytest.mark.parametrize(("kind", "classes"), [(kind, False) for kind in KINDS] + [("default", True), ("adam", True)])
def test_predictions_go_only_the_stated_way(kind, classes):
    model = bpnn.model.model_from_bytes(fitted(kind, classes).to_bytes(), "model")
    predict = (lambda rows: model.predict_proba(rows)[:, 1]) if classes else model.predict
    for name, sign in [("a", 1), ("b", -1)]:
        lines = sign * predict(sweeps(name)).reshape(40, -1)
        assert np.diff(lines).min() >= -1e-6 * max(1, abs(lines).max())  # single precision's rounding
        assert np.ptp(lines, axis=1).mean() > 0.1


@given(st.sampled_from(NEVER_FALLING), st.lists(st.integers(1, 7), max_size=3), st.integers(0, 999))
def test_any_weights_within_the_bounds_are_monotone(activation, hidden, seed):
    rng = np.random.default_rng(seed)
    net = bpnn.Network([3, *hidden, 2], activation=activation, random_state=seed)
    net.weights[:] = rng.normal(0, 0.3, net.weights.size)
    make_monotone(net, np.array([1, -1, 0]))
    X = rng.normal(size=(50, 3))
    assert (net.predict(X + rng.uniform(0, 1, (50, 3)) * [1, -1, 0]) >= net.predict(X) - 1e-9).all()


def test_it_beats_monotone_boosting():
    train, new = (table.with_columns(pl.col("kind") == "p") for table in (draw(300, 0), draw(2000, 2, noise=0)))
    peer = HistGradientBoostingRegressor(monotonic_cst=[1, -1, 0, 0]).fit(train.drop("y").to_numpy(), train["y"])
    ours = fitted("default").predict(draw(2000, 2)) - new["y"].to_numpy()
    assert ours.std() < (peer.predict(new.drop("y").to_numpy()) - new["y"].to_numpy()).std()


def test_estimators_take_scikit_learns_signs():
    table = draw(200, 0)
    X = table.select("a", "b", "c").to_numpy()
    estimator = bpnn.BPRegressor(8, monotonic_cst=[1, -1, 0], random_state=0).fit(X, table["y"])
    slopes = estimator.model_.gradient(3 * X)[:, 0]
    assert slopes[:, 0].min() >= 0 >= slopes[:, 1].max()
    assert slopes[:, 2].min() < 0 < slopes[:, 2].max()


def test_only_a_contradicted_direction_is_told():
    def contradicted(model):
        return [note.values["name"] for note in model.origin.notes if note.key in ("monotone.falls", "monotone.rises")]

    assert contradicted(fitted("default")) == []
    assert contradicted(bpnn.fit(draw(300, 0), "y", increasing=["a", "b"], effort="fast")) == ["b"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"increasing": "a", "decreasing": "A"}, "both increasing and decreasing"),
        ({"increasing": "kind"}, "labels or dates"),
        ({"increasing": "aa"}, "aa"),
        ({"increasing": "a", "hidden": 3, "activation": "silu"}, "can fall as well as rise"),
    ],
)
def test_what_cannot_hold_is_refused(options, cause):
    with pytest.raises(bpnn.BpnnError, match=cause):
        bpnn.fit(draw(60, 0), "y", **options)


def test_weights_that_are_set_by_hand_make_no_promise():
    model = bpnn.model.model_from_bytes(fitted("lm").to_bytes(), "model")
    assert "never fall as" in ModelSummary(model).to_text()
    model.set_weights([-coefs for coefs in model.coefs])
    assert "never fall as" not in ModelSummary(model).to_text()
