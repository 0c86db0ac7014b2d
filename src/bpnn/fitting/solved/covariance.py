"""How alike two rows' targets are: a sum of Gaussian bumps, a line and a quadratic, fitted by marginal likelihood.

This is the prior of a Gaussian process (Rasmussen and Williams 2006, chapter 5). Each term is also
a layer of units, which `units.py` builds.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array, squared_distances

LEVEL_VARIANCE = 10.0  # of the constant term, against 1 for the targets
LEAST_NOISE = 1e-10  # of the signal's variance, which keeps the matrix invertible
MOST_RANKED = 40  # inputs that can each have a width of their own
DECISIVE = 16  # a lead in −2 log marginal likelihood. Kass and Raftery (1995) call 10 very strong
MOST_STEPS = 60
LOG_LIMITS = (-20, 10)


@dataclass(frozen=True)
class Family:
    """The terms that a covariance may have."""

    sharpnesses: tuple[float, ...]  # of the bumps, relative to the broadest. Several make a rougher surface
    degree: int  # of the polynomial: 0, 1 or 2
    ranks_inputs: bool  # whether each input has a precision of its own
    dome: float = 0.0  # the variance of a curvature that all inputs share, as around an optimum. Not with ranks


class Covariance(NamedTuple):
    sharpnesses: tuple[float, ...]
    bump_variances: Array
    polynomial_variances: Array  # of the linear and then the quadratic term
    dome: float
    noise: float
    precisions: Array  # for each input, the inverse of its squared length scale
    cost: float = 0.0  # −2 log marginal likelihood, but for a constant

    def stretch(self, X: Array) -> Array:
        """The rows in coordinates in which the broadest bump is exp(−½ |u − u′|²)."""
        return X * np.sqrt(self.precisions)

    def bumps(self, distances: Array) -> list[Array]:
        """Each Gaussian term, for the squared distances between stretched rows."""
        heights = zip(self.bump_variances, self.sharpnesses, strict=True)
        return [variance * np.exp(-0.5 * sharpness * distances) for variance, sharpness in heights]

    def products(self, U: Array) -> Array:
        """Of stretched rows, scaled to about 1 for a row with itself."""
        return U @ U.T / self.precisions.sum()

    def polynomial(self, U: Array) -> Array:
        products = self.products(U)
        terms = (variance * products**power for power, variance in enumerate(self.polynomial_variances, 1))
        return sum(terms, self.fixed_terms(products))

    def fixed_terms(self, products: Array) -> Array:
        """The level and the dome, whose variances are not tuned."""
        return LEVEL_VARIANCE + self.dome * np.outer(products.diagonal(), products.diagonal())


def inverse_and_log_determinant(K: Array) -> tuple[Array, float]:
    """Of a covariance matrix. If rounding has left it indefinite, its diagonal is raised until it is not."""
    from scipy.linalg import lapack

    factor, failed = lapack.dpotrf(K.T, lower=True)  # the same matrix, in LAPACK's order
    lift = LEAST_NOISE * K.diagonal().max()
    while failed:
        factor, failed = lapack.dpotrf(K + lift * np.eye(len(K)), lower=True)
        lift *= 10
    log_determinant = 2 * float(np.log(factor.diagonal()).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    lower[np.diag_indices(len(K))] /= 2
    return lower.T + lower, log_determinant


def most_likely(family: Family, X: Array, Z: Array, weights: Array) -> Covariance:
    """The family's covariance under which the targets Z are likeliest. All their columns share it."""
    from scipy.optimize import minimize

    likelihood = _MarginalLikelihood(family, X, Z, weights)
    bounds = [LOG_LIMITS] * len(likelihood.start)
    options = {"maxiter": MOST_STEPS, "ftol": 1e-5}
    best = minimize(likelihood.cost, likelihood.start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return likelihood.covariance(best.x)._replace(cost=float(best.fun))


class _MarginalLikelihood:
    """A function of logarithms: of each term's variance, the noise, a common precision, and each input's own factor.

    A weak pull towards the start keeps a few rows from driving any of them to an extreme.
    """

    def __init__(self, family: Family, X: Array, Z: Array, weights: Array) -> None:
        self.family = family
        self.X = X
        self.Z = Z
        self.weights = weights
        bumps = len(family.sharpnesses)
        self.terms = bumps + family.degree
        factors = X.shape[1] if family.ranks_inputs else 0
        variances = [0.0, -2.0, -2.0][:bumps] + [-1.5, -1.5][: family.degree]
        self.start = np.array([*variances, -3.0, -np.log(X.shape[1]) - 0.5, *np.zeros(factors)])
        self.pull = np.array([*np.full(self.terms, 0.02), 0.005, 0.06, *np.full(factors, 0.15)])

    def covariance(self, logs: Array) -> Covariance:
        bumps = len(self.family.sharpnesses)
        variances, (noise, precision), factors = np.split(np.exp(logs), [self.terms, self.terms + 2])
        return Covariance(
            sharpnesses=self.family.sharpnesses,
            bump_variances=variances[:bumps],
            polynomial_variances=variances[bumps:],
            dome=self.family.dome,
            noise=noise + LEAST_NOISE * variances.sum(),
            precisions=precision * (factors if len(factors) else np.ones(self.X.shape[1])),
        )

    def cost(self, logs: Array) -> tuple[float, Array]:
        """zᵀK⁻¹z + log|K| and its gradient, which for any parameter is the sum of W ∘ ∂K, with W = K⁻¹ − K⁻¹zzᵀK⁻¹."""
        covariance = self.covariance(logs)
        U = covariance.stretch(self.X)
        distances = squared_distances(U, U)
        products = covariance.products(U)
        bumps = covariance.bumps(distances)
        powers = [variance * products**power for power, variance in enumerate(covariance.polynomial_variances, 1)]
        noise = covariance.noise / self.weights
        K = sum([*bumps, *powers], np.diag(noise) + covariance.fixed_terms(products))

        inverse, log_determinant = inverse_and_log_determinant(K)
        alphas = inverse @ self.Z
        outputs = self.Z.shape[1]
        W = outputs * inverse - alphas @ alphas.T
        by_input = self._precision_slopes(covariance, U, W, bumps, products)
        slopes = [*(np.vdot(W, term) for term in bumps + powers), W.diagonal() @ noise, by_input.sum()]
        if self.family.ranks_inputs:
            slopes += by_input.tolist()
        offsets = logs - self.start
        value = np.vdot(self.Z, alphas) + outputs * log_determinant + self.pull @ offsets**2
        return float(value), np.array(slopes) + 2 * self.pull * offsets

    @staticmethod
    def _precision_slopes(covariance: Covariance, U: Array, W: Array, bumps: list[Array], products: Array) -> Array:
        """With respect to the logarithm of each input's precision."""
        slopes = np.zeros(U.shape[1])
        if bumps:
            widths = zip(covariance.sharpnesses, bumps, strict=True)
            by_distance = W * sum(sharpness * bump for sharpness, bump in widths)
            slopes += (U * (by_distance @ U)).sum(axis=0) - by_distance.sum(axis=1) @ np.square(U)
        if len(covariance.polynomial_variances):
            terms = enumerate(covariance.polynomial_variances, 1)
            by_product = W * sum(power * variance * products ** (power - 1) for power, variance in terms)
            own = (U * (by_product @ U)).sum(axis=0) - covariance.precisions * np.vdot(by_product, products)
            slopes += own / covariance.precisions.sum()
        return slopes
