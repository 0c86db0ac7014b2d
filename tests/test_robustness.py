"""Odd tables and settings, and hostile circumstances: nothing is lost and nothing hangs."""

import errno
import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import bpnn
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.solvers import SOLVERS

ROOT = Path(__file__).parents[1]
PENGUINS = ROOT / "examples/penguins.csv"
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "huge": lambda rng, n: rng.normal(size=n) * 1e100,
    "tiny": lambda rng, n: rng.normal(size=n) * 1e-200,
    "constant": lambda rng, n: np.full(n, 0.1),
    "spike": lambda rng, n: np.where(np.arange(n) == 1, 1e12, rng.random(n)),
    "binary": lambda rng, n: rng.integers(0, 2, n),
    "counts": lambda rng, n: rng.poisson(20, n),
    "gappy": lambda rng, n: np.where(rng.random(n) < 0.7, np.nan, rng.random(n)),
    "empty": lambda rng, n: np.full(n, np.nan),
    "labels": lambda rng, n: rng.choice(["a", "B", "b", "=1"], n),
    "crowd": lambda rng, n: rng.integers(0, 60, n).astype(str).astype(object) + "x",
    "dates": lambda rng, n: np.datetime64("2020-01-01") + rng.permutation(3 * n)[:n],
}
OPTIONS = st.one_of(
    st.just({"effort": "fast"}),
    st.fixed_dictionaries(
        {"max_iter": st.just(5), "hidden": st.sampled_from([(), (1,), (3, 2), range(1, 3)])},
        optional={
            "solver": st.sampled_from(list(SOLVERS)),
            "loss": st.sampled_from(list(LOSSES)),
            "activation": st.sampled_from(["relu", "logistic"]),
            "learning_rate": st.sampled_from([1e-9, 1e9]),
            "scale": st.booleans(),
            "n_restarts": st.just(2),
            "cv": st.just(3),
        },
    ),
)
TABLES = st.tuples(
    st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=5), st.sampled_from([1, 5, 6, 21, 60, 210])
)


def make(kinds, rows):
    rng = np.random.default_rng(rows)
    return pl.DataFrame({f"{kind} {index}": COLUMNS[kind](rng, rows).tolist() for index, kind in enumerate(kinds)})


@pytest.mark.filterwarnings("ignore::bpnn.errors.BpnnWarning", "error::RuntimeWarning")
@settings(max_examples=int(os.environ.get("CASES", "120")))
@given(TABLES, OPTIONS)
def test_any_table_and_settings_give_a_finite_model_or_a_clear_error(table, options):
    frame = make(*table)
    try:
        model = bpnn.fit(frame, **options)
    except bpnn.BpnnError:
        return
    assert np.isfinite(model.predictor.values(model.raw(frame))).all()
    assert json.dumps(model.scores, allow_nan=False)
    assert model.predictions(frame).height == frame.height
    assert "<h1>" in model.report(frame).html


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=int(os.environ.get("CASES", "40")))
@given(TABLES, st.sampled_from([1, 7, 100]))
def test_any_series_gives_a_finite_forecast_or_a_clear_error(table, horizon):
    try:
        result = bpnn.forecast(make(*table), horizon=horizon)
    except bpnn.BpnnError:
        return
    assert len(result.values) == horizon
    assert np.isfinite([result.low, result.values, result.high]).all()


def test_a_full_disk_keeps_the_old_file(cli, monkeypatch):
    cli("train", PENGUINS, "--hidden", 2, "--no-report")
    before = Path("penguins.bpnn").read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert "No space left" in cli("train", PENGUINS, "--hidden", 3, status=2)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"penguins.bpnn": before}


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_kill_during_a_save_keeps_the_old_file(tmp_path):
    (tmp_path / "m").write_text("old")
    script = "import os, bpnn.files; os.fsync = lambda _: os.kill(os.getpid(), 9); bpnn.files.write_file('m', 'new')"
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == -9
    assert (tmp_path / "m").read_text() == "old"


def test_four_first_runs_at_once(tmp_path):
    def run(dtype):
        script = f"import bpnn; print(bpnn.Network((2, 3, 1), dtype='{dtype}', random_state=0).predict([1, 2]).item())"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
        )

    with ThreadPoolExecutor(4) as pool:
        firsts = list(pool.map(run, ["float32", "float64"] * 2))
    for later, first in zip(map(run, ["float32", "float64"]), firsts, strict=False):
        assert (later.stdout, later.stderr) == (first.stdout, "")


def test_many_threads_predict_at_once(mixed):
    model = bpnn.BPRegressor(effort="fast").fit(*mixed)
    with ThreadPoolExecutor(8) as pool:
        parts = list(pool.map(model.predict, mixed[0].iter_slices(5)))
    assert_array_equal(np.concatenate(parts), model.predict(mixed[0]))


def threaded_fit(_):
    X = np.random.default_rng(0).normal(size=(4000, 30))
    return bpnn.BPRegressor(100, max_iter=3, batch_size=500, n_jobs=2, random_state=0).fit(X, X[:, 0]).predict(X)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_fork_after_a_fit():
    expected = threaded_fit(None)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(threaded_fit, [0, 1]).get(100), [expected] * 2)


FORKING = """
import multiprocessing, sys
import bpnn, numpy as np, pandas as pd, polars as pl

def attempt(job):
    try:
        eval(job)
    except bpnn.BpnnError as error:
        return "spawn" in str(error) and "refused"
    return "done"

path, before, *jobs = sys.argv[1:]
exec(before)
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map_async(attempt, jobs).get(100))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.parametrize(
    ("before", "outcomes"),
    [
        (
            "model = bpnn.fit(path, hidden=2)",
            {
                "model.predict(path)": "refused",
                "model.predict(pd.read_csv(path))": "done",
                "bpnn.fit(np.eye(9), hidden=2)": "refused",
                "bpnn.BPRegressor(2).fit(np.eye(9), np.arange(9)).predict(np.eye(9))": "done",
            },
        ),
        (
            "model = bpnn.fit(path, 'sex', hidden=2, missing='-1'); row = bpnn.read_table(path).row(0, named=True)",
            {
                "model.predict_proba(row | {'island': 'Atlantis', 'body_mass_g': -1})": "done",
                "model.predict([row, row | {'island': None}])": "done",
            },
        ),
        ("pl.read_csv(path)", {"bpnn.read_table(path)": "refused"}),
        ("", {"bpnn.fit(path, hidden=2).predictions(path)": "done"}),
    ],
)
def test_a_forked_child_works_or_names_the_cure(program, before, outcomes):
    assert program(sys.executable, "-c", FORKING, PENGUINS, before, *outcomes).split() == list(outcomes.values())


def test_a_wheel_holds_everything_and_works_elsewhere(tmp_path, program):
    """Built from a git URL, so only what is committed counts."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    program(sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", "site", f"git+{ROOT.as_uri()}")
    script = f"""if True:
        import sys
        sys.path.insert(0, 'site')
        import bpnn.cli.main as cli
        assert 'site' in cli.__file__
        cli.run(['train', r'{PENGUINS}', '--hidden', '2'])
        sys.exit(cli.run(['predict', 'penguins.bpnn', r'{PENGUINS}']))
    """
    assert "body_mass_g_predicted" in program(sys.executable, "-X", "utf8", "-c", script)
    assert (tmp_path / "site/bpnn/playground/static/index.html").exists()


@pytest.mark.parametrize(
    ("target", "cases"), [("tables", 300), ("dates", 60), ("requirements", 2000), ("models", 500), ("fields", 120)]
)
def test_damaged_input_gives_a_result_or_a_refusal_within_bounded_memory(program, target, cases):
    assert program(sys.executable, "-X", "utf8", ROOT / "tests/fuzzing.py", target, cases, 0) == ""
