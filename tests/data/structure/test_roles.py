"""Targets, and whether they are numbers or classes."""

import numpy as np
import polars as pl
import pytest

from bpnn.data.structure.roles import assign_roles
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import as_table

RNG = np.random.default_rng(0)
EVEN = RNG.integers(0, 10, 400)
POISSON = RNG.poisson(3, 400).clip(0, 9)


@pytest.mark.parametrize(
    ("name", "values", "task", "is_close"),
    [
        *[(name, EVEN, "regression", True) for name in ("visits", "n_child", "defect count", "calls per day", "次数")],
        *[(name, EVEN, "classification", True) for name in ("y", "target", "diagnosis", "column_9")],
        *[(name, POISSON, "classification", False) for name in ("class", "fault_type", "labels", "类别")],
        ("y", POISSON, "regression", True),
        ("y", RNG.geometric(0.5, 400).clip(1, 8) - 1, "regression", True),
        ("y", np.repeat([1, 2, 3, 4, 5], [200, 20, 120, 50, 10]), "classification", True),
        ("y", np.repeat([0, 1, 2], [300, 80, 20]), "classification", True),
        ("visits", EVEN % 2, "classification", False),
        ("y", EVEN * 7, "regression", False),
    ],
)
def test_counts_are_told_from_codes_and_a_close_call_is_said(name, values, task, is_close):
    roles = assign_roles(as_table(pl.DataFrame({"x": np.arange(400) / 3, name: values}), Hints()), name, None, None)
    assert roles.task == task
    assert any("--task" in str(note) for note in roles.notes) == is_close


def test_the_default_target_has_a_heading_and_values():
    columns = {"x": [1.5, 2, 3], "y": [4.5, 1, 2], "tide": ["NA"] * 3, "column_4": [1.5, 7, 3]}
    assert assign_roles(as_table(pl.DataFrame(columns), Hints()), None, None, None).targets == ["y"]
