"""The test on the last steps, and its verdict."""

import numpy as np
import pytest
from drawn_series import CO2, daily, monthly, shops
from numpy.testing import assert_array_equal

import bpnn
from bpnn.studies.forecast.holdout import Holdout


def test_the_test_forecast_sees_nothing_of_its_own_rows(one_origin):
    frame = CO2[:150].assign(driver=np.sin(np.arange(150)))
    spoiled = frame.copy()
    spoiled.loc[138:, ["co2", "driver"]] *= 3
    assert_array_equal(*(bpnn.forecast(table, "co2", 12).outlooks["co2"].trial.values for table in (frame, spoiled)))


@pytest.mark.parametrize("count", [1, 4, 25])
def test_the_test_sees_no_later_row_of_any_series(one_origin, count):
    table = shops(count, 90).assign(visits=lambda rows: rows.sales.shift(1)).drop([40, 80])
    spoiled = table.copy()
    spoiled.loc[spoiled.date >= "2024-03-24", ["sales", "visits", "promo"]] *= -3
    clean, other = (bpnn.forecast(rows, "sales", 7).outlooks["sales"].trial for rows in (table, spoiled))
    assert_array_equal(clean.values, other.values)
    # And it is the forecast of a file that ends there.
    assert_array_equal(clean.values.ravel(), bpnn.forecast(table[table.date < "2024-03-24"], "sales", 7).values)


def test_a_short_horizon_is_tested_from_many_origins_that_see_nothing_later():
    y = CO2.co2[:100].to_numpy()
    options = {"horizon": 3, "lags": 2, "hidden": 0}
    outlook = bpnn.forecast(monthly(y), **options).outlooks["y"]
    alone = np.concatenate([bpnn.forecast(monthly(y[:end]), **options).values for end in range(76, 100, 3)])
    assert_array_equal(outlook.trial.forecasts["bpnn"].ravel(), alone)
    assert outlook.scores["bpnn"]["mae"] == pytest.approx(abs(alone - y[76:]).mean())
    assert outlook.scores["seasonal_naive"]["mae"] == pytest.approx(abs(y[64:88] - y[76:]).mean())


def test_last_year_stands_in_the_table_once_there_is_one(one_origin):
    y = np.random.default_rng(0).normal(size=400)
    options = {"horizon": 3, "lags": 1, "hidden": 0, "season": 0}
    months = bpnn.forecast(monthly(y[:15]), **options).outlooks["y"].scores
    assert months["seasonal_naive"]["mae"] == pytest.approx(abs(y[12:15] - y[:3]).mean())
    days = bpnn.forecast(daily(y), **options).outlooks["y"].scores
    assert days["last_year"]["mae"] == pytest.approx(abs(y[-3:] - y[-367:-364]).mean())


def test_the_verdict_is_seldom_won_by_luck_and_mostly_by_skill():
    rng = np.random.default_rng(0)
    origins = list(range(10, 34, 3))

    def wins(drift):
        """A forecast that expects a random walk to rise by 0.1 more than it does."""
        y = rng.normal(drift, 1, (1, 34)).cumsum(axis=1)
        values = y[:, np.subtract(origins, 1), None] + (drift + 0.1) * np.arange(1, 4)
        return Holdout.of(y, origins, values, {}).margin.outcome == "better"

    assert np.mean([wins(0) for _ in range(300)]) < 0.08
    assert np.mean([wins(2) for _ in range(300)]) > 0.9
