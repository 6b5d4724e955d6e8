"""Starting a robot: its records, its team, its models and its body, and then the shell."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, closing
from functools import partial
from pathlib import Path

from covey.agent.body import Body
from covey.agent.config import ArenaTask, Hardware, Perception, RobotConfig
from covey.agent.heap import settle_heap
from covey.agent.inference import Background, aside, give_way
from covey.agent.logbook import Logbook
from covey.agent.mind import Mind
from covey.agent.shell import Shell
from covey.agent.thinker import Thinker
from covey.agent.warm_up import warm_up
from covey.comms.replica import Replica
from covey.comms.transport import Transport
from covey.coordination.notes import PlanNote
from covey.core.goals import Goal
from covey.core.sensors import Rig
from covey.core.vlm import Answer, Question
from covey.perception.jobs import Job, Result

_log = logging.getLogger(__name__)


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
        await aside(logbook.open)
        async with team_connection as transport:
            if config.arena:
                mind_for = await aside(_load_arena, config, config.arena, replica)
                async with body_connection as body:
                    learned = mind_for(body.rig, body.period_s)
                    idle = Background(_no_job, body.clock_waits)
                    await Shell(learned, body, transport, idle, _no_question, logbook, state).run()
                return
            # A linked body's run begins as it connects. A real one may need no models.
            is_real = isinstance(config.body, Hardware)
            run_job = None if is_real else await aside(_load_models, config.perception)
            ask = await aside(_load_vlm, config, state)
            async with body_connection as body:
                if is_real:
                    run_job = await aside(_models_for, body.rig, config.perception)
                    _log.info("Warming up. On a first run this compiles for a minute or two.")
                    await aside(warm_up, config, body.rig)
                jobs = Background(run_job, body.clock_waits) if run_job else body.smart_camera()
                settle_heap()
                mind = await aside(Mind, config, goals, replica, body.rig, body.period_s)
                await Shell(mind, body, transport, jobs, ask, logbook, state).run()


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
