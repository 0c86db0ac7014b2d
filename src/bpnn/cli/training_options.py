"""The options of `train`, some of which `compare` takes too."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bpnn.cli.options import Given, Group, Option
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import INITIALISERS
from bpnn.engine.solvers import SOLVERS
from bpnn.errors import BpnnError
from bpnn.fitting.settings import parse_hidden
from bpnn.messages import Message
from bpnn.predictor.link import CURVES

TESTING: Group = {
    "test": Option(str, "The share of rows to test on (default 0.2), or a file of test rows."),
    "cv": Option(int, "Score by this many folds of cross-validation; the model then learns from all rows."),
    "group": Option(str, "A column whose rows stay together in every split."),
    "time": Option(str, "Test on the latest rows: a column that tells the time, rows for their own order, or none."),
    "refit": Option(bool, "After testing, train the saved model on all rows."),
    "task": Option(str, "regression or classification. Default: as the target suggests."),
}
GENERAL: Group = {
    "effort": Option(str, "fast, normal or best, for the automatic ensemble."),
    "compact": Option(bool, "Save one small network that imitates the ensemble, and fits a workbook or LaTeX."),
    "time_limit": Option(float, "Seconds of training."),
    "class_weight": Option(str, "balanced gives each class the same total weight."),
    "link": Option(str, f"The scale on which numbers are learned: identity, {', '.join(CURVES)}. Default: by trial."),
    "limits": Option(
        list[str], "What predictions keep within: 0:100, 0:, none, or COL=0:100. Default: as the data shows."
    ),
    "keep_outliers": Option(bool, "Learn even from a cell that looks like a mistake."),
    "keep_rows": Option(bool, "Store some rows in the model file, for optimize to show the best measured one."),
    "n_jobs": Option(int, "Threads. Default: all cores."),
}
DECISION: Group = {
    "threshold": Option(float, "Flag a row from this probability up. Default: 0.5, or for a rare class the best F1's."),
    "cost": Option(float, "In place of a threshold: how many false alarms one missed case is worth."),
    "positive": Option(str, "The class to flag. Default: the rarer; of even classes, the second."),
}
NETWORK: Group = {
    "hidden": Option(str, "Layer sizes such as 10,5; or 3:12 to choose a size by cross-validation."),
    "activation": Option(str, f"One, or one per layer: {', '.join(ACTIVATIONS)}."),
    "output_activation": Option(str, "For numbers. Default: as the loss needs."),
    "steepness": Option(float, "The β of f(β · net)."),
    "init": Option(str, f"{', '.join(INITIALISERS)}. ga and pso search for the weights: GA-BP and PSO-BP."),
    "population": Option(int, "For ga and pso: sets of weights in a generation. Default 30."),
    "generations": Option(int, "For ga and pso. Default 50."),
    "solver": Option(str, f"auto, {', '.join(SOLVERS)}. The train* names follow MATLAB's rules."),
    "loss": Option(str, ", ".join(LOSSES) + "."),
    "learning_rate": Option(float, "The rate η."),
    "momentum": Option(float, "For momentum, sgd and gdx. Default 0.9."),
    "batch_size": Option(int, "Rows per step."),
    "max_iter": Option(int, "The most epochs."),
    "goal": Option(float, "Stop at this squared error of the scaled targets."),
    "min_grad": Option(float, "Stop when the gradient is shorter than this. Not for mini-batch solvers."),
    "alpha": Option(float, "The L2 penalty."),
    "dropout": Option(float, "The share of hidden units to silence."),
    "entropy_weight": Option(float, "The hybrid loss's weight on entropy."),
    "huber_delta": Option(float, "Where the Huber loss turns straight, in standard deviations."),
    "quantile": Option(float, "The quantile loss's level."),
    "n_restarts": Option(int, "Train from this many starts and keep the best."),
    "early_stopping": Option(bool, "Stop on validation rows. Default: as suits the solver."),
    "validation_fraction": Option(float, "The share of training rows to stop on."),
    "patience": Option(int, "Epochs without progress before stopping."),
}


def parsed(given: Given) -> Given:
    """The options as `Request.of` takes them: what was typed as one word becomes a list, a share or a path."""
    parsers: dict[str, Callable[[Any], object]] = {
        "hidden": parse_hidden,
        "activation": _one_or_several,
        "test": _share_or_file,
        "limits": _limits,
    }
    return {name: parsers[name](value) if name in parsers else value for name, value in given.items()}


def _limits(items: list[str]) -> str | dict[str, str]:
    if len(items) == 1 and "=" not in items[0]:
        return items[0]
    if not all("=" in item for item in items):
        raise BpnnError(Message("setting.bad_limits", given=" ".join(items)))
    by_target = {}
    for item in items:
        name, _, ends = item.rpartition("=")
        if name in by_target:
            raise BpnnError(Message("optimum.given_twice", option="limits", name=name))
        by_target[name] = ends
    return by_target


def _one_or_several(text: str) -> str | list[str]:
    return text.split(",") if "," in text else text


def _share_or_file(text: str) -> float | Path:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        return Path(text)
    return number / 100 if text.endswith("%") else number
