"""Waiting for Dask without ever hanging. Only code that has met a cluster imports this."""

import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import Any
from uuid import uuid4

import distributed

import bpnn
from bpnn.engine.control import Control, R, T
from bpnn.errors import BpnnError
from bpnn.messages import Message

GRACE = 15.0  # seconds that a cluster may be without workers, as while one restarts
ASK_VERSION = "__import__('bpnn').__version__"


def is_worker() -> bool:
    """A fit that already runs on a worker keeps its members there."""
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def _mismatch(theirs: object, ours: str) -> BpnnError:
    if isinstance(theirs, str):
        return BpnnError(Message("cluster.other_version", theirs=theirs, ours=ours))
    return BpnnError(Message("cluster.no_version", ours=ours))


def check_workers(client: Any) -> None:
    """Asked with a built-in, because a worker without this bpnn could not even unpack our functions."""
    for version in client.run(eval, ASK_VERSION, {}, on_error="return").values():
        if version != bpnn.__version__:
            raise _mismatch(version, bpnn.__version__)


def checked(version: str, function: Callable[..., Any], *args: Any) -> Any:
    """Runs on a worker, which may have joined after `check_workers`."""
    if version != bpnn.__version__:
        raise _mismatch(bpnn.__version__, version)
    return function(*args)


def wait(client: Any, futures: list[Any], control: Control | None = None) -> bool:
    """Returns whether they all ended; False if `control` stopped first."""
    last_seen = time.monotonic()
    while not (control and control.stopped):
        with suppress(TimeoutError, distributed.client.FuturesCancelledError):
            distributed.wait(futures, timeout=0.25)
            return True
        if client.status != "running" or any(future.cancelled() for future in futures):
            raise BpnnError(Message("cluster.connection_lost"))
        with suppress(OSError):
            if client.nthreads():
                last_seen = time.monotonic()
        if time.monotonic() - last_seen > GRACE:
            client.cancel(futures)
            raise BpnnError(Message("cluster.no_workers", seconds=GRACE))
    return False


def results(client: Any, futures: list[Any]) -> list[Any]:
    try:
        return list(client.gather(futures))
    except distributed.KilledWorker:
        raise BpnnError(Message("cluster.killed")) from None


class Parcel:
    """Keeps Dask from searching through, and rebuilding, the lists and dataclasses inside."""

    def __init__(self, contents: Any) -> None:
        self.contents = contents


def _call(work: Parcel, task: Parcel) -> Any:
    return work.contents(task.contents, Control())


class DaskExecutor:
    """Runs independent fits on a cluster's workers."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, work: Callable[[T, Control], R], tasks: Sequence[T], control: Control) -> list[R]:
        check_workers(self.client)
        with warnings.catch_warnings(action="ignore"):  # of a large graph
            # As a task's result, the shared data is made again if its worker dies. Scattered data would be lost.
            shared = self._submit("data", copy, Parcel(work))
            futures = [self._submit("fit", _call, shared, Parcel(task)) for task in tasks]
        if wait(self.client, futures, control):
            control.advance(len(tasks))
            return results(self.client, futures)
        finished = {index: future.result() for index, future in enumerate(futures) if future.status == "finished"}
        self.client.cancel(futures)
        # The job was stopped, so the tasks that are left end at once, and give what they started with.
        return [finished[index] if index in finished else work(task, control) for index, task in enumerate(tasks)]

    def _submit(self, name: str, function: Callable[..., Any], *args: Any) -> Any:
        return self.client.submit(checked, bpnn.__version__, function, *args, key=f"bpnn-{name}-{uuid4().hex}")
