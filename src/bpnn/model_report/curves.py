"""Targets that are one curve, scored and drawn row by row."""

import numpy as np

from bpnn.arrays import known_mean
from bpnn.data.structure.curves import is_curve, places_along
from bpnn.messages import Language, Message
from bpnn.model_report.evidence import Evidence
from bpnn.report.blocks import Block, Heading
from bpnn.report.charts import BLACK, VERMILION, Axis, Chart, Series
from bpnn.report.text import figure

LOG_AXIS_RATIO = 100  # of the last position to the first, from which evenly growing ones get a log axis


def has_curves(evidence: Evidence) -> bool:
    return bool(evidence.parts) and is_curve(max(evidence.parts.values(), key=lambda part: len(part.data)).data.y)


def _ranked_rows(evidence: Evidence) -> dict[str, tuple[int, float]]:
    """The best, the median and the worst of the judged rows, each with its RMSE along the curve."""
    part = evidence.parts[evidence.judged]
    errors = np.sqrt(known_mean(np.square(part.values - part.data.y), axis=1))
    rows = np.argsort(errors)[[0, len(errors) // 2, -1]]
    return {key: (row, float(errors[row])) for key, row in zip(("best", "median", "worst"), rows, strict=True)}


def describe_curves(evidence: Evidence) -> Message:
    part = evidence.parts[evidence.judged]
    variation = np.nansum(np.square(part.data.y - known_mean(part.data.y, axis=0)))
    r2 = 1 - np.nansum(np.square(part.values - part.data.y)) / variation if variation else np.nan
    errors = {key: figure(error, 3) for key, (_, error) in _ranked_rows(evidence).items()}
    return Message("curves.summary", count=part.values.shape[1], r2=figure(r2, 4), **errors)


def curve_charts(evidence: Evidence, say: Language) -> list[Block]:
    part = evidence.parts[evidence.judged]
    names = evidence.predictor.targets.names
    x = places_along(names)
    is_geometric = x.min() > 0 and x.max() > LOG_AXIS_RATIO * x.min() and np.median(x) < x.mean() / 2
    across = Axis(say("curves.along", first=names[0], last=names[-1]), "log" if is_geometric else "linear")
    blocks: list[Block] = [Heading(say("curves.heading"))]
    for key, (row, error) in _ranked_rows(evidence).items():
        known = ~np.isnan(part.data.y[row])
        marks = [
            Series(x[known], part.data.y[row, known], say("chart.true"), BLACK),
            Series(x, part.values[row], say("chart.predicted"), VERMILION),
        ]
        title = say(f"curves.{key}", part=say(f"part.{evidence.judged}"), rmse=figure(error, 3))
        blocks.append(Chart(title, marks, across, Axis(), name=f"curve-{key}"))
    return blocks
