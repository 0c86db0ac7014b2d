"""Scoring a saved model on later rows, and finding drift."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact
from sklearn import metrics

import bpnn
from bpnn.data.frame import Frame
from bpnn.data.schema import Schema
from bpnn.predictor.fitted_model import Profile
from bpnn.studies.checkup import find_drift


def table(rows, seed):
    rng = np.random.default_rng(seed)
    inputs = pl.DataFrame(
        {
            "normal": rng.normal(size=rows),
            "skewed": rng.lognormal(0, 2, rows),
            "count": rng.poisson(0.3, rows),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, rng.random(rows)),
            "line": rng.choice(["A", "B", "C"], rows, p=[0.6, 0.3, 0.1]),
            "town": [f"t{number}" for number in rng.zipf(1.3, rows)],
        }
    )
    return inputs.with_columns(y=2 * pl.col("normal") + rng.normal(0, 0.3, rows))


def drifted(before, now):
    schema = Schema.learn(Frame.of(before.drop("y")))
    profile = Profile.of(schema, schema.raw(before))
    return [drift for drift in find_drift(schema, profile, schema.raw(now)) if drift.drifted]


@pytest.fixture
def saved(tmp_path):
    bpnn.fit(table(400, 0).drop("town"), hidden=()).save(tmp_path / "m.bpnn")
    return tmp_path / "m.bpnn"


@pytest.mark.parametrize(("before", "now"), [(20, 500), (500, 5), (200, 200), (100, 3000)])
def test_rows_like_the_training_rows_rarely_raise_an_alarm(before, now):
    assert sum(bool(drifted(table(before, seed), table(now, 1000 + seed))) for seed in range(25)) <= 1


@pytest.mark.parametrize(
    ("name", "change", "cells"),
    [
        ("normal", pl.col("normal") + 0.6, "below"),
        ("normal", pl.col("normal") * 2.5, "below"),
        ("skewed", pl.col("skewed") * 4, "below"),
        ("gappy", pl.when(pl.int_range(300) % 2 == 0).then("gappy"), "gaps"),
        ("line", pl.col("line").replace({"A": "B", "B": "A"}), "label"),
        ("line", pl.when(pl.int_range(300) % 5 == 0).then(pl.lit("D")).otherwise("line"), "unseen"),
    ],
)
def test_only_the_changed_input_has_drifted(name, change, cells):
    found = drifted(table(1000, 0), table(300, 1).with_columns(change.alias(name)))
    assert [(drift.input, drift.cells) for drift in found] == [(name, cells)]


def test_a_sure_but_slight_change_is_no_drift():
    assert drifted(table(5000, 0), table(20_000, 1).with_columns(pl.col("normal") + 0.12)) == []


def test_the_p_value_is_fishers():
    before, now = (pl.DataFrame({"bit": [0] * zeros + [1] * (50 - zeros), "y": 0}) for zeros in (40, 15))
    (drift,) = drifted(before, now)
    one_sided = fisher_exact([[40, 10], [15, 35]], "greater").pvalue
    assert (drift.share_before, drift.share_now, drift.p_value) == pytest.approx((0.8, 0.3, 3 * 2 * one_sided))


def test_a_file_is_scored_beside_the_original_test(cli, saved):
    new = table(200, 1).with_columns(pl.col("skewed") * 10, y=pl.when(pl.int_range(200) >= 20).then(pl.col("y") + 2))
    new.write_csv("new.csv")
    result = cli("score", saved, "new.csv", "--json")
    model = bpnn.load(saved)
    assert model.landmarks is None
    assert result["scores"]["y"]["r2"] == pytest.approx(metrics.r2_score(new["y"][20:], model.predict(new)[20:]))
    assert result["original_scores"] == model.scores["test"]
    assert (result["rows"], result["unlabelled_rows"], result["drifted"]) == (180, 20, ["skewed"])
    assert "clearly worse" in result["warnings"][0]
    assert "发生了漂移" in cli("score", saved, "new.csv", "--lang", "zh")


def test_only_rows_that_were_learned_from_get_a_warning(saved):
    model = bpnn.load(saved)
    assert model.score(table(200, 1)).warnings == []
    assert "not test scores" in str(model.score(table(400, 0)))


def test_a_new_class_counts_as_wrong_and_is_named():
    x = np.linspace(-1, 1, 40)[:, None]
    model = bpnn.BPClassifier((), solver="lbfgs").fit(x, np.where(x[:, 0] > 0, "up", "down")).model_
    checkup = model.score([[-0.91], [0.91], [0.93], [0.95]], ["down", "up", "up", "flat"])
    assert (checkup.scores["y"]["accuracy"], checkup.original_scores) == (0.75, {})
    assert "counts as wrong: flat" in str(checkup)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.drop("y"), "'y'"),
        (lambda rows: rows.drop("normal"), "'normal'"),
        (lambda rows: rows.with_columns(y=None), "nothing to score"),
        (lambda rows: rows.with_columns(y=pl.lit("high")), "number"),
    ],
)
def test_rows_that_cannot_be_scored_are_refused(cli, saved, change, complaint):
    change(table(30, 1)).write_csv("new.csv")
    assert complaint in cli("score", saved, "new.csv", status=2)
