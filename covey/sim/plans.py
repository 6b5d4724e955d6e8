"""Reading a floor plan from a user's file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import shapely
from shapely import Polygon
from shapely.affinity import translate

from covey.core.documents import errors_in, read_json, refuse_newer, with_keys_as
from covey.core.errors import InputError, suggest
from covey.core.files import MB
from covey.core.respelling import refuse_misspelt
from covey.sim.floor import (
    Plan,
    Room,
    RoomKind,
    assemble_plan,
    check_area,
    check_extent,
    drawn_origin,
    polygons,
)
from covey.sim.plan_terrain import read_terrain
from covey.sim.rosmap import load_ros_map

__all__ = ["Plan", "load_plan"]

_KINDS: dict[str, RoomKind] = {
    **{kind: kind for kind in get_args(RoomKind)},
    "dining": "living_dining",
    "kitchen_dining": "kitchen",
    "office": "room",
    "studio": "room",
}
_NOT_INDOORS = {"balcony", "elevator", "garden", "loggia", "shaft", "staircase", "terrace", "void"}
_MOST = {"areas": 1000, "walls": 5000, "doors": 1000, "windows": 1000, "terrain": 1000}
_MOST_CORNERS, _MOST_CROSSINGS = 500, 20  # of one polygon
_FORM = (
    'A plan is {"areas": [{"type": "KITCHEN", "poly": [x0, y0, x1, y1, ...]}], "walls": [...], '
    '"doors": [...], "windows": [...]}, in metres.'
)


def load_plan(path: Path) -> Plan:
    """A plan drawn in JSON, or a ROS occupancy map's YAML."""
    if path.suffix.lower() in (".yaml", ".yml"):
        return load_ros_map(path)
    drawing = _read_drawing(path)
    rooms = [room for i, area in enumerate(drawing["areas"]) for room in _rooms(path, i, area)]
    if not rooms:
        raise InputError(f"The plan {path} has no indoor area with any floor. {_FORM}")
    bounds = shapely.total_bounds([room.outline for room in rooms])
    check_extent(f"The plan {path}", bounds[2:] - bounds[:2], "Give its coordinates in metres.")
    check_area(f"The plan {path}", sum(room.outline.area for room in rooms))
    x, y = drawn_origin(str(path), bounds)
    rooms = [Room(kind, translate(outline, -x, -y)) for kind, outline in rooms]

    def shapes(key: str) -> list[Polygon]:
        rings = enumerate(drawing.get(key) or [])
        parts = [part for index, ring in rings for part in _outline(path, f"{key}[{index}]", ring)]
        # Doors in another unit than the rooms would silently leave every room sealed.
        if parts and not shapely.dwithin(parts, shapely.box(*bounds), 1).any():
            raise InputError(
                f'In the plan {path}, none of the "{key}" is near an area. Give all its '
                "coordinates in metres, from one origin."
            )
        return [translate(part, -x, -y) for part in parts]

    walls, doors, windows = map(shapes, ("walls", "doors", "windows"))
    plan = assemble_plan(str(path), rooms, walls, doors, windows)
    terrain = read_terrain(drawing.get("terrain") or [], plan.floor, (x, y), str(path))
    return replace(plan, terrain=terrain)


def _read_drawing(path: Path) -> dict[str, Any]:
    drawing = read_json(path, "plan", MB, _FORM)
    with errors_in(path):
        drawing = with_keys_as(drawing, ["format", *_MOST]) if isinstance(drawing, dict) else {}
        refuse_misspelt(drawing, frozenset(_MOST))
    refuse_newer(path, drawing.get("format"))
    if not drawing.get("areas"):
        raise InputError(f'The plan {path} has no "areas". {_FORM}')
    for key, most in _MOST.items():
        if not isinstance(entries := drawing.get(key), list | None):
            raise InputError(f'In the plan {path}, "{key}" is not a list. {_FORM}')
        if len(entries or []) > most:
            raise InputError(f'The plan {path} has over {most:,} "{key}". Give a part of it.')
    return drawing


def _rooms(path: Path, index: int, entry: object) -> list[Room]:
    with errors_in(f"In the plan {path}, areas[{index}]"):
        area = with_keys_as(entry, ("type", "poly")) if isinstance(entry, dict) else {}
    if not isinstance(area.get("type"), str) or "poly" not in area:
        raise InputError(f'In the plan {path}, areas[{index}] lacks a "type" or "poly". {_FORM}')
    name = re.sub(r"[\s-]+", "_", area["type"].strip().lower())
    if name in _NOT_INDOORS:
        return []
    if name not in _KINDS:
        raise InputError(
            f"In the plan {path}, areas[{index}] has the unknown type {area['type']!r}. "
            + suggest(name, _KINDS)
        )
    parts = _outline(path, f"areas[{index}].poly", area["poly"])
    return [Room(_KINDS[name], part) for part in parts]


def _outline(path: Path, where: str, ring: Any) -> list[Polygon]:
    """A ring as valid polygons: rounding can make one cross itself, or flatten it to nothing."""
    try:
        corners = np.array(ring, dtype=float)
    except (TypeError, ValueError, OverflowError):
        corners = np.empty(0)
    is_ring = corners.shape[1:] in ((), (2,)) and corners.size >= 6 and corners.size % 2 == 0
    if not is_ring or not np.isfinite(corners).all():
        raise InputError(
            f"In the plan {path}, {where} is not a polygon. Give three or more corners as finite "
            "numbers, [x0, y0, x1, y1, ...]."
        )
    if corners.size > 2 * _MOST_CORNERS:
        raise InputError(
            f"In the plan {path}, {where} has over {_MOST_CORNERS} corners. Simplify or split it."
        )
    corners = corners.reshape(-1, 2)
    edges = shapely.linestrings(np.stack([corners, np.roll(corners, 1, axis=0)], axis=1))
    # Mending a scribble would take minutes.
    if shapely.STRtree(edges).query(edges, "crosses").shape[1] > 2 * _MOST_CROSSINGS:
        raise InputError(
            f"In the plan {path}, {where} crosses itself over {_MOST_CROSSINGS} times. List its "
            "corners in order."
        )
    return polygons(shapely.make_valid(Polygon(corners)))
