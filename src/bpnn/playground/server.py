"""A server for this machine's browser alone."""

import socket
from pathlib import Path
from typing import Any

from bpnn.errors import BpnnError

try:
    import uvicorn
    from starlette.applications import Starlette
    from starlette.datastructures import Headers, MutableHeaders
    from starlette.responses import PlainTextResponse
    from starlette.routing import Mount, Route
    from starlette.staticfiles import StaticFiles
except ImportError:
    raise BpnnError('The playground needs an extra. Install bpnn with it, as in pip install ".[play]".') from None

from bpnn.playground.routes import Api

LOOPBACK = "127.0.0.1"
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def make_app(port: int) -> Any:
    api, hosts = Api(), {f"{name}:{port}" for name in (LOOPBACK, "localhost")}
    app = Starlette(
        routes=[
            Route("/api/{action}", api.post, methods=["POST"]),
            Route("/file/{kind}", api.download),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ]
    )

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        """Another site's page could otherwise reach us, directly or by pointing its own name at loopback."""

        async def with_policy(message: Any) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", POLICY)
                headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"})
            await send(message)

        headers = Headers(scope=scope)
        own = headers.get("host") in hosts and headers.get("origin") in (None, f"http://{headers.get('host')}")
        foreign = scope["path"] != "/" and headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        respond = app if own and not foreign else PlainTextResponse("The playground answers only its own page.", 403)
        await respond(scope, receive, with_policy)

    return guarded


def listen(port: int) -> socket.socket:
    """On that port or, if it is busy, on any free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        return socket.create_server((LOOPBACK, 0))


def make_server(listener: socket.socket) -> Any:
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # a frame must not wait for the last one's receipt
    config = uvicorn.Config(
        make_app(listener.getsockname()[1]), log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=1
    )
    return uvicorn.Server(config)
