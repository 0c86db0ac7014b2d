"""What a file or a pipe gets in place of the terminal. Each case needs a process of its own."""

import codecs
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import bpnn

WESTERN_WINDOWS = {"PYTHONIOENCODING": "cp1252"}
PREDICT = ("predict", "m.bpnn", "t.csv")


def run(*args, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    command = [sys.executable, "-m", "bpnn", *args]
    return subprocess.run(command, stdout=stdout, stderr=stderr, env=os.environ | WESTERN_WINDOWS, check=False)


@pytest.fixture
def model(cli):
    pl.DataFrame({"温度": range(20), "y": [k**0.5 for k in range(20)]}).write_csv("t.csv")
    bpnn.fit("t.csv", hidden=2, max_iter=5).save("m.bpnn")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_file_gets_every_letter(cli):
    with open("trace.txt", "wb") as file:
        run("trace", stdout=file)
    written = Path("trace.txt").read_text("utf-8")
    assert "δ" in written
    assert written == cli("trace")


def test_predictions_in_a_file_have_one_mark_for_excel(cli, model):
    cli(*PREDICT, "--out", "named.csv")
    named = Path("named.csv").read_bytes()
    assert named.startswith(codecs.BOM_UTF8)
    for _ in range(2):
        with open("redirected.csv", "ab") as file:
            run(*PREDICT, stdout=file)
    assert Path("redirected.csv").read_bytes() == named + named.removeprefix(codecs.BOM_UTF8)


def test_a_pipe_gets_a_mark_only_on_windows_and_never_before_json(model):
    mark = "\ufeff" if sys.platform == "win32" else ""
    assert run(*PREDICT).stdout.decode().startswith(f"{mark}温度,")
    assert run(*PREDICT, "--json").stdout.startswith(b"{")


def test_a_closed_pipe_is_no_error(model, closed_pipe):
    done = run(*PREDICT, stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_closed_pipe_loses_no_file(model, closed_pipe):
    done = run("train", "t.csv", "--hidden", "2", "--no-report", stdout=closed_pipe, stderr=closed_pipe)
    assert done.returncode == 0
    assert bpnn.load("t.bpnn").targets == ["y"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(model):
    with open("/dev/full", "wb") as full:
        done = run(*PREDICT, stdout=full)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert b"No space left" in done.stderr
