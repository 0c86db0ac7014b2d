"""All that one browser tab has made: its files, its training runs and each panel's result; and work in progress."""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar

from bpnn.data.tables.table import Table
from bpnn.engine.control import Control, Stopped
from bpnn.errors import BpnnError
from bpnn.fitting.request import Request
from bpnn.messages import Language, Message
from bpnn.model import Model
from bpnn.playground.answers import answer
from bpnn.playground.table.results import ResultPanel
from bpnn.playground.table.uploads import Json, Upload
from bpnn.training import Outcome

MOST_RUNS = 20
MOST_SPARE_FILES = 6  # beside those that a run learned from

T = TypeVar("T")
PROGRESS_SECONDS = 0.1  # between two reports


@dataclass(kw_only=True)
class TrainingRun:
    """One training, with its table, so that it can be studied after another file has been opened."""

    upload: Upload
    table: Table
    request: Request
    outcome: Outcome
    was_stopped: bool
    results: dict[str, ResultPanel] = field(default_factory=dict)  # by panel

    @property
    def model(self) -> Model:
        return self.outcome.model


class Workbench:
    """A request names the `file` and the `run` that it is about, so nothing here is the current one."""

    def __init__(self) -> None:
        self.runs: dict[int, TrainingRun] = {}
        self._numbers = count(1)
        self._spare_files: list[Upload] = []  # the one used last comes last
        self._results: dict[str, ResultPanel] = {}  # of panels that need no run

    def add_file(self, upload: Upload) -> None:
        others = [other for other in self._spare_files if other is not upload]
        self._spare_files = [*others, upload][-MOST_SPARE_FILES:]

    def file(self, key: str) -> Upload:
        for upload in [*self._spare_files, *(run.upload for run in self.runs.values())]:
            if upload.key == key:
                self.add_file(upload)
                return upload
        raise BpnnError(Message("play.file_forgotten"))

    def check_room(self) -> None:
        if len(self.runs) >= MOST_RUNS:
            raise BpnnError(Message("bench.too_many_runs", most=MOST_RUNS))

    def run(self, asked: Json) -> TrainingRun:
        number = int(asked["run"])
        if number not in self.runs:
            raise BpnnError(Message("bench.no_model"))
        return self.runs[number]

    def results(self, asked: Json) -> dict[str, ResultPanel]:
        return self.run(asked).results if "run" in asked else self._results

    def keep(self, made: TrainingRun | ResultPanel, asked: Json) -> Json:
        """Takes what a job made. Earlier runs stay."""
        if isinstance(made, ResultPanel):
            self.results(asked)[asked["panel"]] = made
            return {}
        number = next(self._numbers)
        self.runs[number] = made
        return {"run": number, "stopped": made.was_stopped}


class BackgroundJob:
    """Only a training has progress, and gives a model if it is stopped midway. Else a stopped job is dropped."""

    def __init__(self, *, is_training: bool) -> None:
        self.control = Control(self._note_progress if is_training else None)
        self._progress = 0.0
        self._is_dropped = False

    def _note_progress(self, done: float) -> None:
        self._progress = done

    def stop(self) -> None:
        """Pressed a second time, it gives up the part that was done as well."""
        self._is_dropped = self.control.stopped or self._progress == 0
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
