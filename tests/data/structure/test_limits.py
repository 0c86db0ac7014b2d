"""Beyond the data, a limit holds only if they flatten against it; a curve goes on as it ended; intervals widen."""

import math

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, SEEDS, structure_of
from scipy.special import expit

import bpnn

INF = math.inf
SHAPES = {
    "a line from 1": (lambda x, noise: 1 + 20 * x + 0.2 * noise, (-INF, INF)),
    "a line up to 99": (lambda x, noise: 30 + 68.5 * x + 0.1 * noise, (-INF, INF)),
    "a proportion": (lambda x, noise: 30 * x * (1 + 0.02 * noise), (-INF, INF)),
    "a decay": (lambda x, noise: 500 * np.exp(-6 * x + 0.1 * noise), (0, INF)),
    "an amount that is often 0": (lambda x, noise: np.maximum(400 * x - 150 + 10 * noise, 0), (0, INF)),
    "a yield that levels off": (lambda x, noise: 100 * expit(7 * x + 0.1 * noise), (-INF, 100)),
    "a share": (lambda x, noise: expit(24 * x - 12 + 0.3 * noise), (0, 1)),
}


@pytest.mark.parametrize(("shape", "expected"), SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("rows", [100, 2000])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_limit_always_holds_just_if_the_data_flatten_against_it(shape, expected, rows, seed):
    rng = np.random.default_rng(seed)
    x, other = rng.uniform(size=(2, rows))
    frame = pl.DataFrame({"x": x, "other": other, "y": shape(x, rng.normal(size=rows))})
    (limits,) = structure_of(frame).for_fitting(drops_outliers=True).limits
    assert limits.always == expected


@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_among_the_data_a_positive_target_stays_positive(seed):
    rng = np.random.default_rng(seed)
    a = rng.uniform(size=200)
    b = np.clip(1 - a + rng.normal(0, 0.08, 200), 0, 1)
    model = bpnn.fit(pl.DataFrame({"a": a, "b": b, "y": 10 * (a + b) - 6}), effort="fast", link="identity")
    corner = {"a": 0.05, "b": 0.05}
    low, high = model.predict_interval(corner)
    assert 0 <= low <= model.predict(corner) < high
    assert model.predict({"a": -1, "b": -1}) < -5


@pytest.mark.parametrize("noise", [0.02, 1])
@pytest.mark.parametrize("peak", [7, 3])
@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_a_curve_goes_on_from_its_slope_at_each_end(noise, peak, seed):
    rng = np.random.default_rng(seed)
    x, other = rng.uniform(0, 10, 300), rng.uniform(size=300)
    frame = pl.DataFrame({"x": x, "other": other, "y": 150 - (x - peak) ** 2 + rng.normal(0, noise, 300)})
    model = bpnn.fit(frame, effort="fast", test=0)
    for far in ([9.9, 12, 15, 20], [0.1, -2, -5, -10]):
        rows = {"x": far, "other": [0.5] * 4}
        low, high = model.predict_interval(rows)
        truth = 150 - (np.array(far) - peak) ** 2
        assert (np.diff(model.predict(rows)) < 0).all()
        assert (np.diff(high - low) > 0).all()
        assert ((low < truth) & (truth < high))[1:].all()


def test_one_network_is_less_sure_beyond_the_data():
    x = np.random.default_rng(0).uniform(0, 10, 300)
    model = bpnn.fit({"x": x, "y": 5 * x + np.sin(7 * x)}, hidden=3)
    low, high = model.predict_interval({"x": [-10, 30]})
    assert (low < [-50, 150]).all()
    assert (high > [-50, 150]).all()


def test_the_oven_passes_100_and_the_curve_keeps_falling(shared):
    oven = bpnn.fit(shared / "faults/oven.csv")
    assert oven.predict({"power_kw": 55, "fan": 0.5}) == pytest.approx(113, abs=1)
    low, high = bpnn.fit(shared / "faults/turning_curve.csv").predict_interval({"hours": 20, "other": 0.5})
    assert low < -69 < high
