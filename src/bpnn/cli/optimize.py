"""bpnn optimize"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import (
    READING,
    SEARCH_PANEL,
    Given,
    Json,
    Lang,
    ModelFile,
    Seed,
    search_arguments,
    typed,
    with_options,
)
from bpnn.cli.output import (
    Figures,
    check_figures,
    check_outputs,
    check_table_ending,
    note,
    print_json,
    protect_training_table,
    save_page,
    stem_of,
    write_figures,
)
from bpnn.data.tables.reading import make_hints
from bpnn.data.tables.writing import write_table
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.model import load


@with_options(search=SEARCH_PANEL, reading=("Reading --data", READING))
def command(
    model: ModelFile,
    explore: Annotated[
        bool, typer.Option("--explore", help="Also try combinations of inputs unlike any that were measured.")
    ] = False,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of measured rows, whose best is shown too.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Write the answer, or the whole front, to this table.")] = None,
    chart: Annotated[
        Path | None, typer.Option(help="The page with the front's chart. Default: MODEL's name with _front.html.")
    ] = None,
    figures: Figures = None,
    seed: Seed = 0,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    search: Given,
    reading: Given,
) -> None:
    """Inputs stay where the data supports the model, unless told otherwise. Several goals give their trade-off."""
    arguments = search_arguments(search)
    if reading and not data:
        raise BpnnError(Message("optimum.nothing_to_read", options=typed(**reading)))
    goals = sum(len(arguments[kind] or ()) for kind in ("maximize", "minimize", "reach"))
    if goals == 1 and (idle := typed(chart=chart, figures=figures)):
        raise BpnnError(Message("optimum.no_front", options=idle))
    check_outputs([out, chart], [model, data])
    check_figures(figures, [out, chart])
    check_table_ending(out)
    fitted = load(model)
    protect_training_table(fitted, out, chart)
    measured = fitted.read_samples(data, make_hints(reading)) if data else None

    result = fitted.optimize(**arguments, explore=explore, data=measured, random_state=seed)
    note(result.notes, lang)
    if not result.best_measured:
        note([Message("optimum.no_rows")], lang)
    if as_json:
        print_json(result.to_dict(lang))
    else:
        print(result.to_text(lang), end="", flush=True)
    if out:
        write_table(out, result.to_frame())
        note([Message("cli.wrote", path=str(out))], lang)
    if result.front:
        page = result.page(lang)
        usual_page = Path(f"{stem_of(model)}_front.html")
        chart = save_page(page, chart, usual_page, command="optimize", source=model, about=[str(result.goal)])
        note([Message("cli.saved_charts", path=str(chart))], lang)
        write_figures(page, figures, lang)
