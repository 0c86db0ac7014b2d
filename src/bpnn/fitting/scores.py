"""How good predictions are, also for rows that a user brings later.

Each measure takes `counts`, (resamples, rows), whose lines add up to 1, and so scores many resamples at once.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Label
from bpnn.data.frame import label
from bpnn.data.splits import sample_rows
from bpnn.predictor.targets import SMALLEST_CHANCE, Targets
from bpnn.predictor.testing import ClassScores, Scores, TargetScores

Measure = Callable[[Array, Array, Array], dict[str, Array]]  # of the truth, the predictions and the counts
MOST_RESAMPLES = 300
FEWEST_RESAMPLES = 40
RESAMPLED_CELLS = 10_000_000
RESAMPLED_ROWS = 2000
FEWEST_RESAMPLED_UNITS = 30
Z_95 = 1.96
TOP_SHARE = 0.1  # of the rows, in which lift is measured


def score(targets: Targets, y: Array, values: Array, units: Array | None = None, chosen: Array | None = None) -> Scores:
    """Scores `Predictor.values`. Given each row's independent unit, it adds an interval for each score.

    `chosen` is the index of the class that was named for each row, if not by these targets' own decision.
    """
    if targets.task == REGRESSION:
        y, values = targets.link.unwrapped(y, values)
        return {name: score_numbers(y[:, k], values[:, k], units) for k, name in enumerate(targets.names)}
    chosen = targets.choose(values) if chosen is None else chosen
    return {targets.names[0]: _score_classes(targets, targets.codes(y), values, chosen, units)}


def score_numbers(truth: Array, predicted: Array, units: Array | None = None) -> TargetScores:
    """On the rows whose truth was measured."""
    is_measured = ~np.isnan(truth)
    if not is_measured.any():
        return TargetScores(dict.fromkeys(_measured(_of_numbers, np.ones(1), np.ones(1))))
    truth, predicted, units = truth[is_measured], predicted[is_measured], None if units is None else units[is_measured]
    values = _measured(_of_numbers, truth, predicted)
    if units is None:
        return TargetScores(values)
    return TargetScores(values, _bootstrap(_of_numbers, truth, predicted, units, values))


def _score_classes(
    targets: Targets, truth: Array, probabilities: Array, chosen: Array, units: Array | None
) -> TargetScores:
    classes = targets.classes
    positive = targets.decision.positive if targets.decision else None
    measure = partial(_of_classes, positive=positive)
    answers = np.column_stack([truth, chosen])
    accuracy = float(np.mean(truth == chosen))  # exactly, not as a sum of shares
    values = _measured(measure, answers, probabilities) | {"accuracy": accuracy}
    scores = TargetScores(values, classes=per_class(confusion(truth, chosen, len(classes)), classes))
    if positive is not None:
        scores.positive = targets.value_names[positive]
    if units is not None:
        scores.intervals = _bootstrap(measure, answers, probabilities, units, values)
        # Resampling a perfect score would claim certainty.
        scores.intervals["accuracy"] = _wilson(accuracy, len(np.unique(units)))
    return scores


def _measured(measure: Measure, truth: Array, predicted: Array) -> dict[str, float | None]:
    once_each = np.full((1, len(truth)), 1 / len(truth))
    return {name: defined(values[0]) for name, values in measure(truth, predicted, once_each).items()}


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(np.shape(above), np.nan), where=below > 0)


def moments(truth: Array, predicted: Array, origin: float) -> Array:
    """What each row adds to the means that `from_moments` takes. `origin` is any value near the true ones."""
    residual = predicted - truth
    relative_error = abs(residual / truth) if truth.all() else np.full(len(residual), np.nan)
    offset = truth - origin
    return np.array([residual, residual**2, abs(residual), relative_error, offset, offset**2])


def from_moments(means: Array) -> dict[str, Array]:
    bias, squared_error, absolute_error, relative_error, offset, squared_offset = means
    variance = _variance(offset, squared_offset)
    return {
        "r2": 1 - _ratio(squared_error, variance),
        "rmse": np.sqrt(squared_error),
        "mae": absolute_error,
        "mbe": np.where(bias**2 > 1e-12 * squared_error, bias, 0),  # least squares leaves only rounding
        "mape": 100 * relative_error,
        "rpd": np.sqrt(_ratio(variance, _variance(bias, squared_error))),
    }


def _variance(mean: Array, mean_square: Array) -> Array:
    """0 where it is only rounding."""
    variance = mean_square - mean**2
    return np.where(variance > 1e-12 * mean_square, variance, 0)


def _of_numbers(truth: Array, predicted: Array, counts: Array) -> dict[str, Array]:
    return from_moments(np.einsum("sr,kr->ks", counts, moments(truth, predicted, truth[0])))


def surprise(truth: Array, probabilities: Array) -> Array:
    """Each row's log loss. Here and below, `truth` is a class's index, or −1 for one that the model does not know."""
    chance = np.where(truth < 0, 0, probabilities[np.arange(len(truth)), truth])
    return -np.log(np.maximum(chance, SMALLEST_CHANCE))


def _by_chance(positive: Array, chance: Array, counts: Array) -> tuple[Array, Array]:
    """The counts of the positive and of the negative rows at each distinct chance, from the lowest."""
    order = np.argsort(chance)
    tie_starts = np.flatnonzero(np.diff(chance[order], prepend=-1))
    yes = np.add.reduceat(counts[:, order] * positive[order], tie_starts, axis=1)
    no = np.add.reduceat(counts[:, order] * ~positive[order], tie_starts, axis=1)
    return yes, no


def _of_positive_class(positive: Array, chance: Array, counts: Array) -> dict[str, Array]:
    """Lift is how many times as common the class is in the likeliest tenth of the rows. Tied rows share a place."""
    yes, no = (side[:, ::-1] for side in _by_chance(positive, chance, counts))
    flagged = (yes + no).cumsum(axis=1)
    precision = _ratio(yes.cumsum(axis=1), flagged)
    in_top = _ratio(TOP_SHARE - (flagged - yes - no), yes + no).clip(0, 1)
    return {
        "average_precision": _ratio(np.nansum(yes * precision, axis=1), yes.sum(axis=1)),
        "lift": _ratio(np.nansum(yes * in_top, axis=1), TOP_SHARE * yes.sum(axis=1)),
    }


def _auc(positive: Array, chance: Array, counts: Array) -> Array:
    """The chance that a positive row outranks a negative one. Ties count half."""
    yes, no = _by_chance(positive, chance, counts)
    outranked = no.cumsum(axis=1) - no / 2
    return _ratio((yes * outranked).sum(axis=1), yes.sum(axis=1) * no.sum(axis=1))


def auc(positive: Array, chance: Array) -> float:
    return float(_auc(positive, chance, np.ones((1, len(chance))))[0])


def _mean_of_defined(values: Array) -> Array:
    return _ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def _of_classes(answers: Array, probabilities: Array, counts: Array, positive: int | None) -> dict[str, Array]:
    """`answers` holds each row's true class and its chosen one."""
    classes = range(probabilities.shape[1])
    truth, chosen = answers.T

    def by_class(codes: Array) -> Array:
        return np.array([counts[:, codes == code].sum(axis=1) for code in classes])

    hits = by_class(np.where(chosen == truth, truth, -1))
    scores = {
        "accuracy": hits.sum(axis=0),
        "f1": _mean_of_defined(_ratio(2 * hits, by_class(truth) + by_class(chosen))),
        "auc": _mean_of_defined(np.array([_auc(truth == code, probabilities[:, code], counts) for code in classes])),
        "log_loss": np.einsum("sr,r->s", counts, surprise(truth, probabilities)),
    }
    if positive is None:
        return scores
    return scores | _of_positive_class(truth == positive, probabilities[:, positive], counts)


def confusion(truth: Array, chosen: Array, classes: int) -> Array:
    """Rows are the true classes and columns the predicted ones."""
    cells = (truth * classes + chosen)[truth >= 0]
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def per_class(table: Array, classes: list[Label]) -> dict[str, ClassScores]:
    """From a confusion matrix."""
    hits = table.diagonal()
    true = table.sum(axis=1)
    said = table.sum(axis=0)
    precision = _ratio(hits, said)
    recall = _ratio(hits, true)
    f1 = _ratio(2 * hits, true + said)
    return {
        label(name): ClassScores(defined(precision[k]), defined(recall[k]), defined(f1[k]), int(true[k]))
        for k, name in enumerate(classes)
    }


def _bootstrap(
    measure: Measure, truth: Array, predicted: Array, units: Array, scores: dict[str, float | None]
) -> dict[str, tuple[float, float]]:
    """95% intervals, resampling whole `units`. A large table's come from a sample of them, scaled to its size."""
    unit_of_row = np.unique(units, return_inverse=True)[1]
    total = unit_of_row.max() + 1
    if total == 1:
        return {}
    sampled = sample_rows(total, max(FEWEST_RESAMPLED_UNITS, RESAMPLED_ROWS * total // len(units)))
    rows = np.flatnonzero(np.isin(unit_of_row, sampled))
    resamples = int(np.clip(RESAMPLED_CELLS // predicted[rows].size, FEWEST_RESAMPLES, MOST_RESAMPLES))
    draws = np.random.default_rng(0).multinomial(len(sampled), np.full(len(sampled), 1 / len(sampled)), resamples)
    counts = np.vstack([np.ones(len(sampled)), draws])[:, np.searchsorted(sampled, unit_of_row[rows])]

    intervals = {}
    for name, values in measure(truth[rows], predicted[rows], counts / counts.sum(axis=1, keepdims=True)).items():
        of_all = scores[name]
        of_sample = values[0]
        if of_all is None or not np.isfinite(of_sample) or np.isfinite(values).mean() <= 0.5:
            continue
        offsets = np.nanquantile(values[1:], [0.025, 0.975]) - of_sample
        low, high = of_all + offsets * np.sqrt(len(sampled) / total)
        intervals[name] = (float(low), float(high))
    return intervals


def _wilson(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of Wilson (1927)."""
    z2 = Z_95**2 / count
    reach = np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
    low, high = np.clip((share + z2 / 2 + np.array([-reach, reach])) / (1 + z2), 0, 1)
    return float(low), float(high)


def ideal_values(targets: Targets, y: Array) -> Array:
    """What `Predictor.values` would give if it were never wrong."""
    if targets.classes:
        return (targets.codes(y)[:, None] == np.arange(len(targets.classes))).astype(float)
    return y
