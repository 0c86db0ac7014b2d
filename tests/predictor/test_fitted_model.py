"""Rows as programs send them: with time zones, booleans, keys left out, and lazily."""

import datetime
import errno
import os
import runpy
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn

ZONES = ["Asia/Shanghai", "Europe/Berlin", "Asia/Kolkata", "America/St_Johns", "UTC"]


def hourly(zone):
    """Across a change of the clocks, with a load that follows the local hour."""
    times = pd.date_range("2024-10-20", periods=400, freq="h", tz=zone)
    return pd.DataFrame({"at": times, "load": np.sin(times.hour * np.pi / 12)})


def forms(frame):
    """The same moments, as people hand them over."""
    frame.to_csv("t.csv", index=False)
    frame.to_parquet("t.parquet")
    in_utc = frame.assign(at=frame["at"].dt.tz_convert("UTC"))
    in_utc.to_csv("utc.csv", index=False)
    records = [{"at": moment.to_pydatetime(), "load": load} for moment, load in frame.itertuples(index=False)]
    return {
        "text": "t.csv",
        "parquet": "t.parquet",
        "pandas": frame,
        "polars": pl.read_parquet("t.parquet"),
        "records": records,
        "strings": pd.read_csv("t.csv"),
        "utc": in_utc,
        "utc text": "utc.csv",
        "local clock": frame.assign(at=frame["at"].dt.tz_localize(None)),
    }


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("trained_on", ["text", "pandas", "parquet", "records"])
def test_one_moment_has_one_value(cli, zone, trained_on):
    all_forms = forms(hourly(zone))
    bpnn.fit(all_forms[trained_on], hidden=(), test=0).save("m.bpnn")
    model = bpnn.load("m.bpnn")
    model.export("python", "m.py")
    exported = runpy.run_path("m.py")["predict"]
    for name, rows in all_forms.items():
        assert_allclose(model.predict(rows), all_forms["pandas"]["load"], atol=0.01, err_msg=name)
    for rows in [*(all_forms[name] for name in ("pandas", "strings", "utc", "local clock")), pd.read_csv("utc.csv")]:
        assert_allclose(exported(rows), model.predict(rows), atol=1e-6)


@pytest.mark.parametrize("zone", ZONES)
def test_an_estimator_reads_zones_alike(cli, zone):
    all_forms = forms(hourly(zone))
    frame = all_forms["pandas"]
    model = bpnn.BPRegressor((), solver="lm", early_stopping=False).fit(frame[["at"]], frame["load"])
    for name in ("utc", "strings", "local clock"):
        assert_allclose(model.predict(all_forms[name][["at"]]), frame["load"], atol=0.01, err_msg=name)


def test_a_model_with_no_zone_takes_each_time_by_its_own_clock():
    frame = hourly("Asia/Shanghai")
    model = bpnn.fit(frame.assign(at=frame["at"].dt.tz_localize(None)), hidden=(), test=0)
    fixed = datetime.timezone(datetime.timedelta(hours=8))
    for rows in (frame, frame.assign(at=frame["at"].dt.tz_convert(fixed)), frame.astype({"at": str})):
        assert_allclose(model.predict(rows), frame["load"], atol=0.01)


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    age, smoker = rng.uniform(20, 60, 80), rng.choice(["yes", "no"], 80)
    return pl.DataFrame({"age": age, "smoker": smoker, "y": age + 100 * (smoker == "yes")})


@pytest.fixture(params=["model", "estimator"])
def model(request, people):
    if request.param == "model":
        return bpnn.fit(people, hidden=(), test=0)
    return bpnn.BPRegressor(()).fit(people.drop("y"), people["y"])


@pytest.mark.parametrize(("yes", "no"), [(True, False), ("TRUE", "false"), (1, 0), ("Y", "N")])
def test_a_boolean_stands_for_yes_or_no(model, yes, no):
    assert_allclose(model.predict([{"age": 30, "smoker": yes}, {"age": 30, "smoker": no}]), [130, 30], atol=0.1)


def test_an_unseen_label_is_warned_of(model):
    with pytest.warns(bpnn.BpnnWarning, match="never saw in smoker"):
        model.predict([{"age": 30, "smoker": "sometimes"}])


def test_a_row_needs_every_key_alone_and_among_others(model):
    whole, lacking = {"age": 30, "smoker": "no"}, {"smoker": "no", "agee": 30}
    for rows in ([lacking], [whole, lacking]):
        with pytest.raises(bpnn.BpnnError, match=r"None.*'age'"):
            model.predict(rows)
    with_gap = whole | {"age": None}
    assert model.predict([with_gap]) == model.predict([whole, with_gap])[1]


def test_a_lazy_frame_is_a_table(model, people):
    assert_allclose(model.predict(people.drop("y").lazy()), model.predict(people.drop("y")))
    assert bpnn.fit(people.lazy(), hidden=()).inputs == ["age", "smoker"]
    assert bpnn.BPRegressor(()).fit(people.drop("y").lazy(), people["y"]).n_features_in_ == 2


@pytest.mark.parametrize("ordered", [False, True])
def test_a_category_is_no_formula_in_a_csv(cli, ordered):
    labels = pd.Categorical(["=1+1", "b"] * 20, ordered=ordered)
    days = pd.date_range("2024-01-01", periods=20).repeat(2)
    pd.DataFrame({"day": days, "kind": labels, "spare": labels, "y": np.arange(40.0) % 7}).to_parquet("t.parquet")
    cli("train", "t.parquet", "--hidden", 0, "--ignore", "spare", "--no-report")
    cli("predict", "t.bpnn", "t.parquet", "--out", "a.csv")
    cli("forecast", "t.parquet", "--group", "kind", "--horizon", 2, "--out", "b.csv")
    for text in (Path("a.csv").read_text(), Path("b.csv").read_text()):
        assert text.count("=1+1") == text.count("'=1+1") > 0


@pytest.mark.parametrize("out", [[], ["--out", "m.bpnn"]])
def test_a_read_only_folder_is_found_before_training(cli, people, monkeypatch, out):
    def refuse(**_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    people.write_csv("t.csv")
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr("bpnn.cli.train.train_table", lambda *_: pytest.fail("it trained"))
    assert "Read-only" in cli("train", "t.csv", *out, status=2)


@pytest.mark.parametrize("options", [[], ["--hidden", 30, "--solver", "gd"]], ids=["ensemble", "one network"])
def test_the_terminal_says_when_time_ran_out(cli, people, options):
    people.write_csv("t.csv")
    cli("train", "t.csv", "--time-limit", 1e-4, "--no-report", *options)
    assert "cut the training short" in cli.notes
    cli("train", "t.csv", "--time-limit", 1000, "--no-report", "--test", 0, *options)
    assert "cut the training short" not in cli.notes


def test_a_clock_change_that_training_never_saw_is_pointed_out():
    def hours(day):
        times = pd.date_range(day, periods=60, freq="h", tz="Europe/Berlin")
        return pd.DataFrame({"when": times.astype(str), "load": times.hour + 0.5})

    model = bpnn.fit(hours("2024-03-05"), hidden=(), test=0)
    model.predict(hours("2024-03-12"))
    with pytest.warns(bpnn.BpnnWarning, match="If the clocks have changed"):
        model.predict(hours("2024-04-01"))


@pytest.mark.filterwarnings("ignore:Some rows hold a label")
@pytest.mark.parametrize("kind", ["Mill", "mill", "MILL ", "Mill.", "Drill", "NA", "broken", "3.0", "3", "", None])
@pytest.mark.parametrize("size", [1.5, -999, np.inf, None, "1.5", "NA"])
def test_a_row_that_skips_the_reader_is_answered_as_one_that_does_not(kind, size):
    row = {"kind": kind, "size": size}
    assert _with_odd_cells().predict(row) == _with_odd_cells().predict(pl.DataFrame([row]))


@cache
def _with_odd_cells():
    rng = np.random.default_rng(0)
    kinds = rng.choice(["Mill", "Mill", "mill", "Mill.", "Press", "3", "broken"], 90)
    sizes = np.where(np.arange(90) % 9, rng.uniform(1, 2, 90), -999)
    return bpnn.fit({"kind": kinds, "size": sizes, "y": rng.normal(size=90)}, hidden=2, solver="lm", missing="broken")
