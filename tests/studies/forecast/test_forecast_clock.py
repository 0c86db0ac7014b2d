"""What tells the time."""

from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
from drawn_series import CO2, panel_of
from numpy.testing import assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


def test_months_by_name_or_as_digits():
    when = pd.to_datetime(CO2.month[:48]).dt
    for columns in ({"Year": when.year, "Month": when.strftime("%b")}, {"period": when.strftime("%Y%m")}):
        assert bpnn.forecast(pd.DataFrame(columns | {"y": CO2.co2[:48]})[::-1], horizon=1).times == ["1969-01"]


@pytest.mark.parametrize(
    ("name", "values", "first_time"),
    [
        ("x", np.arange(101, 141), 141),
        ("x", np.delete(np.arange(0, 20.5, 0.5), 7), 20.5),
        ("id", np.arange(101, 141), 41),
        ("x", np.arange(40) ** 2, 41),
    ],
)
def test_a_counter_is_the_clock_whatever_its_name(name, values, first_time):
    frame = pd.DataFrame({name: values, "y": np.sin(np.arange(40))})
    assert bpnn.forecast(frame, "y", 2, lags=2, hidden=0).times[0] == first_time


@pytest.mark.parametrize(("day", "is_a_change"), [("2018-02-17", True), ("2018-10-10", False)])
def test_the_database_says_which_local_hours_may_come_twice(day, is_a_change):
    times = pd.date_range(day, periods=48, freq="h")
    table = pd.DataFrame({"time": times.insert(23, times[23]), "y": np.arange(49.0)})
    with nullcontext() if is_a_change else pytest.raises(bpnn.BpnnError, match="same time"):
        assert panel_of(table).targets["y"][0, 23] == 23.5


@pytest.mark.parametrize("form", ["%Y.%m", "%Y-%m", "%Y%m", "%m/%d/%Y", "%b %Y", "%Y年%m月"])
def test_months_down_or_across(tmp_path, form):
    headings = pd.date_range("2021-01-01", periods=22, freq="MS").strftime(form)
    sales = np.random.default_rng(0).integers(10, 99, (3, 22))
    across = pd.DataFrame(sales, pd.Index(["a", "b", "c"], name="shop"), headings)
    across.assign(total=sales.sum(axis=1)).to_csv(tmp_path / "across.csv")
    across.rename_axis(columns="month").stack().rename("value").to_csv(tmp_path / "down.csv")
    for name in ("across", "down"):
        result = bpnn.forecast(tmp_path / f"{name}.csv", horizon=1, lags=1, hidden=0, dates="mdy")
        assert_array_equal(result.outlooks["value"].past, sales)
        assert (result.series, result.times) == (["a", "b", "c"], 3 * ["2022-11"])
        assert not any("Drivers" in str(note) for note in result.notes)


def test_a_row_for_each_year_and_a_column_for_each_month():
    sales = np.arange(36.0).reshape(3, 12)
    sales[2, 9:] = np.nan
    table = pd.DataFrame(sales, columns=pd.date_range("2021", periods=12, freq="MS").strftime("%b"))
    result = bpnn.forecast(table.assign(Year=[2021, 2022, 2023]), "sales", 1)
    assert_array_equal(result.outlooks["sales"].past, [np.arange(33)])
    assert result.times == ["2023-10"]
