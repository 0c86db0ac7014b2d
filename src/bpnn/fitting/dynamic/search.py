"""Tries sets of lags and sizes of network, each with a member for each stretch that it holds out, and blends them.

Errors on held-out stretches are not enough to judge by. A log may hold so few moves that a network learns their timing,
and runs wild on any other. So the members also run on the log's inputs in a new order, where no truth is needed to see
whether they agree.
"""

import math
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.engine.closed_loop import ClosedLoop, Narx
from bpnn.engine.control import Control
from bpnn.fitting.dynamic.lags import autocorrelations
from bpnn.fitting.dynamic.members import STAGES, Regressors, first_network, train_closed
from bpnn.fitting.ensemble.job import EFFORTS, blend, needed_members
from bpnn.fitting.settings import Settings
from bpnn.predictor.plant import Log, PlantMember, Spread
from bpnn.threads import one_blas_thread

FOLDS = 4
MOST_ROWS = 20_000  # that are learned from. Of a longer log, so many in `PIECES` stretches
PIECES = 16
MARGIN = 0.5  # of an output's range, by which a run may pass each end
MOST_WEIGHTS = 300  # a step costs their square, so many taps get fewer units
WORK = 5e8  # rows times weights², over all the networks with hidden units: a few seconds
FEWEST_TRIED = 4
HORIZONS = (1, 4, 16, 64)


class Size(NamedTuple):
    units: int
    decay: float


# How much penalty suits depends on how alike neighbouring errors are, which spans these orders of magnitude.
LINEAR_SIZES = (Size(0, 3), Size(0, 300))
SIZES = (Size(4, 100), Size(4, 1000), Size(4, 10), Size(8, 10))


class Design(NamedTuple):
    regressors: Regressors
    size: Size

    @property
    def weights(self) -> int:
        width, outputs = self.regressors.loop.Z.shape[1], self.regressors.log.Y.shape[1]
        return width * self.size.units + (width + self.size.units) * outputs


@dataclass
class Tried:
    design: Design
    nets: list[Narx]  # one for each fold
    members: list[PlantMember]  # the same, on plain taps
    residuals: Array  # of each one's free run through its held-out stretch. 0 where there is none
    doubt: float  # the variance of their mean on new inputs

    @property
    def error(self) -> float:
        return float(np.square(self.residuals).sum(axis=1).mean()) + self.doubt


class Found(NamedTuple):
    members: list[PlantMember]
    linear: list[PlantMember]
    limits: Array
    spread: Spread


def search(log: Log, tap_sets: list[Array], settings: Settings, control: Control) -> Found:
    """`settings.hidden` is None, or the one number of units to try."""
    low, high = np.nanmin(log.Y, axis=0), np.nanmax(log.Y, axis=0)
    limits = np.array([low - MARGIN * (high - low), high + MARGIN * (high - low)])
    with one_blas_thread():
        job = _Job(_shortened(log), limits, settings, control)
        regressors = [Regressors.of(job.log, taps, limits) for taps in tap_sets]
        control.plan(2)
        linear = job.try_all([Design(one, size) for one in regressors for size in LINEAR_SIZES], at_least=1)
        ranked = [one.design.regressors for one in sorted(linear, key=lambda one: one.error)]
        by_promise = list({id(one): one for one in ranked}.values())
        tried = linear + job.try_all(_curved_designs(by_promise, settings), at_least=0)
        best_linear = min(linear, key=lambda one: one.error)
        shares, residuals = job.blended(tried, best_linear)
        chosen = [(one, share) for one, share in zip(tried, shares, strict=True) if share]
        return Found(job.refitted(chosen), job.refitted([(best_linear, 1.0)]), limits, job.spread(chosen, residuals))


def _shortened(log: Log) -> Log:
    if len(log) <= MOST_ROWS:
        return log
    is_kept = np.arange(len(log)) % math.ceil(len(log) / PIECES) < MOST_ROWS // PIECES
    starts = np.flatnonzero(is_kept & ((log.places == 0) | ~np.roll(is_kept, 1)))
    ends = np.flatnonzero(is_kept & np.roll((log.places == 0) | ~is_kept, -1)) + 1
    return log.parts(np.column_stack([starts, ends]))


def _curved_designs(regressors: list[Regressors], settings: Settings) -> list[Design]:
    """The most promising lags first, for as long as the work allows."""
    sizes: tuple[Size, ...] = SIZES
    if settings.hidden is not None:
        sizes = tuple(dict.fromkeys(size._replace(units=int(np.sum(settings.hidden))) for size in SIZES))
    designs = []
    for one in regressors:
        room = MOST_WEIGHTS // (len(one.taps) + 1) - one.log.Y.shape[1] if settings.hidden is None else math.inf
        fitting = dict.fromkeys(size._replace(units=int(min(size.units, room))) for size in sizes)
        designs += [Design(one, size) for size in fitting if size.units > 0]
    work = np.cumsum([FOLDS * len(design.regressors.log) * design.weights**2 for design in designs])
    return designs[: max(FEWEST_TRIED, int(np.searchsorted(work, EFFORTS[settings.effort].epochs * WORK)))]


class _Job:
    def __init__(self, log: Log, limits: Array, settings: Settings, control: Control) -> None:
        self.log = log
        self.limits = limits
        self.settings = settings
        self.control = control
        self.deadline = time.time() + (settings.time_limit or math.inf)
        measured = np.cumsum(~np.isnan(log.Y).all(axis=1))
        self.fold_of_row = (measured - 1).clip(0) * FOLDS // measured[-1]
        self.reshuffled = _reshuffled(log, np.random.default_rng(settings.random_state))

    def try_all(self, designs: list[Design], at_least: int) -> list[Tried]:
        """Those that are finished in time, and the first few in any case."""
        tasks = [(design, fold, index < at_least) for index, design in enumerate(designs) for fold in range(FOLDS)]
        with self.control.counting_as(1):
            nets = self.control.map(self._train, tasks, self.settings.n_jobs)
        by_design = [nets[start : start + FOLDS] for start in range(0, len(nets), FOLDS)]
        finished = [
            (design, list(filter(None, own))) for design, own in zip(designs, by_design, strict=True) if all(own)
        ]
        return [self._judge(design, own) for design, own in finished]

    def _train(self, task: tuple[Design, int, bool], control: Control) -> Narx | None:
        (regressors, size), fold, is_needed = task
        if not is_needed and (control.stopped or time.time() > self.deadline):
            return None
        Y = self.log.knowing(self.fold_of_row != fold).Y
        net = first_network(regressors.linear_path(Y), size.units, seed=[self.settings.random_state, fold])
        return train_closed(net, regressors, Y, size.decay, control)

    def _judge(self, design: Design, nets: list[Narx]) -> Tried:
        regressors = design.regressors
        whole_runs = regressors.segments(math.inf)
        runs = [ClosedLoop(net, regressors.loop, self.log.Y, whole_runs).outputs() for net in nets]
        members = [regressors.member(net) for net in nets]
        on_new_inputs = [member.run(self.reshuffled, self.limits) for member in members]
        doubt = np.var(on_new_inputs, axis=0, ddof=1).sum(axis=1).mean() / FOLDS
        return Tried(design, nets, members, self._held_out_residuals(runs), float(doubt))

    def _held_out_residuals(self, runs: list[Array]) -> Array:
        return np.nan_to_num(np.array(runs)[self.fold_of_row, np.arange(len(self.log))] - self.log.Y)

    def blended(self, tried: list[Tried], linear: Tried) -> tuple[Array, Array]:
        """The shares, and residuals that they do not flatter: each stretch's, by shares that the others set.

        A blend of many can fit a few slow errors by luck. So judged in that way, it is blended once more, with the
        best linear model.
        """
        residuals = np.zeros(self.log.Y.shape)
        for fold in range(FOLDS):
            is_held = self.fold_of_row == fold
            shares = _shares([one.residuals[~is_held] for one in tried], [one.doubt for one in tried])
            residuals[is_held] = np.tensordot(shares, [one.residuals[is_held] for one in tried], 1)
        shares = _shares([one.residuals for one in tried], [one.doubt for one in tried])
        of_blend, of_linear = _shares([residuals, linear.residuals], [0, 0])
        is_linear = np.array([one is linear for one in tried])
        return of_blend * shares + of_linear * is_linear, of_blend * residuals + of_linear * linear.residuals

    def refitted(self, chosen: list[tuple[Tried, float]]) -> list[PlantMember]:
        """On all the rows. Linear members then agree, so one is enough, and a small share needs few."""
        tasks = []
        for one, share in chosen:
            nets = needed_members(one.nets, share) if one.design.size.units else one.nets[:1]
            tasks += [(one.design, net, float(share) / len(nets)) for net in nets]
        return self.control.map(self._refit, tasks, self.settings.n_jobs)

    def _refit(self, task: tuple[Design, Narx, float], control: Control) -> PlantMember:
        (regressors, size), net, share = task
        refitted = train_closed(net, regressors, self.log.Y, size.decay, control, STAGES[-1:])
        return replace(regressors.member(refitted), share=share)

    def spread(self, chosen: list[tuple[Tried, float]], residuals: Array) -> Spread:
        leader, _ = max(chosen, key=lambda pair: pair[1])
        is_measured = ~np.isnan(self.log.Y)
        runs = [[member.run(self.log, self.limits, ahead) for member in leader.members] for ahead in HORIZONS]
        by_horizon = np.array([*map(self._held_out_residuals, runs), residuals])
        deviations = np.sqrt(known_mean(np.where(is_measured, by_horizon, np.nan) ** 2, axis=1))
        independent = [_independent_count(own[known]) for own, known in zip(residuals.T, is_measured.T, strict=True)]
        horizons = np.array([*HORIZONS, 4 * HORIZONS[-1]], float)
        return Spread(horizons, np.minimum(deviations, deviations[-1]), np.array(independent))


def _shares(residuals: list[Array], doubts: list[float]) -> Array:
    """Each doubt joins as one more row, in which the others have no residual."""
    rows, outputs = residuals[0].shape
    extra = np.diag(np.sqrt(rows * np.array(doubts) / outputs))[:, :, None].repeat(outputs, axis=2)
    return blend(list(np.concatenate([residuals, extra], axis=1)), np.ones(rows + len(doubts)))


def _independent_count(residuals: Array) -> float:
    """For their variance (Bartlett 1935), from their correlations up to the first that is not positive."""
    likeness = autocorrelations(residuals, len(residuals) // 4)[1:]
    likeness = likeness[: np.argmax(np.append(likeness, 0) <= 0)]
    return max(FOLDS, len(residuals) / (1 + 2 * np.square(likeness).sum()))


def _reshuffled(log: Log, rng: np.random.Generator) -> Log:
    """Stretches of its inputs, of various lengths and from anywhere, as one run in which nothing is measured."""
    lengths = rng.integers(len(log) // (4 * PIECES) + 1, 2 * len(log) // PIECES + 2, PIECES)
    starts = rng.integers(len(log) - lengths)
    pieces = log.parts(np.column_stack([starts, starts + lengths]))
    return Log(pieces.U, pieces.Y, np.array([[0, len(pieces)]])).knowing(np.arange(len(pieces)) == 0)
