"""bpnn compare"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import (
    Cluster,
    Given,
    Seed,
    Targets,
    executor_at,
    typed,
    with_options,
)
from bpnn.cli.output import Outputs, UsualPage, with_outputs
from bpnn.data.tables.hints import READING_OPTIONS
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.request import FIT_OPTIONS, Request
from bpnn.messages import Message
from bpnn.options import only
from bpnn.studies.compare.compare import Entries, run_comparison

USUAL_PAGE = Path("compare.html")
TESTING = only(FIT_OPTIONS, ["test", "cv", "group", "time", "task"])
NETWORK = ("hidden", "activation", "steepness", "init", "population", "generations", "entropy_weight")
TRAINING = ("learning_rate", "batch_size", "max_iter", "goal", "effort", "compact", "n_jobs")
SHARED = {
    name: replace(option, section="For all rivals of a race, or for bpnn's own entry among --models")
    for name, option in only(FIT_OPTIONS, NETWORK + TRAINING).items()
}


def _job_name(entries: Entries) -> str:
    """One kind of comparison does not replace another's page."""
    if entries.models:
        return "compare --models"
    return "compare --inits" if entries.inits else "compare"


@with_options(testing=TESTING, options=SHARED, reading=READING_OPTIONS)
@with_outputs
def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Your table. Default: three classic cases.")
    ] = None,
    target: Targets = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--models", help="Set bpnn against all, or some of: linear,quadratic,pls,svr,gp,forest,boosting."),
    ] = None,
    losses: Annotated[list[str] | None, typer.Option("--losses", "--loss", help="As in squared,hybrid.")] = None,
    solvers: Annotated[list[str] | None, typer.Option("--solvers", "--solver", help="As in gd,rprop,lm.")] = None,
    inits: Annotated[
        list[str] | None, typer.Option("--inits", help="As in ga,pso: set them against restarts of equal cost.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="How many starts. Default 21, or 7 on a table.")] = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    *,
    outputs: Outputs,
    testing: Given,
    options: Given,
    reading: Given,
) -> None:
    """With --models, each method is tuned within the training rows and tested on the same rows as bpnn.

    In a race, each rival is shown at the same learning rate and at its own best one. The page is by default
    compare.html.
    """
    outputs.check(file)
    if file is None and (idle := typed(target=target, **testing, **reading)):
        raise BpnnError(Message("cli.needs_table", options=idle))
    request = Request.of(target, random_state=seed, **testing, **options, **reading)
    entries = Entries.of(models=models, losses=losses, solvers=solvers, inits=inits, starts=seeds)
    with executor_at(cluster) as executor:
        result = run_comparison(file, request, entries, Control(executor=executor))
    outputs.deliver(result, UsualPage(USUAL_PAGE, _job_name(entries), file, target or ()))
