"""Bayesian regularisation (MacKay 1992; Foresee and Hagan 1997)."""

from typing import ClassVar

import numpy as np

from bpnn.engine.kernels.cholesky import solve
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.training.control import Stopped
from bpnn.engine.training.objective import Order, Sums
from bpnn.engine.training.solvers.base import dot
from bpnn.engine.training.solvers.lm import LevenbergMarquardt

FIRST_DECAY = 0.01
WARM_UP = 3  # steps before the evidence is trusted: an untrained network sees only noise
SETTLED = 1e-4  # a step that changes the weights and the loss by less than this share is idle
GAMMA_MARGIN = 1e-3  # keeps γ off 0 and off the number of residuals, where α or β would vanish
DECAY_LIMITS = (1e-14, 1e6)
TINY = 1e-12  # stands in for Σw² when the weights have all but vanished


class BayesianRegularisation(LevenbergMarquardt):
    """Levenberg-Marquardt on βΣe² + αΣw², with α and β re-estimated at each step. `decay` is α/β."""

    kept = ("mu", "decay", "steps", "idle", "effective_parameters")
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
        here = self.objective(self.weights, Order.CURVATURE)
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
        inverse_trace = solve[w.dtype](here.curvature, self.decay, w.copy(), self.work, np.zeros_like(self.work))
        if inverse_trace < 0:  # the decay is lost in the rounding of JᵀJ
            return 10 * self.decay
        source = self.objective.source
        residuals = source.weight * source.measured_share * self.objective.shape.sizes[-1]
        gamma = float(np.clip(w.size - self.decay * inverse_trace, GAMMA_MARGIN, residuals * (1 - GAMMA_MARGIN)))
        self.effective_parameters = gamma
        # On two-valued targets, a loss tied to its output activation is a log-likelihood already, so β stays 1.
        is_likelihood = LOSSES[self.options.loss].ranges and source.two_valued
        noise = 1.0 if is_likelihood else 2 * here.loss / self.objective.scale / (residuals - gamma)
        return float(np.clip(noise * gamma / max(dot(w, w), TINY), *DECAY_LIMITS))
