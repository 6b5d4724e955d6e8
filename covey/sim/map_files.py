"""The two files of a ROS `map_server` map: a YAML file, and the picture that it names."""

import logging
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import yaml
from PIL import Image as Pillow
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from covey.core.arrays import Mask
from covey.core.documents import MAX_NESTING, errors_in, table_of
from covey.core.errors import InputError
from covey.core.files import read_text
from covey.core.paths import beside, on_disk
from covey.core.pictures import opened_picture
from covey.core.respelling import respelt

_MAX_YAML_BYTES = 16 * 1024
_UNKNOWN_GREY = 205
_FORM = 'A ROS map is YAML with "image", "resolution" and "origin: [x, y, yaw]".'

_log = logging.getLogger(__name__)


class MapSettings(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image: str
    resolution: Annotated[float, Field(ge=0.005, le=1)]
    origin: tuple[float, float, float] = (0, 0, 0)
    negate: bool = False
    free_thresh: Annotated[float, Field(ge=0, le=1)] = 0.196
    mode: Literal["trinary", "scale"] = "trinary"


class _Loader(yaml.BaseLoader):
    """It leaves every value as text, so a picture may be called 2024 or `no`."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # a few of them can stand for gigabytes
            raise ValueError("it has an alias, so write that value out")
        return super().compose_node(parent, index)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        return table_of((str(key), value) for key, value in self.construct_pairs(node, deep))


def read_map_settings(path: Path) -> MapSettings:
    text = read_text(path, "map", _MAX_YAML_BYTES).expandtabs()
    try:
        table = yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        is_deep = isinstance(error, RecursionError)
        cause = f"it is nested over {MAX_NESTING} deep" if is_deep else " ".join(str(error).split())
        raise InputError(f"The map {path} is not YAML of a map ({cause}). {_FORM}") from None
    try:
        with errors_in(path):
            return MapSettings.model_validate(respelt(MapSettings, table))
    except ValidationError as error:
        first = error.errors()[0]
        cause = "it has no keys"
        if first["loc"]:
            given = "" if first["type"] == "missing" else f" is {repr(first['input'])[:80]}"
            cause = f"{first['loc'][0]}{given}: {first['msg']}"
        raise InputError(f"The map {path} is malformed ({cause}). {_FORM}") from None


def read_free_cells(path: Path, settings: MapSettings) -> Mask:
    """Indexed [y, x], with y upward."""
    greys = np.arange(256)
    occupancy = (greys if settings.negate else 255 - greys) / 255
    # Nav2 saves unknown cells with a threshold that would read them back as free.
    is_free = (occupancy < settings.free_thresh) & (greys != _UNKNOWN_GREY)
    image = _picture_of(path, settings.image)
    what = f"The map {path} names the picture {image}, which"
    with opened_picture(image, what, 'Set "image" to a PGM or PNG file.') as picture:
        cells = is_free[np.asarray(_grey(picture))]
        if picture.has_transparency_data:  # which is unknown, whatever colour lies under it
            cells &= np.asarray(picture.convert("RGBA").getchannel("A")) == 255
    return np.asarray(cells[::-1])


def _picture_of(path: Path, named: str) -> Path:
    """`map_saver` writes the path that it was given, which is wrong once the map is copied."""
    image = beside(path, named)
    moved = on_disk(path.parent / image.name)
    if os.path.exists(image) or not os.path.isfile(moved):  # noqa: PTH110, PTH113 (Path's can raise)
        return image
    _log.warning("The map %s names %s, which is not there. Using %s.", path, named, moved)
    return moved


def _grey(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode.startswith("I"):  # 16 bits, which converting would clip
        return Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return picture.convert("L")
