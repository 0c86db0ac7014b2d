"""The table of solvers. A new one is a class in this folder and an entry here."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.engine.objective import Objective
from bpnn.engine.options import DEFAULTS, Options
from bpnn.engine.solvers.base import Solver, SolverState
from bpnn.engine.solvers.descent import Adam, DampedMomentum, Descent, Momentum, Muon, Sgd
from bpnn.engine.solvers.gradient import AdaptiveMomentum, Lbfgs, Rprop, ScaledConjugateGradient
from bpnn.engine.solvers.marquardt import BayesianRegularisation, LevenbergMarquardt
from bpnn.engine.solvers.matlab import (
    Trainbfg,
    Trainbr,
    Traincgb,
    Traincgf,
    Traincgp,
    Traingda,
    Traingdx,
    Trainlm,
    Trainoss,
    Trainrp,
    Trainscg,
)
from bpnn.errors import BpnnWarning
from bpnn.messages import Message
from bpnn.names import Names

MATLAB_SOLVERS: dict[str, type[Solver]] = {
    "traingd": Descent,
    "traingdm": DampedMomentum,
    "traingda": Traingda,
    "traingdx": Traingdx,
    "trainrp": Trainrp,
    "trainscg": Trainscg,
    "traincgb": Traincgb,
    "traincgf": Traincgf,
    "traincgp": Traincgp,
    "trainoss": Trainoss,
    "trainbfg": Trainbfg,
    "trainlm": Trainlm,
    "trainbr": Trainbr,
}
SOLVERS: Names[type[Solver]] = Names(
    "solver",
    {
        "gd": Descent,
        "momentum": Momentum,
        "gdx": AdaptiveMomentum,
        "adam": Adam,
        "muon": Muon,
        "rprop": Rprop,
        "scg": ScaledConjugateGradient,
        "lbfgs": Lbfgs,
        "lm": LevenbergMarquardt,
        "br": BayesianRegularisation,
        "sgd": Sgd,
        **MATLAB_SOLVERS,
    },
)
SOLVER_OPTIONS = frozenset().union(*(solver.uses for solver in SOLVERS.values()))
LOSS_OPTIONS = {loss.option for loss in LOSSES.values() if loss.option}
SECOND_ORDER_WORK = 3e8  # rows · outputs · weights² up to which a step of `lm` takes a few milliseconds


def suits_second_order(weights: int, residuals: float) -> bool:
    """Whether a step of `lm` or `br` is quick. `residuals` is rows times outputs."""
    return (residuals + weights) * weights**2 <= SECOND_ORDER_WORK


def wants_mini_batches(given: Iterable[str]) -> bool:
    """Whether any of these options is one of a mini-batch solver's."""
    return not (Momentum.uses | Adam.uses).isdisjoint(given)


def settle_solver(options: Options, net: Network, rows: int) -> Options:
    """Gives the solver its own name. For `auto`, the options given and the size of the job choose."""
    if options.solver != "auto":
        name = SOLVERS.resolve(options.solver)
    elif wants_mini_batches(_changed(options, SOLVER_OPTIONS)):
        name = "adam"
    elif suits_second_order(net.weights.size, rows * net.sizes[-1]):
        name = "lm"
    else:
        name = "lbfgs"
    return options if name == options.solver else replace(options, solver=name)


def report_ignored(options: Options) -> None:
    """Warns of each option that was set but will have no effect."""
    used = SOLVERS[options.solver].uses | {LOSSES[options.loss].option}
    for name in _changed(options, (SOLVER_OPTIONS | LOSS_OPTIONS) - used):
        if name in LOSS_OPTIONS:
            message = Message("option.ignored_by_loss", option=name, loss=options.loss)
        else:
            message = Message("option.ignored_by_solver", option=name, solver=options.solver)
        warnings.warn(BpnnWarning(message), stacklevel=3)


def make_solver(net: Network, objective: Objective, options: Options) -> Solver:
    """It goes on from the network's last run, if that was by the same solver and left these weights."""
    solver = SOLVERS[options.solver](objective, net.weights, options)
    last = net.solver_state
    if isinstance(last, SolverState) and last.leads_to(net.weights, options):
        solver.resume(last)
    return solver


def _changed(options: Options, names: Iterable[str]) -> list[str]:
    """Those of the named options that are not at their defaults."""
    return sorted(name for name in names if getattr(options, name) != DEFAULTS[name])
