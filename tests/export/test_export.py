"""Each export runs in its real consumer and must give what `predict` gives."""

import inspect
import json
from functools import cache

import numpy as np
import onnxruntime
import openpyxl
import polars as pl
import pytest
from consumers import CONSUMERS, assert_equals_predict, in_steps
from numpy.testing import assert_allclose

import bpnn
from bpnn.cli import import_
from bpnn.engine.kernels.activations import ACTIVATIONS as KERNELS
from bpnn.export import steps, to_c, to_latex, to_matlab, to_python, xlsx_formulas
from bpnn.export.lowering import lower

pytestmark = pytest.mark.filterwarnings("ignore:Some rows hold a label")  # they are there on purpose

ODD = ["it's", 'a "b" \\', "=1+1", "高*/ ??/", "%{x}_$&#"]
NAMES = ["x */\n%{", "far", "=colour'", "day", "X"]
ACTIVATIONS = {
    "regressor": ["tanh", "silu", "leaky_relu"],
    "regressor with squares": ["square", "tanh", "exp"],
    "classifier": ["relu", "logistic", "identity"],
    "binary": ["relu", "logistic", "identity"],
}
PLAIN = list(ACTIVATIONS)  # the cases that are one network


def table():
    """Numbers with gaps, an offset of 1e9, odd labels and dates, and a target that depends on them all."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    far = rng.uniform(-1, 1, 300)
    colour = rng.integers(0, 5, 300)
    day = rng.integers(0, 900, 300)
    other = rng.normal(size=300)
    y = np.sin(x) + far + colour + np.sin(day / 58) + rng.normal(0, 0.3, 300)
    columns = [
        pl.Series(x).scatter([1, 50], None),
        1e9 + far,
        pl.Series(np.array(ODD)[colour]).scatter([2], None),
        pl.Series(18_000 + day).cast(pl.Date),
        other,
    ]
    return pl.DataFrame(dict(zip(NAMES, columns, strict=True))), y


def fit(name, X, y):
    if name in ACTIVATIONS:
        options = {"hidden_layer_sizes": (5, 4, 3), "max_iter": 30, "steepness": 0.8, "calibrate": True}
        options["activation"] = ACTIVATIONS[name]
    else:
        options = {"effort": "fast"}
    if "regressor" in name:
        return bpnn.BPRegressor(random_state=0, **options).fit(X, np.c_[1e6 + y, -y])
    labels = (y > 2).astype(int) if name == "binary" else np.array(ODD)[np.digitize(y, [1, 3]) + 1]
    return bpnn.BPClassifier(random_state=0, **options).fit(X, labels)


@cache
def case(name):
    """A model, and new rows with gaps, unseen labels and far-off numbers."""
    X, y = table()
    model = fit(name, X, y).model_
    new = X[:8]
    new = new.with_columns(
        new[NAMES[2]].scatter([3], "unseen"),
        new["far"].scatter([4], 1e9 + 3).scatter([5], None),
        new["day"].scatter([6], None),
    )
    return model, new


ENSEMBLES = ["regressor ensemble", "classifier ensemble"]
TOO_SMALL_FOR_ENSEMBLES = ["xlsx", "latex"]
PAIRS = [(to, name) for to in CONSUMERS for name in PLAIN]
PAIRS += [(to, name) for to in CONSUMERS if to not in TOO_SMALL_FOR_ENSEMBLES for name in ENSEMBLES]


@pytest.mark.parametrize("name", PLAIN + ENSEMBLES)
def test_the_steps_give_the_predictions(name):
    model, new = case(name)
    assert_equals_predict(in_steps(model, new, lower(model.predictor, model.hints(), "net")), model, new, 1e-4)


@pytest.mark.parametrize(("to", "name"), PAIRS)
def test_an_export_gives_the_predictions(to, name, place):
    model, new = case(name)
    assert_equals_predict(CONSUMERS[to](model, new, place), model, new, 1e-4)


@pytest.mark.parametrize("module", [to_c, to_latex, to_matlab, to_python, xlsx_formulas])
def test_a_format_knows_every_function(module):
    expected = {*KERNELS, *steps.FUNCTIONS} - {"identity", "softmax"}  # one is no step, and one no formula in C
    expected -= {"radbas", "satlin"}  # they are lowered to other steps, which test_known_shapes.py runs
    assert expected <= module.FUNCTIONS.keys()


def test_onnx_of_plain_numbers_takes_one_matrix():
    X = np.random.default_rng(0).uniform(size=(50, 3))
    model = bpnn.BPRegressor(3, loss="poisson").fit(X, X.sum(axis=1))
    assert_allclose(onnxruntime.InferenceSession(model.export("onnx")).run(None, {"X": X})[0][:, 0], model.predict(X))


@pytest.mark.parametrize("name", PLAIN)
def test_a_workbook_stores_its_results_and_keeps_to_excels_limits(name, tmp_path):
    model, _ = case(name)
    model.export("xlsx", tmp_path / "net.xlsx")
    example = next(
        openpyxl.load_workbook(tmp_path / "net.xlsx", data_only=True).worksheets[0].iter_rows(2, 2, values_only=True)
    )
    predict = model.predict_proba if model.classes else model.predict
    stored = predict(dict(zip(NAMES, example, strict=False)))[0]
    start = len(NAMES) + bool(model.classes)
    assert_allclose(example[start : start + len(stored)], stored, atol=1e-4)

    book = openpyxl.load_workbook(tmp_path / "net.xlsx")
    sheet = book.worksheets[0]
    assert [cell.value for cell in sheet[1][:6]] == [*NAMES, f"{model.targets[0]}_predicted"]
    assert {cell.data_type for cell in sheet[1]} == {"s"}
    assert max(len(str(cell.value)) for cell in sheet[2]) < 8192


@pytest.mark.parametrize("name", PLAIN)
def test_latex_compiles(name, tmp_path, program):
    case(name)[0].export("latex", tmp_path / "net.tex")
    assert "Output written" in program("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "net.tex")


def test_a_trace_compiles_too(tmp_path, program, cli):
    cli("trace", "--out", "step.tex")
    assert "Output written" in program("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "step.tex")


@pytest.mark.parametrize("to", TOO_SMALL_FOR_ENSEMBLES)
def test_an_ensemble_is_too_large_for_some(cli, to):
    case("regressor ensemble")[0].save("m.bpnn")
    error = cli("export", "m.bpnn", "--to", to, status=2)
    assert "onnx, c, python, matlab" in error
    assert "bpnn train FILE --target y1 --target y2 --compact" in error


@pytest.mark.parametrize(("to", "cause"), [("xlsx", "cells a row"), ("latex", "weights")])
def test_a_smaller_network_is_not_advised_where_the_inputs_are_too_many(to, cause):
    X = np.random.default_rng(0).normal(size=(20, 1600))
    model = bpnn.BPRegressor(2, solver="adam", max_iter=1).fit(X, X[:, 0])
    with pytest.raises(bpnn.BpnnError, match=f"{cause}.*python") as raised:
        model.export(to)
    assert "--hidden" not in str(raised.value)


# A stand-in for a network object, and MATLAB's documented arithmetic on it.
MATLAB = """
rand('seed', 1); X = [rand(1, 6) * 50; 7 * ones(1, 6); rand(1, 6) - 9];
net.IW = {rand(4, 2) - 0.5; []}; net.LW = {[], []; rand(2, 4) - 0.5, []}; net.b = {rand(4, 1); rand(2, 1)};
net.layers = {struct('transferFcn', 'tansig', 'netInputFcn', 'netsum');
              struct('transferFcn', 'purelin', 'netInputFcn', 'netsum')};
net.inputWeights = {struct('weightFcn', 'dotprod')}; net.numInputDelays = 0; net.numLayerDelays = 0;
net.inputs{1}.processFcns = {'removeconstantrows', 'mapminmax'};
net.inputs{1}.processSettings = {struct('xrows', 3, 'keep', [1 3], 'constants', 7), ...
                                 struct('xrows', 2, 'xmin', [0; -9], 'xmax', [50; -8], 'ymin', -1, 'ymax', 1)};
net.outputs{2}.processFcns = {'mapstd'};
net.outputs{2}.processSettings = {struct('xrows', 2, 'xmean', [100; 3], 'xstd', [20; 0.1], 'ymean', 0, 'ystd', 1)};
scaled = 2 * (X([1 3], :) - [0; -9]) ./ [50; 1] - 1;
N = net.LW{2, 1} * (2 ./ (1 + exp(-2 * (net.IW{1} * scaled + net.b{1}))) - 1) + net.b{2};
puts(jsonencode({X', (N .* [20; 0.1] + [100; 3])', (exp(N) ./ sum(exp(N)))'}));
"""


@pytest.fixture
def saved_by_octave(tmp_path, program):
    def save(change=""):
        (tmp_path / "make.m").write_text(MATLAB + change + inspect.getdoc(import_.command).split("\b")[1])
        return json.loads(program("octave", "--no-gui", "-q", "make.m"))

    return save


def test_an_imported_network_predicts_traces_and_exports(saved_by_octave, cli):
    X, Y, _ = saved_by_octave()
    assert cli("import", "net.mat", "--inputs", "a,b,c", "--json")["model"] == "net.bpnn"
    model = bpnn.load("net.bpnn")
    assert_allclose(model.predict(X), Y)
    assert_allclose(model.network.predict(X), Y)
    assert cli(
        "trace", "net.bpnn", "--input", ",".join(map(str, X[0])), "--target", f"{Y[0][0] + 20},{Y[0][1]}", "--json"
    )["error"] == pytest.approx(0.5)
    exec(model.export("python"), scope := {})
    assert_allclose(scope["predict"](X), Y)


def test_a_pattern_network_gives_classes(saved_by_octave, tmp_path):
    X, _, P = saved_by_octave(
        "net.layers{2}.transferFcn = 'softmax'; net.outputs{2}.processFcns = {}; net.outputs{2}.processSettings = {};"
    )
    assert_allclose(bpnn.import_matlab(tmp_path / "net.mat").predict_proba(X), P)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ("net.layers{1}.transferFcn = 'tribas';", "tribas"),
        ("net.IW{2} = ones(2, 2);", "IW{2,1}"),
        ("net.numInputDelays = 2;", "delays"),
        ("net.inputs{1}.processFcns{2} = 'processpca';", "processpca"),
        ("net.b{1} = 1:9;", "do not fit"),
    ],
)
def test_unsupported_parts_are_refused_by_name(saved_by_octave, cli, change, name):
    saved_by_octave(change)
    assert name in cli("import", "net.mat", status=2)
