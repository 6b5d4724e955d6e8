"""Where robots set out for, goal by goal."""

from collections.abc import Mapping
from typing import NamedTuple

from covey.agent.mind import Mind
from covey.coordination.notes import Claim
from covey.core.geometry import Box, Point2


class Waypoint(NamedTuple):
    stand: Point2
    box: Box | None  # of the candidate that it is for


class Waypoints:
    """They are in each robot's own frame, so they suit only teams that start in the scene's."""

    def __init__(self) -> None:
        self._latest: dict[str, dict[str, Waypoint]] = {}  # by goal id and robot, the newest last
        self._before: dict[str, Waypoint] = {}  # by claim id

    def note_claim(self, claim: Claim) -> None:
        """Call it before `note_tasks`, since a robot takes its next task as it claims."""
        latest = self._latest.get(claim.goal_id, {}).get(claim.robot)
        self._before.setdefault(claim.id, Waypoint((latest or _at(claim)).stand, claim.box))

    def note_tasks(self, minds: Mapping[str, Mind]) -> None:
        for robot, mind in minds.items():
            if (task := mind.search.task) and task.goal_id:
                by_robot = self._latest.setdefault(task.goal_id, {})
                by_robot.pop(robot, None)
                box = task.candidate.box if task.candidate else None
                by_robot[robot] = Waypoint(task.stand, box)

    def last(self, goal_id: str, standing: Claim | None) -> Waypoint | None:
        """The one that led to the standing claim, or with no claim the team's last."""
        if standing:
            return self._before.get(standing.id) or _at(standing)
        return next(reversed(self._latest.get(goal_id, {}).values()), None)


def _at(claim: Claim) -> Waypoint:
    return Waypoint(claim.made_at.xy, claim.box)
