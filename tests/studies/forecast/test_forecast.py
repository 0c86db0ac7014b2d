"""`bpnn.forecast` as a whole, and its options."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from drawn_series import CO2, shops
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bpnn

pytestmark = pytest.mark.usefixtures("one_origin")


def test_dates_go_on_and_the_seasonal_naive_is_beaten(cli):
    CO2[:-12].to_csv("co2.csv", index=False)
    result = cli("forecast", "co2.csv", "--horizon", 12, "--json", "--out", "next.xlsx")
    assert result["times"] == CO2.month[-12:].tolist()
    assert_allclose(result["forecast"], CO2.co2[-12:], atol=1)
    assert result["scores"]["co2"]["bpnn"]["mae"] < result["scores"]["co2"]["seasonal_naive"]["mae"]
    assert bpnn.read_table("next.xlsx").shape == (12, 4)


def test_drivers_count_ahead_only_if_their_future_is_given():
    rng = np.random.default_rng(0)
    price, advert = rng.normal(size=(2, 206))
    frame = pd.DataFrame(
        {"price": price, "advert": advert, "sales": -2 * price + 3 * np.roll(advert, 2) + rng.normal(0, 0.1, 206)}
    )
    known, unknown = (
        bpnn.forecast(frame[:200], horizon=6, future=frame[200:][["price", "advert"]]),
        bpnn.forecast(frame[:200], horizon=6),
    )
    assert_allclose(known.values, frame.sales[200:], atol=0.4)
    assert_array_equal(bpnn.forecast(frame.assign(sales=frame.sales[:200]), horizon=6).values, known.values)
    assert_allclose(bpnn.forecast(frame[:200], horizon=2).values, 3 * advert[198:200], atol=1)
    assert unknown.outlooks["sales"].scores["bpnn"]["rmse"] > 1


def test_several_targets_and_given_choices():
    result = bpnn.forecast(CO2[:100].assign(twice=2 * CO2.co2), ["co2", "twice"], 5, lags=3, season=12, log=False)
    assert_allclose(result.values[:, 1], 2 * result.values[:, 0], rtol=1e-3)
    assert {
        (design.lags, design.patterns or (design.seasonal_difference,))
        for design in result.outlooks["co2"].future.designs
    } == {(3, (12,))}


def test_the_classic_series(shared):
    airline, sunspots = (
        pd.read_csv(shared / f"classics/{name}.csv") for name in ("airline_passengers", "sunspots_yearly")
    )
    assert np.mean(abs(bpnn.forecast(airline[:-24], horizon=24).values / airline.passengers[-24:] - 1)) < 0.06
    for horizon in (11, 24):
        scores = bpnn.forecast(sunspots, horizon=horizon).outlooks["sunspots"].scores
        assert scores["bpnn"]["rmse"] < scores["naive"]["rmse"]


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


@pytest.mark.parametrize("season", ["24;168", -1, 2.5, "2,3,4,5", 21])
def test_a_season_that_makes_no_sense_is_refused(season):
    with pytest.raises(bpnn.BpnnError, match="season"):
        bpnn.forecast(np.arange(40.0), season=season)


@pytest.mark.parametrize("name", ["horizon", "lags", "hidden", "coverage", "every", "absent", "aggregate"])
def test_a_refusal_names_only_the_option_that_is_wrong(name):
    with pytest.raises(bpnn.BpnnError) as refusal:
        bpnn.forecast(np.arange(20.0), **{name: -1})
    assert set(re.findall("horizon|lags|hidden|coverage|every|absent|aggregate", str(refusal.value))) == {name}


@pytest.mark.parametrize("options", [{}, {"lags": 2, "hidden": 0}])
def test_progress_rises_to_the_end(options):
    shares = []
    bpnn.forecast(shops(2, 30), horizon=3, on_progress=shares.append, n_jobs=1, **options)
    assert shares == sorted(shares)
    assert shares[0] < 0.5
    assert shares[-1] == pytest.approx(1)
