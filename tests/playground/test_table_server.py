"""The Your table view's server, without a browser."""

import json
import re

import pytest

from bpnn.names import LANGUAGES
from bpnn.playground.table import panels, routes, workbench
from bpnn.playground.table.results import PageLanguage

# Sections whose messages the page can meet, and those of their flags that it always gives.
SECTIONS = ("read", "sheet", "cell", "role", "note", "split", "verdict", "decision", "optimum", "suggest", "forecast")
ALWAYS_GIVEN = {"--data"}
ROWS = "x,y\n" + "".join(f"{x * 7 % 20 + 0.5},{'ab'[x * 7 % 20 > 9]}\n" for x in range(20))


@pytest.fixture
def ask(send, request):
    """The last line of the answer, in a tab of the test's own."""

    def last_line(action, body):
        _, content = send(f"/table/{action}?tab={request.node.name}&name=a.csv", body)
        return json.loads(content.splitlines()[-1])

    return last_line


def train(ask):
    return ask("job/train", {"file": ask("upload", ROWS)["key"], "training": {"hidden": "2"}})


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_flag_that_the_page_can_meet_has_a_control(code):
    say = PageLanguage(code)
    texts = [say.with_controls(text) for key, text in say.templates.items() if key.split(".")[0] in SECTIONS]
    assert set(re.findall(r"--[a-z-]+", " ".join(texts))) == ALWAYS_GIVEN


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("--missing none keeps it.", "“marks for a gap: none” keeps it."),
        ("Give --task classification.", "Give “predict: a class”."),
        ("Train with --hidden 10.", "Train with “one network's layers: 10”."),
        ("--sheet nonetheless", "“sheet” nonetheless"),
        ("a--sheet and --unheard-of", "a--sheet and --unheard-of"),
    ],
)
def test_flags_become_controls(text, shown):
    assert PageLanguage("en").with_controls(text) == shown


def test_a_classifier_answers_every_question(ask):
    run = train(ask)
    answer = ask("what-if", run | {"values": {"x": 25}})
    assert [line["name"] for line in answer["answers"]] == ["b", "a"]
    assert answer["outside"] == ["x"]
    search = {"search": {"minimize": ["a"], "limits": [["b", "<=", 0.8]]}}
    for job, request in {"optimize": search, "explain": {}, "importance": {}}.items():
        assert ask(f"job/{job}", run | request | {"panel": job}) == {}
        assert "json" in ask("result", run | {"panel": job})["downloads"]
    assert "no row 21" in ask("job/explain", run | {"panel": "why", "row": 21})["problem"]


def test_a_forecast_uses_a_file_of_future_values(ask):
    prices = [day * day % 7 + 1 for day in range(40)]
    past = "day,price,sold\n" + "".join(f"{day},{price},{100 - 9 * price}\n" for day, price in enumerate(prices, 1))
    files = {"file": ask("upload", past)["key"], "future": ask("upload", "day,price\n41,1\n42,5\n")["key"]}
    options = {"target": ["sold"], "horizon": 2, "time": "day", "season": "0"}
    assert ask("job/forecast", files | {"panel": "forecast", "forecast": options}) == {}
    table = next(block for block in ask("result", {"panel": "forecast"})["blocks"] if block["kind"] == "Tabular")
    assert [float(row[1]) for row in table["rows"][1:]] == pytest.approx([91, 55], abs=3)


def test_onnx_says_beforehand_that_it_needs_its_package(ask, monkeypatch):
    monkeypatch.setattr(panels, "find_spec", lambda _: None)
    obstacles = {entry["format"]: entry["obstacle"] for entry in ask("exports", train(ask)) if "obstacle" in entry}
    assert list(obstacles) == ["onnx"]
    assert "pip install" in obstacles["onnx"]


def test_a_full_list_drops_no_run(ask, monkeypatch):
    monkeypatch.setattr(workbench, "MOST_RUNS", 1)
    first = train(ask)
    assert "Remove one" in train(ask)["problem"]
    ask("remove-run", first)
    assert train(ask)["run"] == 2


def test_a_file_that_the_server_has_lost_is_asked_for_again(ask):
    assert "Drop it again" in ask("preview", {"file": "gone"})["trouble"]


def test_a_large_upload_is_refused(send, monkeypatch):
    monkeypatch.setattr(routes, "MOST_UPLOAD", 10)
    assert send("/table/upload?name=a.csv", b"x" * 11)[0] == 413
