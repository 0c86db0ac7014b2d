"""The main job on a plant's log: put it in order, fit a dynamic model, and test that by a free run."""

from dataclasses import replace

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.frame import Frame
from bpnn.data.schema import Reading, Schema
from bpnn.data.structure.roles import check_target, find_targets
from bpnn.data.structure.runs import Clock
from bpnn.data.structure.time_order import lagged_copies
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import as_table
from bpnn.data.tables.table import Table
from bpnn.dynamic_model import DynamicModel
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.dynamic.lags import listed_lags, tap_sets
from bpnn.fitting.dynamic.search import MOST_ROWS, search
from bpnn.fitting.request import Request
from bpnn.fitting.split import USUAL_SHARE
from bpnn.messages import Message, listed
from bpnn.names import find_columns
from bpnn.options import flag
from bpnn.predictor.fitted_model import Origin
from bpnn.predictor.logs import Signals, first_rows
from bpnn.predictor.plant import Plant
from bpnn.studies.simulation import FreeRun
from bpnn.threads import one_blas_thread

FEWEST_ROWS = 60  # measured ones to learn from: each of the folds then holds out 15
SHORTEST_RUN = 8  # that most rows must lie in
MOST_SIGNALS = 100
MOST_TAPS = 600
USED_SETTINGS = {"effort", "time_limit", "hidden"}


def identify(table: Table, request: Request, control: Control) -> DynamicModel:
    _check_options(request)
    targets = find_targets(table, request.target)
    for name in targets:
        check_target(table, name, REGRESSION)
    group = find_columns([request.group], table.frame.columns)[0] if request.group else None
    clock = Clock.of(table.frame, targets, request.time, group)
    inputs, notes = _choose_inputs(table, targets, clock)
    signals = Signals.of(table.frame, inputs, targets, clock)
    clock = replace(clock, step=signals.runs.step)
    rows = len(signals.Y)
    learned = rows if request.test_table is not None else rows - round(rows * _test_share(request))

    plant = _fit(signals, learned, inputs, targets, clock, request, control)
    notes = [*table.notes, *notes, *_notes_on_log(signals, clock, learned)]
    origin = Origin(
        seed=int(request.settings.random_state),
        settings=request.settings.as_given(),
        rows=rows,
        notes=notes,
        file=request.file,
        command=request.command,
    )
    model = DynamicModel(
        plant,
        origin,
        Reading.of_table(table, [*inputs, *targets, *clock.columns, *filter(None, [group])], request.hints),
        test={},
    )
    if request.test_table is not None:
        tested = as_table(request.test_table, model.hints(Hints(missing=request.hints.missing)))
        _refuse_overlap(signals, Signals.of(tested.frame, inputs, targets, clock))
        model.test_run = model.score(tested).run
    elif learned < rows:
        log = signals.standardised(plant.center, plant.scale)
        is_known = (np.arange(rows) < learned) | first_rows(log)
        model.test_run = FreeRun.of(plant, log, is_known)
    model.test = model.test_run.scores(targets) if model.test_run else {}
    if request.refit and learned < rows and not control.stopped:
        model.plant = _fit(signals, rows, inputs, targets, clock, request, control)
    if control.stopped:
        notes.append(Message("note.interrupted"))
    return model


def _check_options(request: Request) -> None:
    idle = [name for name in request.settings.as_given() if name not in USED_SETTINGS]
    idle += [name for name in ("task", "cv") if getattr(request, name) is not None]
    if idle:
        raise BpnnError(Message("dynamic.idle_options", options=[flag(name) for name in idle]))
    hidden = request.settings.hidden
    if hidden is None:
        return
    if isinstance(hidden, range) or np.size(hidden) > 1 or not 0 <= np.sum(hidden) <= MOST_SIGNALS:
        raise BpnnError(Message("dynamic.bad_hidden", most=MOST_SIGNALS))


def _test_share(request: Request) -> float:
    share = USUAL_SHARE if request.test is None else float(request.test_choice.share or 0)
    if not 0 <= share < 1:
        raise BpnnError(Message("dynamic.bad_share", share=share))
    return share


def _choose_inputs(table: Table, targets: list[str], clock: Clock) -> tuple[list[str], list[Message]]:
    """Every other column of numbers. Copies of a target's past would let measured outputs into a free run."""
    frame = table.frame
    others = [name for name in frame.columns if name not in (*targets, *clock.columns, clock.group)]
    others = [name for name in others if table.styles[name].kind not in ("ignored", "id", "date", "time")]
    still = [name for name in others if frame[name].drop_nulls().n_unique() <= 1]
    copies = lagged_copies(frame, others, targets)
    inputs = [name for name in others if name not in (*still, *copies)]
    if not inputs:
        raise BpnnError(Message("dynamic.never_moves", names=listed(still)) if still else Message("dynamic.no_inputs"))
    if len(inputs + targets) > MOST_SIGNALS:
        raise BpnnError(Message("dynamic.too_many_signals", most=MOST_SIGNALS))
    notes = [Message("dynamic.still", names=listed(still))] if still else []
    return inputs, notes + ([Message("dynamic.copies", names=listed(copies))] if copies else [])


def _fit(
    signals: Signals, rows: int, inputs: list[str], targets: list[str], clock: Clock, request: Request, control: Control
) -> Plant:
    """On the first so many rows."""
    values = np.hstack([signals.U, signals.Y])[:rows]
    spans = np.minimum(signals.runs.spans[signals.runs.spans[:, 0] < rows], rows)
    _check_learnable(values, spans, inputs + targets)
    center, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    log = signals.standardised(center, scale).parts(spans)
    with one_blas_thread():
        sets = tap_sets(log, listed_lags(request.input_lags, first=0), listed_lags(request.feedback_lags, first=1))
    most = min(MOST_TAPS, rows // 2)
    sets = [taps for taps in sets if len(taps) <= most and taps[:, 2].max() < log.lengths.max()]
    if not sets:
        raise BpnnError(Message("dynamic.too_many_lags", rows=rows, most=most))
    found = search(log, sets, request.settings.sharing_time(1 + request.refit), control)
    schema = Schema.learn(Frame(signals.U[:rows], inputs))
    return Plant(schema, targets, clock, center, scale, found.limits, found.members, found.linear, found.spread)


def _check_learnable(values: Array, spans: Array, names: list[str]) -> None:
    measured = np.count_nonzero(~np.isnan(values), axis=0)
    if measured.min() < FEWEST_ROWS:
        raise BpnnError(Message("dynamic.too_few_rows", rows=int(measured.min()), fewest=FEWEST_ROWS))
    lengths = spans[:, 1] - spans[:, 0]
    if np.median(np.repeat(lengths, lengths)) < SHORTEST_RUN:
        raise BpnnError(Message("dynamic.short_runs", fewest=SHORTEST_RUN))
    if still := [name for name, column in zip(names, values.T, strict=True) if np.nanmin(column) == np.nanmax(column)]:
        raise BpnnError(Message("dynamic.moves_too_late", names=listed(still), rows=len(values)))


def _notes_on_log(signals: Signals, clock: Clock, learned: int) -> list[Message]:
    notes = [Message("dynamic.by_time", names=clock.columns) if clock.columns else Message("dynamic.by_rows")]
    if len(signals.runs.spans) > 1:
        notes.append(Message("dynamic.runs", count=len(signals.runs.spans)))
    if signals.filled:
        notes.append(Message("dynamic.filled", count=signals.filled))
    if learned > MOST_ROWS:
        notes.append(Message("dynamic.sampled", count=MOST_ROWS))
    return notes


def _refuse_overlap(learned: Signals, tested: Signals) -> None:
    """A plant at rest repeats its rows, so only stretches in which the outputs keep moving tell."""

    def stretches(signals: Signals) -> pl.Series:
        columns = pl.DataFrame(np.hstack([signals.U, signals.Y]))
        hashes = pl.DataFrame({str(lag): columns.hash_rows().shift(lag) for lag in range(2 * SHORTEST_RUN)}).hash_rows()
        moves = pl.Series(np.count_nonzero(abs(np.diff(signals.Y, axis=0, prepend=np.nan)) > 0, axis=1).clip(max=1))
        return hashes.filter(moves.rolling_sum(2 * SHORTEST_RUN) > SHORTEST_RUN)

    if repeated := stretches(tested).is_in(stretches(learned).implode()).sum():
        raise BpnnError(Message("dynamic.test_repeats", count=int(repeated)))
