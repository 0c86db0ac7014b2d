"""Columns of every kind."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn

both_kinds = pytest.mark.parametrize(
    "options", [{"hidden_layer_sizes": 6}, {"effort": "fast"}], ids=["plain", "ensemble"]
)


@both_kinds
def test_text_gaps_and_a_huge_offset(mixed, options):
    X, y = mixed
    assert bpnn.BPRegressor(random_state=0, **options).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.97


def test_pandas_polars_and_arrays_agree(mixed):
    X, y = mixed
    pandas = pd.DataFrame(X.to_dict(as_series=False))
    tables = [X, pandas, pandas.astype({"colour": "category", "x": "Float64"}), pandas.to_numpy(), X.rows()]
    first, *others = (bpnn.BPRegressor(4, max_iter=5, random_state=0).fit(table, y).predict(table) for table in tables)
    for other in others:
        assert_allclose(other, first, rtol=1e-9)


@pytest.mark.filterwarnings("ignore:Some rows hold a label")
def test_an_unseen_label_is_average_and_case_does_not_count():
    colour = np.resize(["red", "blue"], 100)
    model = bpnn.BPRegressor((), solver="lbfgs").fit(pl.DataFrame({"colour": colour}), colour == "red")
    assert_allclose(
        model.predict(pl.DataFrame({"colour": ["red", " RED ", "pink", None]})), [1, 1, 0.5, 0.5], atol=1e-3
    )


def test_dates_give_trend_and_season():
    days = np.arange(1100)
    X = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    y = np.sin(2 * np.pi * days / 365.25) + days / 1000
    model = bpnn.BPRegressor(()).fit(X[:900], y[:900])
    assert_allclose(model.predict(X[900:]), y[900:], atol=1e-3)
    assert model.model_.predict({"day": datetime.date(2020, 1, 1)}) == pytest.approx(0, abs=1e-3)


@both_kinds
def test_several_targets_of_different_scales(mixed, options):
    X, y = mixed
    Y = np.c_[1e6 * y, 1e9 + 1e-3 * (X["far"] - 1e9)]
    assert bpnn.BPRegressor(random_state=0, **options).fit(X, Y).score(X, Y) > 0.97


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": ["abc"]}, "'x' held numbers in training, but now has 'abc'"),
        ({"x": [np.inf]}, "'x' has infinity"),
        ({"x": None}, "no column 'x'"),
    ],
)
def test_bad_new_rows_are_named(mixed, change, message):
    model = bpnn.BPRegressor(2, max_iter=1).fit(*mixed).model_
    row = {name: value for name, value in (mixed[0][:1].to_dict(as_series=False) | change).items() if value}
    with pytest.raises(bpnn.BpnnError, match=message):
        model.predict(row)


def test_new_frames_are_cleaned_as_the_training_frame_was():
    x = np.random.default_rng(0).normal(size=60)
    frame = pl.DataFrame({"x": np.where(x > 1, -9999, x), "dose": [f"{k % 7} mg" for k in range(60)], "y": x})
    model = bpnn.fit(frame, hidden=2)
    assert model.predict({"x": -9999, "dose": "3 mg"}) == model.predict([[np.nan, 3]])


def test_booleans_and_their_words_are_one(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=60), "vip": rng.random(60) < 0.5})
    (table := frame.assign(y=frame.x + 5 * frame.vip)).to_csv(path := tmp_path / "t.csv", index=False)
    for model in (bpnn.fit(path, hidden=()), bpnn.BPRegressor(()).fit(frame, table.y).model_):
        for rows in (frame, path):
            assert_allclose(model.predict(rows), table.y, atol=0.01)


def test_a_frame_and_a_file_agree_on_labels(tmp_path):
    labels = ["AA", "Aa", "aa"] * 20
    pl.DataFrame({"gene": labels, "y": np.resize([1.5, 5.5, 9.5], 60)}).write_csv(tmp_path / "t.csv")
    model = bpnn.fit(tmp_path / "t.csv", hidden=2, task="regression")
    new = pl.DataFrame({"gene": ["Aa ", " aa"]})
    new.write_csv(tmp_path / "new.csv")
    assert model.predict(new) == pytest.approx([5.5, 9.5], abs=0.1)
    assert model.predict(tmp_path / "new.csv") == pytest.approx([5.5, 9.5], abs=0.1)


def test_a_column_that_was_empty_in_training_moves_nothing():
    X = np.c_[np.arange(40.0), np.full(40, np.nan)]
    model = bpnn.BPRegressor(3, random_state=0).fit(X, np.sqrt(X[:, 0]))
    assert model.predict([[7, 1000]]) == model.predict([[7, np.nan]])
