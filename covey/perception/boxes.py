"""From the detector's hundreds of proposals to the few boxes that are worth keeping."""

import numpy as np

from covey.core.arrays import Floats, Image

_MIN_SCORE = 0.05
_MAX_BOXES = 25
_MAX_IOU = 0.5
_MIN_SIDE_PX = 4
_CROP_MARGIN = 0.1
_AIM = 0.03  # how exactly, as a share of a photo, people centre its subject


def distinct(boxes_px: Floats, scores: Floats) -> list[int]:
    """The best boxes, leaving out those that repeat a better one."""
    sides = boxes_px[:, 2:] - boxes_px[:, :2]
    areas = sides.prod(axis=1)
    open_ = (scores >= _MIN_SCORE) & (sides.min(axis=1) >= _MIN_SIDE_PX)
    kept: list[int] = []
    while open_.any() and len(kept) < _MAX_BOXES:
        best = int(np.argmax(scores * open_))
        kept.append(best)
        low = np.maximum(boxes_px[:, :2], boxes_px[best, :2])
        high = np.minimum(boxes_px[:, 2:], boxes_px[best, 2:])
        shared = (high - low).clip(min=0).prod(axis=1)
        open_ &= shared <= _MAX_IOU * (areas + areas[best] - shared)
    return kept


def photographed(boxes_px: Floats, scores: Floats, photo: Image) -> int:
    """The box that a photo is of: confident, central, not tiny, and clear of the edges.

    The last matters because the detector also draws a box round a whole scene.
    """
    height, width = photo.shape[:2]
    shares = boxes_px / (width, height, width, height)
    low, high = np.split(shares, 2, axis=1)
    off_centre = np.hypot(np.linalg.norm((low + high) / 2 - 0.5, axis=1), _AIM)
    edges = (abs(shares - 0.5) > 0.5 - _AIM).sum(axis=1)
    return int(np.argmax(scores * (high - low).prod(axis=1) ** 0.2 / off_centre**1.2 * 0.8**edges))


def cut_out(image: Image, box_px: tuple[float, float, float, float]) -> Image:
    """The box and a little around it, widened so that making it square distorts it less."""
    height, width = image.shape[:2]
    low, high = np.array(box_px[:2]), np.array(box_px[2:])
    sides = np.maximum(high - low, 0.6 * (high - low).max()) * (1 + 2 * _CROP_MARGIN)
    left, top = ((low + high - sides) / 2).clip(0, (width - 1, height - 1)).astype(int)
    right, bottom = np.ceil((low + high + sides) / 2).astype(int)
    return image[top : max(bottom, top + 1), left : max(right, left + 1)]
