"""The teams' shares in the ensemble."""

import numpy as np

from bpnn.arrays import Array
from bpnn.fitting.ensemble.job import Entry, Job

CAUTION = 16  # rows' worth of pull towards sharing between equally good teams
SMALLEST_SHARE = 0.03
AVERAGING_GAIN = 0.95  # a held-out row is judged by one member, and a new row by them all
TUNING_COST = 2  # small until a team has tuned nearly as many numbers as there are rows


def shares_of(entries: list[Entry], job: Job) -> Array:
    rows = job.held_rows
    misses = [job.residuals(entry.outputs, rows) * _handicap(entry, job) for entry in entries]
    return blend(misses, job.relative_weights[rows])


def _handicap(entry: Entry, job: Job) -> float:
    """How a team's misses on new rows compare with its held-out ones."""
    if entry.tuned:
        return 1 + TUNING_COST * (entry.tuned / len(job)) ** 2
    return AVERAGING_GAIN if entry.team.uses_inputs else 1.0


def blend(misses: list[Array], weights: Array) -> Array:
    """Shares that add up to 1 and minimise the blend's squared miss.

    With G the products of the teams' misses, that is the least sᵀGs. Its solution is in proportion to
    the non-negative x with the least xᵀGx − 2 Σ x, which is a least-squares problem.
    """
    from scipy.optimize import nnls

    weighted = np.array(misses, np.float64) * np.sqrt(weights)[:, None]
    gram = np.einsum("aro,bro->ab", weighted, weighted)
    gram += np.diag(gram.diagonal() * CAUTION / len(weights) + 1e-30)
    gram /= gram.diagonal().min()
    teams = np.arange(len(gram))
    while True:
        factor = np.linalg.cholesky(gram[np.ix_(teams, teams)])
        pulls = nnls(factor.T, np.linalg.solve(factor, np.ones(len(teams))))[0]
        if pulls.min() >= SMALLEST_SHARE * pulls.sum():
            break
        teams = np.delete(teams, pulls.argmin())
    shares = np.zeros(len(gram))
    shares[teams] = pulls / pulls.sum()
    return shares
