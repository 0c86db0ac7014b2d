"""A reader's job: follow the printed equation with the printed numbers, on however many pages."""

import re

import numpy as np
from scipy.special import expit, softmax

FUNCTIONS = {
    "tanh": np.tanh,
    "exp": np.exp,
    "sin": np.sin,
    "log": np.log,
    "logistic": expit,
    "square": np.square,
    "relu": lambda v: np.maximum(v, 0),
    "silu": lambda v: v * expit(v),
    "softmax": lambda v: softmax(v, axis=1),
    "angle": np.arctan2,
    "clip": lambda v, low, high: np.minimum(np.maximum(v, low), high),
    "squash": lambda v, k: v / np.sqrt(1 + k * v**2),
    "join": lambda *parts: np.hstack(parts),
}
UNESCAPED = {r"\textbackslash{}": "\\", r"\textasciitilde{}": "~", r"\textasciicircum{}": "^", "$<$": "<", "$>$": ">"}
UNESCAPED |= {"$|$": "|", "{[}": "[", "{]}": "]", "{*}": "*", **{"\\" + letter: letter for letter in "&%$#_{}"}}


def follow(document, inputs):
    """`inputs` are the columns by name: numbers with NaN for a gap, or each label's row in its table."""
    inputs = {re.sub("[\r\n]", " ", name): values for name, values in inputs.items()}
    _, model, *sections = document.split(r"\subsection*{")
    known = dict(FUNCTIONS)
    if leak := re.search(r"\\max\(v, ([\d.]+) v\)", model):
        known["leakyrelu"] = lambda v: np.maximum(v, float(leak[1]) * v)
    for section in sections:
        known |= _constants(section, inputs)
    body = re.search(r"begin\{align\*\}\n(.*)\n\\end\{align", model, re.DOTALL)[1].replace("\\\\\n&\\quad", "")
    result, *definitions = body.split("\\\\\n")
    for line in [*definitions, result]:
        name, right_side = map(_as_python, line.split("&="))
        known[name.strip()] = eval(right_side, known)
    return known["y"]


def _as_python(maths):
    text = re.sub(r"_\{(\d+)\}", r"\1", maths)
    text = re.sub(r"\\operatorname\{(\w+)\}", r"\1", text)
    for old, new in {r"\odot": "*", r"\,": "*", " W": " @ W", "[": "join(", "]": ")", "\\": ""}.items():
        text = text.replace(old, new)
    return text


def _constants(section, inputs):
    heading = section.splitlines()[0]
    symbols = [letter + number for letter, number in re.findall(r"\$(\w)_\{(\d+)\}\$", heading.split(": ")[0])]
    pieces = [piece.split("\n\\hline")[0].strip("\n").split("\n") for piece in section.split(r"\endhead")[1:]]
    cells = [[row.removesuffix(r"\\").split(" & ") for row in piece] for piece in pieces]
    names = [_plain(row[0]) for row in cells[0]]
    table = np.hstack([[row[1:] for row in piece] for piece in cells]).astype(float)
    match symbols[0][0]:
        case "x":
            given = np.column_stack([inputs[name] for name in names])
            values = [np.where(np.isnan(given), table[:, 2], given), table[:, 0], table[:, 1]]
        case "g":
            values = [np.isnan(np.column_stack([inputs[name] for name in names]))]
        case "t":
            values = [table[inputs[_plain(heading.split("the row for ")[1][:-1])].astype(int)]]
        case "W":
            values = [table[:-1], table[-1]]
        case _:
            values = table.T
    return dict(zip(symbols, values, strict=True))


def _plain(text):
    return re.sub("|".join(map(re.escape, UNESCAPED)), lambda found: UNESCAPED[found[0]], text)
