"""The one fit that every interface calls, and its choice of each target's link by a quick trial."""

import warnings
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset, Range, weighted_by_class
from bpnn.data.schema import Schema
from bpnn.data.splits import folds_among, sample_rows
from bpnn.data.structure.limits import fills_circle
from bpnn.data.structure.structure import Structure
from bpnn.engine.control import Control
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.fitting.calibration import Fit, with_zones
from bpnn.fitting.decision import check_decision, with_decision
from bpnn.fitting.directions import notes_on_directions
from bpnn.fitting.distillation import fit_compact
from bpnn.fitting.ensemble.fit import fit_ensemble
from bpnn.fitting.one_network import OnEpoch, choose_size, fit_single
from bpnn.fitting.rows import STRAIGHT, Rows, learn_targets
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved.covariance import DECISIVE, MOST_RANKED, Family
from bpnn.fitting.solved.solution import solve_learner
from bpnn.fitting.solved.units import solve_units
from bpnn.fitting.solved.views import plain_inputs, plain_targets
from bpnn.fitting.stand_ins import Angles, for_real_targets, stand_in_for
from bpnn.messages import Message
from bpnn.predictor.link import ANGLE, CURVES
from bpnn.predictor.predictor import Predictor

TRIAL_ROWS = 250
FEWEST_ROWS_FOR_TRIAL = 20
MOST_TARGETS = 20  # that are each tried
MOST_COLUMNS = 300
CLEARLY_LOWER = 0.85  # of the held-out error without a curve
TRIAL_FOLDS = 5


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
    fit.notes += notes_on_directions(fit.predictor, data.only_counted(), settings)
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
    data, settings = _only(counted, data, settings)
    is_lone_row = len(data) == 1 and not settings.compact  # an ensemble must hold some rows out
    is_one_network = settings.wants_one_network or validation or previous or is_lone_row
    if not previous:
        settings = with_chosen_links(data, settings, tries_angles=not (validation or settings.is_monotone))
    stand_in = None if validation or previous else stand_in_for(data, settings)
    learned, how = (stand_in.data, stand_in.settings) if stand_in else (data, settings)
    if is_one_network:
        fit = _fit_one_network(learned, how, control, validation, previous, on_epoch)
        fit.validation_rows = np.flatnonzero(counted)[fit.validation_rows]
    else:
        fit = (fit_compact if settings.compact else fit_ensemble)(learned, how, control)
    return for_real_targets(fit, stand_in, data, control) if stand_in else fit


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
    settings, trials = choose_size(data, settings, control)
    return replace(fit_single(data, settings, control, validation, on_epoch=on_epoch), size_search=trials)


def _only(counted: Array, data: Dataset, settings: Settings) -> tuple[Dataset, Settings]:
    """The marked rows. Folds that the user gave count all the rows, so they are numbered anew."""
    if counted.all():
        return data, settings
    kept = np.flatnonzero(counted)
    if settings.cv is not None:
        settings = replace(settings, cv=folds_among(data.folds(settings.cv, settings.random_state), kept))
    return data.with_classes().take(kept), settings


def with_chosen_links(data: Dataset, settings: Settings, *, tries_angles: bool = False) -> Settings:
    """The settings, with a link for each target. Whoever names a solver, a loss or an output gets just that."""
    is_open = settings.link is None and settings.scale is not False
    has_own_way = settings.solver or settings.loss or settings.output_activation or "goal" in settings.training
    is_affordable = len(data.names) <= MOST_TARGETS and data.frame.width <= MOST_COLUMNS
    if data.task != REGRESSION or not is_open or has_own_way or not is_affordable:
        return settings
    links = {name: _best_curve(data.one_target(index), settings, tries_angles) for index, name in enumerate(data.names)}
    return replace(settings, link=links)


def _best_curve(data: Dataset, settings: Settings, tries_angles: bool) -> str:
    if not data.divisible(FEWEST_ROWS_FOR_TRIAL):
        return STRAIGHT
    y = data.y[:, 0]
    limits = data.limits[0].among_data if data.limits else Range()
    candidates = [name for name, curve in CURVES.items() if curve.anchor(y, *limits) and curve.looks_useful(y)]
    if tries_angles and fills_circle(y):
        candidates.append(ANGLE)
    if not candidates:
        return STRAIGHT
    sample = data.take(sample_rows(len(data), TRIAL_ROWS, settings.random_state))
    straight = _try_link(sample, replace(settings, link=STRAIGHT))
    trials = {name: _try_link(sample, replace(settings, link=name)) for name in candidates}
    best = min(trials, key=lambda name: trials[name].error)
    # A design's few errors tie by chance where its likelihoods differ plainly, and its blend has no logged learner.
    breaks_ties = data.is_design and trials[best].likelihood_cost < straight.likelihood_cost - DECISIVE
    to_beat = straight.error / CLEARLY_LOWER if breaks_ties else straight.error * CLEARLY_LOWER
    return best if trials[best].error < to_beat else STRAIGHT


class _LinkTrial(NamedTuple):
    error: float  # held out: the mean absolute one in the user's units. A squared one would hang on a row or two
    likelihood_cost: float  # −2 log marginal likelihood, of the targets in those units


def _try_link(data: Dataset, settings: Settings) -> _LinkTrial:
    angles = Angles.of(data, settings, data.names) if settings.link == ANGLE else None
    learned, settings = (angles.data, angles.settings) if angles else (data, settings)
    schema = Schema.learn(data.frame, settings.categorical)
    targets = learn_targets(learned, settings)
    rows = Rows(
        schema=schema,
        targets=targets,
        raw=schema.raw(data.frame),
        Y=targets.encode(learned.y, np.float64),
        weights=data.weights,
        folds=data.folds(TRIAL_FOLDS, settings.random_state),
        are_independent=data.groups is None,
    )
    inputs = plain_inputs(rows)
    family = Family(sharpnesses=(1,), degree=1, ranks_inputs=inputs.X.shape[1] <= MOST_RANKED)
    solved = solve_learner("trial", partial(solve_units, family), inputs, plain_targets(rows), rows)
    if angles:
        readout, link = angles.way_back(targets.link)
        truth, predicted = link.unwrapped(data.y, link.decode(readout(solved.outputs, link.angles)))
        cost = np.inf  # that of two stand-ins does not compare
    else:
        truth, predicted = data.y, targets.link.aimed_at_means(rows.Y - solved.outputs).decode(solved.outputs)
        cost = solved.cost + 2 * float(np.log(targets.link.slopes(rows.Y)).sum())
    return _LinkTrial(float(np.average(abs(predicted - truth)[:, 0], weights=data.weights)), cost)
