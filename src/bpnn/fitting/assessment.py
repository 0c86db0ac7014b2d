"""Fitting a model, scoring it on rows that nothing was fitted or chosen on, and finding inputs that give it away."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Frame, Matrix, TableLike, dense, label
from bpnn.data.schema import UNSEEN
from bpnn.data.splits import sample_rows
from bpnn.data.structure.structure import Structure
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.fitting.baseline import Answerer, Baseline, fit_baseline
from bpnn.fitting.calibration import Fit, with_new_groups
from bpnn.fitting.fit import fit_structure
from bpnn.fitting.scores import score
from bpnn.fitting.settings import Settings
from bpnn.fitting.split import SplitPlan, Test
from bpnn.messages import Message, listed
from bpnn.names import find_columns, loosely
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import BaselineKind, PartName, ScoresByPart, SplitSummary, Testing, judged_part

GIVEAWAY_LOSS = 0.01  # of the target's variation that is left once the input is known
MOST_GIVEAWAYS = 5
# Giveaways are looked for in a sample, which a wide table keeps small.
MOST_SEARCHED_ROWS = 2000
SEARCHED_CELLS = 400_000
SPARE_ROWS = 100  # beyond those that the cells allow
FEWEST_SEARCHED_ROWS = 20

COMPARED_ROWS = 100_000


class Answers(NamedTuple):
    """One model's, for some rows."""

    values: Array  # as from `Predictor.values`
    chosen: Array | None  # for classes, the index of the one that it named

    @classmethod
    def of(cls, model: Answerer, data: Dataset, n_jobs: int | None) -> "Answers":
        values = model.values_of(data.frame, n_jobs)
        return cls(values, model.targets.choose(values) if model.targets.classes else None)


@dataclass
class Part:
    """Rows, with what was predicted for them."""

    data: Dataset
    rows: Array  # their places in the table that they came from
    values: Array  # as from `Predictor.values`
    chosen: Array | None = None  # as in `Answers`. In a cross-validation, each fold has a threshold of its own
    baseline: Answers | None = None
    units: Array | None = None  # rows that count as one, if the scores are to have intervals
    ensemble: Answers | None = None  # of the one that a compact network imitates
    fold_models: list[Predictor] = field(default_factory=list)  # if they answered, in place of the saved model
    folds: Array | None = None  # then, which of them answered each row

    def classes_named(self, targets: Targets) -> Array:
        """Each row's predicted class, as its index."""
        return targets.choose(self.values) if self.chosen is None else self.chosen


@dataclass
class ModelAndBaseline:
    """A fit, and the baseline on the same rows."""

    fit: Fit
    baseline: Baseline
    n_jobs: int | None

    @classmethod
    def fitted_to(
        cls, structure: Structure, settings: Settings, control: Control, kind: BaselineKind | None = None
    ) -> Self:
        fit = fit_structure(structure, settings, control)
        return cls(fit, fit_baseline(fit.data.only_counted(), settings, kind), settings.n_jobs)

    def refitted_to(self, structure: Structure, settings: Settings, control: Control) -> Self:
        """The same recipe on other rows: the same kind of baseline, and the same class to look out for."""
        targets = self.fit.predictor.targets
        if decision := targets.decision:
            # A threshold is set on calibrated probabilities.
            calibrate = settings.calibrate or decision.threshold is not None
            settings = replace(settings, positive=targets.classes[decision.positive], calibrate=calibrate)
        return self.fitted_to(structure, settings, control, self.baseline.kind)

    def allow_for_new_groups(self, name: str, tested: Part) -> None:
        """Gives a row whose label in that column is unseen the interval of these rows, whose groups were new too."""
        self.fit.predictor = with_new_groups(self.fit.predictor, name, tested.data.y, tested.values)

    def predict(self, data: Dataset, rows: Array, units: Array | None = None) -> Part:
        values, chosen = Answers.of(self.fit.predictor, data, self.n_jobs)
        part = Part(data, rows, values, chosen, Answers.of(self.baseline.model, data, self.n_jobs), units)
        if self.fit.teacher:
            part.ensemble = Answers.of(self.fit.teacher, data, self.n_jobs)
        return part


@dataclass
class Assessment:
    fit: Fit
    parts: dict[PartName, Part]
    testing: Testing

    @classmethod
    def of(cls, final: ModelAndBaseline, parts: dict[PartName, Part], split: SplitSummary, data: Dataset) -> Self:
        """Scores each part. `data` are the rows to search for inputs that give the target away."""
        if not np.isfinite(parts["train"].values).all():
            raise BpnnError(Message("fit.overflow"))
        targets = final.fit.predictor.targets
        scores: ScoresByPart = {}
        baseline: ScoresByPart = {}
        for name, part in parts.items():
            scores[name] = score(targets, part.data.y, part.values, part.units, part.chosen)
            if part.baseline and name != "validation":  # the baseline learned from those rows
                baseline[name] = score(targets, part.data.y, part.baseline.values, chosen=part.baseline.chosen)
        testing = Testing(split, scores, baseline, giveaways(data), baseline_kind=final.baseline.kind)
        name = judged_part(parts)
        if ensemble := parts[name].ensemble:
            testing.ensemble[name] = score(targets, parts[name].data.y, ensemble.values, chosen=ensemble.chosen)
        return cls(final.fit, parts, testing)


def assess(
    structure: Structure, settings: Settings, plan: SplitPlan, control: Control, test: Dataset | None = None
) -> Assessment:
    """Scores on `test` if it is given, and otherwise on the plan's folds. The model learns from `plan.final`."""
    data = structure.data.with_classes()
    is_scored = test is None and bool(plan.test.folds)
    new_groups = plan.new_groups if is_scored or data.task == REGRESSION else None
    other_fits = 0 if plan.final_model_is_tested else len(plan.test.folds)
    control.jobs = 1 + other_fits + (len(new_groups.folds) if new_groups else 0)
    settings = settings.sharing_time(control.jobs).flagging_rare_cases()

    final = ModelAndBaseline.fitted_to(structure.within(plan.final), replace(settings, calibrate=True), control)
    learned = final.fit.data
    stopped_on = final.fit.validation_rows
    trained_on = np.setdiff1d(np.flatnonzero(learned.counted), stopped_on)
    parts: dict[PartName, Part] = {"train": final.predict(learned.take(trained_on), plan.final[trained_on])}
    if len(stopped_on):
        parts["validation"] = final.predict(learned.take(stopped_on), plan.final[stopped_on])
    split = replace(plan.summary, train_rows=len(trained_on) + len(stopped_on), validation_rows=len(stopped_on))
    split = replace(split, outlier_rows=int(np.sum(~learned.counted)))
    if learned.labels is None:
        is_masked = np.isnan(learned.y) & ~np.isnan(data.y[plan.final])
        split = replace(split, outlier_cells=int(is_masked[learned.counted].sum()))
    if test:
        rows = np.arange(len(test))
        parts["test"] = final.predict(test, rows, units=rows)
        split = replace(split, method="file", test_rows=len(test))
    elif plan.final_model_is_tested:
        rows = plan.test.folds[0].held
        parts["test"] = final.predict(data.take(rows), rows, plan.test.units[rows])
    elif tested := _cross_validate(final, structure, settings, plan.test, control):
        parts["test"] = tested
    else:
        split = replace(split, method="none")

    on_new_groups = _cross_validate(final, structure, settings, new_groups, control) if new_groups else None
    if structure.group and on_new_groups:
        final.allow_for_new_groups(structure.group.name, on_new_groups)
    if on_new_groups and is_scored:
        parts["test_known_groups"] = parts.pop("test")
        parts["test"] = on_new_groups
    elif plan.new_groups:
        split = replace(split, grouped=False, group=None, new_group_rows=0)
    return Assessment.of(final, parts, split, learned.only_counted())


def _cross_validate(
    final: ModelAndBaseline, structure: Structure, settings: Settings, test: Test, control: Control
) -> Part | None:
    """Each fold's rows, predicted by a whole new fit to the others. Half-trained fits would say nothing."""
    data = structure.data.with_classes()
    parts = []
    models = []
    for train, held in test.folds:
        if control.stopped:
            return None
        refitted = final.refitted_to(structure.within(train), settings, control)
        parts.append(refitted.predict(data.take(held), held))
        models.append(refitted.fit.predictor)
    if not parts or control.stopped:
        return None
    rows = np.concatenate([part.rows for part in parts])
    order = np.argsort(rows)

    def joined(pieces: list[Answers]) -> Answers:
        chosen = [piece.chosen for piece in pieces if piece.chosen is not None]
        values = np.vstack([piece.values for piece in pieces])
        return Answers(values[order], np.concatenate(chosen)[order] if chosen else None)

    own = joined([Answers(part.values, part.chosen) for part in parts])
    of_ensembles = [part.ensemble for part in parts if part.ensemble]
    return Part(
        data=data.take(rows[order]),
        rows=rows[order],
        values=own.values,
        chosen=own.chosen,
        baseline=joined([part.baseline for part in parts if part.baseline]),
        units=test.units[rows[order]],
        ensemble=joined(of_ensembles) if of_ensembles else None,
        fold_models=models,
        folds=np.repeat(np.arange(len(parts)), [len(part.rows) for part in parts])[order],
    )


@dataclass
class CrossFitted(Predictor):
    """It is the saved model in all but `values`, whose raw rows end with one more column: their fold's number."""

    members: list[Predictor] = field(default_factory=list)

    @classmethod
    def of(cls, saved: Predictor, members: list[Predictor]) -> Self:
        return cls(**vars(saved), members=members)

    def values(self, raw: Matrix, n_jobs: int | None = None) -> Array:
        rows = dense(raw)
        folds = rows[:, -1]
        values = np.empty((len(rows), len(self.targets.value_names)))
        for fold in np.unique(folds):
            member = self.members[int(fold)]
            values[folds == fold] = member.values(self._recoded(rows[folds == fold, :-1], member), n_jobs)
        return values

    def _recoded(self, raw: Array, member: Predictor) -> Array:
        """Each member numbered the labels that it met in its own way."""
        recoded = raw.copy()
        for index in self.schema.categories:
            theirs = member.schema.columns[index]
            codes = [*map(theirs.parse, self.schema.columns[index].levels), len(theirs.levels), UNSEEN]
            recoded[:, index] = np.array(codes)[raw[:, index].astype(np.intp)]
        return recoded


def giveaways(data: Dataset) -> list[Message]:
    """Warnings of inputs that tell a target all by themselves: each row's is that of its neighbour along the input."""
    most_rows = min(MOST_SEARCHED_ROWS, SEARCHED_CELLS // data.frame.width + SPARE_ROWS)
    part = data.take(sample_rows(len(data), most_rows))
    if len(part) < FEWEST_SEARCHED_ROWS or part.frame.width < 2:
        return []
    shuffled = np.random.default_rng(0).random(len(part))  # ties, so that the order of the table says nothing
    warnings = []
    for index, name in enumerate(part.frame.names or []):
        column = part.frame.column(index)
        if index in part.frame.dates or not column.std() > 0:
            continue
        left = _left_unexplained(part.y[np.lexsort((shuffled, column))])
        if left.min() < GIVEAWAY_LOSS:
            warnings.append(Message("note.giveaway", name=name, target=part.names[left.argmin()]))
    return warnings[:MOST_GIVEAWAYS]


def _left_unexplained(y: Array) -> Array:
    """For each target, how much it changes from row to row, as a share of what a random order would give."""
    if y.ndim == 2:
        steps = np.square(np.diff(y, axis=0))
        is_telling = (~np.isnan(steps)).sum(axis=0) >= FEWEST_SEARCHED_ROWS - 1
        variance = known_mean(np.square(y - known_mean(y, axis=0)), axis=0)
        return np.where(is_telling, known_mean(steps, axis=0) / np.maximum(2 * variance, 1e-300), 1)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    needless_changes = np.sum(y[1:] != y[:-1]) - (len(shares) - 1)
    return np.array([needless_changes / len(y) / max(1 - shares @ shares, 1e-9)])


def given_part(predictor: Predictor, X: TableLike, y: ArrayLike | None) -> Part:
    """The rows that have answers, with their predictions."""
    data, rows = given_rows(X, y, predictor.targets)
    if not len(data):
        raise BpnnError(Message("checkup.no_answers", names=listed(predictor.targets.names)))
    return Part(data, rows, predictor.values_of(data.frame))


def was_learned_from(predictor: Predictor, data: Dataset) -> bool:
    """Whether the model recognises some of these rows."""
    support = predictor.support
    return support is not None and support.seen_rows.recognises(dense(predictor.schema.raw(data.frame)[:COMPARED_ROWS]))


def given_rows(X: TableLike, y: ArrayLike | None, targets: Targets) -> tuple[Dataset, Array]:
    """Those rows of X that have answers, and their places. With no `y`, X holds the answers too."""
    frame = Frame.of(X)
    if y is None:
        y = np.column_stack([np.asarray(X[name]) for name in _target_columns(targets, frame)])
    rows, answers = _labelled(np.asarray(y, object), len(frame), targets)
    return Dataset(frame.take(rows), answers, targets.task, targets.names), rows


def _target_columns(targets: Targets, frame: Frame) -> list[str]:
    try:
        return find_columns(targets.names, frame.names or [])
    except BpnnError as error:  # the reader drops a column that is empty
        raise BpnnError(Message("checkup.lacks_target", hint=error.message)) from None


def _as_numbers(y: Array, targets: Targets) -> Array:
    try:
        return y.astype(float)
    except ValueError:
        raise BpnnError(Message("checkup.not_numbers", names=listed(targets.names))) from None


def _labelled(y: Array, count: int, targets: Targets) -> tuple[Array, Array]:
    """The rows that have any answer, and those answers as a dataset holds them."""
    y = y.reshape(len(y), -1)
    if y.shape != (count, len(targets.names)):
        raise BpnnError(Message("report.wrong_y", shape=str(y.shape), rows=count, targets=len(targets.names)))
    rows = np.flatnonzero([any(cell is not None and cell == cell for cell in row) for row in y.tolist()])
    if not targets.classes:
        return rows, _as_numbers(y[rows], targets)
    known = {loosely(label(value)): value for value in targets.classes}  # 7.0 from a file is the class 7
    return rows, np.array([known.get(loosely(label(cell)), cell) for cell in y[rows, 0]])
