"""What a step of the mind comes to, and what comes back of the work that it hands out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from covey.agent.aligner import Comparison, Match
from covey.comms.records import Packet
from covey.coordination.intents import Progress
from covey.coordination.plans import PlanStatus
from covey.coordination.search import GoalStatus, State
from covey.core.geometry import IDENTITY, Pose, Twist
from covey.core.vlm import Answer, Question, Tally
from covey.language.programs.runs import Ran, Run
from covey.perception.jobs import Job, Result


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
class Vitals:
    """What a step cost, and how much the robot had to deal with. Only a simulator asks."""

    decision_s: float  # of CPU time
    bytes_received: int  # since the robot started
    mapped_m2: float


@dataclass(frozen=True)
class Decision:
    twist: Twist
    packets: list[Packet]
    status: Status
    # Slow work, which comes back as `Done` in a later step.
    jobs: Sequence[Job] = ()  # for the models
    comparisons: Sequence[Comparison] = ()  # of maps
    runs: Sequence[Run[Any]] = ()  # of programs
    questions: Sequence[Question] = ()  # for the VLM
    # The rest is for a governor.
    waypoint: Pose | None = None  # in the odometry frame
    zones_from_odometry: Pose = IDENTITY
    resumes: int = 0
    deaf_s: float = 0.0  # since the messages that it takes account of were gathered
    vitals: Vitals | None = None


@dataclass(frozen=True)
class Done:
    """The jobs, comparisons, runs and questions that have been finished since the last step."""

    results: Sequence[Result] = ()
    matches: Sequence[Match] = ()
    rans: Sequence[Ran[Any]] = ()
    answers: Sequence[Answer] = ()


NOTHING_DONE = Done()
