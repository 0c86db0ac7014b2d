"""Time zones. A time with an offset from UTC is a moment, and is read on the clock of the zone that training had."""

import datetime
import zoneinfo

import numpy as np
import polars as pl

from bpnn.arrays import Array

HOUR = 3600  # seconds
_OFFSET = r"(?i):\d\d(?:\.\d+)? ?(?:(?P<utc>z|utc)|(?:utc|gmt)?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)$"
MOST_CHECKED = 50  # changes of the offset, in the search for a zone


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
