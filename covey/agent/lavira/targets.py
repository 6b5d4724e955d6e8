"""From a box on a view to the map."""

import math

import numpy as np

from covey.agent.lavira.answers import Shares
from covey.core.camera import Frame
from covey.core.geometry import Point2
from covey.core.goals import encode_jpeg
from covey.language.programs.images.panorama import BoxPx, Panorama
from covey.language.programs.images.patches import Choice
from covey.language.programs.images.placing import Edge, place
from covey.mapping.casting import cast
from covey.mapping.floor import FloorGrid
from covey.mapping.voxel_map import VoxelMap
from covey.perception.boxes import cut_out
from covey.perception.perceiver import Candidate

_PATCH_SHARE = 0.015  # of the picture's width, each way
_SHORT_M = 0.2  # or the nearest place to the foot of a wall might be behind it
_AT_ITS_WORD = 0.95  # nothing calibrates it. It is final, so no candidate must be able to beat it
_CROP_PX = 192


def heading_of(view: Frame) -> float:
    x, y = view.world_from_camera[:2, 2].tolist()
    return math.atan2(y, x)


def crop_of(view: Frame, box: Shares) -> bytes:
    return encode_jpeg(cut_out(view.rgb, _box_px(view, box)), _CROP_PX)


class Targets:
    def __init__(self, voxels: VoxelMap, floor: FloorGrid, range_m: float) -> None:
        self._voxels, self._floor, self._range_m = voxels, floor, range_m

    def waypoint(self, view: Frame, box: Shares) -> Point2:
        """Where the box's bottom centre is. With no depth there, its ray is cast into the map."""
        (left, _, right, bottom), lens = _box_px(view, box), view.intrinsics
        column, row = int((left + right) / 2), max(round(bottom) - 1, 0)
        reach = math.ceil(_PATCH_SHARE * lens.width)
        patch = view.depth_m[max(row - reach, 0) : row + 1, max(column - reach, 0) : column + reach]
        eye, rotation = view.world_from_camera[:3, 3].astype(float), view.world_from_camera[:3, :3]
        ray = rotation @ ((column - lens.cx) / lens.fx, (row - lens.cy) / lens.fy, 1.0)
        if len(readings_m := patch[np.isfinite(patch)]):
            depth_m = float(np.median(readings_m))
        else:
            rays, ground_m = ray.reshape(1, 1, 3), self._ground_m(view)
            depth_m = abs(cast(self._voxels, eye, rays, self._range_m, ground_m).item())
        x, y, _ = (eye + ray * max(min(depth_m, self._range_m) - _SHORT_M, 0.0)).tolist()
        return x, y

    def thing(self, view: Frame, box: Shares) -> Candidate | None:
        """The boxed thing itself, unless it is beyond the map."""
        panorama = Panorama([view], heading_of(view))
        if not (rect := panorama.rect_of(0, _box_px(view, box))).area:
            return None
        placed = place(panorama, Choice(rect), self._voxels, self._ground_m(view), self._range_m)
        if isinstance(placed, Edge):
            return None
        x, y = view.world_from_camera[:2, 3].tolist()
        return Candidate(placed, _AT_ITS_WORD, _AT_ITS_WORD, True, "the VLM's choice", (x, y))

    def _ground_m(self, view: Frame) -> float:
        return float(self._floor.ground_under(view.world_from_camera[None, :2, 3])[0])


def _box_px(view: Frame, box: Shares) -> BoxPx:
    (left, top, right, bottom), lens = box, view.intrinsics
    return left * lens.width, top * lens.height, right * lens.width, bottom * lens.height
