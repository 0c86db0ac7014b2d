"""XLSX, XLS and ODS to a grid of cells."""

import json
import subprocess
import sys
from typing import Any

import polars as pl

from bpnn.data.tables.hints import Hints
from bpnn.data.tables.table import Grid
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import unknown

MOST_SECONDS = 120
RUST_OUT_OF_MEMORY = "memory allocation of"  # calamine's last words before it aborts
WEIGHT_OF_ANY_CELL = 0.2  # a number gets 1 more; words count little, since notes are made of them


def read_workbook(data: bytes, hints: Hints) -> Grid:
    """The sheet that the hints name, or else the visible one that holds the most data."""
    grids = {name: _to_grid(text) for name, text in _sheets_as_csv(data, hints.sheet).items() if text}
    if not grids:
        raise BpnnError(Message("sheet.empty"))
    chosen = max(grids, key=lambda name: _amount_of_data(grids[name].cells))
    grid = grids.pop(chosen)
    if grids:
        grid.notes.append(Message("sheet.chosen", name=chosen, others=listed(grids)))
        grid.sheets = [chosen, *grids]
    return grid


def _sheets_as_csv(data: bytes, wanted: str | None) -> dict[str, str]:
    answer = _ask_child(data, wanted)
    if "failure" in answer:
        raise BpnnError(Message(f"sheet.{answer['failure']}", reason=answer["reason"]))
    if wanted and not answer["sheets"]:
        raise unknown("sheet", wanted, answer["names"])
    return answer["sheets"]


def _ask_child(data: bytes, wanted: str | None) -> dict[str, Any]:
    """`sheet_worker` says why there is a child process, and what it answers."""
    command = [sys.executable, "-P", "-m", "bpnn.data.tables.sheet_worker", str(wanted or "")]
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=MOST_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise BpnnError(Message("sheet.too_slow", seconds=MOST_SECONDS)) from None
    except OSError as error:
        raise BpnnError(Message("sheet.reader_failed", reason=str(error))) from None
    complaint = child.stderr.decode(errors="replace").strip()
    if RUST_OUT_OF_MEMORY in complaint:
        raise BpnnError(Message("sheet.too_large"))
    try:
        return json.loads(child.stdout.rpartition(b"\n")[-1])
    except ValueError:
        reason = complaint.rpartition("\n")[-1] or Message("sheet.exit_status", status=child.returncode)
        raise BpnnError(Message("sheet.reader_failed", reason=reason)) from None


def _to_grid(text: str) -> Grid:
    numbered = pl.read_csv(text.encode(), has_header=False, infer_schema=False)
    return Grid(cells=numbered[:, 1:], lines=numbered.to_series(0).cast(pl.Int64))


def _amount_of_data(cells: pl.DataFrame) -> float:
    n_numbers = sum(cells.select(pl.all().cast(pl.Float64, strict=False).count()).row(0))
    n_cells = sum(cells.count().row(0))
    return n_numbers + WEIGHT_OF_ANY_CELL * n_cells
