"""The answer comes first, fits a screen, and is true of a table whose law is known."""

import re

import numpy as np
import polars as pl
import pytest

import bpnn
from bpnn.data.tables.reading import as_table
from bpnn.engine.control import Control
from bpnn.fitting.request import Request
from bpnn.messages import ENGLISH, Message, listed
from bpnn.model_report.answer import answer
from bpnn.model_report.summary import ModelSummary
from bpnn.names import in_natural_order
from bpnn.report.blocks import Heading
from bpnn.report.charts import Chart
from bpnn.report.formats import as_text
from bpnn.training import train_table

SCREEN = 40  # lines of 100 letters


def screen_lines(text):
    return sum(len(line) // 100 + 1 for line in text.splitlines())


def law(rows=600):
    rng = np.random.default_rng(0)
    up, down, hill, idle = rng.uniform(0, 10, (4, rows))
    shift = rng.choice(["day", "night"], rows)
    y = 3 * up - 2 * down - (hill - 5) ** 2 + 15 * (shift == "night") + rng.normal(0, 0.3, rows)
    return pl.DataFrame({"idle": idle, "up": up, "down": down, "hill": hill, "shift": shift, "y": y})


def trained(table, target=None, control=None, **options):
    request = Request.of(target, **options)
    return train_table(as_table(table, request.hints), request, control or Control())


def numbers_in(text, start):
    (line,) = [line for line in text.splitlines() if line.strip().startswith(start)]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", line)], line


def test_directions_and_sizes_are_the_laws():
    text = as_text(answer(trained(law(), hidden=8).evidence, ENGLISH))
    assert text.startswith("A good model.")
    for name, slope, word in ("up", 3, "rises"), ("down", -2, "falls"):
        (x1, x2, y1, y2), line = numbers_in(text, f"{name}:")
        assert word in line
        assert (y2 - y1) / (x2 - x1) == pytest.approx(slope, rel=0.05)
    (_, top, *_), line = numbers_in(text, "hill:")
    assert "peaks" in line
    assert top == pytest.approx(5, abs=0.5)
    (night, day), line = numbers_in(text, "shift:")
    assert "highest for night" in line
    assert night - day == pytest.approx(15, abs=0.5)
    assert "idle" not in text


def test_an_input_that_acts_only_through_another_is_given_no_direction():
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 800))
    text = as_text(answer(trained({"a": a, "b": b, "y": a * b}, hidden=6).evidence, ENGLISH))
    assert text.count("depends on other inputs") == 2


def many_targets():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5))
    Y = X @ rng.normal(size=(5, 40)) + rng.normal(size=(300, 40)) * np.geomspace(0.1, 5, 40)
    return pl.DataFrame(np.hstack([X, Y]), [f"x{k}" for k in range(5)] + [f"y{k}" for k in range(40)]), "6:45"


def spectrum():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(size=(120, 3))
    peaks = np.exp(-(((np.arange(1019) - np.array([[200], [500], [800]])) / 60) ** 2))
    channels = amounts @ peaks + rng.normal(0, 0.002, (120, 1019))
    return pl.DataFrame(channels, [f"nm{k}" for k in range(1019)]).with_columns(fat=amounts[:, 0]), "fat"


@pytest.mark.parametrize("make", [many_targets, spectrum, lambda: (law(), "y"), lambda: (law(), "shift")])
def test_train_fits_one_screen_and_a_page_one_megabyte(cli, tmp_path, make):
    table, target = make()
    table.write_csv("t.csv")
    printed = cli("train", "t.csv", "--target", target, "--effort", "fast")
    assert re.match(r"A (\w+ )?model", printed)
    assert screen_lines(printed) < SCREEN
    assert "(s)" not in printed
    assert "×" not in printed
    assert (tmp_path / "t.html").stat().st_size < 1e6


def test_the_page_opens_with_what_the_terminal_says_and_no_two_charts_share_a_title():
    outcome = trained(law(), effort="fast")
    page = outcome.report()
    assert as_text(page.blocks).startswith(as_text(answer(outcome.evidence, ENGLISH)))
    titles = [block.title for block in page.blocks if isinstance(block, Chart)]
    assert len(set(titles)) == len(titles)
    assert next(block for block in page.blocks if isinstance(block, Heading)).text == "What drives the result"


def test_chinese_keeps_mbe_and_rpd_and_verbose_has_everything(cli):
    law().write_csv("t.csv")
    usual = ("train", "t.csv", "--hidden", 3, "--no-report")
    assert "RPD" not in cli(*usual)
    assert {"MBE", "RPD"} <= set(cli(*usual, "--lang", "zh").split())
    assert {"MBE", "RPD", "6-3-1"} <= set(cli(*usual, "--verbose").split())


def test_several_targets_have_their_effects_in_their_own_units():
    table = law().with_columns(grams=1000 * pl.col("down"))
    chart = trained(table, ["y", "grams"], hidden=8).report().charts()["effect-down-grams"]
    np.testing.assert_allclose(chart.marks[0].y, 1000 * chart.marks[0].x, atol=100)


@pytest.mark.parametrize("options", [{"hidden": 8, "solver": "adam", "max_iter": 10**6, "early_stopping": False}, {}])
def test_a_stopped_run_says_so_wherever_it_is_described(options, tmp_path):
    control = Control(lambda _: control.stop())
    trained(law(3000), control=control, **options).model.save(tmp_path / "m.bpnn")
    summary = ModelSummary(bpnn.load(tmp_path / "m.bpnn"))
    assert summary.to_text().startswith("An unfinished model")
    assert "interrupted by the user" in summary.to_dict()["methods"]


def test_scoring_leaves_the_training_figures_alone(cli, tmp_path):
    law(200).select("up", "y").write_csv("t.csv")
    law(60).select("up", "y").write_csv("later.csv")
    cli("train", "t.csv", "--hidden", 2, "--figures", "figures")
    before = {path: path.read_bytes() for path in (tmp_path / "figures").iterdir()}
    cli("score", "t.bpnn", "later.csv", "--figures", "figures")
    assert {path: path.read_bytes() for path in before} == before
    assert "later.csv: y: residuals" in (tmp_path / "figures" / "later-residuals-y.svg").read_text()


@pytest.mark.parametrize(
    "labels",
    [
        ["Low", "Medium", "High"],
        ["strongly_disagree", "neutral", "agree"],
        ["低", "中", "高"],
        ["<5", "5-10", "10-20", ">20"],
        ["-2", "-1", "0.5", "2", "10"],
        ["grade 2", "grade 10"],
        ["high", "low", "other"],
    ],
)
def test_classes_are_shown_in_their_natural_order(labels):
    assert in_natural_order(sorted(labels)) == in_natural_order(labels[::-1]) == labels


def test_counts_take_real_plurals():
    assert str(Message("note.unlabelled", count=1)) == "Left out 1 row that has no target."
    assert str(Message("note.unlabelled", count=1200)) == "Left out 1,200 rows that have no target."
    assert "data row 7," in str(Message("outlier.learned", rows=listed([7])))
    assert "data rows 7, 9," in str(Message("outlier.learned", rows=listed([7, 9])))
    assert [key for key, text in ENGLISH.templates.items() if "(s)" in text] == []


def test_an_input_is_described_by_the_class_that_it_moves_most_and_a_date_by_its_day():
    rng = np.random.default_rng(0)
    a, b, days = rng.uniform(0, 1, (3, 1500))
    level = np.array(["low", "medium", "high"])[np.digitize(a - 0.6 * b + 0.5 * days, [0.25, 0.65])]
    day = np.datetime64("2021-01-01") + (300 * days).astype("timedelta64[D]")
    outcome = trained(pl.DataFrame({"a": a, "b": b, "day": day, "level": level}), hidden=4, time="none")
    text = as_text(answer(outcome.evidence, ENGLISH))
    assert re.search(r"b: from .* the chance of (low rises|high falls)", text)
    assert re.search(r"day: from 2021-01-\d\d to 2021-10-\d\d, ", text)
    assert [mark.name for mark in outcome.report().charts()["effect-a"].marks] == ["low", "medium", "high"]
