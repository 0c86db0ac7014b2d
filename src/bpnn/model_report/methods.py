"""The methods paragraph: prose that an author can paste into a paper."""

from collections.abc import Sequence
from dataclasses import asdict

from bpnn.data.dataset import REGRESSION
from bpnn.engine.history import History
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.messages import ENGLISH, Language, Message, listed
from bpnn.model_report.description import decision_facts
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import SplitSummary, Testing

MOST_NAMES = 12


def methods_paragraph(model: FittedModel, say: Language) -> str:
    """On the data, its split and scaling, the networks, their training, and the test."""
    return say("methods.between_sentences").join(map(say.show, _sentences(model)))


def _sentences(model: FittedModel) -> list[Message]:
    predictor = model.predictor
    origin = model.origin
    names = {"targets": listed(predictor.targets.names, MOST_NAMES), "inputs": len(predictor.schema.columns)}
    if not origin.rows:
        return [Message("methods.imported", **names)]
    sentences = [Message("methods.data", rows=origin.rows, **names)]
    if model.testing:
        sentences += _split(model.testing.split)
    sentences += _scaling(model)
    sentences += _one_network(model, predictor.network) if predictor.network else _ensemble(predictor)
    decision = predictor.targets.decision
    if decision and decision.threshold is not None:
        sentences.append(Message(f"assigned.{decision.basis}", **decision_facts(predictor.targets, decision)))
    if model.testing:
        sentences += _test(model.testing, has_classes=bool(predictor.targets.classes))
    return [*sentences, Message("methods.software", version=origin.version, seed=origin.seed)]


def _split(split: SplitSummary) -> list[Message]:
    section = "methods"
    if split.method in ("holdout", "cross-validation"):
        section = "split_in_time" if split.in_time_order else "split_at_random"
    rest = split.train_rows - split.test_rows if split.refit else split.train_rows
    sentences = [Message(f"{section}.{split.method}", rest=rest, **asdict(split))]
    if split.group:
        sentences.append(Message("methods.new_groups", name=split.group, rows=split.new_group_rows))
    if split.folds and ((split.grouped and not split.group) or split.repeated_rows):
        sentences.append(Message("methods.kept_together"))
    if split.refit or split.method == "cross-validation":
        sentences.append(Message("methods.refitted", rows=split.train_rows))
    return sentences


def _scaling(model: FittedModel) -> list[Message]:
    predictor = model.predictor
    schema = predictor.schema
    targets = predictor.targets
    is_scaled = model.origin.settings.get("scale") is not False
    sentences = []
    if not is_scaled:
        sentences.append(Message("methods.unscaled"))
    elif schema.numbers:
        sentences.append(Message("methods.scaled_by_learner" if predictor.is_ensemble else "methods.standardised"))
    if schema.categories:
        sentences.append(Message("methods.one_hot"))
    if any(schema.columns[index].has_gaps for index in schema.numbers):
        sentences.append(Message("methods.gaps"))
    sentences += [
        Message("methods.curve", name=targets.names[bend.target], curve=bend.curve) for bend in targets.link.bends
    ]
    if is_scaled and targets.task == REGRESSION:
        sentences.append(
            Message("methods.targets_standardised" if targets.output == "identity" else "methods.targets_scaled")
        )
    if "class_weight" in model.origin.settings:
        sentences.append(Message("methods.class_weights"))
    return sentences


def _named(section: str, name: str) -> Message | str:
    """A solver or a loss need not have a name in prose."""
    return Message(f"{section}.{name}") if f"{section}.{name}" in ENGLISH.templates else name


def _in_prose(items: Sequence[Message | str]) -> Message | str:
    *first, last = items
    return Message("methods.and_last", first=first, last=last) if first else last


def _one_network(model: FittedModel, net: Network) -> list[Message]:
    *hidden, output = net.activations
    facts = {"shape": net.title, "weights": net.weights.size, "output": output}
    if hidden:
        sentences = [Message("methods.network", hidden=_in_prose(list(dict.fromkeys(hidden))), **facts)]
    else:
        sentences = [Message("methods.one_layer", **facts)]
    if sizes := [trial.hidden for trial in model.origin.size_search]:
        sentences.append(Message("methods.size_search", low=min(sizes), high=max(sizes)))
    history = model.predictor.learners[0].history
    if history is None or Message("note.weights_set") in model.origin.notes:
        return [*sentences, Message("methods.by_hand")]
    if history.how_started:
        sentences.append(history.how_started)
    usual_loss = "squared" if model.predictor.targets.task == REGRESSION else "entropy"
    loss = LOSSES.resolve(str(model.origin.settings.get("loss", usual_loss)))
    sentences.append(
        Message("methods.trained", solver=_named("algorithm", history.solver), loss=_named("minimised", loss))
    )
    return sentences + _stopping(history, model.testing.split.validation_rows if model.testing else 0)


def _stopping(history: History, validation_rows: int) -> list[Message]:
    sentences = [Message("methods.stopped", epochs=history.n_iter, why=Message(f"stopped.{history.stop_reason}"))]
    if validation_rows:
        sentences.insert(0, Message("methods.validation_rows", rows=validation_rows))
    if history.validation_curve:
        sentences.append(Message("methods.best_epoch", epoch=history.best_iter))
    if history.restart_losses:
        sentences.append(Message("methods.restarts", count=len(history.restart_losses)))
    return sentences


def _ensemble(predictor: Predictor) -> list[Message]:
    learners = predictor.learners_by_share
    members = [
        Message("methods.learner", count=len(learner.networks), shape=learner.networks[0].title, share=learner.share)
        if learner.uses_inputs
        else Message("methods.mean_learner", share=learner.share)
        for learner in learners
    ]
    sentences = [Message("methods.ensemble", learners=_in_prose(members))]
    histories = [learner.history for learner in learners if learner.history]
    if solvers := [_named("algorithm", name) for name in dict.fromkeys(history.solver for history in histories)]:
        sentences.append(Message("methods.members_trained", solvers=_in_prose(solvers)))
    if any(history.validation_curve for history in histories):
        sentences.append(Message("methods.members_stopped"))
    if any(learner.uses_inputs and not learner.history for learner in learners):
        sentences.append(Message("methods.members_solved"))
    return sentences


def _test(testing: Testing, has_classes: bool) -> list[Message]:
    sentences = []
    if testing.baseline:
        sentences.append(Message("methods.baseline", baseline=Message(f"baseline.{testing.baseline_kind}")))
    if "test" in testing.scores:
        sentences.append(Message("methods.class_intervals" if has_classes else "methods.intervals"))
    return sentences
