"""`bpnn.forecast`: a table in, the next steps of its targets out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.tables.reading import TableSource, as_table, take_hints
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.names import unknown
from bpnn.report.result import recorded
from bpnn.studies.forecast.clock import with_zones_written_out
from bpnn.studies.forecast.history import History, carried_forward
from bpnn.studies.forecast.method import Choices, Method
from bpnn.studies.forecast.panel import Panel, make_panel
from bpnn.studies.forecast.placement import FEWEST_STEPS
from bpnn.studies.forecast.projection import Projection, project
from bpnn.studies.forecast.result import Forecast, Outlook
from bpnn.studies.forecast.seasons import find_seasons
from bpnn.studies.forecast.trial import judge
from bpnn.studies.forecast.zeros import find_closed

LONGEST_HORIZON = 10_000
MOST_SEASONS = 3
SEASON = re.compile(r"\s*\d{1,18}\s*")  # any more digits would be no count of rows
MOST_LAGS = 1000
MOST_HIDDEN = 100
FEWEST_TRIAL_STEPS = FEWEST_STEPS * 3 // 4  # what the shortest series has left when a quarter is held out


class Task(NamedTuple):
    """To forecast `horizon` steps of a target from its first `known` ones."""

    target: str
    known: int
    horizon: int


@recorded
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
    **options: Any,
) -> Forecast:
    """Continues a series, or each of the many in one table. The table's other columns act as drivers.

    Args:
        table: A file's path, a pandas or polars frame, or a flat array.
        target: The column or columns to forecast; by default the last.
        horizon: How many steps ahead.
        time: The column of times; by default a date, or else the order of the rows.
        group: The column or columns that tell series apart; by default found if times repeat.
        future: A table of drivers' values for the steps ahead. Rows at the end of `table` with an
            empty target do the same. Other drivers count only through their past.
        coverage: The share of true values that the intervals should hold.
        random_state: The seed.
        n_jobs: The most threads to use; by default every core.
        **options: The hints of `bpnn.read_table`, and any of the choices below.

    Choices that are made for you, unless they are given:
        season: The season's length in steps, or several as in `(24, 168)`; 0 for none.
        log: Whether to work on logarithms.
        lags: How many past steps a network sees. This and the next two ask for such a network alone.
        difference: Whether it learns the change from one step to the next.
        hidden: Its hidden units; 0 for a linear model.

    Returns:
        The `times`, `values`, `low` and `high` of the steps ahead, and how the method did in a test.
    """
    hints = take_hints(options)
    seed = Settings(random_state=random_state).random_state  # which checks it
    method = Method(_choices(options), coverage, seed)
    _check_ranges(horizon, method)
    if isinstance(table, list) or getattr(table, "ndim", 0) == 1:
        table = {"y": table}
    rows = as_table(with_zones_written_out(table), hints)
    panel = make_panel(rows, target, horizon, time=time, group=group, future=with_zones_written_out(future))
    if (longest := max(method.fixed.season or [0])) > panel.now // 2:
        raise BpnnError(Message("forecast.season_too_long", season=longest, count=panel.now))

    # Each target is forecast twice: from the present, and as a trial, from before its last steps.
    tested = min(horizon, panel.most_tested)
    futures = {name: Task(name, known=panel.now, horizon=horizon) for name in panel.targets}
    trials = {
        name: Task(name, known=panel.now - tested, horizon=tested)
        for name, y in panel.targets.items()
        if np.isfinite(y[:, :-tested]).any(axis=0).sum() >= FEWEST_TRIAL_STEPS
    }
    tasks = [*futures.values(), *trials.values()]
    projections = Control().map(partial(_project, panel, method), tasks, n_jobs)
    done = dict(zip(tasks, projections, strict=True))

    outlooks = {}
    for name, y in panel.targets.items():
        outlook = Outlook(past=y, future=done[futures[name]])
        if name in trials:
            outlook.trial = judge(done[trials[name]].values, y, _seasons(panel, method, y[:, :-tested]))
        outlooks[name] = outlook
    return Forecast(outlooks, panel.groups, panel.timeline, panel.time_label, coverage, panel.notes)


def _choices(options: Mapping[str, Any]) -> Choices:
    given = {name: value for name, value in options.items() if value is not None}
    known = [entry.name for entry in fields(Choices)]
    for name in given:
        if name not in known:
            raise unknown("option", name, known)
        if name in ("log", "difference") and given[name] not in (True, False):
            raise BpnnError(Message("forecast.not_a_switch", name=name, given=str(given[name])))
    if "season" in given:
        given["season"] = _season_lengths(given["season"])
    return Choices(**given)


def _season_lengths(given: int | str | Sequence[int]) -> tuple[int, ...]:
    """From a number, several, or text such as 24,168. A season of 0 or 1 is none."""
    words = given.replace("，", ",").split(",") if isinstance(given, str) else np.array(given, object).ravel()
    if len(words) > MOST_SEASONS or not all(SEASON.fullmatch(str(word)) for word in words):
        raise BpnnError(Message("forecast.bad_season", given=str(given), most=MOST_SEASONS))
    return tuple(sorted({int(str(word).strip()) for word in words} - {0, 1}))


def _check_ranges(horizon: int, method: Method) -> None:
    fixed = method.fixed
    conditions = [
        _is_count(horizon, 1, LONGEST_HORIZON),
        fixed.lags is None or _is_count(fixed.lags, 1, MOST_LAGS),
        fixed.hidden is None or _is_count(fixed.hidden, 0, MOST_HIDDEN),
        isinstance(method.coverage, Real) and 0 < method.coverage < 1,
    ]
    if not all(conditions):
        raise BpnnError(Message("forecast.out_of_range", longest=LONGEST_HORIZON, lags=MOST_LAGS, hidden=MOST_HIDDEN))


def _is_count(value: object, least: int, most: int) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


def _project(panel: Panel, method: Method, task: Task, _: Control) -> Projection:
    """It reads nothing past the task's known steps, but for drivers that are known ahead.

    A series that has not begun by then gets NaN.
    """
    y = panel.targets[task.target][:, : task.known]
    has_begun = np.isfinite(y).any(axis=1)
    last = task.known + task.horizon
    other_targets = [values for name, values in panel.targets.items() if name != task.target]
    ahead = _driver_cube(panel.ahead, y, until=last)
    seasons = _seasons(panel, method, y)
    closed = np.array([find_closed(*one, seasons) for one in zip(y, ahead, strict=True)])
    history = History(
        measured=_open_steps(y, closed)[has_begun],
        lagged=_driver_cube(other_targets + panel.lagged, y, until=task.known)[has_begun],
        ahead=ahead[has_begun],
        seasons=seasons,
        year=panel.timeline.year,
    )
    projection = project(history, method)

    def in_place(values: Array) -> Array:
        """What has never been negative is not forecast to be."""
        placed = np.full((len(y), task.horizon), np.nan)
        placed[has_begun] = values
        floor = np.where((y < 0).any(axis=1, keepdims=True), -np.inf, 0)
        return np.where(closed[:, task.known :], 0.0, np.maximum(placed, floor))

    values, low, high = map(in_place, (projection.values, projection.low, projection.high))
    return replace(projection, values=values, low=low, high=high)


def _seasons(panel: Panel, method: Method, y: Array) -> tuple[int, ...]:
    """One set for all the series, from their sum."""
    if method.fixed.season is not None:
        return method.fixed.season
    total = np.nansum(carried_forward(y), axis=0)
    return find_seasons(total[np.isfinite(y).any(axis=0).argmax() :], panel.timeline.seasons)


def _open_steps(y: Array, closed: Array) -> Array:
    """Steps that are always zero teach nothing about the others, and become gaps. A series of only zeros stays."""
    is_closed = closed[:, : y.shape[1]] & (y > 0).any(axis=1, keepdims=True)
    return np.where(is_closed, np.nan, y)


def _driver_cube(drivers: list[Array], y: Array, until: int) -> Array:
    """(series, steps, drivers) with no gaps. A driver with no value yet is left out, or is 0 in a series."""
    usable = [values[:, :until] for values in drivers if np.isfinite(values[:, : y.shape[1]]).any()]
    cube = np.stack(usable, axis=2) if usable else np.empty((len(y), until, 0))
    return np.nan_to_num(carried_forward(cube))
