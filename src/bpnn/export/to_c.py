"""One C99 file, with no allocation and no header but math.h."""

from collections.abc import Mapping

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import label
from bpnn.engine.kernels.activations import LEAK
from bpnn.export.source_code import Constants, Keep, wrapped
from bpnn.export.steps import (
    UNKNOWN,
    Affine,
    Angle,
    Apply,
    Clip,
    Gaps,
    Join,
    Mix,
    Program,
    Rescale,
    Squash,
    Step,
    TableLookup,
    Take,
)

Constant = Array | list[str]

INDENT = "    "
FUNCTIONS = {
    "logistic": "0.5 + 0.5 * tanh({0} / 2)",
    "tanh": "tanh({0})",
    "relu": "{0} > 0 ? {0} : 0",
    "leaky_relu": f"{{0}} > 0 ? {{0}} : {LEAK} * {{0}}",
    "silu": "{0} * (0.5 + 0.5 * tanh({0} / 2))",
    "square": "{0} * {0}",
    "exp": "exp({0})",
    "sin": "sin({0})",
    "log": "log({0})",
}
# By how a call begins. Only those that are called are written, or a compiler would warn.
HELPERS = {
    "look_up(": f"""enum {{ EXACTLY, ANY_SPACING, ANY_CASE }};

static int is_space(char c)
{{
    return c == ' ' || (c >= '\\t' && c <= '\\r');
}}

static int matches(const char *label, const char *spelling, int leniency)
{{
    while (leniency >= ANY_SPACING && is_space(*label)) label++;
    while (*label) {{
        char c = *label++;
        if (leniency >= ANY_SPACING && is_space(c)) {{
            while (is_space(*label)) label++;
            if (!*label) break;
            c = ' ';
        }}
        if (leniency >= ANY_CASE && c >= 'A' && c <= 'Z') c = (char)(c - 'A' + 'a');
        if (c != *spelling++) return 0;
    }}
    return !*spelling;
}}

/* A label's row of its tables, or {UNKNOWN} if it is unknown. */
static int look_up(const char *label, const char *const *spellings, const int *rows, int count, int gap)
{{
    if (!label) return gap;
    for (int leniency = EXACTLY; leniency <= ANY_CASE; leniency++)
        for (int i = 0; i < count; i++)
            if (matches(label, spellings[i], leniency)) return rows[i];
    return {UNKNOWN};
}}
""",
    "largest(": """static int largest(const double *v, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++) best = v[i] > v[best] ? i : best;
    return best;
}
""",
    "softmax(": """static void softmax(double *v, int count, double top)
{
    double total = 0;
    for (int i = 0; i < count; i++) total += v[i] = exp(v[i] - top);
    for (int i = 0; i < count; i++) v[i] /= total;
}
""",
}
HEAD = """/* A model exported by bpnn.
 *
 * numbers: {numbers} raw values, in the order of {name}_numbers. A gap is NAN; a date is local days since 1970;
 *          a time is hours since midnight.
 * labels:  {labels} UTF-8 strings, in the order of {name}_labels. A gap is a null pointer.
 * y:       receives {width} {outputs}. See {name}_outputs.
 *
 * Labels match whatever their spacing and the case of A to Z. One that matches nothing is predicted as
 * a gap is. {name}_unknown_labels counts those: check that it returns 0.
 */
#include <math.h>

{signatures}
"""


def write(program: Program) -> str:
    """The source of `NAME_predict` and `NAME_unknown_labels`, and of arrays that name the inputs and outputs."""
    constants = Constants[Constant](lambda role, number: f"{role}_{number}")
    look_ups = _look_ups(program, constants.keep)
    returns = "int" if program.classes else "void"
    predict = f"{returns} {program.name}_predict(const double *numbers, const char *const *labels, double *y)"
    bodies = {
        predict: _predict(program, look_ups, constants.keep),
        f"int {program.name}_unknown_labels(const char *const *labels)": _count_unknown(look_ups),
    }
    head = HEAD.format(
        name=program.name,
        numbers=len(program.numbers),
        labels=len(program.texts),
        width=program.widths[-1],
        outputs=_outputs(program),
        signatures="\n".join(f"{signature};" for signature in bodies),
    )
    definitions = [f"static {definition(name, value)}" for name, value in constants.by_name.items()]
    functions = "\n".join(_function(signature, body) for signature, body in bodies.items())
    helpers = [code for call, code in HELPERS.items() if call in functions]
    return "\n".join([head, *_name_arrays(program), *definitions, *helpers, functions])


def _outputs(program: Program) -> str:
    if program.classes:
        return "probabilities; the predicted class's place is returned"
    return "probabilities" if program.is_multilabel else "prediction(s)"


def _function(signature: str, body: list[str]) -> str:
    statements = "".join(f"{INDENT}{line}\n" for line in body)
    return f"{signature}\n{{\n{statements}}}\n"


def _look_ups(program: Program, keep: Keep[Constant]) -> list[str]:
    """For each text input, the call that finds its label's row."""
    calls = []
    for place, text in enumerate(program.texts):
        spellings = keep("spellings", list(text.rows))
        rows = keep("rows", np.array(list(text.rows.values())))
        calls.append(f"look_up(labels[{place}], {spellings}, {rows}, {len(text.rows)}, {text.gap_row})")
    return calls


def _count_unknown(look_ups: list[str]) -> list[str]:
    counting = [f"count += {call} == {UNKNOWN};" for call in look_ups] or ["(void)labels;"]
    return ["int count = 0;", *counting, "return count;"]


def _predict(program: Program, look_ups: list[str], keep: Keep[Constant]) -> list[str]:
    lines = [*_read_numbers(program), *_read_labels(program, look_ups)]
    if vectors := _local_vectors(program):
        lines.append(f"double {', '.join(vectors)};")
    widths: dict[str, int] = {}
    for step, width in zip(program.steps, program.widths, strict=True):
        lines += _statements(step, width, widths, keep)
        widths[step.out] = width
    if flag := program.flag:
        lines.append(f"return y[{flag.positive}] >= {flag.threshold!r} ? {flag.positive} : {flag.negative};")
    elif program.classes:
        lines.append(f"return largest(y, {len(program.classes)});")
    return lines


def _read_numbers(program: Program) -> list[str]:
    """Into x, with NAN for every kind of gap."""
    count = len(program.numbers)
    if not count:
        return ["(void)numbers;"]
    lines = [f"double x[{count}];", _loop(count, "x[i] = isfinite(numbers[i]) ? numbers[i] : NAN")]
    for place, column in enumerate(program.numbers):
        lines += [f"if (x[{place}] == {code!r}) x[{place}] = NAN;" for code in column.gap_codes]
    return [*lines, "(void)x;"]  # the steps may use none of them


def _read_labels(program: Program, look_ups: list[str]) -> list[str]:
    """Into row, with a gap's row for an unknown label."""
    if not look_ups:
        return ["(void)labels;"]
    lines = [f"int row[{len(look_ups)}];"]
    for place, (text, call) in enumerate(zip(program.texts, look_ups, strict=True)):
        lines.append(f"row[{place}] = {call};")
        lines.append(f"if (row[{place}] == {UNKNOWN}) row[{place}] = {text.gap_row};")
    return lines


def _local_vectors(program: Program) -> list[str]:
    """Each is declared as wide as its widest use. The caller provides y."""
    widest: dict[str, int] = {}
    for step, width in zip(program.steps, program.widths, strict=True):
        widest[step.out] = max(width, widest.get(step.out, 0))
    return [f"{name}[{width}]" for name, width in widest.items() if name != "y"]


def _statements(step: Step, width: int, widths: Mapping[str, int], keep: Keep[Constant]) -> list[str]:
    """`width` is that of what the step writes, and `widths` are those of the vectors so far."""

    def set_each(value: str) -> list[str]:
        return [_loop(width, f"{step.out}[i] = {value}")]

    match step:
        case Take(_, numbers, fill, center, scale):
            x = f"x[{keep('columns', numbers)}[i]]"
            filled = f"(isnan({x}) ? {keep('fill', fill)}[i] : {x})"
            return set_each(f"({filled} - {keep('center', center)}[i]) * {keep('scale', scale)}[i]")
        case Gaps(_, numbers):
            return set_each(f"isnan(x[{keep('columns', numbers)}[i]]) ? 1 : 0")
        case TableLookup(_, text, table):
            return set_each(f"{keep('table', table)}[row[{text}] * {width} + i]")
        case Clip(_, source, low, high):
            return set_each(f"fmin(fmax({source}[i], {keep('low', low)}[i]), {keep('high', high)}[i])")
        case Squash(_, source, softness):
            return set_each(f"{source}[i] / sqrt(1 + {keep('softness', softness)}[i] * {source}[i] * {source}[i])")
        case Rescale(_, source, scale, shift):
            return set_each(f"{source}[i] * {keep('scale', scale)}[i] + {keep('shift', shift)}[i]")
        case Affine(out, source, weights, biases):
            term = f"{source}[k] * {keep('weights', weights)}[k * {width} + i]"
            return [
                *set_each(f"{keep('biases', biases)}[i]"),
                f"for (long k = 0; k < {len(weights)}; k++)",
                INDENT + _loop(width, f"{out}[i] += {term}"),
            ]
        case Apply(out, _, "softmax"):
            return [f"softmax({out}, {width}, {out}[largest({out}, {width})]);"]
        case Apply(_, source, function):
            return set_each(FUNCTIONS[function].format(f"{source}[i]"))
        case Angle(_, sources):
            sine, cosine = sources
            return set_each(f"atan2({sine}[i], {cosine}[i])")
        case Join():
            return _copies(step, widths)
        case Mix(_, sources, shares):
            terms = [f"{share!r} * {source}[i]" for source, share in zip(sources, shares, strict=True)]
            return set_each(" + ".join(terms))


def _loop(count: int, statement: str) -> str:
    return f"for (int i = 0; i < {count}; i++) {statement};"


def _copies(step: Join, widths: Mapping[str, int]) -> list[str]:
    lines = []
    offset = 0
    for source in step.sources:
        place = f"{offset} + i" if offset else "i"
        lines.append(_loop(widths[source], f"{step.out}[{place}] = {source}[i]"))
        offset += widths[source]
    return lines


def _name_arrays(program: Program) -> list[str]:
    names = {
        "numbers": [column.name for column in program.numbers],
        "labels": [column.name for column in program.texts],
        "outputs": [label(value) for value in program.classes] or program.targets,
    }
    return [definition(f"{program.name}_{part}", items) for part, items in names.items() if items]


def definition(name: str, value: Constant) -> str:
    """A flat array: strings one to a line, or numbers in their own precision."""
    if isinstance(value, list):
        items = f"\n{INDENT}".join(f"{_string(text)}," for text in value)
        return f"const char *const {name}[{len(value)}] = {{\n{INDENT}{items}\n}};\n"
    kind = {"float32": "float", "float64": "double"}.get(value.dtype.name, "int")
    suffix = "f" if kind == "float" else ""
    items = wrapped((f"{number!s}{suffix}" for number in value.ravel()), INDENT)
    return f"const {kind} {name}[{value.size}] = {{\n{INDENT}{items}\n}};\n"


def _string(text: str) -> str:
    """A literal in UTF-8."""
    return '"' + "".join(map(_character, text.encode())) + '"'


def _character(byte: int) -> str:
    """In octal, if it is not plain ASCII or could end the string or begin a trigraph."""
    letter = chr(byte)
    if letter.isascii() and letter.isprintable() and letter not in '"\\?':
        return letter
    return f"\\{byte:03o}"
