"""The Your table view's server, without a browser."""

import json
import re
from urllib.parse import urlencode

import openpyxl
import pytest

import bpnn
from bpnn.names import LANGUAGES
from bpnn.playground.answers import MOST_TABS
from bpnn.playground.table import panels, routes, workbench
from bpnn.playground.table.results import PageLanguage

# Sections whose messages the page can meet, and those of their flags that it always gives.
SECTIONS = ("read", "sheet", "cell", "role", "note", "split", "verdict", "decision", "optimum", "suggest", "forecast")
SECTIONS += ("outlier", "monotone")
ALWAYS_GIVEN = {"--data"}
ROWS = "x,y\n" + "".join(f"{x * 7 % 20 + 0.5},{'ab'[x * 7 % 20 > 9]}\n" for x in range(20))


@pytest.fixture
def ask(send, request):
    """The last line of the answer, in a tab of the test's own."""

    def last_line(action, body, **query):
        _, content = send(f"/table/{action}?{urlencode({'tab': request.node.name, 'name': 'a.csv'} | query)}", body)
        return json.loads(content.splitlines()[-1])

    return last_line


def train(ask, **options):
    options = {"hidden": "2"} | options
    return ask("job/train", {"source": {"file": ask("upload", ROWS)["key"]}, "targets": ["y"], "options": options})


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
        ("give --time rows.", "give “column of times: the rows' order”."),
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
    for job, request in {"optimize": search, "explain-many": {}, "importance": {}}.items():
        assert ask(f"job/{job}", run | request, panel=job, run=run["run"]) == {}
        assert "json" in ask("result", run | {"panel": job})["downloads"]
    assert "no row 21" in ask("job/explain-row", run | {"row": 21})["problem"]


def test_a_forecast_uses_a_file_of_future_values(ask):
    prices = [day * day % 7 + 1 for day in range(40)]
    past = "day,price,sold\n" + "".join(f"{day},{price},{100 - 9 * price}\n" for day, price in enumerate(prices, 1))
    files = {"source": {"file": ask("upload", past)["key"]}, "future": ask("upload", "day,price\n41,1\n42,5\n")["key"]}
    options = {"horizon": 2, "time": "day", "season": "0"}
    assert ask("job/forecast", files | {"targets": ["sold"], "options": options}, panel="forecast") == {}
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
    train(ask)
    assert [run["number"] for run in ask("runs", {})] == [2]


def test_neither_refused_files_nor_visitors_push_work_out(ask):
    file = ask("upload", ROWS)["key"]
    for visitor in range(MOST_TABS + 1):
        assert ask("runs", {}, tab=visitor) == []
        assert "not opened" in ask("upload", b"\x89PNG\r\n" + bytes([visitor]))["problem"]
    assert ask("preview", {"file": file})["rows"] == 20


def test_a_damaged_model_and_a_model_in_place_of_a_table_are_named(ask):
    assert "a.bpnn is not" in ask("upload", ROWS, name="a.bpnn", models=True)["problem"]
    assert "a model, not a table" in ask("upload", ROWS, name="a.bpnn")["problem"]


def test_a_share_of_test_rows_is_never_taken_for_a_path(ask):
    assert "Expected `float`" in train(ask, test="rows.csv")["problem"]


def test_a_kind_that_the_cells_rule_out_leaves_the_columns_on_show(ask):
    preview = ask("preview", {"file": ask("upload", ROWS)["key"], "kinds": {"y": "numeric"}})
    assert "'y'" in preview["trouble"]
    assert [column["chosen_kind"] for column in preview["columns"]] == ["", "numeric"]


def test_the_next_rounds_table_keeps_dates_times_labels_and_unused_numbers(ask, send, request, tmp_path):
    rows = [f"2024-01-{1 + k * 7 % 28:02},{8 + k % 5}:30,{'ab'[k % 2]},{k}.5,{k * 5 % 11 + k % 2}.5" for k in range(24)]
    source = {
        "file": ask("upload", "\n".join(["day,at,site,unused,y", *rows]))["key"],
        "reading": {"ignore": ["unused"]},
    }
    run = ask("job/train", {"source": source, "targets": ["y"], "options": {"hidden": "0"}})["run"]
    assert ask("job/suggest", {"run": run, "search": {"maximize": ["y"]}, "count": 2}, panel="next", run=run) == {}
    (tmp_path / "next.xlsx").write_bytes(send(f"/table/file/workbook?tab={request.node.name}&panel=next&run={run}")[1])
    table = bpnn.read_table(tmp_path / "next.xlsx")
    assert table.null_count().row(0) == (0, 0, 0, 2, 2)
    assert set(table["at"].dt.hour()) <= {8, 9, 10, 11, 12}
    assert openpyxl.load_workbook(tmp_path / "next.xlsx").active["D2"].value == 0.5
    assert set(table["day"].dt.month()) == {1}
    assert set(table["site"]) == {"a", "b"}


def test_values_to_reach_can_be_matched_as_one_goal(ask):
    rows = "x,a,b\n" + "".join(f"{x / 2},{x},{3 * x}\n" for x in (3, 9, 1, 14, 6, 11, 2, 17, 8, 5, 20, 12))
    form = {"source": {"file": ask("upload", rows)["key"]}, "targets": ["a", "b"], "options": {"hidden": "0"}}
    place = {"panel": "best", "run": ask("job/train", form)["run"]}
    assert ask("job/optimize", place | {"search": {"reach": {"a": 7, "b": 21}}, "match": True}, **place) == {}
    table = next(block for block in ask("result", place)["blocks"] if block["kind"] == "Tabular")
    assert float(table["rows"][1][1]) == pytest.approx(3.5, abs=0.01)


def test_a_file_that_the_server_has_lost_is_asked_for_again(ask):
    assert "Drop it again" in ask("preview", {"file": "gone"})["trouble"]


def test_a_large_upload_is_refused(send, monkeypatch):
    monkeypatch.setattr(routes, "MOST_UPLOAD", 10)
    assert send("/table/upload?name=a.csv", b"x" * 11)[0] == 413
