"""bpnn explain"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import (
    Given,
    ModelFile,
    Seed,
    typed,
    with_options,
)
from bpnn.cli.output import Outputs, note, with_outputs
from bpnn.data.tables.hints import FILE_OPTIONS
from bpnn.data.tables.reading import make_hints, read
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.report.result import Result
from bpnn.studies.explain.gradients import Gradients


@with_options(reading=FILE_OPTIONS)
@with_outputs
def command(
    model: ModelFile,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="The rows to explain. --importance and --surface can do without."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="One target, or one class. Default: all that the model gives.")
    ] = None,
    row: Annotated[int | None, typer.Option(min=1, help="Explain only this row of FILE, counted from 1.")] = None,
    background: Annotated[
        Path | None, typer.Option(help="A table of usual rows to compare with. Default: ones like the training rows.")
    ] = None,
    importance: Annotated[
        bool, typer.Option("--importance", help="Rank the inputs instead: permutation, Sobol, Garson and Olden.")
    ] = False,
    gradient: Annotated[
        bool, typer.Option("--gradient", help="Write each prediction's derivative by each numeric input instead.")
    ] = False,
    surface: Annotated[
        tuple[str, str] | None, typer.Option(metavar="COL COL", help="Map the prediction over two inputs instead.")
    ] = None,
    seed: Seed = 0,
    *,
    outputs: Outputs,
    reading: Given,
) -> None:
    """These Shapley values and the base add up to the prediction. They are written beside the rows' own columns."""
    if importance and (idle := typed(target=target, row=row, background=background)):
        raise BpnnError(Message("explain.not_for_importance", options=idle))
    if surface and (idle := typed(importance=importance or None, row=row, background=background, seed=seed or None)):
        raise BpnnError(Message("surface.not_with", options=idle))
    others = typed(importance=importance or None, surface=surface, background=background, seed=seed or None)
    if gradient and others:
        raise BpnnError(Message("gradient.not_with", options=others))
    if file is None and not (importance or surface):
        raise BpnnError(Message("explain.needs_file"))
    if file is None and (idle := typed(**reading)):
        raise BpnnError(Message("cli.needs_table", options=idle))
    outputs.check(model, file, background)
    fitted = outputs.load(model)
    hints = make_hints(reading)

    if surface:
        rows = read(file, fitted.hints(hints)) if file else None
        _deliver_table(fitted.surface(*surface, rows, target), outputs)
    elif file and not importance:
        table = read(file, fitted.hints(hints))
        note(table.notes, outputs.lang)
        if row:
            table = _only_row(table, row)
        if gradient:
            _deliver_table(Gradients(fitted.predictor, table, fitted.raw(table), target), outputs)
            return
        usual = read(background, fitted.hints(hints)) if background else None
        explanation = fitted.explain(table, target, background=usual, random_state=seed)
        explanation.own_rows = table
        if not (outputs.out or outputs.as_json):
            note(explanation.notes, outputs.lang)
        _deliver_table(explanation, outputs)
    else:
        samples = fitted.read_samples(file, hints) if file else None
        outputs.deliver(fitted.importance(samples, random_state=seed))


def _deliver_table(result: Result, outputs: Outputs) -> None:
    """The table is printed, or if it goes to a file, its summary."""
    if outputs.out:
        outputs.deliver(result)
    else:
        outputs.deliver_rows(result)


def _only_row(table: Table, row: int) -> Table:
    if row > table.frame.height:
        raise BpnnError(Message("explain.no_such_row", row=row, count=table.frame.height))
    return replace(table, frame=table.frame[row - 1], cells=table.cells[row - 1])
