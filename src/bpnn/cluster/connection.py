"""Reaching a cluster, running tasks on whichever scheduler is there, and taking Dask's frames and arrays."""

import copy
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeAlias
from uuid import uuid4

import dask
import dask.array as da
import distributed
import numpy as np

import bpnn
from bpnn.arrays import Array, as_weights
from bpnn.data.dataset import CLASSIFICATION, Dataset, Task
from bpnn.data.frame import Frame, Matrix, TableLike
from bpnn.engine import remote
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor
from bpnn.threads import thread_count

Lazy: TypeAlias = Any  # a Dask `Delayed`
CONNECT_SECONDS = 10

Question = Callable[[Predictor, Matrix], Array]  # put to a predictor, about raw values


def local_cluster(workers: int, **options: Any) -> distributed.LocalCluster:
    """One-thread worker processes that listen on this machine alone."""
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # even with no dashboard, Dask would serve its status on port 8787
        silence_logs=logging.CRITICAL,
        **options,
    )


@contextmanager
def connect(address: str) -> Iterator[remote.DaskExecutor]:
    """To the scheduler at that address. `local` starts a worker process for each core."""
    with ExitStack() as stack:
        scheduler = stack.enter_context(local_cluster(thread_count(None))) if address == "local" else address
        try:
            client = stack.enter_context(distributed.Client(scheduler, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise BpnnError(Message("cluster.no_scheduler", address=address, reason=str(error))) from None
        yield remote.DaskExecutor(client)


def current_client() -> distributed.Client | None:
    try:
        return distributed.default_client()
    except ValueError:
        return None


def _unpacked(*parts: Any) -> Any:
    function, *args = (part.contents if isinstance(part, remote.Parcel) else part for part in parts)
    return function(*args)


def task(function: Callable[..., Any], *args: Any, name: str = "") -> Lazy:
    """A lazy call. Lazy arguments are computed first; all others pass through untouched.

    Dask expects tasks of one `name` to take equally long.
    """
    packed = [part if dask.is_dask_collection(part) else remote.Parcel(part) for part in (function, *args)]
    key = f"bpnn-{name or function.__name__.strip('_')}-{uuid4().hex}"
    return dask.delayed(remote.checked, pure=False)(bpnn.__version__, _unpacked, *packed, dask_key_name=key)


def shared(value: object) -> Lazy:
    """A value that many tasks need. It travels to the scheduler once, and not with each of them."""
    return task(copy.copy, value)


def compute(tasks: list[Lazy], control: Control | None = None) -> list[Any]:
    """On the cluster if there is one, and otherwise on this machine's threads."""
    client = current_client()
    if client is None:
        return list(dask.compute(*tasks))
    futures = client.compute(tasks)
    if not remote.wait(client, futures, control):
        client.cancel(futures)
        raise Stopped("interrupted")
    return remote.results(client, futures)


def _pieces(collection: Any) -> list[Lazy]:
    if not dask.is_dask_collection(collection):
        raise BpnnError(Message("cluster.unaligned"))
    if not isinstance(collection, da.Array):
        return list(collection.to_delayed())
    if collection.ndim > 1:
        collection = collection.rechunk({1: -1})  # whole rows
    return list(np.ravel(collection.to_delayed()))


def _count_gaps(y: Any) -> int:
    if hasattr(y, "isna"):
        return int(np.sum(y.isna().to_numpy()))
    return int(np.sum(~np.isfinite(y) if y.dtype.kind == "f" else y != y))


def _dataset(X: TableLike, y: Any, weights: Any, kind: Task, names: list[str]) -> Dataset:
    if len(X) != len(y):
        raise BpnnError(Message("cluster.unaligned"))
    if gaps := _count_gaps(y):
        raise BpnnError(Message("cluster.gaps_in_y", count=gaps))
    if kind == CLASSIFICATION:
        answers = np.array(np.ravel(y).tolist())
    else:
        answers = np.asarray(y, float).reshape(len(y), len(names))
    if len(answers) != len(X):
        raise BpnnError(Message("cluster.one_class_column"))
    data = Dataset(Frame.of(X), answers, kind, names)
    if weights is not None and len(X):
        data.weights = as_weights(np.asarray(weights), len(X))
    return data


def datasets(X: Any, y: Any, weights: Any, kind: Task, names: list[str]) -> list[Lazy]:
    """A task for each partition."""
    inputs = _pieces(X)
    answers = _pieces(y)
    row_weights = [None] * len(inputs) if weights is None else _pieces(weights)
    if not len(inputs) == len(answers) == len(row_weights):
        raise BpnnError(Message("cluster.unaligned"))
    return [task(_dataset, *pieces, kind, names) for pieces in zip(inputs, answers, row_weights, strict=True)]


def _answer(X: TableLike, predictor: Predictor, question: Question) -> Array:
    return question(predictor, predictor.schema.raw(X))


def lazily(X: Any, predictor: Predictor, question: Question) -> da.Array:
    """A Dask array of the answers for each partition."""
    pieces = _pieces(X)
    lengths = X.chunks[0] if isinstance(X, da.Array) else [np.nan] * len(pieces)
    example = question(predictor, predictor.schema.bounds[:1])  # for the answers' shape and type
    sent = shared(predictor)
    blocks = [
        da.from_delayed(task(_answer, piece, sent, question), (length, *example.shape[1:]), example.dtype)
        for piece, length in zip(pieces, lengths, strict=True)
    ]
    return da.concatenate(blocks, allow_unknown_chunksizes=True)
