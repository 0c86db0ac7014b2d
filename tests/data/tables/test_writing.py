"""What is written keeps its values, and never runs as a formula."""

import io
import zipfile

import polars as pl
import pytest
from price_list import table
from python_calamine import CalamineWorkbook

import bpnn
from bpnn.data.tables.writing import beside, to_csv, to_xlsx


def sheet_rows(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def test_written_text_stays_text():
    frame = pl.DataFrame({"=A1": ["=1+1", "-5", "-", "@x", "mailto:bob", "+1+cmd"]})
    assert to_csv(frame).decode().split() == ["'=A1", "'=1+1", "-5", "-", "'@x", "mailto:bob", "'+1+cmd"]
    written = to_xlsx(frame)
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(written)).read("xl/worksheets/sheet1.xml")
    assert sheet_rows(written)[1:] == list(map(list, frame.rows()))


def test_the_users_own_values_survive():
    source = table("code,x,y\n007,1.5,a\n120,oops,b\n007,2,a\n")
    written = beside(source, pl.DataFrame({"y": [1, 2, 3]}), "xlsx")
    assert sheet_rows(written)[:3] == [["code", "x", "y", "y_2"], ["007", 1.5, "a", 1], ["120", "oops", "b", 2]]


@pytest.mark.parametrize(
    "frame", [pl.DataFrame({"a": range(1_048_576)}), pl.DataFrame({"a": ["x" * 40_000]})], ids=["rows", "letters"]
)
def test_too_much_for_a_workbook_is_refused(frame):
    with pytest.raises(bpnn.BpnnError, match="Write CSV or Parquet"):
        to_xlsx(frame)
