"""Covering points with a few ellipsoids, each of which stands for many of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.predictor.footprint.unit_box import Points

FEWEST_POINTS = 12  # in a patch, so that it tells none of them
POINTS_A_NUMBER = 2  # likewise, and so that its shape is no accident
SMALLEST_SHARE = 1 / 64  # of all points
MOST_AXES = 16
TRIED_CUTS = 6  # principal directions. Beyond them a cut seldom wins
STEPS = 255  # of a range, in which a centre is told
THINNEST = 0.005  # of a range; a patch that is flat in some direction gets this much room there
STRANGE_LABEL = 4  # squared radii, for each label that a patch does not have


@dataclass
class Patch:
    """Its axes are its points' principal directions. In all others it has one `thickness`."""

    share: float  # of all points
    center: Array  # in `STEPS`
    axes: Array  # (axes, numbers)
    spreads: Array  # the standard deviation along each
    thickness: float
    radius: float  # the Mahalanobis distance of its farthest point
    label_shares: list[Array]  # for each column of labels: how common each is, and then none

    @classmethod
    def around(cls, points: Points, label_counts: list[int], share: float) -> Self:
        center = np.round(STEPS * points.numbers.mean(axis=0)).astype(np.uint8)
        offsets = (points.numbers - points.numbers.mean(axis=0)) / np.sqrt(len(points))
        _, spreads, axes = np.linalg.svd(offsets, full_matrices=False)
        other_directions = max(1, len(center) - MOST_AXES)
        patch = cls(
            share=share,
            center=center,
            axes=axes[:MOST_AXES].astype(np.float16),
            spreads=spreads[:MOST_AXES],
            thickness=float(np.sqrt(np.square(spreads[MOST_AXES:]).sum() / other_directions)),
            radius=1.0,
            label_shares=[
                (np.bincount(codes, minlength=count + 1) / len(points)).astype(np.float32)
                for codes, count in zip(points.labels.T, label_counts, strict=True)
            ],
        )
        patch.radius = max(1.0, float(patch.distances(points).max()))
        return patch

    def distances(self, points: Points, longest_radius: float = np.inf) -> Array:
        """From its centre, in radii."""
        along, across = self._split(points.numbers - self.center / STEPS)
        squares = np.square(along / np.hypot(self.spreads, THINNEST)).sum(axis=1)
        squares += np.square(across / np.hypot(self.thickness, THINNEST)).sum(axis=1)
        strangers = sum(shares[codes] == 0 for shares, codes in zip(self.label_shares, points.labels.T, strict=True))
        return np.sqrt(squares / min(self.radius, longest_radius) ** 2 + STRANGE_LABEL * strangers)

    def draw(self, count: int, rng: np.random.Generator) -> Points:
        """Made-up points that are spread like its own."""
        along, across = self._split(rng.normal(size=(count, len(self.center))))
        numbers = self.center / STEPS + self._from_axes(along * self.spreads) + across * self.thickness
        labels = np.empty((count, len(self.label_shares)), np.intp)
        for index, shares in enumerate(self.label_shares):
            labels[:, index] = rng.choice(len(shares), count, p=shares / shares.sum(dtype=float))
        return Points(numbers, labels)

    def _split(self, offsets: Array) -> tuple[Array, Array]:
        """Their coordinates along the axes, and what is left of them."""
        along = np.einsum("pn,an->pa", offsets, self.axes.astype(float))
        return along, offsets - self._from_axes(along)

    def _from_axes(self, along: Array) -> Array:
        return np.einsum("pa,an->pn", along, self.axes.astype(float))


def clusters(points: Points) -> list[Points]:
    """By cutting across a principal direction, again and again (Boley 1998)."""
    fewest = max(FEWEST_POINTS, POINTS_A_NUMBER * points.numbers.shape[1], int(SMALLEST_SHARE * len(points)))

    def divided(part: Points) -> list[Points]:
        if len(part) < 2 * fewest:
            return [part]
        return [cluster for side in _two_sides(part, fewest) for cluster in divided(part.take(side))]

    return divided(points)


def _two_sides(points: Points, fewest: int) -> list[Array]:
    """Of the cuts across the first few principal directions, that whose sides take up the least room.

    Where several inputs move together in steps, that is the cut between two steps, even if other inputs vary more.
    """
    coordinates = points.coordinates()
    coordinates = coordinates[:, coordinates.any(axis=0)]
    directions, lengths, _ = np.linalg.svd(coordinates - coordinates.mean(axis=0), full_matrices=False)
    scores = (directions * lengths)[:, :MOST_AXES]
    cuts = [_cut(along, fewest) for along in scores.T[:TRIED_CUTS]]
    return min(cuts, key=lambda sides: sum(len(side) * _log_volume(scores[side]) for side in sides))


def _cut(scores: Array, fewest: int) -> list[Array]:
    """It falls where it explains most of the variance, which is in a gap if there is one."""
    order = np.argsort(scores, kind="stable")
    sizes = np.arange(fewest, len(scores) - fewest + 1)
    explained = np.cumsum(scores[order])[sizes - 1] ** 2 / (sizes * (len(scores) - sizes))
    return np.split(order, [sizes[explained.argmax()]])


def _log_volume(coordinates: Array) -> float:
    offsets = coordinates - coordinates.mean(axis=0)
    covariance = offsets.T @ offsets / len(offsets) + THINNEST**2 * np.eye(offsets.shape[1])
    return float(np.linalg.slogdet(covariance)[1])
