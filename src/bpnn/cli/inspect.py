"""bpnn inspect"""

from pathlib import Path
from typing import Annotated

import typer

from bpnn.cli.options import Given, typed, with_options
from bpnn.cli.output import Outputs, with_outputs
from bpnn.data.tables.hints import READING_OPTIONS
from bpnn.data.tables.reading import make_hints, read
from bpnn.errors import BpnnError
from bpnn.files import is_model_file
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.studies.table_summary import TableSummary


@with_options(reading=READING_OPTIONS)
@with_outputs
def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table or a .bpnn model.")],
    *,
    outputs: Outputs,
    reading: Given,
) -> None:
    outputs.check(file)
    if not is_model_file(file):
        outputs.deliver(TableSummary(read(file, make_hints(reading))))
        return
    if reading:
        raise BpnnError(Message("cli.model_is_no_table", options=typed(**reading)))
    from bpnn.model_report.summary import ModelSummary  # which a look at a table does without

    model = outputs.load_any(file)
    outputs.deliver(ModelSummary(model) if isinstance(model, Model) else model.summary())
