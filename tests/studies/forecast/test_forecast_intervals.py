"""How often intervals hold the truth."""

import numpy as np
import pytest
from drawn_series import monthly

import bpnn

pytestmark = pytest.mark.usefixtures("untested")


@pytest.mark.parametrize("wandering", [0, 0.5])
def test_short_yearly_series_are_covered(wandering):
    rng = np.random.default_rng(0)
    covered = []
    for years in rng.integers(12, 30, 30):
        y = 200 + rng.normal(2 + rng.normal(0, wandering, years + 6).cumsum(), 2).cumsum()
        result = bpnn.forecast(y[:-6], horizon=6)
        covered.append((result.low <= y[-6:]) & (y[-6:] <= result.high))
    assert 0.82 < np.mean(covered) < 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_back_test_that_falls_in_the_closed_season_gives_no_certainty(seed):
    y = np.random.default_rng(seed).normal(200, 10, 42) * np.isin(np.arange(42) % 12, range(6, 12))
    result = bpnn.forecast(monthly(y[:30]))
    assert np.min((result.high - result.low)[y[30:] > 0]) > 10
