"""Threads for network calls that may be stuck for long. None of them keeps the process alive."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

_Result = TypeVar("_Result")
_NAME = "transport"


def in_thread(work: Callable[[], _Result]) -> "Future[_Result]":
    """Unlike asyncio.to_thread, this cannot hold up exit when `work` is stuck."""
    done: Future[_Result] = Future()
    done.set_running_or_notify_cancel()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, name=_NAME, daemon=True).start()
    return done


def is_any_at_work() -> bool:
    return any(thread.name == _NAME for thread in threading.enumerate())


class DaemonExecutor(ThreadPoolExecutor):
    """Python waits at exit for a pool's own threads, and an event loop takes only a pool."""

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> "Future[_Result]":
        return in_thread(partial(fn, *args, **kwargs))
