"""Finding the table in a grid: its header, its rows and its columns. The first and last rows decide."""

import re
from collections import Counter
from dataclasses import dataclass

import polars as pl

from bpnn.errors import BpnnError
from bpnn.names import loosely
from bpnn.tables.cells import kind_of
from bpnn.tables.header import Cells, counts_up, header_names, is_units, looks_like_id, unique_names
from bpnn.tables.table import Grid, Hints, listed
from bpnn.text import Text

SAMPLE_CELLS = 4000  # looked at from each end, in 12 to 60 rows
VALUES = ("number", "date", "time")
SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|summe|ergebnis|gesamt"
    r"|mean|average|avg|median|min(imum)?|max(imum)?|std\.?( ?dev)?|stdev|sd|count"
    r"|[合总小]计|汇总|总和|平均值?|均值|最[大小]值|标准差|方差"
)


@dataclass
class Look:
    """How well a row fits the columns that hold numbers, dates or times."""

    cells: Cells
    filled: int
    fits: int
    misfits: int

    @property
    def first(self) -> tuple[int, str]:
        return next(
            ((index, loosely(cell).rstrip(":：")) for index, cell in enumerate(self.cells) if cell and cell.strip()),
            (0, ""),
        )


class Profile:
    """What the body of the table looks like."""

    def __init__(self, body: list[Cells]) -> None:
        self.kinds: list[str | None] = []
        for column in zip(*body, strict=True):
            counts = Counter(kind for kind in map(kind_of, column) if kind not in ("empty", "gap"))
            self.kinds.append(max(counts, key=lambda kind: (counts[kind], kind in VALUES), default=None))
        looks = [self.look(row) for row in body]
        self.filled = sorted(look.filled for look in looks)[len(looks) * 2 // 3]
        self.fits = sorted(look.fits for look in looks)[len(looks) // 2]

    def look(self, row: Cells) -> Look:
        kinds = [kind_of(cell) for cell in row]
        judged = [
            kind == usual
            for kind, usual in zip(kinds, self.kinds, strict=True)
            if usual in VALUES and kind not in ("empty", "gap")
        ]
        return Look(row, len(kinds) - kinds.count("empty"), sum(judged), len(judged) - sum(judged))

    def is_wide(self, look: Look) -> bool:
        return 2 * look.filled > self.filled or (look.filled > 1 and 2 * look.filled == self.filled)

    def is_remark(self, look: Look) -> bool:
        """A title, a note or a row of headings."""
        if not look.filled or look.misfits > look.fits:
            return look.misfits > 1 or look.filled == look.misfits < max(2, self.filled)
        return look.filled == 1 and self.filled > 2 and self.fits > 0 and kind_of(look.first[1]) == "word"


def _first_data_row(looks: list[Look], profile: Profile, hints: Hints) -> int:
    known = {loosely(name) for name in hints.known}
    has_values = sum(style["kind"] in VALUES for style in hints.known.values()) > 1
    for index, look in enumerate(looks):
        if (
            known
            and 2 * sum(loosely(cell or "") in known for cell in look.cells) > max(look.filled, 1)
            and profile.is_wide(look)
        ):
            below = looks[index + 1 : index + 2]
            return (
                index
                + 1
                + any(
                    is_units(row.cells) and not set(map(kind_of, row.cells)) & set(VALUES) and has_values
                    for row in below
                )
            )
    if not profile.fits:  # all words: the first wide row is the header, unless its words recur as labels
        index = next((i for i, look in enumerate(looks) if profile.is_wide(look)), 0)
        recurring = sum(
            any(cell and cell == look.cells[k] for look in looks[index + 1 :])
            for k, cell in enumerate(looks[index].cells)
        )
        return index + (2 * recurring <= looks[index].filled)
    for index, look in enumerate(looks):
        heads_below = any(
            other.misfits > other.fits and other.filled > look.filled for other in looks[index + 1 : index + 6]
        )
        if look.fits > look.misfits and profile.is_wide(look) and not heads_below:
            numbered = counts_up(look.cells, look.misfits > 0) and not any(
                counts_up(other.cells, False) for other in looks[index + 1 : index + 3]
            )
            if numbered and not any(above.misfits and profile.is_wide(above) for above in looks[:index]):
                return index + 1  # columns named by numbers, such as wavelengths
            top = index
            while (
                top and looks[top - 1].fits and not looks[top - 1].misfits
            ):  # sparse rows of data, if a header is above
                top -= 1
            return top if top and profile.is_wide(looks[top - 1]) else index
    return min(1, len(looks) - 1)


def _footer_length(body: pl.DataFrame, profile: Profile, sample: int) -> int:
    """Summaries, notes, and rows that were dated or numbered but never filled in."""
    length = 0
    for count, row in enumerate(reversed(body.tail(min(sample, body.height - 1)).rows()), 1):
        look = profile.look(row)
        column, word = look.first
        in_values = profile.kinds[column] in VALUES
        summary = SUMMARY.fullmatch(word) and (in_values or (body.to_series(column) == row[column]).sum() == 1)
        unfilled = look.filled == 1 and profile.filled > 2 and column == 0 and profile.kinds[0] in ("date", "time")
        if (
            summary
            or unfilled
            or profile.is_remark(look)
            or (word and kind_of(word) == "word" and in_values and not profile.is_wide(look))
        ):
            length = count
        elif not (in_values and kind_of(word) == "word"):
            break
    return length or int(_ends_with_totals(body))


def _ends_with_totals(body: pl.DataFrame) -> bool:
    """Whether the last row, though unlabelled, is the sum of those above in every column that it fills."""
    if not 5 < body.height < 100_000:
        return False
    numbers = body.select(pl.all().cast(pl.Float64, strict=False))
    pairs = [
        (last, total)
        for last, total in zip(numbers.row(-1), numbers[:-1].sum().row(0), strict=True)
        if last is not None
    ]
    return sum(last != 0 for last, _ in pairs) > 1 and all(
        abs(last - total) <= 1e-4 * abs(total) for last, total in pairs
    )


def _inner_remarks(body: pl.DataFrame, profile: Profile, header: Cells | None) -> list[int]:
    """Titles, headers and subtotals among the rows. polars picks out the few that need a look."""
    suspect = pl.sum_horizontal(pl.all().is_not_null()) == 1 if profile.filled > 2 else pl.lit(False)
    for index in [k for k, kind in enumerate(profile.kinds) if kind == "number"][:1]:
        suspect |= pl.nth(index).str.contains(r"^\s*\D\D") | (
            pl.nth(index) == ((header[index] if header else None) or "")
        )
    for index in [k for k, cell in enumerate(header or ()) if cell][:1]:
        suspect |= pl.nth(index) == header[index]  # type: ignore[index]
    places = body.select(suspect.fill_null(False)).to_series().arg_true().head(5000)
    looks = zip(places, map(profile.look, body[places].rows()), strict=True)
    return [
        place
        for place, look in looks
        if look.cells == header
        or profile.is_remark(look)
        or (profile.kinds[look.first[0]] in VALUES and SUMMARY.fullmatch(look.first[1]))
    ]


def _subtotals(body: pl.DataFrame, profile: Profile) -> list[int]:
    """Rows labelled as the subtotal of those above. A bare "Total" in a full row may be an ordinary label."""
    found: set[int] = set()
    for index in [k for k, kind in enumerate(profile.kinds) if kind == "word"][:3]:
        labels = body.to_series(index)
        for place in labels.str.contains(r"(?i)(total|summe|ergebnis|[小合]计|汇总):?\s*$").arg_true().head(5000):
            text, above = (loosely(labels[row] or "") for row in (place, max(0, place - 1)))
            named = bool(above) and text != above and SUMMARY.fullmatch(text.removeprefix(above).strip(" :"))
            sparse = profile.look(body.row(place)).filled < profile.filled and SUMMARY.fullmatch(text)
            if place and ((named and text.startswith(above)) or sparse or text in ("subtotal", "小计")):
                found.add(place)
    return sorted(found)


def find_table(grid: Grid, hints: Hints) -> tuple[pl.DataFrame, bool, list[str]]:
    """The table's cells under their names, whether the file names them, and notes."""
    cells = pl.DataFrame(
        [
            column
            for column in grid.cells.get_columns()
            if column.null_count() < len(column) or (hints.known and grid.separator)
        ]
    )
    if cells.width and not (used := cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()).all():
        cells, lines = cells.filter(used), grid.lines.filter(used)
    else:
        lines = grid.lines
    if cells.is_empty():
        raise BpnnError("The file is empty. It needs a row for each sample.")
    sample = min(60, max(12, SAMPLE_CELLS // cells.width))
    head = cells.head(sample).rows()
    middle = (
        cells.slice(cells.height // 3, min(sample, max(1, cells.height // 2))) if cells.height > 3 else cells.tail(1)
    )
    profile = Profile(middle.rows())
    looks = [profile.look(row) for row in head]
    if hints.header is None:
        start = _first_data_row(looks, profile, hints)
        above = [look.cells for look in looks[:start]]
        header, names, notes = header_names(
            above, [profile.is_wide(look) for look in looks[:start]], lines[:start].to_list()
        )
        names = names or [None] * cells.width
    else:
        start, notes = int((lines <= hints.header).sum()), []
        header = cells.row(start - 1) if start else None
        names = list(header or [None] * cells.width)
    body, lines = cells[start:], lines[start:]
    if body.height and (footer := _footer_length(body, profile, sample)):
        notes.append(
            Text(
                f"Left out {footer} row(s) of summaries, notes or unfilled entries from line {lines[-footer]} on.",
                f"已略去自第 {lines[-footer]} 行起的 {footer} 行汇总、备注或未填写的记录。",
            )
        )
        body, lines = body[:-footer], lines[:-footer]
    if body.height and (remarks := sorted({*_inner_remarks(body, profile, header), *_subtotals(body, profile)})):
        notes.append(
            Text(
                f"Left out titles, subtotals or repeated headers on line(s) {listed(lines[remarks])}.",
                f"已略去第 {listed(lines[remarks])} 行的标题、小计或重复表头。",
            )
        )
        kept = ~pl.int_range(body.height, eager=True).is_in(remarks)
        body, lines = body.filter(kept), lines.filter(kept)
    if body.is_empty():
        raise BpnnError("The table has a header but no rows. It needs a row for each sample.")
    columns = [(name, column) for name, column in zip(names, body.get_columns(), strict=True)]
    columns = _settle_edges(columns, header is not None, grid.separator, lines, hints, notes)
    names = [name for name, _ in columns]
    if header is None:
        notes.append(Text("There is no header, so the columns go by position.", "没有表头，各列按位置命名。"))
        names = list(next((option for option in hints.unnamed if len(option) == len(names)), names))
    return (
        pl.DataFrame(dict(zip(unique_names(names), (column for _, column in columns), strict=True))),
        header is not None,
        notes,
    )


Columns = list[tuple[str | None, pl.Series]]


def _settle_edges(
    columns: Columns, has_header: bool, separator: str | None, lines: pl.Series, hints: Hints, notes: list[str]
) -> Columns:
    """Columns without a name: empty ones, notes in the margin, and signs that cells have slipped."""
    if has_header or not hints.known:
        columns = [
            (name, cells)
            for name, cells in columns
            if name or cells.head(100).str.strip_chars().str.len_bytes().sum() or cells[100:].count()
        ]
    else:  # in new rows without a header, an empty column still holds its place
        columns = columns[
            : max(index for index, (_, cells) in enumerate(columns) if cells.count()) + 1
            if len(columns) - 1 not in map(len, hints.unnamed)
            else -1
        ]
    if len(columns) < 2:
        return columns
    (name, before), (last_name, last) = columns[-2:]
    whole = before.drop_nulls().head(1000).str.contains(r"^-?\d+$").all()
    if (
        separator == ","
        and name
        and not last_name
        and whole
        and last.drop_nulls().str.contains(r"^\d*[1-9]$").all()
        and 0 < last.null_count() < len(last) * 0.7
    ):
        notes.append(
            Text(
                f"The decimal commas of {name!r} had split it in two, so "
                f"{before[last.is_not_null().arg_max() or 0]},{last.drop_nulls()[0]} was joined again.",
                f"{name!r} 被小数逗号拆成了两列，现已合并。",
            )
        )
        return [*columns[:-2], (name, (before + "." + last).fill_null(before))]
    while (
        has_header
        and len(columns) > 1
        and not columns[-1][0]
        and (extra := columns[-1][1]).count() <= max(2, len(extra) // 10)
        and extra.null_count()
    ):
        row = extra.is_not_null().arg_max() or 0
        if separator and kind_of(extra[row]) in (kind_of(columns[-2][1][0]), "number"):
            raise BpnnError(
                f"Line {lines[row]} has more cells than the header. Put quotes around a cell that holds the separator."
            )
        notes.append(
            Text(f"Left out a remark beside the table on line {lines[row]}.", f"已略去第 {lines[row]} 行表格旁的备注。")
        )
        columns.pop()
    if separator == " " and (short := columns[-1][1].is_null()).any():
        raise BpnnError(
            f"Line {lines[short.arg_max() or 0]} has fewer cells than others, and spaces do not show which are empty. "
            "Mark gaps with NA, or use commas."
        )
    names, first = [name for name, _ in columns], columns[0][1]
    if (
        separator
        and all(names[:-1])
        and not names[-1]
        and first.head(3).to_list() == ["1", "2", "3"]
        and not looks_like_id(names[0] or "")
    ):
        return list(
            zip([None, *names[:-1]], (cells for _, cells in columns), strict=True)
        )  # R leaves out the row names' heading
    return columns
