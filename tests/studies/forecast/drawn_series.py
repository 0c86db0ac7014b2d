"""Tables that the tests of forecasting share."""

from pathlib import Path

import numpy as np
import pandas as pd

from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import as_table
from bpnn.studies.forecast.panel import make_panel
from bpnn.studies.forecast.placement import RowOptions

CO2 = pd.read_csv(Path(__file__).parents[3] / "examples/co2.csv")
WEEK = np.array([1.0, 0.8, 0.9, 1.1, 1.4, 1.8, 0.6])
START = pd.Timestamp("2021-06-01")
CLOCKS = {
    "count": lambda steps: steps,
    "twelfths": lambda steps: steps / 12,
    "picoseconds": lambda steps: steps * 1e-12,
    "days": lambda steps: START + pd.to_timedelta(steps, "D"),
    "hours": lambda steps: START + pd.to_timedelta(steps, "h"),
    "tenths of a second": lambda steps: START + pd.to_timedelta(100 * steps, "ms"),
}


def shops(count, days, seed=0):
    """Sales that share a week and a response to promotions."""
    rng = np.random.default_rng(seed)
    promo = rng.random((count, days)) < 0.1
    mean = rng.uniform(20, 200, (count, 1)) * np.resize(WEEK, days) * (1 + 0.5 * promo)
    columns = {
        "shop": np.repeat([f"s{k}" for k in range(count)], days),
        "date": np.tile(pd.date_range("2024-01-01", periods=days), count),
        "promo": promo.ravel().astype(int),
        "sales": (mean * rng.lognormal(0, 0.1, mean.shape)).ravel(),
    }
    return pd.DataFrame(columns)


def daily(y, start="2024-01-01"):
    return pd.DataFrame({"date": pd.date_range(start, periods=len(y)), "y": y})


def monthly(y):
    return pd.DataFrame({"month": pd.date_range("2021-01-01", periods=len(y), freq="MS"), "y": y})


def panel_of(table, target=None, horizon=1, **options):
    """The series as a forecast would get them."""
    return make_panel(as_table(table, Hints()), target, horizon, RowOptions(**options))
