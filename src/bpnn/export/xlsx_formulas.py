"""Steps as spreadsheet formulas, which refer to their constants on labelled sheets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_col_to_name, xl_range_abs, xl_rowcol_to_cell

from bpnn.arrays import Array
from bpnn.data.tables.dates import DAYS_TO_1970
from bpnn.data.tables.writing import write_cell
from bpnn.engine.kernels.activations import LEAK
from bpnn.export.steps import (
    Affine,
    Angle,
    Apply,
    Clip,
    Gaps,
    Join,
    Mix,
    NumberInput,
    Program,
    Rescale,
    Squash,
    Step,
    TableLookup,
    Take,
    TextInput,
)

OTHER_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}"
ROW = "#"  # stands for the row's number in a formula
LABEL_ROWS = "rows"  # the vector of each label's row in its tables, from 1, or 0 if it is unknown
HOURS_A_DAY = 24
CONSTANT_WIDTH = 16  # of a column, in characters
FUNCTIONS = {
    "logistic": "0.5+0.5*TANH({cell}/2)",
    "tanh": "TANH({cell})",
    "relu": "MAX({cell},0)",
    "leaky_relu": f"MAX({{cell}},{LEAK}*{{cell}})",
    "silu": "{cell}*(0.5+0.5*TANH({cell}/2))",
    "softmax": "EXP({cell}-MAX({span}))/SUMPRODUCT(EXP({span}-MAX({span})))",
    "square": "{cell}^2",
    "exp": "EXP({cell})",
    "sin": "SIN({cell})",
    "log": "LN({cell})",
}


@dataclass
class CellRange:
    """What a step wrote, in neighbouring cells of a row."""

    names: list[str]
    first_column: int

    @property
    def cells(self) -> list[str]:
        return [xl_col_to_name(self.first_column + offset) + ROW for offset in range(len(self.names))]

    @property
    def span(self) -> str:
        cells = self.cells
        return f"{cells[0]}:{cells[-1]}"


@dataclass
class NamedFormulas:
    """A name and a formula for each entry of a vector."""

    names: list[str]
    formulas: list[str]


@dataclass
class _Sheet:
    """References to a sheet of constants. Row 0 is the first below the header."""

    name: str

    def cell(self, row: int, column: int) -> str:
        return f"'{self.name}'!{xl_rowcol_to_cell(row + 1, column, row_abs=True, col_abs=True)}"

    def down(self, column: int, count: int) -> str:
        """The first `count` cells of a column."""
        return f"'{self.name}'!{xl_range_abs(1, column, count, column)}"

    def across(self, row: int, first_column: int, count: int) -> str:
        """`count` cells of a row."""
        return f"'{self.name}'!{xl_range_abs(row + 1, first_column, row + 1, first_column + count - 1)}"


class Formulas:
    """Translates a program's steps in turn, for a sheet whose first columns are the inputs.

    The caller decides where each step's entries go, and notes that in `vectors`. Before the steps, it
    does the same for `of_labels`, under the name LABEL_ROWS.
    """

    def __init__(self, book: Workbook, program: Program) -> None:
        self.vectors: dict[str, CellRange] = {}
        self.choices: dict[str, str] = {}  # for each text input with labels, the range that lists them
        self._book = book
        self._program = program
        self._header_formats: dict[type, Format] = {str: book.add_format({"bold": True})}
        self._inputs = {column.name: f"${xl_col_to_name(index)}{ROW}" for index, column in enumerate(program.columns)}

    def of_labels(self) -> NamedFormulas:
        """Also adds a sheet of spellings for each text input."""
        texts = self._program.texts
        return NamedFormulas([f"{text.name} number" for text in texts], [self._row_of_label(text) for text in texts])

    def of_unknown_labels(self) -> str:
        """How many of a row's labels match nothing."""
        return f"COUNTIF({self.vectors[LABEL_ROWS].span},0)"

    def of_step(self, step: Step) -> NamedFormulas:
        """Also adds a sheet for the step's constants, if it has any."""
        match step:
            case Take():
                return self._take(step)
            case Gaps():
                return self._gaps(step)
            case TableLookup():
                return self._lookup(step)
            case Clip(_, source, low, high):
                return self._entrywise("limits", source, "MEDIAN({low},{cell},{high})", low=low, high=high)
            case Squash(_, source, softness):
                return self._entrywise("softness", source, "{cell}/SQRT(1+{softness}*{cell}^2)", softness=softness)
            case Rescale(_, source, scale, shift):
                return self._entrywise("output scaling", source, "{cell}*{scale}+{shift}", scale=scale, shift=shift)
            case Affine():
                return self._affine(step)
            case Apply():
                return self._apply(step)
            case Angle(_, sources):
                sines, cosines = (self.vectors[source] for source in sources)
                pairs = zip(cosines.cells, sines.cells, strict=True)  # a spreadsheet takes the cosine first
                return NamedFormulas(sines.names, [f"ATAN2({cosine},{sine})" for cosine, sine in pairs])
            case Join():
                return self._join(step)
            case Mix():
                return self._mix(step)

    def of_predicted_class(self) -> str:
        """Also adds a sheet that lists the classes."""
        classes = self._program.classes
        sheet = self._add_sheet("classes", ["class"], [[value] for value in classes])
        y = self.vectors["y"]
        place = f"MATCH(MAX({y.span}),{y.span},0)"
        if flag := self._program.flag:
            place = f"IF({y.cells[flag.positive]}>={flag.threshold!r},{flag.positive + 1},{flag.negative + 1})"
        return f"INDEX({sheet.down(0, len(classes))},{place})"

    def _take(self, step: Take) -> NamedFormulas:
        columns = [self._program.numbers[index] for index in step.numbers]
        names = [column.name for column in columns]
        constants = self._add_constants("input scaling", names, gap=step.fill, center=step.center, scale=step.scale)
        formulas = []
        for column, own in zip(columns, constants, strict=True):
            filled = f"IF({self._is_gap(column)},{own['gap']},{self._value(column)})"
            formulas.append(f"({filled}-{own['center']})*{own['scale']}")
        return NamedFormulas(names, formulas)

    @cached_property
    def _gap_words(self) -> str:
        """The range that lists them, with an empty cell among them."""
        words = self._program.gap_words
        return self._add_sheet("gaps", ["a missing number"], [[word] for word in words]).down(0, len(words))

    def _is_gap(self, column: NumberInput) -> str:
        cell = self._inputs[column.name]
        is_word = f"SUMPRODUCT(1*({self._gap_words}={_trimmed(cell)}))>0"
        if not column.gap_codes:
            return is_word
        is_code = [f"IFERROR({cell}+0={code!r},FALSE)" for code in column.gap_codes]  # even if it is typed as text
        return f"OR({is_word},{','.join(is_code)})"

    def _value(self, column: NumberInput) -> str:
        """A spreadsheet counts dates and times in days. In a column of times, 1 or more can only be hours."""
        cell = self._inputs[column.name]
        if column.kind == "date":
            return f"{cell}-{DAYS_TO_1970}"
        if column.kind == "time":
            return f"{cell}*IF({cell}+0<1,{HOURS_A_DAY},1)"
        return cell

    def _gaps(self, step: Gaps) -> NamedFormulas:
        columns = [self._program.numbers[index] for index in step.numbers]
        names = [f"{column.name} is missing" for column in columns]
        return NamedFormulas(names, [f"IF({self._is_gap(column)},1,0)" for column in columns])

    def _row_of_label(self, text: TextInput) -> str:
        spellings = list(dict.fromkeys([*text.levels, *text.rows]))  # the labels come first, for the drop-down
        rows = [[spelling, text.rows[spelling] + 1] for spelling in spellings]
        sheet = self._add_sheet("spellings", [text.name, "number"], rows)
        if text.levels:
            self.choices[text.name] = sheet.down(0, len(text.levels))

        def found(typed: str) -> str:
            # MATCH and = would ignore case, and MATCH would take * and ? for wildcards.
            return f"SUMPRODUCT(EXACT({sheet.down(0, len(rows))},{typed})*{sheet.down(1, len(rows))})"

        cell = self._inputs[text.name]
        exact = found(f'{cell}&""')
        spaced = found(_trimmed(cell))
        return f"IF({exact}>0,{exact},IF({spaced}>0,{spaced},{found(f'LOWER({_trimmed(cell)})')}))"

    def _lookup(self, step: TableLookup) -> NamedFormulas:
        text = self._program.texts[step.text]
        names = [f"{text.name} {index + 1}" for index in range(step.table.shape[1])]
        by_label = zip([*text.levels, "(other)"], step.table.tolist(), strict=True)
        sheet = self._add_sheet("labels", [text.name, *names], [[label, *values] for label, values in by_label])
        count = len(step.table)
        found = self.vectors[LABEL_ROWS].cells[step.text]
        row = f"IF({found}=0,{count},{found})"
        return NamedFormulas(names, [f"INDEX({sheet.down(place, count)},{row})" for place in range(1, len(names) + 1)])

    def _entrywise(self, title: str, source: str, template: str, **constants: Array) -> NamedFormulas:
        """Fills the template with each entry's `cell` and its own constants."""
        vector = self.vectors[source]
        references = self._add_constants(title, vector.names, **constants)
        formulas = [template.format(cell=cell, **own) for cell, own in zip(vector.cells, references, strict=True)]
        return NamedFormulas(vector.names, formulas)

    def _affine(self, step: Affine) -> NamedFormulas:
        source = self.vectors[step.source]
        units = [f"{step.out} unit {index + 1}" for index in range(len(step.biases))]
        by_unit = zip(units, step.biases.tolist(), step.weights.T.tolist(), strict=True)
        rows = [[unit, bias, *weights] for unit, bias, weights in by_unit]
        sheet = self._add_sheet(f"weights {step.out}", ["", "bias", *source.names], rows)
        span = source.span
        formulas = []
        for row in range(len(units)):
            bias = sheet.cell(row, column=1)
            weights = sheet.across(row, first_column=2, count=len(step.weights))
            formulas.append(f"SUMPRODUCT({span},{weights})+{bias}")
        return NamedFormulas(units, formulas)

    def _apply(self, step: Apply) -> NamedFormulas:
        source = self.vectors[step.source]
        names = [f"{step.function} {name}" for name in source.names]
        span = source.span
        return NamedFormulas(names, [FUNCTIONS[step.function].format(cell=cell, span=span) for cell in source.cells])

    def _join(self, step: Join) -> NamedFormulas:
        joined = NamedFormulas([], [])
        for source in step.sources:
            joined.names += self.vectors[source].names
            joined.formulas += self.vectors[source].cells
        return joined

    def _mix(self, step: Mix) -> NamedFormulas:
        vectors = [self.vectors[source] for source in step.sources]
        formulas = []
        for cells in zip(*(vector.cells for vector in vectors), strict=True):
            terms = [f"{share!r}*{cell}" for share, cell in zip(step.shares, cells, strict=True)]
            formulas.append("+".join(terms))
        return NamedFormulas(vectors[0].names, formulas)

    def _add_constants(self, title: str, names: list[str], **constants: Array) -> list[dict[str, str]]:
        """A sheet with a row for each name and a column for each constant. Returns each row's references."""
        columns = [values.astype(float).tolist() for values in constants.values()]
        sheet = self._add_sheet(title, ["", *constants], zip(names, *columns, strict=True))
        references = []
        for row in range(len(names)):
            references.append({key: sheet.cell(row, column) for column, key in enumerate(constants, 1)})
        return references

    def _add_sheet(self, title: str, header: list[str], rows: Iterable[Sequence[object]]) -> _Sheet:
        name = f"{len(self._book.worksheets())} {title}"
        sheet = self._book.add_worksheet(name)
        for column, text in enumerate(header):
            write_cell(sheet, 0, column, text, self._header_formats)
        for row, values in enumerate(rows, 1):
            for column, value in enumerate(values):
                write_cell(sheet, row, column, value, {})
        sheet.set_column(0, len(header), CONSTANT_WIDTH)
        return _Sheet(name)


def _trimmed(cell: str) -> str:
    """TRIM knows only the plain space."""
    for space in OTHER_SPACES:
        cell = f'SUBSTITUTE({cell},"{space}"," ")'
    return f"TRIM({cell})"
