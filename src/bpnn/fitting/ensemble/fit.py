"""Trains each base learner that suits the table, blends them, and calibrates the blend."""

import time
from collections import Counter
from dataclasses import replace

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.schema import Schema
from bpnn.data.splits import Split
from bpnn.engine.control import Control
from bpnn.engine.warm_up import warm_up
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit, HeldOut, calibrated
from bpnn.fitting.ensemble.job import EFFORTS, Candidate, Job, Plan, needed_members, shares_of
from bpnn.fitting.ensemble.learners import ROUNDS
from bpnn.fitting.extrapolation import Edges
from bpnn.fitting.rows import learn_targets
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor

FEW_ROWS = 400  # each of them is held out by some member
FEWEST_MEMBERS = 2
MANY_ROWS = 100_000  # they need few rows held out
FOLDS_OF_MANY = 20


def fit_ensemble(data: Dataset, settings: Settings, control: Control) -> Fit:
    if len(data) < 2:
        raise BpnnError(Message("fit.one_row"))
    job = make_job(data, settings, control)
    if not job.is_designed:
        warm_up("ensemble", settings.n_jobs)
    candidates = _blended(job, _train_learners(job))
    predictor = Predictor(job.schema, job.targets, [candidate.learner for candidate in candidates])
    edges = None
    if job.is_regression:
        shares: Counter[float] = Counter()
        for candidate in candidates:
            shares.update({candidate.margin: candidate.learner.share})
        edges = Edges.of(job.schema, job.raw, job.Y)
        predictor.tail = edges.tail(shares, job.directions)
    held = HeldOut(job.raw, job.Y, _unflattered_outputs(job, candidates), job.weights, data.groups, data.is_design)
    held = replace(held, rows=np.arange(len(job))).take(job.held_rows)
    predictor = calibrated(predictor, held, settings.random_state, control, edges)
    notes = [Message("note.interrupted")] if control.stopped else []
    if job.was_hurried or any(
        one.learner.history and one.learner.history.stop_reason == "time_limit" for one in candidates
    ):
        notes.append(Message("note.time_limit"))
    return Fit(predictor, data, notes, held_out=held)


def make_job(data: Dataset, settings: Settings, control: Control) -> Job:
    deadline = time.time() + settings.time_limit if settings.time_limit else None
    schema = Schema.learn(data.frame, settings.categorical)
    targets = learn_targets(data, settings)
    folds = _folds(data, settings)
    return Job(
        schema=schema,
        targets=targets,
        raw=schema.raw(data.frame),
        Y=targets.encode(data.y, np.float64),
        weights=data.weights,
        folds=folds,
        members=_count_members(len(data), len(folds), settings),
        are_independent=data.groups is None and settings.cv is None,
        is_design=data.is_design,
        settings=settings,
        control=control,
        deadline=deadline,
    )


def _folds(data: Dataset, settings: Settings) -> list[Split]:
    seed = settings.random_state
    effort = EFFORTS[settings.effort]
    if settings.cv is not None:
        return data.folds(settings.cv, seed)
    if len(data) > MANY_ROWS:
        return data.folds(FOLDS_OF_MANY, seed)
    return [fold for repeat in range(effort.repeats) for fold in data.folds(effort.folds, seed + repeat)]


def _count_members(rows: int, folds: int, settings: Settings) -> int:
    """The learners together are many networks, so each needs few, once their held-out rows are enough to judge by."""
    if settings.cv is not None or (settings.effort == "best" and rows <= MANY_ROWS):
        return folds
    effort = EFFORTS[settings.effort]
    if rows < FEW_ROWS:
        spared = 0
    elif rows <= effort.solved_rows:
        spared = 1
    else:
        spared = 2
    return min(folds, max(FEWEST_MEMBERS, effort.folds - spared))


def _train_learners(job: Job) -> list[Candidate]:
    """Even with no time left, the first round gives a first answer."""
    rounds = [[recipe for recipe in recipes if recipe.suits(job)] for recipes in ROUNDS]
    left = sum(map(len, rounds))
    job.control.plan(job.members * left)
    candidates: list[Candidate] = []
    for recipes in rounds:
        with job.control.counting_as(job.members * len(recipes)):
            if not candidates or job.has_time():
                candidates += job.carry_out(
                    Plan.together([recipe.plan(job, candidates, 1 / left) for recipe in recipes])
                )
        left -= len(recipes)
    return candidates


def _blended(job: Job, candidates: list[Candidate]) -> list[Candidate]:
    """The candidates that earn a share, with it."""
    shares = shares_of(candidates, job)
    return [_with_share(one, float(share)) for one, share in zip(candidates, shares, strict=True) if share]


def _with_share(candidate: Candidate, share: float) -> Candidate:
    """A solved learner keeps all its networks, since they add up."""
    networks = candidate.learner.networks
    if candidate.by_descent:
        networks = needed_members(networks, share)
    return replace(candidate, learner=replace(candidate.learner, share=share, networks=networks))


def _unflattered_outputs(job: Job, candidates: list[Candidate]) -> Array:
    """The blend's held-out outputs. Numbers' residuals grow by as much as tuning on all the rows shrank them."""
    outputs = np.sum([np.float64(candidate.learner.share) * candidate.outputs for candidate in candidates], axis=0)
    if not job.is_regression:
        return outputs
    tuned = len(candidates) - 1 + sum(candidate.learner.share * candidate.tuned for candidate in candidates)
    return job.Y + (outputs - job.Y) * (1 + tuned / len(job))
