"""The places from which a thing counts as seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.geometry import Box, Point2, Pose, transform
from covey.core.sensors import Camera
from covey.deploy.rules.places import Places

CAMERA = Camera()
INTRINSICS = Intrinsics.from_fov(640, 480, math.radians(79))
VIEWPOINTS = 8

_SPACING_M = 0.25
_REACHES_M = (1.0, 2.0, 4.0)  # the protocol's, then wider for what stands far from any floor
_TILTS_RAD = (math.radians(-30), 0.0, math.radians(30))
_SAMPLES_PER_SIDE = 24


@dataclass(frozen=True)
class Sight:
    """One thing, as it looks from the places around it."""

    box: Box
    is_hit: Callable[[Floats, Floats], Mask]  # which of the rays from a point meet it first
    places: Places
    floor_m: Callable[[Point2], float]

    def viewpoints(self) -> Ints:
        """The 8 places near it from which it fills most of the picture, the best first.

        As in Habitat's object goals, the camera faces it and looks up, level and down.
        """
        for reach_m in _REACHES_M:
            places = self.places_near(reach_m)
            shares = np.array([self.share_from(each, _TILTS_RAD) for each in places])
            if shares.any():
                break
        best = np.argsort(-shares, kind="stable")[:VIEWPOINTS]
        return np.asarray(places[best[shares[best] > 0]])

    def places_near(self, reach_m: float) -> Ints:
        """Those within `reach_m` of its box, the nearest first."""
        places = self.places.every(_SPACING_M)
        outside_m = np.abs(self.places.xy[places] - self.box.xy) - np.array(self.box.size[:2]) / 2
        distances_m = np.linalg.norm(outside_m.clip(min=0), axis=1)
        nearest_first = np.argsort(distances_m, kind="stable")
        return np.asarray(places[nearest_first[: (distances_m <= reach_m).sum()]])

    def facing(self, place: int) -> Pose:
        x, y = self.places.xy[place].tolist()
        return Pose(x, y, Pose(x, y, 0).bearing_to(self.box.xy))

    def share_from(self, place: int, tilts_rad: tuple[float, ...]) -> float:
        pose = self.facing(place)
        base, height_m = pose.matrix(), self.floor_m(pose.xy) + CAMERA.height_m
        cameras = (base @ base_from_camera(height_m, tilt) for tilt in tilts_rad)
        return sum(self.share(INTRINSICS, camera) for camera in cameras)

    def share(self, k: Intrinsics, world_from_camera: Floats) -> float:
        """The share of the picture that it fills. Rays go only where its box appears."""
        corners = np.array(list(product(*zip(self.box.low, self.box.high, strict=True))))
        seen = transform(np.linalg.inv(world_from_camera), corners)
        edge = np.array([k.width / k.fx, k.height / k.fy]) / 2
        low, high = -edge, edge
        if seen[:, 2].min() > 0.01:
            projected = (seen[:, :2] / seen[:, 2:]).clip(-edge, edge)
            low, high = projected.min(axis=0), projected.max(axis=0)
        window_share = float(np.prod((high - low) / (2 * edge)))
        if window_share == 0:
            return 0.0
        steps = (np.indices((_SAMPLES_PER_SIDE,) * 2).reshape(2, -1).T + 0.5) / _SAMPLES_PER_SIDE
        rays = np.insert(low + steps * (high - low), 2, 1, axis=1) @ world_from_camera[:3, :3].T
        return window_share * float(np.mean(self.is_hit(world_from_camera[:3, 3], rays)))
