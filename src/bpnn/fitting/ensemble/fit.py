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
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit, HeldOut, calibrated
from bpnn.fitting.ensemble.job import EFFORTS, Entry, Job, shares_of
from bpnn.fitting.ensemble.learners import TEAMS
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
    entries = _blended(job, _train_teams(job))
    predictor = Predictor(job.schema, job.targets, [entry.team for entry in entries])
    edges = None
    if job.is_regression:
        shares: Counter[float] = Counter()
        for entry in entries:
            shares.update({entry.margin: entry.team.share})
        edges = Edges.of(job.schema, job.raw, job.Y)
        predictor.tail = edges.tail(shares)
    held = HeldOut(job.raw, job.Y, _unflattered_outputs(job, entries), job.weights, data.groups, data.is_design)
    held = held.take(job.held_rows)
    predictor = calibrated(predictor, held, settings.random_state, control, edges)
    notes = [Message("note.interrupted")] if control.stopped else []
    if job.was_hurried or any(one.team.history and one.team.history.stop_reason == "time_limit" for one in entries):
        notes.append(Message("note.time_limit"))
    return Fit(predictor, data, notes, held_out=held)


def make_job(data: Dataset, settings: Settings, control: Control) -> Job:
    deadline = time.perf_counter() + settings.time_limit if settings.time_limit else None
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
    """The teams together are many networks, so each needs few, once their held-out rows are enough to judge by."""
    if settings.cv is not None or settings.effort == "best":
        return folds
    effort = EFFORTS[settings.effort]
    if rows < FEW_ROWS:
        spared = 0
    elif rows <= effort.solved_rows:
        spared = 1
    else:
        spared = 2
    return min(folds, max(FEWEST_MEMBERS, effort.folds - spared))


def _train_teams(job: Job) -> list[Entry]:
    """Even with no time left, teams train until one uses the inputs."""
    recipes = [recipe for recipe in TEAMS if recipe.suits(job)]
    job.control.plan(job.members * len(recipes))
    entries: list[Entry] = []
    for done, recipe in enumerate(recipes):
        with job.control.counting_as(job.members):
            if job.has_time() or not any(entry.team.uses_inputs for entry in entries):
                entries += recipe.train(job, rivals=entries, time_share=1 / (len(recipes) - done))
    return entries


def _blended(job: Job, entries: list[Entry]) -> list[Entry]:
    """The entries that earn a share, with it."""
    shares = shares_of(entries, job)
    return [
        replace(entry, team=replace(entry.team, share=float(share)))
        for entry, share in zip(entries, shares, strict=True)
        if share
    ]


def _unflattered_outputs(job: Job, entries: list[Entry]) -> Array:
    """The blend's held-out outputs. For numbers, the misses grow by as much as tuning on all the rows shrank them."""
    outputs = np.sum([np.float64(entry.team.share) * entry.outputs for entry in entries], axis=0)
    if not job.is_regression:
        return outputs
    tuned = len(entries) - 1 + sum(entry.team.share * entry.tuned for entry in entries)
    return job.Y + (outputs - job.Y) * (1 + tuned / len(job))
