"""Charts on a page: where marks land, and what their text says."""

import xml.etree.ElementTree as ET
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bpnn.report.chart_layout import ChartLayout
from bpnn.report.charts import Axis, Band, Bars, Chart, Field, Series
from bpnn.report.text import told_apart, width_of, wrapped
from bpnn.report.ticks import date_ticks, linear_ticks
from bpnn.report.to_matplotlib import to_matplotlib
from bpnn.report.to_svg import to_svg

SVG = "{http://www.w3.org/2000/svg}"


def drawn(*marks, x=None, y=None):
    return ET.fromstring(to_svg(ChartLayout(Chart("<b>title</b>", marks, x or Axis("x"), y or Axis("y"))), "key"))


def place_of(picture, words):
    (group,) = [group for group in picture.iter(f"{SVG}g") if group.findtext(f"{SVG}text") == words]
    return [float(number) for number in group.get("transform").removeprefix("translate(").rstrip(")").split()]


def test_a_point_lies_level_with_its_ticks():
    picture = drawn(Series([0, 4, 10], [1000, 1e5, 1e7], style="points"), y=Axis("y", "log"))
    _, _, point, *_ = picture.find(f".//{SVG}polyline").get("points").split()
    wanted = [place_of(picture, "4")[0], place_of(picture, "10⁵")[1]]
    assert [float(number) for number in point.split(",")] == pytest.approx(wanted, abs=0.6)
    assert "<b>title</b>" in picture.itertext()


numbers = st.floats(-1e100, 1e100).filter(lambda x: not 0 < abs(x) < 1e-100) | st.just(np.nan)


@given(st.lists(st.tuples(numbers, numbers), min_size=1, max_size=5))
def test_any_numbers_give_a_picture_without_nan(points):
    x, y = np.array(points).T
    field = Field([0, 1], [0, 1], np.resize(y, (2, 2)), "z")
    pictures = [
        drawn(Series(x, y, "a", style="trail"), Band(x, y, y)),
        drawn(Bars(list("abcde")[: len(x)], x), y=Axis("", "labels")),
        drawn(field),
        drawn(Field([0, 1], [0, 1], field.z, "z", is_solid=True)),
    ]
    for picture in pictures:
        assert b"nan" not in ET.tostring(picture)


@given(st.floats(-1e12, 1e12), st.floats(1e-9, 10), st.integers(1, 8))
def test_ticks_are_in_range_and_read_differently(low, share, most):
    high = low + share * max(abs(low), 1e-9)
    ticks = linear_ticks(low, high, most)
    slack = 1e-3 * (high - low)
    assert all(low - slack <= value <= high + slack for value in ticks)
    assert 1 <= len({text for (text,) in ticks.values()}) == len(ticks) <= most + 1


@pytest.mark.parametrize(
    ("first", "last", "texts"),
    [
        ("2019-06-01", "2031-02-01", [["2020"], ["2025"], ["2030"]]),
        ("2021-02-10", "2021-11-05", [["2021-04"], ["2021-07"], ["2021-10"]]),
        ("2021-02-10T07", "2021-02-11T01", [["12:00", "2021-02-10"], ["18:00", "2021-02-10"], ["00:00", "2021-02-11"]]),
    ],
)
def test_dates_are_marked_at_round_times(first, last, texts):
    ends = np.array([first, last], "datetime64[ms]").astype(float)
    assert list(date_ticks(*ends, most=4).values()) == texts


def test_long_numbers_do_not_touch_in_a_figure():
    values = 10_000_000.1 + np.linspace(0, 0.01, 9)
    figure = to_matplotlib(Chart("", [Series(values, values)], Axis("x"), Axis("y")))
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_headings_that_would_be_cut_alike_keep_what_differs():
    stem = "Thinking about your most recent visit to one of our branches, how satisfied were you overall with the "
    labels = [f"{stem}{who} staff's {what}?" for who in ("counter", "telephone") for what in ("speed", "manners")]
    shown = told_apart(labels, 26, 3)
    for label, lines in zip(labels, shown, strict=True):
        assert lines[0].startswith("Thinking about")
        assert {*label.split()[-3::2]} <= {*" ".join(lines).split()}
        assert len(lines) <= 3


@pytest.mark.parametrize("width", range(8, 30))
def test_no_chinese_line_starts_with_a_comma(width):
    text = "虚线标出所保留的轮次，验证行（取自训练行）之中，其余见 figures。"
    lines = wrapped(text, width, 20)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(line[0] not in "，。）" and line[-1] != "（" and width_of(line) <= max(width, 9) for line in lines)
