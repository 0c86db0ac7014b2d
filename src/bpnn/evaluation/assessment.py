"""Fitting a model and scoring it on rows that nothing was fitted or chosen on."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.structure.structure import Structure
from bpnn.engine.training.control import Control
from bpnn.errors import BpnnError
from bpnn.evaluation.baseline import Answerer, Baseline, fit_baseline
from bpnn.evaluation.giveaways import giveaways
from bpnn.evaluation.scores import score
from bpnn.evaluation.split_plan import SplitPlan, Test
from bpnn.fitting.calibration import with_new_groups
from bpnn.fitting.fit import fit_structure
from bpnn.fitting.result import Fit
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets
from bpnn.predictor.testing import BaselineKind, PartName, ScoresByPart, SplitSummary, Testing, judged_part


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
class Contenders:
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
    def of(cls, final: Contenders, parts: dict[PartName, Part], split: SplitSummary, data: Dataset) -> Self:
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

    final = Contenders.fitted_to(structure.within(plan.final), replace(settings, calibrate=True), control)
    learned = final.fit.data
    stopped_on = final.fit.validation_rows
    trained_on = np.setdiff1d(np.flatnonzero(learned.counted), stopped_on)
    parts: dict[PartName, Part] = {"train": final.predict(learned.take(trained_on), plan.final[trained_on])}
    if len(stopped_on):
        parts["validation"] = final.predict(learned.take(stopped_on), plan.final[stopped_on])
    split = replace(plan.summary, train_rows=len(trained_on) + len(stopped_on), validation_rows=len(stopped_on))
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
    final: Contenders, structure: Structure, settings: Settings, test: Test, control: Control
) -> Part | None:
    """Each fold's rows, predicted by a whole new fit to the others. Half-trained fits would say nothing."""
    data = structure.data.with_classes()
    parts = []
    models = []
    for train, held in test.folds:
        if control.stopped:
            return None
        contenders = final.refitted_to(structure.within(train), settings, control)
        parts.append(contenders.predict(data.take(held), held))
        models.append(contenders.fit.predictor)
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
