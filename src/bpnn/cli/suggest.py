"""bpnn suggest"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import READING, SEARCH_PANEL, Given, Json, Lang, ModelFile, Seed, search_arguments, with_options
from bpnn.cli.output import check_outputs, check_table_ending, note, print_json, protect_training_table
from bpnn.data.tables.reading import make_hints
from bpnn.data.tables.writing import write_table
from bpnn.messages import Message
from bpnn.model import load


@with_options(search=SEARCH_PANEL, reading=("Reading the table", READING))
def command(
    model: ModelFile,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The experiments so far. A row with no result counts as planned.")
    ],
    count: Annotated[int, typer.Option(help="How many experiments.")] = 4,
    out: Annotated[Path | None, typer.Option(help="Write their inputs to this table.")] = None,
    seed: Seed = 0,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    search: Given,
    reading: Given,
) -> None:
    """They are promising, and unlike each other and the table's rows. With no goal, they fill the gaps."""
    arguments = search_arguments(search)
    check_outputs([out], [model, table])
    check_table_ending(out)
    fitted = load(model)
    protect_training_table(fitted, out)

    result = fitted.suggest(
        fitted.read_samples(table, make_hints(reading)), **arguments, count=count, random_state=seed
    )
    note(result.notes, lang)
    if as_json:
        print_json(result.to_dict(lang))
    else:
        print(result.to_text(lang), end="", flush=True)
    if out:
        write_table(out, result.to_frame())
        note([Message("cli.wrote_rows", rows=len(result), path=str(out))], lang)
