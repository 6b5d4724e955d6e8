"""Where a team is put down at the start of an episode."""

import math
from collections.abc import Sequence

import numpy as np
import shapely
from scipy import ndimage
from scipy.spatial import KDTree

from covey.core.arrays import Floats, Ints
from covey.core.errors import InputError
from covey.core.geometry import Pose
from covey.core.robot import Chassis
from covey.deploy.rules.viewpoints import CAMERA, INTRINSICS
from covey.sim.geodesics import ROBOT, Geodesics, geodesics_of, room_for_m
from covey.sim.render import Renderer
from covey.sim.scene import Scene

# The protocol's least and greatest distance by path between any two robots.
SPACINGS_M = ((0.0, 1.0), (1.0, 5.0), (5.0, math.inf))
_APART_M = 0.6
CLEARANCE_M = 0.35
_LATTICE_M = 0.1
_OBSTACLE_CELLS = 5  # of a relief, each way, taken as one
_ATTEMPTS = 40
_VIEW_SLOPE = math.tan(INTRINSICS.vertical_fov_rad / 2)


def draw_starts(
    scene: Scene,
    renderer: Renderer,
    robots: int,
    spacing_m: tuple[float, float],
    rng: np.random.Generator,
    largest_team: int = 0,
    bodies: Sequence[Chassis] = (ROBOT,),
) -> tuple[Pose, ...]:
    """Poses at the wanted spacing, or failing that at any, from which nothing low is hidden.

    A crowded flat has too few such places, and then gives those with the least hidden. Teams of
    up to `largest_team` get the first few of the same poses, as far as the spacing has room.
    """
    places = geodesics_of(scene)
    bulk_m = max(body.radius_m for body in (ROBOT, *bodies)) - ROBOT.radius_m
    apart_m, clearance_m = _APART_M + 2 * bulk_m, CLEARANCE_M + bulk_m
    roomy = _fit_for_all(scene, bodies, clearance_m)
    hidden = hidden_obstacles(scene, renderer, places.xy[roomy])
    wanted = max(robots, largest_team)
    for most_hidden in (0, 5, 25, math.inf):
        for window_m in (spacing_m, (0.0, math.inf)):
            team: list[int] = []
            for _ in range(_ATTEMPTS):
                allowed = roomy[hidden <= most_hidden]
                attempt = _scatter(places, allowed, wanted, apart_m, window_m, rng)
                if len(team := max(team, attempt, key=len)) == wanted:
                    break
            if len(team) >= robots:
                points = places.xy[team[:robots]].tolist()
                return tuple(Pose(x, y, rng.uniform(-math.pi, math.pi)) for x, y in points)
    raise InputError(
        f"The plan {scene.plan.name} has no room to start {robots} robots {apart_m:.2g} m apart "
        f"and {clearance_m:.2g} m from obstacles, on the floor at height 0. Use fewer or "
        "smaller robots, or a larger plan."
    )


def _fit_for_all(scene: Scene, bodies: Sequence[Chassis], clearance_m: float) -> Ints:
    """The places that any of the bodies could leave. Robots that share a frame share a floor."""
    places = geodesics_of(scene)
    roomy = places.every(_LATTICE_M)
    roomy = roomy[places.clearance_m[roomy] >= CLEARANCE_M]
    for body in set(bodies) - {ROBOT}:
        is_clear = room_for_m(body, scene, places.xy[roomy], clearance_m) >= clearance_m
        roomy = roomy[is_clear & geodesics_of(scene, body).holds(places.xy[roomy])]
    if scene.terrain.is_flat:
        return roomy
    uneven = shapely.union_all([feature.outline for feature in scene.terrain.features])
    on_the_flat: Ints = roomy[~shapely.contains_xy(uneven.buffer(clearance_m), places.xy[roomy])]
    return on_the_flat


def hidden_obstacles(scene: Scene, renderer: Renderer, points: Floats) -> Ints:
    """For each point, how many 5 cm obstacle cells in line of sight lie wholly below the view."""
    tops = _low_obstacle_tops(scene)
    blind_m = (CAMERA.height_m - tops[:, 2]) / _VIEW_SLOPE
    pairs = KDTree(points).query_ball_point(tops[:, :2], blind_m)
    point = np.array([index for near in pairs for index in near], int)
    top = np.repeat(np.arange(len(tops)), [len(near) for near in pairs])
    eyes = np.insert(points[point], 2, CAMERA.height_m, axis=1)
    sight = tops[top] - eyes
    range_m = np.linalg.norm(sight, axis=1)
    is_in_sight = renderer.distances_m(eyes, sight / range_m[:, None]) > range_m - 0.1
    return np.bincount(point[is_in_sight], minlength=len(points))


def _low_obstacle_tops(scene: Scene) -> Floats:
    """(x, y, height) of each obstacle cell that ends below the camera."""
    tops = [np.empty((0, 3))]
    for thing in scene.objects:
        relief = thing.relief
        top_m = ndimage.maximum_filter(relief.top_m, _OBSTACLE_CELLS)
        is_low = np.zeros(top_m.shape, bool)
        is_low[_OBSTACLE_CELLS // 2 :: _OBSTACLE_CELLS, _OBSTACLE_CELLS // 2 :: _OBSTACLE_CELLS] = (
            True
        )
        is_low &= np.isfinite(top_m) & (top_m < CAMERA.height_m)
        tops.append(np.column_stack([relief.centres(is_low), top_m[is_low]]))
    return np.concatenate(tops)


def _scatter(
    places: Geodesics,
    allowed: Ints,
    robots: int,
    apart_m: float,
    window_m: tuple[float, float],
    rng: np.random.Generator,
) -> list[int]:
    """Add robots at random, each at the right distance from those before, until none fits."""
    least_m, most_m = window_m
    team: list[int] = []
    while len(team) < robots and len(allowed):
        team.append(int(rng.choice(allowed)))
        path_m = places.distances_m(team[-1], least_m if math.isinf(most_m) else most_m)[allowed]
        straight_m = np.linalg.norm(places.xy[allowed] - places.xy[team[-1]], axis=1)
        allowed = allowed[(straight_m >= apart_m) & (least_m <= path_m) & (path_m <= most_m)]
    return team
