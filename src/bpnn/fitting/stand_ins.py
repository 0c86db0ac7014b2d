"""Targets that are learned through others: an angle through its cosine and sine, and a curve through its components."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset, Limits
from bpnn.data.splits import sample_rows
from bpnn.data.structure.curves import is_curve
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.calibration import Fit, HeldOut, calibrated
from bpnn.fitting.rows import STRAIGHT, learn_targets
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.names import by_column
from bpnn.predictor.link import ANGLE, TURN, Bounds, Link, Readout
from bpnn.predictor.predictor import Predictor
from bpnn.threads import one_blas_thread

LOST_VARIANCE = 1e-6  # that a curve's components may leave out, if it has no noise
COMPONENT_ROWS = 2000
# On drawn frequency responses, no margin added up to 47% to the error. With fewer points a component, signal passed
# for noise, and no time was saved.
MARGIN = 2
POINTS_A_COMPONENT = 3


class Circle(NamedTuple):
    middle: float
    period: float

    @classmethod
    def of(cls, y: Array) -> Self:
        """In radians if no value is too large for those. It starts at 0, unless some value is negative."""
        period = TURN if np.nanmax(abs(y)) <= 1.01 * TURN else 360.0
        return cls(0.0 if np.nanmin(y) < 0 else period / 2, period)

    def radians(self, y: Array) -> Array:
        return (y - self.middle) * TURN / self.period


class StandIn(Protocol):
    """What is fitted in the targets' place, and the way back."""

    data: Dataset
    settings: Settings

    def way_back(self, learned: Link) -> tuple[Readout, Link]: ...

    def truth(self, held: HeldOut, readout: Readout) -> Array:
        """The targets of those rows, encoded."""


@dataclass
class Angles:
    data: Dataset
    settings: Settings
    circles: dict[int, Circle]  # by target

    @classmethod
    def of(cls, data: Dataset, settings: Settings, names: list[str]) -> Self:
        """A cosine takes its angle's place, and the sines come last."""
        if settings.is_monotone:
            raise BpnnError(Message("monotone.no_angle"))
        circles = {k: Circle.of(data.y[:, k]) for k, name in enumerate(data.names) if name in names}
        radians = np.column_stack([circle.radians(data.y[:, k]) for k, circle in circles.items()])
        y = np.hstack([data.y, np.sin(radians)])
        y[:, list(circles)] = np.cos(radians)
        sines = [f"sin({data.names[k]})" for k in circles]
        own_limits = data.limits or [Limits()] * len(data.names)
        limits = [Limits() if k in circles else own for k, own in enumerate(own_limits)]
        links = {**by_column(settings.link, data.names), **dict.fromkeys([*names, *sines], STRAIGHT)}
        stand_in = replace(data, y=y, names=data.names + sines, limits=limits + [Limits()] * len(sines))
        return cls(stand_in, replace(settings, link=links), circles)

    def way_back(self, learned: Link) -> tuple[Readout, Link]:
        angles, width = list(self.circles), len(learned.center)
        count = width - len(angles)
        is_circular = np.isin(np.arange(width), angles) | (np.arange(width) >= count)
        matrix = np.vstack([np.diag(np.where(is_circular, learned.scale, 1)), is_circular * learned.center])
        center, scale, low, high = np.array([learned.center, learned.scale, learned.low, learned.high])[:, :count]
        center[angles] = [circle.middle for circle in self.circles.values()]
        scale[angles] = [circle.period / TURN for circle in self.circles.values()]
        among_data = learned.among_data and Bounds(*(ends[:count] for ends in learned.among_data))
        return Readout(matrix), Link(center, scale, low, high, learned.bends, among_data, angles)

    def truth(self, held: HeldOut, readout: Readout) -> Array:
        angles = list(self.circles)
        Y = readout(np.nan_to_num(held.Y), angles)
        return np.where(np.isnan(held.Y[:, : Y.shape[1]]), np.nan, Y)


@dataclass
class Components:
    data: Dataset
    settings: Settings
    axes: Array  # (components, targets)
    link: Link
    Y: Array  # the curves, encoded

    @classmethod
    def of(cls, data: Dataset, settings: Settings) -> Self | None:
        """None if the points are too few for them."""
        link = learn_targets(data, settings).link
        Y = link.encode(data.y)
        with one_blas_thread():
            axes = _main_axes(Y[sample_rows(len(Y), COMPONENT_ROWS)])
            scores = Y @ axes.T
        count = len(axes)
        if POINTS_A_COMPONENT * count > Y.shape[1]:
            return None
        names = [f"component {number}" for number in range(1, count + 1)]
        stand_in = replace(data, y=scores, names=names, limits=[], has_one_unit=True)
        return cls(stand_in, replace(settings, link=STRAIGHT), axes, link, Y)

    def way_back(self, learned: Link) -> tuple[Readout, Link]:
        biases = np.einsum("c,ct->t", learned.center, self.axes)
        return Readout(np.vstack([learned.scale[:, None] * self.axes, biases])), self.link

    def truth(self, held: HeldOut, readout: Readout) -> Array:
        return self.Y[held.rows]


def _main_axes(Y: Array) -> Array:
    """The principal axes, well past where the rest is negligible or is noise, which is unlike its neighbours."""
    _, sizes, axes = np.linalg.svd(Y, full_matrices=False)
    # Of the rest, from each axis on: its sum of squares, and the sum of its neighbouring points' products.
    variation = np.cumsum((sizes**2)[::-1])[::-1]
    likeness = np.cumsum((sizes**2 * np.sum(axes[:, 1:] * axes[:, :-1], axis=1))[::-1])[::-1]
    is_spare = (likeness <= 0) | (variation <= LOST_VARIANCE * variation[0])
    return axes[: MARGIN * max(1, is_spare.argmax())] if is_spare.any() else axes


def stand_in_for(data: Dataset, settings: Settings) -> StandIn | None:
    if data.task != REGRESSION:
        return None
    if angles := [name for name, link in by_column(settings.link, data.names).items() if link == ANGLE]:
        return Angles.of(data, settings, angles)
    # Components mix the targets, which no direction or small formula would survive.
    is_free = not (settings.wants_one_network or settings.compact or settings.is_monotone)
    return Components.of(data, settings) if is_free and is_curve(data.y) and not np.isnan(data.y).any() else None


def for_real_targets(fit: Fit, stand_in: StandIn, data: Dataset, control: Control) -> Fit:
    """The fit to the stand-ins, with its readout. It is calibrated anew, on the targets themselves."""

    def read_out(predictor: Predictor) -> Predictor:
        readout, link = stand_in.way_back(predictor.targets.link)
        targets = replace(predictor.targets, names=data.names, link=link)
        return replace(predictor, targets=targets, readout=readout, intervals=None)

    predictor, held = read_out(fit.predictor), fit.held_out
    if held and predictor.readout:
        link = predictor.targets.link
        Y = stand_in.truth(held, predictor.readout)
        held = replace(held, Y=Y, outputs=link.nearest(predictor.readout(held.outputs, link.angles), Y))
        predictor = calibrated(predictor, held, stand_in.settings.random_state, control)
    return replace(fit, predictor=predictor, held_out=held, teacher=fit.teacher and read_out(fit.teacher))
