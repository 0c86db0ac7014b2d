"""Every part that a model can have, through every format."""

import io
import re
from dataclasses import replace
from functools import cache
from itertools import product
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from consumers import CONSUMERS, assert_equals_predict

import bpnn
from bpnn.engine.network import Network
from bpnn.fitting.features import Quantiles, humps
from bpnn.predictor.features import Features, Numbers
from bpnn.predictor.learner import BaseLearner


def frame(X):
    return pl.DataFrame(X, schema=[f"x{index}" for index in range(X.shape[1])], orient="row")


def positive_rows(count):
    return np.random.default_rng(0).uniform(1, 9, (count, 3))


def with_small_learners(model):
    """Without the large trained learners, which a workbook or a page could not hold."""
    learners = [learner for learner in model.predictor.learners if learner.networks[0].dtype == np.float64]
    total = sum(learner.share for learner in learners)
    model.predictor.learners = [replace(learner, share=learner.share / total) for learner in learners]
    return model


def links_and_limits():
    X = positive_rows(60)
    y = np.c_[np.exp(X[:, 0]), 100 / (1 + np.exp(10 - 2 * X[:, 1])), X[:, 2] + 1e6]
    options = {"link": {"y1": "log", "y2": "logit"}, "limits": {"y2": (0, 100), "y3": (1e6 + 0.25, 1e6 + 9.25)}}
    model = bpnn.BPRegressor(4, activation="relu", max_iter=50, random_state=0, **options).fit(frame(X), y).model_
    assert {bend.curve for bend in model.predictor.targets.link.bends} == {"log", "logit"}
    return model, X


def power_law():
    X = positive_rows(30)
    y = np.c_[X[:, 0] ** 0.5 / X[:, 1] ** 0.3, X[:, 2] ** 0.7 * X[:, 0] ** 0.2]
    model = with_small_learners(bpnn.BPRegressor(effort="fast", random_state=0).fit(frame(X), y).model_)
    assert any(learner.link and learner.features.has_logarithms for learner in model.predictor.learners)
    return model, X


def gaussian_units():
    """With no noise to hold them back, their weights are large and cancel."""
    X = positive_rows(60)[:, :2]
    y = np.sin(X[:, 0] / 3) * np.cos(X[:, 1] / 4)
    model = with_small_learners(bpnn.BPRegressor(effort="fast", random_state=0).fit(frame(X), y).model_)
    networks = [net for learner in model.predictor.learners for net in learner.networks]
    assert any("exp" in net.activations and abs(net.coefs[-1]).max() > 100 for net in networks)
    return model, X


def gaussian_classes():
    X = positive_rows(45)
    y = np.digitize(np.hypot(X[:, 0] - 5, X[:, 1] - 5), [2.5, 3.7])
    return with_small_learners(bpnn.BPClassifier(effort="fast", random_state=0).fit(frame(X), y).model_), X


def waves_and_ramps():
    X = positive_rows(60)
    model = bpnn.BPRegressor(3, max_iter=5, random_state=0).fit(frame(X), X.sum(axis=1)).model_
    quantiles = Quantiles(model.predictor.schema, X)
    robust = quantiles.robust(reach=3)
    features = Features(Numbers.of(robust + quantiles.ramps(4)), humps(robust))
    rng = np.random.default_rng(0)
    net = Network.from_layers([rng.normal(size=(features.width + 1, 3)), rng.normal(size=(4, 1))], ["silu", "identity"])
    model.predictor.learners = [BaseLearner("waves", features, [net])]
    return model, X


def spectra():
    rng = np.random.default_rng(0)
    amounts = rng.uniform(1, 2, (40, 3))
    peaks = np.exp(-np.square(np.linspace(0, 1, 40) - np.c_[[0.3, 0.5, 0.7]]) / 0.05)
    X = amounts @ peaks + rng.uniform(5, 9, (40, 1)) + rng.normal(0, 1e-4, (40, 40))
    model = with_small_learners(bpnn.BPRegressor(effort="fast", random_state=0).fit(frame(X), amounts[:, 0]).model_)
    model.predictor.learners = [replace(model.predictor.leading_learner, share=1.0)]
    return model, X


def designed_experiment():
    """Box and Behnken's 17 runs, on which one network learns from the ensemble."""
    edges = [run for run in product((-1, 0, 1), repeat=3) if np.count_nonzero(run) == 2]
    coded = np.array(edges + 5 * [(0, 0, 0)], float)
    y = 80 + coded @ [5, 3, -2] - np.square(coded) @ [6, 4, 5] + np.random.default_rng(0).normal(0, 0.3, 17)
    X = coded * [20, 30, 1] + [60, 90, 7]
    return bpnn.BPRegressor(10, random_state=0).fit(frame(X), y).model_, X


def several_labels():
    X = positive_rows(60)
    return bpnn.BPClassifier(3, max_iter=30, random_state=0).fit(frame(X), (X > 5).astype(int)).model_, X


CASES = [
    links_and_limits,
    power_law,
    gaussian_units,
    gaussian_classes,
    waves_and_ramps,
    spectra,
    designed_experiment,
    several_labels,
]


@cache
def case(make):
    """A model, its training rows, and new rows: ordinary ones, then with a gap, a zero, and far-off numbers."""
    model, X = make()
    odd = X[:4].copy()
    odd[[0, 1, 2, 3], [0, 1, 0, 1]] = [np.nan, 0, -50, 50]
    return model, X, frame((X[:8] + X[1:9]) / 2), frame(odd).fill_nan(None)


@pytest.mark.parametrize("make", CASES)
@pytest.mark.parametrize("to", CONSUMERS)
def test_exports_equal_predict(to, make, place):
    model, _, ordinary, odd = case(make)
    rows = pl.concat([ordinary, odd])
    is_double = all(learner.networks[0].dtype == np.float64 for learner in model.predictor.learners)
    assert_equals_predict(CONSUMERS[to](model, rows, place), model, rows, 1e-6 if is_double else 1e-5)


def numbers_in(content, to):
    if to == "xlsx":
        with ZipFile(io.BytesIO(content)) as book:
            content = b"".join(map(book.read, book.namelist()))
    if to == "onnx":  # at any offset
        return np.concatenate([np.frombuffer(content, float, len(content) // 8 - 1, start) for start in range(8)])
    return np.array(re.findall(rb"\d+\.\d+(?:e[-+]?\d+)?", content), float)


@pytest.mark.parametrize("make", [links_and_limits, power_law, gaussian_units, waves_and_ramps])
@pytest.mark.parametrize("to", CONSUMERS)
def test_an_export_holds_no_training_value_but_the_limits(to, make):
    model, X, *_ = case(make)
    found = np.array([f"{number:.11e}" for number in numbers_in(model.export(to), to).tolist()])
    center = model.predictor.leading_learner.features.curved or [model.predictor.leading_learner.features]
    assert f"{center[0].numbers.center[0]:.11e}" in found  # the search does find what is there
    inner = np.sort(X, axis=0)[1:-1]
    assert not np.isin([f"{value:.11e}" for value in inner.ravel()], found).any()
