"""`bpnn.compare`: bpnn beside other methods, or error functions, solvers and starts beside each other."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from bpnn.data.structure.roles import TargetChoice
from bpnn.data.tables.reading import TableSource, as_table
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.request import Request
from bpnn.messages import Message
from bpnn.report.result import recorded
from bpnn.studies.compare.leaderboard import Leaderboard
from bpnn.studies.compare.on_table import race_on_table
from bpnn.studies.compare.race import line_up, race_on_classics
from bpnn.studies.compare.result import Comparison
from bpnn.studies.compare.starts import StartsComparison, race_starts

STARTS_ON_CLASSICS = 21
STARTS_ON_A_TABLE = 7

Listing = str | Sequence[str] | None  # names, of which several may share a text, as in "gd,lm"


class Entries(NamedTuple):
    """What is to be compared: other methods, or else the rivals of a race from so many starts."""

    models: Sequence[str]
    losses: Sequence[str]
    solvers: Sequence[str]
    inits: Sequence[str]
    starts: int | None

    @classmethod
    def of(cls, *, models: Listing, losses: Listing, solvers: Listing, inits: Listing, starts: int | None) -> Self:
        return cls(_names(models), _names(losses), _names(solvers), _names(inits), starts)


def _names(given: Listing) -> list[str]:
    items = [given] if isinstance(given, str) else given or ()
    return [name for item in items for name in str(item).split(",")]


@recorded
def compare(
    table: TableSource = None,
    target: TargetChoice | None = None,
    *,
    models: str | Sequence[str] | None = None,
    losses: Sequence[str] | None = None,
    solvers: Sequence[str] | None = None,
    inits: Sequence[str] | None = None,
    seeds: int | None = None,
    **options: Any,
) -> Comparison | StartsComparison | Leaderboard:
    """Scores bpnn beside other `models`, races losses or solvers from the same starting weights, or races `inits`.

    With no table, it races on three classic cases.

    Args:
        table: A file's path, or a pandas or polars frame.
        target: The column to predict; by default the last.
        models: `all` that suit the table, or some of `linear`, `quadratic`, `pls`, `svr`, `gp`, `forest` and
            `boosting`. Each is tuned within the training rows, and tested on the rows that `bpnn.fit` would test on.
        losses: By default squared, entropy and hybrid, unless `solvers` are given.
        solvers: By default gradient descent alone.
        inits: Ways to start, such as `ga` and `pso`, to set against one plain start and against restarts that
            evaluate the loss as often. They share one solver, by default `trainlm`, and one loss.
        seeds: How many starts: by default 21, or 7 on a table.
        **options: Those of `bpnn.fit`, such as `task`, `hidden`, `learning_rate`, `goal` and `max_iter`.
            They hold for all rivals of a race. With `models`, those that shape a model are for bpnn's.

    Returns:
        With `models`, each one's scores and whether it differs from bpnn by more than noise. Of a race, how
        soon each rival reached the goal, at the common learning rate and at its own best. Of `inits`, each one's
        cost and test scores.
    """
    entries = Entries.of(models=models, losses=losses, solvers=solvers, inits=inits, starts=seeds)
    return run_comparison(table, Request.of(target, **options), entries, Control.of_caller())


def run_comparison(
    table: TableSource, request: Request, entries: Entries, control: Control
) -> Comparison | StartsComparison | Leaderboard:
    if not entries.models:
        if request.settings.sets_threshold or request.settings.positive is not None:
            raise BpnnError(Message("compare.threshold_in_a_race"))
        if request.settings.effort != "normal":
            raise BpnnError(Message("compare.effort_in_a_race"))
        if request.settings.compact:
            raise BpnnError(Message("compare.compact_in_a_race"))
        return _run_races(table, request, entries, control)
    if entries.losses or entries.solvers or entries.inits or entries.starts is not None:
        raise BpnnError(Message("compare.models_or_race"))
    if table is None:
        raise BpnnError(Message("compare.models_need_table"))
    from bpnn.studies.compare.leaderboard import against_peers

    return against_peers(as_table(table, request.hints), request, entries.models, control)


def _run_races(
    table: TableSource, request: Request, entries: Entries, control: Control
) -> Comparison | StartsComparison:
    starts = entries.starts
    if starts is None:
        starts = STARTS_ON_CLASSICS if table is None else STARTS_ON_A_TABLE
    if starts < 1:
        raise BpnnError(Message("compare.no_starts"))
    first_seed = request.settings.random_state
    seeds = range(first_seed, first_seed + starts)
    if entries.inits:
        if table is None:
            raise BpnnError(Message("starts.need_table"))
        alike = _with_one_solver_and_loss(request, entries)
        return race_starts(as_table(table, request.hints), alike, entries.inits, seeds, control)
    rivals = line_up(entries.losses, entries.solvers)
    if table is None:
        return Comparison(race_on_classics(request.settings, rivals, seeds, control))
    return Comparison([race_on_table(as_table(table, request.hints), request, rivals, seeds, control)])


def _with_one_solver_and_loss(request: Request, entries: Entries) -> Request:
    settings = request.settings
    for option, names in (("solver", entries.solvers), ("loss", entries.losses)):
        if len(names) > 1:
            raise BpnnError(Message("starts.one_of_each"))
        if names:
            settings = settings.with_training(**{option: names[0]})
    return replace(request, settings=settings)
