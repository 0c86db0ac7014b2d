"""A quick regression whose held-out residuals settle questions about a table. It is never part of a model.

It is ridge regression on the inputs, on hinges of each, and on products of pairs, and takes milliseconds.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import Dataset, measured_together
from bpnn.data.frame import dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows

SIGNIFICANCE = 0.001  # of a finding. It is strict, since every table is asked many questions
SHARED_ERROR = 0.1  # of the squared error. A split that lets less of it leak flatters the RMSE by under 5%
# These limits keep the terms under about 300, and so bound the cost.
MOST_ROWS = 5000
FEWEST_SAMPLED_ROWS = 200
MOST_CELLS = 1_000_000
MOST_COLUMNS = 24
MOST_PAIRED = 8
MOST_LABELS = 32  # of one column
MOST_LABEL_TERMS = 128
MOST_OUTCOMES = 8  # targets or classes
KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # quantiles
REACH = 5  # times the distance from the 10% to the 90% quantile, to which a far-off input is pulled in
CURVE_SIZE = 0.3  # of a hinge or a product beside a straight term, so that the penalty prefers lines
PENALTIES = np.logspace(-4, 3, 8)


def trial_rows(rows: int, columns: int, most: int = MOST_ROWS) -> Array:
    """The sample that a trial is run on."""
    return sample_rows(rows, int(np.clip(MOST_CELLS // columns, FEWEST_SAMPLED_ROWS, most)))


def ranks(values: Array) -> Array:
    """Each column's values as their ranks, from −½ to ½. Ties share the middle rank, and a gap gets 0."""
    result = np.zeros(values.shape)
    for index, column in enumerate(values.T):
        is_known = ~np.isnan(column)
        _, places, counts = np.unique(column[is_known], return_inverse=True, return_counts=True)
        result[is_known, index] = ((counts.cumsum() - counts / 2) / max(1, counts.sum()) - 0.5)[places]
    return result


def standardised(values: Array) -> Array:
    """Each column with a mean of 0 and a variance of 1. A gap gets 0, and so does a constant."""
    offsets = np.nan_to_num(values - known_mean(values, axis=0))
    deviation = np.where(np.ptp(offsets, axis=0) > 0, offsets.std(axis=0), 0)
    return np.divide(offsets, deviation, out=np.zeros(offsets.shape), where=deviation > 0)


@dataclass
class Trial:
    terms: Array  # (rows, terms), centred
    sources: Array  # (terms, 2): the one or two columns behind each

    @classmethod
    def of(cls, schema: Schema, raw: Array, Y: Array, *, curved: bool = True) -> Self:
        """`Y` only ranks the columns, of which a wide table gives its most promising."""
        numbers = np.array(schema.varying, np.intp)
        X = _pulled_in(raw[:, numbers])
        promising = np.argsort(-np.square(X.T @ ranks(Y)).max(axis=1), kind="stable")[:MOST_COLUMNS]
        numbers, X = numbers[promising], X[:, promising]
        terms = [X]
        sources = [np.column_stack([numbers, numbers])]
        if curved:
            for knots in np.quantile(X, KNOTS, axis=0):
                terms.append(CURVE_SIZE * standardised(abs(X - knots)))
                sources.append(sources[0])
            first, second = np.triu_indices(min(MOST_PAIRED, len(numbers)))
            terms.append(CURVE_SIZE * standardised(X[:, first] * X[:, second]))
            sources.append(np.column_stack([numbers[first], numbers[second]]))
        for index in schema.categories:
            room = min(MOST_LABELS, max(2, MOST_LABEL_TERMS // len(schema.categories)))
            flags = raw[:, [index]] == np.arange(min(room, len(schema.columns[index].levels)))
            terms.append(flags - flags.mean(axis=0))
            sources.append(np.full((flags.shape[1], 2), index))
        return cls(np.hstack(terms), np.vstack(sources))

    def without(self, columns: list[int]) -> "Trial":
        kept = ~np.isin(self.sources, columns).any(axis=1)
        return Trial(self.terms[:, kept], self.sources[kept])

    @cached_property
    def _components(self) -> tuple[Array, Array]:
        """The terms along their principal axes, and for each penalty the inverse of each axis's damped size."""
        sizes, axes = np.linalg.eigh(self.terms.T @ self.terms)
        return self.terms @ axes, 1 / (sizes.clip(0) + PENALTIES[:, None])

    @cached_property
    def _leverages(self) -> Array:
        """(penalties, rows, 1)"""
        scores, inverses = self._components
        return (inverses @ np.square(scores).T + 1 / len(scores))[:, :, None]

    def leave_one_out(self, Y: Array) -> Array:
        """Each row's residual in a fit to the others, which is its own divided by 1 − its leverage."""
        scores, inverses = self._components
        centred = Y - Y.mean(axis=0)
        fitted = scores @ (inverses[:, :, None] * (scores.T @ centred))
        return _at_best_penalty((centred - fitted) / np.maximum(1 - self._leverages, 1e-9))

    def held_out(self, Y: Array, fold_of_row: Array) -> Array:
        """Each row's residual in a fit to the other folds."""
        X = np.column_stack([self.terms, np.ones(len(Y))])
        is_penalised = np.diag(np.append(np.ones(X.shape[1] - 1), 0))
        gram, moments = X.T @ X, X.T @ Y
        penalties = PENALTIES[1::2, None, None]  # each costs a solve here
        residuals = np.empty((len(penalties), *Y.shape))
        for fold in np.unique(fold_of_row):
            held = fold_of_row == fold
            part = X[held]
            coefs = np.linalg.solve(gram - part.T @ part + penalties * is_penalised, moments - part.T @ Y[held])
            residuals[:, held] = Y[held] - part @ coefs
        return _at_best_penalty(residuals)


@dataclass
class Sample:
    """Some of a table's rows, as a trial takes them."""

    rows: Array
    schema: Schema
    raw: Array
    Y: Array  # the targets standardised, or a flag for each class

    @classmethod
    def of(cls, data: Dataset, rows: Array | None = None) -> Self:
        """Where targets were measured on different rows, it takes those that have the most."""
        if rows is None:
            rows = trial_rows(len(data), data.frame.width)
        part = data.take(rows)
        if part.labels is None:
            known, targets = max(measured_together(part.y), key=lambda pattern: len(pattern.rows))
            rows, Y = rows[known], standardised(part.y[np.ix_(known, targets[:MOST_OUTCOMES])])
        else:
            classes, counts = np.unique(part.labels, return_counts=True)
            Y = (part.labels[:, None] == classes[np.argsort(-counts, kind="stable")[:MOST_OUTCOMES]]).astype(float)
        frame = data.frame.take(rows)
        schema = Schema.learn(frame)
        return cls(rows, schema, dense(schema.raw(frame)), Y)

    @cached_property
    def trial(self) -> Trial:
        return Trial.of(self.schema, self.raw, self.Y)


def _pulled_in(values: Array) -> Array:
    filled = np.where(np.isnan(values), known_mean(values, axis=0), values)
    low, high = np.quantile(filled, [KNOTS[0], KNOTS[-1]], axis=0)
    reach = np.where(high > low, REACH * (high - low), np.inf)
    return standardised(filled.clip(low - reach, high + reach))


def _at_best_penalty(residuals: Array) -> Array:
    """From (penalties, rows, targets), for each target those with the least absolute error."""
    best = abs(residuals).sum(axis=1).argmin(axis=0)
    return residuals[best, :, np.arange(len(best))].T
