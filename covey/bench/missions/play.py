"""One mission, played by real minds in lockstep and judged by the referee."""

import time
from functools import cache

import numpy as np

from covey.bench.missions.drawing import DrawnMission, shape_of
from covey.bench.missions.results import Arrival, Cause, MissionResult
from covey.bench.provenance import code_version, hardware
from covey.bench.search.contenders import read_contenders
from covey.coordination.notes import Claim, PlanNote
from covey.coordination.plans import PlanRun, PlanStatus
from covey.language.automata.plan import UNDONE, Plan, Step, Table, leaves
from covey.language.automata.sentences import parse_plan
from covey.sim.cues import Happening
from covey.sim.ending import OUT_OF_TIME, Ending, state_of
from covey.sim.faults import read_faults
from covey.sim.lockstep import Lockstep
from covey.sim.moving import as_it_stands, where_now
from covey.sim.perceptions import lens_for, workers_for
from covey.sim.plan_referee import PlanReferee, PlanVerdict, Visit
from covey.sim.referee import Referee, is_on_target
from covey.sim.render import Renderer
from covey.sim.scene import Scene
from covey.sim.world import Robot, World

STRATEGY = "covey"

_BELL = "bell"
_RINGS_AFTER_S = 20.0  # of being awaited
_MOVED_AFTER_S = 3.0


def play(name: str, mission: DrawnMission, perception: str) -> MissionResult:
    began_s = time.process_time()
    result = MissionResult(
        episode=name,
        seed=mission.staged.seed,
        robots=len(mission.staged.episode.starts),
        sentence=mission.sentence,
        steps=mission.steps,
        fault=mission.fault,
        cause="misunderstood",
        hardware=hardware(),
        code=code_version(),
    )
    plan = parse_plan(mission.sentence)
    if not isinstance(plan, Plan) or isinstance(plan.body, Table):
        return result
    if shape_of(plan.body) != mission.shape:
        return result
    steps = [each.name for each in leaves(plan.body) if isinstance(each, Step) and each.query]
    outcome = _Match(mission, plan, steps, perception).play()
    return result.model_copy(update=outcome | {"cpu_s": time.process_time() - began_s})


class _Match:
    """The bell is rung at the first robot that lives, so in a partition only its side hears it."""

    def __init__(
        self, mission: DrawnMission, plan: Plan, steps: list[str], perception: str
    ) -> None:
        staged, config = mission.staged, read_contenders(STRATEGY)[0].config
        robots = [
            Robot(f"r{number}", config.chassis, config.camera, start)
            for number, start in enumerate(staged.episode.starts)
        ]
        world = World(staged.scene, staged.renderer, robots, staged.seed, lens_for(perception))
        self._world, self._mission = world, mission
        self._wanted = dict(zip(steps, staged.episode.goals, strict=True))
        self._team = Lockstep(
            world,
            [config.model_copy(update={"name": robot.name}) for robot in robots],
            workers_for(perception, world, staged.episode, staged.seed),
            [PlanNote.of("m0", mission.sentence, plan)],
            staged.seed,
            read_faults([mission.fault], len(robots)),
        )
        self._referee_of = cache(lambda scene: Referee(scene, Renderer(scene)))
        self._rung: list[Happening] = []
        self._awaited_since_s: float | None = None
        self._is_to_move = mission.moves_first

    def play(self) -> dict[str, object]:
        team, world = self._team, self._world
        ending, ended, has_bitten = Ending(self._mission.staged.max_ticks), None, False
        while not ended:
            was_open, struck = not self._run().is_over, len(team.schedule.blows)
            team.tick()
            has_bitten |= was_open and len(team.schedule.blows) > struck
            self._tend()
            is_unsettled = team.meters.is_unsettled or self._awaited_since_s is not None
            ended = ending.after_tick(map(state_of, team.statuses.values()), is_unsettled)

        living, run = team.schedule.living, self._run()
        homes = {name: world.robots[name].trajectory[0].xy for name in living}
        referee = PlanReferee(world, homes, self._rung, self._is_right)
        accounts = [next(iter(team.minds[name].knowledge.board.plans), None) for name in living]
        verdict = referee.judge(team.minds[living[0]].knowledge.board, run, accounts)
        arrivals = tuple(map(self._arrival, verdict.visits))
        return {
            "has_bitten": has_bitten,
            "was_moved": len(self._world.scenes) > 1,
            "is_complete": verdict.is_complete,
            "is_in_order": verdict.is_in_order,
            "is_right": bool(verdict.is_right),
            "is_agreed": verdict.is_agreed,
            "cause": None if verdict.is_success else self._cause(verdict, arrivals, ended),
            "events": tuple(record.event for record in run.history),
            "open_steps": run.active,
            "arrivals": arrivals,
            "ticks": world.ticks,
            "collisions": sum(robot.collisions for robot in world.robots.values()),
        }

    def _run(self) -> PlanRun:
        return self._team.minds[self._team.schedule.living[0]].knowledge.board.plans[0]

    def _tend(self) -> None:
        """Do what the people in the house do: carry a thing off, and ring the bell."""
        run, now_s = self._run(), self._world.time_s
        if _BELL not in run.awaited:
            self._awaited_since_s = None
            return
        self._awaited_since_s = self._awaited_since_s or now_s
        waited_s = now_s - self._awaited_since_s
        board = self._team.minds[self._team.schedule.living[0]].knowledge.board
        if self._is_to_move and waited_s >= _MOVED_AFTER_S:
            self._is_to_move = False
            self._move_what_is_at(*board.steps_done(run).values())
        if waited_s >= _RINGS_AFTER_S and (note := run.event(_BELL)):
            board.post(note)
            self._rung.append(Happening(now_s, _BELL))

    def _move_what_is_at(self, *claims: Claim) -> None:
        """Only from before the eyes of a robot that lives: no other could be expected to know."""
        world, wanted = self._world, next(iter(self._wanted.values()))
        for claim in (each for each in claims if each.robot in self._team.schedule.living):
            found = [t for t in wanted.targets if is_on_target(claim.box, [t], world.scene.objects)]
            rng = np.random.default_rng([self._mission.staged.seed, *b"move"])
            world.move(found[:1], rng)

    def _is_right(self, step: str, claim: Claim, scene: Scene) -> bool:
        wanted = as_it_stands(self._wanted[step], scene)
        is_in_view = self._referee_of(scene).is_found(wanted, claim.made_at)
        return is_in_view and is_on_target(claim.box, wanted.targets, scene.objects)

    def _arrival(self, visit: Visit) -> Arrival:
        scene = self._world.scene_at(visit.time_s)
        targets = where_now(self._wanted[visit.step].targets, scene)
        return Arrival(
            time_s=visit.time_s,
            step=visit.step,
            robot=visit.claim.robot,
            probability=visit.claim.probability,
            is_right=bool(visit.is_right),
            is_on_target=is_on_target(visit.claim.box, targets, scene.objects),
            stands=visit.stands,
        )

    def _cause(self, verdict: PlanVerdict, arrivals: tuple[Arrival, ...], ended: str) -> Cause:
        said = {status.plans.get("m0") for status in self._team.statuses.values()}
        if not verdict.is_complete and PlanStatus.BLOCKED in said:
            return "a thing was not found"
        if not verdict.is_complete and ended != "finished":
            return "out of time" if ended == OUT_OF_TIME else "stuck"
        if not verdict.is_agreed:
            return "survivors disagree"
        if not verdict.is_in_order:
            is_missed = any(each.event.startswith(UNDONE) for each in self._run().history)
            is_unnoticed = len(self._world.scenes) > 1 and not is_missed
            return "a moved thing was not missed" if is_unnoticed else "out of order"
        is_on_targets = all(each.is_on_target for each in arrivals if each.stands)
        return "a poor viewpoint" if is_on_targets else "a wrong object"
