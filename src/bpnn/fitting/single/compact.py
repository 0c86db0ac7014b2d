"""The smallest network that stays close to the ensemble, which teaches it (Buciluă et al. 2006)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Matrix, dense
from bpnn.data.splits import sample_rows
from bpnn.engine.network.network import Network
from bpnn.engine.training.control import Control
from bpnn.engine.training.options import Options
from bpnn.engine.training.samples import Samples
from bpnn.fitting.calibration import HeldOut, calibrated
from bpnn.fitting.ensemble.adam_recipe import WORK_A_SECOND
from bpnn.fitting.ensemble.fit import fit_ensemble
from bpnn.fitting.ensemble.job import EFFORTS
from bpnn.fitting.inputs.encoding import count_features, encode_inputs
from bpnn.fitting.inputs.numbers import standardised
from bpnn.fitting.result import Fit
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.imitation import train_to_imitate
from bpnn.fitting.single.made_up_rows import rows_between, rows_near
from bpnn.fitting.target_scaling import default_loss
from bpnn.messages import Message
from bpnn.predictor.export_limits import LATEX_WEIGHTS, fits_every_export
from bpnn.predictor.features import Features
from bpnn.predictor.predictor import Predictor
from bpnn.threads import one_blas_thread

Layers = tuple[int, ...]  # the hidden ones' sizes

SIZES: list[Layers] = [(), (4,), (8, 8), (16, 16), (34, 34, 34)]
CLOSE = 0.04  # of the teacher's squared error. A student that strays so far from it has 2% more error
FAR = 0.5  # likewise: over a fifth more error
UNNOTICED = 0.01  # of the variance of the teacher's outputs
MOST_REAL_ROWS = 30_000
FEWEST_MADE_UP_ROWS = 20_000
MADE_UP_A_ROW = 2
FEWEST_EXAM_ROWS = 2000
MOST_CELLS = 10_000_000  # of the made-up rows
EPOCHS = 300
EPOCHS_OF_A_LINE = 30
MOST_READ_CELLS = 1e9  # over all epochs, which many inputs make slow
MOST_WHITENED = 2000  # features, at a cost of their cube
WHITENING_FLOOR = 0.01  # of the mean variance, so that the faintest directions are not blown up
NO_VARIANCE = 1e-10  # likewise of the mean


def fit_compact(data: Dataset, settings: Settings, control: Control) -> Fit:
    """An interrupted job keeps the ensemble, since a half-taught network is of no use."""
    settings = settings.sharing_time(2)
    ensemble = fit_ensemble(data, settings, control)
    if control.stopped or ensemble.held_out is None:
        return ensemble
    teacher = ensemble.predictor
    rng = np.random.default_rng(settings.random_state)
    with one_blas_thread():
        lesson = Lesson.of(teacher, teacher.schema.raw(data.frame), rng, settings.n_jobs, data.is_design)
        exam = _Exam.of(teacher, lesson.features, ensemble.held_out, rng, settings.n_jobs)

    fits = partial(fits_every_export, len(teacher.schema.columns), lesson.features, targets=teacher.targets)
    sizes = _narrowed_sizes(fits)
    notes = ensemble.notes
    if not sizes:
        sizes = SIZES
        notes.append(Message("note.too_many_inputs_to_export"))
    students = []
    for hidden in sizes:
        options = lesson_options(hidden, lesson.X, default_loss(data), settings.sharing_time(len(sizes)))
        student = lesson.teach(hidden, options, control.without_progress())
        if control.stopped:
            return replace(ensemble, notes=[Message("note.interrupted")])
        students.append(student)
        if exam.distance(student) <= CLOSE:
            break
    student = min(students, key=exam.distance)
    if exam.is_failed_by(student):
        notes.append(Message("note.compact_is_far"))
    if data.task == REGRESSION:  # probabilities are calibrated already, being the teacher's
        student = calibrated(student, exam.held_out_for(student), settings.random_state, control)
    return Fit(student, data, notes, teacher=teacher, held_out=ensemble.held_out)


def _narrowed_sizes(fits: Callable[[Layers], bool]) -> list[Layers]:
    """Each size that can be made to fit by narrowing its first layer, which is what many inputs make costly."""
    sizes: list[Layers] = []
    for hidden in SIZES:
        narrower = [(units, *hidden[1:]) for units in range(hidden[0], 0, -1)] if hidden else [hidden]
        sizes += islice(filter(fits, narrower), 1)
    return list(dict.fromkeys(sizes))


def lesson_options(hidden: Layers, X: Array, loss: str, settings: Settings) -> Options:
    """Under a time limit the epochs are fewer, so that the rate still falls to zero."""
    epochs = EFFORTS[settings.effort].epochs * min(EPOCHS if hidden else EPOCHS_OF_A_LINE, MOST_READ_CELLS / X.size)
    if settings.time_limit:
        epochs = min(epochs, settings.time_limit * WORK_A_SECOND / (len(X) * LATEX_WEIGHTS))
    return Options(
        loss=loss,
        schedule="cosine",
        max_iter=math.ceil(epochs),
        learning_rate=0.015,
        weight_decay=0.002,
        beta_2=0.95,
        batch_size=128,
        time_limit=settings.time_limit,
        random_state=settings.random_state,
        n_jobs=1,
    )


def _most_rows(teacher: Predictor) -> int:
    return math.ceil(MOST_CELLS / count_features(teacher.schema))


def _most_real_rows(teacher: Predictor) -> int:
    return min(MOST_REAL_ROWS, _most_rows(teacher))


def _made_up(
    teacher: Predictor, features: Features, raw: Array, count: int, rng: np.random.Generator, is_design: bool
) -> Array:
    """A design is asked about anywhere between its levels, and any other table near its rows."""
    if is_design:
        return rows_between(teacher.schema, raw, count, rng)
    return rows_near(teacher.schema, features, raw, count, rng)


@dataclass
class Lesson:
    """Real and made-up rows, with the teacher's outputs. X = (features − mean) · whitening."""

    teacher: Predictor
    features: Features
    mean: Array
    whitening: Matrix
    X: Array
    Y: Array

    @classmethod
    def of(
        cls, teacher: Predictor, raw: Matrix, rng: np.random.Generator, n_jobs: int | None, is_design: bool = False
    ) -> Self:
        schema = teacher.schema
        real = dense(raw[sample_rows(raw.shape[0], _most_real_rows(teacher))])
        answers = teacher.all_outputs(real, n_jobs)
        features, _ = encode_inputs(schema, real, standardised(schema, raw, None), Y=answers, folds=[], dtype=float)
        count = min(max(FEWEST_MADE_UP_ROWS, MADE_UP_A_ROW * len(real)), _most_rows(teacher))
        made_up = _made_up(teacher, features, real, count, rng, is_design)
        Y = np.vstack([answers, teacher.all_outputs(made_up, n_jobs)])

        X = features(np.vstack([real, made_up]))
        mean = X.mean(axis=0)
        X -= mean
        whitening = _whitening(X)
        return cls(teacher, features, mean, whitening, (X @ whitening).astype(np.float32), Y.astype(np.float32))

    def teach(self, hidden: Layers, options: Options, control: Control) -> Predictor:
        """A new student. The whitening moves into its first layer."""
        targets = self.teacher.targets
        sizes = (self.features.width, *hidden, targets.width)
        net = Network(sizes, "silu", targets.output, dtype=np.float32, random_state=options.random_state)
        history = train_to_imitate(net, Samples.checked(net, self.X, self.Y), options, control)
        net = net.astype(np.float64)
        with one_blas_thread():
            net.coefs[0][:] = self.whitening @ net.coefs[0]
            net.intercepts[0][:] -= self.mean @ net.coefs[0]
        return Predictor.of_network(self.teacher.schema, targets, self.features, net, history)


def _whitening(centred: Array) -> Matrix:
    """Descent is slow on inputs that move together. A direction in which no row varies gets no weight."""
    from scipy.sparse import diags_array

    if centred.shape[1] > MOST_WHITENED:
        return diags_array(centred.any(axis=0).astype(float))
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    usual = variances.mean() or 1.0
    return directions * (variances > NO_VARIANCE * usual) / np.sqrt(variances + WHITENING_FLOOR * usual)


@dataclass
class _Exam:
    """Made-up rows that no student is shown. Like new rows, and unlike the real ones, the teacher never saw them."""

    held: HeldOut  # the teacher's. The made-up rows come from these
    raw: Array
    answers: Array  # the teacher's

    @classmethod
    def of(
        cls, teacher: Predictor, features: Features, held: HeldOut, rng: np.random.Generator, n_jobs: int | None
    ) -> Self:
        most = _most_real_rows(teacher)
        held = held.take(sample_rows(len(held.Y), most))
        count = min(max(FEWEST_EXAM_ROWS, len(held.Y)), most)
        raw = _made_up(teacher, features, dense(held.raw), count, rng, held.is_design)
        return cls(held, raw, teacher.all_outputs(raw, n_jobs))

    def _strays(self, student: Predictor) -> Array:
        return student.all_outputs(self.raw, 1) - self.answers

    def distance(self, student: Predictor) -> float:
        """Its squared distance from the teacher, over the teacher's from the truth. Each number counts alike."""
        over = 0 if student.targets.task == REGRESSION else None
        strays = np.square(self._strays(student)).mean(axis=over)
        misses = known_mean(np.square(self.held.outputs - self.held.Y), axis=over)
        return float(np.mean(strays / np.maximum(misses, NO_VARIANCE)))

    def is_failed_by(self, student: Predictor) -> bool:
        """Beside a teacher that is all but exact, a student can be far off and still very good."""
        is_noticed = np.square(self._strays(student)).mean() > UNNOTICED * self.answers.var(axis=0).mean()
        return bool(is_noticed) and self.distance(student) > FAR

    def held_out_for(self, student: Predictor) -> HeldOut:
        """On a new row it misses by the teacher's miss, plus its own distance from the teacher thereabouts.

        Its misses on real rows would flatter it, even on rows kept from it, since its teacher learned them.
        """
        return replace(self.held, outputs=self.held.outputs + self._strays(student)[: len(self.held.Y)])
