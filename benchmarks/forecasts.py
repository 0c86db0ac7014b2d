"""Forecasts against Holt-Winters, on series that statsmodels ships and on simulated ones: forecasts.py [SEED]"""

import sys
import warnings

import numpy as np
import pandas as pd
from statsmodels.datasets import co2, elec_equip, elnino
from statsmodels.tsa.holtwinters import ExponentialSmoothing

import bpnn


def real():
    yield "co2", co2.load_pandas().data.resample("MS").mean().interpolate().to_numpy()[:, 0], 12
    yield "sea temperature", elnino.load_pandas().data.to_numpy()[:, 1:].ravel(), 12
    yield "electrical equipment", elec_equip.load().data.to_numpy()[:, 0], 12


def simulated(rng):
    """Level, slope and season all wander, which is the process that Holt-Winters is made for."""
    for season, count in rng.choice([(12, 96), (12, 180), (4, 60), (7, 200)], 16):
        slope = rng.normal(0.003, 0.004) + rng.normal(0, 2e-4, count).cumsum()
        level = (slope + rng.normal(0, rng.choice([0.002, 0.02]), count)).cumsum()
        pattern = rng.normal(0, 0.12, season) + rng.normal(
            0, rng.choice([0, 0.01]), (count // season + 1, season)
        ).cumsum(axis=0)
        y = level + pattern.ravel()[:count] + rng.normal(0, rng.choice([0.01, 0.05]), count)
        yield "simulated", 100 * (np.exp(y) if rng.random() < 0.5 else 3 + y), season


def errors(y, season):
    """The MAE of each method over the last two seasons."""
    past, truth = y[: -2 * season], y[-2 * season :]
    dates = pd.date_range("1950-01-01", periods=len(past), freq={12: "MS", 4: "QS", 7: "D"}[season])
    fits = [
        ExponentialSmoothing(past, trend="add", seasonal=kind, seasonal_periods=season).fit() for kind in ("add", "mul")
    ]
    forecasts = [
        bpnn.forecast(pd.DataFrame({"date": dates, "y": past}), horizon=len(truth)),
        min(fits, key=lambda fit: fit.aic).forecast(len(truth)),
    ]
    covered = np.mean((forecasts[0].low <= truth) & (truth <= forecasts[0].high))
    return abs(forecasts[0].values - truth).mean() / abs(forecasts[1] - truth).mean(), covered


def main(seed=0):
    warnings.simplefilter("ignore")
    cases = [(name, y[: len(y) - cut * 29 - seed], season) for name, y, season in real() for cut in range(4)]
    rows = [(name, *errors(y, int(season))) for name, y, season in [*cases, *simulated(np.random.default_rng(seed))]]
    for name, part in pd.DataFrame(rows, columns=["name", "ratio", "covered"]).groupby("name"):
        print(
            f"{name}: MAE over Holt-Winters' {np.exp(np.log(part.ratio).mean()):.2f}, 90% intervals cover "
            f"{part.covered.mean():.0%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
