"""All that prediction needs: columns, base learners, and the way back to the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.frame import SMALLEST_BLOCK, Frame, Matrix, blocks, dense
from bpnn.data.schema import Schema, refuse_huge
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.features import Features
from bpnn.predictor.intervals import USUAL_COVERAGE, GapEffects, Intervals, find_gaps
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.link import Bounds, Readout
from bpnn.predictor.support import Support
from bpnn.predictor.targets import Targets
from bpnn.threads import ThreadPool

FLOOR = 1e-7  # added to a probability before its logarithm is taken


@dataclass
class Tail:
    """The straight line that predictions follow where inputs leave the range that the networks follow."""

    source: Array
    low: Array
    high: Array
    length: Array  # the line ends here, so that a mistyped input cannot send a prediction anywhere
    slopes: Array  # (sources, outputs), above the range
    slopes_below: Array

    def __call__(self, raw: Array) -> Array | float:
        x = raw[:, self.source]
        if not ((x < self.low) | (x > self.high)).any():
            return 0.0
        beyond = np.nan_to_num(np.clip(x - np.clip(x, self.low, self.high), -self.length, self.length))
        above = np.einsum("ri,io->ro", np.maximum(beyond, 0), self.slopes)
        return above + np.einsum("ri,io->ro", np.minimum(beyond, 0), self.slopes_below)

    def add_gradient(self, raw: Array, gradient: Array) -> None:
        """To that of the outputs by each column."""
        x = raw[:, self.source]
        for slopes, beyond in [(self.slopes, x - self.high), (self.slopes_below, self.low - x)]:
            rows, lines = np.nonzero((beyond > 0) & (beyond < self.length))
            np.add.at(gradient.swapaxes(1, 2), (rows, self.source[lines]), slopes[lines])


def sharpen(outputs: Array, sharpness: float, softmax: bool) -> Array:
    """Temperature scaling (Guo et al. 2017), applied to probabilities."""
    raised = (outputs + FLOOR) ** sharpness
    if softmax:
        return raised / raised.sum(axis=1, keepdims=True)
    return raised / (raised + (1 - outputs + FLOOR) ** sharpness)


def _sharpened_gradient(outputs: Array, gradient: Array, sharpness: float, softmax: bool) -> Array:
    chances, before = sharpen(outputs, sharpness, softmax)[:, :, None], outputs[:, :, None]
    of_logs = sharpness * gradient / (before + FLOOR)
    if softmax:
        return chances * (of_logs - np.sum(chances * of_logs, axis=1, keepdims=True))
    return chances * (1 - chances) * (of_logs + sharpness * gradient / (1 - before + FLOOR))


@dataclass
class Predictor:
    """Its methods take raw values, as `schema.raw` gives them."""

    schema: Schema
    targets: Targets
    learners: list[BaseLearner]
    is_ensemble: bool = True
    tail: Tail | None = None
    sharpness: float = 1.0
    intervals: Intervals | None = None
    lazy_support: Support | Callable[[], Support] | None = None  # of the training rows, or the way to find them
    readout: Readout | None = None  # after the learners and the tail

    def __getstate__(self) -> dict[str, object]:
        """A pickle holds no row."""
        return vars(self) | {"lazy_support": self.support}

    @classmethod
    def of_network(
        cls, schema: Schema, targets: Targets, features: Features, net: Network, history: History | None = None
    ) -> Self:
        """One network, whose weights a user may read and set."""
        return cls(schema, targets, [BaseLearner("network", features, [net], history=history)], is_ensemble=False)

    @property
    def network(self) -> Network | None:
        """The network, if the model is no more than that."""
        return None if self.is_ensemble or self.readout else self.learners[0].networks[0]

    @property
    def support(self) -> Support | None:
        """Made on first use, since it may cost more than a small fit. An imported model has none."""
        if callable(self.lazy_support):
            self.lazy_support = self.lazy_support()
        return self.lazy_support

    @property
    def learners_by_share(self) -> list[BaseLearner]:
        return sorted(self.learners, key=lambda learner: -learner.share)

    @property
    def leading_learner(self) -> BaseLearner:
        """The one with the largest share, among those that use the inputs if any does."""
        return max(self.learners, key=lambda learner: (learner.uses_inputs, learner.share))

    @property
    def has_intervals(self) -> bool:
        """Whether it was calibrated on enough rows for the usual coverage."""
        return self.intervals is not None and self.intervals.supports(USUAL_COVERAGE)

    def outputs(self, raw: Array) -> Array:
        """For a dense block of raw values, on the networks' own scale."""
        if len(self.learners) == 1:
            outputs = self.learners[0](raw)
        else:
            outputs = reduce(np.add, (learner.share * learner(raw) for learner in self.learners))
        if self.tail:
            outputs += self.tail(raw)
        if self.readout:
            return self.readout(outputs, self.targets.link.angles)
        if self.sharpness != 1:
            return sharpen(outputs, self.sharpness, self.targets.output == "softmax")
        return outputs

    def all_outputs(self, raw: Matrix, n_jobs: int | None = None) -> Array:
        """`outputs`, for any number of rows."""
        return self._by_blocks(self.outputs, raw, n_jobs)

    def values(self, raw: Matrix, n_jobs: int | None = None) -> Array:
        """(rows, targets) in the user's units, or (rows, classes) probabilities."""
        return self._limited(self.targets.decode(self.all_outputs(raw, n_jobs)), raw)

    @property
    def limits_among_data(self) -> Bounds | None:
        """Those that its values keep only within the measured ranges. One network is a plain formula, and has none."""
        return self.targets.link.among_data if self.is_ensemble else None

    def _limited(self, values: Array, raw: Matrix) -> Array:
        limits = self.limits_among_data
        if limits and len(rows := np.flatnonzero(((values < limits.low) | (values > limits.high)).any(axis=1))):
            rows = rows[self.schema.is_in_range(dense(raw[rows]))]
            values[rows] = values[rows].clip(*limits)
        return values

    def gradient(self, raw: Matrix, n_jobs: int | None = None) -> Array:
        """Of `values` by each of the schema's numbers: (rows, values, numbers)."""
        return self._by_blocks(self._gradient, raw, n_jobs)

    def _gradient(self, raw: Array) -> Array:
        parts = [(learner.share, *learner.with_gradient(raw)) for learner in self.learners]
        outputs = reduce(np.add, (share * own for share, own, _ in parts))
        gradient = reduce(np.add, (share * own for share, _, own in parts))
        if self.tail:
            outputs += self.tail(raw)
            self.tail.add_gradient(raw, gradient)
        gradient = gradient[:, :, self.schema.numbers]
        link = self.targets.link
        if self.readout:
            gradient = self.readout.gradient(outputs, gradient, link.angles)
            outputs = self.readout(outputs, link.angles)
        if self.targets.task == REGRESSION:
            is_free = self._limited(link.decode(outputs), raw) == link.without_limits.decode(outputs)
            return gradient * (link.slopes(outputs) * is_free)[:, :, None]
        if self.sharpness != 1:
            gradient = _sharpened_gradient(outputs, gradient, self.sharpness, self.targets.output == "softmax")
        return np.hstack([-gradient, gradient]) if len(self.targets.classes) == 2 else gradient

    def checked(self, raw: Matrix) -> Matrix:
        """A caller's raw rows, with a warning of unseen labels. New groups are expected, and need none."""
        if self.schema.categories:
            new_groups = self.intervals.new_groups if self.intervals else None
            self.schema.warn_of_unseen_labels(raw, but=new_groups.source if new_groups else None)
        return raw

    def values_of(self, frame: Frame, n_jobs: int | None = None) -> Array:
        """`values`, for rows that are not yet raw."""
        return self.values(self.schema.raw(frame), n_jobs)

    def interval(self, raw: Matrix, coverage: float, n_jobs: int | None = None) -> Bounds:
        """(rows, targets) bounds in the user's units."""
        return self.values_and_interval(raw, coverage, n_jobs)[1]

    def values_and_interval(self, raw: Matrix, coverage: float, n_jobs: int | None = None) -> tuple[Array, Bounds]:
        """Both, for the price of one."""
        if self.targets.task != REGRESSION:
            raise BpnnError(Message("model.no_intervals_for_classes"))
        if not 0 < coverage < 1:
            raise BpnnError(Message("model.bad_coverage", coverage=coverage))
        intervals = self.intervals
        if intervals is None:
            raise BpnnError(Message("model.not_calibrated"))

        half = self._by_blocks(partial(intervals.half_width, self.schema, coverage=coverage), raw, n_jobs)
        rows, unknown = find_gaps(self.schema, raw)
        if len(rows) and (effects := self._gap_effects()):
            variances = effects.variances(unknown)
            half[rows] = intervals.widened(half[rows], variances, effects.are_main(variances), coverage)
        outputs = self.all_outputs(raw, n_jobs)
        values = self._limited(self.targets.decode(outputs), raw)
        return values, self._limited_bounds(self.targets.link.bounds(outputs, half), values, raw)

    def _limited_bounds(self, bounds: Bounds, values: Array, raw: Matrix) -> Bounds:
        """Within the limits that hold among the data. An interval that lies beyond one is moved, and not closed up."""
        limits = self.targets.link.among_data
        if limits is None:
            return bounds
        low, high = bounds
        rows = np.flatnonzero(((low < limits.low) | (high > limits.high)).any(axis=1))
        rows = rows[self.schema.is_in_range(dense(raw[rows]))]
        half = (high[rows] - low[rows]) / 2
        low[rows] = np.minimum(np.minimum(low[rows], limits.high - half).clip(limits.low), values[rows])
        high[rows] = np.maximum(np.maximum(high[rows], limits.low + half).clip(max=limits.high), values[rows])
        return bounds

    def doubtful(self, raw: Array) -> Array:
        """Which cells lie outside what training saw, or are missing from a row that lacks main inputs."""
        result = self.schema.outside(raw)
        rows, unknown = find_gaps(self.schema, raw)
        if len(rows) and (effects := self._gap_effects()):
            result[rows] |= effects.main_gaps(unknown)
        return result

    def _gap_effects(self) -> GapEffects | None:
        return GapEffects(self.schema, self.support, self.outputs) if self.support else None

    def _by_blocks(self, function: Callable[[Array], Array], raw: Matrix, n_jobs: int | None) -> Array:
        def of_rows(rows: Matrix) -> Array:
            block = dense(rows)
            refuse_huge(block, self.schema.names)
            return function(block)

        rows, columns = raw.shape
        if rows <= SMALLEST_BLOCK:
            return of_rows(raw)
        widest = max(columns, *(learner.features.width for learner in self.learners))
        with ThreadPool(n_jobs) as pool:
            return np.concatenate(list(pool.map(lambda part: of_rows(raw[part]), list(blocks(rows, widest)))))
