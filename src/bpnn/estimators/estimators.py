"""`bpnn.BPRegressor` and `bpnn.BPClassifier`."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets, type_of_target

from bpnn.arrays import Array
from bpnn.data.dataset import CLASSIFICATION, MULTILABEL, REGRESSION, Task
from bpnn.data.frame import Matrix
from bpnn.errors import BpnnError
from bpnn.estimators.base import Estimator, is_partitioned, steps_by_epoch, target_names
from bpnn.estimators.parameters import with_parameters
from bpnn.messages import Message
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.predictor.link import Link
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets


@with_parameters
class BPRegressor(RegressorMixin, Estimator):
    """Predicts one number or several, and stands in for scikit-learn's `MLPRegressor`.

    Example:
        >>> model = bpnn.BPRegressor(random_state=0).fit(X, y)
        >>> low, high = model.predict_interval(X_new)
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: Any) -> tuple[Array, Task]:
        checked = partial(check_array, ensure_2d=False, dtype=np.float64, input_name="y", estimator=self)
        values = checked(y, ensure_all_finite="allow-nan")
        values = values.reshape(len(values), -1)
        if values.shape[1] == 1 or np.isnan(values).all(axis=0).any():
            checked(values)  # which refuses a gap, as scikit-learn's estimators do
        return values, REGRESSION

    def _targets_for(self, outputs: int) -> Targets:
        output = "exp" if self.loss == "poisson" else "identity"
        return Targets(REGRESSION, target_names(None, outputs), output, Link.identity(outputs))

    @available_if(steps_by_epoch)
    def partial_fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        """One epoch on these rows, which are as for `fit`. The first call fixes the columns and their scaling."""
        return self._partial_fit(self._dataset(X, y, sample_weight, reset=not self._is_trained))

    def predict(self, X: Any) -> Array:
        """The numbers for the rows of X: (rows,) for one target, and (rows, targets) for several."""
        n_jobs = self.n_jobs
        values = self._answer(X, lambda predictor, raw: predictor.targets.decide(predictor.values(raw, n_jobs)))
        return self._in_precision_of(X, values)

    def predict_interval(self, X: Any, coverage: float = USUAL_COVERAGE) -> tuple[Array, Array]:
        """A low and a high bound for each number, each shaped like `predict`'s result.

        Args:
            X: The rows.
            coverage: The share of new rows whose true value should lie between the bounds.
        """
        n_jobs = self.n_jobs

        def stacked_bounds(predictor: Predictor, raw: Matrix) -> Array:
            bounds = predictor.interval(raw, coverage, n_jobs)
            return np.stack([predictor.targets.decide(bound) for bound in bounds], axis=-1)

        both = self._in_precision_of(X, self._answer(X, stacked_bounds))
        return both[..., 0], both[..., 1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R² of the predictions for X against y, averaged over the targets. Rows count by `sample_weight`."""
        if is_partitioned(X):
            return self._score_partitions(X, y, sample_weight, "r2")
        truth = self._targets(y)[0]
        if not np.isnan(truth).any():
            return super().score(X, y, sample_weight)
        weights = np.ones(len(truth)) if sample_weight is None else np.asarray(sample_weight)
        by_target = zip(truth.T, self.predict(X).T, ~np.isnan(truth).T, strict=True)
        return float(
            np.mean([r2_score(own[rows], ours[rows], sample_weight=weights[rows]) for own, ours, rows in by_target])
        )


@with_parameters
class BPClassifier(ClassifierMixin, Estimator):
    """Predicts a class or a set of labels, and stands in for scikit-learn's `MLPClassifier`.

    Example:
        >>> model = bpnn.BPClassifier(random_state=0).fit(X, y)
        >>> model.classes_, model.predict_proba(X_new)
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _targets(self, y: Any) -> tuple[Array, Task]:
        if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iubU":  # nothing to check
            return y, CLASSIFICATION
        if hasattr(y, "toarray"):
            y = y.toarray()
        values = check_array(y, ensure_2d=False, dtype=None, input_name="y", estimator=self)
        if values.dtype == object and any(value is None for value in values.ravel()):
            raise BpnnError(Message("estimator.gaps_in_y"))
        check_classification_targets(values)
        if values.ndim == 2 and type_of_target(values) == "multilabel-indicator":
            return values.astype(np.float64), MULTILABEL
        return column_or_1d(values, warn=True), CLASSIFICATION

    def _targets_for(self, outputs: int) -> Targets:
        """Several logistic outputs are a set of labels. Without `classes_`, classes are numbered from 0."""
        if outputs > 1 and vars(self).get("out_activation_") == "logistic":
            return Targets(MULTILABEL, target_names(None, outputs), "logistic", Link.identity(outputs))
        classes = np.asarray(vars(self).get("classes_", np.arange(max(outputs, 2))))
        targets = Targets.of_classes(classes, "y")
        if targets.width != outputs:
            raise BpnnError(Message("estimator.classes_differ", outputs=outputs, count=len(classes)))
        return targets

    @available_if(steps_by_epoch)
    def partial_fit(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, classes: ArrayLike | None = None
    ) -> Self:
        """One epoch on these rows, which are as for `fit`. The first call lists all `classes` and fixes the scaling."""
        is_first = not self._is_trained
        if classes is None and is_first:
            raise BpnnError(Message("estimator.needs_classes"))
        known = self.classes_ if classes is None else np.unique(classes)
        if not is_first and not np.array_equal(known, self.classes_):
            raise BpnnError(Message("estimator.changed_classes", now=str(known), first=str(self.classes_)))
        return self._partial_fit(replace(self._dataset(X, y, sample_weight, reset=is_first), classes=known))

    def predict_proba(self, X: Any) -> Array:
        """Each row's probabilities, (rows, classes), in the order of `classes_`."""
        return self._in_precision_of(X, self._chances(X))

    def _chances(self, X: Any) -> Array:
        n_jobs = self.n_jobs
        return self._answer(X, lambda predictor, raw: predictor.values(raw, n_jobs))

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithms of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Array:
        """Each row's likeliest class, unless `threshold` or `cost` is set; or for sets of labels, a 0 or 1 for each."""
        chances = self._chances(X)
        targets = self.model_.predictor.targets
        if targets.task == MULTILABEL:
            return targets.decide(chances)
        codes: Any = targets.choose(chances)
        classes = self.classes_ if self._is_trained else np.array(targets.classes)
        if is_partitioned(X):
            return codes.map_blocks(classes.take, dtype=classes.dtype)
        return classes[codes]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows of X whose class in y is predicted right. Rows count by `sample_weight`."""
        if is_partitioned(X):
            return self._score_partitions(X, y, sample_weight, "accuracy")
        return super().score(X, y, sample_weight)
