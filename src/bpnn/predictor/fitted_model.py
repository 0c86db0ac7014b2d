"""Everything that a model file holds, and how such a model reads new rows: as its training table was read."""

from dataclasses import dataclass, field, replace
from os import PathLike as OsPathLike
from typing import TYPE_CHECKING, Self

import numpy as np

from bpnn import __version__
from bpnn.arrays import Array
from bpnn.data.dataset import Dataset, extreme_rows
from bpnn.data.frame import Frame, Matrix, collected, dense
from bpnn.data.schema import UNSEEN, Column, Reading, Schema
from bpnn.data.splits import sample_rows
from bpnn.data.tables.hints import Hints
from bpnn.files import PathLike
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import Testing

if TYPE_CHECKING:
    from bpnn.data.tables.reading import TableSource
    from bpnn.data.tables.table import Table

FEWEST_KEPT_ROWS = 10
MOST_KEPT_ROWS = 5000
MOST_KEPT_CELLS = 200_000

MOST_BINS = 10
FEWEST_ROWS_IN_BIN = 10  # for each bin, so that the cuts do not give the rows back
MOST_LABELS = 20  # the commonest

DIRECTION_OPTIONS = {"increasing", "decreasing", "monotonic_cst"}  # with which a model is monotone


@dataclass
class KeptRows:
    raw: Array
    y: Array  # (rows, targets); a class is its index

    @classmethod
    def of(cls, predictor: Predictor, data: Dataset) -> Self:
        return cls(dense(predictor.schema.raw(data.frame)), _answers(predictor, data).astype(np.float64))

    @classmethod
    def sampled(cls, predictor: Predictor, data: Dataset) -> Self:
        """A sample, and the rows with each target's highest and lowest value."""
        y = _answers(predictor, data)
        count = int(np.clip(MOST_KEPT_CELLS // data.frame.width, FEWEST_KEPT_ROWS, MOST_KEPT_ROWS))
        rows = np.unique(np.concatenate([sample_rows(len(y), count), extreme_rows(y)]))
        return cls.of(predictor, data.take(rows))


def _answers(predictor: Predictor, data: Dataset) -> Array:
    return data.y if data.labels is None else predictor.targets.codes(data.y)[:, None]


@dataclass(frozen=True)
class Counts:
    """How many of one input's cells are of each sort."""

    usual: list[int]  # of numbers, those below each cut; of labels, each common one
    gaps: int
    strange: int  # outside the training range, or a label that training never saw

    @classmethod
    def of(cls, column: Column, cuts: list[float], values: Array) -> Self:
        """From raw values."""
        if column.kind == "category":
            usual = [np.sum(values == code) for code in range(min(MOST_LABELS, len(column.levels)))]
            gaps = values == len(column.levels)
            strange = values == UNSEEN
        else:
            usual = [np.sum(values < cut) for cut in cuts]
            gaps = np.isnan(values)
            strange = (values < column.low) | (values > column.high)
        return cls(list(map(int, usual)), int(gaps.sum()), int(strange.sum()))


@dataclass(frozen=True)
class InputProfile:
    cuts: list[float]  # near the deciles. Labels have none
    counts: Counts
    mean: float | None  # of numbers
    lone_labels: int  # that only one row has. New rows bring about as many unseen ones (Good 1953)

    @classmethod
    def of(cls, column: Column, values: Array) -> Self:
        if column.kind == "category":
            lone = np.sum(np.unique(values[values != UNSEEN], return_counts=True)[1] == 1)
            return cls([], Counts.of(column, [], values), None, int(lone))
        present = np.sort(values[~np.isnan(values)])
        cuts = _cuts(present)
        mean = float(present.mean()) if len(present) >= FEWEST_ROWS_IN_BIN else None
        return cls(cuts, Counts.of(column, cuts, values), mean, lone_labels=0)


@dataclass(frozen=True)
class Profile:
    rows: int
    inputs: list[InputProfile]

    @classmethod
    def of(cls, schema: Schema, raw: Array) -> Self:
        inputs = [InputProfile.of(column, values) for column, values in zip(schema.columns, raw.T, strict=True)]
        return cls(len(raw), inputs)


def _cuts(ordered: Array) -> list[float]:
    """Each lies half way between two neighbouring values, and so is none of the user's."""
    bins = min(MOST_BINS, len(ordered) // FEWEST_ROWS_IN_BIN)
    rises = np.flatnonzero(np.diff(ordered)) + 1
    if bins < 2 or not len(rises):
        return []
    wanted = np.arange(1, bins) * len(ordered) / bins
    places = np.unique(rises[abs(rises - wanted[:, None]).argmin(axis=1)])
    return [float(cut) for cut in (ordered[places - 1] + ordered[places]) / 2]


@dataclass(frozen=True)
class SizeTrial:
    """How one size of the hidden layer did in a search."""

    hidden: int
    error: float
    standard_error: float
    chosen: bool


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where a model came from."""

    version: str = __version__
    seed: int = 0
    settings: dict[str, object] = field(default_factory=dict)  # the other options that were given, as plain values
    rows: int = 0
    notes: list[Message] = field(default_factory=list)  # on what was done with the table
    size_search: list[SizeTrial] = field(default_factory=list)
    file: str | None = None  # the table's name
    command: str | None = None  # that repeats the job


@dataclass(repr=False)
class FittedModel:
    predictor: Predictor
    origin: Origin
    reading: Reading | None = None  # None if the rows did not pass through the reader
    testing: Testing | None = None
    landmarks: KeptRows | None = None
    keeps_rows: bool = False  # whether the landmarks are saved with it
    profile: Profile | None = None  # as loaded; see `input_profile`

    @property
    def was_interrupted(self) -> bool:
        reasons = [learner.history.stop_reason for learner in self.predictor.learners if learner.history]
        return "interrupted" in reasons or Message("note.interrupted") in self.origin.notes

    def input_profile(self) -> Profile | None:
        """Made on first use, since it may cost more than a small fit. An imported model has none."""
        if self.profile is None and self.landmarks is not None:
            self.profile = Profile.of(self.predictor.schema, self.landmarks.raw)
        return self.profile

    def __getstate__(self) -> dict[str, object]:
        """What is saved, in a model file or a pickle."""
        return vars(self) | {"landmarks": self.landmarks if self.keeps_rows else None, "profile": self.input_profile()}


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
        from bpnn.data.tables.reading import as_table

        if not (is_path or hasattr(X, "get_columns")):
            X = Frame.of(X)
            if X.names is None:
                self.predictor.schema.check_width(X)
                X = replace(X, names=self.inputs)
            # That is far quicker for a few rows, and needs none of the threads that a forked server lacks.
            if self.reading and not with_targets and (plain := self.reading.without_parsing(X, self.predictor.schema)):
                return plain
        return as_table(X, self.hints(with_targets=with_targets)).frame

    def raw(self, X: "TableSource") -> Matrix:
        """The inputs as `predictor` takes them: in order, with dates as days and labels as their numbers."""
        return self.predictor.schema.raw(self._converted(X))

    def read_samples(self, path: PathLike, given: Hints | None = None) -> "Table":
        """A file of measured rows. Its totals and footers are left out as in training, and its cells read alike."""
        from bpnn.data.tables.reading import convert, read

        found = read(path, replace(given or Hints(), ignore=(*self.inputs, *self.targets)))
        return convert(found.cells, self.hints(given, with_targets=True), separator=found.separator)

    def _samples(self, table: "TableSource") -> "TableSource":
        if isinstance(table, str | OsPathLike):
            table = self.read_samples(table)
        return self._converted(table, with_targets=True)
