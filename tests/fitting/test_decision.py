"""Thresholds and costs, from the options to the saved model."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import bpnn
from bpnn.fitting.decision import best_f1, lowest_threshold
from bpnn.fitting.scores import score
from bpnn.predictor.targets import Decision, Targets

LINE = {"hidden": (), "solver": "lbfgs"}


def faults(rows, seed=0, offset=4.2):
    """About 2.5% of them, and hardly a row in which a fault is the likelier."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    is_fault = rng.random(rows) < 1 / (1 + np.exp(offset - 1.1 * a))
    return pl.DataFrame({"a": a, "b": b, "state": np.where(is_fault, "fault", "ok")})


def test_average_precision_and_lift():
    rng = np.random.default_rng(0)
    chance = rng.random(200)
    is_rare = rng.random(200) < chance / 3
    y = np.where(is_rare, "a", "b")
    targets = replace(Targets.of_classes(np.unique(y), "y"), decision=Decision(0))

    def scored(p):
        return score(targets, y, np.c_[p, 1 - p])["y"].values

    assert scored(chance)["lift"] == pytest.approx(is_rare[np.argsort(-chance)[:20]].mean() / is_rare.mean())
    assert scored(np.full(200, 0.3))["lift"] == pytest.approx(1)
    for p in (chance, chance.round(1)):
        assert scored(p)["average_precision"] == pytest.approx(metrics.average_precision_score(is_rare, p))


@pytest.mark.parametrize("seed", range(5))
def test_no_threshold_has_a_better_expected_f1(seed):
    chances = np.random.default_rng(seed).beta(0.3, 5, 300)

    def expected_f1(threshold):
        flagged = chances >= threshold
        return 2 * chances[flagged].sum() / (flagged.sum() + chances.sum())

    assert expected_f1(best_f1(chances, chances) / 2) == pytest.approx(max(map(expected_f1, chances)))


def test_a_timid_model_flags_its_likeliest_rows_and_a_constant_one_none():
    timid = np.linspace(0.02, 0.03, 1000)
    assert np.sum(timid >= lowest_threshold(timid, share=0.025)) == 50
    assert lowest_threshold(np.full(1000, 0.025), share=0.025) > 0.025


def test_the_default_flags_nearly_as_well_as_hindsight():
    model = bpnn.fit(faults(4000), **LINE)
    new = faults(30_000, seed=1)
    is_fault = new["state"] == "fault"
    precision, recall, _ = metrics.precision_recall_curve(is_fault, model.predict_proba(new)[:, 0])
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    assert metrics.f1_score(is_fault, model.predict(new) == "fault") > 0.9 * best


@pytest.mark.parametrize("options", [[], ["--cv", 3]])
def test_the_scores_are_those_of_the_written_decisions(cli, options):
    faults(1500).write_csv("t.csv")
    result = cli("train", "t.csv", "--hidden", 0, "--no-report", "--predictions", "rows.csv", "--json", *options)
    rows = pl.read_csv("rows.csv").filter(split="test")
    f1 = metrics.f1_score(rows["state_true"], rows["state_predicted"], average="macro")
    assert result["scores"]["test"]["state"]["f1"] == pytest.approx(f1)
    assert "fault" in rows["state_predicted"]
    predicted = pl.DataFrame(cli("predict", "t.bpnn", "t.csv", "--json")["predictions"])
    is_over = predicted["state_probability_fault"] >= result["decision"]["threshold"]
    assert (predicted["state_predicted"] == "fault").to_list() == is_over.to_list()


def test_the_test_rows_do_not_move_the_threshold():
    train = faults(1000)
    first, second = (bpnn.fit(train, test=faults(300, 1, offset), **LINE) for offset in (4, 0))
    assert first.predictor.targets.decision == second.predictor.targets.decision


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_cost_flags_from_the_true_break_even_chance(class_weight):
    model = bpnn.fit(faults(20_000), cost=9, class_weight=class_weight, test=0, **LINE)
    break_even = (4.2 - np.log(9)) / 1.1
    assert model.predict({"a": [break_even - 0.2, break_even + 0.2], "b": [0, 0]}).tolist() == ["ok", "fault"]


@pytest.mark.parametrize(
    ("offset", "options", "positive"), [(3, {}, 0), (0, {}, 1), (-3, {}, 1), (3, {"positive": "OK"}, 1)]
)
def test_which_class_a_threshold_is_for(offset, options, positive):
    model = bpnn.fit(faults(400, offset=offset), threshold=0.3, **LINE, **options)
    assert model.predictor.targets.decision == Decision(positive, 0.3, "given")


def test_an_estimator_names_the_likelier_class_unless_told():
    table = faults(2000)
    X, y = table[:, :2], table["state"]
    for options, threshold in [({}, 0.5), ({"threshold": 0.05}, 0.05), ({"cost": 9}, 0.1)]:
        fitted = bpnn.BPClassifier((), solver="lbfgs", random_state=0, **options).fit(X, y)
        assert (fitted.predict(X) == "fault").tolist() == (fitted.predict_proba(X)[:, 0] >= threshold).tolist()


def test_a_later_batch_does_not_change_the_positive_class():
    X = np.arange(10.0)[:, None]
    fitted = bpnn.BPClassifier(2, threshold=0.2).partial_fit(X, np.arange(10) > 0, classes=[False, True])
    assert fitted.partial_fit(X, np.arange(10) > 8).model_.predictor.targets.decision.positive == 0


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--threshold", 1.5], "between 0 and 1"),
        (["--threshold", "nan"], "between 0 and 1"),
        (["--cost", 0], "cost"),
        (["--threshold", 0.2, "--cost", 3], "not both"),
        (["--target", "a", "--cost", 3], "two classes"),
        (["--target", "a", "--positive", 3], "no positive class"),
        (["--positive", "broken"], "no class 'broken'"),
    ],
)
def test_what_cannot_be_used_is_refused(cli, options, complaint):
    faults(300).write_csv("t.csv")
    assert complaint in cli("train", "t.csv", *options, status=2)
