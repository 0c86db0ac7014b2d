"""How much the error grows when an input is shuffled (Breiman 2001)."""

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.splits import sample_rows
from bpnn.predictor.predictor import Predictor
from bpnn.studies.explain.budget import affordable_rows
from bpnn.studies.ideal import ideal_values

MOST_INPUTS = 200
MOST_ROWS = 2000
MOST_REPEATS = 5  # a few rows are shuffled several times over


def permutation_by_output(predictor: Predictor, raw: Array, y: Array, seed: int = 0) -> dict[int, Array]:
    """By input: the rise in each target's or class's squared error, as a share of its variance."""
    inputs = _inputs_to_try(predictor)
    budget = affordable_rows(predictor, len(inputs), MOST_ROWS)
    rows = np.resize(sample_rows(len(raw), budget), min(budget, MOST_REPEATS * len(raw)))
    block = raw[rows]
    truth = ideal_values(predictor.targets, y[rows])
    variance = known_mean(np.square(truth - known_mean(truth, axis=0)), axis=0)
    variance[variance == 0] = 1

    def error(values: Array) -> Array:
        return known_mean(np.square(predictor.values(values) - truth), axis=0) / variance

    base = error(block)
    rng = np.random.default_rng(seed)
    rises = {}
    for index in inputs:
        shuffled = block.copy()
        shuffled[:, index] = rng.permutation(block[:, index])
        rises[index] = error(shuffled) - base
    return rises


def _inputs_to_try(predictor: Predictor) -> list[int]:
    """Of a very wide table, only those with the largest first-layer weights."""
    count = len(predictor.schema.columns)
    if count <= MOST_INPUTS:
        return list(range(count))
    team = predictor.leading_team
    sizes = np.bincount(team.features.sources, abs(team.networks[0].coefs[0]).sum(axis=1), count)
    return np.argsort(-sizes)[:MOST_INPUTS].tolist()
