"""bpnn forecast"""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import Given, Seed, TableFile, Targets, with_options
from bpnn.cli.output import Outputs, UsualPage, stem_of, with_outputs
from bpnn.data.tables.hints import READING_OPTIONS
from bpnn.options import Option
from bpnn.studies.forecast.forecast import forecast

_method = partial(Option, section="Otherwise chosen by a back-test")
METHOD = {
    "lags": _method(kind=int, help="How many past steps a network sees."),
    "season": _method(kind=str, help="The season's length in steps, or several as in 24,168; 0 for none."),
    "log": _method(kind=bool, help="Work on logarithms."),
    "difference": _method(kind=bool, help="Learn the change from one step to the next."),
    "hidden": _method(kind=int, help="Hidden units; 0 for a linear model."),
}


@with_options(method=METHOD, reading=READING_OPTIONS)
@with_outputs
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
    seed: Seed = 0,
    *,
    outputs: Outputs,
    method: Given,
    reading: Given,
) -> None:
    """Other columns act as drivers: through their past, or directly where their future values are given.

    The page with the chart is by default FILE's name with _forecast.html.
    """
    outputs.check(file, future)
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
    page = outputs.out.with_suffix(".html") if outputs.out else Path(f"{stem_of(file)}_forecast.html")
    outputs.deliver(result, UsualPage(page, "forecast", file, result.outlooks))
