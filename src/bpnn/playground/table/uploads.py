"""A file that the user dropped, and how the page asks for it to be read."""

import secrets
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

import msgspec

from bpnn.data.tables.hints import READING_OPTIONS, Hints
from bpnn.data.tables.reading import make_hints, read_bytes
from bpnn.data.tables.table import Table

Json = dict[str, Any]


def form_of(kinds: Mapping[str, Any]) -> type[msgspec.Struct]:
    """A form whose fields have these names and types, and may each be left out."""
    fields = [(name, kind | None, None) for name, kind in kinds.items()]
    return msgspec.defstruct("Form", fields, omit_defaults=True, forbid_unknown_fields=True)


ReadingForm = form_of({name: option.kind for name, option in READING_OPTIONS.items()})


def filled_in(fields: Json, form: type[msgspec.Struct]) -> Json:
    """The fields that were given, once their names and types have been checked."""
    options: Json = msgspec.to_builtins(msgspec.convert(fields, form))
    return options


def hints_of(asked: Json) -> Hints:
    return make_hints(filled_in(asked.get("reading", {}), ReadingForm))


class Upload:
    """It remembers its last reading, since most requests repeat that."""

    def __init__(self, name: str, content: bytes) -> None:
        self.key = secrets.token_hex(8)
        self.name = PurePosixPath(name.replace("\\", "/")).name  # only ever a label, never a path
        self.content = content
        self.sheets: list[str] = []  # known once a workbook with several has been read
        self._last: tuple[Hints, Table] | None = None

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    def read(self, hints: Hints) -> Table:
        last = self._last
        if last and last[0] == hints:
            return last[1]
        table = read_bytes(self.content, hints)
        self._last = (hints, table)
        self.sheets = self.sheets or _sheets_named_in(table)
        return table


def _sheets_named_in(table: Table) -> list[str]:
    """The one that the reader chose comes first."""
    for note in table.notes:
        if note.key == "sheet.chosen":
            values: Json = dict(note.values)
            return [values["name"], *values["others"].values["items"]]
    return []
