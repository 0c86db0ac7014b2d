"""bpnn inspect"""

from pathlib import Path
from typing import Annotated

import polars as pl
import typer

from bpnn.cli.options import COLUMNS, READING, Given, Json, Lang, typed, with_options
from bpnn.cli.output import print_json
from bpnn.data.tables.hints import Kind
from bpnn.data.tables.reading import make_hints, read
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.files import is_model_file
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.report.text import columns, figure, figures

SHOWN_VALUES = 3
SHOWN_LETTERS = 40


@with_options(reading=("Reading the file", READING | COLUMNS))
def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table or a .bpnn model.")],
    lang: Lang = "en",
    as_json: Json = False,
    *,
    reading: Given,
) -> None:
    say = LANGUAGES[lang]
    if is_model_file(file):
        if reading:
            raise BpnnError(Message("cli.model_is_no_table", options=typed(**reading)))
        _show_model(file, as_json, say)
    elif as_json:
        print_json(_table_json(read(file, make_hints(reading)), say))
    else:
        print(_table_text(read(file, make_hints(reading)), say))


def _show_model(file: Path, as_json: bool, say: Language) -> None:
    # Imported here, so that looking at a table need not load the engine.
    from bpnn.cli.model_summary import model_json, model_text, notes_text, settings_of
    from bpnn.model import load

    model = load(file)
    if as_json:
        print_json(model_json(model, say))
        return
    settings = [f"{name}={value}" for name, value in settings_of(model).items()]
    print(model_text(model, say))
    print(notes_text(model, say), end="")
    print(say("inspect.made_by", version=model.origin.version, settings=settings))


def _table_json(table: Table, say: Language) -> dict[str, object]:
    listing = [
        {"name": column.name, "kind": table.styles[column.name].kind, "missing": column.null_count()}
        for column in table.frame
    ]
    notes = [say.show(note) for note in table.notes]
    return {"rows": table.frame.height, "columns": listing, "has_header": table.has_header, "notes": notes}


def _table_text(table: Table, say: Language) -> str:
    places = {name: place for place, name in enumerate(table.cells.columns, 1)}
    rows: list[list[object]] = [
        ["", say("report.column"), say("report.kind"), say("inspect.values"), say("inspect.missing")]
    ]
    for column in table.frame:
        kind = table.styles[column.name].kind
        values = _values(column, kind, say)
        rows.append([places[column.name], column.name, say(f"kind.{kind}"), values, column.null_count()])
    paragraphs = [say("inspect.size", rows=table.frame.height, columns=table.frame.width), columns(rows, left=4)]
    if table.notes:
        paragraphs.append("\n".join(map(say.show, table.notes)))
    return "\n\n".join(paragraphs)


def _values(column: pl.Series, kind: Kind, say: Language) -> str:
    if not column.count():
        return ""
    if kind in ("number", "date", "time"):
        low, high = (end.removesuffix(" 00:00:00") for end in figures([column.min(), column.max()]))
        return say("list.range", low=low, high=high)
    distinct = column.drop_nulls().unique(maintain_order=True)
    first = say.show(listed(map(figure, distinct.head(SHOWN_VALUES))))[:SHOWN_LETTERS]
    return say("inspect.more_values", first=first, count=len(distinct)) if len(distinct) > SHOWN_VALUES else first
