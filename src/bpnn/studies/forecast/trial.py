"""How the whole method did on the last steps, which it had not seen, beside the simplest forecasts."""

from dataclasses import dataclass

import numpy as np

from bpnn.arrays import Array
from bpnn.fitting.scores import score_numbers
from bpnn.studies.forecast.history import carried_forward

Scores = dict[str, dict[str, float | None]]  # by rival and name, as in ["naive"]["mae"]


@dataclass
class Trial:
    """The rivals are `bpnn`, `naive`, which repeats the last step, and `seasonal_naive`, which repeats the last season.

    Attributes:
        values: (series, steps), the forecast of the last steps.
        scores: Over all the series.
        by_series: For each. They are empty for one with no value in those steps, or none before.
    """

    values: Array
    scores: Scores
    by_series: list[Scores]


def judge(values: Array, y: Array, seasons: tuple[int, ...]) -> Trial:
    steps = values.shape[1]
    truth = y[:, -steps:]
    past = carried_forward(y[:, :-steps])
    rivals = {"bpnn": values, "naive": np.repeat(past[:, -1:], steps, axis=1)}
    if seasons and seasons[0] <= past.shape[1]:
        rivals["seasonal_naive"] = past[:, np.arange(steps) % seasons[0] - seasons[0]]
    is_tested = np.isfinite(truth) & np.isfinite(past[:, -1:])

    def scores(series: int | slice) -> Scores:
        cells = is_tested[series]
        if not cells.any():
            return {}
        return {name: score_numbers(truth[series][cells], own[series][cells]).values for name, own in rivals.items()}

    return Trial(values, scores(slice(None)), [scores(series) for series in range(len(y))])
