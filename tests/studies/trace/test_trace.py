"""One step, number by number; and the race of the error functions."""

import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from network_cases import HIDDEN, PAIRS, tamed
from numpy.testing import assert_allclose, assert_array_equal

import bpnn
from bpnn.studies.trace.trace import EXAMPLE, set_by_hand

EXAMPLES = Path(__file__).parents[3] / "examples"


def worked(**options):
    net = set_by_hand(bpnn.Network((2, 2, 2), "sigmoid", "sigmoid"), EXAMPLE["weights"], EXAMPLE["biases"])
    return bpnn.trace(net, [0.05, 0.10], [0.01, 0.99], learning_rate=0.5, **options)


def test_every_figure_of_the_worked_example():
    step = worked(update_biases=False)
    hidden, output = step.layers
    for actual, expected in [
        (hidden.net, [0.3775, 0.3925]),
        (hidden.out, [0.593269992, 0.596884378]),
        (output.net, [1.105905967, 1.224921404]),
        (output.out, [0.751365070, 0.772928465]),
        (output.delta, [0.138498562, -0.038098237]),
        (hidden.delta, [0.008771355, 0.009954255]),
        (output.gradient[0, 0], 0.082167041),
        (hidden.updated.T.ravel(), [0.149780716, 0.199561432, 0.249751144, 0.299502287]),
        (output.updated.T.ravel(), [0.358916480, 0.408666186, 0.511301270, 0.561370121]),
        ([step.error, step.error_after, worked().error_after], [0.298371109, 0.291027774, 0.280471447]),
    ]:
        assert_allclose(actual, expected, rtol=0, atol=1e-9)


@given(
    sizes=st.lists(st.integers(1, 20), min_size=2, max_size=5),
    hidden=st.sampled_from(HIDDEN),
    pair=st.sampled_from(PAIRS),
    biases=st.booleans(),
)
def test_a_trace_is_one_step_of_training(sizes, hidden, pair, biases):
    rng, (loss, output) = np.random.default_rng(0), pair
    net = tamed(bpnn.Network(sizes, hidden, output, steepness=0.6, random_state=0))
    x, target, before = rng.normal(size=sizes[0]), rng.dirichlet(np.ones(sizes[-1])), net.weights.copy()
    step = bpnn.trace(net, x, target, 0.1, loss=loss, update_biases=biases)
    assert_array_equal(net.weights, before)
    zs, outs = oracle.forward(net, before, x[None])
    for layer, z, out, beta in zip(step.layers, zs, outs[1:], net.steepness, strict=True):
        assert_allclose(beta * layer.net, z[0], atol=1e-12)
        if layer.activation != "softmax":
            assert_allclose(layer.slope, beta * oracle.ACTIVATIONS[layer.activation][1](z, out)[0], atol=1e-12)
        assert_array_equal(layer.delta, layer.bias_gradient)
    assert_allclose(
        step.errors, oracle.losses(loss, output, outs[-1], target, 0.5 if loss == "quantile" else 1)[0], atol=1e-12
    )
    history = bpnn.train(
        net, x[None], target[None], solver="gd", loss=loss, learning_rate=0.1, max_iter=1, update_biases=biases
    )
    assert_allclose(step.network_after.weights, net.weights, atol=1e-15)
    assert step.error_after == pytest.approx(history.loss_curve[0])
    assert "w1" in step.to_text("zh")


def test_a_hidden_weight_sums_over_the_next_layer():
    lines = worked().explain("w3").split("\n")
    assert lines[0] == "δ_h2 = (δ_o1 × w6 + δ_o2 × w8) × ∂out_h2/∂net_h2"
    assert lines[1].strip() == "= (0.138498562 × 0.45 + (-0.038098237) × 0.55) × 0.240613417"
    assert lines[-1].strip() == "= 0.249751144"


def test_other_forms():
    step = worked()
    assert "| w5 | h1 → o1 | 0.4 | 0.082167041 | 0.358916480 |" in step.to_markdown()
    assert r"\partial E/\partial w_{5} &= \delta _{o1}" in step.to_latex()
    assert json.loads(step.to_json())["weights"]["w6"]["new"] == pytest.approx(0.408666186)
    assert {"b 0.35", "δ 0.1385"} <= set(ElementTree.fromstring(step.to_svg()).itertext())


def test_the_command_checks_homework(cli):
    assert "E = 0.291027774" in cli("trace")
    assert "误差反传" in cli("trace", "--lang", "zh")
    own = ["--sizes", "2,1", "--weights", "w2=2, w1=1", "--input", "3,4", "--target", 1, "--activation", "identity"]
    steps = cli("trace", *own, "--learning-rate", 0.01, "--steps", 2, "--json")["steps"]
    assert [step["error"] for step in steps] == pytest.approx([50, 28.125])  # 11 − 1, then 0.7·3 + 1.6·4 − 1
    assert "has 8 weights, but 2" in cli("trace", "--weights", "1,2", status=2)


def test_a_batch_with_momentum_worked_by_hand(cli):
    """The misses are 1 and 2, so w = (1, 2) − 0.1 (3, 2). Then they are 0.7 and 1.5, and half of that step is added."""
    network = ["--sizes", "2,1", "--weights", 1, "--weights", 2, "--activation", "identity"]
    patterns = ["--input", "1,0", "--target", 0, "--input", "1,1", "--target", 1]
    exercise = ["trace", *network, *patterns, "--learning-rate", 0.1, "--momentum", 0.5, "--steps", 2]
    first, second = cli(*exercise, "--json")["steps"]
    assert first["error"] == pytest.approx(2.5)
    assert second["weights"]["w1"]["gradient_by_pattern"] == pytest.approx([0.7, 1.5])
    assert [second["weights"][name]["new"] for name in ("w1", "w2")] == pytest.approx([0.33, 1.55])
    assert "= 0.7 − 0.1 × 2.2 + 0.5 × (-0.3)" in cli(*exercise)
    assert "= (1 + 2) / 2" in cli(*exercise, "--reduction", "mean")
    assert "样本 1" in cli(*exercise, "--format", "svg", "--lang", "zh")
    assert "2 input patterns but 1 target" in cli("trace", "--input", "1,0", "--input", "0,1", status=2)
    assert "input has 1 value" in cli("trace", "--input", "1,0", "--input", "0", status=2)
    assert "input has 1 value" in cli("trace", "--input", "1", "--input", "0", status=2)


@given(
    sizes=st.lists(st.integers(1, 4), min_size=2, max_size=4),
    patterns=st.integers(1, 5),
    pair=st.sampled_from(PAIRS),
    reduction=st.sampled_from(["sum", "mean"]),
    biases=st.booleans(),
)
def test_traced_batches_follow_the_momentum_solver(sizes, patterns, pair, reduction, biases):
    rng = np.random.default_rng(0)
    loss, output = pair
    net = tamed(bpnn.Network(sizes, "tanh", output, random_state=0))
    X = rng.normal(size=(patterns, sizes[0]))
    Y = rng.dirichlet(np.ones(sizes[-1]), patterns)
    rule = {"learning_rate": 0.02, "momentum": 0.7, "loss": loss, "reduction": reduction, "update_biases": biases}
    traced = net
    for _ in range(3):
        step = bpnn.trace(traced, X, Y, **rule)
        traced = step.network_after
    history = bpnn.train(net, X, Y, solver="momentum", max_iter=3, **rule)
    assert_allclose(traced.weights, net.weights, atol=1e-12)
    assert step.error_after == pytest.approx(history.loss_curve[-1])


def test_momentum_forgets_a_step_whose_weights_were_changed():
    net = worked().network_after
    net.weights[0] = 1
    step = bpnn.trace(net, [0.05, 0.10], [0.01, 0.99], momentum=0.9)
    assert not step.layers[0].last_change.any()


def test_a_flat_list_has_each_patterns_one_target():
    step = bpnn.trace(bpnn.Network((2, 2, 1), random_state=0), [[0, 0], [0, 1], [1, 0]], [0, 1, 1])
    assert step.target.tolist() == [[0], [1], [1]]


def test_it_is_plain_whether_the_biases_move(cli):
    assert "The biases are updated too." in worked().to_text()
    assert "The biases are held." in cli("trace", "--input", "1,2")
    assert "--update-biases" in cli.notes
    cli("trace", "--input", "1,2", "--hold-biases")
    assert "--update-biases" not in cli.notes


def test_the_rate_is_written_in_full(cli):
    assert "0.4 − 0.123456789 × 0.082167041" in cli("trace", "--learning-rate", 0.123456789)


def test_the_classic_races(cli):
    paper, xor, saturated = (
        {(r["loss"], r["own_best_rate"]): r["epochs"]["median"] for r in race["results"]}
        for race in cli("compare", "--json")["races"]
    )
    assert paper["hybrid", False] / paper["squared", False] == pytest.approx(0.5, abs=0.05)
    assert xor["hybrid", False] <= xor["squared", False] / 3
    assert xor["squared", True] < xor["squared", False]
    assert saturated["hybrid", True] < saturated["squared", True] / 10
    assert "net input" in Path("compare.html").read_text("utf-8")


def test_solvers_race_on_a_table():
    comparison = bpnn.compare(EXAMPLES / "penguins.csv", solvers=["gd", "trainlm"], seeds=3)
    assert "(its best)" in str(comparison)
    assert "（最佳）" in comparison.to_text("zh")
    gd, _, lm = comparison.races[0].results
    assert lm.to_goal("n_iter")[1] < gd.to_goal("n_iter")[1]
    assert min(gd.scores["r2"], lm.scores["r2"]) > 0.75
