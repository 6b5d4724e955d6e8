"""A program on the team's objects, which a robot runs again whenever they have changed."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from covey.core.geometry import Box, Pose
from covey.core.goals import Goal
from covey.language.command import Command
from covey.language.programs import source
from covey.language.programs.objects import Objects, Spot
from covey.language.programs.runs import Ran, Run
from covey.language.programs.sandbox import ProgramError
from covey.language.programs.seeker import ProgramSeeker, Verdict
from covey.language.programs.stock import SURE_ENOUGH, Stock, is_one, take_stock
from covey.language.query import Look, Query, Thing
from covey.language.seeking import Located
from covey.language.seeking.inventory import LIKELY
from covey.language.seeking.wants import is_size
from covey.perception.perceiver import Candidate

MOST_NAMES, MOST_LOOKS = 16, 16  # that one program has perception look for

_AGAIN_S = 0.9
_MOST_DOUBTFUL = 6
_LISTED = 0.85  # the probability of an object that was not found by name
_SURE_PLACE = 0.95


class ObjectProgram:
    def __init__(self, goal: Goal, text: str, seeker: ProgramSeeker) -> None:
        self._goal, self._source, self._seeker = goal, text, seeker
        self._names: dict[str, Goal] = {}
        self._names_found: set[str] = set()  # those that it has passed to `find`
        self._looks: dict[tuple[str, str], Goal] = {}
        self._compares = source.compares(text)
        self._running: tuple[Run[Any], Objects, Stock] | None = None
        self._began_s = -math.inf
        self._revision: object = None  # of the memory, when it last took stock
        self._stock: Stock | None = None  # that the answer is of
        self._answer: list[int] | Spot | None = None
        self._has_answered_on: object = None  # the `_outline` of the memory
        self._outline_of_run: object = None
        self.error: ProgramError | None = None  # of its last run
        self._seek(source.names_sought(text)[:MOST_NAMES], ())

    @property
    def is_behind(self) -> bool:
        """Whether there are things that it has yet to be run on."""
        return self._has_answered_on != self._outline()

    def next_run(self, vantage: Pose, now_s: float) -> Run[Any] | None:
        seeker, sought = self._seeker, self._sought
        revision = seeker.memory_revision, vantage, len(sought)
        if self._running or revision == self._revision or abs(now_s - self._began_s) < _AGAIN_S:
            return None
        if not all(map(seeker.has_taken_up, sought)):
            return None
        self._revision, self._began_s = revision, now_s
        named = {name: seeker.candidates(goal) for name, goal in self._names.items()}
        with_looks = {pair: seeker.candidates(goal) for pair, goal in self._looks.items()}
        stock = take_stock(vantage, named, with_looks, seeker.objects())
        self._outline_of_run = self._outline()
        if stock == self._stock:
            self._has_answered_on = self._outline_of_run
            return None
        objects = stock.objects()
        self._running = Run(self._source, objects), objects, stock
        return self._running[0]

    def accept(self, ran: Ran[Any]) -> None:
        """A run that asked for a new name or look was told of none, so it does not count."""
        if not self._running or ran.run is not self._running[0]:
            return
        (_, objects, stock), self._running = self._running, None
        outcome, before = ran.outcome, len(self._sought)
        looks = [pair for pair in objects.looks_asked if not is_size(Look(word=pair[1]))]
        self._compares |= len(looks) < len(objects.looks_asked)
        names = [name for name in objects.names_asked if name]
        if len({*self._names_found, *names}) > MOST_NAMES:
            outcome = ProgramError(f"It asks for over {MOST_NAMES} different names.")
        else:
            self._names_found.update(names)
            self._seek(names, looks)
        if len(self._sought) == before:
            self._stock, self._has_answered_on = stock, self._outline_of_run
            self._answer = outcome if isinstance(outcome, list | Spot) else None
            self.error = outcome if isinstance(outcome, ProgramError) else None

    def verdict(self, rejected: Sequence[Box]) -> Verdict:
        """Its choice is as probable as perception now holds that thing to be."""
        verdict = Verdict(self._sought, compares=self._compares)
        if isinstance(self._answer, Spot):
            found = ([each.probability for each in self._likely(name)] for name in self._names)
            least = min((max(each) for each in found if each), default=1.0)
            located = Located(self._answer.belief, _SURE_PLACE if least >= SURE_ENOUGH else least)
            doubtful = self._doubtful(SURE_ENOUGH) if least < SURE_ENOUGH else []
            return verdict._replace(located=located, candidates=doubtful)
        chosen = filter(None, map(self._candidate, self._answer or ()))
        is_same = self._seeker.is_one_object
        best = next((c for c in chosen if not any(is_same(box, c.box) for box in rejected)), None)
        return verdict._replace(candidates=[best] if best else self._doubtful(LIKELY))

    @property
    def _sought(self) -> list[Goal]:
        return [*self._names.values(), *self._looks.values()]

    def _seek(self, names: Iterable[str], looks: Iterable[tuple[str, str]]) -> None:
        """A look that there is no room for cannot be checked, and so excludes nothing."""
        self._names |= {name: _goal_for(self._goal.id, name) for name in names}
        for name, word in looks:
            if len(self._looks) < MOST_LOOKS:
                self._names.setdefault(name, _goal_for(self._goal.id, name))
                self._looks[name, word] = _goal_for(self._goal.id, name, word)

    def _likely(self, name: str) -> list[Candidate]:
        candidates = self._seeker.candidates(self._names[name])
        return [each for each in candidates if each.probability >= LIKELY]

    def _outline(self) -> list[int]:
        found = map(self._seeker.candidates, self._sought)
        return [sum(one.probability >= LIKELY for one in each) for each in found]

    def _candidate(self, row: int) -> Candidate | None:
        assert self._stock
        item = self._stock.setting.items[row]
        names = [name for name, rows in self._stock.kinds.items() if row in rows]
        found = [each for name in names for each in self._likely(name)]
        if not names:
            listed = self._seeker.objects_named(item.label)
            found = [Candidate(k.box, _LISTED, _LISTED, True, k.label, k.seen_from) for k in listed]
        return next((each for each in found if is_one(each.box, item.box)), None)

    def _doubtful(self, under: float) -> list[Candidate]:
        """A closer look at one of these may give the program its answer."""
        found = (each for goal in self._names.values() for each in self._seeker.candidates(goal))
        doubtful = {each.box: each for each in found if each.probability < under}.values()
        best = sorted(doubtful, key=lambda each: -each.hope)[:_MOST_DOUBTFUL]
        return [replace(each, probability=0.0, at_most=0.0) for each in best]


@lru_cache(maxsize=1024)
def _goal_for(goal_id: str, name: str, *looks: str) -> Goal:
    """With the id of the program's goal, so that it has the same vantage."""
    thing = Thing(name=name[:64], looks=tuple(Look(word=word) for word in looks))
    return Command(readings=(Query(target=thing),)).goal(goal_id, " ".join((*looks, name)))
