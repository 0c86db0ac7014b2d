"""bpnn predict"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import Cluster, Given, ModelFile, TableFile, executor_at, typed, with_options
from bpnn.cli.output import Outputs, is_parquet_folder, note, print_json, with_outputs
from bpnn.data.tables.hints import FILE_OPTIONS, Hints
from bpnn.data.tables.reading import make_hints, read
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.studies.predictions import Predictions


@with_options(reading=FILE_OPTIONS)
@with_outputs
def command(
    model: ModelFile,
    file: TableFile,
    coverage: Annotated[
        float | None, typer.Option(help="The share of true values that intervals should hold. Default 0.9.")
    ] = None,
    ahead: Annotated[
        int | None,
        typer.Option(
            metavar="K", help="For a dynamic model: predict K steps from measured targets, in place of a free run."
        ),
    ] = None,
    cluster: Cluster = None,
    *,
    outputs: Outputs,
    reading: Given,
) -> None:
    """Columns are matched by name. The rows keep their order and their own values. Without --out, they are printed."""
    hints = make_hints(reading)
    if is_parquet_folder(file):
        with executor_at(cluster):
            _predict_folder(_static(outputs.load(model), ahead), file, hints, coverage, outputs)
        return
    if cluster:
        raise BpnnError(Message("cli.cluster_needs_folder"))
    outputs.check(model, file)
    fitted = outputs.load_any(model)
    table = read(file, fitted.hints(hints))
    if isinstance(fitted, Model):
        added = _static(fitted, ahead).predictions(table, coverage)
    else:
        added = fitted.predictions(table, coverage, ahead)
        note([Message("dynamic.ahead", count=ahead) if ahead else Message("dynamic.free_run")], outputs.lang)
    outputs.deliver_rows(Predictions(table, added, file.name))


def _static(model: Model, ahead: int | None) -> Model:
    if ahead is not None:
        raise BpnnError(Message("dynamic.ahead_needs_it"))
    return model


def _predict_folder(model: Model, folder: Path, hints: Hints, coverage: float | None, outputs: Outputs) -> None:
    from bpnn.cluster.folder import predict_folder

    if outputs.out is None:
        raise BpnnError(Message("folder.needs_out"))
    if idle := typed(report=outputs.report, figures=outputs.figures):
        raise BpnnError(Message("cli.no_page_for_folder", options=idle))
    rows = predict_folder(model, folder, outputs.out, hints, coverage)
    note([Message("cli.wrote_rows", rows=rows, path=str(outputs.out))], outputs.lang)
    if outputs.as_json:
        print_json({"rows": rows})
