"""Fitting one network to a table in partitions. Only weights and the objective's partial sums travel."""

import copy
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.cluster.connection import Lazy, compute, current_client, shared, task
from bpnn.cluster.partitions import Partitions
from bpnn.data.dataset import FEWEST_GROUPS, REGRESSION, Dataset, PerClass, class_factors, reweighted, weighted_by_class
from bpnn.data.structure.outliers import Outlier
from bpnn.data.structure.replicates import GOLDEN_RATIO
from bpnn.data.structure.structure import Structure
from bpnn.engine.control import Control
from bpnn.engine.network import Shape
from bpnn.engine.objective import LocalSource, Order, Samples, Sums, check_targets, total
from bpnn.engine.options import Options
from bpnn.engine.solvers import SOLVERS, report_ignored, wants_mini_batches
from bpnn.engine.solvers.base import FullBatch
from bpnn.engine.train import Run
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit
from bpnn.fitting.decision import check_decision, with_decision
from bpnn.fitting.fit import fit_dataset, with_chosen_links
from bpnn.fitting.settings import Settings
from bpnn.fitting.start import Start, resume_network, start_network
from bpnn.messages import Message, listed
from bpnn.predictor.link import Bounds
from bpnn.predictor.predictor import Predictor
from bpnn.threads import ThreadPool

FAN_IN = 8
KEPT_SHARE = 0.25  # of the workers' memory that encoded rows may fill; a larger table is read again at each step
LOCAL_MEMORY = 8e9  # taken to be there when no limit is known
INDEX_BYTES = 8  # for each row, in `Samples.chosen`
TRAIN, VALIDATION = 0, 1  # the sides of an encoded partition
Sides = tuple[Samples, Samples]

STOPPING_OPTIONS = ("max_iter", "tol", "patience", "goal", "mu", "max_fun")  # the user means these for all the rows
SAMPLE_WORK = 2_000_000  # rows times epochs of the fit to the sample
LM_WEIGHTS = 400  # up to which a step of lm costs no more than the lbfgs steps it saves
STEPS_BY_EFFORT = {"fast": 0.2, "normal": 1, "best": 4}
ROWS_A_WEIGHT = 100  # with fewer, a network could learn its rows by heart
VALIDATION_FRACTION = 0.1


@dataclass(frozen=True)
class _ValidationRows:
    """The rows to stop on. A group may span partitions, so its own number draws its lot."""

    share: float  # of the lots, which lie between 0 and 1
    seed: int

    @classmethod
    def of(cls, sample: Dataset, share: float, seed: int) -> Self:
        """However few the groups are, some are held out and some are not."""
        if sample.groups is None or not share:
            return cls(share, seed)
        if not sample.divisible(FEWEST_GROUPS):
            return cls(0.0, seed)
        return cls(float(np.quantile(_lots(np.unique(sample.groups), seed), share)), seed)

    def marks(self, data: Dataset, seed_of_partition: int) -> Array:
        if data.groups is None:
            return np.random.default_rng(seed_of_partition).random(len(data)) < self.share
        return _lots(data.groups, self.seed) < self.share


def _lots(groups: Array, seed: int) -> Array:
    return (groups.astype(np.uint64) + np.uint64(seed)) * GOLDEN_RATIO / 2.0**64


@dataclass
class _Encoding:
    predictor: Predictor
    dtype: np.dtype[np.floating]
    loss: str
    class_factors: PerClass | None
    held_out: _ValidationRows

    def encode(self, data: Dataset, seed: int) -> Sides:
        targets = self.predictor.targets
        Y = targets.encode(data.y, np.float64)
        check_targets(Y, self.loss, targets.output)
        if self.class_factors:
            data = reweighted(data, self.class_factors)
        X = self.predictor.learners[0].features.of_all(self.predictor.schema.raw(data.frame), self.dtype)
        weights = np.array([] if data.weights is None else data.weights, self.dtype)
        samples = Samples(X, Y.astype(self.dtype), weights, np.arange(len(Y)))
        held = self.held_out.marks(data, seed)
        return samples.only(np.flatnonzero(~held)), samples.only(np.flatnonzero(held))


def _weigh(sides: Sides) -> list[float]:
    return [side.weight for side in sides]


@dataclass
class _PartitionPass:
    side: int
    shape: Shape
    options: Options

    def sums(self, sides: Sides, weights: Array, order: Order) -> Sums:
        """On one thread: a worker's other threads take other partitions."""
        with ThreadPool(1) as pool:
            return LocalSource(self.shape, sides[self.side], self.options, pool, Control()).sums(weights, order)


def _add(first: Sums, *others: Sums) -> Sums:
    return total([copy.deepcopy(first), *others])  # a task may run twice, so it must not change its inputs


@dataclass
class ClusterSource:
    """Sums are added in a fixed order, so neither the workers' number nor their deaths change a bit."""

    parts: list[Lazy]
    each_pass: _PartitionPass
    weight: float
    measured_share: float
    two_valued: bool
    control: Control

    def sums(self, weights: Array, order: Order) -> Sums:
        sent = shared(weights)
        level = [task(self.each_pass.sums, part, sent, order, name=order.name.lower()) for part in self.parts]
        while len(level) > 1:
            level = [task(_add, *level[index : index + FAN_IN]) for index in range(0, len(level), FAN_IN)]
        return copy.deepcopy(compute(level, self.control)[0])


def make_sources(
    rows: Partitions, start: Start, class_factors: PerClass | None, validation_share: float, control: Control
) -> tuple[ClusterSource, ClusterSource | None]:
    """The training rows, and the validation rows if there are any."""
    net = start.net
    options = start.options
    held_out = _ValidationRows.of(rows.sample, validation_share, options.random_state)
    encoding = shared(_Encoding(start.predictor(), net.dtype, options.loss, class_factors, held_out))
    parts = [task(_Encoding.encode, encoding, part, options.random_state + k) for k, part in enumerate(rows.parts)]
    row_bytes = (net.sizes[0] + net.sizes[-1]) * net.dtype.itemsize + INDEX_BYTES
    parts = _kept_if_they_fit(parts, len(rows) * row_bytes)
    weights = np.array(compute([task(_weigh, part) for part in parts]))

    def source(side: int) -> ClusterSource:
        return ClusterSource(
            parts=[part for part, weight in zip(parts, weights[:, side], strict=True) if weight],
            each_pass=_PartitionPass(side, net.shape, options),
            weight=float(weights[:, side].sum()),
            measured_share=start.samples.measured_share,
            two_valued=start.targets.task != REGRESSION,
            control=control,
        )

    validation = source(VALIDATION)
    return source(TRAIN), validation if validation.weight else None


def _kept_if_they_fit(parts: list[Lazy], size: int) -> list[Lazy]:
    client = current_client()
    workers = client.scheduler_info(n_workers=-1)["workers"] if client else {}
    memory = sum(worker["memory_limit"] or LOCAL_MEMORY for worker in workers.values()) or LOCAL_MEMORY
    if size >= KEPT_SHARE * memory:
        return parts
    if not workers:
        return [part.persist() for part in parts]
    # Dealt out in turn: the slowest worker sets the pace, and Dask would place them by their cheap first task.
    dealt = zip(parts, cycle(workers), strict=False)
    return [part.persist(workers=[address], allow_other_workers=True) for part, address in dealt]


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
        needs_residuals = settings.calibrate or start.targets.link.bends  # a curve needs them to aim at the mean
        first = _fit_sample(rows.sample, settings, control) if needs_residuals else None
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
    if first.learners[0].networks[0].weights.size <= LM_WEIGHTS:
        by_lm = settings.with_training(solver="lm")
        return by_lm.with_training_defaults(max_iter=round(20 * effort), patience=2, tol=1e-6)
    by_lbfgs = settings.with_training(solver="lbfgs")
    return by_lbfgs.with_training_defaults(max_iter=round(100 * effort), patience=10, tol=1e-6)


def _validation_share(start: Start, settings: Settings, rows: int) -> float:
    """The one rule, with the default that suits many rows: hold none out unless they could be learned by heart."""
    validates = not settings.solver and rows < ROWS_A_WEIGHT * start.net.weights.size
    defaults = replace(start.defaults, validates=validates, validation_fraction=VALIDATION_FRACTION)
    return defaults.validation_share(settings)
