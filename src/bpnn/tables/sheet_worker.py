"""Run as a child process: a workbook's bytes in, its sheets out as CSV.

calamine allocates a sheet's whole bounding box before its size can be asked, and aborts if that
fails. One far-off cell can therefore take gigabytes, and only a child can be held to less.
"""

import csv
import io
import json
import sys
from typing import Any

from python_calamine import CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

MOST_MEMORY = 900 << 20
MOST_CELLS = 10_000_000


def _text(cell: Any) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    return cell.value if type(cell) is CellError else str(cell).upper() if type(cell) is bool else str(cell)


def _as_csv(sheet: Any) -> str:
    """Each filled row, after its line number. A label merged down several rows fills them all."""
    if not sheet.height:
        return ""
    try:
        merges = {(top, left): bottom for (top, left), (bottom, _) in sheet.merged_cell_ranges if bottom > top}
    except MergedCellsNotSupported:
        merges = {}
    carried: dict[int, tuple[int, Any]] = {}
    text, filled, tops = io.StringIO(), 0, {top for top, _ in merges}
    writer, empty = csv.writer(text, lineterminator="\n"), [""] * sheet.width
    for line, row in enumerate(sheet.iter_rows(preserve_errors=True)):
        if row == empty:
            continue
        if line in tops:
            carried |= {
                k: (merges[line, k + sheet.start[1]], cell)
                for k, cell in enumerate(row)
                if (line, k + sheet.start[1]) in merges
            }
        for k, (bottom, cell) in carried.items():
            row[k] = cell if line <= bottom else row[k]
        if (filled := filled + len(row)) > MOST_CELLS:
            raise MemoryError
        writer.writerow([line + 1, *map(_text, row)])
    return text.getvalue()


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, MOST_MEMORY))
    wanted, data = sys.argv[1], sys.stdin.buffer.read()
    is_ods = b"opendocument" in data[:200]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        listing = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
        names = [entry.name for entry in listing]
        chosen = [entry.name for entry in listing if entry.visible == SheetVisibleEnum.Visible]
        if wanted:
            chosen = [name for name in names if name.casefold() == wanted.casefold()]
            chosen = chosen or [name for place, name in enumerate(names, 1) if str(place) == wanted]
        json.dump(
            {
                "names": names,
                "sheets": {
                    name: _as_csv(book.get_sheet_by_name(name, load_merged_cells=not is_ods)) for name in chosen
                },
            },
            sys.stdout,
        )
    except MemoryError:
        raise
    except BaseException as error:  # calamine's panics are not Exceptions
        json.dump({"error": str(error)}, sys.stdout)


if __name__ == "__main__":
    main()
