"""Finding the table in a grid: its first sample, its rows and its columns, without what is jotted beside it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby

import polars as pl

from bpnn.data.tables.header import Header, is_row_of_headings, is_units, one_row_header, read_header, unique_names
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.labels import is_id_name
from bpnn.data.tables.non_samples import (
    find_inner_remarks,
    find_non_samples,
    find_subtotals,
    footer_length,
    value_columns,
)
from bpnn.data.tables.row_fit import VALUE_KINDS, Cells, Row, UsualRow, filled_cells, kind_of
from bpnn.data.tables.table import Grid
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import loosely

HEADER_REACH = 5  # how many rows below a title its header may lie

LONGEST_SIDE_TABLE = 0.25  # of the table's rows; a block with headings and more rows is a part of the table

ROWS_CHECKED_FOR_SPACES = 100  # further down, any cell counts as filled, since stripping them all is slow
ROWS_CHECKED_FOR_WHOLE_NUMBERS = 1000
MOST_WITHOUT_DECIMALS = 0.7  # the share of rows; if more lack the last cell, it holds something else
# Remarks in the margin are rare: two in all, or one in ten rows.
FEW_REMARKS = 2
ROWS_PER_REMARK = 10

# Python judges some rows from the top, the middle and the foot. The wider they are, the fewer it takes.
CELLS_JUDGED = 4000
FEWEST_ROWS_JUDGED = 12
MOST_ROWS_JUDGED = 60


def find_first_sample(rows: list[Row], usual: UsualRow, hints: Hints) -> int:
    """Its index among the grid's first `rows`."""
    header = _find_known_header(rows, usual, hints)
    if header is not None:
        columns = value_columns(unique_names(rows[header].cells), hints)
        has_units = header + 1 < len(rows) and _gives_units(rows[header + 1].cells, columns)
        return header + 2 if has_units else header + 1
    if not usual.fits:
        return 0 if _was_trained_without_header(hints) else _first_sample_among_words(rows, usual)
    start = _first_sample_among_values(rows, usual)
    if _was_trained_without_header(hints) and not any(row.misfits > row.fits for row in rows[:start]):
        return 0
    return start


def _was_trained_without_header(hints: Hints) -> bool:
    return bool(hints.known) and all(re.fullmatch(r"column_\d+", name) for name in hints.known)


def _find_known_header(rows: list[Row], usual: UsualRow, hints: Hints) -> int | None:
    """The first row that names all that a model reads, or that is wide and mostly names of its training file."""
    if not hints.known:
        return None
    names = set(map(loosely, hints.known))
    for index, row in enumerate(rows):
        headings = filled_cells(row.cells)
        n_known = sum(loosely(heading) in names for heading in headings)
        if hints.are_all_needed_among(headings) or (2 * n_known > max(row.filled, 1) and usual.is_wide(row)):
            return index
    return None


def _gives_units(cells: Cells, columns: list[int]) -> bool:
    """Whether a row has units over these columns of values. Gaps there make a sample, unless all its cells are "-"."""
    if len(columns) > 1 and set(filled_cells(cells)) == {"-"}:
        return True
    over_values = filled_cells(tuple(cells[column] for column in columns))
    if any(kind_of(cell) in VALUE_KINDS or cell[0].isdigit() for cell in over_values):
        return False
    return is_units(tuple(cell for cell in over_values if kind_of(cell) == "word" or cell == "mm"))


def _first_sample_among_words(rows: list[Row], usual: UsualRow) -> int:
    """The first wide row is the header, unless most of its words recur as labels."""
    index = next((index for index, row in enumerate(rows) if usual.is_wide(row)), 0)
    if 2 * _count_recurring(rows[index], rows[index + 1 :]) > rows[index].filled:
        return index
    return index + 1


def _count_recurring(row: Row, below: list[Row]) -> int:
    count = 0
    for column, cell in enumerate(row.cells):
        if cell and any(other.cells[column] == cell for other in below):
            count += 1
    return count


def _first_sample_among_values(rows: list[Row], usual: UsualRow) -> int:
    start = None
    for index, row in enumerate(rows):
        if row.fits <= row.misfits or not usual.is_wide(row) or _has_header_below(rows, index):
            continue
        has_header_above = any(other.misfits and usual.is_wide(other) for other in rows[:index])
        if not is_row_of_headings(row, rows[index + 1 :], has_header_above=has_header_above):
            return start or _include_poor_samples(rows, index, usual)
        start = index + 1
    return start or min(1, len(rows) - 1)


def _has_header_below(rows: list[Row], index: int) -> bool:
    """A line such as "Exported, 2021-04-01" may fit the columns, but a fuller row of words follows it."""
    below = rows[index + 1 : index + 1 + HEADER_REACH]
    return any(other.misfits > other.fits and other.filled > rows[index].filled for other in below)


def _include_poor_samples(rows: list[Row], index: int, usual: UsualRow) -> int:
    """Rows with gaps or a stray word are samples too, if they lie between a header and the first good sample."""
    top = index
    while top > 0 and _may_be_sample(rows[top - 1], usual):
        top -= 1
    has_header_above = top > 0 and usual.is_wide(rows[top - 1])
    return top if has_header_above else index


def _may_be_sample(row: Row, usual: UsualRow) -> bool:
    columns = [column for column, kind in enumerate(usual.kinds) if kind in VALUE_KINDS]
    return row.misfits <= min(row.fits, 1) and not _gives_units(row.cells, columns)


@dataclass(frozen=True)
class _Block:
    """Neighbouring columns, none of them empty."""

    cells: pl.DataFrame
    header_line: int | None

    @property
    def height(self) -> int:
        return max(self.cells.count().row(0))


def without_scratch_work(grid: Grid, find_header_line: Callable[[Grid], int | None]) -> Grid:
    """The table is the largest block with a header. If there is none, nothing tells the blocks apart."""
    runs = groupby(grid.cells.get_columns(), key=lambda column: column.count() > 0)
    parts = [pl.DataFrame(list(columns)) for is_filled, columns in runs if is_filled]
    if len(parts) < 2:
        return grid
    blocks = [_Block(cells, find_header_line(replace(grid, cells=cells))) for cells in parts]
    tallest = max(block.height for block in blocks)
    tables = [block for block in blocks if block.header_line and block.height > LONGEST_SIDE_TABLE * tallest]
    if not tables:
        return grid
    table = max(tables, key=lambda block: block.height * block.cells.width)
    scratch = [name for block in blocks if _is_scratch(block, table, grid.lines) for name in block.cells.columns]
    if not scratch:
        return grid
    note = Message("read.scratch", count=len(scratch))
    return replace(grid, cells=grid.cells.drop(scratch), notes=[*grid.notes, note])


def _is_scratch(block: _Block, table: _Block, lines: pl.Series) -> bool:
    beside_header = block.cells.filter(lines == table.header_line).row(0)
    has_headings = block.header_line == table.header_line or "word" in map(kind_of, beside_header)
    return not has_headings or block.height <= LONGEST_SIDE_TABLE * table.height


@dataclass(frozen=True)
class RawColumn:
    """A column of the grid, and its name if the header gives one."""

    name: str | None
    cells: pl.Series


def settle_unnamed_columns(
    columns: list[RawColumn], body: Grid, hints: Hints, *, has_header: bool
) -> tuple[list[RawColumn], list[Message]]:
    """The columns that belong to the table, and notes. `body` is the grid that they came from."""
    if hints.known and not has_header:
        columns = _without_trailing_empties(columns, hints)
    else:
        columns = [column for column in columns if column.name or not _is_blank(column.cells)]
    if len(columns) < 2:
        return columns, []
    if body.separator == "," and _are_split_decimals(columns[-2], columns[-1]):
        return _join_split_decimals(columns)
    notes = []
    while has_header and len(columns) > 1 and _is_margin(columns[-1]):
        notes.append(_check_margin(columns[-1], columns[-2], body))
        if hints.known:  # new rows come back whole
            return columns, []
        columns = columns[:-1]
    if body.separator == " ":
        _refuse_short_lines(columns[-1], body)
    if body.separator and _has_r_row_names(columns):
        columns = _shift_names_right(columns)
    return columns, notes


def _without_trailing_empties(columns: list[RawColumn], hints: Hints) -> list[RawColumn]:
    """In new rows without a header, an empty column still holds its place."""
    widths = [len(names) for names in hints.unnamed]
    if len(columns) - 1 in widths:  # a text file's grid ends in one spare column
        return columns[:-1]
    last_filled = max(index for index, column in enumerate(columns) if column.cells.count())
    return columns[: last_filled + 1]


def _is_blank(cells: pl.Series) -> bool:
    n_letters = cells.head(ROWS_CHECKED_FOR_SPACES).str.strip_chars().str.len_bytes().sum()
    return not n_letters and not cells[ROWS_CHECKED_FOR_SPACES:].count()


def _are_split_decimals(wholes: RawColumn, decimals: RawColumn) -> bool:
    """Whether the last named column has unquoted decimal commas, which put its decimals in a column of their own."""
    if not wholes.name or decimals.name:
        return False
    if not 0 < decimals.cells.null_count() < MOST_WITHOUT_DECIMALS * len(decimals.cells):
        return False
    are_whole = wholes.cells.drop_nulls().head(ROWS_CHECKED_FOR_WHOLE_NUMBERS).str.contains(r"^-?\d+$").all()
    return are_whole and decimals.cells.drop_nulls().str.contains(r"^\d*[1-9]$").all()


def _join_split_decimals(columns: list[RawColumn]) -> tuple[list[RawColumn], list[Message]]:
    *others, wholes, decimals = columns
    joined = (wholes.cells + "." + decimals.cells).fill_null(wholes.cells)
    note = Message("read.decimals_joined", column=wholes.name)
    return [*others, RawColumn(wholes.name, joined)], [note]


def _is_margin(column: RawColumn) -> bool:
    """Whether a column has no name, and a cell in only a few rows."""
    most_remarks = max(FEW_REMARKS, len(column.cells) // ROWS_PER_REMARK)
    return not column.name and column.cells.has_nulls() and column.cells.count() <= most_remarks


def _check_margin(margin: RawColumn, neighbour: RawColumn, body: Grid) -> Message:
    """A note on the remark, or an error if it looks like a value that a stray separator pushed out."""
    row = _first_true(margin.cells.is_not_null())
    looks_like_value = kind_of(margin.cells[row]) in ("number", kind_of(neighbour.cells[0]))
    if body.separator and looks_like_value:
        raise BpnnError(Message("read.long_line", line=body.lines[row]))
    return Message("read.margin_remark", line=body.lines[row])


def _refuse_short_lines(last: RawColumn, body: Grid) -> None:
    if last.cells.has_nulls():
        raise BpnnError(Message("read.short_line", line=body.lines[_first_true(last.cells.is_null())]))


def _has_r_row_names(columns: list[RawColumn]) -> bool:
    """R numbers its rows but gives the numbers no heading, so each name stands one column too far left."""
    *others, last = columns
    if last.name or not all(column.name for column in others):
        return False
    first = columns[0]
    return first.cells.head(3).to_list() == ["1", "2", "3"] and not is_id_name(first.name or "")


def _shift_names_right(columns: list[RawColumn]) -> list[RawColumn]:
    names = [None, *(column.name for column in columns[:-1])]
    return [RawColumn(name, column.cells) for name, column in zip(names, columns, strict=True)]


def _first_true(mask: pl.Series) -> int:
    return mask.arg_max() or 0


@dataclass(frozen=True)
class FoundTable:
    """The samples of a grid, still as text."""

    cells: pl.DataFrame  # under the columns' names
    has_header: bool
    notes: list[Message]  # the grid's own come first


def find_table(grid: Grid, hints: Hints) -> FoundTable:
    """Leaves out all that is no sample, and names the columns."""
    if not hints.known:
        grid = without_scratch_work(grid, lambda block: _header_line(block, hints))
    grid = _without_empty_rows_and_columns(grid, hints)
    usual = UsualRow(_middle_rows(grid.cells))
    header, body = _split_off_header(grid, usual, hints)
    body, row_notes = _only_samples(body, usual, header, hints)

    has_header = header.cells is not None
    columns = [RawColumn(name, cells) for name, cells in zip(header.names, body.cells.get_columns(), strict=True)]
    columns, column_notes = settle_unnamed_columns(columns, body, hints, has_header=has_header)
    notes = [*grid.notes, *header.notes, *row_notes, *column_notes]
    if has_header:
        names = unique_names([column.name for column in columns])
    else:
        names = unique_names(hints.names_by_position(len(columns)) or [None] * len(columns))
        notes.append(Message("read.no_header"))
    cells = pl.DataFrame({name: column.cells for name, column in zip(names, columns, strict=True)})
    return FoundTable(cells, has_header, notes)


def _header_line(block: Grid, hints: Hints) -> int | None:
    """If this part of a grid has columns of values under a header."""
    block = _without_empty_rows_and_columns(block, hints)
    usual = UsualRow(_middle_rows(block.cells))
    header, _ = _split_off_header(block, usual, hints)
    return header.line if usual.fits and header.line in block.lines.head(MOST_ROWS_JUDGED).to_list() else None


def _without_empty_rows_and_columns(grid: Grid, hints: Hints) -> Grid:
    """Drops empty rows and columns. In a text file of new rows, an empty column or inner row still holds its place."""
    if not (hints.known and grid.separator):
        filled = [column for column in grid.cells.get_columns() if column.count()]
        grid = replace(grid, cells=pl.DataFrame(filled))
    if grid.cells.width:
        is_filled = grid.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        if not is_filled.all():
            is_inner = is_filled.cum_max() & is_filled.cum_max(reverse=True)
            grid = grid.keep(is_filled | (is_inner & grid.lines.is_in(grid.hollow_lines)))
    if grid.cells.is_empty():
        raise BpnnError(Message("read.empty_file"))
    return grid


def _rows_to_judge(cells: pl.DataFrame) -> int:
    return min(MOST_ROWS_JUDGED, max(FEWEST_ROWS_JUDGED, CELLS_JUDGED // cells.width))


def _middle_rows(cells: pl.DataFrame) -> list[Cells]:
    """Rows that are likely to be samples, being far from both titles and footers."""
    if cells.height <= 3:  # too short to have a middle
        return cells.tail(1).rows()
    count = min(_rows_to_judge(cells), cells.height // 2)
    return cells.slice(cells.height // 3, count).rows()


def _split_off_header(grid: Grid, usual: UsualRow, hints: Hints) -> tuple[Header, Grid]:
    """The header, and the rows from the first sample on."""
    if hints.header is None:
        top = [usual.judge(cells) for cells in grid.cells.head(_rows_to_judge(grid.cells)).rows()]
        start = find_first_sample(top, usual, hints)
        lines = grid.lines[:start].to_list()
        header = _header_for_model(top[:start], lines, hints) or read_header(top[:start], lines, usual)
    else:
        start = int((grid.lines <= hints.header).sum())
        cells = grid.cells.row(start - 1) if start else None
        header = Header(cells=cells, line=hints.header or None, names=cells or [None] * grid.cells.width)
    return header, grid.keep(slice(start, None))


def _header_for_model(above: list[Row], lines: list[int], hints: Hints) -> Header | None:
    for row, line in zip(above, lines, strict=True):
        if hints.are_all_needed_among(filled_cells(row.cells)):
            return one_row_header(row.cells, line, lines)
    return None


def _only_samples(body: Grid, usual: UsualRow, header: Header, hints: Hints) -> tuple[Grid, list[Message]]:
    _refuse_no_rows(body)
    notes = []
    if hints.known:
        remarks = find_non_samples(body.cells, header, usual, hints)
    else:
        if length := footer_length(body.cells, usual, most=_rows_to_judge(body.cells)):
            notes.append(Message("read.footer", count=length, line=body.lines[-length]))
            body = body.keep(slice(-length))
        remarks = find_inner_remarks(body.cells, usual, header.cells) | find_subtotals(body.cells, usual)
    if remarks:
        notes.append(Message("read.inner_rows", lines=listed(body.lines[sorted(remarks)])))
        body = body.keep(~pl.int_range(body.cells.height, eager=True).is_in(remarks))
    _refuse_no_rows(body)
    return body, notes


def _refuse_no_rows(body: Grid) -> None:
    if body.cells.is_empty():
        raise BpnnError(Message("read.only_header"))
