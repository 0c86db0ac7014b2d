"""A table's structure in words: a line for each finding, which names the option that overrides it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.structure.outliers import Outlier
from bpnn.data.structure.relations import Relation
from bpnn.data.structure.structure import Structure
from bpnn.messages import Message, listed

MOST_NAMED_ROWS = 30


def describe_structure(structure: Structure, numbers: Array) -> list[Message]:
    """Rows go by their `numbers`, and no value is quoted, since a model keeps these lines."""
    data = structure.data
    lines = list(structure.roles.notes)
    if data.task == REGRESSION and np.isnan(data.y).any():
        counts = zip(data.names, (~np.isnan(data.y)).sum(axis=0).tolist(), strict=True)
        lines.append(Message("structure.own_rows", counts=listed(f"{name} {count:,}" for name, count in counts)))
    if (group := structure.group) and group.is_input:
        lines.append(Message("structure.group", name=group.name, count=len(np.unique(group.of_row))))
    if (time := structure.time) and not structure.overrides.time:
        lines.append(
            Message("structure.dates", names=listed(time.columns)) if time.columns else Message("structure.log")
        )
    if structure.may_be_log:
        lines.append(Message("structure.may_be_log"))
    for relation in structure.relations:
        if relation.kind != "unknown":
            lines.append(_of_relation(relation, structure.schema.names, numbers))
    for (column, kind), rows in rows_by_column(structure.outliers, numbers).items():
        lines.append(Message(f"outlier.{kind}", name=column, rows=rows))
    return lines


def rows_by_column(outliers: Iterable[Outlier], numbers: Array) -> dict[tuple[str, str], Message]:
    """For each column and kind of outlier, a list of its rows."""
    rows = defaultdict(list)
    for outlier in outliers:
        rows[outlier.column, outlier.kind].append(numbers[outlier.row])
    return {key: listed(some, MOST_NAMED_ROWS) for key, some in rows.items()}


def describe_relation(relation: Relation, names: list[str]) -> Message:
    """A clause, as in "resin, filler add up to 100"."""
    *sources, last = members = [names[member] for member in relation.members]
    facts = {"names": listed(members), "sources": listed(sources), "last": last, "total": relation.total}
    return Message(f"relation.{relation.kind}", **facts)


def _of_relation(relation: Relation, names: list[str], numbers: Array) -> Message:
    what = describe_relation(relation, names)
    if relation.odd_rows:
        return Message("structure.broken_relation", what=what, rows=listed(numbers[relation.odd_rows], MOST_NAMED_ROWS))
    return Message("structure.relation", what=what)
