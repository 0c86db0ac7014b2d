"""The playground in a real browser, against a server of the test's own on loopback."""

import http.client
import json
import mimetypes
import socket
import threading
from pathlib import Path
from string import Formatter

import msgspec
import pytest

from bpnn.engine.kernels.losses import LOSSES
from bpnn.messages import ENGLISH, Language
from bpnn.names import LANGUAGES
from bpnn.playground import server
from bpnn.playground.actions import ACTIONS
from bpnn.playground.lessons import Lesson, LessonSettings

pytestmark = pytest.mark.xdist_group("lessons")  # which share their browsers

SMALLEST_TEXT = """
const texts = [...document.querySelectorAll("main:not([hidden]) svg text")];
return Math.min(...texts.filter((text) => text.textContent).map((text) => text.getBoundingClientRect().height));
"""


@pytest.mark.parametrize("view", ["step", "learn"])
def test_a_phone_shows_it_whole_and_legibly(tab, view):
    screen = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    tab.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    tab.open(f"view={view}&lang=zh&race=true&hidden=12,12,12,12")
    tab.one("main:not([hidden]) svg text")
    assert tab.execute_script("return document.documentElement.scrollWidth") <= 390
    assert tab.execute_script(SMALLEST_TEXT) >= 11
    assert tab.one("header").size["height"] < 50
    assert tab.text("main:not([hidden]) [name^=loss] option").startswith("平方\n熵\n混合")


def test_a_slow_answer_is_announced(tab, monkeypatch):
    compiled = threading.Event()
    begin = ACTIONS["begin"]
    monkeypatch.setitem(ACTIONS, "begin", lambda *asked: compiled.wait(60) and begin(*asked))
    tab.open("view=learn&lang=en")
    tab.until(tab.one("#working").is_displayed)
    compiled.set()
    tab.shows(".rival", "epoch 0")
    assert not tab.one("#working").is_displayed()


def test_scripts_are_scripts_whatever_the_system_calls_them(port, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    assert mimetypes.guess_type("main.js")[0] == "text/plain"
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/main.js")
    assert connection.getresponse().headers["Content-Type"].startswith("text/javascript")
    assert {path.suffix for path in Path(server.__file__).with_name("static").iterdir()} <= set(server.MEDIA_TYPES)


def test_every_loss_has_a_name():
    assert [loss for loss in LOSSES if f"loss_name.{loss}" not in ENGLISH.templates] == []


def test_the_button_goes_through_all_languages_and_errors_follow(tab, monkeypatch):
    class Dutch(Language):
        @property
        def templates(self):
            return {"playground.own_name": "Nederlands", "playground.learn": "Leren"}

    monkeypatch.setitem(LANGUAGES, "nl", Dutch("nl"))
    tab.open("view=learn&hidden=500")
    tab.shows("#message", "up to 4 hidden layers")
    assert tab.text("#language") == "中文"
    tab.one("#language").click()
    tab.shows("#message", "最多 4 层")
    assert tab.text("#language") == "Nederlands"
    tab.one("#language").click()
    assert tab.text("nav button").split("\n") == ["Step", "Leren", "Your table"]
    assert tab.text("#language") == "English"


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_the_pages_words_have_only_plain_names_to_fill_in(language):
    for key in ENGLISH.templates:
        if key.startswith("playground."):
            for _, _, spec, conversion in Formatter().parse(language.templates[key]):
                assert not spec, key
                assert not conversion, key


def test_two_tabs_do_not_disturb_each_other(send):
    rival = {"solver": "adam", "loss": "squared", "rate": 0.01, "penalty": 0, "batch": 16}
    settings = {
        "data": "xor",
        "hidden": [3],
        "activation": "tanh",
        "steepness": 1,
        "noise": 0,
        "seed": 0,
        "rivals": [rival],
    }
    send("/api/begin?tab=1", settings)
    send("/api/begin?tab=2", settings | {"data": "circle"})
    send("/api/learn?tab=2", {"epochs": 5})
    _, answer = send("/api/learn?tab=1", {"epochs": 1})
    alone = Lesson(msgspec.convert(settings, LessonSettings))
    alone.advance(0)
    assert json.loads(answer)["rivals"] == alone.advance(1)


def test_guards(send):
    assert send("/")[0] == 200
    assert send("/", Host="elsewhere.example")[0] == 403
    assert send("/api/choices", {}, Origin="http://elsewhere.example")[0] == 403
    assert send("/../server.py")[0] == 404
    assert "problem" in json.loads(send("/api/step", b"not json")[1])
    assert send("/api/step", b"x" * (server.MOST_BYTES + 1))[0] == 413


def test_a_busy_port_is_no_obstacle():
    with socket.create_server(("127.0.0.1", 0)) as busy, server.listen(busy.getsockname()[1]) as other:
        assert other.getsockname()[0] == "127.0.0.1"
        assert other.getsockname()[1] != busy.getsockname()[1]
