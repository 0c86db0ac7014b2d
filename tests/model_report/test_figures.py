"""What the charts show, and their files."""

import re
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest
from export.latex_reader import follow
from matplotlib.backends.backend_agg import FigureCanvasAgg
from model_report.training_report import training_report
from numpy.testing import assert_allclose
from PIL import Image
from scipy import stats
from sklearn import metrics

import bpnn
from bpnn.errors import BpnnError
from bpnn.model_report.driver_charts import surface
from bpnn.model_report.fit_charts import count_flags
from bpnn.report.charts import Axis, Bars, Chart, CountGrid, Field, Series
from bpnn.report.figure_files import save_figures, to_numbers
from bpnn.report.page import Page
from bpnn.report.text import width_of, wrapped
from bpnn.report.ticks import MOST_LOG_TICKS, log_ticks

LONG = "Superplasticizer (component 5)(kg in a m^3 mix)"


def page_of(*charts):
    return Page("", "", list(charts))


def numbers_table(rows=400):
    a, b, noise = np.random.default_rng(0).normal(size=(3, rows))
    return pl.DataFrame({"a": a, "b": b, "y": 3 * a - b + 0.3 * noise})


def test_the_files_hold_the_text_and_the_numbers_and_replace_only_earlier_figures(tmp_path):
    names = ["$a$ <b>", "=1+1"]
    page = page_of(Chart("../up", [Bars(names, [1.5, 2], low=[1, 1], high=[2, 4])], Axis("kg"), Axis("kg", "labels")))
    (tmp_path / "up.csv").write_text("mine")
    for _ in range(2):
        save_figures(page, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["up.csv", "up_2.csv", "up_2.png", "up_2.svg"]
    assert (tmp_path / "up.csv").read_text() == "mine"
    assert (tmp_path / "up_2.csv").read_text().splitlines() == [
        "kg,kg (2),low,high",
        "1.5,$a$ <b>,1,2",
        "2.0,'=1+1,1,4",
    ]
    assert set(names) <= set(ElementTree.parse(tmp_path / "up_2.svg").getroot().itertext())
    with Image.open(tmp_path / "up_2.png") as picture:
        assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize(
    ("folder", "cause"), [("taken", "needs a folder"), ("no/such", "such: its folder does not exist")]
)
def test_a_bad_folder_is_refused_before_any_work(cli, tmp_path, folder, cause):
    (tmp_path / "taken").touch()
    assert cause in str(cli("compare", "--figures", folder, status=2))
    assert not (tmp_path / "compare.html").exists()


def test_no_text_leaves_a_figure_and_settings_are_left_alone():
    labels = [f"{LONG} {number}" for number in range(6)]
    grid = np.linspace(4e6, 5e6, 4)
    marks = {
        "bars": ([Bars(labels, range(6), name) for name in labels[:2]], "linear", "labels"),
        "counts": ([CountGrid(labels, np.eye(6, dtype=int), "rows")], "labels", "labels"),
        "lines": ([Series([1, 1e5], [1e-9, 1], name) for name in labels], "log", "log"),
        "contours": ([Field(grid, grid, np.outer(grid, grid), LONG)], "linear", "linear"),
        "surface": ([Field(grid, grid, np.eye(4), LONG, is_solid=True)], "linear", "linear"),
    }
    charts = [Chart(LONG * 2, m, Axis(LONG, x), Axis(LONG, y), name=n, note=LONG) for n, (m, x, y) in marks.items()]
    before = dict(matplotlib.rcParams)
    for name, figure in page_of(*charts).figures().items():
        canvas = FigureCanvasAgg(figure)
        with warnings.catch_warnings(action="error"):  # as when the layout collapses
            canvas.draw()
        pixels = np.asarray(canvas.buffer_rgba())
        assert min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) == 255, name
        assert figure.axes[0].get_position().width > 0.3
    assert dict(matplotlib.rcParams) == before


def test_log_ticks_are_few_distinct_and_in_range():
    rng = np.random.default_rng(0)
    for low, decades in zip(10 ** rng.uniform(-30, 8, 2000), 10 ** rng.uniform(-1.7, 1.5, 2000), strict=True):
        high = low * 10**decades
        ticks = log_ticks(low, high)
        assert 2 <= len({text for (text,) in ticks.values()}) == len(ticks) <= MOST_LOG_TICKS
        assert low <= min(ticks) <= max(ticks) <= high


def test_wrapping_counts_a_chinese_letter_twice():
    assert wrapped("反应温度与催化剂", 8, 3) == ["反应温度", "与催化剂"]
    lines = wrapped("word " * 30, 10, 3)
    assert (len(lines), lines[-1][-1], max(map(width_of, lines))) == (3, "…", 9)


def test_regression_panels_agree_with_scipy_and_carry_the_unit(tmp_path):
    table = numbers_table(1000)
    table.with_columns(y=pl.format("{} kg", pl.col("y").round(3))).write_csv(tmp_path / "t.csv")
    charts = training_report(tmp_path / "t.csv", validation_fraction=0.15).charts()
    counts = {}
    for part in ("train", "validation", "test", "all"):
        chart = charts[f"regression-{part}-y"]
        *clouds, _, line = chart.marks
        truth, predicted = np.hstack([(cloud.x, cloud.y) for cloud in clouds])
        expected = stats.linregress(truth, predicted)
        assert chart.title.endswith(f"R = {expected.rvalue:.4f}")
        assert_allclose(line.y, expected.slope * line.x + expected.intercept, rtol=1e-5)
        assert chart.x.title == "true y (kg)"
        counts[part] = len(truth)
    assert counts.pop("all") == sum(counts.values()) == len(table)


def test_importance_is_by_target():
    table = numbers_table().select("a", "b", u=pl.col("a") * 2, v=pl.col("b") * 2)
    charts = training_report(table, ["u", "v"]).charts()
    assert [charts[f"permutation-{target}"].marks[0].labels[0] for target in "uv"] == ["a", "b"]


@pytest.mark.parametrize("flagged", ["alarm", "warning"])  # which sort before and after the other class
def test_oldens_sign_is_that_of_the_class_which_is_named(flagged):
    table = numbers_table().select(
        "a", "b", state=pl.when(pl.col("y") > 0).then(pl.lit(flagged)).otherwise(pl.lit("ok"))
    )
    (bars,) = training_report(table, positive=flagged).charts()["olden-state"].marks
    assert bars.name == flagged
    assert dict(zip(bars.labels, np.sign(bars.values), strict=True)) == {"a": 1, "b": -1}


def test_rare_labels_that_matter_are_shown_and_the_rest_are_owned_up_to():
    codes = np.r_[np.repeat(np.arange(20), 30), np.repeat([20, 21], 12)]
    table = pl.DataFrame({"a": np.sin(np.arange(len(codes))), "site": [f"s{code}" for code in codes]})
    table = table.with_columns(y=pl.col("a") + 10.0 * (codes == 20) - 10.0 * (codes == 21))
    chart = training_report(table).charts()["effect-site"]
    assert list(chart.marks[0].y[[0, -1]]) == ["s20", "s21"]
    assert "12 of 22 labels" in chart.note


def test_each_of_ten_classes_has_its_curves():
    codes = np.repeat(np.arange(10), [60] * 8 + [15] * 2)
    table = pl.DataFrame({"a": codes + 0.2 * np.sin(np.arange(len(codes))), "kind": [f"k{code}" for code in codes]})
    charts = training_report(table).charts()
    for name in ("roc", "effect-a"):
        assert to_numbers(charts[name])["series"].n_unique() == 10


def test_the_tally_gives_scikit_learns_roc_with_ties():
    rng = np.random.default_rng(0)
    chance = rng.random(300).round(1)
    positive = rng.random(300) < chance
    false_rates, true_rates, _ = metrics.roc_curve(positive, chance, drop_intermediate=False)
    hits, false_alarms = count_flags(positive, chance)
    assert_allclose(hits / positive.sum(), true_rates[1:])
    assert_allclose(false_alarms / (~positive).sum(), false_rates[1:])


def test_the_area_under_the_precision_curve_is_the_average_precision():
    table = numbers_table(1500).with_columns(y=pl.when(pl.col("y") > 5.5).then(pl.lit("fault")).otherwise(pl.lit("ok")))
    model = bpnn.fit(table[:900], hidden=3, max_iter=40)
    new = table[900:]
    charts = model.report(new).charts()
    stairs = charts["precision-recall"].marks[1]
    expected = metrics.average_precision_score(new["y"] == "fault", model.predict_proba(new)[:, 0])
    assert np.trapezoid(stairs.y, stairs.x) == pytest.approx(expected, abs=1e-3)
    assert charts["lift"].marks[1].y[-1] == pytest.approx(1)


def test_a_surface_of_a_plane_has_its_slopes_and_labels_get_lines():
    table = numbers_table().insert_column(0, pl.Series("side", ["left", "right"] * 200))
    model = bpnn.fit(table, hidden=())
    raw = model.raw(table)
    found = surface(model, ["b", "a"], raw, None)
    charts = found.page().charts()
    assert list(charts) == ["contour-y", "surface-y"]
    points = to_numbers(charts["surface-y"])
    slopes = np.linalg.lstsq(np.c_[points["b"], points["a"], np.ones(len(points))], points["predicted y"])[0]
    assert_allclose(slopes[:2], [-1, 3], atol=0.1)
    assert sorted(found.to_frame().rows()) == sorted(points.rows())
    (lines,) = surface(model, ["side", "a"], None, None).page().charts().values()
    assert {line.name for line in lines.marks} == {"left", "right"}
    with pytest.raises(BpnnError, match="two different"):
        surface(model, ["a", "A"], raw, None)


def test_latex_is_one_equation_with_its_matrices_in_order():
    table = numbers_table()
    model = bpnn.fit(table, hidden=(3, 2), activation="tanh", max_iter=10)
    document = model.export("latex").decode()
    (equation,) = re.findall(r"^y &= .*", document, re.MULTILINE)
    assert r"\tanh(\tanh(z_{1} W_{1} + b_{1}) W_{2} + b_{2}) W_{3} + b_{3}" in equation
    by_hand = follow(document, {name: table[name].to_numpy() for name in "ab"})
    assert_allclose(by_hand[:, 0], model.predict(table), atol=1e-5)
