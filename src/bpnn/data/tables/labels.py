"""Labels as people write them, in several spellings; and columns that only tell the rows apart, as ids do."""

import re

import polars as pl

from bpnn.data.tables.hints import Style
from bpnn.data.tables.numbers import GAPS, GAPS_AMONG_LABELS, Notation
from bpnn.data.tables.table import SAMPLE_CELLS, SURE_DIGITS, ConvertedColumn
from bpnn.messages import Message

MOST_SPELLINGS_KEPT = 1000  # they go into the model file
MOST_MISTYPED = 0.15  # of a label's cells; a spelling that is commoner than that was meant
WORD_LETTERS = 3  # so many different letters in a row make a word, as in "yes", and not a symbol, as in "AaBb"

_LIKE_GAPS = ("Na", "Nan")  # sodium and a name: no program writes a gap so
_WORLD_REGIONS = ("EU", "EMEA", "APAC", "LATAM")

DISTINCT_SHARE = 0.9  # not 1, since a few rows may have been entered twice
COUNTER_SLACK = 1.5  # a counter may have lost some rows
# In fewer rows than these, real values could look so by chance.
FEWEST_ROWS_WITH_IDS = 4
FEWEST_DISTINCT_TEXTS = 10
FEWEST_SHUFFLED_COUNTS = 20
FEWEST_SERIAL_NUMBERS = 50
# Serial numbers are long, and share their first digits.
LOWEST_SERIAL_NUMBER = 100_000
WIDEST_SERIAL_SPREAD = 0.02  # between the quartiles, as a share of the median

_ID_NAME = re.compile(
    r"(.*[\W_])?(?i:id|uuid)|.*[a-z]I[dD]|.*[序编组学]号"
    r"|(?i:(row|case|sample|serial|run|record|obs)[\W_]*(no|nr|num|number|#)\.?|(no|nr)\.|#|rownames|unnamed: 0)"
)
# These may head a measurement too, such as the gas NO, so their numbers must also count the rows.
_COUNTER_NAME = re.compile(
    r"(?i)column_\d+|(.*[\W_])?(no|nr|num|number|#|idx)\.?|index|n|sn|s/n|\.\.\.1|.*号|样本|样品|试验|实验"
    r"|(std|run)?[\W_]*order|(row|case|sample|serial|run|record|obs|observation|trial|test|exp|experiment)s?"
    r"|entry|item|instance|instant|seq|specimen|subject|patient|participant|respondent|person|student|customer"
)


def are_codes(sample: pl.Series) -> bool:
    """Digits of one length that no number would keep: with leading zeros, as postcodes have, or very many."""
    sample = sample.filter(~sample.str.to_lowercase().is_in(GAPS))
    return bool(
        sample.str.contains(rf"^0\d\d+$|^\d{{{SURE_DIGITS + 1},}}$").any()
        and sample.str.contains(r"^\d+$").all()
        and sample.str.len_bytes().n_unique() == 1
    )


def read_labels(cells: pl.Series, notation: Notation, trained: Style | None) -> ConvertedColumn:
    """Spellings of one label become the commonest of them. New rows are spelt as those in training were."""
    spellings = _list_spellings(cells).filter(~pl.col("key").is_in(notation.gap_marks | {""}))
    if notation.guesses_gaps:
        spellings = spellings.filter(~_looks_like_gap() | pl.col("tidy").is_in(_labels_like_gaps(spellings, trained)))
    if spellings.is_empty():
        return ConvertedColumn(cells.clear(len(cells)), Style(kind="category"))
    if trained:
        label = _label_as_trained(spellings, trained)
    else:
        label = pl.col("tidy").first().over("key" if _is_case_careless(spellings) else "cased")
    spellings = spellings.with_columns(label=label)
    labels = cells.replace_strict(spellings["cell"], spellings["label"], default=None, return_dtype=pl.String)
    to_remember = spellings.filter((pl.col("cell") != pl.col("label")) | _looks_like_gap()).head(MOST_SPELLINGS_KEPT)
    style = Style(kind="category", spellings=dict(to_remember.select("cell", "label").rows()))
    return ConvertedColumn(labels, style, _merge_notes(cells.name, spellings))


def _list_spellings(cells: pl.Series) -> pl.DataFrame:
    """Each distinct `cell` and its `count`, commonest first, with three ever looser forms.

    `tidy` has single spaces, `cased` also has one width and no closing period, and `key` also has one case.
    """
    return (
        cells.drop_nulls()
        .alias("cell")
        .value_counts()
        .sort("count", "cell", descending=[True, False])
        .with_columns(tidy=_tidy(pl.col("cell")))
        .with_columns(cased=pl.col("tidy").str.normalize("NFKC").str.replace(r"(\p{L}{2})\.$", "${1}"))
        .with_columns(key=pl.col("cased").str.to_lowercase())
    )


def _tidy(cell: pl.Expr) -> pl.Expr:
    """With single spaces, and 3 for 3.0."""
    spaced = cell.str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()
    return spaced.str.replace(r"^(-?\d+)\.0+$", "${1}")


def _looks_like_gap() -> pl.Expr:
    return pl.col("key").is_in(GAPS_AMONG_LABELS) & ~pl.col("tidy").is_in(_LIKE_GAPS)


def _labels_like_gaps(spellings: pl.DataFrame, trained: Style | None) -> list[str]:
    """NA is North America or Namibia among codes such as EU and ZA."""
    if trained:
        return list(trained.spellings.values())
    others = spellings.filter(~_looks_like_gap())["tidy"]
    n_codes = others.str.contains("^[A-Z]{2}$").sum()
    are_places = 2 * n_codes > len(others) or others.is_in(_WORLD_REGIONS).any()
    return ["NA"] if are_places else []


def _label_as_trained(spellings: pl.DataFrame, trained: Style) -> pl.Expr:
    """Further spellings of a word are still one label. Those of a symbol stay apart, however rare they are here."""
    known = pl.col("cell").replace_strict(trained.spellings, default=pl.col("tidy"), return_dtype=pl.String)
    varied = spellings.filter(pl.col("key").is_duplicated())["key"].unique()
    words = [key for key in varied if _is_word(key)]
    return pl.when(pl.col("key").is_in(words)).then(known.first().over("key")).otherwise(known)


def _is_case_careless(spellings: pl.DataFrame) -> bool:
    """Whether case means nothing, as in Male and male, or in a rare typing error. In AA, Aa and aa it does."""
    by_key = (
        spellings.group_by("key", "cased")
        .agg(pl.col("count").sum())
        .group_by("key")
        .agg(mistyped=1 - pl.col("count").max() / pl.col("count").sum())
    )
    varied = by_key.filter(pl.col("mistyped") > 0)
    if any(map(_is_word, varied["key"].sort().head(SAMPLE_CELLS))):
        return True
    return by_key.height > 1 and (varied["mistyped"] <= MOST_MISTYPED).all()


def _is_word(text: str) -> bool:
    runs = (text[start : start + WORD_LETTERS] for start in range(len(text)))
    return any(run.isalpha() and len(set(run)) == WORD_LETTERS for run in runs)


def _merge_notes(name: str, spellings: pl.DataFrame) -> list[Message]:
    n_respelt = int(spellings.filter(pl.col("tidy") != pl.col("label"))["count"].sum())
    return [Message("cell.respelt", count=n_respelt, column=name)] if n_respelt else []


def is_id_name(name: str) -> bool:
    """Whether a column of this name may well number the rows."""
    return bool(_ID_NAME.fullmatch(name) or _COUNTER_NAME.fullmatch(name))


def is_id(column: pl.Series) -> bool:
    """Whether a column of labels or numbers is an id. Numbers need the heading for it: a dose may run 1, 2, 3 too."""
    values = column.drop_nulls()
    sample = values.head(SAMPLE_CELLS)  # which rules out most columns at little cost
    if len(values) < FEWEST_ROWS_WITH_IDS or not _is_mostly_distinct(sample):
        return False
    if values.dtype == pl.String:
        has_evidence = _ID_NAME.fullmatch(values.name) or len(values) >= FEWEST_DISTINCT_TEXTS
        return bool(has_evidence) and _is_mostly_distinct(values)
    if not is_id_name(values.name) or not _is_whole(sample) or not _is_mostly_distinct(values):
        return False
    return bool(_ID_NAME.fullmatch(values.name)) or _is_counter(values) or _is_serial_number(values)


def _is_mostly_distinct(values: pl.Series) -> bool:
    return values.n_unique() >= DISTINCT_SHARE * len(values)


def _is_whole(values: pl.Series) -> bool:
    return (values % 1 == 0).all()


def _is_counter(values: pl.Series) -> bool:
    """In order with some left out, or shuffled with none left out."""
    n_rows = len(values)
    span = _quantile(values, 1) - _quantile(values, 0) + 1
    if values.n_unique() != n_rows:
        return False
    if values.is_sorted():
        return span <= COUNTER_SLACK * n_rows
    return span == n_rows and n_rows >= FEWEST_SHUFFLED_COUNTS


def _is_serial_number(values: pl.Series) -> bool:
    """Long numbers that lie close together, in a column without a heading."""
    if not values.name.startswith("column_") or len(values) < FEWEST_SERIAL_NUMBERS:
        return False
    spread = _quantile(values, 0.75) - _quantile(values, 0.25)
    return _quantile(values, 0) >= LOWEST_SERIAL_NUMBER and spread < WIDEST_SERIAL_SPREAD * _quantile(values, 0.5)


def _quantile(values: pl.Series, share: float) -> float:
    return values.quantile(share) or 0
