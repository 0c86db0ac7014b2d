"""Run as a child process: a workbook's bytes in, its sheets out as CSV.

calamine allocates a sheet's whole bounding box before its size can be asked, and aborts if that
fails. One far-off cell can therefore take gigabytes, and only a child can be held to less.

The one argument is a sheet's name or position, or empty for all visible sheets. The answer is JSON:
`names` of all sheets and the chosen `sheets` by name, or else the kind of `failure` and its `reason`.
"""

import csv
import io
import json
import sys
from collections.abc import Iterator
from typing import cast

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

MOST_MEMORY = 900 << 20
MOST_CELLS = 10_000_000
BYTES_PER_CELL = 32  # in calamine, filled or not
CELL_LIMIT_EXCEEDED = "cell limit exceeded"  # calamine's own refusal, which has no class to itself
ODS_SIGNATURE_REACH = 200  # an ODS file names its type in its first bytes


def main() -> None:
    _limit_memory()
    try:
        answer = json.dumps(_read_sheets(sys.stdin.buffer.read(), wanted=sys.argv[1]))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # calamine's panics are not Exceptions
        answer = json.dumps({"failure": _failure(error), "reason": str(error)})
    sys.stdout.write(f"\n{answer}")  # on a line of its own, whatever Python's start-up hooks have printed


def _failure(error: BaseException) -> str:
    if isinstance(error, MemoryError) or CELL_LIMIT_EXCEEDED in str(error).lower():
        return "too_large"
    return "password" if isinstance(error, PasswordError) else "unreadable"


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))


def _read_sheets(data: bytes, wanted: str) -> dict[str, object]:
    is_ods = b"opendocument" in data[:ODS_SIGNATURE_REACH]
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    listing = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    sheets = {
        name: _as_csv(book.get_sheet_by_name(name, load_merged_cells=not is_ods)) for name in _choose(listing, wanted)
    }
    return {"names": [entry.name for entry in listing], "sheets": sheets}


def _choose(listing: list[SheetMetadata], wanted: str) -> list[str]:
    if not wanted:
        return [entry.name for entry in listing if entry.visible == SheetVisibleEnum.Visible]
    by_name = [entry.name for entry in listing if entry.name.casefold() == wanted.casefold()]
    by_position = [entry.name for position, entry in enumerate(listing, 1) if str(position) == wanted]
    return by_name or by_position


def _as_csv(sheet: CalamineSheet) -> str:
    """Each filled row, after its line number."""
    if not sheet.height:
        return ""
    if sheet.height * sheet.width * BYTES_PER_CELL > MOST_MEMORY:  # which only Linux would have refused by now
        raise MemoryError
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    n_cells = 0
    for index, row in _filled_rows(sheet):
        n_cells += len(row)
        if n_cells > MOST_CELLS:
            raise MemoryError
        writer.writerow([index + 1, *map(_as_text, row)])
    return text.getvalue()


def _filled_rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[object]]]:
    """Each row that is not empty, and its index. A label merged down several rows fills them all."""
    merges = _merges_down(sheet)
    carried: dict[int, tuple[int, object]] = {}  # by column: the last row of its latest merge, and the label
    empty = [""] * sheet.width
    rows = cast("Iterator[list[object]]", sheet.iter_rows(preserve_errors=True))
    for index, row in enumerate(rows):
        if row == empty:
            continue
        for column, bottom in merges.get(index, {}).items():
            if 0 <= column < len(row):
                carried[column] = (bottom, row[column])
        for column, (bottom, label) in carried.items():
            if index <= bottom:
                row[column] = label
        yield index, row


def _merges_down(sheet: CalamineSheet) -> dict[int, dict[int, int]]:
    """The last row of each merge that spans rows: by its first row, then by its place in a row of `iter_rows`."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return {}
    _, first_column = sheet.start or (0, 0)
    merges: dict[int, dict[int, int]] = {}
    for (top, left), (bottom, _) in ranges:
        if bottom > top:
            merges.setdefault(top, {})[left - first_column] = bottom
    return merges


def _as_text(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    if type(cell) is CellError:
        return cell.value
    if type(cell) is bool:
        return str(cell).upper()
    return str(cell)


if __name__ == "__main__":
    main()
