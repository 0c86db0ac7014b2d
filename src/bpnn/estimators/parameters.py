"""The estimators' parameters, and their translation into `Settings` by scikit-learn's rules."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from inspect import Parameter, Signature, cleandoc
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from bpnn.engine.history import History
from bpnn.engine.options import DEFAULTS, make_options
from bpnn.engine.solvers import SOLVER_OPTIONS, SOLVERS
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.fitting.settings import ESTIMATORS, MODEL_OPTIONS, Hidden, Settings
from bpnn.fitting.start import SCIKIT
from bpnn.messages import Message
from bpnn.options import NOT_NEGATIVE, Documented, Option, documenting, unknown_option, without

OWN_SOLVERS = ("adam", "sgd", "lbfgs")
OWN_SCHEDULES = ("invscaling", "adaptive")  # which only its sgd follows
# Those of its defaults that are not the engine's. Programs pass them to any solver, as from `get_params`.
OWN_DEFAULTS = {"batch_size": 200, "learning_rate": 0.001, "nesterov": True, "max_fun": 15_000}
TOL = SCIKIT.training["tol"]
PATIENCE = SCIKIT.training["patience"]

Seed = int | np.random.RandomState | None
SCIKIT_NAMES = {
    "hidden": "hidden_layer_sizes",
    "schedule": "learning_rate",
    "learning_rate": "learning_rate_init",
    "nesterov": "nesterovs_momentum",
    "patience": "n_iter_no_change",
    "categorical": "categorical_features",
}
POSITIONAL = ("hidden_layer_sizes", "activation")
OWN_HELP = {
    "hidden": "The units in each hidden layer, or a range of sizes to try for one layer.",
    "max_iter": "The most epochs. Running out of them gives a ConvergenceWarning.",
    "tol": "The least fall of the loss that counts as progress. For lbfgs, it is min_grad.",
    "patience": "The epochs without progress that are put up with. Training stops after one more.",
    "validation_fraction": "The share of the rows to stop on. With scikit-learn's solvers, it needs early_stopping.",
    "threshold": "With two classes, the probability from which predict names the positive one; or auto for the one "
    "that bpnn.fit gives a rare class. By default it names the likelier class.",
    "random_state": "The seed. By default a fresh one, which the model records.",
}
SWITCHES = {
    "verbose": Option(
        help="Whether to print each epoch's loss, or an ensemble's progress, and what was trained.",
        section=ESTIMATORS.title,
        default=False,
    ),
    "warm_start": Option(
        help="Whether fit goes on from the last fit, or from the coefs_ and intercepts_ that were set.",
        section=ESTIMATORS.title,
        default=False,
    ),
}
AUTO_BATCH = 200  # scikit-learn's
LONGEST_WAIT = 2**62  # epochs; scikit-learn allows infinity


def by_scikit_rules(given: dict[str, Any]) -> dict[str, Any]:
    """The options, by their names in `Settings`, as its MLP would read them. Our other solvers keep their own rules."""
    named = str(given["solver"] or "auto").casefold()
    solver = "adam" if named == "auto" else named
    if solver not in OWN_SOLVERS:
        return given
    ruled = dict(given)
    if solver == "adam" and given["schedule"] in OWN_SCHEDULES:
        warn(Message("estimator.schedule_needs_sgd", schedule=given["schedule"]))
        ruled["schedule"] = "constant"
    if given["validation_fraction"] is not None and given["early_stopping"] is None:
        if given["validation_fraction"] != SCIKIT.validation_fraction:
            warn(Message("estimator.fraction_needs_early_stopping"))
        ruled["early_stopping"] = False
    if solver == "lbfgs" and given["min_grad"] is None and given["goal"] is None:
        ruled |= _tol_on_the_gradient(given["tol"])
    for name in OWN_DEFAULTS.keys() & (SOLVER_OPTIONS - SOLVERS[solver].uses):
        if given[name] == OWN_DEFAULTS[name]:
            ruled[name] = DEFAULTS[name]
    return ruled


def _tol_on_the_gradient(tol: float | None) -> dict[str, float | None]:
    make_options({"tol": tol})  # so that a bad one is refused under its own name
    return {"tol": None, "min_grad": TOL if tol is None else tol}


def warn(message: Message) -> None:
    warnings.warn(BpnnWarning(message), stacklevel=4)


def warn_if_cut_short(history: History, epochs: int, settings: Settings) -> None:
    """Only of a budget that the user set, or took with a solver. A cosine schedule is meant to use all of its own."""
    if history.stop_reason == "max_fun":
        message = Message("estimator.out_of_evaluations", most=settings.training["max_fun"])
    elif history.stop_reason == "max_iter" and _wanted_more_epochs(history, settings):
        message = Message("estimator.out_of_epochs", most=epochs)
    else:
        return
    prefix = "lbfgs failed to converge" if history.solver == "lbfgs" else "Stochastic Optimizer"
    # Programs filter on its opening words, so they are scikit-learn's.
    text = f"{prefix}: {message}" if history.solver in OWN_SOLVERS else str(message)
    warnings.warn(text, ConvergenceWarning, stacklevel=3)


def _wanted_more_epochs(history: History, settings: Settings) -> bool:
    training = settings.training
    if training.get("schedule") == "cosine" or not (settings.solver or "max_iter" in training):
        return False
    has_own_test = settings.solver in OWN_SOLVERS or "tol" in training or "goal" in training
    return has_own_test or _is_still_falling(history.validation_curve or history.loss_curve)


def _is_still_falling(losses: list[float]) -> bool:
    """By scikit-learn's default test, for a run that had none to stop it."""
    return len(losses) <= PATIENCE or min(losses[-PATIENCE:]) < min(losses[:-PATIENCE]) - TOL


def _declared_parameters() -> dict[str, Option]:
    """A model's options under scikit-learn's names, and with its meanings and defaults where those differ."""
    options = dict(MODEL_OPTIONS)
    for name, text in OWN_HELP.items():
        options[name] = replace(options[name], help=text)
    options["random_state"] = replace(options["random_state"], default=None)
    options["scale"] = replace(options["scale"], default=True)
    return {SCIKIT_NAMES.get(name, name): option for name, option in options.items()} | SWITCHES


PARAMETERS = _declared_parameters()


def _signature() -> Signature:
    """scikit-learn reads an estimator's parameters off that of its `__init__`."""
    first = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=None) for name in POSITIONAL]
    others = without(PARAMETERS, *POSITIONAL).items()
    by_name = [Parameter(name, Parameter.KEYWORD_ONLY, default=option.default) for name, option in others]
    return Signature([Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *first, *by_name])


@documenting(PARAMETERS)
class Parameters(BaseEstimator):
    """With no network or training parameter set, it chooses everything and builds an ensemble. Setting
    any of them trains one network, and what is left at None is chosen to suit: `solver="adam"` brings
    all of scikit-learn's defaults. Inputs may hold text, dates and gaps, and are scaled inside.

    Attributes:
        model_: The `bpnn.Model`.
        n_iter_, t_: The epochs that ran, and the rows seen in them.
        size_search_: How each size did, if there was a range of them.
        validation_scores_, best_validation_score_: With `early_stopping`, each epoch's R² or accuracy.
        coefs_, intercepts_: One network's weights, for raw values. They may be edited, or set before a fit.
        n_outputs_: The units of the output layer.
        n_layers_, activations_, out_activation_: One network's shape.
        best_loss_: One network's lowest training loss, or None with `early_stopping`.
        history_, loss_curve_, validation_curve_, loss_, effective_parameters_, restart_losses_:
            One network's training, as in `bpnn.History`.
    """

    def __init__(
        self, hidden_layer_sizes: Hidden | None = None, activation: str | Sequence[str] | None = None, **others: Any
    ) -> None:
        for name in others.keys() - PARAMETERS.keys():
            raise TypeError(unknown_option(name, PARAMETERS))
        self.__dict__.update({name: option.default for name, option in PARAMETERS.items()}, **others)
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation

    __init__.__signature__ = _signature()  # type: ignore[attr-defined]

    def _settings(self, state: Seed) -> Settings:
        for name in SWITCHES:
            switch = getattr(self, name)
            if not isinstance(switch, Integral | np.bool_ | None):
                raise BpnnError(Message("estimator.not_a_switch", option=name, value=repr(switch)))
        given = {name: getattr(self, SCIKIT_NAMES.get(name, name)) for name in MODEL_OPTIONS}
        if isinstance(given["schedule"], float):
            raise BpnnError(Message("estimator.rate_for_schedule"))
        given["patience"] = _patience(given["patience"])
        if given["batch_size"] == "auto":
            given["batch_size"] = AUTO_BATCH
        if given["scale"] is True:  # the default must not count as asking for one network
            given["scale"] = None
        given["random_state"] = _as_seed(state)
        return Settings.of(**by_scikit_rules(given))


def with_parameters(estimator: type[Documented]) -> type[Documented]:
    """Ends its docstring with that of `Parameters`."""
    estimator.__doc__ = f"{cleandoc(estimator.__doc__ or '')}\n\n{Parameters.__doc__}"
    return estimator


def _patience(epochs_without_change: Any) -> int | None:
    """scikit-learn stops one epoch after that many."""
    if epochs_without_change is None:
        return None
    if not (isinstance(epochs_without_change, Real) and float(epochs_without_change) >= 0):
        Option(help="", kind=int, range=NOT_NEGATIVE).check("n_iter_no_change", epochs_without_change)
    return int(min(float(epochs_without_change), LONGEST_WAIT)) + 1


def _as_seed(state: Seed) -> int:
    if isinstance(state, int | np.integer):
        return int(state)
    return int(check_random_state(state).randint(2**31))


class EpochLog:
    """Each call prints the epochs that it has not printed yet."""

    def __init__(self) -> None:
        self._printed = 0

    def __call__(self, history: History, validation_scores: Sequence[float] | None) -> None:
        for index in range(self._printed, history.n_iter):
            print(f"Iteration {index + 1}, loss = {history.loss_curve[index]:.8f}", flush=True)
            if validation_scores:
                print(f"Validation score: {validation_scores[index]:f}", flush=True)
        self._printed = history.n_iter
