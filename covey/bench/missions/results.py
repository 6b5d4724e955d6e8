"""What is kept of each mission."""

from typing import Literal

from covey.bench.stored import Stored

Cause = Literal[
    "misunderstood",
    "a thing was not found",
    "out of time",
    "stuck",
    "survivors disagree",
    "a moved thing was not missed",
    "out of order",
    "a wrong object",
    "a poor viewpoint",
]


class Arrival(Stored):
    time_s: float
    step: str
    robot: str
    probability: float
    is_right: bool
    is_on_target: bool  # though perhaps from too far
    stands: bool  # in the team's last account


class MissionResult(Stored):
    format: Literal[1] = 1
    episode: str
    seed: int
    robots: int
    sentence: str
    steps: int
    fault: str
    has_bitten: bool = False  # the fault struck while the mission was under way
    was_moved: bool = False  # a thing, after its step was done
    is_complete: bool = False
    is_in_order: bool = False
    is_right: bool = False
    is_agreed: bool = False
    cause: Cause | None  # of its failure, by the strictest measure
    events: tuple[str, ...] = ()  # by the team's account
    open_steps: tuple[str, ...] = ()
    arrivals: tuple[Arrival, ...] = ()
    ticks: int = 0
    collisions: int = 0
    cpu_s: float = 0.0
    hardware: str
    code: str
