"""MATLAB's training functions, where their documented rules differ from those of our own solvers."""

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.rprop import GROW, LARGEST, SHRINK
from bpnn.engine.solvers.base import FullBatch, dot
from bpnn.engine.solvers.gradient import FIRST_STEP, AdaptiveMomentum, ConjugateGradient, Lbfgs, ScaledConjugateGradient
from bpnn.engine.solvers.marquardt import BayesianRegularisation, LevenbergMarquardt


class Trainlm(LevenbergMarquardt):
    default_min_grad = 1e-7


class Trainbr(BayesianRegularisation):
    """It goes on through steps that change little."""

    default_min_grad = 1e-7
    most_idle_steps = None


class Trainscg(ScaledConjugateGradient):
    default_min_grad = 1e-6


class Trainbfg(Lbfgs):
    """L-BFGS stands in for the full matrix."""

    default_min_grad = 1e-6


class Trainoss(Lbfgs):
    """The one-step secant method (Battiti 1992) is BFGS that remembers only its last step."""

    default_min_grad = 1e-10
    remembered_steps = 1


class Traincgp(ConjugateGradient):
    default_min_grad = 1e-10


class Traincgf(Traincgp):
    """Fletcher and Reeves 1964."""

    def beta(self, gradient: Array, before: Array) -> float:
        return dot(gradient, gradient) / dot(before, before)


class Traincgb(Traincgp):
    """It restarts once successive gradients are far from orthogonal (Powell 1977). Beale's third term is left out."""

    def beta(self, gradient: Array, before: Array) -> float:
        return 0.0 if abs(dot(gradient, before)) >= 0.2 * dot(gradient, gradient) else super().beta(gradient, before)


class Traingdx(AdaptiveMomentum):
    """A rise counts from the last epoch's loss."""

    default_min_grad = 1e-5
    adds_up_rises = False


class Traingda(Traingdx):
    """The same, without momentum."""

    uses = Traingdx.uses - {"momentum"}


class Trainrp(FullBatch):
    """Rprop that never takes a move back: Δw = −size · sign(g)."""

    kept = ("sizes", "last_signs")
    default_min_grad = 1e-5

    def begin(self) -> None:
        self.sizes = np.full_like(self.weights, FIRST_STEP)
        self.last_signs = np.zeros_like(self.weights)

    def step(self) -> None:
        signs = np.sign(self.here.gradient)
        agreement = signs * self.last_signs
        factors = np.select([agreement > 0, agreement < 0], [GROW, SHRINK], default=1.0)
        sizes = np.minimum(factors * self.sizes, LARGEST)
        weights = self.weights - sizes * signs
        self.here = self.objective(weights)
        self.weights = weights
        self.sizes = sizes
        self.last_signs = signs
