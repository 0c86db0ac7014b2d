"""A mistaken cell is named, is not learned from, and never flatters a test. Real extremes stay."""

import numpy as np
import polars as pl
import pytest
from drawn_tables import FIT_SEEDS, SEEDS, rmse, said, structure_of
from drawn_tables import table as table_of

import bpnn
from bpnn.messages import ENGLISH


def table(rows, mistake=None):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, rows))
    y = 20 + 3 * a + b + rng.normal(0, 0.3, rows)
    if mistake is not None:
        y[mistake] = 6366
    return pl.DataFrame({"a": a, "b": b, "y": y})


@pytest.fixture
def places(cli):
    """The index of a row in each part of `table(300)`."""
    table(300).write_csv("t.csv")
    cli("train", "t.csv", "--hidden", 0, "--no-report", "--predictions", "p.csv")
    return {part: row - 1 for row, part in pl.read_csv("p.csv").select("row", "split").rows()}


def test_a_training_mistake_is_named_and_left_out_of_every_score(cli, places):
    table(300, places["train"]).write_csv("t.csv")
    result = cli("train", "t.csv", "--effort", "fast", "--no-report", "--json")
    (note,) = result["notes"]
    assert f"did not learn from the suspect cell in data row {places['train'] + 1}." in result["warnings"][0]
    assert f"'y' in data row {places['train'] + 1} " in note
    assert "--keep-outliers" in note
    assert "6366" not in str(result)
    assert result["split"]["train_rows"] == 239
    assert min(result[model][part]["y"]["r2"] for model in ("scores", "baseline") for part in ("train", "test")) > 0.95
    assert cli("optimize", "t.bpnn", "--maximize", "y", "--data", "t.csv", "--json")["best_measured"]["y"] < 40


def test_the_user_may_keep_it(places):
    model = bpnn.fit(table(300, places["train"]), effort="fast", keep_outliers=True)
    assert (model.origin.notes, model.testing.split.train_rows) == ([], 240)
    assert model.optimize("y").best_measured["y"] == 6366


def test_one_network_learns_from_it_and_says_so(places):
    (warning,) = bpnn.fit(table(300, places["train"]), hidden=()).testing.warnings
    assert warning.key == "outlier.learned"


@pytest.mark.parametrize("rows", [300, 60], ids=["held out", "cross-validated"])
def test_a_tested_mistake_counts_and_the_score_without_it_is_told(places, rows):
    place = places["test"] if rows == 300 else 7
    model = bpnn.fit(table(rows, place), effort="fast")
    warning = model.testing.warnings[-1]
    assert model.scores["test"]["y"]["r2"] < 0.1
    assert float(str(warning.values["r2"]).split()[1]) > 0.95
    assert f"row {place + 1} " in ENGLISH.show(warning)


def test_rows_without_a_target_keep_their_numbers():
    frame = table(100, 50)
    model = bpnn.fit(frame.with_columns(frame["y"].scatter([3, 4], None)), effort="fast", test=0)
    assert "row 51 " in str(model.origin.notes[-1])


@pytest.mark.parametrize("seed", range(3))
def test_rare_claims_are_learned(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=1500)
    y = rng.normal(100, 10, 1500) + (x > 0) * (rng.random(1500) < 0.06) * rng.lognormal(9, 0.3, 1500)
    model = bpnn.BPRegressor(effort="fast", random_state=0).fit(x[:, None], y)
    assert model.predict(x[x > 0, None]).mean() == pytest.approx(y[x > 0].mean(), rel=0.3)


def process(rng, rows, inputs=3):
    """A response of 10 to 80, with a noise of 1."""
    X = rng.uniform(size=(rows, inputs))
    return np.c_[X, 10 + 30 * X[:, 0] + 40 * X[:, 1] * X[:, 2] + rng.normal(size=rows)].round(3)


def cells(structure, kind):
    return [(outlier.row, outlier.column) for outlier in structure.outliers if outlier.kind == kind]


@pytest.mark.parametrize(
    "mistake", [lambda y: 10 * y, lambda y: y + 1000, lambda y: -y - 20], ids=["×10", "+1000", "sign"]
)
@pytest.mark.parametrize("rows", [30, 150, 8000])
@pytest.mark.parametrize("seed", SEEDS)
def test_one_mistaken_target_is_found(mistake, rows, seed):
    values = process(np.random.default_rng(seed), rows)
    values[11, -1] = mistake(values[11, -1])
    assert cells(structure_of(table_of(values)), "target") == [(11, "y")]


@pytest.mark.parametrize("rows", [100, 1000, 8000])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_code_in_some_rows_is_found(rows, seed):
    rng = np.random.default_rng(seed)
    values = process(rng, rows)
    coded = np.sort(rng.choice(rows, rows // 25, replace=False))
    values[coded, -1] = 999
    assert cells(structure_of(table_of(values)), "target") == [(row, "y") for row in coded]


@pytest.mark.parametrize("rows", [30, 150, 8000])
@pytest.mark.parametrize("seed", SEEDS)
def test_one_mistaken_input_is_found(rows, seed):
    values = process(np.random.default_rng(seed), rows)
    values[:, 1] += 0.5
    values[11, 1] *= 100
    assert cells(structure_of(table_of(values)), "input") == [(11, "x1")]


HONEST = {
    "normal noise": lambda rng, X: X[:, 0] + rng.normal(size=len(X)),
    "lognormal": lambda rng, X: np.exp(4 * X[:, 0] + 1.5 * rng.normal(size=len(X))),
    "a pole": lambda rng, X: 1 / (X[:, 0] + 0.001),
    "a step in a corner": lambda rng, X: 100 * (X[:, :2] > 0.7).all(axis=1) + rng.normal(size=len(X)),
    "counts": lambda rng, X: rng.poisson(np.exp(4 * X[:, 0] - 3)).astype(float),
    "mostly zero": lambda rng, X: (rng.random(len(X)) < 0.05) * rng.lognormal(6, 1, len(X)),
    "no noise": lambda rng, X: 3 * X[:, 0] + X[:, 1],
}


@pytest.mark.parametrize("make", HONEST.values(), ids=HONEST)
@pytest.mark.parametrize("rows", [100, 1500])
@pytest.mark.parametrize("seed", SEEDS)
def test_an_honest_table_loses_no_row(make, rows, seed):
    rng = np.random.default_rng(seed)
    X = np.c_[rng.uniform(size=(rows, 2)), rng.lognormal(0, 1, rows)]
    structure = structure_of(table_of(np.c_[X, make(rng, X)]), task="regression")
    assert cells(structure, "target") + cells(structure, "input") == []


def test_a_far_input_with_a_far_target_was_really_measured():
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(0, 1, 99), 60)
    assert structure_of(table_of(np.c_[x, 3 * x + rng.normal(0, 0.1, 100)])).outliers == []


@pytest.mark.parametrize(("column", "factor"), [(-1, 10), (1, 100)], ids=["target", "input"])
@pytest.mark.parametrize("seed", FIT_SEEDS)
def test_no_single_cell_wrecks_the_model(column, factor, seed):
    rng = np.random.default_rng(seed)
    values = process(rng, 150)
    values[np.argsort(values[:, column])[75], column] *= factor
    assert rmse(bpnn.fit(table_of(values), effort="fast", test=0), table_of(process(rng, 1000))) < 1.2


def spikes(rng):
    values = process(rng, 600, inputs=4)
    values[:, -1] = rng.normal(11, 0.6, 600)
    values = values[(values[:, :2] < 0.93).any(axis=1)]
    values[[40, 333], :2] = rng.uniform(0.94, 0.99, (2, 2))
    values[[40, 333], -1] = rng.normal(91, 2, 2)
    return table_of(values)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_that_bear_each_other_out_stay(seed):
    assert cells(structure_of(spikes(np.random.default_rng(seed))), "real") == [(40, "y"), (333, "y")]


@pytest.mark.parametrize("seed", range(4))
def test_their_corner_is_not_predicted_with_confidence(seed, tmp_path):
    """On whichever side of the test they fall."""
    bpnn.fit(spikes(np.random.default_rng(0)), effort="fast", random_state=seed).save(tmp_path / "m.bpnn")
    model = bpnn.load(tmp_path / "m.bpnn")
    low, high = model.predict_interval({"x0": [0.96, 0.5], "x1": [0.96, 0.5], "x2": [0.5] * 2, "x3": [0.5] * 2})
    assert low[0] < 91 < high[0]
    assert high[1] - low[1] < 5


def test_no_test_row_has_a_say_in_the_tested_model(places):
    frame = table(300, places["train"])
    changed = frame.with_columns(frame["y"].scatter(places["test"], 6400))
    first, second = (bpnn.fit(rows, effort="fast", test=0.2) for rows in (frame, changed))
    assert (first.predict(frame) == second.predict(frame)).all()


def test_the_tables_with_a_lost_decimal_and_with_two_spikes(shared):
    model = bpnn.fit(shared / "faults/lost_decimal.csv")
    assert "row 76." in said(model.testing.warnings)
    assert model.scores["train"]["strength"]["rmse"] < 1.2
    model = bpnn.fit(shared / "faults/two_real_spikes.csv")
    low, high = model.predict_interval({"temp": 0.96, "humidity": 0.96, "c": 0.5, "d": 0.5})
    assert low < 91 < high


@pytest.mark.parametrize("seed", SEEDS)
def test_a_code_in_a_few_cells_of_an_input_does_not_bear_itself_out(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 10, (150, 3))
    y = 50 + X @ [3, 2, 0] + rng.normal(size=150)
    X[[10, 70], 0] = 999
    found = structure_of(table_of(np.column_stack([X, y]))).outliers
    assert [(one.row, one.kind) for one in found] == [(10, "input"), (70, "input")]
