"""The file panel: how a table was read, column by column."""

from bpnn.data.structure.roles import find_targets
from bpnn.errors import BpnnError
from bpnn.playground.table.controls import PageLanguage, names_a_control
from bpnn.playground.table.uploads import Json, hints_of
from bpnn.playground.table.workbench import Workbench
from bpnn.tables.table import Table

SHOWN_CELLS = 4
SHOWN_LETTERS = 30


def preview(bench: Workbench, asked: Json, say: PageLanguage) -> Json:
    """A file that cannot be read has its `trouble` in place of columns, and says if a control may cure that."""
    try:
        table = bench.file(asked["file"]).read(hints_of(asked))
    except BpnnError as error:
        return {"trouble": say.show(error.message), "curable": names_a_control(error.message)}
    return {
        "rows": table.frame.height,
        "columns": [_column(table, name) for name in table.frame.columns],
        "targets": _usual_targets(table),
        "notes": [say.show(note) for note in table.notes],
    }


def sheets(bench: Workbench, asked: Json, _say: PageLanguage) -> list[str]:
    """Those of a workbook that has been read. A file that is gone has none, which its preview explains."""
    try:
        return bench.file(asked["file"]).sheets
    except BpnnError:
        return []


def _usual_targets(table: Table) -> list[str]:
    try:
        return find_targets(table, None)
    except BpnnError:  # as when the last column holds dates; the user will pick one
        return []


def _column(table: Table, name: str) -> Json:
    values = table.frame[name]
    return {
        "name": name,
        "kind": table.styles[name].kind,
        "numeric": values.dtype.is_numeric(),
        "missing": values.null_count(),
        "cells": ["" if cell is None else str(cell)[:SHOWN_LETTERS] for cell in table.cells[name][:SHOWN_CELLS]],
    }
