"""What a model is and how it was tested, in plain words."""

import math
from collections import defaultdict
from dataclasses import asdict

from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.messages import ENGLISH, Message, listed
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.link import TURN, Bounds
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Decision, Targets
from bpnn.predictor.testing import SplitSummary, Testing
from bpnn.studies.score_tables import score_text


def describe_split(split: SplitSummary) -> list[Message]:
    """Sentences."""
    sentences = [Message(f"tested.{split.method}", **asdict(split))]
    if split.group:
        sentences = [Message("tested.twice", name=split.group, new=split.new_group_rows, known=split.test_rows)]
    if split.folds and split.in_time_order:
        sentences.append(Message("tested.in_time_order"))
    if split.folds and split.grouped and not split.group:
        sentences.append(Message("tested.grouped"))
    if split.folds and split.repeated_rows:
        sentences.append(Message("tested.repeated_rows", count=split.repeated_rows))
    if split.method == "holdout" and not split.refit:
        sentences.append(Message("tested.learned_from_some", rows=split.train_rows))
    else:
        sentences.append(Message("tested.learned_from_all", rows=split.train_rows))
    if split.validation_rows:
        sentences.append(Message("tested.validation_rows", rows=split.validation_rows))
    return sentences


def describe_both_tests(testing: Testing, target: str, score: str) -> Message:
    """For a model that was tested on new groups and on known ones."""
    new, known = (testing.scores[part][target].values[score] for part in ("test", "test_known_groups"))
    texts = [
        Message("list.undefined") if value is None else score_text(score, value, least=3) for value in (new, known)
    ]
    facts = {"target": target, "name": testing.split.group, "score": Message(f"score.{score}")}
    return Message("verdict.both_tests", new=texts[0], known=texts[1], **facts)


def describe_model(predictor: Predictor) -> list[Message]:
    """Lines."""
    return [*describe_networks(predictor), *describe_decision(predictor.targets), *describe_limits(predictor)]


def describe_networks(predictor: Predictor) -> list[Message]:
    if predictor.is_ensemble:
        lines = _describe_ensemble(predictor)
    else:
        lines = _describe_network(predictor.learners[0].networks[0], predictor.learners[0].history)
    targets = predictor.targets
    lines += [Message("about.curve", name=targets.names[bend.target], curve=bend.curve) for bend in targets.link.bends]
    if predictor.readout and not targets.link.angles:
        lines.append(Message("about.components", count=len(predictor.readout.matrix) - 1, targets=len(targets.names)))
    return lines


def describe_decision(targets: Targets) -> list[Message]:
    """Nothing, if the likeliest class is named."""
    decision = targets.decision
    if decision is None or decision.threshold is None:
        return []
    return [Message(f"threshold.{decision.basis}", **decision_facts(targets, decision))]


def decision_facts(targets: Targets, decision: Decision) -> dict[str, object]:
    """As messages and JSON take them."""
    return asdict(decision) | {"positive": targets.classes[decision.positive]}


def describe_limits(predictor: Predictor) -> list[Message]:
    """Lines."""
    link = predictor.targets.link
    always = Bounds(link.low, link.high)
    lines = _of_limits(predictor.targets.names, always)
    lines += [
        Message("about.angle", name=predictor.targets.names[k], period=float(link.scale[k] * TURN)) for k in link.angles
    ]
    if among_data := predictor.limits_among_data:
        narrower = [line for line in _of_limits(predictor.targets.names, among_data) if line not in lines]
        lines += [Message("about.among_data", limit=line) for line in narrower]
    return lines


def _of_limits(targets: list[str], limits: Bounds) -> list[Message]:
    lines = []
    names_by_limits = defaultdict(list)
    for name, low, high in zip(targets, limits.low.tolist(), limits.high.tolist(), strict=True):
        names_by_limits[low, high].append(name)
    for (low, high), names in names_by_limits.items():
        if math.isfinite(low) and math.isfinite(high):
            lines.append(Message("about.between", names=listed(names), low=low, high=high))
        elif math.isfinite(low):
            lines.append(Message("about.at_least", names=listed(names), low=low))
        elif math.isfinite(high):
            lines.append(Message("about.at_most", names=listed(names), high=high))
    return lines


def _describe_ensemble(predictor: Predictor) -> list[Message]:
    count = sum(len(learner.networks) for learner in predictor.learners)
    lines = [Message("about.ensemble", count=count) if count > 1 else Message("about.lone_member")]
    lines += [_describe_learner(learner) for learner in predictor.learners_by_share]
    if predictor.tail:
        lines.append(Message("about.tail"))
    return lines


def _describe_learner(learner: BaseLearner) -> Message:
    details = []
    if learner.uses_inputs:
        details.append(Message("about.members", count=len(learner.networks), shape=learner.networks[0].title))
    if f"learner.{learner.name}" in ENGLISH.templates:  # a learner need not describe itself
        details.append(Message(f"learner.{learner.name}"))
    if learner.features.has_logarithms:
        details.append(Message("about.logged_inputs"))
    if learner.link:
        details.append(Message("about.logged_targets"))
    return Message("about.learner", share=learner.share, name=learner.name, details=details)


def _describe_network(net: Network, history: History | None) -> list[Message]:
    lines = [Message("about.network", shape=net.title, activations=list(net.activations), weights=net.weights.size)]
    if history is None:
        return lines
    if history.how_started:
        lines.append(history.how_started)
    lines.append(Message("about.trained", solver=history.solver, epochs=history.n_iter, why=history.why_stopped))
    if history.effective_parameters is not None:
        lines.append(Message("about.effective", count=history.effective_parameters))
    if losses := history.restart_losses:
        lines.append(Message("about.restarts", count=len(losses), low=min(losses), high=max(losses)))
    return lines
