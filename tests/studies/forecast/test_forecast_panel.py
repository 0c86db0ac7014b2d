"""Targets and drivers on the grid."""

import numpy as np
import pandas as pd
import pytest
from drawn_series import CLOCKS, panel_of, shops
from numpy.testing import assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


@pytest.mark.parametrize(
    ("future", "message"), [({"promotion": [1, 0]}, "Did you mean 'promo'"), ({"promo": [1]}, "none for 42")]
)
def test_future_values_that_would_go_unused_are_refused(future, message):
    with pytest.raises(bpnn.BpnnError, match=message):
        bpnn.forecast({"promo": np.arange(40) % 3, "y": np.sin(np.arange(40))}, horizon=2, future=future)


def test_the_targets_in_a_future_are_not_seen():
    price = np.random.default_rng(0).normal(size=43)
    table = pd.DataFrame({"date": CLOCKS["days"](np.arange(43)), "price": price, "y": 10 + 3 * price})
    past, future = table[:40], table[40:]
    result = bpnn.forecast(past, "y", 3, future=future)
    assert result.times == ["2021-07-11", "2021-07-12", "2021-07-13"]
    assert_array_equal(result.values, bpnn.forecast(past, "y", 3, future=future.drop(columns="y")).values)
    assert bpnn.forecast(past, "y", 3, future=future[["y"]]).times == result.times


@pytest.mark.parametrize("seed", range(3))
def test_a_series_that_ended_long_ago_is_left_out_and_a_late_one_is_not(seed):
    table = shops(4, 90, seed)
    last_days = table.shop.map({"s0": "2024-01-25", "s1": "2024-03-28"}).fillna("2025-01-01")
    panel = panel_of(table[table.date <= pd.to_datetime(last_days)])
    assert panel.groups.titles == ["s1", "s2", "s3"]
    assert_array_equal(panel.targets["sales"][-1], table.sales[-90:])
    assert any("stopped long before the table ends: s0" in str(note) for note in panel.notes)


def test_the_series_that_is_left_keeps_its_times():
    table = shops(2, 60)
    panel = panel_of(table[(table.shop == "s0") == (table.date < "2024-02-01")], group="shop")
    assert (panel.groups.titles, panel.now, panel.upcoming.times) == (["s1"], 29, ["2024-03-01"])
