"""Raw columns into a network's inputs. An ensemble makes hundreds from each row, and NumPy would take six passes."""

import math

from bpnn.engine.kernels.compiling import DoubleRows, Indices, OutDoubles, OutIndices, OutRows, kernel
from bpnn.engine.kernels.machine import at


@kernel
def scale_columns(
    raw: DoubleRows, source: Indices, recipe: DoubleRows, soft_count: int, line: OutDoubles, result: OutRows, start: int
) -> None:
    """Writes the columns of `result` from `start` on. Only the first few can be soft, and `line` is scratch.

    The lines of `recipe` are the center, scale, low, high and softness of `predictor.features.Scaled`.
    """
    count = source.size
    center, scale, low, high = at(recipe, 0), at(recipe, count), at(recipe, 2 * count), at(recipe, 3 * count)
    softness, z = at(recipe, 4 * count), at(line, 0)
    for r in range(len(raw)):
        x, out = at(raw, r * raw.shape[1]), at(result, r * result.shape[1] + start)
        for k in range(count):  # apart, because LLVM makes no vectors of a loop that gathers
            z[k] = x[source[k]]
        for k in range(count):
            scaled, floor, ceiling = (z[k] - center[k]) * scale[k], low[k], high[k]
            clipped = floor if scaled < floor else ceiling if scaled > ceiling else scaled
            z[k] = 0.0 if math.isnan(scaled) else clipped
        for k in range(soft_count):
            z[k] /= math.sqrt(1 + softness[k] * z[k] * z[k])
        for k in range(count):
            out[k] = z[k]


@kernel
def find_pairs(
    raw: DoubleRows, source: Indices, first_lines: Indices, knots: DoubleRows, lines: OutIndices, result: OutRows
) -> None:
    """Writes the first columns of `result`: for each source, the pair that `kernels/lookups.py` describes.

    `knots` has each line's place, and then the inverse of its distance to the next. `lines` is scratch, for each row.
    """
    places, inverses, line = at(knots, 0), at(knots, knots.shape[1]), at(lines, 0)
    rows, width, pitch = len(raw), raw.shape[1], result.shape[1]
    for column in range(source.size):
        x, pair = at(raw, source[column]), at(result, 2 * column)
        for r in range(rows):
            line[r] = first_lines[column]
        left = first_lines[column + 1] - first_lines[column] - 1
        while left > 1:  # a binary search of all rows in step. One row at a time, LLVM would make it branch
            half = left >> 1
            for r in range(rows):
                line[r] += half * (x[r * width] >= places[line[r] + half])
            left -= half
        for r in range(rows):
            fraction = (x[r * width] - places[line[r]]) * inverses[line[r]]
            is_gap = math.isnan(x[r * width])
            pair[r * pitch] = 0 if is_gap else line[r]
            pair[r * pitch + 1] = 0.0 if is_gap else min(max(fraction, 0.0), 1.0)
