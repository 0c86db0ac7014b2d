"""A base learner: networks that see the same features, and whose outputs are averaged."""

from dataclasses import dataclass

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.predictor.features import Features
from bpnn.predictor.link import Link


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

    def __call__(self, raw: Array) -> Array:
        """The float64 outputs for a dense block of raw values."""
        first, *others = self.networks
        X = self.features(raw, first.dtype)
        total = first.predict(X, 1).astype(np.float64, copy=False)
        if others:
            for net in others:
                total += net.predict(X, 1)
            total /= len(self.networks)
        return self.link.decode(total) if self.link else total
