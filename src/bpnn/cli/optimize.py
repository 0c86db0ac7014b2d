"""bpnn optimize"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import GOALS, Given, ModelFile, Seed, search_arguments, typed, with_options
from bpnn.cli.output import Outputs, UsualPage, note, stem_of, with_outputs
from bpnn.data.tables.hints import FILE_OPTIONS
from bpnn.data.tables.reading import make_hints
from bpnn.errors import BpnnError
from bpnn.messages import Message


@with_options(search=GOALS, reading=FILE_OPTIONS)
@with_outputs
def command(
    model: ModelFile,
    match: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="One row of wanted targets, such as a curve, to come closest to."),
    ] = None,
    explore: Annotated[
        bool, typer.Option("--explore", help="Also try combinations of inputs unlike any that were measured.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of measured rows, whose best is shown too.")
    ] = None,
    seed: Seed = 0,
    *,
    outputs: Outputs,
    search: Given,
    reading: Given,
) -> None:
    """Inputs stay where the data supports the model, unless told otherwise.

    Several goals give their trade-off, whose page is by default MODEL's name with _front.html.
    """
    arguments = search_arguments(search)
    if reading and not (data or match):
        raise BpnnError(Message("optimum.nothing_to_read", options=typed(**reading)))
    outputs.check(model, data, match)
    fitted = outputs.load(model)
    hints = make_hints(reading)
    measured = fitted.read_samples(data, hints) if data else None
    # With both files, the options are for the rows.
    wanted = fitted.read_wanted(match, None if data else hints) if match else None

    result = fitted.optimize(**arguments, match=wanted, explore=explore, data=measured, random_state=seed)
    if not result.best_measured:
        note([Message("optimum.no_rows")], outputs.lang)
    front_page = UsualPage(Path(f"{stem_of(model)}_front.html"), "optimize", model, [str(result.goal)])
    outputs.deliver(result, front_page if result.front else None)
