"""What a forecast shows."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawn_series import CO2

import bpnn
from bpnn.report.charts import Chart

pytestmark = pytest.mark.usefixtures("one_origin")


def test_in_chinese_only_names_and_the_keys_of_the_json_stay_english(cli):
    CO2[:60].drop([20, 21]).to_csv("co2.csv", index=False)
    words = set(re.findall("[A-Za-z]{2,}", cli("forecast", "co2.csv", "--lang", "zh")))
    assert words <= {"co", "month", "bpnn", "RMSE", "MAE", "MAPE"}
    assert "co2 的预测" in Path("co2_forecast.html").read_text("utf-8")
    english, chinese = (cli("forecast", "co2.csv", "--json", "--lang", lang) for lang in ("en", "zh"))
    assert "1966-09 至 1966-10" in chinese["notes"][-1]
    assert chinese | {"notes": []} == english | {"notes": []}


def test_one_step_ahead_shows_its_interval_and_its_test():
    result = bpnn.forecast(np.sin(np.arange(30)) + np.arange(30) % 3, horizon=1)
    (chart,) = (block for block in result.page().blocks if isinstance(block, Chart))
    marks = {mark.name: mark for mark in chart.marks}
    assert list(marks["90% interval"].y) == [result.low[0], result.high[0]]
    assert marks["test"].style == "dots"


def test_the_verdict_comes_first_and_admits_a_tie():
    exact = bpnn.forecast(np.resize([1.0, 5, 2, 8], 40), season=4)
    assert exact.to_text().split("\n\n")[1].startswith("A naive forecast does as well")
    assert exact.to_dict()["verdict"] == {"y": "no_better"}
    assert "clearly better than the naive" in bpnn.forecast(np.arange(60.0) + np.arange(60) % 2, season=0).to_text()


def test_with_a_file_for_the_steps_only_a_summary_is_printed(cli):
    CO2[:60].to_csv("co2.csv", index=False)
    text = cli("forecast", "co2.csv", "--horizon", 200, "--lags", 2, "--hidden", 0, "--out", "next.csv")
    assert "The 200 forecast values, from 1970-01 to 1986-08" in text
    assert len(text.splitlines()) < 20
    assert len(pd.read_csv("next.csv")) == 200
