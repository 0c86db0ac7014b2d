"""The values that a target cannot pass: those that the user gives, or else those that the data suggest.

Among the data, a suggested limit costs nothing. Beyond them it holds only if the data flatten against it, since a
line that happens to end near 0 or 100 goes on.
"""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset, Limits, Range
from bpnn.data.structure.trial import Sample, Trial, trial_rows
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import by_column

Ends = str | Sequence[float | None]  # "none", "0:100" or (0, 100); an end that is left out is open
LimitChoice = Ends | Mapping[str, Ends]  # for all targets, or by name
NO_LIMITS = "none"
WHOLES = (1.0, 100.0)  # of a share, and of a percentage
NEAR = 0.05  # of the whole
CROWDED_SHARE = 0.02  # of the rows, which must lie that near it
NEAR_CIRCLE_END = 0.13  # of the circle. Eight points of the compass leave 0.125 open
ROUNDING = 0.003  # likewise, as when 2π is written 6.3
LINE_ROWS = 1000  # are enough for a line, and even the quickest fit waits for it
STANDARD_ERRORS = 2
FEWEST_AT_LIMIT = 3  # rows. One or two may end there by chance
_PERCENTAGE = re.compile(r"(?i)[%％]|percent|(?<![a-z])pct(?![a-z])|百分")


def find_limits(data: Dataset, choice: LimitChoice | None) -> list[Limits]:
    """For each numeric target."""
    if data.task != REGRESSION:
        return []
    given = {name: _parse(ends) for name, ends in by_column(choice, data.names).items()}
    return [
        Limits(given[name], given[name]) if name in given else _inferred(data.one_target(index))
        for index, name in enumerate(data.names)
    ]


def fills_circle(y: Array) -> bool:
    """Whether the values come near both ends of a circle in degrees or radians, and pass neither."""
    ends = np.array([np.nanmin(y), np.nanmax(y)])
    for period, start in product((360, 2 * np.pi), (0, -0.5)):
        inside = (ends / period - start) * [1, -1] + [0, 1]
        if ((inside > -ROUNDING) & (inside < NEAR_CIRCLE_END)).all():
            return True
    return False


def _inferred(data: Dataset) -> Limits:
    y = data.y[:, 0]
    suggested = _suggested(y, data.names[0])
    if suggested == Range():
        return Limits()
    sample = Sample.of(data, trial_rows(len(data), data.frame.width, LINE_ROWS))
    y = y[sample.rows]
    terms = np.column_stack([Trial.of(sample.schema, sample.raw, sample.Y, curved=False).terms, np.ones(len(y))])
    line = terms @ np.linalg.lstsq(terms, y)[0]
    doubt = STANDARD_ERRORS * np.std(y - line) * np.sqrt(terms.shape[1] / len(y))
    # Rows lie at the limit, or stay within it where a straight line clearly passes it.
    at_low = np.count_nonzero((y == suggested.low) | (line + doubt < suggested.low))
    at_high = np.count_nonzero((y == suggested.high) | (line - doubt > suggested.high))
    low = suggested.low if at_low >= FEWEST_AT_LIMIT else -math.inf
    high = suggested.high if at_high >= FEWEST_AT_LIMIT else math.inf
    return Limits(always=Range(low, high), among_data=suggested)


def _suggested(y: Array, name: str) -> Range:
    """A target that never changes sign keeps it. One that crowds up to 1 or 100 and stops there is a share."""
    lowest = y.min()
    highest = y.max()
    if lowest < 0:
        return Range(high=0.0) if highest <= 0 else Range()
    for whole in WHOLES:
        crowded = np.count_nonzero(y >= whole * (1 - NEAR)) >= max(2, CROWDED_SHARE * len(y))
        if highest <= whole and crowded:
            return Range(0.0, whole)
    if highest <= 100 and _PERCENTAGE.search(name):
        return Range(0.0, 100.0)
    return Range(low=0.0)


def _parse(ends: Ends) -> Range:
    refusal = BpnnError(Message("setting.bad_limits", given=str(ends)))
    if isinstance(ends, str) and ends.strip().casefold() == NO_LIMITS:
        return Range()
    try:
        low, high = [end.strip() or None for end in ends.split(":")] if isinstance(ends, str) else ends
        limits = Range(-math.inf if low is None else float(low), math.inf if high is None else float(high))
    except (TypeError, ValueError):
        raise refusal from None
    if not limits.low < limits.high:
        raise refusal
    return limits


def parse_limits(items: list[str]) -> str | dict[str, str]:
    """As they are typed: `0:100` for all targets, or `COL=0:100` for each of some."""
    if len(items) == 1 and "=" not in items[0]:
        return items[0]
    if not all("=" in item for item in items):
        raise BpnnError(Message("setting.bad_limits", given=" ".join(items)))
    by_target = {}
    for item in items:
        name, _, ends = item.rpartition("=")
        if name in by_target:
            raise BpnnError(Message("optimum.given_twice", option="limits", name=name))
        by_target[name] = ends
    return by_target
