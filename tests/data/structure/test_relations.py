"""Inputs that depend on each other are found despite a typing error, and every answer keeps to them."""

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, SEEDS, said, table

import bpnn
from bpnn.data.frame import Frame
from bpnn.data.schema import Schema
from bpnn.data.structure.relations import Relation, find_relations


def relations_in(X):
    return find_relations(Schema.learn(Frame(X)), X)


def mixture(members, total):
    return Relation("mixture", members, [1.0] * len(members), total)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("total", "decimals"), [(1, 15), (1, 3), (1, 2), (100, 1), (100, 0), (250, 0)])
def test_rounded_mixtures_are_found_beside_process_inputs(seed, total, decimals):
    rng = np.random.default_rng(seed)
    shares = (total * rng.dirichlet([4, 2, 1, 1], 25)).round(decimals)
    X = np.c_[rng.uniform(100, 200, 25), shares[:, :2], rng.uniform(size=25), shares[:, 2:]]
    assert relations_in(X) == [mixture([1, 2, 4, 5], total)]


def test_two_mixtures_one_with_a_trace_and_a_gap():
    rng = np.random.default_rng(0)
    X = np.c_[rng.dirichlet([200, 100, 1], 40), 100 * rng.dirichlet([1, 1], 40)].round(4)
    X[3, 0] = np.nan
    assert relations_in(X) == [mixture([0, 1, 2], 1), mixture([3, 4], 100)]


@pytest.mark.parametrize(("rows", "columns"), [(4, 6), (8, 5), (12, 20), (100, 4)])
def test_free_inputs_have_no_relation(rows, columns):
    tables = 1000 + np.random.default_rng(0).uniform(size=(50, rows, columns))
    assert not any(map(relations_in, tables))


@pytest.mark.parametrize("typo", [lambda x: x + 5, lambda x: 10 * x, lambda x: x + 1000])
@pytest.mark.parametrize("rows", [15, 40, 500])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_typing_error_is_named_and_the_mixture_kept(typo, rows, seed):
    X = (100 * np.random.default_rng(seed).dirichlet([4, 3, 2], rows)).round(1)
    X[7, seed % 3] = typo(X[7, seed % 3])
    (found,) = relations_in(X)
    assert (found, found.odd_rows) == (mixture([0, 1, 2], 100), [7])


def plates(rng, rows):
    """Two exclusive coatings, of which both help; an area; and a total of two layers."""
    length, width, base, top = rng.uniform(2, 9, (4, rows)).round(1)
    coating = rng.integers(0, 3, rows)
    columns = {"length": length, "width": width, "area": (length * width).round(1), "base": base, "top": top}
    columns |= {"zinc": 1 * (coating == 1), "paint": 1 * (coating == 2), "thickness": (base + 2 * top).round(1)}
    y = 0.3 * columns["area"] - length - width + 3 * (coating > 0) + top - 0.3 * base + rng.normal(0, 0.2, rows)
    return pl.DataFrame(columns | {"y": y})


@pytest.mark.parametrize("rows", [40, 300])
@pytest.mark.parametrize("seed", SEEDS)
def test_formulas_and_exclusive_flags_are_found(rows, seed):
    X = plates(np.random.default_rng(seed), rows).drop("y").to_numpy()
    X[5, 2] *= 2
    found = {one.kind: (dict(zip(one.members, one.weights, strict=True)), one.odd_rows) for one in relations_in(X)}
    assert found == {
        "exclusive": ({5: 1, 6: 1}, []),
        "linear": ({3: -1, 4: -2, 7: 1}, []),
        "product": ({0: -1, 1: -1, 2: 1}, [5]),
    }


@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_every_answer_keeps_them(seed, tmp_path):
    frame = plates(np.random.default_rng(seed), 80)
    bpnn.fit(frame, effort="fast", test=0).save(tmp_path / "m.bpnn")
    model = bpnn.load(tmp_path / "m.bpnn")
    answers = [model.optimize("y"), model.optimize(minimize="y", explore=True, fixed={"area": 20})]
    for answer in [*answers, *model.suggest(frame, "y").settings, *model.suggest(frame).settings]:
        x = answer.inputs
        assert x["area"] == pytest.approx(x["length"] * x["width"])
        assert x["thickness"] == pytest.approx(x["base"] + 2 * x["top"])
        assert x["zinc"] + x["paint"] in (0, 1)
    with pytest.raises(bpnn.BpnnError, match="at most one of zinc, paint"):
        model.optimize("y", fixed={"zinc": 1, "paint": 1})


def test_a_formula_that_cannot_be_kept_is_owned_up_to():
    a, b = np.random.default_rng(0).uniform(-2, 2, (2, 100))
    model = bpnn.fit(table(np.c_[a, b, a * b + a**2, a + b]), hidden=(), test=0)
    assert "x2 follow from other inputs" in said(model.optimize("y").notes)


def test_the_recipe_with_a_typo(shared):
    model = bpnn.fit(shared / "faults/mixture_with_typo.csv", test=0)
    assert "row 18," in said(model.origin.notes)
    for answer in [model.optimize("strength"), *model.suggest(maximize="strength").settings]:
        assert sum(answer.inputs.values()) == pytest.approx(100)
