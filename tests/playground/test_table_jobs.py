"""Whole jobs in the page alone, in Chinese, against the answers that Python gives."""

import datetime
import json
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from table_page import chromium_only

import bpnn
from bpnn.playground.table import panels

pytestmark = pytest.mark.xdist_group("table")  # which share their browsers


@pytest.fixture
def view(view):
    view.click("#language")
    view.shows("#drop", "拖到这里")
    return view


def responses(heat, time, catalyst):
    cost = 0.05 * heat + 0.03 * time + 1.5 * catalyst
    gain = 78 - (heat - 78) ** 2 / 50 - (time - 70) ** 2 / 150 + 4 * catalyst
    return {"成本": cost, "收率(%)": gain}


def write_experiments(path):
    """A Latin square of three factors at five levels."""
    levels = np.array([(a, b, (a + b) % 5) for a in range(5) for b in range(5)])
    heat, time, catalyst = (np.random.default_rng(0).permutation(levels) * [10, 15, 0.5] + [50, 30, 1]).T
    pl.DataFrame({"温度": heat, "时间": time, "催化剂": catalyst, **responses(heat, time, catalyst)}).write_csv(path)
    return path


def test_a_round_of_experiments_keeps_its_roles_goal_and_limits(view, tmp_path):
    table = write_experiments(tmp_path / "实验.csv")
    pl.read_csv(table).with_row_index("序号", offset=1).write_csv(table)
    view.open(table)
    view.choose("成本", "role", "target")
    roles = view.roles()
    assert list(roles.values()) == ["ignore", "input", "input", "input", "target", "target"]
    view.ask_for_one_network("4")
    view.train()
    view.tab("search")
    view.pick("[name='table_goal:收率(%)']", "table_maximize")
    view.type("[name='table_at_most:成本']", "8.5")
    view.click("[name=count]")  # with the Enter key

    path = view.download("#suggest-result", "workbook", "实验_run1_next.xlsx")
    assert view.text("#optimize-result") == ""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.iter_rows()
    assert [cell.value for cell in header] == list(roles)
    assert [row[-1].value is None for row in rows] == [False] * 25 + [True] * 4
    for _, *inputs, cost, gain in rows[25:]:
        cost.value, gain.value = responses(*(cell.value for cell in inputs)).values()
        assert cost.value < 8.6
    book.save(path)

    view.open(path)
    assert view.roles() == roles
    view.train(run=2)
    view.shows("#model-details", "3-4-2")
    view.click("#suggest")
    view.shows("#suggest-result .provenance", "第 2 次 · 实验_run1_next.xlsx · 限制条件：成本 ≤ 8.5")
    assert "收率(%)" in view.text("#suggest-result p:not([class]), #suggest-result p[class='']")
    assert bpnn.read_table(view.download("#suggest-result", "workbook", "实验_run2_next.xlsx")).height == 33


@chromium_only
def test_from_experiments_to_the_best_settings_the_next_runs_and_a_paper(view, tmp_path, monkeypatch):
    monkeypatch.setattr(panels, "METHODS", ["linear"])  # the others take long to tune
    table = write_experiments(tmp_path / "实验.csv")
    view.open(table)
    view.choose("成本", "role", "target")
    view.choose("收率(%)", "role", "target")
    view.pick("[name=effort]", "fast")
    view.train()

    view.tab("search")
    view.pick("[name='table_goal:收率(%)']", "table_maximize")
    view.type("[name='table_at_most:成本']", "8.5-")
    view.click("#optimize")
    view.shows("#message", "“成本: 不高于”须填写数字")
    view.type("[name='table_at_most:成本']", "８。５")
    view.type("[name='table_to:温度']", "70")
    view.click("#optimize")
    best = json.loads(view.download("#optimize-result", "json", "实验_run1_best.json").read_text("utf-8"))
    view.click("#suggest")
    runs = bpnn.read_table(view.download("#suggest-result", "workbook", "实验_run1_next.xlsx"))[25:, :3]
    assert "--" not in view.text("#search-panel")

    view.tab("export")
    assert "收率" in view.download("#exports", "latex", "model_run1.tex").read_text("utf-8")
    model = bpnn.load(view.download("#exports", "bpnn", "实验_run1.bpnn"))
    wanted = {"maximize": "收率(%)", "require": "成本 <= 8.5", "bounds": {"温度": (None, 70)}}
    assert best["inputs"] == pytest.approx(model.optimize(**wanted).inputs)
    assert runs.to_numpy() == pytest.approx(model.suggest(table, **wanted, count=4).to_frame().to_numpy())

    view.tab("why")
    view.type("[name=row]", "3")
    view.click("#why-form [value=explain-row]")
    why = json.loads(view.download("#why-result", "json", "实验_run1_why_row3.json").read_text("utf-8"))
    assert np.array(why["values"]) == pytest.approx(model.explain(bpnn.read_table(table)[2]).values)
    view.usable("#why-result img")
    view.usable("#why-result img:not(.waiting)")
    with zipfile.ZipFile(view.download("#why-result", "figures", "实验_run1_why_row3_figures.zip")) as figures:
        assert {"shapley-成本.svg", "shapley-成本.png", "shapley-成本.csv"} < set(figures.namelist())

    view.tab("compare")
    view.click("#compare")
    view.shows("#compare-result", "线性回归")

    view.tab("report")
    book = openpyxl.load_workbook(view.download("#report-result", "tables", "实验_run1_report_tables.xlsx"))
    assert [sheet["A1"].value for sheet in book][1:3] == ["成本", "收率(%)"]


@chromium_only
def test_from_shops_sales_to_next_week_for_each(view, tmp_path):
    def sales(size, day):
        return size * (125 if day.weekday() > 4 else 100)

    sizes = {"朝阳店": 1, "海淀店": 2, "浦东店": 3}
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(count) for count in range(63)]
    random = np.random.default_rng(0)
    rows = [(shop, day, sales(size, day) + random.normal()) for shop, size in sizes.items() for day in days[:-7]]
    pl.DataFrame(rows, ["门店", "日期", "销量"], orient="row").write_csv(tmp_path / "销量.csv")
    view.open(tmp_path / "销量.csv")
    view.click("[value=forecast-form]")
    view.type("[name=horizon]", "7")
    view.click("#forecast")
    view.shows("#forecast-result", "浦东店")

    view.page.refresh()
    ahead = bpnn.read_table(view.download("#forecast-result", "workbook", "销量_forecast.xlsx"))
    assert ahead["门店"].to_list() == np.repeat(list(sizes), 7).tolist()
    expected = [sales(size, day) for size in sizes.values() for day in days[-7:]]
    assert ahead["销量_predicted"].to_list() == pytest.approx(expected, rel=0.05)
