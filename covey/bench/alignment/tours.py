"""Drives through part of a flat, with snapshots of the map as it grows."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from covey.bench.alignment.surveyor import Snapshot, Surveyor
from covey.core.geometry import IDENTITY, Pose
from covey.sim.geodesics import Geodesics, geodesics_of
from covey.sim.render import Renderer
from covey.sim.scene import Scene

Tour = list[Snapshot]

_SNAPSHOT_TICKS = 4, 12, 24, 40, 60, 85, 115, 150
_STEP_M, _TURN_RAD = 0.25, math.radians(30)
_STOPS_APART_M = 2.2
_ROOMY_M = 0.3
_FARTHEST_ORIGIN_M = 20.0
_DRIFT = Pose(0.03, 0.03, math.radians(0.4))  # the most that a troubled robot's pose is off
_DRIFT_TICKS = 150  # in which its error comes full circle
_TEAMMATE_TICKS, _TEAMMATE_AWAY_M = 12, 1.5


def draw_tours(scene: Scene, count: int, seed: int) -> list[Tour]:
    """They start far apart. In every second one the pose drifts, and a teammate gets mapped."""
    rng = np.random.default_rng([seed, *b"tours"])
    renderer, places = Renderer(scene), geodesics_of(scene)
    is_roomy = places.clearance_m >= min(_ROOMY_M, places.clearance_m.max())
    apart_m = np.where(is_roomy, rng.uniform(1e3, 2e3, len(is_roomy)), -1.0)
    tours = []
    for number in range(count):
        start = int(apart_m.argmax())
        apart_m = np.minimum(apart_m, places.distances_m(start))
        x, y = rng.uniform(-_FARTHEST_ORIGIN_M, _FARTHEST_ORIGIN_M, 2).tolist()
        own_from_scene = Pose(x, y, rng.uniform(-math.pi, math.pi))
        surveyor = Surveyor(scene, renderer, own_from_scene, seed + number)
        tours.append(list(_tour(surveyor, places, start, bool(number % 2), rng)))
    return tours


def _tour(
    surveyor: Surveyor, places: Geodesics, start: int, is_troubled: bool, rng: np.random.Generator
) -> Iterator[Snapshot]:
    poses = list(itertools.islice(_drive(places, start, rng), _SNAPSHOT_TICKS[-1]))
    phases = rng.uniform(0, math.tau, 3)
    beside = np.abs(places.distances_m(start) - _TEAMMATE_AWAY_M).argmin()
    teammate = _pose_at(places, int(beside), 0.0)
    for tick, pose in enumerate(poses, 1):
        error = Pose(*(np.sin(phases + math.tau * tick / _DRIFT_TICKS) * _DRIFT).tolist())
        surveyor.look(
            pose,
            # The error is fixed in the scene, and so does not swing as the robot turns.
            Pose(0, 0, -pose.yaw) @ error @ Pose(0, 0, pose.yaw) if is_troubled else IDENTITY,
            teammate if is_troubled and tick <= _TEAMMATE_TICKS else None,
        )
        if tick in _SNAPSHOT_TICKS or tick == len(poses):
            yield surveyor.snapshot()


def _drive(places: Geodesics, here: int, rng: np.random.Generator) -> Iterator[Pose]:
    """A look all round, and then on to some near place that is away from the stops so far."""
    pose = _pose_at(places, here, rng.uniform(-math.pi, math.pi))
    to_visit, glances = places.clearance_m >= _ROOMY_M, 12
    while True:
        for _ in range(glances):
            yield (pose := pose._replace(yaw=pose.yaw + _TURN_RAD))
        distances_m = places.distances_m(here)
        to_visit &= distances_m > _STOPS_APART_M
        if not to_visit.any():
            return
        costs_m = np.where(to_visit, distances_m * rng.uniform(1, 2, len(to_visit)), np.inf)
        goal, glances = int(costs_m.argmin()), 4
        to_go_m = places.distances_m(goal)
        while here != goal:
            in_reach = np.linalg.norm(places.xy - pose.xy, axis=1) <= _STEP_M
            here = int(np.where(in_reach, to_go_m, np.inf).argmin())
            x, y = places.xy[here].tolist()
            turn = pose.bearing_to((x, y))
            turns = max(1, math.ceil(abs(turn) / _TURN_RAD))
            for _ in range(turns - 1):
                yield (pose := pose._replace(yaw=pose.yaw + turn / turns))
            yield (pose := Pose(x, y, pose.yaw + turn / turns))


def _pose_at(places: Geodesics, place: int, yaw: float) -> Pose:
    x, y = places.xy[place].tolist()
    return Pose(x, y, yaw)
