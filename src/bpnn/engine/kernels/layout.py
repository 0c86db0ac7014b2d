"""Where a network's numbers lie inside the kernels. Shapes are data, so one compilation serves all.

A bias is the weight of an extra input that is always 1, so a layer is one (inputs + 1, units) matrix.
The flat weight vector is those matrices end to end. The kernels work on a padded copy.

Rows pass through in blocks. A hidden layer holds its block as (rows, units), with vectors across
the units. The output layer is often one unit wide, so it is turned: it holds its block as (units, rows)
and its weights transposed, and wastes no lanes. To predict many rows, narrow hidden layers are turned too.

One thread's scratch, from its start. Each box but the first and the last is a plane: one number for
each row of the block and each unit of the layer, in lines that are the layer's `pitch` apart.

                  +------------+
    spare         | transposed |   the last hidden outputs, or a strip of weights
                  +------------+
    inputs        | out        |   each line ends with the 1 that feeds the biases
                  +------------+-------+
    each hidden   | net, out   | delta |   outputs overwrite nets, and δs overwrite slopes
                  +------------+-------+-------+--------+-------+-----------+------------+
    outputs       | net        | out   | delta | target | value | curvature | row_weight |
                  +------------+-------+-------+--------+-------+-----------+------------+

`value` and `curvature` are the loss's, and `row_weight` is a single line. With `keep_nets`, the inputs
and each hidden layer have three planes: out, delta, net.

With lookups, each line of the inputs begins with their pairs. The first layer's weights for the inputs that those
stand for come before all others, and the scratch ends with room for the table and its gradient.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.kernels.compiling import array_of
from bpnn.engine.kernels.product import STRIP
from bpnn.engine.kernels.simd import VECTOR_BYTES

SLACK = 16  # numbers that must be readable past the end of a flat weight vector
CACHE_LINE = 64  # bytes
LINE_NUMBERS = 16  # this many numbers are whole cache lines, in either precision
CACHE_STRIDE = 1024  # bytes; lines that are a multiple of this apart fight over a few cache sets

# Narrow networks keep a block in the first cache; wide ones share each weight's load over more rows.
NARROW = 128  # units in the widest layer
NARROW_BLOCK = 64  # rows
LARGEST_BLOCK = 256

OUTPUT_PLANES = ("net", "out", "delta", "target", "value", "curvature")

# Entry 0 stands for the inputs. Offsets count numbers, not bytes.
LAYER = np.dtype(
    [("steepness", "f8")]
    + [(name, "i8") for name in ("units", "activation", "block", "turned")]
    + [(name, "i8") for name in ("flat", "weights", "from_step", "to_step")]  # of weight (from, to)
    + [(name, "i8") for name in ("pitch", *OUTPUT_PLANES, "row_weight")]
    + [(name, "i8") for name in ("lookups", "pairs", "table", "table_gradient", "in_place")]  # only entry 0 has these
)
Layers = Annotated[NDArray[Any], array_of(LAYER)]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(lines: int, length: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A C-ordered (lines, at least length) array whose lines start on cache lines."""
    length = round_up(length, LINE_NUMBERS)
    memory = np.zeros(lines * length + LINE_NUMBERS, dtype)
    address = memory.__array_interface__["data"][0]
    skip = -address % CACHE_LINE // dtype.itemsize
    return memory[skip : skip + lines * length].reshape(lines, length)


class Lookups(NamedTuple):
    columns: int
    inputs: int  # the network's first ones, which those stand for


NO_LOOKUPS = Lookups(0, 0)


class Layout:
    """The `layers` table, the length of the padded `weights` and of one thread's `scratch`.

    `rows` bounds the block. With `padded=False`, the table points into the flat vector itself, which
    spares a short prediction the copy. `keep_nets` stops a hidden layer's outputs overwriting its nets.
    With `turned` hidden layers, it serves only the forward pass. If the first of them is narrower than the inputs, it
    is cheaper to turn its outputs than those. The inputs then stay `in_place`, and `predict` multiplies them there.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activations: Sequence[str],
        steepness: Sequence[float],
        dtype: np.dtype[Any],
        rows: int,
        padded: bool = True,
        keep_nets: bool = False,
        turned: bool = False,
        lookups: Lookups = NO_LOOKUPS,
        largest_block: int | None = None,
    ) -> None:
        self.dtype = dtype
        self.lookups = lookups
        self._inputs = sizes[0]
        sizes = (sizes[0] - lookups.inputs, *sizes[1:])
        self.lanes = VECTOR_BYTES // dtype.itemsize
        most_rows = largest_block or (NARROW_BLOCK if max(sizes) <= NARROW else LARGEST_BLOCK)
        self.block = min(round_up(rows, self.lanes), most_rows)

        self.layers = np.zeros(len(sizes), LAYER)
        self.layers["units"] = sizes
        self.layers["block"] = self.block
        self.layers["activation"][1:] = [ACTIVATIONS.code(name) for name in activations]
        self.layers["steepness"][1:] = steepness
        self.layers["turned"][1 if turned else -1 :] = 1
        if turned and len(sizes) > 2 and sizes[1] < sizes[0]:
            self.layers["turned"][1] = 0
            self.layers["in_place"][0] = 1
        self._place_weights(sizes, padded)

        spare = self.pitch(max(sizes) + 1) * max(self.pitch(self.block), STRIP * self.lanes)
        end = self._place_lower_planes(sizes[:-1], spare, keep_nets)
        self.scratch = self._place_output_planes(sizes[-1], end)

        table = (1 + lookups.columns + lookups.inputs + 1) * self.pitch(sizes[1]) if lookups.columns else 0
        self.layers[["lookups", "table", "table_gradient"]][0] = (lookups.columns, self.scratch, self.scratch + table)
        self.scratch_with_table = self.scratch + 2 * table

    def pitch(self, width: int) -> int:
        """How far apart lines of that width lie: whole vectors, but no multiple of `CACHE_STRIDE`."""
        width = round_up(width, self.lanes)
        if width * self.dtype.itemsize % CACHE_STRIDE == 0:
            return width + self.lanes
        return width

    def _place_weights(self, sizes: Sequence[int], padded: bool) -> None:
        places = []
        flat = self.lookups.inputs * sizes[1]
        end = self.lookups.inputs * self.pitch(sizes[1])
        for index, (inputs, units) in enumerate(pairwise(sizes), 1):
            if index < len(sizes) - 1:
                from_step = self.pitch(units)
                to_step = 1
            else:
                from_step = 1
                to_step = self.pitch(inputs + 1)
            places.append((flat, end, from_step, to_step) if padded else (flat, flat, units, 1))
            flat += (inputs + 1) * units
            end += max(from_step * (inputs + 1), to_step * units)
        self.layers[["flat", "weights", "from_step", "to_step"]][1:] = places
        self.n_weights = flat
        self.weights = end
        self.overread = self.lanes * self.pitch(max(sizes))  # a transpose reads whole squares, past the weights

    def _place_lower_planes(self, sizes: Sequence[int], start: int, keep_nets: bool) -> int:
        """Those of the inputs and the hidden layers. Returns where they end."""
        for index, units in enumerate(sizes):
            layer = self.layers[index]
            pairs = 0 if index else 2 * self.lookups.columns
            lines, width = (units + 1, self.block) if layer["turned"] else (self.block, pairs + units + 1)
            pitch = self.pitch(width)
            plane = pitch * lines
            layer["pitch"] = pitch
            layer["pairs"] = start
            layer["net"] = layer["out"] = start + pairs
            layer["delta"] = start + plane
            if keep_nets:
                layer["net"] = start + 2 * plane
                start += 3 * plane
            elif index == 0:  # inputs have no δ
                start += plane
            else:
                start += 2 * plane
        return start

    def _place_output_planes(self, units: int, start: int) -> int:
        """Returns where they end."""
        layer = self.layers[-1]
        pitch = self.pitch(self.block)
        layer["pitch"] = pitch
        for name in OUTPUT_PLANES:
            layer[name] = start
            start += pitch * units
        layer["row_weight"] = start
        return start + pitch

    def working_memory(self) -> NDArray[Any]:
        """What `add_up` and `add_curvature` work in: the padded weights, their gradient, and then a scratch."""
        return aligned_zeros(1, 2 * self.weights + max(self.scratch, self.overread), self.dtype)[0]

    def view(self, memory: NDArray[Any], index: int, plane: str) -> NDArray[Any]:
        """What the last pass left for its first row, in one layer's plane of a `working_memory`."""
        scratch = memory[2 * self.weights :]
        layer = self.layers[index]
        step = layer["pitch"] if index == len(self.layers) - 1 else 1
        return scratch[layer[plane] :: step][: layer["units"]]

    def matrices(self, padded: NDArray[Any]) -> list[NDArray[Any]]:
        """Each layer's (inputs + 1, units) matrix, as a view of a padded copy of the weights."""
        size = self.dtype.itemsize
        places = self.layers[["units", "weights", "from_step", "to_step"]].tolist()
        places[0] = (self._inputs,)
        places[1] = (places[1][0], 0, *places[1][2:])
        return [
            np.ndarray((inputs + 1, units), self.dtype, padded, start * size, (from_step * size, to_step * size))
            for (inputs, *_), (units, start, from_step, to_step) in pairwise(places)
        ]
