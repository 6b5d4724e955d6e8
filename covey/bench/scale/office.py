"""An office floor of about 1,000 m², for those who have no large plan of their own."""

from collections.abc import Iterator

_WINGS = 3
_ROOMS_IN_A_ROW = 8
_ROOM_M = 3.9, 4.2  # along its corridor, and away from it
_CORRIDOR_M = 1.9
_WALL_M = 0.12
_DOOR_M = 0.9
_KINDS = {0: "bathroom", 3: "kitchen", 6: "storeroom"}  # by place in each wing's first row

_LENGTH_M = _ROOMS_IN_A_ROW * (_ROOM_M[0] + _WALL_M) + _WALL_M
_WING_M = 2 * _ROOM_M[1] + _CORRIDOR_M + 3 * _WALL_M

_Ring = list[float]


def office_plan() -> dict[str, object]:
    """As a plan's file holds it. Wings of rooms are joined at both ends, so ways form loops."""
    across_m = (_WINGS - 1) * _WING_M + _CORRIDOR_M
    corridors = [
        *(_rectangle(x_m, 0.0, _CORRIDOR_M, across_m) for x_m in (-_CORRIDOR_M, _LENGTH_M)),
        *(_rectangle(0.0, wing * _WING_M, _LENGTH_M, _CORRIDOR_M) for wing in range(_WINGS)),
    ]
    rooms = [room for wing in range(_WINGS) for room in _rooms_along(wing * _WING_M)]
    areas = [("corridor", ring) for ring in corridors] + [(kind, ring) for kind, ring, _ in rooms]
    return {
        "format": 1,
        "areas": [{"type": kind, "poly": ring} for kind, ring in areas],
        "doors": [door for _, _, door in rooms],
    }


def _rooms_along(corridor_y_m: float) -> Iterator[tuple[str, _Ring, _Ring]]:
    """Each one's kind, outline and door."""
    for place in range(_ROOMS_IN_A_ROW):
        x_m = _WALL_M + place * (_ROOM_M[0] + _WALL_M)
        below_m, above_m = corridor_y_m - _WALL_M, corridor_y_m + _CORRIDOR_M
        for kind, wall_y_m, room_y_m in (
            (_KINDS.get(place, "office"), below_m, below_m - _ROOM_M[1]),
            ("office", above_m, above_m + _WALL_M),
        ):
            door = _rectangle(x_m + _WALL_M, wall_y_m, _DOOR_M, _WALL_M)
            yield kind, _rectangle(x_m, room_y_m, *_ROOM_M), door


def _rectangle(x_m: float, y_m: float, width_m: float, depth_m: float) -> _Ring:
    right_m, top_m = x_m + width_m, y_m + depth_m
    return [round(each, 3) for each in (x_m, y_m, right_m, y_m, right_m, top_m, x_m, top_m)]
