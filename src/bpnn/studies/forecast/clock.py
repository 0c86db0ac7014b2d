"""Which columns of a table tell the time, and what they say. The time may also run across the headings."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.structure.time_order import ROWS, find_moments
from bpnn.data.tables.dates import DAY, HOUR, MONTHS, parse_dates
from bpnn.data.tables.header import unique_names
from bpnn.data.tables.hints import Style
from bpnn.data.tables.labels import is_id_name
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import find_columns
from bpnn.studies.forecast.timeline import MINORITY, Timeline, TimeUnit, on_the_clock

FEWEST_TIMES = 8  # with a value, for a forecast
CLOCK_NAME = re.compile(r"(?i)t|ds|time|step|period|week|day|month|quarter|hour|year|时间|年份?|月份?|季度|周")


class Clock(NamedTuple):
    """The rows' times, and the columns that give them. With no columns, the rows are in order."""

    moments: Array  # plain numbers, or else days by the local clock
    unit: TimeUnit  # NUMBER, TIME_OF_DAY, or SECOND for dates
    columns: list[str]
    zone: str | None = None

    @property
    def label(self) -> str | Message:
        if len(self.columns) == 1:
            return self.columns[0]
        return Message("forecast.time") if self.columns else Message("forecast.step")


def means_rows(time: str | None, frame: pl.DataFrame) -> bool:
    """Whether the user gave the order of the rows as the time."""
    return time is not None and time not in frame.columns and time.casefold() == ROWS


def find_clock(frame: pl.DataFrame, targets: list[str], time: str | None, *, may_repeat: bool) -> Clock:
    """Dates may always repeat. A number such as `year` does so only in a table of several series."""
    row_order = Clock(np.empty(0), TimeUnit.NUMBER, [])
    if means_rows(time, frame):
        return row_order
    names = find_columns([time], frame.columns) if time else [name for name in frame.columns if name not in targets]
    if names and names[0] in targets:
        raise BpnnError(Message("forecast.time_is_target", name=names[0]))
    columns = [frame[name] for name in names]
    if found := find_moments(pl.DataFrame(columns)):
        if all(frame[name].dtype == pl.Time for name in found.columns):
            return Clock(found.days, TimeUnit.TIME_OF_DAY, found.columns)
        zone = getattr(frame[found.columns[0]].dtype, "time_zone", None)
        return _with_hours(Clock(found.days, TimeUnit.SECOND, found.columns, zone), columns)
    numbers = [column for column in columns if column.dtype.is_numeric()]
    for column in numbers:
        if (days := _dotted_months(column.cast(pl.Float64).to_numpy())) is not None:
            return Clock(days, TimeUnit.SECOND, [column.name])
    named = [column for column in numbers if time or _looks_like_a_clock(column, may_repeat)]
    if clocks := named or [column for column in numbers if _counts_steadily(column)]:
        return Clock(clocks[0].cast(pl.Float64).to_numpy(), TimeUnit.NUMBER, [clocks[0].name])
    if time:
        raise BpnnError(Message("forecast.not_a_time", name=time))
    return row_order


def _dotted_months(numbers: Array) -> Array | None:
    """The first day of each month, if all the numbers are written as 2021.01 to 2021.12."""
    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    if len(np.unique(known)) < FEWEST_TIMES or not 1900 < known.min() < known.max() < 2100:
        return None
    years, months = np.divmod(np.round(100 * known, 4), 100)
    if not np.isin(months, range(1, 13)).all():
        return None
    days = np.full(len(numbers), np.nan)
    days[is_known] = (12 * (years - 1970) + months - 1).astype(np.int64).astype("M8[M]").astype("M8[D]").astype(float)
    return days


def _with_hours(clock: Clock, columns: list[pl.Series]) -> Clock:
    """Whole days may have their hours in a column beside them."""
    if np.nansum(clock.moments % 1):
        return clock
    for column in columns:
        is_named_hour = re.fullmatch(r"(?i)hour|hr|小?时", column.name)
        is_hour = is_named_hour and column.dtype.is_numeric() and column.is_between(0, 24).all()
        if is_hour and column.name not in clock.columns and len(np.unique(clock.moments)) < len(column):
            return clock._replace(moments=clock.moments + column.to_numpy() / 24, columns=[*clock.columns, column.name])
    return clock


def _looks_like_a_clock(column: pl.Series, may_repeat: bool) -> bool:
    return bool(CLOCK_NAME.fullmatch(column.name)) and (may_repeat or column.drop_nulls().is_unique().all())


def _counts_steadily(column: pl.Series) -> bool:
    """Whether it rises by one step from row to row, but for a few rows that are lost. An id tells no time."""
    steps = np.diff(column.cast(pl.Float64).to_numpy())
    if is_id_name(column.name) or not (len(steps) and (steps > 0).all()):
        return False
    is_even = np.isclose(steps, steps.min(), rtol=0.02, atol=0)  # as twelfths are, when written with three decimals
    return bool(is_even.mean() >= 1 - MINORITY)


def past_midnight(times: Array) -> Array:
    """Times of day in a log's own order, with a day added whenever they start again."""
    falls = np.diff(pl.Series(times, nan_to_null=True).forward_fill().to_numpy(), prepend=0) < 0
    is_a_log = 3 * falls.sum() <= len(times)
    return times + np.cumsum(falls) if is_a_log else times


def repeated_by_clocks(clock: Clock, repeated: Array) -> Array:
    """Which of these repeated moments came round again because the clocks went back."""
    distances = np.diff(np.unique(clock.moments[~np.isnan(clock.moments)]))
    if clock.unit is not TimeUnit.SECOND or not distances.size or round(np.median(distances) * DAY) > HOUR:
        return np.zeros(len(repeated), bool)
    return _in_clock_changes(np.round(repeated * DAY), clock.zone, go_back=True)


def skipped_by_clocks(timeline: Timeline, missing: Array) -> Array:
    """Those of these missing steps that the clocks skipped when they went forward."""
    if timeline.unit is not TimeUnit.SECOND or timeline.step > HOUR or not missing.size:
        return missing[:0]
    return missing[_in_clock_changes(timeline.start + timeline.step * missing, timeline.zone, go_back=False)]


def _in_clock_changes(seconds: Array, zone: str | None, *, go_back: bool) -> Array:
    """Marks the local times that a change of the clocks repeats, or else skips, by the time-zone database.

    If the table names no zone, it is taken to be in the one that explains the most of the earliest times.
    """
    distinct, places = np.unique(seconds, return_inverse=True)
    explained = 0
    for name in [zone] if zone else available_timezones():
        count = 0
        while count < len(distinct) and _is_in_change(distinct[count], ZoneInfo(name), go_back):
            count += 1
        explained = max(explained, count)
    return places < explained


def _is_in_change(seconds: float, zone: ZoneInfo, go_back: bool) -> bool:
    moment = on_the_clock(seconds, zone)
    delay = moment.replace(fold=1).timestamp() - moment.timestamp()
    return delay > 0 if go_back else delay < 0


def with_times_down(table: Table, target: str | Sequence[str] | None, date_order: str | None) -> Table:
    """A table whose headings are times, with a row for each of its cells. Any other table stays as it is.

    The target takes the name that is asked for. Asking for one of the table's own columns keeps it as it is.
    """
    frame = table.frame
    headings = [name for name, style in table.styles.items() if style.kind == "number"]
    wanted = target[0] if isinstance(target, list | tuple) and len(target) == 1 else target
    is_new_name = isinstance(wanted, str) and wanted not in frame.columns
    if len(headings) < FEWEST_TIMES or (target and not is_new_name):
        return table
    times = _times_of_headings(headings, date_order).drop_nulls()
    if times.height < FEWEST_TIMES:
        return table
    # A number beside them, such as a total, may hold the future. Only the first column and a year may name the rows.
    others = [name for name in frame.columns if name not in times["heading"]]
    kept = [
        name
        for name in others
        if frame[name].dtype == pl.String or name == frame.columns[0] or CLOCK_NAME.fullmatch(name)
    ]
    *_, time_name, value_name = unique_names([*kept, times.columns[1], str(wanted or "value")])
    rows, places = np.divmod(np.arange(frame.height * times.height), times.height)
    time = times.to_series(1)[places].alias(time_name)
    values = pl.Series(value_name, frame[times["heading"].to_list()].to_numpy().ravel(), nan_to_null=True)
    styles = {name: table.styles[name] for name in kept}
    styles[time_name] = Style(kind="number" if time.dtype.is_numeric() else "date")
    styles[value_name] = Style(kind="number")
    notes = [*table.notes, Message("forecast.across", first=times["heading"][0], last=times["heading"][-1])]
    if left_out := [name for name in others if name not in kept]:
        notes.append(Message("forecast.beside_times", names=listed(left_out)))

    numbers = []
    if not kept and frame.height > 1:
        numbers = [pl.Series("row", rows + 1.0)]
        styles["row"] = Style(kind="number")

    def stacked(source: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([*(source[name][rows] for name in kept), *numbers, time, values])

    return Table(stacked(frame), styles, stacked(table.cells), notes, outputs=[value_name])


def _times_of_headings(headings: list[str], date_order: str | None) -> pl.DataFrame:
    """Each `heading`, and its time, which is null if it tells none: a date, a year, or a month of no year."""
    given = pl.Series("heading", headings, pl.String)
    text = given.str.strip_chars().str.to_lowercase()
    dashed = text.str.replace(r"^(\d{4})\.?(0[1-9]|1[0-2])$", "${1}-${2}")  # from 2021.01 and 202101
    dashed = dashed.str.replace(r"^(\d{4})\.1$", "${1}-10")  # which a spreadsheet makes of 2021.10
    dates = parse_dates(dashed.alias("headings"), given_order=date_order, usual_order=None)[0].alias("date")
    years = text.str.extract(r"^((?:19|20)\d\d)年?$").cast(pl.Float64).alias("year")
    by_name = text.str.extract(r"^([a-z]{3})[a-z]{0,6}\.?$").replace_strict(MONTHS, range(1, 13), default=None)
    months = by_name.cast(pl.Float64).fill_null(text.str.extract(r"^(\d\d?)月$").cast(pl.Float64)).alias("month")
    return pl.DataFrame([given, max(dates, years, months, key=pl.Series.count)])
