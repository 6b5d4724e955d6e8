"""A floor plan from a ROS `map_server` occupancy map: a YAML file and the picture that it names."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml
from PIL import Image as Pillow
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from scipy import ndimage
from shapely import Geometry, Polygon, affinity
from skimage.segmentation import watershed

from covey.core.arrays import Mask
from covey.core.errors import InputError
from covey.core.files import read_text
from covey.sim.floor import Plan, Room, RoomKind, assemble_plan, drawn_origin, polygons, traced

_THINNEST_FLOOR_M = 0.3  # a laser's stray rays leave streaks of free space narrower than this
_ROOM_CORE_M = 0.8  # a room has somewhere this far from every wall, and a doorway does not
_UNKNOWN_GREY = 205
_WIDEST_M = 300


class _MapFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image: str
    resolution: Annotated[float, Field(ge=0.005, le=1)]
    origin: tuple[float, float, float] = (0, 0, 0)
    negate: bool = False
    free_thresh: Annotated[float, Field(ge=0, le=1)] = 0.196
    mode: Literal["trinary", "scale"] = "trinary"


def load_ros_map(path: Path) -> Plan:
    """Whatever is not known to be free is wall. Rooms and their kinds are guessed from shape."""
    settings = _read_settings(path)
    cell_m = settings.resolution
    thinnest = np.ones((round(_THINNEST_FLOOR_M / cell_m) or 1,) * 2)
    islands, count = ndimage.label(ndimage.binary_opening(_free_cells(path, settings), thinnest))
    if count == 0:
        raise InputError(f'The map {path} has no free floor. Check "negate" and "free_thresh".')
    is_floor = islands == 1 + np.bincount(islands.ravel())[1:].argmax()

    x, y, yaw = settings.origin
    x, y = (x, y) - drawn_origin(str(path), np.array([x, y]))

    def outline(cells: Mask) -> Geometry:
        scaled = affinity.scale(traced(cells.T), cell_m, cell_m, origin=(0, 0))
        return affinity.translate(affinity.rotate(scaled, yaw, (0, 0), use_radians=True), x, y)

    clearance_m = ndimage.distance_transform_edt(np.pad(is_floor, 1))[1:-1, 1:-1] * cell_m
    cores, count = ndimage.label(clearance_m >= min(_ROOM_CORE_M, clearance_m.max()))
    basins = watershed(-clearance_m, cores, mask=is_floor)
    # Straightening the pixels' staircases gives furniture walls to stand against.
    floor = outline(is_floor).simplify(1.2 * cell_m)
    shapes = [outline(basins == number).buffer(cell_m) for number in range(1, count + 1)]
    rooms = [part for shape in shapes for part in polygons(shape.intersection(floor))]
    whole = assemble_plan(str(path), [Room("room", part) for part in polygons(floor)])
    return Plan(whole.name, whole.floor, _guess_kinds(rooms))


def _read_settings(path: Path) -> _MapFile:
    remedy = 'A ROS map is YAML with "image", "resolution" and "origin: [x, y, yaw]".'
    try:
        return _MapFile.model_validate(yaml.safe_load(read_text(path, "map")))
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"The map {path} is not YAML ({cause}). {remedy}") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{first['loc'][0]}: {first['msg']}" if first["loc"] else "it has no keys"
        raise InputError(f"The map {path} is malformed ({cause}). {remedy}") from None


def _free_cells(path: Path, settings: _MapFile) -> Mask:
    """Indexed [y, x], with y upward."""
    image = path.parent / settings.image
    try:
        with Pillow.open(image) as picture:
            grey = np.array(picture.convert("L"))[::-1]
    except (OSError, ValueError, Pillow.DecompressionBombError) as error:
        raise InputError(
            f"The map {path} names the picture {image}, which cannot be read ({error}). "
            'Set "image" to a PGM or PNG file.'
        ) from None
    if max(grey.shape) * settings.resolution > _WIDEST_M:
        raise InputError(
            f'The map {path} spans over {_WIDEST_M} m. Crop it, or check "resolution".'
        )
    occupancy = (grey if settings.negate else 255 - grey) / 255
    # Nav2 saves unknown cells with a threshold that would read them back as free.
    return np.asarray((occupancy < settings.free_thresh) & (grey != _UNKNOWN_GREY))


def _guess_kinds(outlines: list[Polygon]) -> tuple[Room, ...]:
    largest_first = sorted(outlines, key=lambda outline: -outline.area)
    usable = [each for each in largest_first if each.area >= min(2.0, largest_first[0].area)]
    kinds: dict[int, RoomKind] = {len(usable) - 1: "bathroom", 1: "kitchen", 0: "living_dining"}
    return tuple(Room(kinds.get(rank, "room"), outline) for rank, outline in enumerate(usable))
