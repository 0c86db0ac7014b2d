"""bpnn compare"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import (
    COLUMNS,
    READING,
    Cluster,
    Given,
    Json,
    Lang,
    Option,
    Seed,
    Targets,
    executor_at,
    typed,
    with_options,
)
from bpnn.cli.output import Figures, check_figures, check_outputs, note, print_json, save_page, write_figures
from bpnn.cli.training_options import GENERAL, NETWORK, TESTING, parsed
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.request import Request
from bpnn.messages import Message
from bpnn.studies.compare.compare import Entries, run_comparison

USUAL_PAGE = Path("compare.html")
TEST_SHARE = Option(str, "The share of rows to test on. Default 0.2.")
SHARED = (
    "hidden",
    "activation",
    "steepness",
    "init",
    "population",
    "generations",
    "learning_rate",
    "batch_size",
    "max_iter",
    "goal",
    "entropy_weight",
)


def _job_name(entries: Entries) -> str:
    """One kind of comparison does not replace another's page."""
    if entries.models:
        return "compare --models"
    return "compare --inits" if entries.inits else "compare"


@with_options(
    testing=(
        "Testing",
        {name: TESTING[name] for name in ("test", "cv", "group", "time", "task")} | {"test": TEST_SHARE},
    ),
    options=(
        "For all rivals of a race, or for bpnn's own entry among --models",
        {name: NETWORK[name] for name in SHARED} | {name: GENERAL[name] for name in ("effort", "compact", "n_jobs")},
    ),
    reading=("Reading the file", READING | COLUMNS),
)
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
    out: Annotated[Path | None, typer.Option(help=f"The page of charts. Default: {USUAL_PAGE}.")] = None,
    figures: Figures = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    testing: Given,
    options: Given,
    reading: Given,
) -> None:
    """With --models, each method is tuned within the training rows and tested on the same rows as bpnn.

    In a race, each rival is shown at the same learning rate and at its own best one.
    """
    check_outputs([out], [file])
    check_figures(figures, [out])
    if file is None and (idle := typed(target=target, **testing, **reading)):
        raise BpnnError(Message("cli.needs_table", options=idle))
    request = Request.of(target, random_state=seed, **parsed(testing | options | reading))
    entries = Entries.of(models=models, losses=losses, solvers=solvers, inits=inits, starts=seeds)
    with executor_at(cluster) as executor:
        result = run_comparison(file, request, entries, Control(executor=executor))
    page = result.page(lang)
    out = save_page(page, out, USUAL_PAGE, command=_job_name(entries), source=file, about=target or ())
    if as_json:
        print_json(result.to_dict(lang))
    else:
        print(result.to_text(lang), flush=True)
    note([Message("cli.saved_charts", path=str(out))], lang)
    write_figures(page, figures, lang)
