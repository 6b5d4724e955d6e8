"""The work of getting to a place: where to stand for it, or where to look for a way to it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from covey.coordination.board import Board
from covey.coordination.claims import CLAIM
from covey.coordination.places import Places, short_m, vantage_of
from covey.coordination.tasks import Situation, Task, way_to_lead
from covey.core.geometry import Point2, Point3, Pose
from covey.core.goals import Goal
from covey.language.places import Aim
from covey.navigation.nearness import Nearness
from covey.navigation.viewpoints import Eyes, Viewpoint

_REVIEW_S = 1.9
_STILL_NEAREST_M = 0.15  # a stand that is this nearly the best is kept, or a robot would dither
_NOTABLY_NEARER_M = 0.5
_FACES_FROM_M = 0.3

Frontiers = Callable[[], Sequence[Task]]  # they are dear to work out, and seldom needed


@dataclass(frozen=True, kw_only=True)
class Arriving(Task):
    """To stand as near to a place as can be, and to claim it if the last look agrees."""

    point: Point3

    @property
    def is_frontier(self) -> bool:
        return False


class Approaches:
    def __init__(
        self, name: str, board: Board, places: Places, eyes: Eyes, has_camera: bool
    ) -> None:
        self._name = name
        self._board = board
        self._places = places
        self._eyes = eyes
        self._has_camera = has_camera
        self._stands: dict[str, Point2] = {}  # by goal id, the last that it chose
        self._reviewed: tuple[float, int] = -math.inf, -1  # when, and at which board's revision

    def review(self, situation: Situation) -> None:
        """Bring the beliefs up to date, and hold the claims to them."""
        at_s, revision = self._reviewed
        if abs(situation.now_s - at_s) < _REVIEW_S and revision == self._board.revision:
            return
        self._places.update(situation.routes.floor)
        self._places.review(situation.now_s)
        for _, claim, aim in list(self._places.own_claims()):
            if short_m(claim) > _NOTABLY_NEARER_M and not aim.is_room:
                nearness = self._nearness(aim, situation)
                if nearness.gain_m(claim.made_at.xy) > _NOTABLY_NEARER_M:
                    self._places.move(claim, "a way has been found that leads nearer")
        self._reviewed = situation.now_s, self._board.revision

    def has_news(self, situation: Situation) -> bool:
        """Whether a place has come to be known since the last review. Ask before giving up."""
        known = [goal for goal in self._board.goals if self.backing(goal)]
        self._places.update(situation.routes.floor)
        return any(self.backing(goal) and goal not in known for goal in self._board.goals)

    def is_own(self, goal: Goal) -> bool:
        """Whether no other robot can do it."""
        return self._places.only_for(goal) == self._name

    def is_anothers(self, goal: Goal) -> bool:
        return self._places.only_for(goal) not in (None, self._name)

    def backing(self, goal: Goal) -> float:
        """The probability with which it would be claimed, or 0."""
        probability = self._places.probability(goal)
        return probability if probability >= CLAIM else 0.0

    def task(
        self,
        goal: Goal,
        situation: Situation,
        frontiers: Frontiers,
    ) -> Task | None:
        aim, probability = self._places.aim(goal), self._places.probability(goal)
        if aim is None or probability < CLAIM:
            return None
        if self._board.standing(goal.id) or self.is_anothers(goal):
            return None
        nearness = self._nearness(aim, situation)
        if (stand := nearness.best_stand()) is None:
            return None
        if nearness.may_improve:
            lead = aim.point_near(situation.pose.xy)[:2]
            useful = (f for f in frontiers() if f.is_frontier and nearness.leads_nearer(f.target))
            ways = (way_to_lead(goal, lead, frontier) for frontier in useful)
            if way := min(ways, key=lambda way: way.cost_m, default=None):
                return replace(way, promise=probability)
        kept = self._stands.get(goal.id)
        if kept and nearness.can_stand_at(kept) and nearness.gain_m(kept) < _STILL_NEAREST_M:
            stand = kept
        self._stands[goal.id], point = stand, aim.point_near(stand)
        return Arriving.at(
            Viewpoint(stand, self._to_face(goal, aim, stand, situation.pose)),
            situation,
            promise=probability,
            goal_id=goal.id,
            goal=goal,
            point=point,
            needs_keyframe=self._has_camera,
        )

    def conclude(self, task: Arriving, situation: Situation, frontiers: Frontiers) -> None:
        """On arrival. What it has just seen may have moved the place, or shown a way nearer."""
        assert task.goal
        self._places.update(situation.routes.floor)
        now = self.task(task.goal, situation, frontiers)
        if isinstance(now, Arriving) and now.stand == task.stand:
            self._places.claim(task.goal, now.point, situation.pose, situation.now_s)

    def _nearness(self, aim: Aim, situation: Situation) -> Nearness:
        cells = self._eyes.at_eye_level(situation.routes)
        return Nearness(situation.routes, cells, aim.misses_m, aim.anchor, aim.wall_m)

    def _to_face(self, goal: Goal, aim: Aim, stand: Point2, pose: Pose) -> Point2:
        """The place if it is out of reach, or else its anchor, which a look may yet put right.

        A robot that is told to step aside keeps its heading.
        """
        targets = [aim.point_near(stand)[:2], aim.anchor.xy]
        if self.is_own(goal) and (vantage := vantage_of(goal, self._board)):
            targets, pose = [], Pose(*vantage.pose)
        ahead = Pose(*stand, pose.yaw).place((1.0, 0.0))
        return next((each for each in targets if math.dist(each, stand) > _FACES_FROM_M), ahead)
