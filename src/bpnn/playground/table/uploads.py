"""A file that the user dropped, and its table as the page asks for it to be read."""

import hashlib
import re
from collections import deque
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from bpnn.data.tables.hints import READING_OPTIONS, Hints
from bpnn.data.tables.reading import make_hints, read_bytes
from bpnn.data.tables.table import Table
from bpnn.messages import Message
from bpnn.playground.table.forms import Json, keywords

KEPT_READINGS = 2  # one without the user's choices about columns, and one with them
_OWN_ENDING = re.compile(r"_run\d+(_next)?$")  # of a download that comes back. It would grow with each round


class Source(Struct):
    """A file's key, and the reader's options."""

    file: str
    reading: Json = {}

    @property
    def hints(self) -> Hints:
        return make_hints(keywords(self.reading, READING_OPTIONS))


class FileName(NamedTuple):
    name: str
    sheet: str | None = None  # if the file has several

    @property
    def stem(self) -> str:
        stem = PurePosixPath(self.name.removesuffix(".gz")).stem
        stem = _OWN_ENDING.sub("", stem)
        return f"{stem}_{self.sheet}" if self.sheet else stem

    def described(self) -> Message | str:
        return Message("bench.sheet_of", name=self.name, sheet=self.sheet) if self.sheet else self.name


class Upload:
    """Its key follows from its name and its bytes, so the same file is the same one after a restart too."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = PurePosixPath(name.replace("\\", "/")).name  # only ever a label, never a path
        self.content = content
        self.key = hashlib.sha256(self.name.encode() + content).hexdigest()
        self.sheets: list[str] = []  # known once a workbook with several has been read. The reader's choice is first
        self._readings: deque[tuple[Hints, Table]] = deque(maxlen=KEPT_READINGS)

    def read(self, hints: Hints) -> Table:
        for known_hints, table in list(self._readings):
            if known_hints == hints:
                return table
        table = read_bytes(self.content, hints)
        self._readings.append((hints, table))
        self.sheets = self.sheets or table.sheets
        return table

    def named(self, hints: Hints) -> FileName:
        """With the sheet that these hints read."""
        return FileName(self.name, hints.sheet or next(iter(self.sheets), None))
