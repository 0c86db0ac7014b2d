"""Dynamic models beside SysIdentPy: plants.py FOLDER, which holds NAME_train.csv and NAME_test.csv with an output y.

The figure is the RMSE of a free run over the test record, whose first 50 outputs are given.
"""

import sys
import time
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares

import bpnn

KNOWN = 50


def free_run_error(peer, U, y):
    first = KNOWN - peer.max_lag
    run = peer.predict(X=U[first:], y=y[first:KNOWN])[peer.max_lag :]
    return np.nan_to_num(np.sqrt(np.mean(np.square(run - y[KNOWN:]))), nan=np.inf)


def polynomial_narx(U, y):
    """Its lags and degree are those that run best through the last quarter of the training record."""

    def fit(lags, degree, rows):
        xlag = lags if U.shape[1] == 1 else [list(range(1, lags + 1))] * U.shape[1]
        peer = FROLS(
            ylag=lags, xlag=xlag, basis_function=Polynomial(degree), estimator=LeastSquares(), n_info_values=20
        )
        return peer.fit(X=U[:rows], y=y[:rows])

    cut = 3 * len(y) // 4
    choices = product((2, 4, 8), (1, 2, 3))
    affordable = [(lags, degree) for lags, degree in choices if (lags * (1 + U.shape[1])) ** degree < 5000]
    best = min(affordable, key=lambda choice: free_run_error(fit(*choice, cut), U[cut - KNOWN :], y[cut - KNOWN :]))
    return fit(*best, len(y))


def main(folder):
    warnings.simplefilter("ignore")
    print("| plant | bpnn | seconds | its linear model | in its 90% intervals | SysIdentPy | seconds |")
    for number, path in enumerate(sorted(folder.glob("*_train.csv*"))):
        train, test = (bpnn.read_table(str(path).replace("_train", part)) for part in ("_train", "_test"))
        for _ in range(1 if number else 2):  # the first loads the kernels
            start = time.perf_counter()
            model = bpnn.fit(train, "y", dynamic=True, test=test)
            middle = time.perf_counter()
        (U, y), tested = (
            [table.select(pl.col(names)).to_numpy() for names in (model.inputs, "y")] for table in (train, test)
        )
        peer = polynomial_narx(U, y)
        end = time.perf_counter()
        ours = model.test["y"]
        figures = [
            ours.rmse,
            middle - start,
            ours.linear_rmse,
            ours.coverage,
            free_run_error(peer, *tested),
            end - middle,
        ]
        print("|", path.name.partition("_")[0], "|", " | ".join(f"{figure:.3g}" for figure in figures), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
