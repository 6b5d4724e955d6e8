"""What the records say of one mission."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from covey.agent.config import Team
from covey.agent.knowledge import Address, Knowledge
from covey.agent.trials import TRIALS, missions_in, trial_notes
from covey.comms.records import Record, Stream
from covey.coordination.notes import (
    NOTES,
    STOPPED,
    Cancellation,
    Claim,
    Dispute,
    GoalNote,
    Note,
    Order,
    PlanNote,
    Rejection,
    Ruling,
    Stop,
    Trial,
    decode,
)
from covey.coordination.tactics import Tactics
from covey.core.arrays import Floats
from covey.core.geometry import Pose
from covey.core.goals import Goal
from covey.core.names import NO_FRAME
from covey.core.sensors import Camera
from covey.deploy.trials.journey import Journey
from covey.team.goal_states import status_from
from covey.team.picture import commonest

CANCELLED = "cancelled"
_LASTING = ("stop/", "resume/", "alignment/", "ruling/", "start/")  # from one mission to the next


class Action(NamedTuple):
    by: str  # an operator, or a robot whose config gave a goal
    note: Note
    heard_s: dict[str, float]  # by robot, since it began the mission


class Account:
    """Of `team.mission`. Without `frame`, it is in the one in which most robots are aligned."""

    def __init__(self, team: Team, records: Collection[Record], frame: str | None = None) -> None:
        self.team = team
        self.records = sorted(records, key=lambda record: (record.origin, record.sequence))
        missions = missions_in(self.records, team)
        self.mission = mission = missions.named(team.mission)
        later = {trial.mission for trial in missions.trials if mission.name in trial.follows}
        self.is_over = bool(mission.end or later)

        by_author = defaultdict(list)
        for record in self.records:
            by_author[record.author].append(record)
        board_only = self._knowledge(NO_FRAME, Tactics(shared_map=False))
        journeys = (Journey(name, own, mission, later) for name, own in by_author.items())
        self.journeys = {
            each.robot: each for each in journeys if each.steps or each.robot in board_only.roster
        }
        in_use = [began_in for each in self.journeys.values() for began_in, _ in each.starts]
        self.frame = frame or commonest(in_use, board_only.board.frames) or NO_FRAME
        self.knowledge = self._knowledge(self.frame, Tactics())
        self.board = self.knowledge.board

    @property
    def goals(self) -> list[Goal]:
        """The cancelled too, in the order that they were given."""
        given = (action.note for action in self.actions() if isinstance(action.note, GoalNote))
        notes = (*given, *self.board.notes(GoalNote))
        return list({note.id: note.goal for note in notes}.values())

    @property
    def left_out(self) -> str:
        """What to tell of the missions of several steps. Empty if there were none."""
        ids = ", ".join(run.id for run in self.board.plans)
        return ids and f"The steps of missions ({ids}) are neither listed nor scored."

    def status(self, goal: Goal) -> str:
        """The team's word, read as it is of any team whose work is over."""
        if goal.id not in (each.id for each in self.board.goals):
            return CANCELLED
        said = {each.statuses.get(goal.id) for each in self.journeys.values()}
        return status_from(self.board.standing(goal.id), said, are_at_work=False)

    def claims(self, goal: Goal) -> list[Claim]:
        return [claim for claim in self.board.notes(Claim) if claim.goal_id == goal.id]

    def fate(self, claim: Claim) -> str:
        if claim in self.board.rejected(claim.goal_id):
            return "rejected by an operator"
        if dispute := next((d for d in self.board.notes(Dispute) if d.id == claim.id), None):
            return f"withdrawn: {dispute.reason}"
        return "stands" if claim == self.board.standing(claim.goal_id) else "outranked"

    def placed(self, frame: str, pose: tuple[float, float, float]) -> Pose | None:
        """None if that frame is not aligned with this account's."""
        ours_from_theirs = self.knowledge.placements.get(frame)
        return ours_from_theirs and ours_from_theirs @ Pose(*pose)

    def start(self, robot: str) -> Pose | None:
        starts = self.journeys[robot].starts
        return self.placed(starts[0][0], starts[0][1].pose) if starts else None

    def trajectory(self, robot: str) -> list[Pose]:
        steps = self.journeys[robot].steps
        return [pose for step in steps if (pose := self.placed(step.frame, step.moment.pose))]

    def trodden(self) -> Floats:
        """The points of the floor on which robots stood, of shape (n, 3)."""
        points = [
            (*pose.xy, step.moment.ground_m)
            for journey in self.journeys.values()
            for step in journey.steps
            if (pose := self.placed(step.frame, step.moment.pose))
        ]
        starts = [(*pose.xy, 0.0) for robot in self.journeys if (pose := self.start(robot))]
        return np.reshape(points or starts, (-1, 3))

    def actions(self) -> list[Action]:
        """In the order in which the robots first heard of them."""
        actions = []
        for author, note in self._notes_of_operators():
            name, journeys = f"{note.note}/{note.id}", self.journeys.values()
            heard_s = {
                each.robot: each.learnt_s[name] for each in journeys if name in each.learnt_s
            }
            actions.append(Action(author, note, heard_s))
        return sorted(actions, key=_first_heard_s)

    def records_to_keep(self) -> list[Record]:
        """The mission's own, and those of earlier ones that bear on it."""
        mission = self.mission

        def bears(record: Record) -> bool:
            of, _, name = Address.of(record.key)
            if name.startswith(TRIALS):
                return any(note.mission == mission.name for note in trial_notes([record]))
            if record.stream is Stream.JOURNAL:
                return of == mission.name
            is_lasting = record.stream is Stream.BOARD and name.startswith(_LASTING)
            return of in (mission.name, *mission.builds_on) or (
                is_lasting and of in mission.follows
            )

        return [record for record in self.records if record.key.count("/") > 1 and bears(record)]

    def _knowledge(self, frame: str, tactics: Tactics) -> Knowledge:
        known = Knowledge(
            "collector", self.team, frame, Camera().range_m, tactics, self.team.mission
        )
        known.learn(self.records)
        return known

    def _notes_of_operators(self) -> Iterator[tuple[str, Note]]:
        notes: dict[tuple[str, str], tuple[str, Note]] = {}
        for record in self.knowledge.held(""):
            with suppress(ValueError):
                note = decode(NOTES, record.payload)
                mission = getattr(note, "mission", Address.of(record.key).mission)
                if mission == self.mission.name and _is_an_operators(note):
                    notes.setdefault((note.note, note.id), (record.author, note))
        yield from notes.values()


def _is_an_operators(note: Note) -> bool:
    if isinstance(note, Stop):
        return note.cause == STOPPED
    return isinstance(note, GoalNote | PlanNote | Cancellation | Rejection | Order | Ruling)


def _first_heard_s(action: Action) -> float:
    if isinstance(action.note, Trial):
        return -float("inf")
    return min(action.heard_s.values(), default=float("inf"))
