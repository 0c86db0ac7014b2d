"""How the runs of one job share the progress bar and the time."""

from dataclasses import dataclass, field

import numpy as np
import pytest

import bpnn
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Frame
from bpnn.engine.control import Control
from bpnn.engine.train import Run
from bpnn.fitting.ensemble.fit import fit_ensemble, make_job
from bpnn.fitting.ensemble.job import NO_PLAN, Candidate
from bpnn.fitting.ensemble.learners import Enlarged, Mean
from bpnn.fitting.settings import Settings

DESIGN = np.array([(a, b) for a in (-1.0, 0.0, 1.0) for b in (-1.0, 0.0, 1.0)])
SCATTER = np.random.default_rng(0).normal(size=(40, 2))


def bowl(X):
    return Dataset(Frame.of(X), np.square(X).sum(axis=1, keepdims=True), REGRESSION, ["y"])


@pytest.mark.parametrize("X", [DESIGN, SCATTER], ids=["design", "scatter"])
def test_each_of_several_fits_fills_its_share_of_the_bar(X):
    shown = []
    control = Control(shown.append)
    control.jobs = 2
    for share in (0.5, 1.0):
        fit_ensemble(bowl(X), Settings(effort="fast", n_jobs=1), control)
        assert shown[-1] == pytest.approx(share)


@dataclass
class NotingRecipe:
    """A recipe that only notes the time that it is given."""

    time_shares: list[float] = field(default_factory=list)

    def plan(self, job, rivals, time_share):
        self.time_shares.append(time_share)
        return NO_PLAN


def test_only_leaders_are_enlarged_and_they_share_the_time_left():
    job = make_job(bowl(SCATTER), Settings(), Control())
    (mean,) = job.carry_out(Mean().plan(job, [], 1))
    leader = NotingRecipe()
    laggard = NotingRecipe()
    rivals = [
        Candidate(mean.learner, job.Y + 0.1, enlarged=leader),
        Candidate(mean.learner, job.Y - 0.1, enlarged=leader),
        Candidate(mean.learner, job.Y + 5, enlarged=laggard),
    ]
    Enlarged().plan(job, rivals, time_share=1)
    assert leader.time_shares == [0.5, 0.5]
    assert not laggard.time_shares


@pytest.mark.parametrize("hidden", [3, range(2, 4)], ids=["twins", "size_search"])
def test_all_the_runs_behind_one_network_keep_to_the_time_limit_together(hidden, monkeypatch):
    limits = []
    finish = Run.finish

    def noting_the_limit(run):
        limits.append(run.options.time_limit or 0)
        return finish(run)

    monkeypatch.setattr(Run, "finish", noting_the_limit)
    table = {"a": SCATTER[:, 0], "b": SCATTER[:, 1], "y": bowl(SCATTER).y[:, 0]}
    bpnn.fit(table, hidden=hidden, max_iter=5, test=0.2, time_limit=600)
    assert sum(limits) == pytest.approx(600)
