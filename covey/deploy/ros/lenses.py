"""A camera as `CameraInfo` describes it: a pinhole, and how its lens bends the rays."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from covey.core.arrays import Floats
from covey.core.camera import Intrinsics
from covey.deploy.ros.messages import Message

_POLYNOMIAL, _FISHEYE = ("plumb_bob", "rational_polynomial"), ("equidistant", "fisheye")
_MOST_COEFFICIENTS = 8


@dataclass(frozen=True)
class Lens:
    pinhole: Intrinsics
    distortion: tuple[float, ...] = ()  # in OpenCV's order
    is_fisheye: bool = False

    @classmethod
    def of(cls, info: Message, size: tuple[int, int], is_rectified: bool) -> Self:
        """For images of `size`. Raises ValueError, with the cause and the remedy."""
        matrix = info.p.reshape(3, 4) if is_rectified and info.p[0] else info.k.reshape(3, 3)
        fx, fy, cx, cy = matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist()
        if not (np.isfinite([*matrix.flat, *info.d]).all() and min(fx, fy, info.width) > 0):
            raise ValueError("it holds no calibration. Calibrate the camera")
        whole = Intrinsics(info.width, info.height, fx, fy, cx, cy)
        if info.roi.width not in (0, info.width) or not whole.has_shape_of(size):
            raise ValueError(
                f"its {info.width}x{info.height} pixels are not the whole of an image of "
                f"{size[0]}x{size[1]}. Calibrate the camera at the size that it publishes"
            )
        pinhole, model = whole.resized(size), info.distortion_model
        if is_rectified or not (info.d.any() or model in _FISHEYE):
            return cls(pinhole)
        if model not in (*_POLYNOMIAL, *_FISHEYE) or info.d[_MOST_COEFFICIENTS:].any():
            raise ValueError(f"its distortion model is {model!r}. Use rectified images")
        padded = (*info.d.tolist(), *[0.0] * _MOST_COEFFICIENTS)
        return cls(pinhole, padded[:_MOST_COEFFICIENTS], model in _FISHEYE)

    def resized(self, size: tuple[int, int]) -> Self:
        return replace(self, pinhole=self.pinhole.resized(size))

    def pixels_of(self, rays: Floats) -> Floats:
        """The row and column at which each ray of depth 1 lands, along a new first axis."""
        x, y = rays[..., 0], rays[..., 1]
        if self.distortion:
            x, y = (_fisheye if self.is_fisheye else _polynomial)(x, y, self.distortion)
        lens = self.pinhole
        return np.stack([y * lens.fy + lens.cy, x * lens.fx + lens.cx])


def _polynomial(x: Floats, y: Floats, coefficients: tuple[float, ...]) -> tuple[Floats, Floats]:
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    r2 = x * x + y * y
    radial = np.polyval([k3, k2, k1, 1], r2) / np.polyval([k6, k5, k4, 1], r2)
    return (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
    )


def _fisheye(x: Floats, y: Floats, coefficients: tuple[float, ...]) -> tuple[Floats, Floats]:
    radius = np.maximum(np.hypot(x, y), 1e-9)
    angle = np.arctan(radius)
    scale = angle * np.polyval([*coefficients[3::-1], 1], angle * angle) / radius
    return x * scale, y * scale
