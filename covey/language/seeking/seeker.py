"""A perceiver that takes commands too. It looks for their nouns, and weighs what it finds."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.seeking.inventory import entries_for
from covey.language.seeking.wants import Wants, is_anything, looks_of
from covey.language.seeking.weighing import Located, Weighing, with_odds
from covey.perception.jobs import Job
from covey.perception.perceiver import Candidate, KnownObject, Loss, Perceiver
from covey.perception.things import Roll

_MANY_GOALS, _GOALS_A_STEP = 8, 4
_LISTED = 0.85  # the probability of a listed object, for "whatever is on the desk"
_LATER_READING = 0.7
_ANSWERED = 0.5
_LEAST_HOPE = 0.01
# Half of the goals that probabilities were fitted on were absent. Few of a mission's things are.
_PRESUMED_ODDS, _BEST_GUESS = 9.0, 0.75
_PRESUMED_NEARER = 3  # so that furniture is searched again, from close by


class Seeker(Perceiver):
    """A command has no answer until it has a vantage. Other goals go straight to perception."""

    vantages: Mapping[str, Pose] = {}  # by goal id
    frontiers: Sequence[Point2] = ()
    presumed: Collection[str] = frozenset()  # the ids of goals whose things are taken to be there

    _resting: Collection[Goal] = ()
    _turn = 0

    def take_turns(self, goals: Sequence[Goal], in_hand: Goal | None) -> None:
        """Once a step. Of many goals, only a few are weighed afresh, so a step's work is bounded.

        One that is new, or that the robot is after, never waits.
        """
        self._turn = (self._turn + _GOALS_A_STEP) % max(len(goals), 1)
        waiting = [*goals[self._turn :], *goals[: self._turn]][_GOALS_A_STEP:]
        waiting, recalling = waiting if len(goals) > _MANY_GOALS else [], self.recalling
        self._resting = {g for g in waiting if g != in_hand and g.id not in recalling}
        self._rankings.resting = {part for goal in self._resting for part in _parts(goal)}

    def want(self, goals: Sequence[Goal]) -> list[Job]:
        for unwanted in self._weighed.keys() - set(goals):
            del self._weighed[unwanted]
        return super().want([part for goal in goals for part in _parts(goal)])

    def candidates(self, goal: Goal) -> list[Candidate]:
        if not goal.command:
            return super().candidates(goal)
        return [each for each in self._all_weighed(goal) if each.hope >= _LEAST_HOPE]

    def also_rans(self, goal: Goal) -> list[Candidate]:
        if not goal.command:
            return super().also_rans(goal)
        return [each for each in self._all_weighed(goal) if each.hope < _LEAST_HOPE]

    def place(self, goal: Goal) -> Located | None:
        return next((each.located for each in self._weighings(goal) if each.located), None)

    def doubtful_places(self, goal: Goal) -> Iterator[Located]:
        """With ever less sure anchors, for when an operator has rejected the place."""
        return (one for each in self._weighings(goal) for one in each.locations())

    def is_provisional(self, goal: Goal) -> bool:
        """Whether what has yet to be explored may hold a better answer, as for "the biggest"."""
        discs = filter(None, (each.contested for each in self._weighings(goal)[:1]))
        return any(
            math.dist(at, disc.center) < disc.radius_m for disc in discs for at in self.frontiers
        )

    def is_abandoned(self, goal: Goal) -> bool:
        """Whether nothing that might be found could answer it."""
        return False

    def losses(self, goal: Goal) -> list[Loss]:
        of_part = super().losses
        return [loss for part in _subjects(goal) for loss in of_part(part)]

    def moves(self, goal: Goal) -> bool:
        return any(map(super().moves, _subjects(goal)[:1]))

    def typical_size_m(self, goal: Goal) -> float | None:
        """The smallest of its things, since all must be recognised."""
        size_m = min(filter(None, map(super().typical_size_m, _leads(goal))), default=None)
        return size_m and size_m / (_PRESUMED_NEARER if goal.id in self.presumed else 1)

    def rooms(self, goal: Goal) -> Floats:
        parts = _subjects(goal)[:1] or _leads(goal) or [goal]
        return np.asarray(np.mean(list(map(super().rooms, parts)), axis=0))

    def promise(self, points_xy: Floats, goals: Sequence[Goal]) -> Floats:
        return super().promise(points_xy, [part for goal in goals for part in _leads(goal)])

    @cached_property
    def _weighed(self) -> dict[Goal, tuple[Roll, list[Weighing]]]:
        return {}

    def _all_weighed(self, goal: Goal) -> list[Candidate]:
        weighed = self._by_best_reading(goal)
        return list(map(_presumed, weighed)) if goal.id in self.presumed else weighed

    def _by_best_reading(self, goal: Goal) -> list[Candidate]:
        """The likeliest, unless only another has an answer."""
        weighings = self._weighings(goal)
        for share, weighing in zip((1.0, *[_LATER_READING] * 3), weighings, strict=False):
            if any(share * each.probability >= _ANSWERED for each in weighing.candidates[:1]):
                return [each.scaled(share) for each in weighing.candidates]
        return weighings[0].candidates if weighings else []

    def _weighings(self, goal: Goal) -> list[Weighing]:
        """One for each reading. Most news is about other things, and leaves them as they were."""
        vantage, things = self.vantages.get(goal.id), self._memory.things.roll
        if vantage is None or not goal.command or not all(map(self.has_read, _parts(goal))):
            return []
        among, kept = self._weighed.get(goal, (None, []))
        is_fresh = among is things or (among is not None and goal in self._resting)
        if not is_fresh or any(each.vantage != vantage for each in kept):
            fresh = (self._weigh(wants, vantage) for wants in _readings(goal))
            kept = [kept[kept.index(each)] if each in kept else each for each in fresh]
            self._weighed[goal] = things, kept
        return kept

    def _weigh(self, wants: Wants, vantage: Pose) -> Weighing:
        has_room = any(thing.room for thing in wants.things)
        is_vague = any(map(is_anything, wants.things))
        listed = list(map(_as_candidate, self.objects())) if has_room or is_vague else []
        entries = entries_for(
            wants, lambda part: self.candidates(part) + self.also_rans(part), listed
        )
        return Weighing(wants, entries, listed if has_room else [], vantage)


def _presumed(thing: Candidate) -> Candidate:
    def raised(chance: float) -> float:
        return max(chance, min(with_odds(chance, _PRESUMED_ODDS), _BEST_GUESS))

    now, hope, at_most = map(raised, (thing.probability, thing.hope, thing.at_most))
    return replace(thing, probability=now, hope=hope, at_most=at_most)


def _as_candidate(known: KnownObject) -> Candidate:
    return Candidate(known.box, _LISTED, _LISTED, True, known.label, known.seen_from)


@lru_cache(maxsize=256)
def _readings(goal: Goal) -> list[Wants]:
    command = command_of(goal)
    return [Wants(goal.id, query) for query in command.readings] if command else []


@lru_cache(maxsize=256)
def _parts(goal: Goal) -> list[Goal]:
    if not goal.command:
        return [goal]
    return list(dict.fromkeys(part for wants in _readings(goal) for part in wants.goals))


@lru_cache(maxsize=256)
def _leads(goal: Goal) -> list[Goal]:
    """The plainest kind for each of its things."""
    if not goal.command:
        return [goal]
    readings = _readings(goal)[:1]
    return [kind.goal for each in readings for one in each.things for kind in each.kinds(one)[:1]]


@lru_cache(maxsize=256)
def _subjects(goal: Goal) -> list[Goal]:
    """What the thing itself may be, with its looks."""
    if not goal.command:
        return [goal]
    parts = []
    for wants in _readings(goal)[:1]:
        if subject := wants.subject:
            looks = next((each for each in looks_of(subject) if not each.negated), None)
            parts = [looks.of(kind) if looks else kind for kind, _ in wants.kinds(subject)]
    return parts
