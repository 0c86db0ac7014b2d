"""`bpnn.DynamicModel`: what `bpnn.fit(..., dynamic=True)` gives. Like `Model`, it is a thin front."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bpnn.arrays import Array, as_rows
from bpnn.data.frame import Frame, TableLike, is_pandas
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import TableSource, as_table
from bpnn.data.tables.table import Table
from bpnn.errors import BpnnError
from bpnn.files import PathLike, write_file
from bpnn.messages import Message
from bpnn.names import LANGUAGES, find_columns
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.predictor.logs import Signals, Simulation, first_rows, simulate
from bpnn.predictor.plant import FittedPlant
from bpnn.predictor.prediction_table import OUTSIDE, as_pandas, names_marked
from bpnn.report.page import Page
from bpnn.report.result import recorded
from bpnn.studies.simulation import FreeRun, SimulationReport, describe_plant


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        """Not for a dynamic model."""
        raise BpnnError(Message("dynamic.not_for_it", name=name))

    return refuse


@dataclass(repr=False)
class DynamicModel(FittedPlant):
    """A model of a plant, whose outputs follow its inputs over time.

    Wherever a method takes a `table`, that may be a file's path, a frame, a dict of columns, or an array of the
    inputs. Its rows follow each other at the training log's step. Any columns of time and of groups are heeded as in
    training, and results keep the table's own order.
    """

    test_run: FreeRun | None = None  # that `bpnn.fit` has just made, which is never saved
    task = "dynamic"

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"test_run": None}

    @property
    def inputs(self) -> list[str]:
        """The names of the columns that drive it."""
        return self.plant.schema.names

    @property
    def targets(self) -> list[str]:
        """The names of the columns that it simulates."""
        return self.plant.targets

    @property
    def scores(self) -> dict[str, Any]:
        """Of the free run, as in `scores["test"]["level"]["rmse"]`."""
        return {"test": {name: asdict(one) for name, one in self.test.items()}} if self.test else {}

    def hints(self, given: Hints | None = None) -> Hints:
        """How to read new logs as the training log was read. What the user has `given` comes first."""
        clock = self.plant.clock
        needed = [*self.inputs, *clock.columns, *filter(None, [clock.group])]
        hints = self.reading.hints(given or Hints(), needed, self.targets, with_targets=True)
        return replace(hints, unnamed=(*hints.unnamed, tuple(self.inputs)))

    def _signals(self, table: TableSource) -> Signals:
        if isinstance(table, np.ndarray | list | tuple) and not isinstance(table[0] if len(table) else 0, dict):
            table = Frame(as_rows(table, len(self.inputs), float, "table"), self.inputs)
        read = table if isinstance(table, Table) else as_table(table, self.hints())
        return Signals.of(read.frame, self.inputs, self.targets, self.plant.clock)

    def simulate(self, table: TableSource, start: "ArrayLike | TableSource" = None) -> Array:
        """The outputs for every row, from the inputs alone: (rows,) for one target, and (rows, targets) for several.

        Args:
            table: The inputs. Any targets in it are not looked at.
            start: The measured outputs of the first rows, which are returned as they are: an array, or a frame with the
                targets. Without it, the run starts from the training log's mean.
        """
        signals = self._signals(table)
        Y = np.full(signals.Y.shape, np.nan)
        if start is not None:
            given = self._outputs_in(start)
            if len(given) > len(Y) or np.isinf(given).any():
                raise BpnnError(Message("dynamic.bad_start", rows=len(Y)))
            Y[: len(given)] = given
        signals.Y = Y[signals.runs.order]
        values = signals.in_table_order(self.plant.run(signals.standardised(self.plant.center, self.plant.scale)))
        values = np.where(np.isnan(Y), values, Y)
        return values[:, 0] if len(self.targets) == 1 else values

    def _outputs_in(self, start: TableSource) -> Array:
        if hasattr(start, "columns") or isinstance(start, dict):
            frame = as_table(start, self.hints()).frame
            start = frame[find_columns(self.targets, frame.columns)].to_numpy()
        return as_rows(start, len(self.targets), float, "start")

    def predict(self, table: TableSource, ahead: int | None = None) -> Array:
        """The values of `predictions`, shaped as for `simulate`."""
        values = self._predicted(self._signals(table), USUAL_COVERAGE, ahead).values
        return values[:, 0] if len(self.targets) == 1 else values

    def predictions(self, table: TableSource, coverage: float | None = None, ahead: int | None = None) -> TableLike:
        """The columns that `bpnn predict` adds: a free run, its intervals, and the inputs that are out of range.

        A run starts from the targets that the table has. If they go on to the run's end, only the first 50 are used.

        Args:
            table: The inputs, and any measured targets.
            coverage: Of the intervals; by default 0.9.
            ahead: Instead predict each row from all the targets that were measured up to so many rows before it.

        Returns:
            For a pandas frame, a pandas frame with the same index. Otherwise a polars frame.
        """
        signals = self._signals(table)
        run = self._predicted(signals, USUAL_COVERAGE if coverage is None else coverage, ahead)
        parts = {"predicted": run.values, "low": run.low, "high": run.high}
        columns = {
            f"{name}_{part}": values[:, k] for part, values in parts.items() for k, name in enumerate(self.targets)
        }
        outside = names_marked(self.plant.schema.outside(signals.in_table_order(signals.U)), self.inputs)
        added = pl.DataFrame({**columns, OUTSIDE: outside})
        return as_pandas(added, table.index) if is_pandas(table) else added

    def _predicted(self, signals: Signals, coverage: float, ahead: int | None) -> Simulation:
        log = signals.standardised(self.plant.center, self.plant.scale)
        if ahead is None:
            is_measured_to_end = ~np.isnan(log.Y[log.runs[:, 1] - 1]).all(axis=1)
            log = log.knowing(first_rows(log) | ~np.repeat(is_measured_to_end, log.lengths))
        elif np.isnan(log.Y).all():
            raise BpnnError(Message("dynamic.needs_targets", names=self.targets))
        return Simulation(*map(signals.in_table_order, simulate(self.plant, log, coverage, ahead)))

    @recorded
    def score(self, table: TableSource) -> SimulationReport:
        """Tests it on a log with measured targets, by a free run from the first 50 rows of each run."""
        signals = self._signals(table)
        log = signals.standardised(self.plant.center, self.plant.scale)
        run = FreeRun.of(self.plant, log, first_rows(log))
        if not (scores := run.scores(self.targets)):
            raise BpnnError(Message("dynamic.needs_targets", names=self.targets))
        return SimulationReport(self, scores, run)

    def summary(self) -> SimulationReport:
        """Its test, as `bpnn train` and `bpnn inspect` show it."""
        return SimulationReport(self, self.test, self.test_run)

    def report(self, table: TableSource = None, lang: str = "en") -> Page:
        """The run against the truth, the residuals' correlations and step responses: of its test, or for that log."""
        return (self.summary() if table is None else self.score(table)).page(lang)

    def export(self, to: str, path: PathLike | None = None) -> bytes:
        """A step function with its state, in `python`, `matlab` or `c`. It is also written to any `path`."""
        from bpnn.export.plant import export_plant

        content = export_plant(self.plant, to, Path(path).stem if path else "model")
        if path:
            write_file(path, content)
        return content

    def describe(self, lang: str = "en") -> list[str]:
        """What the model is, as lines of plain words in `en` or `zh`."""
        return [LANGUAGES[lang].show(line) for line in describe_plant(self.plant)]

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        from bpnn.predictor.storage.model_file import to_bytes

        return to_bytes(self)

    def save(self, path: PathLike) -> None:
        """Writes a model file, for `bpnn.load` and the command line."""
        write_file(path, self.to_bytes())

    explain = _refusing("explain")
    gradient = _refusing("gradient")
    importance = _refusing("importance")
    optimize = _refusing("optimize")
    suggest = _refusing("suggest")
    surface = _refusing("surface")
    trace = _refusing("trace")

    def __repr__(self) -> str:
        return f"DynamicModel({', '.join(self.targets)} from {len(self.inputs)} inputs)"
