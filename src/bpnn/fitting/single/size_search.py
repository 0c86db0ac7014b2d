"""Choosing the size of a hidden layer by cross-validation within the training rows."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.splits import Split
from bpnn.engine.training.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.fit import fit_single
from bpnn.messages import Message
from bpnn.predictor.fitted_model import SizeTrial

MOST_SIZES = 100
FOLDS = 5
FINAL_RUNS = 2  # about how many follow the search, for the progress bar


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
    folds = data.folds(FOLDS if settings.cv is None else settings.cv, settings.random_state)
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
    misses = predictor.values_of(held.frame, 1) - truth
    if data.task == REGRESSION and len(data.names) > 1:  # their units differ
        misses /= targets.link.typical_step
    return float(np.sqrt(np.average(np.nansum(np.square(misses), axis=1), weights=held.weights)))
