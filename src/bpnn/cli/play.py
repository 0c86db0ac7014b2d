"""bpnn play"""

import threading
import webbrowser
from typing import Annotated

import typer


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="If it is busy, a free one is taken.")] = 8765,
    browser: Annotated[bool, typer.Option(help="Open the page.")] = True,
) -> None:
    """It serves this machine alone, and works offline."""
    from bpnn.playground.server import LOOPBACK, listen, make_server

    listener = listen(port)
    address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
    print(f"The playground is at {address} (Ctrl-C ends it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    make_server(listener).run([listener])
