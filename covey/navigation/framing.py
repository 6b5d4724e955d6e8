"""Where to stand to see an object, found by casting the camera's rays into the voxel map."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import distance

from covey.core.arrays import Floats, Ints, compiled
from covey.core.camera import Intrinsics, base_from_camera
from covey.core.geometry import Box, Point2, Point3
from covey.core.sensors import Camera
from covey.mapping.blocks import UNKNOWN, VOXEL_M, Codes, voxel_of
from covey.mapping.voxel_map import VoxelMap
from covey.navigation.routes import Routes

_RAY_COLUMNS = 24
_STEP_M = 0.7 * VOXEL_M
_MOST_UNKNOWN_M = 0.25  # along a ray, since there may be a wall in it
_BLIND_BELOW_M = 0.3  # where a level camera leaves much unknown
_STAND_STRIDE_CELLS = 3
_BEST_CLOSE_UP = 0.97  # of the very best, since a long sofa looks nearly as large from all along it
_BEST_PORTRAIT, _FAIR_PORTRAIT = 0.9, 0.5
_BEHIND_COSINE = -0.5  # from the next room, the wall behind a thing passes for its back
_STOP_SHORT_M, _STOP_WELL_SHORT_M = 0.35, 0.65
_GOOD_STANDS = 8
_FAIR_VIEW = 0.2  # of the best
_BERTH_M = 0.95  # to a person's centre: their radius, 0.5 m, and the robot's error in stopping

_MAX_REACH = np.array([300, 300, 100])  # voxels from a box's centre, whatever size a peer gave it

_CLOSE_UP_M = 1.5
_GLANCE_RAD = math.radians(30)
_OUT_OF_VIEW_WORTH = 0.3

_PORTRAIT_M = 2.5
_ELSEWHERE_M = 0.8
_CUT_OFF_COST = 0.3  # for each ray on the image's rim that meets the object
_SAME_SIDE_COSINE = 0.85
_SAME_SIDE_WORTH = 0.7


class Framing:
    """Each method gives the places that will do, of shape (n, 2). None do if none sees the box.

    One who `walks` is given a berth, and fills their box although the map leaves them out.
    """

    def __init__(self, camera: Camera, lens: Intrinsics, voxels: VoxelMap) -> None:
        self._camera = camera
        self._voxels = voxels
        rays = lens.rays(max(lens.width // _RAY_COLUMNS, 1))
        self._view, self._down, self._up = (
            rays @ base_from_camera(0.0, pitch_rad)[:3, :3].T
            for pitch_rad in (camera.pitch_rad, _GLANCE_RAD, -_GLANCE_RAD)
        )
        self._rim = np.vstack([*self._view[[0, -1]], self._view[:, 0], self._view[:, -1]])

    def close_up(
        self,
        routes: Routes,
        box: Box,
        seen_from: Point2,
        walks: bool = False,
        is_brief: bool = False,
    ) -> Floats:
        """A step or less from where the object looks largest: the places to stop and claim it.

        Glances up and down count too, or the best view of a low thing would be from far off.
        """
        stands = _places_before(routes, box, seen_from, _CLOSE_UP_M, walks)
        bundles = self._view, self._down, self._up
        in_view, below, above = self._count_rays(routes, stands, box, walks, *bundles)
        worth = (in_view + below + above) * np.where(in_view > 0, 1.0, _OUT_OF_VIEW_WORTH)
        best, short_m = _nearly_best(stands, worth, _BEST_CLOSE_UP), _STOP_SHORT_M
        if is_brief:
            good = np.argsort(-worth, kind="stable")[: min(_GOOD_STANDS, np.count_nonzero(worth))]
            best, short_m = np.vstack([best, stands[good]]), _STOP_WELL_SHORT_M
        is_near = distance.cdist(stands, best).min(axis=1, initial=np.inf) <= short_m
        return np.compress(is_near & (worth >= _FAIR_VIEW * worth.max(initial=0)), stands, axis=0)

    def portrait(
        self,
        routes: Routes,
        box: Box,
        seen_from: Point2,
        tried: Sequence[Point2],
        walks: bool = False,
        is_brief: bool = False,
    ) -> Floats:
        """Where it is large but whole, and best from a new side: the places to recognise it.

        If it `is_brief`, any fair view will do.
        """
        stands = _places_before(routes, box, seen_from, _PORTRAIT_M, walks)
        for place in tried:
            stands = stands[np.linalg.norm(stands - place, axis=1) > _ELSEWHERE_M]
        in_view, on_rim = self._count_rays(routes, stands, box, walks, self._view, self._rim)
        worth = np.sqrt(in_view) / (1 + _CUT_OFF_COST * on_rim)
        if is_brief:
            return _nearly_best(stands, worth, _FAIR_PORTRAIT)
        is_same_side = _alignment(stands, box, seen_from) > _SAME_SIDE_COSINE
        novelty = np.where(is_same_side, _SAME_SIDE_WORTH, 1.0)
        return _nearly_best(stands, worth * novelty, _BEST_PORTRAIT)

    def _count_rays(
        self, routes: Routes, stands: Floats, box: Box, walks: bool, *bundles: Floats
    ) -> list[Ints]:
        target = box.grown(VOXEL_M)
        ways = box.xy - stands
        ahead = ways / np.linalg.norm(ways, axis=1, keepdims=True).clip(min=VOXEL_M)
        places = stands + self._camera.forward_m * ahead
        grounds_m = routes.floor.ground_under(stands)
        eyes = np.column_stack([places, grounds_m + self._camera.height_m])
        extent = voxel_of(np.vstack([eyes, target.low, target.high]))
        middle = voxel_of(np.array([*box.xy, grounds_m.min() if len(stands) else 0.0]))
        low = np.maximum(extent.min(axis=0), middle - _MAX_REACH)
        high = np.minimum(extent.max(axis=0) + 1, middle + _MAX_REACH)
        low[2] = middle[2]
        codes, corner = self._voxels.codes(low, high.clip(min=low + 1)), low * VOXEL_M
        return [
            _rays_on_target(
                codes,
                eyes - corner,
                rays.reshape(-1, 3).T.copy(),
                target.low - corner,
                target.high - corner,
                walks,
            )
            for rays in bundles
        ]


def places_near(routes: Routes, box: Box, reach_m: float = _CLOSE_UP_M) -> Floats:
    """A lattice of the places around a box where the robot can stand."""
    window = routes.floor.window(box.xy, reach_m + max(box.size[:2]) / 2)
    lattice = tuple(slice(side.start, side.stop, _STAND_STRIDE_CELLS) for side in window)
    usable = np.isfinite(routes.cost_facing(box.xy)[lattice]) & (routes.slack_m[lattice] >= 0)
    thinned = np.argwhere(usable)
    return routes.floor.centres(_STAND_STRIDE_CELLS * thinned + (window[0].start, window[1].start))


def _places_before(
    routes: Routes, box: Box, seen_from: Point2, reach_m: float, walks: bool
) -> Floats:
    berth_m = (routes.floor.chassis.radius_m + _BERTH_M) * walks
    stands = places_near(routes, box, max(reach_m, berth_m + _STOP_SHORT_M))
    is_clear = np.linalg.norm(stands - box.xy, axis=1) >= berth_m
    return np.compress(is_clear & (_alignment(stands, box, seen_from) > _BEHIND_COSINE), stands, 0)


def _alignment(stands: Floats, box: Box, seen_from: Point2) -> Floats:
    """The cosine of the angle, at the box, between each stand and where it was seen from."""
    ways, before = stands - box.xy, np.subtract(seen_from, box.xy)
    lengths = np.linalg.norm(ways, axis=1) * np.linalg.norm(before)
    return np.asarray(ways @ before / np.maximum(lengths, 1e-9))


def _nearly_best(stands: Floats, worth: Floats, share: float) -> Floats:
    return np.compress((worth > 0) & (worth >= share * worth.max(initial=0)), stands, axis=0)


@compiled
def _rays_on_target(
    codes: Codes, eyes: Floats, rays: Floats, low: Floats, high: Floats, is_filled: bool
) -> Ints:
    """From each eye, turned toward the box, how many `rays` (3, n) first meet a voxel inside it.

    Most rays miss the box. Finding which has a loop of its own, which compiles to SIMD.
    """
    counts = np.zeros(len(eyes), np.int64)
    turned, spans = rays.copy(), np.empty((2, rays.shape[1]))
    ahead, left, east, north, up = rays[0], rays[1], turned[0], turned[1], turned[2]
    enters, leaves = spans[0], spans[1]
    for eye in range(len(eyes)):
        x, y, z = eyes[eye, 0], eyes[eye, 1], eyes[eye, 2]
        yaw = math.atan2((low[1] + high[1]) / 2 - y, (low[0] + high[0]) / 2 - x)
        cos, sin = math.cos(yaw), math.sin(yaw)
        for n in range(len(up)):
            east[n], north[n] = cos * ahead[n] - sin * left[n], sin * ahead[n] + cos * left[n]
        for n in range(len(up)):
            enters[n], leaves[n] = 0.0, np.inf
        for axis in range(3):
            along, at = turned[axis], eyes[eye, axis]
            near, far = low[axis] - at, high[axis] - at
            for n in range(len(along)):
                per_step = 1 / (along[n] + 1e-12)
                a, b = near * per_step, far * per_step
                enters[n], leaves[n] = max(enters[n], min(a, b)), min(leaves[n], max(a, b))
        counts[eye] = _count_stopped(codes, (x, y, z), turned, spans, is_filled)
    return counts


@compiled
def _count_stopped(codes: Codes, eye: Point3, rays: Floats, spans: Floats, is_filled: bool) -> int:
    """How many rays first meet a voxel within their spans of depth."""
    count = 0
    for n in range(rays.shape[1]):
        enters, leaves = spans[0, n], spans[1, n]
        depth, unknown_m = 0.1, 0.0
        while enters < leaves and depth < leaves:
            i = int((eye[0] + depth * rays[0, n]) / VOXEL_M)
            j = int((eye[1] + depth * rays[1, n]) / VOXEL_M)
            k = int((eye[2] + depth * rays[2, n]) / VOXEL_M)
            if not (0 <= i < codes.shape[0] and 0 <= j < codes.shape[1] and k < codes.shape[2]):
                break
            if k <= 0 or (is_filled and depth >= enters):
                count += depth >= enters
                break
            code = codes[np.uint64(i), np.uint64(j), np.uint64(k)]
            if code == UNKNOWN:
                unknown_m += _STEP_M * (depth < enters and k * VOXEL_M > _BLIND_BELOW_M)
                if unknown_m > _MOST_UNKNOWN_M:
                    break
            elif not code & 1:
                count += depth >= enters
                break
            depth += _STEP_M
    return count
