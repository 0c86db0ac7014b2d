"""MATLAB's .mat files."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bpnn.data.tables.table import MOST_COLUMNS
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import unknown

Matrices = dict[str, NDArray[Any]]
OTHER_SET_SUFFIXES = "tnv"  # Pt, Pn and Pv beside P hold test, normalised or validation samples


@dataclass(frozen=True)
class MatlabTable:
    """The arrays of a .mat file, side by side."""

    cells: pl.DataFrame
    outputs: list[str]  # the columns of the last array, if there are several arrays
    notes: list[Message]


def load_variables(data: bytes) -> dict[str, Any]:
    """The file's variables by name, as SciPy reads them."""
    from scipy.io import loadmat

    try:
        contents = loadmat(io.BytesIO(data))
    except NotImplementedError:
        raise BpnnError(Message("matfile.too_new")) from None
    except Exception as error:  # SciPy's reader fails in many ways on a damaged file
        raise BpnnError(Message("matfile.unreadable", reason=str(error))) from None
    return {str(name): value for name, value in contents.items() if not str(name).startswith("__")}


def read_matlab(data: bytes, wanted: str | None) -> MatlabTable:
    """The variables that are `wanted`, as in "P,T", or else those that share the largest one's samples."""
    matrices = _load_matrices(data)
    names = _wanted_names(wanted, matrices) if wanted else _likely_names(matrices)
    n_samples = _count_samples([matrices[name].shape for name in names])
    used = [name for name in names if n_samples in matrices[name].shape]
    if wanted and used != names:
        raise BpnnError(Message("matfile.unequal_samples", names=listed(names)))
    if sum(matrices[name].size for name in used) > n_samples * MOST_COLUMNS:
        raise BpnnError(Message("matfile.too_wide", limit=MOST_COLUMNS))

    blocks = [_named_columns(name, matrices[name], n_samples) for name in used]
    columns: Matrices = {}
    for block in blocks:
        columns |= block
    outputs = list(blocks[-1]) if len(blocks) > 1 else []
    return MatlabTable(pl.DataFrame(columns), outputs, _notes(matrices, used, n_samples))


def _load_matrices(data: bytes) -> Matrices:
    matrices = {}
    for name, value in load_variables(data).items():
        if _is_numeric_matrix(value):
            is_dense = isinstance(value, np.ndarray)
            matrices[name] = value if is_dense else value.toarray()
    if not matrices:
        raise BpnnError(Message("matfile.no_array"))
    return matrices


def _is_numeric_matrix(value: Any) -> bool:
    return getattr(value, "ndim", 0) == 2 and value.dtype.kind in "fiub" and value.size > 1


def _wanted_names(wanted: str, matrices: Matrices) -> list[str]:
    names = wanted.split(",")
    for name in names:
        if name not in matrices:
            raise unknown("variable", name, matrices)
    return names


def _likely_names(matrices: Matrices) -> list[str]:
    """Largest first. X_test beside X_train, or Pt beside P, is a second set of samples, and is left out."""
    names = [name for name in matrices if "test" not in name.lower()] or list(matrices)
    originals = [name for name in names if not _is_other_set(name, names)]
    return sorted(originals, key=lambda name: -matrices[name].size)


def _is_other_set(name: str, names: list[str]) -> bool:
    return name[:-1] in names and name[-1] in OTHER_SET_SUFFIXES


def _count_samples(shapes: list[tuple[int, ...]]) -> int:
    """The longest side of the first array that another array shares, or else simply its longest side."""
    first, *others = shapes
    shared = [length for length in first if length > 1 and any(length in shape for shape in others)]
    return max(shared or first)


def _named_columns(name: str, matrix: NDArray[Any], n_samples: int) -> Matrices:
    """P1, P2 and so on, or just P if it has one column."""
    columns = np.asarray(matrix.T if len(matrix) == n_samples else matrix, np.float64)
    if len(columns) == 1:
        return {name: columns[0]}
    return {f"{name}{position}": column for position, column in enumerate(columns, 1)}


def _notes(matrices: Matrices, used: list[str], n_samples: int) -> list[Message]:
    if len(matrices[used[0]]) == n_samples:
        notes = [Message("matfile.samples_in_rows", names=listed(used), count=n_samples)]
    else:
        notes = [Message("matfile.samples_in_columns", names=listed(used), count=n_samples)]
    if unused := [name for name in matrices if name not in used]:
        notes.append(Message("matfile.left_out", names=listed(unused)))
    return notes
