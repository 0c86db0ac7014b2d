"""The methods paragraph: prose that an author can paste into a paper."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict

import numpy as np

from bpnn.data.dataset import REGRESSION
from bpnn.data.schema import Schema
from bpnn.engine.history import History
from bpnn.engine.kernels.losses import LOSSES
from bpnn.engine.network import Network
from bpnn.fitting.features import MOST_ONE_HOT_UNITS
from bpnn.messages import ENGLISH, Language, Message, listed
from bpnn.model_report.description import decision_facts
from bpnn.predictor.fitted_model import DIRECTION_OPTIONS, FittedModel, Origin
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.link import Bounds
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.testing import SplitSummary, Testing

MOST_NAMES = 12
# Settings that have sentences of their own, or that change nothing about the model.
NOT_LISTED = ("hidden", "solver", "loss", "threshold", "cost", "positive", "scale", "keep_rows")
SPECTRAL_LEARNERS = ("quiet", "smoothed", "slopes", "bends")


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
    sentences += _noted(origin, "unlabelled")
    if model.testing:
        sentences += _split(model.testing.split, origin.rows)
    sentences += [*_noted(origin, "test_repeats"), *_inputs(model), *_targets(model)]
    sentences += (
        _ensemble(predictor) if predictor.is_ensemble else _one_network(model, predictor.learners[0].networks[0])
    )
    sentences += [*_given_settings(origin), *_noted(origin, "time_limit")]
    if model.was_interrupted:
        sentences.append(Message("methods.unfinished"))
    sentences += _after_the_networks(predictor)
    decision = predictor.targets.decision
    if decision and decision.threshold is not None:
        sentences.append(Message(f"assigned.{decision.basis}", **decision_facts(predictor.targets, decision)))
    if model.testing:
        sentences += _test(model.testing, has_classes=bool(predictor.targets.classes))
    return [*sentences, Message("methods.software", version=origin.version, seed=origin.seed)]


def _noted(origin: Origin, name: str) -> list[Message]:
    """The sentence for that note on the table, if it was made."""
    return [Message(f"methods.{name}", **note.values) for note in origin.notes if note.key == f"note.{name}"]


def _split(split: SplitSummary, rows: int) -> list[Message]:
    """Every one of the rows is accounted for."""
    section = "methods"
    if split.method in ("holdout", "cross-validation"):
        section = "split_in_time" if split.in_time_order else "split_at_random"
    given = split.train_rows + split.outlier_rows
    rest = given - split.test_rows if split.refit and split.method == "holdout" else given
    sentences = [Message(f"{section}.{split.method}", rest=rest, **asdict(split))]
    if unused := rows - rest - (split.test_rows if split.method == "holdout" else 0):
        sentences.append(Message("methods.unused", count=unused))
    if split.group:
        sentences.append(Message("methods.new_groups", name=split.group, rows=split.new_group_rows))
    if split.folds and ((split.grouped and not split.group) or split.repeated_rows):
        sentences.append(Message("methods.kept_together"))
    if split.refit or split.method == "cross-validation":
        sentences.append(Message("methods.refitted", rows=given))
    if split.outlier_rows:
        sentences.append(Message("methods.outlier_rows", count=split.outlier_rows, left=split.train_rows))
    if split.outlier_cells:
        sentences.append(Message("methods.outlier_cells", count=split.outlier_cells))
    return sentences


def _inputs(model: FittedModel) -> list[Message]:
    """From the features of the networks that were kept."""
    predictor = model.predictor
    schema = predictor.schema
    learners = [learner for learner in predictor.learners if learner.uses_inputs or predictor.network]
    if not learners:
        return []
    sentences = []
    if model.origin.settings.get("scale") is False:
        sentences.append(Message("methods.unscaled"))
    elif schema.numbers:
        sentences.append(Message("methods.scaled_by_learner" if predictor.is_ensemble else "methods.standardised"))
    if forms := dict.fromkeys(form for learner in learners for form in _forms(learner, schema)):
        key = "methods.forms" if learners[1:] else "methods.own_forms"
        sentences.append(Message(key, forms=_in_prose([Message(f"form.{form}") for form in forms])))
    if schema.categories:
        sentences.append(Message("methods.one_hot"))
    if crowded := [column.name for column in schema.columns if len(column.levels) > MOST_ONE_HOT_UNITS]:
        sentences.append(Message("methods.target_encoded", names=listed(crowded, MOST_NAMES), most=MOST_ONE_HOT_UNITS))
    if any(len(learner.features.gap_source) for learner in learners):
        sentences.append(Message("methods.gaps"))
    return sentences


def _forms(learner: BaseLearner, schema: Schema) -> Iterator[str]:
    """In which it takes numbers, besides centred and scaled."""
    numbers = learner.features.numbers
    scaled = [numbers, *(block.numbers for block in learner.features.curved)]
    if any((np.isfinite(some.low) & (some.low < some.high)).any() for some in scaled):
        yield "limited"
    if numbers.softness.any():
        yield "squeezed"
    if len(set(numbers.source.tolist())) < len(numbers):
        yield "ramps"
    for block in learner.features.curved:
        is_calendar = block.numbers.affine and schema.columns[block.numbers.source[0]].kind == "date"
        yield "cycles" if is_calendar else block.function
    if learner.name in (*SPECTRAL_LEARNERS, "screened"):
        yield learner.name


def _targets(model: FittedModel) -> list[Message]:
    predictor = model.predictor
    targets = predictor.targets
    by_curve = defaultdict(list)
    for bend in targets.link.bends:
        by_curve[bend.curve].append(targets.names[bend.target])
    sentences = [
        Message("methods.curve", name=listed(names, MOST_NAMES), curve=curve) for curve, names in by_curve.items()
    ]
    if angles := targets.link.angles:
        sentences.append(Message("methods.angles", name=listed([targets.names[k] for k in angles], MOST_NAMES)))
    elif predictor.readout:
        sentences.append(Message("methods.components", count=len(predictor.readout.matrix) - 1))
    if DIRECTION_OPTIONS & model.origin.settings.keys():
        sentences.append(Message("methods.monotone"))
    if any(learner.link for learner in predictor.learners):
        sentences.append(Message("methods.logged_targets"))
    if model.origin.settings.get("scale") is not False and targets.task == REGRESSION:
        sentences.append(
            Message("methods.targets_standardised" if targets.output == "identity" else "methods.targets_scaled")
        )
    if "class_weight" in model.origin.settings:
        sentences.append(Message("methods.class_weights"))
    return sentences


def _given_settings(origin: Origin) -> list[Message]:
    """All of them, so that none can go unmentioned."""
    given = [
        Message("methods.setting", name=_named("setting_name", name), value=str(value))
        for name, value in origin.settings.items()
        if name not in NOT_LISTED
    ]
    return [Message("methods.settings", settings=given)] if given else []


def _after_the_networks(predictor: Predictor) -> list[Message]:
    sentences = []
    if predictor.tail:
        sentences.append(Message("methods.tail"))
    link = predictor.targets.link
    always = _limits(predictor.targets.names, Bounds(link.low, link.high))
    if always:
        sentences.append(Message("methods.limits", limits=listed(always, MOST_NAMES)))
    among_data = _limits(predictor.targets.names, predictor.limits_among_data) if predictor.limits_among_data else []
    if narrower := [limit for limit in among_data if limit not in always]:
        sentences.append(Message("methods.limits_among_data", limits=listed(narrower, MOST_NAMES)))
    if predictor.sharpness != 1:
        sentences.append(Message("methods.calibrated"))
    return sentences


def _limits(names: list[str], bounds: Bounds) -> list[str]:
    """Such as `0 ≤ yield ≤ 100`."""
    limits = []
    for name, *ends in zip(names, bounds.low.tolist(), bounds.high.tolist(), strict=True):
        low, high = (f"{end:.12g}" if math.isfinite(end) else "" for end in ends)
        if low or high:
            limits.append(" ≤ ".join(filter(None, [low, name, high])))
    return limits


def _named(section: str, name: str) -> Message | str:
    """A solver, a loss or a setting need not have a name in prose."""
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
    first, *others = learners
    if not (others or first.uses_inputs):
        return [Message("methods.only_the_mean")]
    if others:
        sentences = [Message("methods.ensemble", learners=_in_prose(members))]
    else:
        key = "methods.one_design" if first.networks[1:] else "methods.lone_network"
        sentences = [Message(key, count=len(first.networks), shape=first.networks[0].title)]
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
