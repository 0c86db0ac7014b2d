"""An estimator's fitted side: its model, and the attributes that describe that.

scikit-learn's users edit `coefs_` and `intercepts_` in place, and set them even before a fit.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.utils.validation import check_is_fitted

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.schema import LARGEST, Column, Schema
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.estimators.parameters import Parameters
from bpnn.files import PathLike
from bpnn.fitting.features import unscaled
from bpnn.fitting.settings import Settings
from bpnn.fitting.start import SCIKIT, start_network
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.predictor.features import Features, Numbers
from bpnn.predictor.fitted_model import Origin
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.raw_weights import set_raw_weights
from bpnn.predictor.targets import Targets

if TYPE_CHECKING:
    from bpnn.report.page import Page
    from bpnn.studies.explain.importance import Importance
    from bpnn.studies.explain.shapley import Explanation
    from bpnn.studies.optimum.optimum import Optimum
    from bpnn.studies.optimum.suggest import Suggestions

WEIGHTS = ("coefs_", "intercepts_")
Layers = Sequence[ArrayLike]


class LentWeights:
    """The lists that the user holds. The model's own weights are for scaled values, so these cannot be views."""

    def __init__(self, model: Model, dtype: DTypeLike) -> None:
        self.dtype = dtype
        self.lists: dict[str, list[Array]] = {name: [] for name in WEIGHTS}
        for name in WEIGHTS:
            self.read(model, name)

    def read(self, model: Model, name: str) -> None:
        """Makes one of the lists anew."""
        self.lists[name] = [layer.astype(self.dtype) for layer in getattr(model, name.removesuffix("_"))]
        self._last_seen = self._copies()

    def _copies(self) -> list[Array]:
        return [np.array(layer) for name in WEIGHTS for layer in self.lists[name]]

    def write_back(self, model: Model) -> bool:
        """Gives the model the lists' weights if they have been edited, and returns whether they had."""
        layers = [*self.lists["coefs_"], *self.lists["intercepts_"]]
        if len(layers) == len(self._last_seen) and all(map(np.array_equal, layers, self._last_seen)):
            return False
        model.set_weights(self.lists["coefs_"], self.lists["intercepts_"])
        self._last_seen = self._copies()
        return True


def hidden_sizes(coefs: Layers | None, intercepts: Layers | None) -> tuple[int, ...]:
    """Those of a network with these weights, of which either may be missing."""
    layers = intercepts if coefs is None else coefs
    assert layers is not None
    return tuple(np.atleast_1d(layer).shape[-1] for layer in layers[:-1])


def starting_from(coefs: Layers | None, intercepts: Layers | None, data: Dataset, settings: Settings) -> Predictor:
    """An untrained network for these rows, with the given weights for raw values."""
    if settings.hidden is None:
        settings = replace(settings, hidden=hidden_sizes(coefs, intercepts))
    start = start_network(data, settings)
    predictor = start.predictor(History(start.options.solver))
    set_raw_weights(predictor, coefs, intercepts)
    return predictor


def network_of(coefs: Layers, intercepts: Layers, activation: str | Sequence[str], output: str) -> Network:
    """The network that has just these weights."""
    try:
        matrices = [np.vstack([layer, biases]) for layer, biases in zip(coefs, intercepts, strict=True)]
    except ValueError:
        raise BpnnError(Message("estimator.weights_differ")) from None
    hidden = [activation] * (len(matrices) - 1) if isinstance(activation, str) else activation
    return Network.from_layers([matrix.astype(np.float64) for matrix in matrices], [*hidden, output])


def unscaled_predictor(net: Network, targets: Targets) -> Predictor:
    """For a network that was never fitted, and so knows no names or ranges of its inputs."""
    columns = [Column(f"x{index + 1}", "number", -LARGEST, LARGEST) for index in range(net.sizes[0])]
    schema = Schema(columns, named=False)
    return Predictor.of_network(schema, targets, Features(Numbers.of(unscaled(schema))), net)


def _best_loss(model: Model) -> float | None:
    """As in scikit-learn, early stopping has a best validation score instead."""
    return None if model.origin.settings.get("early_stopping") else min(model.history.loss_curve)


NETWORK_ATTRIBUTES: dict[str, Callable[[Model], object]] = {
    "n_layers_": lambda model: len(model.network.sizes),
    "activations_": lambda model: model.network.activations,
    "out_activation_": lambda model: model.network.activations[-1],
    "history_": lambda model: model.history,
    "loss_curve_": lambda model: model.history.loss_curve,
    "validation_curve_": lambda model: model.history.validation_curve,
    "loss_": lambda model: model.history.loss_curve[-1],
    "best_loss_": _best_loss,
    "effective_parameters_": lambda model: model.history.effective_parameters,
    "restart_losses_": lambda model: model.history.restart_losses,
}


class Fitted(Parameters):
    """Before any fit, `coefs_` and `intercepts_` are plain attributes. After one, they are lent out on request."""

    t_: int
    size_search_: list[dict[str, Any]]
    validation_scores_: list[float] | None
    best_validation_score_: float | None
    _lent: LentWeights | None = None
    _is_float32 = False  # whether the first fit's inputs were

    @property
    def _is_trained(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_trained or all(name in vars(self) for name in WEIGHTS)

    @property
    def model_(self) -> Model:
        """The `bpnn.Model`, with any edits to `coefs_` and `intercepts_`."""
        if not self._is_trained:
            return self._model_of_given_weights()
        model = vars(self)["model_"]
        if self._lent and self._lent.write_back(model):
            self._forget_scores()
        return model

    @model_.setter
    def model_(self, model: Model) -> None:
        for stale in (*WEIGHTS, *NETWORK_ATTRIBUTES, "_lent"):  # a program may have set any of them by hand
            self.__dict__.pop(stale, None)
        self.__dict__["model_"] = model

    def _model_of_given_weights(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise AttributeError("model_")
        targets = self._targets_for(outputs=np.size(self.intercepts_[-1]))
        output = vars(self).get("out_activation_", targets.output)
        net = network_of(self.coefs_, self.intercepts_, self.activation or SCIKIT.activation, output)
        return Model(unscaled_predictor(net, targets), Origin(notes=[Message("note.weights_set")]))

    def _targets_for(self, outputs: int) -> Targets:
        """What a network with so many outputs predicts, if it was never fitted."""
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        """The attributes that describe one network come from the model."""
        is_known = name in WEIGHTS or name in NETWORK_ATTRIBUTES
        if not (is_known and self._is_trained):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        model = self.model_
        if model.predictor.is_ensemble:
            raise AttributeError(str(Message("estimator.ensemble_lacks", name=name)))
        if name in NETWORK_ATTRIBUTES:
            return NETWORK_ATTRIBUTES[name](model)
        if self._lent is None:
            self._lent = LentWeights(model, np.float32 if self._is_float32 else np.float64)
        return self._lent.lists[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in WEIGHTS and self._is_trained:
            self.model_.set_weights(**{name.removesuffix("_"): value})
            if self._lent:
                self._lent.read(self.model_, name)
            self._forget_scores()
        else:
            super().__setattr__(name, value)

    def _forget_scores(self) -> None:
        self.validation_scores_ = None
        self.best_validation_score_ = None
        self.size_search_ = []

    def _fitted_model(self) -> Model:
        if not self.__sklearn_is_fitted__():  # asking scikit-learn each time would cost more than a prediction
            check_is_fitted(self)
        return self.model_

    def save(self, path: PathLike) -> None:
        """Writes a model file, by custom `NAME.bpnn`, which `bpnn.load` and the command line read."""
        self._fitted_model().save(path)

    def export(self, to: str, path: PathLike | None = None) -> bytes:
        """The model as `onnx`, `c`, `python`, `matlab`, `xlsx` or `latex`. It is also written to any `path`."""
        return self._fitted_model().export(to, path)

    def optimize(self, *goal: Any, **options: Any) -> "Optimum":
        """The inputs that give the best prediction. It takes the arguments of `bpnn.Model.optimize`."""
        return self._fitted_model().optimize(*goal, **options)

    def suggest(self, *args: Any, **options: Any) -> "Suggestions":
        """The next experiments to run. It takes the arguments of `bpnn.Model.suggest`."""
        return self._fitted_model().suggest(*args, **options)

    def explain(self, X: Any, *args: Any, **options: Any) -> "Explanation":
        """How much each input adds to each row's prediction. It takes the arguments of `bpnn.Model.explain`."""
        return self._fitted_model().explain(X, *args, **options)

    def importance(self, *args: Any, **options: Any) -> "Importance":
        """How much each input matters. It takes the arguments of `bpnn.Model.importance`."""
        return self._fitted_model().importance(*args, **options)

    def report(self, X: Any, y: Any = None, lang: str = "en") -> "Page":
        """The report on the rows X and their true values y, in `en` or `zh`. A notebook shows it; `save` writes it."""
        return self._fitted_model().report(X, y, lang)
