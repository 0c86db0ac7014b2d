"""Linear networks: ridge regression, and partial least squares.

They are in NumPy, since importing a library for them would take longer than a small table's training.
"""

from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.splits import Split
from bpnn.fitting.rows import Rows
from bpnn.fitting.solved.solution import Layers, Solution
from bpnn.fitting.solved.views import Inputs

PENALTIES = np.logspace(-9, 2, 45)  # times the mean squared singular value

MOST_COMPONENTS = 20
SPENT = 1e-10  # of the first component's covariance: what is left is rounding error


class _Path(NamedTuple):
    """The fits for all penalties at once, from one singular value decomposition."""

    x_mean: Array
    z_mean: Array
    left: Array  # (rows, components)
    right: Array  # (components, inputs)
    kept: Array  # (penalties, components): the share of each that a penalty leaves
    gains: Array  # (penalties, components, outputs): the coefficients, along the components

    @classmethod
    def of(cls, X: Array, Z: Array, weights: Array, penalty: float | None = None) -> "_Path":
        """For one penalty, or else for all the `PENALTIES`."""
        x_mean = np.average(X, axis=0, weights=weights)
        z_mean = np.average(Z, axis=0, weights=weights)
        roots = np.sqrt(weights)[:, None]
        left, sizes, right = np.linalg.svd(roots * (X - x_mean), full_matrices=False)
        penalties = PENALTIES * (np.mean(sizes**2) or 1.0) if penalty is None else np.array([penalty])
        damped = sizes**2 + penalties[:, None]
        gains = (sizes / damped)[:, :, None] * (left.T @ (roots * (Z - z_mean)))
        return cls(x_mean, z_mean, left, right, sizes**2 / damped, gains)

    def predict(self, X: Array) -> Array:
        """(rows, penalties, outputs)"""
        return np.swapaxes((X - self.x_mean) @ self.right.T @ self.gains, 0, 1) + self.z_mean


def solve_ridge(inputs: Inputs, Z: Array, rows: Rows) -> Solution:
    X = inputs.X
    weights = rows.relative_weights
    path = _Path.of(X, Z, weights)
    if rows.are_independent:  # leaving a row out scales its residual by 1 / (1 − its leverage)
        leverages = np.square(path.left) @ path.kept.T + weights[:, None] / weights.sum()
        held_out = Z[:, None] - (Z[:, None] - path.predict(X)) / np.maximum(1 - leverages, 1e-12)[:, :, None]
    else:
        by_fold = [_Path.of(X[train], Z[train], weights[train]).predict(X[held]) for train, held in rows.folds]
        held_out = rows.pool(by_fold)

    errors = np.einsum("r,rpo->p", rows.judging_weights, np.square(held_out - Z[:, None])) + 1e-300
    likelihoods = (errors.min() / errors) ** (np.count_nonzero(rows.is_judged) / 2)
    likelihoods /= likelihoods.sum()
    coefs = path.right.T @ np.tensordot(likelihoods, path.gains, 1)
    layer = inputs.first_layer(coefs, path.z_mean - path.x_mean @ coefs)
    return Solution([Layers([layer])], np.einsum("p,rpo->ro", likelihoods, held_out), tuned=1)


class Line(NamedTuple):
    coefs: Array  # (columns, outputs)
    intercepts: Array

    def __call__(self, X: Array) -> Array:
        return X @ self.coefs + self.intercepts


def _through_means(coefs: Array, X: Array, Y: Array) -> Line:
    return Line(coefs, Y.mean(axis=0) - X.mean(axis=0) @ coefs)


def ridge(X: Array, Y: Array, penalty: float) -> Line:
    path = _Path.of(X, Y, np.ones(len(X)), penalty)
    return _through_means(path.right.T @ path.gains[0], X, Y)


def partial_least_squares(X: Array, Y: Array, folds: list[Split]) -> Line:
    """Each output has its own components, as many as do best on the folds."""
    coefs = [pls_path(X, y)[:, _best_count(X, y, folds) - 1] for y in Y.T]
    return _through_means(np.column_stack(coefs), X, Y)


def _best_count(X: Array, y: Array, folds: list[Split]) -> int:
    errors = np.zeros(MOST_COMPONENTS)
    for train, held in folds:
        by_count = _through_means(pls_path(X[train], y[train]), X[train], y[train])
        errors += np.square(by_count(X[held]) - y[held, None]).sum(axis=0)
    return int(errors.argmin()) + 1


def pls_path(X: Array, y: Array) -> Array:
    """(columns, counts): the coefficients with one component, two, and so on. It is SIMPLS (de Jong 1993)."""
    A = X - X.mean(axis=0)
    covariance = A.T @ (y - y.mean())
    least = SPENT * np.linalg.norm(covariance)
    steps = np.zeros((A.shape[1], MOST_COMPONENTS))
    loadings = np.zeros(steps.shape)  # orthonormal
    for component in range(min(MOST_COMPONENTS, len(A) - 1)):
        if np.linalg.norm(covariance) <= least:
            break
        scores = A @ covariance
        steps[:, component] = covariance * (scores @ y) / (scores @ scores)
        loading = A.T @ scores
        loading -= loadings @ (loadings.T @ loading)
        loadings[:, component] = loading / np.linalg.norm(loading)
        covariance = covariance - loadings @ (loadings.T @ covariance)
    return steps.cumsum(axis=1)
