"""Scores as tables, for the terminal and the page alike."""

from typing import Protocol

from bpnn.evaluation.score_text import class_tables, interval_text, score_notes, score_texts
from bpnn.messages import Language
from bpnn.predictor.fitted_model import SizeTrial
from bpnn.predictor.testing import BaselineKind, ScoresByPart, judged_part
from bpnn.render.blocks import Block, Table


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


def _main_table(target: str, scored: Scored, say: Language) -> Table:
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
    return Table(rows)


def size_table(trials: list[SizeTrial], say: Language) -> list[Block]:
    """Nothing, unless the hidden layer's size was searched for."""
    if not trials:
        return []
    header = [say("scores.hidden"), say("scores.error"), say("scores.standard_error"), ""]
    rows = [
        [trial.hidden, trial.error, trial.standard_error, say("scores.chosen") if trial.chosen else ""]
        for trial in trials
    ]
    return [Table([header, *rows], left=0)]
