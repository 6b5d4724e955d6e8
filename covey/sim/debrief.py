"""What the team's records say once they are pooled, put into the scene's frame.

Robots may have started in frames of their own, and drifted. The referee knows where each truly
stood at each time, and so where its frame lay.
"""

import math
from collections.abc import Collection
from itertools import pairwise, starmap
from typing import NamedTuple

from covey.agent.aligner import middle_of
from covey.agent.config import Team
from covey.agent.knowledge import Address, Knowledge
from covey.comms.records import Record, Stream
from covey.coordination.notes import NOTES, Claim, GoalNote, Start, decode
from covey.coordination.places import vantage_of
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.core.names import SIM_MISSION
from covey.core.sensors import Camera
from covey.deploy.trials.journey import Journey
from covey.sim.launch import FRAME
from covey.sim.world import TICK_S, World


class Misalignment(NamedTuple):
    peer: str
    error_m: float  # at the centre of the peer's map
    error_rad: float


class Course(NamedTuple):
    start: Pose
    path_m: float


class Debrief:
    """The map is the team's own, merged by its own transforms and moved into the scene whole.

    It is of the last trial, if operators began any.
    """

    def __init__(self, records: Collection[Record], world: World) -> None:
        self._world = world
        self._scene_from: dict[str, Pose] = {}  # by frame
        self._last_frame: dict[str, str] = {}  # by robot
        self.knowledge = Knowledge("referee", Team(mission=SIM_MISSION), FRAME, Camera().range_m)
        self._records = sorted(records, key=lambda record: (record.origin, record.sequence))
        self.knowledge.learn(self._records)
        self._note_starts()
        frames = self.knowledge.board.frames
        if self._scene_from and FRAME not in self._scene_from:
            anchor = max(self._scene_from, key=lambda frame: len(frames.placements(frame)))
            self.knowledge.post(frames.ruling(FRAME, anchor, self._scene_from[anchor]))

    def goals(self) -> list[Goal]:
        """All that were given, the cancelled too."""
        return list({note.id: note.goal for note in self.knowledge.board.notes(GoalNote)}.values())

    def course(self, robot: str) -> Course:
        """Where a robot truly began the mission, and how far it drove in it."""
        body, mission = self._world.robots[robot], self.knowledge.mission
        if mission.trial is None:
            return Course(body.trajectory[0], body.path_m)
        own = (record for record in self._records if record.author == robot)
        journey = Journey(robot, own, mission, set())
        if not journey.steps:  # it took no part
            return Course(body.pose, 0.0)
        first, last = (
            round(self._world.time_of(robot, journey.steps[n].moment.time_s) / TICK_S)
            for n in (0, -1)
        )
        poses = body.trajectory[max(first, 0) : last + 1 if journey.reaches_end else None]
        return Course(next(iter(poses), body.pose), sum(starmap(_arc_m, pairwise(poses))))

    def claim(self, goal_id: str) -> Claim | None:
        """The standing claim, from where its robot truly stood."""
        claim = self.knowledge.board.standing(goal_id)
        return claim and self._as_made(claim)

    def vantage(self, goal: Goal) -> Pose | None:
        """Where the robot truly stood from which a command's "left" and "nearest" count."""
        world, note = self._world, vantage_of(goal, self.knowledge.board)
        if note is None or note.robot not in world.robots:
            return None
        return world.pose_at(note.robot, world.time_of(note.robot, note.time_s))

    def rejected(self, goal_id: str) -> list[Claim]:
        return list(map(self._as_made, self.knowledge.board.rejected(goal_id)))

    def alignment_errors(self, robot: str) -> list[Misalignment]:
        """For each peer whose frame these records align with the robot's."""
        if (ours := self._last_frame.get(robot)) is None:
            return []
        placements, errors = self.knowledge.board.frames.placements(ours), []
        for peer, theirs in sorted(self._last_frame.items()):
            if peer != robot and theirs in placements:
                true = self._scene_from[ours].inverse() @ self._scene_from[theirs]
                middle = middle_of(self.knowledge.held(theirs))
                errors.append(Misalignment(peer, *placements[theirs].gap_to(true, middle)))
        return errors

    def _note_starts(self) -> None:
        starts = [
            (note.time_s, record.author, Address.of(record.key).frame, Pose(*note.pose))
            for record in self._records
            if record.stream is Stream.BOARD
            and record.key.startswith(f"{self.knowledge.mission.name}/")
            and isinstance(note := decode(NOTES, record.payload), Start)
        ]
        for time_s, robot, frame, pose in sorted(starts):
            self._scene_from.setdefault(frame, self._truth(robot, time_s, pose))
            self._last_frame[robot] = frame

    def _as_made(self, claim: Claim) -> Claim:
        return claim.moved(self._truth(claim.robot, claim.time_s, claim.made_at))

    def _truth(self, robot: str, time_s: float, believed: Pose) -> Pose:
        """The scene from the frame in which the robot then believed itself to be."""
        return self._world.pose_at(robot, self._world.time_of(robot, time_s)) @ believed.inverse()


def _arc_m(one: Pose, other: Pose) -> float:
    chord_m, turn_rad = one.gap_to(other)
    return chord_m * turn_rad / 2 / math.sin(turn_rad / 2) if turn_rad else chord_m
