"""The Your table view over HTTP. The server mounts these routes under /table."""

import json
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from bpnn.engine.control import Control
from bpnn.playground.answers import Tabs, language_of, read_body, respond
from bpnn.playground.table import panels, training
from bpnn.playground.table.results import Download, PageLanguage, ResultPanel
from bpnn.playground.table.uploads import Json, Upload
from bpnn.playground.table.workbench import BackgroundJob, TrainingRun, Workbench

MOST_UPLOAD_MEGABYTES = 100
MOST_UPLOAD = MOST_UPLOAD_MEGABYTES * 10**6  # bytes
DRAWING_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _choices(_bench: Workbench, _asked: Json, _say: PageLanguage) -> Json:
    """All that the view's forms offer."""
    return {"training": training.training_fields(), "most_megabytes": MOST_UPLOAD_MEGABYTES}


def _show_result(bench: Workbench, asked: Json, say: PageLanguage) -> Json:
    result = bench.results(asked).get(asked["panel"])
    return result.shown(say) if result else {}


def _forget_result(bench: Workbench, asked: Json, _say: PageLanguage) -> Json:
    bench.results(asked).pop(asked["panel"], None)
    return {}


ACTIONS: dict[str, Callable[[Workbench, Json, PageLanguage], object]] = {
    "choices": _choices,
    "preview": training.preview,
    "sheets": training.sheets,
    "runs": training.list_runs,
    "remove-run": training.remove_run,
    "inputs": panels.describe_inputs,
    "what-if": panels.what_if,
    "exports": panels.list_exports,
    "result": _show_result,
    "forget-result": _forget_result,
}
JOBS: dict[str, Callable[[Workbench, Json, Control], TrainingRun | ResultPanel]] = {
    "train": training.train,
    "optimize": panels.optimize,
    "suggest": panels.suggest,
    "explain": panels.explain,
    "importance": panels.rank_inputs,
    "compare": panels.compare,
    "predict": panels.predict,
    "score": panels.score,
    "forecast": panels.forecast,
}


class TableTab:
    """What the server remembers of one browser tab."""

    def __init__(self) -> None:
        self.bench = Workbench()
        self.job: BackgroundJob | None = None  # the latest


def table_routes() -> list[Route]:
    api = Api()
    return [
        Route("/drawing", api.draw),
        Route("/file/{kind}", api.download),
        Route("/job/{name}", api.start_job, methods=["POST"]),
        Route("/stop", api.stop_job, methods=["POST"]),
        Route("/{action}", api.act, methods=["POST"]),
    ]


class Api:
    """A request names its tab and its language in its query."""

    def __init__(self) -> None:
        self._tabs = Tabs(TableTab)

    async def act(self, request: Request) -> Response:
        """The body is JSON or, for an upload, the file."""
        bench = self._tabs.of(request).bench
        say = _language(request)
        body = await read_body(request, MOST_UPLOAD)
        if body is None:
            return _too_large(say)
        action = request.path_params["action"]
        if action == "upload":
            upload = Upload(request.query_params.get("name", ""), body)
            bench.add_file(upload)
            return JSONResponse({"key": upload.key, "name": upload.name})
        return await respond(lambda: JSONResponse(ACTIONS[action](bench, json.loads(body), say)), say)

    async def start_job(self, request: Request) -> Response:
        """The job can be stopped from the moment that its answer begins."""
        tab = self._tabs.of(request)
        say = _language(request)
        body = await read_body(request, MOST_UPLOAD)
        if body is None:
            return _too_large(say)
        name = request.path_params["name"]
        tab.job = BackgroundJob(is_training=name == "train")
        asked = partial(json.loads, body)  # within the job, which turns a bad request into a message
        lines = tab.job.lines(
            lambda control: JOBS[name](tab.bench, asked(), control), lambda made: tab.bench.keep(made, asked()), say
        )
        return StreamingResponse(lines, media_type="application/x-ndjson")

    async def stop_job(self, request: Request) -> Response:
        if job := self._tabs.of(request).job:
            job.stop()
        return JSONResponse({})

    async def draw(self, request: Request) -> Response:
        """One chart of a result."""
        bench = self._tabs.of(request).bench
        say = _language(request)
        asked = dict(request.query_params)

        def drawing() -> Response:
            svg = bench.results(asked)[asked["panel"]].drawing(asked["name"], say.code)
            return Response(svg, media_type="image/svg+xml", headers={"Content-Security-Policy": DRAWING_POLICY})

        return await respond(drawing, say)

    async def download(self, request: Request) -> Response:
        """A panel's result or, where no panel is named, the model."""
        bench = self._tabs.of(request).bench
        say = _language(request)
        asked = dict(request.query_params)
        kind = request.path_params["kind"]

        def file() -> Download:
            if "panel" in asked:
                return bench.results(asked)[asked["panel"]].download(kind, say.code)
            return panels.export(bench.run(asked), kind)

        return await respond(lambda: _attachment(file()), say)


def _language(request: Request) -> PageLanguage:
    return PageLanguage(language_of(request).code)


def _too_large(say: PageLanguage) -> Response:
    return JSONResponse({"problem": say("playground.too_large", megabytes=MOST_UPLOAD_MEGABYTES)}, 413)


def _attachment(file: Download) -> Response:
    return Response(file.content, media_type="application/octet-stream", headers={"X-File-Name": quote(file.name)})
