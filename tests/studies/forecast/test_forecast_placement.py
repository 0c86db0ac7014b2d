"""Giving rows their series and steps."""

import numpy as np
import pandas as pd
import pytest
from drawn_series import CLOCKS, CO2, panel_of
from numpy.testing import assert_allclose, assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


def test_unsorted_rows_are_sorted_and_gaps_named():
    result = bpnn.forecast(CO2[:150].drop([40, 41, 90]).sample(frac=1, random_state=0))
    assert "sorted by time" in str(result.notes[0])
    assert "1968-05 to 1968-06, 1972-07" in str(result.notes[1])
    assert_allclose(result.values, CO2.co2[150:162], atol=1.5)


def test_repeated_times_are_refused():
    with pytest.raises(bpnn.BpnnError, match="same time"):
        bpnn.forecast(pd.concat([CO2, CO2]))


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

    def placed(rows):
        return panel_of(rows.sample(frac=1, random_state=seed), "y", time="time", group="shop")

    panel = placed(table)
    assert_array_equal(panel.targets["y"], truth[panel.groups.names["shop"].to_numpy()])
    assert len(set(panel.timeline.labels(np.arange(61)))) == 61
    with pytest.raises(bpnn.BpnnError, match="same time"):
        placed(pd.concat([table, table.sample(random_state=seed)]))


def receipts(seed, count):
    """From the middle of one month and week to the middle of another."""
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.integers(330 * 86_400, size=count))
    times = pd.Timestamp("2024-01-18") + pd.to_timedelta(seconds, "s")
    return pd.DataFrame({"time": times, "amount": rng.lognormal(3, 0.5, count)})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("every", "period"), [("week", "W"), ("month", "M")])
def test_receipts_add_up_to_whole_periods(seed, every, period):
    table = receipts(seed, 3000)
    amounts = table.amount.groupby(table.time.dt.to_period(period))
    panel = panel_of(table, aggregate="sum", every=every)
    assert_allclose(panel.targets["amount"][0], amounts.sum()[1:-1])
    assert panel.upcoming.times[0] in str(amounts.sum().index[-1])
    assert_allclose(panel_of(table, aggregate="mean", every=every).targets["amount"][0], amounts.mean())


def test_a_day_without_receipts_has_a_sum_of_zero_and_no_mean():
    table = receipts(0, 200).assign(time=lambda rows: rows.time.dt.floor("D"))
    days = table.resample("D", on="time").amount
    assert_allclose(panel_of(table, aggregate="sum").targets["amount"][0], days.sum())
    assert_allclose(panel_of(table, aggregate="mean", every="day").targets["amount"][0], days.mean())


@pytest.mark.parametrize("precision", ["D", "s"])
def test_the_refusal_of_receipts_names_the_cure(precision):
    table = receipts(0, 2000).assign(time=lambda rows: rows.time.dt.floor(precision))
    with pytest.raises(bpnn.BpnnError, match=r"--aggregate sum.*--every day"):
        panel_of(table)
