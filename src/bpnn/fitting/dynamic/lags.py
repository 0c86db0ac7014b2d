"""Which of the past a dynamic model may see. Each tap is the mean of one signal over a window of lags."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.plant import Log

LagChoice = int | Sequence[int]  # up to so many steps back, or just these

ORDERS = (2, 1, 4)  # windows of each output. An input has one more, since the present counts
SOFT_SENSOR_ORDERS = (8, 4, 16)  # with no feedback, the inputs' windows are all the memory there is
MOST_WIDTHS = 4
WINDOWS_A_MEMORY = 4  # of the widest, within the time in which an output forgets half of itself
LONGEST_LAG = 1000
ROWS_A_LAG = 8  # a log must be so many times as long as what is looked back over
DEAD_TIME_ROWS = 5000
BEYOND_CHANCE = 5  # standard errors of a correlation. Hundreds of lags are tried


def parse_lags(text: str) -> LagChoice:
    """`4` is up to 4 steps back, `10:14` is those lags, and `1,2,24` is just these."""
    try:
        if ":" in text:
            first, last = map(int, text.split(":"))
            return range(first, last + 1)
        return [int(lag) for lag in text.split(",")] if "," in text else int(text)
    except ValueError:
        raise _bad_lags(text, first=0) from None


def _bad_lags(given: object, first: int) -> BpnnError:
    return BpnnError(Message("dynamic.bad_lags", given=str(given), first=first, most=LONGEST_LAG))


def listed_lags(choice: LagChoice | None, first: int) -> list[int] | None:
    if choice is None:
        return None
    is_count = isinstance(choice, int | np.integer)
    lags = range(first, choice + 1) if isinstance(choice, int | np.integer) else choice
    is_sound = isinstance(lags, Sequence) and len(lags) <= LONGEST_LAG + 1 and (len(lags) or (is_count and choice == 0))
    if not (is_sound and all(isinstance(lag, int | np.integer) and first <= lag <= LONGEST_LAG for lag in lags)):
        raise _bad_lags(choice, first)
    return sorted(set(lags))


def tap_sets(log: Log, input_lags: list[int] | None, feedback_lags: list[int] | None) -> list[Array]:
    """The sets to try, the usual ones first. Lags that the user gave are in them all."""
    inputs, outputs = log.U.shape[1], log.Y.shape[1]
    longest = min(LONGEST_LAG, len(log) // ROWS_A_LAG, log.lengths.max() // 2)
    dead_times = [np.zeros(inputs, int), find_dead_times(log, longest)]
    orders = SOFT_SENSOR_ORDERS if feedback_lags == [] else ORDERS
    sets: dict[object, Array] = {}
    for order, width, delays in product(orders, _widths(log), dead_times):
        if order * width > longest and sets:
            continue
        taps = [(u, *window) for u in range(inputs) for window in _windows(input_lags, delays[u], order + 1, width)]
        taps += [(inputs + y, *window) for y in range(outputs) for window in _windows(feedback_lags, 1, order, width)]
        sets[tuple(taps)] = np.array(taps, np.int64)
    return list(sets.values())


def _windows(given: list[int] | None, first: int, count: int, width: int) -> list[tuple[int, int]]:
    if given is not None:
        return [(lag, lag) for lag in given]
    return [(start, start + width - 1) for start in range(first, first + count * width, width)]


def _widths(log: Log) -> list[int]:
    """From single steps up to what suits the slowest output."""
    memory = max(np.argmax(np.append(autocorrelations(y, len(y) // 4), 0) < 0.5) for y in log.Y.T)
    return np.unique(np.geomspace(1, max(1, memory / WINDOWS_A_MEMORY), MOST_WIDTHS).round()).astype(int).tolist()


def correlations(later: Array, earlier: Array, lags: int) -> Array:
    """Of `later` with `earlier` so many steps before, from 0 steps up. Gaps are passed over."""
    size = 2 * len(later)

    def lagged_sums(a: Array, b: Array) -> Array:
        return np.fft.irfft(np.fft.rfft(a, size) * np.fft.rfft(b, size).conj(), size)[: lags + 1]

    a, b = ((x - np.nanmean(x)) / (np.nanstd(x) or 1) for x in (later, earlier))
    pairs = lagged_sums(~np.isnan(a), ~np.isnan(b)).round()
    return np.divide(lagged_sums(np.nan_to_num(a), np.nan_to_num(b)), pairs, out=np.ones(len(pairs)), where=pairs > 0)


def autocorrelations(values: Array, lags: int) -> Array:
    return correlations(values, values, lags)


def find_dead_times(log: Log, longest: int) -> Array:
    """For each input, the lag just before the first that explains much of what the outputs' own past does not.

    That is its partial correlation, given each output's last steps and the other inputs.
    """
    inputs, outputs = log.U.shape[1], log.Y.shape[1]
    rows = np.flatnonzero((log.places >= max(longest, 2)) & ~np.isnan(log.Y).any(axis=1))[:DEAD_TIME_ROWS]
    delays = np.zeros(inputs, int)
    if len(rows) < ROWS_A_LAG * (inputs + 3 * outputs):
        return delays
    Y = filled_outputs(log)
    for u in range(inputs):
        others = np.delete(log.U[rows[:, None] - delays, np.arange(inputs)], u, axis=1)
        given = np.column_stack([Y[rows - 1], Y[rows - 2], others, np.ones(len(rows))])
        both = np.hstack([Y[rows], log.U[rows[:, None] - np.arange(longest + 1), u]])
        left = both - given @ np.linalg.lstsq(given, both)[0]
        left /= np.maximum(np.linalg.norm(left, axis=0), 1e-12)
        strengths = np.square(left[:, :outputs].T @ left[:, outputs:]).max(axis=0)
        if strengths.max() * len(rows) > BEYOND_CHANCE**2:
            delays[u] = max(0, np.argmax(strengths > strengths.max() / 2) - 1)
    return delays


def filled_outputs(log: Log) -> Array:
    """Gaps lie on the line between their run's neighbouring values. They start a stretch, and are never scored."""
    Y = log.Y.copy()
    for start, end in log.runs if np.isnan(Y).any() else ():
        for y in Y[start:end].T:
            known = np.flatnonzero(~np.isnan(y))
            y[:] = np.interp(np.arange(len(y)), known, y[known]) if len(known) else 0
    return Y
