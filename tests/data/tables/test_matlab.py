"""MATLAB's .mat files as tables."""

from scipy.io import savemat

import bpnn


def test_samples_may_lie_in_rows_or_columns(tmp_path):
    inputs = [[1, 5], [3, 2], [9, 4]]
    target = [[7], [8], [2]]
    savemat(tmp_path / "rows.mat", {"P": inputs, "T": target})
    savemat(
        tmp_path / "columns.mat",
        {"P": list(zip(*inputs, strict=True)), "T": [[7, 8, 2]], "Pt": [[0, 0, 0]] * 2, "n": 3},
    )
    for name in ("rows.mat", "columns.mat"):
        assert bpnn.read_table(tmp_path / name).rows() == [(1, 5, 7), (3, 2, 8), (9, 4, 2)]


def test_test_inputs_go_by_position(cli):
    inputs = [[1, 5, 3, 2, 9, 4], [7, 1, 8, 2, 6, 3]]
    savemat("data.mat", {"P": inputs, "T": [[1.5, 6, 3, 2, 8, 4]], "P_test": inputs})
    cli("train", "data.mat", "--hidden", 2)
    expected = cli("predict", "data.bpnn", "data.mat", "--json")
    assert cli("predict", "data.bpnn", "data.mat", "--sheet", "P_test", "--json") == expected
