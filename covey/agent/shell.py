"""The asyncio shell, which connects the mind to a body, a transport and the models."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from covey.agent.aligner import Comparison, Match
from covey.agent.body import Body
from covey.agent.config import ArenaTask, Hardware, Perception, RobotConfig
from covey.agent.decision import Decision, Status
from covey.agent.duty import advice_on
from covey.agent.feedback import Report
from covey.agent.inference import Background, Inference, give_way
from covey.agent.knowledge import ORDERS
from covey.agent.logbook import Logbook
from covey.agent.mind import Mind
from covey.agent.settling import Settling
from covey.agent.stop_file import StopFile
from covey.agent.thinker import Thinker
from covey.agent.warm_up import warm_up
from covey.comms.records import Packet, Record, Stream
from covey.comms.replica import Replica
from covey.comms.transport import Transport
from covey.coordination.intents import Stage
from covey.coordination.notes import PlanNote, Stop
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.core.sensors import Observation, Rig
from covey.core.vlm import Answer, Question, Tally
from covey.language.programs.runs import Ran, Run
from covey.perception.jobs import Job, Result

_log = logging.getLogger(__name__)

_SETTLE_POLL_S = 0.05
_KEEP_IN_TOUCH_S = 1.0
_SAVE_GOAL_S = 0.5  # or an order
_SAVE_AT_LEISURE_S = 30.0

_Arguments = TypeVarTuple("_Arguments")
_Result = TypeVar("_Result")


async def run_agent(
    config: RobotConfig,
    goals: Sequence[Goal | PlanNote],
    replica: Replica,
    team_connection: AbstractAsyncContextManager[Transport],
    body_connection: AbstractAsyncContextManager[Body],
    state: Path,
) -> None:
    """Run one robot until its body ends the run. It starts from the records in `state`."""
    with closing(Logbook(state, config.team, replica)) as logbook:
        await _aside(logbook.open)
        async with team_connection as transport:
            if config.arena:
                mind_for = await _aside(_load_arena, config, config.arena, replica)
                async with body_connection as body:
                    learned = mind_for(body.rig, body.period_s)
                    idle = Background(_no_job, body.clock_waits)
                    await Shell(learned, body, transport, idle, _no_question, logbook, state).run()
                return
            # A linked body's run begins as it connects. A real one may need no models.
            is_real = isinstance(config.body, Hardware)
            run_job = None if is_real else await _aside(_load_models, config.perception)
            ask = await _aside(_load_vlm, config, state)
            async with body_connection as body:
                if is_real:
                    run_job = await _aside(_models_for, body.rig, config.perception)
                    _log.info("Warming up. On a first run this compiles for a minute or two.")
                    await _aside(warm_up, config, body.rig)
                jobs = Background(run_job, body.clock_waits) if run_job else body.smart_camera()
                mind = await _aside(Mind, config, goals, replica, body.rig, body.period_s)
                await Shell(mind, body, transport, jobs, ask, logbook, state).run()


async def _aside(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """Like asyncio.to_thread, except that Ctrl-C does not wait for it."""
    thread = ThreadPoolExecutor(1, "starting")
    done = thread.submit(work, *arguments)
    thread.shutdown(wait=False)
    return await asyncio.wrap_future(done)


def _load_arena(
    config: RobotConfig, task: ArenaTask, replica: Replica
) -> Callable[[Rig, float], Thinker]:
    from covey.agent.arena.mind import ArenaMind  # here, so that only its users load its libraries
    from covey.agent.arena.skill import load_skill

    return partial(ArenaMind, config, load_skill(task), replica)


def _models_for(rig: Rig, perception: Perception) -> Callable[[Job], Result] | None:
    if not rig.eyes:
        return _no_job
    give_way()  # the models start their own threads as they load
    return _load_models(perception)


def _no_job(job: Job) -> Result:
    raise AssertionError(f"A robot with no camera has no use for {job}.")


def _load_models(perception: Perception) -> Callable[[Job], Result] | None:
    if perception.device == "body":
        return None
    from covey.perception.worker import Worker  # here, so that only its users load its libraries

    threads, device = perception.threads, perception.device
    return Worker(threads, device, perception.detector, perception.calibration).run


def _load_vlm(config: RobotConfig, state: Path) -> Callable[[Question], Answer]:
    if config.vlm is None:
        return _no_question
    from covey.models.vlm import Answerer  # here, so that only its users load its libraries

    if isinstance(config.body, Hardware):
        give_way()
    return Answerer(config.vlm, state / "vlm").answer


def _no_question(question: Question) -> Answer:
    raise AssertionError(f"A robot with no VLM has nobody to ask {question}.")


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
        self._status: Status | None = None
        self._stage: Stage | None = None  # of its errand
        self._tally = Tally()  # of its questions to the VLM
        self._placed: dict[str, Pose | None] = {}  # by frame, as last logged

    async def run(self) -> None:
        try:
            now_s = await self._work()
            self._inference.stop()
            await self._settle(now_s)
            await _aside(self._logbook.flush, _SAVE_AT_LEISURE_S)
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
            results = await self._in_touch(self._inference.results(now_s), stood_s)
            matches = await self._in_touch(self._aligning.results(now_s), stood_s)
            rans = await self._in_touch(self._running.results(now_s), stood_s)
            answers = await self._in_touch(self._asking.results(now_s), stood_s)
            news = self._transport.drain(), results, matches, rans, answers
            decision = await self._think(self._step, sensed, *news)
            for packet in decision.packets:
                self._transport.send(packet)
            self._inference.start(decision.jobs, now_s)
            self._aligning.start(decision.comparisons, now_s)
            self._running.start(decision.runs, now_s)
            self._asking.start(decision.questions, now_s)
            if not self._body.clock_waits:
                decision = await self._listen_again(decision)
            await self._body.act(decision)
            self._log_vlm(decision.status.vlm or self._tally, now_s)
            self._log_change(replace(decision.status, vlm=None), now_s)
            self._log_frames(now_s)
        return now_s

    async def _in_touch(self, work: Coroutine[None, None, _Result], now_s: float) -> _Result:
        """A simulator's clock may stand still for seconds, but operators must still be answered."""
        if not self._body.clock_waits or self._status is None:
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

    def _step(
        self,
        sensed: Observation | Report,
        heard: list[bytes],
        results: list[Result],
        matches: list[Match],
        rans: list[Ran[Any]],
        answers: list[Answer],
    ) -> Decision:
        self._take_stop_files()
        mind, news = self._mind, (heard, results, matches)
        if isinstance(sensed, Observation):
            decision = mind.step(sensed, *news, None, rans, answers)
        elif sensed.observation:
            decision = mind.step(sensed.observation, *news, sensed.feedback, rans, answers)
        else:
            decision = mind.wait(sensed.time_s, *news, sensed.feedback, rans, answers)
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

    def _log_change(self, status: Status, now_s: float) -> None:
        stage = status.errand.stage if status.errand else None
        if status.errand and stage != self._stage:
            _log.info("%.1f s: sent by an operator: %s", now_s, status.errand)
        status, self._stage = replace(status, errand=None), stage  # the distance keeps changing
        if status != self._status:
            goals = ", ".join(f"{goal_id} {state}" for goal_id, state in status.goals.items())
            doing = f"{status.state} {status.goal_in_hand or ''}".strip()
            doing = f"returning ({status.returning})" if status.returning else doing
            doing = f"paused ({status.paused})" if status.paused else doing
            fields = {"event": "status", "status": asdict(status), "time_s": now_s}
            _log.info("%.1f s: %s; goals: %s", now_s, doing, goals or "none", extra=fields)
        if status.paused != (self._status and self._status.paused):
            _log_pause(status.paused)
        self._status = status

    def _log_vlm(self, tally: Tally, now_s: float) -> None:
        if tally.trouble and not self._tally.trouble:
            _log.warning("%s", tally.warning)
        if (tally.decisions, tally.trouble) != (self._tally.decisions, self._tally.trouble):
            fields = {"event": "vlm", "vlm": asdict(tally)}
            _log.info("%.1f s: VLM: %s", now_s, tally.summary, extra=fields)
        self._tally = tally

    def _log_frames(self, now_s: float) -> None:
        known, before = self._mind.knowledge, self._placed
        self._placed = {frame: known.placements.get(frame) for frame in known.other_frames}
        for frame, pose in sorted(self._placed.items() - before.items()):
            if pose:
                _log.info("%.1f s: the frame %s is aligned, at %.2f,%.2f,%.3f", now_s, frame, *pose)
            else:
                _log.info("%.1f s: the frame %s is not aligned, so its map is unused", now_s, frame)


def _log_pause(cause: str | None) -> None:
    if cause:
        _log.info(
            "Paused: %s. %s", cause, advice_on(cause), extra={"event": "stop", "cause": cause}
        )
    else:
        _log.info("Back at work.", extra={"event": "resume"})
