"""Models to and from other tools. A format is a module with a `write` function, and an entry here."""

import sys
from importlib import import_module
from typing import NamedTuple

from bpnn.errors import BpnnError
from bpnn.export.steps import Program, TableLookup
from bpnn.messages import Message
from bpnn.names import Names
from bpnn.predictor.export_limits import LATEX_WEIGHTS, WORKBOOK_CELLS

CELLS_AN_INPUT = 3  # in a small network


class Retraining(NamedTuple):
    """A way to one small network, which an error may suggest."""

    command: str
    units: int  # the fewest that its inputs may feed


class ExportFormat(NamedTuple):
    """Where a format is written, and how large a model its consumers can still open."""

    module: str  # imported on first use, since some need an optional package
    suffix: str
    most_weights: int = 5_000_000
    most_cells: int = sys.maxsize  # of one row: its inputs, and all that its steps write

    def holds(self, *, weights: int, cells: int) -> bool:
        return weights <= self.most_weights and cells <= self.most_cells


FORMATS = Names(
    "export_format",
    {
        "onnx": ExportFormat("to_onnx", ".onnx", most_weights=200_000_000),  # a protocol buffer ends at 2 GB
        "c": ExportFormat("to_c", ".c"),
        "python": ExportFormat("to_python", ".py"),
        "matlab": ExportFormat("to_matlab", ".m"),
        "xlsx": ExportFormat("to_xlsx", ".xlsx", most_weights=15_000, most_cells=WORKBOOK_CELLS),
        "latex": ExportFormat("to_latex", ".tex", most_weights=LATEX_WEIGHTS),
    },
    py="python",
    m="matlab",
    octave="matlab",
    excel="xlsx",
    tex="latex",
)


def export(program: Program, to: str, retrain: Retraining) -> bytes:
    """The contents of a file in the format `to`.

    If the model is too large for it, the error suggests `retrain`, unless the inputs alone are too many.
    """
    name = FORMATS.resolve(to)
    entry = FORMATS[name]
    if not entry.holds(weights=program.size, cells=program.cells):
        raise _too_large(program, name, retrain)
    content: str | bytes = import_module(f"bpnn.export.{entry.module}").write(program)
    return content.encode() if isinstance(content, str) else content


def _too_large(program: Program, name: str, retrain: Retraining) -> BpnnError:
    entry = FORMATS[name]
    if program.size > entry.most_weights:
        cause = Message("export.over_weights", count=program.size, format=name, most=entry.most_weights)
    else:
        cause = Message("export.over_cells", count=program.cells, format=name, most=entry.most_cells)
    others = [key for key, other in FORMATS.items() if other.holds(weights=program.size, cells=program.cells)]
    if not others:
        return BpnnError(Message("export.retrain", cause=cause, retrain=retrain.command))
    if _holds_the_inputs(entry, program, retrain.units):
        return BpnnError(Message("export.retrain_or_other", cause=cause, others=others, retrain=retrain.command))
    lasting_cause = Message("export.too_many_inputs", cause=cause)
    return BpnnError(Message("export.other_format", cause=lasting_cause, others=others))


def _holds_the_inputs(entry: ExportFormat, program: Program, units: int) -> bool:
    """With their labels' tables, and their weights into so many units."""
    tables = {(step.text, step.table.shape) for step in program.steps if isinstance(step, TableLookup)}
    inputs = len(program.numbers) + sum(width for _, (_, width) in tables)
    in_tables = sum(labels * width for _, (labels, width) in tables)
    return entry.holds(weights=units * inputs + in_tables, cells=CELLS_AN_INPUT * inputs)
