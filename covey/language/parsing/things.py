"""Reads what follows a noun, and decides which noun each detail belongs to.

The phrases that are still open form a chain, from the target to the latest anchor. A detail goes
to the latest one that can take it. A comma returns to the target, and "and" to the phrase that
took the last detail.
"""

from dataclasses import dataclass
from typing import Literal, cast

from covey.language.lexicon import name_fit
from covey.language.parsing.draft import Draft, Tie
from covey.language.parsing.nouns import read_noun_phrase, starts_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.tokens import BOUNDARIES, Cursor
from covey.language.query import Link, Look

# Where a detail goes when it could belong to several nouns.
Attachment = Literal["usual", "outermost", "innermost"]

_DEEPEST = 6


@dataclass
class _Open:
    draft: Draft
    tie: Tie | None = None  # by which the phrase before it in the chain holds it


class ThingReader:
    """Adds details to `head` until the tokens end, or, for an anchor, until its phrase does."""

    def __init__(
        self, cursor: Cursor, head: Draft, attachment: Attachment, *, is_anchor: bool = False
    ) -> None:
        self.passed_over: list[Token] = []  # what said nothing of the thing
        self.goes_on = False  # a later sentence gave details
        self._cursor, self._head = cursor, head
        self._attachment, self._is_anchor = attachment, is_anchor
        self._chain = [_Open(head)]
        self._last: tuple[Draft, Tie | None] = (head, None)  # who took the last detail
        self._negated = False
        self._fronted: Link | None = None  # "next to it is a lamp"

    def read(self) -> "ThingReader":
        details_at_stop = None
        while not self._cursor.sees("end") and not (self._is_anchor and self._anchor_ends()):
            starts_anew = self._cursor.sees("stop") or (
                self._cursor.sees("it") and self._cursor.sees("comma", "and", ahead=-1)
            )
            if starts_anew and details_at_stop is None:
                details_at_stop = self._head.details
            self._step()
        self.goes_on = details_at_stop is not None and self._head.details > details_at_stop
        return self

    def _anchor_ends(self) -> bool:
        cursor = self._cursor
        if cursor.sees("from", "to"):
            return self._awaiting_anchor() is None
        return cursor.sees(*BOUNDARIES, "and", "distance", "toward", "verb", "aside") or (
            cursor.peek().value == "far from" and cursor.peek().text.startswith("away")
        )

    def _step(self) -> None:
        cursor = self._cursor
        token = cursor.peek()
        match token.kind:
            case "comma" | "stop":
                self._boundary(cursor.next())
            case "and":
                self._conjunction(cursor.next())
            case "not":
                self._negation(cursor.next())
            case "link":
                self._link(cast(Link, cursor.next().value))
            case "has" | "without":
                self._having(cursor.next())
            case "distance" | "bound" if not starts_noun_phrase(cursor):
                self._distance()
            case "pick" | "side" | "counting" | "ordinal":
                self._order()
            case "from" | "to" | "of":
                self._preposition(cursor.next())
            case "look" if not (cursor.sees("noun", ahead=1) and cursor.sees("comma", ahead=-1)):
                self._look(cursor.next().value)
            case "it":
                cursor.next()
                del self._chain[1:]
            case "is" | "relative" | "hedge":
                cursor.next()
            case "word" if not cursor.sees(*BOUNDARIES, "and", ahead=-1):
                self.passed_over.append(cursor.next())
            case "verb" | "aside" | "speaker" | "word" | "forbid" | "past" | "toward":
                self._pass_over_clause()
            case _ if phrase := read_noun_phrase(cursor):
                self._mention(phrase)
            case _:
                cursor.next()

    def _pass_over_clause(self) -> None:
        self.passed_over += self._cursor.rest_of_clause()
        self._negated = False

    def _take_negation(self) -> bool:
        negated, self._negated = self._negated, False
        return negated

    def _return_to(self, draft: Draft) -> None:
        while len(self._chain) > 1 and self._chain[-1].draft is not draft:
            self._chain.pop()

    def _owner(self, *, is_order: bool = False, suits_had: bool = False) -> Draft:
        """The open phrase that takes the next detail."""
        while len(self._chain) > 1:
            draft, tie = self._chain[-1].draft, self._chain[-1].tie
            if tie and (tie.is_loose or tie.link == "is"):
                break
            is_had = bool(tie and tie.is_had) and not suits_had
            is_settled = is_order and (draft.order or draft.article in ("a", "any"))
            passes = {"usual": is_had or is_settled, "outermost": True, "innermost": False}
            if not passes[self._attachment]:
                break
            self._chain.pop()
        return self._chain[-1].draft

    def _tie(self, owner: Draft, tie: Tie) -> None:
        self._return_to(owner)
        anchor = tie.anchors[-1] if tie.anchors else None
        self._last = (owner, tie)
        if anchor and anchor.is_room and tie.link in ("in", "near") and not tie.negated:
            owner.room = anchor.room
            return
        if anchor and (anchor.article == "no" or anchor.stand_in == "nothing"):
            tie.negated = True
        owner.ties.append(tie)
        if anchor and len(self._chain) < _DEEPEST:
            self._chain.append(_Open(anchor, tie))

    def _boundary(self, mark: Token) -> None:
        cursor, (owner, tie) = self._cursor, self._last
        self._negated, self._fronted = False, self._fronted if mark.kind == "comma" else None
        if mark.kind == "stop":
            self._last = (self._head, None)
        elif cursor.peek().text == "which" and self._attachment == "innermost":
            return
        elif tie and self._continues_list():
            self._repeat(owner, tie, keeps_negation=True)
            return
        del self._chain[1:]

    def _continues_list(self) -> bool:
        """As in "near the bed, the lamp and the rug"."""
        ahead = Cursor(self._cursor.tokens, self._cursor.at)
        phrase = read_noun_phrase(ahead)
        is_other = phrase and phrase.is_known and not self._is_same(self._head, phrase)
        return bool(is_other) and ahead.sees(*BOUNDARIES, "and")

    def _conjunction(self, word: Token) -> None:
        cursor, (owner, tie) = self._cursor, self._last
        self._return_to(owner)
        ahead = Cursor(cursor.tokens, cursor.at)
        phrase = None if cursor.sees("side", "pick", "not") else read_noun_phrase(ahead)
        if phrase and (phrase.is_known or phrase.article or phrase.stand_in):
            if word.value == "but" and self._head.article == "any" and phrase.article == "the":
                self._negation(word)
            elif tie and not (ahead.sees("is") and not tie.is_had) and word.value != "but":
                self._repeat(owner, tie, keeps_negation=word.value == "or" or tie.link == "is")
            elif tie and tie.is_had:
                self._repeat(owner, tie, keeps_negation=False)
        elif word.value == "or":
            was_negated = tie.negated if tie else bool(owner.looks) and owner.looks[-1].negated
            self._negated = was_negated
            if not was_negated and not cursor.sees("hedge"):
                self._pass_over_clause()

    def _repeat(self, owner: Draft, tie: Tie, *, keeps_negation: bool) -> None:
        if anchor := read_noun_phrase(self._cursor):
            link: Link = "with" if tie.is_had else "near" if tie.link == "between" else tie.link
            negated = tie.negated and (keeps_negation or not tie.is_had)
            self._tie(owner, Tie(link, [anchor], negated, is_had=tie.is_had))

    def _negation(self, word: Token) -> None:
        cursor = self._cursor
        cursor.skip("is")
        is_phrase = cursor.sees("article", "one", "noun") or cursor.sees("one", ahead=1)
        if is_phrase and (other := read_noun_phrase(cursor)):
            tie, owner = self._last[1], self._last[0]
            if tie and tie.is_had and other.name and not self._is_same(owner, other):
                self._tie(owner, Tie("with", [other], negated=True, is_had=True))
            else:
                same = [o.draft for o in self._chain if self._is_same(o.draft, other)]
                self._tie(same[-1] if same else self._head, Tie("is", [other], negated=True))
        else:
            self._negated = True

    def _look(self, word: str) -> None:
        owner = self._owner(suits_had=True)
        owner.looks.append(Look(word=word, negated=self._take_negation()))
        self._last = (owner, None)

    def _having(self, word: Token) -> None:
        negated = self._take_negation() != (word.kind == "without")
        if anchor := read_noun_phrase(self._cursor):
            link = cast(Link, word.value if word.kind == "has" else "with")
            tie = Tie(link, [anchor], negated, reversed=link != "with", is_had=True)
            self._tie(self._owner(suits_had=word.text == "with" and not anchor.most), tie)

    def _link(self, link: Link, metres: float | None = None, bound: str | None = None) -> None:
        cursor = self._cursor
        tie = Tie(link, negated=self._take_negation(), distance_m=metres, bound=bound)
        if cursor.take("me"):
            owner = self._owner()
            if link == "near" and metres is None and not tie.negated:
                owner.set_order("nearest")
            elif link == "between" and cursor.take("and") and (other := read_noun_phrase(cursor)):
                self._tie(owner, Tie("between", [other], tie.negated))
            elif link not in ("in", "on", "between"):
                self._tie(owner, tie)
        elif cursor.peek().text == "which":
            cursor.next()
            self._fronted = link
        elif anchor := read_noun_phrase(cursor):
            owner, tie.anchors = self._owner(), [anchor]
            if link == "between":
                self._second_anchor(tie)
            self._tie(owner, tie)
        else:
            is_of_it = cursor.take("it") is not None
            if self._settle(link):
                return
            if is_of_it or cursor.sees("is", "comma"):
                self._fronted = link
            elif link in ("in front of", "behind", "far from"):
                self._tie(self._owner(), tie)

    def _second_anchor(self, tie: Tie) -> None:
        cursor = self._cursor
        if not any(token.kind == "and" for token in cursor.tokens[cursor.at : cursor.at + 12]):
            return
        if tie.anchors[0].count is None:
            ThingReader(cursor, tie.anchors[0], self._attachment, is_anchor=True).read()
        if cursor.sees("and") and cursor.sees("me", ahead=1):
            cursor.at += 2
        elif cursor.sees("and") and starts_noun_phrase(cursor, 1):
            cursor.next()
            tie.anchors += filter(None, [read_noun_phrase(cursor)])

    def _settle(self, link: Link) -> bool:
        """Turns "with a lamp" into "with a lamp on it"."""
        for held in reversed(self._chain):
            unsettled = [tie for tie in held.draft.ties if tie.link == "with"]
            loose = [tie for tie in unsettled if tie.is_loose]
            for tie in loose[-1:] or unsettled:
                tie.link, tie.reversed, tie.is_loose = link, link != "near", False
            if unsettled:
                self._return_to(held.draft)
                self._last = (held.draft, unsettled[-1])
                return True
        return False

    def _distance(self) -> None:
        cursor = self._cursor
        bound, distance = cursor.take("bound"), cursor.take("distance")
        if distance and cursor.sees("link", "from", "of"):
            word = cursor.next()
            link = cast(Link, word.value) if word.kind == "link" else "near"
            self._link(link, distance.amount, bound.value if bound else None)
        elif distance and cursor.sees(*BOUNDARIES) and bound:
            self._tie(self._owner(), Tie("near", distance_m=distance.amount, bound=bound.value))

    def _order(self) -> None:
        cursor = self._cursor
        nth, word = cursor.take("ordinal"), cursor.take("pick", "side", "counting")
        if word is None and not (nth and cursor.sees("from")):
            return
        order = word.value if word else "nearest"
        tie = self._chain[-1].tie
        if (
            word
            and word.kind == "side"
            and tie
            and tie.link == "with"
            and "to" in word.text.split()
        ):
            self._settle("left of" if order == "left" else "right of")
            return
        counted = [o.draft for o in self._chain if o.draft.nth and not o.draft.order]
        owner = counted[-1] if counted else self._owner(is_order=True)
        self._return_to(owner)
        self._last = (owner, None)
        if self._take_negation():
            excluded = Draft(stand_in="one")
            self._tie(owner, Tie("is", [excluded], negated=True))
            owner = excluded
        owner.set_order(order)
        owner.nth = int(nth.value) if nth else owner.nth
        owner.is_counted |= word is None or word.kind == "counting"
        if order in ("nearest", "farthest"):
            cursor.skip("to", "from")
            cursor.at += cursor.peek().text == "by"
            self._order_anchor(owner)

    def _order_anchor(self, owner: Draft) -> None:
        if not self._cursor.take("me") and (anchor := read_noun_phrase(self._cursor)):
            self._return_to(owner)
            owner.order_anchor, self._last = anchor, (owner, None)
            if len(self._chain) < _DEEPEST:
                self._chain.append(_Open(anchor))

    def _awaiting_anchor(self) -> Draft | None:
        """The phrase that "to the door" completes: "the nearest chair", "the second chair"."""
        for draft in (held.draft for held in reversed(self._chain)):
            by_distance = draft.order in ("nearest", "farthest") or (draft.nth and not draft.order)
            if by_distance and not draft.order_anchor:
                return draft
        return None

    def _preposition(self, word: Token) -> None:
        cursor = self._cursor
        names_something = cursor.sees("article", "me", "noun", "look", "side", "pick")
        if word.kind != "of" and names_something and (owner := self._awaiting_anchor()):
            owner.order, owner.is_counted = owner.order or "nearest", owner.order is None
            self._order_anchor(owner)
        elif word.kind != "to" and (other := read_noun_phrase(cursor)):
            owner = self._chain[-1].draft
            if other.is_room:
                owner.room = other.room
            elif word.kind == "from":
                self._tie(owner, Tie("with", [other], is_loose=True))
            elif self._is_same(owner, other):
                owner.absorb(other)
            elif other.name:
                owner.looks.append(Look(word=other.name))  # "a picture of a boat"
                self.passed_over.append(word)
        elif not cursor.take("me"):
            self.passed_over.append(word)
            self._pass_over_clause()

    def _mention(self, phrase: Draft) -> None:
        """A phrase that no word ties: "..., the red one", "the desk that the cup is on"."""
        owner = self._chain[-1].draft
        if self._fronted:
            link, self._fronted = self._fronted, None
            self._tie(owner, Tie(link, [phrase], reversed=link != "near", is_had=True))
        elif self._is_same(owner, phrase) and phrase.count is None:
            owner.absorb(phrase)
            self._last = (owner, None)
        elif phrase.name or phrase.stand_in == "nothing":
            is_relative = self._follows_relative()
            tie = Tie("with", [phrase], is_had=True, is_loose=not is_relative)
            self._tie(self._owner(suits_had=True), tie)

    def _follows_relative(self) -> bool:
        """Whether the clause so far has a "where" or a "that"."""
        for token in reversed(self._cursor.tokens[: self._cursor.at]):
            if token.kind in ("relative", *BOUNDARIES, "word", "and"):
                return token.kind == "relative"
        return False

    @staticmethod
    def _is_same(draft: Draft, other: Draft) -> bool:
        if draft.name and other.name:
            return name_fit(draft.name, other.name) > 0
        return other.stand_in in ("one", "thing")
