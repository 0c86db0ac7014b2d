"""A million rows by 20 columns: `million.py fit [ROWS]` on one thread, or `million.py read` against bare polars."""

import resource
import sys
import tempfile
import time

import numpy as np
import polars as pl
from harness import race, teacher

import bpnn


def fit(X, Y):
    start = time.perf_counter()
    bpnn.BPRegressor(n_jobs=1, random_state=0).fit(X, Y[:, 0])
    print(
        f"fit: {time.perf_counter() - start:.0f} s, peak "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )


def read(X, _):
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        pl.DataFrame(X.round(5)).write_csv(file.name)
        seconds, _ = race(
            {"bpnn": lambda: lambda: bpnn.read_table(file.name), "polars": lambda: lambda: pl.read_csv(file.name)}, 7
        )
    print(f"read_table: {seconds['bpnn'] / seconds['polars']:.1f} times as long as polars.read_csv")


if __name__ == "__main__":
    {"fit": fit, "read": read}[sys.argv[1]](
        *teacher(int(sys.argv[2]) if sys.argv[2:] else 1_000_000, 20, 1, np.float64)
    )
