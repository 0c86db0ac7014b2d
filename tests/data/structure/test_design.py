"""The responses of a designed experiment are told from its factors. Other tables keep their last column."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from drawn_tables import SEEDS, said, structure_of

import bpnn

THREE = (-1, 0, 1)
DESIGNS = {
    "3² and a centre": [*product(THREE, repeat=2), (0, 0), (0, 0), (0, 0)],
    "2³ twice": [*product((-1, 1), repeat=3)] * 2,
    "3 × 4 less a run": [*product(THREE, range(4))][1:],
    "Box-Behnken": [row for row in product(THREE, repeat=3) if row.count(0) == 1] + [(0, 0, 0)] * 3,
    "central composite": [*product((-1, 1), repeat=3), *(1.68 * np.vstack([np.eye(3), -np.eye(3)])), *[(0, 0, 0)] * 4],
    "L9": [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in product(range(3), repeat=2)],
}


def experiment(rng, design):
    X = rng.permutation(np.array(design, float))
    Y = 50 + X @ rng.normal(0, 3, (X.shape[1], 3)) + X[:, :1] ** 2 + rng.normal(0, 0.5, (len(X), 3))
    return pl.DataFrame(np.hstack([100 + 10 * X, Y.round(2)]), [*"abcd"[: X.shape[1]], "size", "load", "release"])


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("seed", SEEDS)
def test_all_responses_are_targets_and_none_is_an_input(design, seed):
    frame = experiment(np.random.default_rng(seed), design)
    roles = structure_of(frame).roles
    assert (roles.inputs, roles.targets) == (frame.columns[:-3], frame.columns[-3:])
    roles = structure_of(frame, "load").roles
    assert (roles.inputs, roles.targets) == (frame.columns[:-3], ["load"])
    assert "Left out size, release" in said(roles.notes)


def test_a_response_is_an_input_if_asked_for():
    frame = experiment(np.random.default_rng(0), DESIGNS["Box-Behnken"])
    assert structure_of(frame, "release", numeric="size").roles.inputs == ["a", "b", "c", "size"]
    assert structure_of(frame, "a").roles.inputs == ["b", "c", "size", "load", "release"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_covariate_stays_an_input(seed):
    rng = np.random.default_rng(seed)
    a, b, c = np.array([*product(THREE, repeat=3)]).T
    room = rng.normal(20, 2, 27)
    frame = pl.DataFrame({"a": a, "b": b, "c": c, "room": room, "y": a + b + room + rng.normal(0, 0.3, 27)})
    assert structure_of(frame).roles.inputs == ["a", "b", "c", "room"]


def survey(rng, rows):
    sex, grade = rng.integers(0, 2, rows), rng.integers(1, 5, rows)
    height, age = rng.normal(165 + 12 * sex, 6), rng.uniform(20, 60, rows)
    return pl.DataFrame({"sex": sex, "grade": grade, "age": age, "height": height, "y": rng.normal(height, 3)})


@pytest.mark.parametrize(("rows", "most"), [(20, 2), (60, 0), (300, 0)])
def test_a_survey_is_no_design(rows, most):
    """Twenty people may happen to be as well balanced as a design is, in about one survey of a hundred."""
    surveys = [survey(np.random.default_rng(seed), rows) for seed in range(100)]
    assert sum(structure_of(frame).roles.targets != ["y"] for frame in surveys) <= most


def test_a_balanced_panel_is_no_design():
    firm, year = np.array([*product(range(5), range(1935, 1955))]).T
    value = (firm + 1) * np.random.default_rng(0).uniform(9, 11, 100)
    frame = pl.DataFrame({"firm": firm, "year": year, "value": value, "y": value / 3})
    assert structure_of(frame).roles.inputs == ["firm", "year", "value"]


def test_only_factors_are_set(shared):
    model = bpnn.fit(shared / "faults/several_responses.csv", test=0)
    assert model.targets == ["size_nm", "loading", "release"]
    assert list(model.optimize("loading").inputs) == ["lipid", "surfactant"]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_typing_error_or_a_verdict_leaves_it_a_design(seed):
    rng = np.random.default_rng(seed)
    frame = experiment(rng, [*product(THREE, repeat=3)])
    mistyped = frame.with_columns(frame["b"].scatter(seed, 10 * frame["b"][seed]))
    with_verdict = frame.with_columns(ok=pl.Series(rng.choice(["pass", "fail"], 27)))
    for changed in (mistyped, with_verdict):
        assert structure_of(changed, "load").roles.inputs == ["a", "b", "c"]
