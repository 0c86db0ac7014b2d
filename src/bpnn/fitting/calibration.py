"""What a fit returns, and how a model learns to say how sure it is, from rows that it did not train on."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from bpnn.arrays import Array, known_mean
from bpnn.data.dataset import REGRESSION, Dataset
from bpnn.data.frame import Matrix, dense
from bpnn.data.schema import Schema
from bpnn.data.splits import Split, make_folds, sample_rows
from bpnn.data.structure.outliers import Outlier
from bpnn.engine.control import Control
from bpnn.engine.network import Network
from bpnn.engine.objective import Samples
from bpnn.engine.options import Options
from bpnn.engine.train import train_samples
from bpnn.fitting.extrapolation import Edges
from bpnn.fitting.features import Quantiles, encode_inputs, humps
from bpnn.fitting.settings import Settings
from bpnn.messages import Message
from bpnn.predictor.fitted_model import Origin, SizeTrial
from bpnn.predictor.intervals import Intervals, NewGroups, Zone
from bpnn.predictor.learner import BaseLearner
from bpnn.predictor.predictor import Predictor, sharpen

MOST_ROWS = 20_000
SHARPNESSES = np.geomspace(1 / 3, 3, 23)
ROWS_FOR_SPREAD = 25  # with fewer held-out rows, every interval has the same width
ROWS_FOR_UNITS = 200  # with fewer, the logarithm of the width is a line in the features
PENALTY_A_FEATURE = 0.4  # on that line's slopes. The more features there are, the less any one is likely to matter
SPREAD_FOLDS = 5
SPREAD_UNITS = 16
SPREAD_STEPS = 1000
SPREAD_EPOCHS = 40
SMALLEST_RESIDUAL = 0.05  # of the usual one, so that intervals do not close up
LARGEST_RESIDUAL = 10  # likewise, so that one outlier does not open them


@dataclass
class HeldOut:
    """Rows, with the outputs of networks that did not train on them."""

    raw: Matrix
    Y: Array  # encoded
    outputs: Array
    weights: Array | None
    groups: Array | None
    is_design: bool
    rows: Array | None = None  # their places in the training data, for an ensemble's

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            raw=self.raw[rows],
            Y=self.Y[rows],
            outputs=self.outputs[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            rows=None if self.rows is None else self.rows[rows],
        )


def calibrated(
    predictor: Predictor, held: HeldOut, seed: int, control: Control, edges: Edges | None = None
) -> Predictor:
    """The predictor with intervals, or for classes with the sharpness that its probabilities deserve."""
    held = held.take(sample_rows(len(held.Y), MOST_ROWS, seed))
    if predictor.targets.task == REGRESSION:
        targets = replace(predictor.targets, link=predictor.targets.link.aimed_at_means(held.Y - held.outputs))
        edges = edges or Edges.of(predictor.schema, held.raw, held.Y)
        intervals = _intervals(predictor.schema, held, seed, control)
        intervals.growth = edges.growth(has_tail=predictor.tail is not None)
        return replace(predictor, targets=targets, intervals=intervals)
    return replace(predictor, sharpness=_sharpness(held, softmax=predictor.targets.output == "softmax"))


def with_new_groups(predictor: Predictor, name: str, y: Array, predicted: Array) -> Predictor:
    """With intervals for rows whose label in that column is unseen, from a test on such rows."""
    if predictor.intervals is None:
        return predictor
    link = predictor.targets.link
    rows = sample_rows(len(y), MOST_ROWS)
    residuals = np.sort(abs(np.subtract(*map(link.encode, link.unwrapped(y[rows], predicted[rows])))), axis=0)
    new_groups = NewGroups(predictor.schema.names.index(name), Intervals(residuals).rounded().residuals)
    return replace(predictor, intervals=replace(predictor.intervals, new_groups=new_groups))


def with_zones(predictor: Predictor, data: Dataset, outliers: list[Outlier]) -> Predictor:
    """With wide intervals around extreme rows that bear each other out. So few rows cannot say where that zone ends."""
    rows_by_zone: dict[tuple[str, tuple[int, ...]], list[int]] = {}
    for outlier in outliers:
        if outlier.kind == "real":
            rows_by_zone.setdefault((outlier.column, outlier.set_apart_by), []).append(outlier.row)
    if predictor.intervals is None or not rows_by_zone:
        return predictor
    raw = predictor.schema.raw(data.frame)
    Y = predictor.targets.link.encode(data.y)
    zones = []
    for (target, inputs), rows in rows_by_zone.items():
        index = data.names.index(target)
        low, high = _empty_box(dense(raw[:, list(inputs)]), rows)
        rise = abs(Y[rows, index] - np.nanmedian(Y[:, index])).max()
        zones.append(Zone(np.array(inputs), low, high, target=index, half_width=float(2 ** np.ceil(np.log2(rise)))))
    return replace(predictor, intervals=replace(predictor.intervals, zones=zones))


def _empty_box(values: Array, rows: list[int]) -> tuple[Array, Array]:
    """The box around these rows, grown by the same share of each range until it meets as many other rows."""
    low, high = values[rows].min(axis=0), values[rows].max(axis=0)
    ranges = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    distances = np.sort((np.maximum(low - values, values - high) / ranges).max(axis=1))
    outside = distances[distances > 0]
    reach = outside[min(len(rows), len(outside)) - 1] * ranges / 1.01 if len(outside) else 0
    return low - reach, high + reach


def _sharpness(held: HeldOut, softmax: bool) -> float:
    """Minimises the Brier score, with a pull towards 1 that keeps a few rows from moving it far."""
    sides = 1 if softmax else 2  # a logistic output stands for two classes

    def cost(sharpness: float) -> float:
        errors = sides * np.square(sharpen(held.outputs, sharpness, softmax) - held.Y).sum(axis=1)
        return float(len(errors) * np.average(errors, weights=held.weights) + np.log(sharpness) ** 2)

    return float(min(SHARPNESSES, key=cost))


def _intervals(schema: Schema, held: HeldOut, seed: int, control: Control) -> Intervals:
    residuals = abs(held.Y - held.outputs)
    independent_rows = len(residuals) if held.groups is None else len(np.unique(held.groups))
    # A design's residuals differ by how much hangs on each run, such as a lone centre point, and not by their noise.
    shows_spread = independent_rows >= ROWS_FOR_SPREAD and not held.is_design
    if not shows_spread or not (residuals > 0).any(axis=0).all() or control.stopped:
        return Intervals(np.sort(residuals, axis=0))
    folds = make_folds(SPREAD_FOLDS, len(residuals), None, held.groups, seed)
    spread, expected = _learn_spread(schema, held.raw, residuals, folds, seed)
    return Intervals(np.sort(residuals / expected, axis=0), spread)


def _learn_spread(
    schema: Schema, raw: Matrix, residuals: Array, folds: list[Split], seed: int
) -> tuple[BaseLearner, Array]:
    """Small networks that predict the size of a residual, and what each expects on the rows that it did not see."""
    hidden = [SPREAD_UNITS] if len(residuals) >= ROWS_FOR_UNITS else []
    dtype = np.float32 if hidden else np.float64
    Y = np.clip(residuals / known_mean(residuals, axis=0), SMALLEST_RESIDUAL, LARGEST_RESIDUAL).astype(dtype)
    numbers = Quantiles(schema, raw).robust(reach=3)
    features, X = encode_inputs(schema, raw, numbers, humps(numbers), Y=Y, folds=folds, dtype=dtype)
    samples = Samples(X, Y, np.empty(0, dtype), np.arange(len(X)))
    expected = np.empty(Y.shape)
    networks = []
    for member_seed, (train, held) in enumerate(folds, seed):
        net = Network((X.shape[1], *hidden, Y.shape[1]), "tanh", "exp", dtype=dtype, random_state=member_seed)
        # It starts by expecting the usual residual everywhere.
        net.coefs[-1][:] = 0
        net.intercepts[-1][:] = 0
        if hidden:
            train_samples(net, samples.only(train), samples.only(held), _unit_options(len(X), member_seed), Control())
        else:
            train_samples(net, samples.only(train), None, _line_options(X.shape[1]), Control())
        expected[held] = net.predict(X[held], 1)
        networks.append(net)
    return BaseLearner("spread", features, networks), expected


def _line_options(features: int) -> Options:
    return Options(solver="lbfgs", loss="poisson", alpha=PENALTY_A_FEATURE * features, max_iter=SPREAD_EPOCHS, n_jobs=1)


def _unit_options(rows: int, seed: int) -> Options:
    batch = max(32, rows // 64)
    return Options(
        loss="poisson",
        learning_rate=0.01,
        weight_decay=0.1,
        schedule="cosine",
        batch_size=batch,
        max_iter=min(SPREAD_EPOCHS, SPREAD_STEPS * batch // rows + 1),
        patience=SPREAD_EPOCHS,
        random_state=seed,
        n_jobs=1,
    )


@dataclass
class Fit:
    predictor: Predictor
    data: Dataset  # as it was learned from: an outlier that was left out does not count
    notes: list[Message] = field(default_factory=list)
    size_search: list[SizeTrial] = field(default_factory=list)
    validation_scores: list[float] | None = None  # for each epoch, as scikit-learn reports them
    validation_rows: Array = field(default_factory=lambda: np.empty(0, np.intp))  # that one network stopped on
    held_out: HeldOut | None = None  # what it was calibrated on
    teacher: Predictor | None = None  # the ensemble that a compact network imitates

    def origin(self, settings: Settings, rows: int) -> Origin:
        return Origin(
            seed=int(settings.random_state),
            settings=settings.as_given(),
            rows=rows,
            notes=self.notes,
            size_search=self.size_search,
        )
