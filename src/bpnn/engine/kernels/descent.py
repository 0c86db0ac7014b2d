"""Gradient descent, momentum, Adam and Muon, many steps to a call.

A batch is cut into shards, each with a gradient of its own; the update adds them in order. The cut
depends only on the job, so any number of threads gives the same bits.
"""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from bpnn.engine.kernels.compiling import Indices, OutIndices, OutRows, OutTotals, Reals, Rows, array_of, helper, kernel
from bpnn.engine.kernels.layout import Layers
from bpnn.engine.kernels.lookups import exchange
from bpnn.engine.kernels.machine import FLUSH_DENORMALS, at, meet, swap_float_mode
from bpnn.engine.kernels.muon import orthogonal_step
from bpnn.engine.kernels.passes import Task, sweep
from bpnn.engine.kernels.randomness import mix, shuffle
from bpnn.engine.kernels.simd import Int, Memory, Variable, Vector, emitted

PLAIN, HEAVY_BALL, NESTEROV, ADAM, MUON = range(5)
WEIGHTS, MEAN, SQUARE, IS_WEIGHT, GRADIENTS = range(5)  # the lines of `state`; each shard has a gradient
ORTHOGONALISES = False
WARM_UP = 0.03  # share of a cosine schedule in which the rate rises from zero

RULE = np.dtype(
    [(name, "i8") for name in ("kind", "batch", "shuffle", "seed", "padded", "hold_biases", "mean", "horizon", "loss")]
    + [(name, "f8") for name in ("rate", "power", "momentum", "beta_2", "epsilon", "alpha", "decay", "dropout")]
    + [(name, "f8") for name in ("parameter", "goal", "mean_weight")]
    # Where training stands. The kernel advances these.
    + [(name, "i8") for name in ("step", "epoch", "position", "primed")]
    + [(name, "f8") for name in ("running_loss", "running_error", "momentum_power", "beta_2_power")]
)
Rule = Annotated[NDArray[Any], array_of(RULE, writes=True)]


@emitted
def _penalty(state: Memory, line: Int, count: Int) -> tuple[Vector]:
    total = Variable(state.zero)
    for k in count.steps(state.lanes):
        total.now = (state[IS_WEIGHT * line + k] * state[k]).times_plus(state[k], total.now)
    return (total.now,)


@emitted
def _update(
    state: Memory,
    line: Int,
    count: Int,
    shards: Int,
    kind: Int,
    spares_biases: Int,
    scale: Vector,
    alpha: Vector,
    shrink: Vector,
    bias_pace: Vector,
    rate: Vector,
    momentum: Vector,
    beta_2: Vector,
    epsilon: Vector,
) -> None:
    weights, mean, square, is_weight, gradients = (state + index * line for index in range(5))
    for rule in kind.cases([PLAIN, HEAVY_BALL, NESTEROV, ADAM, MUON]):
        for masked in spares_biases.cases([False, True]):
            for k in count.steps(state.lanes):
                total = Variable(gradients[k])
                for shard in shards.steps(start=1):
                    total.now += gradients[shard * line + k]
                w, g = weights[k], total.now * scale
                if masked:
                    g = (is_weight[k] * alpha).times_plus(w, g * is_weight[k].at_least(bias_pace))
                    w -= is_weight[k] * shrink * w
                if rule == PLAIN:
                    weights[k] = w - rate * g
                elif rule == ADAM:  # Kingma and Ba 2015; `rate` and `epsilon` carry the bias corrections
                    mean[k] = m = momentum.times_plus(mean[k] - g, g)
                    square[k] = v = beta_2.times_plus(square[k], (1 - beta_2) * g * g)
                    weights[k] = w - rate * m / (v.sqrt() + epsilon)
                elif rule == MUON:  # `orthogonal_step` takes Nesterov's momentum from here
                    mean[k] = m = momentum.times_plus(mean[k] - g, g)
                    square[k] = momentum.times_plus(m - g, g)
                    weights[k] = w
                else:
                    mean[k] = velocity = momentum * mean[k] - rate * g
                    weights[k] = w + (momentum * velocity - rate * g if rule == NESTEROV else velocity)


@emitted
def _hold(weights: Memory, low: Memory, high: Memory, count: Int) -> None:
    for k in count.steps(weights.lanes):
        weights[k] = weights[k].at_least(low[k]).at_most(high[k])


@helper
def _slice(rule: Any, shard: int, shards: int) -> tuple[int, int]:
    """The start and length of a shard's share of the weights, in whole cache lines."""
    share = (rule.padded + 16 * shards - 1) // (16 * shards) * 16
    return shard * share, min(share, rule.padded - shard * share)


@helper
def _rate(rule: Any, step: int, rows_seen: int) -> float:
    rate: float = rule.rate
    if rule.power:
        rate /= (rows_seen + 1.0) ** rule.power
    if rule.horizon:
        done = (step % rule.horizon + 0.5) / rule.horizon
        rate *= min(done / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))
    return rate


@kernel
def descend(
    layers: Layers,
    rules: Rule,
    state: OutRows,
    scratch: OutRows,
    roots: OutRows,
    bounds: Rows,
    X: Rows,
    Y: Rows,
    row_weights: Reals,
    ramp_counts: Indices,
    ramp_heights: Rows,
    rows: Indices,
    order: OutIndices,
    sums: OutTotals,
    arrivals: OutIndices,
    halt: Indices,
    curve: OutTotals,
    steps: int,
    worker: int,
) -> int:
    """Runs until `steps` are spent, `curve` is full, the goal is met or the loss is not finite.

    Each finished epoch adds its (loss, squared error) to `curve`; the count is returned. One thread
    per line of `scratch` must make this call, and they move in lockstep. A mini-batch step measures
    and then updates. A full-batch step updates and then measures, so its loss is the new weights'.
    """
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    rule, gate, n = rules[0], at(arrivals, 0), rows.size
    workers, shards, line = len(scratch), len(sums), state.shape[1]
    task, s = Task(X, Y, row_weights, rule.loss, rule.parameter), at(scratch, worker * scratch.shape[1])
    full, masked = rule.batch == n, rule.alpha > 0 or rule.decay > 0 or rule.hold_biases > 0
    step, epoch, position, measured = rule.step, rule.epoch, rule.position, rule.primed > 0
    loss, error, power_1, power_2 = rule.running_loss, rule.running_error, rule.momentum_power, rule.beta_2_power
    last_step, done = step + steps, 0
    # Muon leaves the ramps and the output layer to Adam.
    muon_start, muon_end = (layers[1].weights, layers[len(layers) - 1].weights) if ORTHOGONALISES else (0, 0)
    meet(gate, workers)
    while True:
        count = min(rule.batch, n - position)
        if position == n:  # an epoch's last update is made, but with a full batch not yet measured
            count = n
        if not measured and (full or position < n):
            if position == 0 and rule.shuffle:
                if worker == 0:
                    shuffle(order, rows, mix(rule.seed, epoch))
                meet(gate, workers)
            first = position % n
            for shard in range(worker, shards, workers):
                start, end = first + count * shard // shards, first + count * (shard + 1) // shards
                gradient = at(state, (GRADIENTS + shard) * line)
                if start == end:
                    for k in range(rule.padded):
                        gradient[k] = 0
                exchange(layers[1], at(s, layers[0].table), at(state, 0), ramp_counts, ramp_heights, False)
                sums[shard, 0], sums[shard, 1] = sweep(
                    layers,
                    at(state, 0),
                    gradient,
                    s,
                    task,
                    order,
                    start,
                    end,
                    True,
                    rule.dropout,
                    mix(~rule.seed, step),
                    halt,
                )
                exchange(layers[1], at(s, layers[0].table_gradient), gradient, ramp_counts, ramp_heights, True)
                if rule.alpha:
                    offset, length = _slice(rule, shard, shards)
                    sums[shard, 0] += 0.5 * rule.alpha * _penalty(at(state, offset), line, length)[0]
            meet(gate, workers)
            batch_loss = batch_error = 0.0
            for shard in range(shards):
                batch_loss += sums[shard, 0]
                batch_error += sums[shard, 1]
            if batch_error < 0:  # halted
                break
            loss, error = (batch_loss, batch_error) if full else (loss + batch_loss, error + batch_error)
            measured = True
        if position == n:
            per_row = 1 / (n * rule.mean_weight) if rule.mean else 1.0
            curve[done, 0], curve[done, 1] = loss * per_row, error * per_row
            finished = error * per_row <= rule.goal or not math.isfinite(loss)
            done, epoch, position, loss, error = done + 1, epoch + 1, 0, 0.0, 0.0
            if finished or done == len(curve) or step >= last_step:
                break
            continue
        scale = 1 / (count * rule.mean_weight) if rule.mean else 1.0
        rate = plain_rate = _rate(rule, step, epoch * n)
        shrink, epsilon = rate * rule.decay, rule.epsilon
        if rule.kind >= ADAM:
            power_1, power_2 = power_1 * rule.momentum, power_2 * rule.beta_2
            rate *= math.sqrt(1 - power_2) / (1 - power_1)
            epsilon *= math.sqrt(1 - power_2)
        for shard in range(worker, shards, workers):
            offset, length = _slice(rule, shard, shards)
            while length > 0:
                is_hidden = muon_start <= offset < muon_end
                run = length if offset >= muon_end else min(length, (muon_end if is_hidden else muon_start) - offset)
                _update(
                    at(state, offset),
                    line,
                    run,
                    shards,
                    MUON if is_hidden else min(rule.kind, ADAM),
                    masked,
                    scale,
                    rule.alpha * scale,
                    shrink,
                    1.0 - rule.hold_biases,
                    rate,
                    rule.momentum,
                    rule.beta_2,
                    epsilon,
                )
                offset, length = offset + run, length - run
        meet(gate, workers)
        if ORTHOGONALISES:
            for index in range(1 + worker, len(layers) - 1, workers):
                start = layers[index].weights
                orthogonal_step(
                    layers[index],
                    layers[index - 1].units + 1,
                    at(state, start),
                    at(state, SQUARE * line + start),
                    at(state, GRADIENTS * line + start),
                    at(roots, (index - 1) * roots.shape[1]),
                    plain_rate,
                )
            meet(gate, workers)
        if len(bounds):
            if worker == 0:
                _hold(at(state, 0), at(bounds, 0), at(bounds, line), rule.padded)
            meet(gate, workers)
        step, position, measured = step + 1, position + count, False
        if step >= last_step and position < n:
            break
    if worker == 0:
        rule.step, rule.epoch, rule.position, rule.primed = step, epoch, position, measured
        rule.running_loss, rule.running_error, rule.momentum_power, rule.beta_2_power = loss, error, power_1, power_2
    swap_float_mode(0, mode)
    return done


descend_by_muon = descend.switched_on("ORTHOGONALISES")
