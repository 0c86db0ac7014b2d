"""A table in partitions that stay where they are, a sample of it that fits on one machine, and scores over them all."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.cluster.connection import Lazy, compute, current_client, shared, task
from bpnn.data.dataset import CLASSIFICATION, REGRESSION, Dataset, Label, PerClass, class_totals, extreme_rows
from bpnn.data.frame import Frame
from bpnn.data.splits import sample_rows
from bpnn.engine import remote
from bpnn.errors import BpnnError
from bpnn.fitting.scores import confusion, defined, from_moments, moments, per_class, surprise
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import MOST_CLASSES
from bpnn.predictor.testing import Scores, TargetScores

SAMPLE_ROWS = 100_000
SAMPLE_CELLS = 2_000_000
FEWEST_SAMPLED_ROWS = 1000


@dataclass
class Partitions:
    """Each part is a repeatable task that gives a `Dataset`, so a lost worker's parts are made again."""

    parts: list[Lazy]
    rows: int
    class_totals: PerClass
    sample: Dataset

    def __len__(self) -> int:
        return self.rows


class _Census(NamedTuple):
    rows: int
    columns: int
    class_totals: PerClass
    extremes: Array  # the answers of the rows with each numeric target's lowest and highest value


def _census(data: Dataset) -> _Census:
    totals = class_totals(data)
    if len(totals) > MOST_CLASSES:
        raise BpnnError(Message("model.too_many_classes", name=data.names[0], count=len(totals), limit=MOST_CLASSES))
    return _Census(len(data), data.frame.width, totals, data.y[_extreme_rows(data)])


def _extreme_rows(data: Dataset) -> Array:
    if data.task != REGRESSION or not len(data):
        return np.empty(0, np.intp)
    return extreme_rows(data.y)


def _draw(data: Dataset, share: float, seed: int, with_extremes: bool) -> Dataset:
    rows = sample_rows(len(data), math.ceil(share * len(data)), seed)
    return data.take(np.union1d(rows, _extreme_rows(data)) if with_extremes else rows)


def _holders_of_extremes(censuses: list[_Census]) -> set[int]:
    """The partitions with each target's lowest and highest value. Its limits and its link must allow for those."""
    if not len(censuses[0].extremes):
        return set()
    per_census = len(censuses[0].extremes)
    return set((extreme_rows(np.vstack([census.extremes for census in censuses])) // per_census).tolist())


def _stack(parts: list[Dataset]) -> Dataset:
    """Each part numbers its labels in its own way, so they are joined as text."""
    first = parts[0]
    frame = Frame.of(pl.concat([part.frame.to_polars() for part in parts], how="vertical_relaxed"))
    return replace(
        first,
        frame=replace(frame, names=first.frame.names),
        y=np.concatenate([part.y for part in parts]),
        weights=None if first.weights is None else np.concatenate([part.weights for part in parts]),
        groups=None if first.groups is None else np.concatenate([part.groups for part in parts]),
    )


def survey(parts: list[Lazy], seed: int) -> Partitions:
    """Counts the rows and classes, then samples each partition in proportion, so that a sorted table does no harm."""
    if client := current_client():
        remote.check_workers(client)
    censuses = compute([task(_census, part) for part in parts])
    filled = [part for part, census in zip(parts, censuses, strict=True) if census.rows]
    if not filled:
        raise BpnnError(Message("cluster.no_rows"))
    rows = sum(census.rows for census in censuses)
    totals: Counter[Label] = Counter()
    for census in censuses:
        totals.update(census.class_totals)

    share = min(SAMPLE_ROWS, max(FEWEST_SAMPLED_ROWS, SAMPLE_CELLS // censuses[0].columns)) / rows
    holders = _holders_of_extremes([census for census in censuses if census.rows])
    sample = _stack(compute([task(_draw, part, share, seed + k, k in holders) for k, part in enumerate(filled)]))
    if totals:
        sample.classes = np.array(sorted(totals))
    return Partitions(filled, rows, dict(totals), sample)


class _ScoreSums(NamedTuple):
    weight: Array  # of the rows that count, for each target
    sums: Array  # each target's moments; or for classes the hits and the log loss
    confusion: Array


def _tally(data: Dataset, predictor: Predictor) -> _ScoreSums:
    targets = predictor.targets
    values = predictor.values_of(data.frame, 1)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    if targets.task != CLASSIFICATION:
        origins = targets.link.decode(np.zeros((1, targets.width)))[0]  # the same on every worker
        known = ~np.isnan(data.y).T
        sums = [moments(data.y[rows, k], values[rows, k], origins[k]) @ weights[rows] for k, rows in enumerate(known)]
        return _ScoreSums((known @ weights)[:, None], np.array(sums), np.empty(0))
    truth = targets.codes(data.y)
    chosen = targets.choose(values)
    by_row = np.array([truth == chosen, surprise(truth, values)])
    return _ScoreSums(weights.sum(), by_row @ weights, confusion(truth, chosen, len(targets.classes)))


def score_partitions(parts: list[Lazy], predictor: Predictor) -> Scores:
    """All but those of the ranking, such as the AUC, which are no sums."""
    targets = predictor.targets
    sent = shared(predictor)
    tallies = compute([task(_tally, part, sent) for part in parts])
    total = _ScoreSums(*(np.sum(field, axis=0) for field in zip(*tallies, strict=True)))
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
