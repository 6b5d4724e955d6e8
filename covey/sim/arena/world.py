"""Many worlds of one task, stepped together. Arrays go by world, then by robot.

A world gives each robot its own senses and events. Only its referee knows the mission.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.errors import InputError
from covey.language.learned.missions import EVENTS, FLAGS, ROOMS, STOLEN_FLAG, Mission
from covey.models.arena.senses import CHASSIS, PERIOD_S, SIGHT_M, THINGS, Senses
from covey.sim.arena import physics
from covey.sim.arena.layouts import DOORS, MAX_ROBOTS, draw_layout, draw_poses
from covey.sim.arena.referee import Deed, Referee

LIMIT_TICKS = 480
TOUCH_M = 0.3  # from a robot's centre to that of a thing or a pad
NOBODY = -1
FLAG, HOME = range(2)  # among the things of stolen-flag

_ON_THE_MAP = ("door-1", "door-2", "door-3", "home")  # so they are known from anywhere
_LIMITS = np.array([CHASSIS.max_speed_mps, CHASSIS.max_turn_radps])
_GAINS = PERIOD_S * np.array([CHASSIS.max_accel_mps2, CHASSIS.max_turn_accel_radps2])
_THIEF_M = 1.0, 2.2  # he strikes when the flag comes within some such distance of home
_COLUMN = {event: column for column, event in enumerate(EVENTS)}

Seed = int | Sequence[int]


class Arena:
    def __init__(self, missions: Sequence[Mission], robots: int, seeds: Sequence[Seed]) -> None:
        if not 1 <= robots <= MAX_ROBOTS:
            raise InputError(f"The arena takes 1 to {MAX_ROBOTS} robots, not {robots}.")
        self.task, self.robots, self.worlds = missions[0].task, robots, len(missions)
        self.names = THINGS[self.task]
        self.missions = list(missions)
        self.referees = [Referee(mission.automaton) for mission in missions]
        team = (self.worlds, robots)
        walls = len(draw_layout(self.task, 1, np.random.default_rng(0)).walls)
        self.walls = np.zeros((self.worlds, walls, 4))
        self.is_solid = np.ones((self.worlds, walls), bool)
        self.things = np.zeros((self.worlds, len(self.names), 2))
        self.goals = np.zeros((*team, 2))
        self.poses = np.zeros((*team, 3))
        self.twists = np.zeros((*team, 2))  # as last driven
        self.events = np.zeros((*team, len(EVENTS)), bool)  # that each robot senses now
        self.collisions = np.zeros(team, int)
        self.vetoes = np.zeros(team, int)  # ticks at which the governor let it only turn
        self.is_dead = np.zeros(team, bool)  # only in a live run
        self.carriers = np.full(self.worlds, NOBODY)
        self.ticks = np.zeros(self.worlds, int)
        self._thief_m = np.zeros(self.worlds)
        self._hideouts: dict[int, list[Floats]] = {}
        self._rngs: dict[int, np.random.Generator] = {}
        for world, (mission, seed) in enumerate(zip(missions, seeds, strict=True)):
            self.reset(world, mission, seed)

    def reset(self, world: int, mission: Mission, seed: Seed, done: Sequence[str] = ()) -> None:
        """Begin an episode, as if the events in `done` had already happened."""
        rng = self._rngs[world] = np.random.default_rng(seed)
        layout = draw_layout(self.task, self.robots, rng)
        self.missions[world], self.referees[world] = mission, Referee(mission.automaton)
        self.walls[world], self.is_solid[world] = layout.walls, True
        self.things[world], self.goals[world] = layout.things, layout.goals
        self._hideouts[world] = list(layout.hideouts)
        self._thief_m[world] = rng.uniform(*_THIEF_M)
        self.carriers[world] = NOBODY
        for counts in (self.twists, self.events, self.collisions, self.vetoes, self.ticks):
            counts[world] = 0
        for event in done:
            self.referees[world].note([Deed(0, 0, event)])
            if self.task == ROOMS:
                self.is_solid[world, self.names.index(event) - DOORS] = False
        self.poses[world] = self._free_poses(world, self.robots, self.poses[world, :0])
        if "flag" in done:
            self.carriers[world], self.things[world, FLAG] = 0, self.poses[world, 0, :2]

    def step(self, twists: Floats) -> None:
        """One period. A twist is a row of forward_mps and turn_radps."""
        self.arrive(physics.driven(self.poses, self.govern(twists)))

    def govern(self, wanted: Floats) -> Floats:
        """What a robot's governor would make of each twist: limited, ramped, slowed or vetoed."""
        wanted = np.where(np.isfinite(wanted).all(-1, keepdims=True), wanted, 0.0)
        under_way = np.abs(self.twists) * (wanted * self.twists > 0)
        limits = np.minimum(under_way + _GAINS, _LIMITS)
        twists = np.clip(wanted, -limits, limits)
        shares = physics.safe_shares(self.poses, twists, self.walls, self.is_solid)
        twists[..., 0] *= shares
        twists[..., 1] *= np.where(shares > 0, shares, 1)
        self.vetoes += shares == 0
        self.twists = twists.astype(float)
        return self.twists

    def arrive(self, ends: Floats) -> None:
        """End the period with the robots at `ends`, but for those that would collide."""
        collided = physics.move(self.poses, ends, self.walls, self.is_solid)
        self.twists[collided, 0] = 0
        self.collisions += collided
        self.ticks += 1
        self.events[:] = False
        happened = self._carry_flag() if self.task == STOLEN_FLAG else self._touch_things()
        deeds = defaultdict(list)
        ticks = self.ticks.tolist()
        for world, robot, column in np.argwhere(happened).tolist():
            deeds[world].append(Deed(ticks[world], robot, EVENTS[column]))
        for world, of_world in deeds.items():
            self.referees[world].note(of_world)

    def senses(self) -> Senses:
        is_seen = (self.ranges_m() <= SIGHT_M) | np.isin(self.names, _ON_THE_MAP)
        senses = Senses(
            pose=self.poses,
            speed_mps=self.twists[..., 0],
            has_flag=self._has_flag().astype(np.float32),
            ranges_m=physics.lidar_m(self.poses, self.walls, self.is_solid),
            things=np.where(is_seen[..., None], self.things[:, None], np.nan),
            goal=self.goals,
        )
        return Senses(*(each.astype(np.float32) for each in senses))

    def events_of(self, world: int, robot: int) -> list[str]:
        """A robot senses an event for as long as it lasts."""
        return [EVENTS[column] for column in np.flatnonzero(self.events[world, robot])]

    def displace(self, world: int, robot: int) -> None:
        """Put it down anywhere that the team could have driven to, with the flag if it has it."""
        others = np.delete(self.poses[world], robot, axis=0)
        self.poses[world, robot] = self._free_poses(world, 1, others)[0]
        self.twists[world, robot] = 0

    def _free_poses(self, world: int, count: int, others: Floats) -> Floats:
        rooms = []
        if self.task == ROOMS:
            rooms = list(range(1 + np.cumprod(~self.is_solid[world, -DOORS:]).sum()))
        return draw_poses(count, self.things[world], others[:, :2], rooms, self._rngs[world])

    def ranges_m(self) -> Floats:
        """From each robot to each thing."""
        offsets = self.poses[:, :, None, :2] - self.things[:, None]
        return np.asarray(np.sqrt(offsets[..., 0] ** 2 + offsets[..., 1] ** 2))

    def _has_flag(self) -> Mask:
        return np.asarray(self.carriers[:, None] == np.arange(self.robots))

    def _touch_things(self) -> Mask:
        touches = self.ranges_m() <= TOUCH_M
        for slot, name in enumerate(self.names):
            if name in _COLUMN:
                self.events[..., _COLUMN[name]] = touches[..., slot]
        x, y, _ = np.moveaxis(self.poses, -1, 0)
        if self.task == FLAGS:
            is_there = np.hypot(x - self.goals[..., 0], y - self.goals[..., 1]) <= TOUCH_M
            self.events[self._have_all_come(is_there), :, _COLUMN["own-goals"]] = True
        else:
            self.is_solid[:, -DOORS:] &= ~touches[..., :DOORS].any(1)
            is_there = (x < -physics.RADIUS_M) & (y > 0)
            self.events[self._have_all_come(is_there), :, _COLUMN["goal-room"]] = True
        return self.events

    def _have_all_come(self, is_there: Mask) -> Mask:
        """Of the robots that live, if any does."""
        return np.asarray((is_there | self.is_dead).all(1) & ~self.is_dead.all(1))

    def _carry_flag(self) -> Mask:
        ranges_m = self.ranges_m()
        to_flag_m, to_home_m = ranges_m[..., FLAG], ranges_m[..., HOME]
        is_ambushed = self._has_flag() & (to_home_m < self._thief_m[:, None])
        was_loose = self.carriers == NOBODY
        is_taken = was_loose & (to_flag_m.min(1) <= TOUCH_M)
        self.carriers[is_taken] = to_flag_m.argmin(1)[is_taken]
        for world, robot in np.argwhere(is_ambushed).tolist():
            if self._hideouts[world]:
                self.things[world, FLAG] = self._hideouts[world].pop(0)
                self._thief_m[world] = self._rngs[world].uniform(*_THIEF_M)
                self.carriers[world] = NOBODY
                self.events[world, robot, _COLUMN["stolen"]] = True
        has_flag, is_home = self._has_flag(), to_home_m <= TOUCH_M
        self.things[has_flag.any(1), FLAG] = self.poses[has_flag, :2]
        self.events[..., _COLUMN["flag"]] = has_flag
        self.events[..., _COLUMN["home"]] = has_flag & is_home
        happened = self.events.copy()  # the referee also sees a team come home empty-handed
        happened[..., _COLUMN["home"]] |= is_home & was_loose[:, None]
        return happened
