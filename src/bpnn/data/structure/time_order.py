"""When each row of a table was recorded, and whether that matters to a test.

Two things must hold for a table to be tested on its later rows. Its order must be one of time: it has dates, or its
inputs drift as those of a log do. And neighbours in time must share part of their target, or of a trial's error.
"""

import re
from dataclasses import replace
from itertools import pairwise
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.frame import as_numbers
from bpnn.data.structure.trial import MOST_COLUMNS, SHARED_ERROR, SIGNIFICANCE, Sample, ranks, standardised, trial_rows
from bpnn.data.tables.dates import MONTHS
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import find_columns

ROWS = "rows"  # as a choice of time: the order of the rows
NO_TIME = "none"
STRETCHES = 5  # that a trial holds out in turn
FEWEST_MOMENTS = 10  # so that a test of the last fifth holds two
FEWEST_ROWS = 20  # in which drift can show
MOST_UNDATED = 0.1  # of the rows
MOSTLY = 0.9
LEAST_CHANGE = 0.25  # the share of rows at which a drifting input takes a new value
MOST_BLOCKS = 25  # runs of one class or site, in a table that is sorted by those
COPY_ROWS = 1000  # the first ones, in which the past is looked for
LONGEST_COPIED_LAG = 50
PAST = (0, 1, 2, 3, 4, 6, 8, 16, 32, 64, 128)  # rows back, between which an input's past is averaged
TREND_DEGREE = 3
MOST_JUMP = 4  # the squared step from one lot to the next over that within a lot: twice as far
# An input's correlation with the row before. `benchmarks/structure.py` prints it for public tables, none of which is a
# log: their median input reaches 0.77, and their smoothest one without ties 0.82.
DRIFTING = 0.8
SURELY_DRIFTING = 0.9


class Moments(NamedTuple):
    days: Array  # since 1970; or any numbers that are in the order of time
    columns: list[str]  # that they come from. With none, they count the rows
    is_named: bool = False  # by the user. Then its one column is taken as it is

    def read_from(self, frame: pl.DataFrame) -> Array:
        """The `days` of other rows of the same table, if columns tell them."""
        if self.is_named:
            return as_numbers(frame[self.columns[0]])
        found = find_moments(pl.DataFrame([frame[name] for name in self.columns]))
        return found.days if found else np.full(frame.height, np.nan)

    @property
    def progress(self) -> Array:
        """For each row, the share of the rows that came earlier. Rows with no date count as the latest."""
        return np.searchsorted(np.sort(self.days), self.days) / len(self.days)


class _CalendarPart(NamedTuple):
    heading: str  # a pattern
    low: int
    high: int


_CALENDAR = (
    _CalendarPart("(?i:year|yr|yy|yyyy)|年份?", 1000, 3000),
    _CalendarPart("(?i:month|mo)|MM|月份?", 1, 12),
    _CalendarPart("(?i:day|dd|dy)|日", 1, 31),
    _CalendarPart("(?i:hour|hh|hr)|时", 0, 24),
    _CalendarPart("(?i:minute|mn)|mm|分", 0, 59),
)
TIME_HEADING = re.compile(
    r"(?i)(.*[\W_])?(t|time|date|year|quarter|month|week|day|hour|minute|period|step|cycle)s?([\W_].*)?|.*[年月周日天期].?"
)


def find_moments(frame: pl.DataFrame) -> Moments | None:
    """From a date and a time of day, or else from columns for the year, the month and so on."""
    return _of_dates(frame) or _of_calendar(frame)


def _of_dates(frame: pl.DataFrame) -> Moments | None:
    dates = [column for column in frame if column.dtype in (pl.Date, pl.Datetime)][:1]
    times = [column for column in frame if column.dtype == pl.Time][:1]
    days = [as_numbers(column) for column in dates] + [as_numbers(column) / 24 for column in times]
    if not days:
        return None
    return Moments(np.sum(days, axis=0), [column.name for column in dates + times])


def _of_calendar(frame: pl.DataFrame) -> Moments | None:
    found: list[pl.Series] = []
    for part in _CALENDAR:
        column = _find_part(frame, part)
        if column is None:
            break
        found.append(column)
    if not found:
        return None
    if len(found) == 1 and not found[0].is_unique().all():  # a year that many rows share is only an attribute
        return None
    parts = [np.full(frame.height, float(part.low)) for part in _CALENDAR]
    parts[: len(found)] = [column.to_numpy() for column in found]
    year, month, day, hour, minute = parts
    days = _first_days((year - 1970) * 12 + month - 1) + day - 1 + hour / 24 + minute / 1440
    return Moments(days, [column.name for column in found])


def _find_part(frame: pl.DataFrame, part: _CalendarPart) -> pl.Series | None:
    for column in frame:
        if not re.fullmatch(part.heading, column.name):
            continue
        numbers = _month_numbers(column) if column.dtype == pl.String else column
        if numbers.dtype.is_numeric() and numbers.count() and numbers.is_between(part.low, part.high).all():
            return numbers
    return None


def _month_numbers(names: pl.Series) -> pl.Series:
    short = names.str.to_lowercase().str.slice(0, 3)
    return short.replace_strict(MONTHS, range(1, 13), default=None, return_dtype=pl.Float64)


def _first_days(months: Array) -> Array:
    """The day on which each month begins, both counted from 1970."""
    days = np.nan_to_num(months).astype("i8").astype("M8[M]").astype("M8[D]").astype(float)
    return np.where(np.isnan(months), np.nan, days)


def named_time(frame: pl.DataFrame, choice: str, targets: list[str]) -> Moments | None:
    """The time that the user names: a column, `rows` or `none`."""
    if choice not in frame.columns and choice.casefold() in (ROWS, NO_TIME):
        return Moments(np.arange(frame.height, dtype=float), columns=[]) if choice.casefold() == ROWS else None
    column = frame[find_columns([choice], frame.columns)[0]]
    if column.name in targets:
        raise BpnnError(Message("structure.target_time", name=column.name))
    if column.dtype == pl.String:
        raise BpnnError(Message("structure.text_time", name=column.name))
    if column.null_count() > MOST_UNDATED * frame.height:
        raise BpnnError(Message("structure.sparse_time", name=column.name, count=column.null_count()))
    return Moments(as_numbers(column), [column.name], is_named=True)


def telling_dates(data: Dataset, frame: pl.DataFrame, rows: Array) -> Moments | None:
    """The frame's dates, if they are full and fine enough to split on, and matter. `data` holds those of its rows."""
    dates = find_moments(pl.DataFrame([column for column in frame if column.name not in data.names]))
    if dates is None and (name := next(filter(TIME_HEADING.fullmatch, panel_steps(data)), None)):
        dates = Moments(as_numbers(frame[name]), [name], is_named=True)
    if dates is None or np.isnan(dates.days).mean() > MOST_UNDATED or len(np.unique(dates.days)) < FEWEST_MOMENTS:
        return None
    sample = Sample.of(data)
    likeness = _likeness_to_past(sample, dates.days[rows][sample.rows], dates.columns)
    return dates if likeness.max() > SHARED_ERROR else None


def panel_steps(data: Dataset) -> list[str]:
    """The inputs that count up by ones within each of several series, as the days of a panel of shops do."""
    sample = Sample.of(data)
    return [
        sample.schema.names[index]
        for index in sample.schema.varying[:MOST_COLUMNS]
        if _counts_up(sample.raw[:, index]) and _series_in(sample, sample.raw[:, index])
    ]


def doubtful_step(data: Dataset) -> str | None:
    """One of those along which neighbours share most of their error. It may be time, or a setting that was swept."""
    sample = Sample.of(data)
    for name in panel_steps(data):
        _, of_errors = _likeness_to_past(sample, sample.raw[:, sample.schema.names.index(name)], [])
        if of_errors > 1 / 2:
            return name
    return None


def _counts_up(values: Array) -> bool:
    steps = np.diff(np.unique(values))
    return len(steps) + 1 >= FEWEST_MOMENTS and bool(np.mean(steps == 1) >= MOSTLY)


def _series_in(sample: Sample, times: Array) -> list[Array]:
    """As codes, the columns of labels or whole numbers that tell apart the rows of one moment, and last for many."""
    moments = np.unique(times, return_inverse=True)[1]
    if moments.max() + 1 >= MOSTLY * len(times):
        return []
    found = []
    for values in sample.raw.T[:MOST_COLUMNS]:
        codes = np.unique(values, return_inverse=True)[1]
        is_key = len(np.unique(codes * len(times) + moments)) == len(times)
        if is_key and not (values % 1).any() and FEWEST_MOMENTS * (codes.max() + 1) <= len(times):
            found.append(codes)
    return found


def row_order(data: Dataset) -> Literal["log", "unclear", "none"]:
    """Whether the rows are a log. It is unclear if neighbours share most of their error, but few inputs drift."""
    if len(data) < FEWEST_ROWS:
        return "none"
    spread = trial_rows(len(data), data.frame.width)
    is_unclear = False
    # Slow drift shows in a sample of a long table, and quick drift in its first rows.
    for rows in [spread] if len(spread) == len(data) else [spread, np.arange(len(spread))]:
        sample = Sample.of(data, rows)
        of_targets, of_errors = _likeness_to_past(sample, sample.rows, [])
        if max(of_targets, of_errors) > SHARED_ERROR and _inputs_drift(sample):
            return "log"
        is_unclear |= of_errors > 1 / 2 and not _is_sorted(sample.Y).any()
    return "unclear" if is_unclear else "none"


def lagged_copies(frame: pl.DataFrame, names: list[str], targets: list[str]) -> list[str]:
    """Those of the named columns that nearly always hold what a target held a fixed number of rows before."""
    head = frame.head(COPY_ROWS)
    pasts = [as_numbers(head[name]) for name in targets[:MOST_COLUMNS] if head[name].dtype.is_numeric()]
    numbers = [name for name in names if head[name].dtype.is_numeric()]
    if not numbers or len(head) < FEWEST_ROWS:
        return []
    X = head.select(pl.nth([head.get_column_index(name) for name in numbers])).cast(pl.Float64).to_numpy()
    is_copy = np.zeros(len(numbers), bool)
    for y in pasts:
        moves = np.flatnonzero(abs(np.diff(y)) > 0) + 1  # where it rests, anything that rests would match
        for lag in range(1, min(LONGEST_COPIED_LAG, len(y) // 2)):
            rows = moves[moves + lag < len(y)][:FEWEST_ROWS]
            is_copy |= np.count_nonzero(X[rows + lag] == y[rows, None], axis=0) >= FEWEST_ROWS - 1
    return [name for name, copies in zip(numbers, is_copy, strict=True) if copies]


def past_helps(data: Dataset) -> bool:
    """Whether the inputs' earlier values take away most of what a trial on the present ones leaves unexplained."""
    if data.labels is not None or len(data) < STRETCHES * FEWEST_ROWS or data.frame.width > MOST_COLUMNS:
        return False
    sample = Sample.of(data, np.arange(min(len(data), COPY_ROWS)))
    X = standardised(sample.raw[:, sample.schema.varying])
    if _likeness(sample.Y).max() < SHARED_ERROR or _is_sorted(sample.Y).any():
        return False
    totals = np.vstack([np.zeros(X.shape[1]), X.cumsum(axis=0)])
    rows = np.arange(len(X))
    means = [
        (totals[(rows - near).clip(0)] - totals[(rows - far).clip(0)]) / (far - near) for near, far in pairwise(PAST)
    ]
    stretches = rows * STRETCHES // len(rows)
    trials = [sample.trial, replace(sample.trial, terms=np.hstack([sample.trial.terms, *means]))]
    present, past = (np.square(trial.held_out(sample.Y, stretches)).mean(axis=0) for trial in trials)
    return bool((past < np.minimum(present, 1) / 2).any())


def runs_on(data: Dataset, groups: Array) -> bool:
    """Whether the rows pass from one group to the next without a jump, as lots in a log do, and patients do not."""
    sample = Sample.of(data, np.arange(len(trial_rows(len(data), data.frame.width))))
    steps = np.square(np.diff(ranks(np.hstack([sample.raw[:, sample.schema.numbers], sample.Y])), axis=0))
    is_boundary = np.diff(groups[sample.rows]) != 0
    if is_boundary.all() or not is_boundary.any():
        return True
    return bool(np.mean(steps[is_boundary].mean(axis=0) < MOST_JUMP * steps[~is_boundary].mean(axis=0)) >= 1 / 2)


def _likeness_to_past(sample: Sample, times: Array, clocks: list[str]) -> Array:
    """Two correlations with the row before, or 0 where chance explains them: of the targets, and of a trial's errors.

    In a panel, the row before is that of the same shop or machine. So each column that may name those is tried.
    """
    order = np.lexsort((np.random.default_rng(0).random(len(times)), times))  # ties tell nothing
    stretches = order.argsort() * STRETCHES // len(order)
    timeless = sample.trial.without([index for index, name in enumerate(sample.schema.names) if name in clocks])
    outcomes = np.hstack([sample.Y, timeless.held_out(sample.Y, stretches)])[order]
    labels = sample.raw[order][:, sample.schema.categories[:MOST_COLUMNS]].T.astype(np.intp)
    greatest = np.zeros(2)
    for series in [np.zeros(len(order), np.intp), *labels, *(codes[order] for codes in _series_in(sample, times))]:
        likeness, pairs = _likeness_in_series(outcomes, series)
        by_chance = NormalDist().inv_cdf(1 - SIGNIFICANCE) / np.sqrt(max(1, pairs))
        greatest = np.maximum(greatest, (likeness * (likeness > by_chance)).reshape(2, -1).max(axis=1))
    return greatest


def _likeness_in_series(values: Array, series: Array) -> tuple[Array, int]:
    """Each column's rank correlation with the series' row before, and how many such pairs of rows there are."""
    order = np.argsort(series, kind="stable")
    ranked, series = ranks(values[order]), series[order]
    sizes = np.maximum(np.bincount(series), 1)
    levels = np.column_stack([np.bincount(series, column) / sizes for column in ranked.T])
    return _likeness(ranked - levels[series]), int(np.sum(np.diff(series) == 0))


def _likeness(centred: Array) -> Array:
    rounding = 1e-9 * len(centred)  # so that a column with nothing left is like nothing
    return (centred[1:] * centred[:-1]).sum(axis=0) / (np.square(centred).sum(axis=0) + rounding)


def _inputs_drift(sample: Sample) -> bool:
    """Whether most inputs drift, or a fine-grained one surely does. Several machines may log a row in turn."""
    for step in {1, *(_cycle(sample.raw[:, index]) for index in sample.schema.categories)}:
        likeness, has_ties = input_drift(sample, slice(None, None, step))
        if len(likeness) and (np.median(likeness) > DRIFTING or (likeness[~has_ties] > SURELY_DRIFTING).any()):
            return True
    return False


def _cycle(labels: Array) -> int:
    """How many labels the column goes round, again and again; or 1."""
    count = len(np.unique(labels))
    return count if (labels[count:] == labels[:-count]).all() else 1


def input_drift(sample: Sample, rows: slice = slice(None)) -> tuple[Array, Array]:
    """For each input that is free to drift: its likeness to the row before, and whether it often stays the same.

    Sorting makes neighbours alike too. What it explains is taken out: a level for each block of one label, and a
    curve along each column that is sorted or swept.
    """
    columns = ranks(np.hstack([sample.raw[rows], sample.Y[rows]]))
    steps = np.sign(np.diff(columns, axis=0))
    changes = abs(steps).sum(axis=0)
    is_in_blocks = changes < min(MOST_BLOCKS, len(columns) / STRETCHES)
    is_sorted = _is_sorted(columns)
    # The factors of a design have few values, and keep them over long runs.
    is_free = (changes > LEAST_CHANGE * len(steps)) & ~is_sorted
    free = [
        index
        for index in sample.schema.varying
        if is_free[index] and len(np.unique(columns[:, index])) >= FEWEST_MOMENTS
    ]
    if len(columns) < FEWEST_ROWS or not free:
        return np.empty(0), np.empty(0, bool)
    blocks = np.append(0, steps[:, is_in_blocks].any(axis=1).cumsum())
    keys = columns[:, is_sorted & ~is_in_blocks][:, :TREND_DEGREE]
    terms = np.hstack([blocks[:, None] == np.unique(blocks), *(keys**power for power in range(1, TREND_DEGREE + 1))])
    unexplained = columns[:, free] - terms @ np.linalg.lstsq(terms, columns[:, free])[0]
    return _likeness(unexplained), changes[free] < MOSTLY * len(steps)


def _is_sorted(columns: Array) -> Array:
    """Marks those that mostly change in one direction, as sorted and swept ones do, or that come in one block."""
    steps = np.sign(np.diff(columns, axis=0))
    changes = abs(steps).sum(axis=0)
    return (abs(steps.sum(axis=0)) > (2 * MOSTLY - 1) * changes) | (changes <= 2)
