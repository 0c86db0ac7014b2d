"""Full-batch solvers that need only the gradient: an adaptive rate, Rprop, conjugate gradients and L-BFGS."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Stopped
from bpnn.engine.kernels.rprop import rprop_step
from bpnn.engine.objective import Sums
from bpnn.engine.solvers.base import FullBatch, dot

# MATLAB's defaults for traingdx.
FIRST_RATE = 0.01
WORST_RISE = 1.04
RATE_SHRINK = 0.7
RATE_GROWTH = 1.05

FIRST_STEP = 0.07  # of Rprop, as in MATLAB's trainrp

# The scaled conjugate gradient. The first two are MATLAB's for trainscg, and the rule for λ is Møller's.
SIGMA = 5e-5  # the length of the finite difference
FIRST_LAMBDA = 5e-7
SMALLEST_LAMBDA = 1e-30
LARGEST_LAMBDA = 1e50
# Trust is the fall in the loss, over the one predicted. λ rises when it is poor, and falls when it is good.
POOR_TRUST = 0.25
GOOD_TRUST = 0.75
WORST_TRUST = -100.0  # bounds the rise after a step that overflowed

# Line searches and L-BFGS, with the usual values of Nocedal and Wright (2006).
LINE_SEARCH_TRIALS = 40  # step lengths in one line search
ENOUGH_FALL = 1e-4  # of the weak Wolfe conditions
LEAST_BEND = 1e-10  # of s·y over y·y; a flatter pair would spoil the estimate of the Hessian


class AdaptiveMomentum(FullBatch):
    """A step that raises the loss by over 4% is undone and shrinks the rate. A fall grows it.

    The first step, and each that follows an undone one, is a whole gradient step.
    """

    uses = FullBatch.uses | {"learning_rate", "momentum"}
    kept = ("rate", "velocity", "risen")
    adds_up_rises: ClassVar[bool] = True  # from the lowest loss so far, so that small ones cannot go on without end
    rate: float

    def begin(self) -> None:
        self.rate = self.options.learning_rate or FIRST_RATE
        self.velocity: Array | None = None
        self.momentum = self.options.momentum if "momentum" in self.uses else 0.0
        self.risen = 1.0  # the loss over the lowest so far

    def step(self) -> None:
        velocity = -self.rate * self.here.gradient
        if self.velocity is not None:
            velocity = self.momentum * self.velocity + (1 - self.momentum) * velocity
        weights = self.weights + velocity
        there = self.objective(weights)
        if not self.risen * there.loss < WORST_RISE * self.here.loss:  # which NaN is not, either
            self.rate *= RATE_SHRINK
            self.velocity = None
            return
        if self.adds_up_rises:
            self.risen = max(1.0, self.risen * there.loss / self.here.loss)
        if there.loss < self.here.loss:
            self.rate *= RATE_GROWTH
        self.weights = weights
        self.here = there
        self.velocity = velocity


class Rprop(FullBatch):
    """iRprop+ (Igel and Hüsken 2000). Each weight has its own step size, which follows the signs of its gradient."""

    kept = ("memory", "last_loss")

    def begin(self) -> None:
        self.memory = np.zeros((3, self.weights.size))  # step sizes, the last gradient, the last move
        self.memory[0] = FIRST_STEP
        self.last_loss = math.inf

    def step(self) -> None:
        # On copies, since the objective may raise `Stopped`.
        weights = self.weights.copy()
        memory = self.memory.copy()
        loss = self.here.loss
        rprop_step[weights.dtype](weights, self.here.gradient, memory, loss > self.last_loss)
        self.here = self.objective(weights)
        self.weights = weights
        self.memory = memory
        self.last_loss = loss


class ScaledConjugateGradient(FullBatch):
    """Møller 1993. No line search: λ damps a finite-difference estimate of the curvature along the direction p."""

    kept = ("p", "damping", "since_restart")

    def begin(self) -> None:
        self.p: Array = np.zeros_like(self.weights)
        self.damping = FIRST_LAMBDA
        self.since_restart = 0

    def step(self) -> None:
        g = self.here.gradient
        p = self.p if dot(self.p, g) < 0 else -g
        mu = -dot(p, g)
        length2 = dot(p, p)
        if not 0 < length2 < math.inf:
            raise Stopped("converged")
        # float32 gradients are too coarse for Møller's σ.
        sigma = max(SIGMA, np.finfo(self.objective.dtype).eps ** 0.5) / length2**0.5
        curvature = dot(p, self.objective(self.weights + sigma * p).gradient - g) / sigma
        damping = self.damping
        if not curvature + damping * length2 > 0:
            damping = -2 * curvature / length2
        while True:
            if not damping < LARGEST_LAMBDA:
                raise Stopped("converged")
            delta = curvature + damping * length2
            weights = self.weights + mu / delta * p
            there = self.objective(weights)
            trust = 2 * delta * (self.here.loss - there.loss) / np.square(mu)
            if not trust >= POOR_TRUST:
                damping += delta * (1 - max(WORST_TRUST, trust)) / length2
            if trust > 0:
                break
        self.damping = max(damping / 4, SMALLEST_LAMBDA) if trust >= GOOD_TRUST else damping
        self.since_restart = (self.since_restart + 1) % weights.size
        beta = dot(there.gradient, there.gradient - g) / mu if self.since_restart else 0.0
        self.p = beta * p - there.gradient
        self.weights = weights
        self.here = there


class LineSearching(FullBatch):
    uses = FullBatch.uses | {"max_fun"}
    enough_flattening: ClassVar[float] = 0.9
    evaluations = 0

    def search(self, direction: Array) -> tuple[Array, Sums] | None:
        """A step that lowers the loss enough, and the objective there.

        It doubles and bisects the length, which also copes with the kinks of ReLU.
        """
        slope = dot(direction, self.here.gradient)
        if not slope < 0:
            return None
        found = None
        too_short = 0.0
        too_long = math.inf
        length = 1.0
        for _ in range(LINE_SEARCH_TRIALS):
            if self.evaluations == self.options.max_fun:
                raise Stopped("max_fun")
            self.evaluations += 1
            step = length * direction
            there = self.objective(self.weights + step)
            if there.loss < self.here.loss + ENOUGH_FALL * length * slope:
                found = (step, there)
                if dot(direction, there.gradient) >= self.enough_flattening * slope:
                    break
                too_short = length
            else:
                too_long = length
            length = 2 * length if too_long == math.inf else (too_short + too_long) / 2
        return found


class ConjugateGradient(LineSearching):
    """Polak and Ribière 1969. It starts again down the gradient after as many steps as there are weights."""

    kept = ("p", "since_restart")
    enough_flattening = 0.1  # directions stay conjugate only if each search ends near its minimum

    def begin(self) -> None:
        self.p: Array = np.zeros_like(self.weights)  # scaled so that its whole length is a good first try
        self.since_restart = 0

    def beta(self, gradient: Array, before: Array) -> float:
        """The share of the last direction in the next."""
        return max(0.0, dot(gradient, gradient - before) / dot(before, before))

    def step(self) -> None:
        g = self.here.gradient
        found = self.search(self.p)
        direction = self.p
        if not found:
            direction = -g
            found = self.search(-g / max(1.0, math.sqrt(dot(g, g))))
        if not found:
            raise Stopped("converged")
        s, there = found
        self.since_restart = (self.since_restart + 1) % s.size
        beta = self.beta(there.gradient, g) if self.since_restart else 0.0
        # The last direction, at the length whose slope was that of the gradient itself.
        p = beta * direction * -dot(g, g) / dot(direction, g) - there.gradient
        slope = dot(p, there.gradient)
        self.p = p * dot(s, g) / slope if slope < 0 else np.zeros_like(p)
        self.weights = self.weights + s
        self.here = there


class Pair(NamedTuple):
    """A step s, the change y that it made in the gradient, and 1 / s·y."""

    s: Array
    y: Array
    rho: float


class Lbfgs(LineSearching):
    """Nocedal 1980. The last few steps stand in for the inverse Hessian. A line search sets the length."""

    kept = ("pairs",)
    remembered_steps: ClassVar[int] = 10

    def begin(self) -> None:
        self.pairs: list[Pair] = []

    def step(self) -> None:
        found = self.search(self._direction())
        if not found and self.pairs:
            self.pairs = []
            found = self.search(self._direction())
        if not found:
            raise Stopped("converged")
        s, there = found
        y = there.gradient - self.here.gradient
        bend = dot(s, y)
        if bend > LEAST_BEND * dot(y, y) > 0:
            self.pairs = [*self.pairs, Pair(s, y, 1 / bend)][-self.remembered_steps :]
        self.weights = self.weights + s
        self.here = there

    def _direction(self) -> Array:
        """The two-loop recursion."""
        q = -self.here.gradient
        if not self.pairs:
            return q / max(1.0, math.sqrt(dot(q, q)))
        alphas = []
        for s, y, rho in reversed(self.pairs):
            alphas.append(rho * dot(s, q))
            q -= alphas[-1] * y
        latest = self.pairs[-1]
        q /= latest.rho * dot(latest.y, latest.y)
        for (s, y, rho), alpha in zip(self.pairs, reversed(alphas), strict=True):
            q += (alpha - rho * dot(y, q)) * s
        return q
