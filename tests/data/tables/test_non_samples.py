"""New rows: one in, one out, and every cell comes back as it was."""

import csv
import datetime as dt
import decimal
import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from price_list import table, workbook
from python_calamine import CalamineWorkbook

import bpnn
from bpnn.data.tables.reading import read_bytes
from bpnn.data.tables.writing import beside

TRAINING = "x,z,y\n" + "".join(f"{k % 7}.5,{k % 5}.25,{k % 7 + k % 5}.5\n" for k in range(30))
NAMES = [
    "Ann",
    "Max",
    "Min",
    "SD",
    "Mean",
    "Total",
    "Subtotal",
    "Ann total",
    "合计",
    "Source: us",
    "A",
    "mm",
    "7",
    "NA",
]
NUMBERS = ["1.5", "2.5", "7", "-0.25", "", "NA", "<1"]
AWKWARD = [
    *["9007199254740993", "1234567890123456789012", "02134", "501", "2E5", "+44", "1.10", "1.9", "0.30000000000000004"],
    *["12%", "$5", "1.8-", "-5 kg", "-9999", "inf", "1e999", "TRUE", " padded ", 'a, "b"', "two\n\nlines", "高"],
    *["2020Q1", "01/02/2020", "2020-01-31", "2020-01-31 10:00:00+02:00", "2020-02-30", "9:30", "10:30:00", ""],
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("training") / "old.csv"
    path.write_text(TRAINING, "utf-8")
    return bpnn.fit(path, hidden=2)


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def written_rows(content, kind):
    """Without the header."""
    if kind == "parquet":
        return pl.read_parquet(content).rows()
    if kind == "xlsx":
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
    text = io.StringIO(content.decode("utf-8-sig"), newline="")
    return list(csv.reader(text, delimiter="," if kind == "csv" else "\t"))[1:]


def as_written(cell):
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        cell = cell.date()
    return "" if cell is None else repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


@given(
    rows=st.lists(st.tuples(*map(st.sampled_from, [NAMES, NUMBERS, NUMBERS])), min_size=1, max_size=8),
    order=st.permutations([0, 1, 2]),
)
def test_each_row_gets_the_prediction_that_it_would_get_alone(model, tmp_path_factory, rows, order):
    def predict(rows):
        path = tmp_path_factory.getbasetemp() / "new.csv"
        path.write_bytes(as_csv([row[place] for place in order] for row in [("name", "x", "z"), *rows]))
        return model.predict(path).tolist()

    assert predict(rows) == pytest.approx([value for row in rows for value in predict([row])])


@given(
    rows=st.lists(st.tuples(*map(st.sampled_from, [AWKWARD, AWKWARD])), min_size=1, max_size=5),
    kind=st.sampled_from(["csv", "tsv", "xlsx", "parquet"]),
)
def test_every_cell_comes_back_as_it_was(model, rows, kind):
    rows = [[NAMES[k], *row, ["1.5", "12%", "<1", "02", "-9999"][k], ""] for k, row in enumerate(rows)]
    new = read_bytes(as_csv([["name", "a", "b", "x", "z"], *rows]), model.hints())
    written = written_rows(beside(new, model.predictions(new), kind), kind)
    for row, back in zip(rows, written, strict=True):
        for cell, value in zip(row, back[: len(row)], strict=True):
            assert as_written(value) in (cell, "1.1" if cell == "1.10" else cell)  # by itself, 1.10 is a price


@pytest.mark.parametrize("kind", ["csv", "tsv", "xlsx", "parquet"])
def test_the_command_line_returns_each_row_and_cell(cli, model, kind):
    model.save("m.bpnn")
    rows = [
        ["Ann", "9007199254740993", "02134", "1.10", "1.5", "2"],
        ["A2", *[""] * 5],
        ["Max", "5", "501", "1.9", "1.5", "2"],
    ]
    Path("new.csv").write_bytes(as_csv([["name", "account", "zip", "version", "x", "z"], *rows]))
    cli("predict", "m.bpnn", "new.csv", "--out", f"out.{kind}")
    written = written_rows(Path(f"out.{kind}").read_bytes(), kind)
    assert [list(map(as_written, row[:6])) for row in written] == rows


@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet"])
def test_the_shared_new_rows_come_back(cli, shared, kind):
    bpnn.fit(pl.DataFrame({"x": np.arange(20) / 3, "y": np.arange(20) / 2}), hidden=2).save("m.bpnn")
    for path in (shared / "faults/new_rows_long_ids.csv", shared / "faults/new_rows_like_summaries.csv"):
        rows = written_rows(path.read_bytes(), "csv")
        cli("predict", "m.bpnn", path, "--out", f"{path.stem}.{kind}")
        written = written_rows(Path(f"{path.stem}.{kind}").read_bytes(), kind)
        assert [list(map(as_written, row[: len(rows[0])])) for row in written] == rows


@pytest.mark.parametrize(
    ("content", "n_rows"),
    [
        ("x,z\n1,2\n,\n3,4\n", 3),
        ('x,z,note\n1,2,"a\nb"\n\n,,\n  \n3,4,\n,,\n,,\n', 3),
        ("x,z\n1,2\nx,z\n3,4\n", 2),
        ("x,z,y\n1,2,1\n,,\nSecond site,,\nx,z,y\n3,4,1\n5,6,1\n7,8,1\n9,1,1\n", 5),
        ("x,z\n1,2\n2,3\n3,5\n", 3),
        ("x,z\n1,2\n2,3\nMean,2.5\n", 2),
        ("x,z\n1,2\noops,3\n", 2),
        ("name,x,z\nAnn,1,2\nBob,2,3\nMax,2,3\n", 3),
        ("name,x,z\nAnn,1,2\nBob,2,3\nEve,1,1\nTotal,4,6\n", 3),
        ("name,x,z\nAnn,1,2\nBob,2,3\nEve,1,1\nTotal,4,1\n", 4),
        ("day,x,z,y\n2021-01-01,1,2,3\n2021-01-02,1,2,3\n2021-01-03,,,\n", 3),
        ('Title\na,b,c,d,x,z\nA,,,,,\nB,01/02/2020,"1,234",u,1,2\n', 2),
        ("x,z\n" + "1,1\n" * 5 + "5,5\n", 6),
    ],
)
def test_only_what_cannot_be_a_sample_is_left_out(model, content, n_rows):
    assert model.predictions(read_bytes(content.encode(), model.hints())).height == n_rows


def test_rows_without_a_header_all_count(tmp_path):
    model = bpnn.fit(table(TRAINING.removeprefix("x,z,y\n")), hidden=2)
    (tmp_path / "new.csv").write_text(",5,\n0,1,2\n4,2,7\n")
    assert len(model.predict(tmp_path / "new.csv")) == 3


def test_a_workbooks_cells_keep_their_types(model):
    rows = [[dt.date(2021, 3, 9), True, "007", 1e-5, 2, "see me"], [dt.date(2021, 3, 10), False, "120", 0.1, "n/a", ""]]
    new = read_bytes(workbook((0, [["day", "ok", "code", "x", "z"], *rows])), model.hints())
    assert [row[:6] for row in written_rows(beside(new, model.predictions(new), "xlsx"), "xlsx")] == rows


def test_decimal_commas_become_numbers_in_a_workbook(model):
    new = read_bytes(b"x;z;y\n1,5;1.250;2,25\n", model.hints())
    assert written_rows(beside(new, model.predictions(new), "xlsx"), "xlsx")[0][:3] == [1.5, "1.250", 2.25]


TYPED = pl.DataFrame(
    {
        "name": ["Max"],
        "code": ["120"],
        "account": [2**62 + 1],
        "tags": [["a", "b"]],
        "place": [{"lat": 1.5}],
        "blob": [b"\0\xff"],
        "took": [dt.timedelta(hours=1)],
        "when": [dt.datetime(2021, 3, 9, 10, tzinfo=dt.UTC)],
        "price": [decimal.Decimal("1.10")],
        "kind": pl.Series(["a"], dtype=pl.Categorical),
        "x": [1.5],
        "z": [2],
    }
)


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_parquet_columns_of_any_type_are_written(cli, model, kind):
    model.save("m.bpnn")
    TYPED.write_parquet("new.parquet")
    cli("predict", "m.bpnn", "new.parquet", "--out", f"out.{kind}")
    assert list(written_rows(Path(f"out.{kind}").read_bytes(), kind)[0][:10]) == [
        *["Max", "120", str(2**62 + 1), '["a", "b"]', '{"lat": 1.5}', "00ff", "PT1H"],
        *["2021-03-09 10:00:00.000000+00:00", "1.10", "a"],
    ]


def test_a_folder_comes_back_whole(cli, model):
    model.save("m.bpnn")
    Path("new").mkdir()
    parts = [TYPED, TYPED.with_columns(name=pl.lit("Total"), code=pl.lit("007"), x=pl.lit(None, pl.Float64))]
    for index, part in enumerate(parts):
        part.write_parquet(f"new/{index}.parquet")
    cli("predict", "m.bpnn", "new", "--out", "done")
    done = pl.read_parquet("done").select(TYPED.columns)
    assert (done.schema, done.rows()) == (TYPED.schema, pl.concat(parts).rows())


@pytest.mark.parametrize(
    ("content", "x"), [("x,z\n1.250,2\n", 1.25), ("x;z\n1.250;2\n", 1250), ('x,z\n"1,250",2\n', 1.25)]
)
def test_after_decimal_commas_a_point_between_commas_is_still_a_point(content, x):
    model = bpnn.fit(table(TRAINING.translate(str.maketrans(",.", ";,"))), hidden=2)
    assert read_bytes(content.encode(), model.hints()).frame["x"].to_list() == [x]


def test_new_labels_are_read_as_in_training_whatever_else_is_there():
    rows = [f"{['AA', 'Aa', 'aa'][k % 3]},{['NA', 'EU'][k % 2]},{k}.5\n" for k in range(30)]
    model = bpnn.fit(table("gene,region,y\n" + "".join(rows)), hidden=2)
    new = read_bytes(b"gene,region\n" + b"AA,NA\n" * 20 + b"aa,NA\nBB,n/a\n", model.hints())
    assert new.frame.rows()[-2:] == [("aa", "NA"), ("BB", None)]
