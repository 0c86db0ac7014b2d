"""Finishing a search down the model's own gradient; and the other places that match a curve as well."""

import numpy as np

from bpnn.arrays import Array
from bpnn.studies.optimum.problem import Match
from bpnn.studies.optimum.search import FORBIDDEN, Search

STEPS = 60
NUDGE = 1e-6  # of a value's usual step, by which its goal is differentiated
SHARES = np.concatenate([[0], 0.5 ** np.arange(12), 1 - 0.5 ** np.arange(2, 12)])  # of the way to where descent ends
STARTS = 24
QUITE_DIFFERENT = 0.25  # of an input's range
MOST_ALTERNATIVES = 3


def polished(search: Search, row: Array) -> Array:
    """For a single goal. Descent knows only the ranges, so the row goes as far that way as the other limits allow."""
    from scipy.optimize import minimize

    problem = search.problem
    predictor, region, (goal,) = problem.predictor, problem.region, problem.goals
    is_free = ((region.low < region.high) & ~region.whole)[predictor.schema.numbers]
    free = np.array(predictor.schema.numbers, np.intp)[is_free]
    if not len(free):
        return row
    low, spans = region.low[free], (region.high - region.low)[free]
    nudges = NUDGE * np.diag(problem.value_sizes)[goal.indices]

    def at(shares: Array) -> Array:
        moved = row.copy()
        moved[free] = low + shares * spans
        return moved[None]

    def badness_and_gradient(shares: Array) -> tuple[float, Array]:
        values = predictor.values(at(shares))
        by_value = (goal.badness(values + nudges) - goal.badness(values - nudges)) / (2 * nudges.sum(axis=1))
        by_input = np.einsum("v,vi->i", by_value, predictor.gradient(at(shares))[0, goal.indices])
        return float(goal.badness(values)[0]), by_input[is_free] * spans

    start = ((row[free] - low) / spans).clip(0, 1)
    end = minimize(badness_and_gradient, start, jac=True, bounds=[(0, 1)] * len(free), options={"maxfun": STEPS}).x
    rows = [row, *region.nearest(row + SHARES[1:, None] * (at(end) - row))]
    return min(rows, key=lambda one: _costs(search, one[None])[0])


def _costs(search: Search, rows: Array) -> Array:
    (goal,) = search.problem.goals
    return search.costs(lambda _, values: goal.badness(values), rows)


def alternatives(search: Search, match: Match, best: Array) -> list[Array]:
    """Rows far from the best and from each other, that the model's own error cannot tell from it."""
    predictor, region = search.problem.predictor, search.problem.region
    spans = np.where(region.high > region.low, region.high - region.low, 1)

    def is_apart(row: Array, others: list[Array]) -> bool:
        return all((abs(row - other) > QUITE_DIFFERENT * spans).any() for other in others)

    doubt = 0.0
    if predictor.intervals and predictor.has_intervals:
        low, high = predictor.interval(best[None], 0.5)
        doubt = match.size_of((high - low) / 2)[0]
    good_enough = min(np.hypot(_costs(search, best[None])[0], doubt), FORBIDDEN / 2)
    tried = [best]
    found = [best]
    for row in search.known[np.argsort(_costs(search, search.known), kind="stable")]:
        if len(tried) > STARTS or len(found) > MOST_ALTERNATIVES:
            break
        if is_apart(row, tried):
            tried.append(row)
            end = polished(search, row)
            found += [end] if _costs(search, end[None])[0] <= good_enough and is_apart(end, found) else []
    return found[1:]
