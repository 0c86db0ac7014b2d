"""A folder of Parquet files, as the command line takes it: training and predicting, partition by partition."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.cluster.connection import compute, shared, task
from bpnn.cluster.fitting import fit_partitions
from bpnn.cluster.partitions import Partitions, survey, with_exact_scores
from bpnn.data.dataset import Dataset
from bpnn.data.schema import Reading
from bpnn.data.splits import sample_rows
from bpnn.data.structure.replicates import find_copies, settings_recur
from bpnn.data.structure.roles import Roles
from bpnn.data.structure.structure import TIME_BLOCKS, Structure
from bpnn.data.structure.time_order import Moments
from bpnn.data.tables.header import unique_names
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.reading import convert
from bpnn.data.tables.table import Table
from bpnn.data.tables.writing import beside
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.files import write_file
from bpnn.fitting.assessment import Assessment, ModelAndBaseline
from bpnn.fitting.baseline import fit_baseline
from bpnn.fitting.calibration import with_new_groups
from bpnn.fitting.request import PosedTable, Request
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.predictor.testing import PartName, SplitSummary
from bpnn.training import Outcome, write_up

PARTITION_CELLS = 2_000_000
FEWEST_PARTITION_ROWS = 1000
SAMPLE_CELLS = 1_000_000
HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Slice:
    """Some rows of one file."""

    path: Path
    start: int
    rows: int
    first_row: int  # its place among the rows of the whole folder
    path_columns: dict[str, str | None] = field(default_factory=dict)

    def read(self) -> pl.DataFrame:
        """The path's columns come first, so that the file's last column stays the default target."""
        stored = pl.scan_parquet(self.path, glob=False).slice(self.start, self.rows).collect()
        from_path = {name: value for name, value in self.path_columns.items() if name not in stored.columns}
        columns = [pl.repeat(value, stored.height, dtype=pl.String, eager=True) for value in from_path.values()]
        names = unique_names([*from_path, *stored.columns])
        return pl.DataFrame(dict(zip(names, [*columns, *stored], strict=True)))


def _path_columns(path: Path, folder: Path) -> dict[str, str | None]:
    """Hive's layout, which pandas and Spark write, keeps a column in folders' names, as in site=north/0.parquet."""
    columns = {}
    for part in path.relative_to(folder).parent.parts:
        name, equals, value = part.partition("=")
        if equals:
            columns[unquote(name)] = None if value == HIVE_GAP else unquote(value)
    return columns


def slices_of(folder: Path) -> list[Slice]:
    """Only the files' footers are read here."""
    root = folder.resolve()
    slices = []
    first_names = None
    rows_before = 0
    for path in sorted(root.rglob("*.parquet")):
        try:
            scan = pl.scan_parquet(path, glob=False)
            stored_names = scan.collect_schema().names()
            rows = scan.select(pl.len()).collect().item()
        except (OSError, pl.exceptions.PolarsError) as error:
            raise BpnnError(Message("folder.unreadable", path=str(path), reason=str(error).splitlines()[0])) from None
        path_columns = _path_columns(path, root)
        names = {*stored_names, *path_columns}
        first_names = first_names or names
        if names != first_names:
            raise BpnnError(Message("folder.other_columns", path=str(path)))
        step = max(FEWEST_PARTITION_ROWS, PARTITION_CELLS // max(1, len(names)))
        for start in range(0, rows, step):
            slices.append(Slice(path, start, min(step, rows - start), rows_before + start, path_columns))
        rows_before += rows
    if not slices:
        raise BpnnError(Message("folder.no_rows", path=str(folder)))
    return slices


def _glimpse(piece: Slice, rows: Array) -> pl.DataFrame:
    return piece.read()[rows]


def glimpse(slices: list[Slice], hints: Hints, seed: int) -> tuple[Table, Array]:
    """A sample from every file, read as one table, and each row's place in the folder. It settles the structure."""
    width = replace(slices[0], rows=1).read().width
    share = SAMPLE_CELLS / width / sum(piece.rows for piece in slices)
    drawn = [
        (piece, sample_rows(piece.rows, math.ceil(share * piece.rows), seed + k)) for k, piece in enumerate(slices)
    ]
    samples = compute([task(_glimpse, piece, rows) for piece, rows in drawn])
    places = np.concatenate([piece.first_row + rows for piece, rows in drawn])
    return convert(pl.concat(samples, how="diagonal_relaxed"), hints), places


class Sides(NamedTuple):
    is_tested: Array
    groups: Array  # as for `Dataset.groups`, and numbered alike in every slice


@dataclass(frozen=True)
class ByHash:
    """Tests a share of the rows. Those that agree in these columns stay together; with no columns, none need to."""

    columns: list[str]
    share: float
    seed: int

    @property
    def tests_some(self) -> bool:
        return self.share > 0

    def divide(self, frame: pl.DataFrame, places: Array) -> Sides:
        keys = pl.DataFrame([frame[name] for name in self.columns] or [pl.Series(places)])
        hashes = keys.hash_rows(self.seed).to_numpy()
        return Sides(is_tested=hashes / 2.0**64 < self.share, groups=hashes)


@dataclass(frozen=True)
class ByTime:
    """Tests the rows from one moment on. If no columns tell the time, a row's place does."""

    time: Moments  # without its days
    start: float
    stretch: float  # of time, whose rows stay together inside the training rows

    @property
    def tests_some(self) -> bool:
        return self.start < math.inf

    def divide(self, frame: pl.DataFrame, places: Array) -> Sides:
        times = self.time.read_from(frame) if self.time.columns else places
        return Sides(is_tested=times >= self.start, groups=np.nan_to_num(times / self.stretch).astype(int))


@dataclass(frozen=True, kw_only=True)
class Division:
    """Reads a slice's training rows or its test rows, with no need to see the other slices."""

    hints: Hints
    roles: Roles
    rule: ByHash | ByTime

    def train(self, piece: Slice) -> Dataset:
        return self._side(piece, tested=False)

    def test(self, piece: Slice) -> Dataset:
        return self._side(piece, tested=True)

    def _side(self, piece: Slice, tested: bool) -> Dataset:
        frame = convert(piece.read(), self.hints).frame
        rows = self.roles.labelled_rows(frame)
        sides = self.rule.divide(frame[rows], piece.first_row + rows)
        chosen = sides.is_tested == tested
        data = self.roles.dataset(frame[rows[chosen]])
        return replace(data, groups=sides.groups[chosen])


def train_folder(folder: Path, request: Request, control: Control) -> Outcome:
    """A sample of the rows gives the structure, as a single file's rows would. Then every partition is read alike."""
    if (
        request.test_choice.folds
        or request.test_choice.refit
        or request.test_table is not None
        or (request.group and request.time)
    ):
        raise BpnnError(Message("folder.only_a_share"))
    slices = slices_of(folder)
    table, places = glimpse(slices, request.hints, request.settings.random_state)
    problem = request.pose(table)
    structure = problem.structure
    share = request.test_choice.held_share
    seed = request.settings.random_state
    rule = ByHash(_kept_together(structure), share, seed)
    group = structure.group if structure.group and structure.group.is_input and share else None
    settings = request.settings.sharing_time(2 if group else 1).flagging_rare_cases()

    job = _FolderJob(slices, problem, request.hints, settings, control)
    assessment, rows = job.assess(_later_rows(structure.time, places[problem.rows], share) if structure.time else rule)
    if group:
        assessment = _with_new_groups(assessment, job.assess(ByHash([group.name], share, seed))[0], group.name)
    notes = problem.notes(places + 1, unlabelled=sum(piece.rows for piece in slices) - rows)
    notes.append(Message("note.sampled"))
    if share and not structure.time and rule.columns == structure.roles.inputs and structure.replicates is not None:
        notes.append(Message("note.replicates"))
    model = write_up(request, problem, assessment, assessment.fit.data, rows, notes)
    return Outcome(model, assessment, np.empty(0))


def _later_rows(time: Moments, places: Array, share: float) -> ByTime:
    first, start, last = np.nanquantile(time.days if time.columns else places, [0, 1 - share, 1])
    return ByTime(time._replace(days=np.empty(0)), start if share else np.inf, stretch=(last - first) / TIME_BLOCKS)


def _kept_together(sample: Structure) -> list[str]:
    """The columns whose equal rows stay on one side. Replicates may be there though the sample shows none."""
    roles = sample.roles
    if roles.group:
        return [roles.group]
    if not settings_recur(sample.data):
        return roles.inputs
    return [] if find_copies(sample.data) is None else roles.inputs + roles.targets


@dataclass
class _FolderJob:
    slices: list[Slice]
    sample: PosedTable
    hints: Hints
    settings: Settings
    control: Control

    def assess(self, rule: ByHash | ByTime) -> tuple[Assessment, int]:
        """A model that is tested by this rule, and the count of rows that have a target."""
        sides = self._sides(rule)
        train = sides["train"]
        fit = fit_partitions(train, replace(self.settings, calibrate=True), self.control)
        models = ModelAndBaseline(fit, fit_baseline(fit.data, self.settings), self.settings.n_jobs)
        parts = {}
        for name, side in sides.items():
            rows = np.arange(len(side.sample))
            units = side.sample.groups if isinstance(rule, ByHash) else rows
            parts[name] = models.predict(side.sample, rows, units=units if name == "test" else None)
        split = SplitSummary(
            method="holdout" if "test" in sides else "none",
            folds=len(sides) - 1,
            train_rows=len(train),
            test_rows=len(sides.get("test", ())),
            in_time_order=isinstance(rule, ByTime),
            grouped=self.sample.roles.group is not None,
        )
        assessment = Assessment.of(models, parts, split, train.sample)
        scores = assessment.testing.scores
        for name, side in sides.items():
            scores[name] = with_exact_scores(scores[name], side, fit.predictor)
        return assessment, sum(map(len, sides.values()))

    def _sides(self, rule: ByHash | ByTime) -> dict[PartName, Partitions]:
        roles = self.sample.roles
        reading = Reading.of_table(self.sample.table, roles.inputs + roles.targets, self.hints)
        time = rule.time.columns if isinstance(rule, ByTime) else []
        styles = reading.styles | {name: self.sample.table.styles[name] for name in time}
        division = Division(hints=Hints(missing=self.hints.missing, known=styles), roles=roles, rule=rule)
        seed = self.settings.random_state
        sides: dict[PartName, Partitions] = {"train": survey([task(division.train, one) for one in self.slices], seed)}
        if rule.tests_some:
            sides["test"] = survey([task(division.test, one) for one in self.slices], seed)
        return sides


def _with_new_groups(known: Assessment, new: Assessment, name: str) -> Assessment:
    """The first assessment, with the second's test as its own, and its own as that on known groups."""
    tested = new.parts["test"]
    known.fit.predictor = with_new_groups(known.fit.predictor, name, tested.data.y, tested.values)
    known.parts["test_known_groups"] = known.parts.pop("test")
    known.parts["test"] = tested
    for ours, theirs in [(known.testing.scores, new.testing.scores), (known.testing.baseline, new.testing.baseline)]:
        ours["test_known_groups"] = ours.pop("test")
        ours["test"] = theirs["test"]
    rows = new.testing.split.test_rows
    known.testing.split = replace(known.testing.split, grouped=True, group=name, new_group_rows=rows)
    return known


@dataclass
class _Predicting:
    model: Model
    hints: Hints
    coverage: float | None

    def write(self, piece: Slice, out: Path) -> int:
        table = convert(piece.read(), self.hints)
        write_file(out, beside(table, self.model.predictions(table, self.coverage), "parquet"))
        return piece.rows


def predict_folder(model: Model, folder: Path, out: Path, hints: Hints, coverage: float | None) -> int:
    """Writes one file for each partition, numbered in the rows' order. Returns the count of rows."""
    target = out.resolve()
    is_occupied = out.exists() and (not out.is_dir() or any(out.iterdir()))
    if is_occupied or target.is_relative_to(folder.resolve()):
        raise BpnnError(Message("folder.bad_out", path=str(out)))
    slices = slices_of(folder)
    job = shared(_Predicting(model, model.hints(hints), coverage))
    out.mkdir(parents=True, exist_ok=True)
    tasks = [task(_Predicting.write, job, piece, target / f"part-{k:06}.parquet") for k, piece in enumerate(slices)]
    return sum(compute(tasks))
