"""What every way of fitting returns."""

from dataclasses import dataclass, field

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.fitting.calibration import HeldOut
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.fitted_model import Origin, SizeTrial
from bpnn.predictor.predictor import Predictor


@dataclass
class Fit:
    predictor: Predictor
    data: Dataset  # as it was learned from: an outlier that was left out does not count
    notes: list[Message] = field(default_factory=list)
    size_search: list[SizeTrial] = field(default_factory=list)
    validation_scores: list[float] | None = None  # for each epoch, as scikit-learn reports them
    validation_rows: Array = field(default_factory=lambda: np.empty(0, np.intp))  # that one network stopped on
    held_out: HeldOut | None = None  # what it was calibrated on
    teacher: Predictor | None = None  # the ensemble that a compact network imitates

    def origin(self, settings: Settings, rows: int) -> Origin:
        return Origin(
            seed=int(settings.random_state),
            settings=settings.as_given(),
            rows=rows,
            notes=self.notes,
            size_search=self.size_search,
        )
