"""The cache and other CPUs. Each case needs processes of its own."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bpnn

TESTS = Path(__file__).parents[1]
PREDICT = """
import bpnn
net = bpnn.Network((1, 1), output_activation='leaky_relu')
net.weights[:] = 1, 0
print(net.predict([-1.0]).item())
"""
HASWELL = "+avx,+avx2,+fma,+bmi,+bmi2,+sse4.2,+popcnt"


def python(*args, **variables):
    done = subprocess.run(
        [sys.executable, *args], env=os.environ | variables, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def install(tmp_path):
    shutil.copytree(Path(bpnn.__file__).parent, tmp_path / "bpnn", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_compiles_once_and_again_after_an_edit(install):
    first, second = (python("-c", PREDICT, PYTHONPATH=str(install)) for _ in range(2))
    assert "compiling" in first.stderr
    assert (second.stdout, second.stderr) == ("-0.01\n", "")
    callee = install / "bpnn/engine/kernels/activations.py"
    callee.write_text(callee.read_text("utf-8").replace("LEAK = 0.01", "LEAK = 0.25"), "utf-8")
    assert python("-c", PREDICT, PYTHONPATH=str(install)).stdout == "-0.25\n"


def test_a_damaged_cache_is_built_again(tmp_path):
    python("-c", PREDICT, NUMBA_CACHE_DIR=str(tmp_path))
    for pattern, share in [("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0), ("*.nbc", 0.5)]:
        for path in tmp_path.rglob(pattern):
            os.truncate(path, int(share * path.stat().st_size))
        mending = python("-c", PREDICT, NUMBA_CACHE_DIR=str(tmp_path))
        assert (mending.stdout, "compiling" in mending.stderr) == ("-0.01\n", True)
    assert python("-c", PREDICT, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""


def test_works_with_nowhere_to_cache(install):
    blocker = install / "bpnn/engine/kernels/__pycache__"  # a file in a folder's place stops even root
    blocker.touch()
    blocked = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocker))
    assert python("-c", PREDICT, PYTHONPATH=str(install), **blocked).stdout == "-0.01\n"


@pytest.mark.parametrize(("cpu", "features", "width"), [("generic", "", 16), ("haswell", HASWELL, 32)])
def test_the_same_source_serves_other_cpus(cpu, features, width):
    if cpu == "haswell" and platform.machine().lower() not in ("x86_64", "amd64"):
        pytest.skip("needs an x86 CPU")
    target = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    assert python("-c", "from bpnn.engine.kernels.simd import *; print(VECTOR_BYTES)", **target).stdout == f"{width}\n"
    tests = [f"{TESTS}/kernels/test_passes.py", f"{TESTS}/test_train.py::test_a_run_matches_the_oracle"]
    python("-m", "pytest", "-n0", "-q", "-p", "no:cacheprovider", *tests, **target)
