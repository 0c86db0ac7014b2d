"""Angles, curves and monotone models give in each export what `predict` gives."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from consumers import CONSUMERS, assert_equals_predict

import bpnn

X = pl.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), schema=["a", "b"])
A, B = X.to_numpy().T
CASES = {
    "angle": ({"y": np.degrees(np.arctan2(A, B)) % 360, "z": A + B}, {"hidden": 4, "link": {"y": "angle"}}),
    "curve": ({f"y{k}": A * np.sin(k / 8) + np.tanh(B) * np.cos(k / 8) for k in range(16)}, {"effort": "fast"}),
    "monotone": ({"y": np.tanh(A) + B**2}, {"effort": "fast", "increasing": "a"}),
    "old units": ({"y": A * B}, {"hidden": (4, 3), "activation": ["radbas", "satlin", "purelin"]}),
}


@cache
def fitted(name):
    targets, options = CASES[name]
    return bpnn.fit(X.with_columns(**targets), list(targets), **options)


@pytest.mark.parametrize(
    ("name", "to"),
    [(name, to) for name in CASES for to in CONSUMERS if "hidden" in CASES[name][1] or to not in ("xlsx", "latex")],
)
def test_an_export_gives_the_predictions(name, to, place):
    new = X[:8] * 2
    assert bool(fitted(name).predictor.readout) == (name in ("angle", "curve"))
    assert_equals_predict(CONSUMERS[to](fitted(name), new, place), fitted(name), new, 1e-4)
