"""A base learner: networks that see the same features, and whose outputs are averaged."""

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import groupby

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.history import History
from bpnn.engine.lookups import Committee
from bpnn.engine.network import Network
from bpnn.predictor.features import Features
from bpnn.predictor.link import Link
from bpnn.predictor.tabulated import Tabulated


@dataclass
class BaseLearner:
    name: str  # only ever shown
    features: Features
    networks: list[Network]
    share: float = 1.0  # of the ensemble's output
    history: History | None = None  # of its first member
    link: Link | None = None  # if it learned another view of the targets: the way back to the model's scale

    @property
    def uses_inputs(self) -> bool:
        """False for a learner that only gives the average."""
        return bool(self.networks[0].coefs[0].any())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_prepared"}

    @cached_property
    def _has_ramps(self) -> bool:
        return bool(Tabulated(self.features).tables)

    @property
    def _is_plain(self) -> bool:
        """Such a network may still be trained, or given other weights, so no copy of them is kept."""
        return len(self.networks) == 1 and not self._has_ramps

    def _prepare(self) -> tuple[Tabulated, list[Committee]]:
        has_hidden_layers = all(len(net.sizes) > 2 for net in self.networks)
        inputs = Tabulated(self.features, ramps=has_hidden_layers, labels=has_hidden_layers)
        tables = [table.values for table in inputs.tables]
        alike = groupby(self.networks, lambda net: net.shape)
        return inputs, [Committee(list(networks), tables, inputs.order) for _, networks in alike]

    _prepared = cached_property(_prepare)

    def __call__(self, raw: Array) -> Array:
        """The float64 outputs for a dense block of raw values."""
        first = self.networks[0]
        if self._is_plain:
            outputs = first.predict(self.features(raw, first.dtype), 1).astype(np.float64, copy=False)
        else:
            inputs, (committee, *others) = self._prepared
            X = inputs(raw, first.dtype)
            outputs = committee(X).astype(np.float64, copy=False)
            if others:
                total = sum((one.members * one(X) for one in others), committee.members * outputs)
                outputs = total / len(self.networks)
        return self.link.decode(outputs) if self.link else outputs

    def with_gradient(self, raw: Array) -> tuple[Array, Array]:
        """The outputs, and their derivatives by each raw column: (rows, outputs, columns)."""
        inputs, committees = self._prepare() if self._is_plain else self._prepared
        X = inputs(raw, self.networks[0].dtype)
        parts = [(committee.members / len(self.networks), *committee.with_gradient(X)) for committee in committees]
        outputs = reduce(np.add, (share * own.astype(np.float64) for share, own, _ in parts))
        gradient = inputs.back_propagate(raw, X, reduce(np.add, (share * own for share, _, own in parts)))
        if self.link is None:
            return outputs, gradient
        values = self.link.decode(outputs)
        slopes = self.link.slopes(outputs) * (values == self.link.without_limits.decode(outputs))
        return values, gradient * slopes[:, :, None]
