"""Exponential smoothing under many rules at once (Hyndman et al. 2008). Each step waits on the last."""

import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from bpnn.engine.kernels.compiling import Indices, OutReals, OutRows, Reals, array_of, kernel

# After a residual e, the level moves by α e, the slope by α β e, and that step of the season by (1 − α) γ e.
RULE = np.dtype([(name, "f8") for name in ("alpha", "beta", "gamma", "damping", "drift", "slope")] + [("period", "i8")])
Rules = Annotated[NDArray[Any], array_of(RULE)]


@kernel
def smooth(
    z: Reals,
    start: float,
    rules: Rules,
    shares: Reals,
    origins: Indices,
    season: OutReals,
    errors: OutReals,
    forecasts: OutRows,
) -> None:
    """Writes each rule's squared one-step error, and adds its share of a forecast from each of the rising `origins`.

    NaN in `z` is a gap. `start` is the level before its first step, and `season` is scratch for the longest period.
    """
    for index in range(rules.size):
        rule = rules[index]
        level, slope, phase, seen, error, done = start, rule.slope, 0, 1, 0.0, 0
        for k in range(rule.period):
            season[k] = 0
        for t in range(z.size + 1):
            if done < origins.size and origins[done] == t:
                reached, pace = level, slope
                for ahead in range(forecasts.shape[1]):
                    pace *= rule.damping
                    reached += pace + rule.drift
                    forecasts[done, ahead] += shares[index] * (reached + season[(phase + ahead) % rule.period])
                done += 1
            slope *= rule.damping
            level += slope + rule.drift
            if t < z.size and not math.isnan(z[t]):
                residual = z[t] - level - season[phase]
                error += residual * residual
                seen += 1
                level += max(rule.alpha, 1 / seen) * residual  # at first, a plain mean forgets the start sooner
                slope += rule.alpha * rule.beta * residual
                season[phase] += (1 - rule.alpha) * rule.gamma * residual
            phase = phase + 1 if phase + 1 < rule.period else 0
        errors[index] = error
