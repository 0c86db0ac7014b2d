"""Mixtures, whole numbers, limits and several goals, against answers worked by hand."""

from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bpnn
from bpnn.data.frame import Frame
from bpnn.data.schema import Schema
from bpnn.studies.optimum.region import Region, Sum
from bpnn.studies.optimum.requirement import read_requirements


def linear(frame, *targets):
    return bpnn.fit(frame, list(targets), hidden=(), test=0, link="identity")


@cache
def blend():
    """A simplex lattice in quarters, with strength = 10a + 6b + 2c and cost = 8a + 2b + c."""
    a, b, c = np.array([row for row in product(range(5), repeat=3) if sum(row) == 4]).T / 4
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "strength": 10 * a + 6 * b + 2 * c, "cost": 8 * a + 2 * b + c})
    return linear(frame, "strength", "cost")


@given(st.integers(0, 10**6), st.lists(st.booleans(), min_size=2, max_size=6))
def test_any_row_is_moved_onto_the_mixture_within_its_ranges(seed, whole):
    rng = np.random.default_rng(seed)
    low = rng.integers(0, 20, len(whole)).astype(float)
    high = low + rng.integers(0, 60, len(whole))
    total = float(rng.integers(low.sum(), high.sum() + 1))
    region = Region(low, high, np.array(whole), [Sum(np.ones(len(whole)), total, "")])
    rows = region.nearest(rng.uniform(-50, 150, (20, len(whole))))
    assert rows.sum(axis=1) == pytest.approx(total)
    assert not region.excludes(rows).any()
    assert (rows == rows.round())[:, whole].all()


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ([], [1, 0, 0]),
        (["--fix", "c=0.3"], [0.7, 0, 0.3]),
        (["--require", "cost <= 5"], [0.5, 0.5, 0]),
        (["--require", "a + b <= 0.6"], [0.6, 0, 0.4]),
        (["--require", "cost <= 3", "--require", "a + b <= 0.6"], [7 / 30, 11 / 30, 0.4]),
        (["--require", "a = 2c"], [2 / 3, 0, 1 / 3]),
    ],
)
def test_a_constrained_optimum_from_a_saved_model(cli, options, answer):
    blend().save("m.bpnn")
    best = cli("optimize", "m.bpnn", "--maximize", "strength", *options, "--json")
    assert list(best["inputs"].values()) == pytest.approx(answer, abs=0.005)
    assert sum(best["inputs"].values()) == pytest.approx(1, abs=1e-9)
    assert best["front"] == []


def test_the_best_measured_row_meets_the_limits():
    best = blend().optimize("strength", require="cost <= 4")
    assert best.predicted["cost"] <= 4 + 1e-9
    assert best.best_measured == {"a": 0.25, "b": 0.75, "c": 0, "strength": 7, "cost": 3.5}


def test_whole_numbers_stay_whole():
    blades, speed = np.array(list(product(range(2, 9), np.linspace(0, 1, 5)))).T
    model = linear(pl.DataFrame({"blades": blades, "speed": speed, "y": 2 * blades + speed}), "y")
    assert model.optimize("y", require="y <= 11.7").inputs == {"blades": 5, "speed": pytest.approx(1, abs=0.001)}
    assert model.optimize("y", bounds={"blades": (2.5, 6.5)}).inputs["blades"] == 6
    assert model.optimize("y", require="blades < 5").inputs["blades"] == 4
    assert model.optimize("y", fixed={"blades": 4.5}).inputs["blades"] == 4.5
    assert model.optimize("y", bounds={"blades": (2, 6.5)}, continuous="blades").inputs["blades"] > 6.49


def test_coded_factors_count_nothing():
    X = np.array(list(product((-1.0, 0, 1), repeat=2)))
    best = bpnn.BPRegressor(()).fit(X, X[:, 0]).optimize(reach={"y": 0.4})
    assert best.inputs["x1"] == pytest.approx(0.4, abs=0.01)


def test_a_format_1_file_knows_its_whole_numbers():
    model = bpnn.load(Path(__file__).parents[2] / "fixtures/format1/penguins.bpnn")
    best = model.optimize(model.classes[0] if model.classes else model.targets[0])
    assert best.inputs["flipper_length_mm"] % 1 == 0


@pytest.mark.parametrize(
    ("text", "weights", "limit"),
    [
        ("a+b<=0.6", [1, 1, 0, 0, 0], 0.6),
        ("2*A - b/4 + 1 ≥ 3 c", [-2, 0.25, 3, 0, 0], 1),
        ("strength >= 1e1 * -`cost`", [0, 0, 0, -1, -10], 0),
        ("a ＜＝ .5", [1, 0, 0, 0, 0], 0.5),
    ],
)
def test_limits_are_parsed(text, weights, limit):
    (found,) = read_requirements(text, blend().predictor.schema, blend().predictor.targets)
    assert ([*found.of_inputs, *found.of_values], found.limit) == (weights, limit)


def test_a_name_may_hold_signs_and_a_limit_two_ends():
    schema = Schema.learn(Frame(np.eye(3), ["w/c (kg-1)", "w", "温度"]))
    low, high = read_requirements("1 <= w/c (kg-1) + w/2 - 3温度 < 2", schema, blend().predictor.targets)
    assert (low.of_inputs.tolist(), low.limit, low.is_strict) == ([-1, -0.5, 3], -1, False)
    assert (high.of_inputs.tolist(), high.limit, high.is_strict) == ([1, 0.5, -3], 2, True)


def test_names_that_differ_only_in_case_stay_apart():
    T, t = np.array(list(product([100.5, 150.5, 200.5], [1.5, 3.5, 5.5]))).T
    model = linear(pl.DataFrame({"T": T, "t": t, "y": T + t, "Y": -T - t}), "y", "Y")
    assert model.optimize("y", require="t <= 3").inputs == pytest.approx({"T": 200.5, "t": 3}, rel=0.01)
    assert model.optimize("Y", require="T >= 120").inputs == pytest.approx({"T": 120, "t": 1.5}, rel=0.01)


@pytest.mark.parametrize("text", ["x <= 10²", "x <= 10⁻³", "x² <= 4"])
def test_a_power_is_refused_unless_it_is_in_a_name(text):
    schema = Schema.learn(Frame(np.eye(3), ["x", "x2", "area (m²)"]))
    (found,) = read_requirements("Area (M²) <= 1E2", schema, blend().predictor.targets)
    assert (found.of_inputs.tolist(), found.limit) == ([0, 0, 1], 100)
    with pytest.raises(bpnn.BpnnError, match="Cannot read"):
        read_requirements(text, schema, blend().predictor.targets)


PIECES = st.lists(st.sampled_from([*"abB+-*/ 02.`'(²", "cost", "1e308", "1e-320"]), max_size=4).map("".join)


@given(PIECES, st.sampled_from(["<=", ">", "=", "≥", "=<", ""]), PIECES | st.text(max_size=3))
def test_any_limit_is_finite_or_refused(left, sign, right):
    with suppress(bpnn.BpnnError):
        for found in read_requirements(f"a{left}{sign}1{right}", blend().predictor.schema, blend().predictor.targets):
            assert np.isfinite([*found.of_inputs, *found.of_values, found.limit]).all()


@given(st.lists(st.integers(-99, 99), min_size=4, max_size=4).filter(lambda numbers: any(numbers[:3])))
def test_a_written_sum_is_read_back(numbers):
    a, b, c, limit = numbers
    text = f"{a}*a {b:+}b <= {limit} - C*{c}"
    (found,) = read_requirements(text, blend().predictor.schema, blend().predictor.targets)
    assert [*found.of_inputs, found.limit] == numbers


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--require", "cost <= 0.5"], "The closest have cost = 1"),
        (["--require", "a >= 0.7", "--require", "b >= 0.7"], "No inputs within their ranges"),
        (["--fix", "a=0.7", "--fix", "b=0.7"], "allow only 1.4 to 2.4"),
        (["--require", "cots <= 5"], "Did you mean 'cost'"),
        (["--require", "cost = 5"], "--reach"),
        (["--require", "__import__('os').mkdir('ran') <= 1"], "no column"),
        *((["--require", text], "Cannot read") for text in ("a", "a*b <= 1", "1/a <= 1", "a <=", "a/0 < 1", "1 < 2")),
        (["--minimize", "strength"], "Two goals"),
        (["--fix", "a=0.1", "--fix", "a=0.2"], "twice"),
    ],
)
def test_bad_limits_are_refused(cli, options, words):
    blend().save("m.bpnn")
    assert words in cli("optimize", "m.bpnn", "--maximize", "strength", *options, status=2)
    assert [path.name for path in Path().iterdir()] == ["m.bpnn"]


def test_two_goals_give_the_front(cli):
    """It runs from c to b, where strength = 4 cost − 2, and on to a, where strength = (2 cost + 14) / 3."""
    blend().save("m.bpnn")
    result = cli("optimize", "m.bpnn", "--maximize", "strength", "--minimize", "cost", "--out", "f.csv", "--json")
    strength, cost = np.array([list(point["predicted"].values()) for point in result["front"]]).T
    assert strength == pytest.approx(np.minimum(4 * cost - 2, (2 * cost + 14) / 3), abs=0.03)
    assert (len(cost), cost[0], cost[-1]) == (21, pytest.approx(8, abs=0.01), pytest.approx(1, abs=0.01))
    assert (np.diff(cost) < 0).all()
    (compromise,) = [point for point in result["front"] if point["compromise"]]
    assert compromise["inputs"] == result["inputs"]
    assert result["predicted"]["cost"] == pytest.approx(68 / 19, abs=0.03)  # where (10 − strength) / 8 = (cost − 1) / 7
    assert pl.read_csv("f.csv")["cost_predicted"].to_list() == pytest.approx(cost)
    assert "Pareto front" in Path("m_front.html").read_text("utf-8")


def test_goals_that_agree_have_a_front_of_one():
    best = blend().optimize(["strength", "cost"])
    assert (len(best.front), best.inputs["a"]) == (1, pytest.approx(1, abs=0.001))
    assert "折中方案" in best.to_text("zh")


def test_the_shared_mixture_adds_up(shared):
    best = bpnn.fit(shared / "faults/mixture.csv", ["strength", "cost"]).optimize("strength", require="cost <= 5")
    assert sum(best.inputs.values()) == pytest.approx(1)
    assert best.predicted["cost"] == pytest.approx(5, abs=0.01)
