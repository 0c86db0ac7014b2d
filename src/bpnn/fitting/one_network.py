"""Training one network: the rows that it stops on, the rows that calibrate it, and the search for its size."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import CLASSIFICATION, REGRESSION, Dataset, Task
from bpnn.data.frame import Matrix
from bpnn.data.splits import Split
from bpnn.engine.control import Control
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.solvers import SOLVERS, report_ignored
from bpnn.engine.solvers.marquardt import LevenbergMarquardt
from bpnn.engine.train import Callback, train_samples
from bpnn.engine.warm_up import warm_up
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit, HeldOut, calibrated
from bpnn.fitting.distillation import fit_by_imitation, needs_a_teacher
from bpnn.fitting.settings import Settings
from bpnn.fitting.start import Start, resume_network, start_network
from bpnn.messages import Message
from bpnn.predictor.fitted_model import SizeTrial
from bpnn.predictor.predictor import Predictor

FEWEST_TO_VALIDATE = 20  # rows
ENOUGH_TO_CALIBRATE = 100  # held-out rows
CALIBRATION_FOLDS = 5
FEWEST_TO_CALIBRATE = 3  # rows
MOST_FOLD_VALIDATION = 0.5  # of their rows

OnEpoch = Callable[[History, list[float] | None], None]  # takes the run so far, and any validation scores

MOST_SIZES = 100
SIZE_SEARCH_FOLDS = 5
FINAL_RUNS = 2  # about how many follow the search, for the progress bar


@dataclass
class _Validation:
    """The rows to stop on. All three hold a whole table, each in its own form, and `samples.chosen` picks the rows."""

    samples: Samples
    data: Dataset
    raw: Matrix

    def held_out(self, net: Network) -> HeldOut:
        rows = self.samples.chosen
        part = self.data.take(rows)
        outputs = net.predict(self.samples.X[rows])
        return HeldOut(self.raw[rows], self.samples.Y[rows], outputs, part.weights, part.groups, part.is_design)


def fit_single(
    data: Dataset,
    settings: Settings,
    control: Control,
    validation_rows: Dataset | None = None,
    previous: Predictor | None = None,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """Trains a new network, or the `previous` one further.

    To calibrate it is to measure its residuals on rows that it did not train on, for intervals or probabilities.
    Validation rows serve for that, at no cost. If they are too few, copies are trained, each without some rows.
    """
    if not (validation_rows or previous) and needs_a_teacher(data, settings):
        return fit_by_imitation(data, settings, control)
    start = resume_network(data, settings, previous) if previous else start_network(data, settings)
    report_ignored(start.options)
    options = start.options
    if issubclass(SOLVERS[options.solver], LevenbergMarquardt) and start.net.dtype == np.float64:
        warm_up("marquardt", settings.n_jobs)
    train = start.samples
    validation = None
    notes = []
    if validation_rows:
        validation = _given_validation(start, validation_rows)
    elif share := start.defaults.validation_share(settings):
        split = data.hold_out(share, settings.random_state)
        if data.divisible(FEWEST_TO_VALIDATE) and len(split.train) and len(split.held):
            train = start.samples.only(split.train)
            validation = _Validation(start.samples.only(split.held), data, start.raw)
        else:
            # With no rows to stop on, only a penalty keeps it from overfitting.
            options = replace(options, alpha=settings.training.get("alpha", start.defaults.penalty_without_validation))
            notes.append(Message("note.too_few_to_validate" if options.alpha else "note.too_few_and_no_penalty"))

    needs_residuals = settings.calibrate or bool(start.targets.link.bends)  # a curve needs them to aim at the mean
    calibration_folds = _calibration_folds(data, settings, validation) if needs_residuals else []
    copies = None
    if calibration_folds:
        options = replace(options, time_limit=settings.sharing_time(1 + len(calibration_folds)).time_limit)
        # A network that goes on from an earlier fit has seen all the rows, so its copies start afresh.
        untrained = start.net.copy().reset(settings.random_state) if previous else start.net.copy()
        stop_on = len(validation.samples) / len(data) if validation else 0.0
        copies = _FoldCopies(
            untrained, start.samples, data, replace(options, n_jobs=1), min(stop_on, MOST_FOLD_VALIDATION)
        )
    control.plan(options.n_restarts * (1 + len(calibration_folds)))
    scorer = None
    if validation and settings.early_stopping:
        scorer = _Scorer(start.net, validation.samples, data.task)
    # Restarts train copies, which a callback cannot see.
    callback = _callback(scorer, on_epoch) if options.n_restarts == 1 else None
    history = train_samples(start.net, train, validation.samples if validation else None, options, control, callback)

    if history.stop_reason == "time_limit":
        notes.append(Message("note.time_limit"))
    predictor = start.predictor(history)
    held = None
    if copies and not control.stopped:
        held = copies.held_out(calibration_folds, start.raw, control, settings.n_jobs)
    elif validation and (data.task == REGRESSION or settings.calibrate):
        held = validation.held_out(start.net)
    if held:
        predictor = calibrated(predictor, held, settings.random_state, control)
    fit = Fit(predictor, data, notes, validation_scores=scorer.scores if scorer else None, held_out=held)
    if validation and not validation_rows:
        fit.validation_rows = validation.samples.chosen
    return fit


def _callback(scorer: "_Scorer | None", on_epoch: OnEpoch | None) -> Callback | None:
    if on_epoch is None:
        return scorer

    def score_and_tell(history: History) -> None:
        if scorer:
            scorer(history)
        on_epoch(history, scorer.scores if scorer else None)

    return score_and_tell


def _given_validation(start: Start, rows: Dataset) -> _Validation:
    raw = start.schema.raw(rows.frame)
    X = start.features.of_all(raw, start.net.dtype)
    Y = start.targets.encode(rows.y, start.net.dtype)
    return _Validation(Samples.checked(start.net, X, Y, rows.weights, gaps=True), rows, raw)


def _calibration_folds(data: Dataset, settings: Settings, validation: _Validation | None) -> list[Split]:
    """If the validation rows are too few to calibrate on, as many folds as hold enough rows between them."""
    enough_already = validation and len(validation.samples) >= ENOUGH_TO_CALIBRATE
    if enough_already or not data.divisible(FEWEST_TO_CALIBRATE):
        return []
    if settings.cv is not None:
        return data.folds(settings.cv, settings.random_state)
    folds = data.folds(CALIBRATION_FOLDS, settings.random_state)
    return folds[: math.ceil(ENOUGH_TO_CALIBRATE / len(folds[0].held))]


@dataclass
class _FoldCopies:
    """Networks that train as the real one did, but each without some rows."""

    untrained: Network
    samples: Samples
    data: Dataset
    options: Options
    validation_share: float

    def held_out(self, folds: list[Split], raw: Matrix, control: Control, n_jobs: int | None) -> HeldOut:
        outputs = np.vstack(control.map(self._train_one, folds, n_jobs))
        rows = np.concatenate([fold.held for fold in folds])
        part = self.data.take(rows)
        return HeldOut(raw[rows], self.samples.Y[rows], outputs, part.weights, part.groups, part.is_design)

    def _train_one(self, fold: Split, control: Control) -> Array:
        """Returns its outputs for the rows that it did not see."""
        train = fold.train
        validation = None
        if self.validation_share:
            inner = self.data.take(fold.train).hold_out(self.validation_share, self.options.random_state)
            train = fold.train[inner.train]
            if len(inner.held):
                validation = self.samples.only(fold.train[inner.held])
        net = self.untrained.copy()
        train_samples(net, self.samples.only(train), validation, self.options, control)
        return net.predict(self.samples.X[fold.held], n_jobs=1)


class _Scorer:
    """A callback that notes each epoch's R² or accuracy on the validation rows, as scikit-learn does."""

    def __init__(self, net: Network, validation: Samples, task: Task) -> None:
        self.net = net
        self.task = task
        self.X = validation.X[validation.chosen]
        self.Y = validation.Y[validation.chosen]
        self.variance = np.maximum(known_mean(np.square(self.Y - known_mean(self.Y, axis=0)), axis=0), 1e-30)
        self.scores: list[float] = []

    def __call__(self, _: History) -> None:
        outputs = self.net.predict(self.X, n_jobs=1)
        if self.task == REGRESSION:
            score = np.mean(1 - known_mean(np.square(outputs - self.Y), axis=0) / self.variance)
        elif self.task == CLASSIFICATION and self.Y.shape[1] > 1:
            score = np.mean(outputs.argmax(axis=1) == self.Y.argmax(axis=1))
        else:
            score = ((outputs > 0.5) == self.Y).all(axis=1).mean()
        self.scores.append(float(score))


def choose_size(data: Dataset, settings: Settings, control: Control) -> tuple[Settings, list[SizeTrial]]:
    """The settings with one size in place of any range of them, and how each size did.

    The smallest size wins whose error is within one standard error of the best. The error is the
    RMSE, or for classes the root of the Brier score, on rows that the fit did not see.
    """
    sizes = settings.hidden
    if not isinstance(sizes, range):
        return settings, []
    if not 0 < len(sizes) <= MOST_SIZES or min(sizes) < 1:
        raise BpnnError(Message("setting.bad_sizes", most=MOST_SIZES, sizes=str(sizes)))
    folds = data.folds(SIZE_SEARCH_FOLDS if settings.cv is None else settings.cv, settings.random_state)
    tasks = list(product(sizes, folds))
    settings = settings.sharing_time(2)  # half for the search, and half for the size that wins
    for_trials = replace(settings.sharing_time(len(tasks)), calibrate=False, cv=None, n_jobs=1)
    control.plan(len(tasks) + FINAL_RUNS)
    results = control.map(partial(_held_out_error, data.with_classes(), for_trials), tasks, settings.n_jobs)

    errors = np.reshape(results, (len(sizes), len(folds)))
    means = errors.mean(axis=1)
    noise = errors.std(axis=1) / np.sqrt(max(1, len(folds) - 1))
    good_enough = means.min() + noise[means.argmin()]
    chosen = min(size for size, mean in zip(sizes, means, strict=True) if mean <= good_enough)
    trials = [SizeTrial(size, float(means[k]), float(noise[k]), size == chosen) for k, size in enumerate(sizes)]
    return replace(settings, hidden=(chosen,)), trials


def _held_out_error(data: Dataset, settings: Settings, task: tuple[int, Split], control: Control) -> float:
    size, fold = task
    predictor = fit_single(data.take(fold.train), replace(settings, hidden=(size,)), control).predictor
    targets = predictor.targets
    held = data.take(fold.held)
    truth = targets.decode(targets.encode(held.y, np.float64))
    residuals = predictor.values_of(held.frame, 1) - truth
    if data.task == REGRESSION and len(data.names) > 1:  # their units differ
        residuals /= targets.link.typical_step
    return float(np.sqrt(np.average(np.nansum(np.square(residuals), axis=1), weights=held.weights)))
