"""One MATLAB function, which also runs in Octave.

The file is all ASCII, because before R2020a MATLAB reads it in the computer's own encoding.
"""

import re
from collections.abc import Iterable

import numpy as np

from bpnn.arrays import Array
from bpnn.engine.kernels.activations import LEAK
from bpnn.errors import BpnnError
from bpnn.export.source_code import MATLAB_NAME, Constants, Keep, plain_name
from bpnn.export.steps import (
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
from bpnn.messages import Message

Constant = Array | list[str]

FUNCTIONS = {
    "logistic": "1 ./ (1 + exp(-{0}))",
    "tanh": "tanh({0})",
    "relu": "max({0}, 0)",
    "leaky_relu": f"max({{0}}, {LEAK} * {{0}})",
    "silu": "{0} ./ (1 + exp(-{0}))",
    "softmax": "exp({0} - max({0}, [], 2)) ./ sum(exp({0} - max({0}, [], 2)), 2)",
    "square": "{0} .^ 2",
    "exp": "exp({0})",
    "sin": "sin({0})",
    "log": "log({0})",
}
# Beyond those in FILE and FUNCTIONS.
ALSO_CALLED = ("atan2", "false", "min", "NaN", "nargin", "nargout", "reshape", "sqrt", "zeros")
# MATLAB's and Octave's.
KEYWORDS = re.compile(
    r"break|case|catch|classdef|continue|do|else|elseif|end|for|function|global|if|otherwise|parfor|persistent|return"
    r"|spmd|switch|try|until|while|end(for|function|if|switch|while)"
)
FILE = """function [prediction, y, unknown] = {name}(numbers, labels)
% A model exported by bpnn. Each row is a sample, in raw units. The file must keep this function's name.
%   numbers: a matrix. A gap is NaN; a date is days since 1970, which is datenum(date) - 719529;
%            a time is hours since midnight.
%            Columns: {numbers}
%   labels:  a cell array of text, needed only if there are such columns. A gap is ''.
%            Columns: {texts}
%   prediction: {targets}
%   y: {y}
%   unknown: true for each label that matches nothing, whatever its case and spacing. It is predicted as a gap is.
%            Unless you ask for this output, such a label gives a warning.
% With no arguments, it returns the names of the columns.
p = constants();
if nargin == 0
  prediction = p.names;
  return
end
if size(numbers, 2) ~= {count}
  error('numbers needs {count} columns, with one sample in each row.');
end
numbers = double(numbers);
numbers(isinf(numbers)) = NaN;
{body}
if nargout < 3 && any(unknown(:))
  warning('bpnn:unknownLabel', '%d unknown label(s) counted as gaps. The third output shows which.', nnz(unknown));
end
end

function x = take(x, fill)
fills = repmat(fill, size(x, 1), 1);
x(isnan(x)) = fills(isnan(x));
end

function [rows, unknown] = look_up(cells, spellings, places, gap)
cells = cellstr(cells);
spaced = strtrim(regexprep(cells, '\\s+', ' '));
rows = repmat(gap, numel(cells), 1);
unknown = true(numel(cells), 1);
for attempt = {{cells, spaced, lower(spaced)}}
  [found, index] = ismember(attempt{{1}}, spellings);
  rows(found & unknown) = places(index(found & unknown));
  unknown = unknown & ~found;
end
end

function text = utf8(bytes)
text = native2unicode(uint8(bytes), 'UTF-8');
end

function p = constants()
p = struct();
p.names.numbers = {number_names};
p.names.labels = {text_names};
p.names.targets = {target_names};
{constants}
end
"""


def write(program: Program) -> str:
    """The source of a function with the name of the program's file."""
    check_callable(program.stem, FILE + " ".join(FUNCTIONS.values()))
    constants = Constants[Constant](lambda role, number: f"p.{role}{number}")
    statements = [*_blank_gap_codes(program), *_read_labels(program, constants.keep)]
    statements += [f"{step.out} = {_expression(step, constants.keep)};" for step in program.steps]
    statements += _decision(program, constants.keep)
    return FILE.format(
        name=program.stem,
        numbers=in_comment(column.name for column in program.numbers),
        texts=in_comment(column.name for column in program.texts),
        targets=in_comment(program.targets),
        y=_meaning_of_y(program),
        number_names=literal([column.name for column in program.numbers]),
        text_names=literal([column.name for column in program.texts]),
        target_names=literal(list(program.targets)),
        count=len(program.numbers),
        body="\n".join(statements),
        constants="\n".join(f"{name} = {literal(value)};" for name, value in constants.by_name.items()),
    )


def check_callable(name: str, source: str) -> None:
    """MATLAB calls a function by its file's name, which would also hide any function that the file itself calls."""
    if not MATLAB_NAME.fullmatch(name):
        raise BpnnError(Message("export.not_a_matlab_name", name=name, better=plain_name(name)))
    called = re.findall(r"(\w+)\(", source)
    if KEYWORDS.fullmatch(name) or name in (*called, *ALSO_CALLED):
        raise BpnnError(Message("export.reserved_in_matlab", name=name, better=plain_name(name)))


def _meaning_of_y(program: Program) -> str:
    if program.classes:
        return f"the probabilities of {in_comment(program.classes)}"
    return "their probabilities" if program.is_multilabel else "the same"


def _blank_gap_codes(program: Program) -> list[str]:
    return [
        f"numbers(numbers(:, {place}) == {code!r}, {place}) = NaN;"
        for place, column in enumerate(program.numbers, 1)
        for code in column.gap_codes
    ]


def _read_labels(program: Program, keep: Keep[Constant]) -> list[str]:
    """The statements that set `rows` and `unknown`, each with a column for each text input."""
    if not program.texts:
        return ["unknown = false(size(numbers, 1), 0);"]
    lines = ["rows = zeros(size(labels));", "unknown = false(size(labels));"]
    for place, text in enumerate(program.texts, 1):
        spellings = keep("spellings", list(text.rows))
        rows = keep("rows", np.array(list(text.rows.values())) + 1)
        call = f"look_up(labels(:, {place}), {spellings}, {rows}, {text.gap_row + 1})"
        lines.append(f"[rows(:, {place}), unknown(:, {place})] = {call};")
    return lines


def _expression(step: Step, keep: Keep[Constant]) -> str:
    """MATLAB counts from 1, so every place gains one."""
    match step:
        case Take(_, numbers, fill, center, scale):
            x = f"take(numbers(:, {keep('columns', numbers + 1)}), {keep('fill', fill)})"
            return f"({x} - {keep('center', center)}) .* {keep('scale', scale)}"
        case Gaps(_, numbers):
            return f"double(isnan(numbers(:, {keep('columns', numbers + 1)})))"
        case TableLookup(_, text, table):
            return f"{keep('table', table)}(rows(:, {text + 1}), :)"
        case Clip(_, source, low, high):
            return f"min(max({source}, {keep('low', low)}), {keep('high', high)})"
        case Squash(_, source, softness):
            return f"{source} ./ sqrt(1 + {keep('softness', softness)} .* {source} .^ 2)"
        case Rescale(_, source, scale, shift):
            return f"{source} .* {keep('scale', scale)} + {keep('shift', shift)}"
        case Affine(_, source, weights, biases):
            return f"{source} * {keep('weights', weights)} + {keep('biases', biases)}"
        case Apply(_, source, function):
            return FUNCTIONS[function].format(source)
        case Angle(_, sources):
            return f"atan2({', '.join(sources)})"
        case Join(_, sources):
            return f"[{', '.join(sources)}]"
        case Mix(_, sources, shares):
            return " + ".join(f"{share!r} * {source}" for source, share in zip(sources, shares, strict=True))


def _decision(program: Program, keep: Keep[Constant]) -> list[str]:
    """The statements that make the prediction from y."""
    if program.is_multilabel:
        return ["prediction = double(y > 0.5);"]
    if not program.classes:
        return ["prediction = y;"]
    if isinstance(program.classes[0], str):
        classes = keep("classes", program.classes)
    else:
        classes = keep("classes", np.array(program.classes, float))
    choosing = ["[~, best] = max(y, [], 2);"]
    if flag := program.flag:
        choosing = [
            f"best = repmat({flag.negative + 1}, size(y, 1), 1);",
            f"best(y(:, {flag.positive + 1}) >= {flag.threshold!r}) = {flag.positive + 1};",
        ]
    return [*choosing, f"prediction = reshape({classes}(best), [], 1);"]


def in_comment(names: Iterable[object]) -> str:
    """`ascii` also keeps a name with a line break on its comment's line."""
    return ", ".join(map(ascii, names)) or "none"


def literal(value: Constant) -> str:
    """Text as a cell array, and numbers as a matrix."""
    if isinstance(value, list):
        return "{" + ", ".join(map(_string, value)) + "}"
    rows = [" ".join(map(str, row)) for row in np.atleast_2d(value)]
    return "[" + "\n  ".join(rows) + "]"


def _string(text: str) -> str:
    """MATLAB's quotes have no escapes, so text with anything but printable ASCII is given by its bytes."""
    if text.isascii() and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return f"utf8([{' '.join(map(str, text.encode()))}])"
