"""The Learn view in real browsers, and the lessons behind it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

import bpnn
from bpnn.playground import lessons
from bpnn.playground.answers import MOST_TABS
from bpnn.playground.lessons import Lesson, LessonSettings, RivalSettings

pytestmark = pytest.mark.xdist_group("lessons")

GD = RivalSettings(solver="gd", loss="squared", rate=0.03, penalty=0, batch=16)
LM = RivalSettings(solver="lm", loss="squared", rate=None, penalty=0.01, batch=0)


def lesson(*rivals):
    return Lesson(LessonSettings("circle", 0.05, [4], "tanh", steepness=1, seed=1, rivals=list(rivals)))


def epoch(page):
    return int(page.text("#epoch").replace(",", ""))


def point_at(page, element, x, y):
    """From the element's top left corner."""
    size = element.size
    offset = round(x - size["width"] / 2), round(y - size["height"] / 2)
    ActionChains(page, duration=0).move_to_element_with_offset(element, *offset).perform()


def test_rivals_keep_in_step_however_the_epochs_fall_into_frames():
    at_once = lesson(GD, LM).advance(6)
    slow = lesson(GD, LM)
    frames = [slow.advance(epochs) for epochs in (1, 2, 3)]
    for place, rival in enumerate(at_once):
        assert len(rival["scores"]) == 7
        assert rival["scores"] == [score for frame in frames for score in frame[place]["scores"]]


def test_a_lesson_ends(monkeypatch):
    monkeypatch.setattr(lessons, "MOST_EPOCHS", 3)
    (frame,) = lesson(GD).advance(10)
    assert (frame["state"], len(frame["scores"])) == ("exhausted", 4)


def test_a_rival_takes_the_course_of_the_engine_and_converges_where_that_does():
    rng = np.random.default_rng(1)
    points, y = lessons.SETS["circle"](rng)
    X = lessons.SPREAD * (points + rng.normal(0, 0.05 / 2, points.shape))
    net = bpnn.Network((2, 4, 1), "tanh", "tanh", random_state=1)
    history = bpnn.train(net, X[:300], y[:300], solver="lm", min_grad=1e-7, callback=lambda _: False)
    (frame,) = lesson(replace(LM, penalty=0)).advance(100)
    assert frame["state"] == "converged"
    assert [score["train"] for score in frame["scores"][1:]] == pytest.approx(history.error_curve)


@pytest.mark.parametrize(
    "rival",
    [
        replace(GD, rate=1000),
        replace(GD, rate=1000, loss="hybrid"),
        replace(GD, rate=1000, solver="adam"),
        replace(GD, rate=10, penalty=10),
        replace(GD, rate=1e308, penalty=1),
    ],
)
def test_a_diverged_rivals_map_is_of_its_last_score(rival):
    (frame,) = lesson(rival).advance(100)
    (up_to_last_score,) = lesson(rival).advance(len(frame["scores"]) - 1)
    assert frame["state"] == "diverged"
    assert frame["scores"] == up_to_last_score["scores"]
    assert frame["picture"] == up_to_last_score["picture"]


@pytest.mark.parametrize("rival", [replace(GD, solver="rprop"), replace(GD, solver="gdx", rate=1000)])
def test_saturating_on_the_right_side_or_refusing_a_step_is_not_divergence(rival):
    race = lesson(rival)
    *_, (frame,) = (race.advance(100) for _ in range(5))
    assert frame["state"] != "diverged"


def test_the_page_says_who_converged_and_who_diverged(any_page):
    page = any_page
    (converged,) = lesson(replace(LM, penalty=0)).advance(100)
    page.open("view=learn&hidden=4&race=true&rateA=1000&solverB=lm&lossB=squared&speed=30")
    page.shows(".rival", "epoch 0")
    page.one("#play").click()
    page.shows(".rival.b output", "converged")
    assert page.text(".rival.b output").startswith(f"epoch {len(converged['scores']) - 1} ·")
    assert "A diverged, and stopped at epoch 1:" in page.text("#verdict")
    assert page.one("#play").get_attribute("title") == "Play"
    page.type("[name=rateA]", "0.03")  # which a rival that has stopped can only use by starting again
    page.shows(".rival.a output", "epoch 0")


def test_the_rate_changes_in_the_middle_of_a_run(any_page):
    page = any_page
    unchanged, changed = lesson(GD), lesson(GD)
    changed.advance(1)
    changed.rivals[0].set_rate(0.5)
    error = changed.advance(1)[0]["scores"][-1]["train"]
    assert error < 0.9 * unchanged.advance(2)[0]["scores"][-1]["train"]
    page.open("view=learn&hidden=4")
    page.shows(".rival", "epoch 0")
    page.one("#one-epoch").click()
    page.shows(".rival", "epoch 1 ")
    page.type("[name=rateA]", "1/2")
    page.shows("#curves .new-rate", "η = 0.5")
    page.one("#one-epoch").click()
    page.shows(".rival output", f"epoch 2 · training {error:#.3g}")


def test_a_press_on_plus_counts_after_typing(any_page):
    page = any_page
    page.open("view=learn")
    page.shows(".rival", "epoch 0")
    field = page.one("#learn [name=hidden]")
    field.send_keys(Keys.CONTROL, "a")
    field.send_keys("10,3,2")
    ActionChains(page, duration=0).click_and_hold(page.one("[title='Add a unit to layer 2']")).perform()
    page.shows("#steppers", "layers: 3")
    ActionChains(page, duration=0).release().perform()
    assert field.get_property("value") == "10,4,2"


def test_every_solver_has_its_line(any_page):
    page = any_page
    page.open("view=learn")
    page.shows(".rival .about", "Gradient descent: a fixed step")
    Select(page.one("[name=solverA]")).select_by_value("lm")
    page.shows(".rival .about", "Levenberg-Marquardt")
    described = page.execute_script("return import('/learn-settings.js').then((all) => Object.keys(all.ABOUT_SOLVERS))")
    assert described == page.text("[name=solverA] option").split()


def test_a_paused_race_outlasts_reloads_of_a_copy_of_its_tab(any_page):
    page = any_page
    page.open("view=learn&race=true")
    page.shows(".rival", "epoch 0")
    page.one("#one-epoch").click()
    page.shows(".rival", "epoch 1 ")
    first = page.current_window_handle
    page.execute_script("open('/#view=learn&data=xor')")  # which, like duplicating it, copies the tab's storage
    (copy,) = page.until(lambda: set(page.window_handles) - {first})
    page.switch_to.window(copy)
    for _ in range(MOST_TABS):
        page.shows(".rival", "epoch 0")
        page.refresh()
    page.close()
    page.switch_to.window(first)
    page.one("#one-epoch").click()
    page.until(lambda: page.text(".rival output").count("epoch 2 ") == 2)


def test_a_long_race_keeps_its_winner_and_its_first_epochs(tab):
    scores = lesson(LM).advance(60)[0]["scores"]
    finish = next(number for number, score in enumerate(scores) if score["train"] <= 0.01)
    tab.open("view=learn&hidden=4&race=true&solverB=lm&lossB=squared&penaltyB=0.01&speed=30")
    tab.shows(".rival", "epoch 0")
    tab.one("#play").click()
    tab.until(lambda: epoch(tab) > 900)
    tab.one("#play").click()
    assert "B (lm, squared) wins." in tab.text("#verdict")
    assert f"B reached the goal at epoch {finish}." in tab.text("#verdict")

    tab.one("#one-epoch").click()
    tab.until(lambda: epoch(tab) % 30 == 1)  # so no frame is still to come
    mark = tab.one("#curves .finish.b circle")
    point_at(tab, tab.one("#curves"), float(mark.get_attribute("cx")), 50)
    tab.shows("#readout", f"epoch {finish} ·")
    assert f"B: training {scores[finish]['train']:#.3g}" in tab.text("#readout")

    tab.type("[name=goal]", "1e-30")
    tab.shows("#verdict", "The goal is")
    assert epoch(tab) > 900


def test_a_preset_races_and_stays_in_the_address(tab):
    tab.open("view=learn")
    tab.shows(".rival", "epoch 0")
    tab.one("[data-preset=solvers]").click()
    tab.shows("#verdict", "B (lm, squared) wins.")
    tab.refresh()
    tab.until(lambda: tab.text(".rival output").count("epoch 0") == 2)
    first, second = tab.text(".rival output").split("\n")
    assert first == second
    assert [tab.one(f"[name=penalty{side}]").get_property("value") for side in "AB"] == ["0", "0"]
    assert tab.one("[name=data]:checked").get_property("value") == "spirals"


def test_a_tiny_error_keeps_its_digits(tab):
    tab.open("view=learn&hidden=4&noise=0&solverA=lm&speed=30")
    tab.shows(".rival", "epoch 0")
    tab.one("#play").click()
    tab.until(lambda: re.search(r"training \d\.\d\de−\d", tab.text(".rival output")))
    assert "0.0000" not in tab.text(".rival output")


def test_the_rival_that_diverges_is_named_and_the_other_goes_on(tab):
    tab.open("view=learn&race=true&rateA=10&penaltyA=10&speed=10")
    tab.shows(".rival", "epoch 0")
    tab.one("#play").click()
    tab.shows("#verdict", "A diverged, and stopped at epoch")
    tab.shows("#verdict", "B (gd, hybrid) wins.")
    assert not tab.one("#message").is_displayed()


def test_fields_are_read_or_named(any_page):
    page = any_page
    page.open("view=learn")
    page.shows(".rival", "epoch 0")
    page.one("#one-epoch").click()
    page.shows(".rival", "epoch 1 ")
    for typed in ["abc", "6.5", "-3"]:
        page.type("#learn [name=hidden]", typed)
        page.shows("#message", f"as in 6,4 (or 0 for none), not “{typed}”")
    assert epoch(page) == 1
    page.type("#learn [name=hidden]", "８，７")
    page.until(lambda: re.findall(r"\d+", page.text("#steppers")) == ["2", "8", "7"])
    page.type("[name=noise]", "")
    page.shows("#message", "Noise is empty")
    page.type("[name=noise]", "0,1")
    page.type("[name=rateA]", "")
    page.shows("#message", "Learning rate η of A is empty")
    Select(page.one("[name=solverA]")).select_by_value("lm")
    page.shows(".rival h2", "A (lm, squared)")
    assert not page.one("#message").is_displayed()


def test_the_network_is_shaped_by_buttons_and_a_unit_is_enlarged(tab):
    tab.open("view=learn&hidden=1")
    tab.shows(".rival", "epoch 0")
    canvas = tab.one(".rival .network")
    # A lone unit is in the middle, halfway to the output.
    point_at(tab, canvas, canvas.size["width"] / 2 + 30, canvas.size["height"] / 2)
    tab.shows(".rival figcaption", "Unit 1 of layer 1")
    for title in ["Add a unit to layer 1", "Add a layer", "Remove a unit from layer 2"]:
        tab.one(f"[title='{title}']").click()
    assert tab.one("#learn [name=hidden]").get_property("value") == "2,3"
    for _ in range(2):
        tab.one("[title='Remove a layer']").click()
    tab.one("[name=data][value=surface]").click()
    tab.until(lambda: "test points right" not in tab.text(".rival output"))
    assert "hidden=0" in tab.current_url
