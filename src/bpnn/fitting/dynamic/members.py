"""Training one NARX network on the error of its own runs, which grow from a single step to the whole log."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.closed_loop import ClosedLoop, Loop, Narx
from bpnn.engine.control import Control, Stopped
from bpnn.engine.objective import Objective, Order
from bpnn.engine.options import Options
from bpnn.engine.solvers.marquardt import LevenbergMarquardt
from bpnn.fitting.dynamic.lags import filled_outputs
from bpnn.predictor.plant import Log, PlantMember


class Stage(NamedTuple):
    windows: float  # that a run lasts, before it starts afresh from the measured outputs
    steps: int  # of Levenberg-Marquardt, at most


# A long run's error has many poor minima, and a short one's minimum lies in the good one's basin.
STAGES = (Stage(1, 10), Stage(8, 15), Stage(64, 25), Stage(math.inf, 40))
SOLVER = Options(solver="lm", reduction="sum", mu=0.01)
STEPS_A_LOOK = 5  # after which the penalty follows the noise, and progress is judged
LEAST_PROGRESS = 1e-3  # of the loss, in those
WHITENING_FLOOR = 0.02  # of a standardised signal's variance, so that differences that are only noise stay small
FIRST_NETS = 0.7  # their standard deviation: within tanh's bend
FIRST_PENALTY = 1e-3


@dataclass
class Regressors:
    """One set of taps on a log, whitened, since neighbouring lags are nearly the same."""

    log: Log
    taps: Array
    mixing: Array
    loop: Loop

    @classmethod
    def of(cls, log: Log, taps: Array, limits: Array) -> Self:
        Y = filled_outputs(log)
        means = log.window_means(Y, taps)
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(means.T)))
        mixing = np.eye(len(taps) + 1)
        mixing[:-1, :-1] = axes / np.sqrt(variances + WHITENING_FLOOR)
        mixing[-1, :-1] = -means.mean(axis=0) @ mixing[:-1, :-1]
        return cls(log, taps, mixing, log.loop(Y, taps, limits, mixing))

    def linear_path(self, Y: Array) -> Array:
        """By least squares, one step ahead."""
        paths = []
        for y in Y.T:
            Z = self.loop.Z[~np.isnan(y)]
            paths.append(np.linalg.solve(Z.T @ Z + FIRST_PENALTY * np.eye(Z.shape[1]), Z.T @ y[~np.isnan(y)]))
        return np.column_stack(paths)

    def segments(self, windows: float) -> Array:
        """Each run less its first rows, which have too little past, in pieces that last so many windows."""
        width = self.taps[-1, 2] - self.taps[-1, 1] + 1
        length = int(min(windows * width, len(self.log)))
        places = self.log.places - np.repeat(np.minimum(self.taps[:, 2].max(), self.log.lengths // 4), self.log.lengths)
        starts = np.flatnonzero((places >= 0) & (places % length == 0))
        ends_of_runs = np.repeat(self.log.runs[:, 1], self.log.lengths)[starts]
        return np.column_stack([starts, np.minimum(starts + length, ends_of_runs)])

    def member(self, net: Narx) -> PlantMember:
        """The whitening moves into the weights."""
        of_units, linear = np.vsplit(net.output, [net.units])
        return PlantMember(self.taps, Narx(self.mixing @ net.hidden, np.vstack([of_units, self.mixing @ linear])), 1.0)


def first_network(linear_path: Array, units: int, seed: list[int]) -> Narx:
    """The hidden units begin with no say."""
    width, outputs = linear_path.shape
    hidden = np.random.default_rng(seed).normal(0, FIRST_NETS / width**0.5, (width, units))
    return Narx(hidden, np.vstack([np.zeros((units, outputs)), linear_path]))


def train_closed(
    net: Narx, regressors: Regressors, Y: Array, decay: float, control: Control, stages: tuple[Stage, ...] = STAGES
) -> Narx:
    """Y has gaps for the rows that are held out. The penalty is `decay` times the mean squared error."""
    for stage in stages if len(regressors.loop.taps) else stages[-1:]:
        source = ClosedLoop(net, regressors.loop, Y, regressors.segments(stage.windows), control)
        objective = Objective(net, source, SOLVER)
        solver = LevenbergMarquardt(objective, net.weights, SOLVER)
        with suppress(Stopped), np.errstate(all="ignore"):
            solver.here = source.sums(solver.weights, Order.VALUE)
            for _ in range(0, stage.steps, STEPS_A_LOOK):
                objective.alpha = decay * 2 * solver.here.error / source.weight
                solver.here = objective(solver.weights, Order.VALUE)
                before = solver.here.loss
                for _ in range(STEPS_A_LOOK):
                    solver.step()
                if before - solver.here.loss < LEAST_PROGRESS * before:
                    break
        net = Narx(*net.split(solver.weights))
    return net
