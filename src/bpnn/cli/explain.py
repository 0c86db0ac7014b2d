"""bpnn explain"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import READING, Given, Json, Lang, ModelFile, Seed, typed, with_options
from bpnn.cli.output import (
    Figures,
    check_figures,
    check_outputs,
    note,
    print_csv,
    print_json,
    protect_training_table,
    write_figures,
)
from bpnn.data.tables.reading import make_hints, read
from bpnn.data.tables.table import Table
from bpnn.data.tables.writing import FORMATS, beside, format_of, write_bytes
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.model import load
from bpnn.report.result import Findings


@with_options(reading=("Reading the files", READING))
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
    surface: Annotated[
        tuple[str, str] | None, typer.Option(metavar="COL COL", help="Map the prediction over two inputs instead.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx or .parquet file. Default: standard output.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="A page of charts to write, as in why.html.")] = None,
    figures: Figures = None,
    seed: Seed = 0,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    reading: Given,
) -> None:
    """These Shapley values and the base add up to the prediction. They are written beside the rows' own columns."""
    if importance and (idle := typed(target=target, row=row, background=background)):
        raise BpnnError(Message("explain.not_for_importance", options=idle))
    if surface and (idle := typed(importance=importance or None, row=row, background=background, seed=seed or None)):
        raise BpnnError(Message("surface.not_with", options=idle))
    if file is None and not (importance or surface):
        raise BpnnError(Message("explain.needs_file"))
    if file is None and (idle := typed(**reading)):
        raise BpnnError(Message("cli.needs_table", options=idle))
    check_outputs([out, report], [model, file, background])
    check_figures(figures, [out, report])
    kind = format_of(out) if out else "csv"
    fitted = load(model)
    protect_training_table(fitted, out, report)
    hints = make_hints(reading)

    result: Findings
    if surface:
        rows = read(file, fitted.hints(hints)) if file else None
        result = grid = fitted.surface(*surface, rows, target)
        if out:
            write_bytes(out, FORMATS[kind](grid.to_frame()))
        elif not as_json:
            print_csv(FORMATS[kind](grid.to_frame()))
    elif file and not importance:
        table = read(file, fitted.hints(hints))
        note(table.notes, lang)
        if row:
            table = _only_row(table, row)
        usual = read(background, fitted.hints(hints)) if background else None
        result = explanation = fitted.explain(table, target, background=usual, random_state=seed)
        if out:
            write_bytes(out, beside(table, explanation.to_frame(), kind))
        elif not as_json:
            note(explanation.notes, lang)
            print_csv(beside(table, explanation.to_frame(), kind))
    else:
        samples = fitted.read_samples(file, hints) if file else None
        result = ranks = fitted.importance(samples, random_state=seed)
        if out:
            write_bytes(out, FORMATS[kind](ranks.to_frame()))

    if report:
        result.page(lang).save(report)
    if as_json:
        print_json(result.to_dict(lang))
    elif out or importance:
        print(result.to_text(lang), flush=True)
    note([Message("cli.wrote", path=str(path)) for path in (out, report) if path], lang)
    if figures:
        write_figures(result.page(lang), figures, lang)


def _only_row(table: Table, row: int) -> Table:
    if row > table.frame.height:
        raise BpnnError(Message("explain.no_such_row", row=row, count=table.frame.height))
    return replace(table, frame=table.frame[row - 1], cells=table.cells[row - 1])
