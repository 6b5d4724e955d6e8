"""The images of a recording that is a folder."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from covey.core.arrays import Floats, Image
from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.core.pictures import opened_picture
from covey.deploy.recordings.recording import Pinhole, Shot, Size

_NO_READING = 65535
_MOST_FRAMES = 100_000


@dataclass(frozen=True)
class Listing:
    """What a folder's layout says, and what its data set uses unless told otherwise."""

    shots: list[Shot[Path]]
    notes: list[str]
    camera: str
    vga_pinhole: Pinhole
    units_per_m: float
    colour_crop: float = 1.0  # the middle share of that camera's colour image that depth covers


@dataclass(frozen=True)
class ImageFiles:
    intrinsics: Intrinsics
    units_per_m: float
    colour_crop: float

    def colour(self, where: Path) -> Image:
        with _opened(where) as image:
            edge, (width, height) = (1 - self.colour_crop) / 2, image.size
            box = (edge * width, edge * height, (1 - edge) * width, (1 - edge) * height)
            size = (self.intrinsics.width, self.intrinsics.height)
            return np.array(image.convert("RGB").resize(size, Pillow.Resampling.BILINEAR, box))

    def depth_m(self, where: Path) -> Floats:
        with _opened(where) as image:
            raw: NDArray[Any] = np.asarray(image)
        zoom = self.intrinsics.width // raw.shape[1]
        raw = raw.repeat(zoom, axis=0).repeat(zoom, axis=1)
        readings = np.where((raw > 0) & (raw != _NO_READING), raw, np.nan)
        return (readings / self.units_per_m).astype(np.float32)


def check_frame_count(count: int, source: Path) -> None:
    if count > _MOST_FRAMES:
        raise InputError(f"{source} has over {_MOST_FRAMES:,} frames. Replay a part of it.")


def check_images(paths: list[Path], is_depth: bool) -> Size:
    """Find a damaged image now, not minutes into a run. Returns the size that they all have."""
    sizes = [_check_image(path, is_depth) for path in paths]
    for path, size in zip(paths, sizes, strict=True):
        if size != sizes[0]:
            raise InputError(
                f"The image {path} is {size[0]}x{size[1]}, but {paths[0]} is "
                f"{sizes[0][0]}x{sizes[0][1]}. Give a recording from one camera."
            )
    return sizes[0]


def _check_image(path: Path, is_depth: bool) -> Size:
    with _opened(path) as image:
        if is_depth != image.mode.startswith(("I", "F")):
            raise InputError(
                f"The depth image {path} has 8-bit pixels, so it is a picture and not distances. "
                "Give depth as 16-bit greyscale PNG."
                if is_depth
                else f"The colour image {path} holds depth. Check that the two are not swapped."
            )
        size = image.size
        if image.format == "PNG":
            image.verify()  # checksums only, which is far faster than decoding
        else:
            image.draft("L", (1, 1))
            image.load()
        return size


def _opened(path: Path) -> AbstractContextManager[Pillow.Image]:
    return opened_picture(path, f"The image {path}", "Download or export the recording again.")
