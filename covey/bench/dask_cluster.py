"""What `cluster` does with Dask, which comes with the bench extra."""

import asyncio
import logging
import pickle
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import dask.config
from distributed import (
    Client,
    LocalCluster,
    Queue,
    Security,
    Worker,
    WorkerPlugin,
    connect,
    get_client,
)

from covey.bench.cluster import Lost
from covey.core.errors import CoveyError, InputError

_log = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_CONNECT_S = 10
_POLL_S = 0.25
_LOCAL_SETTINGS = {
    # Dask has freed memory handed back at once, so each large array would fault its pages in anew.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
}

_Task = TypeVar("_Task")
_Piece = TypeVar("_Piece")


class _DeafToCtrlC(WorkerPlugin):
    """A terminal interrupts the workers too, but it is for the client to close them."""

    def setup(self, worker: Worker) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


@contextmanager
def client_for(workers: int, scheduler: str | None) -> Iterator[Client]:
    for chatty in ("distributed", "distributed.client"):  # we say what went wrong ourselves
        logging.getLogger(chatty).setLevel(logging.CRITICAL)
    with _client_of(scheduler) if scheduler else _local_client(workers) as client:
        yield client


@contextmanager
def _local_client(workers: int) -> Iterator[Client]:
    with (
        dask.config.set(_LOCAL_SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            memory_limit=0,  # Dask would pause a worker for holding the models
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            plugins=[_DeafToCtrlC()],
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def relayed(
    work: Callable[[_Task], Iterable[_Piece]], tasks: Sequence[_Task], client: Client
) -> Iterator[_Piece | Lost[_Task]]:
    queue = Queue(client=client)
    # Pickled here, so that Dask does not search the tasks for graphs of its own.
    running = {
        client.submit(_relay, pickle.dumps((work, task)), queue.name, pure=False, priority=-n): task
        for n, task in enumerate(tasks)
    }
    try:
        while running:
            time.sleep(_POLL_S)
            done = [future for future in running if future.done()]
            yield from map(pickle.loads, _take_all(queue, client))
            for future in done:
                task = running.pop(future)
                if future.status != "finished":
                    error = "cancelled" if future.cancelled() else repr(future.exception())
                    yield Lost(task, f"The cluster could not run it: {error}")
    finally:
        if client.status == "running":
            client.cancel(list(running))
            queue.close()


def _client_of(scheduler: str) -> Client:
    try:
        asyncio.run(_knock(scheduler))  # a Client that fails to connect holds up the exit
    except (OSError, ValueError) as error:
        raise InputError(
            f"--scheduler {scheduler} cannot be reached ({error}). Give the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    if not (threads := client.nthreads()):
        _log.warning("The scheduler has no workers yet. Waiting for some.")
    elif max(threads.values()) > 1:
        _log.warning("A worker has several threads, which inflates CPU times. Use --nthreads 1.")
    return client


async def _knock(address: str) -> None:
    link = await connect(address, _CONNECT_S, **Security().get_connection_args("client"))
    await link.close()


def _take_all(queue: Queue, client: Client) -> list[bytes]:
    try:
        if client.status == "running":
            return list(queue.get(batch=True))
    except OSError:
        pass
    raise CoveyError("The scheduler is gone. Finished work is kept: run the command again.")


def _relay(pickled: bytes, queue_name: str) -> None:
    work, task = pickle.loads(pickled)
    queue = Queue(queue_name, get_client())
    for piece in work(task):
        queue.put(pickle.dumps(piece))
