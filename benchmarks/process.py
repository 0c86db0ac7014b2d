"""Whole processes: the command line against a scikit-learn script, and the first run ever."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from harness import Row, race, teacher

TRAIN = """
import joblib, pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
table = pd.read_csv("t.csv")
X, X_test, y, y_test = train_test_split(table.iloc[:, :-1], table.iloc[:, -1], test_size=0.2, random_state=0)
network = MLPRegressor(hidden_layer_sizes=(10,), max_iter=1000, random_state=0)
for core in (Ridge(), network):
    model = make_pipeline(StandardScaler(), TransformedTargetRegressor(core, transformer=StandardScaler())).fit(X, y)
    for rows, truth in ((X, y), (X_test, y_test)):
        print(r2_score(truth, model.predict(rows)), mean_absolute_error(truth, model.predict(rows)))
joblib.dump(model, "t.joblib")
"""
PREDICT = """
import joblib, pandas as pd
table = pd.read_csv("t.csv")
table.assign(predicted=joblib.load("t.joblib").predict(table.iloc[:, :-1])).to_csv("theirs.csv", index=False)
"""
COMMANDS = {"train t.csv --hidden 10": TRAIN, "predict t.bpnn t.csv --out ours.csv": PREDICT}


def _python(folder, *args, **variables):
    return lambda: (
        lambda: subprocess.run(
            [sys.executable, *args], cwd=folder, env=os.environ | variables, capture_output=True, check=True
        )
    )


def _table(folder, rows=1000):
    np.savetxt(
        f"{folder}/t.csv", np.hstack(teacher(rows, 8, 1)), "%.5g", ",", header=",".join("abcdefghy"), comments=""
    )


def command_line(_rng):
    with tempfile.TemporaryDirectory() as folder:
        _table(folder)
        for command, script in COMMANDS.items():
            seconds, _ = race(
                {
                    "bpnn": _python(folder, "-m", "bpnn", *command.split()),
                    "scikit-learn": _python(folder, "-c", script),
                },
                5,
            )
            yield Row("command line", f"{command.split()[0]}, 1,000 rows", seconds, 1.5)


def small_command(_rng):
    with tempfile.TemporaryDirectory() as folder:
        for rows in (60, 300):
            _table(folder, rows)
            seconds, _ = race({"bpnn": _python(folder, "-m", "bpnn", "train", "t.csv", "--out", f"{rows}.bpnn")})
            yield Row("`bpnn train`, up to 300 rows", f"{rows} rows", seconds | {"4 s": 4.0}, 1)


def first_run(_rng):
    for options in ([], ["--hidden", "10"]):
        with tempfile.TemporaryDirectory() as folder:
            _table(folder)
            start = time.perf_counter()
            _python(folder, "-m", "bpnn", "train", "t.csv", *options, NUMBA_CACHE_DIR=folder)()()
            yield Row("first run", " ".join(["train", *options]), {"bpnn": time.perf_counter() - start, "6 s": 6.0}, 1)
