"""`Model.score`: testing a saved model on new labelled rows, and which of their inputs have drifted."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bpnn.arrays import Array
from bpnn.data.dataset import MULTILABEL
from bpnn.data.frame import TableLike, dense, label
from bpnn.data.schema import Column, Schema
from bpnn.data.splits import sample_rows
from bpnn.errors import BpnnError
from bpnn.fitting.assessment import given_part, was_learned_from
from bpnn.fitting.scores import score
from bpnn.messages import Language, Message, listed
from bpnn.names import LANGUAGES
from bpnn.predictor.fitted_model import Counts, FittedModel, InputProfile, Profile
from bpnn.predictor.testing import Scores, TargetScores
from bpnn.report.blocks import MOST_FULL_SECTIONS, Block, Heading, Paragraph, Tabular
from bpnn.report.result import Result
from bpnn.report.text import figures
from bpnn.studies.score_tables import class_tables, interval_text, score_notes, score_texts, short_table

FALSE_ALARMS = 0.01  # at most this share of files of independent rows, all like the training rows, get any alarm
LEAST_CHANGE = 0.1  # in a share of the rows. A normal input makes it by moving a quarter of a standard deviation

Sort = Literal["below", "label", "gaps", "outside", "unseen"]

MOST_DRIFTS = 20  # in the text; `to_dict` has all

MOST_CELLS = 5_000_000  # that are searched for drift
# Unlike R², none of these moves with the mere spread of the new targets.
LOWER_IS_BETTER = {"rmse": True, "accuracy": False, "auc": False, "average_precision": False}


@dataclass(frozen=True, kw_only=True)
class Drift:
    """One input, and the sort of cell whose share changed most."""

    input: str
    drifted: bool
    cells: Sort  # `below` a value, with a `label`, `gaps`, `outside` the training range, or with `unseen` labels
    value: str | float | None  # that value or label
    share_before: float
    share_now: float
    p_value: float  # by Fisher's exact test, with Bonferroni's allowance for all that were made
    mean_before: str | float | None
    mean_now: str | float | None

    @property
    def change(self) -> float:
        return abs(self.share_now - self.share_before)


class _CellCounts(NamedTuple):
    cells: Sort
    value: str | float | None
    before: int
    now: int


def find_drift(schema: Schema, profile: Profile, raw: Array) -> list[Drift]:
    """For every input: those that drifted first, and then by the size of the change."""
    inputs = list(zip(schema.columns, profile.inputs, raw.T, strict=True))
    by_input = [_comparisons(*entry) for entry in inputs]
    tests = sum(map(len, by_input))
    drifts = []
    for (column, known, values), comparisons in zip(inputs, by_input, strict=True):
        before, now = np.array([(one.before, one.now) for one in comparisons]).T
        rises = now / len(raw) - before / profile.rows
        only_a_rise_counts = [one.cells in ("outside", "unseen") for one in comparisons]
        changes = np.where(only_a_rise_counts, np.maximum(rises, 0), abs(rises))
        p_values = np.minimum(1, tests * _fisher(before, profile.rows, now, len(raw)))
        alarms = (p_values < FALSE_ALARMS) & (changes >= LEAST_CHANGE)
        worst = np.lexsort([changes, alarms])[-1]
        drift = Drift(
            input=column.name,
            drifted=bool(alarms[worst]),
            cells=comparisons[worst].cells,
            value=comparisons[worst].value,
            share_before=float(before[worst] / profile.rows),
            share_now=float(now[worst] / len(raw)),
            p_value=float(p_values[worst]),
            mean_before=None if known.mean is None else column.show(known.mean),
            mean_now=_mean(column, values),
        )
        drifts.append(drift)
    return sorted(drifts, key=lambda drift: (not drift.drifted, -drift.change))


def _comparisons(column: Column, known: InputProfile, values: Array) -> list[_CellCounts]:
    before = known.counts
    now = Counts.of(column, known.cuts, values)
    if column.kind == "category":
        usual = [_CellCounts("label", *entry) for entry in zip(column.levels, before.usual, now.usual, strict=False)]
        strange = _CellCounts("unseen", None, before.strange + known.lone_labels, now.strange)
    else:
        cuts = map(column.show, known.cuts)
        usual = [_CellCounts("below", *entry) for entry in zip(cuts, before.usual, now.usual, strict=True)]
        strange = _CellCounts("outside", None, before.strange, now.strange)
    return [*usual, strange, _CellCounts("gaps", None, before.gaps, now.gaps)]


def _fisher(before: Array, rows_before: int, now: Array, rows_now: int) -> Array:
    """Twice the smaller tail."""
    from scipy.stats import hypergeom

    shape = (rows_before + rows_now, before + now, rows_now)
    return 2 * np.minimum(hypergeom.cdf(now, *shape), hypergeom.sf(now - 1, *shape))


def _mean(column: Column, values: Array) -> str | float | None:
    if column.kind == "category" or np.isnan(values).all():
        return None
    return column.show(float(np.nanmean(values)))


@dataclass(kw_only=True, repr=False)
class Checkup(Result):
    """A saved model's test on new rows. Print it, or read `scores`, `original_scores` and `drifted`."""

    rows: int  # that were scored
    unlabelled_rows: int
    now: Scores
    before: Scores  # empty if the model was never tested
    drift: list[Drift] | None  # for every input; None if the model does not know how they were spread
    warnings: list[Message]

    @property
    def scores(self) -> dict[str, Any]:
        """By target and name, as in `scores["price"]["r2"]`."""
        return self.to_dict()["scores"]

    @property
    def original_scores(self) -> dict[str, Any]:
        """Likewise, those of the test when it was trained."""
        return self.to_dict()["original_scores"]

    @property
    def drifted(self) -> list[str]:
        """The inputs that have drifted, the most changed first."""
        return [drift.input for drift in self.drift or [] if drift.drifted]

    def to_dict(self, lang: str = "en") -> dict[str, Any]:
        """What `--json` prints."""
        say = LANGUAGES[lang]
        return {
            "rows": self.rows,
            "unlabelled_rows": self.unlabelled_rows,
            "scores": {target: scores.to_dict(say) for target, scores in self.now.items()},
            "original_scores": {target: scores.to_dict(say) for target, scores in self.before.items()},
            "drifted": self.drifted,
            "drift": None if self.drift is None else [asdict(drift) for drift in self.drift],
            "warnings": [say.show(warning) for warning in self.warnings],
        }

    def to_frame(self) -> pl.DataFrame:
        """A row for each target and score, with its value `now` and in the `original` test."""
        rows = [
            (target, name, value, self.before[target].values.get(name) if self.before else None)
            for target, scores in self.now.items()
            for name, value in scores.values.items()
        ]
        columns = {"target": pl.String, "score": pl.String, "now": pl.Float64, "original": pl.Float64}
        return pl.DataFrame(rows, pl.Schema(columns), orient="row")

    def heading(self, say: Language) -> str:
        return say("checkup.title", names=listed(self.now))

    def blocks(self, say: Language) -> list[Block]:
        opening = [say("checkup.rows", rows=self.rows)]
        if self.unlabelled_rows:
            opening.append(say("checkup.unlabelled", count=self.unlabelled_rows))
        if not self.before:
            opening.append(say("checkup.never_tested"))
        elif not self.warnings:
            opening.append(say("checkup.holds"))
        warnings = [Paragraph(say("note.warning", text=warning), "warning") for warning in self.warnings]
        blocks: list[Block] = [Paragraph(" ".join(opening)), *warnings, *self._drift_blocks(say)]
        if len(self.now) > MOST_FULL_SECTIONS:
            blocks += [
                *short_table(self.now, "given", {say("checkup.original"): self.before} if self.before else {}, say)
            ]
            blocks.append(Heading(say("report.all_scores"), is_folded=True))
        for target, scores in self.now.items():
            blocks.append(self._score_table(target, say))
            blocks += score_notes(scores, "given", say)
            blocks += class_tables(scores, "given", say)
        return blocks

    def _score_table(self, target: str, say: Language) -> Tabular:
        sides = {say("scores.given"): self.now[target]}
        if self.before:
            sides[say("checkup.original")] = self.before[target]
        rows = [[target, *(title for side in sides for title in (side, say("scores.interval")))]]
        for name in self.now[target].values:
            row = [say(f"score.{name}")]
            for scores, text in zip(sides.values(), score_texts(name, list(sides.values()), say), strict=True):
                row += [text, interval_text(name, scores, say)]
            rows.append(row)
        return Tabular(rows)

    def _drift_blocks(self, say: Language) -> list[Block]:
        if self.drift is None:
            return [Paragraph(say("checkup.no_profile"))]
        drifts = [drift for drift in self.drift if drift.drifted]
        if not drifts:
            return [Paragraph(say("checkup.no_drift"))]
        titles = ("input", "cells", "share_before", "share_now", "mean_before", "mean_now")
        rows = [[say(f"checkup.{title}") for title in titles]]
        rows += [_drift_row(drift, say) for drift in drifts[:MOST_DRIFTS]]
        summary = say("checkup.drift", count=len(drifts), inputs=len(self.drift))
        blocks: list[Block] = [Paragraph(summary), Tabular(rows, left=2)]
        if len(drifts) > MOST_DRIFTS:
            blocks.append(Paragraph(say("report.more", count=len(drifts) - MOST_DRIFTS)))
        return blocks


def _drift_row(drift: Drift, say: Language) -> list[str]:
    means = ["" if mean is None else mean for mean in (drift.mean_before, drift.mean_now)]
    value, *shown_means = figures([drift.value, *means])
    cells = say(f"cells.{drift.cells}", value=value)
    return [drift.input, cells, f"{drift.share_before:.0%}", f"{drift.share_now:.0%}", *shown_means]


class Score(float, Checkup):
    """As a number, it is the accuracy, or the R² averaged over the targets. An undefined R² is NaN."""

    @classmethod
    def of(cls, checkup: Checkup) -> Self:
        by_target = [scores.values.get("accuracy", scores.values.get("r2")) for scores in checkup.now.values()]
        score = cls.__new__(cls, np.array(by_target, float).mean())
        vars(score).update(vars(checkup))
        return score

    def __repr__(self) -> str:
        return Checkup.__repr__(self)


def check_up(model: FittedModel, X: TableLike, y: ArrayLike | None = None) -> Checkup:
    """Rows with no answer are not scored, but do count towards drift."""
    predictor = model.predictor
    targets = predictor.targets
    if targets.task == MULTILABEL:
        raise BpnnError(Message("checkup.no_label_sets"))
    part = given_part(predictor, X, y)
    scores = score(targets, part.data.y, part.values, units=part.rows)
    original = model.testing.scores.get("test", {}) if model.testing else {}
    raw = predictor.schema.raw(X)
    rows, width = raw.shape
    profile = model.input_profile()
    drift = None
    if profile:
        drift = find_drift(predictor.schema, profile, dense(raw[sample_rows(rows, max(1, MOST_CELLS // width))]))

    warnings = _declines(scores, original)
    if was_learned_from(predictor, part.data):
        warnings.append(Message("verdict.seen"))
    if targets.classes and (is_new := targets.codes(part.data.y) < 0).any():
        names = listed(map(label, np.unique(part.data.y[is_new]).tolist()))
        warnings.append(Message("checkup.new_classes", count=int(is_new.sum()), names=names))
    return Checkup(
        rows=len(part.data),
        unlabelled_rows=rows - len(part.data),
        now=scores,
        before=original,
        drift=drift,
        warnings=warnings,
    )


def _declines(scores: Scores, original: Scores) -> list[Message]:
    warnings = []
    for target, before in original.items():
        if names := [name for name in LOWER_IS_BETTER if _is_worse(name, scores[target], before)]:
            warnings.append(Message("checkup.worse", name=target, scores=[Message(f"score.{name}") for name in names]))
    return warnings


def _is_worse(name: str, now: TargetScores, before: TargetScores) -> bool:
    """Only if their intervals do not even meet."""
    if not (now.intervals and before.intervals and name in now.intervals and name in before.intervals):
        return False
    low, high = now.intervals[name]
    old_low, old_high = before.intervals[name]
    return low > old_high if LOWER_IS_BETTER[name] else high < old_low
