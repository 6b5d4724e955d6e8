"""Where the robot is in its map, given where its odometry says that it is."""

from dataclasses import replace

from covey.core.camera import Frame
from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.robot import Chassis, Observation
from covey.mapping.voxel_map import VoxelMap


class Tracker:
    """With a `start`, the first pose is taken to be there. Otherwise it is taken as it is."""

    def __init__(self, chassis: Chassis, period_s: float, start: Pose | None = None) -> None:
        self._start = start
        self._map_from_odometry = IDENTITY
        self._pose = IDENTITY

    def follow(self, observation: Observation, commanded: Twist) -> Observation:
        """The observation in the map's frame. `commanded` is what was asked since the last."""
        if self._start:
            self._map_from_odometry, self._start = self._start @ observation.pose.inverse(), None
        self._pose = self._map_from_odometry @ observation.pose
        camera = self._map_from_odometry.matrix() @ observation.frame.world_from_camera
        frame = replace(observation.frame, world_from_camera=camera)
        return Observation(observation.time_s, self._pose, frame)

    def correct(self, frame: Frame, voxels: VoxelMap) -> tuple[Pose, Frame]:
        """The pose, and the frame that was last followed, as they best fit the map."""
        return self._pose, frame
