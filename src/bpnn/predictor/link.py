"""The target link: encoding, decoding and the limits of numeric targets, and the curves on which one may be learned."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from bpnn.arrays import Array

LEAST_RATIO = 10  # of the 95th percentile to the 5th
LARGEST_POWER = 700  # whose exponential is finite
LARGEST_RESIDUAL = 3  # standard deviations; one wild residual must not raise every prediction

OVERHANG = 0.01  # of the range, by which the curve passes each limit, so that values at a limit have a finite logit
END = 0.1  # of the range
LEAST_SHARE_AT_ENDS = 0.25  # of the rows; evenly spread values have 0.2

TURN = 2 * np.pi
ANGLE = "angle"  # as a choice of link
FARTHEST = 20  # standard deviations at which a value lies that its curve cannot give


class Anchor(NamedTuple):
    """Where a curve lies among a target's values: y = origin + span · function(v)."""

    origin: float
    span: float


class Curve(Protocol):
    @property
    def function(self) -> str:
        """By the name under which networks and exports know it."""

    def apply(self, v: Array) -> Array: ...

    def slope(self, v: Array) -> Array: ...

    def invert(self, share: Array) -> Array:
        """Finite even for values that the function cannot give."""

    def anchor(self, y: Array, low: float, high: float) -> Anchor | None:
        """For a target with these values and limits. None if the curve cannot hold them."""

    def looks_useful(self, y: Array) -> bool:
        """Whether it is worth a trial."""

    def shift_to_mean(self, residuals: Array) -> float:
        """What to add to v, given its held-out residuals, so that predictions are means and not medians."""


class Log:
    function = "exp"

    def apply(self, v: Array) -> Array:
        return np.exp(np.minimum(v, LARGEST_POWER))

    slope = apply

    def invert(self, share: Array) -> Array:
        return np.log(np.maximum(share, np.finfo(float).tiny))

    def anchor(self, y: Array, low: float, high: float) -> Anchor | None:
        return Anchor(origin=0.0, span=1.0) if not (y <= 0).any() else None

    def looks_useful(self, y: Array) -> bool:
        small, large = np.quantile(y, [0.05, 0.95])
        return bool(large > LEAST_RATIO * small)

    def shift_to_mean(self, residuals: Array) -> float:
        """The smearing estimate of Duan (1983)."""
        known = residuals[~np.isnan(residuals)]
        return float(np.log(np.mean(np.exp(np.minimum(known, LARGEST_RESIDUAL * known.std()))))) if len(known) else 0.0


class Logit:
    function = "logistic"

    def apply(self, v: Array) -> Array:
        return 0.5 + 0.5 * np.tanh(v / 2)

    def slope(self, v: Array) -> Array:
        return self.apply(v) * self.apply(-v)

    def invert(self, share: Array) -> Array:
        inside = np.clip(share, OVERHANG / 2, 1 - OVERHANG / 2)
        return np.log(inside / (1 - inside))

    def anchor(self, y: Array, low: float, high: float) -> Anchor | None:
        span = high - low
        if not np.isfinite(span):
            return None
        return Anchor(origin=low - OVERHANG * span, span=span * (1 + 2 * OVERHANG))

    def looks_useful(self, y: Array) -> bool:
        near = END * np.ptp(y)
        return bool(np.mean((y < y.min() + near) | (y > y.max() - near)) > LEAST_SHARE_AT_ENDS)

    def shift_to_mean(self, residuals: Array) -> float:
        return 0.0  # the gap between the two changes its sign half way up, so no one shift would close it


CURVES: dict[str, Curve] = {"log": Log(), "logit": Logit()}


class Bounds(NamedTuple):
    low: Array
    high: Array


@dataclass(frozen=True)
class Bend:
    """One target's curve, and where it is anchored."""

    target: int
    curve: str
    origin: float
    span: float
    shift: float = 0.0  # moves a prediction from the median to the mean, before the curve

    def apply(self, values: Array) -> Array:
        return self.origin + self.span * CURVES[self.curve].apply(values)

    def invert(self, y: Array) -> Array:
        return CURVES[self.curve].invert((y - self.origin) / self.span)


@dataclass
class Link:
    """An output is scaled and shifted, then follows its target's bend if there is one, and is held to its limits.

    Each array has an entry for each target.
    """

    center: Array
    scale: Array
    low: Array
    high: Array
    bends: list[Bend] = field(default_factory=list)
    among_data: Bounds | None = None  # narrower limits, for rows whose inputs all lie within their measured ranges
    angles: list[int] = field(default_factory=list)  # the targets whose outputs are radians, from −π to π

    @classmethod
    def linear(cls, center: Array, scale: Array) -> Self:
        """With no bend and no limit."""
        return cls(center, scale, low=np.full(len(center), -np.inf), high=np.full(len(center), np.inf))

    @classmethod
    def identity(cls, width: int) -> Self:
        return cls.linear(np.zeros(width), np.ones(width))

    @cached_property
    def has_limits(self) -> bool:
        return bool(np.isfinite([self.low, self.high]).any())

    @property
    def without_limits(self) -> "Link":
        return replace(Link.linear(self.center, self.scale), bends=self.bends)

    def straighten(self, y: Array) -> Array:
        """(rows, targets) in the user's units, on their curves' scales."""
        if not self.bends:
            return y
        straight = y.astype(np.float64)
        for bend in self.bends:
            straight[:, bend.target] = bend.invert(straight[:, bend.target])
        return straight

    def encode(self, y: Array) -> Array:
        """(rows, targets) in the user's units, as a network should give them."""
        outputs = (self.straighten(y) - self.center) / self.scale
        for bend in self.bends:
            outputs[:, bend.target] = outputs[:, bend.target].clip(-FARTHEST, FARTHEST)
        return outputs

    def decode(self, outputs: Array, *, shifted: bool = True) -> Array:
        """A network's outputs in the user's units."""
        values = outputs * self.scale + self.center
        for bend in self.bends:
            shift = bend.shift if shifted else 0.0
            values[:, bend.target] = bend.apply(values[:, bend.target] + shift)
        if self.has_limits:
            np.maximum(values, self.low, out=values)
            np.minimum(values, self.high, out=values)
        return values

    def nearest(self, outputs: Array, others: Array) -> Array:
        """The outputs, with each angle turned by whole circles to lie nearest to that of the `others`."""
        if not self.angles:
            return outputs
        turned = outputs.astype(np.float64)
        turned[:, self.angles] -= np.nan_to_num(np.round((outputs - others) / TURN) * TURN)[:, self.angles]
        return turned

    def unwrapped(self, y: Array, values: Array) -> tuple[Array, Array]:
        """True and predicted values, with each circle cut open opposite its mean, so that they compare as numbers."""
        if not self.angles:
            return y, values
        truth, predicted = ((part - self.center) / self.scale for part in (y, values))
        middle = np.arctan2(np.nansum(np.sin(truth), axis=0), np.nansum(np.cos(truth), axis=0))
        truth = self.nearest(truth, middle)
        return truth * self.scale + self.center, self.nearest(predicted, truth) * self.scale + self.center

    def slopes(self, outputs: Array) -> Array:
        """Of `decode`, where no limit holds it."""
        slopes = np.tile(self.scale, (len(outputs), 1))
        for bend in self.bends:
            straight = outputs[:, bend.target] * self.scale[bend.target] + self.center[bend.target]
            slopes[:, bend.target] *= bend.span * CURVES[bend.curve].slope(straight + bend.shift)
        return slopes

    def bounds(self, outputs: Array, half_width: Array) -> Bounds:
        """An interval in the user's units, which holds the prediction. A bend or a limit makes it lopsided.

        That of an angle may pass the ends of the circle, as 355 to 372 does.
        """
        if self.angles:
            half_width = half_width.copy()
            half_width[:, self.angles] = half_width[:, self.angles].clip(max=TURN / 2)
        low = self.decode(outputs - half_width, shifted=False)
        high = self.decode(outputs + half_width, shifted=False)
        if not self.bends:
            return Bounds(low, high)
        values = self.decode(outputs)
        return Bounds(np.minimum(low, values), np.maximum(high, values))

    def aimed_at_means(self, residuals: Array) -> Self:
        """With the shifts that these held-out residuals call for: encoded targets less outputs."""
        straight = residuals * self.scale
        bends = [replace(bend, shift=CURVES[bend.curve].shift_to_mean(straight[:, bend.target])) for bend in self.bends]
        return replace(self, bends=bends)

    @property
    def typical_step(self) -> Array:
        """How much each target changes, in the user's units, over one unit of its output near the centre."""
        below, above = self.without_limits.decode(np.outer([-0.5, 0.5], np.ones(len(self.scale))))
        return above - below


@dataclass
class Readout:
    """From what the networks learned to one output for each target, where those differ.

    They learn a curve's few main components, and an angle's cosine and sine.
    """

    # (learned + 1, targets + angles), biases last. An angle's cosine takes its place, and the sines follow.
    matrix: Array

    def __call__(self, learned: Array, angles: list[int]) -> Array:
        outputs, sines = self._mixed(learned, angles)
        outputs[:, angles] = np.arctan2(sines, outputs[:, angles])
        return outputs

    def _mixed(self, learned: Array, angles: list[int]) -> list[Array]:
        mixed = np.einsum("rl,lo->ro", learned, self.matrix[:-1]) + self.matrix[-1]
        return np.hsplit(mixed, [mixed.shape[1] - len(angles)])

    def gradient(self, learned: Array, by_input: Array, angles: list[int]) -> Array:
        """From that of what was learned. Both are (rows, outputs, inputs)."""
        outputs, sines = self._mixed(learned, angles)
        result, of_sines = np.split(self.matrix[:-1].T @ by_input, [outputs.shape[1]], axis=1)
        cos, sin = outputs[:, angles, None], sines[:, :, None]
        result[:, angles] = (cos * of_sines - sin * result[:, angles]) / (cos**2 + sin**2)
        return result
