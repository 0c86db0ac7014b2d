"""Differential evolution within a problem's limits and the data's support; and the Pareto front of several goals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from math import comb
from typing import NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.studies.optimum.problem import Problem

POPULATION = 120
RECOMBINATION = 0.9  # high, so that a step can follow inputs that move together
DRAWN_ROWS = 2000  # of which the best are where a search starts
BEST_STARTS = 20  # of those, in a search that may go anywhere. The others are spread over the region
LEAST_ROOM = 0.5  # radii, around the nearest place that the user's limits allow
# A search goes all its way in one direction, where the farthest of a patch's n rows lies about √(2 ln n) standard
# deviations out. With many inputs the patch's own radius is far longer, since it adds up all directions.
LONGEST_RADIUS = 3
FORBIDDEN = 1e6  # added to the excess of a row that breaks a limit, and above any cost

Cost = Callable[[Array, Array], Array]  # a number for each row, given raw values and `Predictor.values`

MOST_POINTS = 21
TIE_BREAK = 1e-3  # the weight of all goals together, beside that of the one which counts
SAME = 1e-3  # standard deviations. Results that differ by less are one result


class Patience(NamedTuple):
    generations: int
    tolerance: float  # it stops once the population's costs agree as closely as this


THOROUGH = Patience(generations=300, tolerance=1e-5)
BRISK = Patience(generations=50, tolerance=1e-3)  # for one of many searches


@dataclass(frozen=True)
class Search:
    problem: Problem
    known: Array  # rows to start from, of which at least one breaks no limit
    reach: float | None  # how many radii it may go from the training rows
    seed: int

    @classmethod
    def of(cls, problem: Problem, *, explore: bool, seed: int) -> Self:
        """Refuses limits that nothing meets."""
        predictor = problem.predictor
        support = predictor.support
        if support:
            known = problem.region.nearest(support.draw(predictor.schema, DRAWN_ROWS, seed))
        else:
            known = problem.region.spread(DRAWN_ROWS, seed)
        search = cls(problem.on_inputs_alone(), known, reach=None, seed=seed)._with_allowed_row()
        if support and not (explore or support.fills_box):
            search = search._confined()
        return replace(search, problem=problem)._with_allowed_row()

    def knowing(self, rows: Array) -> Self:
        return replace(self, known=np.vstack([rows, self.known]))

    def costs(self, cost: Cost, rows: Array) -> Array:
        """Any row within the limits beats any other, and of those the nearer one wins (Deb 2000)."""
        values = self.problem.predictor.values(rows)
        excess = self.problem.excess(rows, values)
        if self.reach:
            excess += np.maximum(self._distances(rows, values) - self.reach, 0)
        return np.where(excess > 0, FORBIDDEN + excess, np.minimum(cost(rows, values), FORBIDDEN - 1))

    def allows(self, rows: Array) -> Array:
        return self.costs(_indifferent, rows) < FORBIDDEN

    def best(self, cost: Cost, patience: Patience = THOROUGH) -> Array:
        """The row with the lowest cost."""
        from scipy.optimize import differential_evolution

        region = self.problem.region
        free = region.low < region.high
        if not free.any():
            return region.low.copy()

        def as_rows(points: Array) -> Array:
            """SciPy gives one point, or a point in each column."""
            values = np.atleast_2d(points.T)
            rows = np.tile(region.low, (len(values), 1))
            rows[:, free] = values
            return region.nearest(rows)

        starts = self._starts(cost)
        result = differential_evolution(
            lambda points: self.costs(cost, as_rows(points)),
            np.column_stack([region.low[free], region.high[free]]),
            strategy="currenttobest1bin",  # the default settles on the first good cluster of rows
            init=starts[:, free],
            integrality=region.whole[free],
            maxiter=patience.generations,
            recombination=RECOMBINATION,
            tol=0,
            atol=patience.tolerance,
            polish=False,
            vectorized=True,
            updating="deferred",
            rng=np.random.default_rng(self.seed),
        )
        # A prediction's last bits depend on the rows beside it, so one at a limit is checked again alone.
        finalists = [*as_rows(result.population[np.argsort(result.population_energies)].T)[:BEST_STARTS], starts[0]]
        return min(finalists, key=lambda row: self.costs(cost, row[None])[0])

    def _starts(self, cost: Cost) -> Array:
        ranked = self.known[np.argsort(self.costs(cost, self.known), kind="stable")]
        if self.reach:
            return ranked[:POPULATION]
        return np.vstack([ranked[:BEST_STARTS], self.problem.region.spread(POPULATION - BEST_STARTS, self.seed)])

    def _with_allowed_row(self) -> Self:
        if self.allows(self.known).any():
            return self
        closest = self.best(_indifferent)
        if not self.allows(closest[None])[0]:
            raise self.problem.unmet(closest, "optimum.unmet_near_data" if self.reach else "optimum.unmet")
        return self.knowing(closest)

    def _confined(self) -> Self:
        """If the user's limits leave no place among the rows, it keeps as near to them as it can."""
        if np.hypot(self.costs(self._distances, self.known).min(), LEAST_ROOM) <= 1:
            return replace(self, reach=1.0)
        nearest = self.best(self._distances, BRISK)[None]
        reach = max(1.0, float(np.hypot(self.costs(self._distances, nearest)[0], LEAST_ROOM)))
        return replace(self.knowing(nearest), reach=reach)

    def _distances(self, rows: Array, _: Array) -> Array:
        predictor = self.problem.predictor
        if predictor.support is None:
            return np.zeros(len(rows))
        return predictor.support.distances(predictor.schema, rows, LONGEST_RADIUS)


def _indifferent(rows: Array, _: Array) -> Array:
    return np.zeros(len(rows))


@dataclass(frozen=True)
class TradeOff:
    """Puts the goals on one scale, from 0 at the front's best to 1 at its worst."""

    best: Array
    spans: Array

    @classmethod
    def of(cls, badness: Array) -> Self:
        return cls(badness.min(axis=0), np.maximum(np.ptp(badness, axis=0), SAME))

    def shortfalls(self, badness: Array) -> Array:
        return (badness - self.best) / self.spans

    def regret(self, badness: Array, reference: Array | float = 0.0) -> Array:
        """The largest shortfall beyond a reference point's (Wierzbicki 1980). A compromise has the least."""
        shortfalls = self.shortfalls(badness)
        return np.asarray((shortfalls - reference).max(axis=1) + TIE_BREAK * shortfalls.sum(axis=1))


def trace_front(search: Search) -> Array:
    """Its rows, from the best for the first goal to the worst.

    Each goal's own best comes first. References spread evenly between those then each lead to the nearest point of
    the front, whether or not it is convex there.
    """
    problem = search.problem
    count = len(problem.goals)

    def badness(rows: Array) -> Array:
        return problem.badness(problem.predictor.values(rows))

    def mainly(goal: int, _: Array, values: Array) -> Array:
        every = problem.badness(values)
        return np.asarray(every[:, goal] + TIE_BREAK * every.mean(axis=1))

    def regret(reference: Array, _: Array, values: Array) -> Array:
        return trade_off.regret(problem.badness(values), reference)

    rows = np.array([search.best(partial(mainly, goal)) for goal in range(count)])
    trade_off = TradeOff.of(badness(rows))
    for reference in _blends(count) @ trade_off.shortfalls(badness(rows)):
        rows = np.vstack([rows, search.knowing(rows).best(partial(regret, reference), BRISK)])
    return rows[undominated(badness(rows))]


def undominated(badness: Array) -> list[int]:
    """The places of the rows that no other beats or repeats, in the order of the first goal."""
    kept: list[int] = []
    for place in np.argsort(badness.sum(axis=1), kind="stable").tolist():
        if not (badness[kept] <= badness[place] + SAME).all(axis=1).any():
            kept.append(place)
    return sorted(kept, key=lambda place: badness[place, 0])


def _blends(goals: int) -> Array:
    """Shares that add up to 1: the even blend, and the finest lattice within `MOST_POINTS` but for its corners."""
    steps = max(steps for steps in range(1, MOST_POINTS) if comb(steps + goals - 1, steps) <= MOST_POINTS)
    picks = combinations_with_replacement(range(goals), steps)
    lattice = [np.bincount(pick, minlength=goals) / steps for pick in picks if len(set(pick)) > 1]
    return np.unique([*lattice, np.full(goals, 1 / goals)], axis=0)
