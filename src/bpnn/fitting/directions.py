"""The inputs with which a user says that the target only rises, or only falls; and whether the data agree."""

from collections.abc import Mapping

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import MULTILABEL, REGRESSION, Dataset
from bpnn.data.frame import dense, label
from bpnn.data.schema import Schema, positions
from bpnn.data.splits import sample_rows
from bpnn.data.structure.trial import MOST_ROWS, ranks
from bpnn.errors import BpnnError
from bpnn.fitting.scores import ideal_values
from bpnn.fitting.settings import Settings
from bpnn.messages import Message, listed
from bpnn.names import by_column, loosely
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

BANDS = 5  # of an input's values
PLAINLY = 4  # standard errors. Ten pairs of bands are compared for each input and target
NOTICEABLE = 0.1  # of the target's standard deviation


def directions_of(schema: Schema, targets: Targets, settings: Settings) -> Array:
    """For each column, 1 if the networks' outputs must rise with it, −1 if they must fall, and else 0."""
    directions = np.zeros(len(schema.columns))
    if not settings.is_monotone:
        return directions
    rising, falling = (_named(choice, schema) for choice in (settings.increasing, settings.decreasing))
    if targets.classes and loosely(label(settings.positive)) == loosely(targets.value_names[0]):
        rising, falling = falling, rising  # the one output is the second class's probability
    signs = _scikit_signs(settings, schema)
    rising |= set(np.flatnonzero(signs > 0))
    falling |= set(np.flatnonzero(signs < 0))
    if (rising or falling) and (len(targets.classes) > 2 or targets.task == MULTILABEL):
        raise BpnnError(Message("monotone.many_classes"))
    for index in rising | falling:
        if index in rising & falling:
            raise BpnnError(Message("monotone.both_ways", name=schema.names[index]))
        if schema.columns[index].kind != "number":
            raise BpnnError(Message("monotone.no_number", name=schema.names[index]))
        directions[index] = 1 if index in rising else -1
    return directions


def _named(choice: object, schema: Schema) -> set[int]:
    return positions(choice, schema.names) if np.size(choice) else set()  # type: ignore[arg-type]


def _scikit_signs(settings: Settings, schema: Schema) -> Array:
    given = settings.monotonic_cst
    if isinstance(given, Mapping):
        by_name = by_column(given, schema.names)
        given = [by_name.get(name, 0) for name in schema.names]
    signs = np.zeros(len(schema.names)) if given is None else np.asarray(given)
    if signs.shape != (len(schema.names),) or not np.isin(signs, (-1, 0, 1)).all():
        raise BpnnError(Message("monotone.bad_signs", count=len(schema.names)))
    return signs


def notes_on_directions(predictor: Predictor, data: Dataset, settings: Settings) -> list[Message]:
    """Where the data go the other way, the model can only stay level, and its residuals go that way."""
    if not settings.is_monotone:
        return []
    targets = predictor.targets
    directions = directions_of(predictor.schema, targets, settings)
    rows = data.take(sample_rows(len(data), MOST_ROWS))
    raw = dense(predictor.schema.raw(rows.frame))
    truth = ideal_values(targets, rows.y)
    residuals = (truth - predictor.values(raw)) / np.maximum(np.nanstd(truth, axis=0), 1e-300)
    outputs = range(len(targets.names)) if targets.task == REGRESSION else [1]
    notes = []
    for index in np.flatnonzero(directions):
        bands = ((ranks(raw[:, [index]])[:, 0] + 0.5) * BANDS).astype(int)
        for k in outputs:
            is_known = ~np.isnan(raw[:, index] + residuals[:, k])
            if _falls(directions[index] * residuals[is_known, k], bands[is_known]):
                key = "monotone.falls" if directions[index] > 0 else "monotone.rises"
                notes.append(Message(key, name=predictor.schema.names[index], target=_subject(targets, k)))
    return notes


def describe_directions(predictor: Predictor, settings: Settings) -> list[Message]:
    directions = directions_of(predictor.schema, predictor.targets, settings)
    targets = predictor.targets
    subject = _subject(targets, 1) if targets.classes else listed(targets.names)
    by_key = {"monotone.never_falls": directions > 0, "monotone.never_rises": directions < 0}
    names = np.array(predictor.schema.names)
    return [Message(key, target=subject, names=listed(names[marks])) for key, marks in by_key.items() if marks.any()]


def _subject(targets: Targets, output: int) -> Message | str:
    name = targets.value_names[output]
    return Message("main_inputs.chance", name=name) if targets.classes else name


def _falls(residuals: Array, bands: Array) -> bool:
    """Whether the mean of any band lies plainly below that of an earlier one."""
    groups = [residuals[bands == band] for band in np.unique(bands)]
    means = np.array([group.mean() for group in groups])
    scatter = sum(group.var() * len(group) for group in groups) / max(1, len(residuals) - len(groups))
    variances = scatter / np.array([len(group) for group in groups])
    falls = np.triu(means[:, None] - means, 1)
    return bool((falls > np.maximum(NOTICEABLE, PLAINLY * np.sqrt(variances[:, None] + variances))).any())
