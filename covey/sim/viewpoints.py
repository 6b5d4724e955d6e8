"""How well an object is seen from the places around it."""

import math

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image, Ints, Mask
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.robot import Chassis
from covey.deploy.rules.viewpoints import Sight
from covey.sim.geodesics import ROBOT, geodesics_of
from covey.sim.meshes import face_normals
from covey.sim.render import Renderer
from covey.sim.scene import Scene, SceneObject

_SEEN_FROM_M = 2.5
LEAST_SEEN_SHARE = 0.002  # about 25 by 25 pixels

_PHOTO = Intrinsics.from_fov(512, 512, math.radians(42))
_PHOTO_HEIGHT_M = 1.31
_PHOTO_DISTANCE_M = 1.8
_PHOTO_LEEWAY_M = 0.6
_MOST_FOREGROUND = 0.2
_LEAST_PHOTO_SHARE = 0.01


class Views:
    def __init__(self, scene: Scene, renderer: Renderer, body: Chassis = ROBOT) -> None:
        self._objects = scene.objects
        self._terrain = scene.terrain
        self._places = geodesics_of(scene, body)
        self._renderer = renderer
        self._viewpoints: dict[SceneObject, Ints] = {}

    def viewpoints(self, thing: SceneObject) -> Ints:
        """The best first."""
        if thing not in self._viewpoints:
            self._viewpoints[thing] = self._sight(thing).viewpoints()
        return self._viewpoints[thing]

    def is_visible(self, thing: SceneObject) -> bool:
        """Whether a robot's level camera can get a view of it from anywhere."""
        sight = self._sight(thing)
        places = sight.places_near(_SEEN_FROM_M)
        return any(sight.share_from(each, (0.0,)) >= LEAST_SEEN_SHARE for each in places)

    def photograph(self, thing: SceneObject) -> Image | None:
        """A photo centred on `thing` from about 1.8 m, or None if it cannot be shown well."""
        sight, best_score, best_camera = self._sight(thing), 0.0, None
        for place in sight.places_near(_PHOTO_DISTANCE_M + _PHOTO_LEEWAY_M):
            distance_m = math.dist(self._places.xy[place], thing.box.xy)
            height_m = self._terrain.height_m(self._places.xy[place]) + _PHOTO_HEIGHT_M
            pitch_rad = math.atan2(height_m - thing.box.center[2], distance_m)
            off_m = distance_m - _PHOTO_DISTANCE_M
            if abs(off_m) > _PHOTO_LEEWAY_M:
                continue
            pose = sight.facing(place)
            camera = pose.matrix() @ base_from_camera(height_m, pitch_rad)
            share = sight.share(_PHOTO, camera)
            # People photograph a thing's front, and coming closer must not count as seeing more.
            front = 1 - 0.3 * math.cos(pose.yaw - thing.yaw)
            score = share * distance_m**2 * front * math.exp(-2 * off_m**2)
            if (
                score > best_score
                and share >= _LEAST_PHOTO_SHARE
                and self._is_the_subject(thing, camera)
                and self._foreground_share(camera, distance_m) < _MOST_FOREGROUND
            ):
                best_score, best_camera = score, camera
        return None if best_camera is None else self._smooth_picture(best_camera)

    def _smooth_picture(self, world_from_camera: Floats) -> Image:
        doubled = Intrinsics.from_fov(
            2 * _PHOTO.width, 2 * _PHOTO.height, _PHOTO.horizontal_fov_rad
        )
        rgb = self._renderer.render(doubled, world_from_camera).rgb
        return np.asarray(Pillow.fromarray(rgb).reduce(2))

    def _is_the_subject(self, thing: SceneObject, world_from_camera: Floats) -> bool:
        """Whether it is in plain view, and the largest object in the middle third of the photo."""
        middle = _PHOTO.rays(stride=16) * (1 / 3, 1 / 3, 1) @ world_from_camera[:3, :3].T
        hits = self._renderer.objects_hit(world_from_camera[:3, 3], middle)
        counts = np.bincount(hits[hits >= 0], minlength=len(self._objects))
        is_largest = counts[self._objects.index(thing)] == counts.max() > 0
        return bool(is_largest) and self._is_in_front(thing, world_from_camera)

    def _foreground_share(self, world_from_camera: Floats, subject_m: float) -> float:
        """How much of the photo is much nearer than its subject, as when peeking round a door."""
        rays = _PHOTO.rays(stride=32) @ world_from_camera[:3, :3].T
        depths_m = self._renderer.distances_m(world_from_camera[:3, 3], rays)
        return float(np.mean(depths_m < subject_m / 2))

    def _is_in_front(self, thing: SceneObject, world_from_camera: Floats) -> bool:
        """Whether nearly all of its surface is hidden by nothing but itself."""
        eye = world_from_camera[:3, 3]
        corners = thing.mesh.corners
        areas = np.linalg.norm(face_normals(corners), axis=1).cumsum()
        spread = np.searchsorted(areas, np.linspace(0, areas[-1], 100, endpoint=False))
        hits = self._renderer.objects_hit(eye, corners[spread].mean(axis=1) - eye)
        return bool(np.mean(hits == self._objects.index(thing)) >= 0.9)

    def _sight(self, thing: SceneObject) -> Sight:
        def is_hit(eye: Floats, rays: Floats) -> Mask:
            return np.asarray(self._renderer.objects_hit(eye, rays) == number)

        number = self._objects.index(thing)
        return Sight(thing.box, is_hit, self._places, self._terrain.height_m)
