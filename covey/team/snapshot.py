"""The team at one moment, as an operator sees it. Coordinates are in `Snapshot.frame`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from covey.core.arrays import Floats, Mask
from covey.core.geometry import Box, Point2, Point3, Pose
from covey.core.goals import GoalKind

if TYPE_CHECKING:
    from covey.team.plan_states import PlanState

_FAR_SHORT_M = 1.0  # a place over furniture leaves less

GoalStatus = Literal["searching", "claimed", "found", "not found", "cancelled"]
OrderKind = Literal["stop", "resume", "home", "send", "trial", "trial-end"]


@dataclass(frozen=True, kw_only=True)
class Frontier:
    at: Point2
    score: float  # from 0 to 1, how much its robot wants to go there


@dataclass(frozen=True, kw_only=True)
class RobotState:
    """What the robot has not reported is None or empty."""

    name: str
    frame: str  # its own
    is_aligned: bool  # with the snapshot's frame. If not, it has no coordinates here
    is_live: bool
    link_age_s: float | None = None  # since it was last heard, directly or through a teammate
    state: str = ""  # "exploring", "inspecting", "waiting", ...
    why: str = ""  # in a line, what it is doing and for what reason
    goal_id: str | None = None  # that it is going to see about
    paused: str | None = None  # why it stands still
    returning: str | None = None  # why it goes back to its start
    pose: Pose | None = None
    ground_m: float = 0.0
    radius_m: float = 0.0
    height_m: float = 0.0
    target: Point2 | None = None  # what it is going to look at
    path: tuple[Point2, ...] = ()
    trail: tuple[Point2, ...] = field(default=(), repr=False)
    frontiers: tuple[Frontier, ...] = field(default=(), repr=False)
    driven_m: float = 0.0
    battery: float | None = None  # from 0 to 1
    sent_bytes_per_s: float | None = None
    neighbours: tuple[str, ...] = ()  # the teammates that it hears directly
    troubles: tuple[str, ...] = ()  # empty when it is healthy


@dataclass(frozen=True, kw_only=True)
class ClaimState:
    id: str
    robot: str
    probability: float
    box: Box | None  # None while the robot's frame is not aligned
    seen_from: Pose | None
    crop: bytes | None = field(default=None, repr=False)  # a JPEG
    short_m: float | None = None  # for a place, how far from it the robot had to stop


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """Where one robot believes that a place may be."""

    robot: str
    peak: Point3
    cell_m: float
    # The likeliest cells: x, y, and the chance as a share of the highest.
    cells: tuple[tuple[float, float, float], ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class GoalState:
    id: str
    kind: GoalKind
    text: str
    status: GoalStatus  # "claimed" is on doubtful evidence, so the search goes on
    understood: str = ""  # in a line, what the robots take the text to mean
    program: str | None = None  # that an LLM wrote for it
    photo: bytes | None = field(default=None, repr=False)  # a JPEG
    robots: tuple[str, ...] = ()  # that are going to see about it
    why: str = ""
    claim: ClaimState | None = None  # the one that stands
    rejected: tuple[ClaimState, ...] = ()  # by operators
    distribution: Distribution | None = None  # of a place
    opinions: tuple[str, ...] = ()  # a VLM's, on the claim or on withdrawn ones. `why` has them too

    @property
    def is_settled(self) -> bool:
        return self.status not in ("searching", "claimed")

    @property
    def shortfall(self) -> str:
        """Such as "10.0 m short", if the robot ended well away from the place. Else empty."""
        short_m = self.claim.short_m if self.claim and self.status != "cancelled" else None
        return f"{short_m:.1f} m short" if short_m and short_m >= _FAR_SHORT_M else ""

    @property
    def verdict(self) -> str:
        """The status for people to read, where a bare "found" would mislead."""
        return f"{self.status} {self.shortfall}".strip()


@dataclass(frozen=True, kw_only=True)
class ObjectState:
    id: str
    label: str
    box: Box


@dataclass(frozen=True, kw_only=True)
class OrderState:
    """An operator's order that is in force."""

    id: str
    kind: OrderKind
    acknowledged: tuple[str, ...]
    unacknowledged: tuple[str, ...]  # these may still be moving
    # By robot, how a home or a send is going.
    progress: Mapping[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    team: str
    trial: str  # its name. Before any is started, the config's `team.mission`
    frame: str
    robots: tuple[RobotState, ...] = ()
    goals: tuple[GoalState, ...] = ()
    plans: "tuple[PlanState, ...]" = ()  # missions of several steps
    objects: tuple[ObjectState, ...] = ()
    orders: tuple[OrderState, ...] = ()


@dataclass(frozen=True, eq=False)
class MapPiece:
    points: Floats  # the centres of its occupied voxels, of shape (n, 3)
    seen_by: Mapping[str, Mask]  # by robot, which of them it mapped


@dataclass(frozen=True, eq=False)
class TeamMap:
    """A piece that has not changed since an earlier map is the same object as in that."""

    voxel_m: float
    pieces: Mapping[tuple[int, int, int], MapPiece]

    @property
    def points(self) -> Floats:
        return np.concatenate([np.empty((0, 3)), *(each.points for each in self.pieces.values())])
