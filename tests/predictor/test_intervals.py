"""New rows that lack inputs, or hold labels that training never saw."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import bpnn

FLAG = "outside_training_range"


def table(seed, rows):
    """a, b and c move together, and `idle` does nothing."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=rows) + 0.3 * rng.normal(size=(3, rows))
    kind = rng.choice(["p", "q", "r"], rows)
    y = a + b + c + 3 * (kind == "p") + rng.normal(0, 0.3, rows)
    return pl.DataFrame({"a": a, "b": b, "c": c, "idle": rng.uniform(size=rows), "kind": kind, "y": y})


def without(frame, names):
    return frame.with_columns(pl.lit(None, frame[name].dtype).alias(name) for name in names)


@pytest.fixture(scope="module", params=[{"hidden": 3}, {"effort": "fast"}], ids=["one network", "ensemble"])
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("gaps") / "m.bpnn"
    bpnn.fit(table(0, 500), **request.param).save(path)
    return bpnn.load(path)


@pytest.mark.parametrize("names", [["a", "b"], ["a", "b", "c"], ["kind"], ["a", "b", "c", "kind"]], ids="+".join)
def test_a_row_without_main_inputs_is_flagged_and_its_interval_covers(model, names):
    new = table(1, 2000)
    full = model.predictions(new)
    lacking = model.predictions(without(new, names))
    assert all(set(names) <= set(flag.split(", ")) for flag in lacking[FLAG])
    assert (lacking["y_high"] - lacking["y_low"] > full["y_high"] - full["y_low"]).all()
    assert 0.85 < new["y"].is_between(lacking["y_low"], lacking["y_high"]).mean() < 0.995


def test_a_missing_input_does_not_pass_for_its_quiet_centre():
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    y = x + noise * (0.05 + 2 * abs(x))
    model = bpnn.BPRegressor((), calibrate=True, random_state=0).fit(x[:, None], y)
    low, high = model.predict_interval([[np.nan]])
    assert np.mean((low < y) & (y < high)) > 0.85


def test_an_idle_input_is_not_missed(model):
    new = table(0, 500)
    full = model.predictions(new)
    lacking = model.predictions(without(new, ["idle"]))
    assert not lacking[FLAG].str.contains("idle").any()
    assert (lacking["y_high"] - lacking["y_low"]).mean() < 1.1 * (full["y_high"] - full["y_low"]).mean()


def test_a_row_gets_the_same_interval_in_any_company(model):
    new = table(1, 3)
    rows = pl.concat([without(new[0], ["a"]), new[1], without(new[2], ["b", "kind"])])
    alone = [model.predict_interval(row)[0][0] for row in rows.iter_slices(1)]
    assert model.predict_interval(rows)[0] == pytest.approx(alone, rel=1e-5)


def test_a_classifier_flags_them_too():
    frame = table(0, 300).with_columns(y=pl.col("y") > 1)
    assert bpnn.fit(frame, hidden=2).predictions(without(frame[0], "abc"))[FLAG].to_list() == ["a, b, c"]


def test_an_unseen_label_is_flagged_though_training_had_gaps():
    frame = table(0, 300).with_columns(sex=pl.Series(["male", "female", "male", "female", None] * 60))
    new = frame[[0] * 4].with_columns(sex=pl.Series(["M", "F", None, "MALE"]))
    assert bpnn.fit(frame, "y", hidden=2).predictions(new)[FLAG].to_list() == ["sex", "sex", None, None]


def test_a_column_that_was_empty_may_hold_text():
    X = pd.DataFrame({"x": np.arange(30.0), "remark": np.nan, "zero": [0, np.nan] * 15})
    model = bpnn.BPRegressor(2, random_state=0).fit(X, X.x)
    assert_array_equal(model.predict(X.assign(remark="redo")), model.predict(X))
    with pytest.raises(bpnn.BpnnError, match="zero"):
        model.predict(X.assign(zero="redo"))
