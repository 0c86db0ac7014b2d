"""Telling apart the series of one table."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from bpnn.arrays import Array, known_mean
from bpnn.data.structure.time_order import MOST_JUMP
from bpnn.data.tables.dates import MONTHS
from bpnn.data.tables.labels import is_id_name
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.studies.forecast.clock import CLOCK_NAME, Clock, repeated_by_clocks
from bpnn.studies.forecast.timeline import MINORITY

MOST_SERIES = 50_000
FEWEST_ROWS = 6  # that the series have on average, or else the column that parts them is no name
# Limits on the cost of the search.
MOST_TRIED = 8  # columns
MOST_COLUMNS = 3  # that together name a series


@dataclass
class Groups:
    """`names` has a row for each series, in order of first appearance. It has no column if there is just one."""

    names: pl.DataFrame

    def __len__(self) -> int:
        return max(1, self.names.height)

    @property
    def titles(self) -> list[str]:
        return [" / ".join(map(str, row)) for row in self.names.iter_rows()]


def number_series(labels: pl.DataFrame, rows: int) -> Array:
    """Each row's series, numbered in order of first appearance."""
    if not labels.width:
        return np.zeros(rows, np.int64)
    if empty := [column.name for column in labels if column.has_nulls()]:
        raise BpnnError(Message("forecast.nameless_rows", name=empty[0], count=labels[empty[0]].null_count()))
    _, first_rows, places = np.unique(_codes(labels), return_index=True, return_inverse=True)
    if len(first_rows) > MOST_SERIES:
        raise BpnnError(Message("forecast.too_many_series", count=len(first_rows), most=MOST_SERIES))
    return np.argsort(np.argsort(first_rows))[places]


def find_clashes(clock: Clock, series: Array) -> Array:
    """(pairs, 2) rows of one series that have the same time, other than in an hour that the clocks repeated."""
    order = np.lexsort((clock.moments, series))
    is_repeat = (np.diff(clock.moments[order]) == 0) & (np.diff(series[order]) == 0)
    repeats = np.flatnonzero(is_repeat)
    if repeats.size:
        is_third = np.isin(repeats - 1, repeats)
        repeats = repeats[is_third | ~repeated_by_clocks(clock, clock.moments[order[repeats]])]
    return np.column_stack([order[repeats], order[repeats + 1]])


def find_group_columns(candidates: pl.DataFrame, clock: Clock) -> list[str]:
    """The columns that best give each series one row at each time. Empty if none do, or none is needed.

    A few clashes may be left, for a row that was entered twice. A column that only happens to part those two rows
    would break the series into pieces, so each step that a series then lacks counts as a fault too.
    """
    rows = len(clock.moments)
    clashes_in_all = len(find_clashes(clock, np.zeros(rows)))
    if not clashes_in_all:
        return []
    usable = [column for column in candidates if _may_name_series(column)]
    usable.sort(key=lambda column: (column.dtype != pl.String, column.n_unique()))
    places = np.unique(clock.moments, return_inverse=True)[1]
    faults: dict[tuple[str, ...], int] = {}
    for count in range(1, MOST_COLUMNS + 1):
        for columns in combinations(usable[:MOST_TRIED], count):
            codes = _codes(pl.DataFrame(columns))
            clashes = len(find_clashes(clock, codes))
            if FEWEST_ROWS * codes.max() > rows or clashes > MINORITY * clashes_in_all:
                continue
            faults[tuple(column.name for column in columns)] = clashes + _spans(places, codes) - (rows - clashes)
            if not clashes:
                return list(min(faults, key=faults.__getitem__))
    return list(min(faults, key=faults.__getitem__, default=()))


def _spans(places: Array, codes: Array) -> int:
    """The number of steps from each series' first to its last, in all."""
    place = pl.col("place")
    by_series = pl.DataFrame({"place": places, "series": codes}).group_by("series")
    return int(by_series.agg(place.max() - place.min() + 1)["place"].sum())


def find_undated_group(candidates: pl.DataFrame, y: Array) -> list[str]:
    """The column that names the series of a table with no times, if there is one.

    Its labels come in blocks or take turns, equally often, and the target y jumps wherever they change. Other blocks
    may be series or the stages of one, and the user is asked.
    """
    usable = [column for column in candidates if _may_name_series(column) and not _holds_calendar_names(column)]
    unclear = []
    for column in usable:
        codes = _codes(column.to_frame())
        sizes = np.bincount(codes)[1:]
        changes = np.diff(codes) != 0
        is_label = column.dtype == pl.String or is_id_name(column.name)
        is_even = np.ptp(sizes) == 0
        is_in_blocks = changes.sum() == len(sizes) - 1
        takes_turns = is_label and (codes[len(sizes) :] == codes[: -len(sizes)]).all()
        # Two blocks of a number are more likely a switch, such as a new price.
        may_name = takes_turns or (is_in_blocks and (is_label or (is_even and len(sizes) > 2)))
        if may_name and is_even and _jumps_between(y, codes):
            return [column.name]
        if may_name and is_in_blocks:
            unclear.append(column.name)
    if unclear:
        raise BpnnError(Message("forecast.series_or_stages", name=unclear[0]))
    return []


def _jumps_between(y: Array, codes: Array) -> bool:
    """Whether y changes far more from one label to the next than from one row of a label to its next."""
    order = np.argsort(codes, kind="stable")
    within = np.diff(y[order])[np.diff(codes[order]) == 0]
    between = np.diff(y)[np.diff(codes) != 0]
    return bool(known_mean(np.square(between)) > MOST_JUMP * known_mean(np.square(within)))


def _holds_calendar_names(column: pl.Series) -> bool:
    words = "|".join([*MONTHS, "mon|tue|wed|thu|fri|sat|sun|spring|summer|autumn|fall|winter"])
    pattern = re.compile(rf"(?i)({words})[a-z]*\.?|q[1-4]|(星期|周).|.{{1,2}}月|.{{1,2}}季度?")
    return all(pattern.fullmatch(str(label)) for label in column.unique())


def _codes(labels: pl.DataFrame) -> Array:
    """A number from 1 for each row, the same where all its labels are."""
    return labels.select(pl.struct(pl.all()).rank("dense")).to_series().cast(pl.Int64).to_numpy()


def _may_name_series(column: pl.Series) -> bool:
    if column.has_nulls() or CLOCK_NAME.fullmatch(column.name):
        return False
    is_label = column.dtype == pl.String or (column.dtype.is_numeric() and bool((column % 1 == 0).all()))
    return is_label and 1 < column.n_unique() <= len(column) / FEWEST_ROWS
