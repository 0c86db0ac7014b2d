"""What the reader decided about a training table. It travels with the model, and new rows take the same way."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

from bpnn.data.schema import Schema
from bpnn.tables.hints import Hints, Style

if TYPE_CHECKING:
    from bpnn.tables.table import Table


@dataclass
class Reading:
    columns: list[str]  # all the table's headings, in order
    styles: dict[str, Style]  # of the columns that were not empty
    gaps: dict[str, int] = field(default_factory=dict)  # how many cells of each used column were missing, if known
    missing: list[str] = field(default_factory=list)  # the user's own marks for a gap

    @classmethod
    def of_table(cls, table: "Table", used: Collection[str], hints: Hints) -> Self:
        """`used` are the inputs and the targets. Of any other column, only the heading is kept."""
        styles = {name: Style(kind="id" if style.kind == "id" else "ignored") for name, style in table.styles.items()}
        for name in used:
            style = table.styles[name]
            # A counter that is learned from is a number like any other.
            styles[name] = replace(style, kind="number") if style.kind == "id" else style
        gaps = {name: table.frame[name].null_count() for name in used}
        return cls(table.cells.columns, styles, gaps, list(hints.missing))

    @classmethod
    def of_schema(cls, schema: Schema, targets: list[str]) -> Self:
        """For a model whose rows never passed through the reader."""
        return cls(
            schema.names + targets,
            {column.name: Style(kind=column.kind, is_zoned=bool(column.zone)) for column in schema.columns},
        )

    @property
    def changed_cells(self) -> bool:
        """Whether it did more than cast, as in taking −9999 for a gap. Then even a frame must be read."""
        return any(
            style.parsed or style.missing or style.spellings or style.kind in ("date", "time")
            for style in self.styles.values()
        )

    def hints(self, given: Hints, inputs: list[str], targets: list[str], *, with_targets: bool = False) -> Hints:
        """How to read the inputs of new rows, and their targets if asked. What the user has `given` comes first."""
        wanted = {*inputs, *targets} if with_targets else set(inputs)
        known = {name: style if name in wanted else Style(kind="ignored") for name, style in self.styles.items()}
        without_targets = [name for name in self.columns if name not in targets]
        return replace(
            given,
            missing=(*given.missing, *self.missing),
            known=known,
            unnamed=(tuple(self.columns), tuple(without_targets), tuple(inputs)),
        )
