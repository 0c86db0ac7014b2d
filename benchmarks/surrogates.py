"""What monotone inputs do to the error, and what derivatives and long curves cost."""

import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

import bpnn

# Each rises with its first input and falls with its second, on the unit cube.
TRUTHS = {
    "saturating": lambda a, b, c, d, e: np.log(0.05 + a) * (1 + c) - 2 * b**2 + np.sin(5 * d),
    "steps": lambda a, b, c, d, e: (a > 0.3) + 2 * (a > 0.7) * c - (b > 0.5) + np.cos(4 * d * e),
    "ratio": lambda a, b, c, d, e: (0.2 + a) ** 2 * (1 + c * d) / (0.3 + b),
}


def error(model, X, truth):
    return np.sqrt(np.mean(np.square(model.predict(X) - truth)))


def monotone(rng):
    print("| truth | rows | noise | error over the free model's | over monotone boosting's |")
    ratios = []
    for name, truth in TRUTHS.items():
        for rows, noise in [(60, 0.2), (300, 0.3), (300, 0.03), (3000, 0.3)]:
            X, new = rng.uniform(size=(rows, 5)), rng.uniform(size=(3000, 5))
            y = truth(*X.T) + rng.normal(0, noise * truth(*new.T).std(), rows)
            models = [
                bpnn.BPRegressor(monotonic_cst=[1, -1, 0, 0, 0], random_state=0),
                bpnn.BPRegressor(random_state=0),
                HistGradientBoostingRegressor(monotonic_cst=[1, -1, 0, 0, 0], min_samples_leaf=5 if rows < 100 else 20),
            ]
            ours, *others = (error(model.fit(X, y), new, truth(*new.T)) for model in models)
            ratios.append(ours / np.array(others))
            print(f"| {name} | {rows} | {noise} | {ratios[-1][0]:.2f} | {ratios[-1][1]:.2f} |", flush=True)
    print("geometric means:", np.exp(np.log(ratios).mean(axis=0)).round(2))


def seconds(call, *args):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call(*args)
        times.append(time.perf_counter() - start)
    return min(times)


def derivatives(rng):
    for inputs in (5, 50, 200):
        X = rng.uniform(size=(20_000, inputs))
        model = bpnn.BPRegressor(random_state=0).fit(X[:2000], TRUTHS["steps"](*X[:2000, :5].T)).model_
        cost = seconds(model.gradient, X) / seconds(model.predict, X)
        print(f"{inputs} inputs: a gradient takes {cost:.1f} predictions")


def curves(rng):
    stiffness, damping, gain = (X := rng.uniform([1, 0.2, 1], [4, 0.6, 2], (1500, 3))).T[:, :, None]
    times = []
    for points in (10, 500):
        frequencies = np.linspace(0.5, 3, points)
        Y = gain / np.hypot(stiffness - frequencies**2, 2 * damping * frequencies) + rng.normal(0, 0.01, (1500, points))
        times.append(seconds(bpnn.BPRegressor(random_state=0).fit, X, Y))
    print(f"a curve of 500 points takes {times[1] / times[0]:.1f} times as long to fit as one of 10")


if __name__ == "__main__":
    for study in (monotone, derivatives, curves):
        study(np.random.default_rng(0))
