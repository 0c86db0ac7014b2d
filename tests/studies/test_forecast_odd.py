"""Odd clocks, tables and options. Each gives a finite forecast or a clear refusal."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import as_table
from bpnn.studies.forecast.past import Past
from bpnn.studies.forecast.panel import make_panel
from bpnn.studies.forecast.placement import RowOptions

START = pd.Timestamp("2021-06-01")
CLOCKS = {
    "count": lambda steps: steps,
    "twelfths": lambda steps: steps / 12,
    "picoseconds": lambda steps: steps * 1e-12,
    "days": lambda steps: START + pd.to_timedelta(steps, "D"),
    "hours": lambda steps: START + pd.to_timedelta(steps, "h"),
    "tenths of a second": lambda steps: START + pd.to_timedelta(100 * steps, "ms"),
}


def test_the_targets_in_a_future_are_not_seen():
    price = np.random.default_rng(0).normal(size=43)
    table = pd.DataFrame({"date": CLOCKS["days"](np.arange(43)), "price": price, "y": 10 + 3 * price})
    past, future = table[:40], table[40:]
    result = bpnn.forecast(past, "y", 3, future=future)
    assert result.times == ["2021-07-11", "2021-07-12", "2021-07-13"]
    assert_array_equal(result.values, bpnn.forecast(past, "y", 3, future=future.drop(columns="y")).values)
    assert bpnn.forecast(past, "y", 3, future=future[["y"]]).times == result.times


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


def test_a_gap_in_the_second_season_is_filled_from_the_first():
    no_drivers = np.empty((5, 0))
    series = Series(np.array([1, 2, 3, np.nan, np.nan]), no_drivers, no_drivers, seasons=(3,))
    assert series.y.tolist() == [1, 2, 3, 1, 2]


@pytest.mark.parametrize(
    ("columns", "options", "words"),
    [
        ({"time": [*range(19), 1e30]}, {}, "too uneven"),
        ({"y": 1e200 * np.sin(np.arange(20))}, {}, "'y' has infinity or a number beyond"),
        ({"x": 1e200 * np.sin(np.arange(20))}, {}, "'x' has infinity or a number beyond"),
        ({}, {"horizon": None}, "horizon"),
        ({}, {"coverage": "most"}, "coverage"),
        ({}, {"random_state": -1}, "random_state"),
    ],
)
def test_what_cannot_be_worked_with_is_refused(columns, options, words):
    with pytest.raises(bpnn.BpnnError, match=words):
        bpnn.forecast({"y": np.arange(20.0)} | columns, "y", **options)


@given(st.text("0123, ，-.²٣\x1f", max_size=5) | st.integers(-2, 9) | st.floats() | st.lists(st.integers(-1, 9)))
@example("9" * 5000)
@example([[1], [2, 3]])
def test_any_season_is_used_or_refused(season):
    with suppress(bpnn.BpnnError):
        result = bpnn.forecast(np.sin(np.arange(12)), horizon=2, season=season)
        assert np.isfinite([result.low, result.values, result.high]).all()


@pytest.mark.parametrize("clock", CLOCKS)
@pytest.mark.parametrize("seed", range(10))
def test_each_row_lands_on_its_own_series_and_step(clock, seed):
    """Shuffled series with gaps, which begin at different steps. A row that comes twice is refused."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(rng.integers(1, 4), 60))
    for series in truth[1:]:
        series[: rng.integers(40)] = np.nan
    truth[:, 1:-1][rng.random((len(truth), 58)) < 0.15] = np.nan
    shops, steps = np.nonzero(np.isfinite(truth))
    table = pd.DataFrame({"shop": shops, "time": CLOCKS[clock](steps), "y": truth[shops, steps]})

    def panel_of(rows):
        shuffled = as_table(rows.sample(frac=1, random_state=seed), Hints())
        return make_panel(shuffled, "y", 1, RowOptions(time="time", group="shop"))

    panel = panel_of(table)
    assert_array_equal(panel.targets["y"], truth[panel.groups.names["shop"].to_numpy()])
    assert len(set(panel.timeline.labels(np.arange(61)))) == 61
    with pytest.raises(bpnn.BpnnError, match="same time"):
        panel_of(pd.concat([table, table.sample(random_state=seed)]))
