"""The test of two methods' errors holds its level, and still sees a real difference."""

import numpy as np
import pytest

from bpnn.studies.compare import significance
from bpnn.studies.compare.significance import LEVEL, can_tell, paired_p_value

TRIALS = 400
# Residuals with a mean square of 1.
RESIDUALS = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "t with 3 degrees": lambda rng, rows: rng.standard_t(3, rows) / np.sqrt(3),
    "one in 20 five times as large": lambda rng, rows: (
        rng.normal(size=rows) * np.where(rng.random(rows) < 0.05, 5, 1) / np.sqrt(2.2)
    ),
}


@pytest.fixture(autouse=True)
def few_draws(monkeypatch):
    monkeypatch.setattr(significance, "DRAWS", 1000)


def share_called_different(residuals, rows):
    rng = np.random.default_rng(0)
    p_values = [
        paired_p_value(residuals(rng, rows) ** 2, rng.normal(size=rows) ** 2, np.arange(rows)) for _ in range(TRIALS)
    ]
    return np.mean(np.array(p_values) < LEVEL)


@pytest.mark.parametrize("rows", [10, 70, 700])
@pytest.mark.parametrize("kind", RESIDUALS)
def test_equal_mean_errors_are_seldom_called_different(kind, rows):
    assert share_called_different(RESIDUALS[kind], rows) <= LEVEL


@pytest.mark.parametrize(("times", "rows"), [(4, 25), (2, 70), (1.5, 300)])
def test_a_real_difference_is_seen(times, rows):
    assert share_called_different(lambda rng, rows: times * rng.normal(size=rows), rows) > 0.9


def test_five_groups_can_tell_nothing():
    assert paired_p_value(np.full(5, 9.0), np.zeros(5), np.arange(5)) > LEVEL
    assert (can_tell(5, 1), can_tell(6, 1), can_tell(6, 7)) == (False, True, False)
