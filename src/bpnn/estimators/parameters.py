"""The estimators' parameters, and their translation into `Settings` by scikit-learn's rules."""

import math
import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from bpnn.data.dataset import ClassWeight, Label
from bpnn.data.schema import ColumnChoice
from bpnn.data.splits import FoldChoice
from bpnn.data.structure.limits import LimitChoice
from bpnn.engine.history import History
from bpnn.engine.options import DEFAULTS, Range, make_options
from bpnn.engine.solvers import SOLVER_OPTIONS, SOLVERS
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.fitting.settings import Hidden, Settings
from bpnn.fitting.start import SCIKIT
from bpnn.messages import Message

OWN_SOLVERS = ("adam", "sgd", "lbfgs")
OWN_SCHEDULES = ("invscaling", "adaptive")  # which only its sgd follows
# Those of its defaults that are not the engine's. Programs pass them to any solver, as from `get_params`.
OWN_DEFAULTS = {"batch_size": 200, "learning_rate": 0.001, "nesterov": True, "max_fun": 15_000}
TOL = SCIKIT.training["tol"]
PATIENCE = SCIKIT.training["patience"]

Seed = int | np.random.RandomState | None
RENAMED = {
    "hidden_layer_sizes": "hidden",
    "learning_rate": "schedule",
    "learning_rate_init": "learning_rate",
    "nesterovs_momentum": "nesterov",
    "categorical_features": "categorical",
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


class Parameters(BaseEstimator):
    """With no network or training parameter set, it chooses everything and builds an ensemble. Setting
    any of them trains one network, and what is left at None is chosen to suit: `solver="adam"` brings
    all of scikit-learn's defaults. Inputs may hold text, dates and gaps, and are scaled inside.

    Args:
        hidden_layer_sizes: The units in each hidden layer, or a `range` of sizes to try for one layer.
        activation: Of the hidden layers, one name or one for each: identity, logistic, tanh, relu,
            leaky_relu, silu, square or exp.
        solver: adam, sgd, lbfgs, gd, momentum, gdx, rprop, scg, lm, br, auto, or MATLAB's train* names.
        loss: squared, entropy, hybrid, absolute, huber, poisson or quantile.
        alpha: The L2 penalty on the weights.
        batch_size: Rows in each step of a mini-batch solver.
        learning_rate: The rate's schedule: constant, invscaling, adaptive or cosine. adam ignores the middle two.
        learning_rate_init: The rate itself.
        power_t: The exponent of the invscaling schedule.
        max_iter: The most epochs. Running out of them gives a `ConvergenceWarning`.
        shuffle: Whether the rows take a new order in each epoch.
        random_state: The seed. By default a fresh one, which the model records.
        tol: The least fall of the loss that counts as progress. For lbfgs, it is `min_grad`.
        verbose: Whether to print each epoch's loss, or an ensemble's progress, and what was trained.
        warm_start: Whether `fit` goes on from the last fit, or from the `coefs_` and `intercepts_` that were set.
        momentum: For sgd, momentum and gdx.
        nesterovs_momentum: Whether that is Nesterov's.
        early_stopping: Whether to hold out rows, and stop when their loss no longer falls.
        validation_fraction: The share of those rows. It needs `early_stopping`, but for bpnn's own solvers.
        beta_1: Adam's decay of the mean gradient.
        beta_2: Adam's decay of the mean squared gradient.
        epsilon: Adam's guard against dividing by zero.
        n_iter_no_change: The epochs without progress that are put up with.
        max_fun: The most loss evaluations of lbfgs.
        output_activation: For numbers. By default as the loss needs.
        steepness: The β of f(β · net).
        init: How the weights start: glorot, he, nguyen_widrow or rand; or ga or pso, which search for them.
        population: How many sets of weights that search tries in each generation.
        generations: How many of those there are.
        dtype: float64, or float32, which trains about twice as fast.
        scale: False turns off one network's scaling of inputs and targets.
        goal: Stop at this squared error of the scaled targets.
        min_grad: Stop when the gradient is shorter than this. Not for the mini-batch solvers.
        mu: The first damping of lm and br.
        dropout: The share of hidden units to silence in each step.
        weight_decay: A decay of the weights that is apart from the gradient, as in AdamW.
        entropy_weight: The hybrid loss's weight on entropy.
        huber_delta: Where the Huber loss turns straight, in standard deviations.
        quantile: The quantile loss's level.
        n_restarts: Train from this many starts, and keep the best.
        calibrate: Give one network intervals or calibrated probabilities, by training twins without
            some rows. The ensemble always has them.
        class_weight: "balanced", or a dict with a factor for each class.
        threshold: With two classes, the probability from which `predict` names the positive one; or "auto"
            for the one that `bpnn.fit` gives a rare class. By default it names the likelier class.
        cost: In place of a threshold: how many false alarms one missed case is worth.
        positive: The class that those two flag. By default the rarer; of even classes, the second.
        link: The scale on which numbers are learned: identity, log or logit, for all targets or in a dict
            by name. By default whichever does best on held-out rows, unless a solver or a loss is named.
        limits: What predictions and intervals keep within: `(low, high)`, with None for an open end, or
            "none"; for all targets or in a dict by name. By default the limits that the data plainly has.
        keep_outliers: Let the ensemble learn even from a cell that looks like a mistake.
        keep_rows: Save some training rows in a model file or a pickle, for `optimize` to show the best measured one.
        effort: fast, normal or best, for the ensemble.
        compact: Keep one small network that imitates the ensemble, in its place.
        time_limit: Seconds of training.
        cv: The folds inside the fit: a number, a splitter or a list of (train, test) rows.
        categorical_features: Numeric columns to take as labels: names, indices from 0 or a mask.
        n_jobs: Threads. By default every core.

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
        self,
        hidden_layer_sizes: Hidden | None = None,
        activation: str | Sequence[str] | None = None,
        *,
        solver: str | None = None,
        loss: str | None = None,
        alpha: float | None = None,
        batch_size: int | str | None = None,
        learning_rate: str | None = None,
        learning_rate_init: float | None = None,
        power_t: float | None = None,
        max_iter: int | None = None,
        shuffle: bool | None = None,
        random_state: Seed = None,
        tol: float | None = None,
        verbose: bool = False,
        warm_start: bool = False,
        momentum: float | None = None,
        nesterovs_momentum: bool | None = None,
        early_stopping: bool | None = None,
        validation_fraction: float | None = None,
        beta_1: float | None = None,
        beta_2: float | None = None,
        epsilon: float | None = None,
        n_iter_no_change: int | None = None,
        max_fun: int | None = None,
        output_activation: str | None = None,
        steepness: float | Sequence[float] | None = None,
        init: str | Sequence[str] | None = None,
        population: int | None = None,
        generations: int | None = None,
        dtype: DTypeLike | None = None,
        scale: bool = True,
        goal: float | None = None,
        min_grad: float | None = None,
        mu: float | None = None,
        dropout: float | None = None,
        weight_decay: float | None = None,
        entropy_weight: float | None = None,
        huber_delta: float | None = None,
        quantile: float | None = None,
        n_restarts: int | None = None,
        calibrate: bool = False,
        class_weight: ClassWeight | None = None,
        threshold: float | str | None = None,
        cost: float | None = None,
        positive: Label | None = None,
        link: str | Mapping[str, str] | None = None,
        limits: LimitChoice | None = None,
        keep_outliers: bool = False,
        keep_rows: bool = False,
        effort: str = "normal",
        compact: bool = False,
        time_limit: float | None = None,
        cv: FoldChoice | None = None,
        categorical_features: ColumnChoice | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def _settings(self, state: Seed) -> Settings:
        given = {RENAMED.get(name, name): getattr(self, name) for name in NAMES}
        for name in ("verbose", "warm_start"):
            switch = given.pop(name)
            if not isinstance(switch, Integral | np.bool_ | None):
                raise BpnnError(Message("estimator.not_a_switch", option=name, value=repr(switch)))
        if isinstance(given["schedule"], float):
            raise BpnnError(Message("estimator.rate_for_schedule"))
        given["patience"] = _patience(given.pop("n_iter_no_change"))
        if given["batch_size"] == "auto":
            given["batch_size"] = AUTO_BATCH
        if given["scale"] is True:  # the default must not count as asking for one network
            given["scale"] = None
        given["random_state"] = _as_seed(state)
        return Settings.of(**by_scikit_rules(given))


def _patience(epochs_without_change: Any) -> int | None:
    """scikit-learn stops one epoch after that many."""
    if epochs_without_change is None:
        return None
    allowed = Range(0, math.inf, above=False, whole=True)
    if not (isinstance(epochs_without_change, Real) and float(epochs_without_change) >= allowed.low):
        raise BpnnError(allowed.complaint("n_iter_no_change", epochs_without_change))
    return int(min(float(epochs_without_change), LONGEST_WAIT)) + 1


def _as_seed(state: Seed) -> int:
    if isinstance(state, int | np.integer):
        return int(state)
    return int(check_random_state(state).randint(2**31))


NAMES = tuple(Parameters().get_params())  # asking each time would cost more than an epoch of `partial_fit`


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
