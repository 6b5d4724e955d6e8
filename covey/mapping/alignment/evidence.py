"""What speaks for a transform, and what against it."""

from dataclasses import dataclass

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Pose
from covey.mapping.alignment.columns import count
from covey.mapping.alignment.outline import Faces, Outline
from covey.mapping.alignment.survey import placed
from covey.mapping.blocks import VOXEL_M

_FRONT_M = 0.12
_FULL_FACET_M2 = 0.3
_SAME_PLANE_M, _SAME_PLANE_SLOPE, _SAME_WAY = 0.12, 0.06, 0.7
_MOST_COMPARED = 300


@dataclass(frozen=True)
class Evidence:
    pose: Pose
    agreed_m2: float  # of surface that both saw, from the same side
    clash_m2: float  # of either's surface in the other's open space
    facets: float  # separate planes that agree: a long wall is only one coincidence
    grip_m2: float  # of agreed surface that resists the easiest slide
    overlap_m2: float


def weigh(ours: Outline, theirs: Outline, pose: Pose) -> Evidence:
    our_agreed, our_clash = _compare(ours, theirs, pose.inverse())
    their_agreed, their_clash = _compare(theirs, ours, pose)
    their_floor = theirs.columns.centres(*(2 * each for each in np.nonzero(theirs.floor[::2, ::2])))
    shared_cells = ours.floor[ours.columns.cells(placed(pose, their_floor))].sum()
    return Evidence(
        pose,
        float(our_agreed.sum() + their_agreed.sum()) / 2,
        our_clash + their_clash,
        min(_facets(ours.patches, our_agreed), _facets(theirs.patches, their_agreed)),
        min(_grip_m2(ours.patches, our_agreed), _grip_m2(theirs.patches, their_agreed)),
        float(shared_cells) * (2 * VOXEL_M) ** 2,
    )


def _compare(seen: Outline, seer: Outline, seer_from_seen: Pose) -> tuple[Floats, float]:
    """The area of each patch that the other map bears out, and the whole area that it denies."""
    at = seer.columns.cells(placed(seer_from_seen, seen.skin.at))
    front = seer.columns.cells(placed(seer_from_seen, seen.skin.proud(_FRONT_M)))
    agreed = count(seen.skin_bits & seer.near_solid[at] & seer.columns.free[front])
    clashes = count(seen.skin_bits & seer.open[at])
    by_patch = np.bincount(seen.patch_of, agreed, len(seen.patches.at))
    return by_patch * VOXEL_M**2, float(clashes.sum()) * VOXEL_M**2


def _facets(patches: Faces, agreed_m2: Floats) -> float:
    """Each patch counts as its share of its plane, and a small plane counts as less than one."""
    # Samples at even steps of area stand for the whole, which bounds the cost.
    step_m2 = agreed_m2.sum() / _MOST_COMPARED
    if step_m2 == 0:
        return 0.0
    picks = np.searchsorted(agreed_m2.cumsum(), (np.arange(_MOST_COMPARED) + 0.5) * step_m2)
    at, normal = patches.at[picks], patches.normal[picks]
    at, normal = (at - at.mean()).astype(np.complex64), normal.astype(np.complex64)
    offsets = (at - at[:, None]) * (normal + normal[:, None]).conj() / 2  # out, and along
    is_coplanar = np.abs(offsets.real) < _SAME_PLANE_M + _SAME_PLANE_SLOPE * np.abs(offsets.imag)
    is_coplanar &= (normal * normal[:, None].conj()).real > _SAME_WAY
    planes_m2 = is_coplanar.sum(axis=1) * step_m2
    return float((step_m2 / np.maximum(planes_m2, _FULL_FACET_M2)).sum())


def _grip_m2(patches: Faces, agreed_m2: Floats) -> float:
    """The smaller eigenvalue of the normals' second moment."""
    return float(agreed_m2.sum() - abs(agreed_m2 @ patches.normal**2)) / 2
