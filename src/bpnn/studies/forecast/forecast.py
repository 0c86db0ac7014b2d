"""`bpnn.forecast`: a table in, the next steps of its targets out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from bpnn.arrays import Array, carried_both_ways
from bpnn.data.tables.reading import TableSource, as_table, take_hints
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.options import check_options, declared, documenting, given_options
from bpnn.report.result import recorded
from bpnn.studies.forecast.blend import Projection, project
from bpnn.studies.forecast.clock import FEWEST_TIMES, with_times_down
from bpnn.studies.forecast.holdout import Holdout, held_out_origins
from bpnn.studies.forecast.panel import Panel, make_panel
from bpnn.studies.forecast.past import Method, Past
from bpnn.studies.forecast.placement import RowOptions
from bpnn.studies.forecast.result import Forecast, Outlook
from bpnn.studies.forecast.seasons import find_seasons
from bpnn.studies.forecast.zeros import find_closed

LONGEST_HORIZON = 10_000
MOST_SEASONS = 3


class Cutoff(NamedTuple):
    """To forecast `horizon` steps of a target from its first `known` ones."""

    target: str
    known: int
    horizon: int


@recorded
@documenting({**declared(RowOptions), **declared(Method)})
def forecast(
    table: TableSource,
    target: str | Sequence[str] | None = None,
    horizon: int = 12,
    *,
    time: str | None = None,
    group: str | Sequence[str] | None = None,
    future: TableSource = None,
    coverage: float = 0.9,
    random_state: int = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[float], None] | None = None,
    **options: Any,
) -> Forecast:
    """Continues a series, or each of the many in one table. The table's other columns act as drivers.

    Args:
        table: A file's path, a pandas or polars frame, or a flat array.
        target: The column or columns to forecast; by default the last.
        horizon: How many steps ahead.
        time: The column of times, or "rows"; by default a date, or else the order of the rows.
        group: The column or columns that tell series apart; by default found from the table.
        future: A table of drivers' values for the steps ahead. Rows at the end of `table` with an
            empty target do the same. Other drivers count only through their past.
        coverage: The share of true values that the intervals should hold.
        random_state: The seed.
        n_jobs: The most threads to use; by default every core.
        on_progress: Called with the share of the work that is done.
        **options: The hints of `bpnn.read_table`, and any of those below.

    Returns:
        The `times`, `values`, `low` and `high` of the steps ahead, and how the method did in a test.
    """
    hints = take_hints(options)
    given = given_options(options, [*declared(RowOptions), *declared(Method)])
    row_options = RowOptions(time, group, **{name: given.pop(name, None) for name in declared(RowOptions)})
    check_options(row_options)
    method = _method(given, coverage, random_state)
    if not (isinstance(horizon, Integral) and 1 <= horizon <= LONGEST_HORIZON):
        raise BpnnError(Message("forecast.bad_horizon", given=str(horizon), longest=LONGEST_HORIZON))
    if isinstance(table, list) or getattr(table, "ndim", 0) == 1:
        table = {"y": table}
    rows = as_table(table, hints)
    if not time and (stacked := with_times_down(rows, target, hints.dates)) is not rows:
        rows, target = stacked, None
    panel = make_panel(rows, target, horizon, row_options, future)
    if (longest := max(method.season or [0])) > panel.now // 2:
        raise BpnnError(Message("forecast.season_too_long", season=longest, count=panel.now))

    # The whole job is done for the present, and again from each origin of the test.
    futures = {name: Cutoff(name, panel.now, panel.horizon) for name in panel.targets}
    tests = {name: _test_cutoffs(panel, name, horizon) for name in panel.targets}
    cutoffs = [*futures.values(), *(cutoff for own in tests.values() for cutoff in own)]
    control = Control(on_progress)
    control.plan(len(cutoffs) * (1 if method.wants_autoregression else 2))
    projections = dict(zip(cutoffs, control.map(partial(_project, panel, method), cutoffs, n_jobs), strict=True))

    outlooks = {}
    for name, y in panel.targets.items():
        outlooks[name] = Outlook(past=y, future=projections[futures[name]].at(panel.upcoming.steps - panel.now))
        if origins := [cutoff.known for cutoff in tests[name]]:
            values = np.stack([projections[cutoff].values for cutoff in tests[name]], axis=1)
            outlooks[name].trial = Holdout.of(y, origins, values, _baseline_cycles(panel, method, y[:, : origins[0]]))
    return Forecast(outlooks, panel.groups, panel.timeline, panel.upcoming, panel.time_label, coverage, panel.notes)


def _method(given: dict[str, Any], coverage: float, random_state: int) -> Method:
    if not (isinstance(coverage, Real) and 0 < coverage < 1):
        raise BpnnError(Message("forecast.bad_coverage", given=str(coverage)))
    if "season" in given:
        given["season"] = _season_lengths(given["season"])
    seed = Settings(random_state=random_state).random_state  # which checks it
    method = Method(coverage, seed, **given)
    check_options(method)
    return method


def _season_lengths(given: int | str | Sequence[int]) -> tuple[int, ...]:
    """From a number, several, or text such as 24,168. A season of 0 or 1 is none."""
    words = given.replace("，", ",").split(",") if isinstance(given, str) else np.array(given, object).ravel()
    are_counts = all(re.fullmatch(r"\s*\d{1,18}\s*", str(word)) for word in words)
    if len(words) > MOST_SEASONS or not are_counts:
        raise BpnnError(Message("forecast.bad_season", given=str(given), most=MOST_SEASONS))
    return tuple(sorted({int(str(word).strip()) for word in words} - {0, 1}))


def _test_cutoffs(panel: Panel, target: str, horizon: int) -> list[Cutoff]:
    """Those that leave at least as much to learn from as the shortest series has without its last quarter."""
    y = panel.targets[target]
    steps = min(horizon, panel.now // 4)
    counts = np.cumsum(np.isfinite(y).any(axis=0))
    origins = held_out_origins(panel.now, steps, series=len(y))
    return [Cutoff(target, origin, steps) for origin in origins if counts[origin - 1] >= FEWEST_TIMES * 3 // 4]


def _baseline_cycles(panel: Panel, method: Method, y: Array) -> dict[str, int]:
    """The steps that the seasonal baselines repeat. They stand in the test once the table is longer than that."""
    cycles = {}
    if seasons := _seasons(panel, method, y) or panel.timeline.seasons:
        cycles["seasonal_naive"] = seasons[0]
    for year in panel.timeline.last_year:
        if year not in cycles.values():
            cycles["last_year"] = year
    return {name: cycle for name, cycle in cycles.items() if cycle <= panel.now}


def _project(panel: Panel, method: Method, cutoff: Cutoff, control: Control) -> Projection:
    """It reads nothing past the known steps, but for drivers that are known ahead.

    A series that has not begun by then gets NaN.
    """
    y = panel.targets[cutoff.target][:, : cutoff.known]
    has_begun = np.isfinite(y).any(axis=1)
    other_targets = [values for name, values in panel.targets.items() if name != cutoff.target]
    ahead = _driver_cube(panel.ahead, y, until=cutoff.known + cutoff.horizon)
    seasons = _seasons(panel, method, y)
    calendar = [*panel.timeline.seasons, *panel.timeline.last_year] if method.season is None else []
    # The day or the week on which a season of the year opens may move, so a zero there is never sure.
    strict_seasons = tuple(season for season in seasons if not 0 < panel.timeline.year < 2 * season)
    closed = np.array([find_closed(*one, strict_seasons) for one in zip(y, ahead, strict=True)])
    past = Past(
        measured=_open_steps(y, closed)[has_begun],
        lagged=_driver_cube(other_targets + panel.lagged, y, until=cutoff.known)[has_begun],
        ahead=ahead[has_begun],
        seasons=seasons,
        cycles=tuple(sorted({*seasons, *calendar})),
        year=panel.timeline.year,
    )
    projection = project(past, method, control)

    def in_place(values: Array) -> Array:
        """What has never been negative is not forecast to be."""
        placed = np.full((len(y), cutoff.horizon), np.nan)
        placed[has_begun] = values
        floor = np.where((y < 0).any(axis=1, keepdims=True), -np.inf, 0)
        return np.where(closed[:, cutoff.known :], 0.0, np.maximum(placed, floor))

    values, low, high = map(in_place, (projection.values, projection.low, projection.high))
    return replace(projection, values=values, low=low, high=high)


def _seasons(panel: Panel, method: Method, y: Array) -> tuple[int, ...]:
    """One set for all the series, from their sum."""
    if method.season is not None:
        return method.season
    total = np.nansum(carried_both_ways(y), axis=0)
    return find_seasons(total[np.isfinite(y).any(axis=0).argmax() :], panel.timeline.seasons)


def _open_steps(y: Array, closed: Array) -> Array:
    """Steps that are always zero teach nothing about the others, and become gaps. A series of only zeros stays."""
    is_closed = closed[:, : y.shape[1]] & (y > 0).any(axis=1, keepdims=True)
    return np.where(is_closed, np.nan, y)


def _driver_cube(drivers: list[Array], y: Array, until: int) -> Array:
    """(series, steps, drivers) with no gaps. A driver with no value yet is left out, or is 0 in a series."""
    usable = [values[:, :until] for values in drivers if np.isfinite(values[:, : y.shape[1]]).any()]
    cube = np.stack(usable, axis=2) if usable else np.empty((len(y), until, 0))
    return np.nan_to_num(carried_both_ways(cube))
