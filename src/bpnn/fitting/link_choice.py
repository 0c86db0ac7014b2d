"""Choosing each target's curve, by how well a quick trial network predicts held-out rows with it and without."""

from dataclasses import replace
from functools import partial

import numpy as np

from bpnn.data.dataset import REGRESSION, Dataset, Range
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.fitting.rows import Rows
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved.covariance import MOST_RANKED, Family
from bpnn.fitting.solved.teams import solve_team
from bpnn.fitting.solved.units import solve_units
from bpnn.fitting.solved.views import plain_answers, plain_inputs
from bpnn.fitting.target_scaling import STRAIGHT, learn_targets
from bpnn.predictor.link.curves import CURVES

TRIAL_ROWS = 250
FEWEST_ROWS = 20
MOST_TARGETS = 20  # that are each tried
MOST_COLUMNS = 300
CLEARLY_LOWER = 0.85  # of the held-out error without a curve
FOLDS = 5


def with_chosen_links(data: Dataset, settings: Settings) -> Settings:
    """The settings, with a link for each target. Whoever names a solver, a loss or an output gets just that."""
    is_open = settings.link is None and settings.scale is not False
    has_own_way = settings.solver or settings.loss or settings.output_activation or "goal" in settings.training
    is_affordable = len(data.names) <= MOST_TARGETS and data.frame.width <= MOST_COLUMNS
    if data.task != REGRESSION or not is_open or has_own_way or not is_affordable:
        return settings
    links = {name: _best_curve(data.one_target(index), settings) for index, name in enumerate(data.names)}
    return replace(settings, link=links)


def _best_curve(data: Dataset, settings: Settings) -> str:
    if not data.divisible(FEWEST_ROWS):
        return STRAIGHT
    y = data.y[:, 0]
    limits = data.limits[0].among_data if data.limits else Range()
    candidates = [name for name, curve in CURVES.items() if curve.anchor(y, *limits) and curve.looks_useful(y)]
    if not candidates:
        return STRAIGHT
    sample = data.take(sample_rows(len(data), TRIAL_ROWS, settings.random_state))
    errors = {name: _held_out_error(sample, replace(settings, link=name)) for name in (STRAIGHT, *candidates)}
    errors[STRAIGHT] *= CLEARLY_LOWER
    return min(errors, key=errors.__getitem__)


def _held_out_error(data: Dataset, settings: Settings) -> float:
    """The mean absolute one, in the user's units. A squared one would hang on the largest row or two."""
    schema = Schema.learn(data.frame, settings.categorical)
    targets = learn_targets(data, settings)
    rows = Rows(
        schema=schema,
        targets=targets,
        raw=schema.raw(data.frame),
        Y=targets.encode(data.y, np.float64),
        weights=data.weights,
        folds=data.folds(FOLDS, settings.random_state),
        are_independent=data.groups is None,
    )
    inputs = plain_inputs(rows)
    family = Family(sharpnesses=(1,), degree=1, ranks_inputs=inputs.X.shape[1] <= MOST_RANKED)
    outputs = solve_team("trial", partial(solve_units, family), inputs, plain_answers(rows), rows).outputs
    predicted = targets.link.aimed_at_means(rows.Y - outputs).decode(outputs)
    return float(np.average(abs(predicted - data.y)[:, 0], weights=data.weights))
