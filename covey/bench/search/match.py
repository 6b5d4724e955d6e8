"""One team's run of one episode, and the referee's account of it.

A run is made of legs, each scored as an episode of its own from where the robots then stand. Goals
that are given together make one leg, and goals in sequence make a leg each.
"""

import math
import time
from dataclasses import asdict, dataclass, replace
from statistics import mean

from covey.agent.knowledge import Address
from covey.agent.mind import Mind
from covey.bench.provenance import code_version, hardware
from covey.bench.search.causes import cause_of_miss
from covey.bench.search.contenders import Contender
from covey.bench.search.results import (
    AlignmentResult,
    ClaimResult,
    GoalResult,
    RobotResult,
    RunResult,
    WaypointResult,
)
from covey.bench.search.sources import Staged
from covey.bench.search.waypoints import Waypoints
from covey.bench.search.witness import Witness, redundant_coverage, spacing_of
from covey.comms.records import Stream
from covey.coordination.notes import Claim
from covey.core.geometry import Box, Pose
from covey.deploy.run_folder import rounded
from covey.sim.debrief import Debrief
from covey.sim.descriptions import neighbour_named
from covey.sim.ending import OUT_OF_TIME, Ending
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.launch import FRAME
from covey.sim.lockstep import Lockstep
from covey.sim.naming import objects_meant
from covey.sim.perceptions import MODELLED, lens_for, workers_for
from covey.sim.referee import Referee, Verdict, is_on_target
from covey.sim.world import Robot, World
from covey.team.archive import Archive, ruling_records

_UNSHOWN = "view/"  # keyframes, which are large and serve only to choose where to search


@dataclass(frozen=True)
class _Leg:
    ended: str
    verdict: Verdict  # on the goals that are present
    goals: list[GoalResult]


class Match:
    def __init__(
        self, staged: Staged, referee: Referee, contender: Contender, perception: str
    ) -> None:
        if perception == MODELLED:
            contender = contender.with_smart_cameras()
        episode, config = staged.episode, contender.config
        self._staged, self._referee = staged, referee
        self._contender, self._perception = contender, perception
        self._episode = replace(episode, starts=episode.starts[: contender.robots])
        self._robots = [
            Robot(f"r{number}", config.chassis, config.camera, start)
            for number, start in enumerate(self._episode.starts)
        ]
        lens = lens_for(perception)
        self._world = World(staged.scene, staged.renderer, self._robots, staged.seed, lens)
        if contender.has_unknown_starts:
            for robot in self._robots:
                robot.odometry.reset()
        configs = [contender.config_of(robot.name) for robot in self._robots]
        workers = workers_for(perception, self._world, self._episode, staged.seed)
        self._team = Lockstep(
            self._world, configs, workers, (), staged.seed, contender.faults, contender.strategies()
        )
        self._witness = Witness(self._world)
        self._waypoints = Waypoints()
        self._claimed_tick: dict[str, int] = {}

    def play(self, episode_name: str, build_cpu_s: float) -> RunResult:
        began_s, episode, world = time.process_time(), self._episode, self._world
        batches = [(goal,) for goal in episode.goals] if episode.in_sequence else [episode.goals]
        legs = [self._play_leg(goals, is_last=goals is batches[-1]) for goals in batches]
        verdicts = [leg.verdict for leg in legs]
        return RunResult(
            episode=episode_name,
            strategy=self._contender.label,
            perception=self._perception,
            scene=world.scene.plan.name,
            seed=self._staged.seed,
            spacing=spacing_of(world.scene, episode.starts),
            ended=legs[-1].ended,
            ticks=world.ticks,
            sr=mean(verdict.sr for verdict in verdicts),
            spl=mean(verdict.spl for verdict in verdicts),
            d_star_m=sum(verdict.d_star_m for verdict in verdicts),
            redundant_coverage=redundant_coverage(world),
            objects_listed=len(self._debrief(Stream.OBJECTS).knowledge.perceiver.objects()),
            objects_seen=self._witness.objects_seen,
            goals=tuple(goal for leg in legs for goal in leg.goals),
            robots=tuple(self._robot_result(robot) for robot in self._robots),
            faults=tuple(self._team.meters.aftermaths),
            vlm=self._team.meters.vlm,
            hardware=hardware(),
            code=code_version(),
            build_cpu_s=build_cpu_s,
            play_cpu_s=time.process_time() - began_s,
        )

    def archive(self) -> Archive:
        """What it takes to watch the run. Call it after `play`."""
        for mind in self._survivors():
            mind.radio.write_changes(*Stream)
        held = {r for mind in self._team.minds.values() for r in mind.radio.replica.records()}
        team = self._contender.config.team
        rulings = self._debrief().knowledge.board.frames.rulings.values()
        shown = [record for record in held if not Address.of(record.key).name.startswith(_UNSHOWN)]
        return Archive(team, shown + ruling_records(team, rulings), FRAME)

    def _play_leg(self, goals: tuple[EpisodeGoal, ...], is_last: bool) -> _Leg:
        starts = tuple(robot.pose for robot in self._robots)
        before_m = [robot.path_m for robot in self._robots]
        team = self._team
        team.assign([each.goal for each in goals])
        ending, ended = Ending(self._staged.max_ticks), None
        while not ended:
            team.tick()
            self._witness.after_tick(team.stepped)
            self._note_new_claims(goals)
            self._waypoints.note_tasks({name: team.minds[name] for name in team.stepped})
            awaits_faults = team.meters.is_unsettled or (is_last and team.schedule.is_to_come)
            ended = ending.after_tick((s.state for s in team.statuses.values()), awaits_faults)

        debrief = self._debrief()
        claims = {each.goal.id: claim for each in goals if (claim := debrief.claim(each.goal.id))}
        verdict = self._referee.judge(
            Episode(starts, tuple(each for each in goals if each.targets or each.place)),
            {goal_id: claim.made_at for goal_id, claim in claims.items()},
            [robot.path_m - m for robot, m in zip(self._robots, before_m, strict=True)],
        )
        results = [self._goal_result(g, claims.get(g.goal.id), verdict, ended) for g in goals]
        return _Leg(ended, verdict, results)

    def _note_new_claims(self, goals: tuple[EpisodeGoal, ...]) -> None:
        for mind in self._team.minds.values():
            for each in goals:
                for claim in mind.knowledge.board.undisputed(each.goal.id):
                    self._claimed_tick.setdefault(claim.id, self._world.ticks - 1)
                    self._waypoints.note_claim(claim)

    def _survivors(self) -> list[Mind]:
        return [self._team.minds[name] for name in self._team.schedule.living]

    def _debrief(self, *streams: Stream) -> Debrief:
        """What the survivors' records say together, as at the end of `covey sim`."""
        radios = [mind.radio for mind in self._survivors()]
        for radio in radios:
            radio.write_changes(Stream.BOARD, *streams)
        held = (record for radio in radios for record in radio.replica.records())
        return Debrief({r for r in held if r.stream in (Stream.BOARD, *streams)}, self._world)

    def _goal_result(
        self, wanted: EpisodeGoal, claim: Claim | None, verdict: Verdict, ended: str
    ) -> GoalResult:
        goal, objects = wanted.goal, self._world.scene.objects
        subject = wanted.pictured or next(iter(wanted.targets), None)
        category = goal.text if goal.kind == "category" else subject.category if subject else None
        found = verdict.found.get(goal.id, False)
        claimed = self._claim_result(claim, wanted) if claim else None
        seen_tick = self._witness.seen_tick(wanted.targets)
        probability = self._target_probability(wanted)
        cause = cause_of_miss(claimed, seen_tick is not None, probability, ended == OUT_OF_TIME)
        return GoalResult(
            id=goal.id,
            kind=goal.kind,
            text=goal.text,
            category=category,
            by_neighbour=neighbour_named(goal.text) is not None,
            present=bool(wanted.targets or wanted.place),
            distractors=len(set(objects_meant(category or "", objects)) - set(wanted.targets)),
            found=found,
            cause=cause if wanted.targets and not found else None,
            seen_tick=seen_tick,
            target_probability=probability,
            spl=verdict.spl if self._episode.in_sequence else None,
            claim=claimed,
            waypoint=self._waypoint_result(claim, wanted),
        )

    def _target_probability(self, wanted: EpisodeGoal) -> float:
        return max(
            (
                candidate.probability
                for mind in self._survivors()
                for candidate in mind.knowledge.perceiver.candidates(wanted.goal)
                if is_on_target(candidate.box, wanted.targets, self._world.scene.objects)
            ),
            default=0.0,
        )

    def _claim_result(self, claim: Claim, wanted: EpisodeGoal) -> ClaimResult:
        return ClaimResult(
            robot=claim.robot,
            pose=claim.made_at,
            box=claim.box,
            probability=claim.probability,
            tick=self._claimed_tick.get(claim.id, self._world.ticks),
            on_target=is_on_target(claim.box, wanted.targets, self._world.scene.objects),
            nearest_object=self._nearest_object(claim.box),
            to_viewpoint_m=self._to_viewpoint_m(claim.made_at, wanted),
        )

    def _waypoint_result(self, claim: Claim | None, wanted: EpisodeGoal) -> WaypointResult | None:
        waypoint = self._waypoints.last(wanted.goal.id, claim)
        if waypoint is None or self._contender.has_unknown_starts:
            return None
        stand, box = waypoint
        objects = self._world.scene.objects
        return WaypointResult(
            stand=stand,
            on_target=is_on_target(box, wanted.targets, objects) if box else bool(wanted.place),
            to_viewpoint_m=self._to_viewpoint_m(Pose(*stand, 0.0), wanted),
        )

    def _to_viewpoint_m(self, pose: Pose, wanted: EpisodeGoal) -> float | None:
        path_m = self._referee.path_to_view_m(pose, wanted)
        return path_m if math.isfinite(path_m) else None

    def _nearest_object(self, box: Box) -> str | None:
        thing = min(
            self._world.scene.objects,
            key=lambda o: math.dist(o.box.low, box.low) + math.dist(o.box.high, box.high),
            default=None,
        )
        return f"{thing.look} {thing.category}".strip() if thing else None

    def _robot_result(self, robot: Robot) -> RobotResult:
        alive = robot.name not in self._team.schedule.dead
        is_aligning = alive and self._contender.has_unknown_starts
        return RobotResult(
            id=robot.name,
            path_m=robot.path_m,
            collisions=robot.collisions,
            teammate_collisions=robot.teammate_collisions,
            **asdict(self._team.meters.traffic[robot.name]),
            alive=alive,
            alignments=self._alignments(robot.name) if is_aligning else None,
            trajectory=tuple(Pose(*rounded(pose)) for pose in robot.trajectory),
        )

    def _alignments(self, name: str) -> tuple[AlignmentResult, ...]:
        debrief = Debrief(self._team.minds[name].radio.replica.records(), self._world)
        return tuple(AlignmentResult(**each._asdict()) for each in debrief.alignment_errors(name))
