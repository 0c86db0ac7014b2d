"""What bpnn makes of tables. The constants of data/structure/ and the figures of docs/structure.md rest on this.

    structure.py FOLDER    a folder as for accuracy.py

For each of its tables: the findings, and how far the inputs drift. Then how often outliers are found in drawn tables.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from bpnn.data.structure.time_order import input_drift
from bpnn.data.structure.trial import Sample
from bpnn.data.tables.reading import as_table
from bpnn.fitting.request import Request

DRAWS = 100
RESPONSES = {
    "line": lambda X, rng: X[:, 0] + X[:, 1] + rng.normal(0, 0.1, len(X)),
    "noise": lambda X, rng: rng.normal(size=len(X)),
    "heavy tails": lambda X, rng: X[:, 0] + 0.1 * rng.standard_t(3, len(X)),
    "product": lambda X, rng: X.prod(axis=1),
    "wave": lambda X, rng: np.sin(6 * X[:, 0] * X[:, 1]),
    "skewed": lambda X, rng: np.exp(5 * X[:, 0] * X[:, 1]),
}


def structure_of(table, target=None):
    request = Request.of(target)
    return request.pose(as_table(table, request.hints)).structure


def survey(folder):
    print(f"{'table':26}{'median drift':>13}{'without ties':>13}  findings")
    for file, target in pl.read_csv(folder / "index.csv").select("file", "target").rows():
        structure = structure_of(folder / file, target)
        drift, has_ties = input_drift(Sample.of(structure.data))
        findings = [relation.kind for relation in structure.relations]
        findings += [f"group {structure.group.name}"] if structure.group else []
        findings += ["time"] if structure.time else []
        findings += ["may be a log"] if structure.possible_time else []
        findings += [f"row {outlier.row + 1}" for outlier in structure.outliers]
        median = np.median(drift) if len(drift) else 0
        print(f"{file:26}{median:13.2f}{drift[~has_ties].max(initial=0):13.2f}  {', '.join(dict.fromkeys(findings))}")


def suspects(X, y):
    outliers = structure_of(pl.DataFrame(np.column_stack([X, y]))).outliers
    return [outlier.row for outlier in outliers if outlier.kind != "real"]


def outlier_rates():
    print(f"\nOf {DRAWS} tables: those with a false alarm / those in which one tenfold target is found")
    print(f"{'rows':>5}", *(f"{name:>12}" for name in RESPONSES))
    rng = np.random.default_rng(0)
    for rows in (20, 30, 60, 200):
        cells = []
        for response in RESPONSES.values():
            alarms = found = 0
            for _ in range(DRAWS):
                X = rng.uniform(size=(rows, 3))
                y = response(X, rng)
                alarms += bool(suspects(X, y))
                y += 3 * y.std() - y.min()
                y[3] *= 10
                found += suspects(X, y) == [3]
            cells.append(f"{alarms:6} /{found:4}")
        print(f"{rows:5}", *cells)


if __name__ == "__main__":
    survey(Path(sys.argv[1]))
    outlier_rates()
