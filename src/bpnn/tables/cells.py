"""What a single cell looks like. The layout is found from these looks; whole columns are converted elsewhere."""

import re
import unicodedata

# In a column of labels, words such as "none" and "-" may well be labels.
GAPS_AMONG_LABELS = frozenset(
    {"", "?", "na", "n/a", "nan", "null", "<na>", "#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
GAPS = GAPS_AMONG_LABELS | {
    "-",
    "--",
    "---",
    "–",
    "—",
    ".",
    "/",
    "*",
    "\\n",
    "none",
    "nil",
    "nat",
    "missing",
    "mm",
    "n.a.",
    "nd",
    "n.d.",
    "无",
    "缺失",
}

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
CLOCK = r"(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?\s*(?P<half>[ap]m)?"
_AFTER = rf"(?:[t ,]+{CLOCK})?(?:[ ,z+(-].*)?$"  # then perhaps a zone or a weekday
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
# Python and polars both read these patterns. They match lower-case text.
DATES = (
    rf"^(?P<year>\d{{4}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?{_AFTER}",
    rf"^(?P<first>\d\d?)(?P<mark>[-/.])(?P<middle>\d\d?)[-/.](?P<year>\d{{4}}|\d\d){_AFTER}",
    rf"^{_WEEKDAY}(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>{_MONTH})[- /,]*(?P<year>\d{{4}}|\d\d){_AFTER}",
    rf"^{_WEEKDAY}(?P<month>{_MONTH}) (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}}){_AFTER}",
    r"^(?P<year>[12]\d{3})[-/年m](?P<month>\d\d?)月?$",
    rf"^(?P<month>{_MONTH}|\d\d?)[- /](?P<year>[12]\d{{3}})$",
    rf"^(?P<month>{_MONTH})-(?P<year>\d\d)$",
    r"^(?P<year>[12]\d{3})[- ]?q(?P<quarter>[1-4])$",
)
_LOOKS = {
    "date": [re.compile(pattern) for pattern in DATES],
    "time": [re.compile(CLOCK + "$")],
    "number": [re.compile(r"[-+−(]?[$€£¥]? ?-?(?:[.,]?\d+(?:[.,]\d+|[ '’]\d{3})*\.?(?:e[-+]?\d+)?|inf)\)? ?[%$€£¥]?$")],
}


def kind_of(cell: str | None) -> str:
    """empty, gap, date, time, number or word."""
    if cell is None or not (text := unicodedata.normalize("NFKC", cell).strip().lower()):
        return "empty"
    if text in GAPS:
        return "gap"
    if text.replace(".", "", 1).isdecimal():
        return "number"
    return next((kind for kind, patterns in _LOOKS.items() if any(p.match(text) for p in patterns)), "word")
