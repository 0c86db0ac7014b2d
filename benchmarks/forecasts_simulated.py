"""Forecasts of simulated series: forecasts_simulated.py load|shops|monthly|yearly [SEED]"""

import sys
import time

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import bpnn

LOAD_DAYS = (120, 200, 400, 730)
WEEK = 168  # hours
SHOPS = 1000
SHOPS_ALONE = 30  # that are also forecast one by one
SALES_DAYS = 730
SALES_HORIZON = 14
PRODUCTS = 10_000
MONTHS = 60
YEARLY_SERIES = 100


def draw_load(rng, days):
    """It bends with the temperature, falls on days off, and has noise that lingers. The last week has a holiday."""
    times = pd.date_range("2022-01-01", periods=24 * days + WEEK, freq="h")
    steps = np.arange(len(times))
    hours = times.hour.to_numpy()
    weather = lfilter([0.4], [1, -0.99], rng.normal(size=len(times)))
    heat = 12 - 10 * np.cos(2 * np.pi * steps / 8766) - 4 * np.cos(2 * np.pi * (hours - 3) / 24) + weather
    holidays = rng.random(days + 7) < 0.03
    holidays[days + rng.integers(7)] = True
    holiday = holidays[steps // 24]
    daytime = np.exp(-np.square((hours - 13) / 5))
    work = daytime * np.where(holiday | (times.dayofweek >= 5), 80, 250)
    noise = lfilter([1], [1, -0.8], rng.normal(0, 8, len(times)))
    load = 500 + work - 40 * holiday + 0.9 * (heat - 16) ** 2 * (1 + 0.3 * daytime) + noise
    return pd.DataFrame({"time": times, "heat": heat, "holiday": holiday.astype(int), "load": load})


def load(rng):
    from catboost import CatBoostRegressor

    results = []
    for days in LOAD_DAYS:
        table = draw_load(rng, days)
        past, future = table[:-WEEK], table[-WEEK:]
        result = bpnn.forecast(past, "load", WEEK, future=future.drop(columns="load"))
        misses = {"forecast": abs(result.values - future.load)}
        X = table[["heat", "holiday"]].assign(hour=table.time.dt.hour, day=table.time.dt.dayofweek)
        peers = bpnn.BPRegressor(random_state=0), CatBoostRegressor(verbose=0, allow_writing_files=False)
        for peer in peers:
            misses[type(peer).__name__] = abs(peer.fit(X[:-WEEK], past.load).predict(X[-WEEK:]) - future.load)
        covered = future.load.between(result.low, result.high)
        results.append(pd.DataFrame(misses).assign(covered=covered, holiday=future.holiday))
    print(pd.concat(results).pivot_table(index="holiday", margins=True).round(2))


def draw_sales(rng):
    """Counts with a week, a year and a yearly rush in common, and a level and a week of each shop's own."""
    days = np.arange(SALES_DAYS + SALES_HORIZON)
    week = rng.normal(0, 0.2, 7) + rng.normal(0, 0.07, (SHOPS, 7))
    year = 0.3 * np.sin(2 * np.pi * days / 365.25) * rng.uniform(0.5, 1.5, (SHOPS, 1))
    rush = 0.5 * np.exp(-np.square((days % 365 - rng.integers(365)) / 3))
    level = rng.normal(3, 1, (SHOPS, 1)) + rng.normal(0, 0.01, (SHOPS, len(days))).cumsum(axis=1)
    return rng.poisson(np.exp(level + week[:, days % 7] + year + rush + rng.normal(0, 0.1, level.shape)))


def shops(rng):
    past, truth = np.split(draw_sales(rng), [SALES_DAYS], axis=1)
    dates = pd.date_range("2022-01-01", periods=SALES_DAYS)
    table = pd.DataFrame({"shop": np.repeat(range(SHOPS), SALES_DAYS), "date": np.tile(dates, SHOPS)})
    start = time.perf_counter()
    result = bpnn.forecast(table.assign(sales=past.ravel()), horizon=SALES_HORIZON)
    print(f"{SHOPS:,} series took {time.perf_counter() - start:.0f} s")
    print(f"90% intervals cover {np.mean((result.low <= truth.ravel()) & (truth.ravel() <= result.high)):.0%}")
    some = slice(SHOPS_ALONE)
    alone = [bpnn.forecast({"date": dates, "sales": sales}, horizon=SALES_HORIZON).values for sales in past[some]]
    for name, values in {"together": result.values.reshape(truth.shape)[some], "alone": alone}.items():
        error = np.mean(abs(values - truth[some]).mean(axis=1) / past[some].mean(axis=1))
        print(f"{name}: the MAE is {error:.3f} of a shop's mean")


def draw_months(rng, count):
    """Each product has a level that wanders, a growth and a season of its own. The last year is the test."""
    months = np.arange(MONTHS + 12)
    season = rng.uniform(0, 0.3, (count, 1)) * np.sin(np.pi / 6 * months + rng.uniform(0, 2 * np.pi, (count, 1)))
    changes = rng.normal(rng.normal(0, 0.005, (count, 1)), 0.02, season.shape)
    return np.exp(rng.normal(5, 1, (count, 1)) + changes.cumsum(axis=1) + season + rng.normal(0, 0.05, season.shape))


def monthly(rng):
    past, truth = np.split(draw_months(rng, PRODUCTS), [MONTHS], axis=1)
    dates = pd.date_range("2020-01-01", periods=MONTHS, freq="MS")
    table = pd.DataFrame({"product": np.repeat(range(PRODUCTS), MONTHS), "month": np.tile(dates, PRODUCTS)})
    start = time.perf_counter()
    cpu_start = time.process_time()
    result = bpnn.forecast(table.assign(sales=past.ravel()))
    cpu_seconds = time.process_time() - cpu_start
    print(f"{PRODUCTS:,} series took {time.perf_counter() - start:.0f} s, and {cpu_seconds:.0f} s of CPU")
    print(f"The MAPE is {np.mean(abs(result.values / truth.ravel() - 1)):.1%}")
    print(f"90% intervals cover {np.mean((result.low <= truth.ravel()) & (truth.ravel() <= result.high)):.0%}")


def yearly(rng):
    """Six years ahead of 12 to 40, by how far the slope wanders in a year. The level wanders by 2."""
    for wandering in (0, 0.5):
        covered = []
        for years in rng.integers(12, 41, YEARLY_SERIES):
            slope = 2 + rng.normal(0, wandering, years + 6).cumsum()
            past, truth = np.split(200 + rng.normal(slope, 2).cumsum(), [years])
            result = bpnn.forecast({"year": 1980 + np.arange(years), "y": past}, horizon=6)
            covered.append((result.low <= truth) & (truth <= result.high))
        print(f"With a slope that wanders by {wandering}, 90% intervals cover {np.mean(covered):.0%}")


if __name__ == "__main__":
    part, *seed = sys.argv[1:]
    {"load": load, "shops": shops, "monthly": monthly, "yearly": yearly}[part](np.random.default_rng(int(*seed)))
