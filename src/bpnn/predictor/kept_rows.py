"""Measured rows beside a model, so that a search for the best inputs can show the best of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset, extreme_rows
from bpnn.data.frame import dense
from bpnn.data.splits import sample_rows
from bpnn.predictor.predictor import Predictor

FEWEST_ROWS = 10
MOST_ROWS = 5000
MOST_CELLS = 200_000


@dataclass
class KeptRows:
    raw: Array
    y: Array  # (rows, targets); a class is its index

    @classmethod
    def of(cls, predictor: Predictor, data: Dataset) -> Self:
        return cls(dense(predictor.schema.raw(data.frame)), _answers(predictor, data).astype(np.float64))

    @classmethod
    def sampled(cls, predictor: Predictor, data: Dataset) -> Self:
        """A sample, and the rows with each target's highest and lowest value."""
        y = _answers(predictor, data)
        count = int(np.clip(MOST_CELLS // data.frame.width, FEWEST_ROWS, MOST_ROWS))
        rows = np.unique(np.concatenate([sample_rows(len(y), count), extreme_rows(y)]))
        return cls.of(predictor, data.take(rows))


def _answers(predictor: Predictor, data: Dataset) -> Array:
    return data.y if data.labels is None else predictor.targets.codes(data.y)[:, None]
