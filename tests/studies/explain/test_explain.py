"""Shapley values and importance, against enumeration, known indices and the `shap` package."""

import copy
import pickle
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bpnn
from bpnn.studies.explain import shapley
from bpnn.studies.explain.shapley import along_order, by_enumeration

ROOT = Path(__file__).parents[3]
PENGUINS = ROOT / "examples" / "penguins.csv"


def table_of(X, **targets):
    return pl.DataFrame({f"x{index}": column for index, column in enumerate(X.T, 1)} | targets)


def over_all_orders(predict, row, background):
    """The definition: the mean gain in the expected prediction, as the inputs become known in every order."""
    gains = []
    for order in permutations(range(len(row))):
        mixed = background.copy()
        gain = np.zeros(len(row))
        for index in order:
            before = predict(mixed).mean()
            mixed[:, index] = row[index]
            gain[index] = predict(mixed).mean() - before
        gains.append(gain)
    return np.mean(gains, axis=0)


@pytest.fixture(scope="module")
def curved():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 5))
    y = np.exp(X[:, 0] * X[:, 1] * X[:, 2] + X[:, 3])
    return bpnn.fit(table_of(X, y=y), hidden=6, max_iter=40), X


@pytest.fixture(scope="module")
def mass():
    return bpnn.fit(PENGUINS, "body_mass_g", hidden=3)


def test_values_equal_the_definition(curved):
    model, X = curved
    result = model.explain(X[:2], background=X[100:110])
    assert result.exact
    assert_allclose(result.values, [over_all_orders(model.predict, row, X[100:110]) for row in X[:2]], atol=1e-6)
    assert_allclose(result.base_values, model.predict(X[100:110]).mean())


def test_sampled_values_are_near_the_exact_ones_and_add_up(curved, monkeypatch):
    model, X = curved
    exact = model.explain(X[:20])
    monkeypatch.setattr(shapley, "MOST_PREDICTIONS", 0)
    monkeypatch.setattr(shapley, "EXACT_PREMIUM", 1)
    sampled = model.explain(X[:20])
    assert not sampled.exact
    assert abs(sampled.values - exact.values).mean() < 0.1 * abs(exact.values).mean()
    assert_allclose(sampled.base_values + sampled.values.sum(axis=1), model.predict(X[:20]))
    assert (sampled.values == model.explain(X[:20]).values).all()
    assert (sampled.values != model.explain(X[:20], random_state=1).values).any()


@given(st.integers(1, 7), st.integers(0, 1000))
def test_a_pair_shares_its_joint_gain_evenly(inputs, seed):
    rng = np.random.default_rng(seed)
    gains = rng.normal(size=(inputs, inputs))

    def worth(coalitions):
        return np.einsum("ci,ij,cj->c", coalitions, gains, coalitions)[:, None, None]

    whole = np.full((1, 1), gains.sum())
    fair = (gains.sum(axis=0) + gains.sum(axis=1)) / 2
    assert_allclose(by_enumeration(worth, whole, inputs).ravel(), fair, atol=1e-12)
    assert_allclose(along_order(worth, whole, rng.permutation(inputs)).ravel(), fair, atol=1e-12)


@pytest.mark.parametrize("inputs", [1, 12, 300])
def test_a_line_gives_slope_times_distance_from_the_mean(inputs):
    rng = np.random.default_rng(0)
    X = rng.normal(5, 2, (700, inputs))
    model = bpnn.fit(table_of(X, y=X @ rng.normal(size=inputs)), hidden=(), solver="lbfgs", max_iter=20)
    result = model.explain(X[:3])
    slopes = model.coefs[0][:, 0]
    assert_allclose(result.values, slopes * (X[:3] - result.background.mean(axis=0)), atol=1e-3)
    assert abs(result.base_values[0] - model.predict(X).mean()) < 0.15 * model.predict(X).std()
    assert sum(model.importance()["y"]["sobol_total"].values()) == pytest.approx(1, abs=0.1)


@pytest.mark.filterwarnings("ignore:Some rows hold a label")
def test_text_and_gaps_add_up_in_a_saved_ensemble(mixed, tmp_path):
    X, y = mixed
    bpnn.fit(X.with_columns(y=y), effort="fast").save(tmp_path / "m.bpnn")
    model = bpnn.load(tmp_path / "m.bpnn")
    rows = X[:60].with_columns(X["colour"][:60].scatter([0], "mauve"))
    result = model.explain(rows)
    assert result.feature_names == ["x", "far", "colour"]
    assert_allclose(result.base_values + result.values.sum(axis=1), model.predict(rows), atol=1e-9)
    assert_allclose(result.values[(rows["colour"] == "red").fill_null(False).to_numpy(), 2], 4 / 3, atol=0.3)
    assert list(model.importance()["y"]) == ["sobol_total", "sobol_first"]


def test_classes_are_explained_by_their_probabilities():
    rows = pl.read_csv(PENGUINS, null_values="NA")[:5]
    two = bpnn.fit(PENGUINS, "sex", hidden=3)
    result = two.explain(rows)
    assert_allclose(result.base_values + result.values.sum(axis=1), two.predict_proba(rows)[:, 1], atol=1e-6)
    assert_allclose(two.explain(rows, two.classes[0]).values, -result.values, atol=1e-6)

    three = bpnn.fit(PENGUINS, "species", hidden=3)
    result = three.explain(rows)
    assert result.values.shape == (5, len(three.inputs), 3)
    assert_allclose(result.base_values + result.values.sum(axis=1), three.predict_proba(rows), atol=1e-6)
    assert_allclose(three.explain(rows, "gentoo").values, result.values[..., 2], atol=1e-6)
    with pytest.raises(bpnn.BpnnError, match="Gentoo"):
        three.explain(rows, "Gento")


def test_a_large_background_is_represented_and_says_so(curved, monkeypatch):
    model, X = curved
    assert len(model.explain(X[:2], background=X).background) == len(X)
    monkeypatch.setattr(shapley, "MOST_PREDICTIONS", 0)
    result = model.explain(X[:2], background=X)
    assert "represent the background's 300" in str(result)
    assert result.base_values[0] == pytest.approx(model.predict(X).mean(), rel=0.01)


@pytest.mark.parametrize("path", sorted((ROOT / "tests/fixtures/format1").glob("*.bpnn")), ids=lambda path: path.stem)
def test_old_and_imported_models_are_explained(path):
    model = bpnn.load(path)
    row = {column.name: [column.show(column.low)] for column in model.predictor.schema.columns}
    result = model.explain(row)
    assert_allclose(result.base_values + result.values.sum(axis=1), result.predictions)
    assert "sobol_total" in model.importance().to_frame().columns


def test_a_model_with_no_ranges_asks_for_a_background():
    model = bpnn.load(ROOT / "tests/fixtures/format1/matlab.bpnn")
    for column in model.predictor.schema.columns:
        column.high = np.inf
    vars(model.predictor.schema).pop("bounds", None)
    X = np.eye(len(model.inputs))
    with pytest.raises(bpnn.BpnnError, match="--background"):
        model.explain(X)
    assert not model.explain(X[:1], background=X[:1]).values.any()
    assert model.importance().to_frame().columns == ["target", "input", "garson", "olden"]


@pytest.mark.filterwarnings("ignore")
def test_the_shap_package_draws_it(mass):
    result = mass.explain(pl.read_csv(PENGUINS, null_values="NA")[::12])
    shap = pytest.importorskip("shap")
    from matplotlib import pyplot

    def words(plot, values):
        plot(values, show=False)
        axes = pyplot.gcf().axes[0]
        labels = [label.get_text() for label in (*axes.get_xticklabels(), *axes.get_yticklabels())]
        pyplot.close("all")
        return " ".join(labels)

    pyplot.switch_backend("agg")
    assert "flipper_length_mm" in words(shap.plots.beeswarm, result)
    assert "flipper_length_mm" in words(shap.plots.bar, result)
    assert "Adelie = species" in words(shap.plots.waterfall, result[0])
    assert "Gentoo" in words(shap.plots.scatter, result[:, "species"])
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert twin.to_dict() == result.to_dict()


def test_the_sobol_indices_of_ishigami(monkeypatch):
    def ishigami(X):
        return np.sin(X[:, :1]) * (1 + 0.1 * X[:, 2:] ** 4) + 7 * np.sin(X[:, 1:2]) ** 2

    X = np.random.default_rng(0).uniform(-np.pi, np.pi, (1000, 3))
    model = bpnn.fit(table_of(X, y=ishigami(X)[:, 0]), hidden=3, max_iter=1)
    monkeypatch.setattr(model.predictor, "values", ishigami)
    found = model.importance()["y"]
    assert_allclose(list(found["sobol_first"].values()), [0.3139, 0.4424, 0], atol=0.015)
    assert_allclose(list(found["sobol_total"].values()), [0.5576, 0.4424, 0.2437], atol=0.015)


def test_each_target_has_its_own_importance():
    X = np.random.default_rng(0).uniform(size=(900, 3))
    table = table_of(X, a=2 * X[:, 0] + X[:, 1], b=-500 * X[:, 2])
    model = bpnn.fit(table[:400], ["a", "b"], hidden=(), solver="lbfgs")
    result = model.importance(table[400:])
    for target, slopes in {"a": np.array([2, 1, 0]), "b": np.array([0, 0, -1])}.items():
        found = {method: list(values.values()) for method, values in result[target].items()}
        shares = slopes**2 / np.sum(slopes**2)
        assert_allclose(found["permutation"], 2 * shares, atol=0.15)
        assert_allclose([found["sobol_first"], found["sobol_total"]], [shares, shares], atol=0.02)
        assert_allclose(found["garson"], abs(slopes) / abs(slopes).sum(), atol=0.03)
        assert np.dot(found["olden"], slopes) > 0
    assert "learned from" not in str(result)
    assert "learned from" in str(model.importance(table[:400]))


def test_the_command_writes_values_beside_the_rows(cli, mass):
    mass.save("m.bpnn")
    pl.read_csv(PENGUINS, infer_schema=False)[:8].write_csv("new.csv")
    assert "平均绝对值" in cli("explain", "m.bpnn", "new.csv", "--out", "why.csv", "--report", "w.html", "--lang", "zh")
    written = pl.read_csv("why.csv", null_values="NA")
    assert pl.read_csv(cli("explain", "m.bpnn", "new.csv").encode(), null_values="NA").equals(written)
    total = written.select(pl.sum_horizontal("body_mass_g_base", "^.*_shap$")).to_series()
    assert_allclose(total, mass.predict("new.csv"))
    assert_allclose(cli("explain", "m.bpnn", "new.csv", "--json")["values"], written.select("^.*_shap$"))

    ranks = cli("explain", "m.bpnn", PENGUINS, "--importance", "--out", "ranks.csv", "--json")["importance"]
    assert_allclose(pl.read_csv("ranks.csv")["garson"], list(ranks["body_mass_g"]["garson"].values()))
    assert ranks["body_mass_g"]["olden"]["species"] is None


@pytest.mark.parametrize(
    ("args", "said"),
    [
        ([], "Name a file"),
        ([PENGUINS, "--target", "mass"], "no target"),
        ([PENGUINS, "--seed", -1], "random_state"),
        ([PENGUINS, "--out", "m.bpnn"], "overwritten"),
        (["--importance", "--background", PENGUINS], "--background"),
        (["--importance", "--sheet", 2], "--sheet"),
    ],
)
def test_the_command_refuses(cli, mass, args, said):
    mass.save("m.bpnn")
    assert said in cli("explain", "m.bpnn", *args, status=2)


def test_the_lines_of_one_row_add_up_however_many_inputs_there_are():
    X = np.random.default_rng(0).normal(size=(100, 20))
    table = pl.DataFrame(X).with_columns(y=X.sum(axis=1))
    explanation = bpnn.fit(table, hidden=()).explain(table.head(1))
    _, *lines = next(block.rows for block in explanation.page().blocks if hasattr(block, "rows"))
    assert lines[-1][0] == "5 other inputs"
    assert explanation.base[0] + sum(added for _, added in lines) == pytest.approx(explanation.predicted[0, 0])
