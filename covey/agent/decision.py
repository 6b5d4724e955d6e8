"""What a step of the mind comes to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from covey.agent.aligner import Comparison
from covey.comms.records import Packet
from covey.coordination.intents import Progress
from covey.coordination.plans import PlanStatus
from covey.coordination.search import GoalStatus, State
from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.vlm import Question, Tally
from covey.language.programs.runs import Run
from covey.perception.jobs import Job


@dataclass(frozen=True)
class Status:
    state: State
    goals: dict[str, GoalStatus]
    goal_in_hand: str | None
    paused: str | None = None  # why it stands still
    returning: str | None = None  # why it goes back to its start, or has
    errand: Progress | None = None
    plans: dict[str, PlanStatus] = field(default_factory=dict)  # of missions of several steps
    vlm: Tally | None = None  # if it has one, or a strategy that needs one


@dataclass(frozen=True)
class Decision:
    twist: Twist
    packets: list[Packet]
    jobs: list[Job]  # their results come back in a later step
    comparisons: list[Comparison]  # and so do theirs
    status: Status
    # The rest is for a governor.
    waypoint: Pose | None = None  # in the odometry frame
    zones_from_odometry: Pose = IDENTITY
    resumes: int = 0
    deaf_s: float = 0.0  # since the messages that it takes account of were gathered
    runs: Sequence[Run[Any]] = ()  # of programs. As jobs', their results come back later.
    questions: Sequence[Question] = ()  # for the VLM. So do their answers.
