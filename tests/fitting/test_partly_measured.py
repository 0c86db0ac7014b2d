"""Each target learns from, and is scored on, all its own rows."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, said

import bpnn
from bpnn.engine.objective import Samples

TARGETS = ["strength", "density", "porosity"]


def truth(X):
    return np.c_[30 + 20 * X[:, 0] * X[:, 1], 2 + np.sin(4 * X[:, 2]), 8 - 5 * X[:, 1] ** 2]


def measured(rng, rows):
    """No row has all three."""
    X = rng.uniform(size=(rows, 3))
    Y = truth(X) + rng.normal(0, [0.3, 0.05, 0.1], (rows, 3))
    Y[np.arange(rows), rng.integers(0, 3, rows)] = np.nan
    Y[rng.random(Y.shape) < 0.3] = np.nan
    return X, Y


def frame_of(X, Y):
    return pl.DataFrame(np.hstack([X, Y]), [*"abc", *TARGETS]).fill_nan(None)


@pytest.mark.parametrize(
    "options",
    [
        {"effort": "fast"},
        {"hidden_layer_sizes": 8},
        {"solver": "lbfgs", "max_iter": 2000},
        {"compact": True, "effort": "fast"},
    ],
    ids=["ensemble", "br", "lbfgs", "compact"],
)
@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_an_estimator_learns_each_target_from_its_rows(options, seed):
    rng = np.random.default_rng(seed)
    model = bpnn.BPRegressor(random_state=seed, calibrate=True, **options).fit(*measured(rng, 300))
    X, Y = measured(rng, 2000)
    assert model.score(X, Y) > 0.95
    low, high = model.predict_interval(X)
    covered = ((low <= Y) & (high >= Y)).sum(axis=0) / (~np.isnan(Y)).sum(axis=0)
    assert covered == pytest.approx(0.9, abs=0.1)


def test_many_rows_are_learned_by_descent():
    rng = np.random.default_rng(0)
    assert bpnn.BPRegressor(random_state=0, effort="fast").fit(*measured(rng, 2500)).score(*measured(rng, 500)) > 0.97


@pytest.mark.parametrize("solver", ["gd", "lm"])
def test_a_gap_is_the_same_as_a_target_that_is_met(solver):
    """The loss and the gradient are those of the rows without it."""
    from bpnn.engine.control import Control
    from bpnn.engine.objective import LocalSource, Order
    from bpnn.engine.options import Options
    from bpnn.threads import ThreadPool

    X, Y = measured(np.random.default_rng(0), 50)
    net = bpnn.Network((3, 4, 3), dtype=float, random_state=0)

    def sums(Y):
        samples = Samples.checked(net, X, Y, gaps=True)
        with ThreadPool(1) as pool:
            return LocalSource(net.shape, samples, Options(solver=solver), pool, Control()).sums(
                net.weights, Order.GRADIENT
            )

    with_gaps, met = sums(Y), sums(np.where(np.isnan(Y), net.predict(X), Y))
    assert with_gaps.loss == pytest.approx(np.nansum((net.predict(X) - Y) ** 2) / 2)
    assert with_gaps.gradient == pytest.approx(met.gradient)


def test_scores_count_each_target_on_its_own_rows(cli):
    frame = frame_of(*measured(np.random.default_rng(0), 300))
    frame.write_csv("t.csv")
    words = [word for name in TARGETS for word in ("--target", name)]
    result = cli("train", "t.csv", *words, "--effort", "fast", "--predictions", "p.csv", "--json")
    assert f"strength {frame['strength'].count()}," in " ".join(result["notes"])
    tested = pl.read_csv("p.csv").filter(split="test")
    for name in TARGETS:
        errors = (tested[f"{name}_predicted"] - tested[f"{name}_true"]).drop_nulls()
        assert result["scores"]["test"][name]["mae"] == pytest.approx(errors.abs().mean())
        assert result["scores"]["test"][name]["r2"] > 0.95
    assert "NaN" not in str(cli("score", "t.bpnn", "t.csv", "--json"))
    best = cli("optimize", "t.bpnn", "--maximize", "strength", "--data", "t.csv", "--json")["best_measured"]
    assert best["strength"] == frame["strength"].max()
    assert len(cli("suggest", "t.bpnn", "t.csv", "--json")["suggestions"]) == 4
    assert "strength" in cli("compare", "t.csv", *words, "--models", "linear", "--effort", "fast")
    Path("folder").mkdir()
    frame.write_parquet("folder/0.parquet")
    scores = cli("train", "folder", *words, "--no-report", "--json")["scores"]["test"]
    assert min(scores[name]["r2"] for name in TARGETS) > 0.9


def test_one_target_may_have_no_gaps_in_an_estimator():
    with pytest.raises(ValueError, match="NaN"):
        bpnn.BPRegressor().fit(np.ones((9, 1)), [np.nan, *range(8)])


def test_the_partly_measured_table(shared):
    model = bpnn.fit(shared / "faults/partly_measured.csv", TARGETS, effort="fast")
    assert "strength 116, density 135, porosity 134" in said(model.origin.notes)
