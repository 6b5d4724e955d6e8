"""Claims on places: what a place is believed to be, and when a claim on it no longer holds.

A place's claim has the place's point for its centre, and for its pose as near as the robot got.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from covey.coordination.board import Board
from covey.coordination.claims import BENEFIT_OF_DOUBT_S, KEEP, has_changed, is_on_a_place
from covey.coordination.notes import Claim, Dispute, Vantage
from covey.core.geometry import Point3, Pose
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.places import Aim, PlaceBelief, Reading, aim_of, aims_of, is_from_robot
from covey.language.query import Place
from covey.language.seeking import Located, Seeker
from covey.mapping.floor import FloorGrid
from covey.navigation.sides import facing

_SHORT_M = 0.3  # from which it is worth saying how far off a robot ended
_MOVED_M = 0.3
_ROOM_MOVED_M = 1.5  # a room's middle shifts with each thing that is seen in it
_TEAMMATES_LEEWAY = 2.0  # so that a claimer that is alive moves first
_MAX_MOVES = 4  # for one goal, so that a belief that wavers cannot keep a robot going for ever
_REJECTED_M = 0.75


def vantage_of(goal: Goal, board: Board) -> Vantage | None:
    """That of the robot which the command names, or else of the first by name."""
    command = command_of(goal)
    heard = {note.robot: note for note in board.notes(Vantage) if note.id == goal.id}
    return heard.get(command.robot or "", heard[min(heard)]) if command and heard else None


def short_m(claim: Claim) -> float:
    """How far from the place the robot ended, along the floor."""
    return math.dist(claim.made_at.xy, claim.box.xy)


def arrival(claim: Claim, verb: str = "reached") -> str:
    """Who made the claim and, for a place, how far short of it."""
    is_short = is_on_a_place(claim) and short_m(claim) >= _SHORT_M
    return f"{verb} by {claim.robot}" + (f", {short_m(claim):.1f} m short" if is_short else "")


class Places:
    def __init__(self, name: str, ids: Iterator[str], board: Board, seeker: Seeker) -> None:
        self._name = name
        self._ids = ids
        self._board = board
        self._seeker = seeker
        self._located: dict[str, Located] = {}  # by goal id
        self._moves: Counter[str] = Counter()  # by goal id
        self._doubted_since_s: dict[str, float] = {}  # by claim id

    def update(self, floor: FloorGrid) -> None:
        goals = filter(_may_be_a_place, self._board.goals)
        self._located = {goal.id: one for goal in goals if (one := self._locate(goal, floor))}

    def belief(self, goal: Goal) -> PlaceBelief | None:
        located = self._located.get(goal.id)
        return located.belief if located else None

    def probability(self, goal: Goal) -> float:
        located = self._located.get(goal.id)
        return located.probability if located else 0.0

    def aim(self, goal: Goal) -> Aim | None:
        belief = self.belief(goal)
        return aim_of(belief.ranked[0], belief) if belief else None

    def only_for(self, goal: Goal) -> str | None:
        """The one robot that can do it, if it is such as "2 m ahead of you"."""
        command = command_of(goal) if goal.kind == "place" else None
        target = command.readings[0].target if command and command.readings else None
        if not (command and isinstance(target, Place) and is_from_robot(target)):
            return None
        placed = ((note.id, note.robot) for note in self._board.notes(Vantage))
        heard = (*placed, *self._board.unplaced_vantages)
        first = min((robot for goal_id, robot in heard if goal_id == goal.id), default=None)
        return command.robot or first

    def claim(self, goal: Goal, point: Point3, pose: Pose, now_s: float) -> None:
        self._board.post(
            Claim(
                id=next(self._ids),
                goal_id=goal.id,
                robot=self._name,
                pose=pose,
                time_s=now_s,
                center=point,
                size=(0.0, 0.0, 0.0),
                probability=self.probability(goal),
            )
        )

    def own_claims(self) -> Iterator[tuple[Goal, Claim, Aim]]:
        for goal in self._board.goals:
            claim, belief = self._board.standing(goal.id), self.belief(goal)
            if claim and belief and is_on_a_place(claim) and self._board.is_own(claim):
                yield goal, claim, _nearest_aim(belief, claim)

    def move(self, claim: Claim, reason: str) -> None:
        """Dispute it, so that whoever is best placed goes anew."""
        if self._moves[claim.goal_id] < _MAX_MOVES:
            self._moves[claim.goal_id] += 1
            self._board.post(Dispute(id=claim.id, reason=reason))

    def review(self, now_s: float) -> None:
        for goal in self._board.goals:
            for claim in filter(is_on_a_place, self._board.undisputed(goal.id)):
                if self._board.is_own(claim):
                    self._review_own(goal, claim)
                elif self._board.is_placed(claim):
                    self._review_teammates(goal, claim, now_s)

    def _locate(self, goal: Goal, floor: FloorGrid) -> Located | None:
        """With what the map tells of the way that anchors face, and less what was rejected."""
        if (surest := self._seeker.place(goal)) is None:
            return None
        for located in itertools.chain([surest], self._seeker.doubtful_places(goal)):
            belief = located.belief.faced(partial(facing, floor))
            for claim in filter(self._board.is_placed, self._board.rejected(goal.id)):
                belief = _without(belief, claim)
            if belief.readings:
                return located._replace(belief=belief)
        return None

    def _review_own(self, goal: Goal, claim: Claim) -> None:
        if (probability := self.probability(goal)) < KEEP:
            self._board.post(Dispute(id=claim.id, reason="withdrawn after further views"))
        elif self._has_moved(goal, claim):
            self.move(claim, "further views put the place elsewhere")
        elif has_changed(claim, probability):
            self._board.post(claim.model_copy(update={"probability": probability}))

    def _review_teammates(self, goal: Goal, claim: Claim, now_s: float) -> None:
        """It disputes only for a place of its own, since it may know less than the claimer."""
        is_as_sure = self.probability(goal) >= max(claim.probability - 0.1, KEEP)
        if not (is_as_sure and self._has_moved(goal, claim, _TEAMMATES_LEEWAY)):
            self._doubted_since_s.pop(claim.id, None)
        elif abs(now_s - self._doubted_since_s.setdefault(claim.id, now_s)) > BENEFIT_OF_DOUBT_S:
            self.move(claim, "the team's views put the place elsewhere")

    def _has_moved(self, goal: Goal, claim: Claim, leeway: float = 1.0) -> bool:
        aim = _nearest_aim(self._located[goal.id].belief, claim)
        return _miss_m(aim, claim) > leeway * (_ROOM_MOVED_M if aim.is_room else _MOVED_M)


def _may_be_a_place(goal: Goal) -> bool:
    """What a program returns is known only once it has run."""
    command = command_of(goal)
    return goal.kind == "place" or bool(command and command.script)


def _without(belief: PlaceBelief, claim: Claim) -> PlaceBelief:
    def is_elsewhere(reading: Reading) -> bool:
        aim = aim_of(reading, belief)
        return _miss_m(aim, claim) > (_ROOM_MOVED_M if aim.is_room else _REJECTED_M)

    return replace(belief, readings=tuple(filter(is_elsewhere, belief.readings)))


def _nearest_aim(belief: PlaceBelief, claim: Claim) -> Aim:
    """Of those that are equally right: another table does not undo "above the table"."""
    return min(aims_of(belief), key=lambda aim: _miss_m(aim, claim))


def _miss_m(aim: Aim, claim: Claim) -> float:
    return float(aim.misses_m(np.array(claim.box.xy)))
