"""Giving each row of a table its series and its step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import find_columns
from bpnn.options import Section
from bpnn.studies.forecast.clock import FEWEST_TIMES, Clock, find_clock, means_rows, past_midnight
from bpnn.studies.forecast.groups import Groups, find_clashes, find_group_columns, find_undated_group, number_series
from bpnn.studies.forecast.timeline import MINORITY, Timeline, TimeUnit, arrange, arrange_by_period, period_bounds

_STEPS = Section("Making steps from rows")


@dataclass(frozen=True)
class RowOptions:
    """The options of `bpnn.forecast` that say how rows make series."""

    time: str | None = None
    group: str | Sequence[str] | None = None
    aggregate: str | None = _STEPS.option(
        None, "sum or mean: join the rows of one step, as in a list of sales.", choices=("sum", "mean")
    )
    every: str | None = _STEPS.option(
        None, "day, week or month: the length of a step. By default that of the rows.", choices=("day", "week", "month")
    )
    absent: str | None = _STEPS.option(
        None, "zero or gap: what a step with no row is. You are asked if that is unclear.", choices=("zero", "gap")
    )

    @property
    def absent_is_zero(self) -> bool:
        """The sum of no rows is zero, unless the user says otherwise."""
        return self.absent == "zero" or (self.absent is None and self.aggregate == "sum")


class SourceRows(NamedTuple):
    values: pl.DataFrame  # the table's rows, and then those of the future
    cells: pl.DataFrame  # the table's, as written
    own: int  # how many are the table's


@dataclass
class Placement:
    """Row `rows[k]` belongs to `series[k]` at `steps[k]`. A row with no time has no place, and one of a future that
    names no series has a place in each."""

    rows: Array
    series: Array
    steps: Array
    groups: Groups
    timeline: Timeline
    time_label: str | Message
    columns: list[str]  # that tell the time or the series
    notes: list[Message]

    def only(self, is_kept: Array) -> "Placement":
        """Of the marked series. The timeline begins with the first of them."""
        places = is_kept[self.series]
        first = self.steps[places].min()
        return replace(
            self,
            rows=self.rows[places],
            series=(np.cumsum(is_kept) - 1)[self.series[places]],
            steps=self.steps[places] - first,
            groups=Groups(self.groups.names.filter(is_kept)),
            timeline=replace(self.timeline, start=float(self.timeline.start + first * self.timeline.step)),
        )


def place_rows(rows: SourceRows, targets: list[str], options: RowOptions) -> Placement:
    own = rows.values[: rows.own]
    clock, names = _clock_and_names(own, targets, options)
    own_series = number_series(pl.DataFrame([own[name] for name in names]), rows.own)
    first_rows = np.unique(own_series, return_index=True)[1]
    groups = Groups(pl.DataFrame([_as_written(rows.cells[name][first_rows]) for name in names]))
    notes = [] if clock.columns or options.time else [Message("forecast.no_clock")]
    if names:
        notes.append(Message("forecast.grouped", count=len(groups), names=listed(names)))

    sources, series = _with_future_rows(rows, pl.DataFrame([own[name][first_rows] for name in names]), own_series)
    moments = _moments(rows, clock, sources, series)
    is_timed = ~np.isnan(moments)
    follows_on = (sources >= rows.own) & ~is_timed[rows.own :].any()  # a future with no times of its own
    if untimed := int((~is_timed & ~follows_on).sum()):
        notes.append(Message("forecast.rows_without_time", count=untimed))
    has_target = [rows.values[name].is_not_null().to_numpy()[sources] for name in targets]
    if options.every:
        if clock.unit is not TimeUnit.SECOND:
            raise BpnnError(Message("forecast.every_needs_dates"))
        if options.aggregate == "sum":
            is_partial = _in_partial_periods(np.where(np.any(has_target, axis=0), moments, np.nan), options.every)
            is_timed &= ~is_partial
            if is_partial.any():
                notes.append(Message("forecast.partial_periods", count=int(is_partial.sum())))
        moments[is_timed] = period_bounds(moments[is_timed], options.every)[0]
    for has_value in has_target:
        require_enough_times(len(np.unique(moments[is_timed & has_value])))
    if not options.aggregate:
        notes += _check_order(clock._replace(moments=moments), sources, series, groups)

    if options.every:
        arranged = arrange_by_period(moments[is_timed], options.every)
    else:
        arranged = arrange(moments[is_timed], clock.unit, may_skip_weekdays=not options.absent_is_zero)
    steps = np.zeros(len(sources), np.int64)
    steps[is_timed] = arranged.steps
    steps[follows_on] = arranged.steps.max() + 1 + _ranks(series[follows_on])
    has_place = is_timed | follows_on
    return Placement(
        rows=sources[has_place],
        series=series[has_place],
        steps=steps[has_place],
        groups=groups,
        timeline=replace(arranged.timeline, zone=clock.zone),
        time_label=clock.label,
        columns=[*clock.columns, *names],
        notes=notes + arranged.notes,
    )


def require_enough_times(count: int) -> None:
    if count < FEWEST_TIMES:
        raise BpnnError(Message("forecast.too_few_values", fewest=FEWEST_TIMES))


def _clock_and_names(frame: pl.DataFrame, targets: list[str], options: RowOptions) -> tuple[Clock, list[str]]:
    """The rows' times, and the columns that name the series."""
    time = options.time
    is_in_row_order = means_rows(time, frame)
    names = []
    if group := options.group:
        names = find_columns([group] if isinstance(group, str) else group, frame.columns)
        times = find_columns([time], frame.columns) if time and not is_in_row_order else []
        if taken := set(names) & {*targets, *times}:
            raise BpnnError(Message("forecast.group_is_taken", name=taken.pop()))
    clock = find_clock(frame.drop(names), targets, time, may_repeat=bool(options.aggregate))
    shared_clock = clock if clock.columns else find_clock(frame.drop(names), targets, time, may_repeat=True)
    if options.aggregate and not shared_clock.columns:
        raise BpnnError(Message("forecast.aggregate_needs_time"))
    if names or is_in_row_order:
        return shared_clock, names
    if shared_clock.columns and (
        names := find_group_columns(frame.drop(*targets, *shared_clock.columns), shared_clock)
    ):
        return shared_clock, names
    if clock.columns:
        return clock, []
    return clock, find_undated_group(frame.drop(targets), frame[targets[0]].cast(pl.Float64).to_numpy())


def _as_written(names: pl.Series) -> pl.Series:
    """A file's cells keep their spelling, such as 007. A frame's whole numbers lose their decimals."""
    return names.cast(pl.Int64) if names.dtype.is_float() and (names % 1 == 0).all() else names


def _in_partial_periods(days: Array, period: str) -> Array:
    """Marks the rows of a first period that the table joins late, and of a last one that it leaves early.

    Their sums would be too small. The other periods show when the first and the last row usually come.
    """
    is_partial = np.zeros(len(days), bool)
    known = np.flatnonzero(np.isfinite(days))
    starts, ends = period_bounds(days[known], period)
    distinct, periods = np.unique(starts, return_inverse=True)
    require_enough_times(len(distinct))
    for edge, distances in ((0, days[known] - starts), (len(distinct) - 1, ends - days[known])):
        margins = np.full(len(distinct), np.inf)  # between each period's bound and its nearest row
        np.minimum.at(margins, periods, distances)
        usual = np.quantile(np.delete(margins, edge), 1 - MINORITY)
        if margins[edge] - usual > MINORITY / 2 * np.mean(ends - starts):
            is_partial[known[periods == edge]] = True
    return is_partial


def _with_future_rows(rows: SourceRows, names: pl.DataFrame, own_series: Array) -> tuple[Array, Array]:
    """Which row and which series each place is of. The future may name the series only in part, or not at all."""
    future = rows.values[rows.own :]
    keys = [name for name in names.columns if future[name].count()]
    if keys:
        numbered = future.select(pl.struct(keys).alias("key")).with_row_index("row")
        known = names.select(pl.struct(keys).alias("key")).with_row_index("series")
        pairs = numbered.join(known, on="key", how="left", maintain_order="left_right")
        if pairs["series"].has_nulls():
            stranger = pairs.filter(pl.col("series").is_null())["key"][0]
            raise BpnnError(Message("forecast.unknown_series", name=" / ".join(map(str, stranger.values()))))
        sources, series = pairs["row"].to_numpy(), pairs["series"].to_numpy()
    else:
        count = max(1, names.height)
        sources, series = np.divmod(np.arange(future.height * count), count)
    return np.concatenate([np.arange(rows.own), rows.own + sources]), np.concatenate([own_series, series])


def _moments(rows: SourceRows, clock: Clock, sources: Array, series: Array) -> Array:
    """For each place; NaN if its row tells none. Series with no clock are taken to end together."""
    if not clock.columns:
        own = series[: rows.own]
        lengths = np.bincount(own)
        return np.append(1.0 + _ranks(own) + lengths.max() - lengths[own], np.full(len(series) - rows.own, np.nan))
    moments = np.append(clock.moments, np.full(rows.values.height - rows.own, np.nan))
    if rows.values[clock.columns[0]][rows.own :].count():
        time = clock.columns[0] if clock.unit is TimeUnit.NUMBER else None
        moments = find_clock(rows.values[clock.columns], [], time, may_repeat=True).moments
    moments = moments[sources]
    if clock.unit is TimeUnit.TIME_OF_DAY:
        for one in np.unique(series):
            moments[series == one] = past_midnight(moments[series == one])
    return moments


def _ranks(series: Array) -> Array:
    """How many earlier places each one's series has."""
    order = np.argsort(series, kind="stable")
    ranks = np.empty(len(series), np.int64)
    ranks[order] = np.arange(len(series)) - np.searchsorted(series[order], series[order])
    return ranks


def _check_order(clock: Clock, sources: Array, series: Array, groups: Groups) -> list[Message]:
    """Refuses two rows of one series at one time. The notes say what else was not in order."""
    clashes = find_clashes(clock, series)
    if clashes.size:
        first, second = (sources[clashes[0]] + 1).tolist()
        if groups.titles:
            name = groups.titles[series[clashes[0, 0]]]
            raise BpnnError(Message("forecast.same_time_in_series", first=first, second=second, name=name))
        raise BpnnError(Message("forecast.same_time", first=first, second=second))
    order = np.argsort(series, kind="stable")
    order = order[~np.isnan(clock.moments[order])]
    moments = clock.moments[order]
    is_repeat = ~pl.DataFrame([series[order], moments]).select(pl.struct(pl.all()).is_first_distinct()).to_numpy()[:, 0]
    notes = [Message("forecast.clock_change")] if is_repeat.any() else []
    if ((np.diff(moments[~is_repeat]) < 0) & (np.diff(series[order][~is_repeat]) == 0)).any():
        notes.append(Message("forecast.sorted"))
    return notes
