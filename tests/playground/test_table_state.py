"""A result is tied to the file, the run and the settings that made it, and no mistake deletes it."""

import threading

import numpy as np
import polars as pl
import pytest
from table_page import TablePage, chromium_only, line_rows, write_line, write_sheets

import bpnn
from bpnn.engine.control import Stopped
from bpnn.playground.table import panels, routes, training
from bpnn.studies.forecast import forecast

pytestmark = pytest.mark.xdist_group("table")  # which share their browsers

PATIENCE = 60  # seconds, after which a test that has failed lets the server's thread go


@pytest.fixture
def picture(tmp_path):
    path = tmp_path / "photo.png"
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    return path


def test_a_model_comes_back_after_a_restart(any_page, serving, tmp_path):
    view = TablePage(any_page, tmp_path)
    line = write_line(tmp_path / "line.csv")
    with serving() as port:
        any_page.get(f"http://127.0.0.1:{port}/#view=table&lang=en")
        view.train_one_network(line)
        view.tab("export")
        saved = view.download("#exports", "bpnn", "line_run1.bpnn")
        view.tab("scores")
        view.until(lambda: view.answer() > 0)
    view.type("[name='value:x']", "150")
    view.shows("#answers", "server")
    assert view.text("#answers strong") == ""

    with serving(port):
        pl.read_csv(line).rename({"x": "u", "y": "w"}).write_csv(tmp_path / "other.csv")
        view.train_one_network(tmp_path / "other.csv")
        view.shows("#model-title", "Run 1: w")
        view.usable("[name='value:u']")

        view.drop(saved)
        view.shows("#model-title", "Run 2: y")
        view.type("[name='value:z']", "250")
        view.until(lambda: view.answer() == pytest.approx(550, abs=3))
        assert not view.is_shown("[value=compare-panel]")

        view.tab("search")
        view.type("[name='table_to:x']", "200")
        view.click("#optimize")
        best = bpnn.read_table(view.download("#optimize-result", "workbook", "line_run2_best.xlsx"))
        assert best["x"][0] == pytest.approx(200)
        view.open(line)
        view.click("#suggest")
        assert bpnn.read_table(view.download("#suggest-result", "workbook", "line_run2_next.xlsx")).height == 44

        view.tab("new-rows")
        view.drop(line, "#second-file")
        predicted = bpnn.read_table(view.download("#new-rows-result", "workbook", "line_run2_predicted.xlsx"))
        assert predicted["y_predicted"].to_list() == pytest.approx(bpnn.load(saved).predict(line))
        view.tab("export")
        assert "line_run2(" in view.download("#exports", "matlab", "line_run2.m").read_text("utf-8")


def test_a_mistake_deletes_no_answer_and_marks_it(view, tmp_path, picture):
    view.train_one_network(write_line(tmp_path / "line.csv"))
    view.tab("search")
    view.type("[name='table_at_most:y']", "600")
    view.type("[name='table_fix:z']", "200")
    view.click("#optimize")
    view.shows("#optimize-result .provenance", "Run 1 · line.csv · limits: y ≤ 600, z = 200")
    view.click("[name=count]")  # with the Enter key
    view.shows("#suggest-result", "run these next")
    best, planned = view.text("#optimize-result table"), view.text("#suggest-result table")

    view.type("[name=count]", "0")
    view.click("#suggest")
    view.shows("#message", "from 1 to 100")
    assert (view.is_outdated("optimize"), view.is_outdated("suggest")) == (False, True)
    view.type("[name='table_at_most:y']", "2o")
    view.click("#optimize")
    view.shows("#message", "needs a number")
    view.page.refresh()
    view.until(lambda: view.is_outdated("optimize") and view.is_outdated("suggest"))
    assert (view.text("#optimize-result table"), view.text("#suggest-result table")) == (best, planned)
    view.type("[name='table_at_most:y']", "600.0")
    assert not view.is_outdated("optimize")

    view.tab("why")
    view.click("[value=explain-row]")
    view.shows("#why-result .provenance", "data row: 1")
    view.type("[name=row]", "999")
    view.click("[value=explain-row]")
    view.shows("#message", "no row 999")
    assert view.is_outdated("why")

    view.drop(picture)
    view.shows("#message", "photo.png was not opened")
    assert not view.is_shown("#moved-on")
    view.ask_for_one_network("5000")
    view.click("#train")
    view.shows("#message", "1,024 units")
    view.click("#restore")
    view.until(lambda: not view.is_shown("#moved-on"))
    assert view.value("#train-form [name=hidden]") == "3"


def test_new_rows_say_which_sheet_they_are(view, tmp_path, picture, monkeypatch):
    view.train_one_network(write_line(tmp_path / "line.csv"))
    stock = [["part", "count"], *([k, k * k] for k in range(90))]
    new = [["x", "z"], [150, 200], ["2l0", 120], [250, 180], [110, 290]]
    view.tab("new-rows")
    view.drop(write_sheets(tmp_path / "orders.xlsx", Stock=stock, New=new, Old=line_rows(20)), "#second-file")
    view.shows("#new-rows-result .provenance", "Run 1 · orders.xlsx, sheet New")
    assert "'x'" in view.text("#new-rows-result .warning")
    predictions = view.text("#new-rows-result table")

    view.drop(picture, "#second-file")
    view.shows("#message", "photo.png was not opened")
    view.click("#score")
    view.shows("#message", "'y'")
    assert not view.is_outdated("new-rows")

    with monkeypatch.context() as patch:

        def until_stopped(bench: object, asked: panels.NewRows, control: object) -> None:
            view.until(lambda: control.stopped)

        patch.setitem(routes.JOBS, "predict", until_stopped)
        view.click("#second-reading [value=Old]")
        view.click("#table-stop")
        view.usable("#predict")
    assert view.is_outdated("new-rows")
    assert view.text("#new-rows-result table") == predictions
    predicted = bpnn.read_table(view.download("#new-rows-result", "workbook", "orders_New_run1_predicted.xlsx"))
    assert predicted["y_predicted"][0] == pytest.approx(500, rel=0.02)

    view.click("#score")
    view.shows("#new-rows-result", "R²")
    view.download("#new-rows-result", "json", "orders_Old_run1_checkup.json")


def test_choices_survive_another_sheet_and_a_mended_file(view, tmp_path):
    def wide(seed):
        return [[f"w{k}" for k in range(15)], *np.random.default_rng(seed).integers(0, 4, (20, 15)).tolist()]

    book = write_sheets(tmp_path / "book.xlsx", Wide=wide(0), Line=line_rows(40))
    view.open(book)
    view.choose("w14", "role", "input")
    view.choose("w12", "role", "target")
    view.choose("w3", "kind", "categorical")
    view.choose("w4", "role", "ignore")
    roles = view.roles()
    assert (roles["w14"], roles["w12"], roles["w4"]) == ("input", "target", "ignore")
    view.click("#reading [value=Line]")
    view.shows("#train", "Train to predict y")
    view.click("#reading [value=Wide]")
    view.until(lambda: view.roles() == roles)

    view.drop(write_sheets(book, Wide=wide(1), Line=line_rows(40)))
    view.shows("#earlier-file", "earlier version")
    assert view.roles() == roles
    assert view.value("[data-column=w3] [name=kind]") == "categorical"


def test_a_forecast_survives_mistakes_and_is_marked_under_a_new_file(view, tmp_path):
    pl.DataFrame({"sky": ["sun", "rain", "rain"] * 8, "sold": np.arange(24) * 2.5}).write_csv(tmp_path / "sales.csv")
    view.open(tmp_path / "sales.csv")
    view.click("[value=forecast-form]")
    view.type("[name=horizon]", "2")
    view.click("#forecast")
    view.shows("#forecast-result .provenance", "sales.csv · steps ahead: 2")

    view.type("[name=horizon]", "0")
    view.click("#forecast")
    view.shows("#message", "from 1 to 10,000, not 0")
    assert view.is_outdated("forecast")
    view.type("[name=horizon]", "2")
    assert not view.is_outdated("forecast")
    view.choose("sky", "role", "target")
    view.click("#forecast")
    view.shows("#message", "'sky'")
    view.choose("sky", "role", "input")
    assert not view.is_outdated("forecast")

    view.open(write_line(tmp_path / "line.csv"))
    view.page.refresh()
    view.until(lambda: view.is_outdated("forecast"))
    ahead = bpnn.read_table(view.download("#forecast-result", "workbook", "sales_forecast.xlsx"))
    assert ahead["sold_predicted"].to_list() == pytest.approx([60, 62.5], abs=0.5)


def test_stop_ends_a_forecasts_work(view, tmp_path, monkeypatch):
    released = threading.Event()
    ends = []

    def slow_project(*arguments, real=forecast.project):
        ends.append("running")
        released.wait(PATIENCE)
        try:
            return real(*arguments)
        except Exception as error:
            ends.append(type(error).__name__)
            raise

    monkeypatch.setattr(forecast, "project", slow_project)
    view.open(write_line(tmp_path / "line.csv"))
    view.click("[value=forecast-form]")
    view.click("#forecast")
    view.until(lambda: ends)
    view.click("#table-stop")
    view.usable("#forecast")
    released.set()
    view.until(lambda: ends.count("Stopped") == ends.count("running"))
    assert view.text("#forecast-result") == ""


@chromium_only
def test_a_stopped_run_does_not_replace_the_one_in_view(view, tmp_path, monkeypatch):
    def train_until_stopped(table, request, control, real=training.train_table):
        control.advance(0.01)
        view.until(lambda: control.stopped)
        return real(table, request, control)

    view.train_one_network(write_line(tmp_path / "line.csv"))
    first_run = view.text("[data-run='1']")
    monkeypatch.setattr(training, "train_table", train_until_stopped)
    view.click("#train")
    view.usable("#progress[value]")
    view.click("#table-stop")
    view.shows("[data-run='2']", "stopped early")
    assert view.text("#runs li:has([aria-pressed=true])") == first_run
    assert "stopped early" not in view.text("#scores-result")
    view.click("[data-run='2'] button")
    view.shows("#scores-result", "stopped early")


@chromium_only
@pytest.mark.parametrize("how", ["stop", "leave"])
def test_training_that_has_not_begun_ends_with_the_button_or_the_page(view, tmp_path, monkeypatch, how):
    controls = []
    released = threading.Event()

    def slow_start(_table, _request, control):
        controls.append(control)
        released.wait(PATIENCE)
        raise Stopped("interrupted")

    monkeypatch.setattr(training, "train_table", slow_start)
    view.open(write_line(tmp_path / "line.csv"))
    if how == "stop":  # the very moment that the button appears
        script = """
            const [bar, stop] = arguments;
            new MutationObserver(() => bar.hidden || stop.click()).observe(bar, {attributes: true});
        """
        view.page.execute_script(script, view.page.one("#job"), view.page.one("#table-stop"))
    view.click("#train")
    view.until(lambda: controls)
    if how == "leave":
        view.page.refresh()
    view.until(lambda: controls[0].stopped)
    view.usable("#train")
    assert view.text("#runs") == ""
    released.set()
