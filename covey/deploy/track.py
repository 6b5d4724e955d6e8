"""Poses over time, from a source that runs at its own rate and now and then drops out."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from covey.core.arrays import Floats

SAME_INSTANT_S = 0.04  # a little over one frame at 30 Hz
_LONGEST_GAP_S = 0.5


class Track:
    """Each row is a time, a position and a quaternion, x first. Invalid ones are left out."""

    def __init__(self, rows: Floats) -> None:
        rows = rows[np.isfinite(rows).all(axis=1) & rows[:, 4:].any(axis=1)]
        self.times_s, distinct = np.unique(rows[:, 0], return_index=True)
        self._positions, self._quaternions = rows[distinct, 1:4], rows[distinct, 4:]

    def __len__(self) -> int:
        return len(self.times_s)

    def pose_at(self, time_s: float) -> Floats | None:
        after = int(np.searchsorted(self.times_s, time_s))
        around = np.s_[max(after - 1, 0) : after + 1]
        times_s, pose = self.times_s[around] - time_s, np.eye(4)
        rotations = Rotation.from_quat(self._quaternions[around])
        if len(times_s) == 2 and times_s[1] - times_s[0] <= _LONGEST_GAP_S:
            rotation = Slerp(times_s, rotations)(0.0)
            pose[:3, 3] = [np.interp(0.0, times_s, axis) for axis in self._positions[around].T]
        elif abs(times_s[nearest := int(abs(times_s).argmin())]) <= SAME_INSTANT_S:
            rotation = rotations[nearest]
            pose[:3, 3] = self._positions[around][nearest]
        else:
            return None
        pose[:3, :3] = rotation.as_matrix()
        return pose
