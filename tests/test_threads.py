"""Waiting for a pool's work."""

import _thread
import signal
import threading
import time

import pytest

from bpnn.engine.control import Control
from bpnn.threads import ThreadPool


@pytest.fixture
def usual_ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_is_heard_while_a_job_is_awaited(usual_ctrl_c, monkeypatch):
    """`interrupt_main` sets the signal's flag but wakes nobody, just as Ctrl-C does on Windows."""
    control = Control()
    heard = threading.Event()
    monkeypatch.setattr(control, "stop", heard.set)

    def job(_):
        time.sleep(0.1)  # for the caller to begin its wait
        _thread.interrupt_main()
        return heard.wait(60)

    with control.hearing_ctrl_c(), ThreadPool(1) as pool:
        assert list(pool.delegate(job, [0])) == [True]


def test_a_jobs_own_timeout_is_not_taken_for_a_wait():
    def job(_):
        raise TimeoutError("the job's own")

    with ThreadPool(1) as pool, pytest.raises(TimeoutError, match="own"):
        list(pool.delegate(job, [0]))
