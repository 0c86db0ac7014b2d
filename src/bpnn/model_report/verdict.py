"""The report's first lines: how good the model is, and what to beware of."""

from dataclasses import dataclass
from typing import Literal

from bpnn.messages import Language, Message, listed
from bpnn.model_report.description import describe_both_tests
from bpnn.model_report.evidence import Evidence
from bpnn.predictor.testing import ClassScores, TargetScores
from bpnn.report.blocks import Block, Paragraph
from bpnn.report.text import digits_for, figure
from bpnn.studies.score_tables import score_text

GOOD = 0.75  # of the error of guessing that the model removes
FAIR = 0.3
FAIR_AUC = 0.75  # such a ranking is of use, however rare the class
FAIR_RECALL = 0.2  # but only if the model flags some of it
MOSTLY_FOUND = 0.5  # a class's recall
FEWEST_TO_JUDGE = 3  # rows of a class
AS_GOOD = 0.95  # of the baseline's error, from which the network has gained nothing
BEATEN = 1.1  # likewise, from which the baseline is the better model
ROW_OR_TWO = 0.02  # a lead in accuracy or precision that may be no more than that
OVERFIT = 0.15  # by which the training score exceeds the test score
FEW_ROWS = 50
MOST_VERDICTS = 12

Grade = Literal["good", "fair", "poor", "blind"]  # a blind model finds no row of some class


@dataclass
class _Finding:
    target: str
    score: str  # the name of the one that sums the target up
    value: float | None
    grade: Grade
    sentences: list[Message]


def verdict(evidence: Evidence, say: Language) -> list[Block]:
    """Of very many targets, the worst have a verdict of their own."""
    findings = [
        _of_classes(evidence, target, scores) if scores.classes else _of_number(evidence, target, scores)
        for target, scores in evidence.scores[evidence.judged].items()
    ]
    better = sorted(findings, key=lambda finding: finding.value or 0)[MOST_VERDICTS:]
    shown = [finding for finding in findings if finding not in better]
    blocks: list[Block] = [_headline(evidence, finding, say) for finding in shown]
    if better:
        lowest = score_text("r2", better[0].value or 0.0, least=3)
        blocks.append(Paragraph(say("verdict.others", count=len(better), lowest=lowest)))

    cautions = list(evidence.model.testing.warnings) if evidence.model.testing else []
    cautions += [caution for finding in shown for caution in _cautions(evidence, finding)]
    rows = len(evidence.parts[evidence.judged].data)
    if rows < FEW_ROWS:
        cautions.append(Message("verdict.few", rows=rows))
    if evidence.flatters:
        cautions.append(Message("verdict.seen"))
    return blocks + [Paragraph(say.show(caution), "warning") for caution in cautions]


def _grade(gain: float) -> Grade:
    if gain >= GOOD:
        return "good"
    return "fair" if gain >= FAIR else "poor"


def _percent(share: float) -> str:
    """Only a perfect score reads as 100%."""
    percent = 100 * share
    return figure(percent, digits_for([percent], least=3, spread=100 - percent)) + "%"


def _of_number(evidence: Evidence, target: str, scores: TargetScores) -> _Finding:
    r2 = scores.values["r2"]
    facts = {"part": Message(f"part.{evidence.judged}"), "name": target, "mae": figure(scores.values["mae"], 3)}
    if r2 is None:
        sentence = Message("verdict.constant", **facts)
    elif r2 < 0:
        sentence = Message("verdict.worse_than_mean", r2=figure(r2, 3), **facts)
    else:
        sentence = Message("verdict.explains", share=_percent(r2), **facts)
    return _Finding(target, "r2", r2, _grade(r2 or 0), [sentence])


def _found(of_class: ClassScores) -> int:
    return round((of_class.recall or 0) * of_class.rows)


def _of_classes(evidence: Evidence, target: str, scores: TargetScores) -> _Finding:
    rows = len(evidence.parts[evidence.judged].data)
    commonest = max(of_class.rows for of_class in scores.classes.values()) / rows
    accuracy = scores.values["accuracy"] or 0.0
    part = Message(f"part.{evidence.judged}")
    sentences = [Message("verdict.right", part=part, accuracy=_percent(accuracy), common=_percent(commonest))]
    score = "accuracy"
    gain = (accuracy - commonest) / max(1 - commonest, 1e-9)
    judged = [of_class for of_class in scores.classes.values() if of_class.rows >= FEWEST_TO_JUDGE]
    if evidence.rare_class is not None:
        name, rare = list(scores.classes.items())[evidence.rare_class]
        if rare.rows:
            judged.append(rare)
            sentences.append(_on_rare_class(name, scores, rows))
        if rare.rows and len(scores.classes) == 2:  # accuracy says little of it
            score = "average_precision"
            by_flagging_all = 2 * rare.rows / (rare.rows + rows)
            gain = ((rare.f1 or 0) - by_flagging_all) / max(1 - by_flagging_all, 1e-9)
    lowest_recall = min((of_class.recall or 0 for of_class in judged), default=1.0)
    return _Finding(target, score, scores.values[score], _class_grade(gain, lowest_recall, scores), sentences)


def _class_grade(gain: float, lowest_recall: float, scores: TargetScores) -> Grade:
    if lowest_recall == 0:
        return "blind"
    if (scores.values["auc"] or 0) >= FAIR_AUC and lowest_recall >= FAIR_RECALL:
        gain = max(gain, FAIR)
    if lowest_recall < MOSTLY_FOUND or scores.absent_classes:
        gain = min(gain, FAIR)
    return _grade(gain)


def _on_rare_class(name: str, scores: TargetScores, rows: int) -> Message:
    rare = scores.classes[name]
    facts = {
        "name": name,
        "found": _found(rare),
        "rows": rare.rows,
        "average": figure(scores.values["average_precision"], 3),
        "chance": figure(rare.rows / rows, 3),
    }
    if rare.precision is None:
        return Message("verdict.flags_none", **facts)
    return Message("verdict.finds", precision=_percent(rare.precision), **facts)


def _baseline_score(evidence: Evidence, finding: _Finding) -> float | None:
    if evidence.judged not in evidence.baseline:
        return None
    return evidence.baseline[evidence.judged][finding.target].values[finding.score]


def _headline(evidence: Evidence, finding: _Finding, say: Language) -> Paragraph:
    opening = say("verdict.untested") if evidence.flatters else say(f"verdict.{finding.grade}")
    sentences = [opening, *map(say.show, finding.sentences)]
    if evidence.model.testing and "test_known_groups" in evidence.scores:
        sentences.append(say.show(describe_both_tests(evidence.model.testing, finding.target, finding.score)))
    simple = _baseline_score(evidence, finding)
    if simple is not None and finding.value is not None:
        sentences.append(
            say(
                "verdict.baseline",
                baseline=Message(f"baseline.{evidence.baseline_kind}"),
                score=Message(f"score.{finding.score}"),
                theirs=score_text(finding.score, simple, least=3),
                ours=score_text(finding.score, finding.value, least=3),
            )
        )
    role = "poor" if finding.grade == "blind" else finding.grade
    return Paragraph(" ".join(sentences), "fair" if evidence.flatters and role == "good" else role)


def _cautions(evidence: Evidence, finding: _Finding) -> list[Message]:
    scores = evidence.scores[evidence.judged][finding.target]
    cautions = []
    missed = [
        Message("verdict.found_of", name=name, found=_found(of_class), rows=of_class.rows)
        for name, of_class in scores.classes.items()
        if of_class.rows and (of_class.recall or 0) < MOSTLY_FOUND
    ]
    if missed:
        cautions.append(Message("verdict.missed", names=listed(missed)))
    if scores.absent_classes:
        part = Message(f"part.{evidence.judged}")
        cautions.append(Message("scores.absent", part=part, names=listed(scores.absent_classes)))
    if finding.value is None:
        return cautions
    cautions += _against_baseline(evidence, finding, finding.value)
    if evidence.judged == "test" and "test_known_groups" not in evidence.scores:
        in_training = evidence.scores["train"][finding.target].values[finding.score] or 0.0
        if in_training - finding.value > OVERFIT:
            cautions.append(Message("verdict.overfit", name=finding.target))
    return cautions


def _against_baseline(evidence: Evidence, finding: _Finding, value: float) -> list[Message]:
    simple = _baseline_score(evidence, finding)
    if simple is None:
        return []
    baseline = Message(f"baseline.{evidence.baseline_kind}")
    least_lead = 0 if finding.score == "r2" else ROW_OR_TWO
    if 1 - value > BEATEN * (1 - simple) and simple - value > least_lead:
        return [Message("verdict.beaten", name=finding.target, baseline=baseline)]
    if 1 - value >= AS_GOOD * (1 - simple) and finding.grade in ("good", "fair"):
        return [Message("verdict.no_gain", name=finding.target, baseline=baseline)]
    return []
