"""Sharing work among robots of different builds, which each announces as it starts.

A robot that cannot get near a goal leaves it to a teammate that is narrower or climbs better. That
one may never take it up, having another detector or no way there either, so once the whole team
has long been idle the robot does what it can.
"""

from collections.abc import Mapping

from covey.coordination.board import Board
from covey.coordination.intents import Intent
from covey.coordination.notes import Build, Look

_NOTABLY_NARROWER_M = 0.04


class Abilities:
    def __init__(self, name: str, board: Board) -> None:
        self._name = name
        self._board = board
        self._insisted: set[str] = set()
        self.left: set[str] = set()  # the ids of the goals that it is leaving to others

    @property
    def has_lidar_map(self) -> bool:
        """Whether any of the map may have been made with no camera looking."""
        return any(build.has_lidar for build in self._builds().values())

    def telling_looks(self) -> list[Look]:
        """The looks at places that it need not repeat, being those of robots like itself."""
        builds = self._builds()
        own = builds.get(self._name)
        unlike = {robot for robot, build in builds.items() if build != own}
        return [look for look in self._board.looks_for(None) if look.robot not in unlike]

    def may_leave(self, goal_id: str, teammates: Mapping[str, Intent]) -> bool:
        """Whether a teammate that is at work might reach a goal that this robot cannot."""
        builds = self._builds()
        if goal_id in self._insisted or (own := builds.get(self._name)) is None:
            return False
        able = (builds.get(name) for name, intent in teammates.items() if not intent.paused)
        return any(each and each.has_camera and _is_nimbler(each, own) for each in able)

    def insist(self) -> None:
        self._insisted |= self.left

    def cannot_see(self, teammate: str) -> bool:
        """Whether this robot has a camera, and the teammate none."""
        own, theirs = map(self._builds().get, (self._name, teammate))
        return bool(own and theirs and own.has_camera and not theirs.has_camera)

    def may_fall_short(self, teammate: str) -> bool:
        """Whether this robot goes where the teammate cannot."""
        own, theirs = map(self._builds().get, (self._name, teammate))
        return bool(own and theirs and _is_nimbler(own, theirs))

    def _builds(self) -> dict[str, Build]:
        return {each.robot: each.build for each in self._board.starts if each.robot and each.build}


def _is_nimbler(one: Build, other: Build) -> bool:
    is_narrower = one.width_m < other.width_m - _NOTABLY_NARROWER_M
    return is_narrower or one.step_m > other.step_m or one.slope_rad > other.slope_rad
