"""Headers, titles, footers and slipped cells."""

from pathlib import Path

import pytest
from price_list import BODY, HEADER, assert_reads_as_clean, table, text

import bpnn

FILES = {
    "blank rows": text(end="\n\n", top="\n,,,\n"),
    "title": text(top="Prices, as found in the shops\nExported,2021-04-01\n\n"),
    "footer": text(bottom="\nTotal,100,,744\nSource: the shops\n"),
    "units": "".join([HEADER, "-,m,-,$\n", *BODY]),
    "header again": "".join([HEADER, *BODY[:5], "Second shop,,,\n", HEADER, *BODY[5:]]),
    "subtotals": "".join([HEADER, *BODY[:2], ",9,Low Total,24\n", *BODY[2:], ",9,Subtotal,5\n", "Grand Total,,,9\n"]),
    "empty columns": text(end=",,\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_what_is_no_sample_is_left_out(name):
    assert_reads_as_clean(FILES[name])


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1.5,2\n3,4\n5,1\n", ["column_1", "column_2"], 3),
        ("0,1,2\n3.5,4,9\n5,1,2\n", ["0", "1", "2"], 2),
        ("400,410,420,fat\n.1,.5,.2,7\n.3,.2,.6,8\n", ["400", "410", "420", "fat"], 2),
        ("a,a,\n1,2,3.5\n4,5,6\n", ["a", "a_2", "column_3"], 2),
        ("north,,south,\nin,out,in,out\n1,5,3,4\n5,6,2,8\n", ["north in", "north out", "south in", "south out"], 2),
        ("a,b,c,d\n1,,,\n2,5,1,4\n3,2,7,1\n8,1,1,3\n", ["a", "b", "c", "d"], 4),
        ("sky,play\nsun,yes\nrain,no\nsun,no\nrain,yes\n", ["sky", "play"], 4),
        ("sun,yes\nrain,no\nsun,no\nrain,yes\n", ["column_1", "column_2"], 4),
        ("rating,x,y\ngood,1,2\naverage,3,1\ngood,5,3\naverage,2,2\n", ["rating", "x", "y"], 4),
        ('"x","y"\n"1",5,6\n"2",7,8\n"3",4,4\n', ["column_1", "x", "y"], 3),
        ("^a.*$,ab\n1,2\n3,5\n", ["^a.*$ ", "ab"], 2),
    ],
)
def test_headers(content, names, rows):
    frame = table(content).frame
    assert frame.columns == names
    assert frame.height == rows


def test_a_line_with_too_many_cells_is_named():
    with pytest.raises(bpnn.BpnnError, match="Line 32 has more cells"):
        table("a,b\n" + "1,2\n" * 30 + "1,2,3\n" + "4,5\n" * 30)


def test_a_spaced_line_with_too_few_cells_is_named():
    with pytest.raises(bpnn.BpnnError, match="Line 3 has fewer cells"):
        table("a b c\n1 2 3\n4 6\n7 8 9\n")


def test_one_new_row_under_a_title_and_units(cli):
    Path("old.csv").write_text(text(), "utf-8")
    cli("train", "old.csv", "--hidden", 2)
    Path("new.csv").write_text("".join(["New prices\n", HEADER, "-,m,-,$\n", BODY[1]]))
    assert cli("predict", "old.bpnn", "new.csv", "--json")["rows"] == 1


@pytest.mark.parametrize("first", ["Ann,NA,NA", "Ann,oops,2", "Ann,<0.05,<0.1", "A,-,-"])
def test_a_poor_first_sample_is_no_header(first):
    frame = table(f"name,x,y\n{first}\n" + "".join(f"n{k},{k}.5,{k % 3}.5\n" for k in range(12))).frame
    assert (frame.columns, frame.height) == (["name", "x", "y"], 13)


PEOPLE = "name,x,y\nAnn,1.5,20\nBob,2.5,10\nEve,5,60\nJoe,3,30\n"


@pytest.mark.parametrize(
    ("foot", "n_samples"),
    [
        ("Max,2,40\n", 5),
        ("SD,2,\n", 5),
        ("Min,4,15\nMax,2,40\n", 6),
        ("Max,5,60\n", 4),
        ("Min,1.5,10\nMax,5,60\n", 4),
        ("Average,3,30\n", 4),
        ("Mean,3,30\nSD,1.47,21.6\n", 4),
        ("Total,12,120\n", 4),
        ("Subtotal,12,120\nAmy,1,2\nIan,2,5\nSubtotal,3,7\n", 6),
        ("Subtotal,2,20\nTotal,1,2\nIan,2,5\nSubtotal,4,9\nTotal,3,\n", 9),
    ],
)
def test_a_summary_needs_more_than_its_label(foot, n_samples):
    assert table(PEOPLE + foot).frame.height == n_samples


def line(label, numbers):
    return ";".join(map(str, [label, *numbers])) + "\n"


WAVES = [680 + 15 * k + k % 3 for k in range(20)]
SPECTRA = "".join(line(f"s{row}", [(7 * row + k * k) % 11 / 10 for k in range(20)]) for row in range(8))
RISING = "".join(line(f"s{row}", [(row + k * k) / 500 for k in range(20)]) for row in range(8))


@pytest.mark.parametrize("samples", [SPECTRA, RISING], ids=["noisy", "rising"])
@pytest.mark.parametrize(
    ("top", "second_name"),
    [
        (line("sample", WAVES), "680"),
        (line("sample", [f"{wave},5" for wave in WAVES]), "680,5"),
        (line("nm", [round(1e7 / wave, 2) for wave in WAVES]) + line("cm-1", WAVES), "680"),
        (line("sample", [f"band {k}" for k in range(20)]) + line("nm", WAVES), "band 0"),
    ],
    ids=["one row", "decimal commas", "two rows", "under names"],
)
def test_wavelengths_are_headings(top, second_name, samples):
    frame = table(top + samples).frame
    assert (frame.columns[1], frame.height) == (second_name, 8)


def test_rising_samples_are_no_headings():
    assert table(RISING).frame.height == 8


def beside_table(left=lambda k: "", right=lambda k: "", n_lines=21):
    rows = ["a,b,y", *(f"{k}.5,{k % 4},{k * k % 7}.5" for k in range(20)), *[",,"] * 20]
    return "".join(f"{left(k)}{rows[k]}{right(k)}\n" for k in range(n_lines))


SCRATCH = {
    "wider than the table": beside_table(right=lambda k: f",,{k},2,{k},,4,5,{k % 3},1" if k else ",,,,,,,,,"),
    "from the top line": beside_table(right=lambda k: f",,{k % 3 + 4},2.5"),
    "on the left": beside_table(left=lambda k: f"{k},3,," if k else ",,,"),
    "longer than the table": beside_table(right=lambda k: f",,{k}.5" if k else ",,", n_lines=30),
    "a small table": beside_table(right=lambda k: [",,what,value", ",,mean,3.2", ",,sd,1.1"][k] if k < 3 else ",,,"),
}


@pytest.mark.parametrize("name", SCRATCH)
def test_scratch_work_is_left_out(name):
    assert table(SCRATCH[name]).frame.equals(table(beside_table()).frame)


def test_an_empty_column_may_only_be_spacing():
    assert table(beside_table(right=lambda k: f",,{k}.1" if k else ",,z")).frame.columns == ["a", "b", "y", "z"]
    assert table("1.5,2,,3\n4,1,,2\n7,5,,1\n").frame.width == 3


def test_unnamed_work_right_beside_a_table_leaves_it_its_header():
    frame = table(beside_table(right=lambda k: f",{k},2,{k},4,{k % 3}" if k else ",,,,,")).frame
    assert (frame.columns[:3], frame.height) == (["a", "b", "y"], 20)
