"""Intrinsics as people give them, in a file or an option."""

import math
from pathlib import Path

import numpy as np

from covey.core.camera import Intrinsics
from covey.core.errors import InputError
from covey.deploy.recordings.recording import Pinhole, Size
from covey.deploy.recordings.tables import read_numbers

_PLAUSIBLE_FOV_RAD = (math.radians(10), math.radians(150))


def read_pinhole(file: Path) -> Pinhole:
    match read_numbers(file, "intrinsics file", per_row=3).tolist():
        case (
            [fx, fy, cx, cy]
            | [fx, _, cx, 0, fy, cy, 0, 0, 1]
            | [fx, _, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0, 0, 0, 0, 1]
        ):
            return fx, fy, cx, cy
    raise InputError(
        f"{file} is not a camera matrix. Write its three rows as 'fx 0 cx', '0 fy cy' and "
        "'0 0 1', or give --intrinsics."
    )


def checked_pinhole(pinhole: Pinhole, source: str, *sizes: Size) -> Intrinsics:
    """The pinhole belongs to whichever of the image sizes has its centre nearest."""
    width, height = min(sizes, key=lambda size: math.dist(np.divide(size, 2), pinhole[2:]))
    lens = Intrinsics(width, height, *pinhole)
    least_rad, most_rad = _PLAUSIBLE_FOV_RAD
    if not (
        min(pinhole) > 0
        and least_rad < lens.horizontal_fov_rad < most_rad
        and least_rad < lens.vertical_fov_rad < most_rad
        and 0.25 < lens.cx / width < 0.75
        and 0.25 < lens.cy / height < 0.75
    ):
        raise InputError(
            f"{source} gives FX,FY,CX,CY as {','.join(f'{value:g}' for value in pinhole)}, which "
            f"does not fit images of {width}x{height}. Give them in pixels and in that order, with "
            f"CX,CY near {width // 2},{height // 2}."
        )
    return lens
