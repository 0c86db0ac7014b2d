"""The other methods: which tables each suits, and how it is tuned. It sees the test rows only to predict them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn import ensemble, linear_model, svm
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor, kernels
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

from bpnn.arrays import Array
from bpnn.data.splits import Split, make_folds, sample_rows
from bpnn.messages import Message
from bpnn.names import Names
from bpnn.predictor.predictor import sharpen
from bpnn.predictor.targets import Decision

KERNEL_ROWS = 400  # on which a kernel is chosen, since each step takes their cube
MOST_LENGTH_SCALES = 30
LENGTHS = (1e-2, 1e3)  # in standard deviations
NOISES = (1e-6, 10.0)  # as shares of the target's variance

Setting = dict[str, float]
PENALTIES = (1e4, 1e3, 100.0, 10.0, 1.0, 0.1, 0.01, 1e-4, 1e-6)  # the firmest first, which wins a tie
LOGISTIC_COSTS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0)
LOGISTIC_STEPS = 300
COMPONENTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20)
KERNEL_WIDTHS = (0.03, 0.2, 1.0, 3.0)  # γ, times the count of features
TREES = 100
FEWEST_ROWS_TO_TUNE_TREES = 60  # with fewer, tuning took over ten times as long, for an RMSE within 1%
ROWS_A_LEAF = 50  # in boosting, a leaf holds at least one row in so many

QUICK_FOLDS = 5
SLOW_FOLDS = 3
MOST_TUNING_ROWS = 3000
MOST_LABELS = 50  # of a column; the rarer ones share a feature
SHARPNESSES = np.geomspace(0.25, 4, 9)  # that probabilities are calibrated with


def with_squares(linear: BaseEstimator) -> BaseEstimator:
    """Every square and every product of two features, beside the features."""
    return make_pipeline(PolynomialFeatures(2, include_bias=False), linear)


class Pls:
    """Partial least squares, with no more components than the rows allow."""

    def __init__(self, n_components: int, scale: bool) -> None:
        self.n_components = n_components
        self.scale = scale

    def fit(self, X: Array, y: Array) -> Self:
        components = max(1, min(self.n_components, len(X) - 1, X.shape[1]))
        self.pls = PLSRegression(components, scale=self.scale).fit(X, y)
        return self

    def predict(self, X: Array) -> Array:
        return self.pls.predict(X)


class PlsDiscriminant(Pls):
    """PLS-DA, with logistic regression on the components for its probabilities."""

    def fit(self, X: Array, y: Array) -> Self:
        super().fit(X, (y[:, None] == np.unique(y)).astype(float))
        self.logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(self.pls.transform(X), y)
        return self

    def predict_proba(self, X: Array) -> Array:
        return self.logistic.predict_proba(self.pls.transform(X))


class GaussianProcess:
    """Matérn 5/2 and noise, chosen by marginal likelihood. Each of a few features has its own length scale."""

    def __init__(self, seed: int) -> None:
        self.seed = seed

    def fit(self, X: Array, y: Array) -> Self:
        features = X.shape[1]
        lengths = np.full(features if features <= MOST_LENGTH_SCALES else 1, np.sqrt(features))
        start = kernels.ConstantKernel() * kernels.Matern(lengths, LENGTHS, nu=2.5) + kernels.WhiteKernel(0.1, NOISES)
        sample = sample_rows(len(X), KERNEL_ROWS, self.seed)
        kernel = GaussianProcessRegressor(start).fit(X[sample], y[sample]).kernel_
        self.process = GaussianProcessRegressor(kernel, optimizer=None).fit(X, y)
        return self

    def predict(self, X: Array) -> Array:
        return self.process.predict(X)


@dataclass(frozen=True)
class TableShape:
    """Of the training rows."""

    rows: int
    features: int
    classes: int  # 0 for numbers


@dataclass(frozen=True)
class Candidates:
    """`build(**setting)` gives an estimator, for each combination in the `grid`."""

    build: Callable[..., BaseEstimator]
    grid: dict[str, Sequence[float]] = field(default_factory=dict)

    @property
    def settings(self) -> list[Setting]:
        return list(ParameterGrid(self.grid))


@dataclass(frozen=True)
class Peer:
    """The limits are where a method's time, or its number of terms, outgrows its use."""

    candidates: Callable[[TableShape, int], Candidates]  # given a seed
    is_quick: bool = False  # so it can be tuned on more folds
    scales_inputs: bool = True
    most_rows: float = np.inf
    most_features: float = np.inf
    most_classes: float = np.inf

    def objection(self, shape: TableShape) -> Message | None:
        """Why it does not suit such a table."""
        if shape.rows > self.most_rows:
            return Message("peer.too_many_rows", limit=self.most_rows)
        if shape.features > self.most_features:
            return Message("peer.too_many_features", limit=self.most_features)
        if shape.classes > self.most_classes:
            return Message("peer.too_many_classes", limit=self.most_classes)
        return None


def _linear(shape: TableShape, _seed: int) -> Candidates:
    if shape.classes:
        return Candidates(
            lambda C: linear_model.LogisticRegression(C=C, max_iter=LOGISTIC_STEPS), {"C": LOGISTIC_COSTS}
        )
    return Candidates(linear_model.Ridge, {"alpha": PENALTIES})


def _quadratic(shape: TableShape, seed: int) -> Candidates:
    linear = _linear(shape, seed)
    return Candidates(lambda **setting: with_squares(linear.build(**setting)), linear.grid)


def _pls(shape: TableShape, _seed: int) -> Candidates:
    counts = [count for count in COMPONENTS if count < shape.features]
    if shape.features <= max(COMPONENTS):
        counts.append(shape.features)
    return Candidates(PlsDiscriminant if shape.classes else Pls, {"n_components": counts, "scale": (True, False)})


def _svr(shape: TableShape, _seed: int) -> Candidates:
    grid = {"C": (1.0, 10.0, 100.0), "gamma": [width / shape.features for width in KERNEL_WIDTHS]}
    if shape.classes:
        return Candidates(svm.SVC, grid)
    return Candidates(svm.SVR, grid | {"epsilon": (0.2, 0.03)})


def _gp(shape: TableShape, seed: int) -> Candidates:
    if not shape.classes:
        return Candidates(lambda: GaussianProcess(seed))

    def build(variance: float, length_scale: float) -> BaseEstimator:
        return GaussianProcessClassifier(variance * RBF(length_scale), optimizer=None)

    lengths = [float(np.sqrt(shape.features / (2 * width))) for width in KERNEL_WIDTHS]
    return Candidates(build, {"variance": (3.0, 50.0), "length_scale": lengths})


def _forest(shape: TableShape, seed: int) -> Candidates:
    kind = ensemble.RandomForestClassifier if shape.classes else ensemble.RandomForestRegressor
    root = max(1, round(np.sqrt(shape.features)))
    grid = {"max_features": sorted({root, min(shape.features, 3 * root)}), "min_samples_leaf": (5, 1)}
    if shape.rows < FEWEST_ROWS_TO_TUNE_TREES:
        grid = {"max_features": [min(shape.features, 3 * root)], "min_samples_leaf": (1,)}
    return Candidates(lambda **setting: kind(TREES, random_state=seed, **setting), grid)


def _boosting(shape: TableShape, seed: int) -> Candidates:
    kind = ensemble.HistGradientBoostingClassifier if shape.classes else ensemble.HistGradientBoostingRegressor
    leaf = int(np.clip(shape.rows // ROWS_A_LEAF, 2, 20))
    share = min(1.0, 5 / np.sqrt(shape.features))

    def build(**setting: float) -> BaseEstimator:
        # Its own early stopping would hold out random rows, whatever their groups and times.
        return kind(min_samples_leaf=leaf, max_features=share, early_stopping=False, random_state=seed, **setting)

    if shape.rows < FEWEST_ROWS_TO_TUNE_TREES:
        return Candidates(build, {"max_iter": (100,), "max_leaf_nodes": (5,)})
    return Candidates(build, {"max_iter": (60, 300), "max_leaf_nodes": (5, 24)})


PEERS: Names[Peer] = Names(
    "method",
    {
        "linear": Peer(_linear, is_quick=True),
        "quadratic": Peer(_quadratic, is_quick=True, most_features=40, most_rows=100_000),
        "pls": Peer(_pls, is_quick=True, scales_inputs=False),
        "svr": Peer(_svr, most_rows=10_000),
        "gp": Peer(_gp, most_rows=2000, most_classes=10),
        "forest": Peer(_forest),
        "boosting": Peer(_boosting),
    },
    ridge="linear",
    logistic="linear",
    svm="svr",
    gaussian_process="gp",
    rf="forest",
    random_forest="forest",
)


@dataclass
class PeerRows:
    """Inputs, and one target."""

    X: Array  # numbers with gaps, and labels as codes
    y: Array  # (rows,) numbers, or the indices of classes
    groups: Array | None  # rows that stay together. In time order, a later group has a higher number

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Array) -> "PeerRows":
        return PeerRows(self.X[rows], self.y[rows], None if self.groups is None else self.groups[rows])


class Tuned(NamedTuple):
    setting: Setting
    sharpness: float = 1.0
    best_f1_threshold: float = 0.5


class PeerAnswer(NamedTuple):
    values: Array  # (rows, 1) numbers or (rows, classes) probabilities
    chosen: Array  # the index of each row's class
    setting: Setting


def encoder(categories: list[int], *, scaled: bool) -> ColumnTransformer:
    """A flag for each label. A gap in a number becomes the median, and a flag."""
    numbers = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    labels = OneHotEncoder(handle_unknown="ignore", drop="if_binary", max_categories=MOST_LABELS, sparse_output=False)
    return ColumnTransformer(
        [("labels", labels, categories)], remainder=make_pipeline(numbers, StandardScaler(with_std=scaled))
    )


def inner_folds(rows: PeerRows, count: int, *, classes: bool, in_time_order: bool, seed: int) -> list[Split]:
    """In time order, each fold learns from all that came before it. Rows of one group give no folds."""
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    distinct = np.unique(groups)
    if len(distinct) < 2:
        return []
    if not in_time_order:
        return make_folds(count, len(rows), rows.y if classes else None, rows.groups, seed)
    place = np.searchsorted(distinct, groups)
    cuts = np.unique(np.linspace(len(distinct) // 2, len(distinct), count + 1).round())
    return [
        Split(np.flatnonzero(place < start), np.flatnonzero((place >= start) & (place < end)))
        for start, end in pairwise(cuts)
    ]


@dataclass
class Tuner:
    """What all the methods are told about a table."""

    shape: TableShape
    categories: list[int]
    in_time_order: bool
    seed: int
    decision: Decision | None = None  # bpnn's

    def predict(self, peer: Peer, train: PeerRows, X: Array) -> PeerAnswer:
        candidates = peer.candidates(self.shape, self.seed)
        tuned = self._tune(peer, candidates, train.take(sample_rows(len(train), MOST_TUNING_ROWS, self.seed)))
        (values,) = self._try(peer, candidates, [tuned.setting], train, X)
        values = self._calibrated(values, tuned.sharpness)
        return PeerAnswer(values, self._choose(values, tuned), tuned.setting)

    def _choose(self, values: Array, tuned: Tuned) -> Array:
        """As bpnn does: at the user's threshold, at its own best one for a rare class, or else the likeliest."""
        decision = self.decision
        if decision is None or decision.threshold is None:
            return values.argmax(axis=1)
        threshold = tuned.best_f1_threshold if decision.basis == "f1" else decision.threshold
        return np.where(values[:, decision.positive] >= threshold, decision.positive, 1 - decision.positive)

    def _tune(self, peer: Peer, candidates: Candidates, rows: PeerRows) -> Tuned:
        """By the squared error of held-out rows, which for classes is the Brier score."""
        settings = candidates.settings
        classes = self.shape.classes
        count = QUICK_FOLDS if peer.is_quick else SLOW_FOLDS
        folds = inner_folds(rows, count, classes=bool(classes), in_time_order=self.in_time_order, seed=self.seed)
        if not folds or not (settings[1:] or self.decision):
            return Tuned(settings[len(settings) // 2])
        sharpnesses = SHARPNESSES if classes else np.ones(1)
        tried = [self._try(peer, candidates, settings, rows.take(train), rows.X[held]) for train, held in folds]
        by_setting: Array = np.concatenate(tried, axis=1)
        y = np.concatenate([rows.y[held] for _, held in folds])
        truth = np.eye(classes)[y] if classes else y[:, None]
        errors = [
            [np.square(self._calibrated(values, power) - truth).sum() for power in sharpnesses] for values in by_setting
        ]
        best, power = np.unravel_index(np.nan_to_num(errors, nan=np.inf).argmin(), np.shape(errors))
        tuned = Tuned(settings[best], float(sharpnesses[power]))
        if self.decision is None or self.decision.positive not in y:
            return tuned
        chances = self._calibrated(by_setting[best], tuned.sharpness)[:, self.decision.positive]
        precision, recall, cuts = precision_recall_curve(y == self.decision.positive, chances)
        half_f1 = precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
        return tuned._replace(best_f1_threshold=float(cuts[half_f1[:-1].argmax()]))

    def _calibrated(self, values: Array, sharpness: float) -> Array:
        return sharpen(values, sharpness, softmax=True) if self.shape.classes else values

    def _try(
        self, peer: Peer, candidates: Candidates, settings: list[Setting], train: PeerRows, X: Array
    ) -> list[Array]:
        """The predictions of a new fit with each setting."""
        encode = encoder(self.categories, scaled=peer.scales_inputs)
        known = encode.fit_transform(train.X)
        new = encode.transform(X)
        if not (np.ptp(train.y) and np.ptp(known, axis=0).any()):  # there is nothing to learn, and some would fail
            return [self._average(train.y, len(X))] * len(settings)
        predict = self._probabilities if self.shape.classes else _numbers
        return [predict(candidates, setting, known, train.y, new) for setting in settings]

    def _average(self, y: Array, rows: int) -> Array:
        average = np.bincount(y, minlength=self.shape.classes) / len(y) if self.shape.classes else y.mean()
        return np.tile(average, (rows, 1))

    def _probabilities(self, candidates: Candidates, setting: Setting, known: Array, y: Array, new: Array) -> Array:
        """A class that these rows lack gets none."""
        model = candidates.build(**setting).fit(known, y)
        if hasattr(model, "predict_proba"):
            found = model.predict_proba(new)
        else:
            margins = model.decision_function(new)
            found = softmax(margins if margins.ndim == 2 else np.column_stack([-margins, margins]), axis=1)
        values = np.zeros((len(new), self.shape.classes))
        values[:, np.unique(y)] = found
        return values


def _numbers(candidates: Candidates, setting: Setting, known: Array, y: Array, new: Array) -> Array:
    model = candidates.build(**setting).fit(known, (y - y.mean()) / y.std())
    return y.mean() + y.std() * model.predict(new).reshape(-1, 1)
