"""On real worker processes, on loopback."""

import os
import socket

import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from distributed import Client
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn import BPClassifier, BPRegressor
from bpnn.cluster import connection, fitting
from bpnn.data.dataset import Dataset
from bpnn.data.frame import Frame
from bpnn.engine import remote

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def cluster():
    with connection.local_cluster(2) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2)
        yield connected


@pytest.fixture(scope="module")
def table():
    """Sorted by its target."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 3)), columns=list("abc")).assign(kind=rng.choice(list("pqr"), 6000))
    frame["y"] = np.sin(frame.a) + frame.b * frame.c + (frame.kind == "p") + rng.normal(0, 0.1, 6000)
    return frame.sort_values("y", ignore_index=True)


def halves(table):
    return table.drop(columns="y"), table["y"]


def kill_holder(client, prefix):
    """Ends a worker that holds such data, without warning. Its nanny starts another."""
    holder = next(workers[0] for key, workers in client.who_has().items() if str(key).startswith(prefix) and workers)
    pid = client.run(os.getpid, workers=[holder])[holder]
    os.kill(pid, 9)


@pytest.mark.parametrize("solver", ["lm", "lbfgs"])
def test_partitions_follow_the_local_curve(client, table, solver):
    model = BPRegressor(8, "tanh", solver=solver, max_iter=20, early_stopping=False, random_state=0)
    local = model.fit(*halves(table)).loss_curve_
    assert_allclose(model.fit(*halves(dd.from_pandas(table, 3))).loss_curve_, local, rtol=1e-6)


def test_no_options_on_a_sorted_table(client, table, monkeypatch):
    monkeypatch.setattr("bpnn.cluster.partitions.SAMPLE_ROWS", 1500)
    X, y = halves(dd.from_pandas(table, 4))
    model = BPRegressor(effort="fast", random_state=0).fit(X, y)
    assert model.score(X, y) == pytest.approx(model.score(*halves(table)))
    assert model.score(X, y) > 0.97
    assert_array_equal(model.predict(X).compute(), model.predict(halves(table)[0]))
    low, high = da.compute(*model.predict_interval(X))
    assert np.mean((low < table.y) & (table.y < high)) > 0.87


def test_arrays_and_classes_without_a_cluster(table):
    X, y = table[list("abc")].to_numpy(), np.array(["low", "mid", "top"])[np.digitize(table.y, [0, 1])]
    model = BPClassifier(6, solver="br", max_iter=8, class_weight="balanced", random_state=0)
    local, lazy = model.fit(X, y).predict_proba(X), (da.from_array(X, (2000, 2)), da.from_array(y, 2000))
    assert_allclose(model.fit(*lazy).predict_proba(X), local, atol=1e-6)
    assert model.score(*lazy) == pytest.approx(np.mean(model.predict(lazy[0]).compute() == y))


def test_a_killed_worker_or_a_table_too_large_to_keep_changes_no_sum(client, table, monkeypatch):
    model, (X, y) = BPRegressor(4, solver="lm", max_iter=4, random_state=0), halves(dd.from_pandas(table, 4))
    expected, real, calls = model.fit(X, y).loss_curve_, fitting.compute, []

    def compute(*args):
        calls.append(len(calls) == 3 and kill_holder(client, "bpnn-encode"))
        return real(*args)

    monkeypatch.setattr(fitting, "compute", compute)
    assert model.fit(X, y).loss_curve_ == expected
    monkeypatch.setattr(fitting, "KEPT_SHARE", 0)
    assert model.fit(X, y).loss_curve_ == expected


def test_many_fits_give_the_same_model_though_a_worker_dies(client, table, monkeypatch):
    (X, y), model, real, calls = halves(table[::10]), BPRegressor(effort="fast", random_state=0), remote.wait, []

    def wait(client, futures, control):
        futures[0].result()
        calls.append(not calls and kill_holder(client, "bpnn-data"))
        return real(client, futures, control)

    expected = model.fit(X, y).predict(X)
    monkeypatch.setattr(remote, "wait", wait)
    with joblib.parallel_config(backend="dask"):
        for _ in range(2):  # on this table, a fit is one round of tasks
            assert_array_equal(model.fit(X, y).predict(X), expected)
    assert len(calls) >= 2  # one round lost its worker, and another came after it


def test_a_folder_of_parquet_files(cluster, cli, table, tmp_path):
    (tmp_path / "rows").mkdir()
    for index, part in enumerate(pl.from_pandas(table).iter_slices(2000)):
        part.write_parquet(f"rows/{index}.parquet")
    result = cli("train", "rows", "--hidden", 12, "--cluster", cluster.scheduler_address, "--json")
    assert result["rows"] == 6000
    assert result["scores"]["test"]["y"]["r2"] > 0.97
    cli("predict", "rows.bpnn", "rows", "--out", "done")
    done, split = pl.read_parquet("done/*.parquet"), result["split"]
    assert done["y"].to_list() == table.y.tolist()
    squares = sum(split[f"{part}_rows"] * result["scores"][part]["y"]["rmse"] ** 2 for part in ("train", "test"))
    assert ((done["y"] - done["y_predicted"]) ** 2).sum() == pytest.approx(squares)


def test_another_version_is_named(client, table, monkeypatch):
    monkeypatch.setattr(bpnn, "__version__", "0.0.0")
    with pytest.raises(bpnn.BpnnError, match=r"this machine has bpnn 0\.0\.0"):
        BPRegressor().fit(*halves(dd.from_pandas(table, 2)))


def test_no_workers_is_an_error(table, monkeypatch):
    monkeypatch.setattr(remote, "GRACE", 0.5)
    with connection.local_cluster(0) as empty, Client(empty), pytest.raises(bpnn.BpnnError, match="no worker"):
        BPRegressor().fit(*halves(dd.from_pandas(table, 2)))


def test_no_scheduler_is_an_error(cli, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "No Dask scheduler answers" in cli(
            "compare", "--cluster", f"127.0.0.1:{closed.getsockname()[1]}", status=2
        )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [3, 200])
def test_validation_rows_are_whole_groups_across_partitions(count, seed):
    groups = np.arange(1000) % count
    data = Dataset(Frame(np.zeros((1000, 1))), np.zeros((1000, 1)), "regression", ["y"], groups=groups)
    held_out = fitting._ValidationRows.of(data, 0.1, seed)
    held = np.concatenate([held_out.marks(data.take(rows), k) for k, rows in enumerate(np.split(np.arange(1000), 4))])
    assert set(groups[held]).isdisjoint(groups[~held])
    assert len(set(groups[held])) == max(1, count // 10)
