"""Gaussian units of three widths, for smooth responses that were measured at few points."""

from functools import partial

import numpy as np

from bpnn.data.dataset import measured_together
from bpnn.fitting.ensemble.job import Entry, Job
from bpnn.fitting.ensemble.solved_entry import solved_entry
from bpnn.fitting.solved.covariance import MOST_RANKED, Family, most_evident
from bpnn.fitting.solved.spectra import Filter, components, filtered
from bpnn.fitting.solved.units import distinct_sample, solve_units
from bpnn.fitting.solved.views import Answers, Inputs, plain_answers
from bpnn.threads import one_blas_thread

SHARPNESSES = (1, 5, 25)
MOST_INPUTS = 200  # beyond which it takes their components
COMPONENTS = 20
TRIAL_ROWS = 120
SLOPES = Filter(width=1 / 160, differences=1)
DECISIVE = 16  # in −2 log evidence: the lead over the quadratic that a designed experiment must show


class Gaussian:
    name = "gaussian"

    def suits(self, job: Job) -> bool:
        return job.can_be_solved

    def train(self, job: Job, rivals: list[Entry], time_share: float) -> list[Entry]:
        entries = [self._solve(inputs, answers, job) for inputs, answers in _views(job) if job.has_time()]
        if not job.is_designed:
            return entries
        best_so_far = min(rival.evidence_cost for rival in rivals if rival.evidence_cost is not None)
        return [entry for entry in entries if (entry.evidence_cost or 0) < best_so_far - DECISIVE]

    def _solve(self, inputs: Inputs, answers: Answers, job: Job) -> Entry:
        family = Family(
            sharpnesses=SHARPNESSES,
            degree=2 if job.takes_quadratics else 0,
            ranks_inputs=job.is_regression and inputs.X.shape[1] <= MOST_RANKED,
        )
        return solved_entry(self.name, partial(solve_units, family), inputs, answers, job)


def _views(job: Job) -> list[tuple[Inputs, Answers]]:
    if job.channels:
        spectra = (job.spectrum_inputs, filtered(job.spectrum_inputs, job.channels, SLOPES))
        return [(components(view, min(COMPONENTS, len(job) // 2)), plain_answers(job)) for view in spectra]
    if job.width > MOST_INPUTS:
        return [(components(job.plain_inputs, min(COMPONENTS, len(job) // 2)), plain_answers(job))]
    if len(job) > job.effort.rows_for_all_views and len(job.solved_views) > 1:
        return [_most_evident_view(job)]
    return job.solved_views


def _most_evident_view(job: Job) -> tuple[Inputs, Answers]:
    """By a quick trial on a sample, of the targets that were measured most often."""
    rows, targets = max(measured_together(job.Y), key=lambda pattern: len(pattern.rows))
    sample = rows[distinct_sample(job.plain_inputs.X[rows], job.Y[np.ix_(rows, targets)], TRIAL_ROWS)]
    cells = np.ix_(sample, targets)
    family = Family(sharpnesses=(1,), degree=1, ranks_inputs=job.is_regression and job.width <= MOST_RANKED)

    def cost(view: tuple[Inputs, Answers]) -> float:
        inputs, answers = view
        covariance = most_evident(family, inputs.X[sample], answers.Z[cells], job.relative_weights[sample])
        stretch = 0.0 if answers.log_slopes is None else float(answers.log_slopes[cells].sum())
        return covariance.cost + 2 * stretch

    with one_blas_thread():
        return min(job.solved_views, key=cost)


GAUSSIAN = Gaussian()
