"""Gradient descent, momentum, Adam and Muon. Their steps run in one kernel; this sets it up and picks its threads."""

import math
import time
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels import descent, muon
from bpnn.engine.kernels.layout import LARGEST_BLOCK, LINE_NUMBERS, aligned_zeros
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import THREAD_WORK, layout_of
from bpnn.engine.objective import LocalSource, Objective, power_of_two
from bpnn.engine.options import Options
from bpnn.engine.solvers.base import NO_GOAL, Curves, Solver
from bpnn.errors import BpnnError
from bpnn.messages import Message

FIRST_SHARE = 1 / 64  # of a full call's steps. A trial that goes badly should be short
GROWTH = 2
WAKING_SECONDS = 3e-4  # forgiven, or no short trial could win
REST = 30  # times the time that lockstep has just lost, for which one thread works alone

CALL_WORK = 1_000_000_000  # weights times rows in one call of the kernel: some hundredths of a second
ROW_OVERHEAD = 500  # what a row costs besides its products, counted in weights
STEP_OVERHEAD = 16  # what an update costs, counted in rows
LONGEST_CURVE = 16_384  # epochs in one call

SHARD_WORK = 150_000  # weights times rows that repay a shard of their own
MOST_SHARDS = 16
TWO_SHARD_BATCH = 96  # rows
LARGE_NETWORK = 100_000  # weights
LARGE_TWO_SHARD_BATCH = 32

# scikit-learn's adaptive schedule.
SLOWDOWN = 5
SLOWEST_RATE = 1e-6

COUNTERS = ("step", "epoch", "momentum_power", "beta_2_power")  # the fields of the rule that outlive a run


class KernelCall(NamedTuple):
    workers: int
    steps: int


class ThreadTuner:
    """Chooses by the clock between one thread and several in lockstep, which give the same bits.

    Lockstep is as slow as its slowest thread, so on a busy machine one alone may be far faster. This starts with one,
    to learn that pace, and gives lockstep ever longer calls for as long as it wins.
    """

    def __init__(self, most_workers: int, full_steps: int) -> None:
        self._most_workers = most_workers
        self._full_steps = full_steps
        self._trial_steps = self._first_steps = max(1, round(FIRST_SHARE * full_steps))
        self._step_seconds_alone: float | None = None
        self._rest_seconds = 0.0
        self._has_threads = False
        self._has_lost = False

    def next_call(self) -> KernelCall:
        if self._most_workers == 1:
            return KernelCall(1, self._full_steps)
        if self._step_seconds_alone is None:
            return KernelCall(1, self._first_steps)
        if self._rest_seconds > 0:
            return KernelCall(1, min(math.ceil(self._rest_seconds / self._step_seconds_alone), self._full_steps))
        return KernelCall(self._most_workers, self._trial_steps if self._has_threads else 1)

    def record(self, done: KernelCall, seconds: float) -> None:
        if done.workers == 1 or self._step_seconds_alone is None:
            self._step_seconds_alone = seconds / done.steps
            self._rest_seconds -= seconds
            return
        if not self._has_threads:  # starting them can take milliseconds, which says nothing of their pace
            self._has_threads = True
            return
        lost_seconds = seconds - done.steps * self._step_seconds_alone
        if lost_seconds > WAKING_SECONDS:
            self._rest_seconds = REST * lost_seconds if self._has_lost else 0.0  # even an idle machine has a hiccup
            self._has_lost = True
            self._trial_steps = self._first_steps
        else:
            self._trial_steps = min(GROWTH * self._trial_steps, self._full_steps)


def count_shards(weights: int, batch: int) -> int:
    """Each shard sends its gradient to another core, which only enough rows repay."""
    by_rows = batch // LARGEST_BLOCK
    if batch >= (LARGE_TWO_SHARD_BATCH if weights > LARGE_NETWORK else TWO_SHARD_BATCH):
        by_rows = max(2, by_rows)
    by_work = weights * batch // SHARD_WORK
    return power_of_two(min(MOST_SHARDS, by_rows, by_work))


class Update(NamedTuple):
    """The kernel's formula for a step, and its constants."""

    kind: int
    momentum: float = 0.0
    beta_2: float = 0.0
    epsilon: float = 0.0


class _StateVector:
    """An attribute that reads and writes one line of the kernel's padded state as a flat vector."""

    def __init__(self, index: int) -> None:
        self.index = index

    def __get__(self, solver: "Descent", owner: type) -> Array:
        flat = np.empty(solver.layout.n_weights, solver.layout.dtype)
        for padded, plain in self._matrices(solver, flat):
            plain[:] = padded
        return flat

    def __set__(self, solver: "Descent", flat: Array) -> None:
        for padded, plain in self._matrices(solver, flat):
            padded[:] = plain

    def _matrices(self, solver: "Descent", flat: Array) -> Iterator[tuple[Array, Array]]:
        return zip(solver.layout.matrices(solver.lines[self.index]), solver.objective.split(flat), strict=True)


class Descent(Solver):
    """Δw = −η g."""

    uses = frozenset(
        {"learning_rate", "schedule", "power_t", "batch_size", "shuffle", "dropout", "weight_decay", "update_biases"}
    )
    kept: ClassVar[tuple[str, ...]] = ("counters", "slowdown")
    kernel = descent.descend
    default_rate = 0.01
    rate: float

    weights = _StateVector(descent.WEIGHTS)
    mean = _StateVector(descent.MEAN)
    square = _StateVector(descent.SQUARE)

    def __init__(self, objective: Objective, weights: Array, options: Options) -> None:
        super().__init__(objective, weights, options)
        assert isinstance(objective.source, LocalSource)
        self.source = objective.source
        self.rate = options.learning_rate or self.default_rate
        self.slowdown = 1.0

        rows = len(self.source.samples)
        batch = min(options.batch_size or rows, rows)
        lookups = self.source.samples.ramps.lookups
        shards = 1 if lookups.columns else count_shards(weights.size, batch)  # each would have to make the table
        self.layout = layout = layout_of(self.source.shape, min(math.ceil(batch / shards), LARGEST_BLOCK), lookups)
        self.rule = self._make_rule(batch)
        self.steps_per_call = CALL_WORK // ((layout.weights + ROW_OVERHEAD) * (batch + STEP_OVERHEAD))
        self.ramp_heights = np.ascontiguousarray(self.source.samples.ramps.heights, layout.dtype)
        self.order = self.source.samples.chosen.copy()

        self.lines = aligned_zeros(descent.GRADIENTS + shards, layout.weights + layout.overread, layout.dtype)
        self.weights = objective.within_bounds(weights)
        self.bounds = self._padded_bounds()
        if options.alpha or options.weight_decay or not options.update_biases:
            for matrix in layout.matrices(self.lines[descent.IS_WEIGHT]):
                matrix[:-1] = 1

        workers = 1
        if shards > 1 and weights.size * rows * options.max_iter > THREAD_WORK:
            workers = min(shards, self.source.pool.size)
        self.tuner = ThreadTuner(workers, max(1, self.steps_per_call))
        self.scratch = aligned_zeros(workers, layout.scratch_with_table, layout.dtype)
        self.roots = np.empty((0, 0), layout.dtype)  # Muon's
        self.sums = np.zeros((shards, LINE_NUMBERS))  # so that no two shards write to one cache line

    def update(self) -> Update:
        return Update(descent.PLAIN)

    def _padded_bounds(self) -> Array:
        bounds = [] if self.objective.bounds is None else list(self.objective.bounds)
        lines = np.zeros((len(bounds), self.lines.shape[1]), self.layout.dtype)
        for line, flat in zip(lines, bounds, strict=True):
            for padded, plain in zip(self.layout.matrices(line), self.objective.split(flat), strict=True):
                padded[:] = plain
        return lines

    def _make_rule(self, batch: int) -> Array:
        """The one record that holds all of the kernel's settings and counters. What is not set here is 0."""
        options = self.options
        samples = self.source.samples
        settings = {
            **self.update()._asdict(),
            "batch": batch,
            "shuffle": options.shuffle and batch < len(samples),
            "seed": options.random_state,
            "padded": self.layout.weights,
            "hold_biases": not options.update_biases,
            "mean": options.reduction == "mean",
            "mean_weight": samples.weight / len(samples),
            "loss": LOSSES.code(options.loss),
            "parameter": options.loss_parameter,
            "alpha": options.alpha,
            "decay": options.weight_decay,
            "dropout": options.dropout,
            "goal": options.goal or NO_GOAL,
            "momentum_power": 1,
            "beta_2_power": 1,
        }
        if options.schedule == "cosine":
            settings["horizon"] = options.max_iter * math.ceil(len(samples) / batch)
        elif options.schedule == "invscaling":
            settings["power"] = options.power_t
        record = tuple(settings.get(name, 0) for name in descent.RULE.names or ())
        return np.array([record], descent.RULE)

    @property
    def counters(self) -> tuple[float, ...]:
        return tuple(self.rule[name].item() for name in COUNTERS)

    @counters.setter
    def counters(self, values: tuple[float, ...]) -> None:
        for name, value in zip(COUNTERS, values, strict=True):
            self.rule[name] = value

    def slow_down(self) -> bool:
        if self.options.schedule != "adaptive" or self.rate / self.slowdown <= SLOWEST_RATE:
            return False
        self.slowdown *= SLOWDOWN
        return True

    def advance(self, epochs: int) -> Curves:
        samples = self.source.samples
        self.rule["rate"] = self.rate / self.slowdown
        curve = np.empty((min(epochs, LONGEST_CURVE), 2))
        gate = np.zeros(1, np.int64)  # where the workers meet
        kernel = self.kernel[self.layout.dtype]
        call = self.tuner.next_call()
        args = (  # a kernel takes no keywords
            self.layout.layers,
            self.rule,
            self.lines,
            self.scratch[: call.workers],
            self.roots,
            self.bounds,
            samples.X,
            samples.Y,
            samples.weights,
            samples.ramps.counts,
            self.ramp_heights,
            samples.chosen,
            self.order,
            self.sums,
            gate,
            self.source.control.halt,
            curve,
            call.steps,
        )
        steps_before = self.rule["step"].item()
        start = time.perf_counter()
        # If even one step is too long for a call, another thread takes it, so that this one can hear Ctrl-C.
        if call.workers == 1 and self.steps_per_call:
            done = kernel(*args, 0)
        else:
            done = max(self.source.pool.delegate(lambda worker: kernel(*args, worker), range(call.workers)))
        steps = max(1, self.rule["step"].item() - steps_before)
        self.tuner.record(KernelCall(call.workers, steps), time.perf_counter() - start)
        self.objective.evaluations += done  # the kernel makes its own passes
        losses, errors = curve[:done].T.tolist()
        return losses, errors


class Momentum(Descent):
    """The heavy ball (Polyak 1964), or Nesterov's form of it."""

    uses = Descent.uses | {"momentum", "nesterov"}
    kept = (*Descent.kept, "mean")
    default_nesterov = False

    def update(self) -> Update:
        nesterov = self.options.nesterov
        if nesterov is None:
            nesterov = self.default_nesterov
        return Update(descent.NESTEROV if nesterov else descent.HEAVY_BALL, self.options.momentum)


class Sgd(Momentum):
    """scikit-learn's name for momentum, with its defaults."""

    default_rate = 0.001
    default_nesterov = True


class DampedMomentum(Momentum):
    """MATLAB's traingdm, which multiplies the gradient by 1 − momentum."""

    def __init__(self, objective: Objective, weights: Array, options: Options) -> None:
        super().__init__(objective, weights, options)
        if options.momentum == 1:
            raise BpnnError(Message("training.full_momentum"))
        self.slowdown = 1 / (1 - options.momentum)


class Adam(Descent):
    """Kingma and Ba 2015. `weight_decay` makes it AdamW."""

    uses = Descent.uses | {"beta_1", "beta_2", "epsilon"}
    kept = (*Descent.kept, "mean", "square")
    default_rate = 0.001

    def update(self) -> Update:
        options = self.options
        return Update(descent.ADAM, momentum=options.beta_1, beta_2=options.beta_2, epsilon=options.epsilon)


class Muon(Adam):
    """Jordan et al. 2024: orthogonalised momentum for the hidden layers, and Adam for the output layer."""

    kernel = descent.descend_by_muon
    default_rate = 0.01

    def __init__(self, objective: Objective, weights: Array, options: Options) -> None:
        super().__init__(objective, weights, options)
        hidden = self.layout.layers[1:-1]
        largest = (hidden["units"] * hidden["from_step"]).max(initial=0)
        self.roots = aligned_zeros(len(hidden), muon.SQUARES * int(largest), self.layout.dtype)

    def update(self) -> Update:
        return super().update()._replace(kind=descent.MUON)
