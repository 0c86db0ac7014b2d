"""The file panel: each column's role and kind, as the user chose them and as training will take them."""

from contextlib import suppress
from typing import Literal

import msgspec

from bpnn.data.structure.roles import Roles, assign_roles, find_targets
from bpnn.data.tables.hints import UNREAD_KINDS
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.playground.table.forms import Json
from bpnn.playground.table.results import PageLanguage
from bpnn.playground.table.uploads import Source, Upload
from bpnn.playground.table.workbench import Workbench

SHOWN_CELLS = 4
SHOWN_LETTERS = 30

Role = Literal["input", "target", "ignore"]


class Choices(Source):
    """What the user chose, by column. A choice about a column that this sheet lacks has no effect."""

    roles: dict[str, Role] = msgspec.field(default_factory=dict)
    kinds: dict[str, Literal["numeric", "categorical"]] = msgspec.field(default_factory=dict)

    def source(self, table: Table) -> Source:
        """With the choices about this table's columns as options of the reader."""
        reading = dict(self.reading)
        for name in table.frame.columns:
            option = "ignore" if self.roles.get(name) == "ignore" else self.kinds.get(name)
            if option:
                reading[option] = [*reading.get(option, []), name]
        return Source(self.file, reading)

    def targets(self, table: Table) -> list[str]:
        """The usual ones stand until the user has marked any."""
        marked = [name for name in table.frame.columns if self.roles.get(name) == "target"]
        return marked or [name for name in _usual_targets(table) if name not in self.roles]


def preview(bench: Workbench, choices: Choices, say: PageLanguage) -> Json:
    """A file that cannot be read has its `trouble`, and no columns."""
    sheets: list[str] = []
    try:
        upload = bench.file(choices.file)
        sheets = upload.sheets
        return _preview(upload, choices, say)
    except BpnnError as error:
        return {"trouble": say.show(error.message), "sheets": sheets, "columns": []}


def _preview(upload: Upload, choices: Choices, say: PageLanguage) -> Json:
    """If only the choices make `trouble`, the columns stay on show, so that it can be undone."""
    table = as_found = upload.read(choices.hints)
    source = choices.source(as_found)
    trouble = ""
    try:
        table = upload.read(source.hints)
    except BpnnError as error:
        trouble = say.show(error.message)
    roles = _roles(table, choices.targets(as_found), source)
    return {
        "trouble": trouble,
        "sheets": upload.sheets,
        "source": msgspec.to_builtins(source),
        "rows": table.frame.height,
        "columns": [_column(as_found, name, choices, roles) for name in as_found.frame.columns],
        "notes": [say.show(note) for note in table.notes],
    }


def _usual_targets(table: Table) -> list[str]:
    """All the responses of a designed experiment, or else the last column, unless that holds dates."""
    with suppress(BpnnError):
        return assign_roles(table, target=None, task=None, group=None).targets
    with suppress(BpnnError):
        return find_targets(table, None)
    return []


def _roles(table: Table, targets: list[str], source: Source) -> Roles:
    """As training assigns them. If it would refuse the targets, every other column that was read is an input."""
    hints = source.hints
    if targets:
        with suppress(BpnnError):
            return assign_roles(table, targets, task=None, group=None, settled={*hints.numeric, *hints.categorical})
    inputs = [name for name, style in table.styles.items() if style.kind not in UNREAD_KINDS]
    return Roles(targets, inputs, "regression")


def _column(table: Table, name: str, choices: Choices, roles: Roles) -> Json:
    values = table.frame[name]
    role: Role = "input" if name in roles.inputs else "ignore"
    if name in roles.targets:
        role = "target"
    is_constant = role == "ignore" and values.n_unique() == 1
    return {
        "name": name,
        "role": role,
        "kind": table.styles[name].kind,
        "chosen_kind": choices.kinds.get(name, ""),
        "numeric": values.dtype.is_numeric(),
        "constant": is_constant,
        "missing": values.null_count(),
        "cells": ["" if cell is None else str(cell)[:SHOWN_LETTERS] for cell in table.cells[name][:SHOWN_CELLS]],
    }
