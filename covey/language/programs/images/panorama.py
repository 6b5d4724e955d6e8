"""A robot's left, front and right views, stitched on an upright cylinder. y is upward."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw

from covey.core.arrays import Floats, Image, Mask
from covey.core.camera import Frame
from covey.core.goals import encode_jpeg

PX_PER_RAD = 320.0
HALF_SPAN_RAD = math.radians(135)
WIDTH = round(2 * HALF_SPAN_RAD * PX_PER_RAD)

_STEEPEST = 1.2  # the slope of the highest ray, and of the lowest
_USUAL_SLOPES = -0.6, 0.6
_GREY, _MARK = 124, (255, 0, 255)
_PICTURE_PX = 512
_DEPTH_SAMPLES = 9  # each way

BoxPx = tuple[float, float, float, float]  # on a frame: left, top, right, bottom


class Rect(NamedTuple):
    left: float
    lower: float
    right: float
    upper: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.lower + self.upper) / 2

    @property
    def area(self) -> float:
        return max(self.right - self.left, 0) * max(self.upper - self.lower, 0)

    def __and__(self, other: "Rect") -> "Rect":
        return Rect(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def __or__(self, other: "Rect") -> "Rect":
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.lower <= y <= self.upper

    def grid(self, count: int, scale: float = 1.0) -> tuple[Floats, Floats]:
        """The x and y of `count` by `count` points on it, were it scaled about its centre."""
        steps, (x, y) = scale * ((np.arange(count) + 0.5) / count - 0.5), self.centre
        xs, ys = np.meshgrid(
            x + steps * (self.right - self.left), y + steps * (self.upper - self.lower)
        )
        return xs, ys


class Panorama:
    """`yaw` is the heading at its middle. The frames were taken from about one place."""

    def __init__(self, frames: Sequence[Frame], yaw: float) -> None:
        self.frames, self._yaw = tuple(frames), yaw
        ends = [
            _rays(f, *np.array([[f.intrinsics.cx] * 2, [0, f.intrinsics.height]])) for f in frames
        ]
        slopes = _slopes(np.vstack(ends)) if ends else np.array(_USUAL_SLOPES)
        self._lowest, highest = np.clip((slopes.min(), slopes.max()), -_STEEPEST, _STEEPEST)
        self.whole = Rect(0, 0, WIDTH, max(round((highest - self._lowest) * PX_PER_RAD), 1))

    def rays(self, x: Floats, y: Floats) -> Floats:
        """Through these pixels, in the map's axes. Each goes 1 m along the floor."""
        azimuths = self._yaw + HALF_SPAN_RAD - x / PX_PER_RAD
        parts = np.cos(azimuths), np.sin(azimuths), self._lowest + y / PX_PER_RAD
        return np.stack(np.broadcast_arrays(*parts), axis=-1)

    def rect_of(self, view: int, box_px: BoxPx) -> Rect:
        """Where a box on one of the frames is. It has no area if it is outside."""
        left, top, right, bottom = box_px
        across, down = np.meshgrid(np.linspace(left, right, 5), (top, bottom))
        rays = _rays(self.frames[view], across.ravel(), down.ravel())
        turns = np.unwrap(np.arctan2(rays[:, 1], rays[:, 0]) - self._yaw)
        turns -= math.tau * round(turns.mean() / math.tau)
        x, y = (HALF_SPAN_RAD - turns) * PX_PER_RAD, (_slopes(rays) - self._lowest) * PX_PER_RAD
        return Rect(*(round(each) for each in (x.min(), y.min(), x.max(), y.max()))) & self.whole

    def view_of(self, rect: Rect) -> int:
        """The frame that looks most nearly at it."""
        ray = self.rays(*np.array(rect.centre))
        return int(np.argmax([ray @ frame.world_from_camera[:3, 2] for frame in self.frames]))

    def box_px(self, rect: Rect) -> BoxPx:
        """As much of it as that frame shows."""
        frame = self.frames[self.view_of(rect)]
        across, down, _ = _pixels(frame, self.rays(*rect.grid(3, 1.5)))
        across, down = across.clip(0, frame.intrinsics.width), down.clip(0, frame.intrinsics.height)
        return float(across.min()), float(down.min()), float(across.max()), float(down.max())

    def range_m(self, rect: Rect) -> float:
        """The median over its middle, along the floor. Infinite if that is beyond the sensor."""
        if not self.frames:
            return math.inf
        ranges_m = self.ranges_m(self.view_of(rect), self.rays(*rect.grid(_DEPTH_SAMPLES, 0.6)))
        ranges_m = ranges_m[~np.isnan(ranges_m)]
        return float(np.median(ranges_m)) if len(ranges_m) else math.inf

    def ranges_m(self, view: int, rays: Floats) -> Floats:
        """What a frame's depth says of each of the rays. NaN where it says nothing."""
        frame, ranges_m = self.frames[view], np.full(rays.shape[:-1], np.nan)
        across, down, ahead = _pixels(frame, rays)
        shown = _is_shown(frame, across, down, ahead)
        depths_m = frame.depth_m[down[shown].astype(int), across[shown].astype(int)]
        ranges_m[shown] = depths_m / ahead[shown]
        return ranges_m

    @cached_property
    def image(self) -> Image:
        """Each pixel is from the frame that looks most nearly at it, and grey if none shows it."""
        height = int(self.whole.upper)
        rays = self.rays(np.arange(WIDTH) + 0.5, np.arange(height)[::-1, None] + 0.5)
        image, best = np.full((height, WIDTH, 3), _GREY, np.uint8), np.zeros((height, WIDTH))
        for frame in self.frames:
            across, down, ahead = _pixels(frame, rays)
            taken = _is_shown(frame, across, down, ahead) & (ahead > best)
            image[taken] = frame.rgb[down[taken].astype(int), across[taken].astype(int)]
            best[taken] = ahead[taken]
        return image

    def picture(self, marked: Rect) -> bytes:
        """A JPEG for the operator."""
        picture = Pillow.fromarray(self.image)
        ImageDraw.Draw(picture).rectangle(self.image_box(marked), outline=_MARK, width=6)
        return encode_jpeg(np.asarray(picture), _PICTURE_PX)

    def image_box(self, rect: Rect) -> BoxPx:
        """In `image`, whose rows go downward."""
        return rect.left, self.whole.upper - rect.upper, rect.right, self.whole.upper - rect.lower


def _rays(frame: Frame, across: Floats, down: Floats) -> Floats:
    lens = frame.intrinsics
    local = (across - 0.5 - lens.cx) / lens.fx, (down - 0.5 - lens.cy) / lens.fy, 1.0
    rays = np.stack(np.broadcast_arrays(*local), axis=-1)
    return np.asarray(rays @ frame.world_from_camera[:3, :3].T)


def _pixels(frame: Frame, rays: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each ray crosses the frame, and how far it goes along the optical axis."""
    right, down, ahead = np.moveaxis(rays @ frame.world_from_camera[:3, :3], -1, 0)
    lens, per_m = frame.intrinsics, 1 / np.maximum(ahead, 1e-6)
    return right * per_m * lens.fx + lens.cx + 0.5, down * per_m * lens.fy + lens.cy + 0.5, ahead


def _is_shown(frame: Frame, across: Floats, down: Floats, ahead: Floats) -> Mask:
    lens = frame.intrinsics
    return (ahead > 0) & (across >= 0) & (across < lens.width) & (down >= 0) & (down < lens.height)


def _slopes(rays: Floats) -> Floats:
    return np.asarray(rays[:, 2] / np.maximum(np.hypot(rays[:, 0], rays[:, 1]), 1e-6))
