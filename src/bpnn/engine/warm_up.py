"""Compiles the default model's kernels side by side. Numba compiles one at a time in a process, so it takes several."""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any

import numpy as np

from bpnn.engine.kernels.compiling import kernel
from bpnn.engine.kernels.descent import descend
from bpnn.engine.kernels.evaluation import add_up, predict
from bpnn.engine.kernels.scaling import find_pairs, scale_columns
from bpnn.threads import thread_count

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
# The first is for the first process that helps, and so on. The caller compiles the rest, with a head start.
PARTS: list[list[tuple[kernel, np.dtype[Any]]]] = [
    [(descend, SINGLE), (find_pairs, SINGLE), (scale_columns, SINGLE)],
    [(add_up, SINGLE), (scale_columns, DOUBLE)],
    [(predict, DOUBLE)],
    [(predict, SINGLE)],
]


def warm_up(n_jobs: int | None) -> None:
    """A helper only fills the cache on disk. What it fails to leave there is compiled when it is needed."""
    helpers = min(thread_count(n_jobs), len(PARTS)) - 1
    if not helpers or getattr(sys, "frozen", False) or descend.is_compiled(SINGLE):
        return
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as running, suppress(OSError):
        for part in range(helpers):
            command = [sys.executable, "-P", "-m", __name__, str(part)]
            running.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        for part in range(helpers, len(PARTS)):
            _compile(part)


def _compile(part: int) -> None:
    for function, dtype in PARTS[part]:
        function[dtype]


if __name__ == "__main__":
    _compile(int(sys.argv[1]))
