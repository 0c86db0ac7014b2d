"""A server for this machine's browser alone, with the page's words and the Step and Learn views' actions."""

import json
import socket
from pathlib import Path

from bpnn.errors import BpnnError
from bpnn.messages import ENGLISH, Language, Message
from bpnn.names import LANGUAGES

try:
    import uvicorn
    from starlette import types as asgi
    from starlette.applications import Starlette
    from starlette.datastructures import Headers, MutableHeaders
    from starlette.requests import Request
    from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles
except ImportError:
    raise BpnnError(Message("play.needs_extra")) from None

from bpnn.playground.actions import ACTIONS, Tab
from bpnn.playground.answers import Tabs, language_of, read_body, respond
from bpnn.playground.table.routes import table_routes

LOOPBACK = "127.0.0.1"
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
MOST_BYTES = 100_000  # of a request, which is only ever a small form
PAGE_SECTIONS = ("playground.", "loss_name.")  # of the language files


async def languages(_request: Request) -> Response:
    """Each language's code and the page's words in it, in the order of the language button."""
    return JSONResponse([{"code": code, "words": _page_words(language)} for code, language in LANGUAGES.items()])


def _page_words(language: Language) -> dict[str, str]:
    templates = {**ENGLISH.templates, **language.templates}
    return {key.partition(".")[2]: text for key, text in templates.items() if key.startswith(PAGE_SECTIONS)}


def action_routes() -> list[Route]:
    tabs = Tabs(Tab)

    async def act(request: Request) -> Response:
        tab = tabs.of(request)
        action = request.path_params["action"]
        body = await read_body(request, MOST_BYTES)
        if body is None:
            return Response(status_code=413)
        return await respond(lambda: JSONResponse(ACTIONS[action](tab, json.loads(body))), language_of(request))

    return [Route("/{action}", act, methods=["POST"])]


class _PageFiles(StaticFiles):
    """Python takes types from the Windows registry, which may call a script text/plain. No browser would run it."""

    async def get_response(self, path: str, scope: asgi.Scope) -> Response:
        response = await super().get_response(path, scope)
        if isinstance(response, FileResponse):
            response.headers["Content-Type"] = f"{MEDIA_TYPES[Path(response.path).suffix]}; charset=utf-8"
        return response


def listen(port: int) -> socket.socket:
    """On that port or, if it is busy, on any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        return socket.create_server((LOOPBACK, 0))


def make_server(listener: socket.socket) -> uvicorn.Server:
    """`run([listener])` starts it."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # a frame must not wait for the last one's receipt
    _, port = listener.getsockname()
    app = _guarded(_make_app(), port)
    config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1)
    return uvicorn.Server(config)


def _make_app() -> Starlette:
    routes = [
        Mount("/api", routes=action_routes()),
        Mount("/table", routes=table_routes()),
        Route("/languages", languages),
        Mount("/", _PageFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return Starlette(routes=routes)


def _guarded(app: asgi.ASGIApp, port: int) -> asgi.ASGIApp:
    """Another site's page could otherwise reach us, directly or by pointing its own name at loopback."""

    async def serve(scope: asgi.Scope, receive: asgi.Receive, send: asgi.Send) -> None:
        respond = app
        if not _is_from_own_page(scope, port):
            respond = PlainTextResponse(str(Message("play.foreign_page")), 403)
        await respond(scope, receive, _with_safety_headers(send))

    return serve


def _is_from_own_page(scope: asgi.Scope, port: int) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host")
    if host not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
        return False
    if headers.get("origin") not in (None, f"http://{host}"):
        return False
    if scope["path"] == "/":  # any site may link to the page itself
        return True
    return headers.get("sec-fetch-site", "none") in ("none", "same-origin")


def _with_safety_headers(send: asgi.Send) -> asgi.Send:
    async def send_safely(event: asgi.Message) -> None:
        if event["type"] == "http.response.start":
            headers = MutableHeaders(scope=event)
            headers.setdefault("Content-Security-Policy", POLICY)
            headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
        await send(event)

    return send_safely
