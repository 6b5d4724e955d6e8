"""What is kept of each episode."""

from typing import Literal

from covey.bench.stored import Stored
from covey.core.goals import GoalKind

Change = Literal["moved before the goal", "moved after the claim", "taken away"]
Verdict = Literal["right", "wrong claim", "not found", "out of time"]


class Trip(Stored):
    """One goal, from when it was posted, or from when its thing was moved if that was later."""

    kind: GoalKind
    text: str
    change: Change | None = None
    listed: bool  # among the team's objects, when it was posted
    verdict: Verdict  # on the claim that stood once the team was at rest
    wrong_claims: int  # that were made, whether or not they stood
    shortest_m: float | None  # from the nearest robot to where a claim counts, if there is a way
    to_view_m: float | None  # and to the nearest viewpoint itself, which is up to 1 m farther
    team_m: float  # until the first right claim, or with another verdict until the team's rest
    claimer_m: float | None  # of that, the robot's that made the right claim
    took_s: float  # likewise
    until_rest_m: float


class EpisodeResult(Stored):
    format: Literal[1] = 1
    episode: str
    scene: str
    seed: int
    robots: int
    explored_m: float
    unseen: int  # goals that were drawn and not posted, since no camera had had them in view
    trips: tuple[Trip, ...]
    collisions: int
    hardware: str
    code: str
