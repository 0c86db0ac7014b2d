"""A standard ONNX graph, in double precision throughout."""

import json
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bpnn.engine.kernels.activations import LEAK
from bpnn.errors import BpnnError
from bpnn.export.steps import (
    UNKNOWN,
    Affine,
    Angle,
    Apply,
    Clip,
    Flag,
    Gaps,
    Join,
    Mix,
    Program,
    Rescale,
    Squash,
    Step,
    TableLookup,
    Take,
    TextInput,
)
from bpnn.messages import Message

try:
    from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper
except ImportError:
    raise BpnnError(Message("export.needs_onnx")) from None

OPERATORS = {
    "logistic": "Sigmoid",
    "tanh": "Tanh",
    "relu": "Relu",
    "softmax": "Softmax",
    "exp": "Exp",
    "sin": "Sin",
    "log": "Log",
}
STORED_AS = {"f": np.float64, "i": np.int64, "U": object}  # by NumPy's kind of dtype
LARGEST_EXPONENT = 700.0  # a double overflows at exp(709.8)

# Old enough for every runtime.
OPSET = 17
ML_OPSET = 2
IR_VERSION = 8
ML_DOMAIN = "ai.onnx.ml"


class _Graph:
    """Nodes and constants, each under a name that nothing else has."""

    def __init__(self, input_names: list[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(input_names)

    def node(self, operator: str, *inputs: str | ArrayLike, out: str = "", **attributes: Any) -> str:
        """Adds a node and returns its output's name. An input is a tensor's name, or a constant's value."""
        names = [given if isinstance(given, str) else self.constant(given).name for given in inputs]
        out = self._fresh(out or f"{operator}{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def constant(self, value: ArrayLike) -> TensorProto:
        array = np.asarray(value)
        array = array.astype(STORED_AS.get(array.dtype.kind, array.dtype))
        tensor = numpy_helper.from_array(array, self._fresh(f"constant{len(self.constants)}"))
        self.constants.append(tensor)
        return tensor

    def _fresh(self, name: str) -> str:
        while name in self._taken:  # a user's column may be called anything
            name += "_"
        self._taken.add(name)
        return name


class _Read(NamedTuple):
    """The tensors that the steps begin from."""

    numbers: str
    is_present: str
    rows: list[str]  # for each text input, (rows, 1). Gather takes UNKNOWN for the last row, which is a gap's


def write(program: Program) -> bytes:
    """With only numbers, the input is one matrix X. Otherwise each column is an input of shape (rows, 1)."""
    inputs = _inputs(program)
    graph = _Graph([entry.name for entry in inputs])
    read = _add_reading(graph, program)
    tensors: dict[str, str] = {}  # by the steps' names for them
    for step in program.steps:
        tensors[step.out] = _add_step(graph, step, tensors, read)
    outputs = _add_outputs(graph, program, tensors["y"])
    if program.texts:
        outputs.append(_add_unknown_labels(graph, read))

    opsets = [helper.make_opsetid("", OPSET)]
    if program.texts:
        opsets.append(helper.make_opsetid(ML_DOMAIN, ML_OPSET))
    model = helper.make_model(
        helper.make_graph(graph.nodes, program.name, inputs, outputs, graph.constants),
        opset_imports=opsets,
        ir_version=IR_VERSION,
        producer_name="bpnn",
    )
    facts = {
        "inputs": [column.name for column in program.columns],
        "targets": program.targets,
        "classes": program.classes,
    }
    helper.set_model_props(model, {key: json.dumps(items) for key, items in facts.items()})
    return model.SerializeToString()


def _inputs(program: Program) -> list[ValueInfoProto]:
    if not program.texts:
        return [helper.make_tensor_value_info("X", TensorProto.DOUBLE, ["rows", len(program.columns)])]
    inputs = []
    for column in program.columns:
        kind = TensorProto.STRING if column.kind == "category" else TensorProto.DOUBLE
        inputs.append(helper.make_tensor_value_info(column.name, kind, ["rows", 1]))
    return inputs


def _add_reading(graph: _Graph, program: Program) -> _Read:
    rows = [_add_rows(graph, text) for text in program.texts]
    if not program.numbers:
        return _Read(numbers="", is_present="", rows=rows)
    x = graph.node("Concat", *(column.name for column in program.numbers), axis=1) if program.texts else "X"
    is_present = graph.node("Less", graph.node("Abs", x), np.inf)  # which NaN is not
    for code in sorted({code for column in program.numbers for code in column.gap_codes}):
        codes = [code if code in column.gap_codes else np.nan for column in program.numbers]
        is_present = graph.node("And", is_present, graph.node("Not", graph.node("Equal", x, codes)))
    return _Read(x, is_present, rows)


def _add_rows(graph: _Graph, text: TextInput) -> str:
    """ONNX can only match exactly, so the usual cases of each spelling are listed too."""
    rows = dict(text.rows)
    for spelling in text.rows:
        for cased in (spelling.upper(), spelling.capitalize(), spelling.title()):
            if cased.lower() in text.rows:
                rows.setdefault(cased, text.rows[cased.lower()])
    return graph.node(
        "LabelEncoder",
        text.name,
        domain=ML_DOMAIN,
        keys_strings=list(rows),
        values_int64s=list(rows.values()),
        default_int64=UNKNOWN,
    )


def _add_step(graph: _Graph, step: Step, tensors: dict[str, str], read: _Read) -> str:
    node = graph.node
    match step:
        case Take(_, numbers, fill, center, scale):
            is_present = node("Gather", read.is_present, numbers, axis=1)
            filled = node("Where", is_present, node("Gather", read.numbers, numbers, axis=1), fill)
            return node("Mul", node("Sub", filled, center), scale)
        case Gaps(_, numbers):
            is_present = node("Gather", read.is_present, numbers, axis=1)
            return node("Cast", node("Not", is_present), to=TensorProto.DOUBLE)
        case TableLookup(_, text, table):
            return node("Gather", table, node("Reshape", read.rows[text], [-1]))
        case Clip(_, source, low, high):
            return node("Min", node("Max", tensors[source], low), high)
        case Squash(_, source, softness):
            v = tensors[source]
            growth = node("Mul", node("Mul", v, v), softness)
            return node("Div", v, node("Sqrt", node("Add", growth, 1.0)))
        case Rescale(_, source, scale, shift):
            return node("Add", node("Mul", tensors[source], scale), shift)
        case Affine(_, source, weights, biases):
            return node("Gemm", tensors[source], weights, biases)
        case Apply(_, source, function):
            return _add_function(graph, function, tensors[source])
        case Angle(_, sources):
            return _add_angle(graph, *(tensors[source] for source in sources))
        case Join(_, sources):
            return node("Concat", *(tensors[source] for source in sources), axis=1)
        case Mix(_, sources, shares):
            terms = [node("Mul", tensors[source], [[share]]) for source, share in zip(sources, shares, strict=True)]
            return reduce(lambda left, right: node("Add", left, right), terms)


def _add_angle(graph: _Graph, sine: str, cosine: str) -> str:
    """ONNX has no atan2, and ONNX Runtime has atan only in single precision."""
    node = graph.node
    ratio = node("Cast", node("Div", sine, cosine), to=TensorProto.FLOAT)
    half_turn = node("Where", node("Less", sine, 0.0), -np.pi, np.pi)
    return node(
        "Add",
        node("Cast", node("Atan", ratio), to=TensorProto.DOUBLE),
        node("Where", node("Less", cosine, 0.0), half_turn, 0.0),
    )


def _add_function(graph: _Graph, function: str, v: str) -> str:
    node = graph.node
    match function:
        case "silu":
            # As v / (1 + exp(−v)): ONNX Runtime would fuse v · sigmoid(v) into an operator that lacks doubles.
            exponent = node("Min", node("Neg", v), LARGEST_EXPONENT)
            return node("Div", v, node("Add", node("Exp", exponent), 1.0))
        case "leaky_relu":
            return node("Max", v, node("Mul", v, LEAK))
        case "square":
            return node("Mul", v, v)
        case _:
            return node(OPERATORS[function], v)


def _add_outputs(graph: _Graph, program: Program, y: str) -> list[ValueInfoProto]:
    """The prediction and, for classes or labels, their probabilities."""
    is_regression = not (program.classes or program.is_multilabel)
    shape: list[str | int] = ["rows", program.widths[-1]]
    name = graph.node("Identity", y, out="prediction" if is_regression else "probabilities")
    values = helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)
    if is_regression:
        return [values]
    if program.is_multilabel:
        chosen = graph.node("Cast", graph.node("Greater", y, 0.5), to=TensorProto.INT64, out="prediction")
        return [helper.make_tensor_value_info(chosen, TensorProto.INT64, shape), values]
    best = _add_choice(graph, program.flag, y)
    classes = graph.constant(program.classes)
    chosen = graph.node("Gather", classes.name, best, out="prediction")
    return [helper.make_tensor_value_info(chosen, classes.data_type, ["rows"]), values]


def _add_choice(graph: _Graph, flag: Flag | None, y: str) -> str:
    """Each row's class, as its index."""
    if flag is None:
        return graph.node("ArgMax", y, axis=1, keepdims=0)
    is_flagged = graph.node("GreaterOrEqual", graph.node("Gather", y, flag.positive, axis=1), flag.threshold)
    return graph.node("Where", is_flagged, flag.positive, flag.negative)


def _add_unknown_labels(graph: _Graph, read: _Read) -> ValueInfoProto:
    """For each row and text input, whether its label matched nothing."""
    name = graph.node("Equal", graph.node("Concat", *read.rows, axis=1), UNKNOWN, out="unknown_labels")
    return helper.make_tensor_value_info(name, TensorProto.BOOL, ["rows", len(read.rows)])
