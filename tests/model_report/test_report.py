"""The report in a real browser, and the studies behind it."""

import json
import pickle

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn
from bpnn.studies.explain.importance import permutation_by_output, weights_by_output
from bpnn.studies.explain.rows import effect

TAG, LINK = "<script>", "<a href=x>"


@pytest.fixture
def frame():
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    return pl.DataFrame(
        {
            TAG: a,
            LINK: b,
            "idle": c,
            "y": 3 * a - b + 0.1 * np.roll(c, 1),
            "z": a * b,
            "kind": np.where(a > b, "</script>", "<b>"),
        }
    )


@pytest.mark.parametrize(
    "args",
    [["--target", "y", "--effort", "fast"], ["--target", "y,z", "--hidden", 5], ["--hidden", "2:3", "--lang", "zh"]],
    ids=["regression", "two targets", "classification"],
)
def test_a_report_opens_offline_and_keeps_names_as_text(cli, browser, frame, tmp_path, args):
    frame.write_csv("t.csv")
    cli("train", "t.csv", *args)
    browser.get((tmp_path / "t.html").as_uri())
    assert (
        len(browser.find_elements("css selector", ".plot > svg"))
        == len(browser.find_elements("css selector", ".plot"))
        > 7
    )
    for fold in browser.find_elements("css selector", "summary"):
        fold.click()
    drawn = browser.execute_script("return [...document.querySelectorAll('.plot text')].map(text => text.textContent)")
    assert {TAG, LINK} <= set(drawn) & {cell.text for cell in browser.find_elements("css selector", "td.left")}
    assert not browser.find_elements("css selector", "a")
    for button in browser.find_elements("css selector", "button")[:2]:
        button.click()
    browser.until(lambda: list(tmp_path.glob("*.svg")) and list(tmp_path.glob("*.png")))
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert urls
    assert not [url for url in urls if url.startswith(("http", "ws"))]


def test_a_report_in_python_admits_to_rows_it_trained_on(frame):
    X, y = frame[:, :3], frame["y"]
    model = bpnn.BPRegressor(3, random_state=0).fit(X[:200], y[:200])
    assert "not test scores" in model.report(X, y).html
    assert "A good model" in model.report(X[200:], y[200:])._repr_html_()


def test_importance_and_effects_of_a_line(frame):
    X, y = frame[:, :3].to_numpy(), frame["y"].to_numpy()
    predictor = bpnn.BPRegressor(()).fit(X, y).model_.predictor
    shares = 2 * np.array([9, 1, 0]) * X.var(axis=0) / y.var()
    assert_allclose(
        np.ravel(list(permutation_by_output(predictor, X, y[:, None]).values())), shares, rtol=0.1, atol=0.01
    )
    garson, olden = weights_by_output(predictor)
    garson = garson[:, 0]
    assert_allclose(garson, [0.75, 0.25, 0], atol=0.02)
    assert_allclose(olden[:, 0], [3, -1, 0] * X.std(axis=0) / y.std(), atol=0.01)
    assert np.diff(effect(predictor, X, {0: np.array([0, 1])})[:, 0]) == pytest.approx(3, abs=0.02)


def test_a_model_fresh_from_fit_reports_on_its_own_rows_but_saves_none(frame):
    model = bpnn.fit(frame, "y", hidden=2)
    assert {"regression-train-y", "regression-test-y"} <= set(model.report().charts())
    with pytest.raises(bpnn.BpnnError, match="no longer has its training rows"):
        pickle.loads(pickle.dumps(model)).report()
