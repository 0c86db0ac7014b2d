"""Shapley values as arrays, a table and a page. The `shap` package's plots take them, though bpnn does not need it."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from bpnn.arrays import Array
from bpnn.data.schema import Column, Schema
from bpnn.data.splits import sample_rows
from bpnn.data.tables.header import unique_names
from bpnn.forks import require_polars_threads
from bpnn.messages import Language, Message
from bpnn.names import LANGUAGES
from bpnn.report.blocks import Block, Heading, Items, Paragraph, Tabular
from bpnn.report.charts import Axis, Bars, Chart, Series
from bpnn.report.result import Result
from bpnn.report.text import figure, figures
from bpnn.studies.explain.rows import MOST_INPUTS, Output, Ranking

MOST_SCATTERS = 4
MOST_POINTS = 1000


class ShapProxy:
    """The plots accept only instances of `shap.Explanation`, and `isinstance` believes `__class__`.

    So once the user has imported `shap`, this stands in for `to_shap()`, as `unittest.mock` and `weakref` proxies do.
    """

    def to_shap(self) -> Any:
        raise NotImplementedError

    @cached_property
    def _proxied(self) -> Any:
        return self.to_shap()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return getattr(sys.modules.get("shap"), "Explanation", type(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "shap" not in sys.modules:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self._proxied, name)

    def __getitem__(self, item: object) -> Any:
        return self._proxied[item]

    def __reduce__(self) -> tuple[object, ...]:
        """A copy or a pickle is of the true class."""
        state = {name: value for name, value in vars(self).items() if name != "_proxied"}
        return object.__new__, (type(self),), state


@dataclass(repr=False, eq=False)
class Explanation(ShapProxy, Result):
    """What each input adds to each row's prediction: `base_values + values.sum(axis=1)` is `predictions`.

    Print it for a summary; a notebook shows charts too. With the `shap` package, its plots take this object,
    and it can be sliced as theirs can: `shap.plots.waterfall(explanation[0])`.

    Attributes:
        data: The rows' inputs as numbers. A label is its rank by frequency, and a date counts days from 1970.
        background: The usual rows, in the same form.
        exact: Whether every combination of inputs was tried. If not, the values are estimates that still add up.
        notes: On the background and the method.
    """

    schema: Schema
    outputs: list[Output]
    data: Array
    contributions: Array  # (rows, inputs, outputs)
    base: Array  # (outputs,)
    predicted: Array  # (rows, outputs)
    background: Array
    exact: bool
    notes: list[Message]

    @property
    def values(self) -> Array:
        """(rows, inputs). With several targets, or over two classes, (rows, inputs, outputs)."""
        return self._per_output(self.contributions)

    @property
    def base_values(self) -> Array:
        """The background's mean prediction, shaped like `predictions`."""
        return self._per_output(np.tile(self.base, (len(self), 1)))

    @property
    def predictions(self) -> Array:
        """(rows,) or (rows, outputs): numbers in the target's units, or probabilities."""
        return self._per_output(self.predicted)

    @property
    def feature_names(self) -> list[str]:
        """The inputs' names."""
        return list(self.schema.names)

    @property
    def output_names(self) -> list[str]:
        """The targets or classes that are explained."""
        return [output.name for output in self.outputs]

    @property
    def display_data(self) -> Array:
        """`data` as the user wrote it, with labels and dates as text."""
        return np.column_stack([_as_written(*pair) for pair in zip(self.schema.columns, self.data.T, strict=True)])

    def __len__(self) -> int:
        return len(self.data)

    def _per_output(self, values: Array) -> Array:
        return values[..., 0] if len(self.outputs) == 1 else values

    def to_shap(self) -> Any:
        """The same as a `shap.Explanation`. It needs that package."""
        import shap

        return shap.Explanation(
            self.values,
            base_values=self.base_values,
            data=self.data,
            display_data=self.display_data,
            feature_names=self.feature_names,
            output_names=self.output_names if len(self.outputs) > 1 else None,
        )

    def to_frame(self) -> pl.DataFrame:
        """The columns that `bpnn explain` adds. For each output: the base, each input's value, and their sum."""
        require_polars_threads()
        names = []
        columns = []
        for index, output in enumerate(self.outputs):
            stem = f"probability_{output.name}" if output.is_class else output.name
            prefix = f"{stem}_" if len(self.outputs) > 1 else ""
            names += [f"{stem}_base", *(f"{prefix}{name}_shap" for name in self.schema.names), f"{stem}_predicted"]
            columns += [np.full(len(self), self.base[index]), *self.contributions[..., index].T]
            columns.append(self.predicted[:, index])
        return pl.DataFrame(dict(zip(unique_names(names), columns, strict=True)))

    def to_dict(self, lang: str = "en") -> dict[str, object]:
        """Every number, ready for JSON."""
        say = LANGUAGES[lang]
        return {
            "rows": len(self),
            "inputs": self.feature_names,
            "outputs": self.output_names,
            "values": self.values.tolist(),
            "base_values": self.base_values.tolist(),
            "predictions": self.predictions.tolist(),
            "mean_absolute": abs(self.values).mean(axis=0).tolist(),
            "exact": self.exact,
            "background_rows": len(self.background),
            "notes": [say.show(note) for note in self.notes],
        }

    def heading(self, say: Language) -> str:
        return say("explain.title")

    def blocks(self, say: Language) -> list[Block]:
        """For each output, the inputs that add most."""
        first, *others = (self._section(index, say) for index in range(len(self.outputs)))
        return [*first, Items([say.show(note) for note in self.notes]), *chain.from_iterable(others)]

    def _section(self, index: int, say: Language) -> list[Block]:
        output = self.outputs[index]
        about = Paragraph(say("explain.about", rows=len(self), base=float(self.base[index])))
        of_rows = self._of_one_row if len(self) == 1 else self._of_several_rows
        axis = say("explain.axis", name=output.title(say))
        heading = Heading.among(output.title(say), index, len(self.outputs))
        return [heading, about, *of_rows(index, axis, f"shapley-{output.name}", say)]

    def _of_several_rows(self, index: int, axis: str, name: str, say: Language) -> list[Block]:
        values = self.contributions[..., index]
        sizes = abs(values).mean(axis=0)
        ranking = Ranking(self.schema.names, sizes)
        columns = {
            say("explain.mean_size"): sizes,
            say("explain.lowest"): values.min(axis=0),
            say("explain.highest"): values.max(axis=0),
        }
        mean_axis = say("explain.mean_axis", name=self.outputs[index].title(say))
        charts = [ranking.chart(self.heading(say), {"": sizes}, mean_axis, say, name=name)]
        for place in ranking.shown[:MOST_SCATTERS]:
            column = self.schema.columns[place]
            charts.append(_scatter(column, self.data[:, place], values[:, place], Axis(axis), name, say))
        if len(self.outputs) > 1:
            of_output = partial(say, "chart.of_subject", subject=self.outputs[index].title(say))
            charts = [replace(chart, title=of_output(title=chart.title)) for chart in charts]
        return [*ranking.table(columns, say), *charts]

    def _of_one_row(self, index: int, axis: str, name: str, say: Language) -> list[Block]:
        """The inputs that are not shown share a line, so that the lines add up."""
        values = self.contributions[0, :, index]
        ranking = Ranking(self.schema.names, abs(values))
        names = ranking.names
        labels = [f"{self.schema.names[place]} = {figure(self.display_data[0][place])}" for place in ranking.shown]
        added = values[ranking.shown].tolist()
        if ranking.left_out:
            rest = say("explain.rest", count=ranking.left_out)
            names, labels = [*names, rest], [*labels, rest]
            added.append(float(np.delete(values, ranking.shown).sum()))
        base, prediction = figures([float(self.base[index]), float(self.predicted[0, index])])
        title = say("explain.one_row", base=base, prediction=prediction)
        return [
            Tabular([[say("explain.input"), say("explain.adds")], *zip(names, added, strict=True)]),
            Chart(title, [Bars(labels, added)], Axis(axis), Axis(say("explain.input"), "labels"), name=name),
        ]


def _scatter(column: Column, raw: Array, values: Array, added: Axis, family: str, say: Language) -> Chart:
    """What an input adds, against its own value. Of many labels, those that add most."""
    is_label = column.kind == "category"
    rows = _of_main_labels(raw, values) if is_label else np.flatnonzero(~np.isnan(raw))
    rows = rows[sample_rows(len(rows), MOST_POINTS)]
    own = [column.show(value) for value in raw[rows]]
    note = say("explain.some_rows", shown=len(rows), rows=len(raw)) if len(rows) < len(raw) else ""
    title = say("explain.scatter", name=column.name)
    name = f"{family}-{column.name}"
    if is_label:
        points = Series(values[rows], np.array([label or say("explain.no_label") for label in own]), style="points")
        return Chart(title, [points], added, Axis(column.name, "labels"), name=name, note=note)
    across = Axis(column.name, "dates" if column.kind == "date" else "linear")
    return Chart(title, [Series(np.array(own), values[rows], style="points")], across, added, name=name, note=note)


def _of_main_labels(codes: Array, values: Array) -> Array:
    label_of_row = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(label_of_row, abs(values)) / np.bincount(label_of_row)
    return np.flatnonzero(np.isin(label_of_row, np.argsort(-sizes)[:MOST_INPUTS]))


def _as_written(column: Column, values: Array) -> Array:
    if column.kind == "number":
        return values.astype(object)
    return np.array([column.show(value) or "" for value in values], object)
