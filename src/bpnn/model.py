"""`bpnn.Model`: the one object that users hold. It is a thin front on the layers below, which load on first use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike as OsPathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from bpnn.arrays import Array, as_rows
from bpnn.data.dataset import REGRESSION, Label, Task
from bpnn.data.frame import Frame, TableLike, dense, is_pandas
from bpnn.data.schema import Reading
from bpnn.data.tables.hints import Hints
from bpnn.engine.history import History
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.files import PathLike, command_line, read_file, respelled, write_file
from bpnn.messages import Message, listed
from bpnn.model_report.description import describe_model
from bpnn.names import LANGUAGES, loosely
from bpnn.predictor.estimator_protocol import PassesForEstimator
from bpnn.predictor.fitted_model import DIRECTION_OPTIONS, FittedModel, KeptRows, Origin, ReadsNewRows
from bpnn.predictor.intervals import USUAL_COVERAGE
from bpnn.predictor.raw_weights import only_network, raw_network, set_raw_weights
from bpnn.predictor.testing import PartName, scores_to_dict
from bpnn.report.result import recorded

if TYPE_CHECKING:
    from bpnn.data.tables.reading import TableSource
    from bpnn.dynamic_model import DynamicModel
    from bpnn.export import Retraining
    from bpnn.fitting.assessment import Part
    from bpnn.model_report.driver_charts import Surface
    from bpnn.report.page import Page
    from bpnn.studies.checkup import Score
    from bpnn.studies.explain.importance import Importance
    from bpnn.studies.explain.shapley import Explanation
    from bpnn.studies.optimum.optimum import Optimum
    from bpnn.studies.optimum.problem import Wanted
    from bpnn.studies.optimum.suggest import Suggestions
    from bpnn.studies.trace.trace import Trace

SMALL_LAYER = 10  # units


@dataclass(repr=False)
class Model(ReadsNewRows, PassesForEstimator):
    """A fitted model, from `bpnn.fit`, `bpnn.load`, `bpnn.import_matlab` or an estimator's `model_`.

    It takes raw inputs and answers in your units or labels. Wherever a method takes `X`, that may be
    an array, a pandas or polars frame, a dict of columns or of one row's values, a list of such rows, or a
    file's path. Columns are matched by name where they have names, and are read as the training table's were.
    scikit-learn's inspection tools and scorers take it as they take a fitted estimator.

    Example:
        >>> model = bpnn.load("penguins.bpnn")
        >>> model.predict("examples/penguins.csv")
    """

    parts: "dict[PartName, Part] | None" = None  # the rows that `bpnn.fit` trained and tested on, which are never saved

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in super().__getstate__().items() if name != "parts"}

    @property
    def task(self) -> Task:
        """`regression`, `classification` or `multilabel`."""
        return self.predictor.targets.task

    @property
    def classes(self) -> list[Label]:
        """A classifier's classes, in the order of its probabilities. Otherwise empty."""
        return self.predictor.targets.classes

    @property
    def threshold(self) -> float | None:
        """With two classes, the probability from which the flagged one is named. None if the likelier one is."""
        decision = self.predictor.targets.decision
        return decision.threshold if decision else None

    @property
    def scores(self) -> dict[str, Any]:
        """By part, target and name, as in `scores["test"]["price"]["r2"]`. Empty unless `bpnn.fit` tested the model."""
        return scores_to_dict(self.testing.scores) if self.testing else {}

    @property
    def history(self) -> History:
        """The training of the one network, or of a member of the learner with the largest share."""
        histories = (learner.history for learner in self.predictor.learners_by_share if learner.history)
        return next(histories, History("none"))

    @property
    def network(self) -> Network:
        """A copy of the one network, with the scaling folded in, so that it works on raw values."""
        return raw_network(self.predictor)

    @property
    def coefs(self) -> list[Array]:
        """Each layer's (inputs, units) weights in `network`."""
        return list(self.network.coefs)

    @property
    def intercepts(self) -> list[Array]:
        """Each layer's biases in `network`."""
        return list(self.network.intercepts)

    def set_weights(
        self, coefs: Sequence[ArrayLike] | None = None, intercepts: Sequence[ArrayLike] | None = None
    ) -> None:
        """Replaces the one network's weights. Its scores, intervals and calibration go with the old ones.

        Args:
            coefs: Each layer's weights for raw values, shaped like `coefs`. None keeps them.
            intercepts: Each layer's biases, likewise.
        """
        set_raw_weights(self.predictor, coefs, intercepts)
        self._forget_old_weights()

    def _forget_old_weights(self) -> None:
        self.testing = None
        self.predictor.intervals = None
        self.predictor.sharpness = 1.0
        (learner,) = self.predictor.learners
        if learner.history:  # its curves stay, for training to go on from
            learner.history = replace(learner.history, effective_parameters=None, restart_losses=[], search=None)
        by_hand = Message("note.weights_set")
        notes = [note for note in self.origin.notes if note != by_hand and not note.key.startswith("monotone.")]
        settings = {name: value for name, value in self.origin.settings.items() if name not in DIRECTION_OPTIONS}
        self.origin = replace(self.origin, notes=[*notes, by_hand], settings=settings, size_search=[], command=None)

    def predict(self, X: "TableSource") -> Array:
        """Each row's class or number: (rows,) for one target, and (rows, targets) for several."""
        return self.predictor.targets.decide(self.predictor.values(self.predictor.checked(self.raw(X))))

    def predict_proba(self, X: "TableSource") -> Array:
        """Each row's probabilities, (rows, classes), in the order of `classes`."""
        if self.task == REGRESSION:
            raise BpnnError(Message("model.no_probabilities"))
        return self.predictor.values(self.predictor.checked(self.raw(X)))

    def predict_interval(self, X: "TableSource", coverage: float = USUAL_COVERAGE) -> tuple[Array, Array]:
        """A low and a high bound for each number, each shaped like `predict`'s result.

        Args:
            X: The rows.
            coverage: The share of new rows whose true value should lie between the bounds.
        """
        low, high = self.predictor.interval(self.predictor.checked(self.raw(X)), coverage)
        return self.predictor.targets.decide(low), self.predictor.targets.decide(high)

    def gradient(self, X: "TableSource") -> Array:
        """How fast each prediction changes with each input, in your units: (rows, targets, `numeric_inputs`).

        For classes it is of each probability. A date counts in days, and a gap gives 0.
        """
        return self.predictor.gradient(self.predictor.checked(self.raw(X)))

    @property
    def numeric_inputs(self) -> list[str]:
        """The `inputs` that are numbers or dates."""
        return [self.inputs[index] for index in self.predictor.schema.numbers]

    def predictions(self, X: "TableSource", coverage: float | None = None) -> TableLike:
        """The columns that `bpnn predict` adds: predictions, intervals or probabilities, and inputs out of range.

        Args:
            X: The rows.
            coverage: Of the intervals. By default 0.9, if the model supports that.

        Returns:
            For a pandas frame, a pandas frame with the same index. Otherwise a polars frame.
        """
        from bpnn.predictor.prediction_table import as_pandas, prediction_table

        table = prediction_table(self.predictor, self.raw(X), coverage)
        return as_pandas(table, X.index) if is_pandas(X) else table

    def report(self, X: "TableSource" = None, y: ArrayLike | None = None, lang: str = "en") -> "Page":
        """The report for these rows. A notebook shows it, and its `save(path)` writes it.

        Args:
            X: The rows. By default, those that `bpnn.fit` has just trained and tested on.
            y: Their true values, unless X has them too.
            lang: `en` or `zh`.
        """
        from bpnn.model_report.evidence import Evidence
        from bpnn.model_report.report import build_report, evidence_of_rows

        if X is None:
            return build_report(Evidence.of_training(self, self.parts), LANGUAGES[lang])
        file = Path(X).name if isinstance(X, str | OsPathLike) else None
        return build_report(evidence_of_rows(self, self._converted(X, with_targets=True), y, file), LANGUAGES[lang])

    @recorded
    def score(self, X: "TableSource", y: ArrayLike | None = None) -> "Score":
        """Tests the model on new labelled rows, beside its original scores, and says which inputs have drifted.

        Args:
            X: The rows.
            y: Their true values, unless X has them too.

        Returns:
            A `Checkup`. As in scikit-learn, it also serves as a number: the accuracy, or the mean R².
        """
        from bpnn.studies.checkup import Score, check_up

        return Score.of(check_up(self, self._samples(X), y))

    @recorded
    def explain(
        self,
        X: "TableSource",
        target: Label | None = None,
        *,
        background: "TableSource" = None,
        random_state: int = 0,
    ) -> "Explanation":
        """Shapley values: how much each input adds to each row's prediction.

        Args:
            X: The rows.
            target: A target, or a class whose probability to explain. By default, all that the model gives.
            background: The usual rows, which those are set against. By default, ones like the training rows.
            random_state: The seed, for models with too many inputs to try every combination.
        """
        from bpnn.studies.explain.shapley import explain

        usual = None if background is None else self.raw(background)
        return explain(self.predictor, self.raw(X), target, usual, random_state)

    @recorded
    def surface(self, first: str, second: str, X: "TableSource" = None, target: Label | None = None) -> "Surface":
        """The mean prediction over two inputs, with a contour map and a 3-D surface.

        Args:
            first: The input that goes across.
            second: The other.
            X: Rows that give the ranges and the other inputs' values. By default, ones like the training rows.
            target: A target, or a class whose probability to show. By default, all that the model gives.
        """
        from bpnn.model_report.driver_charts import surface

        return surface(self, [first, second], None if X is None else self.raw(X), target)

    @recorded
    def importance(self, X: "TableSource" = None, y: ArrayLike | None = None, random_state: int = 0) -> "Importance":
        """How much each input matters to each target: by permutation, Garson's and Olden's methods, and Sobol's.

        Args:
            X: Rows that the model has not seen, which permutation needs.
            y: Their true values, unless X has them too.
            random_state: The seed of the shuffles and samples.
        """
        from bpnn.studies.explain.importance import importance

        return importance(self, None if X is None else self._samples(X), y, random_state)

    @recorded
    def optimize(
        self,
        maximize: "Wanted" = None,
        minimize: "Wanted" = None,
        reach: Mapping[str, float] | None = None,
        *,
        match: "TableSource" = None,
        require: str | Sequence[str] | None = None,
        bounds: Mapping[str, Sequence[object]] | None = None,
        fixed: Mapping[str, object] | None = None,
        continuous: str | Sequence[str] | None = None,
        explore: bool = False,
        data: "TableSource" = None,
        random_state: int = 0,
    ) -> "Optimum":
        """The inputs that give the best prediction, where the data supports it. Several goals give their trade-off.

        Inputs that added up to a constant in every row still do, and those that were whole numbers stay so.

        Args:
            maximize: A target, or a class whose probability to raise; or a list of them.
            minimize: Likewise.
            reach: `{target: value}` to come closest to.
            match: Many such values as one goal, such as a curve: a dict, or a table or a file of one row.
            require: Limits on predictions and on sums of inputs, as in `["cost <= 5", "resin + filler <= 0.6"]`.
            bounds: `{input: (low, high)}`; None keeps the measured end.
            fixed: `{input: value}`.
            continuous: Inputs that may take fractions, although the table has only whole numbers.
            explore: Whether to search all combinations of the measured ranges, even those unlike any row.
            data: A table of inputs and targets, for `best_measured`. A model that was just fitted, or was
                saved with `keep_rows`, has rows of its own.
            random_state: The seed of the search.
        """
        from bpnn.studies.optimum.optimum import optimize
        from bpnn.studies.optimum.problem import Problem

        problem = Problem.of(
            self.predictor,
            maximize,
            minimize,
            reach,
            require=require,
            bounds=bounds,
            fixed=fixed,
            continuous=continuous,
            match=None if match is None else self.read_wanted(match),
        )
        measured = self.landmarks if data is None else self._measured_rows(self._samples(data))
        return optimize(problem, measured, explore=explore, seed=random_state)

    @recorded
    def suggest(
        self,
        data: "TableSource" = None,
        maximize: "Wanted" = None,
        minimize: "Wanted" = None,
        reach: Mapping[str, float] | None = None,
        *,
        count: int = 4,
        require: str | Sequence[str] | None = None,
        bounds: Mapping[str, Sequence[object]] | None = None,
        fixed: Mapping[str, object] | None = None,
        continuous: str | Sequence[str] | None = None,
        random_state: int = 0,
    ) -> "Suggestions":
        """The next experiments to run: promising, and unlike each other and the rows. With no goal, they fill gaps.

        Args:
            data: The experiments so far, with inputs and targets. A row with no result counts as planned.
                A model that was just fitted, or was saved with `keep_rows`, has rows of its own.
            maximize: A target, or a class whose probability to raise; or a list of them.
            minimize: Likewise.
            reach: `{target: value}` to come closest to.
            count: How many experiments.
            require: Limits, as for `optimize`.
            bounds: `{input: (low, high)}`; None keeps the measured end.
            fixed: `{input: value}`.
            continuous: Inputs that may take fractions, although the table has only whole numbers.
            random_state: The seed of the search.

        Example:
            >>> model.suggest("runs.csv", maximize="strength", count=4).to_frame()
        """
        from bpnn.studies.optimum.problem import Problem
        from bpnn.studies.optimum.suggest import suggest

        problem = Problem.of(
            self.predictor,
            maximize,
            minimize,
            reach,
            require=require,
            bounds=bounds,
            fixed=fixed,
            continuous=continuous,
        )
        if data is not None:
            samples = self._samples(data)
            tried = dense(self.predictor.schema.raw(samples))
            return suggest(problem, self._measured_rows(samples), tried, count, random_state)
        if self.landmarks is None:
            raise BpnnError(Message("suggest.needs_rows"))
        return suggest(problem, self.landmarks, self.landmarks.raw, count, random_state)

    def read_wanted(self, source: "TableSource", given: "Hints | None" = None) -> Mapping[str, object]:
        """The values to `match` in `source`, read with any `given` hints. Inputs and empty cells are passed over."""
        from bpnn.data.tables.reading import as_table

        is_dict = hasattr(source, "keys") and not hasattr(source, "columns")
        if is_dict and all(np.ndim(cell) == 0 for cell in dict(source).values()):
            return dict(source)
        reading = self.reading or Reading.of_schema(self.predictor.schema, self.targets)
        frame = as_table(source, reading.hints(given or Hints(), self.targets, [])).frame
        if frame.height != 1:
            raise BpnnError(Message("optimum.nothing_to_match", names=listed(self.targets)))
        targets = set(map(loosely, self.targets))
        return {
            name: cell
            for name, cell in frame.row(0, named=True).items()
            if loosely(name) in targets and cell is not None
        }

    def _measured_rows(self, samples: "TableSource") -> KeptRows:
        from bpnn.data.structure.structure import Overrides, Structure
        from bpnn.fitting.assessment import given_rows

        data, _ = given_rows(samples, None, self.predictor.targets)
        if not len(data):
            raise BpnnError(Message("optimum.nothing_measured"))
        rows = KeptRows.of(self.predictor, data)
        overrides = Overrides(keep_outliers=bool(self.origin.settings.get("keep_outliers")))
        # Only the model's own inputs may explain a far-off target.
        structure = Structure.of_dataset(replace(data, frame=Frame(rows.raw)), overrides, joins_replicates=False)
        return KeptRows.of(self.predictor, replace(structure.without_outliers(), frame=data.frame).only_counted())

    @recorded
    def trace(self, x: Any, target: Any, learning_rate: float = 0.5, **options: Any) -> "Trace":
        """`bpnn.trace` on the one network. It shows the scaled values that the network works on.

        Args:
            x: One row's raw inputs: a list in the order of `inputs`, a dict or a frame.
            target: That row's class, or its number for each target.
            learning_rate: The rate η.
            **options: As for `bpnn.trace`.
        """
        from bpnn.studies.trace.trace import trace

        net = only_network(self.predictor)
        has_names = hasattr(x, "keys") or hasattr(x, "columns")
        row = x if has_names else np.array(x, object).reshape(1, -1)
        inputs = self.predictor.learners[0].features(dense(self.raw(row)))
        y = np.ravel(target) if self.classes else as_rows(np.ravel(target), len(self.targets), float, "target")
        return trace(net, inputs, self.predictor.targets.encode(y, float), learning_rate, **options)

    def export(self, to: str, path: PathLike | None = None) -> bytes:
        """The model for another tool. It takes raw inputs there too.

        Args:
            to: `onnx`, `c`, `python`, `matlab`, `xlsx` or `latex`.
            path: A file to write as well. In C and MATLAB, its name is the function's.

        Returns:
            The file's contents.
        """
        from bpnn.export import export
        from bpnn.export.lowering import lower

        program = lower(self.predictor, self.hints(), Path(path).stem if path else "model")
        content = export(program, to, self._retraining())
        if path:
            write_file(path, content)
        return content

    def _retraining(self) -> "Retraining":
        """An ensemble can be made compact by the user's own command. One network has to be given fewer units."""
        from bpnn.export import Retraining

        words = ["bpnn", "train", self.origin.file or "FILE"]
        for name in self.targets:
            words += ["--target", name]
        if self.predictor.is_ensemble:
            command = respelled(self.origin.command) if self.origin.command else command_line(words)
            return Retraining(f"{command} --compact", units=1)
        return Retraining(f"{command_line(words)} --hidden {SMALL_LAYER}", units=SMALL_LAYER)

    def describe(self, lang: str = "en") -> list[str]:
        """What the model is, as lines of plain words in `en` or `zh`."""
        return [LANGUAGES[lang].show(line) for line in describe_model(self.predictor)]

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        from bpnn.predictor.storage.model_file import to_bytes

        return to_bytes(self)

    def save(self, path: PathLike) -> None:
        """Writes a model file, by custom `NAME.bpnn`, for `bpnn.load` and the command line."""
        write_file(path, self.to_bytes())

    def __repr__(self) -> str:
        return f"Model({self.task} of {', '.join(self.targets)} from {len(self.inputs)} inputs)"


def load(path: PathLike) -> "Model | DynamicModel":
    """Opens a model file of this or any earlier release. No code in it is run."""
    return model_from_bytes(read_file(path), path)


def model_from_bytes(data: bytes, path: PathLike) -> "Model | DynamicModel":
    """`path` only names it in an error."""
    from bpnn.predictor.storage.model_file import from_bytes

    stored = from_bytes(data, path)
    if isinstance(stored, FittedModel):
        return Model(**vars(stored))
    from bpnn.dynamic_model import DynamicModel

    return DynamicModel(**vars(stored))


def import_matlab(path: PathLike, inputs: list[str] | None = None, targets: list[str] | None = None) -> Model:
    """A model from a MATLAB network.

    Args:
        path: A .mat file of the network's parts, saved as `bpnn import --help` shows.
        inputs: The inputs' names. Without them, columns go by position.
        targets: The targets' names.
    """
    from bpnn.data.tables.matlab import load_variables
    from bpnn.export.from_matlab import from_matlab

    predictor = from_matlab(load_variables(read_file(path)), inputs, targets)
    return Model(predictor, Origin(notes=[Message("note.imported", file=Path(path).name)]))
