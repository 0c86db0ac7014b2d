"""Which columns of a table tell the time, and what they say."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.frame import collected
from bpnn.data.structure.time_order import find_moments
from bpnn.data.tables.labels import is_id_name
from bpnn.data.tables.reading import TableSource
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import find_columns
from bpnn.studies.forecast.timeline import DAY, EPOCH, Timeline, Unit

STEADY_SHARE = 0.9  # of a counter's steps
STEP_ROUNDING = 0.02  # as when twelfths are written with three decimals
HOUR = 3600  # seconds
# Clocks change at night, in spring and autumn.
CHANGE_HOURS = (23, 0, 1, 2, 3)
CHANGE_MONTHS = (3, 4, 9, 10, 11)

CLOCK_NAME = re.compile(r"(?i)t|ds|time|step|period|week|day|month|quarter|hour|year|时间|年份?|月份?|季度|周")
_HOUR_NAME = re.compile(r"(?i)hour|hr|小?时")
_OFFSET = r"(?i):\d\d(?:\.\d+)? ?(z|utc|[-+]\d\d(?::?\d\d)?)$"


class Clock(NamedTuple):
    """The rows' times, and the columns that give them. With no columns, the rows are in order."""

    moments: Array  # plain numbers, or else days
    unit: Unit  # NUMBER, TIME_OF_DAY, or SECOND for dates
    columns: list[str]

    @property
    def label(self) -> str | Message:
        if len(self.columns) == 1:
            return self.columns[0]
        return Message("forecast.time") if self.columns else Message("forecast.step")


def find_clock(frame: pl.DataFrame, targets: list[str], time: str | None, *, may_repeat: bool) -> Clock:
    """Dates may always repeat. A number such as `year` does so only in a table of several series."""
    names = find_columns([time], frame.columns) if time else [name for name in frame.columns if name not in targets]
    if names and names[0] in targets:
        raise BpnnError(Message("forecast.time_is_target", name=names[0]))
    columns = [frame[name] for name in names]
    if found := find_moments(pl.DataFrame(columns)):
        if all(frame[name].dtype == pl.Time for name in found.columns):
            return Clock(found.days, Unit.TIME_OF_DAY, found.columns)
        return _with_hours(Clock(found.days, Unit.SECOND, found.columns), columns)
    numbers = [column for column in columns if column.dtype.is_numeric()]
    named = [column for column in numbers if time or _looks_like_a_clock(column, may_repeat)]
    if clocks := named or [column for column in numbers if _counts_steadily(column)]:
        return Clock(clocks[0].cast(pl.Float64).to_numpy(), Unit.NUMBER, [clocks[0].name])
    if time:
        raise BpnnError(Message("forecast.not_a_time", name=time))
    return Clock(np.empty(0), Unit.NUMBER, [])


def _with_hours(clock: Clock, columns: list[pl.Series]) -> Clock:
    """Whole days may have their hours in a column beside them."""
    if np.nansum(clock.moments % 1):
        return clock
    for column in columns:
        is_hour = _HOUR_NAME.fullmatch(column.name) and column.dtype.is_numeric() and column.is_between(0, 24).all()
        if is_hour and column.name not in clock.columns and len(np.unique(clock.moments)) < len(column):
            return Clock(clock.moments + column.to_numpy() / 24, clock.unit, [*clock.columns, column.name])
    return clock


def _looks_like_a_clock(column: pl.Series, may_repeat: bool) -> bool:
    return bool(CLOCK_NAME.fullmatch(column.name)) and (may_repeat or column.drop_nulls().is_unique().all())


def _counts_steadily(column: pl.Series) -> bool:
    """Whether it rises by one step from row to row, but for a few rows that are lost. An id tells no time."""
    steps = np.diff(column.cast(pl.Float64).to_numpy())
    if is_id_name(column.name) or not (len(steps) and (steps > 0).all()):
        return False
    return bool(np.isclose(steps, steps.min(), rtol=STEP_ROUNDING, atol=0).mean() >= STEADY_SHARE)


def past_midnight(times: Array) -> Array:
    """Times of day in a log's own order, with a day added whenever they start again."""
    falls = np.diff(pl.Series(times, nan_to_null=True).forward_fill().to_numpy(), prepend=0) < 0
    is_a_log = 3 * falls.sum() <= len(times)
    return times + np.cumsum(falls) if is_a_log else times


def repeated_by_clocks(clock: Clock, repeated: Array) -> Array:
    """Which of these repeated moments a change of the clocks may have brought round again."""
    steps = np.diff(np.unique(clock.moments[~np.isnan(clock.moments)]))
    if clock.unit is not Unit.SECOND or not steps.size or round(np.median(steps) * DAY) > HOUR:
        return np.zeros(len(repeated), bool)
    return _are_changing_hours(np.round(repeated * DAY))


def skipped_by_clocks(timeline: Timeline, missing: Array) -> Array:
    """Those of these missing steps that a change of the clocks may have skipped."""
    if timeline.unit is not Unit.SECOND or timeline.step > HOUR:
        return missing[:0]
    return missing[_are_changing_hours(timeline.start + timeline.step * missing)]


def _are_changing_hours(seconds: Array) -> Array:
    hours = (seconds // HOUR).astype(np.int64)
    months = (EPOCH + hours // 24).astype("datetime64[M]").astype(np.int64)
    months_of_hours = months[np.unique(hours, return_index=True)[1]]
    busy_months = months_of_hours[1:][np.diff(months_of_hours) == 0]  # the clocks change in just one hour of a month
    return np.isin(hours % 24, CHANGE_HOURS) & np.isin(months % 12 + 1, CHANGE_MONTHS) & ~np.isin(months, busy_months)


def offset_of(cell: object) -> str:
    """The offset from UTC with which a written time ends, as in +01:00. Empty if it has none."""
    found = re.search(_OFFSET, str(cell).strip())
    if not found:
        return ""
    digits = found[1].replace(":", "").ljust(5, "0") if found[1][0] in "+-" else "+0000"
    return f"{digits[:3]}:{digits[3:]}"


def with_zones_written_out(table: TableSource) -> TableSource:
    """A frame's times with a zone, as text like a file's. People keep to the local clock, so a forecast does too."""
    table = collected(table)
    if isinstance(table, pl.DataFrame):
        return table.with_columns(pl.selectors.datetime(time_zone="*").dt.to_string("iso"))
    if hasattr(table, "select_dtypes"):
        return table.astype(dict.fromkeys(table.select_dtypes("datetimetz"), "string"))
    return table
