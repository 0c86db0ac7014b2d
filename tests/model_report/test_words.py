"""The report's words and numbers mean what they say."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bpnn
from bpnn.data.dataset import Dataset
from bpnn.data.frame import Frame
from bpnn.data.tables.reading import as_table
from bpnn.engine.control import Control
from bpnn.fitting.assessment import Part
from bpnn.fitting.request import Request
from bpnn.fitting.scores import score
from bpnn.messages import ENGLISH
from bpnn.model_report.evidence import Evidence
from bpnn.model_report.methods import methods_paragraph
from bpnn.model_report.verdict import cautions, headlines
from bpnn.names import LANGUAGES
from bpnn.report.formats import as_text
from bpnn.report.text import figures
from bpnn.studies.explain.importance import permutation_by_output
from bpnn.studies.score_tables import score_tables
from bpnn.training import train_table

TRUTH = np.tile([-1.0, 1.0], 50)[:, None]


def evidence_of(y, values, baseline=None):
    """Of a model that gave these answers."""
    X = np.arange(float(len(y)))[:, None]
    kind = bpnn.BPRegressor if y.ndim == 2 else bpnn.BPClassifier
    model = kind((), solver="lbfgs", max_iter=1).fit(X, y).model_
    targets = model.predictor.targets
    part = Part(Dataset(Frame(X), y, targets.task, targets.names), np.arange(len(y)), values)
    evidence = Evidence(model, {"given": part}, {"given": score(targets, y, values)})
    return evidence if baseline is None else replace(evidence, baseline={"given": score(targets, y, baseline)})


def said(evidence):
    return as_text([*headlines(evidence, ENGLISH), *cautions(evidence, ENGLISH)])


def with_r2(r2):
    return TRUTH + np.sqrt(1 - np.array(r2))


@pytest.mark.parametrize(
    ("ours", "theirs", "words"),
    [
        (-4.8, -0.5, "worse than always guessing the mean of y (R² = -4.8)"),
        (-4.8, -0.5, "against -0.5 for linear regression"),
        (0.51, 0.8, "linear regression does better"),
        (0.8, 0.8, "linear regression does about as well"),
        (0.99997, 0.5, "explains 99.997% of"),
    ],
)
def test_a_verdict_on_a_number(ours, theirs, words):
    assert words in said(evidence_of(TRUTH, with_r2(ours), with_r2(theirs)))


@pytest.mark.parametrize("count", [8, 20])
def test_the_failed_target_has_a_verdict_however_many_there_are(count):
    text = said(evidence_of(np.tile(TRUTH, count), with_r2([0.9] * (count - 1) + [0.01])))
    assert text.startswith("A model that is of use for only some of its targets.")
    assert f"R² runs from 0.01 (y{count}) to 0.9" in text
    assert f"Do not rely on it for y{count}." in text


@pytest.mark.parametrize("sizes", [(300, 8), (150, 150, 8)])
def test_a_model_that_finds_no_rare_fault_is_not_praised(sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    values = np.eye(len(sizes))[y]
    values[-8:, 0] = 0.6
    values[-8:, -1] = 0.4  # they rank first, but are never named
    text = said(evidence_of(y, values))
    assert text.startswith("A model that misses a whole class.")
    assert "(0 of 8)" in text


def test_a_class_without_test_rows_is_named():
    y = np.repeat(["a", "b", "c"], 30)
    evidence = evidence_of(y, np.repeat(np.eye(3), 30, axis=0))
    evidence.scores["given"] = score(evidence.predictor.targets, y[:60], evidence.parts["given"].values[:60])
    assert "A good model" not in said(evidence)
    assert "hold no row of: c." in as_text(score_tables(evidence, ENGLISH))
    assert evidence.scores["given"]["y"].to_dict()["absent_classes"] == ["c"]


def test_noise_is_unimportant_on_rows_that_the_models_did_not_learn():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.normal(size=(80, 4)), list("abcy")).with_columns(label=rng.choice(list("pqrs"), 80))
    request = Request.of("y", hidden=20, solver="lbfgs", max_iter=100)
    evidence = train_table(as_table(table, request.hints), request, Control()).evidence
    predictor, raw, y = evidence.held_out()
    assert_allclose(predictor.values(raw), evidence.parts["test"].values)
    unseen = np.mean(list(permutation_by_output(predictor, raw, y).values()))
    learned = np.mean(list(permutation_by_output(evidence.predictor, *evidence.sample("test")).values()))
    assert unseen < learned / 3


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ([297.96, 298.04], ["297.96", "298.04"]),
        ([2012.667, 2013.583], ["2012.67", "2013.58"]),
        ([1249.912, 1249.938, None], ["1249.912", "1249.938", "undefined"]),
        ([0.123456, 98.7654], ["0.1235", "98.77"]),
        ([0.3, 0.1 + 0.2], ["0.3", "0.3"]),
        ([0.0, float("inf")], ["0", "inf"]),
    ],
)
def test_digits_follow_the_spread(values, shown):
    assert figures(values) == shown


def test_numbers_that_differ_never_read_the_same():
    rng = np.random.default_rng(0)
    for size, share in zip(10 ** rng.uniform(-9, 14, 500), 10 ** rng.uniform(-10, 0, 500), strict=True):
        low, high = figures([size, size * (1 + share)], least=3)
        assert low != high


@pytest.fixture
def model():
    rows = pl.DataFrame(np.random.default_rng(0).normal(size=(250, 3)), list("aby"))
    fitted = bpnn.fit(rows, hidden=3, solver="trainlm")
    fitted.origin = replace(fitted.origin, file="first.csv")
    return fitted


def test_the_methods_name_the_method_the_split_the_scaling_and_the_stopping_rule(model):
    prose = methods_paragraph(model, ENGLISH)
    for words in ("2-3-1", "Levenberg–Marquardt", "of 200 and a test set of 50", "unit variance", "early stopping"):
        assert words in prose
    assert "--" not in prose
    assert "早停" in methods_paragraph(model, LANGUAGES["zh"])


def test_a_report_on_new_rows_is_subtitled_with_those(model):
    page = model.report(pl.DataFrame(np.random.default_rng(1).normal(size=(17, 3)), list("aby")))
    assert page.subtitle.startswith("17 given rows")
