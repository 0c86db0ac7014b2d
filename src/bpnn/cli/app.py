"""The commands. Only the one that was asked for is loaded, and an error becomes one line."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from inspect import getdoc
from keyword import iskeyword
from typing import Annotated

import typer

from bpnn import __version__
from bpnn.cli.main import INTERRUPTED
from bpnn.errors import BpnnError, BpnnWarning
from bpnn.messages import ENGLISH, Language, Message
from bpnn.options import OTHER_TOOLS, flag

COMMANDS = {
    "train": "Fit a model to a table, score it on unseen rows, and save it with a report.",
    "predict": "Add a model's predictions to a table.",
    "inspect": "Show how a table is read, or what a model is.",
    "forecast": "Continue a series.",
    "optimize": "Find the inputs that give the best prediction.",
    "suggest": "Propose the next experiments to run.",
    "explain": "Show what each input adds to each prediction.",
    "score": "Test a saved model on new labelled rows, and look for drift.",
    "export": "Write a model as ONNX, C, Python, MATLAB, a workbook or LaTeX.",
    "import": "Turn a MATLAB network into a model.",
    "trace": "Show one step of back-propagation, number by number.",
    "compare": "Set bpnn against other methods, or race error functions and solvers.",
    "play": "Open the playground in a browser.",
}
BAD_INPUT = 2


@dataclass
class Terminal:
    """Says errors and warnings, in the language that --lang sets."""

    say: Language = ENGLISH
    said: set[str] = field(default_factory=set)  # each fold of a test may give the same warning

    def warn(self, warning: Warning | str) -> None:
        text = warning.message if isinstance(warning, BpnnWarning) else str(warning)
        line = self.say("cli.note", text=text)
        if line not in self.said:
            self.said.add(line)
            print(line, file=sys.stderr)

    def refuse(self, reason: Message) -> int:
        one_line = " ".join(self.say.show(reason).split())
        print(self.say("cli.error", text=one_line), file=sys.stderr)
        return BAD_INPUT


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bpnn {__version__}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]


def _root(version: Version = False) -> None:
    """Back-propagation networks for tables. Start with: bpnn train FILE"""


def _only_listed() -> None:
    pass


def load_command(name: str) -> Callable[..., None]:
    module = f"{name}_" if iskeyword(name) else name
    return import_module(f"bpnn.cli.{module}").command


def _make_app(asked: str) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, context_settings=settings)
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        command = load_command(name) if name == asked else _only_listed
        app.command(name, short_help=summary, help=f"{summary}\n\n{getdoc(command) or ''}")(command)
    return app


def _usage_error(error: typer.TyperException, asked: str) -> Message:
    if ours := OTHER_TOOLS.get(getattr(error, "option_name", "").removeprefix("--")):
        error.possibilities = [flag(ours)]  # type: ignore[attr-defined]
    command = f"bpnn {asked}" if asked in COMMANDS else "bpnn"
    return Message("cli.usage", reason=error.format_message(), command=command)


def run_command(args: list[str]) -> int:
    """Returns the exit status."""
    terminal = Terminal()
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: terminal.warn(message)
            status = _make_app(args[0])(args, prog_name="bpnn", standalone_mode=False, obj=terminal)
        sys.stdout.flush()  # here, where a full disk becomes one line
        return status or 0
    except BpnnError as error:
        return terminal.refuse(error.message)
    except typer.TyperException as error:
        return terminal.refuse(_usage_error(error, args[0]))
    except OSError as error:
        return terminal.refuse(Message("cli.system", reason=str(error)))
    except MemoryError:
        return terminal.refuse(Message("cli.memory"))
    except (KeyboardInterrupt, typer.Abort):
        return INTERRUPTED
