"""The Your table view in a real browser: reading, the table's structure, training, what if, exports and the layout."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from selenium.webdriver import Keys
from table_page import TablePage, chromium_only, write_line

import bpnn

pytestmark = pytest.mark.xdist_group("table")  # which share their browsers

PENGUINS = Path(__file__).parents[2] / "examples/penguins.csv"
HIDDEN_WIDTH = """
const boxes = [document.documentElement, ...document.querySelectorAll("#table .sheet")];
return Math.max(...boxes.map((box) => box.scrollWidth - box.clientWidth));
"""
ARE_ON_SCREEN = """
return [...arguments].every((selector) => {
  const {top, bottom} = document.querySelector(selector).getBoundingClientRect();
  return top >= -1 && bottom <= innerHeight + 1;
});
"""


def test_every_reading_decision_can_be_corrected(view, tmp_path):
    rows = [
        f"{k},0{1 + k % 9}/0{1 + k % 7}/2020,{k % 3},{'lost' if k == 4 else k % 5 + 0.5},a{k % 2},{k * k},"
        for k in range(1, 31)
    ]
    (tmp_path / "odd.csv").write_text("\n".join(["no,day,batch,x,site,y,empty", *rows]))
    view.open(tmp_path / "odd.csv")
    view.shows("#trouble", "“date order: dmy”")
    view.pick("#reading [name=dates]", "dmy")
    view.shows("#train", "Train to predict y")

    view.type("#reading [name=header]", "1o")
    view.page.refresh()
    view.shows("#trouble", "needs a whole number")
    view.type("#reading [name=header]", "")
    view.type("#reading [name=missing]", "lost")
    view.choose("batch", "kind", "categorical")
    view.choose("no", "role", "input")
    view.choose("site", "role", "ignore")
    view.choose("x", "role", "target")
    view.shows("#train", "Train to predict x, y")
    view.choose("y", "role", "input")
    view.ask_for_one_network()
    view.train()
    view.shows(
        "#scores-result pre",
        "odd.csv --target x --hidden 3 --dates dmy --missing lost --numeric no --categorical batch --ignore site",
    )
    view.usable("select[name='value:batch']")


@chromium_only
def test_what_if_uses_what_it_shows(view, cli, tmp_path):
    random = np.random.default_rng(0)
    days = random.integers(0, 200, 60).tolist()
    minutes = random.integers(0, 1440, 60).tolist()
    columns = {
        "day": [str(datetime.date(2024, 1, 1) + datetime.timedelta(day)) for day in days],
        "at": [f"{minute // 60:02}:{minute % 60:02}" for minute in minutes],
        "x": random.uniform(-1, 1, 60).round(3),
    }
    y = np.array(days) + np.array(minutes) / 10 + 50 * columns["x"]
    pl.DataFrame(columns | {"y": y}).write_csv(tmp_path / "log.csv")
    view.open(tmp_path / "log.csv")
    view.ask_for_one_network()
    view.train()
    view.usable("#what-if [type=range][aria-label=day]").send_keys(Keys.HOME, Keys.PAGE_UP)
    view.type("[name='value:at']", "25:00")
    view.shows("#answers", "“at” needs a time")
    view.type("[name='value:at']", "16:11")
    view.type("[name='value:x']", "−0,7")
    day = datetime.date.fromisoformat(view.value("[name='value:day']"))

    view.tab("export")
    model = view.download("#exports", "bpnn", "log_run1.bpnn")
    (tmp_path / "row.csv").write_text(f"day,at,x\n{day},16:11,-0.7\n")
    (expected,) = cli("predict", model, "row.csv", "--json")["predictions"]["y_predicted"]
    view.tab("scores")
    view.click("[data-view=step]")
    view.click("[data-view=table]")
    view.until(lambda: view.answer() == pytest.approx(expected, rel=1e-3))

    view.shows("#scores-result pre", "bpnn train")
    cli(*view.text("#scores-result pre").split()[1:], "--out", "again.bpnn", "--no-report")
    assert cli("predict", "again.bpnn", "row.csv") == cli("predict", model, "row.csv")


def test_numbers_are_read_as_typed_and_survive_a_reload(view, tmp_path):
    view.train_one_network(write_line(tmp_path / "line.csv"))
    view.type("[name='value:x']", "150-")
    view.shows("#answers", "“x” needs a number")
    view.type("[name='value:x']", "301/2")
    view.type("[name='value:z']", "２４９,０")
    view.page.refresh()
    view.until(lambda: view.answer() == pytest.approx(550, abs=3))
    assert view.value("#train-form [name=hidden]") == "3"


def test_groups_are_shown_before_training_give_two_scores_and_can_be_overruled(view, tmp_path):
    random = np.random.default_rng(0)
    batch = random.permutation(np.repeat(np.arange(20), 8))
    x = random.uniform(0, 1, len(batch))
    y = x + random.normal(size=20)[batch] + random.normal(0, 0.05, len(batch))
    pl.DataFrame({"batch": [f"b{k}" for k in batch], "x": x, "y": y}).write_csv(tmp_path / "batches.csv")
    view.open(tmp_path / "batches.csv")
    view.shows("#structure-notes", "'batch' names 20 groups")
    assert "--" not in view.text("#structure-notes")
    view.ask_for_one_network()
    view.train()
    scores = bpnn.fit(tmp_path / "batches.csv", hidden=3).scores
    new, known = (float(part.split()[-1].replace("−", "-")) for part in view.text("#runs .score").split(" · "))
    assert [new, known] == pytest.approx([scores[part]["y"]["r2"] for part in ("test", "test_known_groups")], abs=1e-3)

    view.pick("#train-form [name=group]", "batch")
    view.pick("#train-form [name=time]", "none")
    view.shows("#structure-notes", "Nothing")
    view.train(run=2)
    view.shows("#scores-result pre", "--group batch --time none")


def test_an_increasing_input_holds_against_the_data(view, tmp_path):
    x = np.random.default_rng(0).uniform(0, 3, 60)
    pl.DataFrame({"x": x, "y": np.sin(x)}).write_csv(tmp_path / "hill.csv")
    view.open(tmp_path / "hill.csv")
    view.ask_for_one_network()
    view.tick("[name='increasing:x']")
    view.train()
    view.shows("#scores-result", "predictions of y never fall as x grows")
    view.tab("export")
    model = bpnn.load(view.download("#exports", "bpnn", "hill_run1.bpnn"))
    assert np.diff(model.predict({"x": np.linspace(0, 3, 30)})).min() >= 0


def test_a_plants_log_gives_a_dynamic_model_that_simulates_and_comes_back(view, tmp_path):
    valve = np.repeat(np.random.default_rng(0).uniform(0, 1, 30), 10)
    level = np.convolve(valve, 0.8 ** np.arange(300))[:300]
    pl.DataFrame({"valve": valve, "level": level}).write_csv(tmp_path / "tank.csv")
    view.open(tmp_path / "tank.csv")
    view.tick("[name=dynamic]")
    view.type("[name=input_lags]", "1")
    view.type("[name=feedback_lags]", "1")
    view.ask_for_one_network("0")
    view.train()
    view.shows("#scores-result", "A good simulation of level")
    assert not view.is_shown("#what-if")
    assert not view.is_shown("[value=search-panel]")

    view.tab("export")
    assert "tank_run1_step" in view.download("#exports", "c", "tank_run1.c").read_text("utf-8")
    view.drop(view.download("#exports", "bpnn", "tank_run1.bpnn"))
    view.shows("#model-title", "Run 2")
    view.tab("new-rows")
    pl.DataFrame({"valve": [0.5] * 60}).write_csv(tmp_path / "hold.csv")
    view.drop(tmp_path / "hold.csv", "#second-file")
    simulated = bpnn.read_table(view.download("#new-rows-result", "workbook", "hold_run2_predicted.xlsx"))
    assert simulated["level_predicted"][-1] == pytest.approx(0.5 / (1 - 0.8), rel=0.02)


@chromium_only
def test_an_export_says_beforehand_that_it_needs_the_compact_model(view):
    view.open(PENGUINS)
    view.pick("[name=effort]", "fast")
    view.train()
    view.tab("export")
    view.shows("#exports li:has([data-download=latex]:disabled)", "It needs the compact model")
    view.download("#exports", "c", "penguins_run1.c")
    view.click("#train-compact")
    view.shows("#model-details", "compact model")
    view.usable("#exports [data-download=latex]")
    view.download("#exports", "c", "penguins_run2.c")
    assert r"\begin{document}" in view.download("#exports", "latex", "penguins_run2.tex").read_text()
    assert view.text("#exports li:has(:disabled:not([aria-busy]))") == ""


def test_the_browser_saves_a_download(page, tmp_path):
    view = TablePage(page, tmp_path)
    view.enter()
    view.train_one_network(write_line(tmp_path / "直线.csv"))
    view.tab("export")
    view.click("#exports [data-download=bpnn]")
    saved = tmp_path / "直线_run1.bpnn"
    view.until(lambda: saved.exists() and saved.stat().st_size)
    assert bpnn.load(saved).inputs == ["x", "z"]


@chromium_only
def test_a_wild_file_with_an_empty_last_column_opens(view, shared):
    view.open(shared / "wild/buoy_unit_row.txt")
    assert view.text("#trouble") == ""
    assert view.value("[data-column=WSPD] [name=role]") == "input"


def test_no_table_hides_a_column_on_a_laptop(view):
    size = view.page.get_window_size()
    view.page.set_window_size(1280, 800)
    view.train_one_network(PENGUINS)
    view.tab("search")
    view.click("#suggest")
    view.usable("#suggest-result table")
    view.until(lambda: view.page.execute_script(HIDDEN_WIDTH) == 0)
    headings = view.text("#suggest-result th").split("\n")
    view.page.set_window_size(**size)
    assert set(bpnn.read_table(PENGUINS).columns[:-1]) < set(headings)
    assert headings[-1] == "90% interval"


@chromium_only
def test_a_phone_shows_a_control_and_its_result_together(view):
    screen = {"width": 390, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    view.page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    view.train_one_network(PENGUINS)
    view.until(lambda: view.answer() > 0)
    assert view.page.execute_script(ARE_ON_SCREEN, "#answers", "#what-if")
    view.tab("search")
    for job in ("optimize", "suggest"):
        view.click(f"#{job}")
        view.page.one(f"#{job}-result td")
        assert view.page.execute_script(ARE_ON_SCREEN, f"#{job}", f"#{job}-result tbody tr")
    view.until(lambda: view.page.execute_script(HIDDEN_WIDTH) == 0)
