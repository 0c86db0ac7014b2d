"""A folder of Parquet files, as the command line takes it."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.cluster.connection import compute, task
from bpnn.data.dataset import Dataset
from bpnn.data.splits import sample_rows
from bpnn.data.structure.roles import Roles
from bpnn.data.structure.time_order import Moments
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.tables.header import unique_names
from bpnn.tables.hints import Hints
from bpnn.tables.reading import convert
from bpnn.tables.table import Table

PARTITION_CELLS = 2_000_000
FEWEST_PARTITION_ROWS = 1000
SAMPLE_CELLS = 1_000_000
HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Slice:
    """Some rows of one file."""

    path: Path
    start: int
    rows: int
    first_row: int  # its place among the rows of the whole folder
    path_columns: dict[str, str | None] = field(default_factory=dict)

    def read(self) -> pl.DataFrame:
        """The path's columns come first, so that the file's last column stays the default target."""
        stored = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows).collect()
        from_path = {name: value for name, value in self.path_columns.items() if name not in stored.columns}
        columns = [pl.repeat(value, stored.height, dtype=pl.String, eager=True) for value in from_path.values()]
        names = unique_names([*from_path, *stored.columns])
        return pl.DataFrame(dict(zip(names, [*columns, *stored], strict=True)))


def _path_columns(path: Path, folder: Path) -> dict[str, str | None]:
    """Hive's layout, which pandas and Spark write, keeps a column in folders' names, as in site=north/0.parquet."""
    columns = {}
    for part in path.relative_to(folder).parent.parts:
        name, equals, value = part.partition("=")
        if equals:
            columns[unquote(name)] = None if value == HIVE_GAP else unquote(value)
    return columns


def slices_of(folder: Path) -> list[Slice]:
    """Only the files' footers are read here."""
    root = folder.resolve()
    slices = []
    first_names = None
    rows_before = 0
    for path in sorted(root.rglob("*.parquet")):
        try:
            scan = pl.scan_parquet(path, glob=False)
            stored_names = scan.collect_schema().names()
            rows = scan.select(pl.len()).collect().item()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise BpnnError(Message("folder.unreadable", path=str(path), reason=str(error).splitlines()[0])) from None
        path_columns = _path_columns(path, root)
        names = {*stored_names, *path_columns}
        first_names = first_names or names
        if names != first_names:
            raise BpnnError(Message("folder.other_columns", path=str(path)))
        step = max(FEWEST_PARTITION_ROWS, PARTITION_CELLS // max(1, len(names)))
        for start in range(0, rows, step):
            slices.append(Slice(path, start, min(step, rows - start), rows_before + start, path_columns))
        rows_before += rows
    if not slices:
        raise BpnnError(Message("folder.no_rows", path=str(folder)))
    return slices


def _glimpse(piece: Slice, rows: Array) -> pl.DataFrame:
    return piece.read()[rows]


def glimpse(slices: list[Slice], hints: Hints, seed: int) -> tuple[Table, Array]:
    """A sample from every file, read as one table, and each row's place in the folder. It settles the structure."""
    width = replace(slices[0], rows=1).read().width
    share = SAMPLE_CELLS / width / sum(piece.rows for piece in slices)
    drawn = [
        (piece, sample_rows(piece.rows, math.ceil(share * piece.rows), seed + k)) for k, piece in enumerate(slices)
    ]
    samples = compute([task(_glimpse, piece, rows) for piece, rows in drawn])
    places = np.concatenate([piece.first_row + rows for piece, rows in drawn])
    return convert(pl.concat(samples, how="diagonal_relaxed"), hints), places


class Sides(NamedTuple):
    is_tested: Array
    groups: Array  # as for `Dataset.groups`, and numbered alike in every slice


@dataclass(frozen=True)
class ByHash:
    """Tests a share of the rows. Those that agree in these columns stay together; with no columns, none need to."""

    columns: list[str]
    share: float
    seed: int

    @property
    def tests_some(self) -> bool:
        return self.share > 0

    def divide(self, frame: pl.DataFrame, places: Array) -> Sides:
        keys = pl.DataFrame([frame[name] for name in self.columns] or [pl.Series(places)])
        hashes = keys.hash_rows(self.seed).to_numpy()
        return Sides(is_tested=hashes / 2.0**64 < self.share, groups=hashes)


@dataclass(frozen=True)
class ByTime:
    """Tests the rows from one moment on. If no columns tell the time, a row's place does."""

    time: Moments  # without its days
    start: float
    stretch: float  # of time, whose rows stay together inside the training rows

    @property
    def tests_some(self) -> bool:
        return self.start < math.inf

    def divide(self, frame: pl.DataFrame, places: Array) -> Sides:
        times = self.time.read_from(frame) if self.time.columns else places
        return Sides(is_tested=times >= self.start, groups=np.nan_to_num(times / self.stretch).astype(int))


@dataclass(frozen=True, kw_only=True)
class Division:
    """Reads a slice's training rows or its test rows, with no need to see the other slices."""

    hints: Hints
    roles: Roles
    rule: ByHash | ByTime

    def train(self, piece: Slice) -> Dataset:
        return self._side(piece, tested=False)

    def test(self, piece: Slice) -> Dataset:
        return self._side(piece, tested=True)

    def _side(self, piece: Slice, tested: bool) -> Dataset:
        frame = convert(piece.read(), self.hints).frame
        rows = self.roles.labelled_rows(frame)
        sides = self.rule.divide(frame[rows], piece.first_row + rows)
        chosen = sides.is_tested == tested
        data = self.roles.dataset(frame[rows[chosen]])
        return replace(data, groups=sides.groups[chosen])
