"""What the regressor and the classifier share. X and y are `Any`, since scikit-learn takes them in any form."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.validation import validate_data

from bpnn.arrays import Array, as_weights
from bpnn.data.dataset import CLASSIFICATION, MULTILABEL, REGRESSION, Dataset, Task
from bpnn.data.frame import Frame, Matrix, as_numbers, collected, is_by_name, is_records
from bpnn.data.structure.structure import Structure, rows_by_column
from bpnn.engine.control import Control, watched_control
from bpnn.errors import BpnnError
from bpnn.estimators.fitted import WEIGHTS, Fitted, starting_from
from bpnn.estimators.parameters import EpochLog, warn, warn_if_cut_short
from bpnn.fitting.calibration import Fit
from bpnn.fitting.distillation import successor_of
from bpnn.fitting.fit import fit_dataset, fit_structure
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.predictor.fitted_model import KeptRows
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.support import Support

TOO_FEW_NOTES = ("note.too_few_to_validate", "note.too_few_and_no_penalty")


def is_partitioned(X: object) -> bool:
    """Whether it is one of Dask's collections."""
    return hasattr(type(X), "__dask_graph__")


def steps_by_epoch(estimator: "Estimator") -> bool:
    """Whether it has `partial_fit`, by scikit-learn's rule."""
    return str(estimator.solver).casefold() != "lbfgs"


def target_names(y: Any, width: int) -> list[str]:
    if hasattr(y, "columns"):
        return list(map(str, y.columns))
    if width > 1:
        return [f"y{number}" for number in range(1, width + 1)]
    if hasattr(y, "chunks"):  # a Dask array's name is only its key
        return ["y"]
    return [str(getattr(y, "name", None) or "y")]


def _is_float32(X: Any) -> bool:
    """Whether all its columns are."""
    if hasattr(type(X), "collect_schema"):  # a polars frame, which may be lazy
        return all(str(dtype) == "Float32" for dtype in X.collect_schema().dtypes())
    if hasattr(X, "columns"):
        return all(str(dtype).lower() == "float32" for dtype in X.dtypes)
    return bool(getattr(X, "dtype", None) == np.float32)


def _notes_on_outliers(structure: Structure) -> list[Message]:
    mistakes = [outlier for outlier in structure.outliers if outlier.kind != "real"]
    counts = Counter(outlier.column for outlier in mistakes)
    by_column = rows_by_column(mistakes, np.arange(len(structure.data)))
    return [
        Message("estimator.outliers", count=counts[name], rows=rows, name=name) for (name, _), rows in by_column.items()
    ]


class Estimator(Fitted):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """Learns from X and y.

        Args:
            X: An array, a sparse matrix, a pandas or polars frame, a list of dicts, or a Dask collection.
            y: One target or several. Of several, each may be NaN in the rows where it was not measured.
            sample_weight: How many times each row counts.
            groups: A label per row. Rows of one group stay together in every internal split.
            validation: `(X, y)` or `(X, y, sample_weight)` to stop one network on, in place of a split.
        """
        if is_partitioned(X):
            if groups is not None or validation is not None or self.warm_start:
                raise BpnnError(Message("estimator.not_on_dask"))
            return self._fit_partitions(X, y, sample_weight)
        before = self.model_ if self.warm_start and self._is_trained else None
        data = self._dataset(X, y, sample_weight, groups, reset=before is None)
        held_out = None if validation is None else self._dataset(*validation)
        if before:
            self._check_same_classes(data)
        settings = self._stepwise_settings(before) if self.warm_start else self._settings(self.random_state)
        if self._has_given_weights() and not self.warm_start:
            warn(Message("estimator.weights_need_warm_start"))
        self._fit(data, settings, before, held_out, goes_on=self.warm_start)
        if self.model_.predictor.network:
            warn_if_cut_short(self.history_, self.n_iter_, settings)
        return self

    def _partial_fit(self, data: Dataset) -> Self:
        before = self.model_ if self._is_trained else None
        one_epoch = self._stepwise_settings(before).with_training(max_iter=1, n_restarts=1)
        return self._fit(data, replace(one_epoch, early_stopping=False, calibrate=False), before, goes_on=True)

    def _has_given_weights(self) -> bool:
        """Whether any were set before the first fit."""
        return any(name in vars(self) for name in WEIGHTS)

    def _stepwise_settings(self, before: Model | None) -> Settings:
        """For a network that is trained over several calls. Its seed and its solver stay those of the first."""
        if before:  # the ensemble's options have had their effect
            settings = replace(self._settings(before.origin.seed), compact=False, effort="normal")
            solver = "adam" if before.predictor.is_ensemble else before.history.solver
            return settings.with_training_defaults(solver=solver)
        if self.compact:
            raise BpnnError(Message("estimator.compact_in_steps"))
        settings = self._settings(self.random_state).with_training_defaults(solver="adam")
        if settings.limits is None and not is_classifier(self):  # later rows may pass those of the first
            return replace(settings, limits="none")
        return settings

    def _check_same_classes(self, data: Dataset) -> None:
        if data.task == CLASSIFICATION and set(np.unique(data.y)) != set(self.classes_):
            raise BpnnError(Message("estimator.other_classes", first=str(self.classes_), now=str(np.unique(data.y))))

    def _fit(
        self,
        data: Dataset,
        settings: Settings,
        before: Model | None,
        validation: Dataset | None = None,
        *,
        goes_on: bool,
    ) -> Self:
        if before and (data.task, len(data.names)) != (before.task, len(before.targets)):
            raise BpnnError(Message("estimator.other_targets", now=len(data.names), first=len(before.targets)))
        if before and data.task == CLASSIFICATION:
            data = replace(data, classes=self.classes_)
        data = data.with_classes()
        is_one_network = settings.wants_one_network or validation is not None
        log = EpochLog() if self.verbose and is_one_network else None
        with watched_control(bool(self.verbose) and not is_one_network) as control:
            previous = self._previous(before, data, settings, control) if goes_on else None
            if previous:
                fit = fit_dataset(data, settings, control, validation, previous, log)
            else:
                is_split_by_us = not is_one_network and settings.cv is None
                structure = Structure.of_dataset(data, settings.overrides, joins_replicates=is_split_by_us)
                fit = fit_structure(structure, settings, control, validation, log)
                if not is_one_network:
                    fit.notes += _notes_on_outliers(structure)
        if log and (history := fit.predictor.learners[0].history):
            log(history, fit.validation_scores)  # restarts and imitation report only now
        if control.stopped:
            warn(Message("estimator.interrupted"))
        return self._keep(fit, settings, len(data), before)

    def _previous(self, before: Model | None, data: Dataset, settings: Settings, control: Control) -> Predictor | None:
        """The network to go on from, if there is one."""
        if before and before.predictor.is_ensemble:
            return successor_of(before, data, settings, control)
        if before:
            return before.predictor
        if self._has_given_weights():
            return starting_from(vars(self).get("coefs_"), vars(self).get("intercepts_"), data, settings)
        return None

    def _fit_partitions(self, X: Any, y: Any, sample_weight: Any) -> Self:
        from bpnn.cluster.fitting import fit_partitions
        from bpnn.cluster.partitions import survey

        settings = self._settings(self.random_state)
        rows = survey(self._partitions(X, y, sample_weight), settings.random_state)
        validate_data(self, X._meta, skip_check_array=True)  # no rows, but the names
        self.n_features_in_ = rows.sample.frame.width
        if self._has_given_weights():
            warn(Message("estimator.weights_need_warm_start"))
        self._is_float32 = False
        with watched_control(bool(self.verbose)) as control:
            fit = fit_partitions(rows, settings, control)
        if control.stopped:
            warn(Message("estimator.interrupted"))
        return self._keep(fit, settings, len(rows))

    def _keep(self, fit: Fit, settings: Settings, rows: int, before: Model | None = None) -> Self:
        """Sets the fitted attributes."""
        data = fit.data
        if data.task != REGRESSION:
            self.classes_: Any = np.arange(len(data.names)) if data.task == MULTILABEL else data.classes
        for note in fit.notes:
            # Whoever left early stopping to us need not hear that the rows were too few for it.
            is_unasked = note.key in TOO_FEW_NOTES and not (settings.early_stopping or settings.solver)
            if not is_unasked and note.key != "note.time_limit":  # which a program sets, and then expects
                warn(note)
        self._keep_record(fit, rows, before)
        self.model_ = Model(fit.predictor, fit.origin(settings, rows), keeps_rows=settings.keep_rows)
        if before:  # like its columns' ranges, these stay the first call's
            self.model_.landmarks = before.landmarks
            self.model_.profile = before.profile
            fit.predictor.lazy_support = before.predictor.lazy_support
        else:
            self.model_.landmarks = KeptRows.sampled(fit.predictor, data.only_counted())
            fit.predictor.lazy_support = partial(Support.of, fit.predictor.schema, self.model_.landmarks.raw)
        if self.verbose and not before:
            print(*self.model_.describe(), sep="\n")
        return self

    def _keep_record(self, fit: Fit, rows: int, before: Model | None) -> None:
        """Sets the attributes that tell how training went. Curves go on from those of a network `before`."""
        learners = fit.predictor.learners
        self.n_outputs_ = fit.predictor.targets.width
        self.n_iter_ = max((learner.history.n_iter for learner in learners if learner.history), default=1)
        self.t_ = (self.t_ if before else 0) + self.n_iter_ * (rows - len(fit.validation_rows))
        self.size_search_ = [asdict(trial) for trial in fit.size_search]
        scores = fit.validation_scores
        if before and scores:
            scores = [*(self.validation_scores_ or []), *scores]
        self.validation_scores_ = scores
        self.best_validation_score_ = max(scores) if scores else None
        if before and before.predictor.network and learners[0].history:
            learners[0].history = before.history.followed_by(learners[0].history)

    def _targets(self, y: Any) -> tuple[Array, Task]:
        """y as a dataset holds it, and the task that it makes."""
        raise NotImplementedError

    def _dataset(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, reset: bool = False) -> Dataset:
        if y is None:
            raise BpnnError(Message("estimator.needs_y", name=type(self).__name__))
        frame = self._frame(X, reset)
        if reset:
            self._is_float32 = _is_float32(X) and (self.dtype is None or np.dtype(self.dtype) == np.float32)
        values, task = self._targets(y)
        check_consistent_length(frame.values, values, groups)
        return Dataset(
            frame,
            values,
            task,
            names=target_names(y, values.shape[1] if values.ndim == 2 else 1),
            weights=None if sample_weight is None else as_weights(sample_weight, len(values)),
            groups=None if groups is None else as_numbers(groups),
        )

    def _needs_no_checks(self, X: Any) -> bool:
        """An array that can skip scikit-learn's checks, which cost more than a prediction."""
        is_numbers = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind == "f" and X.size > 0
        return is_numbers and X.shape[1] == vars(self).get("n_features_in_") and "feature_names_in_" not in vars(self)

    def _frame(self, X: Any, reset: bool) -> Frame:
        if not reset and self._needs_no_checks(X):
            return Frame(X)
        X = collected(X)
        if is_records(X) or is_by_name(X):
            return self._frame_by_keys(X, reset)
        if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.array(X, object)  # or the numbers beside the text would become text too
        if not hasattr(X, "columns"):
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, estimator=self)
        elif not len(X):
            raise BpnnError(Message("estimator.no_rows"))
        validate_data(self, X, reset=reset, skip_check_array=True)
        return Frame.of(X)

    def _frame_by_keys(self, X: Any, reset: bool) -> Frame:
        """scikit-learn's checks know no dicts. Their keys may come in any order."""
        frame = Frame.of(X)
        if not len(frame):
            raise BpnnError(Message("estimator.no_rows"))
        if reset:
            self.n_features_in_ = frame.width
            self.feature_names_in_ = np.array(frame.names, object)
        return frame

    def _partitions(self, X: Any, y: Any, sample_weight: Any) -> list[Any]:
        from bpnn.cluster.connection import datasets

        names = target_names(y, y.shape[1] if getattr(y, "ndim", 1) == 2 else 1)
        return datasets(X, y, sample_weight, CLASSIFICATION if is_classifier(self) else REGRESSION, names)

    def _answer(self, X: Any, question: Callable[[Predictor, Matrix], Array]) -> Any:
        """`question(predictor, raw)`, lazily for a Dask collection."""
        predictor = self._fitted_model().predictor
        if self._needs_no_checks(X) and not predictor.schema.categories:
            return question(predictor, X)
        if is_partitioned(X):
            from bpnn.cluster.connection import lazily

            return lazily(X, predictor, question)
        X = predictor.schema.completed(X)
        return question(predictor, predictor.checked(predictor.schema.raw(self._frame(X, reset=False))))

    def _in_precision_of(self, X: Any, numbers: Array) -> Array:
        """As in scikit-learn, float32 weights and float32 inputs give float32 answers."""
        return numbers.astype(np.float32) if self._is_float32 and _is_float32(X) else numbers

    def _score_partitions(self, X: Any, y: Any, sample_weight: Any, name: str) -> float:
        from bpnn.cluster.partitions import score_partitions

        predictor = self._fitted_model().predictor
        scores = score_partitions(self._partitions(X, y, sample_weight), predictor)
        return float(np.mean(np.array([one.values[name] for one in scores.values()], float)))
