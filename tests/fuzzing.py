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

import msgspec
import numpy as np
import polars as pl

import bpnn
from bpnn.engine.control import Control
from bpnn.model import model_from_bytes
from bpnn.playground.actions import ACTIONS, Tab
from bpnn.playground.table import panels, training
from bpnn.playground.table.uploads import Source, Upload
from bpnn.playground.table.workbench import Workbench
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
NUMBERS = [-1, 0, 1, 2, 7, 10**6, 2**53, 0.5, 1 - 1e-16, 1e-308, 1e40, -1e149, 1e308, -1e308]
FORMS = {
    "step": {
        **{"sizes": [1, 1], "weights": [0.5], "biases": [0.1], "inputs": [[1.0]], "targets": [[0.5]]},
        **{"activation": "tanh", "output_activation": "logistic", "loss": "squared", "reduction": "sum"},
        **{"learning_rate": 0.5, "momentum": 0.0, "update_biases": True, "step": 2},
    },
    "lesson": {"data": "xor", "noise": 0.1, "hidden": [3], "activation": "tanh", "steepness": 1.0, "seed": 0},
    "rival": {"solver": "momentum", "loss": "squared", "rate": 0.1, "penalty": 0.0, "batch": 10},
    "reading": {"header": 1, "encoding": "utf-8", "separator": ",", "sheet": "1", "missing": ["-9"], "ignore": ["2:3"]},
    "training": {
        **{"hidden": "1:2", "test": 0.2, "cv": 2, "cost": 2.0, "limits": ["0:9000"]},
        **{"group": "island", "time": "rows", "increasing": ["bill_depth_mm"], "threshold": 0.5},
        **{"dynamic": False, "input_lags": "1:2", "feedback_lags": "2"},
    },
    "forecast": {"horizon": 2, "season": "4,8", "coverage": 0.9, "group": ["island"], "log": False},
    "search": {"low": 15.0, "high": 20.0, "limit": 5000.0, "count": 2},
}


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


def typed(usual, rng):
    """Another value of the type that a field sends."""
    if isinstance(usual, list):
        place = rng.randrange(len(usual))
        return rng.choice([[], usual * 2, [*usual[:place], typed(usual[place], rng), *usual[place + 1 :]]])
    if isinstance(usual, str):
        return rng.choice([damaged(usual, rng, most=1), str(rng.choice(NUMBERS)), "sex", "body_mass_g"])
    if isinstance(usual, bool):
        return not usual
    return rng.choice([number for number in NUMBERS if isinstance(number, type(usual) | int)])


def filled_in(usual, rng):
    return {name: typed(usual[name], rng) for name in rng.sample(list(usual), rng.choice([1, 1, 2]))}


@cache
def workbench():
    bench = Workbench()
    upload = Upload("t.csv", b"\n".join(PENGUINS.read_bytes().splitlines()[::6]))
    bench.add_file(upload)
    form = training.TrainingForm(Source(upload.key), ["body_mass_g"], {"hidden": "2"})
    return bench, upload.key, training.keep(bench, training.train(bench, form, Control()))["run"]


def fields(rng, _):
    """Of the playground's forms."""
    bench, file, run = workbench()
    form = rng.choice(list(FORMS))
    changed = filled_in(FORMS[form], rng)
    yield form, changed
    source = Source(file, changed if form == "reading" else {})
    if form == "step":
        ACTIONS["step"](Tab(), FORMS[form] | changed)
    elif form in ("lesson", "rival"):
        tab = Tab()
        rival = FORMS["rival"] | (changed if form == "rival" else {})
        ACTIONS["begin"](tab, FORMS["lesson"] | changed | {"rivals": [rival]})
        ACTIONS["learn"](tab, {"epochs": 2})
    elif form == "forecast":
        panels.forecast(bench, panels.Forecasting(source, ["body_mass_g"], {"time": "rows"} | changed), Control())
    elif form == "search":
        low, high, limit, count = ((FORMS[form] | changed)[name] for name in FORMS[form])
        search = panels.Search(
            ["body_mass_g"], limits=[("body_mass_g", "<=", limit)], bounds={"bill_depth_mm": (low, high)}
        )
        panels.suggest(bench, panels.NextExperiments(run, search, count), Control()).result.to_text()
    else:
        options = {"hidden": "1", "cv": 2} | (changed if form == "training" else {})
        training.train(bench, training.TrainingForm(source, ["body_mass_g"], options), Control())


TARGETS = {target.__name__: target for target in (tables, dates, requirements, models, fields)}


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
            except (bpnn.BpnnError, msgspec.ValidationError) as error:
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
