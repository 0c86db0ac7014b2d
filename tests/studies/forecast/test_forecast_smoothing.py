"""Smoothing, and repeating the last cycle."""

import numpy as np
import pytest
from drawn_series import daily, monthly
from numpy.testing import assert_allclose

import bpnn
from bpnn.engine.kernels.smoothing import RULE, smooth
from bpnn.studies.forecast.past import Past

pytestmark = pytest.mark.usefixtures("untested")


def test_smoothing_follows_its_equations_by_hand():
    # The miss is 14 − (10 + 1) = 3. So the level is 12.5, the slope 1 + 0.6, and the first phase gains 0.75.
    rules = np.array([(0.5, 0.4, 0.5, 0.5, 0.0, 2.0, 2)], RULE)
    errors, forecasts = np.empty(1), np.zeros((1, 2))
    smooth[np.dtype(float)](np.array([14.0]), 10.0, rules, np.ones(1), np.array([1]), np.empty(2), errors, forecasts)
    assert errors[0] == pytest.approx(9)
    assert_allclose(forecasts[0], [12.5 + 0.8, 12.5 + 0.8 + 0.4 + 0.75])


@pytest.mark.parametrize("season", [None, "24,168", (168, 24)])
def test_a_day_and_a_week_are_both_followed(season):
    steps = np.arange(24 * 30)
    y = 50 + 10 * np.sin(steps * np.pi / 12) - 20 * (steps // 24 % 7 == 1)
    noisy = y + np.random.default_rng(0).normal(0, 1, len(y))
    assert abs(bpnn.forecast(noisy[:-48], horizon=48, season=season).values - y[-48:]).mean() < 1.2


def test_a_gap_in_the_second_season_is_filled_from_the_first():
    no_drivers = np.empty((1, 5, 0))
    past = Past(np.array([[1, 2, 3, np.nan, np.nan]]), no_drivers, no_drivers, seasons=(3,))
    assert past.filled.tolist() == [[1, 2, 3, 1, 2]]


@pytest.mark.parametrize("months", [18, 24])
def test_a_season_seen_once_or_twice_is_forecast_as_well_as_by_copying_last_year(months):
    errors = []
    for seed in range(8):
        noise = np.random.default_rng(seed).lognormal(0, 0.03, months + 12)
        y = 300 * (1 + 0.3 * np.sin(np.arange(months + 12) * np.pi / 6 + seed)) * noise
        errors.append([abs(bpnn.forecast(monthly(y[:-12])).values - y[-12:]), abs(y[-24:-12] - y[-12:])])
    own, copied = np.mean(errors, axis=(0, 2))
    assert own < 1.15 * copied


def test_a_year_of_scattered_sales_is_not_copied():
    rng = np.random.default_rng(0)
    for y in (rng.random((3, 400)) < 0.4) * (1 + rng.poisson(2, (3, 400))):
        assert abs(bpnn.forecast(daily(y)).values - 1.2).mean() < 0.4
