"""How far a team got with one command."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from covey.bench.language.commands import Command
from covey.bench.language.scoring import is_understood
from covey.bench.search.results import ClaimResult, GoalResult
from covey.coordination.claims import LONG_SHOT
from covey.core.goals import Goal
from covey.deploy.rules.scores import ARRIVED_M, SUCCESS_M
from covey.language.command import command_of
from covey.language.query import Query

Cause = Literal[
    "refused",
    "never seen",
    "seen but not a candidate",
    "no claim",
    "wrong object",
    "wrong place",
    "too far",
    "false claim",
]
CAUSES: tuple[Cause, ...] = get_args(Cause)


@dataclass(frozen=True)
class Attempt:
    """A sentence that was refused has no `goal` and no `result`."""

    command: Command
    episode: str
    goal: Goal | None = None
    result: GoalResult | None = None

    @property
    def query(self) -> Query | None:
        """The likeliest reading."""
        understood = self.goal and command_of(self.goal)
        return next(iter(understood.readings), None) if understood else None

    @property
    def is_understood(self) -> bool:
        return is_understood(self.command, self.query, is_refused=self.goal is None)

    @property
    def is_right(self) -> bool:
        claim = self._claim
        if self.command.point:
            return self.error_m <= ARRIVED_M
        return bool(claim and claim.on_target) if self.command.objects else claim is None

    @property
    def has_waypoint(self) -> bool:
        """With no claim, the last waypoint counts: time may have run out on the way there."""
        if not self._has_answer:
            return self.is_right
        if not (self.result and (waypoint := self.result.waypoint)):
            return False
        is_for_it = self.is_right if self.result.claim else waypoint.on_target
        return is_for_it and self._is_near(waypoint.to_viewpoint_m)

    @property
    def has_arrived(self) -> bool:
        claim = self._claim
        return self.is_right and (claim is None or self._is_near(claim.to_viewpoint_m))

    @property
    def error_m(self) -> float:
        """Of a place's claim. It is infinite with none, so silence cannot lower a median."""
        wanted, claim = self.command.point, self._claim
        return math.dist(wanted, claim.box.center[: len(wanted)]) if claim else math.inf

    @property
    def cause(self) -> Cause | None:
        """Why it did not arrive."""
        result, is_place = self.result, bool(self.command.point)
        if self.has_arrived:
            return None
        if result is None:
            return "refused"
        if not self._has_answer:
            return "false claim"
        if result.claim:
            return "too far" if self.is_right else "wrong place" if is_place else "wrong object"
        if is_place or result.target_probability >= LONG_SHOT:
            return "no claim"
        return "never seen" if result.seen_tick is None else "seen but not a candidate"

    @property
    def _claim(self) -> ClaimResult | None:
        return self.result.claim if self.result else None

    @property
    def _has_answer(self) -> bool:
        return bool(self.command.objects or self.command.point)

    def _is_near(self, path_m: float | None) -> bool:
        return path_m is not None and path_m <= (ARRIVED_M if self.command.point else SUCCESS_M)
