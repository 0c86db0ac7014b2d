"""A step laid out for a student: as headings, tables and a picture, and the chain rule with its numbers filled in."""

from collections.abc import Sequence

import numpy as np

from bpnn.arrays import Array
from bpnn.errors import BpnnError
from bpnn.messages import Language, Message
from bpnn.report.blocks import Block, Formula, Heading, Paragraph, Tabular
from bpnn.report.diagram import draw
from bpnn.report.text import figure
from bpnn.studies.trace.step import INPUTS, Connection, Pattern, Step

DIGITS = -9  # nine decimals, as in the worked example

MOST_LISTED = 200  # weights in the table of updates, and biases in the introduction
MOST_SPELLED_OUT = 3  # steps; of more, only the first and the last are
MOST_ERRORS = 20  # rows in the table of each step's error

Row = Sequence[str | float]


def written(value: float) -> str:
    """A number as a trace shows it."""
    return figure(float(value), DIGITS)


def chain_rule(step: Step, name: str) -> list[str]:
    """From the δ of the unit that the named weight or bias leads to, through its gradient, to its new value.

    In a batch, what belongs to the second pattern is marked as in E(2).
    """
    link = _find(step, name)
    lines = []
    for number, pattern in enumerate(step.patterns, 1):
        mark = f"({number})" if step.is_batch else ""
        delta = _output_delta if link.layer == step.output_layer else _hidden_delta
        lines += delta(step, pattern, link, mark)
        lines += _gradient(step, pattern, link, mark)
    if step.is_batch:
        lines += _batch_gradient(step, link)
    if step.moves(link):
        lines += _update(step, link)
    return lines


def _find(step: Step, name: str) -> Connection:
    wanted = name.strip().lower()
    for link in step.links():
        if link.name == wanted:
            return link
    count = sum(layer.weights.size for layer in step.layers)
    raise BpnnError(Message("trace.no_such_weight", name=name, count=count))


def _output_delta(step: Step, pattern: Pattern, link: Connection, mark: str) -> list[str]:
    layer = pattern.layers[link.layer]
    unit = step.units(link.layer)[link.unit]
    delta = layer.delta[link.unit]
    # Softmax couples the outputs, and a saturated unit would divide by zero.
    if layer.slope is None or layer.slope[link.unit] == 0:
        return [f"δ_{unit}{mark} = ∂E{mark}/∂net_{unit} = {written(delta)}"]
    slope = layer.slope[link.unit]
    if step.loss == "squared":
        pull = f"({_factor(layer.out[link.unit])} − {_factor(pattern.target[link.unit])})"
    else:
        pull = _factor(delta / slope)
    return _derivation(
        formula=f"δ_{unit}{mark} = ∂E{mark}/∂out_{unit} × ∂out_{unit}/∂net_{unit}",
        filled_in=f"{pull} × {_factor(slope)}",
        result=delta,
    )


def _hidden_delta(step: Step, pattern: Pattern, link: Connection, mark: str) -> list[str]:
    layer = pattern.layers[link.layer]
    assert layer.slope is not None  # only an output layer can be softmax
    unit = step.units(link.layer)[link.unit]
    deltas = pattern.layers[link.layer + 1].delta
    weights = step.layers[link.layer + 1].weights[link.unit]
    symbols = []
    numbers = []
    for index, name in enumerate(step.units(link.layer + 1)):
        symbols.append(f"δ_{name}{mark} × {step.weight_name(link.layer + 1, source=link.unit, unit=index)}")
        numbers.append(f"{_factor(deltas[index])} × {_factor(weights[index])}")
    return _derivation(
        formula=f"δ_{unit}{mark} = ({' + '.join(symbols)}) × ∂out_{unit}/∂net_{unit}",
        filled_in=f"({' + '.join(numbers)}) × {_factor(layer.slope[link.unit])}",
        result=layer.delta[link.unit],
    )


def _gradient(step: Step, pattern: Pattern, link: Connection, mark: str) -> list[str]:
    unit = step.units(link.layer)[link.unit]
    delta = pattern.layers[link.layer].delta[link.unit]
    by_weight = f"δ_{unit}{mark} × ∂net_{unit}/∂{link.name}"
    return _derivation(
        formula=f"∂E{mark}/∂{link.name} = {by_weight} = δ_{unit}{mark} × {_signal_symbol(step, link)}",
        filled_in=f"{_factor(delta)} × {_factor(pattern.signal(link))}",
        result=pattern.gradient(link),
    )


def _signal_symbol(step: Step, link: Connection) -> str:
    if link.source is None:
        return "1"
    below = link.layer - 1
    source = step.units(below)[link.source]
    return source if below == INPUTS else f"out_{source}"


def _batch_gradient(step: Step, link: Connection) -> list[str]:
    symbols = f"Σ ∂E(p)/∂{link.name}"
    numbers = " + ".join(_factor(pattern.gradient(link)) for pattern in step.patterns)
    if step.divisor > 1:
        symbols = f"({symbols}) / {step.divisor}"
        numbers = f"({numbers}) / {step.divisor}"
    return _derivation(formula=f"∂E/∂{link.name} = {symbols}", filled_in=numbers, result=step.change(link).gradient)


def _update(step: Step, link: Connection) -> list[str]:
    old, gradient, new = step.change(link)
    symbols = f"{link.name} − η × ∂E/∂{link.name}"
    numbers = f"{_factor(old)} − {written(step.learning_rate)} × {_factor(gradient)}"
    if step.momentum:
        symbols += " + momentum × change_last"
        numbers += f" + {written(step.momentum)} × {_factor(step.last_change(link))}"
    return _derivation(formula=f"{link.name}′ = {symbols}", filled_in=numbers, result=new)


def _derivation(*, formula: str, filled_in: str, result: float) -> list[str]:
    return [formula, f"    = {filled_in}", f"    = {written(result)}"]


def _factor(value: float) -> str:
    return f"({written(value)})" if value < 0 else written(value)


def step_blocks(step: Step, say: Language, explain: Sequence[str]) -> list[Block]:
    """Forward, back and update, with the chain rule for each weight named in `explain`."""
    blocks: list[Block] = [_introduction(step, say)]
    for number, pattern in enumerate(step.patterns, 1):
        if step.is_batch:
            given = say("trace.pattern_given", x=_vector(pattern.x), target=_vector(pattern.target))
            blocks += [Heading(say("trace.pattern", number=number)), Paragraph(given)]
        blocks += [Heading(say("trace.forward")), _forward_table(step, pattern, say)]
        blocks += [Heading(say("trace.error")), _error_table(step, pattern, say)]
        blocks += [Heading(say("trace.backward")), _backward_table(step, pattern, say)]
    for name in explain or _usual_examples(step):
        blocks += [Heading(say("trace.chain", name=name)), Formula(chain_rule(step, name))]
    moved = [link for link in step.links() if step.moves(link)]
    rule = say("trace.update_with_momentum" if step.momentum else "trace.update")
    blocks += [Heading(rule), _update_table(step, moved[:MOST_LISTED], say)]
    blocks.append(_conclusion(step, say, unlisted=len(moved[MOST_LISTED:])))
    return blocks


def run_blocks(steps: Sequence[Step], say: Language, explain: Sequence[str]) -> list[Block]:
    """One step, or several in a row with how the error fell."""
    count = len(steps)
    if count == 1:
        return step_blocks(steps[0], say, explain)
    blocks: list[Block] = []
    spelled_out = range(1, count + 1) if count <= MOST_SPELLED_OUT else (1, count)
    for number in spelled_out:
        blocks.append(Heading(say("trace.step_number", number=number)))
        blocks += step_blocks(steps[number - 1], say, explain)
    rows = [[number, steps[number - 1].error_after] for number in _thinned(count)]
    table = Tabular([[say("trace.step"), "E"], *rows], left=0, digits=DIGITS)
    return [*blocks, Heading(say("trace.errors")), table]


def picture(step: Step, say: Language) -> str:
    """The network as SVG, with the first pattern's values on it."""
    pattern = step.patterns[0]
    inputs = [[name, figure(float(value))] for name, value in zip(step.units(INPUTS), pattern.x, strict=True)]
    first_title = say("trace.pattern", number=1) if step.is_batch else say("trace.inputs")
    return draw(
        coefs=[layer.weights for layer in step.layers],
        labels=[inputs, *(_unit_labels(step, pattern, index) for index in range(len(step.layers)))],
        titles=[first_title, *(layer.activation for layer in step.layers)],
        weight_labels=_weight_labels(step),
    )


def _introduction(step: Step, say: Language) -> Paragraph:
    net = step.network_after
    activations = ", ".join(net.activations)
    loss = say(f"loss_name.{step.loss}")
    lines = [
        say("trace.setting", sizes=net.title, activations=activations, loss=loss, rate=written(step.learning_rate))
    ]
    biases = _vector(np.concatenate([layer.biases for layer in step.layers])[:MOST_LISTED])
    if step.is_batch:
        key = "trace.batch_mean" if step.reduction == "mean" else "trace.batch_sum"
        lines.append(say(key, count=len(step.patterns), biases=biases))
    else:
        lines.append(say("trace.given", x=_vector(step.x), target=_vector(step.target), biases=biases))
    if step.momentum:
        lines.append(say("trace.momentum", momentum=written(step.momentum)))
    return Paragraph("\n".join(lines))


def _vector(values: Array) -> str:
    return f"({', '.join(written(value) for value in values)})"


def _forward_table(step: Step, pattern: Pattern, say: Language) -> Tabular:
    rows: list[Row] = [[say("trace.unit"), "net", "out"]]
    for index, layer in enumerate(pattern.layers):
        rows += zip(step.units(index), layer.net.tolist(), layer.out.tolist(), strict=True)
    return Tabular(rows, digits=DIGITS)


def _error_table(step: Step, pattern: Pattern, say: Language) -> Tabular:
    names = step.units(step.output_layer)
    rows: list[Row] = [[say("trace.unit"), say("trace.target"), "out", "E"]]
    rows += zip(names, pattern.target.tolist(), pattern.layers[-1].out.tolist(), pattern.errors.tolist(), strict=True)
    rows.append(["Σ", "", "", float(pattern.errors.sum())])
    return Tabular(rows, digits=DIGITS)


def _backward_table(step: Step, pattern: Pattern, say: Language) -> Tabular:
    rows: list[Row] = [[say("trace.unit"), "∂out/∂net", "δ"]]
    for index, layer in reversed(list(enumerate(pattern.layers))):
        names = step.units(index)
        slopes = [""] * len(names) if layer.slope is None else layer.slope.tolist()
        rows += zip(names, slopes, layer.delta.tolist(), strict=True)
    return Tabular(rows, digits=DIGITS)


def _usual_examples(step: Step) -> list[str]:
    """The first weight of the output layer and, if there is a hidden layer, of the network."""
    layers = dict.fromkeys([step.output_layer, 0])
    return [step.weight_name(layer, source=0, unit=0) for layer in layers]


def _update_table(step: Step, links: list[Connection], say: Language) -> Tabular:
    names = {index: step.units(index) for index in range(INPUTS, len(step.layers))}
    header = [say("trace.weight"), say("trace.link"), say("trace.old"), say("trace.gradient")]
    if step.momentum:
        header.append(say("trace.last_change"))
    rows: list[Row] = [[*header, say("trace.new")]]
    for link in links:
        source = "1" if link.source is None else names[link.layer - 1][link.source]
        old, gradient, new = step.change(link)
        carried = [step.last_change(link)] if step.momentum else []
        rows.append([link.name, f"{source} → {names[link.layer][link.unit]}", old, gradient, *carried, new])
    return Tabular(rows, left=2, digits=DIGITS)


def _conclusion(step: Step, say: Language, unlisted: int) -> Paragraph:
    sentences = []
    if unlisted:
        sentences.append(say("trace.more", count=unlisted))
    sentences.append(say("trace.biases_updated" if step.update_biases else "trace.held"))
    sentences.append(say("trace.after", after=written(step.error_after), before=written(step.error)))
    return Paragraph(" ".join(sentences))


def _thinned(count: int) -> list[int]:
    """The numbers from 1 to `count`. If they are many, most are kept early on, where the error changes fastest."""
    if count <= MOST_ERRORS:
        return list(range(1, count + 1))
    return np.unique(np.geomspace(1, count, MOST_ERRORS).round().astype(int)).tolist()


def _unit_labels(step: Step, pattern: Pattern, index: int) -> list[list[str]]:
    layer = pattern.layers[index]
    numbers = {"b": step.layers[index].biases, "net": layer.net, "out": layer.out, "δ": layer.delta}
    return [
        [name, *(f"{symbol} {values[unit]:.4g}" for symbol, values in numbers.items())]
        for unit, name in enumerate(step.units(index))
    ]


def _weight_labels(step: Step) -> list[Array]:
    labels = [np.empty(layer.weights.shape, object) for layer in step.layers]
    for link in step.links():
        if link.source is not None:
            change = step.change(link)
            labels[link.layer][link.source, link.unit] = f"{link.name} {change.old:.4g} → {change.new:.4g}"
    return labels
