"""What commands write. Results go to standard output, and progress and notes to standard error.

No output takes the place of an input, or of the table that a model learned from. A file that the user did not name
replaces only the same job's earlier output.
"""

import hashlib
import inspect
import json
import os
import shlex
import stat
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from itertools import chain, count, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypeAlias

import typer

from bpnn.cli.options import Command, Json, Lang, with_parameters
from bpnn.data.tables.hints import Hints
from bpnn.data.tables.writing import format_of, marked_for_excel, write_bytes
from bpnn.errors import BpnnError
from bpnn.files import require_replaceable, require_writable_folder
from bpnn.messages import Message
from bpnn.model import Model, load
from bpnn.names import LANGUAGES
from bpnn.report.charts import Chart
from bpnn.report.figure_files import save_figures
from bpnn.report.page import Page, job_of_page
from bpnn.report.result import Result

if TYPE_CHECKING:
    from bpnn.dynamic_model import DynamicModel

AnyModel: TypeAlias = "Model | DynamicModel"
PAGE_ENDINGS = (".html", ".htm")

Charts = Callable[[], Iterable[Chart]]
Figures = Annotated[
    Path | None,
    typer.Option("--figures", metavar="DIR", help="Write every chart to this folder as SVG, 300 dpi PNG and CSV."),
]


def note(messages: Iterable[Message], lang: str) -> None:
    for message in messages:
        print(LANGUAGES[lang].show(message), file=sys.stderr)


def print_csv(content: bytes) -> None:
    """With `> FILE`, the file is the same as from `--out FILE`."""
    output = os.fstat(sys.stdout.fileno())
    starts_a_file = stat.S_ISREG(output.st_mode) and output.st_size == 0
    sys.stdout.buffer.write(marked_for_excel(content) if starts_a_file else content)


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, default=_plain))


def _plain(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None] | None]:
    """Yields the function that moves the bar, or None if there is no terminal to show it on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=1)
        yield lambda done: bar.update(task, completed=done)


def is_parquet_folder(path: Path) -> bool:
    if not path.is_dir():
        return False
    if not any(path.rglob("*.parquet")):
        raise BpnnError(Message("folder.no_parquet", path=str(path)))
    return True


def stem_of(file: Path) -> str:
    name = file.name or file.resolve().name  # `.` has none of its own
    return Path(name.removesuffix(".gz")).stem


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuses, before any work is done, what could not be written or would destroy an input."""
    paths = [path for path in outputs if path]
    sources = [path for path in inputs if path and path.exists()]
    for path in paths:
        if path.exists() and any(path.samefile(source) for source in sources):
            raise BpnnError(Message("cli.overwrites_input", path=str(path)))
        if path.is_dir():
            raise BpnnError(Message("cli.out_is_folder", path=str(path)))
        if not path.parent.is_dir():
            raise BpnnError(Message("cli.no_such_folder", path=str(path)))
        require_replaceable(path)
        require_writable_folder(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise BpnnError(Message("cli.same_outputs"))


def check_table_ending(table: Path | None) -> None:
    """Refuses, before any work is done, an ending that no table is written with."""
    if table:
        format_of(table)


def protect_training_table(model: AnyModel, *outputs: Path | None) -> None:
    for path in outputs:
        if path and path.is_file() and _is_training_table(path, model):
            raise BpnnError(Message("cli.overwrites_training_table", path=str(path)))


def _is_training_table(path: Path, model: AnyModel) -> bool:
    """A model knows its table's name and headings, but not where it is now."""
    trained_on = model.reading.columns if model.reading else []
    if model.origin.file is None:  # it learned from a frame
        return bool(trained_on) and _headings(path) == trained_on
    if path.suffix == ".parquet" and model.origin.file in (folder.name for folder in path.resolve().parents):
        return True
    if model.origin.file.casefold() not in (path.name.casefold(), path.resolve().name.casefold()):
        return False
    added = set(_headings(path)) - set(trained_on)
    return not any("_predicted" in heading for heading in added)  # as in results/NAME.csv, from an earlier run


def _headings(path: Path) -> list[str]:
    from bpnn.data.tables.reading import read  # here, so that `export` and `trace` start without the readers

    try:
        return read(path, Hints()).cells.columns
    except BpnnError:
        return []


def free_name(wanted: Path, lang: str, is_earlier_output: Callable[[Path], bool] = lambda _: False) -> Path:
    """That name or, if something else has it, the first such as NAME_2 that will do. A note then says so."""
    numbered = (wanted.with_stem(f"{wanted.stem}_{number}") for number in count(2))
    chosen = next(path for path in chain([wanted], numbered) if _will_do(path, is_earlier_output))
    if chosen != wanted:
        note([Message("cli.name_taken", wanted=str(wanted), chosen=str(chosen))], lang)
    return chosen


def _will_do(path: Path, is_earlier_output: Callable[[Path], bool]) -> bool:
    try:
        return not os.path.lexists(path) or (path.is_file() and is_earlier_output(path))
    except BpnnError:  # what cannot be read is not known to be ours
        return False


def page_job(command: str, table: Path | None, targets: Iterable[str], page: Path) -> str:
    """What a page is about, as a digest that gives no path away. A table beside the page may move along with it."""
    place = None
    if table:
        place = table.resolve()
        folder = page.parent.resolve()
        place = place.relative_to(folder) if place.is_relative_to(folder) else place
    return hashlib.sha256(ascii([command, str(place), *targets]).encode()).hexdigest()[:16]


def page_name(wanted: Path, jobs: Container[str | None], lang: str) -> Path:
    """A page of one of these jobs may be replaced."""
    return free_name(wanted, lang, lambda path: job_of_page(path) in jobs)


def model_name(wanted: Path, model: AnyModel, source: Path, lang: str) -> Path:
    """A model of the same targets, from the same table or MATLAB file, may be replaced."""
    return free_name(wanted, lang, lambda path: _is_same_job(load(path), model, source))


def _is_same_job(earlier: AnyModel, model: AnyModel, source: Path) -> bool:
    if earlier.targets != model.targets or earlier.origin.file != model.origin.file:
        return False
    if model.origin.file is None:
        return earlier.origin.notes == model.origin.notes  # which say what it was imported from
    table = table_of(earlier)
    return table is None or not table.exists() or table.samefile(source)


def table_of(model: AnyModel) -> Path | None:
    """Its training table, as the command that made it spelled the path."""
    words = shlex.split(model.origin.command or "")
    paths = (Path(word) for before, word in pairwise(words[1:]) if before not in ("--test", "--predictions"))
    return next((path for path in paths if path.name == model.origin.file), None)


def check_figures(folder: Path | None, outputs: Iterable[Path | None] = ()) -> None:
    """Refuses, before any work is done, a folder that could not take the figures. `outputs` are the other files."""
    if folder is None:
        return
    if os.path.lexists(folder) and not folder.is_dir():
        raise BpnnError(Message("figures.not_a_folder", path=str(folder)))
    if not folder.parent.is_dir():
        raise BpnnError(Message("cli.no_such_folder", path=str(folder)))
    if not os.access(folder if folder.exists() else folder.parent, os.W_OK):
        raise BpnnError(Message("figures.read_only", path=str(folder)))
    if any(path and path.resolve() == folder.resolve() for path in outputs):
        raise BpnnError(Message("cli.same_outputs"))


def write_figures(page: Page, folder: Path | None, lang: str) -> None:
    """If a folder was given. A note says so. Call it last, so that other outputs keep their names."""
    if folder is not None:
        note(save_figures(page, folder), lang)


class UsualPage(NamedTuple):
    """A page that a command writes unasked. It replaces only an earlier one of the same command, source and subject."""

    name: Path
    command: str
    source: Path | None
    about: Iterable[str]


@dataclass(frozen=True)
class Outputs:
    """Where a result goes. Each field is an option of every command that gives one."""

    out: Annotated[
        Path | None, typer.Option(help="Write the result to a .csv, .tsv, .xlsx or .parquet table, or an .html page.")
    ] = None
    report: Annotated[
        Path | None, typer.Option("--report", "--chart", help="Write its page, with any charts, to this file.")
    ] = None
    figures: Figures = None
    lang: Lang = "en"
    as_json: Json = False

    @property
    def table(self) -> Path | None:
        return None if self._is_out_a_page else self.out

    @property
    def page(self) -> Path | None:
        return self.out if self._is_out_a_page else self.report

    @property
    def _is_out_a_page(self) -> bool:
        return self.out is not None and self.report is None and self.out.suffix.lower() in PAGE_ENDINGS

    def check(self, *inputs: Path | None) -> None:
        """Refuses, before any work is done, what could not be written or would destroy an input."""
        check_outputs([self.out, self.report], inputs)
        check_figures(self.figures, [self.out, self.report])
        check_table_ending(self.table)

    def load(self, model_file: Path) -> Model:
        """As `load_any`, for a command that makes no sense for a dynamic model."""
        model = self.load_any(model_file)
        if not isinstance(model, Model):
            raise BpnnError(Message("dynamic.not_for_it", name=Message("dynamic.this_command")))
        return model

    def load_any(self, model_file: Path) -> AnyModel:
        """The model, unless an output would take the place of the table that it learned from."""
        model = load(model_file)
        protect_training_table(model, self.out, self.report)
        return model

    def deliver(self, result: Result, usual_page: UsualPage | None = None, more: Charts = list) -> None:
        """Prints the result, and then writes the files, so that one which fails loses nothing.

        `more` gives charts to add to its page.
        """
        note(result.asides, self.lang)
        if self.as_json:
            print_json(result.to_dict(self.lang))
        else:
            print(result.to_text(self.lang), end="", flush=True)
        self.write(result, usual_page, more)

    def deliver_rows(self, result: Result) -> None:
        """For a result that is chiefly a table. With nowhere else to go, that is printed as CSV."""
        note(result.asides, self.lang)
        if self.as_json:
            print_json(result.to_dict(self.lang))
        elif not self.out:
            print_csv(result.to_file("csv"))
        self.write(result)

    def write(self, result: Result, usual_page: UsualPage | None = None, more: Charts = list) -> None:
        if self.table:
            write_bytes(self.table, result.to_file(format_of(self.table)))
            note([Message("cli.wrote", path=str(self.table))], self.lang)
        if not (self.page or usual_page or self.figures):
            return
        result.made_by = shlex.join(["bpnn", *sys.argv[1:]])
        page = result.page(self.lang)
        page.blocks += more()
        path = self.page
        if usual_page:
            page.job = page_job(usual_page.command, usual_page.source, usual_page.about, path or usual_page.name)
            path = path or page_name(usual_page.name, [page.job], self.lang)
        if path:
            page.save(path)
            note([Message("cli.saved_page", path=str(path))], self.lang)
        write_figures(page, self.figures, self.lang)


def with_outputs(command: Command) -> Command:
    """Adds the options of `Outputs` to a command, which gets them as its argument `outputs`."""
    added = inspect.signature(Outputs).parameters

    @wraps(command)
    def wrapper(**values: Any) -> None:
        outputs = Outputs(**{name: values.pop(name) for name in added})
        command(**values, outputs=outputs)

    return with_parameters(wrapper, added.values(), in_place_of=["outputs"])
