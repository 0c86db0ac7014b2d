"""A view of the numbers, completed by what every view shares: calendar cycles, flags for gaps, and labels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from bpnn.arrays import Array, known_mean
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import Split
from bpnn.errors import BpnnError
from bpnn.fitting.inputs import labels
from bpnn.messages import Message
from bpnn.predictor.features import Curved, Features, Lookup, Numbers, Scaled

PERIODS = (365.25, 7.0, 1.0)  # days
STEPS_A_PERIOD = 3  # the fewest at which a cycle shows


class Encoded(NamedTuple):
    features: Features
    X: Array  # their values for the training rows


def count_features(schema: Schema) -> int:
    """Roughly how many inputs a network will have, without ramps."""
    return sum(min(labels.MOST_UNITS, len(column.levels)) or 1 for column in schema.columns)


def encode_inputs(
    schema: Schema,
    raw: Matrix,
    numbers: list[Scaled],
    curved: Sequence[Curved] = (),
    *,
    Y: Array,
    folds: list[Split],
    dtype: DTypeLike,
) -> Encoded:
    """`Y` and `folds` serve columns of many labels. A training row's mean targets come from the other folds."""
    levels = {index: len(schema.columns[index].levels) for index in schema.categories}
    codes = {index: raw[:, index].astype(np.intp) for index in levels}
    crowded = [index for index in levels if levels[index] > labels.MOST_UNITS]
    if crowded:
        Y = labels.main_outputs(np.where(np.isnan(Y), known_mean(Y, axis=0), Y).astype(Y.dtype))
    units = [Lookup(index, labels.one_hot_table(codes[index], levels[index])) for index in levels]
    means = [Lookup(index, labels.mean_target_table(codes[index], levels[index], Y)) for index in crowded]
    gaps = [index for index in schema.numbers if schema.columns[index].has_gaps and not schema.columns[index].is_empty]

    features = Features(Numbers.of(numbers), [*curved, *_cycles(schema, raw)], np.array(gaps, np.int64), units + means)
    if not features.width:  # nothing varies, and the network learns the mean
        features = Features.nothing(schema)
    X = features.of_all(raw, dtype)
    if not np.isfinite([X.min(), X.max()]).all():
        raise BpnnError(Message("fit.input_too_large", dtype=str(np.dtype(dtype))))
    if crowded:  # their means are the last features
        held_out = np.hstack([labels.held_out_mean_targets(codes[index], levels[index], Y, folds) for index in crowded])
        X[:, -held_out.shape[1] :] = held_out
    return Encoded(features, X)


def _cycles(schema: Schema, raw: Matrix) -> list[Curved]:
    """A sine and a cosine for each period of each date."""
    angles = []
    for index, column in enumerate(schema.columns):
        if column.kind != "date":
            continue
        for period in _periods(dense(raw[:, index : index + 1])[:, 0]):
            frequency = 2 * math.pi / period
            angles += [Scaled(index, center=0, scale=frequency), Scaled(index, center=-period / 4, scale=frequency)]
    if not angles:
        return []
    return [Curved("sin", Numbers.of(angles), gain=np.ones(len(angles)), shift=np.zeros(len(angles)))]


def _periods(days: Array) -> list[float]:
    """The calendar's cycles that the dates go round at least once, at steps fine enough to show them."""
    days = np.unique(days[~np.isnan(days)])
    if len(days) <= 2:
        return []
    shortest = STEPS_A_PERIOD * np.median(np.diff(days))
    return [period for period in PERIODS if shortest <= period < np.ptp(days)]
