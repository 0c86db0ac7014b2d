"""Square and Gaussian units: a covariance's predictions as feed-forward networks.

A textbook Gaussian process centres a unit on each training row, and so stores them all. Here the
centres lie between the rows, and the fit uses only what those units can express (Williams and Seeger 2001).
"""

from dataclasses import dataclass

import numpy as np

from bpnn.arrays import Array, squared_distances
from bpnn.data.splits import sample_rows
from bpnn.fitting.rows import Rows
from bpnn.fitting.solved.covariance import (
    LEVEL_VARIANCE,
    Covariance,
    Family,
    inverse_and_log_determinant,
    most_likely,
)
from bpnn.fitting.solved.solution import Layers, Solution
from bpnn.fitting.solved.views import Inputs

LIKELIHOOD_ROWS = 300  # the covariance is chosen on so many, since each step costs their cube
CENTRES_A_ROW = 2
MOST_CENTRES = 600
NEIGHBOURS = 6
STEP_SHARES = (0.15, 0.4)  # of the way to a neighbour, or as far away from it
NEGLIGIBLE = 0.01  # of the noise: a unit that would add less variance than this is left out
FINEST = 1e-11  # of a bump's variance, below which units differ only by rounding


def solve_units(family: Family, inputs: Inputs, Z: Array, rows: Rows) -> Solution:
    X = inputs.X
    weights = rows.relative_weights
    level = np.average(Z, axis=0, weights=weights)
    spread = np.sqrt(np.mean(np.square(Z - level))) or 1.0
    standard = (Z - level) / spread
    sample = distinct_sample(X, Z, LIKELIHOOD_ROWS)
    covariance = most_likely(family, X[sample], standard[sample], weights[sample])

    U = covariance.stretch(X)
    layers = _bump_layers(covariance, U)
    K = sum((layer.values @ layer.values.T for layer in layers), covariance.polynomial(U))
    # What the units cannot express counts as noise (Snelson and Ghahramani 2006).
    unexpressed = covariance.bump_variances.sum() - sum(np.square(layer.values).sum(axis=1) for layer in layers)
    K[np.diag_indices(len(K))] += covariance.noise / weights + np.maximum(unexpressed, 0)
    inverse, _ = inverse_and_log_determinant(K)
    alphas = inverse @ standard
    held_out = standard - _held_out_residuals(inverse, alphas, rows)

    alphas *= spread
    constant = level + LEVEL_VARIANCE * alphas.sum(axis=0)
    networks = [_bump_network(layers, inputs, covariance, alphas)] if layers else []
    networks += _polynomial_networks(inputs, covariance, U, alphas)
    networks[0].matrices[-1][-1] += constant
    tuned = len(family.sharpnesses) + family.degree + (X.shape[1] if family.ranks_inputs else 1)
    return Solution(networks, level + spread * held_out, covariance.cost, tuned * len(sample) // len(X))


def distinct_sample(X: Array, Z: Array, most: int) -> Array:
    """Rows to maximise the marginal likelihood on. A row and its exact copy would suggest no noise at all."""
    distinct = np.sort(np.unique(np.hstack([X, Z]), axis=0, return_index=True)[1])
    return distinct[sample_rows(len(distinct), most)]


def _held_out_residuals(inverse: Array, alphas: Array, rows: Rows) -> Array:
    """Left out together, the rows h would have the residuals ((K⁻¹)ₕₕ)⁻¹ αₕ, so nothing is fitted again."""
    if rows.are_independent:
        return alphas / inverse.diagonal()[:, None]
    by_fold = []
    for train, held in rows.folds:
        unseen = np.setdiff1d(np.arange(len(rows)), train)
        residuals = np.zeros_like(alphas)
        residuals[unseen] = np.linalg.solve(inverse[np.ix_(unseen, unseen)], alphas[unseen])
        by_fold.append(residuals[held])
    return rows.pool(by_fold)


@dataclass
class _Bumps:
    """Gaussian units of one width, and the combinations of them whose weights are independent with variance 1."""

    sharpness: float
    centres: Array
    combinations: Array  # (units, combinations)
    values: Array  # (rows, combinations)


def _bump_layers(covariance: Covariance, U: Array) -> list[_Bumps]:
    """The pivoted Cholesky factor picks, for each width, only as many centres as add anything."""
    from scipy.linalg import lapack

    if not covariance.sharpnesses:
        return []
    centres = _centres(U)
    between_centres = squared_distances(centres, centres)
    to_centres = squared_distances(U, centres)
    layers = []
    for variance, sharpness in zip(covariance.bump_variances, covariance.sharpnesses, strict=True):
        tolerance = np.clip(NEGLIGIBLE * covariance.noise / variance, FINEST, 0.5)
        factor, order, rank, _ = lapack.dpstrf(np.exp(-0.5 * sharpness * between_centres), tol=tolerance)
        kept = order[:rank] - 1  # LAPACK counts from 1
        combinations = np.sqrt(variance) * lapack.dtrtri(np.triu(factor[:rank, :rank]))[0]
        values = np.exp(-0.5 * sharpness * to_centres[:, kept]) @ combinations
        layers.append(_Bumps(sharpness, centres[kept], combinations, values))
    return layers


def _centres(U: Array) -> Array:
    """Points near the rows: each is a row, moved by random steps along the lines to two of its neighbours."""
    rng = np.random.default_rng(0)
    rows = np.unique(U, axis=0)
    if len(rows) == 1:
        return rows + rng.normal(size=rows.shape)
    count = min(CENTRES_A_ROW * len(rows), MOST_CENTRES)
    starts = rows[np.resize(rng.permutation(len(rows)), count)]
    distances = squared_distances(starts, rows)
    ranks = range(min(NEIGHBOURS + 1, len(rows)))
    nearest = np.argpartition(distances, ranks, axis=1)[:, ranks[1:]]  # the nearest of all is the row itself
    centres = starts.copy()
    for neighbours in rng.permuted(nearest, axis=1).T[:2]:
        steps = rng.uniform(*STEP_SHARES, count) * rng.choice([-1, 1], count)
        centres += steps[:, None] * (rows[neighbours] - starts)
    return centres


def _square_layer(inputs: Inputs, axes: Array) -> Array:
    """Two units for each coordinate u = x · axis: (u + 1)² and (u − 1)²."""
    ones = np.ones(axes.shape[1])
    return inputs.first_layer(np.hstack([axes, axes]), np.concatenate([ones, -ones]))


def _over_squares(linear: Array, quadratic: Array, constant: Array) -> Array:
    """The layer after that which gives Σ linear · u + Σ quadratic · u² + constant. Each is (coordinates, units).

    With p and m the two squares, u = (p − m) / 4 and u² = (p + m) / 2 − 1.
    """
    return np.vstack([quadratic / 2 + linear / 4, quadratic / 2 - linear / 4, constant - quadratic.sum(axis=0)])


def _bump_network(layers: list[_Bumps], inputs: Inputs, covariance: Covariance, alphas: Array) -> Layers:
    """A Gaussian unit is the exponential of −½ s |u − c|² = s c·u − ½ s Σ u² − ½ s |c|²."""
    centres = np.vstack([layer.centres for layer in layers]).T
    sharpness = np.concatenate([np.full(len(layer.centres), layer.sharpness) for layer in layers])
    exponents = _over_squares(
        linear=sharpness * centres,
        quadratic=np.broadcast_to(-0.5 * sharpness, centres.shape),
        constant=-0.5 * sharpness * np.square(centres).sum(axis=0),
    )
    heights = [layer.combinations @ (layer.values.T @ alphas) for layer in layers]
    outputs = np.vstack([*heights, np.zeros(alphas.shape[1])])
    squares = _square_layer(inputs, np.diag(np.sqrt(covariance.precisions)))
    return Layers([squares, exponents, outputs], ("square", "exp"))


def _polynomial_networks(inputs: Inputs, covariance: Covariance, U: Array, alphas: Array) -> list[Layers]:
    """One for each output. Along the right axes, a quadratic form is a plain sum of squares."""
    if not len(covariance.polynomial_variances):
        return []
    line_variance, square_variance = np.append(covariance.polynomial_variances, 0)[:2]
    size = covariance.precisions.sum()
    networks = []
    for output, alpha in enumerate(alphas.T):
        bends, axes = np.linalg.eigh(square_variance * (U.T * alpha) @ U / size)
        bends += covariance.dome * alpha @ np.square(U).sum(axis=1) / size
        slopes = line_variance * (alpha @ U / np.sqrt(size)) @ axes
        last = np.zeros((2 * len(axes) + 1, alphas.shape[1]))
        last[:, [output]] = _over_squares(slopes[:, None], bends[:, None], np.zeros(1))
        squares = _square_layer(inputs, np.sqrt(covariance.precisions / size)[:, None] * axes)
        networks.append(Layers([squares, last], ("square",)))
    return networks
