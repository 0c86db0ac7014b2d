"""The next experiments."""

import io
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from scipy.integrate import quad
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm

import bpnn
from bpnn.studies.optimum.suggest import log_expected_gain


def bowl(X):
    return pl.DataFrame({"u": X[:, 0], "v": X[:, 1], "y": np.square(X - [0.3, 0.7]).sum(axis=1)})


@pytest.mark.parametrize(("gain", "spread"), [(1, 0.5), (0, 2), (-3, 1)])
def test_the_expected_gain_is_its_integral(gain, spread):
    integral = quad(lambda value: value * norm.pdf(value, gain, spread), 0, np.inf)[0]
    assert log_expected_gain(np.array(gain), np.array(spread)) == pytest.approx(np.log(integral), abs=1e-5)


def test_rounds_close_in_on_a_minimum():
    """One random row in 3,000 would come as near."""
    table = bowl(np.random.default_rng(0).random((12, 2)))
    for _ in range(3):
        picks = bpnn.fit(table).suggest(table, minimize="y", count=3).to_frame().to_numpy()
        assert pdist(picks).min() > 0.05
        assert cdist(picks, table.drop("y").to_numpy()).min() > 0.001
        table = pl.concat([table, bowl(picks)])
    assert table["y"].min() < 1e-4


def test_without_a_goal_a_hole_is_filled_unless_a_run_is_planned_there():
    grid = np.array(list(product(np.linspace(0, 1, 9), repeat=2)))
    table = bowl(grid[np.hypot(*(grid - 0.625).T) > 0.27])
    model = bpnn.fit(table, hidden=3)
    first = model.suggest(table, count=1).to_frame()
    assert first.row(0) == pytest.approx((0.625, 0.625), abs=0.05)
    second = model.suggest(pl.concat([table, first], how="diagonal"), count=1).to_frame()
    assert cdist(first.to_numpy(), second.to_numpy()) > 0.08


@pytest.mark.parametrize("goals", [[], ["--maximize", "强度"], ["--maximize", "强度", "--minimize", "cost"]])
def test_suggestions_keep_every_limit(cli, goals):
    rng = np.random.default_rng(0)
    a, b, c = rng.multinomial(100, rng.dirichlet([2, 2, 2], 40)).T
    heat = rng.uniform(100, 200, 40)
    inputs = {"a (%)": a, "b": b, "c": c, "heat": heat, "kind": rng.choice(["x", "y"], 40)}
    pl.DataFrame(inputs | {"强度": a + heat / 9, "cost": a / 10 + b / 20}).write_csv("t.csv")
    cli("train", "t.csv", "--target", "强度", "--target", "cost", "--hidden", 0, "--no-report")
    limits = ["--require", "cost <= 5", "--require", "a (%) + b <= 70", "--bound", "heat=:150", "--fix", "kind=y"]
    result = cli("suggest", "t.bpnn", "t.csv", *goals, *limits, "--count", 3, "--out", "next.csv", "--json")
    written = pl.read_csv("next.csv")
    assert written.columns == list(inputs)
    assert written.to_dicts() == [setting["inputs"] for setting in result["suggestions"]]
    assert (written.n_unique(), written["b"].dtype, set(written["kind"])) == (3, pl.Int64, {"y"})
    assert (written["a (%)"] + written["b"] + written["c"] == 100).all()
    assert (written["a (%)"] + written["b"]).max() <= 70
    assert written["heat"].max() <= 150
    assert bpnn.load("t.bpnn").predict("next.csv")[:, 1].max() <= 5 + 1e-6


def test_a_workbook_has_empty_columns_for_the_results():
    table = bowl(np.random.default_rng(0).random((12, 2)))
    plan = bpnn.fit(table, hidden=()).suggest(table, count=2)
    header, *rows = openpyxl.load_workbook(io.BytesIO(plan.to_file("xlsx"))).active.values
    assert header == ("u", "v", "y")
    assert rows == [(*inputs, None) for inputs in plan.to_frame().rows()]


def test_only_untried_settings_are_suggested(cli):
    rows = [(n, kind, n + (kind == "b")) for n, kind in product(range(1, 6), "ab")]
    table = pl.DataFrame(rows, ["n", "kind", "y"], orient="row")
    table.write_csv("all.csv")
    table[[0, 1, 2, 4, 5, 7, 8, 9]].write_csv("t.csv")
    cli("train", "t.csv", "--hidden", 0, "--task", "regression", "--no-report")
    result = cli("suggest", "t.bpnn", "t.csv", "--maximize", "y", "--json")
    assert sorted(tuple(setting["inputs"].values()) for setting in result["suggestions"]) == [(2, "b"), (4, "a")]
    assert "Only 2" in cli.notes
    assert "in the table already" in cli("suggest", "t.bpnn", "all.csv", status=2)
    assert "from 1 to 100" in cli("suggest", "t.bpnn", "t.csv", "--count", 0, status=2)
    before = Path("t.csv").read_bytes()
    cli("suggest", "t.bpnn", "all.csv", "--out", "t.csv", status=2)
    assert Path("t.csv").read_bytes() == before
