"""Rows that are no samples: footers, subtotals, and titles or headers among the data."""

import re

import polars as pl

from bpnn.names import loosely
from bpnn.tables.cells import kind_of
from bpnn.tables.header import Cells
from bpnn.tables.profile import VALUES, Profile

SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|summe|ergebnis|gesamt"
    r"|mean|average|avg|median|min(imum)?|max(imum)?|std\.?( ?dev)?|stdev|sd|count"
    r"|[合总小]计|汇总|总和|平均值?|均值|最[大小]值|标准差|方差"
)


def footer_length(body: pl.DataFrame, profile: Profile, sample: int) -> int:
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


def inner_remarks(body: pl.DataFrame, profile: Profile, header: Cells | None) -> list[int]:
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


def subtotals(body: pl.DataFrame, profile: Profile) -> list[int]:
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
