"""Where experiments lie, how far apart they must keep, and how sure a model can be between them.

A model's intervals tell its usual error, but do not widen between the rows. The variance of a Gaussian process does,
and needs only the places of experiments, so that one which is planned narrows it too.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from bpnn.arrays import Array, squared_distances
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.fitting.solved.covariance import (
    LEVEL_VARIANCE,
    MOST_RANKED,
    Covariance,
    Family,
    inverse_and_log_determinant,
    most_likely,
)
from bpnn.fitting.solved.units import LIKELIHOOD_ROWS, distinct_sample
from bpnn.predictor.support import Points
from bpnn.studies.optimum.region import Region

SIDE = 12**0.5  # of the box, so that evenly spread numbers have the variance 1

FROM_PICKS = 0.1 * SIDE
FROM_ROWS = (0.002 * SIDE, 0.03 * SIDE)  # the least where rows crowd already, so that rounds can close in on a peak
FAR_ROWS = 2000  # with many inputs, a tree finds a far neighbour only by looking at nearly every row
REPEAT = 1e-6 * SIDE  # nearer than this, an experiment is the same one

SHARPNESSES = (1, 5)
LEAST_NOISE = 1e-6  # of the targets' variance, which keeps variances near the rows above rounding error


@dataclass(frozen=True)
class Space:
    schema: Schema
    low: Array
    spans: Array
    used: Array | slice  # the coordinates that can differ

    @classmethod
    def of(cls, schema: Schema, region: Region, rows: Array) -> Self:
        """It holds both the region and the rows."""
        ends = np.vstack([region.low, region.high, rows])[:, schema.numbers]
        low = np.nanmin(ends, axis=0)
        spans = np.nanmax(ends, axis=0) - low
        space = cls(schema, low, np.where(spans > 0, spans, 1), used=slice(None))
        every_label = np.arange(region.high[schema.categories].max(initial=0) + 1)[:, None]
        extremes = np.vstack([region.low, region.high, rows, every_label.clip(region.low, region.high)])
        can_differ = np.ptp(space.coordinates(extremes), axis=0) > 0
        return replace(space, used=can_differ) if can_differ.any() else space

    def coordinates(self, rows: Array) -> Array:
        """A gap lies in the middle of its range."""
        numbers = np.nan_to_num((rows[:, self.schema.numbers] - self.low) / self.spans - 0.5)
        return SIDE * Points(numbers, rows[:, self.schema.categories]).coordinates()[:, self.used]


@dataclass(frozen=True)
class Neighbours:
    """Places are rows of `Space.coordinates`."""

    tried: KDTree  # the table's rows
    sample: KDTree  # of those
    picked: Array

    @classmethod
    def of(cls, tried: Array) -> Self:
        distinct = np.unique(tried, axis=0)
        return cls(KDTree(distinct), KDTree(distinct[sample_rows(len(distinct), FAR_ROWS)]), picked=tried[:0])

    def picking(self, places: Array) -> Self:
        return replace(self, picked=np.vstack([self.picked, places]))

    def distances(self, places: Array) -> Array:
        """To the nearest of all. Of the rows that are not near, only a sample counts."""
        near = self.tried.query(places, distance_upper_bound=FROM_ROWS[1])[0]
        return np.min([near, self.sample.query(places)[0], self._from_picks(places)], axis=0)

    def room(self, places: Array) -> Array:
        """From 1 up, a place is far enough from all. A row keeps others at half the way to its own neighbour."""
        from_rows, nearest = self.tried.query(places, distance_upper_bound=FROM_ROWS[1])
        rows = self.tried.data.take(nearest, axis=0, mode="clip")  # any will do where none is near
        spacing = self.tried.query(rows, k=[2], distance_upper_bound=2 * FROM_ROWS[1])[0][:, 0]
        return np.asarray(np.minimum(from_rows / (spacing / 2).clip(*FROM_ROWS), self._from_picks(places) / FROM_PICKS))

    def _from_picks(self, places: Array) -> Array:
        return np.asarray(cdist(places, self.picked).min(axis=1, initial=np.inf))


@dataclass(frozen=True)
class Posterior:
    """About one standardised target. Places are rows of `Space.coordinates`."""

    covariance: Covariance
    scale: float  # the target's standard deviation, in which the covariance is told
    visited: Array  # stretched places that were measured, and then those that are planned
    pulls: Array  # of each measured place on the model's prediction

    @classmethod
    def of(cls, places: Array, measured: Array, predicted: Array) -> Self:
        scale = float(measured.std()) or 1.0
        standard = (measured[:, None] - measured.mean()) / scale
        sample = distinct_sample(places, standard, LIKELIHOOD_ROWS)
        family = Family(SHARPNESSES, degree=0, ranks_inputs=places.shape[1] <= MOST_RANKED)
        covariance = most_likely(family, places[sample], standard[sample], np.ones(len(sample)))
        posterior = cls(covariance, scale, covariance.stretch(places), pulls=np.empty(0))
        return replace(posterior, pulls=posterior._inverse @ (measured - predicted))

    def planning(self, places: Array) -> Self:
        return replace(self, visited=np.vstack([self.visited, self.covariance.stretch(places)]))

    def at(self, places: Array) -> tuple[Array, Array]:
        """What to add to the model's prediction, for rows that it missed or never saw, and the standard deviation."""
        likeness = self._likeness(self.covariance.stretch(places))
        prior = LEVEL_VARIANCE + self.covariance.bump_variances.sum()
        variance = prior - (likeness @ self._inverse * likeness).sum(axis=1)
        correction = likeness[:, : len(self.pulls)] @ self.pulls
        return correction, self.scale * np.sqrt(np.maximum(variance, LEAST_NOISE))

    def _likeness(self, stretched: Array) -> Array:
        return LEVEL_VARIANCE + np.sum(self.covariance.bumps(squared_distances(stretched, self.visited)), axis=0)

    @cached_property
    def _inverse(self) -> Array:
        noise = max(self.covariance.noise, LEAST_NOISE)
        return inverse_and_log_determinant(self._likeness(self.visited) + noise * np.eye(len(self.visited)))[0]
