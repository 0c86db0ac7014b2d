"""The model as one equation and the tables of its constants, as a LaTeX document."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bpnn.arrays import Array
from bpnn.data.frame import label
from bpnn.engine.kernels.activations import LEAK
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
from bpnn.report import latex

# A constant gets the digits that it holds. With fewer, an offset of 1e9 or weights that cancel would spoil the result.
DIGITS = {"float32": 7, "float64": 15}
TABLE_WIDTH = 80  # characters of numbers that fit across a page
COLUMN_GAP = 2  # characters
LONGEST_TERM = 150  # characters of LaTeX; a longer term gets a name, so that every line fits the page
PARTS_A_LINE = 4  # of a joined vector
# The definition of each, unless LaTeX and its readers know it.
FUNCTIONS = {
    **dict.fromkeys(["tanh", "exp", "sin", "log"], ""),
    "logistic": r"\operatorname{logistic}(v) = 1 / (1 + e^{-v})",
    "relu": r"\operatorname{relu}(v) = \max(v, 0)",
    "leaky_relu": rf"\operatorname{{leakyrelu}}(v) = \max(v, {LEAK} v)",
    "silu": r"\operatorname{silu}(v) = v / (1 + e^{-v})",
    "softmax": r"\operatorname{softmax}(v) = e^{v} / \sum_i e^{v_i}",
    "square": r"\operatorname{square}(v) = v^2",
    "angle": r"\operatorname{angle}(s, c) = \arg(c + \mathrm{i} s)",
    "clip": r"\operatorname{clip}(v, l, u) = \min(\max(v, l), u)",
    "squash": r"\operatorname{squash}(v, k) = v / \sqrt{1 + k v^2}",
}


@dataclass
class _Symbol:
    """A vector, as it is written in an equation."""

    text: str
    entries: list[str]  # their names
    is_open: bool = False  # a sum or a product, which needs brackets to be a factor

    @property
    def factor(self) -> str:
        return f"({self.text})" if self.is_open else self.text


def write(program: Program) -> str:
    """A whole document: the equation, what its letters stand for, and then the constants in order."""
    writer = _Writer(program)
    equations = writer.equations()
    sentences = [latex.escaped(_introduction(program)), r"Vectors are rows, and $\odot$ multiplies entry by entry."]
    sentences += [f"${meaning}$." for name, meaning in FUNCTIONS.items() if meaning and name in writer.functions]
    parts = [
        latex.heading("The model"),
        "\n".join([r"\begin{align*}", " \\\\\n".join(equations), r"\end{align*}"]),
        r"\sloppy " + " ".join(sentences),
        *writer.tables,
    ]
    return latex.document("\n\n".join(parts))


def _introduction(program: Program) -> str:
    inputs = ", ".join(column.name for column in program.columns)
    if program.classes:
        result = "the probabilities of " + ", ".join(map(label, program.classes))
    elif program.is_multilabel:
        result = "the probabilities of " + ", ".join(program.targets)
    else:
        result = ", ".join(program.targets)
    sentences = [
        f"This takes raw values of {inputs} to y: {result}.",
        "Each x holds the inputs that are named in its table.",
    ]
    if flag := program.flag:
        positive = label(program.classes[flag.positive])
        negative = label(program.classes[flag.negative])
        sentences.append(f"Predict {positive} if its probability is at least {flag.threshold!r}, and else {negative}.")
    if any(column.kind in ("date", "time") for column in program.numbers):
        sentences.append("A date counts in local days since 1970, and a time in hours since midnight.")
    for column in program.numbers:
        sentences += [f"In {column.name}, {label(code)} means missing." for code in column.gap_codes]
    return " ".join(sentences)


class _Writer:
    """Puts each step inside the next. Only the network's inputs, and what is long or used twice, get a name."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.terms: dict[str, _Symbol] = {}  # each vector, as it now stands
        self.counts: Counter[str] = Counter()  # of each letter so far
        self.definitions: list[str] = []
        self.functions: set[str] = set()
        self.tables: list[str] = []

    def equations(self) -> list[str]:
        """The result's first, then those of its parts."""
        steps = self.program.steps
        for step, readers in zip(steps, _readers(steps), strict=True):
            term = self._term(step)
            feeds_first_layer = not self.counts["W"] and any(isinstance(reader, Affine) for reader in readers)
            is_unwieldy = len(readers) > 1 or len(term.text) > LONGEST_TERM or isinstance(step, Join)
            if readers and (feeds_first_layer or is_unwieldy):
                name = self._symbol("z")
                self.definitions.append(f"{name} &= {term.text}")
                term = _Symbol(name, term.entries)
            self.terms[step.out] = term
        return [f"y &= {self.terms[steps[-1].out].text}", *self.definitions]

    def _term(self, step: Step) -> _Symbol:
        program = self.program
        match step:
            case Take(_, numbers, fill, center, scale):
                names = [program.numbers[index].name for index in numbers]
                x, m, s = map(self._symbol, "xms")
                self._add_table(
                    f"${x}$, ${m}$ and ${s}$", names, {m: center, s: scale, rf"{x}\text{{ if missing}}": fill}
                )
                return _Symbol(rf"({x} - {m}) \odot {s}", names, is_open=True)
            case Gaps(_, numbers):
                names = [program.numbers[index].name for index in numbers]
                g = self._symbol("g")
                self._add_table(
                    f"${g}$: 0 for an input that is given", names, {r"\text{if missing}": np.ones(len(names))}
                )
                return _Symbol(g, [f"{name} is missing" for name in names])
            case TableLookup(_, text, table):
                column = program.texts[text]
                t = self._symbol("t")
                self._add_matrix(
                    f"${t}$: the row for {latex.escaped(column.name)}", [*column.levels, "other or missing"], table
                )
                return _Symbol(t, [f"{column.name} {index + 1}" for index in range(table.shape[1])])
            case Clip(_, source, low, high):
                return self._call("clip", source, *self._vectors(source, l=low, u=high))
            case Squash(_, source, softness):
                return self._call("squash", source, *self._vectors(source, k=softness))
            case Apply(_, source, function):
                return self._call(function, source)
            case Rescale(_, source, scale, shift):
                s, m = self._vectors(source, s=scale, m=shift)
                term = self.terms[source]
                return replace(term, text=rf"{term.factor} \odot {s} + {m}", is_open=True)
            case Affine(_, source, weights, biases):
                term = self.terms[source]
                w, b = map(self._symbol, "Wb")
                self._add_matrix(f"${w}$ and ${b}$", [*term.entries, "bias"], np.vstack([weights, biases]))
                units = [f"layer {self.counts['W']}, unit {index + 1}" for index in range(len(biases))]
                return _Symbol(f"{term.factor} {w} + {b}", units, is_open=True)
            case Angle(_, sources):
                return self._call("angle", sources[0], self.terms[sources[1]].text)
            case Join(_, sources):
                parts = [self.terms[source] for source in sources]
                texts = [part.text for part in parts]
                lines = [", ".join(texts[start : start + PARTS_A_LINE]) for start in range(0, len(texts), PARTS_A_LINE)]
                return _Symbol(
                    "[" + ", \\\\\n&\\quad ".join(lines) + "]", [name for part in parts for name in part.entries]
                )
            case Mix(_, sources, shares):
                products = [_times(share, self.terms[source]) for source, share in zip(sources, shares, strict=True)]
                return replace(self.terms[sources[0]], text=" + ".join(products).replace("+ -", "- "), is_open=True)

    def _symbol(self, letter: str) -> str:
        self.counts[letter] += 1
        return f"{letter}_{{{self.counts[letter]}}}"

    def _call(self, function: str, source: str, *constants: str) -> _Symbol:
        self.functions.add(function)
        name = rf"\operatorname{{{function.replace('_', '')}}}" if FUNCTIONS[function] else "\\" + function
        term = self.terms[source]
        return _Symbol(f"{name}({', '.join([term.text, *constants])})", term.entries)

    def _vectors(self, source: str, **by_letter: Array) -> list[str]:
        """Names and tabulates constants that have an entry for each of the source's."""
        named = {self._symbol(letter): values for letter, values in by_letter.items()}
        self._add_table(" and ".join(f"${name}$" for name in named), self.terms[source].entries, named)
        return list(named)

    def _add_matrix(self, title: str, row_names: list[str], matrix: Array) -> None:
        self._add_table(title, row_names, {str(number): column for number, column in enumerate(matrix.T, 1)})

    def _add_table(self, title: str, row_names: list[str], columns: Mapping[str, Array]) -> None:
        """`title` is LaTeX, and the columns' titles are maths. A wide table is cut into several."""
        self.tables.append(rf"\subsection*{{{title}}}")
        printed = [[f"${name}$", *_printed(values)] for name, values in columns.items()]
        widest = max(len(text) for column in printed for text in column[1:])
        columns_a_table = max(1, TABLE_WIDTH // (max(widest, DIGITS["float32"]) + COLUMN_GAP))
        names = ["", *map(latex.escaped, row_names)]
        for start in range(0, len(printed), columns_a_table):
            rows = zip(names, *printed[start : start + columns_a_table], strict=True)
            self.tables.append(latex.table(list(rows), left=1))


def _readers(steps: Sequence[Step]) -> list[list[Step]]:
    """For each step, those that use what it wrote."""
    readers: list[list[Step]] = [[] for _ in steps]
    writers: dict[str, int] = {}
    for index, step in enumerate(steps):
        for source in _sources(step):
            readers[writers[source]].append(step)
        writers[step.out] = index
    return readers


def _sources(step: Step) -> list[str]:
    if isinstance(step, Take | Gaps | TableLookup):
        return []
    return step.sources if isinstance(step, Angle | Join | Mix) else [step.source]


def _times(share: float, term: _Symbol) -> str:
    if share == 1:
        return term.text
    if share == -1:
        return f"-{term.factor}"
    return rf"{np.format_float_positional(share, DIGITS['float64'], fractional=False, trim='-')}\,{term.factor}"


def _printed(values: Array) -> list[str]:
    digits = DIGITS[values.dtype.name]
    return [f"{value:z.{digits}g}" for value in values.tolist()]
