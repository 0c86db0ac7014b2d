"""Compiles the kernels of a usual fit side by side. Numba compiles one at a time in a process, so it takes several."""

import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any, Literal, cast

import numpy as np

from bpnn.engine.kernels.cholesky import solve
from bpnn.engine.kernels.compiling import kernel
from bpnn.engine.kernels.curvature import add_curvature, unpack
from bpnn.engine.kernels.descent import descend
from bpnn.engine.kernels.evaluation import add_up, predict
from bpnn.engine.kernels.scaling import find_pairs, scale_columns
from bpnn.threads import thread_count

SINGLE, DOUBLE = np.dtype(np.float32), np.dtype(np.float64)
Job = Literal["ensemble", "marquardt"]
Part = list[tuple[kernel, np.dtype[Any]]]
# The first is for the first process that helps, and so on. The caller compiles the rest, with a head start.
PARTS: dict[Job, list[Part]] = {
    "ensemble": [
        [(descend, SINGLE), (find_pairs, SINGLE), (scale_columns, SINGLE)],
        [(add_up, SINGLE), (scale_columns, DOUBLE)],
        [(predict, DOUBLE)],
        [(predict, SINGLE)],
    ],
    "marquardt": [
        [(add_curvature, DOUBLE), (solve, DOUBLE)],
        [(add_up, DOUBLE), (unpack, DOUBLE)],
        [(predict, DOUBLE)],
    ],
}


def warm_up(job: Job, n_jobs: int | None) -> None:
    """A helper only fills the cache on disk. What it fails to leave there is compiled when it is needed."""
    parts = PARTS[job]
    helpers = min(thread_count(n_jobs), len(parts)) - 1
    slowest, dtype = parts[0][0]
    if not helpers or getattr(sys, "frozen", False) or slowest.is_compiled(dtype):
        return
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with ExitStack() as running, suppress(OSError):
        for index in range(helpers):
            command = [sys.executable, "-P", "-m", __name__, job, str(index)]
            running.enter_context(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
        for part in parts[helpers:]:
            _compile(part)


def _compile(part: Part) -> None:
    for function, dtype in part:
        function[dtype]


if __name__ == "__main__":
    _compile(PARTS[cast(Job, sys.argv[1])][int(sys.argv[2])])
