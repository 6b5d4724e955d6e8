"""One episode: the team explores with no goal, and is then given goals one at a time."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

import numpy as np

from covey.bench.later.results import Change, EpisodeResult, Trip, Verdict
from covey.bench.provenance import code_version, hardware
from covey.bench.search.contenders import read_contenders
from covey.bench.search.sources import Staged
from covey.bench.search.witness import Witness
from covey.coordination.notes import Claim
from covey.sim.descriptions import neighbour_named
from covey.sim.ending import OUT_OF_TIME, Ending
from covey.sim.episodes import EpisodeGoal
from covey.sim.lockstep import Lockstep
from covey.sim.moving import as_it_stands
from covey.sim.perceptions import lens_for, workers_for
from covey.sim.referee import Referee, is_on_target
from covey.sim.world import Robot, World

STRATEGY = "covey"
CHANGES: tuple[Change, ...] = get_args(Change)

_LEAST_TICKS = 12  # a resting robot looks only now and then


class _Moment(NamedTuple):
    time_s: float
    driven_m: dict[str, float]  # by robot


class Shift:
    """Goals stay on the board, as an operator would leave them."""

    def __init__(self, staged: Staged, perception: str) -> None:
        self._staged = staged
        (contender,) = read_contenders(STRATEGY)
        config = contender.config
        robots = [
            Robot(f"r{number}", config.chassis, config.camera, start)
            for number, start in enumerate(staged.episode.starts)
        ]
        world = World(staged.scene, staged.renderer, robots, staged.seed, lens_for(perception))
        configs = [config.model_copy(update={"name": robot.name}) for robot in robots]
        workers = workers_for(perception, world, staged.episode, staged.seed)
        self._world = world
        self._team = Lockstep(world, configs, workers, seed=staged.seed)
        self._witness = Witness(world)
        self._referee = Referee(world.scene, world.renderer)

    def play(self, name: str, change: Change | None) -> EpisodeResult:
        """`change` befalls the last goal's thing that the team lists, and that can be missed."""
        self._until_rest()
        explored_m, goals = sum(self._now().driven_m.values()), self._staged.episode.goals
        # Decided before any goal, so that a search for one cannot make another count as seen.
        seen = [each for each in goals if self._witness.seen_tick(each.targets) is not None]
        changed = next(filter(self._is_listed, filter(_can_change, reversed(seen))), None)
        trips = [self._trip(each) for each in seen if not change or each is not changed]
        if change and changed:
            trips += self._changed(changed, change)
        return EpisodeResult(
            episode=name,
            scene=self._world.scene.plan.name,
            seed=self._staged.seed,
            robots=len(self._world.robots),
            explored_m=explored_m,
            unseen=len(goals) - len(seen),
            trips=tuple(trips),
            collisions=sum(robot.collisions for robot in self._world.robots.values()),
            hardware=hardware(),
            code=code_version(),
        )

    def _changed(self, wanted: EpisodeGoal, change: Change) -> list[Trip]:
        world, trips = self._world, []
        if change == "moved after the claim":
            trips.append(self._trip(wanted))
            if trips[0].verdict != "right":
                return trips
        rng = np.random.default_rng([self._staged.seed, *b"move"])
        if change == "taken away":
            world.remove(wanted.targets)
        elif not world.move(wanted.targets, rng):
            return trips
        self._referee = Referee(world.scene, world.renderer)
        trip = self._trip(as_it_stands(wanted, world.scene))
        return [*trips, trip.model_copy(update={"change": change, "listed": True})]

    def _trip(self, wanted: EpisodeGoal) -> Trip:
        began, listed, to_view_m = self._now(), self._is_listed(wanted), self._to_view_m(wanted)
        right: list[tuple[_Moment, Claim]] = []
        wrong: list[Claim] = []
        judged = {claim.id for claim in self._claims(wanted)}

        def watch(before: _Moment) -> None:
            for claim in self._claims(wanted):
                if claim.id not in judged and self._is_right(claim, wanted):
                    right.append((before, claim))
                elif claim.id not in judged:
                    wrong.append(claim)
                judged.add(claim.id)

        self._team.minds["r0"].knowledge.board.post_goal(wanted.goal)
        verdict = self._verdict(wanted, self._until_rest(watch))
        ended, claim = right[0] if right and verdict == "right" else (self._now(), None)
        driven_m = {name: ended.driven_m[name] - m for name, m in began.driven_m.items()}
        has_way = math.isfinite(to_view_m)
        return Trip(
            kind=wanted.goal.kind,
            text=wanted.goal.text,
            listed=listed,
            verdict=verdict,
            wrong_claims=len(wrong),
            shortest_m=max(to_view_m - wanted.success_m, 0.0) if has_way else None,
            to_view_m=to_view_m if has_way else None,
            team_m=sum(driven_m.values()),
            claimer_m=driven_m[claim.robot] if claim else None,
            took_s=ended.time_s - began.time_s,
            until_rest_m=sum(self._now().driven_m.values()) - sum(began.driven_m.values()),
        )

    def _until_rest(self, watch: Callable[[_Moment], None] = lambda before: None) -> str:
        """Why the team stopped. After each tick, `watch` is told how things stood before it."""
        team, ending, ended = self._team, Ending(self._staged.max_ticks), None
        earliest = self._world.ticks + _LEAST_TICKS
        while not ended or self._world.ticks < earliest:
            before = self._now()
            team.tick()
            self._witness.after_tick(team.stepped)
            watch(before)
            ended = ending.after_tick(status.state for status in team.statuses.values())
        return ended

    def _now(self) -> _Moment:
        robots = self._world.robots
        return _Moment(self._world.time_s, {name: robot.path_m for name, robot in robots.items()})

    def _claims(self, wanted: EpisodeGoal) -> Sequence[Claim]:
        boards = (mind.knowledge.board for mind in self._team.minds.values())
        return [claim for board in boards if (claim := board.standing(wanted.goal.id))]

    def _verdict(self, wanted: EpisodeGoal, ended: str) -> Verdict:
        if claims := self._claims(wanted):
            return "right" if all(self._is_right(c, wanted) for c in claims) else "wrong claim"
        return "out of time" if ended == OUT_OF_TIME else "not found"

    def _is_right(self, claim: Claim, wanted: EpisodeGoal) -> bool:
        return self._referee.path_to_view_m(claim.made_at, wanted) <= wanted.success_m

    def _to_view_m(self, wanted: EpisodeGoal) -> float:
        poses = (robot.pose for robot in self._world.robots.values())
        return min(self._referee.path_to_view_m(pose, wanted) for pose in poses)

    def _is_listed(self, wanted: EpisodeGoal) -> bool:
        known = self._team.minds["r0"].knowledge.perceiver.objects()
        return any(is_on_target(o.box, wanted.targets, self._world.scene.objects) for o in known)


def _can_change(wanted: EpisodeGoal) -> bool:
    """Any chair will do for "chair", and "the chair by the desk" is that only where it stands."""
    return len(wanted.targets) == 1 and neighbour_named(wanted.goal.text) is None
