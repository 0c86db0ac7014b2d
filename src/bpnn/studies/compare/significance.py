"""Whether two methods' mean errors differ by more than noise."""

import numpy as np
from scipy.special import ndtr

from bpnn.arrays import Array

LEVEL = 0.05  # the chance of calling any difference real when none is
SMALLEST_P_SHOWN = 0.001
DRAWS = 20_000
MOST_DRAWN_UNITS = 500  # the sum of more is near enough to normal
# How far beyond its worst unit the winner might fail on the next. With equal mean errors, one method's heavy-tailed,
# 1 called them different up to 14% of the time, 2 up to 9% and 3 up to 4%. docs/compare.md has the method.
UNSEEN = 3


def paired_p_value(errors: Array, others: Array, units: Array, largest: float = np.inf) -> float:
    """Two-sided, for the same rows' errors by two methods. A unit's rows count as one.

    Flipping signs tests only whether the differences are symmetric, and a method that seldom fails, but then
    badly, wins most samples. So the lead must also survive a failure that the sample has not shown.
    `largest` is the worst error that a row can have.
    """
    places = np.unique(units, return_inverse=True)[1]
    winner, loser = sorted((np.bincount(places, errors), np.bincount(places, others)), key=np.sum)
    leads = loser - winner
    if not leads.any():
        return 1.0
    failure = min(UNSEEN * min(winner.max(), abs(leads).max()), largest * np.bincount(places).max())
    return max(sign_flip_p_value(leads), _reweighted_p_value(np.append(leads, -failure)))


def sign_flip_p_value(differences: Array) -> float:
    """Fisher's."""
    if len(differences) > MOST_DRAWN_UNITS:
        return float(2 * ndtr(-abs(differences.sum()) / np.linalg.norm(differences)))
    flipped = np.random.default_rng(0).integers(2, size=(DRAWS, len(differences)), dtype=bool)
    # Flipping moves the sum no nearer to 0 unless the flipped and the other units lean the same way.
    as_far = np.einsum("fu,u->f", flipped, differences) * np.einsum("fu,u->f", ~flipped, differences) <= 0
    return (1 + int(as_far.sum())) / (1 + DRAWS)


def _reweighted_p_value(leads: Array) -> float:
    """Twice the chance that random weights undo the lead (Gaffke 2005; Learned-Miller and Thomas 2019)."""
    by_size = leads[np.argsort(-abs(leads))]
    large, small = by_size[:MOST_DRAWN_UNITS], by_size[MOST_DRAWN_UNITS:]
    rng = np.random.default_rng(0)
    sums = np.einsum("du,u->d", rng.standard_exponential((DRAWS, len(large)), np.float32), large)
    sums += rng.normal(small.sum(), np.linalg.norm(small), DRAWS)
    return min(1.0, 2 * float(np.mean(sums <= 0)))


def can_tell(units: int, comparisons: int) -> bool:
    """Whether even a method that won on every unit could pass."""
    return comparisons * 2 * 0.5**units < LEVEL


def holm(p_values: list[float]) -> list[float]:
    """Raised to allow for their number (Holm 1979)."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(raised, 1)[np.argsort(order)].tolist()


def p_text(p_value: float) -> str:
    return f"< {SMALLEST_P_SHOWN}" if p_value < SMALLEST_P_SHOWN else f"{p_value:.3f}"
