"""Format 1, of release 0.1.0, and its migration to format 2.

It wraps each object as {kind: contents}. Where a record has not changed since, the current one serves.
"""

from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import UNSET, Struct, UnsetType

from bpnn.predictor.storage import records
from bpnn.predictor.storage.records import Tensor

ONE_NETWORK = "plain"  # the name that its team had


class Text(Struct):
    en: str
    zh: str


class Targets(Struct):
    task: Literal["regression", "classification", "multilabel"]
    names: list[str]
    output: str
    classes: list[str | int | float | bool]
    center: Tensor
    scale: Tensor


class Features(Struct):
    source: Tensor
    center: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor
    softness: Tensor
    cycle_source: Tensor
    frequency: Tensor
    phase: Tensor
    gap_source: Tensor
    lookups: list[records.Lookup]

    def __post_init__(self) -> None:
        cycles_fit = self.cycle_source.shape == self.frequency.shape == self.phase.shape and self.frequency.all()
        records.require(cycles_fit, "cycles that do not fit")


class Team(Struct):
    name: str
    features: Features
    networks: list[records.Network]
    share: float


class Intervals(Struct):
    scores: Tensor
    team: Team | None


class Predictor(Struct):
    schema: dict[str, Any]
    targets: Targets
    teams: list[Team]
    tail: dict[str, Any] | None
    sharpness: float
    intervals: Intervals | None


class Style(Struct):
    kind: str
    decimal: str | UnsetType | None = UNSET  # present, though perhaps null, if the cells were parsed
    dates: str | None = None
    unit: str | None = None
    missing: list[float] = msgspec.field(default_factory=list)
    spellings: dict[str, str] = msgspec.field(default_factory=dict)


class ListedColumn(Struct):
    name: str
    missing: int


class Listing(Struct):
    columns: list[ListedColumn]


class Reading(Struct):
    columns: list[str]
    styles: dict[str, Style]
    missing: list[str]
    table: Listing


Scores = dict[str, dict[str, dict[str, Any]]]  # by part, by target, then the scores mixed with their extras


class About(Struct):
    version: str
    settings: dict[str, Any]
    rows: int
    notes: list[Text | str]
    size_search: list[records.SizeTrial] = msgspec.field(default_factory=list)
    split: records.SplitSummary | None = None
    scores: Scores = msgspec.field(default_factory=dict)
    baseline: Scores = msgspec.field(default_factory=dict)
    warnings: list[Text | str] = msgspec.field(default_factory=list)
    reading: Reading | None = None
    file: str | None = None
    command: str | None = None


class Model(Struct):
    predictor: Predictor
    histories: dict[str, records.History]
    about: About
    landmarks: records.KeptRows | None


def unwrap(value: object) -> object:
    """The description without its tags. A tensor becomes its name."""
    if isinstance(value, list):
        return [unwrap(item) for item in value]
    if not isinstance(value, dict) or len(value) != 1:
        return value
    (contents,) = value.values()
    if isinstance(contents, dict):
        return {name: unwrap(item) for name, item in contents.items()}
    return contents


def migrate(old: Model) -> dict[str, object]:
    """The fields of format 2's record, which the caller checks."""
    about = old.about
    settings = dict(about.settings)
    origin = {
        "version": about.version,
        "seed": settings.pop("random_state", 0),
        "settings": settings,
        "rows": about.rows,
        "notes": [_note(text) for text in about.notes],
        "size_search": about.size_search,
        "file": about.file,
        "command": about.command,
    }
    return {
        "predictor": _predictor(old.predictor, old.histories),
        "origin": origin,
        "reading": _reading(about.reading) if about.reading else None,
        "testing": _testing(about) if about.split else None,
        "landmarks": old.landmarks,
    }


def _note(text: Text | str) -> records.Note:
    """Notes were stored as finished text, in English and perhaps Chinese."""
    if isinstance(text, str):
        text = Text(en=text, zh=text)
    return records.Note(key="note.quoted", values={"en": text.en, "zh": text.zh}, english=text.en)


def _predictor(old: Predictor, histories: dict[str, records.History]) -> dict[str, object]:
    intervals = None
    if old.intervals:
        intervals = {
            "misses": old.intervals.scores,
            "spread": _team(old.intervals.team) if old.intervals.team else None,
        }
    return {
        "schema": old.schema,
        "targets": _targets(old.targets),
        "teams": [_team(team, histories.get(team.name)) for team in old.teams],
        "is_ensemble": [team.name for team in old.teams] != [ONE_NETWORK],
        "tail": old.tail,
        "sharpness": old.sharpness,
        "intervals": intervals,
        "footprint": None,
    }


def _team(old: Team, history: records.History | None = None) -> dict[str, object]:
    return msgspec.structs.asdict(old) | {"features": _features(old.features), "history": history, "link": None}


def _features(old: Features) -> dict[str, object]:
    numbers = {name: getattr(old, name) for name in records.Numbers.__struct_fields__}
    curved = [_cycles(old)] if old.cycle_source.size else []
    return {"numbers": numbers, "curved": curved, "gap_source": old.gap_source, "lookups": old.lookups}


def _cycles(old: Features) -> dict[str, object]:
    """sin(x · frequency + phase), and 0 for a gap."""
    ones = np.ones(old.cycle_source.shape)
    angles = {
        "source": old.cycle_source,
        "center": -old.phase / old.frequency,
        "scale": old.frequency,
        "low": -np.inf * ones,
        "high": np.inf * ones,
        "softness": 0 * ones,
    }
    return {"function": "sin", "numbers": angles, "gain": ones, "shift": 0 * ones}


def _targets(old: Targets) -> dict[str, object]:
    count = len(old.names)
    link = records.Link(
        center=np.resize(old.center, count),  # a set of labels had one entry for all
        scale=np.resize(old.scale, count),
        low=np.full(count, -np.inf),
        high=np.full(count, np.inf),
        bends=[],
    )
    return {"task": old.task, "names": old.names, "output": old.output, "link": link, "classes": old.classes}


def _reading(old: Reading) -> dict[str, object]:
    styles = {
        name: msgspec.structs.asdict(style) | {"parsed": style.decimal is not UNSET, "decimal": style.decimal or None}
        for name, style in old.styles.items()
    }
    gaps = {column.name: column.missing for column in old.table.columns}
    return {"columns": old.columns, "styles": styles, "gaps": gaps, "missing": old.missing}


def _testing(about: About) -> dict[str, object]:
    return {
        "split": about.split,
        "scores": _scores(about.scores),
        "baseline": _scores(about.baseline),
        "warnings": [_note(text) for text in about.warnings],
    }


def _scores(parts: Scores) -> dict[str, object]:
    return {part: {name: _target_scores(mixed) for name, mixed in targets.items()} for part, targets in parts.items()}


def _target_scores(mixed: dict[str, Any]) -> dict[str, object]:
    values = {name: value for name, value in mixed.items() if name not in ("interval", "classes", "undefined")}
    return {"values": values, "intervals": mixed.get("interval"), "classes": mixed.get("classes", {})}
