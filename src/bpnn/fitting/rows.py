"""Training rows in the terms that every way of fitting starts from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.frame import Matrix
from bpnn.data.schema import Schema
from bpnn.data.splits import Split, folds_among
from bpnn.predictor.targets import Targets


@dataclass(kw_only=True)
class Rows:
    schema: Schema
    targets: Targets
    raw: Matrix
    Y: Array  # encoded, and NaN where a target was not measured
    weights: Array | None
    folds: list[Split]
    are_independent: bool  # whether any one row may be held out alone, or only the folds
    is_design: bool = False

    def __len__(self) -> int:
        return len(self.Y)

    def of_targets(self, rows: Array, targets: Array) -> "Rows":
        """Some targets, on the rows where they were measured."""
        return Rows(
            schema=self.schema,
            targets=self.targets,
            raw=self.raw[rows],
            Y=self.Y[np.ix_(rows, targets)],
            weights=None if self.weights is None else self.weights[rows],
            folds=folds_among(self.folds, rows),
            are_independent=self.are_independent,
        )

    @property
    def is_regression(self) -> bool:
        return self.targets.task == REGRESSION

    @cached_property
    def relative_weights(self) -> Array:
        """With a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    @cached_property
    def is_judged(self) -> Array:
        """Marks the rows that some fold holds out. A user's folds may leave others, which have no held-out output."""
        if self.are_independent:
            return np.ones(len(self), bool)
        return np.isin(np.arange(len(self)), np.concatenate([fold.held for fold in self.folds]))

    @property
    def judging_weights(self) -> Array:
        """What each row's held-out output counts for."""
        return self.relative_weights * self.is_judged

    def pool(self, outputs: list[Array], folds: list[Split] | None = None) -> Array:
        """From the outputs for each fold's held-out rows, each row's mean. Folds that are not given add nothing."""
        total = np.zeros((len(self), *outputs[0].shape[1:]), outputs[0].dtype)
        counts = np.zeros(len(self))
        for fold, part in zip(folds or self.folds, outputs, strict=False):
            total[fold.held] += part
            counts[fold.held] += 1
        return np.divide(total.T, np.maximum(counts, 1), out=total.T).T
