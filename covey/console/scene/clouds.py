"""The map in a browser, as a point cloud for each patch of floor, of a bounded size in all."""

import math
import operator
import time
from collections import defaultdict
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import viser

from covey.console.scene.painting import Colouring, Style, paint
from covey.console.scene.palette import Palette
from covey.core.arrays import Floats
from covey.team.snapshot import MapPiece, TeamMap

MAX_POINTS = 300_000  # which a laptop with no graphics card can still turn
_PATCH_PIECES = 4
_DEEPEST_M = 10.0  # below the floor
_TURN_S = 0.2  # after which the robots are drawn again
_POINT_PER_CELL = 0.62  # viser draws a point at twice its size

_Patch = tuple[int, int]
_corners: WeakKeyDictionary[MapPiece, Floats] = WeakKeyDictionary()


def corners_of(piece: MapPiece) -> Floats:
    """The low one and the high one of its bounds."""
    if (corners := _corners.get(piece)) is None:
        corners = _corners[piece] = np.array([piece.points.min(axis=0), piece.points.max(axis=0)])
    return corners


@dataclass(frozen=True)
class _Drawn:
    pieces: list[MapPiece]
    style: Style
    cloud: viser.PointCloudHandle
    at_s: float


class Clouds:
    def __init__(self, scene: viser.SceneApi, palette: Palette) -> None:
        self._scene = scene
        self._palette = palette
        self._drawn: dict[_Patch, _Drawn] = {}

    def show(self, team_map: TeamMap, colouring: Colouring, floor_m: float, top_m: float) -> bool:
        """Draws for a moment, what has waited longest first. True if nothing is left to draw."""
        patches: defaultdict[_Patch, list[MapPiece]] = defaultdict(list)
        for (x, y, _), piece in team_map.pieces.items():
            if len(piece.points) and floor_m - _DEEPEST_M < corners_of(piece)[0, 2] < top_m:
                patches[x // _PATCH_PIECES, y // _PATCH_PIECES].append(piece)
        for patch in self._drawn.keys() - patches.keys():
            self._drawn.pop(patch).cloud.remove()

        voxels = sum(len(piece.points) for pieces in patches.values() for piece in pieces)
        stride = max(1, math.ceil(math.sqrt(voxels / MAX_POINTS) - 0.25))
        style = Style(colouring, stride * team_map.voxel_m, floor_m, top_m)
        stale = [each for each in patches if not self._is_current(each, patches[each], style)]
        stale.sort(key=lambda patch: self._drawn[patch].at_s if patch in self._drawn else -math.inf)
        deadline_s = time.monotonic() + _TURN_S
        for patch in stale:
            self._draw(patch, patches[patch], style)
            if time.monotonic() > deadline_s:
                return patch == stale[-1]
        return True

    def _is_current(self, patch: _Patch, pieces: list[MapPiece], style: Style) -> bool:
        drawn = self._drawn.get(patch)
        return (
            drawn is not None
            and (drawn.style, len(drawn.pieces)) == (style, len(pieces))
            and all(map(operator.is_, drawn.pieces, pieces))
        )

    def _draw(self, patch: _Patch, pieces: list[MapPiece], style: Style) -> None:
        points, colours = paint(pieces, style, self._palette)
        # It has no position of its own, since viser shows a new node at the origin at first.
        cloud = self._scene.add_point_cloud(
            "/map{}_{}".format(*patch),
            points.astype(np.float32),
            colours,
            precision="float32",
            point_size=style.cell_m * _POINT_PER_CELL,
            point_shading="flat",
        )
        self._drawn[patch] = _Drawn(pieces, style, cloud, time.monotonic())
