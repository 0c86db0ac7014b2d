"""Exports equal `predict` on the same raw rows: with gaps, gap codes, dates, times, and labels spelt in any way."""

import datetime
import io
from functools import cache

import numpy as np
import openpyxl
import polars as pl
import pytest
from consumers import CONSUMERS, RUNNING, assert_equals_predict, labels_of

import bpnn

pytestmark = pytest.mark.filterwarnings("ignore:Some rows hold a label")  # they are there on purpose

LABELS = {
    "colour": ["Red", "dark blue", "Été", "高"],
    "size": ["1-5", "6-10", "007", "a*"],
    "genotype": ["AA", "Aa", "aa"],
    "metal": ["Na", "K", "Li"],
    "flag": ["true", "false"],
}
UNSEEN = "never seen"
RESPELLINGS = [str, str.upper, str.lower, str.title, " {} ".format, lambda label: label.replace(" ", "  ")]
FIRST_DAY = datetime.datetime(2020, 1, 1)


def draw(rng, count):
    """Rows with every kind of input. A tenth of the cells are empty, and some numbers are gap codes."""
    minutes = rng.integers(0, 24 * 60, count).tolist()
    columns = {
        "depth": np.where(rng.random(count) < 0.2, -999, rng.uniform(0, 9, count)),
        "speed": np.where(rng.random(count) < 0.2, 77.5, rng.normal(size=count)),
        "day": [(FIRST_DAY + datetime.timedelta(days)).date() for days in rng.integers(0, 900, count).tolist()],
        "moment": [FIRST_DAY + datetime.timedelta(hours=hours) for hours in rng.integers(0, 900, count).tolist()],
        "clock": [datetime.time(*divmod(minute, 60)) for minute in minutes],
    }
    columns |= {name: rng.choice(labels, count) for name, labels in LABELS.items()}
    return pl.DataFrame(
        column.scatter(np.flatnonzero(rng.random(count) < 0.1), None) for column in pl.DataFrame(columns)
    )


@cache
def trained(seed):
    """One network, which classifies if the seed is odd."""
    rng = np.random.default_rng(seed)
    rows = draw(rng, 200)
    y = rng.choice(["low", "mid", "high"], len(rows)) if seed % 2 else rng.normal(size=len(rows))
    model = bpnn.fit(rows.with_columns(y=y), "y", hidden=3, max_iter=5, missing=["77.5", "not asked"])
    assert model.inputs == rows.columns
    # So that every input matters, whatever the training found.
    for coefs in model.predictor.network.coefs:
        coefs[:] = rng.normal(0, 0.4, coefs.shape)
    return model


def respelt(rng, label):
    if label is None or rng.random() < 0.05:
        return rng.choice([UNSEEN, "NA", "?", "Not asked", " "])
    return RESPELLINGS[rng.integers(len(RESPELLINGS))](label)


def new_rows(seed):
    """The first half has its labels as in training."""
    rng = np.random.default_rng(100 + seed)
    odd = draw(rng, 40)
    odd = odd.with_columns(pl.Series(name, [str(respelt(rng, label)) for label in odd[name]]) for name in LABELS)
    return pl.concat([draw(rng, 40), odd])


def saved(rows, folder):
    rows.write_csv(folder / "new.csv", time_format="%H:%M")
    return folder / "new.csv"


def count_beyond(to, labels):
    """For each row, how many known labels are spelt in a way that the format cannot follow."""
    if to == "onnx":
        return np.vectorize(lambda label: label != " ".join(label.split()) and UNSEEN not in label)(labels).sum(axis=1)
    return (labels == ("ÉTÉ" if to == "c" else None)).sum(axis=1)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("to", RUNNING)
def test_exports_equal_predict_or_say_that_they_cannot(to, seed, place):
    model = trained(seed)
    rows = new_rows(seed)
    answer = RUNNING[to](model, rows, place)
    labels = labels_of(rows)
    beyond = count_beyond(to, labels)
    assert np.array_equal(answer.unknown, (labels == UNSEEN).sum(axis=1) + beyond)
    assert_equals_predict(answer, model, saved(rows, place.folder), 1e-5, rows=np.flatnonzero(beyond == 0))


@pytest.mark.parametrize("to", CONSUMERS)
def test_a_model_of_labels_alone(to, place):
    rows = pl.DataFrame({"grade": ["1", "2", "3", "x"] * 10, "site": ["EU", "NA", "AS", "NA", None] * 8})
    model = bpnn.fit(rows.with_columns(y=np.arange(40.0) % 7), "y", hidden=3, max_iter=5)
    assert_equals_predict(CONSUMERS[to](model, rows[:10], place), model, rows[:10], 1e-5)


def python_export(model):
    exec(model.export("python"), scope := {})
    return scope["evaluate"]


def test_python_reads_cells_of_text_and_frames(tmp_path):
    model = trained(0)
    rows = new_rows(0)
    path = saved(rows, tmp_path)
    evaluate = python_export(model)
    as_text = pl.read_csv(path, infer_schema=False)
    as_arrays = {column.name: column.to_numpy() for column in rows} | {
        "moment": rows["moment"].to_numpy().astype("M8[ns]")
    }
    for table in (as_text, rows, as_arrays):
        assert evaluate(table)[:, 0] == pytest.approx(model.predict(path), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("day", "20200131"),
        ("day", "2020/3/1"),
        ("day", "2020-03"),
        ("moment", "20200113T093000"),
        ("moment", "2020-01-13 09:30:00+02:00"),
        ("clock", "9:30 PM"),
        ("clock", "12:00:30 am"),
        ("depth", "-999.0"),
        ("depth", "n/a"),
        ("depth", "inf"),
        ("speed", "not asked"),
        ("colour", "Ｒｅｄ"),
        ("flag", "1"),
    ],
)
def test_python_reads_a_cell_as_predict_does(name, cell, tmp_path):
    row = new_rows(0).drop_nulls()[:1].with_columns(pl.lit(cell).alias(name))
    expected = trained(0).predict(saved(row, tmp_path))
    assert python_export(trained(0))(row.row(0, named=True))[:, 0] == pytest.approx(expected, abs=1e-5)


def test_python_keeps_the_order_of_day_and_month_and_refuses_what_it_cannot_read():
    days = [f"{day}/{month}/2020" for day in (3, 14, 25) for month in range(1, 13)]
    model = bpnn.fit(pl.DataFrame({"day": days, "y": np.arange(36) % 12 + 0.5}), hidden=3, max_iter=5)
    evaluate = python_export(model)
    assert evaluate({"day": "1/6/2020"})[:, 0] == pytest.approx(model.predict({"day": "1/6/2020"}), abs=1e-5)
    with pytest.raises(ValueError, match="2020-01-31"):
        evaluate({"day": "43831"})


def test_matlab_warns_a_caller_who_does_not_ask_for_unknown_labels(tmp_path, program):
    trained(0).export("matlab", tmp_path / "net.m")
    call = "net(1:5, {'pink', '', '', '', ''}); [~, id] = lastwarn(); puts(id);"
    assert program("octave", "--no-gui", "-q", "--eval", call) == "bpnn:unknownLabel"


def test_latex_names_the_gap_codes():
    assert "In depth, -999 means missing." in trained(0).export("latex").decode()


def test_the_workbook_keeps_what_is_typed_and_offers_the_labels():
    book = openpyxl.load_workbook(io.BytesIO(trained(0).export("xlsx")))
    sheet = book["predict"]
    formats = {cell.value: sheet.column_dimensions[cell.column_letter].number_format for cell in sheet[1][2:6]}
    assert formats == {
        "day": "yyyy-mm-dd",
        "moment": "yyyy-mm-dd hh:mm",
        "clock": "[<1]hh:mm:ss;General",
        "colour": "@",
    }
    offered = {}
    for rule in sheet.data_validations.dataValidation:
        title, cells = rule.formula1.split("!")
        (span,) = rule.sqref.ranges
        offered[sheet.cell(1, span.min_col).value] = {cell.value for (cell,) in book[title.strip("'")][cells]}
        assert sheet.cell(2, span.min_col).number_format == "@"
    assert offered == {name: set(labels) for name, labels in LABELS.items()}


def test_the_workbook_takes_gaps_as_words_and_times_as_hours(place):
    model = trained(0)
    rows = new_rows(0)[:4].with_columns(depth=pl.Series(["NA", " ? ", "-999", "3"]), clock=pl.Series([10.5, 1, 23, 7]))
    assert_equals_predict(RUNNING["xlsx"](model, rows, place), model, rows, 1e-5)


def test_the_workbook_stores_the_prediction_for_its_example():
    model = trained(0)
    sheet = openpyxl.load_workbook(io.BytesIO(model.export("xlsx")), data_only=True)["predict"]
    example = dict(zip(*sheet.iter_rows(1, 2, values_only=True), strict=True))
    row = pl.DataFrame({name: [example[name]] for name in model.inputs})
    assert example["y_predicted"] == pytest.approx(model.predict(row)[0], abs=1e-5)


def test_the_workbook_matches_a_label_typed_with_any_space(place):
    sites = ["north yard", "south yard"] * 10
    model = bpnn.fit({"site": sites, "y": [1.5, 9.5] * 10}, hidden=2, test=0)
    rows = pl.DataFrame({"site": ["north\u00a0yard", "south\u3000yard", "\u202fnorth yard"]})
    answer = RUNNING["xlsx"](model, rows, place)
    np.testing.assert_allclose(answer.values.astype(float).ravel(), [1.5, 9.5, 1.5], atol=0.1)


def test_latex_prints_polish_and_greek_letters(tmp_path, program):
    x = np.linspace(0, 1, 20)
    bpnn.fit({"stężenie α": x, "y": x**2}, hidden=2, test=0).export("latex", tmp_path / "net.tex")
    program("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "net.tex")
    printed = program("pdftotext", "net.pdf", "-")
    assert "α" in printed
    assert "U+" not in printed
