"""Reads the details that follow a noun, through as many sentences as give any."""

from typing import cast

from covey.language.parsing import cues
from covey.language.parsing.chain import Attachment, Chain
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.draft import Draft, Tie
from covey.language.parsing.nouns import BROAD_NAMES, phrase_ahead, read_look, read_noun_phrase
from covey.language.parsing.orders import awaiting_anchor, read_order, read_order_anchor
from covey.language.parsing.phrases import Token
from covey.language.query import Link, Look

# These tell of time and manner as often as of place: "at full speed", "in five minutes".
_LOOSE_LINKS = ("at", "by", "in", "on", "over", "around", "along")


class ThingReader:
    """Adds details to `head` until the tokens end, or, for an anchor, until its phrase does."""

    def __init__(
        self, cursor: Cursor, head: Draft, attachment: Attachment, *, is_anchor: bool = False
    ) -> None:
        self.passed_over: list[Token] = []  # what said nothing of the thing
        self.goes_on = False  # it rambles, or a later sentence gave details
        self._cursor, self._chain = cursor, Chain(head, attachment)
        self._is_anchor = is_anchor
        self._negated = False
        self._is_relative = False  # within "that ...", all of which is about the thing
        self._fronted: Link | None = None  # "next to it is a lamp"

    def read(self) -> "ThingReader":
        cursor, head = self._cursor, self._chain.head
        start, details_at_first = cursor.at, None
        while not cursor.sees("end") and not (
            self._is_anchor and cues.ends_anchor(cursor, self._chain)
        ):
            if cues.starts_statement(cursor) and details_at_first is None:
                details_at_first = head.details
            self._step()
        self.goes_on = details_at_first is not None and head.details > details_at_first
        self.goes_on |= bool(head.ties) and cues.rambles(cursor.tokens[start : cursor.at])
        return self

    def _step(self) -> None:
        cursor, chain = self._cursor, self._chain
        match cursor.peek().kind:
            case "comma" | "stop":
                self._boundary(cursor.next())
            case "and":
                self._conjunction(cursor.next())
            case "not":
                cursor.next()
                self._negation()
            case "link":
                self._link(Tie(cast(Link, cursor.next().value)))
            case "has" | "without":
                self._having(cursor.next())
            case "distance" | "bound" if not phrase_ahead(cursor):
                self._distance()
            case "pick" | "side" | "counting" | "ordinal":
                read_order(cursor, chain, negated=self._take_negation())
            case "look" if cursor.sees("it", "article", ahead=1) and cursor.sees("and", ahead=-1):
                self._pass_over_clause()  # "and open it"
            case "look" if not cursor.sees("noun", ahead=1):
                owner = chain.owner(suits_had=True)
                owner.looks.append(read_look(cursor, negated=self._take_negation()))
                chain.return_to(owner)
            case "it":
                cursor.next()
                chain.close_anchors()
            case "is" | "relative" | "hedge":
                self._is_relative |= cursor.next().kind == "relative"
            case "speaker" if cursor.sees("noun", ahead=-1) and cursor.sees("word", ahead=1):
                self._is_relative = True  # "the chair we bought"
                self.passed_over.append(cursor.next())
            case "verb" | "speaker" | "to" if self._is_relative and cues.goes_on_after_verb(cursor):
                self.passed_over.append(cursor.next())
            case "from" | "to" | "of":
                self._preposition(cursor.next())
            case "article" if cursor.peek().value == "any" and cursor.peek(1).value == "but":
                cursor.at += 2  # "a radiator, any but the white ones"
                self._negation()
            case "word" if self._is_unlisted_look():
                chain.owner().looks.append(read_look(cursor, negated=self._take_negation()))
            case "word" if not cues.starts_clause(cursor):
                self.passed_over.append(cursor.next())
            case "verb" | "aside" | "speaker" | "word" | "forbid" | "past" | "toward":
                self._pass_over_clause()
            case _:
                self._mention()

    def _is_unlisted_look(self) -> bool:
        """As in "the drum that is not rusty", but not "the appliance that is cold"."""
        cursor, owner, back = self._cursor, self._chain.owner(), -1 - self._negated
        is_stated = cursor.peek(back).text in ("is", "are") and cursor.sees(
            "relative", ahead=back - 1
        )
        is_named = owner.is_known and owner.name not in BROAD_NAMES
        is_denied = self._negated and (self._is_relative or cursor.sees("comma", ahead=-2))
        return (is_stated or is_denied) and is_named and cursor.sees(*BOUNDARIES, ahead=1)

    def _pass_over_clause(self) -> None:
        """But not over what it rules out: "I don't want the red one", "avoid the metal ones"."""
        cursor, negated = self._cursor, self._take_negation()
        while not cursor.sees(*BOUNDARIES):
            other = phrase_ahead(cursor) if negated and cursor.sees("article") else None
            if other and other.stand_in != "thing" and self._chain.head.is_same(other):
                self._negation()
                return
            negated |= cursor.sees("not", "forbid")
            self.passed_over.append(cursor.next())

    def _take_negation(self) -> bool:
        negated, self._negated = self._negated, False
        return negated

    def _boundary(self, mark: Token) -> None:
        chain, self._negated, self._is_relative = self._chain, False, False
        ahead = Cursor(self._cursor.tokens, self._cursor.at)
        phrase = read_noun_phrase(ahead)
        is_listed = phrase and phrase.is_known and ahead.sees(*BOUNDARIES, "and")
        if mark.kind == "comma" and cues.is_in_denied_list(self._cursor, chain):
            self._negated = True
        elif mark.kind == "stop":
            chain.end_sentence()
            self._fronted = None
        elif phrase and is_listed and chain.last[1] and not chain.head.is_same(phrase):
            self._repeat(keeps_negation=True)  # "near the bed, the lamp and the rug"
        elif not (self._cursor.sees("relative") and chain.attachment == "innermost"):
            chain.close_anchors()

    def _conjunction(self, word: Token) -> None:
        cursor, chain, (owner, tie) = self._cursor, self._chain, self._chain.last
        chain.return_to(owner, tie)
        self._is_relative = False
        if word.value == "or" and tie and cursor.sees("link") and cursor.peek().value == tie.link:
            cursor.next()  # "by the sofa or near the bed"
        ahead = Cursor(cursor.tokens, cursor.at)
        is_look = tie is None and cursor.sees("look") and not cursor.sees("noun", "one", ahead=1)
        phrase = None if is_look or cursor.sees("side", "pick", "not") else read_noun_phrase(ahead)
        if phrase and (phrase.is_known or phrase.article or phrase.stand_in):
            if word.value == "but" and chain.head.article == "any" and phrase.article != "no":
                self._negation()  # "any chair but the red one"
            elif word.value == "or" and not (tie and tie.negated):
                self._other_anchor(tie)
            elif tie and (tie.is_had or not (ahead.sees("is") or word.value == "but")):
                self._repeat(keeps_negation=word.value == "or")
        elif word.value == "or":
            self._negated = tie.negated if tie else any(look.negated for look in owner.looks[-1:])
            if not self._negated:
                self._pass_over_clause()

    def _other_anchor(self, tie: Tie | None) -> None:
        """Reads the bed of "by the sofa or the bed"."""
        first = tie.anchors[0] if tie and tie.anchors and tie.link != "between" else None
        if not (tie and first) or first.count or first.most:
            self._pass_over_clause()
        elif anchor := read_noun_phrase(self._cursor):
            tie.anchors.append(anchor)
            tie.either = True
            self._chain.open(anchor, tie)

    def _repeat(self, *, keeps_negation: bool) -> None:
        """Ties one more anchor as the last was tied."""
        owner, tie = self._chain.last
        if tie and (anchor := read_noun_phrase(self._cursor)):
            is_plain = tie.is_had and (tie.link == "near" or tie.reversed)
            link: Link = "with" if is_plain else "near" if tie.link == "between" else tie.link
            was_denied = tie.anchors and tie.anchors[0].article == "no"
            negated = tie.negated and (keeps_negation or not (was_denied or is_plain))
            again = Tie(link, [anchor], negated, is_had=tie.is_had, is_loose=tie.is_loose)
            self._chain.tie(owner, again)

    def _negation(self) -> None:
        cursor, chain, (owner, tie) = self._cursor, self._chain, self._chain.last
        subject = chain.owner(is_order=True) if cursor.sees("is", ahead=-2) else chain.head
        cursor.skip("is")
        is_phrase = cursor.sees("article", "one", "noun") or cursor.sees("one", ahead=1)
        if not (is_phrase and (other := read_noun_phrase(cursor))):
            self._negated = True
        elif tie and tie.is_had and not owner.is_same(other):
            chain.tie(owner, Tie("with", [other], negated=True, is_had=True))
        else:
            same = next((draft for draft in chain if other.name and draft.is_same(other)), None)
            chain.tie(same or subject, Tie("is", [other], negated=True))

    def _having(self, word: Token) -> None:
        cursor = self._cursor
        negated = self._take_negation() != (word.kind == "without" or bool(cursor.take("not")))
        if cursor.peek().text.endswith("ing") and cursor.sees("word", "link", "verb"):
            self._pass_over_clause()  # "without touching the rug"
        elif anchor := read_noun_phrase(cursor):
            link = cast(Link, word.value if word.kind == "has" else "with")
            owner = self._chain.owner(
                is_order=bool(anchor.most), suits_had=word.text in ("with", "without")
            )
            self._chain.tie(owner, Tie(link, [anchor], negated, link != "with", is_had=True))

    def _link(self, tie: Tie) -> None:
        cursor, chain = self._cursor, self._chain
        said, owner = cursor.peek(-1).text, chain.owner()
        tie.negated = self._take_negation()
        if tie.link == "between" and cursor.sees("me") and cursor.sees("and", ahead=1):
            cursor.at += 2  # one anchor alone is read as that and the robot
        if cursor.take("me"):
            if tie.link == "near" and tie.distance_m is None and not tie.negated:
                owner.set_order("nearest")
            elif tie.link not in ("in", "on", "between"):
                chain.tie(owner, tie)
        elif cursor.peek().text == "which":
            self._fronted = tie.link
        elif anchor := read_noun_phrase(cursor):
            tie.anchors = [anchor]
            if (
                anchor.name
                and not anchor.is_known
                and anchor.article != "the"
                and said in _LOOSE_LINKS
            ):
                self.passed_over.append(cursor.peek(-1))
            elif anchor.is_elided and anchor.count and tie.link in ("left of", "right of"):
                owner.set_order(tie.link.removesuffix(" of"))  # "on the left of the three"
            else:
                self._second_anchor(tie)
                chain.tie(owner, tie)
        else:
            is_of_it = cursor.take("it") is not None
            if chain.settle(tie.link):
                return
            if is_of_it or cursor.sees("is", "comma"):
                self._fronted = tie.link
            elif tie.link in ("in front of", "behind", "far from"):
                chain.tie(owner, tie)

    def _second_anchor(self, tie: Tie) -> None:
        cursor = self._cursor
        clause = Cursor(cursor.tokens, cursor.at).rest_of_clause()
        has_and = any(token.kind == "and" for token in clause)
        if tie.link != "between" or tie.anchors[0].count or not has_and:
            return
        if not self._is_anchor:
            ThingReader(cursor, tie.anchors[0], self._chain.attachment, is_anchor=True).read()
        if cursor.sees("and") and (cursor.sees("me", ahead=1) or phrase_ahead(cursor, 1)):
            cursor.next()
            tie.anchors += [] if cursor.take("me") else filter(None, [read_noun_phrase(cursor)])

    def _distance(self) -> None:
        cursor = self._cursor
        bound, distance = cursor.take("bound"), cursor.take("distance")
        if bound and bound.value == "or more":
            self._chain.latest.bound = "at least"
        elif distance:
            tie = Tie("near", distance_m=distance.amount, bound=bound.value if bound else None)
            if word := cursor.take("link", "from", "of"):
                tie.link = cast(Link, word.value) if word.kind == "link" else "near"
                self._link(tie)
            elif bound:
                self._chain.tie(self._chain.owner(), tie)

    def _preposition(self, word: Token) -> None:
        cursor, chain, owner = self._cursor, self._chain, self._chain.latest
        after_choice = cursor.sees("pick", "side", ahead=-2) and cursor.peek(-2).kind
        names_something = cursor.sees("article", "me", "noun", "look", "side", "pick")
        if word.kind != "of" and names_something and (awaiting := awaiting_anchor(chain)):
            read_order_anchor(cursor, chain, awaiting)
        elif word.kind != "to" and (other := read_noun_phrase(cursor)):
            if other.is_room:
                owner.room = other.room
            elif word.kind == "from":
                chain.tie(owner, Tie("with", [other], is_loose=True))
            elif owner.is_same(other) or owner.stand_in == "one":
                owner.absorb(other)
            elif after_choice:  # "at the bottom of the shelf"
                chain.tie(owner, Tie("on" if after_choice == "pick" else "near", [other]))
            elif other.name:
                owner.looks.append(Look(word=other.name))  # "a picture of a boat"
                self.passed_over.append(word)
        elif word.kind == "to" and not cursor.take("me"):
            self.passed_over.append(word)
            self._pass_over_clause()

    def _mention(self) -> None:
        """A phrase that no word ties: "..., the red one", "the desk that the cup is on"."""
        cursor, chain, owner = self._cursor, self._chain, self._chain.latest
        before = cursor.peek(-1)
        is_tied = cues.ties_a_mention(cursor)
        phrase = read_noun_phrase(cursor)
        if phrase is None:
            cursor.next()
        elif (
            phrase.stand_in == "one"
            and phrase.looks
            and cursor.sees("is")
            and before.kind in BOUNDARIES
        ):
            self._pass_over_clause()  # "..., the red one is broken"
        elif phrase.stand_in == "one" and phrase.article == "a" and cues.follows_several(chain):
            cursor.rest_of_clause()  # "with two cushions, a yellow one and a blue one"
        elif phrase.stand_in == "one" and phrase.looks and cues.follows_exclusion(chain):
            chain.head.absorb(phrase)  # "not the black one the red one"
        elif self._fronted:
            link, self._fronted = self._fronted, None
            chain.tie(owner, Tie(link, [phrase], reversed=link != "near", is_had=True))
        elif phrase.count is None and (
            owner.is_same(phrase) or (not owner.name and before.kind in ("comma", "is"))
        ):
            owner.absorb(phrase)
            chain.return_to(owner)
        elif phrase.name or phrase.stand_in == "nothing":
            negated = self._take_negation()
            tie = Tie("with", [phrase], negated, is_had=True, is_loose=not is_tied)
            chain.tie(chain.owner(suits_had=True), tie)
