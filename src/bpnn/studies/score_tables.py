"""Scores as words and tables, for the terminal and the page alike."""

from dataclasses import astuple
from typing import Protocol

import numpy as np

from bpnn.messages import Language, Message, listed
from bpnn.names import in_natural_order
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.testing import BaselineKind, PartName, Scores, ScoresByPart, TargetScores, judged_part
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.charts import BLUE, Axis, Band, Chart, Mark, Marked, Series
from bpnn.report.text import digits_for, figure, figures

MOST_CLASSES = 30
SHORT_TABLE_ROWS = 6
PERFECT_AT_ONE = ("r2", "accuracy", "f1", "auc", "average_precision")


def score_text(name: str, value: float, least: int = 4) -> str:
    """With the digits that keep an R² of 0.99997 from reading as 1."""
    return figure(value, digits_for([value], least, spread=1 - value) if name in PERFECT_AT_ONE else least)


def score_texts(name: str, sides: list[TargetScores], say: Language) -> list[str]:
    """One score of each side. An older model's side may lack it."""
    return [_cell(name, scores, say) for scores in sides]


def _cell(name: str, scores: TargetScores, say: Language) -> str:
    if name not in scores.values:
        return ""
    value = scores.values[name]
    return say("list.undefined") if value is None else score_text(name, value)


def interval_text(name: str, scores: TargetScores, say: Language) -> str:
    if not scores.intervals or name not in scores.intervals:
        return ""
    low, high = figures(scores.intervals[name], least=3)
    return say("list.range", low=low, high=high)


def score_notes(scores: TargetScores, part: PartName, say: Language) -> list[Block]:
    """What the numbers alone would hide."""
    notes = [
        Message("scores.undefined", score=Message(f"score.{name}"), why=why) for name, why in scores.undefined.items()
    ]
    if scores.positive is not None:
        notes.append(Message("scores.of_positive", name=scores.positive))
    if scores.absent_classes:
        notes.append(Message("scores.absent", part=Message(f"part.{part}"), names=listed(scores.absent_classes)))
    return [Paragraph(say.show(note)) for note in notes]


def class_tables(scores: TargetScores, part: PartName, say: Language, most: int = MOST_CLASSES) -> list[Block]:
    """Nothing for numbers. Of very many classes, those that are found worst."""
    if not scores.classes:
        return []
    worst = set(sorted(scores.classes, key=lambda name: scores.classes[name].f1 or 0)[:most])
    header: list[object] = [say("scores.class", part=say(f"scores.{part}"))]
    header += [say(f"scores.{name}") for name in ("precision", "recall", "f1", "rows")]
    rows = [
        [name, *(say("list.undefined") if value is None else value for value in astuple(scores.classes[name]))]
        for name in in_natural_order(scores.classes)
        if name in worst
    ]
    blocks: list[Block] = [Tabular([header, *rows], digits=3)]
    if len(scores.classes) > most:
        blocks.append(Paragraph(say("scores.better_classes", count=len(scores.classes) - most)))
    return blocks


class Scored(Protocol):
    """A model's scores, and those that stand beside them."""

    scores: ScoresByPart
    ensemble: ScoresByPart
    baseline: ScoresByPart

    @property
    def baseline_kind(self) -> BaselineKind: ...


def score_tables(scored: Scored, say: Language) -> list[Block]:
    """For each target, its scores on each part. Those of the part that it is judged by are shown in full."""
    part = judged_part(scored.scores)
    blocks: list[Block] = []
    for target, judged in scored.scores[part].items():
        blocks.append(_main_table(target, scored, say))
        blocks += score_notes(judged, part, say)
        blocks += class_tables(judged, part, say)
    return blocks


def usual_scores(scores: TargetScores, say: Language) -> list[str]:
    """The names of those that the language's readers report. The first sums the target up."""
    return [name for name in say("scores.usual").split() if name in scores.values]


def short_score_tables(scored: Scored, say: Language) -> list[Block]:
    """Of the part that the model is judged by."""
    part = judged_part(scored.scores)
    main = say(f"score.{usual_scores(next(iter(scored.scores[part].values())), say)[0]}")
    beside = {
        say(f"scores.{model}", part=main): parts[part]
        for model, parts in (("ensemble", scored.ensemble), (scored.baseline_kind, scored.baseline))
        if part in parts
    }
    return short_table(scored.scores[part], part, beside, say)


def short_table(by_target: Scores, part: PartName, beside: dict[str, Scores], say: Language) -> list[Block]:
    """The usual scores, and the main one of those `beside` them. Of many targets or classes, the worst."""
    first = next(iter(by_target.values()))
    main, *others = usual_scores(first, say)
    worst = sorted(by_target, key=lambda target: by_target[target].values[main] or 0)[:SHORT_TABLE_ROWS]
    shown = {target: scores for target, scores in by_target.items() if target in worst}
    columns = {say(f"scores.{part}"): list(shown), say(f"score.{main}"): score_texts(main, list(shown.values()), say)}
    if first.intervals:
        columns[say("scores.interval")] = [interval_text(main, scores, say) for scores in shown.values()]
    columns |= {say(f"score.{name}"): score_texts(name, list(shown.values()), say) for name in others}
    for heading, theirs in beside.items():
        columns[heading] = score_texts(main, [theirs[target] for target in shown], say)
    blocks: list[Block] = [Tabular([list(columns), *zip(*columns.values(), strict=True)])]
    if len(shown) < len(by_target):
        blocks.append(Paragraph(say("scores.better_targets", count=len(by_target) - len(shown))))
    return blocks + class_tables(first, part, say, SHORT_TABLE_ROWS)


def _main_table(target: str, scored: Scored, say: Language) -> Tabular:
    own = {say(f"scores.{part}"): scores[target] for part, scores in scored.scores.items()}
    others = {
        say(f"scores.{model}", part=say(f"scores.{part}")): scores[target]
        for model, parts in (("ensemble", scored.ensemble), (scored.baseline_kind, scored.baseline))
        for part, scores in parts.items()
        if part != "test_known_groups"
    }
    judged = scored.scores[judged_part(scored.scores)][target]
    rows = [[target, *own, *others]]
    for name in judged.values:
        rows.append([say(f"score.{name}"), *score_texts(name, [*own.values(), *others.values()], say)])
    if judged.intervals:
        intervals = [say("scores.interval"), *(interval_text(name, judged, say) for name in judged.values)]
        for row, cell in zip(rows, intervals, strict=True):
            row.insert(1 + len(own), cell)
    return Tabular(rows)


def size_table(model: FittedModel, say: Language) -> list[Block]:
    """With its chart. Nothing, unless the hidden layer's size was searched for."""
    trials = model.origin.size_search
    if not trials:
        return []
    targets = model.predictor.targets
    measure = "root_brier" if targets.classes else "scaled_rmse" if targets.names[1:] else "rmse"
    error = say(f"size_error.{measure}", name=targets.names[0])
    header = [say("scores.hidden"), error, say("scores.standard_error"), ""]
    rows = [
        [trial.hidden, trial.error, trial.standard_error, say("scores.chosen") if trial.chosen else ""]
        for trial in trials
    ]
    sizes, errors, noise = np.array([row[:3] for row in rows], float).T
    marks: list[Mark] = [
        Band(sizes, errors - noise, errors + noise, say("scores.standard_error"), BLUE),
        Series(sizes, errors, style="trail"),
        *(Marked(trial.hidden, trial.error, say("scores.chosen")) for trial in trials if trial.chosen),
    ]
    chart = Chart(say("chart.size_search"), marks, Axis(say("scores.hidden")), Axis(error), name="size-search")
    return [Tabular([header, *rows], left=0), chart]
