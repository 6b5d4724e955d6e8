"""A simulated run as it goes on, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from covey.agent.knowledge import Knowledge
from covey.coordination.notes import Claim, Opinion, PlanNote
from covey.coordination.places import arrival
from covey.coordination.search import GoalStatus
from covey.core.geometry import Point3
from covey.deploy.rules.scores import Verdict
from covey.sim.album import Album
from covey.sim.episodes import Episode, EpisodeGoal
from covey.sim.launch import Launch
from covey.sim.options import SimOptions
from covey.sim.referee import is_on_target
from covey.sim.world import World

if TYPE_CHECKING:
    from covey.sim.plan_outcomes import PlanOutcome


@dataclass
class Run(Launch):
    options: SimOptions
    world: World
    episode: Episode
    album: Album
    plans: Sequence[PlanNote] = ()  # the missions that it began with

    @property
    def is_judged(self) -> bool:
        """The referee knows nothing of what a building without labels holds."""
        return self.world.scene.is_labelled

    def goal_status(self, goal_id: str) -> GoalStatus:
        """The team's word on a goal. It is "not found" only when every robot says so."""
        said = {
            status.goals.get(goal_id, GoalStatus.SEARCHING) for status in self.statuses.values()
        }
        order = (GoalStatus.CLAIMED, GoalStatus.FOUND, GoalStatus.SEARCHING, GoalStatus.NOT_FOUND)
        return next((status for status in order if status in said), GoalStatus.SEARCHING)


@dataclass(frozen=True)
class GoalOutcome:
    wanted: EpisodeGoal
    status: GoalStatus
    claim: Claim | None
    crop: bytes | None
    found: bool | None  # the referee's verdict, if it can give one
    unjudged: str | None = None  # why it cannot
    is_cancelled: bool = False
    rejected: Sequence[tuple[Claim, bool]] = ()  # each with whether it was on a true target
    off_m: float | None = None  # by path, from where a place was claimed to where it is reached
    opinions: Sequence[tuple[Claim, Opinion]] = ()  # a VLM's, on doubtful claims

    @property
    def true_points(self) -> list[Point3]:
        """Of a place. On a ring, it is the point nearest to the claim."""
        place = self.wanted.place
        return place.points_near(self.claim.made_at.xy if self.claim else (0, 0)) if place else []

    @property
    def summary(self) -> str:
        if self.is_cancelled:
            return f"{self._outcome}, and cancelled" if self.claim else "cancelled"
        vetoes = sum(opinion.is_goal == "no" for _, opinion in self.opinions)
        counts = {"rejected": len(self.rejected), "VLM-vetoed": vetoes}
        setbacks = [f"{n} {kind} claim{'s' * (n > 1)}" for kind, n in counts.items() if n]
        return f"{self._outcome}, after {' and '.join(setbacks)}" if setbacks else self._outcome

    @property
    def _outcome(self) -> str:
        if self.unjudged:
            said = arrival(self.claim, "claimed") if self.claim else "not claimed"
            return f"{said}; the referee {self.unjudged}"
        if self.claim is None:
            return "not found" if self.status is GoalStatus.NOT_FOUND else "not found yet"
        if self.found:
            return arrival(self.claim, "reached" if self.wanted.place else "found")
        if self.off_m is not None:
            return f"claimed by {self.claim.robot}, {self.off_m:.1f} m from where it should be"
        if not self.wanted.targets:
            is_photo = self.wanted.goal.kind == "photo"
            doubt = "cannot judge your own photo" if is_photo else "knows of no such thing here"
            return f"claimed by {self.claim.robot}; the referee {doubt}"
        on_target = is_on_target(self.claim.box, self.wanted.targets)
        mistake = "from a poor viewpoint" if on_target else "on the wrong object"
        return f"claimed by {self.claim.robot} {mistake}"


@dataclass(frozen=True)
class Outcome:
    run: Run
    knowledge: Knowledge  # from the records that the survivors left
    goals: list[GoalOutcome]
    paths_m: dict[str, float]  # that count: in a trial, those from its start to its end
    verdict: Verdict | None  # if any goal counts
    plans: "Sequence[PlanOutcome]" = ()
