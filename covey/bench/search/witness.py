"""What the robots truly had in view. None of it reaches them."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from covey.core.arrays import Floats, Ints, compiled
from covey.core.geometry import Pose
from covey.sim.geodesics import geodesics_of
from covey.sim.render import Rendering
from covey.sim.scene import Scene, SceneObject
from covey.sim.viewpoints import LEAST_SEEN_SHARE
from covey.sim.world import Robot, World

_COLUMNS = 160  # of a frame that are looked at
_CELL_M = 0.25
_FAN_RAYS = 40
_FAN_STEP_M = 0.15


class Witness:
    def __init__(self, world: World) -> None:
        self._world = world
        self._stride = max(world.lens.width // _COLUMNS, 1)
        self._seen_tick: dict[SceneObject, int] = {}

    @property
    def objects_seen(self) -> int:
        return len(self._seen_tick)

    def seen_tick(self, things: Sequence[SceneObject]) -> int | None:
        """When any of `things` first filled 0.2% of a frame, within the camera's range."""
        return min((self._seen_tick[o] for o in things if o in self._seen_tick), default=None)

    def after_tick(self, looked: Iterable[str]) -> None:
        world = self._world
        for name in looked:
            for index in self._in_view(world.last_rendering(name), world.robots[name]):
                self._seen_tick.setdefault(world.scene.objects[index], world.ticks - 1)

    def _in_view(self, rendering: Rendering, robot: Robot) -> list[int]:
        _, depth_m, index = rendering
        range_m, count = np.float32(robot.camera.range_m), len(self._world.scene.objects)
        pixels, looked_at = _pixels_shown(index, depth_m, self._stride, range_m, count)
        return [int(each) for each in np.flatnonzero(pixels >= LEAST_SEEN_SHARE * looked_at)]


@compiled
def _pixels_shown(
    object_index: Ints, depth_m: Floats, stride: int, range_m: np.float32, count: int
) -> tuple[Ints, int]:
    """Of every `stride`-th pixel, how many show each object in range, and how many there are."""
    height, width = object_index.shape
    pixels, looked_at = np.zeros(count, np.int64), 0
    for row in range(0, height, stride):
        for column in range(0, width, stride):
            index = object_index[row, np.uintp(column)]
            if 0 <= index < count and depth_m[row, np.uintp(column)] <= range_m:
                pixels[index] += 1
            looked_at += 1
    return pixels, looked_at


def redundant_coverage(world: World) -> float:
    """Of the floor that the team looked over, the share that more than one robot did."""
    seen = np.concatenate([_cells_seen(world, robot) for robot in world.robots.values()])
    _, viewers = np.unique(seen, return_counts=True)
    return float(np.mean(viewers > 1)) if len(viewers) else 0.0


def spacing_of(scene: Scene, starts: Sequence[Pose]) -> str | None:
    """Which of the protocol's spacings the starts have, by path."""
    if len(starts) < 2:
        return None
    geodesics = geodesics_of(scene)
    places = [geodesics.nearest(start.xy)[0] for start in starts]
    from_m = {place: geodesics.distances_m(place, 6.0) for place in places[:-1]}
    paths_m = [from_m[one][other] for one, other in combinations(places, 2)]
    bands = {"0-1 m" if m <= 1 else "1-5 m" if m <= 5 else "over 5 m" for m in paths_m}
    return bands.pop() if len(bands) == 1 else "mixed"


def _cells_seen(world: World, robot: Robot) -> Ints:
    """The cells under a level fan of sight lines from each of the robot's poses."""
    poses, range_m = np.unique(robot.trajectory, axis=0), robot.camera.range_m
    half_rad = world.lens.horizontal_fov_rad / 2
    bearings = (poses[:, 2:] + np.linspace(-half_rad, half_rad, _FAN_RAYS)).ravel()
    eyes = np.insert(poses[:, :2], 2, robot.camera.height_m, axis=1).repeat(_FAN_RAYS, axis=0)
    rays = np.column_stack([np.cos(bearings), np.sin(bearings), np.zeros(len(bearings))])
    steps_m = np.arange(1, math.floor(range_m / _FAN_STEP_M) + 1) * _FAN_STEP_M
    ray, step = np.nonzero(steps_m < world.renderer.distances_m(eyes, rays)[:, None])
    cells = np.floor((eyes[ray, :2] + rays[ray, :2] * steps_m[step, None]) / _CELL_M).astype(int)
    return np.unique((cells[:, 0] << 32) + cells[:, 1])
