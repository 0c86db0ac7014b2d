"""A plant's log: what tells its time, the order of its rows, and the runs in which they follow at even steps."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.frame import as_numbers
from bpnn.data.structure.time_order import TIME_HEADING, Moments, find_moments, named_time
from bpnn.errors import BpnnError
from bpnn.messages import Message

JITTER = 0.4  # of the usual step. A step that lacks a row is off by 1, and a month by a tenth
MOST_UNEVEN = 0.1  # of the steps


class Runs(NamedTuple):
    order: Array  # the table's rows, by group and then by time
    spans: Array  # each run's start and end, in that order
    step: float | None  # the usual one, if columns tell the time


@dataclass(frozen=True)
class Clock:
    """How a log is put in order. New logs are read alike, as far as they have the columns."""

    columns: list[str]  # that tell the time. With none, the rows are in order
    group: str | None
    step: float | None = None  # of the training log

    @classmethod
    def of(cls, frame: pl.DataFrame, targets: list[str], time: str | None, group: str | None) -> Self:
        if time:
            moments = named_time(frame, time, targets)
        else:
            others = frame.drop(*targets, *filter(None, [group]))
            moments = find_moments(others) or _counted_time(others)
        return cls(moments.columns if moments else [], group)

    def runs(self, frame: pl.DataFrame) -> Runs:
        groups = np.zeros(frame.height, np.intp)
        if self.group in frame.columns:
            names = frame[str(self.group)].cast(pl.String).fill_null("").to_numpy()
            _, firsts, codes = np.unique(names, return_index=True, return_inverse=True)
            groups = firsts[codes]
        times = self._times(frame)
        order = np.lexsort((np.arange(frame.height) if times is None else times, groups))
        is_break = np.diff(groups[order]) != 0
        step = None
        if times is not None and not is_break.all():
            steps = np.diff(times[order])
            step = self._usual_step(steps[~is_break])
            is_break |= steps > (1 + JITTER) * step
        ends = np.append(np.flatnonzero(is_break) + 1, frame.height)
        return Runs(order, np.column_stack([[0, *ends[:-1]], ends]), step)

    def _times(self, frame: pl.DataFrame) -> Array | None:
        if not self.columns or not set(self.columns) <= set(frame.columns):
            return None
        times = Moments(np.empty(0), self.columns, is_named=len(self.columns) == 1).read_from(frame)
        if np.isnan(times).any():
            raise BpnnError(Message("dynamic.no_time", names=self.columns, row=int(np.isnan(times).argmax()) + 1))
        return times

    def _usual_step(self, steps: Array) -> float:
        if not steps.all():
            raise BpnnError(Message("dynamic.repeated_times", names=self.columns))
        step = float(np.median(steps))
        if (uneven := np.mean(abs(steps / step - 1) > JITTER)) > MOST_UNEVEN:
            raise BpnnError(Message("dynamic.uneven", names=self.columns, share=float(uneven)))
        if self.step and abs(step / self.step - 1) > MOST_UNEVEN:
            raise BpnnError(Message("dynamic.other_step", names=self.columns, ratio=step / self.step))
        return step


def _counted_time(frame: pl.DataFrame) -> Moments | None:
    """Numbers that are headed as a time, and that move the same way from nearly every row to the next."""
    for column in frame:
        if column.dtype.is_numeric() and TIME_HEADING.fullmatch(column.name):
            times = as_numbers(column)
            if abs(np.sign(np.nan_to_num(np.diff(times))).sum()) > (1 - 2 * MOST_UNEVEN) * (len(times) - 1):
                return Moments(times, [column.name], is_named=True)
    return None
