"""The map as a ROS `map_server` occupancy map: a YAML file, and the PGM picture that it names."""

import io
import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage
from skimage.draw import line

from covey.coordination.notes import Start
from covey.core.arrays import Floats, Mask
from covey.core.errors import InputError
from covey.core.files import write_bytes
from covey.core.robot import Chassis
from covey.mapping.blocks import VOXEL_M, voxel_of
from covey.mapping.floor import Cell, FloorGrid
from covey.mapping.voxel_map import VoxelMap

_OCCUPIED_GREY, _UNKNOWN_GREY, _FREE_GREY = 0, 205, 254
# Grey 205 is 0.19608 occupied. Nav2's own default of 0.25 would load it as free.
_THRESHOLDS = {"occupied_thresh": 0.65, "free_thresh": 0.196}
_RIM_CELLS = 10
_SPECK_CELLS = 8
_MOST_CELLS = 400_000_000
_FLOOR_M = 2 * VOXEL_M  # a surface this near the floor's height is the floor
_SURVEY_EVERY_M = 50.0  # a floor grid reads only the map within some way of its robot
_LONGEST_STEP_M = 2.0  # a pose that moved farther has jumped


@dataclass(frozen=True)
class Occupancy:
    """Indexed by [x, y]. A cell that is neither is unknown."""

    first: tuple[int, int]  # the voxel index of cell [0, 0]
    is_occupied: Mask
    is_free: Mask


def as_driven(
    voxels: VoxelMap, chassis: Chassis, starts: Iterable[Start], trails: Sequence[Floats]
) -> Occupancy:
    """The floor as a robot of this build would judge it. A trail has rows of x, y and ground."""
    floor, surveyed = FloorGrid(chassis), list[Floats]()
    for start in starts:
        floor.trust_blind_spot(start.pose[:2], start.camera_height_m, start.slope)
    for place in itertools.chain(*trails):
        if all(math.dist(place, other) > _SURVEY_EVERY_M for other in surveyed):
            surveyed.append(place)
            floor.update(voxels, (float(place[0]), float(place[1])), float(place[2]))
    is_blocked = floor.cells == Cell.BLOCKED
    is_free = (floor.cells >= Cell.GLIMPSED) | _driven_over(floor, trails)
    return Occupancy(floor.first, is_blocked, _without_specks(is_free & ~is_blocked))


def as_scanned(points: Floats, floor_m: float, height_m: float) -> Occupancy:
    """From surfaces alone, so a cell is free only if its floor was seen."""
    above_m = points[:, 2] - floor_m
    cells = voxel_of(points[:, :2])
    first = cells.min(axis=0)
    if math.prod(shape := (cells.max(axis=0) - first + 1).tolist()) > _MOST_CELLS:
        raise InputError("The map spans too much for a ROS map. Remove its stray points.")
    is_occupied, is_floor = np.zeros((2, *shape), bool)
    is_occupied[tuple((cells - first)[(above_m > _FLOOR_M) & (above_m < height_m)].T)] = True
    is_floor[tuple((cells - first)[abs(above_m) <= _FLOOR_M].T)] = True
    is_floor |= ndimage.binary_closing(is_floor)
    return Occupancy((int(first[0]), int(first[1])), is_occupied, is_floor & ~is_occupied)


def picture_path(yaml_path: Path) -> Path:
    return yaml_path.with_suffix(".pgm")


def write_ros_map(path: Path, occupancy: Occupancy) -> None:
    """Cropped to what is known, with a rim of unknown."""
    is_known = occupancy.is_occupied | occupancy.is_free
    if not (found := ndimage.find_objects(is_known.view(np.uint8)) if is_known.size else ()):
        raise InputError("No floor or wall was mapped, so there is no ROS map. Let it run longer.")
    grey = np.full(is_known.shape, _UNKNOWN_GREY, np.uint8)
    grey[occupancy.is_free], grey[occupancy.is_occupied] = _FREE_GREY, _OCCUPIED_GREY
    grey = np.pad(grey[found[0]], _RIM_CELLS, constant_values=_UNKNOWN_GREY)
    corner = np.add(occupancy.first, [span.start for span in found[0]]) - _RIM_CELLS

    encoded = io.BytesIO()
    Image.fromarray(grey.T[::-1]).save(encoded, "PPM")  # the top row has the highest y
    write_bytes(picture_path(path), encoded.getvalue())
    settings = {
        "image": picture_path(path).name,
        "mode": "trinary",
        "resolution": VOXEL_M,
        "origin": [*(corner * VOXEL_M).round(3).tolist(), 0.0],  # the lower left pixel's corner
        "negate": 0,
        **_THRESHOLDS,
    }
    text = yaml.safe_dump(settings, sort_keys=False, default_flow_style=None, allow_unicode=True)
    write_bytes(path, text.encode())


def _without_specks(is_free: Mask) -> Mask:
    """Noise in far depth leaves a few free cells behind walls and inside furniture."""
    if not is_free.any():
        return is_free
    regions, _ = ndimage.label(is_free)
    return np.asarray(is_free & (np.bincount(regions.ravel()) > _SPECK_CELLS)[regions])


def _driven_over(floor: FloorGrid, trails: Sequence[Floats]) -> Mask:
    """A level camera never sees the floor under its own robot."""
    is_centre = np.zeros(floor.cells.shape, bool)
    for trail in trails if is_centre.size else ():
        cells = floor.cells_of(trail[:, :2]).clip(0, np.subtract(is_centre.shape, 1)).tolist()
        for one, other in itertools.pairwise([cells[0], *cells]):
            if math.dist(one, other) * VOXEL_M < _LONGEST_STEP_M:
                is_centre[line(*one, *other)] = True
    if not is_centre.any():
        return is_centre
    distances_m = ndimage.distance_transform_edt(~is_centre) * VOXEL_M
    return np.asarray(distances_m < floor.chassis.radius_m)
