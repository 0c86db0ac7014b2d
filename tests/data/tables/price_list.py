"""One small table, and ways to save it as people really do."""

import csv
import datetime as dt
import io
import re

import polars as pl
import xlsxwriter

from bpnn.data.tables.reading import make_hints, read_bytes

NAMES = ["day", "size", "kind", "price"]
SIZES = [1.5, 1234.25, -3.0, 0.125]
KINDS = ["高", "Low"]
ROWS = [[dt.datetime(2021, 3, 9 + k), SIZES[k % 4] + k, KINDS[k % 2], 10.0 * k + 7] for k in range(12)]
CLEAN = pl.DataFrame(ROWS, NAMES, orient="row")


def text(separator=",", date="%Y-%m-%d", number="{}".format, top="", bottom="", end="\n"):
    """The table as delimited text, with its dates and numbers in these forms."""
    lines = io.StringIO()
    writer = csv.writer(lines, delimiter=separator, lineterminator="\n")
    writer.writerow(NAMES)
    for day, size, kind, price in ROWS:
        written = re.sub("%.", lambda code, day=day: day.strftime(code[0]), date)  # Windows' strftime lacks Chinese
        writer.writerow([written, number(size), kind, number(price)])
    return top + lines.getvalue().replace("\n", end) + bottom


HEADER, *BODY = text().splitlines(keepends=True)


def german(value):
    return f"{value:,}".translate(str.maketrans(",.", ".,"))


def workbook(*sheets, extra=None):
    """Each sheet is its first row's index, and its rows. `extra` may write more on the last one."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"default_date_format": "yyyy-mm-dd"}) as book:
        for top, rows in sheets:
            sheet = book.add_worksheet()
            for index, row in enumerate(rows):
                sheet.write_row(top + index, min(top, 2), row)
        if extra:
            extra(sheet)
    return data.getvalue()


def table(content, **hints):
    return read_bytes(content.encode() if isinstance(content, str) else content, make_hints(hints))


def assert_reads_as_clean(content):
    assert table(content).frame.to_dict(as_series=False) == CLEAN.to_dict(as_series=False)
