"""From a fitted task to a scene and an episode, its photos rendered."""

import math

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.geometry import Point3, Pose
from covey.core.goals import Goal, encode_jpeg
from covey.sim.buildings import Building, storey_at, upright
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.geodesics import geodesics_of
from covey.sim.habitat.fitting import Fitted
from covey.sim.habitat.tasks import Shot, Wish
from covey.sim.meshes import Mesh
from covey.sim.render import Renderer

_PHOTO = Intrinsics.from_fov(512, 512, math.radians(42))
_PHOTO_HEIGHT_M = 1.31
_STANDOFFS_M = (1.8, 1.5, 1.2)


def stage(name: str, mesh: Mesh, fitted: Fitted) -> tuple[Building, Renderer, Episode]:
    task = fitted.task
    building = storey_at(name, upright(mesh, fitted.up), fitted.entry, fitted.marks)
    assert building, "the task was fitted to this very storey"
    renderer = Renderer(building)
    things = dict(zip(fitted.marks, building.objects, strict=True))
    goals = tuple(
        EpisodeGoal(
            Goal(f"g{n}", wish.kind, wish.text, _photo(wish, building, renderer), wish.category),
            tuple(things[mark] for mark in viewpoints),
            tuple(viewpoints.values()),
            success_m=task.success_m,
            is_ranked=not task.in_sequence,
        )
        for n, (wish, viewpoints) in enumerate(zip(task.wishes, fitted.viewpoints, strict=True))
    )
    return building, renderer, Episode(fitted.starts, goals, task.in_sequence)


def _photo(wish: Wish, building: Building, renderer: Renderer) -> bytes | None:
    if wish.shot is None:
        return None
    if isinstance(wish.shot, Shot):
        lens, camera = wish.shot.lens, wish.shot.world_from_camera.copy()
        camera[:3, 3] = building.storey.flattened(camera[:3, 3])
    else:
        subject = building.storey.flattened(np.array(wish.targets[0].mark.position))
        lens, camera = _PHOTO, _stepped_back(wish.shot, subject, building, renderer)
    return encode_jpeg(renderer.render(lens, camera).rgb, _PHOTO.width)


def _stepped_back(
    viewpoint: Point3, subject: Floats, building: Building, renderer: Renderer
) -> Floats:
    """As HM3D-M3 takes its photos: back from the viewpoint to 1.8 m, unless a wall intervenes."""
    places = geodesics_of(building)
    eye = np.array([*viewpoint[:2], _PHOTO_HEIGHT_M])
    away = (eye - subject)[:2] / max(math.dist(eye[:2], subject[:2]), 1e-3)
    for standoff_m in _STANDOFFS_M:
        x, y = (subject[:2] + standoff_m * away).tolist()
        step = np.append(places.xy[places.nearest((x, y))[0]] - eye[:2], 0)
        step_m = max(math.hypot(*step), 1e-3)
        if renderer.distances_m(eye, step[None] / step_m)[0] > step_m:
            eye += step
            break
    x, y, z = (subject - eye).tolist()
    mount = base_from_camera(_PHOTO_HEIGHT_M, math.atan2(-z, math.hypot(x, y)))
    return Pose(eye[0], eye[1], math.atan2(y, x)).matrix() @ mount
