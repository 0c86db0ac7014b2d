"""bpnn beside other methods, and races that go wrong."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import bpnn
from bpnn.studies.compare.peers import PEERS, PeerRows, Tuner, inner_folds
from bpnn.studies.compare.significance import holm, paired_p_value, sign_flip_p_value

PENGUINS = Path(__file__).parents[3] / "examples" / "penguins.csv"
LINE = {"hidden": (), "solver": "lbfgs"}


def saddle(rows):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, rows))
    return pl.DataFrame({"a": a, "b": b, "y": a * b + rng.normal(0, 0.02, rows)})


def by_name(board):
    return {standing.name: standing for standing in board.models}


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_every_curved_method_beats_a_line_on_a_saddle(task):
    table = saddle(220)
    if task == "classification":
        table = table.with_columns(y=pl.when(pl.col("y") > 0).then(pl.lit("up")).otherwise(pl.lit("down")))
    found = by_name(bpnn.compare(table, models="all", **LINE))
    assert found.keys() == {"bpnn", *PEERS}
    assert {name for name in PEERS if found[name].verdict == "better"} == PEERS.keys() - {"linear", "pls"}
    assert found["bpnn"].scores.to_dict() == bpnn.fit(table, **LINE).scores["test"]["y"]


def test_folds_are_put_back_in_order_for_each_target():
    table = saddle(60).with_columns(z=100 * pl.col("a") + pl.col("y"))
    board = bpnn.compare(table, ["y", "z"], models=["quadratic"], **LINE)
    quadratic = [standing for standing in board.models if standing.name == "quadratic"]
    assert [standing.target for standing in quadratic] == ["y", "z"]
    assert_allclose([standing.scores.values["rmse"] for standing in quadratic], 0.02, atol=0.007)
    assert [len(standing.settings) for standing in quadratic] == [5, 5]


def test_methods_learn_from_no_test_row(monkeypatch):
    table = saddle(240).with_columns(site=np.repeat(np.arange(24), 10))
    site_of = dict(zip(table["a"], table["site"], strict=True))
    predict = Tuner.predict
    shared = []

    def watched(tuner, peer, train, X):
        shared.append({site_of[a] for a in train.X[:, 0]} & {site_of[a] for a in X[:, 0]})
        assert len(np.unique(train.groups)) == len(train) / 10
        return predict(tuner, peer, train, X)

    monkeypatch.setattr(Tuner, "predict", watched)
    assert "each site stay together" in str(bpnn.compare(table, "y", models="linear,pls", group="site", **LINE))
    assert shared == [set(), set()]


@given(st.lists(st.integers(0, 12), min_size=2, max_size=40), st.booleans())
def test_tuning_keeps_groups_together_and_time_in_order(labels, in_time_order):
    groups = np.array(labels)
    rows = PeerRows(groups[:, None], groups, groups)
    folds = inner_folds(rows, 3, classes=False, in_time_order=in_time_order, seed=0)
    assert bool(folds) == (len(set(labels)) > 1)
    for train, held in folds:
        assert len(train)
        assert len(held)
        assert set(groups[train]).isdisjoint(groups[held])
        assert not in_time_order or groups[train].max() < groups[held].min()


def test_the_paired_test_is_scipys_and_repeated_rows_add_no_evidence():
    differences = np.random.default_rng(0).normal(0.06, 1, 2000)
    assert sign_flip_p_value(differences) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue, abs=0.003)
    few = differences[:12] + 0.3
    exact = pytest.approx(stats.permutation_test((few,), np.mean, permutation_type="samples").pvalue, abs=0.01)
    assert sign_flip_p_value(few) == exact
    errors, others = np.maximum(few, 0), np.maximum(-few, 0)
    once = paired_p_value(errors, others, np.arange(12))
    assert paired_p_value(np.tile(errors, 5), np.tile(others, 5), np.tile(np.arange(12), 5)) == pytest.approx(once)
    assert paired_p_value(errors, errors, np.arange(12)) == 1
    assert paired_p_value(errors, others, np.zeros(12)) == 1


def test_holm_by_hand():
    assert_allclose(holm([0.01, 0.04, 0.03, 0.005, 0.9]), [0.04, 0.09, 0.09, 0.025, 0.9])


def test_the_command_takes_text_gaps_and_classes(cli):
    args = ("compare", PENGUINS, "--target", "species", "--models", "linear,pls", "--hidden", 3)
    models = cli(*args, "--json")["models"]
    assert {model["title"] for model in models} == {"bpnn", "logistic regression", "PLS-DA"}
    assert min(model["scores"]["accuracy"] for model in models) > 0.9
    assert "逻辑回归" in cli(*args, "--lang", "zh")
    assert Path("compare.html").exists()


def test_a_method_that_does_not_suit_is_named(monkeypatch):
    rng = np.random.default_rng(0)
    wide = pl.DataFrame(rng.normal(size=(60, 51)))
    with pytest.raises(bpnn.BpnnError, match="40 features"):
        bpnn.compare(wide, models=["quadratic"])
    for name in ("svr", "gp", "forest", "boosting"):
        monkeypatch.delitem(PEERS, name)
    board = bpnn.compare(wide, models="all", test=0.3, **LINE)
    assert list(board.to_dict()["skipped"]) == ["quadratic"]
    assert "quadratic was left out" in str(board)


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["--models", "all"], "needs a table"),
        ([PENGUINS, "--models", "forrest"], "forest"),
        ([PENGUINS, "--models", "bpnn"], "another method"),
        ([PENGUINS, "--models", "all", "--losses", "huber"], "one at a time"),
        ([PENGUINS, "--models", "all", "--test", 0], "share of the rows"),
        ([PENGUINS, "--effort", "fast"], "--models all"),
        (["--group", "site"], "--group"),
    ],
)
def test_the_command_refuses(cli, args, said):
    assert said in cli("compare", *args, status=2)


@pytest.mark.parametrize("goal", [[], ["--goal", 1e6]])
def test_diverged_runs_do_not_reach_the_goal(cli, goal):
    args = ("--losses", "squared,huber", "--learning-rate", 50, "--seeds", 3, "--max-iter", 100, "--batch-size", 32)
    (race,) = cli("compare", PENGUINS, *args, *goal, "--json")["races"]
    common = [result for result in race["results"] if not result["own_best_rate"]]
    assert [(result["reached"], result["diverged"]) for result in common] == [(0, 1), (0, 1)]
    if not goal:
        assert race["goal"] < 0.2  # the mean would give 0.5
        assert min(result["test_scores"]["r2"] for result in race["results"] if result["own_best_rate"]) > 0.7


def test_with_a_rare_class_every_method_has_a_threshold_of_its_own():
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    table = pl.DataFrame({"x": x, "fault": np.where(rng.random(3000) < 1 / (1 + np.exp(3.5 - x)), "yes", "no")})
    found = by_name(bpnn.compare(table, models=["linear"], **LINE))
    ours, theirs = (found[name].scores.classes["yes"] for name in ("bpnn", "linear"))
    assert theirs.recall > 0.1  # at 0.5, the true probabilities would flag one row in 4,000
    assert theirs.f1 == pytest.approx(ours.f1, abs=0.08)


def test_it_says_when_there_are_too_few_groups_to_tell():
    table = saddle(200).with_columns(batch=pl.int_range(200) % 5)
    assert "too few to tell" in bpnn.compare(table, "y", models=["quadratic"], group="batch", **LINE).to_text()
