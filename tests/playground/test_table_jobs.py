"""Whole jobs in the page alone, in Chinese, against the answers that Python gives."""

import datetime
import json
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
from table_page import TablePage

import bpnn
from bpnn.playground.table import panels


@pytest.fixture
def view(page, tmp_path):
    view = TablePage(page, tmp_path)
    view.enter("zh")
    return view


def write_experiments(path):
    """A Latin square of three factors at five levels."""
    levels = np.array([(a, b, (a + b) % 5) for a in range(5) for b in range(5)])
    heat, time, catalyst = (np.random.default_rng(0).permutation(levels) * [10, 15, 0.5] + [50, 30, 1]).T
    cost = 0.05 * heat + 0.03 * time + 1.5 * catalyst
    gain = 78 - (heat - 78) ** 2 / 50 - (time - 70) ** 2 / 150 + 4 * catalyst
    pl.DataFrame({"温度": heat, "时间": time, "催化剂": catalyst, "成本": cost, "收率(%)": gain}).write_csv(path)
    return path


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
    best = json.loads(view.download("#optimize-result", "json", "实验_best.json").read_text("utf-8"))
    view.click("#suggest")
    runs = bpnn.read_table(view.download("#suggest-result", "workbook", "实验_next.xlsx"))
    assert "--" not in view.text("#search-panel")

    view.tab("export")
    assert "收率" in view.download("#exports", "latex", "model.tex").read_text("utf-8")
    model = bpnn.load(view.download("#exports", "bpnn", "实验.bpnn"))
    wanted = {"maximize": "收率(%)", "require": "成本 <= 8.5", "bounds": {"温度": (None, 70)}}
    assert best["inputs"] == pytest.approx(model.optimize(**wanted).inputs)
    assert runs.to_numpy() == pytest.approx(model.suggest(table, **wanted, count=4).to_frame().to_numpy())

    view.tab("why")
    view.type("[name=row]", "3")
    view.click("#why-form [value=row]")
    why = json.loads(view.download("#why-result", "json", "实验_why.json").read_text("utf-8"))
    assert np.array(why["values"]) == pytest.approx(model.explain(bpnn.read_table(table)[2]).values)
    view.usable("#why-result img")
    view.usable("#why-result img:not(.waiting)")
    with zipfile.ZipFile(view.download("#why-result", "figures", "实验_why_figures.zip")) as figures:
        assert {"shapley-成本.svg", "shapley-成本.png", "shapley-成本.csv"} < set(figures.namelist())

    view.tab("compare")
    view.click("#compare")
    view.shows("#compare-result", "线性回归")

    view.tab("report")
    book = openpyxl.load_workbook(view.download("#report-result", "tables", "实验_tables.xlsx"))
    assert [sheet["A1"].value for sheet in book][1:3] == ["成本", "收率(%)"]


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
