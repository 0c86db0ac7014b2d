"""The one fit that every interface calls."""

import warnings
from dataclasses import replace

import numpy as np

from bpnn.arrays import Array
from bpnn.data.class_weights import weighted_by_class
from bpnn.data.dataset import Dataset
from bpnn.data.splits import folds_among
from bpnn.data.structure.structure import Structure
from bpnn.engine.training.control import Control
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.fitting.calibration import with_zones
from bpnn.fitting.decision import check_decision, with_decision
from bpnn.fitting.ensemble.fit import fit_ensemble
from bpnn.fitting.link_choice import with_chosen_links
from bpnn.fitting.result import Fit
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.compact import fit_compact
from bpnn.fitting.single.fit import OnEpoch, fit_single
from bpnn.fitting.single.size_search import choose_size
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor


def fit_structure(
    structure: Structure,
    settings: Settings,
    control: Control,
    validation: Dataset | None = None,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """A new model. The ensemble leaves out what looks like a mistake, and one network learns what it is given."""
    is_one_network = settings.wants_one_network or validation is not None
    data = structure.for_fitting(drops_outliers=not is_one_network)
    fit = fit_dataset(data, settings, control, validation, on_epoch=on_epoch)
    if not is_one_network:
        fit.predictor = with_zones(fit.predictor, structure.data, structure.outliers)
    return fit


def fit_dataset(
    data: Dataset,
    settings: Settings,
    control: Control,
    validation: Dataset | None = None,
    previous: Predictor | None = None,
    on_epoch: OnEpoch | None = None,
) -> Fit:
    """The automatic ensemble, unless settings, `validation` rows or a `previous` network ask for one network."""
    check_decision(data, settings)
    fit = replace(_fit(data, settings, control, validation, previous, on_epoch), data=data)
    if fit.predictor.intervals:
        fit.predictor.intervals = fit.predictor.intervals.rounded()
    fit.predictor = with_decision(fit.predictor, data, settings, fit.held_out)
    if fit.teacher:  # whose probabilities the network imitates
        targets = replace(fit.teacher.targets, decision=fit.predictor.targets.decision)
        fit.teacher = replace(fit.teacher, targets=targets)
    return fit


def _fit(
    data: Dataset,
    settings: Settings,
    control: Control,
    validation: Dataset | None,
    previous: Predictor | None,
    on_epoch: OnEpoch | None,
) -> Fit:
    data = weighted_by_class(data, settings.class_weight)
    counted = data.counted
    is_lone_row = counted.sum() == 1 and not settings.compact  # an ensemble must hold some rows out
    if settings.wants_one_network or validation or previous or is_lone_row:
        one = _fit_one_network(*_only(counted, data, settings), control, validation, previous, on_epoch)
        return replace(one, validation_rows=np.flatnonzero(counted)[one.validation_rows])

    data, settings = _only(counted, data, settings)
    fit = fit_compact if settings.compact else fit_ensemble
    return fit(data, with_chosen_links(data, settings), control)


def _fit_one_network(
    data: Dataset,
    settings: Settings,
    control: Control,
    validation: Dataset | None,
    previous: Predictor | None,
    on_epoch: OnEpoch | None,
) -> Fit:
    if settings.compact:
        raise BpnnError(Message("setting.compact_with_validation"))
    if settings.effort != "normal":
        warnings.warn(BpnnWarning(Message("setting.idle_effort")), stacklevel=7)
    if previous:
        return fit_single(data, settings, control, validation, previous, on_epoch)
    settings, trials = choose_size(data, with_chosen_links(data, settings), control)
    return replace(fit_single(data, settings, control, validation, on_epoch=on_epoch), size_search=trials)


def _only(counted: Array, data: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """The marked rows. Folds that the user gave count all the rows, so they are numbered anew."""
    if counted.all():
        return data, settings
    kept = np.flatnonzero(counted)
    if settings.cv is not None:
        settings = replace(settings, cv=folds_among(data.folds(settings.cv, settings.random_state), kept))
    return data.with_classes().take(kept), settings
