"""A table from wherever the caller has it."""

from os import PathLike
from typing import Any, TypeAlias

import polars as pl

from bpnn.data.frame import Frame, collected
from bpnn.tables.hints import Hints
from bpnn.tables.reading import convert, read
from bpnn.tables.table import Table

TableSource: TypeAlias = Any  # a file's path, a `Table`, or whatever `Frame.of` takes


def as_table(source: TableSource, hints: Hints) -> Table:
    """Reads a file, or puts a frame through the same rules. A table has been through them already."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | PathLike):
        return read(source, hints)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return convert(collected(source), hints)
    return convert(Frame.of(source).to_polars(), hints)
