"""The objective's partial sums, from the workers. Only weights and sums travel."""

import copy
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.cluster.connection import Lazy, compute, current_client, shared, task
from bpnn.cluster.partitions import Partitions
from bpnn.data.class_weights import PerClass, reweighted
from bpnn.data.dataset import FEWEST_GROUPS, REGRESSION, Dataset
from bpnn.data.structure.replicates import GOLDEN_RATIO
from bpnn.engine.network.network import Shape
from bpnn.engine.training.control import Control
from bpnn.engine.training.objective import LocalSource, Order, Sums, total
from bpnn.engine.training.options import Options
from bpnn.engine.training.samples import Samples, check_targets
from bpnn.fitting.single.start import Start
from bpnn.predictor.predictor import Predictor
from bpnn.threads import Crew

FAN_IN = 8
KEPT_SHARE = 0.25  # of the workers' memory that encoded rows may fill; a larger table is read again at each step
LOCAL_MEMORY = 8e9  # taken to be there when no limit is known
INDEX_BYTES = 8  # for each row, in `Samples.chosen`
TRAIN, VALIDATION = 0, 1  # the sides of an encoded partition
Sides = tuple[Samples, Samples]


@dataclass(frozen=True)
class _HeldOut:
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
    held_out: _HeldOut

    def encode(self, data: Dataset, seed: int) -> Sides:
        targets = self.predictor.targets
        Y = targets.encode(data.y, np.float64)
        check_targets(Y, self.loss, targets.output)
        if self.class_factors:
            data = reweighted(data, self.class_factors)
        X = self.predictor.teams[0].features.of_all(self.predictor.schema.raw(data.frame), self.dtype)
        weights = np.array([] if data.weights is None else data.weights, self.dtype)
        samples = Samples(X, Y.astype(self.dtype), weights, np.arange(len(Y)))
        held = self.held_out.marks(data, seed)
        return samples.only(np.flatnonzero(~held)), samples.only(np.flatnonzero(held))


def _weigh(sides: Sides) -> list[float]:
    return [side.weight for side in sides]


@dataclass
class _Pass:
    side: int
    shape: Shape
    options: Options

    def sums(self, sides: Sides, weights: Array, order: Order) -> Sums:
        """On one thread: a worker's other threads take other partitions."""
        with Crew(1) as crew:
            return LocalSource(self.shape, sides[self.side], self.options, crew, Control()).sums(weights, order)


def _add(first: Sums, *others: Sums) -> Sums:
    return total([copy.deepcopy(first), *others])  # a task may run twice, so it must not change its inputs


@dataclass
class ClusterSource:
    """Sums are added in a fixed order, so neither the workers' number nor their deaths change a bit."""

    parts: list[Lazy]
    each_pass: _Pass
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
    held_out = _HeldOut.of(rows.sample, validation_share, options.random_state)
    encoding = shared(_Encoding(start.predictor(), net.dtype, options.loss, class_factors, held_out))
    parts = [task(_Encoding.encode, encoding, part, options.random_state + k) for k, part in enumerate(rows.parts)]
    row_bytes = (net.sizes[0] + net.sizes[-1]) * net.dtype.itemsize + INDEX_BYTES
    parts = _kept_if_they_fit(parts, len(rows) * row_bytes)
    weights = np.array(compute([task(_weigh, part) for part in parts]))

    def source(side: int) -> ClusterSource:
        return ClusterSource(
            parts=[part for part, weight in zip(parts, weights[:, side], strict=True) if weight],
            each_pass=_Pass(side, net.shape, options),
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
