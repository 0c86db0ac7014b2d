"""bpnn trace"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import typer
from numpy.typing import ArrayLike

from bpnn.cli.options import Seed, typed
from bpnn.cli.output import Outputs, check_outputs, note, with_outputs
from bpnn.data.frame import label
from bpnn.data.tables.writing import FORMATS as TABLE_FORMATS
from bpnn.engine.network import Network
from bpnn.errors import BpnnError
from bpnn.files import write_file
from bpnn.messages import Message
from bpnn.model import Model
from bpnn.names import LANGUAGES, Names
from bpnn.report.blocks import Block
from bpnn.report.formats import as_latex, as_markdown, as_text
from bpnn.studies.trace.document import run_blocks
from bpnn.studies.trace.trace import EXAMPLE, Steps, Trace, UpdateRule, set_by_hand, take_steps

Number = TypeVar("Number", int, float)
Repeated = list[str] | None  # what was typed each time that an option was given

# JSON and SVG are not made of blocks.
FORMATS: Names[Callable[[Iterable[Block]], str] | None] = Names(
    "format",
    {"text": as_text, "markdown": as_markdown, "latex": as_latex, "json": None, "svg": None},
    txt="text",
    md="markdown",
    tex="latex",
)


class Exercise(NamedTuple):
    """A network, and the patterns to take steps on."""

    net: Network
    x: ArrayLike
    target: ArrayLike


@dataclass
class Homework:
    """The numbers of a problem, as typed or as in the example. Without weights, they are drawn at random."""

    sizes: tuple[int, ...]
    weights: Sequence[float] | None
    biases: Sequence[float]
    x: Sequence[Sequence[float]]
    target: Sequence[Sequence[float]]


@with_outputs
def command(
    model: Annotated[
        Path | None,
        typer.Argument(metavar="MODEL", help="A .bpnn file of one network, to trace in place of the example."),
    ] = None,
    sizes: Annotated[
        str | None, typer.Option(help="Inputs, hidden units and outputs, as in 2,3,1. Default 2,2,2.")
    ] = None,
    weights: Annotated[
        list[str] | None, typer.Option(help="w1, w2, ...: all those into the first unit, then the next. Repeatable.")
    ] = None,
    biases: Annotated[
        list[str] | None,
        typer.Option(help="One per layer or one per unit. Default: the example's, or 0 for other sizes."),
    ] = None,
    x: Annotated[
        list[str] | None, typer.Option("--input", help="As in 0.05,0.10. Repeat it for a batch of patterns.")
    ] = None,
    target: Annotated[list[str] | None, typer.Option(help="As in 0.01,0.99. One for each --input.")] = None,
    activation: Annotated[
        str | None, typer.Option(help=f"Of the hidden units. Default: {EXAMPLE['activation']}.")
    ] = None,
    output_activation: Annotated[str | None, typer.Option(help="Default: the same.")] = None,
    steepness: Annotated[float | None, typer.Option(help="The β of f(β · net). Default 1.")] = None,
    loss: Annotated[str, typer.Option(help="squared, entropy, hybrid, ...")] = "squared",
    learning_rate: Annotated[float, typer.Option(help="The rate η.")] = EXAMPLE["learning_rate"],
    momentum: Annotated[float, typer.Option(help="The share of the last step that is added to the next.")] = 0.0,
    reduction: Annotated[str, typer.Option(help="Whether a batch takes the sum or the mean of its patterns.")] = "sum",
    update_biases: Annotated[
        bool | None,
        typer.Option("--update-biases/--hold-biases", help="Default: held, as in the worked example."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, max=100_000, help="How many steps to take.")] = 1,
    explain: Annotated[
        list[str] | None, typer.Option(metavar="W", help="A weight whose chain rule to show, as in w5. Repeatable.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--format", help="text, markdown, latex, json or svg. Default: by --out's ending.")
    ] = None,
    seed: Seed = 0,
    *,
    outputs: Outputs,
) -> None:
    """Alone, it walks through the classic 2-2-2 example. The options take a homework problem.

    Here --out also takes a .txt, .md, .tex, .json or .svg file.
    """
    lang = outputs.lang
    check_outputs([outputs.out, outputs.report], [model])
    kind = _format(kind, outputs)
    others = replace(outputs, out=None) if kind else outputs
    others.check(model)
    if model:
        idle = typed(sizes=sizes, weights=weights, biases=biases)
        idle += typed(activation=activation, output_activation=output_activation, steepness=steepness)
        if idle:
            raise BpnnError(Message("trace.model_has_its_own", options=idle))
        fitted = outputs.load(model)
        problem = _from_model(fitted, x, target)
    else:
        homework = _read_homework(sizes=sizes, weights=weights, biases=biases, x=x, target=target)
        if homework.weights is None:
            note([Message("trace.random_weights")], lang)
        activation = activation or EXAMPLE["activation"]
        steepness = 1.0 if steepness is None else steepness
        net = Network(homework.sizes, activation, output_activation or activation, steepness, random_state=seed)
        problem = Exercise(set_by_hand(net, homework.weights, homework.biases), homework.x, homework.target)

    rule = UpdateRule(learning_rate, loss, update_biases=bool(update_biases), momentum=momentum, reduction=reduction)
    result = Steps(list(take_steps(problem.net, problem.x, problem.target, steps, rule)), explain or ())
    text = _write_up(result, kind or "text", lang)
    if update_biases is None and typed(sizes=sizes, weights=weights, biases=biases, input=x, target=target):
        note([Message("trace.held_by_default")], lang)
    if momentum and steps == 1:
        note([Message("trace.momentum_needs_steps")], lang)
    if kind and outputs.out:
        write_file(outputs.out, text)
    elif kind:
        print(text, end="")
    others.write(result)


def _format(named: str | None, outputs: Outputs) -> str | None:
    """None if --out names a table or a page, as it does on other commands."""
    if outputs.as_json and named and FORMATS.resolve(named) != "json":
        raise BpnnError(Message("trace.json_and_format", format=named))
    if outputs.as_json:
        return "json"
    if named:
        return FORMATS.resolve(named)
    if outputs.out is None:
        return "text"
    ending = outputs.out.suffix.lower().removeprefix(".")
    return None if outputs.table is None or ending in TABLE_FORMATS else FORMATS.resolve(ending)


def _from_model(model: Model, x: Repeated, target: Repeated) -> Exercise:
    """The model's network, and raw patterns as that network sees them."""
    if not x or not target:
        raise BpnnError(Message("trace.model_needs_sample"))
    if len(x) != len(target):
        raise BpnnError(Message("trace.pattern_count", inputs=len(x), targets=len(target)))
    seen = [_seen_by(model, *pattern) for pattern in zip(x, target, strict=True)]
    net = model.predictor.network
    assert net is not None  # `model.trace` has refused an ensemble
    return Exercise(net, [step.x for step in seen], [step.target for step in seen])


def _seen_by(model: Model, x: str, target: str) -> Trace:
    cells = [cell.strip() or None for cell in x.split(",")]
    if not model.classes:
        return model.trace(cells, _numbers(target, "target", float))
    classes = {label(value): value for value in model.classes}
    return model.trace(cells, classes.get(target, target))


def _read_homework(
    *, sizes: str | None, weights: Repeated, biases: Repeated, x: Repeated, target: Repeated
) -> Homework:
    """The example fills in what was not typed, if the sizes are its own."""
    if sizes:
        sizes = sizes.replace("-", ",")
    shape = _numbers(sizes, "sizes", int) or EXAMPLE["sizes"]
    typed_weights = _numbers(",".join(weights or ()), "weights", float)
    typed_biases = _numbers(",".join(biases or ()), "biases", float)
    typed_x = [_numbers(text, "input", float) for text in x or ()]
    typed_target = [_numbers(text, "target", float) for text in target or ()]
    if shape == EXAMPLE["sizes"]:
        return Homework(
            shape,
            weights=typed_weights or EXAMPLE["weights"],
            biases=typed_biases or EXAMPLE["biases"],
            x=typed_x or [EXAMPLE["input"]],
            target=typed_target or [EXAMPLE["target"]],
        )
    if not typed_x or not typed_target:
        raise BpnnError(Message("trace.sizes_need_sample"))
    return Homework(shape, weights=typed_weights or None, biases=typed_biases or (0.0,), x=typed_x, target=typed_target)


def _numbers(text: str | None, option: str, kind: type[Number]) -> tuple[Number, ...]:
    """From `0.1, 0.2` or `w1=0.1, w2=0.2`."""
    if text is None:
        return ()
    tidy = re.sub(r"\s*=\s*", "=", text.replace("−", "-"))
    items = re.findall(r"[^,;，\s]+", tidy)
    try:
        if all("=" in item for item in items):
            items.sort(key=_weight_number)
        return tuple(kind(item.split("=")[-1]) for item in items)
    except ValueError:
        raise BpnnError(Message("trace.not_numbers", option=option, text=text)) from None


def _weight_number(item: str) -> int:
    """The 12 of `w12=0.5`. Other names get 0, and so stay in the order typed."""
    name = item.split("=")[0]
    digits = re.sub(r"\D", "", name)
    return int(digits) if digits and name[0] in "wW" else 0


def _write_up(steps: Steps, kind: str, lang: str) -> str:
    blocks = run_blocks(steps.taken, LANGUAGES[lang], steps.explain)  # which refuses a wrong --explain in any format
    if render := FORMATS[kind]:
        return render(blocks)
    if kind == "svg":
        return steps.taken[-1].to_svg(lang) + "\n"
    return json.dumps(steps.to_dict(), indent=2) + "\n"
