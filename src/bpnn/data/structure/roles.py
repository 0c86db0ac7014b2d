"""Which of a table's columns are targets and inputs, and what kind of job that makes."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import CLASSIFICATION, REGRESSION, Dataset, Task
from bpnn.data.frame import Frame
from bpnn.data.structure.design import MOST_RUNS, find_responses
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.messages import Message, listed
from bpnn.names import Names, find_columns

TargetChoice = str | int | Sequence[str | int]
TASKS: Names[Task] = Names(
    "task", {REGRESSION: REGRESSION, CLASSIFICATION: CLASSIFICATION}, **{"number": REGRESSION, "class": CLASSIFICATION}
)
MOST_COUNTED_CLASSES = 10  # that whole numbers are taken for, with nothing else to go by
MOST_NAMED_CLASSES = 100  # if the column's name says so
FEWEST_VALUES_WITH_SHAPE = 5  # fewer classes often fall off in size just as counts do
THIN_TAIL = 1 / 3  # the highest count is at most so common, beside the commonest
_CLASS_NAME = re.compile(
    r"(?i)(.*[\W_])?(class(es)?|labels?|category|type|kind|species|variety|cultivar|digit|cluster|code|status)"
    r"|.*(类别|类型|种类|标签|分类|状态)"
)
_COUNT_NAME = re.compile(
    r"(?i)(n|no|nr|num|number|total)[\W_].*|(.*[\W_])?(count|cnt|number|quantity|qty|frequency|children|people)"
    r"|.*[\W_]per[\W_].*|(?-i:n(um)?[A-Z].*)|.*(数|数量|数目|人次)"
)
_PLURAL = re.compile(r"(?i)(?!(target|output|group)s$).*[a-z]{2}[^isu\W_]s")  # visits, but not diagnosis


@dataclass
class Roles:
    targets: list[str]
    inputs: list[str]
    task: Task
    group: str | None = None  # a column whose rows the user keeps together. It is no input
    notes: list[Message] = field(default_factory=list)  # on the task, and the columns that were left out

    def labelled_rows(self, frame: pl.DataFrame) -> Array:
        """The rows that have any of the targets."""
        return np.flatnonzero(np.any([frame[name].is_not_null().to_numpy() for name in self.targets], axis=0))

    def dataset(self, frame: pl.DataFrame) -> Dataset:
        """From labelled rows."""
        inputs = Frame.of(pl.DataFrame([frame[name] for name in self.inputs]))
        return Dataset(inputs, self._answers(frame), self.task, self.targets)

    def _answers(self, frame: pl.DataFrame) -> Array:
        if self.task == REGRESSION:
            return np.column_stack([frame[name].to_numpy() for name in self.targets])
        labels = frame[self.targets[0]]
        if labels.dtype == pl.String:
            return labels.to_numpy().astype(str)
        return labels.to_numpy().astype(np.int64 if (labels % 1 == 0).all() else float)


def assign_roles(
    table: Table, target: TargetChoice | None, task: Task | None, group: str | None, settled: Collection[str] = ()
) -> Roles:
    """What the user did not say is taken from the table. The `settled` columns were asked for as inputs."""
    targets = find_targets(table, target)
    if group:
        group = find_columns([group], table.frame.columns)[0]
    responses = _other_responses(table, targets, {*settled, group})
    response_notes = []
    are_numbers = all(table.styles[name].kind == "number" for name in [*targets, *responses])
    if responses and not target and are_numbers and task != CLASSIFICATION:
        targets = [name for name in table.frame.columns if name in (*targets, *responses)]
        response_notes.append(Message("structure.responses", names=listed(targets)))
    elif responses:
        response_notes.append(Message("structure.other_responses", names=listed(responses)))
    task_notes: list[Message] = []
    if task is None and len(targets) == 1:
        task, task_notes = _guess_task(table.frame[targets[0]])
    task = task or REGRESSION
    for name in targets:
        check_target(table, name, task)
    if task == CLASSIFICATION and len(targets) > 1:
        raise BpnnError(Message("role.several_class_columns"))
    inputs, notes = _choose_inputs(table, taken={*targets, *responses, group})
    if not inputs:
        raise BpnnError(Message("role.no_inputs", target=targets[0]))
    return Roles(targets, inputs, task, group, task_notes + response_notes + notes)


def _other_responses(table: Table, targets: list[str], settled: set[str | None]) -> list[str]:
    """If the targets are responses of a designed experiment, its other ones. They were measured, and cannot be set."""
    frame = table.frame
    if frame.height > MOST_RUNS or table.outputs:
        return []
    usable = [column for column in frame if table.styles[column.name].kind in ("number", "category")]
    names = [column.name for column in usable if not _never_varies(column)]
    if not set(targets) < set(names):
        return []
    responses = [names[index] for index in find_responses(Frame.of(pl.DataFrame([frame[name] for name in names])))]
    if not set(targets) <= set(responses):
        return []
    return [name for name in responses if name not in targets and name not in settled]


def find_targets(table: Table, wanted: TargetChoice | None) -> list[str]:
    """By default those that the file marks, or else the last column."""
    if isinstance(wanted, str | int):
        wanted = [wanted]
    if not isinstance(wanted, list | tuple | None):
        raise BpnnError(Message("role.target_is_no_name"))
    usable = [name for name in table.frame.columns if table.styles[name].kind != "ignored"]
    targets = find_columns(wanted, table.cells.columns) if wanted else table.outputs or _last_column(table, usable)
    for name in targets:
        if name not in usable or not table.frame[name].count():
            raise BpnnError(Message("role.empty_target", name=name))
        if table.styles[name].kind in ("date", "time"):
            raise BpnnError(Message("role.date_target", name=name))
    return targets


def _last_column(table: Table, usable: list[str]) -> list[str]:
    """Empty columns are passed over, and so are those that the header leaves unnamed."""
    filled = [name for name in usable if table.frame[name].count()]
    named = [name for name in filled if not re.fullmatch(r"column_\d+", name)]
    return (named or filled or usable)[-1:]


def _guess_task(column: pl.Series) -> tuple[Task, list[Message]]:
    """And a note, if it is a close call: a few small whole numbers may be counts, or the codes of classes."""
    if column.dtype == pl.String:
        return CLASSIFICATION, []
    values, frequencies = np.unique(column.drop_nulls().to_numpy(), return_counts=True)
    if (values % 1).any() or 2 * len(values) > column.count():
        return REGRESSION, []
    if len(values) == 2:
        return CLASSIFICATION, []
    has_count_name = _COUNT_NAME.fullmatch(column.name)
    if len(values) <= MOST_NAMED_CLASSES and _CLASS_NAME.fullmatch(column.name) and not has_count_name:
        return CLASSIFICATION, []
    if len(values) > MOST_COUNTED_CLASSES or values[0] not in (-1, 0, 1) or values[-1] > len(values) + 1:
        return REGRESSION, []
    if has_count_name or _PLURAL.fullmatch(column.name) or _tail_off(frequencies):
        return REGRESSION, [Message("role.taken_as_counts", name=column.name)]
    return CLASSIFICATION, [Message("role.taken_as_classes", name=column.name)]


def _tail_off(frequencies: Array) -> bool:
    """Whether they rise to one peak and then thin out, as those of counts do, give or take chance."""
    if len(frequencies) < FEWEST_VALUES_WITH_SHAPE or frequencies[-1] > THIN_TAIL * frequencies.max():
        return False
    steps = np.diff(frequencies)
    chance = 2 * np.sqrt(frequencies[1:] + frequencies[:-1])  # two standard errors of each step
    is_before_peak = np.arange(len(steps)) < frequencies.argmax()
    return bool((np.where(is_before_peak, -steps, steps) <= chance).all())


def check_target(table: Table, name: str, task: Task) -> None:
    values = table.frame[name].drop_nulls()
    if _never_varies(values):
        raise BpnnError(Message("role.constant_target", name=name, value=str(values[0])))
    if task == REGRESSION and values.dtype == pl.String:
        raise BpnnError(Message("role.text_target", name=name))
    if task == CLASSIFICATION and table.styles[name].kind == "id":
        raise BpnnError(Message("role.id_target", name=name))


def _never_varies(column: pl.Series) -> bool:
    return column.head(50).n_unique() == 1 and column.n_unique() == 1  # the head settles most columns at once


def _choose_inputs(table: Table, taken: set[str | None]) -> tuple[list[str], list[Message]]:
    """Every other column but ids and constants, and notes on those."""
    frame = table.frame
    others = [name for name in frame.columns if name not in taken and table.styles[name].kind != "ignored"]
    constant = [name for name in others if _never_varies(frame[name])]
    ids = [name for name in others if table.styles[name].kind == "id"]
    left_out = {*constant, *ids}
    inputs = [name for name in others if name not in left_out]
    notes = []
    if not inputs:  # a curve sampled at 1, 2, 3, ...
        inputs = [name for name in ids if frame[name].dtype != pl.String]
    elif ids:
        notes.append(Message("note.ids", names=listed(ids)))
    if constant:
        notes.append(Message("note.constants", names=listed(constant)))
    return inputs, notes
