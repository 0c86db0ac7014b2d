"""How a table was read: its size, each column's kind and values, and what the reader decided."""

from dataclasses import dataclass

import polars as pl

from bpnn.data.tables.hints import Kind
from bpnn.data.tables.table import Table
from bpnn.messages import Language, listed
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.result import Result
from bpnn.report.text import figure, figures

SHOWN_VALUES = 3
SHOWN_LETTERS = 40


@dataclass(repr=False)
class TableSummary(Result):
    table: Table

    def heading(self, say: Language) -> str:
        return say("report.reading")

    def blocks(self, say: Language) -> list[Block]:
        table = self.table
        places = {name: place for place, name in enumerate(table.cells.columns, 1)}
        header = ["", say("report.column"), say("report.kind"), say("inspect.values"), say("inspect.missing")]
        rows: list[list[object]] = [[*header]]
        for column in table.frame:
            kind = table.styles[column.name].kind
            values = _values(column, kind, say)
            rows.append([places[column.name], column.name, say(f"kind.{kind}"), values, column.null_count()])
        size = say("inspect.size", rows=table.frame.height, columns=table.frame.width)
        notes = [Paragraph("\n".join(map(say.show, table.notes)))] if table.notes else []
        return [Paragraph(size), Tabular(rows, left=4), *notes]

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return {
            "rows": self.table.frame.height,
            "columns": self.to_frame().to_dicts(),
            "has_header": self.table.has_header,
            "notes": [LANGUAGES[lang].show(note) for note in self.table.notes],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each column."""
        return pl.DataFrame(
            {"name": column.name, "kind": self.table.styles[column.name].kind, "missing": column.null_count()}
            for column in self.table.frame
        )


def _values(column: pl.Series, kind: Kind, say: Language) -> str:
    if not column.count():
        return ""
    if kind in ("number", "date", "time"):
        low, high = (end.removesuffix(" 00:00:00") for end in figures([column.min(), column.max()]))
        return say("list.range", low=low, high=high)
    distinct = column.drop_nulls().unique(maintain_order=True)
    first = say.show(listed(map(figure, distinct.head(SHOWN_VALUES))))[:SHOWN_LETTERS]
    return say("inspect.more_values", first=first, count=len(distinct)) if len(distinct) > SHOWN_VALUES else first
