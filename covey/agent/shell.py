"""The asyncio shell, which connects the mind to a body, a transport and the models."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from covey.agent.aligner import Comparison
from covey.agent.body import Body
from covey.agent.decision import Decision, Done
from covey.agent.feedback import Report
from covey.agent.heap import release_free_memory
from covey.agent.inference import Background, Inference, aside
from covey.agent.knowledge import ORDERS
from covey.agent.logbook import Logbook
from covey.agent.narrator import Narrator
from covey.agent.settling import Settling
from covey.agent.stop_file import StopFile
from covey.agent.thinker import Thinker
from covey.comms.records import Packet, Record, Stream
from covey.comms.transport import Transport
from covey.coordination.notes import Stop
from covey.core.sensors import Observation
from covey.core.vlm import Answer, Question
from covey.language.programs.runs import Ran, Run

_log = logging.getLogger(__name__)

_SETTLE_POLL_S = 0.05
_KEEP_IN_TOUCH_S = 1.0
_RELEASE_EVERY_STEPS = 20
_SAVE_GOAL_S = 0.5  # or an order
_SAVE_AT_LEISURE_S = 30.0

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


class Shell:
    """The mind gets a thread, so that it does not hold up the event loop."""

    def __init__(
        self,
        mind: Thinker,
        body: Body,
        transport: Transport,
        inference: Inference,
        ask: Callable[[Question], Answer],
        logbook: Logbook,
        state: Path,
    ) -> None:
        self._mind = mind
        self._body = body
        self._transport = transport
        self._inference = inference
        self._logbook = logbook
        self._state = state
        self._aligning = Background(Comparison.run, body.clock_waits)
        self._running: Background[Run[Any], Ran[Any]] = Background(Run.run, body.clock_waits)
        self._asking = Background(ask, body.clock_waits)
        self._thinking = ThreadPoolExecutor(1, "mind")
        self._steps = itertools.count()
        self._narrator = Narrator()
        self._has_stepped = False

    async def run(self) -> None:
        try:
            now_s = await self._work()
            self._inference.stop()
            await self._settle(now_s)
            await aside(self._logbook.flush, _SAVE_AT_LEISURE_S)
        finally:
            self._inference.stop()
            self._aligning.stop()
            self._running.stop()
            self._asking.stop()
            # On the mind's thread, which may be in the middle of a step.
            self._logbook.end_after(self._thinking.submit(self._write_up))
            self._thinking.shutdown(wait=False)

    async def _work(self) -> float:
        now_s = 0.0
        while sensed := await self._in_touch(self._body.observe(), now_s):
            stood_s, now_s = now_s, sensed.time_s
            done = await self._in_touch(self._collect(now_s), stood_s)
            decision = await self._think(self._step, sensed, self._transport.drain(), done)
            for packet in decision.packets:
                self._transport.send(packet)
            self._hand_out(decision, now_s)
            if not self._body.clock_waits:
                decision = await self._listen_again(decision)
            await self._body.act(decision)
            self._narrator.tell(decision.status, self._mind.knowledge, now_s)
            self._has_stepped = True
        return now_s

    def _hand_out(self, decision: Decision, now_s: float) -> None:
        self._inference.start(decision.jobs, now_s)
        self._aligning.start(decision.comparisons, now_s)
        self._running.start(decision.runs, now_s)
        self._asking.start(decision.questions, now_s)

    async def _collect(self, now_s: float) -> Done:
        return Done(
            await self._inference.results(now_s),
            await self._aligning.results(now_s),
            await self._running.results(now_s),
            await self._asking.results(now_s),
        )

    async def _in_touch(self, work: Coroutine[None, None, _Result], now_s: float) -> _Result:
        """A simulator's clock may stand still for seconds, but operators must still be answered."""
        if not self._body.clock_waits or not self._has_stepped:
            return await work
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=_KEEP_IN_TOUCH_S))[0]:
                for packet in await self._think(self._stand_by, self._transport.drain(), now_s):
                    self._transport.send(packet)
            return task.result()
        finally:
            task.cancel()

    async def _listen_again(self, decision: Decision) -> Decision:
        """A stop may have come while the mind was thinking, however long that took."""
        heard_s, heard = time.monotonic(), self._transport.drain()
        if heard or StopFile.all_in(self._state):
            decision = await self._think(self._heed, heard, decision)
        return replace(decision, deaf_s=time.monotonic() - heard_s)

    async def _settle(self, stopped_s: float) -> None:
        """Go on exchanging records until the neighbours hold the same ones."""
        clock, mission = asyncio.get_running_loop().time, self._mind.knowledge.mission.name
        settling, began_s = Settling(self._mind.radio.replica, mission, stopped_s), clock()
        while True:
            since_s = clock() - began_s
            packets = await self._think(self._sync, self._transport.drain(), stopped_s + since_s)
            for packet in packets:
                self._transport.send(packet)
            if settling.is_over(packets, since_s):
                break
            await asyncio.sleep(_SETTLE_POLL_S)
        if settling.absent:
            _log.info("Leaving without having synced with %s.", ", ".join(settling.absent))

    async def _think(
        self, work: Callable[[*_Arguments], _Result], *arguments: *_Arguments
    ) -> _Result:
        return await asyncio.wrap_future(self._thinking.submit(work, *arguments))

    def _step(self, sensed: Observation | Report, heard: list[bytes], done: Done) -> Decision:
        self._take_stop_files()
        began_s = time.thread_time()
        if isinstance(sensed, Observation):
            decision = self._mind.step(sensed, heard, done, None)
        elif sensed.observation:
            decision = self._mind.step(sensed.observation, heard, done, sensed.feedback)
        else:
            decision = self._mind.wait(sensed.time_s, heard, done, sensed.feedback)
        if self._body.clock_waits:
            decision = replace(decision, vitals=self._mind.vitals(time.thread_time() - began_s))
        if next(self._steps) % _RELEASE_EVERY_STEPS == 0:
            release_free_memory()
        self._save()
        return decision

    def _heed(self, heard: list[bytes], decision: Decision) -> Decision:
        self._take_stop_files()
        decision = self._mind.heed(heard, decision)
        self._save()
        return decision

    def _stand_by(self, heard: list[bytes], now_s: float) -> list[Packet]:
        self._mind.radio.listen(heard, now_s)
        self._save()
        return self._mind.radio.say_again(now_s)

    def _take_stop_files(self) -> None:
        for file in StopFile.all_in(self._state):
            self._mind.take(Stop(id=file.id, robots=file.robots))
            self._save()
            file.remove()

    def _save(self) -> None:
        """A goal or an order is on disk before the team hears that this robot has it."""
        if any(map(self._must_not_be_lost, self._note())):
            self._logbook.flush(_SAVE_GOAL_S)

    def _note(self) -> list[Record]:
        return self._logbook.note(self._mind.radio.malformed, self._mind.knowledge.mission.name)

    def _sync(self, heard: list[bytes], now_s: float) -> list[Packet]:
        packets = self._mind.settle(heard, now_s)
        self._note()
        return packets

    def _write_up(self) -> None:
        try:
            self._mind.radio.write_changes(*Stream)
        finally:  # a mind that has failed may fail again
            self._note()

    def _must_not_be_lost(self, record: Record) -> bool:
        name = record.key.split("/", 2)[-1]  # a teammate's key may be malformed
        is_own = record.incarnation == self._mind.radio.replica.incarnation
        return name.startswith(ORDERS) or (is_own and name.startswith("goal/"))
