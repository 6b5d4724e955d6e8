"""The "terrain" list of a plan's JSON file."""

import math
from typing import Annotated, Any

import numpy as np
import shapely
from pydantic import BeforeValidator, Field, ValidationError

from covey.core.documents import errors_in, spelt_as, with_keys_as
from covey.core.errors import InputError, suggest
from covey.core.geometry import Point2
from covey.core.respelling import respelt
from covey.core.robot import Settings
from covey.core.validation import explained
from covey.sim.terrain import Feature, Glass, Terrain, drop, level, ramp, stairs, threshold

_FORM = 'Each is like {"kind": "threshold", "poly": [x0, y0, x1, y1, ...], "height_m": 0.04}.'
_REACH_M = 300.0  # from the floor's centre, which is beyond the largest plan


def _paired(numbers: Any) -> Any:
    if isinstance(numbers, list) and not any(isinstance(each, list) for each in numbers):
        if len(numbers) % 2:
            raise ValueError("Give an x and a y for each point")
        return list(zip(numbers[::2], numbers[1::2], strict=True))
    return numbers


_Points = Annotated[list[Point2], BeforeValidator(_paired)]
_Height = Annotated[float, Field(strict=True, ge=-3, le=2)]


class _Area(Settings):
    poly: Annotated[_Points, Field(min_length=3, max_length=500)]


class _Threshold(_Area):
    height_m: Annotated[float, Field(strict=True, gt=0, le=0.3)]


class _Level(_Area):
    height_m: Annotated[float, Field(strict=True, ge=-3, le=1)]


class _Drop(_Area):
    depth_m: Annotated[float, Field(strict=True, gt=0, le=3)] = 1.0


class _Incline(_Area):
    from_m: _Height
    to_m: _Height
    toward_rad: Annotated[float, Field(strict=True, ge=-math.tau, le=math.tau)]


class _Pane(Settings):
    line: Annotated[_Points, Field(min_length=2, max_length=2)]


_KINDS: dict[str, tuple[type[_Area | _Pane], Any]] = {
    "threshold": (_Threshold, threshold),
    "level": (_Level, level),
    "ramp": (_Incline, ramp),
    "stairs": (_Incline, stairs),
    "drop": (_Drop, drop),
    "glass": (_Pane, Glass),
}


def read_terrain(entries: list[Any], floor: shapely.Polygon, origin: Point2, plan: str) -> Terrain:
    """`origin` is the point of the drawing that is (0, 0) on the `floor`."""
    return Terrain(
        _part(entry, floor, origin, f"In the plan {plan}, terrain[{index}]")
        for index, entry in enumerate(entries)
    )


def _part(entry: Any, floor: shapely.Polygon, origin: Point2, where: str) -> Feature | Glass:
    with errors_in(where):
        entry = with_keys_as(entry, ["kind"]) if isinstance(entry, dict) else {}
    if not isinstance(kind := entry.pop("kind", None), str):
        raise InputError(f'{where} lacks a "kind". {_FORM}')
    if (kind := spelt_as(kind, _KINDS)) not in _KINDS:
        raise InputError(f"{where} has the unknown kind {kind!r}. {suggest(kind, _KINDS)}")
    form, make = _KINDS[kind]
    try:
        with errors_in(where):
            checked = form.model_validate(respelt(form, entry))
    except ValidationError as error:
        raise InputError(f"{where}: {explained(form, error)}") from None
    points = np.subtract(checked.line if isinstance(checked, _Pane) else checked.poly, origin)
    shape = shapely.LineString(points) if kind == "glass" else shapely.Polygon(points)
    if np.abs(points - floor.centroid.coords[0]).max() > _REACH_M or not floor.intersects(
        shape.envelope
    ):
        raise InputError(f"{where} does not lie on the floor. Give it in the plan's own metres.")
    if not shape.is_valid:
        raise InputError(f"{where} has no size, or crosses itself. List its corners in order.")
    sites = map(tuple, points.tolist()) if kind == "glass" else [shape]
    part: Feature | Glass = make(*sites, **checked.model_dump(exclude={"poly", "line"}))
    return part
