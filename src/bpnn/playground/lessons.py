"""The Learn view: networks that train on a toy set a frame at a time, and what there is to draw of them."""

import base64
from dataclasses import dataclass
from typing import Literal, TypedDict

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples, check_targets
from bpnn.engine.options import Options
from bpnn.engine.solvers import SOLVERS
from bpnn.engine.train import train_samples
from bpnn.errors import BpnnError, DivergenceError
from bpnn.messages import Message
from bpnn.names import Names

POINTS = 420

MOST_LAYERS = 4
MOST_UNITS = 12
OUTPUT_ACTIVATION = "tanh"  # since the targets run from −1 to 1
TRAINING_POINTS = 300  # the rest test
MOST_EPOCHS = 100_000  # since the page keeps every one for its curves
MOST_EPOCHS_A_FRAME = 100
RUNAWAY_WEIGHT = 1e12  # tanh bounds the error, so only the weights show that a rival has diverged
SPREAD = 2.5  # the plane, which is ±1 on the page, is this wide to a network
OUTPUT_PIXELS = 72  # across the output's map
UNIT_PIXELS = 32  # across a hidden unit's, which the page can enlarge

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
    noise: float
    hidden: list[int]
    activation: str
    steepness: float
    seed: int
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


class _Racer:
    """It trains an epoch at a time, so that its course does not depend on how the epochs fall into frames."""

    def __init__(self, net: Network, options: Options, samples: Samples) -> None:
        self._net = net
        self._options = options
        self._samples = samples
        self._epoch = 0
        self._state: State = "running"
        self._unsent = [self._score()]
        self._picture = _picture(net)

    def advance(self, epochs: int) -> Snapshot:
        """One that diverges keeps the last picture that could be drawn."""
        try:
            self._train(epochs)
        except BpnnError:  # the settings were checked at the start, so the numbers have run away
            self._state = "diverged"
        frame = Snapshot(state=self._state, scores=self._unsent, picture=self._picture)
        self._unsent = []
        return frame

    def _train(self, epochs: int) -> None:
        if self._state != "running":
            return
        for _ in range(epochs):
            self._train_one_epoch()
            if self._state != "running":
                break
        self._picture = _picture(self._net)

    def _train_one_epoch(self) -> None:
        history = train_samples(self._net, self._samples, None, self._options, Control())
        if abs(self._net.weights).max() > RUNAWAY_WEIGHT:
            raise DivergenceError(Message("training.diverged"))
        self._unsent.append(self._score())
        self._epoch += 1
        if history.stop_reason == "converged":
            self._state = "converged"
        elif self._epoch == MOST_EPOCHS:
            self._state = "exhausted"

    def _score(self) -> EpochScore:
        outputs = self._net.predict(self._samples.X, n_jobs=1)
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
        self._rivals = []
        for rival in settings.rivals:
            options = _options(rival, settings.seed)
            check_targets(samples.Y, options.loss, OUTPUT_ACTIVATION)
            self._rivals.append(_Racer(start.copy(), options, samples))

    def points(self) -> list[list[float]]:
        """Each one's two coordinates and its target. The training points come first."""
        return np.column_stack([self._points, self._y]).round(3).tolist()

    def advance(self, epochs: int) -> list[Snapshot]:
        """Trains each rival that is still running by the same number of epochs."""
        return [rival.advance(min(epochs, MOST_EPOCHS_A_FRAME)) for rival in self._rivals]


def _picture(net: Network) -> NetworkView:
    return NetworkView(
        surface=_encoded(net.predict(_pixels(OUTPUT_PIXELS), n_jobs=1)),
        units=_unit_maps(net),
        weights=[coefs.round(3).tolist() for coefs in net.coefs],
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
        max_iter=1,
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
