"""The entry point. It loads only the command that was asked for, and turns errors into one line."""

import gc
import os
import sys
import warnings
from importlib import import_module
from inspect import getdoc
from keyword import iskeyword
from typing import Annotated

import typer

from bpnn import __version__
from bpnn.errors import BpnnError

COMMANDS = {
    "train": "Fit a model to a table, score it on unseen rows, and save it with a report.",
    "predict": "Add a model's predictions to a table.",
    "inspect": "Show how a table is read, or what a model is.",
    "forecast": "Continue a series.",
    "optimize": "Find the inputs that give the best prediction.",
    "export": "Write a model as ONNX, C, Python, MATLAB, a workbook or LaTeX.",
    "import": "Turn a MATLAB network into a model.",
    "trace": "Show one step of back-propagation, number by number.",
    "compare": "Race error functions or solvers from the same starts.",
    "play": "Open the playground in a browser.",
}
OTHER_TOOLS = {"--epochs": "--max-iter", "--lr": "--learning-rate"}  # their names for our options


def _version(asked: bool) -> None:
    if asked:
        print(f"bpnn {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Back-propagation networks for tables. Start with: bpnn train FILE"""


def run(args: list[str]) -> int:
    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_root)
    for name, summary in COMMANDS.items():
        function = (
            import_module(f"bpnn.cli.{name}{'_' * iskeyword(name)}").command if args[:1] == [name] else lambda: None
        )
        app.command(name, short_help=summary, help=f"{summary}\n\n{getdoc(function) or ''}")(function)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Note: {message}", file=sys.stderr)
            return app(args or ["--help"], prog_name="bpnn", standalone_mode=False) or 0
    except BpnnError as error:
        message = str(error)
    except typer.TyperException as error:
        if ours := OTHER_TOOLS.get(getattr(error, "option_name", "")):
            error.possibilities = [ours]  # type: ignore[attr-defined]
        message = f"{error.format_message()} See bpnn {args[0] + ' ' if args[0] in COMMANDS else ''}--help."
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        message = f"{error}."
    except MemoryError:
        message = "The job does not fit in memory. Use fewer rows or columns, or a smaller network."
    except (KeyboardInterrupt, typer.Abort):
        return 130
    print(f"Error: {' '.join(message.split())}", file=sys.stderr)
    return 2


def main() -> None:
    gc.set_threshold(200_000)  # imports make many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # as in `bpnn predict ... | head`
        status = 0
    sys.stderr.flush()
    os._exit(status)  # all files are closed, and taking LLVM down would add a tenth of a second
