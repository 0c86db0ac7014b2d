"""Putting rows on an even grid in time, and continuing that grid."""

import datetime
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from bpnn.arrays import Array
from bpnn.data.tables.dates import DAY, HOUR
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed

ONE_DAY = np.timedelta64(1, "D")
ONE_MONTH = np.timedelta64(1, "M")
WEEK = 7 * DAY
EPOCH = np.datetime64("1970-01-01")
SECOND_DECIMALS = 6  # as fine as a count of days since 1970 can tell
TWO_WORKING_WEEKS = 10  # rows; only a longer series can show that it skips some days of the week
MINORITY = 0.1  # the share of rows or steps that may be out of line without changing how a table is read
LONGEST_GRID = 10**8  # steps; a limit on memory


class TimeUnit(Enum):
    """What a timeline counts."""

    NUMBER = auto()
    TIME_OF_DAY = auto()  # seconds, on no date
    SECOND = auto()
    BUSINESS_DAY = auto()
    MONTH = auto()
    YEAR = auto()


class Upcoming(NamedTuple):
    """The steps of a forecast, and their times. Where the clocks change, a step is left out or comes twice."""

    steps: Array
    times: list[str] | list[float]


@dataclass(frozen=True)
class Timeline:
    """Step k is at `start + k · step` units. Dates count from 1970, by the local clock.

    Attributes:
        month_ends: Whether a month is its last day.
        weekdays: Which of them are business days, from Monday on.
        zone: The name of the time zone, if the table has one.
    """

    unit: TimeUnit
    start: float = 0.0
    step: float = 1.0
    month_ends: bool = False
    weekdays: str = "1111111"
    zone: str | None = None

    def labels(self, steps: Array) -> list[str] | list[float]:
        """The times of these steps: numbers, or dates as ISO text no finer than they need to be."""
        ticks: Array = self.start + self.step * steps
        if self.unit is TimeUnit.NUMBER:
            decimals = max(9, 3 - int(np.log10(self.step)))  # more would show rounding
            numbers = np.round(ticks, decimals).tolist()
            return [int(number) if number.is_integer() else number for number in numbers]
        if self.unit is TimeUnit.TIME_OF_DAY:
            return [text.partition("T")[2] for text in self._moments(ticks).astype(str).tolist()]
        texts = [text.replace("T", " ") for text in self._dates(ticks).astype(str).tolist()]
        if self.zone and " " in texts[0]:
            zone = ZoneInfo(self.zone)
            return [self._written(on_the_clock(tick, zone)) for tick in ticks.tolist()]
        return texts

    def upcoming(self, now: int, horizon: int) -> Upcoming:
        """The `horizon` times from step `now` on. In a time zone, steps of up to an hour are those that will pass."""
        steps = now + np.arange(horizon)
        if not (self.zone and self.unit is TimeUnit.SECOND and 1 <= self.step <= HOUR and HOUR % self.step == 0):
            return Upcoming(steps, self.labels(steps))
        zone = ZoneInfo(self.zone)
        last = on_the_clock(self.start + self.step * (now - 1), zone).replace(fold=1).timestamp()
        moments = [datetime.datetime.fromtimestamp(last + self.step * count, zone) for count in range(1, horizon + 1)]
        ticks = np.array([moment.replace(tzinfo=datetime.UTC).timestamp() for moment in moments])
        steps = np.round((ticks - self.start) / self.step).astype(np.int64)
        return Upcoming(np.maximum(steps, now), [self._written(moment) for moment in moments])

    @property
    def year(self) -> float:
        """Its length in steps, if they are counted in days or seconds; otherwise 0."""
        units_a_day = {TimeUnit.SECOND: DAY, TimeUnit.BUSINESS_DAY: self.weekdays.count("1") / 7}
        return 365.25 * units_a_day.get(self.unit, 0) / self.step

    @property
    def week(self) -> int:
        """Its length in steps, if they are days; otherwise 0."""
        is_daily = self.unit is TimeUnit.BUSINESS_DAY or (self.unit is TimeUnit.SECOND and self.step == DAY)
        return self.weekdays.count("1") if is_daily else 0

    @property
    def seasons(self) -> list[int]:
        """The calendar's cycles, in steps."""
        cycles = {
            TimeUnit.TIME_OF_DAY: [DAY],
            TimeUnit.SECOND: [DAY, WEEK, 365 * DAY],
            TimeUnit.BUSINESS_DAY: [self.weekdays.count("1")],
            TimeUnit.MONTH: [12],
        }
        return self._in_steps(cycles.get(self.unit, []))

    @property
    def last_year(self) -> list[int]:
        """The steps back to this time last year, on the same weekday. Empty if the steps make no year."""
        years = {TimeUnit.SECOND: [52 * WEEK], TimeUnit.BUSINESS_DAY: [52 * self.week], TimeUnit.MONTH: [12]}
        return self._in_steps(years.get(self.unit, []))

    def _in_steps(self, cycles: list[int]) -> list[int]:
        return [round(cycle / self.step) for cycle in cycles if cycle >= 2 * self.step]

    def _written(self, moment: datetime.datetime) -> str:
        return moment.isoformat(" ", "seconds" if self.step >= 1 else "microseconds")

    def _dates(self, ticks: Array) -> Array:
        whole = ticks.round().astype(np.int64)
        if self.unit is TimeUnit.YEAR:
            return whole.astype("datetime64[Y]")
        if self.unit is TimeUnit.MONTH:
            months = whole.astype("datetime64[M]")
            return (months + ONE_MONTH).astype("datetime64[D]") - ONE_DAY if self.month_ends else months
        if self.unit is TimeUnit.BUSINESS_DAY:
            return np.busday_offset(EPOCH, whole, roll="forward", weekmask=self.weekdays)
        moments = self._moments(ticks)
        whole_days = self.step % DAY == 0 and self.start % DAY == 0
        return moments.astype("datetime64[D]") if whole_days else moments

    def _moments(self, seconds: Array) -> Array:
        """In whole seconds, unless a step is shorter."""
        if self.step >= 1:
            return seconds.round().astype("datetime64[s]")
        return (seconds * 10**SECOND_DECIMALS).round().astype("datetime64[us]")


def on_the_clock(seconds: float, zone: ZoneInfo) -> datetime.datetime:
    """The moment at which a zone's clocks first show so many seconds since 1970."""
    return datetime.datetime(1970, 1, 1, tzinfo=zone) + datetime.timedelta(seconds=seconds)


class Arrangement(NamedTuple):
    """Each row's step on a timeline, and what the user should know of how it got there."""

    steps: Array
    timeline: Timeline
    notes: list[Message]


def arrange(moments: Array, unit: TimeUnit, *, may_skip_weekdays: bool) -> Arrangement:
    """Fits an even grid to the rows' times: plain numbers, or else days. Rows may share a time."""
    distinct, places = np.unique(moments, return_inverse=True)
    if unit is TimeUnit.SECOND:
        ticks, timeline = _ticks(distinct, may_skip_weekdays)
    else:
        ticks = distinct if unit is TimeUnit.NUMBER else _seconds(distinct)
        timeline = Timeline(unit)
    distances = np.diff(ticks)
    step = _step(distances, timeline.unit)
    if not step or ticks[-1] - ticks[0] > LONGEST_GRID * step:
        raise BpnnError(Message("forecast.too_uneven"))
    strides = np.maximum(1, np.round(distances / step))
    steps = np.concatenate([[0], np.cumsum(strides)]).astype(np.int64)

    start = float(ticks[-1] - step * steps[-1])  # the grid meets the last row, from which the forecast goes on
    is_uneven = abs(start + step * steps - ticks).max() > step / 2
    notes = [Message("forecast.uneven")] if is_uneven else []
    return Arrangement(steps[places], replace(timeline, start=start, step=step), notes)


def _step(distances: Array, unit: TimeUnit) -> float:
    """The usual distance between rows, if they keep to it. Otherwise the longest step that fits them all.

    A row keeps to the usual step if it is off by less than a third, as a weekly one that a holiday delays.
    """
    usual = float(np.quantile(distances, 0.25, method="lower"))  # gaps lengthen some
    if unit is not TimeUnit.NUMBER:
        usual = round(usual, SECOND_DECIMALS)
    if (distances % 1).any() or distances.max() > 2**53:
        return usual
    strides = np.maximum(1, np.round(distances / usual))
    is_astray = 3 * abs(distances - strides * usual) >= usual
    common = int(np.gcd.reduce(distances.astype(np.int64)))
    are_dates = unit not in (TimeUnit.NUMBER, TimeUnit.TIME_OF_DAY) and (
        unit is not TimeUnit.SECOND or common % DAY == 0
    )
    if are_dates:
        return common if is_astray.any() else usual
    # A logger's clock jitters and restarts. That is no finer grid, unless many rows lie on it and some are neighbours.
    return common if is_astray.mean() > MINORITY and common == distances.min() else usual


def _seconds(days: Array) -> Array:
    """Whole ones, unless the rows come faster than that. Otherwise a fraction is jitter."""
    seconds = days * DAY
    return seconds.round(0 if np.median(np.diff(seconds)) >= 0.95 else SECOND_DECIMALS)


def _ticks(days: Array, may_skip_weekdays: bool) -> tuple[Array, Timeline]:
    """The dates in the coarsest unit that tells them all apart, and a timeline of that unit."""
    seconds = _seconds(days)
    dates = seconds.astype("datetime64[s]").astype("datetime64[D]")
    distances = np.diff(seconds)
    # The dates of monthly rows may wander a little. Rows that are four weeks apart are not monthly.
    if distances.min() >= 27 * DAY and np.median(distances) > 29 * DAY:
        months = dates.astype("datetime64[M]")
        ticks = months.astype(np.int64)
        if (ticks % 12 == 0).all():
            return ticks // 12, Timeline(TimeUnit.YEAR)
        ends_its_month = (dates + ONE_DAY).astype("datetime64[M]") != months
        return ticks, Timeline(TimeUnit.MONTH, month_ends=bool(ends_its_month.all()))
    has_weekday = np.isin(np.arange(7), (dates.astype(np.int64) + 3) % 7)  # 1970 began on a Thursday
    is_daily = distances.min() == DAY and np.mean(distances == DAY) >= 0.25
    if may_skip_weekdays and is_daily and len(dates) > TWO_WORKING_WEEKS and not has_weekday.all():
        weekdays = "".join(has_weekday.astype(int).astype(str))
        return np.busday_count(EPOCH, dates, weekdays), Timeline(TimeUnit.BUSINESS_DAY, weekdays=weekdays)
    return seconds, Timeline(TimeUnit.SECOND)


def period_bounds(days: Array, period: str) -> tuple[Array, Array]:
    """The day on which each moment's day, week or month begins, and that on which the next does."""
    dates = np.floor(days)
    if period == "day":
        return dates, dates + 1
    if period == "week":
        mondays = dates - (dates + 3) % 7
        return mondays, mondays + 7
    months = dates.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]")
    return months.astype("datetime64[D]").astype(float), (months + ONE_MONTH).astype("datetime64[D]").astype(float)


def arrange_by_period(starts: Array, period: str) -> Arrangement:
    """A step for each day, week or month. `starts` are the days on which the rows' periods begin."""
    if period == "month":
        ticks = starts.astype(np.int64).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
        timeline = Timeline(TimeUnit.MONTH, start=float(ticks.min()))
    else:
        ticks = starts * DAY
        timeline = Timeline(TimeUnit.SECOND, start=float(ticks.min()), step=DAY if period == "day" else WEEK)
    return Arrangement(((ticks - timeline.start) // timeline.step).astype(np.int64), timeline, [])


def name_gaps(missing: Array, timeline: Timeline) -> Message:
    """The times of the steps that are marked as missing, with each run of them as a range."""
    edges = np.flatnonzero(np.diff(missing, prepend=False, append=False))
    gaps: list[object] = []
    for start, end in edges.reshape(-1, 2):
        first, last = timeline.labels(np.array([start, end - 1]))
        gaps.append(first if first == last else Message("list.range", low=first, high=last))
    return listed(gaps)
