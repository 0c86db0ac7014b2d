"""`Model.explain`: Shapley values of the raw inputs, in the prediction's own units.

A coalition marks the inputs that take a row's own values, and not those of a usual row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import comb
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Label
from bpnn.data.frame import Matrix, dense
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor
from bpnn.studies.explain.explanation import Explanation
from bpnn.studies.explain.rows import affordable_predictions, choose_outputs, representatives, usual_rows
from bpnn.threads import ThreadPool, cut

# From (coalitions, inputs) marks to their (coalitions, rows, outputs) worth, above that of the empty coalition.
Worth = Callable[[Array], Array]

MOST_INPUTS = 5000  # the time grows with their square
MOST_VALUES = 200_000_000  # 1.6 GB
BUDGETS = 5  # of an everyday study, since this one was asked for
MOST_PREDICTIONS = 4_000_000  # that are spent on more than the least accuracy
EXACT_PREMIUM = 4  # exact values may cost so many times what a sample would
MOST_ORDERS = 16  # for each usual row
FEWEST_USUAL_ROWS = 8
MOST_USUAL_ROWS = 64
USUAL_CELLS = 800  # so a wide table has fewer of them
MOST_GIVEN_ROWS = 2000
BLOCK_CELLS = 1 << 16  # of mixed rows at a time, so that a thousand rows keep several threads busy


def by_enumeration(worth: Worth, whole: Array, inputs: int) -> Array:
    """Exact values, (inputs, rows, outputs). `whole` is the worth of all inputs together."""
    coalitions = (np.arange(1, 2**inputs - 1)[:, None] >> np.arange(inputs)) % 2 == 1
    sizes = coalitions.sum(axis=1, keepdims=True)
    # The chance that, in a random order, an input comes right after a given set of so many others.
    chance = np.array([1 / (inputs * comb(inputs - 1, size)) for size in range(inputs)])
    weights = np.where(coalitions, chance[sizes - 1], -chance[sizes])
    return whole / inputs + np.einsum("ci,cro->iro", weights, worth(coalitions))


def along_order(worth: Worth, whole: Array, order: Array) -> Array:
    """What each input adds as they join in this order, and in its reverse (Mitchell et al. 2022).

    The gains along an order add up to `whole`. The mean of both is exact if inputs act only alone or in pairs.
    """
    places = np.argsort(order)
    return (_gains(worth, whole, places) + _gains(worth, whole, len(order) - 1 - places)) / 2


def _gains(worth: Worth, whole: Array, places: Array) -> Array:
    coalitions = places < np.arange(1, len(places))[:, None]
    return np.diff(worth(coalitions), axis=0, prepend=0, append=whole[None])[places]


def explain(
    predictor: Predictor, raw: Matrix, target: Label | None, background: Matrix | None, seed: int
) -> Explanation:
    """An input that is left out of a coalition takes its value from each row of the background in turn."""
    Settings(random_state=seed)  # refuses a bad seed
    outputs = choose_outputs(predictor.targets, target)
    columns = [output.column for output in outputs]
    _check_size(rows=raw.shape[0], inputs=raw.shape[1], outputs=len(outputs))
    rows = dense(raw)
    budget = min(BUDGETS * affordable_predictions(predictor), MOST_PREDICTIONS) / len(rows)
    usual, source = _background(predictor, background, budget)

    def predict(block: Array) -> Array:
        return predictor.values(block, n_jobs=1)[:, columns]

    game = _Game.within(budget, predict, usual, seed)
    pieces = -(-len(rows) * game.coalitions * max(rows.shape[1], len(columns)) // BLOCK_CELLS)
    predictions = predict(rows)
    with ThreadPool(None) as pool:
        parts = pool.map(lambda part: game.values(rows[part], predictions[part]), cut(len(rows), pieces))
        values = np.concatenate(list(parts))
    method = Message("explain.exact") if game.is_exact else Message("explain.sampled", orders=game.order_count)
    return Explanation(
        schema=predictor.schema,
        outputs=outputs,
        data=rows,
        contributions=values,
        base=game.usual_predictions.mean(axis=0),
        predicted=predictions,
        background=usual,
        exact=game.is_exact,
        notes=[source, method],
    )


def _check_size(rows: int, inputs: int, outputs: int) -> None:
    if not rows:
        raise BpnnError(Message("explain.no_rows"))
    if inputs > MOST_INPUTS:
        raise BpnnError(Message("explain.too_wide", inputs=inputs, limit=MOST_INPUTS))
    if rows * inputs * outputs > MOST_VALUES:
        raise BpnnError(Message("explain.too_many", count=rows * inputs * outputs, limit=MOST_VALUES))


def _background(predictor: Predictor, given: Matrix | None, budget: float) -> tuple[Array, Message]:
    """The usual rows, and where they come from. `budget` counts the predictions for each row that is explained."""
    inputs = len(predictor.schema.columns)
    count = int(np.clip(USUAL_CELLS // inputs, FEWEST_USUAL_ROWS, MOST_USUAL_ROWS))
    if given is None:
        drawn = usual_rows(predictor)
        if drawn is None:
            raise BpnnError(Message("explain.needs_background"))
        key = "explain.like_training" if predictor.support else "explain.across_ranges"
        return representatives(predictor, drawn, count), Message(key, count=count)
    total = given.shape[0]
    if not total:
        raise BpnnError(Message("explain.empty_background"))
    count = int(np.clip(budget / (2 * inputs), count, MOST_GIVEN_ROWS))
    if total <= count:
        return dense(given), Message("explain.given", count=total)
    return representatives(predictor, dense(given), count), Message("explain.thinned", count=count, total=total)


@dataclass
class _Game:
    predict: Callable[[Array], Array]
    usual: Array
    usual_predictions: Array
    orders: Array  # (usual rows, orders, inputs), which all explained rows share. With no orders, it enumerates

    @classmethod
    def within(cls, budget: float, predict: Callable[[Array], Array], usual: Array, seed: int) -> Self:
        """With about so many predictions for each row, but at least one order and its reverse for each usual row."""
        rows, inputs = usual.shape
        affordable = max(2 * inputs, int(budget / rows))
        count = 0 if 2**inputs <= EXACT_PREMIUM * affordable else min(affordable // (2 * inputs), MOST_ORDERS)
        orders = np.random.default_rng(seed).permuted(np.tile(np.arange(inputs), (rows, count, 1)), axis=2)
        return cls(predict, usual, predict(usual), orders)

    @property
    def is_exact(self) -> bool:
        return not self.orders.size

    @property
    def order_count(self) -> int:
        """With their reverses."""
        return 2 * self.orders.shape[0] * self.orders.shape[1]

    @property
    def coalitions(self) -> int:
        """How many are valued at a time."""
        inputs = self.usual.shape[1]
        return 2**inputs if self.is_exact else inputs

    def values(self, rows: Array, predictions: Array) -> Array:
        """(rows, inputs, outputs)."""
        inputs = rows.shape[1]
        total = np.zeros((inputs, *predictions.shape))
        for usual, base, orders in zip(self.usual, self.usual_predictions, self.orders, strict=True):
            worth = partial(self._worth, rows, usual, base)
            whole = predictions - base
            if self.is_exact:
                total += by_enumeration(worth, whole, inputs)
            for order in orders:
                total += along_order(worth, whole, order) / len(orders)
        return total.swapaxes(0, 1) / len(self.usual)

    def _worth(self, rows: Array, usual: Array, base: Array, coalitions: Array) -> Array:
        worth = np.empty((len(coalitions), len(rows), len(base)))
        step = max(1, BLOCK_CELLS // rows.size)
        for start in range(0, len(coalitions), step):
            mixed = np.where(coalitions[start : start + step, None], rows, usual)
            predicted = self.predict(mixed.reshape(-1, len(usual)))
            worth[start : start + step] = predicted.reshape(len(mixed), len(rows), -1) - base
        return worth
