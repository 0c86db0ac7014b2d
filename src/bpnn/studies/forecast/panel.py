"""A table's targets and drivers, for each of its series, on one even grid in time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.frame import Frame
from bpnn.data.schema import refuse_huge
from bpnn.data.structure.roles import find_targets
from bpnn.data.tables.dates import has_zone
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import TableSource, as_table
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import find_columns
from bpnn.studies.forecast.clock import skipped_by_clocks
from bpnn.studies.forecast.groups import Groups
from bpnn.studies.forecast.placement import Placement, RowOptions, SourceRows, place_rows, require_enough_times
from bpnn.studies.forecast.timeline import Timeline, Upcoming, name_gaps
from bpnn.studies.forecast.zeros import absent_means_zero, find_ended, weekly_closures

# Limits on the cost.
MOST_COLUMNS = 50  # that act as drivers
MOST_LEVELS = 8  # of a column of labels; rarer ones count as the commonest
MOST_CELLS = 100_000_000  # series times steps times columns


@dataclass
class Panel:
    """Each array is (series, steps), and NaN is a gap. Targets end at the present; drivers run on to the horizon."""

    targets: dict[str, Array]
    groups: Groups
    timeline: Timeline
    upcoming: Upcoming
    time_label: str | Message  # the column of times, or a word for them if there is not just one
    notes: list[Message]
    lagged: list[Array] = field(default_factory=list)  # drivers known only from their past
    ahead: list[Array] = field(default_factory=list)  # drivers whose future is given

    @property
    def now(self) -> int:
        """The first step to forecast."""
        return int(next(iter(self.targets.values())).shape[1])

    @property
    def horizon(self) -> int:
        """The steps of the grid that the forecast spans."""
        return int(self.upcoming.steps.max()) + 1 - self.now


def make_panel(
    table: Table, target: str | Sequence[str] | None, horizon: int, options: RowOptions, future: TableSource = None
) -> Panel:
    """The arguments are those of `bpnn.forecast`."""
    targets = _numeric_targets(table, target)
    rows = _all_rows(table, future, targets)
    placement = place_rows(rows, targets, options)
    can_drive = [name for name, style in table.styles.items() if style.kind in ("number", "category")]
    others = [name for name in can_drive if name not in (*targets, *placement.columns)]
    drivers = {name: _as_numbers(rows.values[name], rows.own) for name in others[:MOST_COLUMNS]}
    numbers = rows.values[[*targets, *drivers]].select(pl.selectors.float())
    refuse_huge(numbers.to_numpy(), numbers.columns)

    length = int(placement.timeline.upcoming(placement.steps.max() + 1, horizon).steps.max()) + 1
    cells = len(placement.groups) * length * (len(targets) + sum(map(len, drivers.values())))
    if cells > MOST_CELLS:
        raise BpnnError(Message("forecast.too_many_cells", count=cells, most=MOST_CELLS))
    placement = replace(placement, notes=[*table.notes, *placement.notes])
    values = {name: rows.values[name].cast(pl.Float64).to_numpy() for name in targets}
    panel, is_shut = _of_targets(values, placement, length, horizon, options)
    has_value = np.logical_or.reduce([np.isfinite(y) for y in panel.targets.values()])
    if (has_ended := find_ended(has_value, panel.timeline)).any():
        placement.notes.append(Message("forecast.ended", series=listed(np.array(panel.groups.titles)[has_ended])))
        placement = placement.only(~has_ended)
        panel, is_shut = _of_targets(values, placement, length, horizon, options)

    for name in targets:
        panel.notes += _gap_notes(name, panel)
    if len(others) > MOST_COLUMNS:
        panel.notes.append(Message("forecast.too_many_columns", most=MOST_COLUMNS))
    on_grid = {name: [_on_grid(part, placement, length) for part in parts] for name, parts in drivers.items()}
    _add_drivers(panel, on_grid, is_shut)
    return panel


def _of_targets(
    values: dict[str, Array], placement: Placement, length: int, horizon: int, options: RowOptions
) -> tuple[Panel, Array]:
    """A panel with no drivers yet, and the days on which a series is shut. Absent steps become zeros or stay gaps."""
    adds_up = options.aggregate == "sum"
    series = {name: _on_grid(column, placement, length, adds_up=adds_up) for name, column in values.items()}
    measured_steps = [np.flatnonzero(np.isfinite(y).any(axis=0)) for y in series.values()]
    require_enough_times(min(map(len, measured_steps)))
    now = int(max(steps[-1] for steps in measured_steps)) + 1
    targets = {name: y[:, :now] for name, y in series.items()}
    timeline = placement.timeline
    upcoming = timeline.upcoming(now, horizon)
    panel = Panel(targets, placement.groups, timeline, upcoming, placement.time_label, [*placement.notes])

    has_row = np.zeros((len(panel.groups), length), bool)
    has_row[placement.series, placement.steps] = True
    is_absent = np.logical_or.accumulate(has_row, axis=1) & ~has_row
    is_shut = np.zeros_like(has_row)
    if timeline.week and not options.absent:
        is_shut = weekly_closures(has_row, now, timeline.week) & is_absent
    for name, y in targets.items():
        if not is_absent[:, :now].any():
            break
        if absent_means_zero(name, y, (is_absent & ~is_shut)[:, :now], options):
            y[is_absent[:, :now]] = 0
            panel.notes.append(Message("forecast.absent_zeros", name=name, count=int(is_absent[:, :now].sum())))
        elif is_shut.any() and not (y[:, : now - now // 4] < 0).any():  # the tested values must not count
            y[is_shut[:, :now]] = 0
            shut = np.array(panel.groups.titles or [name])[is_shut.any(axis=1)]
            panel.notes.append(Message("forecast.shut", name=name, series=listed(shut)))
    return panel, is_shut


def _numeric_targets(table: Table, wanted: str | Sequence[str] | None) -> list[str]:
    """By default the last column, or the only one that holds numbers."""
    numbers = [name for name, style in table.styles.items() if style.kind == "number" and table.frame[name].count()]
    targets = find_targets(table, wanted or (numbers if len(numbers) == 1 else None))
    for name in targets:
        if table.frame[name].dtype == pl.String:
            raise BpnnError(Message("forecast.labels_as_target", name=name))
    return targets


def _all_rows(table: Table, future: TableSource, targets: list[str]) -> SourceRows:
    """The table's rows and then the future's, without the columns that are ignored.

    A future that was cut from a longer table still has its targets, which a forecast must not see.
    """
    frames = [table.frame]
    if future is not None:
        ahead = _under_names(as_table(future, Hints(known=table.styles)).frame, table.frame.columns)
        ahead = ahead.drop(targets, strict=False)
        frames.append(pl.DataFrame([_in_zone_of(column, table.frame[column.name]) for column in ahead]))
    used = [name for name, style in table.styles.items() if style.kind != "ignored"]
    values = pl.concat(frames, how="diagonal_relaxed")
    return SourceRows(pl.DataFrame([values[name] for name in used]), table.cells, own=table.frame.height)


def _in_zone_of(column: pl.Series, own: pl.Series) -> pl.Series:
    """The future's times, in the zone of the table's `own`. If either has none, they stay as the clock shows them."""
    if column.dtype != pl.Datetime:
        return column
    zone = getattr(own.dtype, "time_zone", None)
    if zone and has_zone(column):
        return column.dt.convert_time_zone(zone)
    return column.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")


def _under_names(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Each column must be one of those: a misspelt driver would silently count for nothing."""
    try:
        renamed = [column.alias(find_columns([column.name], names)[0]) for column in frame]
    except BpnnError as error:
        raise BpnnError(Message("forecast.only_in_future", reason=error.message)) from None
    return pl.DataFrame(renamed)


def _on_grid(values: Array, placement: Placement, length: int, *, adds_up: bool = False) -> Array:
    """(series, steps). Rows on one step give their mean, or else their sum."""
    is_known = ~np.isnan(values[placement.rows])
    cells = (placement.series * length + placement.steps)[is_known]
    size = len(placement.groups) * length
    counts = np.bincount(cells, minlength=size)
    totals = np.bincount(cells, values[placement.rows][is_known], size)
    divisors = 1 if adds_up else counts
    return (totals / np.where(counts, divisors, np.nan)).reshape(-1, length)


def _gap_notes(name: str, panel: Panel) -> list[Message]:
    is_missing = np.isnan(panel.targets[name])
    if len(panel.groups) == 1:
        gaps = name_gaps(is_missing[0], panel.timeline)
        return [Message("forecast.bridged", name=name, gaps=gaps)] if is_missing.any() else []
    titles = np.array(panel.groups.titles)
    if (is_empty := is_missing.all(axis=1)).any():
        raise BpnnError(Message("forecast.empty_series", name=name, series=listed(titles[is_empty])))
    has_begun = np.logical_or.accumulate(~is_missing, axis=1)
    cases = {"forecast.bridged_series": (is_missing & has_begun).any(axis=1), "forecast.ended_early": is_missing[:, -1]}
    return [Message(key, name=name, series=listed(titles[holds])) for key, holds in cases.items() if holds.any()]


def _as_numbers(column: pl.Series, own_rows: int) -> list[Array]:
    """Numbers as they are; labels as a flag for each of the commonest few but the first."""
    if column.dtype != pl.String:
        return [Frame.of(column.to_frame()).column(0)]
    counts = column[:own_rows].drop_nulls().alias("level").value_counts()
    levels = counts.sort("count", "level", descending=True)["level"]
    return [(column == level).cast(pl.Float64).to_numpy() for level in sorted(levels[1:MOST_LEVELS])]


def _add_drivers(panel: Panel, drivers: dict[str, list[Array]], is_shut: Array) -> None:
    """Files each column's series under `ahead` or `lagged`, and notes which went where."""
    ahead = []
    lagged = []
    for name, series in drivers.items():
        if series and _is_known_ahead(name, series[0], panel, is_shut):
            ahead.append(name)
            panel.ahead += series
        else:
            lagged.append(name)
            panel.lagged += series
    if ahead:
        panel.notes.append(Message("forecast.drivers_ahead", names=listed(ahead)))
    if lagged:
        panel.notes.append(Message("forecast.drivers_lagged", names=listed(lagged)))


def _is_known_ahead(name: str, values: Array, panel: Panel, is_shut: Array) -> bool:
    """A future that is given only in part is refused, since it could not be used."""
    if not np.isfinite(values[:, panel.now :]).any():
        return False
    missing = (np.isnan(values) & ~is_shut)[:, : panel.now + panel.horizon]
    missing[:, : panel.now] = False
    missing[:, skipped_by_clocks(panel.timeline, np.flatnonzero(missing.any(axis=0)))] = False
    if missing.any():
        worst = int(missing.any(axis=1).argmax())
        whose = f"{name} ({panel.groups.titles[worst]})" if len(panel.groups) > 1 else name
        raise BpnnError(Message("forecast.future_in_part", name=whose, gaps=name_gaps(missing[worst], panel.timeline)))
    return True
