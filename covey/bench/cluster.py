"""Running many tasks, here or on Dask, and getting each piece of a task's work as it is done."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from covey.bench.provenance import cores, memory_gb
from covey.core.errors import InputError
from covey.core.extras import require_extra

if TYPE_CHECKING:
    from distributed import Client

_log = logging.getLogger(__name__)

_WORKER_GB = 2.0  # with the models

_Task = TypeVar("_Task")
_Piece = TypeVar("_Piece")


@dataclass(frozen=True)
class Lost(Generic[_Task]):
    """A task that could not run to its end, as when it kills each worker that takes it."""

    task: _Task
    reason: str


def require_dask(user: str) -> None:
    require_extra("bench", user, only="distributed")


def worker_count(asked: int | None, tasks: int, each_gb: float = _WORKER_GB) -> int:
    """Unasked, as many as this computer has room for, or one if it has no Dask."""
    count = min(asked or min(cores(), int(memory_gb() / each_gb)), tasks)
    if count > 1 and not asked:
        try:
            require_dask("Using more")
        except InputError as error:
            _log.warning("Running in one process. %s", error)
            return 1
    return count


def connected(workers: int, scheduler: str | None) -> "AbstractContextManager[Client | None]":
    """The cluster at `scheduler`, or else a local one. One worker needs none."""
    if not scheduler and workers <= 1:
        return nullcontext()
    require_dask("A cluster")

    from covey.bench.dask_cluster import client_for

    return client_for(workers, scheduler)


def pieces_of(
    work: Callable[[_Task], Iterable[_Piece]], tasks: Sequence[_Task], client: "Client | None"
) -> Iterator[_Piece | Lost[_Task]]:
    """A task's pieces come in order. They come again if its worker dies and another takes over."""
    if client is None:
        yield from (piece for task in tasks for piece in work(task))
    else:
        from covey.bench.dask_cluster import relayed

        yield from relayed(work, tasks, client)
