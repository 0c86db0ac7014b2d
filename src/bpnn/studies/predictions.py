"""A model's predictions for a user's table, as `bpnn predict` and the playground show them."""

import polars as pl

from bpnn.data.tables.header import unique_names
from bpnn.data.tables.table import Table
from bpnn.messages import Language, Message
from bpnn.predictor.prediction_table import OUTSIDE
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.result import Result

SHOWN_ROWS = 10
SHOWN_COLUMNS = 20  # of the table's own


class Predictions(Result):
    own_rows: Table

    def __init__(self, table: Table, added: pl.DataFrame, file: str) -> None:
        self.own_rows = table
        self.added = added
        self.file = file

    @property
    def asides(self) -> list[Message]:
        outside = self.added[OUTSIDE].count()
        return [*self.own_rows.notes, *([Message("cli.outside", count=outside)] if outside else [])]

    def heading(self, say: Language) -> str:
        return say("bench.predicted", rows=self.added.height, name=self.file)

    def subheading(self, say: Language) -> str:
        return ""  # its asides are cautions, and stand out among the blocks

    def blocks(self, say: Language) -> list[Block]:
        """The first few rows. The predictions come first, where they need no scrolling."""
        columns = [*self.added.head(SHOWN_ROWS), *self.own_rows.cells[:SHOWN_ROWS, :SHOWN_COLUMNS]]
        names = unique_names([column.name for column in columns])
        blocks: list[Block] = [Paragraph(say.show(note), "warning") for note in self.asides]
        blocks.append(Tabular.of_frame(pl.DataFrame(dict(zip(names, columns, strict=True)))))
        if self.added.height > SHOWN_ROWS:
            blocks.append(Paragraph(say("report.more_rows", count=self.added.height - SHOWN_ROWS)))
        return blocks

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        return {"rows": self.added.height, "predictions": self.added.to_dict(as_series=False)}

    def to_frame(self) -> pl.DataFrame:
        return self.added
