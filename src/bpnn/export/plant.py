"""A dynamic model as a step function with its state, in Python, MATLAB and C. Each walks the same few tables.

The state is each signal's past, newest first and end to end: the inputs', and then the outputs' of each member. A step
moves it all along by one, and overwrites each signal's newest value.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.export import FORMATS, to_c, to_matlab, to_python
from bpnn.export.source_code import identifier, wrapped
from bpnn.messages import Message
from bpnn.predictor.plant import Plant

ABOUT = """Call {step} once for each sample, with the inputs in raw units and the same state. It gives the outputs.
Pass measured outputs while you have them, and {gap} where you have none: the model then runs on its own.
An input of {gap} keeps its last value. The first call takes the plant to have stood still until then."""

PYTHON = '''"""A model exported by bpnn: a dynamic system. It needs only NumPy.

{about}
"""

import numpy as np

INPUTS = {input_names}
TARGETS = {target_names}


def new_state():
    return np.full({cells}, np.nan)


def step(state, inputs, measured=np.nan):
    """Changes `state`."""
    given = np.concatenate([np.ravel(inputs), np.broadcast_to(measured, {outputs})])
    now = (given - CENTER) / SCALE
    if np.isnan(state[0]):
        state[:] = np.nan_to_num(now)[np.repeat(SIGNALS, np.diff(NEWEST))]
    state[1:] = state[:-1].copy()
    state[NEWEST[:{inputs}]] = np.where(np.isnan(now[:{inputs}]), state[NEWEST[:{inputs}] + 1], now[:{inputs}])
    total, tap, weights = 0, 0, WEIGHTS
    for member, (taps, units) in enumerate(zip(TAPS, UNITS, strict=True)):
        z = np.array([*(state[FIRST[k] : LAST[k] + 1].mean() for k in range(tap, tap + taps)), 1])
        hidden, output, weights = np.split(weights, np.cumsum([units * len(z), {outputs} * (units + len(z))]))
        fed = np.concatenate([np.tanh(hidden.reshape(units, len(z)) @ z), z])
        y = np.clip(output.reshape({outputs}, -1) @ fed, LOW, HIGH)
        own = NEWEST[{inputs} + member * {outputs} :][:{outputs}]
        state[own] = np.where(np.isnan(now[{inputs}:]), y, now[{inputs}:])
        total, tap = total + SHARES[member] * y, tap + taps
    return total * SCALE[{inputs}:] + CENTER[{inputs}:]


def simulate(inputs, start=()):
    """(rows, targets), from (rows, inputs) and the measured outputs of the first rows."""
    state = new_state()
    rows = np.reshape(inputs, (-1, {inputs}))
    return np.array([step(state, row, start[t] if t < len(start) else np.nan) for t, row in enumerate(rows)])


{constants}
'''

MATLAB = """function [y, state] = {name}(state, inputs, measured)
% A model exported by bpnn: a dynamic system. The first state is [].
% {about}
%   inputs: {input_names}
%   y, measured: {target_names}
persistent p
if isempty(p)
{constants}
end
if nargin < 3
  measured = NaN(1, {outputs});
end
latest = ([inputs(:); measured(:)]' - p.center) ./ p.scale;
if isempty(state)
  first = latest;
  first(isnan(first)) = 0;
  state = first(repelem(p.signals, diff(p.newest)) + 1);
end
state(2:end) = state(1:end - 1);
state = remember(state, p.newest(1:{inputs}) + 1, latest(1:{inputs}), state(p.newest(1:{inputs}) + 2));
y = 0;
tap = 0;
used = 0;
for member = 1:{members}
  width = p.taps(member) + 1;
  units = p.units(member);
  z = ones(1, width);
  for k = 1:width - 1
    z(k) = mean(state(p.first(tap + k) + 1:p.last(tap + k) + 1));
  end
  hidden = reshape(p.weights(used + (1:width * units)), width, units);
  output = reshape(p.weights(used + numel(hidden) + (1:(units + width) * {outputs})), units + width, {outputs});
  own = min(max([tanh(z * hidden), z] * output, p.low), p.high);
  places = p.newest({inputs} + (member - 1) * {outputs} + (1:{outputs})) + 1;
  state = remember(state, places, latest({inputs} + 1:end), own);
  y = y + p.shares(member) * own;
  tap = tap + width - 1;
  used = used + numel(hidden) + numel(output);
end
y = y .* p.scale({inputs} + 1:end) + p.center({inputs} + 1:end);
end

function state = remember(state, places, values, otherwise_these)
values(isnan(values)) = otherwise_these(isnan(values));
state(places) = values;
end
"""

C = """/* A model exported by bpnn: a dynamic system. It allocates nothing, and its state starts as all zeros.
 *
 * {about}
 * `measured` may be a null pointer. The inputs and outputs are in the order of {name}_inputs and {name}_outputs.
 *
 * Compile with -DBPNN_SINGLE for single precision throughout. The state then takes {bytes} bytes.
 */
#include <math.h>

#ifdef BPNN_SINGLE
typedef float {name}_real;
#define TANH tanhf
#else
typedef double {name}_real;
#define TANH tanh
#endif
#define REAL {name}_real

typedef struct {{
    int has_begun;
    REAL past[{cells}];
}} {name}_state;

void {name}_step({name}_state *state, const REAL *inputs, const REAL *measured, REAL *y);

{input_names}
{target_names}
{constants}
/* Of the values from the first on, and then a 1. It moves `weight` past them. */
static REAL net_input(const REAL **weight, const REAL *values, int count)
{{
    REAL net = 0;
    for (int k = 0; k < count; k++) net += *(*weight)++ * values[k];
    return net + *(*weight)++;
}}

void {name}_step({name}_state *state, const REAL *inputs, const REAL *measured, REAL *y)
{{
    REAL now[{inputs} + {outputs}], fed[{widest}], *past = state->past;
    const REAL *weight = weights;
    for (int i = 0; i < {inputs} + {outputs}; i++) {{
        REAL given = i < {inputs} ? inputs[i] : measured ? measured[i - {inputs}] : (REAL)NAN;
        now[i] = (given - center[i]) / scale[i];
    }}
    for (int s = 0; !state->has_begun && s < {inputs} + {members} * {outputs}; s++)
        for (long k = newest[s]; k < newest[s + 1]; k++) past[k] = isnan(now[signals[s]]) ? 0 : now[signals[s]];
    state->has_begun = 1;
    for (long k = {cells} - 1; k > 0; k--) past[k] = past[k - 1];
    for (int i = 0; i < {inputs}; i++) past[newest[i]] = isnan(now[i]) ? past[newest[i] + 1] : now[i];
    for (int o = 0; o < {outputs}; o++) y[o] = center[{inputs} + o];
    for (int member = 0, tap = 0; member < {members}; member++) {{
        REAL *z = fed + units[member];
        for (int i = 0; i < taps[member]; i++, tap++) {{
            z[i] = 0;
            for (long k = first[tap]; k <= last[tap]; k++) z[i] += past[k];
            z[i] /= (REAL)(last[tap] - first[tap] + 1);
        }}
        for (int j = 0; j < units[member]; j++) fed[j] = TANH(net_input(&weight, z, taps[member]));
        for (int o = 0; o < {outputs}; o++) {{
            REAL own = net_input(&weight, fed, units[member] + taps[member]);
            own = own < low[o] ? low[o] : own > high[o] ? high[o] : own;
            past[newest[{inputs} + member * {outputs} + o]] = isnan(now[{inputs} + o]) ? own : now[{inputs} + o];
            y[o] += shares[member] * own * scale[{inputs} + o];
        }}
    }}
}}

#undef REAL
#undef TANH
"""


class _Tables(NamedTuple):
    signals: Array  # for each stretch of the state, the input or the output whose past it holds
    newest: Array  # where each stretch begins, and then where the last ends
    taps: Array  # how many each member has
    units: Array
    first: Array  # each tap's window in the state
    last: Array
    weights: Array  # member by member, and unit by unit
    shares: Array
    center: Array
    scale: Array
    low: Array
    high: Array


def _tables(plant: Plant) -> _Tables:
    inputs, outputs, members = len(plant.schema.columns), len(plant.targets), plant.members
    signals = np.concatenate([np.arange(inputs), inputs + np.tile(np.arange(outputs), len(members))])
    stretches, first, last = np.vstack([member.taps for member in members]).T
    owners = np.repeat(np.arange(len(members)), [len(member.taps) for member in members])
    stretches = stretches + (stretches >= inputs) * owners * outputs
    longest = np.ones(len(signals), int)
    np.maximum.at(longest, stretches, last)
    newest = np.append(0, np.cumsum(longest + 1))
    return _Tables(
        signals=signals,
        newest=newest,
        taps=np.bincount(owners),
        units=np.array([member.net.units for member in members]),
        first=newest[stretches] + first,
        last=newest[stretches] + last,
        weights=np.concatenate([part.T.ravel() for one in members for part in (one.net.hidden, one.net.output)]),
        shares=np.array([member.share for member in members]),
        center=plant.center,
        scale=plant.scale,
        low=plant.limits[0],
        high=plant.limits[1],
    )


def _python(plant: Plant, tables: _Tables, stem: str, **sizes: int) -> str:
    return PYTHON.format(
        about=ABOUT.format(step="`step`", gap="NaN"),
        input_names=repr(plant.schema.names),
        target_names=repr(plant.targets),
        constants="\n".join(f"{role.upper()} = {to_python.literal(value)}" for role, value in tables._asdict().items()),
        **sizes,
    )


def _matlab(plant: Plant, tables: _Tables, stem: str, **sizes: int) -> str:
    to_matlab.check_callable(stem, MATLAB)
    return MATLAB.format(
        name=stem,
        about=ABOUT.format(step="it", gap="NaN").replace("\n", "\n% "),
        input_names=to_matlab.in_comment(plant.schema.names),
        target_names=to_matlab.in_comment(plant.targets),
        constants="\n".join(f"  p.{role} = {to_matlab.literal(value)};" for role, value in tables._asdict().items()),
        **sizes,
    )


def _c(plant: Plant, tables: _Tables, stem: str, **sizes: int) -> str:
    def definition(role: str, value: Array) -> str:
        kind = "REAL" if value.dtype.kind == "f" else "short" if value.max() < 2**15 else "long"
        return f"static const {kind} {role}[{value.size}] = {{\n    {wrapped(map(str, value), to_c.INDENT)}\n}};\n"

    name = identifier(stem)
    return C.format(
        name=name,
        about=ABOUT.format(step=f"{name}_step", gap="NAN").replace("\n", "\n * "),
        bytes=4 * (sizes["cells"] + 1),
        widest=(tables.units + tables.taps).max(),
        input_names=to_c.definition(f"{name}_inputs", plant.schema.names),
        target_names=to_c.definition(f"{name}_outputs", plant.targets),
        constants="\n".join(definition(*entry) for entry in tables._asdict().items()),
        **sizes,
    )


WRITERS: dict[str, Callable[..., str]] = {"python": _python, "matlab": _matlab, "c": _c}


def export_plant(plant: Plant, to: str, stem: str) -> bytes:
    name = FORMATS.resolve(to)
    if name not in WRITERS:
        raise BpnnError(Message("dynamic.no_such_export", format=name, others=list(WRITERS)))
    tables = _tables(plant)
    counts = {"inputs": len(plant.schema.columns), "outputs": len(plant.targets), "members": len(plant.members)}
    return WRITERS[name](plant, tables, stem, cells=int(tables.newest[-1]), **counts).encode()
