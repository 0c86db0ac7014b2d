"""The best inputs."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bpnn


@cache
def hill(seed):
    """A peak of 10 at heat 130 and time 7, with catalyst b."""
    rng = np.random.default_rng(seed)
    heat, time, catalyst = rng.uniform(100, 200, 300), rng.uniform(0, 10, 300), rng.choice(["a", "b", "c"], 300)
    gain = 9 * np.exp(-(((heat - 130) / 40) ** 2) - ((time - 7) / 4) ** 2) + (catalyst == "b") + rng.normal(0, 0.3, 300)
    return bpnn.fit(pl.DataFrame({"heat": heat, "time": time, "catalyst": catalyst, "gain": gain})), gain


@pytest.mark.parametrize("seed", range(3))
def test_finds_an_inner_peak(cli, seed):
    model, gain = hill(seed)
    model.save("m.bpnn")
    result = cli("optimize", "m.bpnn", "--maximize", "gain", "--json")
    assert (result["best_measured"], "--data" in cli.notes) == ({}, True)
    assert result["inputs"] == {"heat": pytest.approx(130, abs=5), "time": pytest.approx(7, abs=0.5), "catalyst": "b"}
    assert result["interval"]["gain"][0] < 10 < result["interval"]["gain"][1]
    assert not result["far_from_data"]
    just_fitted = model.optimize("gain")
    assert (just_fitted.inputs, just_fitted.best_measured["gain"]) == (result["inputs"], gain.max())


def test_bounds_fixed_inputs_and_a_value_to_reach(cli):
    model = hill(0)[0]
    model.save("m.bpnn")
    best = cli("optimize", "m.bpnn", "--maximize", "gain", "--bound", "heat=150:", "--fix", "catalyst=A", "--json")[
        "inputs"
    ]
    assert (best["heat"], best["catalyst"]) == (pytest.approx(150, abs=0.1), "a")
    assert model.predict(model.optimize(reach={"gain": 5}).inputs) == pytest.approx(5, abs=0.01)
    assert "No inputs within the bounds reach 50" in cli("optimize", "m.bpnn", "--reach", "gain=50")
    assert "Did you mean 'gain'" in cli("optimize", "m.bpnn", "--minimize", "gian", status=2)


def test_the_best_measured_row_comes_from_a_table(cli):
    frame = pl.DataFrame({"x": np.arange(30.0) % 7, "kind": ["a", "b"] * 15, "y": np.arange(30.0) % 11 / 2})
    frame.write_csv("t.csv")
    cli("train", "t.csv", "--hidden", 0, "--no-report")
    result = cli("optimize", "t.bpnn", "--maximize", "y", "--fix", "kind=b", "--data", "t.csv", "--json")
    assert result["best_measured"] == {"x": 0, "kind": "b", "y": 5}
    frame.drop("y").write_csv("new.csv")
    assert "'y'" in cli("optimize", "t.bpnn", "--maximize", "y", "--data", "new.csv", status=2)
    assert "--data" in cli("optimize", "t.bpnn", "--maximize", "y", "--sheet", 2, status=2)


def test_a_footer_is_no_measured_row(cli):
    lines = [f"r{k};{k % 5},5;{k},25" for k in range(12)]
    Path("t.csv").write_text("\n".join(["run;x;y", *lines, "Max;4,5;11,25", "Total;27;69"]))
    cli("train", "t.csv", "--hidden", 0, "--no-report")
    assert bpnn.load("t.bpnn").optimize("y", data="t.csv").best_measured == {"x": 1.5, "y": 11.25}


@pytest.fixture
def ridge():
    """x2 follows x1, and the target is what little lies between them."""
    a, noise = np.random.default_rng(0).normal(size=(2, 200))
    return bpnn.BPRegressor(()).fit(np.c_[a, a + 0.1 * noise], noise).model_


def test_only_exploring_leaves_the_data(ridge, cli):
    ridge.landmarks = None
    ridge.save("m.bpnn")
    usual = cli("optimize", "m.bpnn", "--maximize", "y", "--json")
    explored = cli("optimize", "m.bpnn", "--maximize", "y", "--explore", "--json")
    assert 2 < usual["predicted"]["y"] < 5 < 30 < explored["predicted"]["y"]
    assert (usual["far_from_data"], explored["far_from_data"]) == (False, True)
    assert "--explore" in cli("optimize", "m.bpnn", "--reach", "y=20")


def test_the_user_may_ask_for_inputs_away_from_the_data(ridge):
    beyond = ridge.optimize("y", fixed={"x1": 5})
    apart = ridge.optimize("y", bounds={"x1": (1, 2), "x2": (-2, -1)})
    assert (beyond.inputs["x1"], beyond.far_from_data) == (5, True)
    assert (apart.inputs, apart.far_from_data) == (pytest.approx({"x1": 1, "x2": -1}, abs=0.05), True)


@pytest.mark.parametrize("seed", range(3))
def test_a_hole_in_the_data_is_left_alone(seed):
    rng = np.random.default_rng(seed)
    angle, radius = rng.uniform(0, 2 * np.pi, 400), rng.uniform(0.8, 1, 400)
    model = bpnn.BPRegressor(4, "square", random_state=0).fit(
        np.c_[radius * np.cos(angle), radius * np.sin(angle)], -(radius**2)
    )
    assert 0.7 < np.hypot(*model.optimize("y").inputs.values()) < 0.82


def test_inputs_that_move_together_in_steps_stay_on_a_step():
    rng = np.random.default_rng(0)
    shapes = np.array([[0, 0, 1], [0.4, 0.5, 0.5], [0.6, 0.6, 0.3], [1, 0.9, 0.8]])
    X = np.c_[np.repeat(shapes, 60, axis=0), rng.uniform(size=(240, 2))]
    between = bpnn.BPRegressor(()).fit(X, X[:, 0]).optimize(reach={"y": 0.52})
    assert between.inputs["x1"] == pytest.approx(0.6, abs=0.02)


def test_a_label_stays_with_its_numbers():
    rng = np.random.default_rng(0)
    is_big = np.arange(200) % 2
    size = rng.uniform(0, 1, 200) + 5 * is_big
    frame = pl.DataFrame({"size": size, "kind": np.where(is_big, "big", "small"), "y": size - 3 * is_big})
    best = bpnn.fit(frame, hidden=()).optimize("y")
    assert best.inputs == {"size": pytest.approx(6, abs=0.05), "kind": "big"}


DESIGNS = {
    "factorial": list(product((-1, 1), repeat=3)) * 2,
    "half": [row for row in product((-1, 1), repeat=5) if np.prod(row) < 0],
    "Box-Behnken": [row for row in product((-1, 0, 1), repeat=3) if row.count(0) in (1, 3)],
    "random": np.random.default_rng(0).uniform(-1, 1, (200, 3)),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_corner_of_a_design_is_within_reach(name):
    X = np.array(DESIGNS[name], float)
    best = bpnn.BPRegressor(()).fit(X, X.sum(axis=1)).optimize("y")
    assert list(best.inputs.values()) == pytest.approx(X.max(axis=0), abs=0.01)
    assert not best.far_from_data


def test_a_switch_stays_on_or_off():
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(0, 2, 60), rng.uniform(size=60)]
    best = bpnn.BPRegressor(()).fit(X, X @ [2, 1]).optimize(reach={"y": 1.4})
    assert best.inputs["x1"] == 0


def test_links_and_limits_are_honoured():
    x = np.random.default_rng(0).uniform(-8, 8, (200, 1))
    logged = bpnn.BPRegressor((), link="log").fit(x, np.exp(x[:, 0]))
    assert logged.optimize(reach={"y": 0.001}).predicted["y"] == pytest.approx(0.001, rel=1e-3)
    best = bpnn.BPRegressor((), limits=(0, 100), calibrate=True).fit(x, np.clip(50 + 9 * x[:, 0], 0, 100)).optimize("y")
    assert best.predicted["y"] == best.interval["y"][1] == 100


def test_concrete_is_promised_no_more_than_its_mixes_support(shared):
    best = bpnn.fit(shared / "tables/concrete.csv", effort="fast").optimize("strength")
    assert 78 < best.predicted["strength"] < 95  # the best measured is 82.6


def test_the_optimum_of_a_designed_experiment(shared):
    best = bpnn.fit(shared / "faults/box_behnken.csv", test=0).optimize("yield", continuous="pH")
    assert best.inputs == pytest.approx({"temp": 69, "time": 102, "pH": 6.3}, rel=0.03)


def test_one_network_is_not_believed_between_the_shapes_that_were_built(shared):
    best = bpnn.fit(shared / "tables/energy.csv", hidden=10).optimize("heating_load")
    assert 40 < best.predicted["heating_load"] < 50  # the best measured is 43.1


def test_a_narrow_interval_costs_only_its_own_digits_and_no_row_beyond_the_limits_is_best():
    a = np.random.default_rng(0).uniform(0, 1, 80)
    model = bpnn.fit({"a": a, "y": 1e7 + a}, hidden=())
    first, second = np.sort(a)[40:42]
    best = model.optimize("y", require=[f"a >= {0.6 * first + 0.4 * second}", f"a <= {0.4 * first + 0.6 * second}"])
    assert f" {best.inputs['a']:.5g}\n" in best.to_text()
    assert best.best_measured == {}
    assert "No measured row is within the limits" in best.to_text()
