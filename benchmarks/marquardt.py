"""Levenberg-Marquardt in float64 against torch-levenberg-marquardt."""

import torch
import torch_levenberg_marquardt as tlm
from adam import torch_model
from harness import Row, blas_rate, draw_network, log_uniform, race, teacher

import bpnn


def _row(sizes, rows):
    X, Y = teacher(rows, sizes[0], sizes[-1], "float64")
    net = bpnn.Network(sizes, random_state=0)
    flops = rows * sizes[-1] * net.weights.size**2
    steps = int(max(2, min(20, 2e10 // flops)))

    def ours():
        twin = net.copy()
        # The peer damps the mean of JᵀJ and bpnn the sum, so this is the same damping.
        return lambda: bpnn.train(twin, X, Y, solver="lm", mu=1e-3 * Y.size, max_iter=steps).loss_curve[-1]

    def theirs():
        model, x, y = torch_model(net), torch.from_numpy(X), torch.from_numpy(Y)
        module = tlm.training.LevenbergMarquardtModule(
            model, tlm.loss.MSELoss(), learning_rate=1.0, solve_method="cholesky"
        )

        def run():
            for _ in range(steps):
                module.training_step(x, y)
            return float(((model(x).detach() - y) ** 2).sum() / 2 / rows)

        return run

    seconds, losses = race({"bpnn": ours, "torch-lm": theirs})
    return Row(
        "lm",
        f"{net.weights.size:,} weights, {rows:,} rows",
        seconds,
        8,
        steps * flops / seconds["bpnn"] / blas_rate("dsyrk"),
        losses,
    )


def lm(rng):
    return (_row(draw_network(rng, 6, 28)[0], log_uniform(rng, 300, 5000)) for _ in range(5))
