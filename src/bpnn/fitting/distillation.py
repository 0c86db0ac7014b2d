"""Distillation: one network learns the ensemble's outputs on real and made-up rows (Buciluă et al. 2006).

That gives a compact model; one network for a designed experiment, whose runs are too few to settle its weights; and a
network that can go on learning, which the ensemble cannot, since it was solved for and blended on held-out rows.
"""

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
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.monotone import make_monotone
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit, HeldOut, calibrated
from bpnn.fitting.directions import directions_of
from bpnn.fitting.ensemble.descent import WORK_A_SECOND
from bpnn.fitting.ensemble.fit import fit_ensemble
from bpnn.fitting.ensemble.job import EFFORTS
from bpnn.fitting.features import count_features, encode_inputs, standardised
from bpnn.fitting.rows import default_loss
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved.views import find_channels
from bpnn.fitting.start import start_network
from bpnn.messages import Message
from bpnn.predictor.export_limits import LATEX_WEIGHTS, fits_every_export
from bpnn.predictor.features import Features
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.link import Link
from bpnn.predictor.predictor import Predictor
from bpnn.threads import one_blas_thread

NEIGHBOURS = 40  # with a dozen, the student is left to guess between clusters, where new rows do fall
SEARCHED_ROWS = 2000
BLOCK = 1000  # rows whose distances are held at once
SWAP_CHANCE = 0.3  # for each cell
SLIDING_SHARE = 0.5  # of the rows. The others keep to values that occur, as new rows of counts and levels will
OVERSHOOT = 0.25  # of the way to the neighbour, by which a row may slide past either of the two
JITTER = 0.3  # of that way, for each number by itself
CHANNEL_JITTER = 0.03  # a rougher spectrum is like no real one, and a teacher that reads its slopes answers wildly

Layers = tuple[int, ...]  # the hidden ones' sizes

SIZES: list[Layers] = [(), (4,), (8, 8), (16, 16), (34, 34, 34)]
CLOSE = 0.04  # of the teacher's squared error. A student that strays so far from it has 2% more error
FAR = 0.5  # likewise: over a fifth more error
UNNOTICED = 0.01  # of the variance of the teacher's outputs
MOST_REAL_ROWS = 30_000
FEWEST_MADE_UP_ROWS = 20_000
MADE_UP_A_ROW = 2
FEWEST_TEST_ROWS = 2000
MOST_CELLS = 10_000_000  # of the made-up rows
EPOCHS = 300
EPOCHS_OF_A_LINE = 30
MOST_READ_CELLS = 1e9  # over all epochs, which many inputs make slow
MOST_WHITENED = 2000  # features, at a cost of their cube
WHITENING_FLOOR = 0.01  # of the mean variance, so that the faintest directions are not blown up
NO_VARIANCE = 1e-10  # likewise of the mean

MADE_UP_FOR_DESIGN = 400
EPOCHS_FOR_DESIGN = 150

SUCCESSOR_LAYERS = (64, 64)
SUCCESSOR_DECAY = 0.1  # with less, it strays on rows unlike those it was shown, as most are when inputs are many
DRAWN_ROWS = 2000


def rows_between(schema: Schema, raw: Array, count: int, rng: np.random.Generator) -> Array:
    """Rows with the labels of real ones, whose numbers lie anywhere in their ranges."""
    drawn = raw[rng.integers(len(raw), size=count)]
    low, high = schema.bounds[:, schema.varying]
    drawn[:, schema.varying] = rng.uniform(low, high, (count, len(low)))
    return drawn


def rows_near(schema: Schema, features: Features, raw: Array, count: int, rng: np.random.Generator) -> Array:
    """Each real row in turn, crossed with a neighbour, after MUNGE (Buciluă et al. 2006).

    It takes some of the neighbour's cells, labels and gaps among them. Its numbers and dates may slide instead,
    and a spectrum always does.
    """
    X = features(raw)
    neighbours = _nearest(X)
    channels = _channels(features, X)
    origins = np.arange(count) % len(raw)
    own = raw[origins]
    other = raw[neighbours[origins, rng.integers(neighbours.shape[1], size=count)]]
    swapped = np.where(rng.random(own.shape) < SWAP_CHANCE, other, own)

    is_channel = np.isin(np.arange(raw.shape[1]), channels)
    jitter = np.where(is_channel, CHANNEL_JITTER, JITTER)
    steps = rng.uniform(-OVERSHOOT, 1 + OVERSHOOT, (count, 1)) + rng.normal(0, jitter, own.shape)
    slid = own + steps * (other - own)
    slid = np.where(is_channel, slid, slid.clip(*schema.bounds))
    slides = ((rng.random((count, 1)) < SLIDING_SHARE) | is_channel) & ~np.isnan(slid)
    slides[:, schema.categories] = False
    return np.where(slides, slid, swapped)


def _channels(features: Features, X: Array) -> Array:
    """The columns that make a spectrum, if any do."""
    found = find_channels(features, X - X.mean(axis=0))
    return features.numbers.source[found or slice(0)]


def _nearest(X: Array) -> Array:
    """(rows, neighbours), from among a sample of the rows. A row may be among its own."""
    searched = sample_rows(len(X), SEARCHED_ROWS)
    others = X[searched]
    count = min(NEIGHBOURS, len(others))
    half_norms = np.square(others).sum(axis=1) / 2
    nearest = np.empty((len(X), count), np.intp)
    for start in range(0, len(X), BLOCK):
        block = slice(start, start + BLOCK)
        nearest[block] = np.argpartition(half_norms - X[block] @ others.T, count - 1)[:, :count]
    return searched[nearest]


def fit_compact(data: Dataset, settings: Settings, control: Control) -> Fit:
    """An interrupted job keeps the ensemble, since a half-taught network is of no use."""
    settings = settings.sharing_time(2)
    ensemble = fit_ensemble(data, settings, control)
    if control.stopped or ensemble.held_out is None:
        return ensemble
    teacher = ensemble.predictor
    rng = np.random.default_rng(settings.random_state)
    with one_blas_thread():
        transfer = TransferSet.of(teacher, teacher.schema.raw(data.frame), rng, settings, data.is_design)
        test_rows = _TestRows.of(teacher, transfer.features, ensemble.held_out, rng, settings.n_jobs)

    fits = partial(fits_every_export, len(teacher.schema.columns), transfer.features, targets=teacher.targets)
    sizes = _narrowed_sizes(fits)
    notes = ensemble.notes
    if not sizes:
        sizes = SIZES
        notes.append(Message("note.too_many_inputs_to_export"))
    students = []
    for hidden in sizes:
        options = student_options(hidden, transfer.X, default_loss(data), settings.sharing_time(len(sizes)))
        student = transfer.teach(hidden, options, control.without_progress())
        if control.stopped:
            return replace(ensemble, notes=[Message("note.interrupted")])
        students.append(student)
        if test_rows.distance(student) <= CLOSE:
            break
    student = min(students, key=test_rows.distance)
    if test_rows.is_failed_by(student):
        notes.append(Message("note.compact_is_far"))
    held = ensemble.held_out
    if data.task == REGRESSION:  # probabilities are calibrated already, being the teacher's
        held = test_rows.held_out_for(student)
        student = calibrated(student, held, settings.random_state, control)
    return Fit(student, data, notes, teacher=teacher, held_out=held)


def _narrowed_sizes(fits: Callable[[Layers], bool]) -> list[Layers]:
    """Each size that can be made to fit by narrowing its first layer, which is what many inputs make costly."""
    sizes: list[Layers] = []
    for hidden in SIZES:
        narrower = [(units, *hidden[1:]) for units in range(hidden[0], 0, -1)] if hidden else [hidden]
        sizes += islice(filter(fits, narrower), 1)
    return list(dict.fromkeys(sizes))


def student_options(hidden: Layers, X: Array, loss: str, settings: Settings) -> Options:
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
class TransferSet:
    """Real and made-up rows, with the teacher's outputs. X = (features − mean) · whitening."""

    teacher: Predictor
    features: Features
    mean: Array
    whitening: Matrix
    X: Array
    Y: Array
    directions: Array  # of the features

    @classmethod
    def of(
        cls, teacher: Predictor, raw: Matrix, rng: np.random.Generator, settings: Settings, is_design: bool = False
    ) -> Self:
        schema, n_jobs = teacher.schema, settings.n_jobs
        real = dense(raw[sample_rows(raw.shape[0], _most_real_rows(teacher))])
        answers = teacher.all_outputs(real, n_jobs)
        features, _ = encode_inputs(schema, real, standardised(schema, raw, None), Y=answers, folds=[], dtype=float)
        count = min(max(FEWEST_MADE_UP_ROWS, MADE_UP_A_ROW * len(real)), _most_rows(teacher))
        made_up = _made_up(teacher, features, real, count, rng, is_design)
        Y = np.vstack([answers, teacher.all_outputs(made_up, n_jobs)])

        X = features(np.vstack([real, made_up]))
        mean = X.mean(axis=0)
        X -= mean
        directions = features.directions(directions_of(schema, teacher.targets, settings))
        whitening = _whitening(X, may_mix=not directions.any())
        return cls(
            teacher, features, mean, whitening, (X @ whitening).astype(np.float32), Y.astype(np.float32), directions
        )

    def teach(self, hidden: Layers, options: Options, control: Control) -> Predictor:
        """A new student. The whitening moves into its first layer."""
        targets = self.teacher.targets
        sizes = (self.features.width, *hidden, targets.width)
        activation = "tanh" if self.directions.any() else "silu"
        net = Network(sizes, activation, targets.output, dtype=np.float32, random_state=options.random_state)
        make_monotone(net, self.directions)
        history = train_to_imitate(net, Samples.checked(net, self.X, self.Y), options, control)
        net = net.astype(np.float64)
        with one_blas_thread():
            net.coefs[0][:] = self.whitening @ net.coefs[0]
            net.intercepts[0][:] -= self.mean @ net.coefs[0]
        return Predictor.of_network(self.teacher.schema, targets, self.features, net, history)


def _whitening(centred: Array, may_mix: bool) -> Matrix:
    """Descent is slow on inputs that move together. A direction in which no row varies gets no weight."""
    from scipy.sparse import diags_array

    if centred.shape[1] > MOST_WHITENED or not may_mix:
        return diags_array(centred.any(axis=0).astype(float))
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    usual = variances.mean() or 1.0
    return directions * (variances > NO_VARIANCE * usual) / np.sqrt(variances + WHITENING_FLOOR * usual)


@dataclass
class _TestRows:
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
        count = min(max(FEWEST_TEST_ROWS, len(held.Y)), most)
        raw = _made_up(teacher, features, dense(held.raw), count, rng, held.is_design)
        return cls(held, raw, teacher.all_outputs(raw, n_jobs))

    def _strays(self, student: Predictor) -> Array:
        return student.all_outputs(self.raw, 1) - self.answers

    def distance(self, student: Predictor) -> float:
        """Its squared distance from the teacher, over the teacher's from the truth. Each number counts alike."""
        over = 0 if student.targets.task == REGRESSION else None
        strays = np.square(self._strays(student)).mean(axis=over)
        residuals = known_mean(np.square(self.held.outputs - self.held.Y), axis=over)
        return float(np.mean(strays / np.maximum(residuals, NO_VARIANCE)))

    def is_failed_by(self, student: Predictor) -> bool:
        """Beside a teacher that is all but exact, a student can be far off and still very good."""
        is_noticed = np.square(self._strays(student)).mean() > UNNOTICED * self.answers.var(axis=0).mean()
        return bool(is_noticed) and self.distance(student) > FAR

    def held_out_for(self, student: Predictor) -> HeldOut:
        """On a new row its residual is the teacher's, plus its own distance from the teacher thereabouts.

        Its residuals on real rows would flatter it, even on rows kept from it, since its teacher learned them.
        """
        return replace(self.held, outputs=self.held.outputs + self._strays(student)[: len(self.held.Y)])


def needs_a_teacher(data: Dataset, settings: Settings) -> bool:
    """Only if the user left the training to us."""
    stops_early = settings.early_stopping or settings.validation_fraction
    is_left_to_us = not (settings.training or stops_early or settings.output_activation or settings.scale is False)
    if not is_left_to_us or settings.hidden is None or not np.size(settings.hidden):
        return False
    return data.is_design


def fit_by_imitation(data: Dataset, settings: Settings, control: Control) -> Fit:
    ensemble = fit_ensemble(data, settings, control)
    teacher = ensemble.predictor
    start = start_network(data, settings)
    real = dense(start.raw)
    made_up = rows_between(start.schema, real, MADE_UP_FOR_DESIGN, np.random.default_rng(settings.random_state))
    raw = np.vstack([real, made_up])
    samples = Samples.checked(start.net, start.features(raw), teacher.outputs(raw))
    history = train_to_imitate(start.net, samples, replace(start.options, max_iter=EPOCHS_FOR_DESIGN), control)
    return Fit(
        replace(start.predictor(history), targets=teacher.targets, intervals=teacher.intervals),
        data,
        held_out=ensemble.held_out,
    )


def train_to_imitate(net: Network, answered: Samples, options: Options, control: Control) -> History:
    """A teacher's answers have no noise to overfit, so every epoch is meant to run."""
    history = train_samples(net, answered, None, options, control)
    return replace(history, stop_reason="imitated") if history.stop_reason == "max_iter" else history


def successor_of(ensemble: FittedModel, data: Dataset, settings: Settings, control: Control) -> Predictor:
    """It imitates the ensemble around the old rows, and around the new `data`, whose answers it is not yet shown."""
    teacher = ensemble.predictor
    if teacher.targets.link.angles:
        raise BpnnError(Message("setting.angle_in_steps"))
    old = _old_rows(ensemble, settings.random_state)
    new = dense(teacher.schema.raw(data.frame)[sample_rows(len(data), len(old))])
    with one_blas_thread():
        rng = np.random.default_rng(settings.random_state)
        transfer = TransferSet.of(teacher, np.vstack([old, new]), rng, settings)
    if data.task == REGRESSION and settings.link is None:
        transfer = _straightened(transfer)
    options = replace(
        student_options(SUCCESSOR_LAYERS, transfer.X, default_loss(data), settings), weight_decay=SUCCESSOR_DECAY
    )
    student = transfer.teach(SUCCESSOR_LAYERS, options, control.without_progress())
    if control.stopped:  # a half-taught network must not replace the ensemble
        raise KeyboardInterrupt
    student.learners[0].history = History(options.solver)  # the transfer set's losses are not on the user's rows
    return replace(student, lazy_support=teacher.lazy_support)


def _old_rows(ensemble: FittedModel, seed: int) -> Array:
    """A model that was pickled has lost its rows, but knows their support."""
    if ensemble.landmarks is not None:
        return ensemble.landmarks.raw
    support = ensemble.predictor.support
    assert support is not None
    return support.draw(ensemble.predictor.schema, DRAWN_ROWS, seed)


def _straightened(transfer: TransferSet) -> TransferSet:
    """Without any curve that the ensemble chose, since later targets may be 0 where it took logarithms."""
    targets = transfer.teacher.targets
    if not targets.link.bends:
        return transfer
    values = targets.link.decode(transfer.Y.astype(np.float64))
    spread = values.std(axis=0)
    link = Link(values.mean(axis=0), np.where(spread > 0, spread, 1.0), targets.link.low, targets.link.high)
    link.among_data = targets.link.among_data
    teacher = replace(transfer.teacher, targets=replace(targets, link=link))
    return replace(transfer, teacher=teacher, Y=link.encode(values).astype(np.float32))
