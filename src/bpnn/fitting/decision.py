"""Setting a classifier's decision, from its training rows alone."""

from dataclasses import replace

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import CLASSIFICATION, Dataset, Label, class_factors, class_totals
from bpnn.data.frame import label
from bpnn.data.splits import sample_rows
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import HeldOut
from bpnn.fitting.settings import AUTO, Settings
from bpnn.messages import Message
from bpnn.names import place_of
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Decision, Targets

RARE = 0.2  # of the commonest class's rows
EVEN = 2 / 3  # likewise. Of two classes as even as 40 and 60%, the second is the positive one, as 1 is beside 0
SURE_LIFT = 1.5  # times the class's share: a probability that stands out
FLAGS_A_CASE = 2  # that a model raises if hardly any probability does
FLAT = 1.02  # times the median: probabilities below this do not even rank the rows
MOST_ROWS = 20_000


def check_decision(data: Dataset, settings: Settings) -> None:
    """Refuses, before any training, what these rows cannot use."""
    if not settings.sets_threshold and settings.positive is None:
        return
    classes = data.with_classes().classes
    count = 0 if classes is None else len(classes)
    if settings.sets_threshold and count != 2:
        raise BpnnError(Message("decision.needs_two_classes", name=data.names[0]))
    if settings.positive is None:
        return
    if classes is None:
        raise BpnnError(Message("decision.needs_classes", name=data.names[0]))
    place_of(label(settings.positive), [label(value) for value in classes.tolist()], "class")


def with_decision(predictor: Predictor, data: Dataset, settings: Settings, held: HeldOut | None = None) -> Predictor:
    """`data` are its training rows, without any class weights. `held` are those that it was calibrated on."""
    if data.task != CLASSIFICATION:
        return predictor
    targets = replace(predictor.targets, decision=_decision(predictor, data, settings, held))
    return replace(predictor, targets=targets)


def _decision(predictor: Predictor, data: Dataset, settings: Settings, held: HeldOut | None) -> Decision | None:
    targets = predictor.targets
    totals = class_totals(data)
    sizes = np.array([totals.get(value, 0.0) for value in targets.classes])
    positive = _positive_class(sizes, targets, settings)
    if positive is None:
        return None
    if settings.cost is not None:
        odds = _weighted_odds(targets.classes[positive], data, settings) / settings.cost
        return Decision(positive, odds / (1 + odds), "cost", float(settings.cost))
    if settings.sets_threshold and settings.threshold is not None:
        return Decision(positive, float(settings.threshold), "given")
    # Class weights have moved the decision already.
    is_left_to_us = settings.threshold == AUTO and settings.class_weight is None
    if not (is_left_to_us and len(sizes) == 2 and 0 < sizes[positive] < RARE * sizes.max()):
        return Decision(positive)
    sample = data.take(sample_rows(len(data), MOST_ROWS))
    chances = predictor.values_of(sample.frame, settings.n_jobs)[:, positive]
    lowest = lowest_threshold(chances, share=sizes[positive] / sizes.sum())
    # The best threshold is half of the best F1 (Lipton et al. 2014).
    threshold = max(lowest, _likely_f1(chances, held, targets, positive) / 2)
    return Decision(positive, float(f"{threshold:.3g}"), "f1")


def _likely_f1(chances: Array, held: HeldOut | None, targets: Targets, positive: int) -> float:
    """The lower of two estimates that both err high.

    The probabilities can stand in for the labels, but a model is too sure of rows that it learned. Held-out
    rows have real labels, but so few cases that the best cut through them is partly luck.
    """
    promised = best_f1(chances, outcomes=chances)
    if held is None:
        return promised
    outcomes = targets.decode(held.Y)[:, positive]
    if not outcomes.any():
        return promised
    return min(promised, best_f1(targets.decode(held.outputs)[:, positive], outcomes))


def _positive_class(sizes: Array, targets: Targets, settings: Settings) -> int | None:
    """None if no class is rare, and the user has not asked for a decision."""
    if settings.positive is not None:
        return targets.column_of(settings.positive)
    if targets.decision:  # of a network that trains on, perhaps with a batch in other proportions
        return targets.decision.positive
    rarest = int(np.where(sizes > 0, sizes, np.inf).argmin())
    balance = sizes[rarest] / sizes.max()
    if settings.sets_threshold:
        return rarest if balance < EVEN else 1
    return rarest if balance < RARE else None


def _weighted_odds(positive: Label, data: Dataset, settings: Settings) -> float:
    """The factor by which class weights have multiplied the positive class's odds."""
    if settings.class_weight is None:
        return 1.0
    factors = class_factors(settings.class_weight, data, class_totals(data))
    if len(factors) < 2 or not all(factors.values()):  # only one class was learned
        return 1.0
    (other,) = factors.keys() - {positive}
    return factors[positive] / factors[other]


def lowest_threshold(chances: Array, share: float) -> float:
    """For a model that knows little, the best F1 comes from flagging every row. It flags only its likeliest ones."""
    of_likeliest = float(np.quantile(chances, 1 - FLAGS_A_CASE * share))
    if of_likeliest < FLAT * np.median(chances):
        return SURE_LIFT * max(share, of_likeliest)
    return min(SURE_LIFT * share, of_likeliest)


def best_f1(chances: Array, outcomes: Array) -> float:
    """Over all thresholds. An outcome is 1 for a case and 0 for none, or else the probability of one."""
    hits = np.cumsum(outcomes[np.argsort(-chances)], dtype=float)
    flagged = np.arange(1, len(chances) + 1)
    return float(np.max(2 * hits / (flagged + hits[-1])))
