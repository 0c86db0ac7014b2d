"""Dividing rows. A group stays together, and each class is spread evenly."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple, Protocol, overload

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.messages import Message


class Split(NamedTuple):
    """The rows to train on, and the rows held out."""

    train: Array
    held: Array


class Splitter(Protocol):
    """As scikit-learn's `KFold`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[Array, Array]]: ...


FoldChoice = int | Splitter | Iterable[tuple[Array, Array]]


def _ranks(rows: int, labels: Array | None, groups: Array | None, seed: int) -> Array:
    """Numbers the groups in a random order that keeps each class together, and gives each row its group's number."""
    first_rows = membership = np.arange(rows)
    if groups is not None:
        _, first_rows, membership = np.unique(groups, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(first_rows))
    if labels is not None:
        order = order[np.argsort(labels[first_rows[order]], kind="stable")]
    return np.argsort(order)[membership]


def hold_out(rows: int, share: float, labels: Array | None, groups: Array | None, seed: int) -> Split:
    """Holds out that share of the groups. A class that would be held out whole stays in training."""
    ranks = _ranks(rows, labels, groups, seed)
    held = np.round((ranks + 1) * share) > np.round(ranks * share)
    if labels is not None:
        of_a_lost_class = ~np.isin(labels, labels[~held])
        held &= ~np.isin(ranks, ranks[of_a_lost_class])
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def make_folds(cv: FoldChoice, rows: int, labels: Array | None, groups: Array | None, seed: int) -> list[Split]:
    """From a number of folds, a scikit-learn splitter or a list of (train, held out) rows."""
    if not isinstance(cv, Integral):
        return _given_folds(cv, rows, labels, groups)
    if cv < 2:
        raise BpnnError(Message("split.too_few_folds", count=int(cv)))
    ranks = _ranks(rows, labels, groups, seed)
    count = min(int(cv), ranks.max() + 1)
    if count < 2:
        raise BpnnError(Message("split.one_group"))
    fold_of_row = ranks % count
    return [Split(np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)) for fold in range(count)]


def _given_folds(cv: Any, rows: int, labels: Array | None, groups: Array | None) -> list[Split]:
    everything = np.arange(rows)
    try:
        pairs = cv.split(np.zeros((rows, 1)), labels, groups) if hasattr(cv, "split") else cv
        folds = [Split(everything[train], everything[held]) for train, held in pairs]
    except (TypeError, IndexError, AttributeError) as error:
        raise BpnnError(Message("split.bad_cv", reason=str(error))) from None
    if not folds or not all(len(fold.train) and len(fold.held) for fold in folds):
        raise BpnnError(Message("split.empty_fold"))
    return folds


def folds_among(folds: list[Split], rows: Array) -> list[Split]:
    """The same folds for only these rows, which are numbered anew. Any that is left with an empty side goes."""
    narrowed = [Split(*(np.flatnonzero(np.isin(rows, side)) for side in fold)) for fold in folds]
    return [fold for fold in narrowed if len(fold.train) and len(fold.held)]


@overload
def joined(first: Array, second: Array | None) -> Array: ...
@overload
def joined(first: Array | None, second: Array | None) -> Array | None: ...
def joined(first: Array | None, second: Array | None) -> Array | None:
    """Groups in which rows that share either label stay together."""
    if first is None or second is None:
        return second if first is None else first
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # Each label is a node, and each row an edge between its two.
    starts = np.unique(first, return_inverse=True)[1]
    ends = np.unique(second, return_inverse=True)[1] + starts.max() + 1
    nodes = ends.max() + 1
    edges = coo_array((np.ones(len(starts)), (starts, ends)), (nodes, nodes))
    return connected_components(edges, directed=False)[1][starts]


def sample_rows(rows: int, most: int, seed: int = 0) -> Array:
    """All the rows, or a seeded sample of them in order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
