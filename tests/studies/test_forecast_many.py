"""Many series in one table, several seasons, clocks as they are kept, and steps that stay zero."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.engine.kernels.smoothing import RULE, smooth
from bpnn.report.charts import Chart
from bpnn.studies.forecast.zeros import find_closed

WEEK = np.array([1.0, 0.8, 0.9, 1.1, 1.4, 1.8, 0.6])


def shops(count, days, seed=0):
    """Sales that share a week and a response to promotions."""
    rng = np.random.default_rng(seed)
    promo = rng.random((count, days)) < 0.1
    mean = rng.uniform(20, 200, (count, 1)) * np.resize(WEEK, days) * (1 + 0.5 * promo)
    columns = {
        "shop": np.repeat([f"s{k}" for k in range(count)], days),
        "date": np.tile(pd.date_range("2024-01-01", periods=days), count),
        "promo": promo.ravel().astype(int),
        "sales": (mean * rng.lognormal(0, 0.1, mean.shape)).ravel(),
    }
    return pd.DataFrame(columns)


def test_smoothing_follows_its_equations_by_hand():
    # The miss is 14 − (10 + 1) = 3. So the level is 12.5, the slope 1 + 0.6, and the first phase gains 0.75.
    rules = np.array([(0.5, 0.4, 0.5, 0.5, 0.0, 2.0, 2)], RULE)
    errors, forecasts = np.empty(1), np.zeros((1, 2))
    smooth[np.dtype(float)](np.array([14.0]), 10.0, rules, np.ones(1), np.array([1]), np.empty(2), errors, forecasts)
    assert errors[0] == pytest.approx(9)
    assert_allclose(forecasts[0], [12.5 + 0.8, 12.5 + 0.8 + 0.4 + 0.75])


def test_series_are_found_and_each_gets_its_rows_and_scores(cli):
    table = shops(3, 70).drop(columns="promo").replace({"s0": "007", "s1": "012", "s2": "100"})
    table[["sales", "date", "shop"]].sample(frac=1, random_state=0).to_csv("t.csv", index=False)
    result = cli("forecast", "t.csv", "--horizon", 7, "--json", "--out", "next.csv")
    rows = pd.read_csv("next.csv", dtype={"shop": str})
    assert set(zip(rows.shop, rows.date, strict=True)) == set(
        itertools.product(["007", "012", "100"], [f"2024-03-{day}" for day in range(11, 18)])
    )
    assert (result["series"], result["times"]) == (rows.shop.tolist(), rows.date.tolist())
    for shop, own in rows.groupby("shop"):
        usual = table[table.shop == shop].sales.to_numpy().reshape(-1, 7).mean(axis=0)
        assert_allclose(own.sales_predicted, usual, rtol=0.2)
        assert_allclose(own.sales_test_mae, result["series_scores"][shop]["sales"]["bpnn"]["mae"])


@pytest.mark.parametrize(
    ("columns", "names", "first_time"),
    [
        ({"district": ["a", "b"], "year": [2020, 2021], "month": range(1, 13)}, ["district"], "2022-01"),
        ({"country": ["a", "b"], "year": range(2000, 2012)}, ["country"], 2012),
        ({"store": [1, 2], "item": ["x", "y"], "week": range(1, 13)}, ["item", "store"], 13),
        ({"year": range(2010, 2016), "quarter": [1, 2, 3, 4]}, [], 25),
    ],
)
def test_what_tells_the_series_apart(columns, names, first_time):
    table = pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))
    result = bpnn.forecast(table.assign(y=np.sin(table.index)), horizon=1)
    assert result.groups.names.columns == names
    assert result.times[0] == first_time


def test_a_new_shop_borrows_the_week_and_the_promotions_from_the_rest():
    table = shops(25, 127)
    is_future = table.date > "2024-04-29"
    known = table.assign(sales=table.sales.where(~is_future))[(table.shop != "s0") | (table.date > "2024-04-19")]
    truth = table[is_future].sales.to_numpy()
    together = bpnn.forecast(known, horizon=7)
    alone = bpnn.forecast(known[known.shop == "s0"].drop(columns="shop"), horizon=7)
    assert abs(together.values - truth)[:7].mean() < 0.8 * abs(alone.values - truth[:7]).mean()
    assert np.mean(abs(together.values / truth - 1)) < 0.11  # the noise alone gives 0.08
    assert 0.82 < np.mean((together.low <= truth) & (truth <= together.high)) < 0.97


@pytest.mark.parametrize("count", [1, 4, 25])
def test_the_test_sees_no_later_row_of_any_series(count):
    table = shops(count, 90).assign(visits=lambda rows: rows.sales.shift(1)).drop([40, 80])
    spoiled = table.copy()
    spoiled.loc[spoiled.date >= "2024-03-24", ["sales", "visits", "promo"]] *= -3
    clean, other = (bpnn.forecast(rows, "sales", 7).outlooks["sales"].trial for rows in (table, spoiled))
    assert_array_equal(clean.values, other.values)
    # And it is the forecast of a file that ends there.
    assert_array_equal(clean.values.ravel(), bpnn.forecast(table[table.date < "2024-03-24"], "sales", 7).values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: (table.assign(shop=table.shop.where(table.index != 3)), None), "belong to no series"),
        (lambda table: (pd.concat([table, table[:1]]), None), "Rows 1 and 61 have the same time"),
        (lambda table: (table, {"shop": ["s9"], "promo": [1]}), "'s9'"),
        (lambda table: (table, {"shop": ["s0"], "promo": [1]}), r"promo \(s1\)"),
    ],
)
def test_rows_that_fit_no_series_are_refused(change, message):
    table, future = change(shops(2, 30))
    with pytest.raises(bpnn.BpnnError, match=message):
        bpnn.forecast(table, "sales", 1, group="shop", future=future)


def test_known_drivers_give_the_load_on_a_holiday():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=24 * 50, freq="h")
    heat = 15 + np.repeat(rng.normal(0, 6, 50), 24) + 4 * np.sin(np.arange(len(times)) * np.pi / 12)
    holiday = np.isin(times.dayofyear, [3, 12, 17, 25, 32, 44, 50])
    is_working = ~holiday & (times.dayofweek < 5) & (times.hour > 7) & (times.hour < 18)
    load = 300 + 150 * is_working + (heat - 16) ** 2
    table = pd.DataFrame({"time": times, "heat": heat, "holiday": holiday, "load": load + rng.normal(0, 5, len(load))})
    result = bpnn.forecast(table[:-24], horizon=24, future=table[-24:].drop(columns="load"))
    assert abs(result.values - load[-24:]).mean() < 12  # taken for a working day, it would be missed by 62


@pytest.mark.parametrize("season", [None, "24,168", (168, 24)])
def test_a_day_and_a_week_are_both_followed(season):
    steps = np.arange(24 * 30)
    y = 50 + 10 * np.sin(steps * np.pi / 12) - 20 * (steps // 24 % 7 == 1)
    noisy = y + np.random.default_rng(0).normal(0, 1, len(y))
    assert abs(bpnn.forecast(noisy[:-48], horizon=48, season=season).values - y[-48:]).mean() < 1.2


@pytest.mark.parametrize("season", ["24;168", -1, 2.5, "2,3,4,5", 21])
def test_a_season_that_makes_no_sense_is_refused(season):
    with pytest.raises(bpnn.BpnnError, match="season"):
        bpnn.forecast(np.arange(40.0), season=season)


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


def test_closed_sundays_stay_zero_or_stay_out():
    table = shops(1, 84)[["date", "sales"]]
    is_sunday = table.date.dt.dayofweek == 6
    zeros = bpnn.forecast(table.assign(sales=table.sales.where(~is_sunday, 0)), horizon=7)
    assert [zeros.values[6], zeros.low[6], zeros.high[6]] == [0, 0, 0]
    without = bpnn.forecast(table[~is_sunday], horizon=7)
    assert without.times[5:] == ["2024-03-30", "2024-04-01"]
    assert_allclose(without.values[:6], zeros.values[:6], rtol=0.1)


def test_one_shop_with_no_sunday_rows_is_shut_then():
    table = shops(5, 49)
    table = table[(table.shop != "s1") | (table.date.dt.dayofweek != 6)]
    result = bpnn.forecast(table.assign(sales=table.sales.where(table.date < "2024-02-12")), horizon=7)
    assert np.flatnonzero(result.high == 0).tolist() == [13]


def test_days_that_a_list_of_sales_omits_count_as_zero():
    days = pd.date_range("2024-01-01", periods=100)
    table = pd.DataFrame({"date": days, "sold": [1, *np.random.default_rng(0).poisson(1, 98), 2]})
    assert_array_equal(bpnn.forecast(table[table.sold > 0]).values, bpnn.forecast(table).values)
    spoiled = table.assign(sold=table.sold.where(table.index < 99, 0.5))[table.sold > 0]
    trials = [bpnn.forecast(rows).outlooks["sold"].trial.values for rows in (spoiled, table)]
    assert_array_equal(*trials)
    large = table.assign(sold=table.sold + 50)[table.sold > 0]
    assert bpnn.forecast(large).low.min() > 45


def test_the_sun_gives_nothing_at_night():
    rng = np.random.default_rng(0)
    sun = np.maximum(0, -np.cos(np.arange(24) * np.pi / 12)).round(6)
    result = bpnn.forecast((rng.uniform(50, 100, (14, 1)) * sun).ravel(), horizon=24)
    assert_array_equal(result.high == 0, sun == 0)
    assert_array_equal(result.values > 0, sun > 0)


def test_a_flag_explains_zeros_but_scattered_ones_close_nothing():
    rng = np.random.default_rng(0)
    is_open = (rng.random(200) > 0.1).astype(float)
    assert_array_equal(find_closed(is_open[:150] * 7, is_open[:, None], (7,)), is_open == 0)
    closures = [find_closed(rng.poisson(0.5, 150) * 1.0, np.empty((157, 0)), (7,))[150:].any() for _ in range(100)]
    assert np.mean(closures) < 0.1


@given(st.lists(st.sampled_from([0.0, 0.0, 3.0, np.nan]), min_size=8, max_size=60))
def test_no_step_with_sales_is_ever_closed(y):
    closed = find_closed(np.array(y), np.empty((len(y) + 3, 0)), (4,))
    assert not (np.array(y)[closed[: len(y)]] > 0).any()


def test_one_step_ahead_shows_its_interval_and_its_test():
    result = bpnn.forecast(np.sin(np.arange(30)) + np.arange(30) % 3, horizon=1)
    (chart,) = (block for block in result.page().blocks if isinstance(block, Chart))
    marks = {mark.name: mark for mark in chart.marks}
    assert list(marks["90% interval"].y) == [result.low[0], result.high[0]]
    assert marks["test"].style == "dots"
