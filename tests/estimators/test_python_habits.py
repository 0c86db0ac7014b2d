"""pandas, lists of dicts, progress, and scikit-learn's tools on a loaded model."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.inspection import DecisionBoundaryDisplay, partial_dependence, permutation_importance
from sklearn.metrics import get_scorer

import bpnn

rng = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": rng.random(60), "b": rng.random(60), "kind": rng.choice(["p", "q"], 60)})
FRAME.index = [f"row {number // 2}" for number in range(60, 0, -1)]
NUMBER = 3 * FRAME["a"] + (FRAME["kind"] == "q") + rng.normal(0, 0.1, 60)
LABEL = np.where(NUMBER > 2, "high", "low")


@pytest.fixture(scope="module")
def model():
    return bpnn.fit(FRAME.assign(y=NUMBER), "y", hidden=2)


def test_predictions_keep_a_pandas_index(model):
    rows = FRAME.copy()
    rows.iloc[3] = np.nan
    added = model.predictions(rows)
    assert added.index.equals(rows.index)
    assert_array_equal(added["y_predicted"], model.predict(rows))
    in_polars = model.predictions(rows.to_dict("list"))
    assert isinstance(in_polars, pl.DataFrame)
    assert list(added.columns) == in_polars.columns
    assert added["outside_training_range"].isna().tolist() == in_polars["outside_training_range"].is_null().to_list()


def test_a_list_of_dicts_is_a_table(model):
    records = FRAME.assign(y=NUMBER).to_dict("records")
    assert_array_equal(bpnn.fit(records, "y", hidden=2).predict(records), model.predict(FRAME))
    assert model.score(records).scores == model.score(FRAME, NUMBER).scores
    uneven = [{"kind": "p", "a": 0.5}, {"a": 0.1, "b": 0.2, "kind": "q"}]
    with_gaps = bpnn.fit([*records, uneven[0] | {"y": 1}], "y", hidden=2)
    assert_array_equal(with_gaps.predict(uneven), with_gaps.predict(pd.DataFrame(uneven)))
    assert with_gaps.predict(uneven[0]) == pytest.approx(with_gaps.predict(uneven)[0])
    with pytest.raises(bpnn.BpnnError, match="a dict for each row"):
        model.predict([records[0], [1, 2, 3]])


def test_an_estimator_takes_a_list_of_dicts():
    records = FRAME.to_dict("records")
    estimator = bpnn.BPRegressor(2, random_state=0).fit(records, NUMBER)
    expected = bpnn.BPRegressor(2, random_state=0).fit(FRAME, NUMBER).predict(FRAME)
    assert_array_equal(estimator.predict([dict(reversed(row.items())) for row in records]), expected)
    assert_array_equal(estimator.predict(FRAME), expected)


@pytest.mark.parametrize(("kind", "y"), [(bpnn.BPRegressor, NUMBER), (bpnn.BPClassifier, LABEL)])
def test_inspection_of_a_loaded_model_equals_that_of_the_estimator(tmp_path, kind, y):
    estimator = kind(2, random_state=0).fit(FRAME, y)
    estimator.save(tmp_path / "m.bpnn")
    loaded = bpnn.load(tmp_path / "m.bpnn")
    ours, theirs = (permutation_importance(one, FRAME, y, n_repeats=2, random_state=0) for one in (loaded, estimator))
    assert_allclose(ours.importances, theirs.importances, atol=1e-12)
    ours, theirs = (partial_dependence(one, FRAME, ["a"], grid_resolution=4) for one in (loaded, estimator))
    assert_allclose(ours.average, theirs.average)
    scorer = get_scorer("r2" if kind is bpnn.BPRegressor else "roc_auc")
    assert scorer(loaded, FRAME, y) == pytest.approx(scorer(estimator, FRAME, y))


def test_a_model_draws_its_decision_boundary():
    inputs = FRAME[["a", "b"]]
    fitted = bpnn.fit(inputs.assign(y=LABEL), "y", hidden=2, test=0)
    drawn = DecisionBoundaryDisplay.from_estimator(fitted, inputs, grid_resolution=3, ax=Figure().subplots())
    grid = np.column_stack([drawn.xx0.ravel(), drawn.xx1.ravel()])
    assert_allclose(drawn.response.ravel(), fitted.predict_proba(grid)[:, 1])


def test_a_score_is_a_checkup_and_a_number(model):
    score = pickle.loads(pickle.dumps(model.score(FRAME, NUMBER)))
    assert score == score.scores["y"]["r2"]
    assert f"{score:.1f}" == "1.0"
    assert str(score) == score.to_text()


def test_a_model_refuses_to_be_fitted_again(model):
    with pytest.raises(bpnn.BpnnError, match="fitted already"):
        model.fit(FRAME, NUMBER)


def test_verbose_shows_progress_and_changes_nothing(capsys, model):
    told = bpnn.fit(FRAME.assign(y=NUMBER), "y", hidden=2, verbose=True)
    lines = capsys.readouterr().out.splitlines()
    percents = [int(line.removeprefix("Training: ")[:-1]) for line in lines if line.startswith("Training: ")]
    assert percents == sorted(set(percents))
    assert percents[0] < percents[-1] == 100
    assert lines[len(percents) :] == told.describe()
    assert_array_equal(told.predict(FRAME), model.predict(FRAME))


def test_an_estimator_passes_on_the_studies():
    estimator = bpnn.BPRegressor(2, random_state=0)
    with pytest.raises(NotFittedError):
        estimator.importance()
    estimator.fit(FRAME, NUMBER.rename("y"))
    assert estimator.explain(FRAME[:2]).to_dict() == estimator.model_.explain(FRAME[:2]).to_dict()
    assert estimator.importance(FRAME, NUMBER).to_dict() == estimator.model_.importance(FRAME, NUMBER).to_dict()
    assert len(estimator.suggest(maximize="y", count=1).to_frame()) == 1


def test_a_report_names_its_file(tmp_path, model):
    FRAME.assign(y=NUMBER)[:20].to_csv(tmp_path / "june.csv", index=False)
    model.report(tmp_path / "june.csv").save(tmp_path / "report.html")
    assert "june.csv" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_surface_is_linear_where_the_truth_is(model):
    grid = model.surface("a", "b").to_frame()
    assert np.corrcoef(grid["a"], grid[:, -1])[0, 1] > 0.99
