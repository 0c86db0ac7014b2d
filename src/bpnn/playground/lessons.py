"""The Learn view: networks that train on a toy set a frame at a time, and what there is to draw of them."""

import base64
from dataclasses import dataclass, replace
from typing import Annotated, Literal, TypedDict

import numpy as np
from msgspec import Meta

from bpnn.arrays import Array
from bpnn.engine.control import Control, Stopped
from bpnn.engine.network import Network
from bpnn.engine.objective import LocalSource, Samples, check_targets
from bpnn.engine.options import Options
from bpnn.engine.solvers import SOLVERS
from bpnn.engine.solvers.matlab import Trainlm
from bpnn.engine.train import Run
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import Names
from bpnn.threads import ThreadPool

POINTS = 420

MOST_LAYERS = 4
MOST_UNITS = 12
OUTPUT_ACTIVATION = "tanh"  # since the targets run from −1 to 1
TRAINING_POINTS = 300  # the rest test
MOST_EPOCHS = 100_000  # since the page keeps every one for its curves
MOST_EPOCHS_A_FRAME = 100
SPREAD = 2.5  # the plane, which is ±1 on the page, is this wide to a network
OUTPUT_PIXELS = 96  # across the output's map
UNIT_PIXELS = 32  # across a hidden unit's, which the page can enlarge

# An epoch that shrinks the output's mean slope to this share has overshot. Of 1,008 runs of 150 epochs, this or an
# overflow stopped all 144 at a rate of 1,000, none at 0.3 or less, and none that would have reached the goal.
SLOPE_COLLAPSE = 1e-6

State = Literal["running", "converged", "diverged", "exhausted"]


def _xor(rng: np.random.Generator) -> tuple[Array, Array]:
    distances = rng.uniform(0.06, 0.95, (POINTS, 2))  # clear of the axes, where the classes meet
    signs = rng.choice([-1, 1], (POINTS, 2))
    X = distances * signs
    return X, np.sign(X.prod(axis=1))


def _circle(rng: np.random.Generator) -> tuple[Array, Array]:
    y = rng.choice([-1.0, 1.0], POINTS)
    in_disc = 0.45 * rng.random(POINTS) ** 0.5  # the root spreads them evenly over its area
    in_ring = rng.uniform(0.62, 0.92, POINTS)
    angle = rng.uniform(0, 2 * np.pi, POINTS)
    return _from_polar(np.where(y > 0, in_disc, in_ring), angle), y


def _spirals(rng: np.random.Generator) -> tuple[Array, Array]:
    y = rng.choice([-1.0, 1.0], POINTS)
    along = rng.uniform(0.005, 1, POINTS) ** 0.7  # more points for the outer turns, which are longer
    radius = 0.92 * along * y  # a negative one lands on the opposite arm
    return _from_polar(radius, 3.5 * np.pi * along), y


def _surface(rng: np.random.Generator) -> tuple[Array, Array]:
    X = rng.uniform(-0.95, 0.95, (POINTS, 2))
    return X, 0.9 * np.sin(3.5 * X[:, 0]) * np.cos(2.5 * X[:, 1])


def _from_polar(radius: Array, angle: Array) -> Array:
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


SETS = Names("data_set", {"xor": _xor, "circle": _circle, "spirals": _spirals, "surface": _surface})


def thumbnail(name: str) -> list[list[float]]:
    """Points without noise, each as its two coordinates and its target."""
    X, y = SETS[name](np.random.default_rng(0))
    return np.column_stack([X, y]).round(2).tolist()


@dataclass(frozen=True)
class RivalSettings:
    """How one rival trains."""

    solver: str
    loss: str
    rate: float | None  # for a solver that has none
    penalty: float
    batch: int  # 0 for all points


@dataclass(frozen=True)
class LessonSettings:
    """The page's form: the data and the network that the rivals share, and the rivals."""

    data: str
    noise: Annotated[float, Meta(ge=0)]
    hidden: list[int]
    activation: str
    steepness: float
    seed: Annotated[int, Meta(ge=0)]
    rivals: list[RivalSettings]

    def check_size(self) -> None:
        """Refuses what the page has no room to draw."""
        too_deep = len(self.hidden) > MOST_LAYERS
        too_wide = any(units > MOST_UNITS for units in self.hidden)
        if too_deep or too_wide or len(self.rivals) not in (1, 2):
            raise BpnnError(Message("play.lesson_too_large", layers=MOST_LAYERS, units=MOST_UNITS))


class EpochScore(TypedDict):
    """After one epoch. An error is the mean of half the squared residual, whichever loss is trained on."""

    train: float
    test: float
    right: float  # the share of the test points whose sign it has right


class NetworkView(TypedDict):
    """A network as the page draws it. A map is a square picture of the plane, from `_encoded`."""

    surface: str  # the output's map
    units: list[list[str]]  # the inputs' and hidden units' maps, by layer
    weights: list[list[list[float]]]  # by layer, source and unit


class Snapshot(TypedDict):
    """What has become of one rival since its last frame."""

    state: State
    scores: list[EpochScore]  # of each epoch; the first frame begins with epoch 0
    picture: NetworkView


class Rival:
    """One run of the engine, taken an epoch at a time. Its picture is always of the last epoch that has a score."""

    def __init__(self, start: Network, options: Options, samples: Samples) -> None:
        control = Control()
        source = LocalSource(start.shape, samples, options, ThreadPool(1), control)
        # A run with a callback pauses after each epoch, with that epoch's weights in its network.
        self._run = Run(start.copy(), source, None, options, control, callback=lambda _: self._record_epoch())
        self._samples = samples
        self._state: State = "running"
        self._scored = start.copy()
        outputs = start.predict(samples.X, n_jobs=1)
        self._slope = _mean_slope(outputs)
        self._unsent = [self._score(outputs)]

    def set_rate(self, rate: float) -> None:
        """From the next epoch on. The solver keeps the rest of its state, such as its momentum."""
        self._run.solver.rate = replace(self._run.options, learning_rate=rate).learning_rate  # which checks it

    def advance(self, epochs: int) -> Snapshot:
        """Trains by so many epochs, unless it stops sooner."""
        with np.errstate(all="ignore"):
            self._train_until(self._run.history.n_iter + epochs)
            frame = Snapshot(state=self._state, scores=self._unsent, picture=_picture(self._scored))
        self._unsent = []
        return frame

    def _train_until(self, epoch: int) -> None:
        try:
            while self._state == "running" and self._run.history.n_iter < epoch:
                self._run.advance()
        except Stopped as stop:
            self._state = "exhausted" if stop.args[0] == "max_iter" else "converged"
        except (BpnnError, ArithmeticError):  # the settings were checked at the start, so the numbers have run away
            self._state = "diverged"

    def _record_epoch(self) -> None:
        """tanh bounds the error, so too long a step does not blow it up: it leaves the output saturated and wrong."""
        outputs = self._run.net.predict(self._samples.X, n_jobs=1)
        self._unsent.append(self._score(outputs))
        self._scored.weights[:] = self._run.net.weights
        slope = _mean_slope(outputs)
        has_wrong_points = (outputs * self._samples.Y < 0)[:TRAINING_POINTS].any()
        if slope < SLOPE_COLLAPSE * self._slope and has_wrong_points:
            self._state = "diverged"
        self._slope = slope

    def _score(self, outputs: Array) -> EpochScore:
        errors = 0.5 * np.square(outputs - self._samples.Y)
        right = outputs * self._samples.Y > 0
        return EpochScore(
            train=errors[:TRAINING_POINTS].mean(),
            test=errors[TRAINING_POINTS:].mean(),
            right=right[TRAINING_POINTS:].mean(),
        )


class Lesson:
    """Up to two rivals on the same points, from the same starting weights."""

    def __init__(self, settings: LessonSettings) -> None:
        settings.check_size()
        rng = np.random.default_rng(settings.seed)
        points, self._y = SETS[settings.data](rng)
        self._points = points + rng.normal(0, settings.noise / 2, points.shape)
        sizes = (2, *settings.hidden, 1)
        start = Network(sizes, settings.activation, OUTPUT_ACTIVATION, settings.steepness, random_state=settings.seed)
        samples = Samples.checked(start, SPREAD * self._points, self._y).only(np.arange(TRAINING_POINTS))
        self.rivals = []
        for rival in settings.rivals:
            options = _options(rival, settings.seed)
            check_targets(samples.Y, options.loss, OUTPUT_ACTIVATION)
            self.rivals.append(Rival(start, options, samples))

    def points(self) -> list[list[float]]:
        """Each one's two coordinates and its target. The training points come first."""
        return np.column_stack([self._points, self._y]).round(3).tolist()

    def advance(self, epochs: int) -> list[Snapshot]:
        """Trains each rival that is still running by the same number of epochs."""
        return [rival.advance(min(epochs, MOST_EPOCHS_A_FRAME)) for rival in self.rivals]


def _mean_slope(outputs: Array) -> float:
    """Of the output's tanh, over the training points."""
    return float(np.mean(1 - np.square(outputs[:TRAINING_POINTS])))


def _picture(net: Network) -> NetworkView:
    return NetworkView(
        surface=_encoded(net.predict(_pixels(OUTPUT_PIXELS), n_jobs=1)),
        units=_unit_maps(net),
        weights=[coefs.tolist() for coefs in net.coefs],
    )


def _options(rival: RivalSettings, seed: int) -> Options:
    return Options(
        solver=SOLVERS.resolve(rival.solver),
        loss=rival.loss,
        alpha=rival.penalty,
        learning_rate=rival.rate,
        batch_size=rival.batch or None,
        random_state=seed,
        n_jobs=1,
        max_iter=MOST_EPOCHS,
        min_grad=Trainlm.default_min_grad,  # or a perfect fit would be polished for thousands of epochs
    )


def _unit_maps(net: Network) -> list[list[str]]:
    """Each input's and hidden unit's output over the plane."""
    pixels = _pixels(UNIT_PIXELS)
    layers = [pixels / SPREAD]
    for depth in range(1, len(net.sizes) - 1):
        outputs = _first_layers(net, depth).predict(pixels, n_jobs=1)
        peaks = abs(outputs).max(axis=0)
        layers.append(outputs / np.maximum(1, peaks))  # an unbounded unit is scaled down to fit the colours
    return [list(map(_encoded, layer.T)) for layer in layers]


def _first_layers(net: Network, depth: int) -> Network:
    """The network, cut off after so many layers."""
    *hidden, last = net.activations[:depth]
    part = Network(net.sizes[: depth + 1], hidden, last, net.steepness[:depth], random_state=0)
    part.weights[:] = net.weights[: part.weights.size]
    return part


def _pixels(across: int) -> Array:
    """The centres of a square picture's pixels, as inputs, row by row from the top."""
    centres = (np.arange(across) + 0.5) * 2 / across - 1
    x, y = np.meshgrid(centres, -centres)
    return SPREAD * np.column_stack([x.ravel(), y.ravel()])


def _encoded(values: Array) -> str:
    """Values from −1 to 1 as signed bytes, in base 64."""
    levels = (127 * values.clip(-1, 1)).astype(np.int8)
    return base64.b64encode(levels.tobytes()).decode()
