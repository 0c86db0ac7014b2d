"""Independent fits side by side: members, folds and restarts."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from bpnn.threads import Crew

R = TypeVar("R")


def run_tasks(
    function: Callable[..., R], tasks: Sequence[tuple[Any, ...]], shared: tuple[Any, ...], n_jobs: int | None
) -> list[R]:
    """`function(*task, *shared)` for each task, in order. Kernels release the GIL, so threads do."""
    with Crew(n_jobs) as crew:
        return list(crew.map(lambda task: function(*task, *shared), tasks))
