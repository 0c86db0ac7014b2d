"""All that one browser tab has made: its files, its training runs and each panel's result; and work in progress."""

import asyncio
import json
import secrets
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple, TypeVar

from msgspec import Struct

from bpnn.data.tables.table import Table
from bpnn.dynamic_model import DynamicModel
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.fitting.request import Request
from bpnn.messages import Language, Message
from bpnn.model import Model
from bpnn.playground.answers import answer
from bpnn.playground.table.forms import Json
from bpnn.playground.table.results import Provenance, ResultPanel
from bpnn.playground.table.uploads import FileName, Upload

MOST_RUNS = 20
MOST_SPARE_FILES = 6  # beside those that a run learned from

T = TypeVar("T")
PROGRESS_SECONDS = 0.1  # between two reports


class OfRun(Struct):
    """A request about a run, which it names by its key."""

    run: str


class Address(Struct):
    """Where a result is kept. A forecast belongs to no run."""

    panel: str
    run: str | None = None


class Answered(NamedTuple):
    """A result, and the request that it answers. By that the page tells whether its forms have moved on."""

    panel: ResultPanel
    job: str = ""
    asked: Json | None = None


class Training(NamedTuple):
    """What a model learned from, so that it can be studied after another file has been opened."""

    upload: Upload
    table: Table
    request: Request


@dataclass(kw_only=True)
class Run:
    """A model and its results. Its `number` is for the user, and starts again with the server; its `key` never does."""

    model: Model | DynamicModel
    file: FileName
    training: Training | None = None  # None for a model that was opened from its file
    was_stopped: bool = False
    number: int = 0
    key: str = field(default_factory=lambda: secrets.token_hex(8))
    results: dict[str, Answered] = field(default_factory=dict)  # by panel

    @property
    def static_model(self) -> Model:
        """For a question about single rows."""
        if isinstance(self.model, DynamicModel):
            raise BpnnError(Message("dynamic.not_for_it", name=Message("dynamic.this_command")))
        return self.model

    def require_training(self) -> Training:
        if self.training is None:
            raise BpnnError(Message("report.needs_rows"))
        return self.training

    def provenance(self, settings: Sequence[Message | str] = ()) -> Provenance:
        return Provenance(self.file, self.number, settings)


class Workbench:
    """A request names the file and the run that it is about, so nothing here is the current one."""

    def __init__(self) -> None:
        self.runs: dict[str, Run] = {}  # by key
        self.job: BackgroundJob | None = None  # the latest
        self._numbers = count(1)
        self._spare_files: list[Upload] = []  # the one used last comes last
        self._results: dict[str, Answered] = {}  # of panels that need no run

    def add_file(self, upload: Upload) -> None:
        others = [other for other in self._spare_files if other.key != upload.key]
        self._spare_files = [*others, upload][-MOST_SPARE_FILES:]

    def file(self, key: str) -> Upload:
        learned_from = [run.training.upload for run in self.runs.values() if run.training]
        for upload in [*self._spare_files, *learned_from]:
            if upload.key == key:
                self.add_file(upload)
                return upload
        raise BpnnError(Message("play.file_forgotten"))

    def check_room(self) -> None:
        if len(self.runs) >= MOST_RUNS:
            raise BpnnError(Message("bench.too_many_runs", most=MOST_RUNS))

    def add_run(self, run: Run) -> None:
        run.number = next(self._numbers)
        self.runs[run.key] = run

    def run(self, key: str) -> Run:
        if key not in self.runs:
            raise BpnnError(Message("bench.no_model"))
        return self.runs[key]

    def results(self, run: str | None) -> dict[str, Answered]:
        return self._results if run is None else self.run(run).results


class BackgroundJob:
    """A training that is stopped midway still gives a model. Any other job that is stopped is dropped."""

    def __init__(self, *, is_training: bool) -> None:
        self.control = Control(self._note_progress)
        self._is_training = is_training
        self._progress = 0.0
        self._is_dropped = False

    def _note_progress(self, done: float) -> None:
        self._progress = done

    def stop(self) -> None:
        """Pressed a second time, it gives up the part that was done as well."""
        has_model = self._is_training and self._progress > 0
        self._is_dropped = self.control.stopped or not has_model
        self.control.stop()

    async def lines(
        self, work: Callable[[Control], T], keep: Callable[[T], object], say: Language
    ) -> AsyncIterator[str]:
        """Progress, and then the answer. When the tab closes, this is cancelled, and that stops the work."""
        made: list[T] = []
        problem: object = {"problem": say("play.training_failed")}  # stands if the thread dies

        def attempt() -> None:
            nonlocal problem
            with suppress(Stopped):
                problem = answer(lambda: made.append(work(self.control)), say)

        thread = threading.Thread(target=attempt, daemon=True)
        thread.start()
        try:
            while thread.is_alive() and not self._is_dropped:
                yield _line({"progress": self._progress})
                await asyncio.sleep(PROGRESS_SECONDS)
            if self._is_dropped:
                yield _line({"dropped": True})
            else:
                yield _line(problem or answer(lambda: keep(made[0]), say))
        finally:
            if thread.is_alive():
                self.control.stop()


def _line(content: object) -> str:
    return json.dumps(content) + "\n"
