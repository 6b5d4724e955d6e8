"""A floor plan from a ROS `map_server` occupancy map."""

from pathlib import Path

import numpy as np
from scipy import ndimage
from shapely import Geometry, Polygon, affinity
from skimage.segmentation import watershed

from covey.core.arrays import Mask
from covey.core.errors import InputError
from covey.sim.floor import (
    Plan,
    Room,
    RoomKind,
    assemble_plan,
    check_area,
    check_extent,
    drawn_origin,
    polygons,
    traced,
)
from covey.sim.map_files import read_free_cells, read_map_settings

_THINNEST_FLOOR_M = 0.3  # a laser's stray rays leave streaks of free space narrower than this
_ROOM_CORE_M = 0.8  # a room has somewhere this far from every wall, and a doorway does not
_MOST_PIXELS = 17_000_000  # of the box around all that is free
_MOST_OBSTACLES = 5000
_MOST_ROOMS = 1000


def load_ros_map(path: Path) -> Plan:
    """Whatever is not known to be free is wall. Rooms and their kinds are guessed from shape."""
    settings = read_map_settings(path)
    cell_m = settings.resolution
    is_floor, (bottom, left) = _floor_cells(path, read_free_cells(path, settings), cell_m)

    x, y, yaw = settings.origin
    x, y = (x, y) - drawn_origin(str(path), np.array([x, y]))

    def outline(cells: Mask, row: int = 0, column: int = 0) -> Geometry:
        placed = affinity.translate(traced(cells.T), left + column, bottom + row)
        scaled = affinity.scale(placed, cell_m, cell_m, origin=(0, 0))
        return affinity.translate(affinity.rotate(scaled, yaw, (0, 0), use_radians=True), x, y)

    clearance_m = ndimage.distance_transform_edt(np.pad(is_floor, 1))[1:-1, 1:-1] * cell_m
    cores, count = ndimage.label(clearance_m >= min(_ROOM_CORE_M, clearance_m.max()))
    if count > _MOST_ROOMS:
        raise InputError(f"The map {path} has over {_MOST_ROOMS:,} rooms. Crop it.")
    basins = watershed(-clearance_m, cores, mask=is_floor)
    # Straightening the pixels' staircases gives furniture walls to stand against.
    floor = outline(is_floor).simplify(1.2 * cell_m)
    shapes = [
        outline(basins[rows, columns] == number, rows.start, columns.start).buffer(cell_m)
        for number, (rows, columns) in enumerate(ndimage.find_objects(basins), start=1)
    ]
    rooms = [part for shape in shapes for part in polygons(shape.intersection(floor))]
    whole = assemble_plan(str(path), [Room("room", part) for part in polygons(floor)])
    return Plan(whole.name, whole.floor, _guess_kinds(rooms))


def _floor_cells(path: Path, is_free: Mask, cell_m: float) -> tuple[Mask, tuple[int, int]]:
    """The largest free region, cropped, and its first row and column.

    Unknown cells count towards no limit here, since SLAM packages save wide margins of them.
    """
    thinnest = round(_THINNEST_FLOOR_M / cell_m) or 1
    is_free, (bottom, left) = _cropped(path, is_free)
    if is_free.size > _MOST_PIXELS:
        raise InputError(
            f"The free space of the map {path} spans over {_MOST_PIXELS // 10**6} million pixels. "
            "Crop it, or save it at a coarser resolution: 0.05 m is enough."
        )
    islands, _ = ndimage.label(ndimage.grey_opening(is_free, thinnest, mode="constant"))
    sizes = np.bincount(islands[islands > 0], minlength=2)[1:]
    is_floor, (row, column) = _cropped(path, islands == 1 + sizes.argmax())

    what = f"The floor of the map {path}"
    sides_m = np.multiply(is_floor.shape[::-1], cell_m)
    check_extent(what, sides_m, 'Crop it, or check that "resolution" is in metres a pixel.')
    check_area(f"The map {path}", np.count_nonzero(is_floor) * cell_m**2)
    if ndimage.label(~is_floor)[1] > _MOST_OBSTACLES:
        raise InputError(
            f"{what} has over {_MOST_OBSTACLES:,} separate obstacles. Clear it of specks."
        )
    return is_floor, (bottom + row, left + column)


def _cropped(path: Path, cells: Mask) -> tuple[Mask, tuple[int, int]]:
    if not (boxes := ndimage.find_objects(cells.view(np.uint8))):
        raise InputError(f'The map {path} has no free floor. Check "negate" and "free_thresh".')
    rows, columns = boxes[0]
    return cells[rows, columns], (rows.start, columns.start)


def _guess_kinds(outlines: list[Polygon]) -> tuple[Room, ...]:
    largest_first = sorted(outlines, key=lambda outline: -outline.area)
    usable = [each for each in largest_first if each.area >= min(2.0, largest_first[0].area)]
    kinds: dict[int, RoomKind] = {len(usable) - 1: "bathroom", 1: "kitchen", 0: "living_dining"}
    return tuple(Room(kinds.get(rank, "room"), outline) for rank, outline in enumerate(usable))
