"""A compact network follows the ensemble, fits every export, and says how sure it is."""

import pickle
import shlex
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bpnn
from bpnn.data.frame import Frame
from bpnn.data.schema import Schema
from bpnn.engine.control import Control
from bpnn.export import FORMATS
from bpnn.export.lowering import lower
from bpnn.fitting import distillation
from bpnn.fitting.distillation import rows_near
from bpnn.fitting.features import encode_inputs, standardised

QUICK = {"compact": True, "effort": "fast", "random_state": 0, "n_jobs": 1}


def table(rows, seed=0):
    """With a label, gaps and a date, each of which moves y."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(2, rows))
    kind = rng.choice(["p", "q", "r"], rows)
    days = rng.integers(1000, size=rows)
    is_gap = rng.random(rows) < 0.2
    y = np.sin(2 * a) + np.where(is_gap, 2, b) + 2 * (kind == "q") + np.sin(2 * np.pi * days / 365.25)
    columns = {"a": a, "b": np.where(is_gap, np.nan, b), "kind": kind}
    columns["day"] = [date(2020, 1, 1) + timedelta(day) for day in days.tolist()]
    return pl.DataFrame(columns), y + rng.normal(0, 0.3, rows)


def assert_fits_every_export(model):
    program = lower(model.predictor, model.hints(), "model")
    assert all(entry.holds(weights=program.size, cells=program.cells) for entry in FORMATS.values())


def test_it_is_nearly_as_good_as_the_ensemble_and_its_intervals_cover():
    X, y = table(500)
    new_X, new_y = table(3000, seed=1)
    student = bpnn.BPRegressor(**QUICK).fit(X, y)
    teacher = bpnn.BPRegressor(**QUICK | {"compact": False}).fit(X, y)
    assert np.std(student.predict(new_X) - new_y) < 1.05 * np.std(teacher.predict(new_X) - new_y)
    low, high = student.predict_interval(new_X, 0.9)
    assert 0.87 < np.mean((low <= new_y) & (new_y <= high)) < 0.97
    assert_fits_every_export(student.model_)


def test_the_intervals_of_a_poor_student_widen_and_a_warning_says_so(monkeypatch):
    monkeypatch.setattr(distillation, "SIZES", [()])
    with pytest.warns(bpnn.BpnnWarning, match="came close"):
        student = bpnn.BPRegressor(**QUICK).fit(*table(500))
    new_X, new_y = table(3000, seed=1)
    low, high = student.predict_interval(new_X, 0.9)
    assert 0.86 < np.mean((low <= new_y) & (new_y <= high)) < 0.97


@pytest.mark.parametrize("cuts", [[1], [0, 2]])
def test_classes_get_the_ensembles_probabilities(cuts):
    X, y = table(400)
    new_X, _ = table(500, seed=1)
    student = bpnn.BPClassifier(**QUICK).fit(X, np.digitize(y, cuts))
    teacher = bpnn.BPClassifier(**QUICK | {"compact": False}).fit(X, np.digitize(y, cuts))
    assert abs(student.predict_proba(new_X) - teacher.predict_proba(new_X)).mean() < 0.05
    assert_fits_every_export(student.model_)


def test_a_line_needs_no_hidden_layer_and_keeps_its_link_and_limits():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = np.exp(X @ [1, -0.5, 0] + rng.normal(0, 0.2, 200))
    model = bpnn.BPRegressor(link="log", limits=(0, 100), **QUICK).fit(X, y)
    (weights,) = model.coefs_
    assert weights[:, 0] == pytest.approx([1, -0.5, 0], abs=0.06)
    assert model.predict([[9, -9, 0]]) == 100


def test_many_inputs_get_few_units(monkeypatch):
    monkeypatch.setattr(distillation, "SIZES", distillation.SIZES[-1:])
    monkeypatch.setattr(distillation, "FEWEST_MADE_UP_ROWS", 500)
    X = np.random.default_rng(0).normal(size=(60, 300))
    assert_fits_every_export(bpnn.fit(pl.DataFrame(X), test=0.2, **QUICK))


def test_it_says_so_where_the_inputs_alone_are_too_many():
    rng = np.random.default_rng(0)
    codes = rng.integers(120, size=600)
    X = pl.DataFrame({"shop": [f"shop {code}" for code in codes], "a": rng.normal(size=600)})
    with pytest.warns(bpnn.BpnnWarning, match="inputs alone"):
        model = bpnn.BPRegressor(**QUICK).fit(X, X["a"] + codes % 3)
    with pytest.raises(bpnn.BpnnError, match=r"inputs alone.*xlsx"):
        model.export("latex")


def test_made_up_rows_are_new_and_yet_could_be_real():
    frame = Frame.of(table(200)[0])
    schema = Schema.learn(frame)
    raw = schema.raw(frame)
    features, _ = encode_inputs(schema, raw, standardised(schema, raw, None), Y=raw[:, :1], folds=[], dtype=float)
    rows = rows_near(schema, features, raw, 4000, np.random.default_rng(0))
    assert not schema.outside(rows).any()
    assert set(rows[:, 2]) == {0, 1, 2}
    assert np.isnan(rows).mean(axis=0) == pytest.approx(np.isnan(raw).mean(axis=0), abs=0.03)
    assert 0.3 < np.isin(rows[:, 3], raw[:, 3]).mean() < 0.7


def test_made_up_spectra_stay_smooth():
    rng = np.random.default_rng(0)
    raw = rng.normal(size=(40, 3)) @ np.sin(np.outer([1, 2, 3], np.linspace(1, 2, 100)))
    schema = Schema.learn(Frame(raw))
    features, _ = encode_inputs(schema, raw, standardised(schema, raw, None), Y=raw[:, :1], folds=[], dtype=float)
    rows = rows_near(schema, features, raw, 400, rng)
    assert np.diff(rows).std() < 0.1 * rows.std()


def test_no_row_is_saved():
    X, y = table(200)
    model = bpnn.BPRegressor(**QUICK).fit(X, y)
    inner = np.sort(X["a"].to_numpy())[1:-1]  # a column's range is kept
    saved = pickle.dumps(model)
    assert not any(value.tobytes() in saved for value in [*inner, *y])


def test_an_interrupted_lesson_leaves_the_ensemble(monkeypatch):
    train = distillation.train_to_imitate

    def interrupted(net, samples, options, control: Control):
        control.stop()
        return train(net, samples, options, control)

    monkeypatch.setattr(distillation, "train_to_imitate", interrupted)
    X, y = table(250)
    model = bpnn.fit(X.drop("day").with_columns(y=y), **QUICK)
    assert model.predictor.is_ensemble
    assert model.scores["test"]["y"]["r2"] > 0.5


@pytest.mark.parametrize("testing", [[], ["--cv", "2"]])
def test_the_refused_export_gives_a_command_that_works(cli, monkeypatch, testing):
    X, y = table(400)
    X.with_columns(y=y).write_csv("my table.csv")
    words = ["train", "my table.csv", "--ignore", "day", "--effort", "fast", "--out", "m.bpnn", "--json", *testing]
    monkeypatch.setattr("sys.argv", ["bpnn", *words])
    ensemble = cli(*words)
    refusal = cli("export", "m.bpnn", "--to", "latex", status=2)
    advised = shlex.split(refusal[refusal.index("bpnn train") :])[1:]
    assert advised == [*words, "--compact"]

    facts = cli(*advised)
    assert facts["ensemble"]["test"]["y"]["rmse"] == ensemble["scores"]["test"]["y"]["rmse"]
    assert facts["scores"]["test"]["y"]["rmse"] != ensemble["scores"]["test"]["y"]["rmse"]
    assert cli("inspect", "m.bpnn", "--json")["ensemble"] == facts["ensemble"]
    assert "ensemble test" in cli("inspect", "m.bpnn")
    assert "ensemble test" in Path("m.html").read_text("utf-8")
    for to in ("latex", "xlsx"):
        cli("export", "m.bpnn", "--to", to)


def test_it_is_refused_where_there_is_no_ensemble(cli):
    X, y = table(50)
    with pytest.raises(bpnn.BpnnError, match="cannot go with hidden"):
        bpnn.BPRegressor(5, compact=True).fit(X, y)
    with pytest.raises(bpnn.BpnnError, match="validation rows"):
        bpnn.BPRegressor(compact=True).fit(X, y, validation=(X, y))
    with pytest.raises(bpnn.BpnnError, match="partial_fit"):
        bpnn.BPRegressor(compact=True).partial_fit(X, y)
    pytest.importorskip("dask")
    Path("parts").mkdir()
    X.with_columns(y=y).write_parquet("parts/0.parquet")
    assert "not offered on partitions" in cli("train", "parts", "--compact", status=2)
