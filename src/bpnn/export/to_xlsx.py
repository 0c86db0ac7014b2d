"""A workbook with live formulas: one cell per unit, and the weights on labelled sheets.

The first sheet has a row for each sample. From the left come the inputs, the answers, and the working.
Its first row holds an example. Every formula's result is stored too, for viewers that do not calculate.
"""

import io
from dataclasses import dataclass

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_col_to_name

from bpnn.arrays import Array
from bpnn.data.frame import label
from bpnn.data.tables.dates import DAYS_TO_1970
from bpnn.data.tables.writing import write_cell
from bpnn.export.steps import Input, NumberInput, Program, TextInput, evaluate
from bpnn.export.xlsx_formulas import HOURS_A_DAY, LABEL_ROWS, ROW, CellRange, Formulas, NamedFormulas

ROWS = 100  # that come with their formulas
LAST_ROW = 1_048_575  # of a sheet, from 0
TEXT = "@"  # the format in which a typed 1-5 or 007 stays as it is
DATE = "yyyy-mm-dd"
DATE_AND_TIME = "yyyy-mm-dd hh:mm"
TIME = "[<1]hh:mm:ss;General"  # or a number of hours

# Of columns, in characters.
LEAST_INPUT_WIDTH = 16
ANSWER_WIDTH = 24
WORKING_WIDTH = 14


@dataclass
class _Calculated:
    """A column of the first sheet that holds one formula all the way down."""

    title: str
    formula: str
    for_example: object  # its result in the first row
    for_empty: object = ""  # and in the others


def write(program: Program) -> bytes:
    """The contents of an .xlsx file."""
    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        sheet = _FirstSheet(book)
        formulas = Formulas(book, program)
        results = _evaluate_example_and_empty_row(program)
        first_answer = len(program.columns)
        first_working = first_answer + _count_answers(program)
        sheet.write_working(first_working, _working(program, formulas, results, first_working))
        sheet.write_answers(first_answer, _answers(program, formulas, example=results[-1][0]))
        sheet.write_inputs(program.columns, formulas.choices)
        for text, row in zip(program.texts, formulas.vectors[LABEL_ROWS].cells, strict=True):
            sheet.redden_unknown_labels(program.columns.index(text), row)
    return buffer.getvalue()


def _has_whole_days(column: NumberInput) -> bool:
    return column.kind == "date" and column.low % 1 == column.high % 1 == 0


def _example_number(column: NumberInput) -> float:
    middle = (column.low + column.high) / 2
    return round(middle) if _has_whole_days(column) else middle


def _example_and_empty_labels(program: Program) -> Array:
    """Their rows of the tables. The example has the commonest labels, which come first."""
    return np.array([[0] * len(program.texts), [text.gap_row for text in program.texts]], int)


def _evaluate_example_and_empty_row(program: Program) -> list[Array]:
    numbers = np.full((2, len(program.numbers)), np.nan)
    numbers[0] = [_example_number(column) for column in program.numbers]
    return evaluate(program, numbers, _example_and_empty_labels(program))


def _count_answers(program: Program) -> int:
    probabilities = len(program.targets if program.is_multilabel else program.classes)
    return len(program.targets) + probabilities + bool(program.texts)


def _working(program: Program, formulas: Formulas, results: list[Array], first_column: int) -> list[_Calculated]:
    """A column for each label's row, and for each entry of each step."""
    columns: list[_Calculated] = []

    def place(vector: str, entries: NamedFormulas, result: Array) -> None:
        formulas.vectors[vector] = CellRange(entries.names, first_column + len(columns))
        for name, formula, stored in zip(entries.names, entries.formulas, result.T.tolist(), strict=True):
            for_example, for_empty = stored
            columns.append(_Calculated(f"({name})", formula, for_example, for_empty))

    place(LABEL_ROWS, formulas.of_labels(), _example_and_empty_labels(program) + 1)
    for step, result in zip(program.steps, results, strict=True):
        place(step.out, formulas.of_step(step), result)
    return columns


def _class_of(probabilities: Array, program: Program) -> int:
    if flag := program.flag:
        return flag.positive if probabilities[flag.positive] >= flag.threshold else flag.negative
    return int(probabilities.argmax())


def _answers(program: Program, formulas: Formulas, example: Array) -> list[_Calculated]:
    """The predictions, any probabilities, and the count of unknown labels. `example` is the first row's y."""
    inputs = f"$A{ROW}:${xl_col_to_name(len(program.columns) - 1)}{ROW}"
    y = list(zip(formulas.vectors["y"].cells, example.tolist(), strict=True))
    columns = []

    def answer(title: str, formula: str, for_example: object) -> None:
        columns.append(_Calculated(title, f'IF(COUNTA({inputs})=0,"",{formula})', for_example))

    if program.classes:
        target = program.targets[0]
        answer(f"{target}_predicted", formulas.of_predicted_class(), program.classes[_class_of(example, program)])
        titles = [f"{target}_probability_{label(value)}" for value in program.classes]
    elif program.is_multilabel:
        for target, (cell, value) in zip(program.targets, y, strict=True):
            answer(f"{target}_predicted", f"IF({cell}>0.5,1,0)", int(value > 0.5))
        titles = [f"{target}_probability" for target in program.targets]
    else:
        titles = [f"{target}_predicted" for target in program.targets]
    for title, (cell, value) in zip(titles, y, strict=True):
        answer(title, cell, value)
    if program.texts:
        answer("unknown_labels", formulas.of_unknown_labels(), 0)
    return columns


class _FirstSheet:
    def __init__(self, book: Workbook) -> None:
        self._book = book
        self._header_formats: dict[type, Format] = {str: book.add_format({"bold": True})}
        self._sheet = book.add_worksheet("predict")
        self._sheet.freeze_panes(1, 0)

    def write_inputs(self, columns: list[Input], choices: dict[str, str]) -> None:
        """`choices` has the range for each drop-down."""
        for index, column in enumerate(columns):
            width = max(LEAST_INPUT_WIDTH, len(column.name) + 2)
            self._sheet.set_column(index, index, width, self._book.add_format({"num_format": _format_of(column)}))
            write_cell(self._sheet, 0, index, column.name, self._header_formats)
            write_cell(self._sheet, 1, index, _example_cell(column), {})
            if column.name in choices:
                self._add_drop_down(index, choices[column.name])

    def _add_drop_down(self, index: int, choices: str) -> None:
        """It only warns of another label, since `predict` takes those too."""
        rule = {
            "validate": "list",
            "source": f"={choices}",
            "error_type": "warning",
            "error_message": "This label is not in the list. If it turns red, it counts as a gap.",
        }
        self._sheet.data_validation(1, index, LAST_ROW, index, rule)

    def redden_unknown_labels(self, index: int, label_row: str) -> None:
        """`label_row` is the cell that finds that input's label. It is empty below the rows that have formulas."""
        cell = label_row.replace(ROW, "2")
        red = self._book.add_format({"bg_color": "#F8D0CC"})
        rule = {"type": "formula", "criteria": f"=AND(ISNUMBER({cell}),{cell}=0)", "format": red}
        self._sheet.conditional_format(1, index, LAST_ROW, index, rule)

    def write_answers(self, first: int, columns: list[_Calculated]) -> None:
        tinted = self._book.add_format({"bg_color": "#EAF3F9"})
        for index, column in enumerate(columns, first):
            self._write_calculated(index, column, tinted)
        self._sheet.set_column(first, first + len(columns) - 1, ANSWER_WIDTH)

    def write_working(self, first: int, columns: list[_Calculated]) -> None:
        """In grey, and grouped so that one click folds it away."""
        for index, column in enumerate(columns, first):
            self._write_calculated(index, column)
        grey = self._book.add_format({"font_color": "#7A7A7A"})
        self._sheet.set_column(first, first + len(columns) - 1, WORKING_WIDTH, grey, {"level": 1})

    def _write_calculated(self, index: int, column: _Calculated, style: Format | None = None) -> None:
        write_cell(self._sheet, 0, index, column.title, self._header_formats)
        for row in range(1, ROWS + 1):
            formula = "=" + column.formula.replace(ROW, str(row + 1))
            stored = column.for_example if row == 1 else column.for_empty
            self._sheet.write_formula(row, index, formula, style, stored)


def _format_of(column: Input) -> str:
    if isinstance(column, TextInput):
        return TEXT
    if column.kind == "date":
        return DATE if _has_whole_days(column) else DATE_AND_TIME
    return TIME if column.kind == "time" else "General"


def _example_cell(column: Input) -> float | str | None:
    if isinstance(column, TextInput):
        return column.levels[0] if column.levels else None
    if column.kind == "date":
        return _example_number(column) + DAYS_TO_1970
    if column.kind == "time":
        return _example_number(column) / HOURS_A_DAY
    return _example_number(column)
