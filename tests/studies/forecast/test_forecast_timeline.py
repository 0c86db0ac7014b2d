"""The grid in time, and how it goes on."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from drawn_series import CLOCKS, START, panel_of
from numpy.testing import assert_allclose, assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


@pytest.mark.parametrize(
    ("start", "step", "expected"),
    [
        ("2020-01-01", "B", "2020-02-12"),
        ("2020-01-31", "ME", "2022-07-31"),
        ("2020-01-01", "QS", "2027-07"),
        ("2020-01-01", "15min", "2020-01-01 07:30:00"),
        ("1990-01-01", "YS", "2020"),
    ],
)
def test_calendars(start, step, expected):
    result = bpnn.forecast(
        pd.DataFrame({"when": pd.date_range(start, periods=30, freq=step), "y": 5.0 + 2 * np.arange(30)}), horizon=3
    )
    assert result.times[0] == expected
    assert_allclose(result.values, [65, 67, 69], atol=0.05)


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (pd.date_range(START, periods=30, freq="100ms"), ["2021-06-01 00:00:03.000000", "2021-06-01 00:00:03.100000"]),
        (pd.date_range(START, periods=30, freq="800ms"), ["2021-06-01 00:00:24.000000", "2021-06-01 00:00:24.800000"]),
        ([f"10:00:{step / 4:05.2f}" for step in range(30)], ["10:00:07.500000", "10:00:07.750000"]),
        (np.arange(30) * 1e-12, [3e-11, 3.1e-11]),
    ],
)
def test_steps_shorter_than_a_second(times, expected):
    result = bpnn.forecast(pd.DataFrame({"time": times, "y": np.arange(30.0)}), horizon=2)
    assert result.times == expected
    assert_allclose(result.values, [30, 31], atol=0.05)


@pytest.mark.parametrize(
    ("start", "zone", "first_time", "offset"),
    [
        ("2021-10-26", "Europe/Berlin", "2021-11-01 23:00:00", "+01:00"),
        ("2021-03-10", "America/New_York", "2021-03-17 01:00:00", "-04:00"),
    ],
)
@pytest.mark.parametrize("form", ["local text", "text with offsets", "pandas", "polars"])
def test_a_change_of_the_clocks(tmp_path, start, zone, first_time, offset, form):
    times = pd.date_range(start, periods=24 * 7, freq="h", tz=zone)
    table = pd.DataFrame({"time": times, "y": 10 + np.cos(times.hour * np.pi / 12)})
    if form == "polars":
        moments = pl.Series(times.tz_convert(None).to_numpy()).dt.convert_time_zone(zone)
        table = pl.DataFrame({"time": moments, "y": table.y.to_numpy()})
    elif form != "pandas":
        table.assign(time=times.tz_localize(None) if form == "local text" else times).to_csv(
            table := tmp_path / "t.csv", index=False
        )
    result = bpnn.forecast(table, horizon=6, lags=2, hidden=0)
    assert result.times[0] == first_time + ("" if form == "local text" else offset)
    assert_allclose(result.values, 10 + np.cos((int(first_time[11:13]) + np.arange(6)) * np.pi / 12), atol=0.05)


@pytest.mark.parametrize(("steps", "times"), [(23, ["23:00:00", "00:00:00"]), (62, ["14:00:00", "15:00:00"])])
def test_times_of_day_get_no_dates(cli, steps, times):
    pd.DataFrame({"time": [f"{k % 24}:00" for k in range(steps)], "y": np.arange(steps)}).to_csv("t.csv", index=False)
    result = cli("forecast", "t.csv", "--horizon", 2, "--json")
    assert result["times"] == times
    assert_allclose(result["forecast"], [steps, steps + 1], atol=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_scattered_dates_lie_on_the_grid_that_fits_them_all(seed):
    rng = np.random.default_rng(seed)
    step = rng.choice([1, 1, 2, 7])
    places = np.flatnonzero(rng.random(300) < rng.uniform(0.1, 0.5))
    table = pd.DataFrame({"date": CLOCKS["days"](step * places), "y": 1.0 + places})
    y = panel_of(table, absent="zero").targets["y"][0]
    assert_array_equal(np.flatnonzero(y), places - places[0])


def test_a_late_row_or_a_restart_makes_no_finer_grid():
    weeks = 7 * np.arange(30) + (np.arange(30) == 11)
    assert panel_of(pd.DataFrame({"date": CLOCKS["days"](weeks), "y": weeks})).now == 30
    minutes = 10 * np.arange(30) + 4 * (np.arange(30) > 11)
    assert panel_of(pd.DataFrame({"time": START + pd.to_timedelta(minutes, "min"), "y": minutes})).now == 30


@pytest.mark.parametrize(
    ("zone", "end", "step"),
    [
        ("Asia/Shanghai", "2023-05-09 23:00", "h"),
        ("America/Sao_Paulo", "2018-02-20 12:00", "h"),
        ("America/Sao_Paulo", "2018-02-17 20:00", "h"),
        ("Europe/Berlin", "2023-03-25 22:00", "h"),
        ("Australia/Lord_Howe", "2023-04-01 23:00", "30min"),
    ],
)
def test_times_in_a_zone_go_on_as_its_clocks_will(tmp_path, zone, end, step):
    times = pd.date_range(end=end, periods=120, freq=step, tz=zone)
    later = pd.date_range(times[-1], periods=9, freq=step)[1:]
    table = pd.DataFrame({"time": times, "y": np.cos(times.hour * np.pi / 12)})
    table.to_parquet(tmp_path / "t.parquet")
    result = bpnn.forecast(tmp_path / "t.parquet", horizon=8, lags=2, hidden=0)
    assert result.times == [str(time) for time in later]
    assert_allclose(result.values, np.cos(later.hour * np.pi / 12), atol=0.1)


def test_months_in_a_zone_stay_months(tmp_path):
    months = pd.date_range("2021-01-01", periods=24, freq="MS", tz="Europe/Berlin")
    pd.DataFrame({"month": months, "y": np.arange(24.0)}).to_parquet(tmp_path / "t.parquet")
    assert panel_of(tmp_path / "t.parquet").upcoming.times == ["2023-01"]


def test_drivers_are_known_ahead_across_a_change_of_the_clocks():
    times = pd.date_range(end="2023-03-26 06:00", periods=48, freq="h", tz="Europe/Berlin")
    price = np.random.default_rng(0).normal(size=48)
    table = pd.DataFrame({"time": times, "price": price, "y": 3 * price})
    future = table[40:].assign(time=times[40:].tz_convert("UTC"))
    result = bpnn.forecast(table[:40], horizon=8, future=future, season=0, lags=1, hidden=0)
    assert_allclose(result.values, table.y[40:], atol=0.1)
