"""What the loop asks of a solver."""

import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Stopped
from bpnn.engine.objective import Objective, Order, Sums
from bpnn.engine.options import Options

Curves = tuple[list[float], list[float]]  # the loss and the squared error of each finished epoch
SLICE = 0.05  # seconds after which a solver returns to the loop
NO_GOAL = -1.0  # which no squared error reaches
THREADED_DOT = 8192  # numbers from which BLAS may share a dot product among threads


@dataclass(frozen=True)
class SolverState:
    """Where a run stopped. The network keeps it, so that the next run can go on from there."""

    options: Options
    weights: Array  # in the solver's precision, which may be finer than the network's
    attributes: dict[str, object]  # those that the solver lists in `kept`

    def leads_to(self, weights: Array, options: Options) -> bool:
        """Whether a run from these weights, with these options, is a continuation."""
        before = self.options
        if (before.solver, before.loss, before.mu) != (options.solver, options.loss, options.mu):
            return False
        return np.array_equal(self.weights.astype(weights.dtype), weights)


class Solver(ABC):
    """A way to lower an objective. It moves its own copy of the weights."""

    uses: ClassVar[frozenset[str]] = frozenset()  # its options, beyond those that all solvers obey
    kept: ClassVar[tuple[str, ...]] = ()  # the attributes that let a later run go on from this one
    weights: Array
    rate: float | None = None
    effective_parameters: float | None = None

    def __init__(self, objective: Objective, weights: Array, options: Options) -> None:
        self.objective = objective
        self.options = options

    @abstractmethod
    def advance(self, epochs: int) -> Curves:
        """Works for a moment, up to the goal or that many epochs. It may finish none."""

    def slow_down(self) -> bool:
        """Progress has stalled. Returns whether it is worth going on."""
        return False

    def state(self) -> SolverState:
        return SolverState(self.options, self.weights, {name: getattr(self, name) for name in self.kept})

    def resume(self, state: SolverState) -> None:
        """A rate that was changed by hand replaces the one that the last run had adapted."""
        self.weights = state.weights
        new_rate = state.options.learning_rate != self.options.learning_rate
        for name, value in state.attributes.items():
            if new_rate and name in ("rate", "slowdown"):
                continue
            setattr(self, name, value)


class FullBatch(Solver):
    """A solver whose epoch is one `step` on all rows. It works in float64."""

    uses = frozenset({"min_grad"})
    order: ClassVar[Order] = Order.GRADIENT
    default_min_grad: ClassVar[float] = 0.0
    here: Sums  # the objective at `weights`

    def __init__(self, objective: Objective, weights: Array, options: Options) -> None:
        super().__init__(objective, weights, options)
        self.weights = objective.within_bounds(weights.astype(np.float64))
        self.min_grad = options.min_grad
        if self.min_grad is None and not options.goal:  # whoever sets a goal wants it reached
            self.min_grad = self.default_min_grad
        self._started = False
        self._stop: Stopped | None = None
        self.begin()

    def begin(self) -> None:
        """Sets the attributes in `kept` for a fresh run."""

    @abstractmethod
    def step(self) -> None:
        """Moves `weights` and `here`, or raises `Stopped` and leaves both."""

    def stop_if_flat(self, gradient: Array) -> None:
        if self.min_grad and dot(gradient, gradient) < self.min_grad**2:
            # A default is so small that the loss has stopped falling. The user's own need not be.
            raise Stopped("min_grad" if self.options.min_grad else "converged")

    def advance(self, epochs: int) -> Curves:
        if self._stop:
            raise self._stop
        if not self._started:
            self.here = self.objective(self.weights, self.order)
            self._started = True
        losses: list[float] = []
        errors: list[float] = []
        deadline = time.perf_counter() + SLICE
        goal = self.options.goal or NO_GOAL
        while len(losses) < epochs and not self._stop:
            try:
                if self.order == Order.GRADIENT:
                    self.stop_if_flat(self.here.gradient)
                self.step()
                self.weights = self.objective.within_bounds(self.weights)
            except Stopped as stop:
                self._stop = stop  # raised once the loop has recorded the epochs before it
                # With no epoch to report, the one that could not move counts, so that the history has a loss.
                if losses or stop.args[0] == "interrupted":
                    break
            losses.append(self.here.loss)
            errors.append(self.here.error)
            if not self.here.error > goal or time.perf_counter() > deadline:
                break
        return losses, errors


def dot(a: Array, b: Array) -> float:
    """BLAS threads a long dot product, which would make its last bits depend on the thread count."""
    return float(a.dot(b) if a.size < THREADED_DOT else np.einsum("i,i", a, b))
