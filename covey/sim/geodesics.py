"""Where a body can stand in a scene, and how far it is between two such places."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.core.robot import Chassis
from covey.deploy.rules.places import CELL_M, SLIMMEST_M, Places
from covey.sim.footprints import half_sides_m
from covey.sim.scene import Scene

ROBOT = Chassis()  # the benchmark's
_MEASURED_CLEARANCE_M = 0.4


class Geodesics(Places):
    """The connected places at the scene's entry, or else the largest set, on a 5 cm lattice.

    A rectangular body passes wherever its width does.
    """

    def __init__(self, scene: Scene, body: Chassis = ROBOT) -> None:
        radius_m = _passing_radius_m(body)
        low, high = np.reshape(scene.plan.floor.bounds, (2, 2)) / CELL_M
        shape = np.ceil(high - np.floor(low)).astype(int) + 1
        lattice = np.moveaxis(np.indices(tuple(shape)), 0, -1) + np.floor(low).astype(int)
        points, up_to_m = lattice.reshape(-1, 2) * CELL_M, max(_MEASURED_CLEARANCE_M, radius_m)
        clearance_m = room_for_m(body, scene, points, up_to_m).reshape(shape)
        islands, count = ndimage.label(clearance_m >= radius_m, np.ones((3, 3)))
        if count == 0:
            raise InputError(
                f"The plan {scene.plan.name} has no room for a body {2 * radius_m:g} m wide. "
                "Give a larger one."
            )
        members = islands[islands > 0]
        if scene.entry is not None:
            off_m = np.linalg.norm(lattice[islands > 0] * CELL_M - scene.entry, axis=1)
            members = members[off_m <= off_m.min() + radius_m]
        elif not scene.terrain.is_flat:
            is_ground = scene.terrain.heights_m(lattice[islands > 0] * CELL_M) == 0
            members = members[is_ground] if is_ground.any() else members
        is_place = islands == np.bincount(members).argmax()

        super().__init__(is_place, lattice[0, 0])
        self.clearance_m: Floats = clearance_m[is_place]


_known: WeakKeyDictionary[Scene, dict[tuple[float, ...], Geodesics]] = WeakKeyDictionary()


def geodesics_of(scene: Scene, body: Chassis = ROBOT) -> Geodesics:
    """Built once, for as long as the scene lives."""
    climbs = () if scene.terrain.is_flat else (body.step_m, body.slope_rad)
    known, key = _known.setdefault(scene, {}), (_passing_radius_m(body), body.height_m, *climbs)
    if key not in known:
        known[key] = Geodesics(scene, body)
    return known[key]


def ablest(bodies: Sequence[Chassis]) -> Chassis:
    """The benchmark's robot, but as slim as any of these, and as good at climbing."""
    return Chassis(
        radius_m=min(map(_passing_radius_m, (ROBOT, *bodies))),
        step_m=max(body.step_m for body in (ROBOT, *bodies)),
        slope_rad=max(body.slope_rad for body in (ROBOT, *bodies)),
    )


def room_for_m(body: Chassis, scene: Scene, points: Floats, up_to_m: float) -> Floats:
    """How far each point is from a wall, furniture, or ground that the body cannot cross."""
    clearances_m = scene.clearances_m(points, body.height_m, up_to_m)
    if len(barriers := scene.terrain.barriers(body).xy):
        to_barrier_m, _ = KDTree(barriers).query(points, distance_upper_bound=up_to_m)
        clearances_m = np.minimum(clearances_m, to_barrier_m)
    return clearances_m


def _passing_radius_m(body: Chassis) -> float:
    return max(min(half_sides_m(body)), SLIMMEST_M)
