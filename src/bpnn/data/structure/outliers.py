"""Cells that look like mistakes, such as a lost decimal point. Squared error would let one drown all the other rows.

A cell is far if its held-out residual leaps beyond all the ordinary ones. Far rows whose inputs are alike bear each
other out, and are taken to be real.
"""

from dataclasses import replace
from math import comb
from typing import Literal, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset, measured_together
from bpnn.data.frame import Frame, blocks, dense
from bpnn.data.structure.trial import Sample, Trial, ranks, trial_rows

FEWEST_ROWS = 12  # with fewer, nothing is plain
# What happens more often than this is part of what is to be learned. A code such as 999 counts once.
MOST_SHARE = 0.02
MOST_VALUES = (2, 8)  # the least and the most that this share comes to
MOST_CODED = 0.1  # of the rows
# A leap is a ratio to the next largest size. `benchmarks/structure.py` counts the false alarms that these give.
LEAST_LEAP = 3
GROSS_LEAP = 5  # of a target's distance from its median
LEAST_LEAP_OF_INPUT = 8  # which has no residual, only its distance from the median
TAIL_LEAPS = 5  # times the tail's index. A Pareto tail leaps so far in e⁻⁵ of tables, which is under 1%
SURE_LEAP = 6  # whatever the tail
TAIL_ROWS = 20
# Smaller residuals count as this share of the target's spread, so that none leaps beyond them: at least what does no
# harm, and on few rows what a trial may simply get wrong.
HARMLESS = 0.03
UNSURE_ROWS = 12  # on so many, that is the whole spread
PEAK_SHARE = 0.05  # of the rows: those with the highest predictions, or the lowest
ROUNDS = 4
ALIKE = 0.05  # the chance below which two far rows are too near each other by accident. More must do better
MOST_TELLING = 3  # inputs that together may set them apart

Kind = Literal["target", "input", "real"]  # a real one is a far target that other rows bear out


class Outlier(NamedTuple):
    row: int
    column: str
    kind: Kind
    set_apart_by: tuple[int, ...] = ()  # for a real one, the places of the inputs that it shares with those rows


def find_outliers(data: Dataset) -> list[Outlier]:
    if len(data) < FEWEST_ROWS:
        return []
    cells = far_inputs(data.frame)
    if data.task != REGRESSION:
        return sorted(cells)
    others = data.y.copy()
    others[[cell.row for cell in cells]] = np.nan
    # A far input with a far target is an extreme case that was really measured.
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    is_extreme = (abs(data.y - (low + high) / 2) > high - low).any(axis=1)
    return sorted([cell for cell in cells if not is_extreme[cell.row]] + _far_targets(replace(data, y=others)))


def _beyond_a_leap(sizes: Array, values: Array, least_leap: float, tail_leaps: float = TAIL_LEAPS) -> Array:
    """The few places whose sizes leap beyond the others, by more than the others' own tail makes likely."""
    most_values = np.clip(MOST_SHARE * len(sizes), *MOST_VALUES)
    most_rows = int(max(most_values, MOST_CODED * len(sizes)))
    order = np.argsort(-sizes, kind="stable")
    logs = np.log(np.maximum(sizes[order], np.finfo(float).tiny))
    leaps = logs[:most_rows] - logs[1 : most_rows + 1]
    for count in np.flatnonzero(leaps > np.log(least_leap))[::-1] + 1:
        tail = logs[count : count + min(TAIL_ROWS, len(sizes) // 4)]
        if not sizes[order[count + len(tail) - 1]]:  # most are one value, so the rare others are the point
            continue
        tail_index = np.mean(tail[:-1] - tail[-1])  # Hill (1975)
        is_unlikely = leaps[count - 1] > min(tail_leaps * tail_index, np.log(SURE_LEAP))
        if is_unlikely and len(np.unique(values[order[:count]])) <= most_values:
            return order[:count]
    return order[:0]


def far_inputs(frame: Frame) -> list[Outlier]:
    """Cells that lie far beyond their column's other values. A value that many rows have is a level, and no mistake."""
    found = []
    for some in blocks(frame.width, len(frame)):
        for index, column in enumerate(dense(frame.values[:, some]).T, some.start):
            rows = np.flatnonzero(~np.isnan(column))
            if index in frame.levels or len(rows) < FEWEST_ROWS:
                continue
            values = column[rows]
            far = _beyond_a_leap(abs(values - np.median(values)), np.arange(len(rows)), LEAST_LEAP_OF_INPUT)
            found += [Outlier(row, frame.name_of(index), "input") for row in rows[far].tolist()]
    return found


def _far_targets(data: Dataset) -> list[Outlier]:
    found = []
    for known, targets in measured_together(data.y):
        if len(known) < FEWEST_ROWS:
            continue
        y = data.y[np.ix_(known, targets)]
        ends = np.argsort(y, axis=0)[np.r_[: MOST_VALUES[1] + 1, -MOST_VALUES[1] - 1 : 0]]
        tried = np.union1d(trial_rows(len(known), data.frame.width), ends)
        sample = Sample.of(replace(data, y=data.y[:, targets]), known[tried])
        trial = Trial.of(sample.schema, sample.raw, y[tried])
        for place, scales in enumerate(_residuals(trial, y[tried])):
            target, values = targets[place], y[tried, place]
            far = _far_values(values, scales, data.is_design)
            is_high = values[far] > np.median(values)
            real = _borne_out(sample, far[is_high]) | _borne_out(sample, far[~is_high])
            for row in far:
                is_code = np.count_nonzero(values[far] == values[row]) > 1
                rows = known[y[:, place] == values[row]] if is_code else known[tried[[row]]]
                kind: Kind = "real" if row in real else "target"
                found += [Outlier(one, data.names[target], kind, real.get(row, ())) for one in rows.tolist()]
    return list(set(found))


class _Residuals(NamedTuple):
    """Of one target on one scale."""

    sizes: Array
    predicted: Array


def _residuals(trial: Trial, y: Array) -> list[list[_Residuals]]:
    """For each target: on its own scale and, if it is positive, on that of its logarithm. The better fit is first."""
    is_positive = (y > 0).all(axis=0)
    scales = [[one] for one in _robust_residuals(trial, y)]
    for target, logged in zip(
        np.flatnonzero(is_positive), _robust_residuals(trial, np.log(y[:, is_positive])), strict=True
    ):
        suits_logs = np.median(logged.sizes * y[:, target]) < np.median(scales[target][0].sizes)
        scales[target].insert(0 if suits_logs else 1, logged)
    return scales


def _robust_residuals(trial: Trial, y: Array) -> list[_Residuals]:
    """Held out from a fit that far values cannot bend, since each round replaces those by their predictions."""
    predicted = np.median(y, axis=0)
    floor = max(HARMLESS, UNSURE_ROWS / len(y)) * np.ptp(np.quantile(y, [0.15, 0.85], axis=0), axis=0)
    for _ in range(ROUNDS):
        ordinary = np.where(_above_widest_gap(np.hypot(y - predicted, floor)), predicted, y)
        predicted = ordinary - trial.leave_one_out(ordinary)
    return list(map(_Residuals, np.where(floor > 0, np.hypot(y - predicted, floor), 0).T, predicted.T))


def _above_widest_gap(sizes: Array) -> Array:
    """In each column, marks those above the widest gap among the largest, if it is half way to a leap."""
    largest = -np.sort(-sizes, axis=0)[: int(max(MOST_VALUES[0], MOST_CODED * len(sizes))) + 1]
    gaps = largest[:-1] / np.maximum(largest[1:], np.finfo(float).tiny ** (1 / 2))
    lowest_above = np.take_along_axis(largest, gaps.argmax(axis=0)[None], axis=0)
    return (sizes >= lowest_above) & (gaps.max(axis=0) > np.sqrt(LEAST_LEAP))


def _far_values(values: Array, scales: list[_Residuals], is_design: bool) -> Array:
    """Those whose residuals leap. A gross value is far by itself, unless the better scale shows no gap.

    A lesser one may only be where the trial is weak: at the peak that the inputs lead up to, or in a design, where
    each run tells what no other can.
    """
    sizes, predicted = scales[0]
    deviations = values - np.median(values)
    candidates = [_beyond_a_leap(abs(deviations), values, GROSS_LEAP, tail_leaps=0)]
    if not is_design:
        is_expected = np.sign(deviations) * ranks(predicted[:, None])[:, 0] > 1 / 2 - PEAK_SHARE - 1 / len(values)
        leaps = [_beyond_a_leap(scale.sizes, values, LEAST_LEAP) for scale in scales]
        candidates += [far for far in leaps if not is_expected[far].all()]
    with_gap = [far for far in candidates if len(far) and sizes[far].min() > LEAST_LEAP * np.delete(sizes, far).max()]
    return max(with_gap, key=len, default=np.empty(0, np.intp))


def _borne_out(sample: Sample, far: Array) -> dict[int, tuple[int, ...]]:
    """Of far rows on one side, those that some inputs set apart, with these. One may be a mistake all the same."""
    if len(far) < 2:
        return {}
    all_but_one = [np.delete(far, place) for place in range(len(far)) if 2 < len(far) <= MOST_VALUES[1]]
    chance, inputs = _tightest_box(sample, far)
    rows = far
    for subset in all_but_one:
        chance_of_subset, inputs_of_subset = _tightest_box(sample, subset)
        if len(far) * chance_of_subset < chance:
            chance, inputs, rows = len(far) * chance_of_subset, inputs_of_subset, subset
    return dict.fromkeys(rows.tolist(), inputs) if chance < ALIKE ** min(len(rows) - 1, MOST_TELLING) else {}


def _tightest_box(sample: Sample, rows: Array) -> tuple[float, tuple[int, ...]]:
    """The few inputs in which these rows lie closest together or nearest an edge, and how often random rows do so."""
    raw, own, count = sample.raw, sample.raw[rows], len(rows)
    at_least, at_most = raw >= own.min(axis=0), raw <= own.max(axis=0)
    between = (at_least & at_most).mean(axis=0)
    at_edge = np.minimum(at_least.mean(axis=0), at_most.mean(axis=0))
    for index in sample.schema.categories:
        between[index], at_edge[index] = np.isin(raw[:, index], own[:, index]).mean(), 1
    by_input = 2 * np.minimum(count * between ** (count - 1), 2 * at_edge**count)
    by_input[np.isnan(own).any(axis=0)] = 1
    best = np.argsort(by_input, kind="stable")[:MOST_TELLING].tolist()
    chances = [comb(len(by_input), some) * by_input[index] ** some for some, index in enumerate(best, 1)]
    return len(best) * min(chances), tuple(best[: np.argmin(chances) + 1])
