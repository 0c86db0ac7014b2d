"""Runs on their own outputs against a plain loop, and their derivatives against finite differences."""

import numpy as np
import oracle
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from bpnn.engine.closed_loop import ClosedLoop, Narx
from bpnn.engine.objective import Order
from bpnn.predictor.plant import Log, PlantMember

ROWS = 130
RUNS = np.array([[0, 70], [70, ROWS]])
shapes = given(seed=st.integers(0, 9999), inputs=st.integers(1, 3), outputs=st.integers(1, 3), units=st.integers(0, 9))


def drawn(seed, inputs, outputs, units):
    rng = np.random.default_rng(seed)
    signals = rng.integers(inputs + outputs, size=rng.integers(1, 8))
    first = rng.integers(4, size=len(signals)) + (signals >= inputs)
    taps = np.column_stack([signals, first, first + rng.integers(5, size=len(signals))])
    width = len(taps) + 1
    net = Narx(rng.normal(0, 0.4, (width, units)), rng.normal(0, 0.25, (units + width, outputs)))
    log = Log(rng.normal(size=(ROWS, inputs)), rng.normal(size=(ROWS, outputs)), RUNS)
    return log, PlantMember(taps, net, 1.0), np.outer([-0.9, 0.9], np.ones(outputs))


def plain_run(log, member, limits):
    signals, result = np.hstack([log.U, np.nan_to_num(log.Y)]), np.empty(log.Y.shape)
    for start, end in log.runs:
        before = signals[start].copy()
        for t in range(start, end):
            z = [
                np.mean([signals[t - lag, s] if t - lag >= start else before[s] for lag in range(a, b + 1)])
                for s, a, b in member.taps
            ]
            z.append(1)
            result[t] = np.clip(np.append(np.tanh(z @ member.net.hidden), z) @ member.net.output, *limits)
            signals[t, log.U.shape[1] :] = np.where(np.isnan(log.Y[t]), result[t], log.Y[t])
    return result


@settings(max_examples=25)
@shapes
def test_a_run_is_that_of_a_plain_loop_and_no_lag_crosses_runs(seed, inputs, outputs, units):
    log, member, limits = drawn(seed, inputs, outputs, units)
    log = log.knowing(np.random.default_rng(seed).random(ROWS) < 0.2)
    assert_allclose(member.run(log, limits), plain_run(log, member, limits), atol=1e-10)


def test_so_many_steps_ahead_is_a_free_run_from_that_far_back():
    log, member, limits = drawn(3, 1, 2, 3)
    for row in (20, 69, 90):
        expected = plain_run(log.knowing(np.arange(ROWS) <= row - 5), member, limits)[row]
        assert_allclose(member.run(log, limits, ahead=5)[row], expected, atol=1e-10)


@settings(max_examples=25)
@shapes
def test_the_gradient_and_the_curvature_match_finite_differences(seed, inputs, outputs, units):
    log, member, limits = drawn(seed, inputs, outputs, units)
    Y = np.where(np.random.default_rng(seed).random(log.Y.shape) < 0.2, np.nan, log.Y)
    loop, segments = log.loop(log.Y, member.taps, limits), np.array([[3, 20], [20, 70], [75, ROWS]])

    def residuals(weights):
        run = ClosedLoop(Narx(*member.net.split(weights)), loop, Y, segments).outputs()
        return np.nan_to_num(run - Y).ravel()

    weights = member.net.weights
    J = oracle.central_differences(residuals, weights, step=1e-7)
    sums = ClosedLoop(member.net, loop, Y, segments).sums(weights, Order.CURVATURE)
    assert_allclose(sums.loss, np.square(residuals(weights)).sum() / 2)
    assert_allclose(sums.gradient, J @ residuals(weights), atol=1e-5 * (1 + abs(sums.gradient).max()))
    assert_allclose(np.triu(sums.curvature), np.triu(J @ J.T), atol=1e-5 * (1 + sums.curvature.max()))
