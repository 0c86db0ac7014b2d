"""train, predict and inspect."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn
from bpnn.data.tables.writing import write_table

EXAMPLES = Path(__file__).parents[2] / "examples"
PENGUINS = EXAMPLES / "penguins.csv"


def test_train_then_predict(cli):
    result = cli("train", PENGUINS, "--hidden", 4, "--json", "--predictions", "rows.csv")
    assert (result["task"], result["rows"], result["targets"]) == ("regression", 342, ["body_mass_g"])
    assert result["scores"]["test"]["body_mass_g"]["r2"] > 0.8
    assert result == cli("train", PENGUINS, "--hidden", 4, "--json", "--predictions", "rows.csv")

    table = pl.read_csv(PENGUINS)
    table[:, ::-1].drop("body_mass_g").write_csv("new.csv")
    predicted = pl.read_csv(io.StringIO(cli("predict", "penguins.bpnn", "new.csv")))
    assert predicted[:, :6].equals(pl.read_csv("new.csv"))
    assert (predicted["body_mass_g_low"] < predicted["body_mass_g_predicted"]).all()

    tested = pl.read_csv("rows.csv").filter(split="test")["row"] - 1
    misses = (predicted["body_mass_g_predicted"] - table["body_mass_g"])[tested]
    assert len(misses) == 68
    assert (misses**2).mean() ** 0.5 == pytest.approx(result["scores"]["test"]["body_mass_g"]["rmse"])


def test_classes_through_workbooks(cli):
    write_table("birds.xlsx", pl.read_csv(PENGUINS))
    text = cli("train", "birds.xlsx", "--target", "Species", "--hidden", 3, "--verbose")
    assert "Predicts species as one of 3 classes" in text
    assert "linear test" in text
    cli("predict", "birds.bpnn", "birds.xlsx", "--out", "out.xlsx")
    out = bpnn.read_table("out.xlsx")
    assert (out["species"] == out["species_predicted"]).mean() > 0.97
    assert_allclose(out.select(pl.col("^species_probability.*$")).sum_horizontal(), 1)
    assert cli("inspect", "birds.bpnn", "--json")["classes"] == ["Adelie", "Chinstrap", "Gentoo"]


def test_inspect_a_table(cli):
    result = cli("inspect", PENGUINS, "--json")
    assert result["rows"] == 344
    assert result["columns"][4] == {"name": "sex", "kind": "category", "missing": 11}


@pytest.mark.parametrize(
    ("content", "args", "message"),
    [
        (None, [], "Cannot read t.csv"),
        ("", [], "empty"),
        ("a,b\n", [], "no rows"),
        ("a,b\n1,7\n5,7\n2,7\n", [], "is 7.0 in every row"),
        ("width,height\n1,2\n3,5\n", ["--target", "heigth"], "Did you mean 'height'"),
        ("a,b\n1,2\n3,5\n", [], "at least 5"),
        ("a,b\n1,2\n3,5\n", ["--out", "t.csv"], "would be overwritten"),
        ("a,b\n1,2\n3,5\n", ["--out", "no/m.bpnn"], "folder does not exist"),
        ("a,b\n1,2\n3,5\n", ["--hidden", "ten"], "10,5"),
        ("a,b\n1,2\n3,5\n", ["--seed", "x"], "--seed"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, content, args, message):
    if content is not None:
        Path("t.csv").write_text(content)
    error = cli("train", "t.csv", *args, status=2)
    assert message in error
    assert error.count("\n") == 1
    assert not Path("t.bpnn").exists()


def test_the_command_line_never_imports_scikit_learn(tmp_path):
    script = f"""if True:
        import sys
        from bpnn.cli.main import run
        run(['train', r'{PENGUINS}', '--hidden', '2'])
        run(['predict', 'penguins.bpnn', r'{PENGUINS}'])
        sys.exit('sklearn' in sys.modules)
    """
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0
    assert b"body_mass_g_predicted" in done.stdout


@pytest.mark.parametrize(("table", "score", "floor"), [("concrete", "r2", 0.87), ("vehicle", "accuracy", 0.79)])
def test_default_scores(cli, shared, table, score, floor):
    runs = [cli("train", shared / f"tables/{table}.csv", "--seed", seed, "--json") for seed in range(5)]
    assert np.mean([next(iter(run["scores"]["test"].values()))[score] for run in runs]) >= floor


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["train", PENGUINS, "--target", "speceis"], "错误：找不到列 'speceis'。是否想输入 'species'？"),
        (["predict", "m.bpnn", PENGUINS], "错误：无法读取 m.bpnn"),
        (["compare", "--seeds", 0], "错误：seeds 至少为 1。"),
        (["forecast", PENGUINS, "--target", "island"], "错误：'island'"),
    ],
)
def test_errors_speak_chinese(cli, args, expected):
    assert cli(*args, "--lang", "zh", status=2).startswith(expected)


def test_results_and_notes_speak_chinese(cli):
    assert "测试得分来自" in cli("train", PENGUINS, "--hidden", 2, "--lang", "zh")
    assert "已略去 2 个没有目标值的行" in cli.notes
    assert "异或" in cli("compare", "--seeds", 1, "--max-iter", 5, "--lang", "zh")


def test_refit_is_refused_with_a_separate_test_table(cli):
    assert "separate test table" in cli("train", PENGUINS, "--test", PENGUINS, "--refit", status=2)
