"""Reads what a verb points at: a thing, a place, or something that only a need describes."""

from collections.abc import Sequence
from dataclasses import dataclass

from covey.language.lexicon import look_family
from covey.language.parsing.draft import Draft
from covey.language.parsing.nouns import read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.places import read_place
from covey.language.parsing.things import Attachment, ThingReader
from covey.language.parsing.tokens import Cursor
from covey.language.query import Place, Query

# Names that say too little by themselves: "the appliance that keeps food cold".
_BROAD = {"appliance", "machine", "device", "gadget", "tool", "furniture", "piece of furniture"}
_PARTICLES = {"up", "down", "back", "across", "out", "over", "on", "off", "along", "up to", "for"}


@dataclass
class Found:
    """A thing, and what else the words after it held."""

    draft: Draft
    passed_over: list[Token]
    goes_on: bool
    word_after: Token  # the first after its head

    @property
    def is_vague(self) -> bool:
        """Whether what it is for matters more than what it is called."""
        draft = self.draft
        if draft.name:
            return draft.name in _BROAD and bool(self.passed_over)
        if draft.is_room:
            return False
        is_checkable = draft.ties or draft.order or any(look_family(x.word) for x in draft.looks)
        is_explained = self.passed_over and not (draft.ties and self.word_after.kind == "link")
        return bool(is_explained) or not is_checkable or draft.stand_in in ("spot", "way")

    def query(self, *, is_hedged: bool, is_bare: bool) -> Query:
        """`is_bare` when no verb asked for it, as in a caption."""
        draft = self.draft
        neighbours = sum(not tie.negated and not tie.is_loose for tie in draft.ties)
        is_description = (
            (draft.details >= 2 and (self.goes_on or is_hedged))
            or neighbours >= 3
            or (is_bare and neighbours >= 2)
        )
        if not is_description:
            draft.ties = [tie for tie in draft.ties if not tie.is_loose]
        return Query(target=draft.thing(), is_description=is_description)


def read_target(tokens: Sequence[Token], attachment: Attachment) -> Found | Place | None:
    cursor = Cursor(tokens)
    _skip_to_target(cursor)
    if _starts_place(cursor):
        start = cursor.at
        place = read_place(cursor, attachment)
        if place is None or not _is_only_approach(place, tokens[start]):
            return place
        cursor.at = start + 1
    head = read_noun_phrase(cursor)
    return read_details(cursor, head, attachment) if head else None


def read_details(cursor: Cursor, head: Draft, attachment: Attachment) -> Found:
    word_after = cursor.peek()
    reader = ThingReader(cursor, head, attachment).read()
    return Found(head, reader.passed_over, reader.goes_on, word_after)


def _skip_to_target(cursor: Cursor) -> None:
    while True:
        token = cursor.peek()
        leads_on = cursor.sees("to", "link", "toward", ahead=1) or token.text in ("up to", "for")
        if token.kind == "past":  # "past the sofa to the lamp"
            ahead = Cursor(cursor.tokens, cursor.at + 1)
            if not (read_noun_phrase(ahead) and ahead.sees("to", "toward")):
                return
            cursor.at = ahead.at
        elif token.kind in ("to", "comma", "hedge", "is") or (
            token.text in _PARTICLES and leads_on
        ):
            cursor.next()
        elif token.value == "nearest" and cursor.sees("to", ahead=1):
            cursor.next()  # "closer to the sofa"
        else:
            return


def _starts_place(cursor: Cursor) -> bool:
    """Moves past "the spot that is", if a place follows."""
    ahead = Cursor(cursor.tokens, cursor.at)
    phrase = read_noun_phrase(ahead)
    if phrase and phrase.stand_in == "spot":
        ahead.skip("relative", "is", "comma")
    elif phrase and phrase.name in ("floor", "ground") and ahead.sees("link", "distance"):
        pass
    elif phrase and (phrase.stand_in != "one" or not cursor.sees("side")):
        return _is_middle_of_one(cursor)
    elif phrase and not ahead.sees("distance"):
        return False
    else:
        ahead.at = cursor.at
    ahead.at += ahead.peek().text == "on" and ahead.peek(1).value == "floor" and 2
    is_bare_direction = ahead.sees("side", "word", "bound") and ahead.sees("distance", ahead=1)
    is_side = phrase and phrase.stand_in == "spot" and ahead.sees("side", "pick")
    if ahead.sees("link", "distance", "toward", "from") or is_bare_direction or is_side:
        cursor.at = ahead.at
        return True
    return False


def _is_middle_of_one(cursor: Cursor) -> bool:
    """Tells "the middle of the rug" from "the middle of the chairs"."""
    if cursor.peek().value != "middle" or not cursor.sees("of", ahead=1):
        return False
    ahead = Cursor(cursor.tokens, cursor.at + 2)
    return read_noun_phrase(ahead) is not None and not ahead.peek(-1).text.endswith("s")


def _is_only_approach(place: Place, first: Token) -> bool:
    """Whether it is just a way to say "to": "wait by the sofa", "head toward the kitchen"."""
    clause = place.clauses[0]
    is_to = first.value in ("near", "toward", "in") or first.text in ("on", "onto")
    is_only = len(place.clauses) == 1 and clause.distance_m is None
    return is_to and is_only and any(clause.anchors)
