"""How many threads to use, and a pool of them that lives no longer than its job."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Self, TypeVar

from bpnn.errors import BpnnError
from bpnn.messages import Message

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")
LIMITS = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
WAKING_SECONDS = 0.05  # the longest that Ctrl-C goes unheard by a thread that waits
_BLAS_TURN = threading.RLock()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count(n_jobs: int | None) -> int:
    """None is every core that the usual variables allow; −1 is every core, −2 all but one."""
    if n_jobs == 0:
        raise BpnnError(Message("setting.no_jobs"))
    cores = _cores()
    if n_jobs is None:
        limits = (os.environ.get(name, "") for name in LIMITS)
        return max(1, min([cores, *(int(limit) for limit in limits if limit.isdecimal())]))
    return min(cores, n_jobs) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For work in BLAS and LAPACK, whose last bits depend on their thread count.

    That count is process-wide, and only one thread at a time may set it, so such work takes turns.
    """
    with _BLAS_TURN, _blas_controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _blas_controller() -> "ThreadpoolController":
    import_module("scipy.linalg")  # it brings a BLAS of its own, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def cut(count: int, pieces: int) -> list[slice]:
    """`count` items in even runs, none of them empty."""
    pieces = max(1, min(pieces, count))
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def _awaited(future: Future[R]) -> R:
    """On Windows a signal does not end a wait, and its handler runs only once the thread wakes."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(WAKING_SECONDS)  # unlike `result`, it never raises the job's own TimeoutError
    return future.result()


class ThreadPool:
    """Threads that start on first need and end with the `with` block, so a later fork is safe."""

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    @property
    def size(self) -> int:
        return thread_count(self.n_jobs)

    def _started(self) -> ThreadPoolExecutor:
        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.size)
        return self._pool

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterable[R]:
        """Results in order. A single item or a single thread costs nothing extra."""
        if len(items) == 1 or self.size == 1:
            return map(function, items)
        return self.delegate(function, items)

    def map_unevenly(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Like `map`, for items of which one may take as long as many others."""
        if len(items) <= 1 or self.size == 1:
            return list(map(function, items))
        return [_awaited(future) for future in [self._started().submit(function, item) for item in items]]

    def share(self, function: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """For a short job, with an item for each thread. The caller starts on the first while the others wake."""
        others = [self._started().submit(function, item) for item in items[1:]]
        return [function(items[0]), *(future.result() for future in others)]

    def delegate(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Like `map`, but the caller only waits, so it stays free to hear Ctrl-C."""
        size = self.size
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(self._started().submit(function, item))
            if len(running) > size + 1:  # results can be large; do not let them pile up
                yield _awaited(running.popleft())
        while running:
            yield _awaited(running.popleft())
