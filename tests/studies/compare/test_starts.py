"""`bpnn compare --inits`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bpnn

BRIEF = ["--hidden", 3, "--population", 10, "--generations", 20, "--max-iter", 15, "--seeds", 3]


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 150))
    pl.DataFrame({"a": a, "b": b, "y": np.sin(2 * a) + b + rng.normal(0, 0.1, 150)}).write_csv(tmp_path / "t.csv")
    return tmp_path / "t.csv"


def test_restarts_spend_no_more_than_a_search_and_keep_their_best(cli, table):
    answer = cli("compare", table, "--inits", "ga,pso", *BRIEF, "--json")
    assert [result["name"] for result in answer["results"]] == ["glorot", "ga", "pso", "restarts"]
    for plain, ga, pso, restarts in zip(*(result["by_seed"] for result in answer["results"]), strict=True):
        budget = min(ga["evaluations"], pso["evaluations"])
        assert budget > 10 * 20
        assert budget / 2 < restarts["evaluations"] <= budget
        assert restarts["starts"] > 1
        assert restarts["loss"] <= plain["loss"]
    assert min(result["test_scores"]["r2"]["median"] for result in answer["results"]) > 0.7
    assert "The best starting weights so far" in Path("compare.html").read_text("utf-8")


def test_inits_that_search_nothing_meet_no_restarts(table):
    comparison = bpnn.compare(table, inits=["initnw"], solvers=["scg"], hidden=3, max_iter=5, seeds=2)
    assert (comparison.solver, list(comparison.outcomes)) == ("scg", ["glorot", "nguyen_widrow"])
    assert "验证集损失" in comparison.to_text("zh")


def test_solvers_race_from_weights_that_were_searched_for_once(table):
    options = {"solvers": ["lm", "scg"], "hidden": 3, "max_iter": 5, "seeds": 1}
    (plain,) = bpnn.compare(table, **options).races
    (searched,) = bpnn.compare(table, init="pso", generations=10, **options).races
    assert_array_equal(searched.samples.Y, plain.samples.Y)
    errors = [np.square(race.starts[0].predict(race.samples.X) - race.samples.Y).mean() for race in (searched, plain)]
    assert errors[0] < errors[1]
    assert [result.runs[0].history.search for result in searched.results] == [None, None]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["--solvers", "lm,scg"], "one solver"),
        (["--init", "he"], "init cannot be used with inits"),
        (["--models", "linear"], "one at a time"),
        (["--inits", "psoo"], "Did you mean 'pso'"),
    ],
)
def test_what_does_not_fit_is_refused(cli, table, args, complaint):
    assert complaint in cli("compare", table, "--inits", "ga", *args, status=2)


def test_a_table_is_needed(cli):
    assert "on a table" in cli("compare", "--inits", "ga", status=2)


def test_a_sampled_table_says_so_and_the_seeds_are_drawn_and_tested():
    X = np.random.default_rng(0).normal(size=(3000, 2))
    table = {"a": X[:, 0], "b": X[:, 1], "y": X.prod(axis=1)}
    result = bpnn.compare(table, inits=["he"], hidden=2, seeds=3, max_iter=3)
    assert "2,000 training and 600 test rows (a sample of the 2,400 training rows" in result.to_text()
    assert "With 3 seeds, no way to start can be told from another" in result.to_text()
    drawn = [mark.x.tolist() for mark in result.page().charts()["seeds"].marks]
    assert drawn == [[outcome.scores["rmse"] for outcome in outcomes] for outcomes in result.outcomes.values()]
