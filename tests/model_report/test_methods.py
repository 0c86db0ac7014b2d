"""The methods paragraph, against what was done."""

import re

import numpy as np
import polars as pl
import pytest

import bpnn
from bpnn.messages import ENGLISH
from bpnn.model_report.methods import methods_paragraph


def table(rows=300):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 5, (2, rows))
    return pl.DataFrame({"a": a, "b": b, "y": 10 * a + 8 * (b > 3) + np.sin(4 * a) + rng.normal(0, 0.2, rows)})


def methods(model):
    return methods_paragraph(model, ENGLISH)


def number(pattern, text):
    return int(re.search(pattern.replace("N", r"([\d,]+)"), text)[1].replace(",", ""))


@pytest.mark.parametrize("options", [{}, {"refit": True}, {"cv": 3}], ids=str)
def test_every_row_is_accounted_for(options):
    clean = table()
    spoiled = np.sort(bpnn.fit(clean, hidden=(), max_iter=1).parts["train"].rows)[[5, 50]]
    y = clean["y"].to_numpy().copy()
    y[spoiled] *= 100
    rows = pl.concat([clean.with_columns(y=y), clean.head(3).with_columns(y=pl.lit(None, pl.Float64))])
    model = bpnn.fit(rows, effort="fast", **options)
    text = methods(model)
    learned = len(model.parts["train"].rows)
    assert number("using N samples", text) + number("A further N samples had no target", text) == len(rows)
    assert number("N were excluded as outliers", text) == 2
    assert number("which left N", text) == learned
    if options:
        assert number("fitted to all N", text) == learned + 2 == 300
    if "cv" not in options:
        assert number("test set of N", text) == len(model.parts["test"].rows)
        assert number("training set of N", text) + number("test set of N", text) == 300


def test_it_names_the_encodings_that_the_networks_have_and_no_others():
    plain = table()
    labelled = plain.insert_column(0, pl.Series("shop", [f"shop {row % 60}" for row in range(len(plain))]))
    model = bpnn.fit(labelled, categorical="shop")
    text = methods(model)
    assert "For shop, that covered only the 32 commonest" in text
    names = {learner.name for learner in model.predictor.learners}
    assert ("ramps between" in text) == bool(names & {"ramps", "shallow", "waves", "wide", "screened"})
    assert ("sines" in text) == ("waves" in names)
    assert ("log-transformed" in text) == ("on logs of the inputs" in " ".join(model.describe()))
    assert ("logarithm of the target" in text) == ("on logs of the target" in " ".join(model.describe()))
    assert "limited to about their training range" in text
    assert not re.search("ramps|sines|limited|encoded|weighted average", methods(bpnn.fit(table(), hidden=3)))


def test_every_given_setting_is_named():
    model = bpnn.fit(table(), solver="adam", dropout=0.3, alpha=0.1, learning_rate=0.01, batch_size=16, max_iter=5)
    text = methods(model)
    for words in "Adam", "dropout rate = 0.3", "(alpha) = 0.1", "learning rate = 0.01", "batch size = 16":
        assert words in text
    assert "from 2 input variables" in text


def test_limits_are_stated():
    assert "constrained to 0 ≤ y ≤ 100." in methods(bpnn.fit(table(), hidden=2, limits=(0, 100)))


def test_one_design_is_not_called_a_weighted_average():
    model = bpnn.fit(table(), effort="fast")
    leader = model.predictor.leading_learner
    model.predictor.learners[:] = [leader]
    del leader.networks[1:]
    assert f"one feed-forward network of architecture {leader.networks[0].title}" in methods(model)
    assert "weighted average" not in methods(model)
