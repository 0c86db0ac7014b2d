"""Every command that gives a result writes it in the same ways."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bpnn

# Each with a column of its table, and whether it has a chart.
COMMANDS = [
    ("predict m.bpnn t.csv", "y_predicted", False),
    ("inspect t.csv", "kind", False),
    ("inspect m.bpnn", "score", False),
    ("score m.bpnn t.csv", "original", True),
    ("explain m.bpnn t.csv --row 1", "a_shap", True),
    ("explain m.bpnn --importance", "sobol_total", True),
    ("explain m.bpnn --surface a b", "y_predicted", True),
    ("optimize m.bpnn --maximize y", "y_predicted", False),
    ("suggest m.bpnn t.csv --count 1", "a", False),
    ("forecast t.csv --target y --horizon 2 --hidden 0", "y_low", True),
    ("compare t.csv --solvers lm --seeds 1 --max-iter 5", "epochs_median", True),
    ("compare t.csv --inits he --seeds 1 --max-iter 5", "rmse", True),
    ("compare t.csv --models linear --hidden 0 --test 0.3", "p_value", True),
    ("trace --steps 2", "gradient", False),
]


@pytest.fixture
def model(cli):
    a, b, noise = np.random.default_rng(0).random((3, 60))
    pl.DataFrame({"a": a, "b": b, "y": a - b + noise / 10}).write_csv("t.csv")
    model = bpnn.fit("t.csv", hidden=2, test=0.3)
    model.save("m.bpnn")
    return model


@pytest.mark.parametrize(("command", "column", "has_chart"), COMMANDS)
def test_the_output_options_work_alike(cli, model, monkeypatch, command, column, has_chart):
    monkeypatch.setattr("bpnn.report.figure_files._save", lambda _, stem: stem.touch())  # drawing has its own tests
    cli(*command.split(), "--out", "r.csv", "--report", "r.html", "--figures", "drawn", "--lang", "zh")
    assert column in pl.read_csv("r.csv").columns
    page = Path("r.html").read_text("utf-8")
    assert 'lang="zh"' in page
    assert f"bpnn {command}" in page
    assert any(Path("drawn").glob("*")) == has_chart
    assert cli(*command.split(), "--json")


def test_a_result_says_which_call_made_it(model):
    best = model.optimize("y", require=["a <= 0.5"], data=pl.read_csv("t.csv"))
    assert best.made_by == "Model.optimize('y', require=['a <= 0.5'], data=<DataFrame>)"
    assert best.made_by in best.page().footer
    assert json.loads(json.dumps(best.to_dict()))["inputs"] == best.inputs
