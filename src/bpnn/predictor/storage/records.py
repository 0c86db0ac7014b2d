"""The schema of the current format. These records, and nothing else, say what a model file holds.

msgspec checks the types. Each `__post_init__` checks that the parts fit together, so that no file,
whoever wrote it, becomes a model that fails later. A change to a released record needs a new
`VERSION` and a migration.
"""

from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
from msgspec import Meta, Struct

from bpnn.engine.history import STOP_REASONS
from bpnn.engine.kernels.activations import ACTIVATIONS, OUTPUT_ONLY
from bpnn.engine.network import count_weights
from bpnn.predictor.fitted_model import MOST_LABELS
from bpnn.predictor.link import CURVES
from bpnn.predictor.support import SLOTS

VERSION = 3
MOST_LAG = 10_000

Tensor = np.ndarray  # in the description, the name of a tensor
Count = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(gt=0, le=1)]
Positive = Annotated[float, Meta(gt=0, lt=1e300)]
Finite = Annotated[float, Meta(gt=-1e300, lt=1e300)]


def require(condition: object, what: str) -> None:
    """msgspec turns the error into its own, and adds the place."""
    if not condition:
        raise ValueError(what)


def _is_zone(name: str) -> bool:
    try:
        return bool(ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        return False


def _are_floats(shape: tuple[int, ...], *tensors: Tensor) -> bool:
    return all(tensor.shape == shape and tensor.dtype.kind == "f" and not np.isnan(tensor).any() for tensor in tensors)


def _are_finite(shape: tuple[int, ...], *tensors: Tensor) -> bool:
    return _are_floats(shape, *tensors) and all(np.isfinite(tensor).all() for tensor in tensors)


def _are_places(tensor: Tensor, allowed: list[int]) -> bool:
    return tensor.ndim == 1 and tensor.dtype.kind == "i" and bool(np.isin(tensor, allowed).all())


def _are_of(dtype: type, length: int, tensor: Tensor) -> bool:
    return tensor.shape == (length,) and tensor.dtype == dtype


class Record(Struct, kw_only=True, forbid_unknown_fields=True):
    pass


class Note(Record):
    """A message. Its English is kept too, for a release that no longer has the key."""

    key: str
    values: dict[str, "Note | list[Note | str] | str | int | float | bool | None"]
    english: str


class Column(Record):
    name: str
    kind: Literal["number", "category", "date"]
    low: float
    high: float
    has_gaps: bool
    levels: list[str]
    is_empty: bool = False
    zone: str | None = None

    def __post_init__(self) -> None:
        require(self.zone is None or _is_zone(self.zone), "an unknown time zone")
        require(self.low <= self.high, "an empty range")
        require(self.kind != "category" or (self.low, self.high) == (0, len(self.levels)), "a range that is no count")


class Schema(Record):
    columns: Annotated[list[Column], Meta(min_length=1)]
    named: bool

    @property
    def numbers(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.kind != "category"]

    @property
    def varying(self) -> list[int]:
        return [index for index in self.numbers if self.columns[index].low < self.columns[index].high]


class Network(Record):
    sizes: Annotated[list[Annotated[int, Meta(ge=1)]], Meta(min_length=2)]
    activations: list[str]
    steepness: list[Positive]
    weights: Tensor

    def __post_init__(self) -> None:
        count = count_weights(self.sizes)
        require(len(self.activations) == len(self.steepness) == len(self.sizes) - 1, "layers of different counts")
        require(set(self.activations) <= ACTIVATIONS.keys(), "an unknown activation")
        require(set(self.activations[:-1]).isdisjoint(OUTPUT_ONLY), "a misplaced activation")
        require(_are_finite((count,), self.weights) and self.weights.itemsize >= 4, "weights that do not fit")


class History(Record):
    solver: str
    loss_curve: list[float]
    error_curve: list[float]
    validation_curve: list[float]
    validation_epochs: list[int]
    stop_reason: str
    best_iter: int
    seconds: float
    effective_parameters: float | None
    restart_losses: list[float]
    evaluations: int = 0
    search: Literal["ga", "pso"] | None = None
    search_population: int = 0
    search_curve: list[float] = []

    def __post_init__(self) -> None:
        require(self.stop_reason in STOP_REASONS, "an unknown reason to stop")


class Lookup(Record):
    source: Count
    table: Tensor

    def __post_init__(self) -> None:
        require(self.table.ndim == 2 and _are_finite(self.table.shape, self.table), "a table that is none")


class Numbers(Record):
    source: Tensor
    center: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor
    softness: Tensor

    def __post_init__(self) -> None:
        require(_are_finite(self.source.shape, self.center, self.scale, self.softness), "scaling that does not fit")
        require(_are_floats(self.source.shape, self.low, self.high), "limits that do not fit")
        require((self.softness >= 0).all(), "a negative softness")


class Curved(Record):
    function: Literal["sin", "log"]
    numbers: Numbers
    gain: Tensor
    shift: Tensor

    def __post_init__(self) -> None:
        numbers = self.numbers
        require(_are_finite(numbers.source.shape, self.gain, self.shift), "a curve that does not fit")
        if self.function == "log":
            ends = np.array([numbers.low, numbers.high, np.zeros(numbers.source.shape)])
            require(np.isfinite(ends).all() and (ends * self.gain + self.shift > 0).all(), "a logarithm of nothing")


class Features(Record):
    numbers: Numbers
    curved: list[Curved]
    gap_source: Tensor
    lookups: list[Lookup]

    @property
    def _numeric_sources(self) -> list[Tensor]:
        return [self.numbers.source, *(block.numbers.source for block in self.curved), self.gap_source]

    @property
    def width(self) -> int:
        looked_up = sum(lookup.table.shape[1] for lookup in self.lookups)
        return sum(places.size for places in self._numeric_sources) + looked_up

    def check(self, schema: Schema) -> None:
        numbers = schema.numbers
        for places in self._numeric_sources:
            require(_are_places(places, numbers), "a feature of no numeric column")
        for lookup in self.lookups:
            require(lookup.source < len(schema.columns), "a lookup of no column")
            column = schema.columns[lookup.source]
            require(column.kind == "category" and len(lookup.table) == len(column.levels) + 1, "a lookup of no labels")


class Bend(Record):
    target: Count
    curve: str
    origin: float
    span: Positive
    shift: float


class Link(Record):
    center: Tensor
    scale: Tensor
    low: Tensor
    high: Tensor
    bends: list[Bend]
    among_data: tuple[Tensor, Tensor] | None = None
    angles: list[Count] = []

    def check(self, targets: int) -> None:
        require(_are_finite((targets,), self.center, self.scale), "target scaling that does not fit")
        require(_are_floats((targets,), self.low, self.high, *self.among_data or ()), "target limits that do not fit")
        require(all(bend.target < targets and bend.curve in CURVES for bend in self.bends), "an unknown bend")
        require(len(set(self.angles) & set(range(targets))) == len(self.angles), "an angle of no target")


class Readout(Record):
    matrix: Tensor


class BaseLearner(Record):
    name: str
    features: Features
    networks: Annotated[list[Network], Meta(min_length=1)]
    share: Positive
    history: History | None
    link: Link | None

    def check(self, schema: Schema, outputs: int) -> None:
        self.features.check(schema)
        if self.link:
            self.link.check(outputs)
        for net in self.networks:
            require((net.sizes[0], net.sizes[-1]) == (self.features.width, outputs), "a network of another size")


class Decision(Record):
    positive: Count
    threshold: Share | None
    basis: Literal["likeliest", "given", "cost", "f1"]
    cost: Positive | None

    def __post_init__(self) -> None:
        require((self.threshold is None) == (self.basis == "likeliest"), "a threshold without a basis")
        require((self.cost is not None) == (self.basis == "cost"), "a cost that sets no threshold")

    def check(self, classes: int) -> None:
        require(self.positive < classes, "a decision on no class")
        require(self.threshold is None or classes == 2, "a threshold that is not between two classes")


class Targets(Record):
    task: Literal["regression", "classification", "multilabel"]
    names: Annotated[list[str], Meta(min_length=1)]
    output: str
    link: Link
    classes: list[str | int | float | bool]
    decision: Decision | None = None

    def __post_init__(self) -> None:
        self.link.check(len(self.names))
        if self.decision:
            self.decision.check(len(self.classes))
        require(self.output in ACTIVATIONS, "an unknown output")
        require(bool(self.classes) == (self.task == "classification"), "classes that do not suit the task")
        require(not self.classes or (self.output == "softmax") == (len(self.classes) > 2), "a wrong output for classes")
        require(not self.classes or len(self.names) == 1, "several columns of classes")

    @property
    def width(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else len(self.names)


class Tail(Record):
    source: Tensor
    low: Tensor
    high: Tensor
    length: Tensor
    slopes: Tensor
    slopes_below: Tensor

    def check(self, schema: Schema, outputs: int) -> None:
        require(_are_places(self.source, schema.numbers), "a tail of no numeric column")
        require(_are_finite(self.source.shape, self.low, self.high, self.length), "a tail that does not fit")
        require(_are_finite((self.source.size, outputs), self.slopes, self.slopes_below), "slopes that do not fit")


def _are_residuals(tensor: Tensor, outputs: int) -> bool:
    return tensor.ndim == 2 and tensor.shape[1] == outputs and len(tensor) > 0 and tensor.dtype.kind == "f"


class Growth(Record):
    source: Tensor
    slopes: Tensor
    bends: Tensor

    def check(self, schema: Schema, outputs: int) -> None:
        require(_are_places(self.source, schema.varying), "growth along no varying column")
        require(_are_floats((2, self.source.size, outputs), self.slopes, self.bends), "growth that does not fit")


class NewGroups(Record):
    source: Count
    residuals: Tensor

    def check(self, schema: Schema, outputs: int) -> None:
        require(self.source < len(schema.columns) and _are_residuals(self.residuals, outputs), "groups that do not fit")


class Zone(Record):
    source: Tensor
    low: Tensor
    high: Tensor
    target: Count
    half_width: Positive

    def check(self, schema: Schema, outputs: int) -> None:
        require(_are_places(self.source, list(range(len(schema.columns)))), "a zone of no column")
        require(_are_floats(self.source.shape, self.low, self.high) and self.target < outputs, "a zone that is none")


class Intervals(Record):
    residuals: Tensor
    spread: BaseLearner | None
    growth: Growth | None = None
    new_groups: NewGroups | None = None
    zones: list[Zone] = []

    def check(self, schema: Schema, outputs: int) -> None:
        require(_are_residuals(self.residuals, outputs), "residuals that do not fit")
        for part in (self.spread, self.growth, self.new_groups, *self.zones):
            if part:
                part.check(schema, outputs)


class UnitBox(Record):
    powers: Tensor
    switches: Tensor

    def check(self, schema: Schema) -> None:
        count = len(schema.varying)
        require(_are_finite((count,), self.powers) and (self.powers > 0).all(), "powers that do not fit")
        require(_are_of(np.bool_, count, self.switches), "switches that do not fit")


class Ellipsoid(Record):
    share: Share
    center: Tensor
    axes: Tensor
    spreads: Tensor
    thickness: Annotated[float, Meta(ge=0, le=1)]
    radius: Positive
    label_shares: list[Tensor]

    def check(self, schema: Schema) -> None:
        count = len(schema.varying)
        require(_are_of(np.uint8, count, self.center), "a centre that does not fit")
        require(_are_finite((self.spreads.size,), self.spreads), "spreads that do not fit")
        require(_are_finite((self.spreads.size, count), self.axes), "axes that do not fit")
        sizes = [len(column.levels) + 1 for column in schema.columns if column.kind == "category"]
        require(len(sizes) == len(self.label_shares), "shares of no column")
        for size, shares in zip(sizes, self.label_shares, strict=True):
            require(_are_finite((size,), shares) and shares.min() >= 0 and shares.any(), "shares of no labels")


class BloomFilter(Record):
    ceiling: Share
    marks: Tensor

    def __post_init__(self) -> None:
        require(_are_of(np.uint8, SLOTS // 8, self.marks), "marks that do not fit")


class Relation(Record):
    kind: Literal["mixture", "exclusive", "linear", "product", "unknown"]
    members: Annotated[list[Count], Meta(min_length=1)]
    weights: list[Finite]
    total: Finite

    def check(self, schema: Schema) -> None:
        are_numbers = len(set(self.members) & set(schema.numbers)) == len(self.members)
        require(are_numbers and len(self.weights) == len(self.members) and all(self.weights), "a relation of no inputs")


class Support(Record):
    box: UnitBox
    ellipsoids: Annotated[list[Ellipsoid], Meta(min_length=1)]
    fills_box: bool
    usually_filled: Tensor
    seen_rows: BloomFilter
    whole: Tensor
    relations: list[Relation]

    def check(self, schema: Schema) -> None:
        require(np.isfinite([(column.low, column.high) for column in schema.columns]).all(), "a box without ends")
        require(_are_of(np.bool_, len(schema.columns), self.usually_filled), "marks of no column")
        require(_are_of(np.bool_, len(schema.columns), self.whole), "whole numbers of no column")
        self.box.check(schema)
        for ellipsoid in self.ellipsoids:
            ellipsoid.check(schema)
        for relation in self.relations:
            relation.check(schema)


class Predictor(Record):
    schema: Schema
    targets: Targets
    learners: Annotated[list[BaseLearner], Meta(min_length=1)]
    is_ensemble: bool
    tail: Tail | None
    sharpness: Positive
    intervals: Intervals | None
    support: Support | None
    readout: Readout | None = None

    def __post_init__(self) -> None:
        require(self.sharpness == 1 or self.targets.task != "regression", "a sharpness for numbers")
        learned = self.learners[0].networks[0].sizes[-1] if self.readout else self.targets.width
        mixed = self.targets.width + len(self.targets.link.angles)
        if self.readout or self.targets.link.angles:
            fits = self.readout and _are_finite((learned + 1, mixed), self.readout.matrix)
            require(fits and self.targets.task == "regression", "a readout that does not fit")
        for part in (*self.learners, self.tail):
            if part:
                part.check(self.schema, learned)
        if self.intervals:
            self.intervals.check(self.schema, self.targets.width)
        if self.support:
            self.support.check(self.schema)


class SizeTrial(Record):
    hidden: int
    error: float
    standard_error: float
    chosen: bool


class Origin(Record):
    version: str
    seed: Count
    settings: dict[str, Any]  # only ever shown
    rows: Count
    notes: list[Note]
    size_search: list[SizeTrial]
    file: str | None
    command: str | None


class Style(Record):
    kind: Literal["number", "category", "date", "time", "id", "ignored"]
    parsed: bool
    decimal: Literal[".", ","] | None
    dates: Literal["dmy", "mdy", "ymd"] | None
    unit: str | None
    missing: list[float]
    spellings: dict[str, str]
    is_zoned: bool = False


class Reading(Record):
    columns: list[str]
    styles: dict[str, Style]
    gaps: dict[str, int]
    missing: list[str]


class SplitSummary(Record):
    method: Literal["holdout", "cross-validation", "file", "none"]
    folds: Count
    train_rows: Count
    test_rows: Count
    refit: bool
    in_time_order: bool
    grouped: bool
    repeated_rows: Count
    validation_rows: Count = 0
    outlier_rows: Count = 0
    outlier_cells: Count = 0
    group: str | None = None
    new_group_rows: Count = 0


class ClassScores(Record):
    precision: float | None
    recall: float | None
    f1: float | None
    rows: Count


class TargetScores(Record):
    values: dict[str, float | None]
    intervals: dict[str, tuple[float, float]] | None
    classes: dict[str, ClassScores]
    positive: str | None = None


ScoresByPart = dict[Literal["train", "validation", "test_known_groups", "test"], dict[str, TargetScores]]


class Testing(Record):
    split: SplitSummary
    scores: ScoresByPart
    baseline: ScoresByPart
    warnings: list[Note]
    ensemble: ScoresByPart = {}
    baseline_kind: Literal["linear", "quadratic", "pls", "logistic"] = "linear"

    def __post_init__(self) -> None:
        tables = [*self.scores.values(), *self.baseline.values(), *self.ensemble.values()]
        listings = [{target: scores.values.keys() for target, scores in table.items()} for table in tables]
        require("train" in self.scores, "no scores of the training rows")
        require(all(listing == listings[0] for listing in listings), "scores that do not line up")


class KeptRows(Record):
    raw: Tensor
    y: Tensor


class Counts(Record):
    usual: list[Count]
    gaps: Count
    strange: Count


class InputProfile(Record):
    cuts: list[float]
    counts: Counts
    mean: float | None
    lone_labels: Count

    def check(self, column: Column, rows: int) -> None:
        counts = self.counts
        sorts = min(MOST_LABELS, len(column.levels)) if column.kind == "category" else len(self.cuts)
        require(len(counts.usual) == sorts, "counts of no cells")
        require(max(*counts.usual, counts.gaps, counts.strange + self.lone_labels) <= rows, "more cells than rows")


class Profile(Record):
    rows: Annotated[int, Meta(ge=1)]
    inputs: list[InputProfile]

    def check(self, schema: Schema) -> None:
        require(len(self.inputs) == len(schema.columns), "a profile of other inputs")
        for entry, column in zip(self.inputs, schema.columns, strict=True):
            entry.check(column, self.rows)


class Model(Record):
    predictor: Predictor
    origin: Origin
    reading: Reading | None
    testing: Testing | None
    landmarks: KeptRows | None
    profile: Profile | None = None

    def __post_init__(self) -> None:
        if self.profile:
            self.profile.check(self.predictor.schema)
        if rows := self.landmarks:
            columns = len(self.predictor.schema.columns)
            count = rows.raw.size // columns
            require(count and rows.raw.shape == (count, columns), "kept rows that do not fit")
            fits = rows.y.shape == (count, len(self.predictor.targets.names)) and rows.y.dtype.kind == "f"
            require(fits, "kept answers that do not fit")


class Narx(Record):
    hidden: Tensor
    output: Tensor


class PlantMember(Record):
    taps: Tensor
    net: Narx
    share: Positive

    def check(self, inputs: int, outputs: int) -> None:
        require(self.taps.shape[1:] == (3,) and len(self.taps) and self.taps.dtype == np.int64, "no taps")
        signal, first, last = self.taps.T
        require(_are_places(signal, list(range(inputs + outputs))), "a tap of no signal")
        require(((signal >= inputs) <= first).all() and (first <= last).all() and last.max() <= MOST_LAG, "a bad lag")
        width, units = len(self.taps) + 1, self.net.hidden.size // (len(self.taps) + 1)
        fits = _are_finite((width, units), self.net.hidden) and _are_finite((units + width, outputs), self.net.output)
        require(fits and self.net.hidden.dtype == self.net.output.dtype == np.float64, "weights that do not fit")


class Spread(Record):
    horizons: Tensor
    deviations: Tensor
    independent: Tensor

    def check(self, outputs: int) -> None:
        count = max(1, self.horizons.size)
        require(_are_finite((count,), self.horizons) and self.horizons.min() >= 1, "horizons that are none")
        require(_are_finite((count, outputs), self.deviations), "errors that do not fit")
        require(_are_finite((outputs,), self.independent), "counts that do not fit")


class Clock(Record):
    columns: list[str]
    group: str | None
    step: Positive | None


class Plant(Record):
    schema: Schema
    targets: Annotated[list[str], Meta(min_length=1)]
    clock: Clock
    center: Tensor
    scale: Tensor
    limits: Tensor
    members: Annotated[list[PlantMember], Meta(min_length=1)]
    linear: Annotated[list[PlantMember], Meta(min_length=1)]
    spread: Spread

    def __post_init__(self) -> None:
        inputs, outputs = len(self.schema.columns), len(self.targets)
        require(_are_finite((inputs + outputs,), self.center, self.scale), "scaling that does not fit")
        require(self.scale.all(), "a scale of 0")
        require(_are_finite((2, outputs), self.limits) and self.limits.dtype == np.float64, "limits that do not fit")
        self.spread.check(outputs)
        for member in self.members + self.linear:
            member.check(inputs, outputs)


class RunScores(Record):
    rows: Count
    rmse: float
    r2: float | None
    linear_rmse: float
    linear_r2: float | None
    one_step_rmse: float
    coverage: float


class DynamicModel(Record):
    """A file holds either this or a `Model`."""

    plant: Plant
    origin: Origin
    reading: Reading
    test: dict[str, RunScores]
