"""Are the stated test error and the intervals true? honesty.py [TABLES [SEED]]

Whole tables are drawn with a known truth, and saved as people save them. New rows come as they would in use: from new
groups, at later times, and at new settings. `bpnn.fit` is told nothing but the target.
"""

import datetime
import sys
import tempfile
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import bpnn

TRAITS = ("groups", "time", "replicates", "limits", "outliers", "gaps", "odd headings")
NEW_ROWS = 2000
FUTURES = 40  # ways in which a drift goes on, each for a fifth of the table's length
ODD_HEADINGS = ["Temp. (°C)", "压力 kPa", "flow, l/min", "x[2]", "% solids", "pH "]


class Result(NamedTuple):
    traits: list[str]
    rows: int
    stated: float  # the test's RMSE
    highest: float  # the upper end of its interval
    true: float
    coverage: float


class World:
    def __init__(self, rng):
        self.rng = rng
        self.traits = [trait for trait in TRAITS if rng.random() < 0.35]
        self.rows = int(rng.choice([60, 150, 400, 1000]))
        inputs = rng.integers(2, 7)
        self.names = ODD_HEADINGS[:inputs] if "odd headings" in self.traits else [f"x{k}" for k in range(inputs)]
        self.target = "Yield (%)" if "odd headings" in self.traits else "y"
        self.hidden = rng.normal(size=(inputs, 3)) / np.sqrt(inputs)
        self.noise = rng.uniform(0.1, 0.5)
        self.group_heading = rng.choice(["batch", "patient_id", "site", "Probe"])

    def table(self, drift, days, is_new):
        rng, rows = self.rng, len(drift)
        copies = 3 if "replicates" in self.traits and not is_new else 1
        setting = np.arange(rows) // copies
        X = rng.uniform(-2, 2, (rows, len(self.names)))[setting]
        first, second, third = (X @ self.hidden).T
        y = np.sin(first) + second * np.tanh(third) + drift + rng.normal(0, self.noise, rows)
        if "replicates" in self.traits:  # what they share, a model cannot know of a new setting
            y += rng.normal(0, 0.4, rows)[setting]
        columns = {}
        if "time" in self.traits:
            columns["date"] = [
                datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in days[setting * copies]
            ]
        if "groups" in self.traits:
            group = np.arange(rows) // 6
            y += rng.normal(0, 0.7, rows)[group]
            columns[self.group_heading] = [f"{'N' if is_new else 'G'}{number}" for number in group]
        if "limits" in self.traits:
            y = np.clip(60 + 30 * y, 0, 100)
        if "outliers" in self.traits and not is_new:
            y[rng.choice(rows, 1 + rows // 300)] += 30 * y.std()
        if "gaps" in self.traits:
            X[(rng.random(X.shape) < 0.05)[setting]] = np.nan
        return pl.DataFrame(columns | dict(zip(self.names, X.T.round(3), strict=True)) | {self.target: y}).fill_nan(
            None
        )

    def past_and_future(self):
        step = 1.5 / np.sqrt(self.rows) if "time" in self.traits else 0
        drift = self.rng.normal(0, step, self.rows).cumsum()
        futures = drift[-1] + self.rng.normal(0, step, (FUTURES, self.rows // 5)).cumsum(axis=1)
        kept = np.sort(self.rng.integers(futures.size, size=NEW_ROWS))
        later = self.rows + kept % futures.shape[1]
        return self.table(drift, np.arange(self.rows), False), self.table(futures.ravel()[kept], later, True)


def trial(rng, file):
    world = World(rng)
    past, future = world.past_and_future()
    is_odd = "odd headings" in world.traits
    title = "Trial results\n\n" if is_odd else ""
    file.write_text(title + past.write_csv(separator=";" if is_odd else ",", decimal_comma=is_odd), "utf-8")
    model = bpnn.fit(file, world.target)
    test = model.testing.scores["test"][world.target]
    truth = future[world.target].to_numpy()
    low, high = model.predict_interval(future)
    true = np.sqrt(np.mean(np.square(model.predict(future) - truth)))
    coverage = np.mean((low <= truth) & (truth <= high))
    return Result(world.traits, world.rows, test.values["rmse"], test.intervals["rmse"][1], true, coverage)


def summary(name, results):
    ratios = np.array([one.stated / one.true for one in results])
    coverages = np.array([one.coverage for one in results])
    cells = [
        f"{np.median(ratios):.2f}",
        f"{ratios.min():.2f}",
        f"{np.mean([one.true > one.highest for one in results]):.0%}",
        f"{coverages.mean():.0%}",
        f"{coverages.min():.0%}",
    ]
    return f"| {name} | {len(results)} | {' | '.join(cells)} |"


def main(tables=200, seed=0):
    warnings.simplefilter("ignore", bpnn.BpnnWarning)
    with tempfile.TemporaryDirectory() as folder:
        results = [trial(np.random.default_rng([seed, k]), Path(folder, "table.csv")) for k in range(tables)]
    print(
        "| tables with | count | stated over true RMSE | lowest | true above its interval | intervals cover | lowest |"
    )
    print(summary("anything", results))
    for trait in TRAITS:
        print(summary(trait, [one for one in results if trait in one.traits]))
    print(summary("no time", [one for one in results if "time" not in one.traits]))
    for number, one in sorted(
        enumerate(results), key=lambda pair: min(pair[1].stated / pair[1].true, pair[1].coverage)
    )[:12]:
        print(number, one, file=sys.stderr)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
