"""The Your table view over HTTP. The server mounts these routes under /table."""

from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints
from urllib.parse import quote

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from bpnn.data.tables.hints import Hints
from bpnn.engine.control import Control
from bpnn.errors import BpnnError
from bpnn.files import MODEL_MARK
from bpnn.messages import Message
from bpnn.playground.answers import Tabs, language_of, read_body, respond
from bpnn.playground.table import columns, panels, training
from bpnn.playground.table.forms import Json, form_fields
from bpnn.playground.table.results import Download, PageLanguage, ResultPanel, names_a_control
from bpnn.playground.table.uploads import Upload
from bpnn.playground.table.workbench import Address, Answered, BackgroundJob, Workbench

T = TypeVar("T")

MOST_UPLOAD_MEGABYTES = 100
MOST_UPLOAD = MOST_UPLOAD_MEGABYTES * 10**6  # bytes
DRAWING_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def _choices(_bench: Workbench, _asked: Json, _say: PageLanguage) -> Json:
    """All that the view's forms offer."""
    return {**form_fields(), "most_megabytes": MOST_UPLOAD_MEGABYTES}


def _show_result(bench: Workbench, address: Address, say: PageLanguage) -> Json:
    answered = bench.results(address.run).get(address.panel)
    if answered is None:
        return {}
    return {**answered.panel.shown(say), "job": answered.job, "asked": answered.asked}


def _stop(bench: Workbench, _asked: Json, _say: PageLanguage) -> Json:
    if bench.job:
        bench.job.stop()
    return {}


# The type of each function's second argument is that of its request.
ACTIONS: dict[str, Callable[[Workbench, Any, PageLanguage], object]] = {
    "choices": _choices,
    "preview": columns.preview,
    "structure": training.structure,
    "runs": training.list_runs,
    "remove-run": training.remove_run,
    "inputs": panels.describe_inputs,
    "what-if": panels.what_if,
    "sheets": panels.find_sheet,
    "exports": panels.list_exports,
    "result": _show_result,
    "stop": _stop,
}
JOBS: dict[str, Callable[[Workbench, Any, Control], ResultPanel | training.Trained]] = {
    "train": training.train,
    "optimize": panels.optimize,
    "suggest": panels.suggest,
    "explain-row": panels.explain_rows,
    "explain-many": panels.explain_rows,
    "explain-typed": panels.explain_typed,
    "importance": panels.rank_inputs,
    "compare": panels.compare,
    "predict": panels.predict,
    "score": panels.score,
    "forecast": panels.forecast,
}


def table_routes() -> list[Route]:
    api = Api()
    return [
        Route("/drawing", api.draw),
        Route("/file/{kind}", api.download),
        Route("/upload", api.upload, methods=["POST"]),
        Route("/job/{name}", api.start_job, methods=["POST"]),
        Route("/{action}", api.act, methods=["POST"]),
    ]


class Api:
    """A request names its tab and its language in its query."""

    def __init__(self) -> None:
        self._tabs = Tabs(Workbench)

    async def upload(self, request: Request) -> Response:
        """A table or, where the query allows `models`, a model's file."""
        bench = self._tabs.of(request)
        say = _language(request)
        body = await read_body(request, MOST_UPLOAD)
        if body is None:
            return _too_large(say)
        upload = Upload(request.query_params.get("name", ""), body)
        is_model = upload.name.endswith(".bpnn") or MODEL_MARK in body[:100]

        def accept() -> Json:
            if not is_model:
                return _add_table(bench, upload)
            if "models" not in request.query_params:
                raise BpnnError(Message("bench.model_is_no_table", name=upload.name))
            return training.open_model(bench, upload)

        return await respond(lambda: JSONResponse(accept()), say)

    async def act(self, request: Request) -> Response:
        bench = self._tabs.find(request)
        say = _language(request)
        body = await read_body(request, MOST_UPLOAD)
        if body is None:
            return _too_large(say)
        name = request.path_params["action"]
        return await respond(lambda: JSONResponse(_call(ACTIONS[name], bench, body, say)), say)

    async def start_job(self, request: Request) -> Response:
        """The query says where its result belongs. It can be stopped from the moment that its answer begins."""
        bench = self._tabs.find(request)
        say = _language(request)
        body = await read_body(request, MOST_UPLOAD)
        if body is None:
            return _too_large(say)
        name = request.path_params["name"]

        def keep(made: ResultPanel | training.Trained) -> Json:
            if isinstance(made, training.Trained):
                return training.keep(bench, made)
            address = _address(request)
            bench.results(address.run)[address.panel] = Answered(made, name, msgspec.json.decode(body))
            return {}

        bench.job = BackgroundJob(is_training=name == "train")
        lines = bench.job.lines(lambda control: _call(JOBS[name], bench, body, control), keep, say)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    async def draw(self, request: Request) -> Response:
        """One chart of a result."""
        bench = self._tabs.find(request)
        say = _language(request)

        def drawing() -> Response:
            query = request.query_params
            svg = _panel(bench, request).drawing(query["name"], say.code, narrow=query.get("narrow") == "true")
            return Response(svg, media_type="image/svg+xml", headers={"Content-Security-Policy": DRAWING_POLICY})

        return await respond(drawing, say)

    async def download(self, request: Request) -> Response:
        """A panel's result or, where no panel is named, the model."""
        bench = self._tabs.find(request)
        say = _language(request)
        kind = request.path_params["kind"]

        def file() -> Download:
            if "panel" in request.query_params:
                return _panel(bench, request).download(kind, say.code)
            return panels.export(bench.run(request.query_params["run"]), kind)

        return await respond(lambda: _attachment(file()), say)


def _call(function: Callable[[Workbench, Any, Any], T], bench: Workbench, body: bytes, context: object) -> T:
    _, request_type, *_ = get_type_hints(function).values()
    return function(bench, msgspec.json.decode(body, type=request_type), context)


def _add_table(bench: Workbench, upload: Upload) -> Json:
    """A file that no control could make readable is refused, and takes no other file's place."""
    try:
        upload.read(Hints())
    except BpnnError as error:
        if not names_a_control(error.message):
            raise BpnnError(Message("bench.refused", name=upload.name, trouble=error.message)) from None
    bench.add_file(upload)
    return {"key": upload.key, "name": upload.name}


def _address(request: Request) -> Address:
    return msgspec.convert(dict(request.query_params), Address)


def _panel(bench: Workbench, request: Request) -> ResultPanel:
    address = _address(request)
    results = bench.results(address.run)
    if address.panel not in results:
        raise BpnnError(Message("bench.no_result"))
    return results[address.panel].panel


def _language(request: Request) -> PageLanguage:
    return PageLanguage(language_of(request).code)


def _too_large(say: PageLanguage) -> Response:
    return JSONResponse({"problem": say("playground.too_large", megabytes=MOST_UPLOAD_MEGABYTES)}, 413)


def _attachment(file: Download) -> Response:
    return Response(file.content, media_type="application/octet-stream", headers={"X-File-Name": quote(file.name)})
