"""Scores over all partitions, from sums that each one contributes."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.cluster.connection import Lazy, compute, shared, task
from bpnn.cluster.partitions import Partitions
from bpnn.data.dataset import CLASSIFICATION, Dataset
from bpnn.evaluation.scores import confusion, defined, from_moments, moments, per_class, surprise
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import Scores, TargetScores


class _Tally(NamedTuple):
    weight: Array  # of the rows that count, for each target
    sums: Array  # each target's moments; or for classes the hits and the log loss
    confusion: Array


def _tally(data: Dataset, predictor: Predictor) -> _Tally:
    targets = predictor.targets
    values = predictor.values_of(data.frame, 1)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    if targets.task != CLASSIFICATION:
        origins = targets.link.decode(np.zeros((1, targets.width)))[0]  # the same on every worker
        known = ~np.isnan(data.y).T
        sums = [moments(data.y[rows, k], values[rows, k], origins[k]) @ weights[rows] for k, rows in enumerate(known)]
        return _Tally((known @ weights)[:, None], np.array(sums), np.empty(0))
    truth = targets.codes(data.y)
    chosen = targets.choose(values)
    by_row = np.array([truth == chosen, surprise(truth, values)])
    return _Tally(weights.sum(), by_row @ weights, confusion(truth, chosen, len(targets.classes)))


def score_partitions(parts: list[Lazy], predictor: Predictor) -> Scores:
    """All but those of the ranking, such as the AUC, which are no sums."""
    targets = predictor.targets
    sent = shared(predictor)
    tallies = compute([task(_tally, part, sent) for part in parts])
    total = _Tally(*(np.sum(field, axis=0) for field in zip(*tallies, strict=True)))
    means = total.sums / total.weight
    if targets.task != CLASSIFICATION:
        return {target: _of_moments(means[k]) for k, target in enumerate(targets.names)}
    accuracy, log_loss = means.tolist()
    classes = per_class(total.confusion, targets.classes)
    f1 = float(np.mean([scores.f1 for scores in classes.values() if scores.f1 is not None]))
    return {targets.names[0]: TargetScores({"accuracy": accuracy, "f1": f1, "log_loss": log_loss}, classes=classes)}


def _of_moments(means: Array) -> TargetScores:
    return TargetScores({name: defined(float(value)) for name, value in from_moments(means).items()})


def with_exact_scores(of_sample: Scores, rows: Partitions, predictor: Predictor) -> Scores:
    """Exact where they are sums. The sample gives the rest, and intervals that are scaled to all the rows."""
    narrowing = math.sqrt(len(rows.sample) / len(rows))
    exact = score_partitions(rows.parts, predictor)
    return {target: _merged(rough, exact[target], narrowing) for target, rough in of_sample.items()}


def _merged(rough: TargetScores, exact: TargetScores, narrowing: float) -> TargetScores:
    values = rough.values | exact.values
    if rough.intervals is None:
        return replace(rough, values=values, classes=exact.classes)
    intervals = {}
    for name, (low, high) in rough.intervals.items():
        before = rough.values[name]
        after = values[name]
        if before is not None and after is not None:
            intervals[name] = (after + (low - before) * narrowing, after + (high - before) * narrowing)
    return replace(rough, values=values, intervals=intervals, classes=exact.classes)
