"""Leaving without waiting for work that nobody wants any more."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from covey.comms import threads

_GRACE_S = 0.5  # to print why


@contextmanager
def leaving_promptly() -> Iterator[None]:
    """After Ctrl-C or an error, the process ends soon even if a model is in the middle of a job.

    Python would wait for such a thread, and making it a daemon would risk a crash in native code.
    """
    try:
        yield
    except KeyboardInterrupt:
        os._exit(1)  # with nothing to print, we need not wait for the libraries to unload either
    except BaseException:
        if sum(not thread.daemon for thread in threading.enumerate()) > 1:
            timer = threading.Timer(_GRACE_S, os._exit, [1])
            timer.daemon = True
            timer.start()
        raise


def leave(status: int | str | None) -> NoReturn:
    """A slow close of Zenoh's that returned while Python shut down would abort the process."""
    if threads.is_any_at_work() and not isinstance(status, str):
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status or 0)
    sys.exit(status)
