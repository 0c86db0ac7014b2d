"""One network that knows what an ensemble knows, so that learning can go on.

The ensemble itself cannot take a step: some of its members were solved for, and all were blended on held-out rows.
"""

from dataclasses import replace

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import dense
from bpnn.data.splits import sample_rows
from bpnn.engine.training.control import Control
from bpnn.engine.training.history import History
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.compact import Lesson, lesson_options
from bpnn.fitting.target_scaling import default_loss
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.link.link import Link
from bpnn.predictor.predictor import Predictor
from bpnn.threads import one_blas_thread

HIDDEN = (64, 64)
WEIGHT_DECAY = 0.1  # with less, it strays on rows unlike those it was shown, as most are when inputs are many
STAND_IN_ROWS = 2000


def successor_of(ensemble: FittedModel, data: Dataset, settings: Settings, control: Control) -> Predictor:
    """It imitates the ensemble around the old rows, and around the new `data`, whose answers it is not yet shown."""
    teacher = ensemble.predictor
    old = _old_rows(ensemble, settings.random_state)
    new = dense(teacher.schema.raw(data.frame)[sample_rows(len(data), len(old))])
    with one_blas_thread():
        rng = np.random.default_rng(settings.random_state)
        lesson = Lesson.of(teacher, np.vstack([old, new]), rng, settings.n_jobs)
    if data.task == REGRESSION and settings.link is None:
        lesson = _straightened(lesson)
    options = replace(lesson_options(HIDDEN, lesson.X, default_loss(data), settings), weight_decay=WEIGHT_DECAY)
    student = lesson.teach(HIDDEN, options, control.without_progress())
    if control.stopped:  # a half-taught network must not replace the ensemble
        raise KeyboardInterrupt
    student.teams[0].history = History(options.solver)  # the lesson's losses are not on the user's rows
    return replace(student, whereabouts=teacher.whereabouts)


def _old_rows(ensemble: FittedModel, seed: int) -> Array:
    """A model that was pickled has lost its rows, but knows their whereabouts."""
    if ensemble.landmarks is not None:
        return ensemble.landmarks.raw
    footprint = ensemble.predictor.footprint
    assert footprint is not None
    return footprint.draw(ensemble.predictor.schema, STAND_IN_ROWS, seed)


def _straightened(lesson: Lesson) -> Lesson:
    """Without any curve that the ensemble chose, since later targets may be 0 where it took logarithms."""
    targets = lesson.teacher.targets
    if not targets.link.bends:
        return lesson
    values = targets.link.decode(lesson.Y.astype(np.float64))
    spread = values.std(axis=0)
    link = Link(values.mean(axis=0), np.where(spread > 0, spread, 1.0), targets.link.low, targets.link.high)
    link.among_data = targets.link.among_data
    teacher = replace(lesson.teacher, targets=replace(targets, link=link))
    return replace(lesson, teacher=teacher, Y=link.encode(values).astype(np.float32))
