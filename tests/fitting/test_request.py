"""A file, a frame, a folder and a race make the same decisions."""

from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest

import bpnn


@pytest.fixture
def visits(cli):
    """Counts of 0 to 5, as a frame, as visits.csv and as the folder visits/, which is partitioned by site."""
    rng = np.random.default_rng(0)
    site, x = rng.choice(["north", "a/b=c", "南"], 600), rng.normal(size=600)
    counts = np.minimum(5, rng.poisson(np.exp(0.4 * x + (site == "north") - 0.3)))
    frame = pd.DataFrame({"site": site, "x": x, "code": rng.integers(0, 9, 600), "n": counts})
    frame.to_csv("visits.csv", index=False)
    frame.to_parquet("visits", partition_cols=["site"])
    return frame


def decisions(model):
    network = model.predictor.network
    columns = [(column.name, column.kind, set(column.levels)) for column in model.predictor.schema.columns]
    return model.task, model.targets, model.classes, columns, network.shape, model.testing.split.method


@pytest.mark.parametrize(
    ("options", "task"),
    [
        ({"loss": "huber"}, "regression"),
        ({"loss": "poisson"}, "regression"),
        ({"task": "class", "categorical": "code"}, "classification"),
        ({"target": "x", "ignore": "code", "test": 0}, "regression"),
    ],
)
def test_a_file_a_frame_and_a_folder_decide_alike(cli, visits, options, task):
    options |= {"solver": "lm", "hidden": 3, "max_iter": 3}
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    cli("train", "visits.csv", *words, "--out", "file.bpnn", "--no-report")
    cli("train", "visits", *words, "--out", "folder.bpnn", "--no-report")
    expected = decisions(bpnn.fit(visits, **options))
    assert decisions(bpnn.load("file.bpnn")) == decisions(bpnn.load("folder.bpnn")) == expected
    assert expected[0] == task
    assert ("site", "category", {"north", "a/b=c", "南"}) in expected[3]


def test_a_folder_is_predicted_like_a_file(cli, visits):
    cli("train", "visits.csv", "--hidden", 3, "--loss", "poisson", "--no-report")
    cli("predict", "visits.bpnn", "visits.csv", "--missing", 7, "--out", "file.parquet")
    cli("predict", "visits.bpnn", "visits", "--missing", 7, "--out", "folder")
    file, folder = (pl.read_parquet(path).sort("x") for path in ("file.parquet", "folder/*.parquet"))
    assert folder["site"].equals(file["site"])
    assert folder["n_predicted"].to_list() == pytest.approx(file["n_predicted"].to_list())
    as_numbers = bpnn.load("visits.bpnn").predict(visits.sort_values("x"))
    assert (~np.isclose(folder["n_predicted"], as_numbers)).tolist() == (file["code"] == 7).to_list()


@pytest.mark.parametrize("early_stopping", [None, True, False])
def test_partitions_hold_rows_out_when_one_machine_does(visits, early_stopping):
    model = bpnn.BPRegressor(3, solver="lm", max_iter=3, early_stopping=early_stopping, validation_fraction=0.2)
    for table in (visits, dd.from_pandas(visits, 2)):
        assert bool(model.fit(table[["x"]], table["n"]).validation_curve_) == (early_stopping is not False)


def test_a_race_searches_a_range_of_sizes_and_takes_the_task_from_its_losses(cli, visits):
    args = ["--hidden", "3:5", "--losses", "squared,huber", "--seeds", 1, "--max-iter", 5, "--json"]
    (race,) = cli("compare", "visits.csv", *args)["races"]
    assert race["title"].split()[1] in ("5-3-1,", "5-4-1,", "5-5-1,")
    assert "r2" in race["results"][0]["test_scores"]


def noise_in(kind):
    """Rows whose target no input explains, though each is like some others."""
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(100), 4)
    values = rng.normal(size=(400, 4)).cumsum(axis=0) if kind == "log" else rng.normal(size=(100, 4))[who]
    frame = pd.DataFrame(values, columns=["a", "b", "c", "y"])
    frame["y"] += rng.normal(0, 0.01, 400)
    if kind == "subjects":
        frame += rng.normal(0, 0.01, (400, 4))
        frame.insert(0, "patient", [f"P{number}" for number in who])
    return frame


@pytest.mark.parametrize(
    ("kind", "said", "said_of_a_race"),
    [
        ("replicates", "kept together", "same inputs stay together"),
        ("subjects", "'patient' names 100 groups", "each patient stay together"),
        ("log", "taken for time", "the latest"),
    ],
)
def test_like_rows_stay_together_wherever_they_come_from(cli, kind, said, said_of_a_race):
    frame = noise_in(kind)
    frame.to_csv("t.csv", index=False)
    Path("t").mkdir()
    frame[:150].to_parquet("t/0.parquet")
    frame[150:].to_parquet("t/1.parquet")
    for source in ("t.csv", "t"):
        assert said in cli("train", source, "--hidden", 3, "--out", "m.bpnn", "--no-report") + cli.notes
        model = bpnn.load("m.bpnn")
        split = model.testing.split
        assert (model.inputs, split.in_time_order) == (list(frame.columns[:-1]), kind == "log")
        assert ("test_known_groups" in model.scores) == (kind == "subjects")
        assert (split.new_group_rows or split.test_rows) % 4 == 0
    assert said_of_a_race in cli("compare", "t.csv", "--hidden", 3, "--seeds", 1, "--max-iter", 3)


def test_a_folder_takes_its_time_from_the_user_and_leaves_out_a_code(cli):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    frame = pl.DataFrame({"step": rng.permutation(2000) / 2, "x": x, "y": 20 + 3 * x + rng.normal(0, 0.3, 2000)})
    Path("t").mkdir()
    coded = frame.with_columns(frame["y"].scatter(range(0, 2000, 25), 999))
    coded[:900].write_parquet("t/0.parquet")
    coded[900:].write_parquet("t/1.parquet")
    split = cli("train", "t", "--time", "step", "--no-report", "--json")["split"]
    assert (split["in_time_order"], split["test_rows"]) == (True, 400)
    assert "rows 1, 26, 51" in cli.notes
    assert abs(bpnn.load("t.bpnn").predict(frame) - frame["y"].to_numpy()).mean() < 0.3


def link_of(model):
    link = model.predictor.targets.link
    return [(bend.curve, bend.shift != 0) for bend in link.bends], link.low[0], link.high[0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ([("log", True)], 0, np.inf)),
        ({"link": "identity", "limits": "1:50"}, ([], 1, 50)),
        ({"link": "log", "solver": "lm", "max_iter": 5}, ([("log", True)], 0, np.inf)),
    ],
)
def test_partitions_get_the_link_and_limits_that_a_file_does(cli, options, expected):
    x, noise = np.random.default_rng(0).normal(size=(2, 600))
    frame = pd.DataFrame({"x": x, "y": np.exp(2.5 * x + 0.2 * noise)})
    Path("t").mkdir()
    frame.to_parquet("t/0.parquet")
    words = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
    cli("train", "t", "--hidden", 2, *words, "--no-report")
    lazy = dd.from_pandas(frame, 2)
    on_dask = bpnn.BPRegressor(2, random_state=0, **options).fit(lazy[["x"]], lazy["y"]).model_
    assert link_of(bpnn.load("t.bpnn")) == link_of(on_dask) == link_of(bpnn.fit(frame, hidden=2, **options)) == expected


def test_limits_allow_for_rows_outside_the_sample(monkeypatch):
    monkeypatch.setattr("bpnn.cluster.partitions.SAMPLE_ROWS", 50)
    x = np.random.default_rng(0).uniform(1, 9, 3000)
    lazy = dd.from_pandas(pd.DataFrame({"x": x, "y": np.where(np.arange(3000) == 1234, -1, x)}), 3)
    model = bpnn.BPRegressor(2, solver="lm", max_iter=2).fit(lazy[["x"]], lazy["y"]).model_
    assert link_of(model) == ([], -np.inf, np.inf)
