"""Fitting one network to a table in partitions."""

from dataclasses import replace

import numpy as np

from bpnn.cluster.connection import task
from bpnn.cluster.partitions import Partitions
from bpnn.cluster.source import make_sources
from bpnn.data.class_weights import class_factors, weighted_by_class
from bpnn.data.dataset import Dataset
from bpnn.data.structure.outliers import Outlier
from bpnn.data.structure.structure import Structure
from bpnn.engine.training.control import Control
from bpnn.engine.training.loop import Run
from bpnn.engine.training.solvers import SOLVERS, report_ignored, wants_mini_batches
from bpnn.engine.training.solvers.base import FullBatch
from bpnn.errors import BpnnError
from bpnn.fitting.decision import check_decision, with_decision
from bpnn.fitting.fit import fit_dataset
from bpnn.fitting.link_choice import with_chosen_links
from bpnn.fitting.result import Fit
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.start import Start, resume_network, start_network
from bpnn.messages import Message, listed
from bpnn.predictor.link.link import Bounds
from bpnn.predictor.predictor import Predictor

STOPPING_OPTIONS = ("max_iter", "tol", "patience", "goal", "mu", "max_fun")  # the user means these for all the rows
SAMPLE_WORK = 2_000_000  # rows times epochs of the fit to the sample
LM_WEIGHTS = 400  # up to which a step of lm costs no more than the lbfgs steps it saves
STEPS_BY_EFFORT = {"fast": 0.2, "normal": 1, "best": 4}
ROWS_A_WEIGHT = 100  # with fewer, a network could learn its rows by heart
VALIDATION_FRACTION = 0.1


def fit_partitions(rows: Partitions, settings: Settings, control: Control) -> Fit:
    """A named solver starts from fresh weights, as on one machine. Otherwise a fit to the sample comes first."""
    _refuse_what_needs_one_machine(settings)
    check_decision(rows.sample, settings)
    control.jobs = 2
    structure = Structure.of_dataset(rows.sample, settings.overrides, joins_replicates=False)
    mistakes = [] if settings.wants_one_network else [one for one in structure.outliers if one.kind == "target"]
    rows = replace(rows, sample=structure.for_fitting(drops_outliers=bool(mistakes)).only_counted())
    if mistakes:
        ordinary = _ordinary_targets(structure.data, rows.sample, mistakes)
        rows = replace(rows, parts=[task(_without_targets_beyond, part, ordinary) for part in rows.parts])
    notes = [Message("outlier.beyond", names=listed({one.column: 0 for one in mistakes}))] if mistakes else []
    settings = with_chosen_links(rows.sample, settings)
    sample = weighted_by_class(rows.sample, settings.class_weight)
    if settings.solver:
        start = start_network(sample, settings)
        needs_misses = settings.calibrate or start.targets.link.bends  # a curve needs them to aim at the mean
        first = _fit_sample(rows.sample, settings, control) if needs_misses else None
    else:
        first = _fit_sample(rows.sample, _for_the_sample(settings, len(sample)), control)
        start = resume_network(sample, _for_finishing(settings, first), first)
    report_ignored(start.options)

    factors = None
    if settings.class_weight is not None:
        factors = class_factors(settings.class_weight, rows.sample, rows.class_totals)
    train, validation = make_sources(rows, start, factors, _validation_share(start, settings, len(rows)), control)
    control.plan(1)
    history = Run(start.net, train, validation, start.options, control).finish()
    predictor = start.predictor(history)
    if first:
        # The first fit's intervals come from rows it did not see. The final network saw more, so they err wide.
        predictor = replace(predictor, targets=first.targets, intervals=first.intervals)
    return Fit(with_decision(predictor, rows.sample, settings), rows.sample, notes)


def _ordinary_targets(sample: Dataset, sound: Dataset, mistakes: list[Outlier]) -> Bounds:
    """What parts the sample's mistakes from its other targets. Other rows are judged by that, without a trial."""
    lowest, highest = np.nanmin(sound.y, axis=0), np.nanmax(sound.y, axis=0)
    low, high = np.full(len(lowest), -np.inf), np.full(len(lowest), np.inf)
    for mistake in mistakes:
        k = sample.names.index(mistake.column)
        value = sample.y[mistake.row, k]
        # Half way out to it, but no further than the ordinary targets reach among themselves.
        margin = min(max(value - highest[k], lowest[k] - value) / 2, highest[k] - lowest[k])
        if value > highest[k]:
            high[k] = min(high[k], highest[k] + margin)
        elif value < lowest[k]:
            low[k] = max(low[k], lowest[k] - margin)
    return Bounds(low, high)


def _without_targets_beyond(data: Dataset, ordinary: Bounds) -> Dataset:
    return replace(data, y=np.where((data.y < ordinary.low) | (data.y > ordinary.high), np.nan, data.y))


def _refuse_what_needs_one_machine(settings: Settings) -> None:
    if settings.compact:
        raise BpnnError(Message("cluster.no_compact"))
    steps_by_batch = settings.solver and not issubclass(SOLVERS[settings.solver], FullBatch)
    if steps_by_batch or wants_mini_batches(settings.training.keys() - {"learning_rate", "momentum"}):
        raise BpnnError(Message("cluster.no_mini_batches"))
    if settings.cv is not None or isinstance(settings.hidden, range) or settings.training.get("n_restarts", 1) > 1:
        raise BpnnError(Message("cluster.no_folds"))


def _fit_sample(sample: Dataset, settings: Settings, control: Control) -> Predictor:
    with_intervals = replace(settings, early_stopping=True, effort="normal", calibrate=True)
    return fit_dataset(sample, with_intervals, control).predictor


def _for_the_sample(settings: Settings, rows: int) -> Settings:
    network = replace(
        settings,
        hidden=(48, 32) if settings.hidden is None else settings.hidden,
        activation=settings.activation or "silu",
        init=settings.init or "glorot",
        training={name: value for name, value in settings.training.items() if name not in STOPPING_OPTIONS},
    )
    return network.with_training(
        solver="adam",
        schedule="cosine",
        learning_rate=0.01,
        batch_size=128,
        max_iter=int(np.clip(SAMPLE_WORK // rows, 40, 400)),
        patience=40,
        tol=0,
    )


def _for_finishing(settings: Settings, first: Predictor) -> Settings:
    effort = STEPS_BY_EFFORT[settings.effort]
    if first.teams[0].networks[0].weights.size <= LM_WEIGHTS:
        by_lm = settings.with_training(solver="lm")
        return by_lm.with_training_defaults(max_iter=round(20 * effort), patience=2, tol=1e-6)
    by_lbfgs = settings.with_training(solver="lbfgs")
    return by_lbfgs.with_training_defaults(max_iter=round(100 * effort), patience=10, tol=1e-6)


def _validation_share(start: Start, settings: Settings, rows: int) -> float:
    """The one rule, with the default that suits many rows: hold none out unless they could be learned by heart."""
    validates = not settings.solver and rows < ROWS_A_WEIGHT * start.net.weights.size
    defaults = replace(start.defaults, validates=validates, validation_fraction=VALIDATION_FRACTION)
    return defaults.validation_share(settings)
