"""Which rows count as replicates."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array

from bpnn.data.dataset import Dataset
from bpnn.data.frame import Frame
from bpnn.data.structure.replicates import find_replicates

CUBE = np.array(list(product([-1.0, 1.0], repeat=3)))


def replicates(inputs, y=None):
    frame = Frame.of(inputs)
    y = np.random.default_rng(0).normal(size=len(frame)) if y is None else y
    return find_replicates(Dataset(frame, y[:, None], "regression", ["y"]))


@pytest.mark.parametrize("kind", [np.asarray, csr_array, np.float32])
def test_rows_share_a_group_just_when_they_share_their_inputs(kind):
    rng = np.random.default_rng(0)
    settings = rng.normal(size=(40, 3))
    settings[0] = 0, np.nan, 1
    settings[1] = 1, np.nan, 0
    which = rng.integers(0, 40, 150)
    groups = replicates(kind(settings[which]))
    assert ((groups[:, None] == groups) == (which[:, None] == which)).all()


def test_a_small_design_in_triplicate():
    assert replicates(np.tile(CUBE, (3, 1))).tolist() == list(range(8)) * 3


def test_a_few_of_many_combinations_of_labels():
    pairs = np.random.default_rng(0).choice(list("abcdefghijklmnopqrst"), (80, 2))
    groups = replicates(np.repeat(pairs, 2, axis=0))
    assert (groups[::2] == groups[1::2]).all()


@pytest.mark.parametrize(
    "inputs",
    [
        np.random.default_rng(0).normal(size=(50, 2)),
        np.vstack([CUBE, np.zeros((3, 3))]),
        np.repeat([[1.0], [2.0], [5.0]], 20, axis=0),
        {"variety": [f"v{row % 30}" for row in range(300)]},
        {"variety": [f"v{row % 5}" for row in range(300)], "soil": [f"s{row % 6}" for row in range(300)]},
        {"town": [f"t{row % 30}" for row in range(300)], "county": [f"c{row % 6}" for row in range(300)]},
    ],
    ids=["no repeats", "centre point", "three doses", "one label", "crossed labels", "nested labels"],
)
def test_what_is_not_held_out_whole(inputs):
    assert replicates(inputs) is None


@pytest.mark.parametrize("levels", [(0, 1), (-1, 1)])
def test_a_truth_table_has_all_the_cases(levels):
    bits = np.tile(list(product(levels, repeat=4)), (5, 1))
    assert replicates(bits, y=(bits > 0).sum(axis=1) % 2) is None
