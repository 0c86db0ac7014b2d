"""How kernels are compiled: on first use, once per precision, and cached on disk."""

import hashlib
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, get_type_hints

import numpy as np
from numba import from_dtype, njit, types
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable
from numpy.typing import NDArray

from bpnn.engine.kernels.simd import FEATURES

# Kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": False, "_nrt": False}
helper = register_jitable(**_OPTIONS, no_cfunc_wrapper=True, forceinline=True)
large_helper = register_jitable(**_OPTIONS, no_cfunc_wrapper=True)
# Numba optimises a function again inside each of its callers, and theirs. So those between a kernel and `product`
# are pasted into the kernel instead, which halves the first run's wait.
pasted = njit(**_OPTIONS, inline="always")


def array_of(dtype: Any = None, ndim: int = 1, writes: bool = False) -> Callable[[Any], Any]:
    """Annotates a C-ordered array argument. With no dtype, it has the kernel's precision."""
    return lambda real: types.Array(from_dtype(np.dtype(dtype or real)), ndim, "C", readonly=not writes)


Reals = Annotated[NDArray[Any], array_of()]
Rows = Annotated[NDArray[Any], array_of(ndim=2)]
Indices = Annotated[NDArray[Any], array_of(np.int64)]
IndexRows = Annotated[NDArray[Any], array_of(np.int64, 2)]
DoubleRows = Annotated[NDArray[Any], array_of(np.float64, 2)]
OutReals = Annotated[NDArray[Any], array_of(writes=True)]
OutRows = Annotated[NDArray[Any], array_of(ndim=2, writes=True)]
OutIndices = Annotated[NDArray[Any], array_of(np.int64, writes=True)]
OutDoubles = Annotated[NDArray[Any], array_of(np.float64, writes=True)]
OutTotals = Annotated[NDArray[Any], array_of(np.float64, 2, writes=True)]
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


@cache
def _fingerprint() -> str:
    """Numba watches only a kernel's own file, so each kernel's name carries a hash of them all."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(sources + f"{config.CPU_NAME}{FEATURES}".encode()).hexdigest()[:12]


class _Notice(event.Listener):
    """Numba reports compilations, but not loads from its cache."""

    given = False

    def on_start(self, _: Any) -> None:
        if not _Notice.given:
            _Notice.given = True
            print(
                "bpnn is compiling the parts of its engine that this job needs. Each is compiled only once.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, _: Any) -> None:
        pass


class _LoadingOnly:
    """Numba's target, less the step that imports its whole compiler: a quarter of a command's run time."""

    def __init__(self, target: Any) -> None:
        self.target = target

    def __getattr__(self, name: str) -> Any:
        return (lambda: None) if name == "refresh" else getattr(self.target, name)


def _load(function: Any, signature: tuple[Any, ...], target: Any) -> Any:
    """The cached code, or None. A damaged entry, such as a crash leaves, is forgotten so that it is built again."""
    entry = FunctionCache(function)
    try:
        return entry.load_overload(signature, _LoadingOnly(target))
    except Exception:
        entry.flush()
        return None


class kernel(dict[Any, Callable[..., Any]]):
    """An entry point from Python: `function[dtype]` is the compiled code for that precision.

    The signature comes from the annotations, so no array's layout or flags can cause a recompile.
    Each precision has its own name, hence its own cache files, so first runs cannot collide.
    """

    _lock = threading.Lock()

    def __init__(self, function: Any, switch: str = "") -> None:
        self.function = function
        self.switch = switch

    def switched_on(self, name: str) -> "kernel":
        """A twin for which that global is true. Code that few jobs need is compiled only in the twin."""
        return kernel(self.function, name)

    def __missing__(self, dtype: np.dtype[Any]) -> Callable[..., Any]:
        with self._lock, event.install_listener("numba:compile", _Notice()):
            if dtype not in self:
                self[dtype] = self._compile(dtype)
        return self[dtype]

    def unchecked(self, dtype: np.dtype[Any]) -> Callable[..., Any]:
        """The same code, less the look at its arguments' types, for a caller that has made sure of them."""
        dispatcher: Any = self[dtype]
        return dispatcher.get_overload(dispatcher.signatures[0])

    def is_compiled(self, dtype: np.dtype[Any]) -> bool:
        """Whether it is ready, or could be loaded now."""
        with self._lock:
            if dtype not in self and (cached := self._compile(dtype, only_loads=True)):
                self[dtype] = cached
        return dtype in self

    def _compile(self, dtype: np.dtype[Any], only_loads: bool = False) -> Any:
        original = self.function
        hints = get_type_hints(original, include_extras=True)
        del hints["return"]
        signature = tuple(
            hint.__metadata__[0](dtype) if hasattr(hint, "__metadata__") else _SCALARS[hint] for hint in hints.values()
        )
        function = FunctionType(original.__code__, original.__globals__ | {self.switch: True})
        function.__qualname__ = f"{original.__name__}{self.switch}_{dtype.name}_{_fingerprint()}"
        options = {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
        try:
            dispatcher = njit(**options)(function)
            if cached := _load(function, signature, dispatcher.targetctx):
                dispatcher.add_overload(cached)
                dispatcher.disable_compile()
                return dispatcher
            return None if only_loads else njit(signature, cache=True, **options)(function)
        except (RuntimeError, OSError):  # no folder can take the cache
            return None if only_loads else njit(signature, **options)(function)
