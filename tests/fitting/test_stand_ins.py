"""Angles and curves, each against the formula that made it."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn
from bpnn.model import model_from_bytes

FREQUENCIES = np.linspace(0.5, 3, 120)


def winds(rows, seed, period=360.0, start=0.0):
    """The noise is a 120th of a turn."""
    rng = np.random.default_rng(seed)
    east, north = rng.normal(size=(2, rows))
    turns = np.arctan2(east, north) / (2 * np.pi) + rng.normal(0, 1 / 120, rows)
    return pl.DataFrame({"east": east, "north": north, "heading": (turns * period - start) % period + start})


@pytest.mark.parametrize(("period", "start"), [(360, 0), (360, -180), (2 * np.pi, 0), (2 * np.pi, -np.pi)])
def test_an_angle_is_found_and_scored_round_the_circle(period, start):
    model = model_from_bytes(bpnn.fit(winds(500, 0, period, start), effort="fast").to_bytes(), "model")
    new = winds(1000, 1, period, start)
    truth, predicted = new["heading"].to_numpy(), model.predict(new)
    errors = (predicted - truth + period / 2) % period - period / 2
    assert start <= predicted.min() < predicted.max() <= start + period
    assert abs(errors).mean() < period / 80
    assert model.scores["test"]["heading"]["mae"] == pytest.approx(abs(errors).mean(), rel=0.35)
    low, high = model.predict_interval(new)
    assert 0.85 < np.mean((truth - low) % period <= (high - low) % period) < 0.96


def test_the_weights_into_a_sine_and_a_cosine_are_not_read_as_the_angles():
    rows = winds(300, 0)
    model = bpnn.fit(rows, hidden=5)
    assert set(model.importance(rows)["heading"]) == {"permutation", "sobol_first", "sobol_total"}


def test_a_number_that_only_spans_360_is_no_angle():
    x = np.random.default_rng(0).uniform(0, 1, 300)
    model = bpnn.fit({"x": x, "y": 359 * x}, effort="fast")
    assert not model.predictor.targets.link.angles


def test_the_wind_table(shared):
    (scores,) = bpnn.fit(shared / "faults" / "wind_direction.csv").scores["test"].values()
    assert scores["rmse"] < 8


def response(stiffness, damping):
    """Of an oscillator. The damping counts only by its size, so two settings give each curve."""
    stiffness, ratio = np.reshape(stiffness, (-1, 1)), 0.4 + np.reshape(damping, (-1, 1)) ** 2
    return 1 / np.hypot(stiffness - FREQUENCIES**2, 2 * ratio * FREQUENCIES)


NAMES = [f"gain_{frequency:.3f}" for frequency in FREQUENCIES]


@cache
def oscillator():
    rng = np.random.default_rng(0)
    k, d = rng.uniform(1, 4, 300), rng.uniform(-0.6, 0.6, 300)
    curves = response(k, d) + rng.normal(0, 0.002, (300, 120))
    return bpnn.fit({"k": k, "d": d, **dict(zip(NAMES, curves.T, strict=True))}, NAMES)


def test_a_curve_is_learned_through_a_few_components():
    model = model_from_bytes(oscillator().to_bytes(), "model")
    assert all(net.sizes[-1] <= 20 for learner in model.predictor.learners for net in learner.networks)
    k, d = np.random.default_rng(1).uniform([1.1, -0.55], [3.9, 0.55], (200, 2)).T
    assert np.std(model.predict({"k": k, "d": d}) - response(k, d)) < 0.002  # below the noise


def test_a_curve_of_few_points_keeps_them_all():
    """Most of its components are signal, which looks like noise."""
    k, d = np.random.default_rng(0).uniform([1, -0.6], [4, 0.6], (100, 2)).T
    curves = response(k, d)[:, ::12]
    assert bpnn.BPRegressor(effort="fast").fit(np.c_[k, d], curves).model_.predictor.readout is None


def test_the_report_draws_three_curves(tmp_path):
    oscillator().report().save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(f"The {rank} of the test rows: RMSE" in page for rank in ("best", "median", "worst"))


def test_a_match_finds_both_settings_that_give_the_curve(cli):
    oscillator().save("model.bpnn")
    wanted = dict(zip(NAMES, response(2.5, 0.4)[0], strict=True))
    pl.DataFrame([wanted]).write_csv("wanted.csv")
    best = oscillator().optimize(match=wanted)
    found = sorted([setting.inputs["d"], setting.inputs["k"]] for setting in [best, *best.alternatives])
    assert_allclose(found, [[-0.4, 2.5], [0.4, 2.5]], atol=0.02)
    assert cli("optimize", "model.bpnn", "--match", "wanted.csv", "--json")["inputs"] == pytest.approx(best.inputs)
    pl.DataFrame([wanted]).write_csv("wanted.csv", separator="!")
    told = cli("optimize", "model.bpnn", "--match", "wanted.csv", "--separator", "!", "--json")
    assert told["inputs"] == pytest.approx(best.inputs)


def test_a_file_to_match_may_have_numbers_for_headings(cli):
    a, b = np.random.default_rng(0).uniform(0, 1, (2, 120))
    rows = pl.DataFrame({"a": a, "b": b, "400": a + b, "450": 2 * a - b})
    bpnn.fit(rows, ["400", "450"], hidden=3).save("model.bpnn")
    pl.DataFrame({"400": [1], "450": [1]}).write_csv("wanted.csv")
    found = cli("optimize", "model.bpnn", "--match", "wanted.csv", "--json")["inputs"]
    assert found == pytest.approx({"a": 2 / 3, "b": 1 / 3}, abs=0.02)


def test_a_match_keeps_to_the_limits():
    best = oscillator().optimize(match=dict(zip(NAMES, response(2.5, 0.4)[0], strict=True)), bounds={"d": (None, 0)})
    assert_allclose([best.inputs["k"], best.inputs["d"]], [2.5, -0.4], atol=0.02)
    assert best.alternatives == []
