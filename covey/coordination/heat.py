"""A place's distribution, packed for operators. Its cells lie round the peak, and move with it."""

import numpy as np

from covey.coordination.notes import Heat
from covey.core.arrays import Floats
from covey.core.geometry import Pose
from covey.language.places import PlaceBelief

CELL_M = 0.1
_CELL = np.dtype([("offset_cm", "<i2", 2), ("share", "u1")])
_FARTHEST_M = 300.0  # that an offset can hold


def heat_of(goal_id: str, robot: str, belief: PlaceBelief, now_s: float) -> Heat:
    (x, y, height_m), (centres, shares) = belief.peak, belief.heat(CELL_M)
    is_near = np.abs(centres - (x, y)).max(axis=1) < _FARTHEST_M
    cells = np.empty(is_near.sum(), _CELL)
    cells["offset_cm"] = np.round(100 * (centres[is_near] - (x, y)))
    cells["share"] = np.ceil(255 * shares[is_near])
    return Heat(
        id=goal_id,
        robot=robot,
        time_s=now_s,
        peak=(x, y, 0.0),
        height_m=height_m,
        cells=cells.tobytes(),
    )


def cells_of(heat: Heat) -> tuple[Floats, Floats]:
    """Each one's centre, and its chance as a share of the highest."""
    cells = np.frombuffer(heat.cells, _CELL, len(heat.cells) // _CELL.itemsize)
    place = Pose(*heat.peak or (0, 0, 0)).place
    centres = [place((x, y)) for x, y in (cells["offset_cm"] / 100).tolist()]
    return np.reshape(centres, (-1, 2)), cells["share"] / 255
