"""Three robots' drives through a generated house, and goals with known answers to go with them."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from covey.core.camera import Frame, Intrinsics
from covey.core.geometry import Box, Pose
from covey.core.goals import Goal, encode_jpeg
from covey.core.robot import Camera
from covey.sim.render import Renderer, add_depth_noise
from covey.sim.scene import Scene
from covey.sim.viewpoints import Views

ROBOTS = 3
LENS = Intrinsics.from_fov(640, 480, math.radians(79))

_CELL_M = 0.1
_STEP_M, _TURN_RAD = 0.25, math.radians(30)
_STOPS_APART_M = 1.8
_LEAST_SEEN_PX = 400
_GOALS_OF_A_KIND = 16


@dataclass(frozen=True)
class Truth:
    category: str
    look: str
    model_id: str
    box: Box
    seen: bool


@dataclass(frozen=True)
class Tour:
    frames: list[tuple[int, Frame]]  # with the robot that took each
    objects: list[Truth]
    singled_out: list[tuple[Goal, Truth]]  # photos and descriptions


def take_tour(scene: Scene, seed: int) -> Tour:
    rng = np.random.default_rng(seed)
    renderer = Renderer(scene)
    places = _Places(scene)
    poses = list(_drive(places, rng))
    frames, most_px = [], np.zeros(len(scene.objects) + 1)
    # Each robot drives a third of the way, and all at once.
    leg = math.ceil(len(poses) / ROBOTS)
    for index in sorted(range(len(poses)), key=lambda index: index % leg):
        world_from_camera = Camera().world_from_camera(poses[index])
        rgb, depth_m, owners = renderer.render(LENS, world_from_camera)
        frame = Frame(rgb, add_depth_noise(depth_m, rng), LENS, world_from_camera)
        frames.append((index // leg, frame))
        in_range = owners[depth_m < Camera().range_m]
        most_px = np.maximum(most_px, np.bincount(in_range + 1, minlength=len(most_px)))
    objects = [
        Truth(thing.category, thing.look, thing.model_id, thing.box, bool(px >= _LEAST_SEEN_PX))
        for thing, px in zip(scene.objects, most_px[1:], strict=True)
    ]
    models = [thing.model_id for thing in objects]
    unique = [i for i, one in enumerate(objects) if one.seen and models.count(one.model_id) == 1]
    singled_out, sights = [], Views(scene, renderer)
    for index in rng.permutation(unique)[:_GOALS_OF_A_KIND]:
        if (photo := sights.photograph(scene.objects[index])) is not None:
            goal = Goal(f"p{seed}-{index}", "photo", "", encode_jpeg(photo, 512))
            singled_out.append((goal, objects[index]))
    for index in rng.permutation([i for i in unique if objects[i].look])[:_GOALS_OF_A_KIND]:
        text = f"the {objects[index].look} {objects[index].category}"
        singled_out.append((Goal(text, "description", text), objects[index]))
    return Tour(frames, objects, singled_out)


class _Places:
    """The cells where a robot can stand."""

    def __init__(self, scene: Scene) -> None:
        low, high = np.reshape(scene.plan.floor.bounds, (2, 2))
        self.xy = np.moveaxis(
            np.mgrid[low[0] : high[0] : _CELL_M, low[1] : high[1] : _CELL_M], 0, 2
        )
        clearances_m = scene.clearances_m(self.xy.reshape(-1, 2), height_m=1.0, up_to_m=0.6)
        self.clearance_m = clearances_m.reshape(self.xy.shape[:2])
        parts, _ = ndimage.label(self.clearance_m > 0.17, np.ones((3, 3)))
        self.free = parts == np.bincount(parts[parts > 0]).argmax()


def _drive(places: _Places, rng: np.random.Generator) -> Iterator[Pose]:
    """Always to the nearest open place that is not near the way so far."""
    cost = np.where(places.free, 1.6 - places.clearance_m, np.inf)
    to_visit = places.free & (places.clearance_m > 0.35)
    cell, yaw = tuple(rng.choice(np.argwhere(to_visit))), 0.0
    while to_visit.any():
        routes = MCP_Geometric(cost)
        distances, _ = routes.find_costs([cell])
        cell = np.unravel_index(np.where(to_visit, distances, np.inf).argmin(), cost.shape)
        path = places.xy[tuple(np.transpose(routes.traceback(cell)))]
        nearby, _ = MCP_Geometric(np.where(places.free, _CELL_M, np.inf)).find_costs([cell])
        to_visit &= nearby > _STOPS_APART_M
        steps = path[:: round(_STEP_M / _CELL_M + 0.4)]
        for here, ahead in itertools.pairwise(steps):
            turn = Pose(*here, yaw).bearing_to(ahead)
            for _ in range(turns := max(1, round(abs(turn) / _TURN_RAD))):
                yaw += turn / turns
                yield Pose(*here, yaw)
        for _ in range(4):  # a look to one side
            yaw += _TURN_RAD
            yield Pose(*path[-1], yaw)
