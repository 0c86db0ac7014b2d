"""The support: where the training rows lay, summed up so that a model need not hold them.

They either fill the box of their ranges, or are covered by a few ellipsoids.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array, known_mean, squared_distances
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.structure.relations import Relation, find_relations
from bpnn.data.structure.replicates import row_keys
from bpnn.threads import one_blas_thread

LOPSIDED = 0.1  # of its range. A column whose values mostly lie below this is spread out by a root
MOST_FLAGS = 32  # of a column's labels, which distances tell apart

FEWEST_POINTS = 12  # in an ellipsoid, so that it tells none of them
POINTS_A_NUMBER = 2  # likewise, and so that its shape is no accident
SMALLEST_SHARE = 1 / 64  # of all points
MOST_AXES = 16
TRIED_CUTS = 6  # principal directions. Beyond them a cut seldom wins
STEPS = 255  # of a range, in which a centre is told
THINNEST = 0.005  # of a range; an ellipsoid that is flat in some direction gets this much room there
STRANGE_LABEL = 4  # squared radii, for each label that an ellipsoid does not have

MOST_POINTS = 500
PROBES = 500
RECIPE_TRIES = 2000
FEWEST_RECIPES = 50  # of those, that fall within the ranges
MOST_LEVELS = 10  # a number with so few values is probed only at those
FLATTEST = 0.05  # standard deviation in any direction; evenly spread points have 0.29
QUANTILES = (0.5, 0.9, 0.98)
SLACK = 1.3

MARKED_ROWS = 256
SLOTS = 2**15  # so one in 128 of all possible rows falls on a mark
HITS_BY_CHANCE = 0.01  # below this, hits are no accident

MOSTLY = 0.5  # of the rows


@dataclass
class Points:
    numbers: Array  # (rows, varying columns)
    labels: Array  # (rows, columns of labels): each one's index, or the count of levels for none

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array) -> "Points":
        return Points(self.numbers[rows], self.labels[rows])

    def distinct(self) -> "Points":
        return self.take(np.unique(np.hstack([self.numbers, self.labels]), axis=0, return_index=True)[1])

    def coordinates(self) -> Array:
        """Another label lies as far off as the other end of a number's range."""
        flags = self.labels[:, :, None] == np.arange(MOST_FLAGS)
        return np.hstack([self.numbers, np.sqrt(0.5) * flags.reshape(len(self), MOST_FLAGS * self.labels.shape[1])])


@dataclass
class UnitBox:
    """Each array has an entry for each of the schema's varying columns."""

    powers: Array  # to which its share of the range is raised
    switches: Array  # whether it is only ever 0 or 1

    @classmethod
    def of(cls, schema: Schema, raw: Array) -> Self:
        middles = np.array([_middle(column) for column in _shares(schema, raw).T])
        powers = np.where(middles < LOPSIDED, -1 / np.log2(middles), 1.0)
        values = raw[:, schema.varying]
        is_bit = (np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0)
        spans_bits = (schema.bounds[:, schema.varying].T == (0, 1)).all(axis=1)
        return cls(powers, switches=is_bit & spans_bits)

    def place(self, schema: Schema, raw: Array) -> Points:
        """A number beyond its range counts as the end of it, and a gap as the mean of these rows."""
        numbers = _shares(schema, raw) ** self.powers
        means = known_mean(numbers, axis=0)
        codes = raw[:, schema.categories]
        counts = schema.bounds[1, schema.categories]
        labels = np.where((codes >= 0) & (codes < counts), codes, counts).astype(np.intp)
        return Points(np.where(np.isnan(numbers), means, numbers), labels)

    def raw(self, schema: Schema, points: Points) -> Array:
        """The way back."""
        low, high = schema.bounds
        shares = points.numbers.clip(0, 1) ** (1 / self.powers)
        shares[:, self.switches] = shares[:, self.switches].round()
        raw = np.tile(low, (len(points), 1))
        raw[:, schema.varying] += shares * (high - low)[schema.varying]
        raw[:, schema.categories] = points.labels
        return raw


def _shares(schema: Schema, raw: Array) -> Array:
    low, high = schema.bounds[:, schema.varying]
    return ((raw[:, schema.varying] - low) / (high - low)).clip(0, 1)


def _middle(shares: Array) -> float:
    """The median of the distinct values, to the nearest power of two, so that it tells none of them."""
    distinct = np.unique(shares[~np.isnan(shares)])
    if len(distinct) <= 2:
        return 0.5
    return min(0.5, float(2 ** np.log2(np.median(distinct)).round()))


@dataclass
class Ellipsoid:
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
        ellipsoid = cls(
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
        ellipsoid.radius = max(1.0, float(ellipsoid.distances(points).max()))
        return ellipsoid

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


@dataclass
class BloomFilter:
    """A Bloom filter of the rows with the lowest hashes. Another table's rows are picked by the same ceiling."""

    ceiling: float  # as a share of all hashes
    marks: Array  # `SLOTS` bits, packed

    @classmethod
    def of(cls, raw: Array) -> Self:
        keys = np.unique(row_keys(raw))
        ceiling = min(1.0, MARKED_ROWS / len(keys))
        marks = np.zeros(SLOTS, bool)
        marks[_slots(keys, ceiling)] = True
        return cls(ceiling, np.packbits(marks))

    def recognises(self, raw: Array) -> bool:
        """Whether more of these rows fall on marks than chance would put there."""
        from scipy.special import bdtrc

        marks = np.unpackbits(self.marks)
        hits = marks[_slots(np.unique(row_keys(raw)), self.ceiling)]
        return bool(hits.any() and bdtrc(np.count_nonzero(hits) - 1, len(hits), marks.mean()) < HITS_BY_CHANCE)


def _slots(keys: Array, ceiling: float) -> Array:
    return keys[keys / 2.0**64 <= ceiling] % SLOTS


@dataclass
class Support:
    """Its methods take and give raw values of the schema that it was made with."""

    box: UnitBox
    ellipsoids: list[Ellipsoid]
    fills_box: bool  # whether every combination of the inputs' ranges and labels that keeps the mixtures is supported
    usually_filled: Array  # marks the columns in which a gap is the exception
    seen_rows: BloomFilter
    whole: Array  # marks the columns that held only whole numbers
    relations: list[Relation]

    @classmethod
    def of(cls, schema: Schema, raw: Array, relations: list[Relation] | None = None) -> Self:
        """The relations are sought in these rows, unless the table's are known."""
        box = UnitBox.of(schema, raw)
        points = box.place(schema, raw).distinct()
        label_counts = [len(schema.columns[index].levels) for index in schema.categories]
        with one_blas_thread():
            relations = find_relations(schema, raw) if relations is None else relations
            mixtures = [one for one in relations if one.kind == "mixture" and set(one.members) <= set(schema.varying)]
            fills_box = fill_their_box(points, schema, box, mixtures)
            parts = [points] if fills_box else clusters(points)
            ellipsoids = [Ellipsoid.around(part, label_counts, share=len(part) / len(points)) for part in parts]
        whole = ((raw == raw.round()) | np.isnan(raw)).all(axis=0)
        usually_filled = schema.unknown(raw).mean(axis=0) < MOSTLY
        return cls(box, ellipsoids, fills_box, usually_filled, BloomFilter.of(raw), whole, relations)

    def distances(self, schema: Schema, raw: Array, longest_radius: float = np.inf) -> Array:
        """To the nearest ellipsoid, in its radii. Up to 1, a row lies among the training rows."""
        points = self.box.place(schema, raw)
        return np.min([ellipsoid.distances(points, longest_radius) for ellipsoid in self.ellipsoids], axis=0)

    def draw(self, schema: Schema, count: int, seed: int) -> Array:
        """About so many made-up rows, spread like the training rows."""
        rng = np.random.default_rng(seed)
        drawn = [ellipsoid.draw(max(1, round(count * ellipsoid.share)), rng) for ellipsoid in self.ellipsoids]
        return np.vstack([self.box.raw(schema, points) for points in drawn])
