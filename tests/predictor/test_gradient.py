"""`Model.gradient` against central differences of its predictions."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn

STEPS = {"a": 1e-3, "b": 1.0}


def draw(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {"a": rng.uniform(-2, 2, rows), "kind": rng.choice(["p", "q"], rows), "b": rng.uniform(1000, 5000, rows)}
    )


def smooth(X):
    noise = np.random.default_rng(0).normal(0, 0.1, len(X))
    return (np.sin(X["a"]) * X["b"] / 2000 + (X["kind"] == "p")).to_numpy() + noise


TARGETS = {
    "one": lambda y: {"y": y},
    "logged and plain": lambda y: {"y": np.exp(2 * y), "z": -y},
    "angle": lambda y: {"y": (100 * y) % 360},
    "curve": lambda y: {f"y{k}": np.sin(k / 8) * y + np.cos(k / 8) * y**2 for k in range(16)},
    "two classes": lambda y: {"y": np.where(y > 0.5, "high", "low")},
    "three classes": lambda y: {"y": np.array(["low", "middle", "high"])[np.digitize(y, [0, 1])]},
}


@pytest.mark.parametrize("options", [{"effort": "fast"}, {"hidden": (6, 4)}], ids=["ensemble", "network"])
@pytest.mark.parametrize("kind", TARGETS)
def test_it_agrees_with_central_differences(kind, options):
    X = draw(400)
    targets = TARGETS[kind](smooth(X))
    links = {"angle": "angle", "logged and plain": {"y": "log"}}
    model = bpnn.fit(X.with_columns(**targets), list(targets), link=links.get(kind), **options)
    predict = model.predict_proba if model.classes else model.predict
    rows = draw(100, 1).with_columns(pl.col("a") * 1.5)  # a third of them beyond the data
    gradient = model.gradient(rows)
    assert model.numeric_inputs == list(STEPS)
    for place, (name, step) in enumerate(STEPS.items()):
        above, below = (predict(rows.with_columns(pl.col(name) + move)).reshape(100, -1) for move in (step, -step))
        expected = (above - below) / (2 * step)
        misses = abs(gradient[:, :, place] - expected) / abs(expected).mean(axis=0)
        assert np.quantile(misses, 0.9) < 0.01  # the other rows may straddle a corner of a ramp


def test_a_plane_has_its_slopes_and_the_command_writes_them(cli):
    table = draw(80).with_columns(y=3 * pl.col("a") - pl.col("b") / 500)
    table.write_csv("plane.csv")
    cli("train", "plane.csv", "--out", "plane.bpnn")
    cli("explain", "plane.bpnn", "plane.csv", "--gradient", "--out", "slopes.csv")
    slopes = pl.read_csv("slopes.csv").select("d(y)/d(a)", "d(y)/d(b)").to_numpy()
    assert_allclose(slopes, np.tile([3, -0.002], (80, 1)), rtol=0.01)
