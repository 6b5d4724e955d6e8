"""Pictures of sightings. Few are ever looked at, so none is cut out until it has to be."""

from collections import deque
from functools import cached_property
from weakref import WeakSet

from covey.core.arrays import Image
from covey.core.goals import encode_jpeg
from covey.perception.boxes import cut_out

_SIDE_PX = 192
_MAX_HELD_BYTES, _MAX_HELD_IMAGES = 16 << 20, 18


class Crop:
    def __init__(self, image: Image, box_px: tuple[float, float, float, float]) -> None:
        self._image = image
        self._box_px = box_px
        self.image_bytes = image.nbytes

    @cached_property
    def jpeg(self) -> bytes:
        """Reading it lets go of the whole image."""
        jpeg = encode_jpeg(cut_out(self._image, self._box_px), _SIDE_PX)
        del self._image
        return jpeg


class Album:
    """Lets crops hold on to the latest images only. Older ones that are still in use are cut."""

    def __init__(self, max_bytes: int = _MAX_HELD_BYTES) -> None:
        self._max_bytes = max_bytes
        self._pages: deque[WeakSet[Crop]] = deque()

    def add(self, crops: list[Crop]) -> None:
        """Take the crops of one image."""
        self._pages.append(WeakSet(crops))
        room = self._max_bytes // crops[0].image_bytes if crops else _MAX_HELD_IMAGES
        while len(self._pages) > min(room, _MAX_HELD_IMAGES):
            for crop in self._pages.popleft():
                _ = crop.jpeg
