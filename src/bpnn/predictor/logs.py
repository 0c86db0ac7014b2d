"""A user's table as a `Log`, and a dynamic model's answers in that table's order."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from bpnn.arrays import Array, carried_both_ways
from bpnn.data.frame import as_numbers
from bpnn.data.schema import YES_AND_NO, refuse_huge
from bpnn.data.structure.runs import Clock, Runs
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import find_columns, loosely
from bpnn.predictor.plant import Log, Plant

SWITCHES = {word: value for pair in [*YES_AND_NO, ("off", "on")] for value, word in enumerate(pair)}
MOST_AHEAD = 1000  # each step costs a pass over the rows
KNOWN_ROWS = 50  # from which a run starts, as in the field's benchmarks


@dataclass
class Signals:
    """In the user's units, and in the order of time."""

    U: Array
    Y: Array
    runs: Runs
    filled: int  # gaps among the inputs, each of which took the value before it

    @classmethod
    def of(cls, frame: pl.DataFrame, inputs: list[str], targets: list[str], clock: Clock) -> Self:
        """A target that the frame lacks was not measured."""
        if not frame.height:
            raise BpnnError(Message("estimator.no_rows"))
        known = {loosely(name): name for name in [*targets, *clock.columns, *filter(None, [clock.group])]}
        frame = frame.rename({name: known[loosely(name)] for name in frame.columns if loosely(name) in known})
        runs = clock.runs(frame)
        U = np.column_stack([_numbers(frame[find_columns([name], frame.columns)[0]]) for name in inputs])[runs.order]
        unmeasured = np.full(frame.height, np.nan)
        outputs = [_numbers(frame[name]) if name in frame.columns else unmeasured for name in targets]
        Y = np.column_stack(outputs)[runs.order]
        refuse_huge(np.hstack([U, Y]), inputs + targets)
        filled = int(np.isnan(U).sum())
        for start, end in runs.spans if filled else ():
            U[start:end] = carried_both_ways(U[None, start:end])[0]
        if np.isnan(U).any():
            raise BpnnError(Message("dynamic.empty_input", name=inputs[np.isnan(U).any(axis=0).argmax()]))
        return cls(U, Y, runs, filled)

    def standardised(self, center: Array, scale: Array) -> Log:
        U, Y = np.hsplit((np.hstack([self.U, self.Y]) - center) / scale, [self.U.shape[1]])
        return Log(U.copy(), Y.copy(), self.runs.spans)

    def in_table_order(self, values: Array) -> Array:
        return values[np.argsort(self.runs.order)]


def _numbers(column: pl.Series) -> Array:
    if column.dtype == pl.String and set(map(loosely, column.drop_nulls().unique())) <= SWITCHES.keys():
        numbers = {label: SWITCHES[loosely(label)] for label in column.drop_nulls().unique()}
        column = column.replace_strict(numbers, default=None)
    if column.count() and not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise BpnnError(Message("dynamic.not_numbers", name=column.name))
    return as_numbers(column.cast(pl.Float64))


def first_rows(log: Log) -> Array:
    """Marks those from which each run starts. A short run keeps most of its rows to simulate."""
    return log.places < np.repeat(np.clip(log.lengths // 4, 1, KNOWN_ROWS), log.lengths)


class Simulation(NamedTuple):
    """In the user's units, and in the order of time."""

    values: Array
    low: Array
    high: Array


def simulate(plant: Plant, log: Log, coverage: float, ahead: int | None = None) -> Simulation:
    """Each row's outputs, from those that the log has before it: all, or only those so many rows `ahead` of it."""
    if not 0 < coverage < 1:
        raise BpnnError(Message("model.bad_coverage", coverage=coverage))
    if ahead is not None and not (isinstance(ahead, int | np.integer) and 1 <= ahead <= MOST_AHEAD):
        raise BpnnError(Message("dynamic.bad_ahead", most=MOST_AHEAD))
    rows = np.arange(len(log))
    last_measured = np.maximum.accumulate(np.where(np.isnan(log.Y).any(axis=1), -1, rows))
    seen = np.append(np.full(ahead or 1, -1), last_measured)[rows]
    horizons = np.where(seen >= rows - log.places, rows - seen, np.inf)
    half = plant.spread.half_widths(horizons, coverage) * plant.scale[-len(plant.targets) :]
    values = plant.run(log, ahead)
    return Simulation(values, values - half, values + half)
