"""What one robot's sensors read at one instant."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Pose
from covey.core.robot import Chassis
from covey.core.sensors import Camera, Lidar, Mount, Rig, Scan
from covey.sim.figures import Figure, hull
from covey.sim.floor import FARTHEST_M
from covey.sim.footprints import gap_m, is_round
from covey.sim.render import Cylinder, Renderer, Rendering, add_depth_noise, with_robots

_OPTICAL_FROM_LIDAR = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_RINGS_APART_RAD = math.radians(2)
_BEARINGS = 720
_RANGE_NOISE_M = 0.01
_NEAREST_RETURN_M = 0.05


class Teammate(NamedTuple):
    chassis: Chassis
    scene_from_base: Floats

    @property
    def figure(self) -> Figure:
        return Figure(hull(self.chassis, self.chassis.height_m), self.scene_from_base)

    @property
    def cylinder(self) -> Cylinder:
        x, y, z = self.scene_from_base[:3, 3].tolist()
        return Cylinder(x, y, self.chassis.radius_m, self.chassis.height_m, z)


@dataclass(frozen=True, eq=False)
class Vantage:
    """It shares nothing that changes with the world, so another thread may read its sensors."""

    time_s: float
    rig: Rig
    chassis: Chassis
    deck_m: float
    scene_from_base: Floats  # the truth
    world_from_base: Floats  # as the robot reports it, in its odometry's frame
    renderer: Renderer
    teammates: tuple[Teammate, ...]
    people: tuple[Figure, ...]

    def scene_from_camera(self, eye: int) -> Floats:
        return self.scene_from_base @ _base_from_optical(self.rig.eyes[eye].camera)

    def backdrop(self, eye: int) -> Rendering:
        """The scene without anything that moves."""
        return self.renderer.render(self.rig.eyes[eye].lens, self.scene_from_camera(eye))

    def rendering(self, eye: int, backdrop: Rendering | None = None) -> Rendering:
        (camera, lens), at = self.rig.eyes[eye], self.scene_from_camera(eye)
        # A cylinder is drawn faster than its mesh.
        cylinders = [mate.cylinder for mate in self.teammates if is_round(mate.chassis)]
        in_front = [each for each in cylinders if _ahead_m(at, each) > -each.radius_m]
        rendering = with_robots(backdrop or self.backdrop(eye), lens, at, in_front)
        boxes = [mate.figure for mate in self.teammates if not is_round(mate.chassis)]
        if figures := [*boxes, *self.people, *self._own_body(camera)]:
            rendering = rendering.copy()
            for figure in figures:
                figure.draw(rendering, lens, at)
        return rendering

    def frame(
        self, eye: int, noise: np.random.Generator, rendering: Rendering | None = None
    ) -> Frame:
        (camera, lens), (rgb, true_m, _) = self.rig.eyes[eye], rendering or self.rendering(eye)
        depth_m = _as_read(true_m, camera, noise)
        world_from_camera = self.world_from_base @ _base_from_optical(camera)
        return Frame(rgb, depth_m, lens, world_from_camera, self.time_s, eye)

    def depth_m(self, eye: int, noise: np.random.Generator) -> Floats:
        """A frame's depth alone, which needs no shading."""
        camera, lens = self.rig.eyes[eye]
        true_m = self._lengths(camera, self.scene_from_camera(eye), lens.rays())
        return _as_read(true_m.astype(np.float32), camera, noise)

    def scan(self, number: int, noise: np.random.Generator) -> Scan:
        lidar = self.rig.lidars[number]
        # No two sweeps begin at quite the same bearing.
        start = Pose(0.0, 0.0, noise.uniform(0, math.tau / _BEARINGS))
        beams = _beams(lidar) @ start.matrix()[:3, :3].T
        ranges_m = self._lengths(lidar, self.scene_from_base @ base_from_lidar(lidar), beams)
        ranges_m += noise.normal(0, _RANGE_NOISE_M, len(ranges_m))
        returns = (ranges_m >= _NEAREST_RETURN_M) & (ranges_m <= lidar.range_m)
        points = (beams[returns] * ranges_m[returns, None]).astype(np.float32)
        return Scan(points, self.world_from_base @ base_from_lidar(lidar), self.time_s, number)

    def _lengths(self, sensor: Mount, scene_from_sensor: Floats, rays: Floats) -> Floats:
        """How many of its own lengths each ray goes before it meets anything."""
        origin, directions = scene_from_sensor[:3, 3], rays @ scene_from_sensor[:3, :3].T
        teammates = (mate.figure for mate in self.teammates)
        lengths = self.renderer.distances_m(origin, directions)
        for figure in (*teammates, *self.people, *self._own_body(sensor)):
            lengths = np.minimum(lengths, figure.distances_m(origin, directions))
        return np.where(lengths < FARTHEST_M, lengths, np.inf)

    def _own_body(self, sensor: Mount) -> list[Figure]:
        """A sensor within the body looks out through it."""
        if _is_within(sensor, self.chassis, self.deck_m):
            return []
        return [Figure(hull(self.chassis, self.deck_m), self.scene_from_base)]


def base_from_lidar(lidar: Lidar) -> Floats:
    """For axes that point forward, left and up."""
    return np.asarray(_base_from_optical(lidar) @ _OPTICAL_FROM_LIDAR)


def _as_read(true_m: Floats, camera: Camera, noise: np.random.Generator) -> Floats:
    if not camera.has_depth:
        return np.full_like(true_m, np.nan)
    depth_m = add_depth_noise(true_m, noise)
    depth_m[depth_m > camera.range_m] = np.inf
    return depth_m


@cache
def _base_from_optical(mount: Mount) -> Floats:
    return mount.world_from_camera(IDENTITY)


@cache
def _is_within(sensor: Mount, chassis: Chassis, deck_m: float) -> bool:
    foot = np.array([[sensor.forward_m, sensor.left_m]])
    return sensor.height_m <= deck_m + 1e-3 and gap_m(chassis, IDENTITY, foot) <= 1e-3


@cache
def _beams(lidar: Lidar) -> Floats:
    rings = round(abs(lidar.highest_rad - lidar.lowest_rad) / _RINGS_APART_RAD) + 1
    up, around = np.meshgrid(
        np.linspace(lidar.lowest_rad, lidar.highest_rad, rings),
        np.linspace(-math.pi, math.pi, _BEARINGS, endpoint=False),
        indexing="ij",
    )
    beams = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)
    return np.stack(beams, axis=-1).reshape(-1, 3)


def _ahead_m(scene_from_camera: Floats, other: Cylinder) -> float:
    (dx, x), (dy, y) = scene_from_camera[:2, 2:].tolist()
    return float((other.x - x) * dx + (other.y - y) * dy) / (math.hypot(dx, dy) or 1)
