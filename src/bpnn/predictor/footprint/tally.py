"""Recognising a table that shares rows with the training table, from too few bits to give any row back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.structure.replicates import row_keys

MARKED_ROWS = 256
SLOTS = 2**15  # so one in 128 of all possible rows falls on a mark
CHANCE = 0.01  # below this, hits are no accident


@dataclass
class Tally:
    """A Bloom filter of the rows with the lowest hashes. Another table's rows are picked by the same ceiling."""

    ceiling: float  # as a share of all hashes
    marks: Array  # `SLOTS` bits, packed

    @classmethod
    def of(cls, raw: Array) -> Self:
        keys = np.unique(row_keys(raw))
        ceiling = min(1.0, MARKED_ROWS / len(keys))
        marks = np.zeros(SLOTS, bool)
        marks[_slots(keys, ceiling)] = True
        return cls(ceiling, np.packbits(marks))

    def recognises(self, raw: Array) -> bool:
        """Whether more of these rows fall on marks than chance would put there."""
        from scipy.special import bdtrc

        marks = np.unpackbits(self.marks)
        hits = marks[_slots(np.unique(row_keys(raw)), self.ceiling)]
        return bool(hits.any() and bdtrc(np.count_nonzero(hits) - 1, len(hits), marks.mean()) < CHANCE)


def _slots(keys: Array, ceiling: float) -> Array:
    return keys[keys / 2.0**64 <= ceiling] % SLOTS
