"""One plain network. What the user left out is chosen to suit what they set."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.modelling.calibration import calibrate
from bpnn.modelling.dataset import Dataset, Fit
from bpnn.modelling.encoding import learn_features, standard_lines
from bpnn.modelling.predictor import Predictor, Team
from bpnn.modelling.schema import Schema
from bpnn.modelling.settings import Settings
from bpnn.modelling.splits import Split, hold_out
from bpnn.modelling.targets import CLASSIFICATION, REGRESSION
from bpnn.network.network import Network
from bpnn.text import Text
from bpnn.training.control import Control
from bpnn.training.history import History
from bpnn.training.options import Options, make_options
from bpnn.training.samples import Samples, check_targets
from bpnn.training.solvers import SOLVERS, report_ignored, suits_second_order, wants_mini_batches
from bpnn.training.tasks import run_tasks
from bpnn.training.train import train_samples

FEWEST_TO_VALIDATE = 20  # rows
ENOUGH_TO_CALIBRATE = 100  # held-out rows


@dataclass(frozen=True)
class Habits:
    """The defaults that go with a solver."""

    hidden: tuple[int, ...]
    activation: str
    init: str
    dtype: str
    validates: bool
    validation_fraction: float
    training: dict[str, Any]


# Who names one of scikit-learn's solvers expects its defaults, and likewise for MATLAB's.
SCIKIT = Habits(
    (100,),
    "relu",
    "glorot",
    "float32",
    False,
    0.1,
    {"alpha": 1e-4, "max_iter": 200, "batch_size": 200, "tol": 1e-4, "patience": 11},
)
MATLAB = Habits((10,), "tanh", "nguyen_widrow", "float64", True, 0.15, {"alpha": 1e-4})
SMALL_BATCHES = replace(MATLAB, init="glorot", training={"alpha": 1e-4, "batch_size": 32, "patience": 30})
HABITS = {
    "adam": SCIKIT,
    "sgd": SCIKIT,
    "lbfgs": replace(SCIKIT, dtype="float64", training={"alpha": 1e-4, "max_iter": 200, "patience": 20}),
    "gd": SMALL_BATCHES,
    "momentum": SMALL_BATCHES,
    "br": replace(MATLAB, validates=False, training={"max_iter": 300, "patience": 30}),
    "lm": MATLAB,
}
FIRST_ORDER = replace(MATLAB, training={"alpha": 1e-4, "patience": 30})  # their epochs are far smaller than lm's


def _sizes(hidden: Any) -> tuple[int, ...]:
    return tuple(hidden) if np.ndim(hidden) else (hidden,)


def choose_solver(settings: Settings, inputs: int, outputs: int, rows: int) -> tuple[str, Habits]:
    given = settings.training
    if (name := str(given.get("solver", "auto")).casefold()) != "auto":
        return SOLVERS.resolve(name), HABITS.get(name if name == "traingd" else SOLVERS.resolve(name), FIRST_ORDER)
    if "mu" in given:
        return "br", HABITS["br"]
    if settings.hidden is not None and not wants_mini_batches(given):
        weights = sum((a + 1) * b for a, b in pairwise((inputs, *_sizes(settings.hidden), outputs)))
        if suits_second_order(weights, rows * outputs):  # on noisy tables br alone still overfits
            return "br", replace(HABITS["br"], validates=rows >= 100 and "max_iter" not in given)
    batch = int(np.clip(2 ** round(np.log2(rows) / 2 + 0.5), 16, 256))
    training = {
        "alpha": 1e-4,
        "batch_size": batch,
        "learning_rate": 0.003,
        "patience": int(np.clip(1e6 // rows, 5, 40)),
    }
    training["max_iter"] = int(np.clip(3e7 // rows, 30, 1000))
    # Whoever counts the epochs themselves expects them all to run on every row.
    counted = "max_iter" in given
    return "adam", replace(SCIKIT, validates=not counted, training=training | {"tol": 0 if counted else 1e-6})


def fit_plain(
    data: Dataset,
    settings: Settings,
    control: Control,
    validation: Dataset | None = None,
    previous: Predictor | None = None,
) -> Fit:
    """Trains a new network, or goes on with a `previous` one, whose columns and scaling then stay."""
    if data.task != REGRESSION and settings.output_activation:
        raise BpnnError("output_activation is for numbers. Classes always get logistic or softmax outputs.")
    seed, notes = settings.random_state, []
    schema = previous.schema if previous else Schema.learn(data.frame, settings.categorical)
    targets = previous.targets if previous else data.targets(settings)
    raw, Y = schema.raw(data.frame), targets.encode(data.y, np.float64)
    width = (
        len(previous.teams[0].features.sources)
        if previous
        else sum(min(32, len(c.levels)) or 1 for c in schema.columns)
    )
    solver, habits = choose_solver(settings, width, targets.width, len(data))
    dtype = habits.dtype if settings.dtype is None else settings.dtype
    if previous:
        features, net = previous.teams[0].features, previous.teams[0].networks[0].astype(dtype)
        X = features.of_all(raw, dtype)
    else:
        lines = standard_lines(schema, raw, data.weights, settings.scale is not False)
        features, X = learn_features(
            schema, raw, lines, Y, data.folds(5, seed) if schema.categories and data.divisible(2) else [], dtype
        )
        hidden = habits.hidden if settings.hidden is None else _sizes(settings.hidden)
        net = Network(
            (X.shape[1], *hidden, targets.width),
            habits.activation if settings.activation is None else settings.activation,
            targets.output,
            1.0 if settings.steepness is None else settings.steepness,
            settings.init or habits.init,
            dtype,
            seed,
        )
    samples = Samples.checked(net, X, Y, data.weights)

    validates = settings.early_stopping
    validates = habits.validates or settings.validation_fraction is not None if validates is None else validates
    training, train, held = dict(habits.training), np.arange(len(data)), np.arange(0)
    if validates and not validation and settings.validation_fraction != 0:
        if data.divisible(FEWEST_TO_VALIDATE):
            train, held = hold_out(
                len(data), settings.validation_fraction or habits.validation_fraction, data.labels, data.groups, seed
            )
        if not (len(train) and len(held)):
            train, held, training["alpha"] = np.arange(len(data)), np.arange(0), 0.01
            notes.append(
                Text(
                    "There are too few rows to set some aside for early stopping, so all were trained on, with a "
                    "weight "
                    "penalty.",
                    "样本太少，无法留出验证集提前停止，因此使用全部样本并加入权重惩罚。",
                )
            )
    if validation:
        held_raw = schema.raw(validation.frame)
        judge = Samples.checked(
            net, features.of_all(held_raw, dtype), targets.encode(validation.y, dtype), validation.weights
        )
    else:
        held_raw, judge = raw, samples.only(held)

    common = {"solver": solver, "random_state": seed, "n_jobs": settings.n_jobs, "time_limit": settings.time_limit}
    options = make_options({"loss": data.default_loss} | training | settings.training | common)
    report_ignored(options)
    check_targets(Y, options.loss, targets.output)
    twins = _calibration_folds(data, settings) if settings.calibrate and len(judge) < ENOUGH_TO_CALIBRATE else []
    control.plan(options.n_restarts * (1 + len(twins)))
    fresh = net.copy() if twins else net
    scores: list[float] | None = [] if settings.early_stopping and judge else None
    watch = None if scores is None or options.n_restarts > 1 else _scorer(net, judge, data.task, scores)
    history = train_samples(net, samples.only(train), judge or None, options, control, watch)

    # Prediction is float64, so that a hand calculation from the weights gives the same numbers.
    predictor = Predictor(schema, targets, [Team("plain", features, [net.astype(np.float64)])])
    if twins and not control.stopped:
        tasks = [(fresh.copy(), rows, others) for rows, others in twins]
        shared = (samples, data, replace(options, n_jobs=1), len(held) / len(data), control)
        outputs = np.vstack(run_tasks(_twin, tasks, shared, settings.n_jobs))
        rows = np.concatenate([others for _, others in twins])
        calibrate(predictor, raw[rows], Y[rows], outputs, *data.take(rows).weights_and_groups, seed, control)
    elif judge and (data.task == REGRESSION or settings.calibrate):
        rows = judge.chosen
        weights = judge.weights[rows] if judge.weights.size else None
        calibrate(predictor, held_raw[rows], judge.Y[rows], net.predict(judge.X[rows]), weights, None, seed, control)
    return Fit(predictor, {"plain": history}, notes, validation_scores=scores)


def _calibration_folds(data: Dataset, settings: Settings) -> list[Split]:
    """As many folds as hold enough rows between them."""
    if not data.divisible(3):
        return []
    folds = data.folds(5 if settings.cv is None else settings.cv, settings.random_state)
    return folds if settings.cv is not None else folds[: -(-ENOUGH_TO_CALIBRATE // len(folds[0][1]))]


def _twin(
    net: Network,
    train: Array,
    held: Array,
    samples: Samples,
    data: Dataset,
    options: Options,
    validation_share: float,
    control: Control,
) -> Array:
    """Trains as the real network did, but without some rows, and returns its outputs for those."""
    judge = None
    if validation_share:
        part = data.take(train)
        train, stop_on = (
            train[rows]
            for rows in hold_out(len(train), validation_share, part.labels, part.groups, options.random_state)
        )
        judge = samples.only(stop_on) or None
    train_samples(net, samples.only(train), judge, options, control)
    return net.predict(samples.X[held], 1)


def _scorer(net: Network, judge: Samples, task: str, scores: list[float]) -> Any:
    """A callback that notes each epoch's R² or accuracy on the validation rows, as scikit-learn does."""
    X, Y = judge.X[judge.chosen], judge.Y[judge.chosen]
    variance = np.maximum(Y.var(axis=0), 1e-30)

    def note(_: History) -> None:
        out = net.predict(X, 1)
        if task == REGRESSION:
            scores.append(float(np.mean(1 - np.square(out - Y).mean(axis=0) / variance)))
        elif task == CLASSIFICATION and Y.shape[1] > 1:
            scores.append(float(np.mean(out.argmax(axis=1) == Y.argmax(axis=1))))
        else:
            scores.append(float(((out > 0.5) == Y).all(axis=1).mean()))

    return note
