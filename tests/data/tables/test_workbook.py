"""XLSX, XLS and ODS files."""

import subprocess
import sys

import pytest
from price_list import CLEAN, NAMES, ROWS, assert_reads_as_clean, table, workbook

import bpnn

FILES = {
    "workbook": workbook((0, [NAMES, *ROWS])),
    "second sheet": workbook(
        (0, [["Notes"], ["See the next sheet", 2]]), (4, [["Prices"], [], NAMES, *ROWS, ["Mean", 3, None, 62]])
    ),
    "far cell": workbook((0, [NAMES, *ROWS]), extra=lambda sheet: sheet.write("K50000", "x")),
}


@pytest.mark.parametrize("name", FILES)
def test_a_workbook_reads_like_the_clean_file(name):
    assert_reads_as_clean(FILES[name])


def test_merged_labels_fill_their_rows():
    content = workbook(
        (0, [["site", "x"], [None, 1], [None, 5], ["b", 2]]), extra=lambda sheet: sheet.merge_range("A2:A3", "a")
    )
    assert table(content).frame["site"].to_list() == ["a", "a", "b"]


@pytest.mark.parametrize("cell", ["CL1048576", "XFD1048576"])
def test_a_very_far_cell_is_named_as_the_cause(cell):
    with pytest.raises(bpnn.BpnnError, match="stray cell"):
        table(workbook((0, [NAMES, *ROWS]), extra=lambda sheet: sheet.write(cell, 1)))


def test_a_truncated_workbook_is_refused():
    with pytest.raises(bpnn.BpnnError, match="cannot be opened"):
        table(workbook((0, [NAMES]))[:500])


@pytest.mark.parametrize("ending", ["ods", "xls"])
def test_other_workbooks(tmp_path, program, ending):
    (tmp_path / "t.xlsx").write_bytes(FILES["second sheet"])
    program(
        "soffice",
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        ending,
        "t.xlsx",
    )
    assert bpnn.read_table(tmp_path / f"t.{ending}").rows() == CLEAN.rows()


@pytest.mark.parametrize(
    ("child", "message"),
    [
        ("raise ImportError('no calamine')", r"process that reads workbooks failed \(ImportError: no calamine\)"),
        ("import os; os._exit(9)", "exit status 9"),
        ("import time; time.sleep(9)", "still being read"),
    ],
)
def test_a_failed_child_is_reported_as_what_it_is(monkeypatch, child, message):
    run = subprocess.run
    monkeypatch.setattr("bpnn.data.tables.workbook.MOST_SECONDS", 0.2 if "sleep" in child else 60)
    monkeypatch.setattr(subprocess, "run", lambda _, **options: run([sys.executable, "-c", child], **options))
    with pytest.raises(bpnn.BpnnError, match=message):
        table(FILES["workbook"])


def test_a_child_that_cannot_start_is_reported(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "absent"))
    with pytest.raises(bpnn.BpnnError, match="process that reads workbooks failed"):
        table(FILES["workbook"])
