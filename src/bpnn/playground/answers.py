"""What all routes share. A user's mistake is an ordinary answer, {"problem": text}, in the page's language."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from bpnn.errors import BpnnError
from bpnn.messages import ENGLISH, Language
from bpnn.names import LANGUAGES

T = TypeVar("T")
Problem = dict[str, str]

MOST_TABS = 12  # remembered at once; the one idle longest is forgotten


class Tabs(Generic[T]):
    """What a view remembers of each browser tab. A request names its tab in its query."""

    def __init__(self, new_state: Callable[[], T]) -> None:
        self._new_state = new_state
        self._states: OrderedDict[str, T] = OrderedDict()

    def of(self, request: Request) -> T:
        """The tab's state, which is remembered from now on."""
        state = self._states[_tab_key(request)] = self.find(request)
        if len(self._states) > MOST_TABS:
            self._states.popitem(last=False)
        return state

    def find(self, request: Request) -> T:
        """For a request that stores nothing. An unknown tab gets a blank state, and takes no other tab's place."""
        key = _tab_key(request)
        if key not in self._states:
            return self._new_state()
        self._states.move_to_end(key)
        return self._states[key]


def _tab_key(request: Request) -> str:
    return request.query_params.get("tab", "")


def language_of(request: Request) -> Language:
    return LANGUAGES.get(request.query_params.get("lang", ""), ENGLISH)


async def read_body(request: Request, most_bytes: int) -> bytes | None:
    """None as soon as it proves too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            return None
    return bytes(body)


async def respond(work: Callable[[], Response], say: Language) -> Response:
    """Works in another thread, so that other tabs are served meanwhile."""
    result = await run_in_threadpool(lambda: answer(work, say))
    return result if isinstance(result, Response) else JSONResponse(result)


def answer(work: Callable[[], T], say: Language) -> T | Problem:
    """The work's result, or what went wrong."""
    try:
        return work()
    except BpnnError as error:
        return {"problem": say.show(error.message)}
    except MemoryError:
        return {"problem": say("play.out_of_memory")}
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, msgspec.DecodeError) as error:
        return {"problem": say("play.bad_request", error=repr(error))}
