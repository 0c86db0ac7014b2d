"""bpnn suggest"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import GOALS, Given, ModelFile, Seed, search_arguments, with_options
from bpnn.cli.output import Outputs, with_outputs
from bpnn.data.tables.hints import FILE_OPTIONS
from bpnn.data.tables.reading import make_hints


@with_options(search=GOALS, reading=FILE_OPTIONS)
@with_outputs
def command(
    model: ModelFile,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The experiments so far. A row with no result counts as planned.")
    ],
    count: Annotated[int, typer.Option(help="How many experiments.")] = 4,
    seed: Seed = 0,
    *,
    outputs: Outputs,
    search: Given,
    reading: Given,
) -> None:
    """They are promising, and unlike each other and the table's rows. With no goal, they fill the gaps."""
    arguments = search_arguments(search)
    outputs.check(model, table)
    fitted = outputs.load(model)
    tried = fitted.read_samples(table, make_hints(reading))
    outputs.deliver(fitted.suggest(tried, **arguments, count=count, random_state=seed))
