"""The report's first lines: how good the model is, and what to beware of."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from bpnn.messages import ENGLISH, Language, Message, listed
from bpnn.model_report.description import describe_both_tests
from bpnn.model_report.evidence import Evidence, Words
from bpnn.predictor.testing import ClassScores, TargetScores
from bpnn.report.blocks import MOST_FULL_SECTIONS, Block, Paragraph
from bpnn.report.text import figure, percent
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

Grade = Literal["good", "fair", "poor", "blind", "mixed"]  # a blind model finds no row of some class
ROLES = {"blind": "poor", "mixed": "fair"}


@dataclass
class _Finding:
    target: str
    score: str  # the name of the one that sums the target up
    value: float | None
    grade: Grade
    sentences: list[Message]


def _findings(evidence: Evidence, say: Language) -> list[_Finding]:
    return [
        _of_classes(evidence, target, scores) if scores.classes else _of_number(evidence, target, scores, say)
        for target, scores in evidence.scores[evidence.judged].items()
    ]


def headlines(evidence: Evidence, say: Language) -> list[Block]:
    """How good the model is, and whether the baseline does as well."""
    findings = _findings(evidence, say)
    if len(findings) > MOST_FULL_SECTIONS:
        blocks: list[Block] = [_summary(evidence, findings, say)]
    else:
        blocks = [_headline(evidence, finding, say) for finding in findings]
    baseline = Message(f"baseline.{evidence.baseline_kind}")
    for standing in ("beaten", "no_gain"):
        if names := [finding.target for finding in findings if _against_baseline(evidence, finding) == standing]:
            blocks.append(Paragraph(say(f"verdict.{standing}", name=listed(names), baseline=baseline)))
    return blocks


def cautions(evidence: Evidence, say: Language) -> list[Block]:
    """What to distrust."""
    findings = _findings(evidence, say)
    found = list(evidence.model.testing.warnings) if evidence.model.testing else []
    found += [caution for finding in findings for caution in _on_classes(evidence, finding)]
    if overfitted := [finding.target for finding in findings if _is_overfitted(evidence, finding)]:
        found.append(Message("verdict.overfit", name=listed(overfitted)))
    if evidence.judged_rows < FEW_ROWS:
        found.append(Message("verdict.few", rows=evidence.judged_rows))
    if evidence.flatters:
        found.append(Message("verdict.seen"))
    return [Paragraph(say("note.warning", text=caution), "warning") for caution in found]


def needs_comparing(evidence: Evidence) -> bool:
    """Whether another method may well do better."""
    findings = _findings(evidence, ENGLISH)
    return any(finding.grade != "good" or _against_baseline(evidence, finding) for finding in findings)


def _grade(gain: float) -> Grade:
    if gain >= GOOD:
        return "good"
    return "fair" if gain >= FAIR else "poor"


def _of_number(evidence: Evidence, target: str, scores: TargetScores, say: Language) -> _Finding:
    r2 = scores.values["r2"]
    mae = Words(evidence.model, say).amount(target, figure(scores.values["mae"], 3))
    facts = {"part": Message(f"part.{evidence.judged}"), "name": target, "mae": mae}
    if r2 is None:
        sentence = Message("verdict.constant", **facts)
    elif r2 < 0:
        sentence = Message("verdict.worse_than_mean", r2=figure(r2, 3), **facts)
    else:
        sentence = Message("verdict.explains", share=percent(r2), **facts)
    return _Finding(target, "r2", r2, _grade(r2 or 0), [sentence])


def _found(of_class: ClassScores) -> int:
    return round((of_class.recall or 0) * of_class.rows)


def _of_classes(evidence: Evidence, target: str, scores: TargetScores) -> _Finding:
    rows = evidence.judged_rows
    commonest = max(of_class.rows for of_class in scores.classes.values()) / rows
    accuracy = scores.values["accuracy"] or 0.0
    part = Message(f"part.{evidence.judged}")
    sentences = [Message("verdict.right", part=part, accuracy=percent(accuracy), common=percent(commonest))]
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
    return _Finding(target, score, scores.values.get(score), _class_grade(gain, lowest_recall, scores), sentences)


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
        "average": figure(scores.values.get("average_precision"), 3),
        "chance": figure(rare.rows / rows, 3),
    }
    if rare.precision is None:
        return Message("verdict.flags_none", **facts)
    return Message("verdict.finds", precision=percent(rare.precision), **facts)


def _baseline_score(evidence: Evidence, finding: _Finding) -> float | None:
    if evidence.judged not in evidence.baseline:
        return None
    return evidence.baseline[evidence.judged][finding.target].values.get(finding.score)


def _graded(evidence: Evidence, grade: Grade, sentences: list[str], say: Language) -> Paragraph:
    """No model is called good that is unfinished, or that was not tested."""
    role = ROLES.get(grade, grade)
    if evidence.model.was_interrupted or evidence.flatters:
        opening = say("verdict.unfinished" if evidence.model.was_interrupted else "verdict.untested")
        return Paragraph(" ".join([opening, *sentences]), "fair" if role == "good" else role)
    return Paragraph(" ".join([say(f"verdict.{grade}"), *sentences]), role)


def _summary(evidence: Evidence, findings: list[_Finding], say: Language) -> Paragraph:
    """Of many numeric targets. One that fails is never hidden by the others."""
    ranked = sorted(findings, key=lambda finding: finding.value or 0)
    counts = Counter(finding.grade for finding in findings)
    ends = [f"{score_text('r2', one.value or 0.0, least=3)} ({one.target})" for one in (ranked[0], ranked[-1])]
    sentence = say(
        "verdict.many",
        part=Message(f"part.{evidence.judged}"),
        count=len(findings),
        good=counts["good"],
        fair=counts["fair"],
        poor=counts["poor"],
        lowest=ends[0],
        highest=ends[1],
    )
    weak = [finding.target for finding in ranked if finding.grade == "poor"]
    if not weak or len(weak) == len(findings):
        return _graded(evidence, ranked[0].grade, [sentence], say)
    return _graded(evidence, "mixed", [sentence, say("verdict.weak_targets", names=listed(weak))], say)


def _headline(evidence: Evidence, finding: _Finding, say: Language) -> Paragraph:
    sentences = list(map(say.show, finding.sentences))
    if evidence.model.testing and "test_known_groups" in evidence.scores:
        sentences.append(say.show(describe_both_tests(evidence.model.testing, finding.target, finding.score)))
    simple = _baseline_score(evidence, finding)
    if simple is not None and finding.value is not None:
        ours, theirs = (score_text(finding.score, value, least=3) for value in (finding.value, simple))
        names = {"baseline": Message(f"baseline.{evidence.baseline_kind}"), "score": Message(f"score.{finding.score}")}
        was_just_said = finding.score == "average_precision" and "test_known_groups" not in evidence.scores
        key = "verdict.baseline_alone" if was_just_said else "verdict.baseline"
        sentences.append(say(key, ours=ours, theirs=theirs, **names))
    return _graded(evidence, finding.grade, sentences, say)


def _on_classes(evidence: Evidence, finding: _Finding) -> list[Message]:
    scores = evidence.scores[evidence.judged][finding.target]
    found = []
    missed = [
        Message("verdict.found_of", name=name, found=_found(of_class), rows=of_class.rows)
        for name, of_class in scores.classes.items()
        if of_class.rows and (of_class.recall or 0) < MOSTLY_FOUND
    ]
    if missed:
        found.append(Message("verdict.missed", names=listed(missed)))
    if scores.absent_classes:
        part = Message(f"part.{evidence.judged}")
        found.append(Message("scores.absent", part=part, names=listed(scores.absent_classes)))
    return found


def _is_overfitted(evidence: Evidence, finding: _Finding) -> bool:
    if finding.value is None or evidence.judged != "test" or "test_known_groups" in evidence.scores:
        return False
    in_training = evidence.scores["train"][finding.target].values[finding.score] or 0.0
    return in_training - finding.value > OVERFIT


def _against_baseline(evidence: Evidence, finding: _Finding) -> Literal["beaten", "no_gain"] | None:
    simple = _baseline_score(evidence, finding)
    value = finding.value
    if simple is None or value is None:
        return None
    least_lead = 0 if finding.score == "r2" else ROW_OR_TWO
    if 1 - value > BEATEN * (1 - simple) and simple - value > least_lead:
        return "beaten"
    if 1 - value >= AS_GOOD * (1 - simple) and finding.grade in ("good", "fair"):
        return "no_gain"
    return None
