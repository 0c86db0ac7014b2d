"""Timing rivals side by side, and the limits of the machine."""

import platform
import re
import statistics
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from bpnn.threads import thread_count

CORES = thread_count(-1)


@dataclass
class Row:
    work: str
    case: str
    seconds: dict[str, float]  # by contender; ours is "bpnn"
    target: float
    share: float | None = None  # of the machine's limit
    losses: dict[str, float] = field(default_factory=dict)

    @property
    def ratios(self):
        return {name: seconds / self.seconds["bpnn"] for name, seconds in self.seconds.items() if name != "bpnn"}

    @property
    def lead(self):
        return min(self.ratios.values())


def race(models, rounds=3):
    """Each contender is a function that prepares a run and returns it. Only the run is timed.

    A first round warms every one up; the others are interleaved. Returns median seconds and last results.
    """
    seconds, results = {name: [] for name in models}, {}
    for _ in range(rounds + 1):
        for name, prepare in models.items():
            run = prepare()
            time.sleep(0.12)  # lets the last rival's idle threads stop spinning
            start = time.perf_counter()
            results[name] = run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}, results


def repeat(function, times):
    def run():
        for _ in range(times):
            result = function()
        return result

    return lambda: run


def log_uniform(rng, low, high):
    return round(low * (high / low) ** rng.random())


def draw_network(rng, narrowest, widest):
    """The sizes and activation of one to three hidden layers. Half the networks have a single output."""
    hidden = [log_uniform(rng, narrowest, widest) for _ in range(rng.integers(1, 4))]
    outputs = 1 if rng.random() < 0.5 else log_uniform(rng, 2, 12)
    return (log_uniform(rng, narrowest // 2, widest), *hidden, outputs), str(rng.choice(["relu", "tanh"]))


def teacher(rows, inputs, outputs, dtype=np.float32):
    """Inputs, and targets that a network can learn."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, inputs))
    Y = np.tanh(X @ rng.normal(size=(inputs, 8)) / inputs**0.5) @ rng.normal(size=(8, outputs)) / 2
    return X.astype(dtype), (Y + rng.normal(0, 0.3, Y.shape)).astype(dtype)


@cache
def blas_rate(routine):
    """The best FLOP/s of `sgemm` or `dsyrk`, on all cores."""
    A = np.ones((3000, 3000), np.float32 if routine == "sgemm" else np.float64)
    B = A.copy() if routine == "sgemm" else A.T
    times = []
    with threadpool_limits(CORES):
        for _ in range(4):
            start = time.perf_counter()
            A @ B
            times.append(time.perf_counter() - start)
    return (2 if routine == "sgemm" else 1) * len(A) ** 3 / min(times)


def machine():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text())[1] if info.exists() else platform.processor()
    blas = next(library for library in threadpool_info() if library["user_api"] == "blas")
    from bpnn.engine.kernels.simd import VECTOR_BYTES

    return (
        f"{name}, {CORES} cores, {8 * VECTOR_BYTES}-bit vectors. BLAS kernel {blas.get('architecture')}: "
        f"sgemm {blas_rate('sgemm') / 1e9:.0f} and dsyrk {blas_rate('dsyrk') / 1e9:.0f} GFLOP/s."
    )
