"""Levenberg-Marquardt (Hagan and Menhaj 1994), and Bayesian regularisation (MacKay 1992; Foresee and Hagan 1997)."""

from collections.abc import Iterator
from itertools import accumulate, islice, repeat, takewhile
from operator import mul
from typing import ClassVar

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Stopped
from bpnn.engine.kernels.cholesky import solve
from bpnn.engine.kernels.layout import SLACK, aligned_zeros
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.objective import LocalSource, Order, Sums
from bpnn.engine.solvers.base import FullBatch, dot
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.threads import ThreadPool

MOST_WEIGHTS = 5000
BYTES_PER_CELL = 5 * 8  # about five float64 matrices of weights × weights exist at once
TWO_THREAD_WEIGHTS = 250  # from which a factorisation takes longer than waking a thread
SMALLEST_MU = 1e-20
LARGEST_MU = 1e10  # MATLAB's mu_max

# Of JᵀJ's mean diagonal. Single precision moves its eigenvalues by a few times 1e-7 of that.
ROUGH_DAMPING = 1e-5

FIRST_DECAY = 0.01
WARM_UP = 3  # steps before the evidence is trusted: an untrained network sees only noise
SETTLED = 1e-4  # a step that changes the weights and the loss by less than this share is idle
GAMMA_MARGIN = 1e-3  # keeps γ off 0 and off the number of residuals, where α or β would vanish
DECAY_LIMITS = (1e-14, 1e6)
TINY = 1e-12  # stands in for Σw² when the weights have all but vanished


class LevenbergMarquardt(FullBatch):
    """Δw = −(JᵀJ + μI)⁻¹Jᵀe. μ falls tenfold after a step that helps, and rises tenfold until one does."""

    uses = FullBatch.uses | {"mu"}
    kept: ClassVar[tuple[str, ...]] = ("mu", "diagonal")
    order = Order.VALUE
    first_mu = 0.001

    def begin(self) -> None:
        size = self.weights.size
        if size > MOST_WEIGHTS:
            gigabytes = BYTES_PER_CELL * size**2 / 1e9
            solver = self.options.solver
            raise BpnnError(
                Message("training.too_many_weights", solver=solver, most=MOST_WEIGHTS, count=size, gigabytes=gigabytes)
            )
        self.mu = self.options.mu or self.first_mu
        self.diagonal = 0.0  # the mean of JᵀJ's, when it was last made
        source = self.objective.source
        self.pool = source.pool if isinstance(source, LocalSource) else ThreadPool(1)
        at_once = min(2, self.pool.size) if size >= TWO_THREAD_WEIGHTS else 1
        self.works = [aligned_zeros(size, size + SLACK, self.weights.dtype) for _ in range(at_once)]

    def step(self) -> None:
        self.descend(self.normal_equations(damping=self.mu), decay=0.0)

    def normal_equations(self, damping: float) -> Sums:
        """JᵀJ only shapes the step, so it may be rough while the damping outweighs its rounding."""
        for order in (Order.ROUGH_CURVATURE, Order.CURVATURE):
            if order == Order.CURVATURE or damping > ROUGH_DAMPING * self.diagonal:
                here = self.objective(self.weights, order)
                self.diagonal = float(here.curvature.diagonal().mean())
                if damping > ROUGH_DAMPING * self.diagonal:
                    break
        return here

    def descend(self, here: Sums, decay: float) -> None:
        """One step on Σ loss + ½ `decay` Σ w²."""
        w = self.weights
        scale = self.objective.scale
        gradient = here.gradient / scale + decay * w
        self.stop_if_flat(scale * gradient)
        # The curvature's pass adds the rows in another order, so the two losses may differ by rounding.
        to_beat = min(here.loss, self.here.loss)
        for mu, step in self._damped_steps(here.curvature, gradient, decay):
            trial = self.objective.within_bounds(w - step)
            there = self.objective(trial, Order.VALUE)
            extra_penalty = 0.5 * scale * decay * (dot(trial, trial) - dot(w, w))
            if there.loss + extra_penalty < to_beat:
                self.weights = trial
                self.here = there
                self.mu = max(mu / 10, SMALLEST_MU)
                return
        raise Stopped("converged")

    def _damped_steps(self, curvature: Array, gradient: Array, decay: float) -> Iterator[tuple[float, Array]]:
        """For each μ in turn at which the equations can be solved. About half fail, so two threads take two at once."""

        def solved(task: tuple[float, Array]) -> Array | None:
            mu, work = task
            step = gradient.copy()
            return step if solve[step.dtype](curvature, mu + decay, step, work, work[:0]) >= 0 else None

        mus = takewhile(lambda mu: mu <= LARGEST_MU, accumulate(repeat(10), mul, initial=self.mu))
        while tasks := list(zip(islice(mus, len(self.works)), self.works, strict=False)):
            steps = self.pool.share(solved, tasks)
            yield from ((mu, step) for (mu, _), step in zip(tasks, steps, strict=True) if step is not None)


class BayesianRegularisation(LevenbergMarquardt):
    """Levenberg-Marquardt on βΣe² + αΣw², with α and β re-estimated at each step. `decay` is α/β."""

    kept = ("mu", "diagonal", "decay", "steps", "idle", "effective_parameters")
    first_mu = 0.005
    most_idle_steps: ClassVar[int | None] = 5  # in a row, after which it has converged

    def begin(self) -> None:
        super().begin()
        self.decay = FIRST_DECAY
        self.steps = 0
        self.idle = 0

    def step(self) -> None:
        if self.idle == self.most_idle_steps:
            self.idle = 0
            raise Stopped("converged")
        here = self.normal_equations(damping=self.decay)
        estimate = self._estimate_decay(here)
        decay = estimate if self.steps >= WARM_UP else self.decay
        before = self.weights
        self.descend(here, decay)
        self.decay = decay
        self.steps += 1

        move = self.weights - before
        weights_changed = dot(move, move) > SETTLED**2 * dot(before, before)
        loss_changed = abs(self.here.loss - here.loss) > SETTLED * here.loss
        self.idle = 0 if weights_changed or loss_changed else self.idle + 1

    def _estimate_decay(self, here: Sums) -> float:
        """α/β from γ, the number of parameters that the data determine. Sets `effective_parameters` to γ."""
        w = self.weights
        work = self.works[0]
        inverse_trace = solve[w.dtype](here.curvature, self.decay, w.copy(), work, np.zeros_like(work))
        if inverse_trace < 0:  # the decay is lost in the rounding of JᵀJ
            return 10 * self.decay
        source = self.objective.source
        residuals = source.weight * source.measured_share * self.objective.split(w)[-1].shape[1]
        gamma = float(np.clip(w.size - self.decay * inverse_trace, GAMMA_MARGIN, residuals * (1 - GAMMA_MARGIN)))
        self.effective_parameters = gamma
        # On two-valued targets, a loss tied to its output activation is a log-likelihood already, so β stays 1.
        is_likelihood = LOSSES[self.options.loss].ranges and source.two_valued
        noise = 1.0 if is_likelihood else 2 * here.loss / self.objective.scale / (residuals - gamma)
        return float(np.clip(noise * gamma / max(dot(w, w), TINY), *DECAY_LIMITS))
