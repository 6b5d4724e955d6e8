"""What speaks for a transform, and what against it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Pose
from covey.mapping.alignment.columns import Bits, count
from covey.mapping.alignment.outline import Faces, Outline
from covey.mapping.alignment.survey import placed
from covey.mapping.blocks import VOXEL_M

_FRONT_M = 0.12
_FULL_FACET_M2 = 0.3
_SAME_PLANE_M, _SAME_PLANE_SLOPE, _SAME_WAY = 0.12, 0.06, 0.7
_SAMPLES = 250


class Agreement(NamedTuple):
    """Of the surface that both maps saw, and from the same side."""

    facets: float  # separate planes, since a long wall is only one coincidence
    low_facets: float  # those of them with open space above: furniture, and no wall
    grip_m2: float  # the area that resists the easiest slide
    spread_m: float  # its radius of gyration, which resists a turn


@dataclass(frozen=True)
class Evidence:
    pose: Pose
    agreement: Agreement
    landmarks: int  # places at which they agree
    clash_m2: float  # of either's surface in the other's open space
    overlap_m2: float
    lever_m: float  # from the shared floor to the middle of the farther map


def weigh(ours: Outline, theirs: Outline, pose: Pose, landmarks: int) -> Evidence:
    sides = _agreement(ours, theirs, pose.inverse()), _agreement(theirs, ours, pose)
    x, y = np.nonzero(theirs.floor[::2, ::2])
    floor = placed(pose, theirs.columns.centres(2 * x, 2 * y))
    shared = floor[ours.floor[ours.columns.cells(floor)]]
    middles = np.array([ours.middle, complex(placed(pose, np.array(theirs.middle)))])
    return Evidence(
        pose,
        Agreement(*map(min, *sides)),
        landmarks,
        clash_m2(ours, theirs, pose),
        len(shared) * (2 * VOXEL_M) ** 2,
        float(np.abs(middles - shared.mean()).max()) if len(shared) else math.inf,
    )


def clash_m2(ours: Outline, theirs: Outline, pose: Pose) -> float:
    voxels = 0
    for seen, seer, seer_from_seen in (ours, theirs, pose.inverse()), (theirs, ours, pose):
        at = seer.columns.cells(placed(seer_from_seen, seen.skin.at))
        voxels += int(count(seen.skin_bits & seer.open[at]).sum())
    return voxels * VOXEL_M**2


def _agreement(seen: Outline, seer: Outline, seer_from_seen: Pose) -> Agreement:
    at = seer.columns.cells(placed(seer_from_seen, seen.skin.at))
    front = seer.columns.cells(placed(seer_from_seen, seen.skin.proud(_FRONT_M)))
    agreed = seen.skin_bits & seer.near_solid[at] & seer.columns.free[front]
    # A column's bits are the larger number if they reach higher.
    is_low = np.maximum(seen.open[seen.columns.cells(seen.skin.at)], seer.open[at]) > agreed

    def by_patch_m2(bits: Bits) -> Floats:
        return np.bincount(seen.patch_of, count(bits)) * VOXEL_M**2

    if not agreed.any():
        return Agreement(0.0, 0.0, 0.0, 0.0)
    patches, areas_m2 = seen.patches, by_patch_m2(agreed)
    offsets_m = np.abs(patches.at - np.average(patches.at, weights=areas_m2))
    return Agreement(
        _facets(patches, areas_m2),
        _facets(patches, by_patch_m2(agreed * is_low)),
        # The smaller eigenvalue of the normals' second moment.
        float(areas_m2.sum() - abs(areas_m2 @ patches.normal**2)) / 2,
        math.sqrt(np.average(offsets_m**2, weights=areas_m2)),
    )


def _facets(patches: Faces, agreed_m2: Floats) -> float:
    """Each patch counts as its share of its plane, and a small plane counts as less than one."""
    # Samples at even steps of area stand for the whole, which bounds the cost.
    step_m2 = agreed_m2.sum() / _SAMPLES
    if step_m2 == 0:
        return 0.0
    picks = np.searchsorted(agreed_m2.cumsum(), (np.arange(_SAMPLES) + 0.5) * step_m2)
    at, normal = patches.at[picks], patches.normal[picks]
    at, normal = (at - at.mean()).astype(np.complex64), normal.astype(np.complex64)
    offsets = (at - at[:, None]) * (normal + normal[:, None]).conj() / 2  # out, and along
    is_coplanar = np.abs(offsets.real) < _SAME_PLANE_M + _SAME_PLANE_SLOPE * np.abs(offsets.imag)
    is_coplanar &= (normal * normal[:, None].conj()).real > _SAME_WAY
    planes_m2 = is_coplanar.sum(axis=1) * step_m2
    return float((step_m2 / np.maximum(planes_m2, _FULL_FACET_M2)).sum())
