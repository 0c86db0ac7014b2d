"""Steps at which nothing happens: those that are surely zero, those that have no row, and those after a series' end."""

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.studies.forecast.past import run_lengths
from bpnn.studies.forecast.placement import RowOptions
from bpnn.studies.forecast.timeline import MINORITY, Timeline

LUCK = 0.05  # the usual level of significance
SHORTEST_END = 14  # steps: a holiday of less than two weeks is no end
FEWEST_CASES = 5  # the usual rule for a count to tell anything
FAR = 5  # standard deviations. A series that keeps so far above zero does not drop to it by chance


def find_closed(y: Array, ahead: Array, seasons: tuple[int, ...]) -> Array:
    """Marks the sure zeros of one series, past and to come, for as many steps as its drivers `ahead` have."""
    closed = np.zeros(len(ahead), bool)
    if not (y == 0).any() or (y < 0).any():
        return closed
    steps = np.arange(len(ahead))
    for flag in ahead.T:
        if np.isin(flag, (0, 1)).all():
            closed |= _closed_by_flag(y, flag.astype(int))
    for season in seasons:
        # Whole cycles of zeros tell nothing about one phase.
        is_idle = _whole_run_lengths(y == 0) >= season
        unexplained = np.where(closed[: len(y)] | is_idle, np.nan, y)
        closed |= _lasting_zeros(unexplained, steps % season, shortest=2)
    shortest_end = max(SHORTEST_END, 2 * min(seasons, default=0))
    return closed | _lasting_zeros(np.where(closed[: len(y)], np.nan, y), np.zeros_like(steps), shortest_end)


def _closed_by_flag(y: Array, flag: Array) -> Array:
    """The steps at which a flag, such as `open`, has a value that has always meant zero."""
    has_been_active = np.isin(flag, flag[: len(y)][y > 0])
    return _lasting_zeros(y, flag, shortest=2) & ~has_been_active


def _whole_run_lengths(marks: Array) -> Array:
    """For each marked step, the length of the whole run of marks that it is in."""
    return run_lengths(marks) + run_lengths(marks[::-1])[::-1] - marks


def _lasting_zeros(y: Array, phases: Array, shortest: int) -> Array:
    """Each phase's steps since its last value other than zero, if that run of zeros is sure to last.

    It must be too long for luck. And no such run may have ended before, as a shop's winters do.
    """
    count = phases.max() + 1
    measured = np.flatnonzero(np.isfinite(y))
    steps = measured[np.argsort(phases[measured], kind="stable")]  # phase by phase, in the order of time
    active = steps[y[steps] > 0]
    last_active = np.full(count, -1)
    np.maximum.at(last_active, phases[active], active)
    is_after = np.arange(len(phases)) > last_active[phases]
    last_runs = np.bincount(phases[steps[is_after[steps]]], minlength=count)

    earlier = steps[~is_after[steps]]
    is_zero = y[earlier] == 0
    ended_runs = np.zeros(count, int)
    np.maximum.at(ended_runs, phases[earlier], run_lengths(is_zero))

    chance_of_zero = (is_zero.sum() + 0.5) / (len(earlier) + 1)  # Jeffreys' estimate
    chances_for_a_run = count + len(active)
    beyond_luck = max(shortest, np.log(LUCK / chances_for_a_run) / np.log(chance_of_zero))
    is_closed = (last_runs >= beyond_luck) & (ended_runs < beyond_luck)
    return is_after & is_closed[phases]


def absent_means_zero(name: str, y: Array, is_absent: Array, options: RowOptions) -> bool:
    """Whether the marked steps, which have no row, are zeros or gaps. It asks if that is unclear and matters."""
    if options.absent or options.absent_is_zero:
        return options.absent_is_zero
    now = y.shape[1]
    if options.aggregate:  # no rows have no mean
        return False
    untested = slice(now - now // 4)  # the tested values must not count
    if _is_cut_off_at_zero(y[:, untested], absent=int(is_absent[:, untested].sum())):
        return True

    has_later_value = np.logical_or.accumulate(np.isfinite(y)[:, ::-1], axis=1)[:, ::-1]
    is_skipped = is_absent & has_later_value
    skipped = is_skipped.sum(axis=1)
    longest_outage = run_lengths(is_skipped).max(axis=1)  # one alone says nothing of the steps to come
    matters = skipped - longest_outage > max(MINORITY * now, FEWEST_CASES)
    means = known_mean(y, axis=1)
    is_near_zero = means < FAR * np.sqrt(known_mean(np.square(y - means[:, None]), axis=1))
    writes_zeros = (y <= 0).any()  # then it does not leave them out
    if (matters & is_near_zero).any() and not writes_zeros:
        raise BpnnError(Message("forecast.zeros_or_gaps", name=name, count=int(skipped.sum())))
    if is_absent.all(axis=0).mean() > 2 / 3:
        raise BpnnError(Message("forecast.too_uneven"))
    return False


def _is_cut_off_at_zero(y: Array, absent: int) -> bool:
    """Whether y holds counts that come right down to 1 and never to 0, as a list of the days with sales does.

    The ones must be the commonest count, or as many as the absent steps.
    """
    values, frequencies = np.unique(y[np.isfinite(y)], return_counts=True)
    if not absent or not values.size or values[0] != 1 or (values % 1).any():
        return False
    return bool(frequencies[0] >= max(FEWEST_CASES, min(absent, frequencies.max())))


def weekly_closures(has_row: Array, now: int, week: int) -> Array:
    """Marks, in (series, steps), the weekdays on which a series has never had a row, in three weeks of rows or more."""
    weekdays = np.arange(has_row.shape[1]) % week
    rows = has_row[:, :now].astype(int) @ np.eye(week, dtype=int)[weekdays[:now]]
    return ((rows == 0) & (rows.max(axis=1, keepdims=True) >= 3))[:, weekdays]


def find_ended(has_value: Array, timeline: Timeline) -> Array:
    """Marks the series whose values stopped long ago, and for longer than they ever paused.

    Long is `SHORTEST_END` steps or a season. A year, or a quarter of the table, is always long.
    """
    has_begun = np.logical_or.accumulate(has_value, axis=1)
    pauses = run_lengths(has_begun & ~has_value)
    longest_ended = np.max(pauses[:, :-1] * has_value[:, 1:], axis=1)
    usual = max([SHORTEST_END, *timeline.seasons[:1]])
    long = min(usual, max(2, has_value.shape[1] // 4), *timeline.last_year)
    return (pauses[:, -1] >= long) & (pauses[:, -1] > longest_ended)
