"""bpnn predict"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import READING, Cluster, Given, Json, Lang, ModelFile, TableFile, executor_at, with_options
from bpnn.cli.output import check_outputs, is_parquet_folder, note, print_csv, print_json, protect_training_table
from bpnn.data.tables.reading import make_hints, read
from bpnn.data.tables.writing import beside, format_of, write_bytes
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.model import load
from bpnn.predictor.prediction_table import OUTSIDE


@with_options(reading=("Reading the file", READING))
def command(
    model: ModelFile,
    file: TableFile,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx or .parquet file. Default: CSV on standard output.")
    ] = None,
    coverage: Annotated[
        float | None, typer.Option(help="The share of true values that intervals should hold. Default 0.9.")
    ] = None,
    cluster: Cluster = None,
    lang: Lang = "en",
    as_json: Json = False,
    *,
    reading: Given,
) -> None:
    """Columns are matched by name. The rows keep their order and their own values."""
    hints = make_hints(reading)
    if is_parquet_folder(file):
        from bpnn.cluster.folder import predict_folder

        if out is None:
            raise BpnnError(Message("folder.needs_out"))
        with executor_at(cluster):
            rows = predict_folder(load(model), file, out, hints, coverage)
        note([Message("cli.wrote_rows", rows=rows, path=str(out))], lang)
        if as_json:
            print_json({"rows": rows})
        return

    if cluster:
        raise BpnnError(Message("cli.cluster_needs_folder"))
    check_outputs([out], [model, file])
    kind = format_of(out) if out else "csv"
    fitted = load(model)
    protect_training_table(fitted, out)
    table = read(file, fitted.hints(hints))
    added = fitted.predictions(table, coverage)
    note(table.notes, lang)
    if outside := added[OUTSIDE].count():
        note([Message("cli.outside", count=outside)], lang)
    if out:
        write_bytes(out, beside(table, added, kind))
        note([Message("cli.wrote_rows", rows=added.height, path=str(out))], lang)
    if as_json:
        print_json({"rows": added.height, "predictions": added.to_dict(as_series=False)})
    elif not out:
        print_csv(beside(table, added, kind))
