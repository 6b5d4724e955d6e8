"""Where the browsers' cameras stand. Each keeps the whole map in view until its user moves it."""

import math
from collections import deque

import numpy as np
import viser

from covey.core.arrays import Floats

_FOV_RAD = math.radians(32)
_DOWN_RAD = math.radians(64)
_ASIDE_RAD = math.radians(10)  # so that walls of both directions show a face
_MARGIN = 1.02
_LEAST_HALF_M = 3.0
_USUAL_ASPECT = 1.3
_SAME_M = 0.05
_MOST_PLACES = 1000


def viewpoint(low: Floats, high: Floats, aspect: float) -> tuple[Floats, Floats]:
    """The position from which a box fills the view, its long side across, and what to look at."""
    center, half = (low + high) / 2, np.maximum((high - low) / 2, (_LEAST_HALF_M, _LEAST_HALF_M, 0))
    heading_rad = (math.pi / 2 if half[0] >= half[1] else 0.0) + _ASIDE_RAD
    level = np.array([math.cos(heading_rad), math.sin(heading_rad), 0])
    ahead = level * math.cos(_DOWN_RAD) - (0, 0, math.sin(_DOWN_RAD))
    right = np.cross(level, (0, 0, 1))
    corners = half * [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    off_axis_m = np.maximum(abs(corners @ right) / aspect, abs(corners @ np.cross(right, ahead)))
    distance_m = np.max(_MARGIN * off_axis_m / math.tan(_FOV_RAD / 2) - corners @ ahead)
    return center - distance_m * ahead, center


class Framing:
    """A slow browser may report an earlier place, or go back to the first, with no hand on it."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        self._box: tuple[Floats, Floats] | None = None
        self._visers_own = server.initial_camera.position
        self._chosen: deque[Floats] = deque(maxlen=_MOST_PLACES)  # by us, and so by no user
        server.initial_camera.fov = _FOV_RAD
        server.initial_camera.near = 0.1

    def follow(self, low: Floats, high: Floats) -> None:
        if self._box is None or not np.array_equal(self._box, (low, high)):
            self._box, first = (low, high), self._server.initial_camera
            first.position, first.look_at = viewpoint(low, high, _USUAL_ASPECT)
            self._chosen.append(first.position)
        for client in self._server.get_clients().values():
            at, (wanted, _) = client.camera.position, viewpoint(low, high, client.camera.aspect)
            if not _is_among(at, [wanted]) and _is_among(at, [self._visers_own, *self._chosen]):
                self.reset(client)

    def reset(self, client: viser.ClientHandle) -> None:
        if self._box is not None:
            position, center = viewpoint(*self._box, client.camera.aspect)
            with client.atomic():
                client.camera.position, client.camera.look_at = position, center
            self._chosen.append(position)


def _is_among(place: Floats, places: list[Floats]) -> bool:
    return bool(np.linalg.norm(np.subtract(places, place), axis=1).min() < _SAME_M)
