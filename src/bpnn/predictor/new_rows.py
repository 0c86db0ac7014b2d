"""How a fitted model reads new rows: as its training table was read."""

from dataclasses import replace
from os import PathLike as OsPathLike
from typing import TYPE_CHECKING

from bpnn.data.frame import Frame, Matrix, collected
from bpnn.data.reading import Reading
from bpnn.files import PathLike
from bpnn.predictor.fitted_model import FittedModel
from bpnn.tables.hints import Hints

if TYPE_CHECKING:
    from bpnn.data.sources import TableSource
    from bpnn.tables.table import Table


class ReadsNewRows(FittedModel):
    @property
    def inputs(self) -> list[str]:
        """The names of the columns that it predicts from."""
        return self.predictor.schema.names

    @property
    def targets(self) -> list[str]:
        """The names of the columns that it predicts."""
        return self.predictor.targets.names

    def hints(self, given: Hints | None = None, *, with_targets: bool = False) -> Hints:
        """How to read new rows as the training table was read. What the user has `given` comes first."""
        reading = self.reading or Reading.of_schema(self.predictor.schema, self.targets)
        return reading.hints(given or Hints(), self.inputs, self.targets, with_targets=with_targets)

    def _converted(self, X: "TableSource", *, with_targets: bool = False) -> "TableSource":
        """What the reader did to the training table, it does to any new one."""
        X = self.predictor.schema.completed(collected(X))
        if hasattr(X, "styles") and hasattr(X, "cells"):  # a `Table`, which has been read already
            return X.frame
        is_path = isinstance(X, str | OsPathLike)
        if not (is_path or (self.reading and self.reading.changed_cells)):
            return X
        from bpnn.data.sources import as_table

        if not (is_path or hasattr(X, "get_columns")):
            X = Frame.of(X)
            if X.names is None:
                self.predictor.schema.check_width(X)
                X = replace(X, names=self.inputs)
        return as_table(X, self.hints(with_targets=with_targets)).frame

    def raw(self, X: "TableSource") -> Matrix:
        """The inputs as `predictor` takes them: in order, with dates as days and labels as their numbers."""
        return self.predictor.schema.raw(self._converted(X))

    def read_samples(self, path: PathLike, given: Hints | None = None) -> "Table":
        """A file of measured rows. Its totals and footers are left out as in training, and its cells read alike."""
        from bpnn.tables.reading import convert, read

        found = read(path, replace(given or Hints(), ignore=(*self.inputs, *self.targets)))
        return convert(found.cells, self.hints(given, with_targets=True), separator=found.separator)

    def _samples(self, table: "TableSource") -> "TableSource":
        if isinstance(table, str | OsPathLike):
            table = self.read_samples(table)
        return self._converted(table, with_targets=True)
