"""Options that several commands share."""

import inspect
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from bpnn.engine.control import Executor
from bpnn.errors import BpnnError
from bpnn.messages import Message
from bpnn.names import LANGUAGES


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


class Option(NamedTuple):
    kind: Any  # its type
    help: str


Group = dict[str, Option]
Given = dict[str, Any]  # those of a group's options that the user typed
READING: Group = {
    "sheet": Option(str, "The sheet's name or position; for a .mat file, the variables, as in P,T."),
    "header": Option(int, "The header's line, from 1; 0 for none."),
    "encoding": Option(str, "Such as utf-8, gb18030 or shift-jis."),
    "separator": Option(str, "One character, tab or space."),
    "decimal": Option(str, "The decimal mark: . or ,"),
    "dates": Option(str, "The order in 01/02/2020: dmy, mdy or ymd."),
    "missing": Option(list[str], "Another mark for a gap; none keeps codes such as -9999 as numbers."),
}
COLUMNS: Group = {
    "ignore": Option(list[str], "A column to leave out."),
    "categorical": Option(list[str], "A column to take as labels."),
    "numeric": Option(list[str], "A column to take as numbers."),
}
Command = Callable[..., None]


def typed(**values: object) -> list[str]:
    """The flags of those options that were given."""
    return ["--" + name.replace("_", "-") for name, value in values.items() if value is not None]


def with_options(**panels: tuple[str, Group]) -> Callable[[Command], Command]:
    """Adds titled groups of options to a command. It gets each group as one argument, of type `Given`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            for name, (_, group) in panels.items():
                values = {key: arguments.pop(key) for key in group}
                arguments[name] = {key: value for key, value in values.items() if value is not None}
            command(**arguments)

        # Typer reads a command's options off its signature.
        parameters = [entry for name, entry in inspect.signature(command).parameters.items() if name not in panels]
        for title, group in panels.values():
            parameters += [_parameter(name, option, title) for name, option in group.items()]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _parameter(name: str, option: Option, panel: str) -> inspect.Parameter:
    info = typer.Option(help=option.help, rich_help_panel=panel, show_default=False)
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

SEARCH: Group = {
    "maximize": Option(list[str], "A target, or a class whose probability to raise."),
    "minimize": Option(list[str], "Likewise."),
    "reach": Option(list[str], "COL=VALUE: a value to come closest to."),
    "require": Option(list[str], 'A limit on predictions or sums of inputs, as in "cost <= 5" or "a + 2*b <= 0.6".'),
    "bound": Option(list[str], "COL=LOW:HIGH: an input's range; either end may be left out."),
    "fix": Option(list[str], "COL=VALUE: an input to hold."),
    "continuous": Option(list[str], "An input that may take fractions, although the table has only whole numbers."),
}
SEARCH_PANEL = ("Goals and limits, each repeatable", SEARCH)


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
