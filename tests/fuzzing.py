"""Feeds damaged input to what bpnn parses itself. For a long run: python tests/fuzzing.py TARGET CASES SEED

Each input must give a result or a `BpnnError`. Whatever else happens is printed once for each place in the code.
"""

import datetime
import faulthandler
import json
import random
import sys
import tempfile
import traceback
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

import bpnn
from bpnn.model import model_from_bytes
from bpnn.predictor.storage.model_file import Contents, pack, unpack
from bpnn.studies.optimum.requirement import read_requirements

ROOT = Path(__file__).parents[1]
PENGUINS = ROOT / "examples/penguins.csv"
MOST_BYTES = 3 << 30
HUNG_SECONDS = 60

SCRAPS = [
    *",;\t|\"'\n\r\0 -+.:/%()<>=*eE_#\\\ufeff\u202e\u00a0²٣½年月日０，",
    *[
        "\r\n",
        '""',
        "NA",
        "nan",
        "inf",
        "-inf",
        "1e999",
        "1e-999",
        "9" * 400,
        "0" * 30,
        "-999",
        "Total",
        "sep=;",
        "12 kg",
    ],
    *["2020-02-30", "31/12/9999", "0000-00-00", "24:00", "T23:59:60", "+14:00", "Z", "Q5", "Feb", "1.234,5", "<0.05"],
]
DATES = [
    *[
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y %I:%M %p",
        "%d %b %Y",
        "%B %d, %Y",
        "%Y年%m月%d日",
        "%Y%m%d",
        "%Y.%m",
        "%H:%M:%S",
    ],
    *["%Y-%m-%dT%H:%M:%S.%f+02:00", "%Y%m%dT%H%M%S", "%Y-Q2", "%b-%y"],
]
JUNK = [
    None,
    True,
    -1,
    0,
    1,
    2,
    10**6,
    10**30,
    0.5,
    -1e308,
    float("nan"),
    float("inf"),
    "",
    "0",
    "x",
    [],
    [0],
    [[]],
    {},
]


def damaged(text, rng, most=4):
    for _ in range(rng.randint(1, most)):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 3, 40])
        edits = [rng.choice(SCRAPS), rng.choice(SCRAPS) * rng.choice([1, 2, 300]), "", text[start:end] * 3]
        text = text[:start] + rng.choice(edits) + text[end:]
    return text


def with_junk(value, rng):
    """One part of a JSON value, at any depth, is replaced."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
        return rng.choice(JUNK)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = with_junk(value[key], rng)
    return changed


@cache
def model():
    return bpnn.fit(PENGUINS, hidden=2, max_iter=3)


def tables(rng, file):
    lines = PENGUINS.read_text("utf-8").splitlines()[: rng.choice([1, 2, 3, 30])]
    text = "\n".join(lines).replace(",", rng.choice([",", ",", ";", "\t", "  "]))
    if rng.random() < 0.2:
        text = text.replace(rng.choice("0123456789.,e"), rng.choice(SCRAPS))
    content = damaged(text, rng).encode(rng.choice(["utf-8", "utf-8", "utf-16", "gb18030"]))
    file.write_bytes(content[: rng.choice([None, None, rng.randint(0, len(content))])])
    yield file.read_bytes()
    rng.choice([bpnn.read_table, model().predictions])(file)


def dates(rng, file):

    first = datetime.datetime(rng.choice([1000, 1899, 1969, 2020, 2262, 9900]), rng.randint(1, 12), rng.randint(1, 28))
    step, form = datetime.timedelta(hours=rng.choice([0.001, 1, 24, 744, 8766])), rng.choice(DATES)
    cells = [(first + row * step).strftime(form) for row in range(14)]
    for row in rng.sample(range(14), rng.choice([0, 1, 1, 3])):
        cells[row] = damaged(cells[row], rng, most=1)
    yield cells
    pl.DataFrame({"date": cells, "y": [row % 5 + 0.5 for row in range(14)]}).write_csv(file)
    if rng.random() < 0.5:
        bpnn.forecast(file, "y", horizon=2, lags=1).to_text()
    else:
        bpnn.fit(file, "y", hidden=1, max_iter=1, cv=2).predictions(file)


def requirements(rng, _):
    usual = ["1 <= 2*bill_length_mm - bill_depth_mm/3 < 85", "`body_mass_g` >= 4e3", "flipper_length_mm + 1 = 200"]
    text = damaged(rng.choice(usual), rng, most=2)
    yield text
    read_requirements(text, model().predictor.schema, model().predictor.targets)


@cache
def stored():
    """Of every format and kind, each with rows that it can answer."""
    rows = bpnn.read_table(PENGUINS)
    log = pl.DataFrame({"u": [row // 7 % 3 for row in range(150)]}).with_columns(y=pl.col("u").ewm_mean(alpha=0.3))
    fresh = [
        (bpnn.fit(rows, effort="fast"), rows[:5]),
        (bpnn.fit(rows, "species", hidden=2), rows[:5]),
        (bpnn.fit(rows, hidden=2, link="angle"), rows[:5]),
        (bpnn.fit(log, "y", dynamic=True, hidden=1, input_lags=1, feedback_lags=1), log),
    ]
    old = [(path.read_bytes(), None) for path in sorted((ROOT / "tests/fixtures").glob("*/*.bpnn"))]
    return [(unpack(content), rows) for content, rows in [(one.to_bytes(), rows) for one, rows in fresh] * 4 + old]


def models(rng, _):
    """The checksum is put right, or it would refuse them all."""
    (version, description, tensors), rows = rng.choice(stored())
    before = json.loads(description)
    after = before
    if rng.random() < 0.7:
        after = with_junk(before, rng)
        yield first_difference(before, after)
    else:
        name = rng.choice(sorted(tensors))
        tensor = tensors[name]
        forged = [tensor[:-1], tensor.ravel(), tensor.T, tensor[None], tensor.astype("i1"), tensor.astype("f2")]
        forged += [(tensor * factor).astype(tensor.dtype) for factor in np.array([-1, 0, 10**6])]
        place = rng.randrange(len(forged))
        tensors = tensors | {name: forged[place]}
        yield name, tensor.shape, place
    opened = model_from_bytes(pack(Contents(version, json.dumps(after), tensors)), "forged")
    opened.describe()
    if rows is not None:
        opened.predictions(rows)


def first_difference(before, after):
    if type(before) is type(after) and isinstance(before, dict | list) and len(before) == len(after):
        for key in before if isinstance(before, dict) else range(len(before)):
            if before[key] is not after[key]:
                return key, *first_difference(before[key], after[key])
    return (after,)


TARGETS = {target.__name__: target for target in (tables, dates, requirements, models)}


def faults(name, cases, seed):
    """Each target yields its input, and then uses it."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for case in range(cases):
            steps = TARGETS[name](random.Random(f"{seed} {case}"), Path(folder, "table.csv"))
            given = next(steps)
            faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
            try:
                next(steps, None)
            except bpnn.BpnnError as error:
                str(error)
            except BaseException as error:  # a panic in polars is no Exception
                *_, place = (frame for frame in traceback.extract_tb(error.__traceback__) if "site-" not in frame[0])
                found.setdefault(place[:2], f"case {case}, {place[:2]}: {error!r:.200} from {given!r:.400}")
            faulthandler.cancel_dump_traceback_later()
    return list(found.values())


if __name__ == "__main__":
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    warnings.simplefilter("ignore")
    print(*faults(sys.argv[1], *map(int, sys.argv[2:])), sep="\n", end="")
