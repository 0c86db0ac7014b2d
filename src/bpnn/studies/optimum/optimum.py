"""The search for the inputs that give the best prediction."""

import numpy as np

from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.kept_rows import KeptRows
from bpnn.studies.optimum.front import TradeOff, trace_front
from bpnn.studies.optimum.problem import Problem
from bpnn.studies.optimum.result import Optimum
from bpnn.studies.optimum.search import Search
from bpnn.studies.optimum.setting import Cell, Setting, named_inputs, named_values

NEAR_ENOUGH = 0.01  # standard deviations from a value to reach


def optimize(problem: Problem, measured: KeptRows | None, *, explore: bool, seed: int) -> Optimum:
    """The `measured` rows only stand beside the answer, which is the same without them."""
    if not problem.goals:
        raise BpnnError(Message("optimum.no_goal"))
    search = Search.of(problem, explore=explore, seed=seed)
    has_front = len(problem.goals) > 1
    rows = trace_front(search) if has_front else search.best(lambda _, values: problem.badness(values)[:, 0])[None]
    badness = problem.badness(problem.predictor.values(rows))
    trade_off = TradeOff.of(badness)
    chosen = int(trade_off.regret(badness).argmin())
    settings = [Setting.at(problem, row) for row in rows]

    warnings = [Message("optimum.far")] if settings[chosen].far_from_data else []
    for goal, least in zip(problem.goals, trade_off.best, strict=True):
        if goal.direction == "reach" and least > NEAR_ENOUGH:
            warnings.append(Message("optimum.unsupported" if search.leash else "optimum.unreachable", aim=goal.aim))
    return Optimum(
        **vars(settings[chosen]),
        goal=problem.describe(),
        best_measured=_best_measured(problem, measured, trade_off) if measured else {},
        warnings=warnings,
        notes=problem.notes(),
        front=settings if has_front else [],
        compromise=chosen if has_front else None,
        quantities=[goal.quantity for goal in problem.goals],
    )


def _best_measured(problem: Problem, measured: KeptRows, trade_off: TradeOff) -> dict[str, Cell]:
    """Within the limits, if any row is. Of equals, that which the model thinks best."""
    measured = problem.measured_for_goals(measured)
    if not len(measured.raw):
        return {}
    truth = problem.true_values(measured)
    true_regret = trade_off.regret(problem.badness(truth))
    predicted_regret = trade_off.regret(problem.badness(problem.predictor.values(measured.raw)))
    best = np.lexsort((predicted_regret, true_regret, problem.rules_out(measured.raw, truth)))[0]
    return named_inputs(problem, measured.raw[best]) | {
        name: value for name, value in named_values(problem, truth[best]).items() if not np.isnan(value)
    }
