"""The asyncio shell, which connects the mind to a body, a transport and the models."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from covey.agent.aligner import Comparison
from covey.agent.body import Body
from covey.agent.config import Perception, RobotConfig
from covey.agent.inference import Background, Inference
from covey.agent.logbook import save_logbook
from covey.agent.mind import Mind, Status
from covey.comms.replica import Replica
from covey.comms.transport import Transport
from covey.core.goals import Goal
from covey.perception.jobs import Job, Result

_log = logging.getLogger(__name__)

_SETTLE_POLL_S = 0.05
_SETTLED_S = 1.0
_SETTLE_LIMIT_S = 15.0


async def run_agent(
    config: RobotConfig,
    goals: Sequence[Goal],
    replica: Replica,
    team_connection: AbstractAsyncContextManager[Transport],
    body_connection: AbstractAsyncContextManager[Body],
    state: Path,
) -> None:
    """Run one robot until its body ends the run. However it ends, its records go to `state`."""
    async with team_connection as transport:
        run_job = await asyncio.to_thread(_load_models, config.perception)
        async with body_connection as body:
            inference = Background(run_job, body.clock_waits) if run_job else body.smart_camera()
            mind = Mind(config, goals, replica, body.lens, body.period_s)
            try:
                await Shell(mind, body, transport, inference).run()
            finally:
                save_logbook(mind.radio, state)


def _load_models(perception: Perception) -> Callable[[Job], Result] | None:
    if perception.device == "body":
        return None
    from covey.perception.worker import Worker  # here, so that only its users load its libraries

    return Worker(perception.threads, perception.device).run


class Shell:
    """The mind gets a thread, so that it does not hold up the event loop."""

    def __init__(self, mind: Mind, body: Body, transport: Transport, inference: Inference) -> None:
        self._mind = mind
        self._body = body
        self._transport = transport
        self._inference = inference
        self._aligning = Background(Comparison.run, body.clock_waits)
        self._thinking = ThreadPoolExecutor(1, "mind")
        self._status: Status | None = None

    async def run(self) -> None:
        try:
            now_s = await self._work()
            self._inference.stop()
            await self._settle(now_s)
        finally:
            self._inference.stop()
            self._aligning.stop()
            self._thinking.shutdown()  # the mind must be between steps before anyone reads it

    async def _work(self) -> float:
        now_s = 0.0
        while observation := await self._body.observe():
            now_s = observation.time_s
            results = await self._inference.results(now_s)
            matches = await self._aligning.results(now_s)
            decision = await asyncio.wrap_future(
                self._thinking.submit(
                    self._mind.step, observation, self._transport.drain(), results, matches
                )
            )
            for packet in decision.packets:
                self._transport.send(packet)
            self._inference.start(decision.jobs, now_s)
            self._aligning.start(decision.comparisons, now_s)
            await self._body.act(decision.twist, decision.status)
            self._log_change(decision.status, now_s)
        return now_s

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
