"""A saved model holds no training value but its columns' limits."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bpnn
from bpnn.fitting.features import Quantiles, mean_target_table
from bpnn.predictor.storage import model_file


def secrets(seed, rows):
    """Values so far from any round number or weight that none can turn up by chance."""
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, rows))
    y = np.sin(2 * a) + (b > 0) + 0.1 * rng.normal(size=rows)
    skewed = np.where(c > 0.5, np.exp(c), 0)
    return pl.DataFrame({"a": 7000 + 300 * a, "b": 52_000 + 900 * b, "c": 3e6 * skewed, "y": 810_000 + 9000 * y})


def inner_values(frame):
    return np.concatenate([np.unique(column)[1:-1] for column in frame])


def numbers_in(data):
    contents = model_file.unpack(data)
    found = []
    json.loads(contents.description, parse_float=found.append, parse_int=found.append)
    found += re.findall(r"\d+\.\d+", contents.description)  # those inside text too
    return np.concatenate([np.array(found, float), *(tensor.ravel() for tensor in contents.tensors.values())])


def count_among(values, numbers):
    """In either precision."""
    return sum(np.isclose(numbers, value, rtol=1e-10, atol=0).any() or np.float32(value) in numbers for value in values)


@pytest.mark.parametrize(
    ("seed", "rows", "options"),
    [(0, 41, {}), (1, 260, {}), (2, 41, {"hidden": 3}), (3, 700, {"hidden": 3})],
)
def test_no_training_value_is_in_a_model_file(seed, rows, options):
    frame = secrets(seed, rows)
    model = bpnn.fit(frame, test=0.2, refit=True, **options)  # so that its limits are those of the table
    assert count_among(inner_values(frame), numbers_in(model.to_bytes())) == 0


def test_rows_are_saved_on_purpose_and_can_be_taken_out(cli):
    frame = secrets(0, 60)
    frame.write_csv("t.csv")
    cli("train", "t.csv", "--hidden", 2, "--keep-rows", "--no-report")
    values = inner_values(frame)
    model = bpnn.load("t.bpnn")
    assert count_among(values, numbers_in(Path("t.bpnn").read_bytes())) == len(values)
    assert count_among(values, numbers_in(model.to_bytes())) == len(values)
    model.landmarks = None
    assert count_among(values, numbers_in(model.to_bytes())) == 0


@pytest.mark.parametrize("keep_rows", [False, True])
@pytest.mark.parametrize("options", [{"effort": "fast"}, {"hidden_layer_sizes": 3}, {"solver": "adam", "max_iter": 2}])
def test_a_pickle_holds_rows_only_on_purpose(options, keep_rows):
    frame = secrets(0, 60)
    fitted = bpnn.BPRegressor(keep_rows=keep_rows, random_state=0, **options).fit(frame.drop("y"), frame["y"])
    data = pickle.dumps(fitted)
    assert {value.tobytes() in data for value in inner_values(frame)} == {keep_rows}
    assert pickle.loads(data).optimize("y").inputs == fitted.optimize("y").inputs
    assert fitted.optimize("y").best_measured["y"] == frame["y"].max()


@pytest.mark.parametrize("seed", range(3))
def test_no_ramp_starts_or_ends_at_a_training_value(seed):
    inputs = secrets(seed, 200).drop("y")
    predictor = bpnn.BPRegressor(()).fit(inputs, inputs["a"]).model_.predictor
    ramps = Quantiles(predictor.schema, inputs.to_numpy()).ramps(8)
    edges = np.array([ramp.center + end / ramp.scale for ramp in ramps for end in (ramp.low, ramp.high)])
    assert len(edges) > 30
    assert count_among(inner_values(inputs), edges) == 0


def test_residuals_are_too_coarse_to_give_targets_back():
    rng = np.random.default_rng(0)
    predictor = bpnn.BPRegressor(effort="fast").fit(np.ones((90, 1)), rng.normal(size=90)).model_.predictor
    steps = np.diff(np.log(np.unique(predictor.intervals.residuals)))
    assert steps.min() > 0.009


@pytest.mark.parametrize("rows", [30, 3000])
def test_a_model_without_rows_still_recognises_them(tmp_path, rows):
    frame = secrets(0, 2 * rows)
    bpnn.fit(frame[:rows], hidden=()).save(tmp_path / "m")
    model = bpnn.load(tmp_path / "m")
    assert model.landmarks is None
    assert "not test scores" in model.report(frame[rows // 2 :]).html
    assert "not test scores" not in model.report(frame[rows:]).html


def test_a_label_of_one_row_does_not_tell_its_target():
    table = mean_target_table(np.array([0, 1, 1, 2]), 3, np.array([[9.0], [1], [2], [-7]]))
    assert np.flatnonzero(table).tolist() == [1]
