"""CSV and other delimited text to a grid of cells, and which character separates those."""

import csv
import io
import re
from collections import Counter
from itertools import filterfalse, islice

import chardet
import polars as pl

from bpnn.data.tables.hints import Hints
from bpnn.data.tables.row_fit import kind_of
from bpnn.data.tables.table import MOST_COLUMNS, Grid
from bpnn.errors import BpnnError
from bpnn.messages import Message

# The candidates, each with what it loses from its score: spaces and commas also occur inside cells.
HANDICAPS = {"\t": 0.0, ";": 0.0, "|": 0.0, ",": 0.01, " ": 0.2}
SPELT_OUT = {"tab": "\t", "\\t": "\t", "space": " "}
# The cells that are checked for clean values. The last rows are the least likely to be titles.
ROWS_CHECKED = 10
COLUMNS_CHECKED = 50

_PLURALS = {
    "\t": Message("read.tabs"),
    ";": Message("read.semicolons"),
    "|": Message("read.bars"),
    " ": Message("read.spaces"),
}

UNREMARKABLE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig")
LINES_SHOWN_TO_CHARDET = 5000
BYTES_CHECKED_FOR_NUL = 10_000  # a binary file has one early on
# The start of the file settles its separator and its width.
SAMPLE_LINES = 200
SAMPLE_BYTES = 4_000_000
DOS_END_MARK = b"\x1a"


def choose_separator(lines: list[str], given: str | None) -> str:
    """The user's separator, or else the one that splits these lines best."""
    if given is None:
        return max(HANDICAPS, key=lambda separator: _score(split_lines(lines, separator)) - HANDICAPS[separator])
    separator = SPELT_OUT.get(given, given)
    if len(separator.encode()) != 1:
        raise BpnnError(Message("read.bad_separator", separator=separator))
    return separator


def separator_note(separator: str) -> Message:
    return Message("read.separator", separator=_PLURALS.get(separator, separator))


def split_lines(lines: list[str], separator: str) -> list[list[str]]:
    """The cells of each row. A space stands for any run of spaces and tabs."""
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise BpnnError(Message("read.not_table", reason=str(error))) from None


def _score(rows: list[list[str]]) -> float:
    """A good separator gives every line the same number of cells, and leaves clean values in them."""
    usual_width, n_usual = Counter(map(len, rows)).most_common(1)[0]
    if usual_width <= 1:
        return 0
    # Rows of another width count half, since they may just leave out their empty last cells.
    n_other = sum(len(row) > 1 and len(row) != usual_width for row in rows)
    evenness = (n_usual + n_other / 2) / len(rows)
    return evenness + _share_of_values(rows) / 2


def _share_of_values(rows: list[list[str]]) -> float:
    cells = []
    for row in rows[-ROWS_CHECKED:]:
        cells += [cell for cell in row[:COLUMNS_CHECKED] if cell.strip()]
    return sum(kind_of(cell) != "word" for cell in cells) / max(1, len(cells))


def read_text(data: bytes, hints: Hints) -> Grid:
    """Every line of the file as a row, with one spare column at the end to show up a line that is too long."""
    encoding = hints.encoding or _detect_encoding(data)
    data = _to_utf8(data, encoding)
    _refuse_binary(data)
    data = _with_plain_line_ends(data).removesuffix(DOS_END_MARK)
    first_lines = _first_lines(data)
    separator = choose_separator(first_lines, hints.separator)
    sample = split_lines(first_lines, separator)
    width = max(map(len, sample))
    if width >= MOST_COLUMNS:
        raise BpnnError(Message("read.too_wide", count=width, limit=MOST_COLUMNS))
    cells = _split_cells(_without_padding(data, separator, sample), separator, width + 1)

    notes = []
    if separator != ",":
        notes.append(separator_note(separator))
    if encoding.lower() not in UNREMARKABLE_ENCODINGS:
        notes.append(Message("read.encoding", encoding=encoding))
    hollow_lines = _hollow_lines(data, separator) if hints.known else []
    return Grid(cells, _line_numbers(cells, data), separator, notes, hollow_lines)


def _to_utf8(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        _refuse_binary(data)
        raise BpnnError(Message("read.wrong_encoding", encoding=encoding, reason=str(error))) from None


def _detect_encoding(data: bytes) -> str:
    """chardet sees only the distinct words that are not ASCII, or digits would drown them."""
    lines = islice(filterfalse(bytes.isascii, io.BytesIO(data)), LINES_SHOWN_TO_CHARDET)
    words = dict.fromkeys(filterfalse(bytes.isascii, re.split(rb"[,;\t\n]", b"".join(lines))))
    found = chardet.detect(b" ".join(words), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return found["encoding"] or "utf-8"


def _refuse_binary(data: bytes) -> None:
    if b"\0" in data[:BYTES_CHECKED_FOR_NUL]:
        raise BpnnError(Message("read.not_text"))


def _with_plain_line_ends(data: bytes) -> bytes:
    """polars knows CRLF, but no other use of CR."""
    if b"\r" in data and re.search(rb"\r(?!\n)", data):
        return data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def _first_lines(data: bytes) -> list[str]:
    head = data[:SAMPLE_BYTES].decode(errors="ignore").split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    lines = [line.rstrip("\r") for line in head if line.strip()]
    if not lines:
        raise BpnnError(Message("read.empty_file"))
    return lines


def _without_padding(data: bytes, separator: str, sample: list[list[str]]) -> bytes:
    """Drops the spaces or tabs that only line the columns up."""
    if separator == " ":
        single_spaced = re.sub(rb"[ \t\r]+", b" ", data)
        return re.sub(rb"(?m)^ ?(?:# )?| $", b"", single_spaced)  # NumPy writes "# " before its header
    if separator == "\t" and _is_padded(sample):
        return re.sub(rb"\t\t+", b"\t", data)
    return data


def _is_padded(rows: list[list[str]]) -> bool:
    """Whether the rows fill different places, but always equally many."""
    patterns = {places for places in map(_filled_places, rows) if len(places) > 1}
    return len(patterns) > 1 and len(set(map(len, patterns))) == 1


def _filled_places(row: list[str]) -> tuple[int, ...]:
    return tuple(index for index, cell in enumerate(row) if cell.strip())


def _split_cells(data: bytes, separator: str, width: int) -> pl.DataFrame:
    quote = None
    if b'"' in data:
        mark = separator.encode()
        if mark + b' "' in data:  # polars sees a quote only at the very start of a cell
            data = re.sub(rb'(?m)(^|%b) *((?:"[^"]*")+)' % re.escape(mark), rb"\1\2", data)
        if _has_quoted_cell(data, mark):
            quote = '"'
    try:
        return pl.read_csv(
            data,
            has_header=False,
            schema={f"column_{index}": pl.String for index in range(width)},
            missing_columns="insert",
            separator=separator,
            quote_char=quote,
            null_values=[""],
        )
    except pl.exceptions.PolarsError:
        raise BpnnError(Message("read.ragged")) from None


def _line_numbers(cells: pl.DataFrame, data: bytes) -> pl.Series:
    """The line on which each row starts. A quoted cell may hold line breaks."""
    if b'"' not in data or data.count(b"\n", 0, -1) < cells.height:
        return pl.int_range(1, cells.height + 1, eager=True)
    lengths = 1 + pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)).cast(pl.Int64)
    return cells.select(1 + lengths.cum_sum() - lengths).to_series()


def _hollow_lines(data: bytes, separator: str) -> list[int]:
    """The lines of bare separators or quotes, which is how programs write a row of gaps."""
    hollow = re.compile(rb'\n["%b]+\r?(?=\n)' % re.escape(separator.strip(" ").encode()))
    lines = []
    line = 1
    position = 0
    for match in hollow.finditer(data):
        line += data.count(b"\n", position, match.end())
        position = match.end()
        lines.append(line)
    return lines


def _has_quoted_cell(data: bytes, separator: bytes) -> bool:
    """Quotes that never start a cell are inch marks."""
    return data.startswith(b'"') or separator + b'"' in data or b'\n"' in data
