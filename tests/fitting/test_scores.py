"""Scores against scikit-learn's, and splits that do not flatter."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import bpnn
from bpnn.fitting.scores import score
from bpnn.predictor.link import Link
from bpnn.predictor.targets import Targets

NUMBERS = Targets("regression", ["y"], "identity", Link.identity(1))


def test_regression_scores():
    truth, predicted = np.random.default_rng(0).uniform(1, 5, (2, 200, 1))
    scores = score(NUMBERS, truth, predicted, np.arange(200))["y"].to_dict()
    expected = {
        "r2": metrics.r2_score(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
        "mape": 100 * metrics.mean_absolute_percentage_error(truth, predicted),
        "mbe": np.mean(predicted - truth),
        "rpd": truth.std() / (truth - predicted).std(),
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert np.diff(scores["interval"]["mbe"]) == pytest.approx(
        2 * 1.96 * (predicted - truth).std() / 200**0.5, rel=0.15
    )


def test_classification_scores():
    rng = np.random.default_rng(0)
    y, p = rng.choice(list("abc"), 300), rng.integers(1, 5, (300, 3)).astype(float)  # with ties
    p /= p.sum(axis=1, keepdims=True)
    chosen, scores = (
        np.array(list("abc"))[p.argmax(axis=1)],
        score(Targets.of_classes(np.unique(y), "y"), y, p)["y"].to_dict(),
    )
    expected = {
        "accuracy": metrics.accuracy_score(y, chosen),
        "f1": metrics.f1_score(y, chosen, average="macro"),
        "auc": metrics.roc_auc_score(y, p, multi_class="ovr"),
        "log_loss": metrics.log_loss(y, p),
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert list(scores["classes"]["b"].values()) == pytest.approx(
        [column[1] for column in metrics.precision_recall_fscore_support(y, chosen)]
    )


def test_an_undefined_score_says_why():
    scores = score(NUMBERS, np.zeros((3, 1)), np.arange(3.0)[:, None], np.arange(3))["y"].to_dict()
    assert (scores["r2"], scores["mape"]) == (None, None)
    assert scores["undefined"]["mape"] == "a true value is zero"


def noise(rows, **columns):
    values = np.random.default_rng(0).normal(size=(rows, 4))
    return pl.DataFrame(values, ["a", "b", "c", "y"]).with_columns(**columns).select(pl.exclude("y"), "y")


def parts(cli, frame, *args):
    frame.write_csv("t.csv")
    result = cli("train", "t.csv", "--hidden", 3, "--json", "--predictions", "rows.csv", *args)
    rows = pl.read_csv("rows.csv")
    is_tested = pl.col("split") == "test"
    return result, *(frame[rows.filter(side)["row"] - 1] for side in (~is_tested, is_tested))


def test_repeated_rows_stay_on_one_side(cli):
    result, train, test = parts(cli, pl.concat([noise(100)] * 3))
    assert result["split"]["repeated_rows"] == 200
    assert (len(test), set(train["y"]) & set(test["y"])) == (60, set())


def test_groups_stay_on_one_side(cli):
    result, train, test = parts(cli, noise(300, site=pl.int_range(300) % 15), "--group", "site")
    assert "site" not in result["inputs"]
    assert (test["site"].n_unique(), set(train["site"]) & set(test["site"])) == (3, set())


@pytest.mark.parametrize("drifts", [True, False])
def test_only_a_target_that_follows_its_past_splits_by_time(cli, drifts):
    frame = noise(
        300,
        day=pl.date(2020, 1, 1) + pl.duration(days=pl.int_range(300)),
        y=pl.col("y").cum_sum() if drifts else pl.col("y"),
    )
    result, train, test = parts(cli, frame.sample(fraction=1, shuffle=True, seed=0))
    assert result["split"]["in_time_order"] == (set(test["day"]) == set(frame["day"][240:])) == drifts
    assert len(train) == (300 if drifts else 240)  # the saved model must not stop short of the present


def test_a_small_table_is_cross_validated_and_all_learned(cli):
    result, train, test = parts(cli, noise(60))
    assert (result["split"]["method"], len(train), len(test)) == ("cross-validation", 60, 60)
    assert result["scores"]["test"]["y"]["r2"] < 0.05


def test_the_test_rows_touch_nothing(cli):
    frame = noise(300)
    _, _, test = parts(cli, frame)
    before = bpnn.load("t.bpnn").predict(frame)
    parts(
        cli,
        frame.with_columns(pl.when(pl.col("y").is_in(test["y"].to_list())).then(pl.all() * 100).otherwise(pl.all())),
    )
    assert bpnn.load("t.bpnn").predict(frame).tolist() == before.tolist()


def test_refit_keeps_the_scores_and_learns_all(cli):
    (plain, *_), (refitted, train, _) = parts(cli, noise(300)), parts(cli, noise(300), "--refit")
    assert len(train) == 300
    assert refitted["scores"]["test"]["y"]["rmse"] == pytest.approx(plain["scores"]["test"]["y"]["rmse"])


def test_validation_rows_are_labelled_and_scored_apart(cli):
    result, *_ = parts(cli, noise(300), "--solver", "lm", "--validation-fraction", 0.25)
    rows = pl.read_csv("rows.csv")
    assert dict(rows["split"].value_counts().rows()) == {"train": 180, "validation": 60, "test": 60}
    assert sorted(rows["row"]) == list(range(1, 301))
    assert (result["split"]["train_rows"], result["split"]["validation_rows"]) == (240, 60)
    for (name,), part in rows.group_by("split"):
        assert result["scores"][name]["y"]["r2"] == pytest.approx(metrics.r2_score(part["y_true"], part["y_predicted"]))
    # They are the rows that it stopped on: the loss is half their squared error, on the standardised scale.
    stopped_on = rows.filter(split="validation")
    spread = rows.filter(pl.col("split") != "test")["y_true"].std(ddof=0)
    loss = ((stopped_on["y_true"] - stopped_on["y_predicted"]) / spread).pow(2).mean() / 2
    assert min(bpnn.load("t.bpnn").history.validation_curve) == pytest.approx(loss)


def test_a_test_file_loses_the_rows_that_were_trained_on():
    frame = noise(300)
    model = bpnn.fit(frame[:250], test=frame[240:, ::-1], hidden=2)
    misses = model.predict(frame[250:]) - frame["y"][250:].to_numpy()
    assert model.scores["test"]["y"]["mae"] == pytest.approx(abs(misses).mean())


def test_ids_are_no_inputs_and_a_giveaway_is_named():
    model = bpnn.fit(noise(300, id=pl.int_range(300), copy=pl.col("y").exp()), hidden=2)
    assert model.inputs == ["a", "b", "c", "copy"]
    assert ["'copy' alone gives 'y' away" in str(warning) for warning in model.testing.warnings] == [True]
