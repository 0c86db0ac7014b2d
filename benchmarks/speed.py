"""Prints the table of docs/performance.md: python benchmarks/speed.py [PART ...] [--seed N] [--chart FILE.svg]

Shapes and tables are drawn from the seed, which is new each time unless given. Each case goes to stderr as it ends.
"""

import argparse
import os
import re
import secrets
import subprocess
import sys
from collections import defaultdict
from importlib import import_module
from statistics import geometric_mean

import numpy as np
from harness import machine

PARTS = {
    "narrow": "adam",
    "wide": "adam",
    "classic": "classic",
    "lm": "marquardt",
    "predict": "inference",
    "default_model": "default_model",
    "longest_chain": "default_model",
    "small_tables": "default_model",
    "small_command": "process",
    "command_line": "process",
    "first_run": "process",
    "cores": "scaling",
    "busy": "scaling",
    "rows": "scaling",
}
HEADINGS = ("work", "cases", "peer's time over bpnn's", "worst case", "share of the limit", "target")
CHARTED_PEERS = {"JAX", "FANN", "torch-lm", "ONNX Runtime", "CatBoost", "scikit-learn"}


def case_line(row):
    facts = [f"{name} {ratio:.3g}×" for name, ratio in row.ratios.items()]
    if row.share:
        facts.append(f"{row.share:.0%} of the limit")
    if row.losses:
        facts.append(f"loss ratio {row.losses['bpnn'] / row.losses[min(row.ratios, key=row.ratios.get)]:.2f}")
    return f"{row.work}: {row.case}: {', '.join(facts)}"


def mean_lead(rows):
    return geometric_mean(row.lead for row in rows)


def summary_line(work, rows):
    means = ", ".join(f"{name} {geometric_mean(row.ratios[name] for row in rows):.3g}×" for name in rows[0].ratios)
    worst = min(rows, key=lambda row: row.lead)
    verdict = f"{worst.target:g}×" + ("" if mean_lead(rows) >= worst.target else " **missed**")
    share = f"{geometric_mean(row.share for row in rows):.0%}" if worst.share else ""
    return f"| {work} | {len(rows)} | {means} | {worst.lead:.2g}× ({worst.case}) | {share} | {verdict} |"


def draw(groups, path):
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    _, axes = plt.subplots(figsize=(8, 0.32 * len(groups) + 0.8), layout="constrained")
    for work, rows in groups.items():
        peer = min(rows[0].ratios, key=rows[0].ratios.get)
        label = f"{work} ({peer})".replace("`", "")
        axes.plot([row.lead for row in rows], [label] * len(rows), "o", color="#0072B2", alpha=0.45)
        axes.plot(mean_lead(rows), label, "|", color="black", markersize=16, markeredgewidth=2)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", xlabel="the fastest peer's time over bpnn's: each case, and their geometric mean")
    ticks = [0.1, 0.3, 1, 3, 10, 30]
    axes.set_xticks(ticks, [f"{tick}×" for tick in ticks])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    plt.savefig(path, metadata={"Date": None})


def held_to_256_bits():
    """The environment in which bpnn, BLAS, JAX and PyTorch use no wider vectors. ONNX Runtime has no such switch."""
    from bpnn.engine.kernels.simd import FEATURES

    return os.environ | {
        "NUMBA_CPU_NAME": "x86-64-v3",
        "NUMBA_CPU_FEATURES": re.sub(r"\+(avx512|avx10|evex)", r"-\1", FEATURES),
        "OPENBLAS_CORETYPE": "Haswell",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        "ATEN_CPU_CAPABILITY": "avx2",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--chart")
    parser.add_argument("--256", action="store_true", help="on a CPU with 512-bit vectors, use only 256")
    args = parser.parse_args()
    if vars(args)["256"]:
        others = [word for word in sys.argv if word != "--256"]
        sys.exit(subprocess.call([sys.executable, *others], env=held_to_256_bits()))
    print(f"{machine()} Seed {args.seed}.\n", flush=True)
    groups = defaultdict(list)
    for part in args.parts or PARTS:
        rng = np.random.default_rng([args.seed, *part.encode()])
        for row in getattr(import_module(PARTS[part]), part)(rng):
            groups[row.work].append(row)
            print(case_line(row), file=sys.stderr, flush=True)
    print(f"| {' | '.join(HEADINGS)} |", "| --- " * len(HEADINGS) + "|", sep="\n")
    for work, rows in groups.items():
        print(summary_line(work, rows))
    if args.chart:
        draw({work: rows for work, rows in groups.items() if CHARTED_PEERS & rows[0].ratios.keys()}, args.chart)


if __name__ == "__main__":
    main()
