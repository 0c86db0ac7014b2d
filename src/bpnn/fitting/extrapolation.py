"""What the training rows say of the land beyond them: the slope at each end of each input, and how far to trust it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import measured_together
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.predictor.intervals import Growth
from bpnn.predictor.predictor import Tail
from bpnn.threads import one_blas_thread

LENGTH = 3  # of the line, in ranges of its column
MOST_COLUMNS = 1000
MOST_CELLS = 4_000_000  # of a regression
DOUBT = 4  # squared standard errors: a slope within two of them becomes 0
WINDOWS = (1 / 2, 1 / 4, 1 / 8, 1 / 16)  # ever smaller shares of the rows, at each end of an input
TERMS_AN_INPUT = 1 + 2 * len(WINDOWS)
SURELY_OTHER = 3  # standard errors, by which a smaller window's slope must differ to be believed
ROWS_A_TERM = 4
MOST_TERMS = 200


@dataclass
class Edges:
    """Arrays are (2, inputs, outputs): for the low end of each varying input, and for its high end."""

    schema: Schema
    source: Array
    slopes: Array
    bends: Array  # how fast the slope was changing on its way there

    @classmethod
    def of(cls, schema: Schema, raw: Matrix, Y: Array) -> Self:
        source = np.array(schema.varying if len(schema.varying) <= MOST_COLUMNS else [], np.int64)
        hinged_terms = min(len(source) * TERMS_AN_INPUT, MOST_TERMS)
        rows = sample_rows(len(Y), MOST_CELLS // max(1, len(source), hinged_terms))
        X = dense(raw[rows])[:, source]
        X = np.nan_to_num(X - known_mean(X, axis=0))
        deviation = np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf)[:, None]
        overall = np.zeros((len(source), Y.shape[1]))
        slopes = np.zeros((2, *overall.shape))
        for known, targets in measured_together(Y[rows]):
            if len(known) and len(source):
                own = X[known] / deviation.T, Y[np.ix_(rows[known], targets)].astype(np.float64)
                with one_blas_thread():
                    overall[:, targets] = _overall_slopes(*own)
                    slopes[:, :, targets] = _slopes_at_ends(*own, overall[:, targets])
        half_ranges = np.ptp(schema.bounds[:, source], axis=0)[:, None] / 2
        return cls(schema, source, slopes / deviation, bends=abs(slopes - overall) / deviation / half_ranges)

    def tail(self, shares: Mapping[float, float], directions: Array) -> Tail | None:
        """`shares` says how much of the ensemble follows its inputs up to each margin. Its line starts there.

        It stays level where a slope goes against its column's direction.
        """
        if not len(self.source):
            return None
        columns = [self.schema.columns[index] for index in self.source]
        low, high = np.array([column.widened(margin) for margin in shares for column in columns]).T.copy()
        slopes = np.where(directions[self.source, None] * self.slopes < 0, 0, self.slopes)
        below, above = np.hstack([share * slopes for share in shares.values()])
        length = np.tile(LENGTH * np.ptp(self.schema.bounds[:, self.source], axis=0), len(shares))
        return Tail(np.tile(self.source, len(shares)), low, high, length, slopes=above, slopes_below=below)

    def growth(self, *, has_tail: bool) -> Growth:
        """A slope is measured a little way in from its end. A model with no tail may not follow it at all."""
        lag = WINDOWS[1] * np.ptp(self.schema.bounds[:, self.source], axis=0)[:, None] * self.bends
        return Growth(self.source, lag if has_tail else lag + abs(self.slopes), self.bends)


def _regress(terms: Array, Y: Array, penalty: float) -> tuple[Array, Array, Array]:
    """By ridge regression: the coefficients, their covariance for a noise of 1, and each output's noise."""
    rows, count = terms.shape
    terms, Y = terms - terms.mean(axis=0), Y - Y.mean(axis=0)
    covariance = np.linalg.inv(terms.T @ terms + penalty * np.eye(count))
    coefs = covariance @ (terms.T @ Y)
    return coefs, covariance, np.square(Y - terms @ coefs).sum(axis=0) / max(rows - count, 1e-3)


def _overall_slopes(X: Array, Y: Array) -> Array:
    """Each is shrunk by how little it stands above its own noise."""
    slopes, covariance, noise = _regress(X, Y, penalty=0.1 + 1e-3 * len(X))
    return slopes * np.maximum(0, 1 - DOUBT * np.outer(covariance.diagonal(), noise) / (slopes**2 + 1e-300))


def _slopes_at_ends(X: Array, Y: Array, overall: Array) -> Array:
    """That of the widest window which no narrower one contradicts (Lepski 1991).

    Each window adds a hinge to each end of each input, and the slope at an end is the sum of the terms that act there.
    """
    rows, inputs = X.shape
    slopes = np.array([overall, overall])
    terms = [X]
    for share in WINDOWS:
        if (len(terms) + 2) * inputs > min(MOST_TERMS, rows / ROWS_A_TERM):
            break
        low_knots, high_knots = np.quantile(X, [share, 1 - share], axis=0)
        terms += [np.minimum(X - low_knots, 0), np.maximum(X - high_knots, 0)]
        coefs, covariance, noise = _regress(np.hstack(terms), Y, penalty=1e-8 * rows)
        for end in range(2):
            acts = np.kron([1, *np.tile([1 - end, end], len(terms) // 2)], np.eye(inputs))  # (inputs, terms)
            local = acts @ coefs
            errors = np.sqrt(np.outer(abs((acts @ covariance * acts).sum(axis=1)), noise))
            # The slight penalty on the overall slope is no contradiction.
            differs = abs(local - slopes[end]) > SURELY_OTHER * errors + abs(overall) / 100
            slopes[end] = np.where(differs, local, slopes[end])
    return slopes
