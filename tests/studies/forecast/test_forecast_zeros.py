"""Steps that are surely zero, and steps that have no row."""

import numpy as np
import pandas as pd
import pytest
from drawn_series import daily, panel_of, shops
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.studies.forecast.zeros import find_closed

pytestmark = pytest.mark.usefixtures("one_origin")


def test_closed_sundays_stay_zero_or_stay_out():
    table = shops(1, 84)[["date", "sales"]]
    is_sunday = table.date.dt.day_of_week == 6
    zeros = bpnn.forecast(table.assign(sales=table.sales.where(~is_sunday, 0)), horizon=7)
    assert [zeros.values[6], zeros.low[6], zeros.high[6]] == [0, 0, 0]
    without = bpnn.forecast(table[~is_sunday], horizon=7)
    assert without.times[5:] == ["2024-03-30", "2024-04-01"]
    assert_allclose(without.values[:6], zeros.values[:6], rtol=0.1)


def test_one_shop_with_no_sunday_rows_is_shut_then():
    table = shops(5, 49)
    table = table[(table.shop != "s1") | (table.date.dt.day_of_week != 6)]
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


def summers(seed, years):
    """Daily visitors up to the end of April. The opening day moves by up to a week."""
    rng = np.random.default_rng(seed)
    days = np.arange(365 * years + 120)
    opening = rng.integers(84, 98, years + 1)[days // 365]
    return rng.poisson(200, len(days)) * ((days % 365 >= opening) & (days % 365 < 290))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("years", [1, 2, 3])
def test_zeros_that_have_ended_before_are_never_sure(seed, years):
    y = summers(seed, years)[np.random.default_rng(seed).integers(60) :] * 1.0
    for now in range(len(y) - 60, len(y) - 10, 3):
        assert not find_closed(y[:now], np.empty((len(y), 0)), (7,))[now:].any()


@pytest.mark.parametrize(("seed", "years"), [(0, 1), (1, 1), (2, 3)])
def test_a_summer_business_opens_again(untested, seed, years):
    y = summers(seed, years)
    result = bpnn.forecast(daily(y[:-40]), horizon=40)
    assert result.values[-14:].mean() == pytest.approx(200, rel=0.15)
    assert result.high[y[-40:] > 0].min() > 0


@pytest.mark.parametrize("seed", range(5))
def test_a_product_that_stopped_stays_at_zero(seed):
    y = np.append(np.random.default_rng(seed).poisson(3, 100), np.zeros(30))
    assert find_closed(y, np.empty((137, 0)), (7,))[130:].all()


@pytest.mark.parametrize("seed", range(10))
def test_absent_days_that_change_the_answer_are_asked_about(seed):
    rng = np.random.default_rng(seed)
    sold = (rng.random(300) < rng.uniform(0.15, 0.7)) * rng.lognormal(1, 0.5, 300)
    sold = np.trim_zeros(np.ceil(sold) + 1 * (sold > 0) if seed % 2 else sold)
    table = daily(sold)[sold > 0]
    with pytest.raises(bpnn.BpnnError, match="--absent zero or --absent gap"):
        panel_of(table)
    assert_array_equal(panel_of(table, absent="zero").targets["y"][0], sold)
    assert np.nanmean(panel_of(table, absent="gap").targets["y"]) == pytest.approx(table.y.mean())


def test_a_few_absent_days_are_gaps_and_so_are_any_beside_written_zeros():
    table = daily(np.random.default_rng(0).lognormal(0, 1, 100).round() * 1.5)
    assert np.isnan(panel_of(table.drop(range(10, 90, 2))).targets["y"]).sum() == 40
    assert np.isnan(panel_of(table.assign(y=table.y + 0.1).drop([5, 50, 70])).targets["y"]).sum() == 3
    assert np.isnan(panel_of(table.assign(y=table.y + 0.1).drop(range(30, 60))).targets["y"]).sum() == 30
