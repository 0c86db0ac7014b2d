"""`Model.importance`: how much each input matters, by permutation (Breiman 2001), Sobol indices and the weights."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from bpnn.arrays import Array, known_mean
from bpnn.data.frame import TableLike, dense
from bpnn.data.splits import sample_rows
from bpnn.errors import BpnnError
from bpnn.fitting.assessment import given_rows
from bpnn.fitting.scores import defined, ideal_values
from bpnn.fitting.settings import Settings
from bpnn.forks import require_polars_threads
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.predictor.fitted_model import FittedModel
from bpnn.predictor.predictor import Predictor
from bpnn.report.blocks import Block, Heading, Items
from bpnn.report.result import Result
from bpnn.studies.explain.rows import (
    Output,
    Ranking,
    affordable_predictions,
    affordable_rows,
    choose_outputs,
    usual_rows,
)

MOST_PERMUTED_INPUTS = 200
MOST_ROWS = 2000
MOST_REPEATS = 5  # a few rows are shuffled several times over

BUDGETS = 5  # of an everyday study, since this one was asked for
FEWEST_SAMPLES = 256
MOST_SAMPLES = 16_384
MOST_SOBOL_INPUTS = 2000  # the time grows with their square
CORRELATED = 0.7  # beyond this, varying two inputs apart gives rows unlike any real one

METHODS = ("permutation", "sobol_total", "sobol_first", "garson", "olden")  # the most telling first
CHARTS = {
    "permutation": ["permutation"],
    "sobol": ["sobol_total", "sobol_first"],
    "garson": ["garson"],
    "olden": ["olden"],
}
DECIMALS = 4  # that are shown; later ones are sampling noise
Figures = dict[str, Array]  # by method: (inputs, columns of `Predictor.values`), with NaN where it says nothing


def permutation_by_output(predictor: Predictor, raw: Array, y: Array, seed: int = 0) -> dict[int, Array]:
    """By input: the rise in each target's or class's squared error, as a share of its variance."""
    inputs = _inputs_to_try(predictor)
    budget = affordable_rows(predictor, len(inputs), MOST_ROWS)
    rows = np.resize(sample_rows(len(raw), budget), min(budget, MOST_REPEATS * len(raw)))
    block = raw[rows]
    truth = ideal_values(predictor.targets, y[rows])
    variance = known_mean(np.square(truth - known_mean(truth, axis=0)), axis=0)
    variance[variance == 0] = 1

    def error(values: Array) -> Array:
        residuals = np.subtract(*predictor.targets.link.unwrapped(truth, predictor.values(values)))
        return known_mean(np.square(residuals), axis=0) / variance

    base = error(block)
    rng = np.random.default_rng(seed)
    rises = {}
    for index in inputs:
        shuffled = block.copy()
        shuffled[:, index] = rng.permutation(block[:, index])
        rises[index] = error(shuffled) - base
    return rises


def _inputs_to_try(predictor: Predictor) -> list[int]:
    """Of a very wide table, only those with the largest first-layer weights."""
    count = len(predictor.schema.columns)
    if count <= MOST_PERMUTED_INPUTS:
        return list(range(count))
    learner = predictor.leading_learner
    sizes = np.bincount(learner.features.sources, abs(learner.networks[0].coefs[0]).sum(axis=1), count)
    return np.argsort(-sizes)[:MOST_PERMUTED_INPUTS].tolist()


class SobolIndices(NamedTuple):
    """Each is (inputs, outputs)."""

    first_order: Array  # of the input alone
    total_order: Array  # with all its interactions


def sobol_indices(predictor: Predictor, usual: Array, seed: int) -> SobolIndices:
    """Each input varies as it does in the `usual` rows, but independently of the others (Saltelli et al. 2010)."""
    from scipy.stats import qmc

    inputs = usual.shape[1]
    affordable = np.clip(BUDGETS * affordable_predictions(predictor) / (inputs + 2), FEWEST_SAMPLES, MOST_SAMPLES)
    shares = qmc.Sobol(2 * inputs, rng=seed).random_base2(int(np.log2(affordable)))
    ascending = np.sort(usual, axis=0)
    A, B = (np.take_along_axis(ascending, (half * len(usual)).astype(int), axis=0) for half in np.hsplit(shares, 2))
    f_A = predictor.values(A)
    f_B = predictor.values(B)
    both = np.vstack([f_A, f_B])
    variance = np.where(np.ptp(both, axis=0) > 0, both.var(axis=0), np.inf)  # what never varies has indices of 0
    # SciPy's `sobol_indices` has these estimators, but fails on one input.
    first_order = []
    total_order = []
    for index in range(inputs):
        change = predictor.values(np.where(np.arange(inputs) == index, B, A)) - f_A
        first_order.append(np.mean((f_B - both.mean(axis=0)) * change, axis=0) / variance)
        total_order.append(np.mean(change**2, axis=0) / (2 * variance))
    return SobolIndices(np.clip(first_order, 0, 1), np.clip(total_order, 0, 1))


def has_correlated_inputs(predictor: Predictor, usual: Array) -> bool:
    numbers = usual[:, predictor.schema.varying]
    numbers = numbers[:, np.ptp(numbers, axis=0) > 0]  # which leaves out those with gaps too
    if numbers.shape[1] < 2:
        return False
    return bool((np.triu(abs(np.corrcoef(numbers.T)), 1) > CORRELATED).any())


class WeightImportance(NamedTuple):
    garson: Array  # shares (Garson 1991)
    olden: Array  # signed sums over all paths (Olden and Jackson 2002)


def weights_by_output(predictor: Predictor) -> WeightImportance:
    """Each is (inputs, columns of `Predictor.values`)."""
    learner = predictor.learners[0]
    first, *others = learner.networks[0].coefs
    garson = _shares(first)
    olden = first
    for coefs in others:
        garson = garson @ _shares(coefs)
        olden = olden @ coefs
    if len(predictor.targets.classes) == 2:  # they share one output, which rises with the second
        garson = np.hstack([garson, garson])
        olden = np.hstack([-olden, olden])
    belongs = learner.features.sources == np.arange(len(predictor.schema.columns))[:, None]
    return WeightImportance(belongs @ garson, belongs @ olden)


def _shares(coefs: Array) -> Array:
    """Each weight's share of all those into its unit."""
    return abs(coefs) / np.maximum(abs(coefs).sum(axis=0), np.finfo(coefs.dtype).tiny)


@dataclass(repr=False, eq=False)
class Importance(Result):
    """By target or class, then method, then input, as in `importance["price"]["sobol_total"]["area"]`.

    The methods are `permutation`, `sobol_first`, `sobol_total`, `garson` and `olden`. One that does not apply is
    absent, and `notes` say why. Print it for the tables; a notebook shows charts too.
    """

    inputs: list[str]
    outputs: list[Output]
    by_method: Figures
    notes: list[Message]

    @property
    def targets(self) -> list[str]:
        """The targets' names, or a classifier's classes. Of two classes, only the second."""
        return [output.name for output in self.outputs]

    def __getitem__(self, target: str) -> dict[str, dict[str, float | None]]:
        output = dict(zip(self.targets, self.outputs, strict=True))[target]
        return {
            method: dict(zip(self.inputs, map(defined, values), strict=True))
            for method, values in self._of(output).items()
        }

    def _of(self, output: Output) -> dict[str, Array]:
        return {method: self.by_method[method][:, output.column] for method in METHODS if method in self.by_method}

    def to_frame(self) -> pl.DataFrame:
        """A row for each target and input, and a column for each method."""
        require_polars_threads()
        names = pl.DataFrame({"target": self.targets}).join(
            pl.DataFrame({"input": self.inputs}), how="cross", maintain_order="left_right"
        )
        return names.hstack(pl.concat(pl.DataFrame(self._of(output), nan_to_null=True) for output in self.outputs))

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""
        say = LANGUAGES[lang]
        by_target = {target: self[target] for target in self.targets}
        return {"importance": by_target, "notes": [say.show(note) for note in self.notes]}

    def heading(self, say: Language) -> str:
        return say("importance.title")

    def blocks(self, say: Language) -> list[Block]:
        """For each target, the inputs that matter most."""
        blocks: list[Block] = []
        for place, output in enumerate(self.outputs):
            figures = self._of(output)
            ranking = Ranking(self.inputs, next(iter(figures.values())))
            columns = {say(f"importance.{method}"): values.round(DECIMALS) for method, values in figures.items()}
            blocks += [Heading.among(output.title(say), place, len(self.outputs)), *ranking.table(columns, say)]
            blocks += [_chart(kind, figures, ranking, output, say) for kind in CHARTS if CHARTS[kind][0] in figures]
            if place == 0:
                blocks.append(Items([say.show(note) for note in self.notes]))
        return blocks


def _chart(kind: str, figures: dict[str, Array], ranking: Ranking, output: Output, say: Language) -> Block:
    methods = CHARTS[kind]
    sets = {say(f"importance.{method}") if len(methods) > 1 else "": figures[method] for method in methods}
    title = say(f"importance_chart.{kind}", name=output.title(say))
    return ranking.chart(title, sets, say(f"importance_axis.{kind}"), say, name=f"{kind}-{output.name}")


def importance(model: FittedModel, X: TableLike, y: ArrayLike | None, seed: int) -> Importance:
    """By every method that suits the model, and the rows if there are any."""
    Settings(random_state=seed)  # refuses a bad seed
    predictor = model.predictor
    result = Importance(predictor.schema.names, choose_outputs(predictor.targets), by_method={}, notes=[])
    usual = usual_rows(predictor)
    if X is not None:
        data, _ = given_rows(X, y, predictor.targets)
        if len(data) < 2:
            raise BpnnError(Message("importance.too_few_rows"))
        raw = dense(predictor.schema.raw(data.frame))
        _add_permutation(result, predictor, raw, data.y, seed)
        usual = raw if usual is None else usual
    elif y is not None:
        raise BpnnError(Message("importance.y_alone"))
    else:
        result.notes.append(Message("importance.no_rows"))
    _add_sobol(result, predictor, usual, seed)
    _add_weights(result, predictor)
    if not result.by_method:
        raise BpnnError(Message("importance.needs_rows"))
    if "permutation" in result.by_method:
        result.notes.append(Message("importance.trust_shuffling"))
    elif {"sobol_total", "garson"} <= result.by_method.keys():
        result.notes.append(Message("importance.trust_sobol"))
    return result


def _add_permutation(result: Importance, predictor: Predictor, raw: Array, y: Array, seed: int) -> None:
    rises = permutation_by_output(predictor, raw, y, seed)
    figures = np.full((len(result.inputs), len(predictor.targets.value_names)), np.nan)
    figures[list(rises)] = list(rises.values())
    result.by_method["permutation"] = figures
    result.notes.append(Message("importance.about_permutation", rows=len(raw)))
    if len(rises) < len(result.inputs):
        result.notes.append(Message("importance.some_shuffled", count=len(rises)))
    if predictor.support and predictor.support.seen_rows.recognises(raw):
        result.notes.append(Message("importance.seen_rows"))


def _add_sobol(result: Importance, predictor: Predictor, usual: Array | None, seed: int) -> None:
    if usual is None:
        result.notes.append(Message("importance.no_ranges"))
        return
    if len(result.inputs) > MOST_SOBOL_INPUTS:
        result.notes.append(Message("importance.too_wide", limit=MOST_SOBOL_INPUTS))
        return
    indices = sobol_indices(predictor, usual, seed)
    result.by_method |= {"sobol_first": indices.first_order, "sobol_total": indices.total_order}
    result.notes.append(Message("importance.about_sobol"))
    if has_correlated_inputs(predictor, usual):
        result.notes.append(Message("importance.correlated"))


def _add_weights(result: Importance, predictor: Predictor) -> None:
    if predictor.network is None:
        result.notes.append(Message("importance.no_weights"))
        return
    garson, olden = weights_by_output(predictor)
    olden[predictor.schema.categories] = np.nan  # labels have no direction
    result.by_method["garson"] = garson
    if predictor.schema.numbers:
        result.by_method["olden"] = olden
    result.notes.append(Message("importance.about_weights"))
