"""Where the sums of `kernels/curvature.py` lie, and the way from them to the Gauss-Newton matrix."""

from functools import lru_cache
from itertools import combinations_with_replacement, pairwise

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.curvature import PART, unpack
from bpnn.engine.kernels.layout import Layout, aligned_zeros, round_up
from bpnn.engine.network import Shape

BLOCK = 96  # rows to each product


def _number_pairs(first: int, second: int, is_triangle: bool) -> Array:
    """(first, second): each pair's place, in the order in which the kernel makes them."""
    i, k = np.ogrid[:first, :second]
    if not is_triangle:
        return i * second + k
    i, k = np.minimum(i, k), np.maximum(i, k)
    return i * second + k - i * (i + 1) // 2


class Packing:
    """For one shape of network. It is shared, so nothing may change it."""

    def __init__(self, shape: Shape) -> None:
        self.layout = layout = Layout(*shape, BLOCK, largest_block=BLOCK)
        sizes = shape.sizes
        self.units = layout.pitch(sum(sizes[1:]) + layout.lanes)
        self.size = 0  # of the packed sums
        self._scratch = kept_deltas = layout.block * sizes[-1] * self.units
        self._places = np.zeros((layout.n_weights, layout.n_weights), np.uint32)  # among those, of the upper triangle
        spans = [slice(*ends) for ends in pairwise([*layout.layers["flat"][1:], layout.n_weights])]

        layer_pairs = list(combinations_with_replacement(range(1, len(sizes)), 2))
        self.parts = np.zeros(len(layer_pairs), PART)
        for part, (lower, upper) in zip(self.parts, layer_pairs, strict=True):
            part["lower"], part["lower_units"] = lower, sum(sizes[1:lower])
            part["upper"], part["upper_units"] = upper, sum(sizes[1:upper])
            inputs = _number_pairs(sizes[lower - 1] + 1, sizes[upper - 1] + 1, lower == upper)
            deltas = _number_pairs(sizes[lower], sizes[upper], lower == upper)
            steps = self._place(part, {"inputs": inputs[-1, -1] + 1, "deltas": deltas[-1, -1] + 1}, kept_deltas)
            places = self._places[spans[lower - 1], spans[upper - 1]]
            by_inputs = (part["start"] + steps["inputs"] * inputs).astype(np.uint32)
            by_deltas = (steps["deltas"] * deltas).astype(np.uint32)
            places[:] = (by_inputs[:, None, :, None] + by_deltas[None, :, None, :]).reshape(places.shape)

    def _place(self, part: np.void, counts: dict[str, int], scratch: int) -> dict[str, int]:
        """Vectors run along the pairs that waste fewer lanes. Returns how far apart each kind lies in the sums."""
        layout = self.layout
        left, right = sorted(counts, key=lambda kind: counts[kind] / round_up(counts[kind], layout.lanes))
        for kind, side in ((left, "left"), (right, "right")):
            part[kind] = part[side] = scratch
            part[f"{kind}_pitch"] = part[f"{side}_pitch"] = layout.pitch(counts[kind] + layout.lanes)
            scratch += layout.block * part[f"{side}_pitch"]
        self._scratch = max(self._scratch, scratch)
        pitch = layout.pitch(counts[right])
        part["start"], part["pitch"] = self.size, pitch
        part["height"], part["width"] = counts[left], counts[right]
        self.size += counts[left] * pitch
        return {left: pitch, right: 1}

    def scratch(self) -> Array:
        return aligned_zeros(1, self._scratch, self.layout.dtype)[0]

    def unpack(self, packed: Array) -> Array:
        """The matrix's upper triangle, in float64."""
        matrix = np.zeros(self._places.shape)
        unpack[packed.dtype](packed, self._places, matrix)
        return matrix


@lru_cache(maxsize=4)
def packing_of(shape: Shape) -> Packing:
    return Packing(shape)
