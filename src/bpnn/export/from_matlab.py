"""A MATLAB network, saved as plain arrays with its processing functions, becomes a predictor. See docs/export.md."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bpnn.arrays import Array
from bpnn.data.dataset import REGRESSION
from bpnn.data.schema import Column, Schema
from bpnn.engine.kernels.activations import ACTIVATIONS
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.predictor.features import Features, Numbers, Scaled
from bpnn.predictor.link import Link
from bpnn.predictor.predictor import Predictor
from bpnn.predictor.targets import Targets

Fields = dict[str, Array]  # one function's settings, each flattened

Variables = Mapping[str, Any]  # as SciPy reads them
REQUIRED = ("IW", "LW", "b", "transferFcn", "inputFcns", "inputSettings", "outputFcns", "outputSettings")
TRANSFERS = ("tansig", "logsig", "purelin", "poslin", "satlin", "radbas", "softmax")
SILENT = -1e3  # a net input at which a softmax unit takes nothing from the others


class Processing:
    """A chain of them, as (x[kept] − center) · scale.

    `low` and `high` are the range that each of the `width` variables had, where that is known, and
    `constants` the values of those that were not kept.
    """

    def __init__(self, names: list[str], settings: Any, width: int) -> None:
        steps = [{key: np.ravel(cell[key].item()) for key in cell.dtype.names} for cell in np.ravel(settings)]
        self.width = next((int(step["xrows"][0]) for step in steps if "xrows" in step), width)
        self.kept = np.arange(self.width)
        self.center = np.zeros(self.width)
        self.scale = np.ones(self.width)
        self.low = np.full(self.width, -np.inf)
        self.high = np.full(self.width, np.inf)
        self.constants = np.zeros(self.width)
        for name, step in zip(names, steps, strict=True):
            self._apply(name, step)

    def _apply(self, name: str, step: Fields) -> None:
        numbers = {key: value.astype(float) for key, value in step.items() if value.dtype.kind in "fiub"}
        if name == "removeconstantrows":
            self._remove_constants(step)
        elif name == "mapminmax":
            self._map_min_max(numbers)
        elif name == "mapstd":
            self._map(numbers, numbers["xmean"], numbers["xstd"], numbers["ymean"], numbers["ystd"])
        elif not _changes_nothing(step):
            raise BpnnError(Message("import.processing", name=name))

    def _undone(self, values: Array) -> Array:
        """Values from this far into the chain, as raw ones."""
        return values / self.scale + self.center

    def _remove_constants(self, step: Fields) -> None:
        keep = step["keep"].astype(int) - 1
        dropped = np.setdiff1d(np.arange(len(self.kept)), keep)
        values = np.zeros(len(self.kept))
        values[dropped] = step.get("constants", step.get("value", 0))
        self.constants[self.kept[dropped]] = self._undone(values)[dropped]
        self.kept = self.kept[keep]
        self.center = self.center[keep]
        self.scale = self.scale[keep]

    def _map_min_max(self, step: Fields) -> None:
        self.low[self.kept] = self._undone(step["xmin"])
        self.high[self.kept] = self._undone(step["xmax"])
        self._map(step, step["xmin"], step["xmax"] - step["xmin"], step["ymin"], step["ymax"] - step["ymin"])

    def _map(self, step: Fields, x_start: Array, x_spread: Array, y_start: Array, y_spread: Array) -> None:
        """y = (x − offset) · gain + y_start. Newer releases of MATLAB store the offset and the gain."""
        if _changes_nothing(step):
            return
        varies = x_spread > 0  # MATLAB passes a constant row through
        gain = step.get("gain", np.where(varies, y_spread / np.where(varies, x_spread, 1), 1))
        offset = step.get("xoffset", np.where(varies, x_start, y_start))
        self.center = self._undone(offset - y_start / gain)
        self.scale = self.scale * gain


def _changes_nothing(step: Fields) -> bool:
    return bool(step.get("no_change", [False])[0])


def from_matlab(variables: Variables, inputs: list[str] | None, targets: list[str] | None) -> Predictor:
    if lacking := [name for name in REQUIRED if name not in variables]:
        raise BpnnError(Message("import.lacking", names=lacking))
    try:
        return _build(variables, inputs, targets)
    except BpnnError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:  # the arrays may have any shape and type
        raise BpnnError(Message("import.misfit", reason=str(error))) from None


def _build(variables: Variables, input_names: list[str] | None, target_names: list[str] | None) -> Predictor:
    layers = _layers(variables)
    activations = _activations(variables)
    before = Processing(_texts(variables["inputFcns"]), variables["inputSettings"], len(layers[0]) - 1)
    after = Processing(_texts(variables["outputFcns"]), variables["outputSettings"], layers[-1].shape[1])
    link = _link(after)
    is_unscaled = np.allclose(link.center, 0) and np.allclose(link.scale, 1)
    is_classifier = activations[-1] == "softmax" and after.width > 1 and is_unscaled  # as patternnet makes

    target_count = 1 if is_classifier else after.width
    counts = ((input_names, before.width), (target_names, target_count))
    if any(names and len(names) != count for names, count in counts):
        raise BpnnError(Message("import.wrong_names", inputs=before.width, targets=target_count))
    if is_classifier:
        targets = Targets.of_classes(np.arange(1, after.width + 1), target_names[0] if target_names else "class")
        if targets.output == "logistic":  # of two softmax units, only the difference counts
            layers[-1] = np.diff(layers[-1], axis=1)
    else:
        targets = Targets(REGRESSION, target_names or _numbered("y", after.width), activations[-1], link)
        layers[-1] = _with_constant_outputs(layers[-1], after, targets.output)

    net = Network.from_layers(layers, [*activations[:-1], targets.output])
    if net.sizes[0] != len(before.kept) or net.sizes[-1] != targets.width:
        raise ValueError("the layers do not match the processing")
    if not np.isfinite([*net.weights, *before.center, *before.scale, *link.center, *link.scale]).all():
        raise ValueError("some numbers are not finite")
    features = Features(Numbers.of(list(map(Scaled, before.kept.tolist(), before.center, before.scale))))
    return Predictor.of_network(_schema(before, input_names), targets, features, net)


def _texts(cells: Any) -> list[str]:
    return ["".join(np.ravel(cell)).strip() for cell in np.ravel(cells)]


def _numbered(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}{number}" for number in range(1, count + 1)]


def _activations(variables: Variables) -> list[str]:
    names = _texts(variables["transferFcn"])
    for name in names:
        if name not in TRANSFERS:
            raise BpnnError(Message("import.transfer", name=name, known=list(TRANSFERS)))
    return [ACTIVATIONS.resolve(name) for name in names]


def _layers(variables: Variables) -> list[Array]:
    """One (inputs + 1, units) matrix for each layer."""
    _refuse_all_but_a_chain(variables)
    between = variables["LW"]
    chain = [variables["IW"][0, 0], *(between[index + 1, index] for index in range(len(between) - 1))]
    layers = []
    for weights, biases in zip(chain, variables["b"].ravel(), strict=True):
        last_row = biases.T if biases.size else np.zeros(len(weights))
        layers.append(np.vstack([weights.T, last_row]).astype(float))
    return layers


def _refuse_all_but_a_chain(variables: Variables) -> None:
    for setting, allowed in (("netInputFcn", "netsum"), ("weightFcn", "dotprod")):
        if others := set(_texts(variables.get(setting, []))) - {allowed}:
            raise BpnnError(Message("import.function", setting=setting, name=others.pop(), allowed=allowed))
    if np.any(variables.get("delays", 0)):
        raise BpnnError(Message("import.delays"))
    for name in ("IW", "LW"):
        for (layer, source), weights in np.ndenumerate(variables[name]):
            in_chain = layer == source == 0 if name == "IW" else layer == source + 1
            if weights.size and not in_chain:
                raise BpnnError(Message("import.connection", name=f"{name}{{{layer + 1},{source + 1}}}"))


def _link(after: Processing) -> Link:
    """An output that was removed as constant is scaled by 0."""
    center = after.constants.copy()
    center[after.kept] = after.center
    scale = np.zeros(after.width)
    scale[after.kept] = 1 / after.scale
    return Link.linear(center, scale)


def _with_constant_outputs(layer: Array, after: Processing, activation: str) -> Array:
    """The output layer, with an idle unit for each output that was removed."""
    full = np.zeros((len(layer), after.width))
    if activation == "softmax":
        full[-1] = SILENT
    full[:, after.kept] = layer
    return full


def _schema(before: Processing, names: list[str] | None) -> Schema:
    titles = names or [f"x{number}" for number in range(1, before.width + 1)]
    columns = [Column(title, "number", float(before.low[k]), float(before.high[k])) for k, title in enumerate(titles)]
    return Schema(columns, named=bool(names))
