"""bpnn predict"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from bpnn.cli.common import (
    READING,
    Cluster,
    Json,
    ModelFile,
    TableFile,
    check_outputs,
    is_parquet_folder,
    on_cluster,
    with_options,
)
from bpnn.cli.display import note, print_json
from bpnn.errors import BpnnError
from bpnn.model import load
from bpnn.tables.writing import beside, format_of, write_bytes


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
    as_json: Json = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Columns are matched by name. The rows keep their order and their own values."""
    if is_parquet_folder(file):
        from bpnn.workflows.folder import predict_folder

        if out is None:
            raise BpnnError("Predictions for a folder go to a new folder. Name it with --out.")
        with on_cluster(cluster):
            return note([f"Wrote {predict_folder(load(model), file, out, coverage):,} rows to {out}."])
    check_outputs([out], [model, file])
    kind, fitted = format_of(out) if out else "csv", load(model)
    table = fitted.read(file, **reading)
    added = fitted.predictions(table.frame, coverage)
    note(table.notes)
    if outside := added["outside_training_range"].count():
        note(
            [
                f"{outside:,} row(s) have an input outside the training range, named in the last column. "
                "Trust those less."
            ]
        )
    if out:
        write_bytes(out, beside(table, added, kind))
        note([f"Wrote {added.height:,} rows to {out}."])
    if as_json:
        print_json({"rows": added.height, "predictions": added.to_dict(as_series=False)})
    elif not out:
        sys.stdout.buffer.write(beside(table, added, kind))
    return None
