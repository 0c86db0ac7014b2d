"""Scores as words and tables, for the terminal and the page alike."""

from dataclasses import astuple
from typing import Protocol

from bpnn.messages import Language, Message, listed
from bpnn.predictor.fitted_model import SizeTrial
from bpnn.predictor.testing import BaselineKind, PartName, ScoresByPart, TargetScores, judged_part
from bpnn.report.blocks import Block, Paragraph, Tabular
from bpnn.report.text import digits_for, figure, figures

MOST_CLASSES = 30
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


def class_tables(scores: TargetScores, part: PartName, say: Language) -> list[Block]:
    """Nothing for numbers. Of very many classes, those that are found worst."""
    if not scores.classes:
        return []
    worst = set(sorted(scores.classes, key=lambda name: scores.classes[name].f1 or 0)[:MOST_CLASSES])
    header: list[object] = [say("scores.class", part=say(f"scores.{part}"))]
    header += [say(f"scores.{name}") for name in ("precision", "recall", "f1", "rows")]
    rows = [
        [name, *(say("list.undefined") if value is None else value for value in astuple(of_class))]
        for name, of_class in scores.classes.items()
        if name in worst
    ]
    blocks: list[Block] = [Tabular([header, *rows], digits=3)]
    if len(scores.classes) > MOST_CLASSES:
        blocks.append(Paragraph(say("scores.better_classes", count=len(scores.classes) - MOST_CLASSES)))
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


def size_table(trials: list[SizeTrial], say: Language) -> list[Block]:
    """Nothing, unless the hidden layer's size was searched for."""
    if not trials:
        return []
    header = [say("scores.hidden"), say("scores.error"), say("scores.standard_error"), ""]
    rows = [
        [trial.hidden, trial.error, trial.standard_error, say("scores.chosen") if trial.chosen else ""]
        for trial in trials
    ]
    return [Tabular([header, *rows], left=0)]
