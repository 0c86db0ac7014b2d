"""The starting network, for a file, a folder and a race alike. What the user left out suits what they set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bpnn.data.dataset import Dataset
from bpnn.data.frame import Matrix
from bpnn.data.schema import Schema
from bpnn.engine.history import History
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.monotone import make_monotone
from bpnn.engine.network import Network, count_weights
from bpnn.engine.objective import Samples, check_targets
from bpnn.engine.options import Options, make_options
from bpnn.engine.searches import report_idle_search
from bpnn.engine.solvers import MATLAB_SOLVERS, SOLVERS, suits_second_order, wants_mini_batches
from bpnn.errors import BpnnError
from bpnn.fitting.directions import directions_of
from bpnn.fitting.features import count_features, encode_inputs, standardised, unscaled
from bpnn.fitting.rows import admitting, default_loss, learn_targets
from bpnn.fitting.settings import Hidden, Settings
from bpnn.messages import Message
from bpnn.predictor.features import Features
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

FEWEST_ROWS_FOR_BR = 10  # it takes fewer for pure noise, even the four of XOR
ROWS_TO_VALIDATE_BR = 100  # on noisy tables br alone still overfits, and from here on some rows can be spared

LABEL_FOLDS = 5  # for the mean targets of labels


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """A solver, and all that goes with it."""

    solver: str
    hidden: tuple[int, ...]
    activation: str
    init: str
    dtype: str
    validates: bool
    validation_fraction: float
    training: Mapping[str, Any]  # fields of `Options`
    penalty_without_validation: float = 0.01  # for rows too few to stop on, where nothing else prevents overfitting

    def validation_share(self, settings: Settings) -> float:
        """The share of the training rows to stop on. Naming one turns early stopping on, unless it is turned off."""
        if settings.early_stopping is False:
            return 0.0
        if settings.validation_fraction is not None:
            return settings.validation_fraction
        return self.validation_fraction if settings.early_stopping or self.validates else 0.0


# Who names one of scikit-learn's solvers expects its defaults, and likewise for MATLAB's.
SCIKIT = Defaults(
    solver="adam",
    hidden=(100,),
    activation="relu",
    init="glorot",
    dtype="float32",
    validates=False,
    validation_fraction=0.1,
    training={"alpha": 1e-4, "max_iter": 200, "batch_size": 200, "tol": 1e-4, "patience": 11},
)
MATLAB = Defaults(
    solver="lm",
    hidden=(10,),
    activation="tanh",
    init="nguyen_widrow",
    dtype="float64",
    validates=True,
    validation_fraction=0.15,
    training={"max_iter": 1000, "patience": 6},
    penalty_without_validation=0.0,
)
# Our own names take MATLAB's network, but add a slight penalty.
MARQUARDT = replace(MATLAB, training={"alpha": 1e-4}, penalty_without_validation=SCIKIT.penalty_without_validation)
BAYESIAN = replace(MARQUARDT, solver="br", validates=False, training={"max_iter": 300, "patience": 30})
SMALL_BATCHES = replace(MARQUARDT, init="glorot", training={"alpha": 1e-4, "batch_size": 32, "patience": 30})
FIRST_ORDER = replace(MARQUARDT, training={"alpha": 1e-4, "patience": 30})  # their epochs are far smaller than lm's
BY_SOLVER = {
    "adam": SCIKIT,
    "muon": SCIKIT,
    "sgd": SCIKIT,
    "lbfgs": replace(SCIKIT, dtype="float64", training={"alpha": 1e-4, "max_iter": 200, "patience": 20}),
    "gd": SMALL_BATCHES,
    "momentum": SMALL_BATCHES,
    "br": BAYESIAN,
    "lm": MARQUARDT,
    **dict.fromkeys(MATLAB_SOLVERS, MATLAB),
    "trainbr": replace(MATLAB, validates=False),
}


def layer_sizes(hidden: Hidden) -> tuple[int, ...]:
    return tuple(hidden) if np.ndim(hidden) else (hidden,)  # type: ignore[arg-type, return-value]


def choose_defaults(settings: Settings, inputs: int, outputs: int, rows: int) -> Defaults:
    """Those of the named solver. With none, the options given and the size of the job choose one."""
    if settings.solver:
        return _of_solver(settings.solver)
    if "mu" in settings.training:
        return BAYESIAN
    counts_epochs = "max_iter" in settings.training  # whoever does expects them all to run, on every row
    if settings.hidden is not None and not wants_mini_batches(settings.training):
        sizes = (inputs, *layer_sizes(settings.hidden), outputs)
        if suits_second_order(count_weights(sizes), rows * outputs):
            if rows < FEWEST_ROWS_FOR_BR:
                return replace(MARQUARDT, validates=False)
            return replace(BAYESIAN, validates=rows >= ROWS_TO_VALIDATE_BR and not counts_epochs)
    training = {
        "alpha": 1e-4,
        "batch_size": int(np.clip(2 ** round(np.log2(rows) / 2 + 0.5), 16, 256)),  # a power of two near √(2 rows)
        "learning_rate": 0.003,
        "patience": int(np.clip(1e6 // rows, 5, 40)),
        "max_iter": int(np.clip(3e7 // rows, 30, 1000)),
        "tol": 0 if counts_epochs else 1e-6,
    }
    return replace(SCIKIT, validates=not counts_epochs, training=training)


def _of_solver(name: str) -> Defaults:
    solver = SOLVERS.resolve(name)
    return replace(BY_SOLVER.get(solver, FIRST_ORDER), solver=solver)


@dataclass
class Start:
    """A network that is ready to train, with its rows and all that surrounds it."""

    schema: Schema
    targets: Targets
    features: Features
    net: Network
    raw: Matrix
    samples: Samples
    defaults: Defaults
    options: Options

    def predictor(self, history: History | None = None) -> Predictor:
        """Of the network as it now stands. It is float64, so that a hand calculation gives the same numbers."""
        return Predictor.of_network(self.schema, self.targets, self.features, self.net.astype(np.float64), history)


def start_network(data: Dataset, settings: Settings, defaults: Defaults | None = None) -> Start:
    """A new network. What the settings leave open comes from the `defaults`, or else from those that suit them."""
    schema = Schema.learn(data.frame, settings.categorical)
    targets = learn_targets(data, settings)
    defaults = defaults or choose_defaults(settings, count_features(schema), targets.width, len(data))
    dtype = defaults.dtype if settings.dtype is None else settings.dtype
    raw = schema.raw(data.frame)
    Y = targets.encode(data.y, np.float64)

    scaled = unscaled(schema) if settings.scale is False else standardised(schema, raw, data.weights)
    folds = data.folds(LABEL_FOLDS, settings.random_state) if schema.categories and data.divisible(2) else []
    features, X = encode_inputs(schema, raw, scaled, Y=Y, folds=folds, dtype=dtype)
    hidden = defaults.hidden if settings.hidden is None else layer_sizes(settings.hidden)
    if settings.listed_output and ACTIVATIONS.resolve(settings.listed_output) != targets.output:
        raise BpnnError(Message("setting.other_output", listed=settings.listed_output, needed=targets.output))
    net = Network(
        (features.width, *hidden, targets.width),
        activation=defaults.activation if settings.activation is None else settings.activation,
        output_activation=targets.output,
        steepness=1.0 if settings.steepness is None else settings.steepness,
        init=settings.init or defaults.init,
        dtype=dtype,
        random_state=settings.random_state,
    )
    make_monotone(net, features.directions(directions_of(schema, targets, settings)))
    options = _options(data, settings, defaults)
    check_targets(Y, options.loss, targets.output)
    report_idle_search(net, options)
    return Start(
        schema, targets, features, net, raw, Samples.checked(net, X, Y, data.weights, gaps=True), defaults, options
    )


def resume_network(data: Dataset, settings: Settings, previous: Predictor) -> Start:
    """A copy of an earlier network, whose columns and scaling stay."""
    if previous.readout:
        raise BpnnError(Message("setting.angle_in_steps"))
    schema = previous.schema
    targets = admitting(previous.targets, data)
    (learner,) = previous.learners
    defaults = choose_defaults(settings, count_features(schema), targets.width, len(data))
    net = learner.networks[0].astype(defaults.dtype if settings.dtype is None else settings.dtype)
    make_monotone(net, learner.features.directions(directions_of(schema, targets, settings)))
    raw = schema.raw(data.frame)
    Y = targets.encode(data.y, np.float64)
    options = _options(data, settings, defaults)
    check_targets(Y, options.loss, targets.output)
    samples = Samples.checked(net, learner.features.of_all(raw, net.dtype), Y, data.weights, gaps=True)
    return Start(schema, targets, learner.features, net, raw, samples, defaults, options)


def _options(data: Dataset, settings: Settings, defaults: Defaults) -> Options:
    fixed = {
        "solver": defaults.solver,
        "random_state": settings.random_state,
        "n_jobs": settings.n_jobs,
        "time_limit": settings.time_limit,
    }
    return make_options({"loss": default_loss(data), **defaults.training, **settings.training, **fixed})
