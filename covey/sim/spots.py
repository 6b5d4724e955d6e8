"""Where people put things: candidate spots for a model, the likeliest first."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import shapely
from scipy import ndimage

from covey.core.arrays import Floats
from covey.core.geometry import Pose, wrap_angle
from covey.sim.floor import Plan, Room, Span
from covey.sim.layout import Piece, Spot
from covey.sim.library import Model
from covey.sim.relief import CELL_M, Relief

_GAP_M = 0.012
_STEP_M = 0.15
_MOST_SPOTS = 150
_SHELF_HEIGHTS_M = (0.25, 1.1)


def along_walls(
    plan: Plan, room: Room, model: Model, rng: np.random.Generator, elevation_m: float = 0.0
) -> list[Spot]:
    """With its back to a wall. Corners tend to come first, which leaves long stretches free."""
    ranked = []
    margin_m = model.width_m / 2 + _GAP_M
    for face in _faces_of(plan, room):
        spare_m = face.length_m - 2 * margin_m
        if spare_m >= 0:
            for along_m in np.linspace(0, spare_m, int(spare_m / _STEP_M) + 2).tolist():
                rank = rng.random() * (0.15 if along_m in (0, spare_m) and not elevation_m else 1)
                ranked.append((rank, face.at(margin_m + along_m, model.depth_m / 2 + _GAP_M)))
    return [Spot(pose, elevation_m) for _, pose in sorted(ranked)[:_MOST_SPOTS]]


def in_the_open(plan: Plan, room: Room, rng: np.random.Generator) -> list[Spot]:
    """Anywhere, square to the room's longest wall."""
    longest = max(_faces_of(plan, room) or plan.wall_faces, key=lambda face: face.length_m)
    bounds = room.outline.bounds
    points = rng.uniform(bounds[:2], bounds[2:], (2 * _MOST_SPOTS, 2))
    yaws = longest.at(0).yaw + rng.integers(2, size=len(points)) * math.pi / 2
    return [
        Spot(Pose(x, y, wrap_angle(yaw)))
        for (x, y), yaw in zip(points.tolist(), yaws.tolist(), strict=True)
    ]


def beside(neighbour: Piece, model: Model, elevation_m: float = 0.0) -> list[Spot]:
    """To either side, with their backs in line."""
    ahead_m = (model.depth_m - neighbour.model.depth_m) / 2
    aside_m = (model.width_m + neighbour.model.width_m) / 2 + _GAP_M
    return [Spot(neighbour.offset(ahead_m, side * aside_m), elevation_m) for side in (1, -1)]


def above(host: Piece, model: Model, elevation_m: float) -> list[Spot]:
    return [Spot(host.offset((model.depth_m - host.model.depth_m) / 2), elevation_m)]


def before(host: Piece, model: Model, gaps_m: tuple[float, ...], turn_rad: float) -> list[Spot]:
    ahead_m = (host.model.depth_m + model.depth_m) / 2
    return [Spot(host.offset(ahead_m + gap_m, 0, turn_rad)) for gap_m in gaps_m]


def around(table: Piece, chair: Model, rng: np.random.Generator) -> list[Spot]:
    """Drawn up to the table: along its long sides, then at its ends."""
    depth_m, width_m, _ = table.model.size
    out_m = chair.depth_m / 2 - 0.08
    seats = (-width_m / 4, width_m / 4) if width_m > 2 * chair.width_m + 0.25 else (0.0,)
    places = [
        (side * (depth_m / 2 + out_m), left_m, math.pi * (side > 0))
        for left_m in seats
        for side in (1, -1)
    ] + [(0.0, side * (width_m / 2 + out_m), -side * math.pi / 2) for side in (1, -1)]
    return [Spot(table.offset(x, y, turn + rng.normal(0, 0.08))) for x, y, turn in places]


def on_top(host: Piece, model: Model, rng: np.random.Generator) -> Iterator[Spot]:
    """On a level part of the host's top. Clear of its edges, and facing roughly as it does."""
    centres, heights_m = level_places(host.thing.relief, min(model.depth_m, model.width_m))
    looseness_rad = 0.3 if model.width_m < 0.35 else 0.0
    for index in rng.permutation(len(centres))[:40]:
        yaw = wrap_angle(host.spot.pose.yaw + rng.normal(0, looseness_rad))
        x, y = centres[index].tolist()
        yield Spot(Pose(x, y, yaw), float(heights_m[index]))


def level_places(relief: Relief, width_m: float) -> tuple[Floats, Floats]:
    """Where on a top a thing of this width could stand, (n, 2), and how high each place is."""
    top_m = np.nan_to_num(relief.top_m, neginf=0)
    # A thing's foot is usually smaller than the thing.
    foot = max(3, round(0.75 * width_m / CELL_M))
    highest_m = ndimage.maximum_filter(top_m, foot, mode="constant")
    lowest_m = ndimage.minimum_filter(top_m, foot, mode="constant")
    is_shelf = (highest_m - lowest_m < 0.015) & (lowest_m > _SHELF_HEIGHTS_M[0])
    is_shelf &= highest_m < _SHELF_HEIGHTS_M[1]
    return relief.centres(is_shelf), highest_m[is_shelf]


@lru_cache(maxsize=32)
def _faces_of(plan: Plan, room: Room) -> list[Span]:
    """The stretches of wall that bound `room`."""
    spans = []
    for face in plan.wall_faces:
        if face.length_m < 0.3:
            continue
        inset = shapely.LineString([face.at(0, 0.06).xy, face.at(face.length_m, 0.06).xy])
        for part in shapely.get_parts(inset.intersection(room.outline)):
            if part.length > 0.3:
                first_m, last_m = sorted(inset.project(shapely.points(part.coords))[[0, -1]])
                spans.append(Span(face.at(float(first_m)).xy, face.at(float(last_m)).xy))
    return spans
