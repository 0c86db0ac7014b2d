"""What solving gives, and how that becomes a base learner: on the model's scale, or with probabilities for classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import GapPattern, measured_together
from bpnn.engine.network import Network
from bpnn.fitting.rows import Rows
from bpnn.fitting.solved.views import Inputs, TargetView
from bpnn.predictor.learner import BaseLearner
from bpnn.threads import one_blas_thread


class Layers(NamedTuple):
    """A network with linear outputs, as (inputs + 1, units) matrices."""

    matrices: list[Array]
    hidden_activations: tuple[str, ...] = ()


@dataclass
class Solution:
    networks: list[Layers]  # whose outputs add up
    held_out: Array  # for each row, the outputs of a fit that did not see it
    cost: float = 0.0  # −2 log marginal likelihood, if it is known
    tuned: int = 0  # how many numbers were chosen with all rows in view


Solver = Callable[[Inputs, Array, Rows], Solution]
MOST_SEPARATE_TARGETS = 8
GAIN_COST = 0.02  # keeps the gain finite where the classes are cleanly apart
BIAS_PULL = 0.3


class Solved(NamedTuple):
    learner: BaseLearner
    outputs: Array  # held out
    cost: float
    tuned: int


def solve_learner(name: str, solver: Solver, inputs: Inputs, view: TargetView, rows: Rows) -> Solved:
    with one_blas_thread():
        solution = _solve_each_target(solver, inputs, view.Z, rows)
    outputs = solution.held_out
    link = None
    if view.link:
        link = view.link.aimed_at_means((view.Z - outputs)[rows.is_judged])
        outputs = link.decode(outputs)
    if not rows.is_regression:
        outputs = _to_probabilities(solution, rows)
    networks = []
    for layers in solution.networks:
        layers.matrices[-1] *= len(solution.networks)  # a learner averages its networks, and these add up
        networks.append(Network.from_layers(layers.matrices, [*layers.hidden_activations, rows.targets.output]))
    return Solved(BaseLearner(name, inputs.features, networks, link=link), outputs, solution.cost, solution.tuned)


def _solve_each_target(solver: Solver, inputs: Inputs, Z: Array, rows: Rows) -> Solution:
    """A few numeric targets each get a fit of their own, since each has its own noise and its own main inputs.

    Of many, those share a fit that were measured on the same rows.
    """
    count = Z.shape[1]
    patterns = measured_together(Z)
    if rows.is_regression and count <= MOST_SEPARATE_TARGETS:
        patterns = [GapPattern(known, one) for known, targets in patterns for one in targets[:, None]]
    if len(patterns) == 1:
        return solver(inputs, Z, rows)
    whole = Solution([], held_out=np.zeros(Z.shape))
    for known, targets in patterns:
        own = rows.of_targets(known, targets)
        if len(known) < 2 or not (own.are_independent or own.folds):  # then it is left at its average
            continue
        part = solver(replace(inputs, X=inputs.X[known]), Z[np.ix_(known, targets)], own)
        for (*hidden, last), activations in part.networks:
            whole.networks.append(Layers([*hidden, last @ np.eye(count)[targets]], activations))
        whole.held_out[np.ix_(known, targets)] = part.held_out
        whole.cost += part.cost / len(patterns)
        whole.tuned = max(whole.tuned, part.tuned)
    return whole


def _to_probabilities(solution: Solution, rows: Rows) -> Array:
    """The network was solved for 0s and 1s. A gain and biases, fitted to its held-out scores, make those log odds.

    Puts them into its last layer, and returns the held-out probabilities.
    """
    from scipy.optimize import minimize
    from scipy.special import expit, logsumexp, softmax

    level = np.average(solution.held_out, axis=0, weights=rows.is_judged)
    scores = solution.held_out - level
    weights = rows.judging_weights[:, None]
    is_softmax = rows.targets.output == "softmax"

    def chances(nets: Array) -> Array:
        return softmax(nets, axis=1) if is_softmax else expit(nets)

    def cost(values: Array) -> tuple[float, Array]:
        gain = np.exp(values[0])
        biases = values[1:]
        nets = gain * scores + biases
        totals = logsumexp(nets, axis=1, keepdims=True) if is_softmax else np.logaddexp(0, nets)
        loss = np.sum(weights * totals) - np.sum(weights * rows.Y * nets)
        pulls = weights * (chances(nets) - rows.Y)
        slopes = [gain * (np.vdot(pulls, scores) + GAIN_COST), *(pulls.sum(axis=0) + BIAS_PULL * biases)]
        return loss + GAIN_COST * gain + BIAS_PULL / 2 * biases @ biases, np.array(slopes)

    start = np.array([1.5, *np.zeros(len(level))])
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(-10, 10)] * len(start)).x
    gain = np.exp(best[0])
    (network,) = solution.networks
    last = network.matrices[-1]
    last *= gain
    last[-1] += best[1:] - gain * level
    return chances(gain * scores + best[1:])
