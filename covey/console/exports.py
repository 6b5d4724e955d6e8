"""A run's map, in the forms that other tools read."""

from functools import cached_property

import numpy as np

from covey.agent.knowledge import Knowledge
from covey.comms.records import Stream
from covey.console.playback.journal import stints_in
from covey.console.playback.still import Still
from covey.core.arrays import Floats
from covey.core.robot import Chassis
from covey.core.sensors import Camera
from covey.deploy.ros_map import Occupancy, as_driven, as_scanned
from covey.mapping.blocks import VOXEL_M
from covey.team.archive import Archive
from covey.team.picture import Picture

_USUAL = Chassis()
_GENTLE_RAD = 0.01  # any slope at all has the ground traced, rather than taken to be at z = 0


class DrivenMap:
    """Of a team, with the free space that it saw."""

    def __init__(self, archive: Archive) -> None:
        self._archive, team = archive, archive.team
        picture = Picture(team, archive.frame, team.mission)
        picture.learn(each for each in archive.records if each.stream is Stream.BOARD)
        snapshot = picture.snapshot()
        self.frame = snapshot.frame
        self.left_out = [r.name for r in snapshot.robots if r.frame and not r.is_aligned]
        self._known = Knowledge("", team, self.frame, Camera().range_m, only=team.mission)
        for stream in (Stream.BOARD, Stream.VOXELS):
            self._known.learn(each for each in archive.records if each.stream is stream)

    @cached_property
    def points(self) -> Floats:
        return self._known.voxels.occupied_points()

    def occupancy(self, height_m: float | None) -> Occupancy:
        """For a robot that climbs as the team's best does, and by default is as its tallest."""
        placements, starts = self._known.placements, self._known.board.starts
        stints = stints_in(self._archive.records, self._known.mission.name)
        trails = [
            np.array([(*to.place(m.pose[:2]), m.ground_m) for leg in s.legs for m in leg.moments])
            for s in stints
            if (to := placements.get(s.frame))
        ]
        # An inherited map may lie far from every trail, but not from the starts of its makers.
        trails += [np.array([(*start.pose[:2], 0.0)]) for start in starts]
        builds = [start.build for start in starts if start.build]
        is_level = all(abs(trail[:, 2]).max() < VOXEL_M for trail in trails)
        chassis = _USUAL.model_copy(
            update={
                "radius_m": min((b.width_m / 2 for b in builds), default=_USUAL.radius_m),
                "height_m": height_m
                or max((s.legs[-1].height_m for s in stints), default=_USUAL.height_m),
                "step_m": max((b.step_m for b in builds), default=_USUAL.step_m),
                "slope_rad": max(
                    [0.0 if is_level else _GENTLE_RAD, *(b.slope_rad for b in builds)]
                ),
            }
        )
        return as_driven(self._known.voxels, chassis, starts, trails)


class ScannedMap:
    """Of a recording, which has left only surfaces."""

    def __init__(self, still: Still) -> None:
        self._floor_m = still.floor_m
        self.frame = still.snapshot().frame
        self.left_out: list[str] = []
        self.points = still.map().points

    def occupancy(self, height_m: float | None) -> Occupancy:
        return as_scanned(self.points, self._floor_m, height_m or _USUAL.height_m)
