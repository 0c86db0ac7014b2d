"""Designed experiments: telling one, and telling its responses from its factors."""

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Frame, dense
from bpnn.data.schema import ColumnChoice, Schema
from bpnn.data.structure.outliers import far_inputs
from bpnn.data.structure.trial import Trial, standardised

MOST_LEVELS = 5  # a central composite design has five
MOST_FACTORS = 8
MOST_REPLICATES = 5  # of a setting, on average
SETTINGS_A_TERM = 4  # of a quadratic surface; with more, the rows can show what shape they like
MOST_RUNS = MOST_REPLICATES * SETTINGS_A_TERM * (MOST_FACTORS + 1) * (MOST_FACTORS + 2) // 2
BY_CHANCE = 0.005  # how often settings that were merely observed are so well balanced


def is_design(data: Dataset, categorical: ColumnChoice | None = None) -> bool:
    """Whether it is a designed experiment: a few settings of a few factors, each at a few levels.

    Such rows were placed to fit a quadratic, and say nothing of what lies between the levels.
    """
    if data.task != REGRESSION or len(data) > MOST_RUNS or data.frame.width > 2 * MOST_FACTORS:
        return False
    schema = Schema.learn(data.frame, categorical)
    factors = len(schema.varying)
    most_settings = SETTINGS_A_TERM * (factors + 1) * (factors + 2) // 2
    if not 2 <= factors <= MOST_FACTORS or len(data) > MOST_REPLICATES * most_settings:
        return False
    rows = np.nan_to_num(dense(schema.raw(data.frame)))
    has_few_levels = all(len(np.unique(rows[:, index])) <= MOST_LEVELS for index in schema.varying)
    return has_few_levels and len(np.unique(rows, axis=0)) <= most_settings


def find_responses(frame: Frame) -> list[int]:
    """If the table is a planned experiment, the columns that were measured: those after its last factor."""
    frame = frame.take(np.setdiff1d(np.arange(len(frame)), [cell.row for cell in far_inputs(frame)]))
    schema = Schema.learn(frame)
    raw = dense(schema.raw(frame))
    levels = [len(np.unique(column)) for column in raw.T]
    factors = _balanced_columns(raw, [index for index, count in enumerate(levels) if 2 * count <= len(raw)])
    if len(factors) < 2 or max(levels[index] for index in factors) > MOST_LEVELS:  # a panel of firms is balanced too
        return []
    if len(raw) > MOST_REPLICATES * len(np.unique(raw[:, factors], axis=0)):
        return []
    later = range(factors[-1] + 1, frame.width)
    return [index for index in later if not _is_covariate(schema, raw, index, later)]


def _balanced_columns(raw: Array, repeating: list[int]) -> list[int]:
    """The factors among the columns whose values repeat. A grade or a verdict repeats too, but comes later."""
    chances = {count: _chance_of_balance(raw[:, repeating[:count]]) for count in range(len(repeating), 1, -1)}
    most = next((count for count, chance in chances.items() if chance < BY_CHANCE), 0)
    # Past a measured column, more are factors only if the table is as well balanced with them.
    before_measured = [count for count in range(most - 1, 1, -1) if repeating[count] > repeating[count - 1] + 1]
    return repeating[: min([most, *before_measured], key=chances.__getitem__)] if most else []


def _chance_of_balance(settings: Array) -> float:
    """How often chance makes levels as symmetric and uncorrelated as these, or as evenly combined."""
    from scipy.special import chdtr

    settings = np.nan_to_num(settings)
    runs, factors = settings.shape
    levels = np.column_stack([np.unique(column, return_inverse=True)[1] for column in settings.T])
    X = np.column_stack([levels - levels.max(axis=0) / 2, np.ones(runs)])
    X /= np.maximum(np.linalg.norm(X, axis=0), np.finfo(float).tiny)
    correlations = (X.T @ X)[np.triu_indices(factors + 1, 1)]
    cells = np.prod(levels.max(axis=0) + 1.0)
    counts = np.unique(settings, axis=0, return_counts=True)[1]
    unevenness = cells * (counts @ counts) / runs - runs  # Pearson's χ², with the empty cells
    statistics = np.round([runs * correlations @ correlations, unevenness], 9)  # so that exact balance is 0
    return float(chdtr([len(correlations), cells - 1], statistics).min())


def _is_covariate(schema: Schema, raw: Array, index: int, later: range) -> bool:
    """As the room's temperature is: the factors do not predict it, and it halves the error on the last response."""
    last = later[-1]
    if index == last or not {index, last} <= set(schema.varying):
        return False
    Y = standardised(raw[:, [index, last]])
    trial = Trial.of(schema, raw, Y)
    own_error, error_without = np.square(trial.without(list(later)).leave_one_out(Y)).mean(axis=0)
    with_it = trial.without([other for other in later if other != index])
    return bool(own_error > 1 / 2 and np.square(with_it.leave_one_out(Y[:, 1:])).mean() < error_without / 2)
