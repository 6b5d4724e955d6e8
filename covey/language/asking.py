"""Answers sentences about a list of objects: which one is meant, or which point."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from covey.core.geometry import Point3
from covey.language.grounding import (
    Evidence,
    LabelEvidence,
    Layout,
    Matcher,
    NoAnswerError,
    is_room,
)
from covey.language.needs import Needs
from covey.language.parsing import readings
from covey.language.places import PlaceBelief, locate
from covey.language.query import Clause, Place, Query, Refusal, Thing
from covey.language.setting import Setting
from covey.language.wording import describe


@dataclass(frozen=True)
class Program:
    """As an LLM wrote it."""

    source: str
    error: str | None = None


@dataclass(frozen=True)
class Answer:
    """`object` is an id, and is None for a place. With no answer there is only a `reason`."""

    understood: str
    object: str | None = None
    point: Point3 | None = None
    reason: str | None = None
    query: Query | None = None
    belief: PlaceBelief | None = None  # for a place
    programs: tuple[Program, ...] = ()
    fallback: str | None = None  # why the built-in parser answered, if an LLM was to


class Asker:
    """Needs and unknown nouns load a model, once in a process. Nothing else does."""

    def __init__(self, setting: Setting, evidence: Evidence | None = None) -> None:
        self._items = setting.items
        self._labels = frozenset(item.label for item in setting.items)
        self._layout = Layout.of(setting)
        self._evidence = evidence or LabelEvidence(setting.items, _needs())

    def ask(self, sentence: str) -> Answer:
        queries = readings(sentence, self._labels)
        if isinstance(queries, Refusal):
            return Answer("", reason=queries.reason)
        return self.choose(queries)

    def choose(self, queries: Sequence[Query]) -> Answer:
        """Of the ways to read a sentence, it takes the likeliest that has a clear answer."""
        likeliest = self.ground(queries[0])
        if likeliest.reason is None:
            sharper = (one for one in queries[1:] if self._singles_out(one, among=queries[0]))
            return next(map(self.ground, sharper), likeliest)
        # If there are tables but none with three chairs, something else to sit at will not do.
        is_named = self._names_an_object(queries[0].target)
        others = (self.ground(one) for one in queries[1:] if not (is_named and _is_need(one)))
        return next((answer for answer in others if answer.reason is None), likeliest)

    def ground(self, query: Query) -> Answer:
        understood, target, matcher = describe(query), query.target, self._matcher(query)
        if isinstance(target, Thing) and is_room(target):
            target = Place(clauses=(Clause(link="near", anchors=(target,)),))
        try:
            if isinstance(target, Place):
                belief = locate(target, matcher)
                return Answer(understood, point=belief.peak, query=query, belief=belief)
            item = self._items[matcher.best(target)]
        except NoAnswerError as error:
            return Answer(understood, reason=str(error), query=query)
        return Answer(understood, item.id, item.box.center, query=query)

    def _matcher(self, query: Query) -> Matcher:
        return Matcher(self._layout, self._evidence, query.is_description)

    def _singles_out(self, query: Query, among: Query) -> bool:
        """Whether it chooses one of several objects that a likelier reading leaves.

        With one window, "the chair by the window closest to me" is about the closest chair.
        """
        if isinstance(query.target, Place) or isinstance(among.target, Place) or _is_need(query):
            return False
        try:
            left = self._matcher(among).candidates(among.target)
            chosen = self._matcher(query).candidates(query.target)
        except NoAnswerError:
            return False
        if len(left.leaders) > 1:
            left, chosen = left.leaders, chosen.leaders
        return len(left) > 1 and len(chosen) == 1 and chosen.rows[0] in left.rows

    def _names_an_object(self, target: Thing | Place) -> bool:
        """By its own noun or, as in "whatever is on the table", by an anchor's."""
        if isinstance(target, Place):
            return False
        if target.name is not None:
            return bool((self._evidence.is_a(target.name) >= 0.5).any())
        anchors = (anchor for relation in target.relations for anchor in relation.anchors)
        return any(map(self._names_an_object, anchors))


def _is_need(query: Query) -> bool:
    return isinstance(query.target, Thing) and query.target.need is not None


@cache
def _needs() -> Needs:
    return Needs()
