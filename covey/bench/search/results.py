"""What is kept of one strategy's run of one episode."""

from typing import Literal, NamedTuple, get_args

from covey.bench.stored import Stored
from covey.core.geometry import Box, Point2, Pose
from covey.core.goals import GoalKind
from covey.core.vlm import Tally
from covey.sim.meters import Aftermath

Cause = Literal["never seen", "seen but not matched", "wrong instance", "wrong pose", "out of time"]
CAUSES: tuple[Cause, ...] = get_args(Cause)


class ClaimResult(Stored):
    robot: str
    pose: Pose
    box: Box
    probability: float
    tick: int  # when it was made
    on_target: bool
    nearest_object: str | None  # the look and category of what is truly there
    to_viewpoint_m: float | None  # by path


class WaypointResult(Stored):
    """The stand that a robot set out for: before the standing claim, or else last of all."""

    stand: Point2
    on_target: bool  # it was for a target, or for the goal's place
    to_viewpoint_m: float | None  # by path


class GoalResult(Stored):
    id: str
    kind: GoalKind
    text: str
    category: str | None
    by_neighbour: bool
    present: bool
    distractors: int
    found: bool
    cause: Cause | None  # of a present goal's miss
    seen_tick: int | None  # when a target was first in view
    target_probability: float  # the most that any robot gave a target, at the end
    spl: float | None  # in a sequence
    claim: ClaimResult | None  # the one that stands
    waypoint: WaypointResult | None = None  # not with unknown starts


class AlignmentResult(Stored):
    peer: str
    error_m: float
    error_rad: float


class RobotResult(Stored):
    id: str
    path_m: float
    collisions: int
    teammate_collisions: int
    bytes_sent: int
    awake_s: float
    exploring_bytes: int
    exploring_s: float
    messages_dropped: int
    alive: bool = True
    alignments: tuple[AlignmentResult, ...] | None = None  # with unknown starts, if it lived
    trajectory: tuple[Pose, ...]


class RunResult(Stored):
    format: Literal[1] = 1
    episode: str
    strategy: str
    perception: str
    scene: str
    seed: int
    spacing: str | None  # of the starts, in a team
    ended: str
    ticks: int
    sr: float
    spl: float
    d_star_m: float
    redundant_coverage: float
    objects_listed: int
    objects_seen: int
    play_cpu_s: float
    build_cpu_s: float  # spent once for all of the episode's strategies
    hardware: str
    code: str
    goals: tuple[GoalResult, ...]
    robots: tuple[RobotResult, ...]
    faults: tuple[Aftermath, ...] = ()
    vlm: Tally | None = None

    @property
    def present(self) -> list[GoalResult]:
        return [goal for goal in self.goals if goal.present]

    @property
    def longest_path_m(self) -> float:
        return max(robot.path_m for robot in self.robots)


class Tape(NamedTuple):
    """A run's packed archive, which `covey view` plays."""

    episode: str
    strategy: str
    packed: bytes


class Failure(Stored):
    """A run that raised."""

    format: Literal[1] = 1
    episode: str
    strategy: str
    error: str
    is_bad_input: bool = False
    traceback: str = ""
