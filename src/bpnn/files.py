"""Files and commands: writing so that a crash never leaves half a file, and quoting a command for the user's shell."""

import os
import re
import secrets
import shlex
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bpnn.errors import BpnnError
from bpnn.messages import Message

PathLike = str | os.PathLike[str]
MODEL_MARK = b'{"__metadata__":{"bpnn"'

PLAIN_WORD = re.compile(r"[\w./:+=-]+")  # nothing in it is special to cmd.exe, PowerShell or Git Bash
ESCAPING_BACKSLASHES = re.compile(r'\\+(?="|\Z)')  # Windows programs take all others literally


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if the block succeeds."""
    final = Path(path).resolve()
    if final.exists() and not final.is_file():
        raise BpnnError(Message("file.not_regular", path=str(path)))
    draft = final.with_name(f".{secrets.token_hex(6)}{final.suffix}")
    try:
        require_replaceable(path)
        draft.touch(final.stat().st_mode if final.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(final)
    except OSError as error:
        raise BpnnError(Message("file.unwritable", path=str(path), reason=error.strerror or str(error))) from None
    finally:
        if draft.exists():
            draft.unlink()


def require_replaceable(path: PathLike) -> None:
    """Refuses a file that is read-only or, on Windows, that another program has open."""
    file = Path(path)
    if not file.is_file():
        return
    try:
        file.open("r+b").close()
        if sys.platform == "win32":
            file.rename(file)  # a program that lets others write may still not let them replace
    except PermissionError:
        raise BpnnError(Message("file.in_use", path=str(path))) from None


def require_writable_folder(path: PathLike) -> None:
    """Refuses a file whose folder takes no new ones. Only trying tells, as on a read-only disk or share."""
    try:
        tempfile.TemporaryFile(dir=Path(path).resolve().parent).close()
    except OSError as error:
        raise BpnnError(Message("file.unwritable", path=str(path), reason=error.strerror or str(error))) from None


def write_file(path: PathLike, content: bytes | str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def is_model_file(path: PathLike) -> bool:
    return Path(path).suffix == ".bpnn" or (Path(path).is_file() and MODEL_MARK in read_file(path, 100))


def read_file(path: PathLike, most: int = -1) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(most)
    except OSError as error:
        raise BpnnError(Message("file.unreadable", path=str(path), reason=error.strerror)) from None


def command_line(words: Iterable[str]) -> str:
    """The words, quoted for this system's shells."""
    if sys.platform == "win32":
        return " ".join(map(_quoted_for_windows, words))
    return shlex.join(words)


def respelled(kept_command: str) -> str:
    """A command that a model keeps, quoted for this system's shells."""
    return command_line(shlex.split(kept_command))


def _quoted_for_windows(word: str) -> str:
    """cmd.exe knows only double quotes. No spelling hides both its %NAME% and PowerShell's $NAME."""
    if PLAIN_WORD.fullmatch(word):
        return word
    escaped = ESCAPING_BACKSLASHES.sub(r"\g<0>\g<0>", word).replace('"', '""')
    return f'"{escaped}"'
