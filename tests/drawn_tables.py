"""Tables with a known truth, drawn from a seed, and the structure that bpnn finds in them."""

import os

import numpy as np
import polars as pl

from bpnn.data.tables.reading import as_table
from bpnn.fitting.request import Request

SEEDS = range(int(os.environ.get("SEEDS", "8")))  # for what needs no training
FIT_SEEDS = range(int(os.environ.get("FIT_SEEDS", "2")))


def table(values, **columns):
    """The last of the values is the target, y."""
    names = [f"x{index}" for index in range(values.shape[1] - 1)]
    return pl.DataFrame(columns | dict(zip([*names, "y"], values.T, strict=True)))


def structure_of(frame, target=None, **options):
    request = Request.of(target, **options)
    return request.pose(as_table(frame, request.hints)).structure


def rmse(model, frame, target="y"):
    return float(np.sqrt(np.mean(np.square(model.predict(frame) - frame[target].to_numpy()))))


def coverage(model, frame, target="y"):
    low, high = model.predict_interval(frame)
    return float(np.mean((low <= frame[target].to_numpy()) & (frame[target].to_numpy() <= high)))


def said(messages):
    return " ".join(map(str, messages))
