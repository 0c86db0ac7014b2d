"""What the regression and the shared networks add to the blend."""

import numpy as np
import pandas as pd
import pytest
from drawn_series import shops

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


def test_known_drivers_give_the_load_on_a_holiday():
    rng = np.random.default_rng(0)
    times = pd.date_range("2024-01-01", periods=24 * 50, freq="h")
    heat = 15 + np.repeat(rng.normal(0, 6, 50), 24) + 4 * np.sin(np.arange(len(times)) * np.pi / 12)
    holiday = np.isin(times.day_of_year, [3, 12, 17, 25, 32, 44, 50])
    is_working = ~holiday & (times.day_of_week < 5) & (times.hour > 7) & (times.hour < 18)
    load = 300 + 150 * is_working + (heat - 16) ** 2
    table = pd.DataFrame({"time": times, "heat": heat, "holiday": holiday, "load": load + rng.normal(0, 5, len(load))})
    result = bpnn.forecast(table[:-24], horizon=24, future=table[-24:].drop(columns="load"))
    assert abs(result.values - load[-24:]).mean() < 12  # taken for a working day, it would be missed by 62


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
