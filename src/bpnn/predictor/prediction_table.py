"""The columns that a prediction adds to a user's table."""

from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.frame import Matrix, TableLike, dense
from bpnn.forks import require_polars_threads
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

OUTSIDE = "outside_training_range"


def prediction_table(predictor: Predictor, raw: Matrix, coverage: float | None) -> pl.DataFrame:
    """With no `coverage`, numbers get the usual intervals if the model supports them."""
    require_polars_threads()
    targets = predictor.targets
    extras = {}
    if targets.task == REGRESSION and (coverage is not None or predictor.has_intervals):
        values, bounds = predictor.values_and_interval(raw, USUAL_COVERAGE if coverage is None else coverage)
        for index, name in enumerate(targets.names):
            extras[f"{name}_low"] = bounds.low[:, index]
            extras[f"{name}_high"] = bounds.high[:, index]
    else:
        values = predictor.values(raw)
        if targets.task != REGRESSION:
            extras = dict(zip(_probability_names(targets), values.T, strict=True))
    decided = targets.decide(values).reshape(len(values), len(targets.names))
    predicted = {f"{name}_predicted": decided[:, index] for index, name in enumerate(targets.names)}
    return pl.DataFrame(
        {**predicted, **extras, OUTSIDE: names_marked(predictor.doubtful(dense(raw)), predictor.schema.names)}
    )


def as_pandas(table: pl.DataFrame, index: Any) -> TableLike:
    """polars' own converter would need pyarrow."""
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in table}, index=index)


def _probability_names(targets: Targets) -> list[str]:
    if targets.classes:
        return [f"{targets.names[0]}_probability_{name}" for name in targets.value_names]
    return [f"{name}_probability" for name in targets.names]


def names_marked(marks: Array, names: list[str]) -> pl.Series:
    """For each row, the names of its marked cells, or null."""
    flagged = np.flatnonzero(marks.any(axis=1))
    lists = pl.Series([", ".join(compress(names, row)) for row in marks[flagged]], dtype=pl.String)
    return pl.repeat(None, len(marks), dtype=pl.String, eager=True).scatter(flagged, lists)
