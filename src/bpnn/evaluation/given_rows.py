"""Rows with answers that a user brings to a fitted model."""

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.frame import Frame, TableLike, dense, label
from bpnn.errors import BpnnError
from bpnn.evaluation.assessment import Part
from bpnn.messages import Message, listed
from bpnn.names import find_columns, loosely
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

COMPARED_ROWS = 100_000


def given_part(predictor: Predictor, X: TableLike, y: ArrayLike | None) -> Part:
    """The rows that have answers, with their predictions."""
    data, rows = given_rows(X, y, predictor.targets)
    if not len(data):
        raise BpnnError(Message("checkup.no_answers", names=listed(predictor.targets.names)))
    return Part(data, rows, predictor.values_of(data.frame))


def was_learned_from(predictor: Predictor, data: Dataset) -> bool:
    """Whether the model recognises some of these rows."""
    footprint = predictor.footprint
    return footprint is not None and footprint.tally.recognises(dense(predictor.schema.raw(data.frame)[:COMPARED_ROWS]))


def given_rows(X: TableLike, y: ArrayLike | None, targets: Targets) -> tuple[Dataset, Array]:
    """Those rows of X that have answers, and their places. With no `y`, X holds the answers too."""
    frame = Frame.of(X)
    if y is None:
        y = np.column_stack([np.asarray(X[name]) for name in _target_columns(targets, frame)])
    rows, answers = _labelled(np.asarray(y, object), len(frame), targets)
    return Dataset(frame.take(rows), answers, targets.task, targets.names), rows


def _target_columns(targets: Targets, frame: Frame) -> list[str]:
    try:
        return find_columns(targets.names, frame.names or [])
    except BpnnError as error:  # the reader drops a column that is empty
        raise BpnnError(Message("checkup.lacks_target", hint=error.message)) from None


def _as_numbers(y: Array, targets: Targets) -> Array:
    try:
        return y.astype(float)
    except ValueError:
        raise BpnnError(Message("checkup.not_numbers", names=listed(targets.names))) from None


def _labelled(y: Array, count: int, targets: Targets) -> tuple[Array, Array]:
    """The rows that have any answer, and those answers as a dataset holds them."""
    y = y.reshape(len(y), -1)
    if y.shape != (count, len(targets.names)):
        raise BpnnError(Message("report.wrong_y", shape=str(y.shape), rows=count, targets=len(targets.names)))
    rows = np.flatnonzero([any(cell is not None and cell == cell for cell in row) for row in y.tolist()])
    if not targets.classes:
        return rows, _as_numbers(y[rows], targets)
    known = {loosely(label(value)): value for value in targets.classes}  # 7.0 from a file is the class 7
    return rows, np.array([known.get(loosely(label(cell)), cell) for cell in y[rows, 0]])
