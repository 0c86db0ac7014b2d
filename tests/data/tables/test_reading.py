"""Whole files, of any format and in any state."""

import csv
import datetime as dt
import gzip
import lzma
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from price_list import assert_reads_as_clean, table, text

import bpnn


def test_a_gzipped_file_reads_like_the_clean_one():
    assert_reads_as_clean(gzip.compress(text().encode(), mtime=0))


def test_damaged_parquet_is_refused():
    with pytest.raises(bpnn.BpnnError, match="damaged"):
        table(b"PAR1 not really")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"% a trial\n\n@RELATION trial\n@attribute gain numeric\n@data\n1\n", "ARFF"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3", mtime=0), "RData"),
        (lzma.compress(b"RDX3\nX\n\0\0\0\3"), "xz.*RData"),
        (gzip.compress(b"X\n\0\0\0\3\0\4", mtime=0), "RDS"),
        (b"$FL2@(#) IBM SPSS", "SPSS"),
        (b"<stata_dta><header>", "Stata"),
        (b"r\2\1\0\2\0", "Stata"),
        (bytes(12) + b"\xc2\xea\x81\x60", "SAS"),
        (b"\x89HDF\r\n\x1a\n", "HDF5"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "PNG"),
        (b"\xff\xd8\xff\xe0", "JPEG"),
        (pickle.dumps([1]), "pickle"),
        (b'[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]', "JSON"),
        (b"<html><table>", "HTML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_format_is_named(content, name):
    with pytest.raises(bpnn.BpnnError, match=name):
        table(content)


CELLS = [
    "",
    "1",
    "2.5",
    "3,5",
    "a",
    "Total",
    '"',
    '"x"',
    "1/2/2020",
    "2020-13-45",
    "9:99",
    "-999",
    "NA",
    "id",
    " ",
    "é",
    "#",
    "1e999",
    "*",
    "<1",
    "Max",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=8), st.sampled_from(",;\t "))
def test_any_text_gives_a_table_or_a_clear_error(rows, separator):
    try:
        result = table("\n".join(map(separator.join, rows)))
    except bpnn.BpnnError:
        return
    assert 0 < result.frame.height == result.cells.height <= len(rows)


def target_option(described):
    """The index has "a;b" for names, and "columns 29-31" for positions."""
    target = described.replace(";", ",")
    if target.startswith("column"):
        return target.split()[1].replace("-", ":")
    return target


def test_the_wild_files_read_and_train(cli, shared):
    with open(shared / "wild/index.csv", encoding="utf-8") as index:
        entries = list(csv.DictReader(index))
    for entry in entries:
        path = shared / "wild" / entry["file"]
        assert bpnn.read_table(path).shape == (int(entry["rows"]), int(entry["columns"])), entry["file"]
        assert cli("inspect", path, "--json")["has_header"] == (entry["has_header"] == "yes" or path.suffix == ".mat")
        result = cli("train", path, "--target", target_option(entry["target"]), "--hidden", 3, "--json")
        assert result["task"] == entry["task"], entry["file"]
        unfilled = 7 if "unfilled" in path.name else 0  # rows that have only a date are owed a prediction too
        assert cli("predict", result["model"], path, "--json")["rows"] == int(entry["rows"]) + unfilled, entry["file"]


@pytest.mark.parametrize(
    ("file", "shape", "column", "kind", "values"),
    [
        ("income_per_month.csv", (60, 3), "income_per_month", "number", {24510}),
        ("compact_timestamps.csv", (30, 3), "date", "date", {dt.datetime(2014, 5, 2)}),
        ("coded_levels.csv", (60, 3), "A", "number", {-100}),
        ("detector_noise.csv", (60, 12), "scan2", "number", {-262}),
        ("genotypes.csv", (60, 3), "genotype", "category", {"AA", "Aa", "aa"}),
        ("region_na.csv", (45, 2), "region", "category", {"NA", "EU", "AS"}),
        ("below_limit.csv", (30, 2), "lead", "number", {0.025}),
        ("dose_steps.csv", (40, 4), "dose", "number", {1, 40}),
        ("dose_steps.csv", (40, 4), "NO", "number", {143}),
        ("total_is_a_label.csv", (42, 4), "resection", "category", {"Subtotal", "Total"}),
        ("trailing_minus.csv", (20, 2), "x", "number", {-1.8}),
        ("wavelength_header.csv", (12, 31), "680", "number", {0.625}),
        ("scratch_beside_table.xlsx", (25, 5), "hours", "number", {35}),
        ("shift_jis.csv", (12, 4), "温度", "number", {0.63}),
        ("cp1251.csv", (12, 4), "температура", "number", {-0.07}),
    ],
)
def test_files_that_invite_a_wrong_guess(shared, file, shape, column, kind, values):
    result = table((shared / "faults" / file).read_bytes())
    assert result.frame.shape == shape
    assert not any(result.frame.null_count().row(0))
    assert result.styles[column].kind == kind
    assert values <= set(result.frame[column])


def test_a_weka_file_is_named(shared):
    with pytest.raises(bpnn.BpnnError, match="ARFF"):
        bpnn.read_table(shared / "faults/weka.arff")
