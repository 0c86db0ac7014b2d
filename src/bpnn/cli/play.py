"""bpnn play"""

import threading
import webbrowser
from typing import Annotated

import typer

from bpnn.cli.options import Lang
from bpnn.names import LANGUAGES


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is busy, a free one is taken.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
    lang: Lang = "en",
) -> None:
    """It serves this machine alone, and works offline."""
    from bpnn.playground.server import LOOPBACK, listen, make_server

    listener = listen(port)
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    print(LANGUAGES[lang]("cli.playground_at", address=address), flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    make_server(listener).run([listener])
