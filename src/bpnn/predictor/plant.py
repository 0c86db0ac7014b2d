"""A dynamic model as plain data: networks that each run on their own past outputs, and whose outputs are averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.schema import Reading, Schema
from bpnn.data.structure.runs import Clock
from bpnn.engine.closed_loop import ClosedLoop, Loop, Narx
from bpnn.predictor.fitted_model import Origin


@dataclass
class Log:
    """Standardised rows in the order of time."""

    U: Array  # the inputs, with no gaps
    Y: Array  # the outputs, NaN where they were not measured
    runs: Array  # each one's start and end. No lag crosses from one to the next

    def __len__(self) -> int:
        return len(self.Y)

    @property
    def lengths(self) -> Array:
        return self.runs[:, 1] - self.runs[:, 0]

    @property
    def places(self) -> Array:
        """Of each row within its run, from 0."""
        return np.arange(len(self)) - np.repeat(self.runs[:, 0], self.lengths)

    def knowing(self, is_known: Array) -> Self:
        """With only the outputs of the marked rows."""
        return type(self)(self.U, np.where(is_known[:, None], self.Y, np.nan), self.runs)

    def parts(self, segments: Array) -> Self:
        """These stretches, each as a run of its own."""
        rows = np.concatenate([np.arange(start, end) for start, end in segments])
        ends = np.cumsum(segments[:, 1] - segments[:, 0])
        return type(self)(self.U[rows], self.Y[rows], np.column_stack([[0, *ends[:-1]], ends]))

    def window_means(self, Y: Array, taps: Array) -> Array:
        """(rows, taps), with these outputs. Before its first row, a run is taken to have stood still."""
        signals = np.hstack([self.U, Y])
        totals = np.vstack([np.zeros(signals.shape[1]), signals.cumsum(axis=0)])
        starts = np.repeat(self.runs[:, 0], self.lengths)
        rows = np.arange(len(self))
        means = np.empty((len(self), len(taps)))
        for index, (signal, first, last) in enumerate(taps):
            begin, end = np.maximum(rows - last, starts), np.maximum(rows - first + 1, starts)
            missing = last - first + 1 - (end - begin)
            means[:, index] = totals[end, signal] - totals[begin, signal] + missing * signals[starts, signal]
        return means / (taps[:, 2] - taps[:, 1] + 1)

    def loop(self, assumed: Array, taps: Array, limits: Array, mixing: Array | None = None) -> Loop:
        """`mixing` takes the taps' means and a 1 to a network's inputs and a 1. By default they are the same."""
        Z = np.column_stack([self.window_means(assumed, taps), np.ones(len(self))])
        is_fed_back = taps[:, 0] >= self.U.shape[1]
        feedback = (np.eye(len(taps) + 1) if mixing is None else mixing)[:-1][is_fed_back]
        own_taps = taps[is_fed_back] - [self.U.shape[1], 0, 0]
        return Loop(Z if mixing is None else Z @ mixing, assumed, own_taps, feedback, limits)


@dataclass
class PlantMember:
    taps: Array  # (signal, first lag, last lag): the network sees each window's mean. Inputs come before outputs
    net: Narx
    share: float

    def run(self, log: Log, limits: Array, ahead: int | None = None) -> Array:
        """It follows the log's outputs where it has any. With `ahead`, only up to so many rows before each row."""
        first_rows = np.nan_to_num(log.Y[log.runs[:, 0]])  # where nothing is known, the mean
        assumed = np.repeat(first_rows, log.lengths, axis=0)
        outputs = ClosedLoop(self.net, log.loop(assumed, self.taps, limits), log.Y, log.runs).outputs(follows=True)
        if ahead in (None, 1):
            return outputs
        known = np.where(np.isnan(log.Y), outputs, log.Y)
        starts = np.arange(len(log))[::-1]  # so that the run that has come furthest is the last to write each row
        ends = np.minimum(starts + ahead, np.repeat(log.runs[:, 1], log.lengths)[::-1])
        loop = log.loop(known, self.taps, limits)
        return ClosedLoop(self.net, loop, log.Y, np.column_stack([starts, ends])).outputs()


def run_members(members: list[PlantMember], log: Log, limits: Array, ahead: int | None = None) -> Array:
    return sum((member.share * member.run(log, limits, ahead) for member in members), np.zeros(log.Y.shape))


@dataclass
class Spread:
    """The error on held-out stretches, by how many rows have passed since an output was measured."""

    horizons: Array  # the last stands for a free run
    deviations: Array  # (horizons, outputs)
    independent: Array  # for each output, how many independent errors those rest on

    def half_widths(self, horizons: Array, coverage: float) -> Array:
        from scipy.special import stdtrit

        deviations = [np.interp(np.log(horizons), np.log(self.horizons), own) for own in self.deviations.T]
        return np.column_stack(deviations) * stdtrit(self.independent, (1 + coverage) / 2)


@dataclass
class Plant:
    schema: Schema  # the inputs
    targets: list[str]
    clock: Clock
    center: Array  # of the inputs, and then of the outputs
    scale: Array
    limits: Array  # (2, outputs), standardised. No run leaves them
    members: list[PlantMember]
    linear: list[PlantMember]  # the best model without hidden units, to judge by
    spread: Spread

    def in_units(self, outputs: Array) -> Array:
        count = len(self.targets)
        return outputs * self.scale[-count:] + self.center[-count:]

    def run(self, log: Log, ahead: int | None = None) -> Array:
        """In the user's units."""
        return self.in_units(run_members(self.members, log, self.limits, ahead))


@dataclass(frozen=True)
class RunScores:
    """Of one target, on rows that nothing was fitted or chosen on. Each RMSE is of a free run, but for `one_step`."""

    rows: int
    rmse: float
    r2: float | None
    linear_rmse: float
    linear_r2: float | None
    one_step_rmse: float
    coverage: float  # of the 90% intervals


@dataclass(repr=False)
class FittedPlant:
    """Everything that a dynamic model's file holds."""

    plant: Plant
    origin: Origin
    reading: Reading
    test: dict[str, RunScores]  # by target. Empty if it was not tested
