"""The simple model that the user would have fitted, whose scores stand beside the network's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset, measured_together
from bpnn.data.frame import Frame, blocks, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import sample_rows
from bpnn.data.structure.design import MOST_FACTORS
from bpnn.engine.control import Control
from bpnn.fitting.fit import fit_dataset
from bpnn.fitting.rows import Rows, learn_targets
from bpnn.fitting.settings import Settings
from bpnn.fitting.solved.linear import Line, partial_least_squares, ridge
from bpnn.fitting.solved.views import Inputs, find_channels, plain_inputs
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import BaselineKind
from bpnn.threads import one_blas_thread

SAMPLE_CELLS = 1_000_000
FEWEST_SAMPLED_ROWS = 5000
FOLDS = 5
LINEAR_PENALTY = 0.1
QUADRATIC_PENALTY = 1e-3  # only enough to settle terms that the runs cannot tell apart
MOST_RUNS = 300  # of a small experiment
RUNS_A_TERM = 1.5
FARTHEST_SETTING = 3.5  # standard deviations. Set values have no long tail, on which a quadratic would soar


class Answerer(Protocol):
    """As a `Predictor`."""

    targets: Targets

    def values_of(self, frame: Frame, n_jobs: int | None = None) -> Array: ...


@dataclass
class Baseline:
    kind: BaselineKind
    model: Answerer


@dataclass
class _Regression:
    schema: Schema
    targets: Targets
    terms: Callable[[Array], Array]  # of a dense block of raw values
    line: Line

    def values_of(self, frame: Frame, n_jobs: int | None = None) -> Array:
        raw = self.schema.raw(frame)
        parts = blocks(len(frame), max(frame.width, len(self.line.coefs)))
        with one_blas_thread():
            return self.targets.decode(np.vstack([self.line(self.terms(dense(raw[part]))) for part in parts]))


def fit_baseline(data: Dataset, settings: Settings, kind: BaselineKind | None = None) -> Baseline:
    """Unless the `kind` is given, the inputs alone choose it, so that no answer of a test row has a say."""
    rows = sample_rows(len(data), max(FEWEST_SAMPLED_ROWS, SAMPLE_CELLS // data.frame.width))
    sample = data.with_classes().take(rows)
    if data.task != REGRESSION:
        return Baseline("logistic", _fit_logistic(sample, settings))
    with one_blas_thread():
        return _fit_regression(_as_rows(sample, settings), kind)


def _fit_logistic(data: Dataset, settings: Settings) -> Answerer:
    """The same engine, with no hidden layer. Its decision is made as the network's is."""
    logistic = Settings.of(
        hidden=(),
        solver="lbfgs",
        alpha=1.0,
        max_iter=200,
        tol=1e-7,
        patience=3,
        categorical=settings.categorical,
        class_weight=settings.class_weight,
        threshold=settings.threshold,
        cost=settings.cost,
        positive=settings.positive,
        n_jobs=settings.n_jobs,
    )
    return fit_dataset(data, logistic, Control()).predictor


def _as_rows(data: Dataset, settings: Settings) -> Rows:
    schema = Schema.learn(data.frame, settings.categorical)
    targets = learn_targets(data, Settings())
    return Rows(
        schema=schema,
        targets=targets,
        raw=schema.raw(data.frame),
        Y=targets.encode(data.y, np.float64),
        weights=None,
        folds=data.folds(FOLDS, seed=0) if data.divisible(2) else [],
        are_independent=False,
        is_design=data.is_design,
    )


def _fit_regression(rows: Rows, kind: BaselineKind | None) -> Baseline:
    inputs = plain_inputs(rows, margin=np.inf)
    kind = kind or _usual_kind(rows, inputs)
    factors = len(inputs.features.numbers) if kind == "quadratic" else 0

    def terms(raw: Array) -> Array:
        return _with_products(inputs.features(raw) - inputs.mean, factors)

    X = _with_products(inputs.X, factors)
    line = Line(np.zeros((X.shape[1], rows.Y.shape[1])), np.zeros(rows.Y.shape[1]))
    for known, targets in measured_together(rows.Y):
        if not len(known):
            continue
        own = rows.of_targets(known, targets)
        if kind == "pls":
            part = partial_least_squares(X[known], own.Y, own.folds)
        else:
            part = ridge(X[known], own.Y, QUADRATIC_PENALTY if kind == "quadratic" else LINEAR_PENALTY)
        line.coefs[:, targets], line.intercepts[targets] = part
    return Baseline(kind, _Regression(rows.schema, rows.targets, terms, line))


def _with_products(X: Array, factors: int) -> Array:
    """The columns, and then the squares and the products of the first few."""
    first, second = np.triu_indices(factors)
    return np.hstack([X, X[:, first] * X[:, second]])


def _usual_kind(rows: Rows, inputs: Inputs) -> BaselineKind:
    if find_channels(inputs.features, inputs.X):
        return "pls"
    return "quadratic" if rows.is_design or _is_small_experiment(inputs) else "linear"


def _is_small_experiment(inputs: Inputs) -> bool:
    runs, width = inputs.X.shape
    factors = len(inputs.features.numbers)
    terms = 1 + width + factors * (factors + 1) // 2
    if not (1 <= factors <= MOST_FACTORS and RUNS_A_TERM * terms <= runs <= MOST_RUNS):
        return False
    return bool(abs(inputs.X[:, :factors]).max() <= FARTHEST_SETTING)
