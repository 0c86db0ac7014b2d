"""Any table that a caller brings, as one matrix of numbers."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.forks import require_polars_threads
from bpnn.messages import Message

if TYPE_CHECKING:
    import polars as pl

Matrix: TypeAlias = Any  # (rows, columns): a NumPy array or a SciPy CSR matrix, which stays sparse
TableLike: TypeAlias = Any  # what `Frame.of` takes. Its libraries share no type, and some are optional

BLOCK_CELLS = 1 << 17  # a block of this many float64 numbers stays in the cache
SMALLEST_BLOCK = 256  # rows
MICROSECONDS_A_DAY = 86_400e6
NANOSECONDS_AN_HOUR = 3600e9
NUMERIC = "fiub"  # NumPy's codes for floats, integers and booleans


def label(value: object) -> str:
    """A category's text. 7 and 7.0 are one category."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value)


def blocks(rows: int, width: int) -> Iterator[slice]:
    """The rows in runs that fit the cache."""
    step = max(SMALLEST_BLOCK, BLOCK_CELLS // max(width, 1))
    return (slice(start, start + step) for start in range(0, rows, step))


def dense(values: Matrix) -> Array:
    """Part of a frame's values as float64, even if they are sparse."""
    return np.asarray(values if isinstance(values, np.ndarray) else values.toarray(), np.float64)


@dataclass
class Frame:
    """Gaps are NaN, dates are days since 1970 by their own clock, and a text cell is its index in `levels`."""

    values: Matrix
    names: list[str] | None = None
    levels: dict[int, list[str]] = field(default_factory=dict)
    dates: dict[int, str | None] = field(default_factory=dict)  # each with its time zone

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows])

    def name_of(self, index: int) -> str:
        """What a model calls the column."""
        return self.names[index] if self.names else f"x{index + 1}"

    def column(self, index: int) -> Array:
        return dense(self.values[:, index : index + 1])[:, 0]

    def to_polars(self) -> "pl.DataFrame":
        import polars as pl

        require_polars_threads()
        names = self.names or [f"column_{index + 1}" for index in range(self.width)]
        columns = []
        for index, name in enumerate(names):
            column = pl.Series(name, self.column(index), nan_to_null=True)
            if index in self.levels:
                column = pl.Series(name, self.levels[index], pl.String).gather(column.cast(pl.Int64))
            elif index in self.dates:
                column = _as_dates(column, self.dates[index])
            columns.append(column)
        return pl.DataFrame(columns)

    @staticmethod
    def of(table: TableLike) -> "Frame":
        """From an array, a sparse matrix, a pandas or polars frame, a dict of columns or a list of dicts."""
        if isinstance(table, Frame):
            return table
        table = collected(table)
        if is_records(table):
            table = columns_of_records(table)
        if hasattr(table, "tocsr"):
            return Frame(table.tocsr())
        if isinstance(table, Mapping):
            return _of_columns([_as_column(cells) for cells in table.values()], list(map(str, table)))
        if hasattr(table, "get_columns"):
            return _of_columns(table.get_columns(), table.columns)
        if hasattr(table, "columns"):
            return _of_pandas(table)
        values = np.asarray(table)
        if values.ndim != 2:
            raise BpnnError(Message("data.not_a_table", shape=str(values.shape)))
        if values.dtype.kind in NUMERIC:
            return Frame(values)
        return _of_columns(list(np.asarray(table, object).T), None)


def collected(table: TableLike) -> TableLike:
    """A polars LazyFrame as a frame. Anything else stays as it is."""
    return table.collect() if hasattr(type(table), "collect_schema") and hasattr(type(table), "collect") else table


def _as_dates(days: "pl.Series", zone: str | None) -> "pl.Series":
    import polars as pl

    local = (days * MICROSECONDS_A_DAY).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null") if zone else local


def in_zone(days: Array, own: str, other: str) -> Array:
    """Days by the clock of one zone, as the clock of another shows the same moments."""
    import polars as pl

    return as_numbers(_as_dates(pl.Series(days, nan_to_null=True), own).dt.convert_time_zone(other))


def is_pandas(table: TableLike) -> bool:
    return hasattr(table, "iloc") and hasattr(table, "columns")


def is_by_name(table: object) -> bool:
    """Whether it is a dict of columns, or of one row's values. SciPy's DOK matrices are dicts too, but of cells."""
    return isinstance(table, Mapping) and not hasattr(table, "tocsr")


def is_records(table: TableLike) -> bool:
    """Whether it is a list with a dict for each row."""
    return isinstance(table, list | tuple) and bool(table) and isinstance(table[0], Mapping)


def columns_of_records(rows: Sequence[Mapping[object, object]]) -> dict[object, Array]:
    """A column for each key, in the order of their first use. A row that lacks a key has a gap there."""
    if not all(isinstance(row, Mapping) for row in rows):
        raise BpnnError(Message("data.mixed_rows"))
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: np.fromiter((row.get(name) for row in rows), object, len(rows)) for name in names}


def as_numbers(column: Any) -> Array:
    """One column by itself, as a frame would hold it."""
    return _convert(_as_column(column)).values.astype(np.float64, copy=False)


def _as_column(cells: Any) -> Any:
    """A list or a lone value becomes an array. What has a type of its own keeps it."""
    if hasattr(cells, "dtype") and len(getattr(cells, "shape", ())):
        return cells
    return np.atleast_1d(np.array(cells, object))


def _of_pandas(table: Any) -> Frame:
    named = all(isinstance(name, str) for name in table.columns)
    names = list(table.columns) if named else None
    if all(isinstance(dtype, np.dtype) and dtype.kind in NUMERIC for dtype in table.dtypes):
        return Frame(table.to_numpy(np.float64), names)
    return _of_columns([column for _, column in table.items()], names)


def _of_columns(columns: list[Any], names: list[str] | None) -> Frame:
    if len({len(column) for column in columns}) != 1:
        raise BpnnError(Message("data.ragged"))
    frame = Frame(np.empty((len(columns[0]), len(columns)), order="F"), names)
    for index, column in enumerate(columns):
        converted = _convert(column)
        frame.values[:, index] = converted.values
        if converted.is_date:
            frame.dates[index] = converted.zone
        if converted.levels is not None:
            frame.levels[index] = converted.levels
    return frame


class _Converted(NamedTuple):
    values: Array
    is_date: bool = False
    zone: str | None = None
    levels: list[str] | None = None


def _convert(column: Any) -> _Converted:
    import polars as pl

    series = column.alias("") if isinstance(column, pl.Series) else _to_polars(column)
    if series.dtype == pl.String and not isinstance(column, pl.Series):
        return _coded(series.to_list())
    if series.dtype in (pl.Date, pl.Datetime):
        zone = getattr(series.dtype, "time_zone", None)
        local = series.dt.replace_time_zone(None) if zone else series
        microseconds = local.cast(pl.Datetime("us")).to_physical().to_numpy()
        return _Converted(microseconds / MICROSECONDS_A_DAY, is_date=True, zone=zone)
    if series.dtype == pl.Time:
        return _Converted(series.to_physical().to_numpy() / NANOSECONDS_AN_HOUR)
    if series.dtype in (pl.String, pl.Categorical, pl.Enum):
        require_polars_threads()
        text = series.cast(pl.String)
        levels = text.drop_nulls().unique().sort()
        codes = text.cast(pl.Enum(levels)).to_physical()
        return _Converted(codes.cast(pl.Float64).to_numpy(), levels=levels.to_list())
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary):
        raise BpnnError(Message("data.odd_type", name=column.name, type=str(series.dtype)))
    if series.dtype == pl.Duration:
        series = series.to_physical()
    return _Converted(series.cast(pl.Float64).to_numpy())


def _coded(labels: list[str | None]) -> _Converted:
    """Without polars' threads, so that a forked server can answer rows that hold labels."""
    levels = sorted(text for text in set(labels) if text is not None)
    codes: dict[str | None, float] = {None: np.nan} | {level: code for code, level in enumerate(levels)}
    return _Converted(np.fromiter(map(codes.__getitem__, labels), float, len(labels)), levels=levels)


def _to_polars(column: Any) -> "pl.Series":
    """From a NumPy or pandas column. polars' own converter would need pyarrow, and refuses mixed columns."""
    import polars as pl

    if zone := getattr(column.dtype, "tz", None):
        local, moments = (_to_polars(naive) for naive in (column.dt.tz_localize(None), column.dt.tz_convert(None)))
        return _zoned(local, (local - moments).dt.total_seconds(), zone)
    values = np.asarray(column)
    if str(column.dtype) in ("category", "str", "string"):
        return _as_labels(_with_none_for_gaps(values))
    if values.dtype.kind in NUMERIC:
        return pl.Series(values)
    if values.dtype.kind in "Mm":  # dates and durations
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    cells = _with_none_for_gaps(values)
    filled = [cell for cell in cells if cell is not None]
    if filled and all(hasattr(cell, "toordinal") for cell in filled):
        if not all(getattr(cell, "tzinfo", None) for cell in filled):
            return pl.Series(cells.astype("M8[us]"))
        local = pl.Series(np.array([cell and cell.replace(tzinfo=None) for cell in cells], "M8[us]"))
        offsets = pl.Series([cell and int(cell.utcoffset().total_seconds()) for cell in cells], dtype=pl.Int64)
        return _zoned(local, offsets, filled[0].tzinfo)
    try:
        return pl.Series(cells.astype(np.float64))
    except (TypeError, ValueError):
        return _as_labels(cells)


def _zoned(local: "pl.Series", offsets: "pl.Series", zone: object) -> "pl.Series":
    """In Python's zone if that has a name in the database, and else in one that has the same offsets."""
    from bpnn.data.tables.dates import has_zone, with_zone

    moments = with_zone(local, offsets)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # as zoneinfo and pytz have it
    return moments.dt.convert_time_zone(name) if name and has_zone(moments) else moments


def _with_none_for_gaps(values: Array) -> Array:
    cells = values.astype(object)
    if pandas := sys.modules.get("pandas"):  # its own marks for a gap can be here only if it is loaded
        cells[pandas.isna(values)] = None
    else:
        cells[values != values] = None
    return cells


def _as_labels(cells: Array) -> "pl.Series":
    import polars as pl

    return pl.Series([None if cell is None else label(cell) for cell in cells], dtype=pl.String)
