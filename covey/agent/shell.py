"""The asyncio shell, which connects the mind to a body, a transport and the models."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from covey.agent.body import Body
from covey.agent.config import RobotConfig
from covey.agent.logbook import save_logbook
from covey.agent.mind import Mind, Status
from covey.comms.transport import Transport
from covey.core.goals import Goal
from covey.perception.jobs import Job, Result
from covey.perception.worker import Worker

_log = logging.getLogger(__name__)

_JOB_LAG_S = 1.0  # of simulated time, after which the clock waits for a job's result
_SETTLE_POLL_S = 0.05
_SETTLED_S = 1.0
_SETTLE_LIMIT_S = 15.0


async def run_agent(
    config: RobotConfig,
    goals: Sequence[Goal],
    team_connection: AbstractAsyncContextManager[Transport],
    body_connection: AbstractAsyncContextManager[Body],
    out: Path | None,
) -> None:
    """Run one robot until its body ends the run. However it ends, its records go to `out`."""
    perception = config.perception
    async with team_connection as transport:
        worker = await asyncio.to_thread(Worker, perception.threads, perception.device)
        async with body_connection as body:
            mind = Mind(config, goals, secrets.randbits(63), body.lens, body.period_s)
            try:
                await Shell(mind, body, transport, worker.run).run()
            finally:
                if out:
                    save_logbook(mind.radio, out)


class Shell:
    """The mind and the models each get a thread, so that neither holds up the event loop."""

    def __init__(
        self, mind: Mind, body: Body, transport: Transport, run_job: Callable[[Job], Result]
    ) -> None:
        self._mind = mind
        self._body = body
        self._transport = transport
        self._run_job = run_job
        self._thinking = ThreadPoolExecutor(1, "mind")
        self._inference = ThreadPoolExecutor(1, "inference")
        self._jobs: deque[tuple[float, Future[Result]]] = deque()  # each with when it was asked for
        self._status: Status | None = None

    async def run(self) -> None:
        try:
            now_s = await self._work()
            self._inference.shutdown(wait=False, cancel_futures=True)
            await self._settle(now_s)
        finally:
            self._inference.shutdown(wait=False, cancel_futures=True)
            self._thinking.shutdown()  # the mind must be between steps before anyone reads it

    async def _work(self) -> float:
        now_s = 0.0
        while observation := await self._body.observe():
            now_s = observation.time_s
            results = await self._results(now_s)
            decision = await asyncio.wrap_future(
                self._thinking.submit(
                    self._mind.step, observation, self._transport.drain(), results
                )
            )
            for packet in decision.packets:
                self._transport.send(packet)
            await self._body.act(decision.twist, decision.status)
            self._start(decision.jobs, now_s)
            self._log_change(decision.status, now_s)
        return now_s

    def _start(self, jobs: Iterable[Job], now_s: float) -> None:
        self._jobs.extend((now_s, self._inference.submit(self._run_job, job)) for job in jobs)

    async def _results(self, now_s: float) -> list[Result]:
        results = []
        while self._jobs:
            asked_s, job = self._jobs[0]
            overdue = self._body.clock_waits and now_s - asked_s >= _JOB_LAG_S
            if not (job.done() or overdue):
                break
            results.append(await asyncio.wrap_future(job))
            self._jobs.popleft()
        return results

    async def _settle(self, stopped_s: float) -> None:
        """Go on exchanging records until the neighbours hold the same ones."""
        clock = asyncio.get_running_loop().time
        began = out_of_sync = clock()
        while clock() - out_of_sync < _SETTLED_S and clock() - began < _SETTLE_LIMIT_S:
            now_s = stopped_s + clock() - began
            for packet in self._mind.settle(self._transport.drain(), now_s):
                self._transport.send(packet)
            if not self._mind.radio.replica.in_sync(now_s):
                out_of_sync = clock()
            await asyncio.sleep(_SETTLE_POLL_S)

    def _log_change(self, status: Status, now_s: float) -> None:
        if status != self._status:
            goals = ", ".join(f"{goal_id} {state}" for goal_id, state in status.goals.items())
            doing = f"{status.state} {status.goal_in_hand or ''}".strip()
            _log.info("%.1f s: %s; goals: %s", now_s, doing, goals or "none")
        self._status = status
