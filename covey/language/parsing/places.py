"""Reads a place: "two metres to the right of the fridge and 1 m from the wall"."""

from dataclasses import dataclass, field
from typing import Any

from covey.language.parsing.chain import SURFACES, Attachment
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.nouns import phrase_ahead, read_noun_phrase
from covey.language.parsing.things import ThingReader
from covey.language.query import Clause, Place

_AS_CLAUSE = {
    "in": "on",
    "middle": "on",
    "top": "on",
    "facing": "in front of",
    "far from": "away from",
    "left": "left of",
    "right": "right of",
}
# Directions that are no links anywhere else: "2 m back".
BARE_DIRECTIONS = {"back": "behind", "up": "above", "down": "under"}


@dataclass
class _Step:
    link: str
    anchors: list[Draft | None] = field(default_factory=list)  # empty until one is said
    distance_m: float | None = None


def read_place(cursor: Cursor, attachment: Attachment, origin: Draft | None = None) -> Place | None:
    """Directions that name no anchor are from `origin`, or else from the robot."""
    return _PlaceReader(cursor, attachment, origin).read()


class _PlaceReader:
    def __init__(self, cursor: Cursor, attachment: Attachment, origin: Draft | None) -> None:
        self._cursor, self._attachment, self._origin = cursor, attachment, origin
        self._steps: list[_Step] = []
        self._distance_m: float | None = None  # said, and not yet given to a step
        self._is_whole = True  # no distance was said in vain

    def read(self) -> Place | None:
        while not self._cursor.sees("end"):
            self._advance()
        self._give_distance_back()
        clauses = [self._clause(step) for step in self._joined()]
        return Place(clauses=tuple(clauses)) if clauses and self._is_whole else None

    def _advance(self) -> None:
        cursor = self._cursor
        token = cursor.next()
        match token.kind:
            case "distance":
                self._give_distance_back()
                self._distance_m = token.amount
            case "link" if token.value == "between":
                self._between(from_robot=cursor.take("to", "toward") is not None)
            case "link":
                # "2 m away from the sofa" says only how far.
                is_range = token.value == "far from" and self._distance_m is not None
                self._add("from" if is_range else token.value)
            case "pick" if token.value == "middle" and cursor.take("of"):
                self._between(from_robot=False)
            case "side":
                self._add(token.value, has_anchor=cursor.take("of", "from") is not None)
            case "toward" | "to" if cursor.sees("article", "noun", "room", "me", "look"):
                self._add("toward")
            case "pick" if token.value == "nearest" and cursor.take("to"):
                self._add("toward" if self._distance_m else "near")
            case "from" | "of":
                self._add("from")
            case "past" if token.value == "short" and (anchors := self._anchors()):
                self._steps.append(_Step("toward", [*anchors, None], self._distance_m))
                self._distance_m = None
            case "past" if self._distance_m is not None:
                self._add("behind")
            case "word" if token.value in BARE_DIRECTIONS:
                self._add(BARE_DIRECTIONS[token.value], has_anchor=cursor.take("from") is not None)
            case "and" if self._steps and cursor.sees("article") and phrase_ahead(cursor):
                self._distance_m = self._steps[-1].distance_m
                self._add(self._steps[-1].link)
            case "and" | "comma" if self._steps and self._steps[-1].distance_m is None:
                self._give_distance_back()  # "forward 2 m and left 1 m"
            case "aside" | "speaker" | "to" | "not" if token.text != "then":
                cursor.rest_of_clause()
            case "article" if cursor.sees(*BOUNDARIES, ahead=-2) and self._steps:
                cursor.rest_of_clause()

    def _give_distance_back(self) -> None:
        """For "left of the sofa by 2 m"."""
        if self._distance_m is not None and self._steps and self._steps[-1].distance_m is None:
            self._steps[-1].distance_m = self._distance_m
        self._is_whole &= self._distance_m in (None, *(step.distance_m for step in self._steps))
        self._distance_m = None

    def _anchors(self) -> list[Draft | None]:
        """The one that is named here, if any. None is the robot."""
        cursor = self._cursor
        if cursor.take("me"):
            return [None]
        if cursor.take("it"):
            said = [step.anchors[:1] for step in self._steps if step.anchors]
            return said[-1] if said else []
        if anchor := read_noun_phrase(cursor):
            ThingReader(cursor, anchor, self._attachment, is_anchor=True).read()
            return [anchor]
        return []

    def _add(self, link: str, *, has_anchor: bool = True) -> None:
        anchors = self._anchors() if has_anchor else []
        if link == "on" and any(anchor and anchor.name in SURFACES for anchor in anchors):
            return  # "a spot on the floor"
        if anchors or link not in ("near", "on", "in", "from", "toward"):
            self._steps.append(_Step(_AS_CLAUSE.get(link, link), anchors, self._distance_m))
            self._distance_m = None

    def _between(self, *, from_robot: bool) -> None:
        if self._cursor.sees("it") and any(step.link == "between" for step in self._steps):
            return  # "equally far from the sofa and the door, between them"
        is_middle = self._cursor.sees("of", ahead=-1)
        anchors = [self._origin] * from_robot + self._anchors()
        if len(anchors) == 1 and self._cursor.take("and", "to"):
            anchors += self._anchors()
        if anchors:
            link = "on" if is_middle and len(anchors) == 1 else "between"
            self._steps.append(_Step(link, anchors, self._distance_m))
            self._distance_m = None

    def _joined(self) -> list[_Step]:
        """Gives each "from X" to the directions that lack a start, and shares out anchors."""
        steps = list(self._steps)
        for start in [step for step in steps if step.link == "from"]:
            headed = [
                s for s in steps if not s.anchors or (s.link, len(s.anchors)) == ("toward", 1)
            ]
            for step in headed:
                step.anchors = start.anchors + step.anchors
                step.distance_m = start.distance_m if step.distance_m is None else step.distance_m
            # "Left of the sofa, 2 m from it" is one clause.
            same = [s for s in steps if s.anchors == start.anchors and s.link != "from"]
            for step in same:
                step.distance_m = start.distance_m if step.distance_m is None else step.distance_m
            if headed or same:
                steps.remove(start)
            else:
                start.link = "near"
        for at, step in enumerate(steps):
            if step.link == "toward" and len(step.anchors) == 1:
                earlier = [s.anchors[0] for s in steps[:at] if s.anchors]
                step.anchors = [earlier[-1] if earlier else self._origin, *step.anchors]
            elif not step.anchors:
                # "2 m in front of and 1 m to the left of the sofa"
                others = [s.anchors[:1] for s in (*steps[at:], *steps[:at]) if s.anchors]
                step.anchors = others[0] if others else [self._origin]
        return steps

    @staticmethod
    def _clause(step: _Step) -> Clause:
        kind = next((anchor.name for anchor in step.anchors if anchor and anchor.name), None)
        anchors = tuple(anchor and anchor.thing(kind) for anchor in step.anchors)
        fields: dict[str, Any] = {"link": step.link, "distance_m": step.distance_m}
        return Clause(anchors=() if anchors == (None,) else anchors, **fields)
