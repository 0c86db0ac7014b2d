"""The line between a running job and whoever started it: a stop button and workers one way, progress the other."""

import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, Self, TypeVar

import numpy as np

from bpnn.messages import Message
from bpnn.threads import ThreadPool

T = TypeVar("T")
R = TypeVar("R")

STEPS = 10


class Executor(Protocol):
    """Somewhere else than this process to run independent fits."""

    def map(self, work: Callable[[T, "Control"], R], tasks: Sequence[T], control: "Control") -> list[R]: ...


class Control:
    """Shared by all the networks of one job. Kernels poll `halt`, so even a long step stops at once."""

    def __init__(self, on_progress: Callable[[float], None] | None = None, executor: Executor | None = None) -> None:
        self.halt = np.zeros(1, np.int64)
        self.jobs = 1  # how many fits of the same size to expect
        self._executor = executor
        self._on_progress = on_progress
        self._planned_runs = 0
        self._done_runs = 0.0
        self._shown = 0.0

    @classmethod
    def of_caller(cls) -> Self:
        """For a call from Python, which names a Dask cluster as scikit-learn's do: by joblib's backend."""
        from joblib.parallel import get_active_backend

        backend, _ = get_active_backend()
        if not hasattr(backend, "client"):
            return cls()
        from bpnn.engine.remote import DaskExecutor, is_worker

        return cls() if is_worker() else cls(executor=DaskExecutor(backend.client))

    def map(self, work: Callable[[T, "Control"], R], tasks: Sequence[T], n_jobs: int | None) -> list[R]:
        """`work(task, control)` for each task, in order and side by side: on the executor, or else on threads.

        What the tasks share belongs in `work`, which travels once.
        """
        if tasks and self._executor and n_jobs != 1:
            return self._executor.map(work, tasks, self)
        with ThreadPool(n_jobs) as pool:
            return pool.map_unevenly(lambda task: work(task, self), tasks)

    def stop(self) -> None:
        self.halt[0] = 1

    @property
    def stopped(self) -> bool:
        return bool(self.halt[0])

    def without_progress(self) -> "Control":
        """The same stop button, for a run that was not announced."""
        quiet = Control()
        quiet.halt = self.halt
        return quiet

    def plan(self, runs: int) -> None:
        """Announces how many training runs one fit holds."""
        self._planned_runs = max(self._planned_runs, runs * self.jobs)

    def advance(self, runs: float) -> None:
        """Reports that so many runs, or such a part of one, are done. The progress shown never goes back."""
        if self._on_progress:
            self._done_runs += runs
            done = min(1.0, self._done_runs / max(self._planned_runs, 1))
            self._shown = max(self._shown, done)
            self._on_progress(self._shown)

    @contextmanager
    def counting_as(self, runs: int) -> Iterator[None]:
        """For work that was planned as so many runs, though it may take fewer or more."""
        done_after = self._done_runs + runs
        yield
        if not self.stopped:
            self.advance(done_after - self._done_runs)

    def __reduce__(self) -> tuple[type["Control"], tuple[()]]:
        return Control, ()  # another process cannot share it

    @contextmanager
    def hearing_ctrl_c(self) -> Iterator[None]:
        """Turns Ctrl-C into `stop`, unless the program has its own use for it."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: self.stop())
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class Stopped(Exception):
    """Ends a run from inside a step. Its argument is a key of `STOP_REASONS`."""


class _PrintingControl(Control):
    """Prints a line at each tenth of a job. Unlike a bar, that reads the same in a terminal, a notebook and a log."""

    def __init__(self, executor: Executor | None = None) -> None:
        super().__init__(self.show, executor)
        self._last_step = -1
        self._printing = threading.Lock()  # an ensemble's members report from their own threads

    def show(self, done: float) -> None:
        step = math.floor(done * STEPS)
        with self._printing:
            if step > self._last_step:
                self._last_step = step
                print(Message("progress.training", done=step / STEPS), flush=True)


@contextmanager
def watched_control(shows_progress: bool) -> Iterator[Control]:
    """The control of a job that was called from Python. It hears Ctrl-C."""
    control = (_PrintingControl if shows_progress else Control).of_caller()
    with control.hearing_ctrl_c():
        yield control
    if isinstance(control, _PrintingControl) and not control.stopped:
        control.show(1.0)  # a job may skip runs that it had planned
