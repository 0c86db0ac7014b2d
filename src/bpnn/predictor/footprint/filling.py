"""Whether points fill the whole box of their ranges, as those of a designed experiment or a random sample of it do."""

import numpy as np

from bpnn.arrays import Array, squared_distances
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.structure.relations import Relation
from bpnn.predictor.footprint.unit_box import Points, UnitBox

MOST_POINTS = 500
PROBES = 500
RECIPE_TRIES = 2000
FEWEST_RECIPES = 50  # of those, that fall within the ranges
MOST_LEVELS = 10  # a number with so few values is probed only at those
FLATTEST = 0.05  # standard deviation in any direction; evenly spread points have 0.29
QUANTILES = (0.5, 0.9, 0.98)
SLACK = 1.3


def fill_their_box(points: Points, schema: Schema, box: UnitBox, mixtures: list[Relation]) -> bool:
    """They do if a random place in the box is about as near to a point as the points are to each other.

    Of a mixture's part of the box, only the places that have its total count.
    """
    remainders = [schema.varying.index(mixture.members[-1]) for mixture in mixtures]
    if len(points) < 2 or _are_flat(np.delete(points.numbers, remainders, axis=1)):
        return False
    rng = np.random.default_rng(0)
    numbers = _probes(points.numbers, MOST_LEVELS, rng)
    for mixture in mixtures:
        recipes = mixture.draw(schema, RECIPE_TRIES, rng)
        if len(recipes) < FEWEST_RECIPES:
            return False
        raw = np.tile(schema.bounds[0], (PROBES, 1))
        raw[:, mixture.members] = rng.choice(recipes, PROBES)
        columns = np.isin(schema.varying, mixture.members)
        numbers[:, columns] = box.place(schema, raw).numbers[:, columns]
    probes = Points(numbers, _probes(points.labels, len(points), rng)).coordinates()
    own = points.take(sample_rows(len(points), MOST_POINTS)).coordinates()
    from_probes = np.sqrt(squared_distances(probes, own).min(axis=1))
    from_own = np.sqrt(np.partition(squared_distances(own, own), 1, axis=1)[:, 1])  # the nearest is the point itself
    return bool((np.quantile(from_probes, QUANTILES) <= SLACK * np.quantile(from_own, QUANTILES)).all())


def _are_flat(numbers: Array) -> bool:
    """As inputs that follow from each other are, and any points that are no more than their dimensions."""
    spreads = np.linalg.svd(numbers - numbers.mean(axis=0), compute_uv=False) / np.sqrt(len(numbers))
    return bool((spreads < FLATTEST).any())


def _probes(values: Array, most_levels: int, rng: np.random.Generator) -> Array:
    probes = np.empty((PROBES, values.shape[1]))
    for index, column in enumerate(values.T):
        levels = np.unique(column)
        probes[:, index] = rng.choice(levels, PROBES) if len(levels) <= most_levels else rng.random(PROBES)
    return probes
