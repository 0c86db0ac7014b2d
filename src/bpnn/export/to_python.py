"""One readable Python file that needs only NumPy."""

from bpnn.arrays import Array
from bpnn.engine.kernels.activations import LEAK
from bpnn.export.source_code import Constants, Keep, wrapped
from bpnn.export.steps import (
    UNKNOWN,
    Affine,
    Angle,
    Apply,
    Clip,
    Gaps,
    Join,
    Mix,
    Program,
    Rescale,
    Squash,
    Step,
    TableLookup,
    Take,
)

FUNCTIONS = {
    "logistic": "0.5 + 0.5 * np.tanh({0} / 2)",
    "tanh": "np.tanh({0})",
    "relu": "np.maximum({0}, 0)",
    "leaky_relu": f"np.maximum({{0}}, {LEAK} * {{0}})",
    "silu": "{0} * (0.5 + 0.5 * np.tanh({0} / 2))",
    "softmax": "softmax({0})",
    "square": "{0}**2",
    "exp": "np.exp({0})",
    "sin": "np.sin({0})",
    "log": "np.log({0})",
}
HEAD = '''"""A model exported by bpnn. It needs only NumPy.

`predict(table)` takes a dict of columns, a data frame, or rows in the order of INPUTS.
A gap is None, NaN, or whatever stood for one in training. Answers are in the targets' own units, or are labels.
A cell that it cannot read raises ValueError.
"""

import datetime
import re
import unicodedata
import zoneinfo

import numpy as np

INPUTS = {inputs!r}
TARGETS = {targets!r}
CLASSES = {classes!r}
GAP_WORDS = {gap_words!r}
GAP_CODES = {gap_codes!r}
DATE_ORDERS = {date_orders!r}
ZONES = {zones!r}  # by whose clock a date with a time zone is read
READS_OFFSETS = {reads_offsets!r}
LABEL_ROWS = {label_rows!r}
UNKNOWN = {unknown}  # which is also the last row of a table, and serves gaps too


def predict(table):
    y = evaluate(table)
    return {decision}


def unknown_labels(table):
    """For each text input, which rows hold a label that training never saw. It is predicted as a gap is."""
    cells = columns(table)
    return {{name: look_up(cells[name], rows) == UNKNOWN for name, rows in LABEL_ROWS.items()}}


def evaluate(table):
    """One row per sample: the targets, or each class's probability."""
    cells = columns(table)
    x = np.array([numbers(cells[name], name) for name in INPUTS if name not in LABEL_ROWS]).T
    found = [look_up(cells[name], rows) for name, rows in LABEL_ROWS.items()]
{body}
    return y


'''
HELPERS = r'''def columns(table):
    if hasattr(table, "keys") or hasattr(table, "columns"):
        return {name: [table[name]] if np.ndim(table[name]) == 0 else list(table[name]) for name in INPUTS}
    return dict(zip(INPUTS, np.array(table, object).reshape(-1, len(INPUTS)).T, strict=True))


def loosely(text):
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def is_null(cell):
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaT", "<NA>"))


def numbers(cells, name):
    x = np.array([np.nan if is_null(cell) else number(cell, name) for cell in cells], float)
    x[np.isinf(x) | np.isin(x, GAP_CODES.get(name, []))] = np.nan
    return x


def number(cell, name):
    """A date counts in days since 1970, and a time in hours since midnight."""
    if isinstance(cell, datetime.time):
        return cell.hour + cell.minute / 60 + (cell.second + cell.microsecond / 1e6) / 3600
    if isinstance(cell, datetime.datetime) and cell.tzinfo:
        cell = (cell.astimezone(zoneinfo.ZoneInfo(ZONES[name])) if name in ZONES else cell).replace(tzinfo=None)
    if isinstance(cell, (datetime.date, np.datetime64)):
        return np.datetime64(cell, "us").astype(float) / 86400e6
    if not isinstance(cell, str):
        return float(cell)
    text = loosely(cell)
    if text in GAP_WORDS:
        return np.nan
    if name in READS_OFFSETS and re.fullmatch(r"\d{4}-\d\d-\d\d[t ][\d:.]+(z|[-+][\d:]+)", text):
        return number(datetime.datetime.fromisoformat(text.upper().replace("Z", "+00:00")), name)
    if INPUTS[name] == "date":
        return days(text, DATE_ORDERS.get(name))
    if INPUTS[name] == "time":
        return hours(text)
    return float({"false": 0, "true": 1}.get(text, text))


def days(text, order):
    """From 2020-01-31, 2020-01, 20200131, or 31/01/2020 in the training table's order. A time may follow."""
    patterns = [r"(?P<y>\d{4})[-/.](?P<m>\d\d?)(?:[-/.](?P<d>\d\d?))?", r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)?"]
    if order:
        patterns.append("[-/.]".join(r"(?P<y>\d{4})" if part == "y" else rf"(?P<{part}>\d\d?)" for part in order))
    for pattern in patterns:
        if parts := re.fullmatch(pattern + r"(?:[t ](?P<time>[\d:. apm]+)(?:z|[-+][\d:]+)?)?", text):
            day = datetime.date(int(parts["y"]), int(parts["m"]), int(parts["d"] or 1))
            return (day - datetime.date(1970, 1, 1)).days + hours(parts["time"] or "0:00") / 24
    raise ValueError(f"Write the date {text!r} as 2020-01-31.")


def hours(text):
    parts = re.fullmatch(r"([01]?\d|2[0-3]):?([0-5]\d)(?::?([0-5]\d(?:\.\d+)?))? ?([ap]m)?", text)
    if not parts:
        raise ValueError(f"Write the time {text!r} as 10:30.")
    hour, minute, second, half = parts.groups()
    hour = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return hour + int(minute) / 60 + float(second or 0) / 3600


def take(x, fill):
    return np.where(np.isnan(x), fill, x)


def look_up(cells, rows):
    return np.array([row_of("" if is_null(cell) else str(cell), rows) for cell in cells], int)


def row_of(label, rows):
    """Spacing and letter case count only where they tell labels apart, and 7.0 is 7."""
    tidy = re.sub(r"^(-?\d+)\.0+$", r"\1", " ".join(unicodedata.normalize("NFC", label).split()))
    return next((rows[text] for text in (label, tidy, loosely(tidy)) if text in rows), UNKNOWN)


def softmax(z):
    grown = np.exp(z - z.max(axis=1, keepdims=True))
    return grown / grown.sum(axis=1, keepdims=True)


'''


def write(program: Program) -> str:
    """The source of a module with `predict`, `evaluate` and `unknown_labels`."""
    constants = Constants[Array](lambda role, number: f"{role.upper()}_{number}")
    statements = [f"    {step.out} = {_expression(step, constants.keep)}" for step in program.steps]
    head = HEAD.format(
        inputs={column.name: column.kind for column in program.columns},
        targets=program.targets,
        classes=program.classes,
        gap_words=program.gap_words,
        gap_codes={column.name: column.gap_codes for column in program.numbers if column.gap_codes},
        date_orders={column.name: column.date_order for column in program.numbers if column.date_order},
        zones={column.name: column.zone for column in program.numbers if column.zone},
        reads_offsets=[column.name for column in program.numbers if column.zone and column.reads_offsets],
        label_rows={text.name: text.rows for text in program.texts},
        unknown=UNKNOWN,
        decision=_decision(program),
        body="\n".join(statements),
    )
    definitions = [f"{name} = {literal(value)}\n" for name, value in constants.by_name.items()]
    return "".join([head, HELPERS, *definitions])


def _expression(step: Step, keep: Keep[Array]) -> str:
    match step:
        case Take(_, numbers, fill, center, scale):
            x = f"take(x[:, {keep('columns', numbers)}], {keep('fill', fill)})"
            return f"({x} - {keep('center', center)}) * {keep('scale', scale)}"
        case Gaps(_, numbers):
            return f"1.0 * np.isnan(x[:, {keep('columns', numbers)}])"
        case TableLookup(_, text, table):
            return f"{keep('table', table)}[found[{text}]]"
        case Clip(_, source, low, high):
            return f"np.clip({source}, {keep('low', low)}, {keep('high', high)})"
        case Squash(_, source, softness):
            return f"{source} / np.sqrt(1 + {keep('softness', softness)} * {source}**2)"
        case Rescale(_, source, scale, shift):
            return f"{source} * {keep('scale', scale)} + {keep('shift', shift)}"
        case Affine(_, source, weights, biases):
            return f"{source} @ {keep('weights', weights)} + {keep('biases', biases)}"
        case Apply(_, source, function):
            return FUNCTIONS[function].format(source)
        case Angle(_, sources):
            return f"np.arctan2({', '.join(sources)})"
        case Join(_, sources):
            return f"np.hstack([{', '.join(sources)}])"
        case Mix(_, sources, shares):
            return " + ".join(_term(source, share) for source, share in zip(sources, shares, strict=True))


def _term(source: str, share: float) -> str:
    return source if share == 1 else f"{share!r} * {source}"


def _decision(program: Program) -> str:
    """What `predict` makes of y."""
    if flag := program.flag:
        is_flagged = f"y[:, {flag.positive}] >= {flag.threshold!r}"
        return f"np.array(CLASSES)[np.where({is_flagged}, {flag.positive}, {flag.negative})]"
    if program.classes:
        return "np.array(CLASSES)[y.argmax(axis=1)]"
    if program.is_multilabel:
        return "(y > 0.5).astype(int)"
    if len(program.targets) == 1:
        return "y[:, 0]"
    return "y"


def literal(value: Array) -> str:
    if value.ndim == 1:
        return f"np.array({_row(value)})"
    rows = "".join(f"    {_row(row)},\n" for row in value)
    return f"np.array([\n{rows}])"


def _row(values: Array) -> str:
    numbers = wrapped(map(str, values), indent="     ")
    return f"[{numbers}]"
