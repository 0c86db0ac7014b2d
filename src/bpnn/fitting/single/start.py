"""The starting network, for a file, a folder and a race alike."""

from dataclasses import dataclass

import numpy as np

from bpnn.data.dataset import Dataset
from bpnn.data.frame import Matrix
from bpnn.data.schema import Schema
from bpnn.engine.network.network import Network
from bpnn.engine.training.history import History
from bpnn.engine.training.options import Options, make_options
from bpnn.engine.training.samples import Samples, check_targets
from bpnn.engine.training.searches import report_idle_search
from bpnn.fitting.inputs import numbers
from bpnn.fitting.inputs.encoding import count_features, encode_inputs
from bpnn.fitting.settings import Settings
from bpnn.fitting.single.solver_defaults import Defaults, choose_defaults, layer_sizes
from bpnn.fitting.target_scaling import admitting, default_loss, learn_targets
from bpnn.predictor.features import Features
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

LABEL_FOLDS = 5  # for the mean targets of labels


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

    scaled = numbers.unscaled(schema) if settings.scale is False else numbers.standardised(schema, raw, data.weights)
    folds = data.folds(LABEL_FOLDS, settings.random_state) if schema.categories and data.divisible(2) else []
    features, X = encode_inputs(schema, raw, scaled, Y=Y, folds=folds, dtype=dtype)
    hidden = defaults.hidden if settings.hidden is None else layer_sizes(settings.hidden)
    net = Network(
        (features.width, *hidden, targets.width),
        activation=defaults.activation if settings.activation is None else settings.activation,
        output_activation=targets.output,
        steepness=1.0 if settings.steepness is None else settings.steepness,
        init=settings.init or defaults.init,
        dtype=dtype,
        random_state=settings.random_state,
    )
    options = _options(data, settings, defaults)
    check_targets(Y, options.loss, targets.output)
    report_idle_search(net, options)
    return Start(
        schema, targets, features, net, raw, Samples.checked(net, X, Y, data.weights, gaps=True), defaults, options
    )


def resume_network(data: Dataset, settings: Settings, previous: Predictor) -> Start:
    """A copy of an earlier network, whose columns and scaling stay."""
    schema = previous.schema
    targets = admitting(previous.targets, data)
    (team,) = previous.teams
    defaults = choose_defaults(settings, count_features(schema), targets.width, len(data))
    net = team.networks[0].astype(defaults.dtype if settings.dtype is None else settings.dtype)
    raw = schema.raw(data.frame)
    Y = targets.encode(data.y, np.float64)
    options = _options(data, settings, defaults)
    check_targets(Y, options.loss, targets.output)
    samples = Samples.checked(net, team.features.of_all(raw, net.dtype), Y, data.weights, gaps=True)
    return Start(schema, targets, team.features, net, raw, samples, defaults, options)


def _options(data: Dataset, settings: Settings, defaults: Defaults) -> Options:
    fixed = {
        "solver": defaults.solver,
        "random_state": settings.random_state,
        "n_jobs": settings.n_jobs,
        "time_limit": settings.time_limit,
    }
    return make_options({"loss": default_loss(data), **defaults.training, **settings.training, **fixed})
