"""Dates and clock times as people write them. One with an offset from UTC is a moment in some time zone."""

import datetime
import re
import zoneinfo

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.messages import Message

DAYS_TO_1970 = 25_569  # from a spreadsheet's day zero
CENTURY_PIVOT = 45  # a year of two digits lies from 1945 to 2044
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]

# Python and polars both read these patterns. They match lower-case text.
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s*(?P<half>[ap]m)?"
_AFTER = rf"(?:[t ,]+{_CLOCK})?(?:[ ,z+(-].*)?$"  # perhaps a time, then perhaps a zone or a weekday
TIME_PATTERN = rf"^{_CLOCK}$"
DATE_PATTERNS = (
    # 2020-01-31
    rf"^(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?{_AFTER}",
    # 20200131T093000
    r"^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)[t _](?P<hour>\d\d):?(?P<minute>\d\d)"
    r"(?::?(?P<second>\d\d(?:\.\d+)?))?(?:z|[-+][\d:]+)?$",
    # 01/02/2020, whose order is still to be settled
    rf"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<middle>\d\d?)[-/.](?P<year>\d{{4}}|\d\d){_AFTER}",
    # 31 Jan 2020
    rf"^{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})[- /,]*(?P<year>\d{{4}}|\d\d){_AFTER}",
    # Jan 31, 2020
    rf"^{_WEEKDAY}(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_AFTER}",
    # 2020-01
    r"^(?P<year>[12]\d{3})[-/年m](?P<month>\d\d?)月?$",
    # Jan 2020 and 1/2020
    rf"^(?P<month>{_MONTH}|\d\d?)[- /](?P<year>[12]\d{{3}})$",
    # Jan-20
    rf"^(?P<month>{_MONTH})-(?P<year>\d\d)$",
    # 2020Q1
    r"^(?P<year>[12]\d{3})[- ]?q(?P<quarter>[1-4])$",
)
_PARTS = ("year", "month", "day", "quarter", "first", "mark", "middle", "hour", "minute", "second", "half")

# For each order of a date such as 01/02/03, the pattern's group that holds each field. Its last group is "year".
ORDERS = {
    "dmy": {"day": "first", "month": "middle", "year": "year"},
    "mdy": {"month": "first", "day": "middle", "year": "year"},
    "ymd": {"year": "first", "month": "middle", "day": "year"},
}

_COMPACT_MONTH = r"^(19|20)\d\d(0[1-9]|1[0-2])"  # 202001
_COMPACT_DAY = rf"{_COMPACT_MONTH}(0[1-9]|[12]\d|3[01])"  # 20200131
_COMPACT_MOMENT = rf"{_COMPACT_DAY}[0-2]\d([0-5]\d){{1,2}}"  # 202001310930
_DAY_NUMBER = r"^[2-5]\d{4}(\.\d+)?$"  # a spreadsheet's, from 1954 to 2064

# Headings, in lower case and with spaces between their words. "Sales to date" names no dates.
_CALENDAR_WORD = re.compile(r"\b(date|datum|day|month|period|(date)?time|timestamp|when)\b|日期|年月|时间")
_DATE_HEADING = re.compile(r"(.* )?(?<!\bto )(date|datum)|date( of .*| ?time)?|timestamp|when|.*日期")
_PERIOD_HEADING = re.compile(r"day|month|period|年月")

HOUR = 3600  # seconds
DAY = 24 * HOUR
_OFFSET = r"(?i):\d\d(?:\.\d+)? ?(?:(?P<utc>z|utc)|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$"
MOST_CHECKED = 50  # changes of the offset, in the search for a zone


def may_name_dates(heading: str) -> bool:
    """Whether a column of numbers under this heading is worth trying as dates."""
    return bool(_CALENDAR_WORD.search(_words_of(heading)))


def numbers_as_dates(cells: pl.Series, sample: pl.Series, *, are_dates: bool) -> pl.Series | None:
    """Dates that were written as one number, now written out. None unless the whole sample is of one such form.

    Any amount could pass for a day number, so those need a heading that names dates, unless they surely `are_dates`.
    """
    if sample.is_empty():
        return None
    if sample.str.contains(f"{_COMPACT_MOMENT}$").all():
        return cells.str.replace(r"^(\d{8})", "${1}T")
    if sample.str.contains(f"{_COMPACT_DAY}$").all():
        return cells.str.replace(r"^(\d{4})(\d\d)", "${1}-${2}-")
    if sample.str.contains(f"{_COMPACT_MONTH}$").all():
        return cells.str.replace(r"^(\d{4})", "${1}-")
    if sample.str.contains(_DAY_NUMBER).all() and (are_dates or _names_dates(cells.name, sample)):
        return _day_numbers_as_dates(cells)
    return None


def _names_dates(heading: str, sample: pl.Series) -> bool:
    """A column headed "month" or "period" may as well hold an amount, so it must also be in order."""
    words = _words_of(heading)
    if _PERIOD_HEADING.fullmatch(words):
        return sample.is_sorted() or sample.is_sorted(descending=True)
    return bool(_DATE_HEADING.fullmatch(words))


def _words_of(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)|[\W_]", " ", heading)
    return " ".join(spaced.lower().split())


def _day_numbers_as_dates(cells: pl.Series) -> pl.Series:
    days = cells.cast(pl.Float64, strict=False) - DAYS_TO_1970
    seconds = (days * DAY).round().cast(pl.Int64, strict=False)
    return (1000 * seconds).cast(pl.Datetime("ms")).cast(pl.String).fill_null(cells)


def parse_times(text: pl.Series) -> pl.Series:
    """Times of day, null where a cell is none."""
    microseconds = _extract_parts(text, TIME_PATTERN).select(_microseconds_since_midnight()).to_series()
    return (microseconds * 1000).cast(pl.Time, strict=False)


def parse_dates(text: pl.Series, *, given_order: str | None, usual_order: str | None) -> tuple[pl.Series, str | None]:
    """Datetimes, null where a cell is no date, and the order of day and month.

    `given_order` overrules the cells, whereas `usual_order` stands only if they leave the order open.
    """
    parts = _extract_date_parts(text)
    order = given_order or _infer_order(text, parts, usual_order)
    time_of_day = _microseconds_since_midnight().fill_null(0).cast(pl.Duration("us"))
    return parts.select(_midnight(order or "dmy") + time_of_day).to_series(), order


def _extract_parts(text: pl.Series, pattern: str) -> pl.DataFrame:
    """A column for each of `_PARTS`, null where the pattern has no such group or does not match."""
    found = text.str.extract_groups(pattern).struct.unnest()
    lacking = [pl.lit(None, pl.String).alias(part) for part in _PARTS if part not in found.columns]
    return found.with_columns(lacking).select(_PARTS)


def _extract_date_parts(text: pl.Series) -> pl.DataFrame:
    """Each cell's parts, by the first pattern that matches it."""
    parts = _extract_parts(text, DATE_PATTERNS[0])
    for pattern in DATE_PATTERNS[1:]:
        unmatched = parts["year"].is_null() & text.is_not_null()
        if not unmatched.any():
            break
        parts = parts.select(
            pl.when(unmatched).then(part).otherwise(pl.col(part.name)).alias(part.name)
            for part in _extract_parts(text, pattern)
        )
    return parts


def _infer_order(text: pl.Series, parts: pl.DataFrame, usual_order: str | None) -> str | None:
    """Whether the day or the month comes first in 01/02/2020. None if no cell has that form."""
    if not parts["first"].count():
        return None
    first, middle = parts.select(_integer("first").max(), _integer("middle").max()).row(0)
    if middle <= len(MONTHS) < first:
        return "dmy"
    if first <= len(MONTHS) < middle:
        return "mdy"
    if usual_order:
        return usual_order
    if (parts["mark"] == ".").all():  # those who write 01.02.2020 put the day first
        return "dmy"
    example = text.filter(parts["first"].is_not_null())[0]
    raise BpnnError(Message("cell.unclear_date", column=text.name, example=example))


def _midnight(order: str) -> pl.Expr:
    """The start of each date. A month or a quarter starts on its first day."""
    year = _full_year(_field("year", order))
    month = _month_number(_field("month", order))
    day = _field("day", order).fill_null("1")
    return pl.format("{}-{}-{}", year, month, day).str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)


def _field(name: str, order: str) -> pl.Expr:
    """The text of the year, the month or the day."""
    return pl.when(pl.col("first").is_null()).then(pl.col(name)).otherwise(pl.col(ORDERS[order][name]))


def _full_year(text: pl.Expr) -> pl.Expr:
    year = text.cast(pl.Int64, strict=False)
    century = pl.when(year >= 100).then(0).when(year < CENTURY_PIVOT).then(2000).otherwise(1900)
    return century + year


def _month_number(text: pl.Expr) -> pl.Expr:
    in_digits = text.cast(pl.Int64, strict=False)
    by_name = text.str.slice(0, 3).replace_strict(MONTHS, range(1, 13), default=None, return_dtype=pl.Int64)
    start_of_quarter = 3 * _integer("quarter") - 2
    return pl.coalesce(in_digits, by_name, start_of_quarter)


def _microseconds_since_midnight() -> pl.Expr:
    from_twelve_hours = _integer("hour") % 12 + pl.when(pl.col("half") == "pm").then(12).otherwise(0)
    hour = pl.when(pl.col("half").is_null()).then(_integer("hour")).otherwise(from_twelve_hours)
    second = pl.col("second").cast(pl.Float64, strict=False).fill_null(0)
    seconds = 3600 * hour + 60 * _integer("minute") + second
    return (seconds * 1e6).round().cast(pl.Int64)


def _integer(part: str) -> pl.Expr:
    return pl.col(part).cast(pl.Int64, strict=False)


def has_zone(column: pl.Series) -> bool:
    return getattr(column.dtype, "time_zone", None) is not None


def written_offsets(text: pl.Series) -> pl.Series:
    """In seconds, for times that end as 09:30+08:00 or 09:30Z does. Null for the others."""
    parts = text.str.strip_chars().str.extract_groups(_OFFSET).struct.unnest()
    size = HOUR * pl.col("hours").cast(pl.Int64) + 60 * pl.col("minutes").cast(pl.Int64).fill_null(0)
    signed = pl.when(pl.col("sign") == "-").then(-size).otherwise(size)
    return parts.select(pl.when(pl.col("utc").is_not_null()).then(0).otherwise(signed)).to_series()


def with_zone(local: pl.Series, offsets: pl.Series) -> pl.Series:
    """Clock times as moments, in a zone that has these offsets. As they are, if some have none or no zone fits."""
    if not local.count() or (local.is_not_null() & offsets.is_null()).any():
        return local
    moments = (local.dt.cast_time_unit("us") - (offsets * 1_000_000).cast(pl.Duration("us"))).alias(local.name)
    known = pl.DataFrame({"second": moments.dt.epoch("s"), "offset": offsets}).drop_nulls().sort("second")
    zone = _zone_with(known["second"].to_numpy(), known["offset"].to_numpy())
    return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(zone) if zone else local


def _zone_with(seconds: Array, offsets: Array) -> str | None:
    """It is checked at the ends, and on both sides of each change."""
    changes = np.flatnonzero(np.diff(offsets))
    hours, rest = divmod(int(offsets[0]), HOUR)
    if not len(changes) and not rest and -12 <= hours <= 14:
        return f"Etc/GMT{-hours:+}" if hours else "UTC"  # the database counts westwards
    checked = [0, *changes[:MOST_CHECKED], *(changes[:MOST_CHECKED] + 1), -1]
    cases = [(int(seconds[row]), datetime.timedelta(seconds=int(offsets[row]))) for row in checked]
    epoch = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
    for name in sorted(name for name in zoneinfo.available_timezones() if "/" in name):
        zone = zoneinfo.ZoneInfo(name)
        if all((epoch + datetime.timedelta(seconds=at)).astimezone(zone).utcoffset() == offset for at, offset in cases):
            return name
    return None
