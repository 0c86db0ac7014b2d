"""No command replaces a file that it should not."""

import errno
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import bpnn
from bpnn.cli.main import run
from bpnn.data.tables.writing import write_table
from bpnn.export import FORMATS
from bpnn.fitting.request import Request
from bpnn.training import Outcome

QUICK = ("--hidden", 2, "--max-iter", 5)
RACE = ("--seeds", 1, "--max-iter", 2)
SERIES = ("--hidden", 0, "--lags", 2, "--horizon", 2)


@pytest.fixture
def data(cli):
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), ["a", "b", "y"])
    frame.write_csv("data.csv")
    return frame


def files():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def added_to(before):
    """The names of the new files, once the old ones prove untouched."""
    now = files()
    assert [name for name in before if now[name] != before[name]] == []
    return now.keys() - before.keys()


@pytest.mark.parametrize(
    ("args", "taken", "written"),
    [
        (["train", "data.csv", *QUICK], "data.html", {"data.bpnn", "data_2.html"}),
        (["train", "data.csv", *QUICK], "data.bpnn", {"data_2.bpnn", "data_2.html"}),
        (["train", "data.csv", *QUICK, "--out", "m.bpnn"], "m.html", {"m.bpnn", "m_2.html"}),
        (["forecast", "data.csv", *SERIES], "data_forecast.html", {"data_forecast_2.html"}),
        (["forecast", "data.csv", *SERIES, "--out", "index.csv"], "index.html", {"index.csv", "index_2.html"}),
        (["compare", "data.csv", *RACE], "compare.html", {"compare_2.html"}),
    ],
)
def test_a_default_name_gives_way_and_a_second_run_adds_nothing(cli, data, args, taken, written):
    Path(taken).write_text("mine")
    before = files()
    for seed in (0, 1):
        cli(*args, "--seed", seed)
        assert added_to(before) == written
        assert f"{taken} holds something else" in cli.notes


@pytest.mark.parametrize("command", [["train", *QUICK], ["forecast", *SERIES], ["compare", *RACE]])
@pytest.mark.parametrize("other", [["data.csv", "--target", "a"], ["more/data.csv"], ["data.tsv"]])
def test_another_target_or_table_is_another_job(cli, data, command, other):
    Path("more").mkdir()
    write_table(other[0], data)
    cli(*command, "data.csv")
    before = files()
    cli(*command, *other)
    assert {Path(name).stem[-2:] for name in added_to(before)} == {"_2"}


def test_a_model_that_is_named_is_replaced_with_its_report(cli, data):
    cli("train", "data.csv", *QUICK, "--out", "m.bpnn")
    before = files()
    result = cli("train", "data.csv", *QUICK, "--out", "m.bpnn", "--target", "a", "--json")
    assert (result["report"], bpnn.load("m.bpnn").targets) == ("m.html", ["a"])
    assert files()["m.html"] != before["m.html"]


@pytest.mark.parametrize("kind", FORMATS)
def test_an_export_replaces_only_an_export(cli, data, kind):
    suffix = FORMATS[kind].suffix
    write_table("data.csv", data.rename({"a": "反应温度与压力"}))
    write_table("mine.xlsx", data)
    Path("mine.xlsx").rename(f"data_model{suffix}")
    before = files()
    for seed in (0, 1):
        cli("train", "data.csv", *QUICK, "--seed", seed, "--no-report")
        cli("export", "data.bpnn", "--to", kind)
    assert added_to(before) == {"data.bpnn", f"data_model_2{suffix}"}


@pytest.mark.parametrize("from_a_frame", [False, True])
@pytest.mark.parametrize(
    "args",
    [["export"], ["predict", "data.csv"], ["trace", "--input", "1,2", "--target", 3, "--format", "text"]],
)
def test_the_training_table_is_kept_even_if_named(cli, data, args, from_a_frame):
    Path("raw").mkdir()
    write_table("raw/t.xlsx", data)
    bpnn.fit(data if from_a_frame else "raw/t.xlsx", hidden=2).save("m.bpnn")
    before = files()
    assert "learned from" in cli(args[0], "m.bpnn", *args[1:], "--out", "raw/t.xlsx", status=2)
    assert files() == before


def test_predictions_may_share_the_name_of_the_training_table(cli, data):
    cli("train", "data.csv", *QUICK, "--no-report")
    Path("results").mkdir()
    for rows in (5, 7):
        data[:rows].write_csv("new.csv")
        cli("predict", "data.bpnn", "new.csv", "--out", "results/data.csv")
        assert pl.read_csv("results/data.csv").height == rows


@pytest.mark.parametrize("options", [QUICK, ("--effort", "fast"), (*QUICK, "--out", "data.bpnn")])
@pytest.mark.parametrize(("owner", "step"), [(Request, "pose"), (Outcome, "report")])
def test_an_interrupted_run_leaves_the_old_files(cli, data, monkeypatch, options, owner, step):
    cli("train", "data.csv", "--hidden", 3, "--predictions", "rows.csv")
    before = files()
    original = getattr(owner, step)
    monkeypatch.setattr(
        owner, step, lambda *args, **more: signal.raise_signal(signal.SIGINT) or original(*args, **more)
    )
    for _ in range(2):
        assert "Interrupted" in cli("train", "data.csv", *options, "--predictions", "rows.csv", status=130)
    assert added_to(before) == {"data_interrupted.bpnn", "data_interrupted_2.bpnn"}
    assert np.isfinite(bpnn.load("data_interrupted.bpnn").predict(data)).all()


@pytest.fixture
def open_in_excel(monkeypatch):
    """Holds a file as Windows programs do. Other systems have no such locks, so there the refusal is staged."""
    usual_open = Path.open

    def hold(name):
        def refusing(path, mode="r", *args, **options):
            if path.name == name and mode not in ("r", "rb"):
                raise PermissionError(errno.EACCES, "Permission denied")
            return usual_open(path, mode, *args, **options)

        if sys.platform == "win32":
            held.enter_context(usual_open(Path(name), "rb"))
        else:
            monkeypatch.setattr(Path, "open", refusing)

    with ExitStack() as held:
        yield hold


def test_an_output_that_is_open_is_refused_before_training(cli, data, open_in_excel):
    write_table("rows.xlsx", data)
    before = files()
    open_in_excel("rows.xlsx")
    error = cli("train", "data.csv", *QUICK, "--predictions", "rows.xlsx", status=2)
    assert "rows.xlsx: it is open in another program" in error
    assert files() == before


def test_an_output_opened_during_training_costs_neither_model_nor_scores(data, open_in_excel, monkeypatch, capfd):
    write_table("rows.xlsx", data)
    before = files()
    report = Outcome.report
    monkeypatch.setattr(Outcome, "report", lambda *args, **more: open_in_excel("rows.xlsx") or report(*args, **more))
    assert run(["train", "data.csv", "--hidden", "2", "--predictions", "rows.xlsx"]) == 2
    printed = capfd.readouterr()
    assert "RMSE" in printed.out
    assert "open in another program" in printed.err
    assert added_to(before) == {"data.bpnn", "data.html"}


@pytest.mark.parametrize("library", ["typer", "numpy", "polars"])
def test_ctrl_c_during_start_up_is_quiet(data, library):
    script = f"""if True:
        import signal, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt(event, details):
            if event == "import" and details[0].startswith("{library}."):
                signal.raise_signal(signal.SIGINT)
        sys.addaudithook(interrupt)
        from bpnn.cli.main import main
        main()
    """
    done = subprocess.run([sys.executable, "-c", script, "train", "data.csv"], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["trace", "m.bpnn", "--sizes", "2,2,1", "--steepness", 1], "--sizes, --steepness"),
        (["trace", "m.bpnn", "--output-activation", "tanh"], "--output-activation"),
        (["trace", "--json", "--format", "latex"], "two formats"),
        (["predict", "m.bpnn", "data.csv", "--cluster", "local"], "leave it out"),
        (["compare", "--target", "y", "--sheet", 2], "--target, --sheet"),
        (["inspect", "m.bpnn", "--sheet", 2, "--ignore", "a"], "--sheet, --ignore"),
        (["train", "data.csv", "--limits", "y=0:", "--limits", "y=:9"], "names y twice"),
    ],
)
def test_an_option_that_would_be_dropped_is_refused(cli, args, words):
    assert words in cli(*args, status=2)
