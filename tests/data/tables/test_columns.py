"""Numbers, dates, labels, gaps and ids, as people write them."""

import datetime as dt
import re
from pathlib import Path

import pytest
from price_list import assert_reads_as_clean, german, table, text

import bpnn

FILES = {
    "semicolons and decimal commas": text(";", "%d.%m.%Y", german),
    "quoted decimal commas": text(",", number=german),
    "thousands marks": text("\t", "%m/%d/%Y", "{:,}".format),
    "currency": text("|", "%d %b %Y", "${:,}".format),
    "compact dates": text(date="%Y%m%d"),
    "day numbers": re.sub(r"2021-03-(\d\d)", lambda day: str(44255 + int(day[1])), text()),
    "case and spaces": text().replace("Low", " LOW ", 1).replace(",", " , ", 9),
}


@pytest.mark.parametrize("name", FILES)
def test_any_notation_reads_like_the_clean_file(name):
    assert_reads_as_clean(FILES[name])


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["12%", "7.5 %", "-3%"], "number", [0.12, 0.075, -0.03]),
        (["12 kg", "7.5kg", "3 KG", "9 kg"], "number", [12, 7.5, 3, 9]),
        (["1st", "2nd", "3rd", "4th"], "category", ["1st", "2nd", "3rd", "4th"]),
        (["ｍａｌｅ", "male", "male", "e\u0301", "é"], "category", ["male", "male", "male", "é", "é"]),
        (["1 234", "(5)", "−2"], "number", [1234, -5, -2]),
        (["1", "n/a", "?", "-", "#DIV/0!", "inf"], "number", [1, None, None, None, None, None]),
        (["4", "9", "oops", "2"], "number", [4, 9, None, 2]),
        (["2", "4", "5more", "2", "5more"], "category", ["2", "4", "5more", "2", "5more"]),
        (["007", "120", "007"], "category", ["007", "120", "007"]),
        (["None", "mild", "-", "NA"], "category", ["None", "mild", "-", None]),
        (['5" pipe', '3" pipe'], "category", ['5" pipe', '3" pipe']),
        (["3.5", "-9999", "4"], "number", [3.5, None, 4]),
        (["-200", "-150", "40"], "number", [-200, -150, 40]),
        (
            ["2020Q1", "2020-05", "Jan-21"],
            "date",
            [dt.datetime(2020, 1, 1), dt.datetime(2020, 5, 1), dt.datetime(2021, 1, 1)],
        ),
        (
            ["1/13/20 3:05 PM", "2020-01-02T10:00:30Z"],
            "date",
            [dt.datetime(2020, 1, 13, 15, 5), dt.datetime(2020, 1, 2, 10, 0, 30)],
        ),
        (["9:30", "23:59:01"], "time", [dt.time(9, 30), dt.time(23, 59, 1)]),
        (["1", "2", "3", "4", "5"], "number", [1, 2, 3, 4, 5]),
        (["1.8-", "4.6", "1,200.5-"], "number", [-1.8, 4.6, -1200.5]),
        (["<0.05", "0.3", "< 0.1", "≤2", ">100", "<LOD", "<-20"], "number", [0.025, 0.3, 0.05, 1, 100, 0, -20]),
        (["<0,5", "1,5", "<0,5", "<0,5"], "number", [0.25, 1.5, 0.25, 0.25]),
        (["<1 ppm", "3 ppm", "4 ppm", "9 ppm"], "number", [0.5, 3, 4, 9]),
        (["<50", ">=50", "<50"], "category", ["<50", ">=50", "<50"]),
        (["0", "1", "2", ">2"], "category", ["0", "1", "2", ">2"]),
        (["<18", "18-65", ">65", "18-65"], "category", ["<18", "18-65", ">65", "18-65"]),
        (
            ["20141013T000000", "20141013T093005Z"],
            "date",
            [dt.datetime(2014, 10, 13), dt.datetime(2014, 10, 13, 9, 30, 5)],
        ),
        (["9007199254740993", "9007199254740992"], "category", ["9007199254740993", "9007199254740992"]),
    ],
)
def test_the_cells_decide_the_kind(cells, kind, values):
    result = table("a\tb\tc\n" + "".join(f"{k}.5\t{cell}\t0.5\n" for k, cell in enumerate(cells)))
    assert result.styles["b"].kind == kind
    assert result.frame["b"].to_list() == values


@pytest.mark.parametrize(
    ("content", "message", "cure", "first"),
    [
        ("d,y\n01/02/2020,1\n03/04/2020,2\n", "--dates dmy", {"dates": "mdy"}, dt.datetime(2020, 1, 2)),
        ("x\ty\n1,234\t1\n5,678\t2\n", "--decimal", {"decimal": ","}, 1.234),
    ],
)
def test_an_ambiguous_file_asks(content, message, cure, first):
    with pytest.raises(bpnn.BpnnError, match=message):
        table(content)
    assert table(content, **cure).frame[0, 0] == first


def test_new_rows_are_read_like_the_training_file(cli):
    Path("old.csv").write_text(text(";", "%d/%m/%Y", german), "utf-8")
    cli("train", "old.csv", "--hidden", 2)
    Path("new.csv").write_text("PRICE\tKind\tsize\tday\n\tlow\t1.234\t11/03/2021\n")
    expected = bpnn.load("old.bpnn").predict({"day": "2021-03-11", "size": 1234, "kind": "Low"})
    assert cli("predict", "old.bpnn", "new.csv", "--json")["predictions"]["price_predicted"] == expected.tolist()


def column_of(heading, cells, **hints):
    """The kind and the values of a column of these cells."""
    result = table(f"x\t{heading}\n" + "".join(f"{k}.5\t{cell}\n" for k, cell in enumerate(cells)), **hints)
    return result.styles[heading].kind, result.frame[heading].to_list()


AMOUNTS = [44_300, 24_510, 57_650, 36_116]


@pytest.mark.parametrize(
    "heading", ["income_per_month", "steps/day", "Day rate", "month", "period", "sales to date", "date_count", "time"]
)
def test_amounts_are_no_dates(heading):
    assert column_of(heading, AMOUNTS) == ("number", AMOUNTS)


@pytest.mark.parametrize("heading", ["Date", "order_date", "StartDate", "Date of birth", "date (UTC)", "交易日期"])
def test_day_numbers_are_dates_under_a_heading_that_names_dates(heading):
    assert column_of(heading, AMOUNTS)[1][0] == dt.datetime(2021, 4, 14)


def test_a_timestamp_may_be_one_number():
    assert column_of("timestamp", [20141013093005, 20141231235959])[1][0] == dt.datetime(2014, 10, 13, 9, 30, 5)


@pytest.mark.parametrize(
    ("cells", "n_gaps"),
    [
        ([-100, 0, 100, -100, 0], 0),
        ([-100, 0, 0, -100, 0], 0),
        ([1773, -262, 2130, 1449, 2558], 0),
        ([1773, -300, 2130, -300, 2558], 0),
        ([199, 999, 299, 999, 49], 0),
        ([-196, 20, 25, -196, 22], 0),
        ([-99, 12, -30, 250, 80], 0),
        ([2.6, -200, 1.2, -200, 8.1], 2),
        ([34, 999, 61, 999, 18], 2),
        ([34, -99, 61, 0, 18], 1),
        ([-50, -9999, 12000, 300, 18], 1),
    ],
)
def test_a_number_is_a_gap_only_on_strong_evidence(cells, n_gaps):
    frame = table("a,b\n" + "".join(f"{cell},{cell}\n" for cell in cells)).frame
    assert frame.null_count().row(0) == (n_gaps, n_gaps)


@pytest.mark.parametrize(
    ("counts", "labels"),
    [
        ({"AA": 5, "Aa": 9, "aa": 4}, {"AA", "Aa", "aa"}),
        ({"BB": 80, "Bb": 19, "bb": 1}, {"BB", "Bb", "bb"}),
        ({"AA": 30, "Aa": 1}, {"AA", "Aa"}),
        ({"AABB": 4, "AaBb": 5, "aabb": 3, "Aabb": 3}, {"AABB", "AaBb", "aabb", "Aabb"}),
        ({"CO": 6, "Co": 5, "Ni": 4, "Na": 3}, {"CO", "Co", "Ni", "Na"}),
        ({"East": 9, "East.": 1, "West": 8}, {"East", "West"}),
        ({" 02134": 3, " 90210": 2}, {"02134", "90210"}),
        ({"M": 20, "m": 1, "F": 18}, {"M", "F"}),
        ({"Yes": 6, "yes": 5, "YES": 4, "No": 6, "no": 5}, {"Yes", "No"}),
        ({"NA": 5, "EU": 5, "AS": 5}, {"NA", "EU", "AS"}),
        ({"NA": 5, "EMEA": 5, "APAC": 5, "n/a": 1}, {"NA", "EMEA", "APAC", None}),
        ({"NA": 5, "YES": 5, "NO": 5}, {None, "YES", "NO"}),
        ({"NA": 5, "M": 5, "F": 5}, {None, "M", "F"}),
    ],
)
def test_which_spellings_are_labels_of_their_own(counts, labels):
    cells = [cell for cell, count in counts.items() for _ in range(count)]
    assert set(column_of("b", cells)[1]) == labels


def test_the_user_decides_whether_na_is_a_gap():
    assert column_of("b", ["low", "NA", "", "high"], missing="none")[1] == ["low", "NA", None, "high"]
    assert column_of("b", ["EU", "NA", "AS"], missing="NA")[1] == ["EU", None, "AS"]


@pytest.mark.parametrize(
    ("heading", "cells", "kind"),
    [
        *[(heading, range(1, 41), "number") for heading in ("dose", "age", "day", "cycle", "refractive index")],
        *[(heading, range(1, 41), "id") for heading in ("No", "NO", "Run", "Case #", "StdOrder", "序号", "trial no")],
        *[(heading, range(7, 400, 9), "number") for heading in ("NO", "number", "Index", "rows")],
        *[(heading, range(7, 400, 9), "id") for heading in ("id", "patient_id", "No.", "Sample no")],
    ],
)
def test_numbers_are_ids_only_if_the_heading_agrees(heading, cells, kind):
    assert column_of(heading, cells)[0] == kind


def test_a_given_decimal_mark_overrules_the_cells():
    assert column_of("b", ["1.250", "2.5", "3,5", "4"], decimal=",")[1] == [1250, None, 3.5, 4]
    assert column_of("b", ["1,250", "2,5", "3.5", "4"], decimal=".")[1] == [1250, None, 3.5, 4]
