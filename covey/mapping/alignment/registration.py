"""Refining a transform with Open3D's point-to-plane ICP."""

import math
from functools import cache
from typing import Any

import numpy as np

from covey.core.arrays import Ints
from covey.core.errors import CoveyError
from covey.core.geometry import Pose
from covey.mapping.alignment.outline import Outline
from covey.mapping.alignment.survey import placed, pose_of

_PROUD_M = 0.15
_BAND_M = 0.4
_REACHES_M = 0.3, 0.14  # within which points are paired, in a rough pass and then a fine one
_ITERATIONS = 8
_MOST_MOVING, _FEWEST = 1200, 20
_LEVER_M = 2.0
# Points above the map that both clouds share. They are too few to resist a real surface, but hold
# whatever the surfaces leave free, such as the height, or a slide along a corridor.
_PINS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (1.2, 1.6, 2.0)])
_PIN_NORMALS = np.tile(np.eye(3), (4, 1))


def check_open3d() -> None:
    """Raise a CoveyError now, and not in the middle of a mission, if Open3D cannot load."""
    _open3d()


def refined(ours: Outline, theirs: Outline, pose: Pose) -> Pose:
    fixed, moving = _in_view(ours, theirs, pose.inverse()), _in_view(theirs, ours, pose)
    if min(len(fixed), len(moving)) < _FEWEST:
        return pose
    moving = moving[:: math.ceil(len(moving) / _MOST_MOVING)]
    # ICP turns about the origin, and may tilt a little. About the middle, that shifts nothing.
    centring = pose_of(-ours.patches.at[fixed].mean(), 0.0)
    target, icp = _cloud(ours, fixed, centring), _open3d().pipelines.registration
    criteria, centred = icp.ICPConvergenceCriteria(1e-3, 1e-4, _ITERATIONS), centring @ pose
    for reach_m in _REACHES_M:
        method = icp.TransformationEstimationPointToPlane(icp.TukeyLoss(reach_m))
        source = _cloud(theirs, moving, centred)
        step = icp.registration_icp(source, target, reach_m, np.eye(4), method, criteria)
        (cos, _, _, x), (sin, _, _, y) = step.transformation[:2].tolist()
        nudge = Pose(x, y, math.atan2(sin, cos))
        if math.hypot(x, y) < 2 * reach_m and abs(nudge.yaw) < reach_m / _LEVER_M:  # or it ran off
            centred = nudge @ centred
    return centring.inverse() @ centred


def _in_view(seen: Outline, seer: Outline, seer_from_seen: Pose) -> Ints:
    """The patches in front of which the other map knows the floor."""
    fronts = placed(seer_from_seen, seen.patches.proud(_REACHES_M[0]))
    return np.flatnonzero(seer.columns.free[seer.columns.cells(fronts)])


def _cloud(outline: Outline, chosen: Ints, pose: Pose) -> Any:
    """ICP ignores which way a surface faces, so the points stand proud of theirs."""
    faces, open3d = outline.patches, _open3d()
    at = placed(pose, faces.proud(_PROUD_M)[chosen])
    normal, z = faces.normal[chosen] * np.exp(1j * pose.yaw), (faces.band[chosen] - 1.5) * _BAND_M
    points = np.column_stack([at.real, at.imag, z])
    normals = np.column_stack([normal.real, normal.imag, np.zeros(len(z))])
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(np.vstack([points, _PINS])))
    cloud.normals = open3d.utility.Vector3dVector(np.vstack([normals, _PIN_NORMALS]))
    return cloud


@cache
def _open3d() -> Any:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise CoveyError(
            f"Aligning the robots' maps needs Open3D, which cannot load ({error}). It needs the "
            "system libraries libGL, libEGL, libX11, libidn2, libudev and libusb-1.0. On Debian or "
            "Ubuntu: apt install libgl1 libegl1 libx11-6 libidn2-0 libudev1 libusb-1.0-0"
        ) from None
    # More threads would crowd the robot's other work, and add up in an order that varies.
    if hasattr(open3d.utility, "set_max_threads"):  # 0.18, on older ARM systems, has none
        open3d.utility.set_max_threads(1)
    return open3d
