"""The automatic model against CatBoost, both at their defaults and on one thread, on freshly drawn tables."""

import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor
from harness import Row, log_uniform, race, repeat
from threadpoolctl import threadpool_limits

import bpnn
from bpnn.engine.control import Control

TABLES = 8
BULK_ROWS = 30_000


def draw_table(rng, rows):
    """Bends, an interaction and a step in a few of the columns, under anything from faint to heavy noise."""
    X = rng.normal(size=(rows, log_uniform(rng, 4, 40)))
    a, b, c, d = X.T[:4]
    y = np.sin(2 * a) + b * c / 2 + (d > 0.5) + np.tanh(X @ rng.normal(size=X.shape[1]) / 3)
    y += rng.normal(0, log_uniform(rng, 5, 100) / 100, rows)
    return X, (y > np.median(y) if rng.random() < 1 / 3 else y)


def _ours(y, **settings):
    return (bpnn.BPClassifier if y.dtype == bool else bpnn.BPRegressor)(n_jobs=1, random_state=0, **settings)


def _catboost(y):
    kind = CatBoostClassifier if y.dtype == bool else CatBoostRegressor
    return kind(thread_count=1, verbose=0, allow_writing_files=False)


def _title(X, y):
    return f"{len(X):,} × {X.shape[1]}, {'classes' if y.dtype == bool else 'numbers'}"


def default_model(rng):
    for _ in range(TABLES):
        X, y = draw_table(rng, log_uniform(rng, 500, 7000))
        case = _title(X, y)
        makers = {"bpnn": _ours, "fast": partial(_ours, effort="fast"), "CatBoost": _catboost}
        with threadpool_limits(1):
            seconds, models = race({name: repeat(partial(make(y).fit, X, y), 1) for name, make in makers.items()}, 1)
        yield Row("default fit", case, {"bpnn": seconds["bpnn"], "CatBoost": seconds["CatBoost"]}, 1.2)
        yield Row("`--effort fast` fit", case, {"bpnn": seconds["fast"], "CatBoost": seconds["CatBoost"]}, 4)

        bulk = rng.normal(size=(BULK_ROWS, X.shape[1]))
        compact = _ours(y, compact=True).fit(X, y)
        for work, model, rows, times, target in [
            ("default, 1 row", models["bpnn"], X[:1], 300, 3),
            (f"default, {BULK_ROWS:,} rows", models["bpnn"], bulk, 1, 0.6),
            (f"`--compact`, {BULK_ROWS:,} rows", compact, bulk, 1, 2),
        ]:
            ours = repeat(partial(model.predict, rows), times)
            theirs = repeat(partial(models["CatBoost"].predict, rows, thread_count=1), times)
            yield Row(work, case, race({"bpnn": ours, "CatBoost": theirs})[0], target)

        frame = pd.DataFrame(X).add_prefix("x")
        ours = repeat(partial(_ours(y).fit(frame, y).predict, frame[:1]), 100)
        theirs = repeat(partial(models["CatBoost"].predict, pd.DataFrame(X[:1]), thread_count=1), 100)
        yield Row("default, 1 pandas row", case, race({"bpnn": ours, "CatBoost": theirs})[0], 1)


def longest_chain(rng):
    """With cores enough, a round takes as long as its longest task. All else is done by one thread."""
    for _ in range(TABLES):
        X, y = draw_table(rng, log_uniform(rng, 2000, 20_000))
        rounds = []

        def timed_map(control, work, tasks, _n_jobs, rounds=rounds):
            timed = [(time.perf_counter(), work(task, control), time.perf_counter()) for task in tasks]
            rounds.append([end - start for start, _, end in timed] or [0])
            return [result for _, result, _ in timed]

        with patch.object(Control, "map", timed_map), threadpool_limits(1):
            start = time.perf_counter()
            _ours(y).fit(X, y)
            total = time.perf_counter() - start
        chain = total - sum(sum(tasks) - max(tasks) for tasks in rounds)
        yield Row("the default fit's longest chain", _title(X, y), {"bpnn": chain, "all its work": total}, 6)


def small_tables(rng):
    for _ in range(TABLES):
        X, y = draw_table(rng, log_uniform(rng, 100, 300))
        seconds, _ = race({"bpnn": repeat(partial(_ours(y).fit, X, y), 1)}, 1)
        yield Row("default fit, up to 300 rows", _title(X, y), seconds | {"1 s": 1.0}, 1)
