"""Where a robot may drive, as polygons in its own frame."""

from functools import cached_property
from typing import Annotated

import numpy as np
import shapely
from pydantic import AfterValidator, Field

from covey.core.arrays import Floats
from covey.core.geometry import Point2
from covey.core.robot import Settings

_MOST_CORNERS = 1000


def _simple(corners: tuple[Point2, ...]) -> tuple[Point2, ...]:
    if len(corners) > _MOST_CORNERS:
        raise ValueError(f"Give a zone at most {_MOST_CORNERS:,} corners")
    if len(corners) < 3 or not shapely.Polygon(corners).is_valid:
        raise ValueError("List three or more [x, y] corners, in order round the zone")
    return corners


_Metres = Annotated[float, Field(strict=True, ge=-1e7, le=1e7)]
_Polygon = Annotated[tuple[tuple[_Metres, _Metres], ...], AfterValidator(_simple)]


class Zones(Settings):
    keep_in: tuple[_Polygon, ...] = ()  # the robot stays within their union, if there are any
    keep_out: tuple[_Polygon, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.keep_in or self.keep_out)

    def clearance_m(self, points: Floats) -> Floats:
        """How far each of the (n, 2) points is from forbidden ground. Negative within it."""
        clearance_m = np.full(len(points), np.inf)
        for area, sign in self._areas:
            inward = np.where(shapely.contains_xy(area, points), sign, -sign)
            depth_m = shapely.distance(area.boundary, shapely.points(points))
            clearance_m = np.minimum(clearance_m, inward * depth_m)
        return clearance_m

    @cached_property
    def _areas(self) -> list[tuple[shapely.Geometry, int]]:
        return [
            (shapely.union_all([shapely.Polygon(corners) for corners in polygons]), sign)
            for polygons, sign in ((self.keep_in, 1), (self.keep_out, -1))
            if polygons
        ]
