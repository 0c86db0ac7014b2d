"""The end of a training job: the model, and the rows behind its report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.dataset import Dataset
from bpnn.data.reading import Reading
from bpnn.evaluation.assessment import Assessment, Part
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.predictor.footprint.footprint import Footprint
from bpnn.predictor.kept_rows import KeptRows
from bpnn.predictor.testing import PartName
from bpnn.render.page import Page
from bpnn.report.evidence import Evidence
from bpnn.request import Problem, Request


def write_up(
    request: Request, problem: Problem, assessment: Assessment, data: Dataset, rows: int, notes: Sequence[Message]
) -> Model:
    """The model, with all that `inspect` and the report say about it. `data` are the `rows`, or a sample of them."""
    fit = assessment.fit
    roles = problem.roles
    origin = fit.origin(request.settings, rows)
    origin = replace(origin, notes=[*notes, *fit.notes], file=request.file, command=request.command)
    landmarks = KeptRows.sampled(fit.predictor, data.only_counted())
    footprint = partial(Footprint.of, fit.predictor.schema, landmarks.raw, problem.structure.relations)
    return Model(
        predictor=replace(fit.predictor, whereabouts=footprint),
        origin=origin,
        reading=Reading.of_table(problem.table, roles.inputs + roles.targets, request.hints),
        testing=assessment.testing,
        landmarks=landmarks,
        keeps_rows=request.settings.keep_rows,
        parts=assessment.parts,
    )


@dataclass
class Outcome:
    model: Model
    assessment: Assessment
    labelled: Array  # the table's rows that have a target

    def evidence(self) -> Evidence:
        return Evidence.of_training(self.model, self.assessment.parts)

    def report(self, lang: str = "en") -> Page:
        return self.model.report(lang=lang)

    def rows(self) -> pl.DataFrame:
        """Each row's number in its table, its part, its truth and its prediction."""
        frames = [self._rows_of(name, part) for name, part in self.assessment.parts.items()]
        return pl.concat(frames, how="vertical_relaxed")

    def _rows_of(self, name: PartName, part: Part) -> pl.DataFrame:
        targets = self.model.predictor.targets
        from_test_file = name == "test" and self.assessment.testing.split.method == "file"
        places = part.rows if from_test_file else self.labelled[part.rows]
        truth = part.data.y.reshape(len(places), -1)
        decided = np.array(targets.classes)[part.classes_named(targets)] if targets.classes else part.values
        predicted = decided.reshape(len(places), -1)
        columns: dict[str, object] = {"row": places + 1, "split": name}
        for index, target in enumerate(targets.names):
            columns[f"{target}_true"] = pl.Series(truth[:, index], nan_to_null=True)
            columns[f"{target}_predicted"] = predicted[:, index]
        return pl.DataFrame(columns)
