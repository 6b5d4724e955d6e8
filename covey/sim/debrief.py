"""What the team's records say once they are pooled, put into the scene's frame.

Robots may have started in frames of their own, and drifted. The referee knows where each truly
stood at each time, and so where its frame lay.
"""

from collections.abc import Collection
from typing import NamedTuple

from covey.agent.aligner import middle_of
from covey.agent.config import Team
from covey.agent.knowledge import Address, Knowledge
from covey.comms.records import Record, Stream
from covey.coordination.notes import NOTES, Claim, GoalNote, Start, decode
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.core.sensors import Camera
from covey.sim.run import FRAME, MISSION
from covey.sim.world import World


class Misalignment(NamedTuple):
    peer: str
    error_m: float  # at the centre of the peer's map
    error_rad: float


class Debrief:
    """The map is the team's own, merged by its own transforms and moved into the scene whole."""

    def __init__(self, records: Collection[Record], world: World) -> None:
        self._world = world
        self._scene_from: dict[str, Pose] = {}  # by frame
        self._last_frame: dict[str, str] = {}  # by robot
        self._note_starts(records)
        self.knowledge = Knowledge("referee", Team(mission=MISSION), FRAME, Camera().range_m)
        self.knowledge.learn(sorted(records, key=lambda record: (record.origin, record.sequence)))
        frames = self.knowledge.board.frames
        if self._scene_from and FRAME not in self._scene_from:
            anchor = max(self._scene_from, key=lambda frame: len(frames.placements(frame)))
            self.knowledge.post(frames.ruling(FRAME, anchor, self._scene_from[anchor]))

    def goals(self) -> list[Goal]:
        """All that were given, the cancelled too."""
        notes = (decode(NOTES, r.payload) for r in self.knowledge.held(""))
        given = {note.id: note.goal for note in notes if isinstance(note, GoalNote)}
        return list((given | {goal.id: goal for goal in self.knowledge.board.goals}).values())

    def claim(self, goal_id: str) -> Claim | None:
        """The standing claim, from where its robot truly stood."""
        claim = self.knowledge.board.standing(goal_id)
        return claim and claim.moved(self._truth(claim.robot, claim.time_s, claim.made_at))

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

    def _note_starts(self, records: Collection[Record]) -> None:
        starts = [
            (note.time_s, record.author, Address.of(record.key).frame, Pose(*note.pose))
            for record in records
            if record.stream is Stream.BOARD
            and isinstance(note := decode(NOTES, record.payload), Start)
        ]
        for time_s, robot, frame, pose in sorted(starts):
            self._scene_from.setdefault(frame, self._truth(robot, time_s, pose))
            self._last_frame[robot] = frame

    def _truth(self, robot: str, time_s: float, believed: Pose) -> Pose:
        """The scene from the frame in which the robot then believed itself to be."""
        return self._world.pose_at(robot, self._world.time_of(robot, time_s)) @ believed.inverse()
