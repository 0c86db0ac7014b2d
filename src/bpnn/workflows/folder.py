"""Training and predicting on a folder of Parquet files, partition by partition."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bpnn.arrays import Array
from bpnn.cluster.connection import compute, shared, task
from bpnn.cluster.fitting import fit_partitions
from bpnn.cluster.parquet_folder import ByHash, ByTime, Division, Slice, glimpse, slices_of
from bpnn.cluster.partitions import Partitions, survey
from bpnn.cluster.scoring import with_exact_scores
from bpnn.data.reading import Reading
from bpnn.data.structure.replicates import find_copies, settings_recur
from bpnn.data.structure.structure import TIME_BLOCKS, Structure
from bpnn.data.structure.time_order import Moments
from bpnn.engine.training.control import Control
from bpnn.errors import BpnnError
from bpnn.evaluation.assessment import Assessment, Contenders
from bpnn.evaluation.baseline import fit_baseline
from bpnn.files import write_file
from bpnn.fitting.calibration import with_new_groups
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.predictor.testing import PartName, SplitSummary
from bpnn.request import Problem, Request
from bpnn.tables.hints import Hints
from bpnn.tables.reading import convert
from bpnn.tables.writing import beside
from bpnn.workflows.outcome import Outcome, write_up


def train_folder(folder: Path, request: Request, control: Control) -> Outcome:
    """A sample of the rows gives the structure, as a single file's rows would. Then every partition is read alike."""
    if request.test.folds or request.test.refit or request.test_table is not None or (request.group and request.time):
        raise BpnnError(Message("folder.only_a_share"))
    slices = slices_of(folder)
    table, places = glimpse(slices, request.hints, request.settings.random_state)
    problem = request.pose(table)
    structure = problem.structure
    share = request.test.held_share
    seed = request.settings.random_state
    rule = ByHash(_kept_together(structure), share, seed)
    group = structure.group if structure.group and structure.group.is_input and share else None
    settings = request.settings.sharing_time(2 if group else 1).flagging_rare_cases()

    job = _Job(slices, problem, request.hints, settings, control)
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
class _Job:
    slices: list[Slice]
    sample: Problem
    hints: Hints
    settings: Settings
    control: Control

    def assess(self, rule: ByHash | ByTime) -> tuple[Assessment, int]:
        """A model that is tested by this rule, and the count of rows that have a target."""
        sides = self._sides(rule)
        train = sides["train"]
        fit = fit_partitions(train, replace(self.settings, calibrate=True), self.control)
        contenders = Contenders(fit, fit_baseline(fit.data, self.settings), self.settings.n_jobs)
        parts = {}
        for name, side in sides.items():
            rows = np.arange(len(side.sample))
            units = side.sample.groups if isinstance(rule, ByHash) else rows
            parts[name] = contenders.predict(side.sample, rows, units=units if name == "test" else None)
        split = SplitSummary(
            method="holdout" if "test" in sides else "none",
            folds=len(sides) - 1,
            train_rows=len(train),
            test_rows=len(sides.get("test", ())),
            in_time_order=isinstance(rule, ByTime),
            grouped=self.sample.roles.group is not None,
        )
        assessment = Assessment.of(contenders, parts, split, train.sample)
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
