"""Telling series apart."""

import itertools

import numpy as np
import pandas as pd
import pytest
from drawn_series import panel_of, shops
from numpy.testing import assert_allclose, assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("one_origin")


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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: (table.assign(shop=table.shop.where(table.index != 3)), None), "belongs to no series"),
        (lambda table: (pd.concat([table, table[:1]]), None), "Rows 1 and 61 have the same time"),
        (lambda table: (table, {"shop": ["s9"], "promo": [1]}), "'s9'"),
        (lambda table: (table, {"shop": ["s0"], "promo": [1]}), r"promo \(s1\)"),
    ],
)
def test_rows_that_fit_no_series_are_refused(change, message):
    table, future = change(shops(2, 30))
    with pytest.raises(bpnn.BpnnError, match=message):
        bpnn.forecast(table, "sales", 1, group="shop", future=future)


@pytest.mark.parametrize("seed", range(5))
def test_a_row_entered_twice_is_blamed_with_its_twin(seed):
    table = shops(3, 30, seed)
    row = np.random.default_rng(seed).integers(90)
    twin = table[row : row + 1].assign(promo=1 - table.promo[row])
    with pytest.raises(bpnn.BpnnError, match=f"Rows {row + 1} and 91 .* '{table.shop[row]}'"):
        panel_of(pd.concat([table, twin]))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("order", ["shop", "step"])
def test_shops_without_dates_are_told_apart(seed, order):
    sales = np.random.default_rng(seed).lognormal(np.log([[300], [1200], [3000]]), 0.1, (3, 24))
    table = pd.DataFrame({"shop": np.repeat(["a", "b", "c"], 24), "step": np.tile(range(24), 3), "y": sales.ravel()})
    panel = panel_of(table.sort_values(order, kind="stable").drop(columns="step"))
    assert_array_equal(panel.targets["y"], sales)


def test_blocks_that_may_be_stages_are_asked_about():
    table = pd.DataFrame({"crew": np.repeat(["a", "b"], [20, 30]), "y": np.sin(np.arange(50))})
    with pytest.raises(bpnn.BpnnError, match=r"'crew'.*--group.*--time rows"):
        panel_of(table)
    assert panel_of(table, time="rows").targets["y"].shape == (1, 50)
    assert panel_of(table, group="crew").targets["y"].shape == (2, 30)


def test_weekdays_and_switches_name_no_series():
    weekdays = np.resize(["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"], 70)
    switch = np.repeat([0, 1], 35)
    table = pd.DataFrame({"name": weekdays, "switch": switch, "y": np.arange(70) % 7 + 50.0 * switch})
    assert len(panel_of(table).groups) == 1
