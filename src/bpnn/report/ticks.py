"""Round values along an axis, and their text."""

import math

import numpy as np

from bpnn.report.text import MOST_DIGITS

Ticks = dict[float, list[str]]  # the lines of text at each value

MOST_LOG_TICKS = 7
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
PLAIN_POWERS = range(-3, 5)  # of ten, written out in full on a log scale
PLAIN_LINEAR_POWERS = range(-5, 9)
# Steps that a clock or a calendar makes round, in NumPy's units.
DATE_STEPS = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000),
}


def round_step(span: float, most: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that cuts the span into at most so many parts."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(factor * power for factor in (1, 2, 5, 10) if span / (factor * power) <= most)


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def linear_ticks(low: float, high: float, most: int) -> Ticks:
    """With the digits that tell them apart. Where no two round values are far enough apart, there is one."""
    step = round_step(high - low, most)
    values = _multiples(step, low, high) or _multiples(round_step(high - low, 3), low, high)[:1]
    size = math.floor(math.log10(max(abs(low), abs(high))))
    if size not in PLAIN_LINEAR_POWERS:
        return {value: [_with_power(value)] for value in values}
    decimals = max(0, -math.floor(math.log10(step)))
    return {value: [f"{value:z,.{decimals}f}"] for value in values}


def log_ticks(low: float, high: float) -> Ticks:
    """At least two, and few enough never to touch."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    if high / low < 6:  # too narrow for 1, 2, 5
        values = _multiples(round_step(high - low, MOST_LOG_TICKS - 1), low, high)
    else:
        values = [digit * 10.0**power for power in powers for digit in (1, 2, 5) if low <= digit * 10.0**power <= high]
    if len(values) > MOST_LOG_TICKS:
        stride = math.ceil(math.log10(high / low) / (MOST_LOG_TICKS - 1))
        values = [10.0**power for power in powers if power % stride == 0 and low <= 10.0**power <= high]
    if all(math.floor(math.log10(value)) in PLAIN_POWERS for value in values):
        return {value: [f"{value:g}"] for value in values}
    return {value: [_with_power(value)] for value in values}


def _with_power(value: float) -> str:
    if not value:
        return "0"
    digits, power = f"{value:.{MOST_DIGITS}e}".split("e")
    factor = "" if float(digits) == 1 else f"{float(digits):.{MOST_DIGITS}g}×"
    return f"{factor}10{str(int(power)).translate(SUPERSCRIPTS)}"


def date_ticks(low: float, high: float, most: int) -> Ticks:
    """Values are milliseconds from 1970. The text is in digits, which read alike in every language."""
    ends = np.array([low, high]).astype("datetime64[ms]")
    for unit, steps in DATE_STEPS.items():
        first, last = ends.astype(f"datetime64[{unit}]").astype(int).tolist()
        origin = -1970 if unit == "Y" else 0
        for step in steps:
            if last - first <= most * step:
                counts = origin + np.array(_multiples(step, first + 1 - origin, last - origin), int)
                moments = counts.astype(f"datetime64[{unit}]")
                places = moments.astype("datetime64[ms]").astype(float).tolist()
                texts = (moments.astype("datetime64[m]") if unit == "h" else moments).astype(str)
                return {place: text.split("T")[::-1] for place, text in zip(places, texts.tolist(), strict=True)}
    return {}
