"""Training rows in the terms that every way of fitting starts from, with the classes or the link of their targets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bpnn.arrays import Array, column_means
from bpnn.data.dataset import CLASSIFICATION, MULTILABEL, REGRESSION, Dataset, Limits
from bpnn.data.frame import Matrix
from bpnn.data.schema import Schema
from bpnn.data.splits import Split, folds_among
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.kernels.losses import LOSSES
from bpnn.errors import BpnnError
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.names import by_column, unknown
from bpnn.predictor.link import ANGLE, CURVES, Bend, Bounds, Link
from bpnn.predictor.targets import Targets

STRAIGHT = "identity"  # the link with no curve
REACH = 0.9  # of a bounded output's range that the targets fill, so that it need not saturate


@dataclass(kw_only=True)
class Rows:
    schema: Schema
    targets: Targets
    raw: Matrix
    Y: Array  # encoded, and NaN where a target was not measured
    weights: Array | None
    folds: list[Split]
    are_independent: bool  # whether any one row may be held out alone, or only the folds
    is_design: bool = False

    def __len__(self) -> int:
        return len(self.Y)

    def of_targets(self, rows: Array, targets: Array) -> "Rows":
        """Some targets, on the rows where they were measured."""
        return Rows(
            schema=self.schema,
            targets=self.targets,
            raw=self.raw[rows],
            Y=self.Y[np.ix_(rows, targets)],
            weights=None if self.weights is None else self.weights[rows],
            folds=folds_among(self.folds, rows),
            are_independent=self.are_independent,
        )

    @property
    def is_regression(self) -> bool:
        return self.targets.task == REGRESSION

    @cached_property
    def relative_weights(self) -> Array:
        """With a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    @cached_property
    def is_judged(self) -> Array:
        """Marks the rows that some fold holds out. A user's folds may leave others, which have no held-out output."""
        if self.are_independent:
            return np.ones(len(self), bool)
        return np.isin(np.arange(len(self)), np.concatenate([fold.held for fold in self.folds]))

    @property
    def judging_weights(self) -> Array:
        """What each row's held-out output counts for."""
        return self.relative_weights * self.is_judged

    def pool(self, outputs: list[Array], folds: list[Split] | None = None) -> Array:
        """From the outputs for each fold's held-out rows, each row's mean. Folds that are not given add nothing."""
        total = np.zeros((len(self), *outputs[0].shape[1:]), outputs[0].dtype)
        counts = np.zeros(len(self))
        for fold, part in zip(folds or self.folds, outputs, strict=False):
            total[fold.held] += part
            counts[fold.held] += 1
        return np.divide(total.T, np.maximum(counts, 1), out=total.T).T


def learn_targets(data: Dataset, settings: Settings) -> Targets:
    if data.task != REGRESSION and settings.output_activation:
        raise BpnnError(Message("setting.output_for_classes"))
    if data.task != REGRESSION and not (settings.link is None and settings.limits is None):
        raise BpnnError(Message("setting.link_for_classes"))
    if data.task == CLASSIFICATION:
        return Targets.of_classes(np.unique(data.y) if data.classes is None else data.classes, data.names[0])
    if data.task == MULTILABEL:
        return Targets(MULTILABEL, data.names, "logistic", Link.identity(len(data.names)))
    output = _output_activation(settings)
    return Targets(REGRESSION, data.names, output, _link(data, settings, output))


def _link(data: Dataset, settings: Settings, output: str) -> Link:
    limits = data.limits or [Limits()] * len(data.names)
    if settings.is_monotone:  # a limit that ended with the data would let a prediction drop there
        limits = [Limits(own.among_data, own.among_data) for own in limits]
    low, high = np.array([own.always for own in limits]).T.copy()
    link = replace(Link.identity(len(data.names)), low=low, high=high, bends=_bends(data, settings.link, limits))
    if any(own.among_data != own.always for own in limits):
        link.among_data = Bounds(*np.array([own.among_data for own in limits]).T.copy())
    if settings.scale is False:
        return link
    scaling = _scaling(link.straighten(data.y), data.weights, output)
    scale = np.full_like(scaling.scale, scaling.scale.max()) if data.has_one_unit else scaling.scale
    return replace(link, center=scaling.center, scale=scale)


def _bends(data: Dataset, choice: str | Mapping[str, str] | None, limits: list[Limits]) -> list[Bend]:
    bends = []
    for name, curve in by_column(choice, data.names).items():
        index = data.names.index(name)
        if curve == STRAIGHT:
            continue
        if curve == ANGLE:
            raise BpnnError(Message("setting.angle_in_steps"))
        if curve not in CURVES:
            raise unknown("link", curve, [STRAIGHT, *CURVES, ANGLE])
        anchor = CURVES[curve].anchor(data.y[:, index], *limits[index].among_data)
        if anchor is None:
            raise BpnnError(Message("setting.unfit_link", link=curve, name=name))
        bends.append(Bend(index, curve, *anchor))
    return bends


def admitting(targets: Targets, data: Dataset) -> Targets:
    """Earlier targets, without any limit that these rows pass."""
    if targets.task != REGRESSION:
        return targets
    link = targets.link
    always = _passed(Bounds(link.low, link.high), data.y)
    among_data = _passed(link.among_data, data.y) if link.among_data else None
    low, high = among_data or always
    for bend in link.bends:
        if CURVES[bend.curve].anchor(data.y[:, bend.target], low[bend.target], high[bend.target]) is None:
            raise BpnnError(Message("setting.unfit_link", link=bend.curve, name=targets.names[bend.target]))
    return replace(targets, link=replace(link, low=always.low, high=always.high, among_data=among_data))


def _passed(limits: Bounds, y: Array) -> Bounds:
    low, high = limits
    return Bounds(np.where((y < low).any(axis=0), -np.inf, low), np.where((y > high).any(axis=0), np.inf, high))


def default_loss(data: Dataset) -> str:
    return "squared" if data.task == REGRESSION else "entropy"


def _output_activation(settings: Settings) -> str:
    """By default the first that the loss allows."""
    if named := settings.output_activation or settings.listed_output:
        return ACTIVATIONS.resolve(named)
    allowed = LOSSES[settings.loss or "squared"].ranges
    return next(iter(allowed)) if allowed else "identity"


def _scaling(y: Array, weights: Array | None, output: str) -> Link:
    lowest, highest = np.nan_to_num([np.fmin.reduce(y), np.fmax.reduce(y)])
    middle = (lowest + highest) / 2
    half_range = (highest - lowest) / 2 / REACH
    match output:
        case "tanh":
            center = middle
            scale = half_range
        case "logistic" | "satlin" | "radbas":
            center = middle - half_range
            scale = 2 * half_range
        case "exp" | "relu":
            center = np.zeros_like(middle)
            scale = column_means(abs(y), weights)
        case "softmax":
            return Link.identity(y.shape[1])
        case _:
            center = column_means(y, weights)
            deviation = np.sqrt(column_means((y - center) ** 2, weights))
            scale = np.where(half_range > 0, deviation, 0)  # rounding gives even a constant some deviation
    return Link.linear(center, np.where(scale > 0, scale, 1.0))
