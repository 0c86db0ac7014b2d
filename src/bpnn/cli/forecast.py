"""bpnn forecast"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import COLUMNS, READING, Given, Group, Json, Lang, Option, Seed, TableFile, Targets, with_options
from bpnn.cli.output import (
    Figures,
    check_figures,
    check_outputs,
    check_table_ending,
    note,
    print_json,
    save_page,
    stem_of,
    write_figures,
)
from bpnn.data.tables.writing import write_table
from bpnn.messages import Message
from bpnn.studies.forecast.forecast import forecast

METHOD: Group = {
    "lags": Option(int, "How many past steps a network sees."),
    "season": Option(str, "The season's length in steps, or several as in 24,168; 0 for none."),
    "log": Option(bool, "Work on logarithms."),
    "difference": Option(bool, "Learn the change from one step to the next."),
    "hidden": Option(int, "Hidden units; 0 for a linear model."),
}


@with_options(method=("Otherwise chosen by a back-test", METHOD), reading=("Reading the file", READING | COLUMNS))
def command(
    file: TableFile,
    target: Targets = None,
    horizon: Annotated[int, typer.Option(help="How many steps ahead.")] = 12,
    time: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of times. Default: a date, or the rows' order.")
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A column that tells series apart. Default: found, if times repeat."),
    ] = None,
    future: Annotated[Path | None, typer.Option(help="A table of the drivers' values for the steps ahead.")] = None,
    coverage: Annotated[float, typer.Option(help="The share of true values that intervals should hold.")] = 0.9,
    out: Annotated[Path | None, typer.Option(help="Write the forecast to this table.")] = None,
    chart: Annotated[
        Path | None, typer.Option(help="The page with the chart. Default: FILE's name with _forecast.html.")
    ] = None,
    figures: Figures = None,
    seed: Seed = 0,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    method: Given,
    reading: Given,
) -> None:
    """Other columns act as drivers: through their past, or directly where their future values are given."""
    check_outputs([out, chart], [file, future])
    check_figures(figures, [out, chart])
    check_table_ending(out)

    result = forecast(
        file,
        target,
        horizon,
        time=time,
        group=group,
        future=future,
        coverage=coverage,
        random_state=seed,
        **method,
        **reading,
    )
    page = result.page(lang)
    usual_page = out.with_suffix(".html") if out else Path(f"{stem_of(file)}_forecast.html")
    chart = save_page(page, chart, usual_page, command="forecast", source=file, about=result.outlooks)
    if out:
        write_table(out, result.to_frame())
        saved = Message("forecast.saved_both", chart=str(chart), table=str(out))
    else:
        saved = Message("forecast.saved_chart", chart=str(chart))

    note(result.notes, lang)
    if as_json:
        print_json(result.to_dict(lang))
    else:
        print(result.to_text(lang), flush=True)
    note([saved], lang)
    write_figures(page, figures, lang)
