"""Where a robot's jobs run."""

import asyncio
import os
import sys
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, Protocol, TypeVar, TypeVarTuple

from covey.perception.jobs import Job, Result

_JOB_LAG_S = 1.0  # of simulated time, after which the clock waits for a job's result
_NICENESS = 5  # it still gets a quarter of a core that the mind wants all of

_Arguments = TypeVarTuple("_Arguments")
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class Inference(Protocol):
    def start(self, jobs: Sequence[Job], now_s: float) -> None: ...

    async def results(self, now_s: float) -> list[Result]:
        """Those that have come in since the last call."""

    def stop(self) -> None: ...


def give_way() -> None:
    """Lower the priority of this thread, and of those that it starts. Only Linux can."""
    if sys.platform == "linux":
        os.nice(_NICENESS)


async def aside(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """Like asyncio.to_thread, except that Ctrl-C does not wait for it."""
    thread = ThreadPoolExecutor(1, "starting")
    done = thread.submit(work, *arguments)
    thread.shutdown(wait=False)
    return await asyncio.wrap_future(done)


class Background(Generic[_Job, _Result]):
    """One kind of job on a thread of its own, so that it does not hold up the event loop."""

    def __init__(self, run_job: Callable[[_Job], _Result], clock_waits: bool) -> None:
        self._run_job = run_job
        self._clock_waits = clock_waits
        self._thread = ThreadPoolExecutor(1, "jobs", None if clock_waits else give_way)
        self._jobs: deque[tuple[float, Future[_Result]]] = deque()  # with when it was asked for

    def start(self, jobs: Sequence[_Job], now_s: float) -> None:
        self._jobs.extend((now_s, self._thread.submit(self._run_job, job)) for job in jobs)

    async def results(self, now_s: float) -> list[_Result]:
        results = []
        while self._jobs:
            asked_s, job = self._jobs[0]
            overdue = self._clock_waits and now_s - asked_s >= _JOB_LAG_S
            if not (job.done() or overdue):
                break
            results.append(await asyncio.wrap_future(job))
            self._jobs.popleft()
        return results

    def stop(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
