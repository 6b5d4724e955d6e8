"""What a search strategy is told, and what it answers. It is public: see docs/strategies.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point2

__all__ = ["Outlook", "Peer", "Prospect", "Strategy"]


@dataclass(frozen=True, kw_only=True)
class Prospect:
    """Something to go and look at."""

    target: Point2
    stand: Point2  # the place to look from
    cost_m: float  # of getting there: the path, with extra for tight places and for turning
    area_m2: float = 0.0  # that the look would search
    promise: float = 0.5  # 0 to 1. For a sighting, the chance that it is the goal
    goal_id: str | None = None  # of a sighting


@dataclass(frozen=True, kw_only=True)
class Peer:
    """A teammate, as it last announced itself."""

    name: str
    at: Point2
    driven_m: float
    busy: bool
    doing: Prospect | None


class Outlook(Protocol):
    """One robot's view of the work. Its lists are worked out only when they are read."""

    name: str
    now_s: float
    at: Point2
    driven_m: float
    goal_count: int  # those that are found too
    doing: Prospect | None  # the last choice, unless it is done
    rng: np.random.Generator

    @property
    def peers(self) -> Sequence[Peer]: ...

    @property
    def doubts(self) -> Mapping[str, float]:
        """By id, each open goal's need of more searching: 1 with no claim in sight, or less."""

    @property
    def doubt(self) -> float:
        """Their sum. It is 1 when there are no goals, so that the robot maps."""

    @property
    def is_searching(self) -> bool:
        """Whether some goal has no claim in sight, or there are no goals."""

    @property
    def sightings(self) -> Sequence[Prospect]:
        """Things to examine or to claim: one at most for each goal that no teammate is pursuing."""

    @property
    def long_shots(self) -> Sequence[Prospect]:
        """Likewise, for the goals that have only unlikely candidates."""

    @property
    def pursued(self) -> Sequence[Prospect]:
        """The sightings that are left out because a teammate has a better bid. Not to be chosen."""

    @property
    def frontiers(self) -> Sequence[Prospect]:
        """Edges of the map. `promise` is how much the views toward each resemble the goals."""

    @property
    def unsearched(self) -> Sequence[Prospect]:
        """Furniture that is mapped, but that nobody saw closely enough to rule out a goal."""

    def is_free(self, prospect: Prospect) -> bool:
        """False if a teammate has a better bid for the same place."""

    def odds(self, places: Sequence[Point2]) -> Floats:
        """How many times likelier than usual each of `doubts` is near each place: (goals, places).

        It goes by the things that are in sight from there, and the rooms in which each belongs.
        """

    def paths_m(self, origins: Sequence[Point2], ends: Sequence[Point2]) -> Floats:
        """Rough path lengths, of shape (origins, ends). Infinite where this robot knows no way."""


class Strategy(Protocol):
    """Each robot makes one, with no arguments.

    `choose` may leave behind `scores`, a mapping from prospects to numbers, for operators to see.
    """

    def choose(self, outlook: Outlook) -> Prospect | None:
        """One of the outlook's prospects, or None if none is worth this robot's while.

        It is asked about every 2 s. Once no robot has chosen anything for 4 s, the search is over.
        """
