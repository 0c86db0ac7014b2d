"""Inputs that cannot be set freely: shares that add up, flags that exclude each other, a column that others give."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.structure.trial import Trial, standardised

MOST_ROWS = 2000  # on which members are picked. All rows then have to agree, but for a few odd ones
MOST_COLUMNS = 200  # the search costs their fourth power, and no recipe is as long
MOST_IN_FORMULAS = 40  # columns. More are the channels of a spectrum, which follow from each other by nature
MOST_TRIED = 16  # columns, for each of which a trial is run
TRIAL_ROWS = 300
ODD_SHARE = 0.05  # of the rows, or else one, may break a relation that all the others keep
SPARE_ROWS = 2  # beyond the terms of a regression, without which any column would follow from the others
UNEXPLAINED = 0.4  # of a column's standard deviation. With less left over, it is worth a closer look
DETERMINED = 0.03  # likewise. With less, the others give it
ABOVE_NOISE = 3  # times the standard deviation of the rounding
STEADY = 0.15  # of the standard deviation that the sum would have if its members were independent
ROUNDING = 0.03  # of the total: six shares in whole percent may miss 100 by 3
LAST_BITS = 1e-6  # of the largest value, which covers single precision

Kind = Literal["mixture", "exclusive", "linear", "product", "unknown"]


@dataclass
class Relation:
    """Σ weight · x = total, over the members.

    | kind | is |
    | mixture | with weights of 1 |
    | exclusive | of flags, whose sum is at most 1 |
    | linear | a formula for the last member |
    | product | likewise, with x the members' logarithms |
    | unknown | of one member, which follows from other inputs by some other formula |
    """

    kind: Kind
    members: list[int]  # places in the schema
    weights: list[float]
    total: float
    odd_rows: list[int] = field(default_factory=list, compare=False)  # that break it. A model does not keep these

    def draw(self, schema: Schema, tries: int, rng: np.random.Generator) -> Array:
        """A mixture's recipes, spread evenly over the members' ranges, (some, members).

        Tries from the simplex mostly miss a narrow range, and those from the box miss wide ones, so it makes both.
        """
        low, high = schema.bounds[:, self.members]
        from_simplex = low + (self.total - low.sum()) * rng.dirichlet(np.ones(len(low)), tries)
        from_box = rng.uniform(low, high, from_simplex.shape)
        from_box[:, (high - low).argmax()] += self.total - from_box.sum(axis=1)
        recipes = np.vstack([from_simplex, from_box])
        return recipes[((low <= recipes) & (recipes <= high)).all(axis=1)]


def find_relations(schema: Schema, raw: Matrix) -> list[Relation]:
    places = [index for index in schema.varying if schema.columns[index].kind == "number"]
    if not 2 <= len(places) <= MOST_COLUMNS:
        return []
    values = dense(raw[:, places])
    is_filled = np.isnan(values).mean(axis=0) < 1 / 2
    places, values = np.array(places)[is_filled], values[:, is_filled]
    is_flag = (np.isin(values, (0, 1)) | np.isnan(values)).all(axis=0)
    relations = _exclusive_flags(values[:, is_flag] == 1, places[is_flag].tolist())
    numbers, places = values[:, ~is_flag], places[~is_flag]
    relations += _sums(numbers, places.tolist(), "linear")
    if len(places) <= MOST_IN_FORMULAS:
        is_positive = schema.bounds[0, places] > 0
        products = _sums(numbers[:, is_positive], places[is_positive].tolist(), "product")
        relations += [new for new in products if not any(set(old.members) <= set(new.members) for old in relations)]
    if len(places) <= MOST_TRIED:
        related = {member for relation in relations for member in relation.members}
        relations += _unknown(schema, raw, [place for place in places.tolist() if place not in related])
    return relations


def _exclusive_flags(flags: Array, places: list[int]) -> list[Relation]:
    """Runs of neighbouring flags that never meet, though independent ones would have, as the dummies of one label."""
    runs: list[list[int]] = []
    for index, flag in enumerate(flags.T):
        if runs and not (flags[:, runs[-1]].any(axis=1) & flag).any():
            runs[-1].append(index)
        else:
            runs.append([index])
    relations = []
    for run in runs:
        counts = flags[:, run].sum(axis=0)
        expected_meetings = (counts.sum() ** 2 - counts @ counts) / 2 / len(flags)
        if expected_meetings >= 1:
            kind: Kind = "mixture" if counts.sum() == len(flags) else "exclusive"
            relations.append(Relation(kind, [places[index] for index in run], [1.0] * len(run), 1.0))
    return relations


def _sums(values: Array, places: list[int], kind: Kind) -> list[Relation]:
    """Each column, or for a product its logarithm, is regressed on the narrower ones that are still free."""
    if len(places) < 2:
        return []
    terms = np.log(values) if kind == "product" else values
    sample = terms[sample_rows(len(terms), MOST_ROWS)]
    sample = _without_odd_rows(np.unique(sample[~np.isnan(sample).any(axis=1)], axis=0))
    if len(sample) <= SPARE_ROWS:
        return []
    covariance = np.cov(sample.T)
    relations: list[Relation] = []
    free: list[int] = []
    for column in np.argsort(covariance.diagonal(), kind="stable").tolist():
        if len(free) + SPARE_ROWS >= len(sample):
            break
        slopes, left_over = _regress(covariance, column, free)
        found = None
        if left_over < UNEXPLAINED**2 * covariance[column, column]:
            noise = ABOVE_NOISE**2 * max(left_over, LAST_BITS**2 * covariance[column, column])
            if kind == "linear":
                found = _mixture(values, column, np.array(free)[slopes.round() == -1], covariance.diagonal(), noise)
            if not found and len(places) <= MOST_IN_FORMULAS and len(sample) > 2 * (len(free) + SPARE_ROWS):
                sources = np.array(free)[slopes**2 * covariance.diagonal()[free] > noise].tolist()
                found = _formula(values, kind, [*sources, column], _regress(covariance, column, sources)[0])
        if found:
            if found.kind == "mixture":  # no input is a share of two
                free = [index for index in free if index not in found.members]
            found.members = [places[member] for member in found.members]
            relations.append(found)
        elif left_over > LAST_BITS * covariance[column, column]:
            free.append(column)
    return relations


def _most_odd(rows: int) -> int:
    return max(1, int(ODD_SHARE * rows))


def _without_odd_rows(sample: Array) -> Array:
    """A row that breaks an exact relation has a direction to itself, and so the greatest leverage.

    It takes two passes, since a gross mistake hides a slight one.
    """
    for _ in range(2):
        if len(sample) <= 2 * (sample.shape[1] + SPARE_ROWS):
            break
        directions, sizes, _ = np.linalg.svd(standardised(sample), full_matrices=False)
        leverages = np.square(directions[:, sizes > LAST_BITS * sizes[0]]).sum(axis=1)
        sample = sample[np.argsort(leverages, kind="stable")[: -_most_odd(len(sample))]]
    return sample


def _regress(covariance: Array, column: int, others: list[int]) -> tuple[Array, float]:
    """The column's slope on each of the others, and the variance that they leave over."""
    spreads = np.sqrt(covariance.diagonal()[others])
    correlations = covariance[np.ix_(others, others)] / np.outer(spreads, spreads)
    slopes = np.linalg.solve(correlations, covariance[others, column] / spreads) / spreads
    return slopes, float(covariance[column, column] - slopes @ covariance[others, column])


def _mixture(values: Array, column: int, partners: Array, variances: Array, noise: float) -> Relation | None:
    """A partner that varies little more than the rounding may have its slope by chance, so both readings are tried.

    That whose total has the fewest digits wins, and then that which comes nearest to it.
    """

    def oddness(mixture: Relation) -> tuple[int, float]:
        distance = np.nanmedian(values[:, mixture.members].sum(axis=1)) - mixture.total
        return len(np.format_float_scientific(mixture.total)), abs(float(distance))

    readings = [sorted([*some.tolist(), column]) for some in (partners[variances[partners] > noise], partners)]
    mixtures = [_steady_sum(values, "mixture", members, np.ones(len(members))) for members in readings]
    return min(filter(None, mixtures), key=oddness, default=None)


def _formula(values: Array, kind: Kind, members: list[int], slopes: Array) -> Relation | None:
    """With whole or half weights if those fit, as the exponents of an area or a BMI do."""
    weights = np.append(-slopes, 1)
    halves = (2 * weights).round() / 2
    simple = _steady_sum(values, kind, np.array(members)[halves != 0].tolist(), halves[halves != 0])
    return simple or _steady_sum(values, kind, members, weights)


def _steady_sum(values: Array, kind: Kind, members: list[int], weights: Array) -> Relation | None:
    """The relation, if all rows but a few keep it to within their rounding."""
    rows = np.flatnonzero(~np.isnan(values[:, members]).any(axis=1))
    cells = values[:, members][rows]
    terms = weights * (np.log(cells) if kind == "product" else cells)
    sums = terms.sum(axis=1)
    usual = float(np.median(sums))
    last_bits = LAST_BITS * np.median(abs(terms).max(axis=1))
    # The total, being a median, may itself be off by half of the rounding.
    steps = np.array([_last_digit(column) for column in cells.T]) / (cells if kind == "product" else 1)
    rounding = ROUNDING * abs(usual) if kind == "mixture" else steps @ abs(weights)
    keeps = abs(sums - usual) <= rounding + last_bits
    if len(members) < 2 or np.count_nonzero(~keeps) > _most_odd(len(rows)) or keeps.sum() <= len(members) + SPARE_ROWS:
        return None
    if sums[keeps].std() > (STEADY if kind == "mixture" else DETERMINED) * np.sqrt(terms[keeps].var(axis=0).sum()):
        return None
    low, high = sums[keeps].min() - last_bits, sums[keeps].max() + last_bits
    shortest_first = [0.0, *(float(f"{usual:.{digits}g}") for digits in range(1, 18))]
    total = next(total for total in shortest_first if low <= total <= high)
    return Relation(kind, members, weights.tolist(), total, odd_rows=rows[~keeps].tolist())


def _last_digit(column: Array) -> float:
    """The step to which it was rounded, or 0."""
    sample = column[:MOST_ROWS]
    return next((10.0**-decimals for decimals in range(10) if (sample.round(decimals) == sample).all()), 0.0)


def _unknown(schema: Schema, raw: Matrix, places: list[int]) -> list[Relation]:
    """Columns that a trial predicts from the other numbers all but exactly."""
    raw = dense(raw[sample_rows(raw.shape[0], TRIAL_ROWS)])
    raw[:, schema.categories] = 0
    raw = np.unique(raw, axis=0)  # a replicate would give its copy away
    if not places or len(raw) <= 2 * (len(schema.varying) + SPARE_ROWS):
        return []
    Y = standardised(raw[:, places])
    trial = Trial.of(schema, raw, Y)
    errors = [trial.without([place]).leave_one_out(y[:, None]).std() for place, y in zip(places, Y.T, strict=True)]
    found = [place for place, y, error in zip(places, Y.T, errors, strict=True) if error < DETERMINED * y.std()]
    return [Relation("unknown", [place], [1.0], 0.0) for place in found]
