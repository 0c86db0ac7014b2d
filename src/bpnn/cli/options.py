"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable, Container, Iterable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from bpnn.engine.control import Executor
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import LANGUAGES
from bpnn.options import Declared, Option, flag


def _choose_language(context: typer.Context, name: str) -> str:
    """Tells the entry point too, which says the errors."""
    code = LANGUAGES.resolve(name)
    context.obj.say = LANGUAGES[code]
    return code


TableFile = Annotated[Path, typer.Argument(metavar="FILE", help="A CSV, text, XLSX, XLS, ODS, Parquet or .mat file.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A .bpnn file.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(help="The same seed repeats the result.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to work on; local starts one.")]
Lang = Annotated[
    str,
    typer.Option(
        help=f"The language of results, notes and errors: {', '.join(LANGUAGES)}.",
        callback=_choose_language,
        is_eager=True,
    ),
]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        "--target",
        metavar="COL",
        help="A name, a position or a range such as 29:31. Repeatable. Default: the last column.",
    ),
]


Given = dict[str, Any]  # those of some options that the user typed, as Python would give them
Command = Callable[..., None]


def typed(**values: object) -> list[str]:
    """The flags of those options that were given."""
    return [flag(name) for name, value in values.items() if value is not None]


def with_options(**arguments: Declared) -> Callable[[Command], Command]:
    """Adds declared options to a command. It gets each lot of them as one argument, of type `Given`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**values: Any) -> None:
            for argument, options in arguments.items():
                texts = {name: values.pop(name) for name in options}
                values[argument] = {name: options[name].parsed(one) for name, one in texts.items() if one is not None}
            command(**values)

        added = [_parameter(*entry) for options in arguments.values() for entry in options.items()]
        return with_parameters(wrapper, added, in_place_of=arguments)

    return decorate


def with_parameters(wrapper: Command, added: Iterable[inspect.Parameter], in_place_of: Container[str]) -> Command:
    """Typer reads a command's options off its signature."""
    kept = [entry for name, entry in inspect.signature(wrapper).parameters.items() if name not in in_place_of]
    parameters = [*kept, *(entry.replace(kind=inspect.Parameter.KEYWORD_ONLY) for entry in added)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _parameter(name: str, option: Option) -> inspect.Parameter:
    info = typer.Option(help=option.description, rich_help_panel=option.section, show_default=False)
    annotation = Annotated[option.kind | None, info]  # type: ignore[name-defined]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def executor_at(address: str | None) -> AbstractContextManager[Executor | None]:
    """A connection to that Dask scheduler. With no address, there is none, and Dask is not loaded."""
    if address is None:
        return nullcontext()
    from bpnn.cluster.connection import connect

    return connect(address)


NUMBER = r" *[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
RANGE = "[^:]*:[^:]*"

GOALS = {
    name: Option(help=text, section="Goals and limits, each repeatable", kind=list[str])
    for name, text in {
        "maximize": "A target, or a class whose probability to raise.",
        "minimize": "Likewise.",
        "reach": "COL=VALUE: a value to come closest to.",
        "require": 'A limit on predictions or sums of inputs, as in "cost <= 5" or "a + 2*b <= 0.6".',
        "bound": "COL=LOW:HIGH: an input's range; either end may be left out.",
        "fix": "COL=VALUE: an input to hold.",
        "continuous": "An input that may take fractions, although the table has only whole numbers.",
    }.items()
}


def search_arguments(given: Given) -> dict[str, Any]:
    """As `Model.optimize` and `Model.suggest` take them."""
    aims = _by_column(given, "reach", "COL=NUMBER", NUMBER)
    ranges = _by_column(given, "bound", "COL=LOW:HIGH", RANGE)
    return {name: given.get(name) for name in ("maximize", "minimize", "require", "continuous")} | {
        "reach": {name: float(text) for name, text in aims.items()},
        "bounds": {name: [end or None for end in text.split(":")] for name, text in ranges.items()},
        "fixed": _by_column(given, "fix", "COL=VALUE"),
    }


def _by_column(given: Given, option: str, form: str, value_pattern: str = ".+") -> dict[str, str]:
    """From items such as `heat=150`. `form` shows the user how to write one."""
    values = {}
    for item in given.get(option, ()):
        match = re.fullmatch(f"(.+)=({value_pattern})", item)
        if not match:
            raise BpnnError(Message("cli.bad_form", option=option, form=form, text=item))
        name = match[1].strip()
        if name in values:
            raise BpnnError(Message("optimum.given_twice", option=option, name=name))
        values[name] = match[2].strip()
    return values
