"""The lengths of a series' seasons, the pattern that repeats in them, and a step's place in them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.studies.forecast.past import TINY

FEWEST_CYCLES = 2.5  # for a cycle of the calendar to be modelled: two to learn from, and a half to back-test on
MOST_SEASONS = 2
SEARCHED_STEPS = 5000  # the latest; the autocorrelation costs their square
BEYOND_CHANCE = 2.5  # standard errors of an autocorrelation: one chance in a hundred
LEAST_RISE = 0.2  # of a peak, over the lowest point before it
NEARLY_STRONGEST = 0.9  # a season's multiples peak about as high as it does, so the first of those is taken
CYCLES_FOR_A_SECOND = 21  # to show a longer season: three weeks of hours

ONE_BAND = 24  # steps; a longer season is shrunk octave by octave, which gains 0.4% on the competition series

YEARS_TO_LEARN = 1.2  # a shorter past would take its trend and its accidents for the time of year
FEWEST_STEPS_A_YEAR = 25  # a coarser year is a season like any other


def find_seasons(y: Array, calendar: list[int]) -> tuple[int, ...]:
    """The calendar's cycles that the series repeats. Or else a period of its steps, and then one of its cycles."""
    repeated = [season for season in calendar if FEWEST_CYCLES * season <= len(y)]
    if repeated:
        return tuple(repeated[:MOST_SEASONS])
    recent = y[-SEARCHED_STEPS:]
    season = _strongest_period(recent)
    if not season:
        return ()
    cycles = recent[len(recent) % season :].reshape(-1, season).mean(axis=1)
    longer = _strongest_period(cycles) if len(cycles) >= CYCLES_FOR_A_SECOND else 0
    return (season, season * longer) if longer else (season,)


def _strongest_period(y: Array) -> int:
    rises = _peaks(_autocorrelation(y), lowest=BEYOND_CHANCE / np.sqrt(len(y)))
    enough = max(LEAST_RISE, NEARLY_STRONGEST * max(rises.values(), default=0))
    return next((lag for lag, rise in rises.items() if rise > enough), 0)


def _autocorrelation(y: Array) -> Array:
    """Of what a parabola leaves of y, for each lag that fits three times, and one more."""
    steps = np.arange(len(y))
    rest = y - np.polyval(np.polyfit(steps, y, 2), steps)
    from_lag_zero = np.correlate(rest, rest, "full")[len(y) - 1 :]
    return from_lag_zero[: len(y) // 3 + 2] / max(rest @ rest, TINY)


def _peaks(correlations: Array, lowest: float) -> dict[int, float]:
    """The lag of each peak, and how far it rises over the lowest point before it."""
    rises = {}
    for lag in range(2, len(correlations) - 1):
        is_peak = correlations[lag - 1] < correlations[lag] >= correlations[lag + 1]
        if is_peak and correlations[lag] > lowest:
            rises[lag] = correlations[lag] - correlations[1:lag].min()
    return rises


def seasonal_pattern(y: Array, seasons: tuple[int, ...], length: int) -> Array:
    """What the seasons add to (series, steps) values, for `length` steps. One that they hold only once adds nothing."""
    pattern = np.zeros((len(y), length))
    known = y.shape[1]
    for season in seasons:
        if 2 * season <= known:
            pattern += _cycle(y - pattern[:, :known], season)[:, np.arange(length) % season]
    return pattern


def _cycle(y: Array, season: int) -> Array:
    """(series, season): each phase's excess over the centred moving average."""
    window = np.full(season, 1 / season)
    if season % 2 == 0:  # an even window has no middle step, so two are averaged
        window = np.convolve(window, [0.5, 0.5])
    margin = len(window) // 2
    steps = np.arange(margin, y.shape[1] - margin)
    excess = y[:, steps] - np.array([np.convolve(series, window, "valid") for series in y])
    means = _by_cycle(excess, season).sum(axis=1) / np.bincount((steps - margin) % season)
    cycle = np.roll(means, margin, axis=1)
    cycle -= cycle.mean(axis=1, keepdims=True)
    cycles = len(steps) / season
    if cycles < 1.5:  # too few to compare, so noise is what changes from step to step
        noise = np.diff(excess).var(axis=1, keepdims=True) / 2 * (season > ONE_BAND)
        return _shrunk(cycle, np.repeat(noise, season // 2 + 1, axis=1))
    residuals = _by_cycle(excess - cycle[:, steps % season], season)
    scatter = np.sum(abs(np.fft.rfft(residuals, norm="ortho")) ** 2, axis=1) / (cycles - 1)
    return _shrunk(cycle, scatter / cycles)


def _by_cycle(values: Array, season: int) -> Array:
    """(series, cycles, season). Zeros fill the last cycle."""
    padded = np.pad(values, ((0, 0), (0, -values.shape[1] % season)))
    return padded.reshape(len(values), -1, season)


def _shrunk(cycle: Array, noise: Array) -> Array:
    """Each band of its harmonics keeps the share of its power that is not noise (James and Stein 1961)."""
    season = cycle.shape[1]
    harmonics = np.fft.rfft(cycle, norm="ortho")
    count = harmonics.shape[1]
    octaves: Array = 2 ** np.arange(1, count.bit_length() - 1) - 1 if season > ONE_BAND else np.arange(0)
    for band in np.split(np.arange(1, count), octaves):
        power = np.sum(abs(harmonics[:, band]) ** 2, axis=1, keepdims=True)
        signal = np.maximum(0, power - noise[:, band].sum(axis=1, keepdims=True))
        harmonics[:, band] *= signal / (power + TINY)
    return np.fft.irfft(harmonics, season, norm="ortho")


def shows_the_year(steps: int, year: float) -> bool:
    return year >= FEWEST_STEPS_A_YEAR and steps >= YEARS_TO_LEARN * year


def waves(steps: Array, period: float, harmonics: int) -> list[Array]:
    """A sine and a cosine for each harmonic that the period is long enough to hold."""
    angles = [2 * np.pi * harmonic / period * steps for harmonic in range(1, min(harmonics, int(period // 2)) + 1)]
    return [wave(angle) for angle in angles for wave in (np.sin, np.cos)]


class Phases(NamedTuple):
    places: Array
    places_in_all: int


def phases(steps: Array, seasons: tuple[int, ...]) -> list[Phases]:
    """The place in each season. One that holds a shorter season counts in those, as a week counts days."""
    result = []
    for shorter, season in pairwise((1, *seasons)):
        unit = shorter if season % shorter == 0 else 1
        result.append(Phases(steps % season // unit, season // unit))
    return result
