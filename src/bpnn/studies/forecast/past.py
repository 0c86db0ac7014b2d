"""What a forecast may know: one target's past in every series, the drivers, and what the user settled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bpnn.arrays import Array, carried_forward, known_mean
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.options import NumberRange, Section

TINY = 1e-300  # stands in for a zero that would be divided by
LARGEST_LOG = 300  # whose exponential can still be squared
CLEAR_GAIN = 15  # in log-likelihood. It only saves time: a smaller gain leaves logarithms to the back-test

_CHOSEN = Section("Otherwise chosen by a back-test")


@dataclass(frozen=True)
class Method:
    """The options of `bpnn.forecast` that say how to forecast."""

    coverage: float
    seed: int
    season: tuple[int, ...] | None = _CHOSEN.option(
        None, "The season's length in steps, or several as in 24,168; 0 for none.", kind=str, example="24,168"
    )
    log: bool | None = _CHOSEN.option(None, "Work on logarithms.")
    lags: int | None = _CHOSEN.option(
        None, "How many past steps a network sees. This and the next two ask for it alone.", NumberRange(1, 1001)
    )
    difference: bool | None = _CHOSEN.option(None, "Learn the change from one step to the next.")
    hidden: int | None = _CHOSEN.option(None, "Hidden units; 0 for a linear model.", NumberRange(0, 101))

    @property
    def wants_autoregression(self) -> bool:
        """Whether an option describes a network on the last steps. Then no other base learner is used."""
        return any(choice is not None for choice in (self.lags, self.difference, self.hidden))


@dataclass
class Past:
    """Series on one timeline, as far as they are known.

    Attributes:
        measured: (series, steps). NaN before a series begins, in a gap, and where it is always zero.
        lagged: (series, steps, drivers) that are known only as far as `measured`.
        ahead: (series, steps, drivers) that run on to the end of the forecast.
        seasons: The lengths of those that come round often enough to be modelled, the shortest first.
        cycles: The lengths of all that the series may repeat, even if they have come round only once.
        year: The steps in a year, if they are weeks or shorter; otherwise 0.
        start: The place of the first step on the table's timeline.
    """

    measured: Array
    lagged: Array
    ahead: Array
    seasons: tuple[int, ...] = ()
    cycles: tuple[int, ...] = ()
    year: float = 0.0
    start: int = 0

    def __len__(self) -> int:
        return len(self.measured)

    @property
    def now(self) -> int:
        """The first step to forecast."""
        return int(self.measured.shape[1])

    @property
    def horizon(self) -> int:
        return int(self.ahead.shape[1]) - self.now

    @cached_property
    def filled(self) -> Array:
        """With each gap filled from earlier steps: from a season before if that was measured, or else the last."""
        y = self.measured
        a_season_before = shifted(y, min(self.seasons, default=self.now))
        return carried_forward(np.where(np.isnan(y), a_season_before, y))

    def log_shares(self, method: Method) -> Array:
        """For each series, 1 if its changes grow with its level (Box and Cox 1964), 0 if not, and 1/2 if unclear."""
        is_positive = np.nanmin(self.filled, axis=1) > 0
        if method.log and not is_positive.all():
            raise BpnnError(Message("forecast.log_needs_positive"))
        if method.log is not None:
            return np.full(len(self), float(method.log))
        y = np.where(is_positive[:, None], self.filled, 1.0)
        changes = np.diff(y, axis=1)
        variance = _variances(changes)
        log_ratio = np.log(variance + TINY) - np.log(_variances(np.diff(np.log(y), axis=1)) + TINY)
        gain = np.isfinite(changes).sum(axis=1) * (log_ratio / 2 - known_mean(np.log(y), axis=1))
        shares = np.where(abs(gain) > CLEAR_GAIN, gain > 0, 0.5)
        return np.where(variance > 0, shares, 0.0)

    def log_choices(self, method: Method) -> list[bool]:
        """Whether to work on logarithms, for one of the `blocks`. Both answers are given if it is unclear."""
        share = self.log_shares(method)[0]
        return [False, True] if share == 0.5 else [bool(share)]

    def blocks(self, method: Method, size: int) -> Iterator[tuple[Array, "Past"]]:
        """Up to `size` series that can be fitted alike, from the step at which they all begin, with their indices."""
        starts = np.isfinite(self.measured).argmax(axis=1)
        keys = np.column_stack([starts, self.log_shares(method)])
        kinds = np.unique(keys, axis=0, return_inverse=True)[1]
        for kind in range(kinds.max() + 1):
            alike = np.flatnonzero(kinds == kind)
            start = int(starts[alike[0]])
            for indices in np.split(alike, range(size, len(alike), size)):
                measured, lagged, ahead = (part[indices, start:] for part in (self.measured, self.lagged, self.ahead))
                yield indices, replace(self, measured=measured, lagged=lagged, ahead=ahead, start=start)


def _variances(values: Array) -> Array:
    """Of each row, without its gaps."""
    return known_mean(np.square(values - known_mean(values, axis=1)[:, None]), axis=1)


def shifted(values: Array, lag: int) -> Array:
    """(series, steps): the value `lag` steps earlier, or NaN."""
    padded = np.pad(values, ((0, 0), (lag, 0)), constant_values=np.nan)
    return padded[:, : values.shape[1]]


def from_origins(values: Array, origins: Array, horizon: int) -> Array:
    """(series, origins, horizon): the values from each origin on. The last stands for any past the end."""
    return values.take(origins[:, None] + np.arange(horizon), axis=1, mode="clip")


def run_lengths(marks: Array) -> Array:
    """Along the last axis, the length so far of the run of marks that each step is in; 0 where it has no mark."""
    counts = np.cumsum(marks, axis=-1)
    return counts - np.maximum.accumulate(np.where(marks, 0, counts), axis=-1)
