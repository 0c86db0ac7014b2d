"""bpnn forecast"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from bpnn.cli.options import Given, Seed, TableFile, Targets, with_options
from bpnn.cli.output import Outputs, UsualPage, note, progress_bar, stem_of, with_outputs
from bpnn.data.tables.hints import READING_OPTIONS
from bpnn.names import LANGUAGES
from bpnn.options import declared
from bpnn.studies.forecast.forecast import forecast
from bpnn.studies.forecast.past import Method
from bpnn.studies.forecast.placement import RowOptions

PROGRESS_SECONDS = 5  # between lines of progress, where there is no terminal for a bar


@with_options(steps=declared(RowOptions), method=declared(Method), reading=READING_OPTIONS)
@with_outputs
def command(
    file: TableFile,
    target: Targets = None,
    horizon: Annotated[int, typer.Option(help="How many steps ahead.")] = 12,
    time: Annotated[
        str | None,
        typer.Option(metavar="COL", help="The column of times, or rows. Default: a date, or else rows."),
    ] = None,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="A column that tells series apart. Default: found from the table."),
    ] = None,
    future: Annotated[Path | None, typer.Option(help="A table of the drivers' values for the steps ahead.")] = None,
    coverage: Annotated[float, typer.Option(help="The share of true values that intervals should hold.")] = 0.9,
    seed: Seed = 0,
    *,
    outputs: Outputs,
    steps: Given,
    method: Given,
    reading: Given,
) -> None:
    """Other columns act as drivers: through their past, or directly where their future values are given.

    The page with the chart is by default FILE's name with _forecast.html.
    """
    outputs.check(file, future)
    with _progress(LANGUAGES[outputs.lang]("forecast.progress")) as on_progress:
        result = forecast(
            file,
            target,
            horizon,
            time=time,
            group=group,
            future=future,
            coverage=coverage,
            random_state=seed,
            on_progress=on_progress,
            **steps,
            **method,
            **reading,
        )
    page = outputs.out.with_suffix(".html") if outputs.out else Path(f"{stem_of(file)}_forecast.html")
    usual_page = UsualPage(page, "forecast", file, result.outlooks)
    if outputs.table and not outputs.as_json:
        note(result.asides, outputs.lang)
        print(result.summary(outputs.lang), end="", flush=True)
        outputs.write(result, usual_page)
    else:
        outputs.deliver(result, usual_page)


@contextmanager
def _progress(title: str) -> Iterator[Callable[[float], None]]:
    """A bar on a terminal. Elsewhere, as in a log, a line every few seconds."""
    last_shown = monotonic()

    def print_line(done: float) -> None:
        nonlocal last_shown
        if monotonic() - last_shown >= PROGRESS_SECONDS:
            last_shown = monotonic()
            print(f"{title} {done:.0%}", file=sys.stderr, flush=True)

    with progress_bar(title) as move_bar:
        yield move_bar or print_line
