"""A column whose values repeat is a group if its rows share their errors, whatever its heading and its type."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, SEEDS, coverage, rmse, structure_of

import bpnn

NAMED = {
    "student_id": int,
    "k": lambda k: 1000 + 7 * k,
    "患者编号": int,
    "tree": "oak {}".format,
    "zone": lambda k: (k * 7919) % 100_003,
}


class Population:
    """Each group has two traits and a level of its own, which nothing explains. Each row has a dose and an age."""

    def __init__(self, seed, groups, level=3.0):
        self.rng = np.random.default_rng(seed)
        self.traits = self.rng.normal(size=(groups + 200, 2)).round(2)
        self.levels = level * self.rng.normal(size=groups + 200)

    def rows(self, who, name="student_id"):
        dose, age = self.rng.uniform(0, 3, len(who)), self.rng.integers(20, 60, len(who))
        y = self.levels[who] + dose + self.traits[who, 0] + 0.03 * age + self.rng.normal(0, 0.5, len(who))
        columns = {"a": self.traits[who, 0], "b": self.traits[who, 1], "dose": dose, "age": age, "y": y}
        return pl.DataFrame({name: [NAMED[name](k) for k in who.tolist()], **columns})


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize(("groups", "each"), [(20, 20), (40, 3), (150, 8)])
@pytest.mark.parametrize("seed", SEEDS)
def test_groups_with_levels_of_their_own_are_found(name, groups, each, seed):
    who = np.repeat(np.arange(groups), each)
    if seed % 2:
        who = np.random.default_rng(seed).permutation(who)
    structure = structure_of(Population(seed, groups).rows(who, name))
    assert (structure.group.name, structure.group.is_input, structure.time) == (name, True, None)
    assert structure.schema.columns[0].kind == "category"


@pytest.mark.parametrize("name", NAMED)
@pytest.mark.parametrize("seed", SEEDS)
def test_groups_that_the_inputs_explain_need_no_second_test(name, seed):
    assert structure_of(Population(seed, 40, level=0).rows(np.arange(400) % 40, name)).group is None


@pytest.mark.parametrize(
    "effect", [lambda x: x / 10, lambda x: np.sin(x / 5), lambda x: (x - 20) ** 2 / 100, lambda x: 2.0 * (x > 25)]
)
@pytest.mark.parametrize("rows", [100, 3000])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_whole_number_with_an_effect_stays_a_number(effect, rows, seed):
    rng = np.random.default_rng(seed)
    setting, other = rng.integers(0, 40, rows), rng.normal(size=rows)
    frame = pl.DataFrame({"setting": setting, "other": other, "y": effect(setting) + other + rng.normal(0, 0.3, rows)})
    assert structure_of(frame).group is None


def test_a_few_kinds_are_no_groups():
    frame = Population(0, 5).rows(np.arange(300) % 5, "tree")
    assert structure_of(frame).group is None


@pytest.mark.parametrize(("option", "is_input"), [("group", False), ("categorical", True), ("numeric", True)])
def test_the_user_settles_it(option, is_input):
    model = bpnn.fit(Population(0, 40).rows(np.arange(400) % 40), hidden=(), **{option: "student_id"})
    assert ("student_id" in model.inputs, model.testing.split.grouped) == (is_input, not is_input)
    assert "test_known_groups" not in model.scores


@pytest.mark.parametrize("options", [{"effort": "fast"}, {"hidden": 4}], ids=["ensemble", "one network"])
@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_both_scores_are_true_and_so_are_both_intervals(options, seed, tmp_path):
    population = Population(seed, 60)
    bpnn.fit(population.rows(np.arange(480) % 60, "k"), **options).save(tmp_path / "m.bpnn")
    model = bpnn.load(tmp_path / "m.bpnn")
    known, new = population.rows(np.arange(1200) % 60, "k"), population.rows(60 + np.arange(1200) % 200, "k")
    assert model.scores["test_known_groups"]["y"]["rmse"] == pytest.approx(rmse(model, known), rel=0.3)
    assert model.scores["test"]["y"]["rmse"] == pytest.approx(rmse(model, new), rel=0.3)
    assert rmse(model, known) < rmse(model, new) / 2
    assert min(coverage(model, known), coverage(model, new)) > 0.8


def test_intervals_allow_for_new_groups_even_with_no_test():
    population = Population(0, 60)
    model = bpnn.fit(population.rows(np.arange(480) % 60), effort="fast", test=0)
    assert list(model.scores) == ["train"]
    assert coverage(model, population.rows(60 + np.arange(1200) % 200)) > 0.8


def test_classes_are_scored_twice_too():
    frame = Population(0, 60).rows(np.arange(600) % 60).with_columns(pl.col("y") > 2.5)
    scores = bpnn.fit(frame, effort="fast").scores
    assert scores["test"]["y"]["accuracy"] + 0.15 < scores["test_known_groups"]["y"]["accuracy"]


@pytest.mark.parametrize(
    ("file", "target", "known"), [("repeated_students", "pressure", 0.9), ("districts", "price", 0.96)]
)
def test_the_verdict_gives_both_scores(cli, shared, file, target, known):
    assert "for one that the model knows" in cli("train", shared / f"faults/{file}.csv", "--effort", "fast")
    model = bpnn.load(f"{file}.bpnn")
    assert model.scores["test"][target]["r2"] < 0.3
    assert model.scores["test_known_groups"][target]["r2"] > known
    assert "for one that the model knows" in Path(f"{file}.html").read_text("utf-8")


@pytest.mark.parametrize("effect", [0, 4, 20])
@pytest.mark.parametrize("seed", SEEDS)
def test_ids_that_were_handed_out_arm_by_arm_are_groups(effect, seed):
    rng = np.random.default_rng(seed)
    mouse, dose = np.repeat(np.arange(30), 6), rng.uniform(0, 5, 180)
    y = effect * (mouse >= 15) + dose + rng.normal(0, 5, 30)[mouse] + rng.normal(0, 0.7, 180)
    frame = pl.DataFrame({"mouse": mouse, "arm": np.where(mouse >= 15, "drug", "control"), "dose": dose, "y": y})
    assert structure_of(frame).group.name == "mouse"
