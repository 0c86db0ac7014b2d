"""The files that a command reads and writes."""

from collections.abc import Iterable
from pathlib import Path

from bpnn.errors import BpnnError
from bpnn.files import require_replaceable, require_writable_folder
from bpnn.messages import Message
from bpnn.tables.writing import format_of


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
