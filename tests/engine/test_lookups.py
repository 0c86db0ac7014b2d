"""Looking ramps and labels up gives what multiplying them out gives."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import bpnn
from bpnn.data.frame import Frame
from bpnn.data.schema import UNSEEN, Schema
from bpnn.engine.control import Control
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.fitting.features import Quantiles, encode_inputs
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.tabulated import Tabulated

ROWS = 150


def encoded(seed, ramps):
    """Columns that are smooth, far from 0, mostly zeros, two-valued and labels, some with gaps."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(6, ROWS))
    columns = [x[0], 1e6 + x[1], np.maximum(x[2] - 1, 0), x[3] > 0, np.where(x[5] > 1, np.nan, x[4]), x[5].round()]
    raw = np.column_stack(columns)
    schema = Schema.learn(Frame(raw), categorical=[5])
    raw = schema.raw(Frame(raw))
    quantiles = Quantiles(schema, raw)
    numbers = quantiles.robust(reach=3) + quantiles.ramps(ramps)
    return raw, encode_inputs(schema, raw, numbers, Y=x[:1].T, folds=[], dtype=float).features


def samples_of(raw, features):
    short = Tabulated(features)
    Y = np.sin(3 * raw[:, :1])
    plain = Samples(features(raw)[:, short.order].copy(), Y, np.empty(0), np.arange(ROWS))
    return plain, replace(plain, X=short(raw, float), ramps=short.ramps)


@pytest.mark.parametrize("hidden", [(5,), (48, 7), (130,)])
@pytest.mark.parametrize("batch", [16, 100, None])
def test_training_takes_the_same_steps(hidden, batch):
    options = Options(batch_size=batch, max_iter=3, learning_rate=0.01, weight_decay=0.1, alpha=0.01, n_jobs=1)
    plain, short = samples_of(*encoded(0, ramps=9))
    assert short.X.shape[1] < plain.X.shape[1] / 2
    nets = [bpnn.Network((plain.X.shape[1], *hidden, 1), random_state=0) for _ in range(2)]
    for net, samples in zip(nets, (plain, short), strict=True):
        train_samples(net, samples, None, options, Control())
    assert_allclose(nets[1].weights, nets[0].weights, atol=1e-7)


@given(seed=st.integers(0, 999), ramps=st.integers(2, 40), columns=st.sets(st.integers(0, 5), min_size=1))
def test_some_columns_scaled_expand_to_those_features(seed, ramps, columns):
    raw, features = encoded(seed, ramps)
    plain, short = samples_of(raw, features)
    kept = np.flatnonzero(np.isin(features.sources[Tabulated(features).order], list(columns)))
    scales = np.random.default_rng(seed).uniform(0.1, 2, len(kept))
    few, X = short.ramps.select(short.X, kept, scales)
    assert_allclose(few.expand(X), plain.X[:, kept] * scales, atol=1e-6)


@given(seed=st.integers(0, 999), ramps=st.integers(2, 40), units=st.integers(1, 70), members=st.integers(1, 3))
def test_a_learner_predicts_the_mean_of_its_networks_on_and_beyond_the_data(seed, ramps, units, members):
    raw, features = encoded(seed, ramps)
    raw[:9, :3] += np.array([-50, 0, 50]).repeat(3)[:, None]
    raw[9, 5] = UNSEEN
    networks = [bpnn.Network((features.width, units, 2), random_state=k) for k in range(members)]
    expected = np.mean([net.predict(features(raw)) for net in networks], axis=0)
    assert_allclose(BaseLearner("ramps", features, networks)(raw), expected, atol=1e-6)
