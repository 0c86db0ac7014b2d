"""Maps the classes that compute to the current format's records, and back. Older formats have files of their own.

A record's fields bear the names of its class's. So saving needs only msgspec, which reads each field
off the object. Loading builds each object from its record's fields, and then replaces the nested records.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict

from bpnn.data.schema import Column, Reading, Schema
from bpnn.data.structure.relations import Relation
from bpnn.data.structure.runs import Clock
from bpnn.data.tables.hints import Style
from bpnn.engine.closed_loop import Narx
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.messages import Message
from bpnn.names import LANGUAGES
from bpnn.predictor.features import Curved, Features, Lookup, Numbers
from bpnn.predictor.fitted_model import Counts, FittedModel, InputProfile, KeptRows, Origin, Profile, SizeTrial
from bpnn.predictor.intervals import Growth, Intervals, NewGroups, Zone
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.link import Bend, Bounds, Link, Readout
from bpnn.predictor.plant import FittedPlant, Plant, PlantMember, RunScores, Spread
from bpnn.predictor.predictor import Predictor, Tail
from bpnn.predictor.storage import records
from bpnn.predictor.support import BloomFilter, Ellipsoid, Support, UnitBox
from bpnn.predictor.targets import Decision, Targets
from bpnn.predictor.testing import ClassScores, ScoresByPart, SplitSummary, TargetScores, Testing


def to_record(model: FittedModel) -> records.Model:
    """Each record takes the attributes that it declares. Only messages have another shape."""
    parts = model.__getstate__() | {"origin": vars(model.origin) | {"notes": _notes(model.origin.notes)}}
    del parts["keeps_rows"]  # the landmarks show it
    if model.testing:
        parts["testing"] = vars(model.testing) | {"warnings": _notes(model.testing.warnings)}
    return msgspec.convert(parts, records.Model, from_attributes=True)


def plant_to_record(model: FittedPlant) -> records.DynamicModel:
    origin = vars(model.origin) | {"notes": _notes(model.origin.notes)}
    parts = {"plant": model.plant, "origin": origin, "reading": model.reading, "test": model.test}
    return msgspec.convert(parts, records.DynamicModel, from_attributes=True)


def plant_from_record(record: records.DynamicModel) -> FittedPlant:
    def members(stored: list[records.PlantMember]) -> list[PlantMember]:
        return [PlantMember(one.taps, Narx(**asdict(one.net)), one.share) for one in stored]

    stored = record.plant
    plant = replace(
        Plant(**asdict(stored)),
        schema=_schema(stored.schema),
        clock=Clock(**asdict(stored.clock)),
        members=members(stored.members),
        linear=members(stored.linear),
        spread=Spread(**asdict(stored.spread)),
    )
    test = {name: RunScores(**asdict(scores)) for name, scores in record.test.items()}
    return FittedPlant(plant, _origin(record.origin), _reading(record.reading), test)


def _schema(record: records.Schema) -> Schema:
    return Schema([Column(**asdict(column)) for column in record.columns], record.named)


def _notes(messages: list[Message]) -> list[records.Note]:
    return [_note(message) for message in messages]


def _note(message: Message) -> records.Note:
    def stored(value: Any) -> Any:
        if isinstance(value, list):
            return [stored(item) for item in value]
        return _note(value) if isinstance(value, Message) else value

    values = {name: stored(value) for name, value in message.values.items()}
    return records.Note(key=message.key, values=values, english=str(message))


def from_record(record: records.Model) -> FittedModel:
    predictor = _predictor(record.predictor)
    if record.landmarks and not record.predictor.support:  # as in format 1
        predictor.lazy_support = partial(Support.of, predictor.schema, record.landmarks.raw)
    return FittedModel(
        predictor=predictor,
        origin=_origin(record.origin),
        reading=_reading(record.reading) if record.reading else None,
        testing=_testing(record.testing) if record.testing else None,
        landmarks=KeptRows(**asdict(record.landmarks)) if record.landmarks else None,
        keeps_rows=record.landmarks is not None,
        profile=_profile(record.profile) if record.profile else None,
    )


def _message(note: records.Note) -> Message:
    def revived(value: Any) -> Any:
        if isinstance(value, list):
            return [revived(item) for item in value]
        return _message(value) if isinstance(value, records.Note) else value

    message = Message(note.key, **{name: revived(value) for name, value in note.values.items()})
    try:
        str(message)
    except (KeyError, ValueError, TypeError):  # this release has no such template, or it takes other values
        # Every language then shows the English that was stored.
        return Message("note.quoted", **dict.fromkeys(LANGUAGES, note.english))
    return message


def _predictor(record: records.Predictor) -> Predictor:
    return Predictor(
        schema=_schema(record.schema),
        targets=_targets(record.targets),
        learners=[_learner(learner) for learner in record.learners],
        is_ensemble=record.is_ensemble,
        tail=Tail(**asdict(record.tail)) if record.tail else None,
        sharpness=record.sharpness,
        intervals=_intervals(record.intervals) if record.intervals else None,
        lazy_support=_support(record.support) if record.support else None,
        readout=Readout(record.readout.matrix) if record.readout else None,
    )


def _targets(record: records.Targets) -> Targets:
    decision = Decision(**asdict(record.decision)) if record.decision else None
    return replace(Targets(**asdict(record)), link=_link(record.link), decision=decision)


def _profile(record: records.Profile) -> Profile:
    inputs = [replace(InputProfile(**asdict(one)), counts=Counts(**asdict(one.counts))) for one in record.inputs]
    return Profile(record.rows, inputs)


def _support(record: records.Support) -> Support:
    return replace(
        Support(**asdict(record)),
        box=UnitBox(**asdict(record.box)),
        ellipsoids=[Ellipsoid(**asdict(ellipsoid)) for ellipsoid in record.ellipsoids],
        seen_rows=BloomFilter(**asdict(record.seen_rows)),
        relations=[Relation(**asdict(relation)) for relation in record.relations],
    )


def _link(record: records.Link) -> Link:
    among_data = Bounds(*record.among_data) if record.among_data else None
    return replace(Link(**asdict(record)), bends=[Bend(**asdict(bend)) for bend in record.bends], among_data=among_data)


def _intervals(record: records.Intervals) -> Intervals:
    return Intervals(
        residuals=record.residuals,
        spread=_learner(record.spread) if record.spread else None,
        growth=Growth(**asdict(record.growth)) if record.growth else None,
        new_groups=NewGroups(**asdict(record.new_groups)) if record.new_groups else None,
        zones=[Zone(**asdict(zone)) for zone in record.zones],
    )


def _learner(record: records.BaseLearner) -> BaseLearner:
    return BaseLearner(
        name=record.name,
        features=_features(record.features),
        networks=[_network(net) for net in record.networks],
        share=record.share,
        history=History(**asdict(record.history)) if record.history else None,
        link=_link(record.link) if record.link else None,
    )


def _features(record: records.Features) -> Features:
    return Features(
        numbers=Numbers(**asdict(record.numbers)),
        curved=[Curved(one.function, Numbers(**asdict(one.numbers)), one.gain, one.shift) for one in record.curved],
        gap_source=record.gap_source,
        lookups=[Lookup(lookup.source, lookup.table) for lookup in record.lookups],
    )


def _network(record: records.Network) -> Network:
    *hidden, output = record.activations
    net = Network(record.sizes, hidden, output, record.steepness, dtype=record.weights.dtype)
    net.weights[:] = record.weights
    return net


def _origin(record: records.Origin) -> Origin:
    return replace(
        Origin(**asdict(record)),
        notes=[_message(note) for note in record.notes],
        size_search=[SizeTrial(**asdict(trial)) for trial in record.size_search],
    )


def _reading(record: records.Reading) -> Reading:
    styles = {name: Style(**asdict(style)) for name, style in record.styles.items()}
    return Reading(record.columns, styles, record.gaps, record.missing)


def _testing(record: records.Testing) -> Testing:
    return Testing(
        split=SplitSummary(**asdict(record.split)),
        scores=_scores(record.scores),
        baseline=_scores(record.baseline),
        warnings=[_message(note) for note in record.warnings],
        ensemble=_scores(record.ensemble),
        baseline_kind=record.baseline_kind,
    )


def _scores(parts: records.ScoresByPart) -> ScoresByPart:
    return {part: {name: _target_scores(one) for name, one in targets.items()} for part, targets in parts.items()}


def _target_scores(record: records.TargetScores) -> TargetScores:
    classes = {name: ClassScores(**asdict(scores)) for name, scores in record.classes.items()}
    return TargetScores(record.values, record.intervals, classes, record.positive)
