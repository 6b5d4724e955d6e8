"""Reads what a verb points at: a thing, a place, or something that only a need describes."""

from collections.abc import Sequence
from dataclasses import dataclass

from covey.language.lexicon import look_family
from covey.language.parsing.chain import Attachment
from covey.language.parsing.cursor import Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.nouns import BROAD_NAMES, PARTICLES, phrase_ahead, read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.places import BARE_DIRECTIONS, read_place
from covey.language.parsing.things import ThingReader
from covey.language.query import Place, Query


@dataclass
class Found:
    """A thing, and what else the words after it held."""

    draft: Draft
    passed_over: list[Token]
    goes_on: bool
    word_after: Token  # the first after its head
    is_doubtful: bool = False  # the sentence may tell of a need instead

    @property
    def is_vague(self) -> bool:
        """Whether what it is for matters more than what it is called."""
        draft = self.draft
        if draft.name:
            return draft.name in BROAD_NAMES and bool(self.passed_over)
        if draft.is_room:
            return False
        is_checkable = draft.ties or draft.order or any(look_family(x.word) for x in draft.looks)
        is_explained = self.passed_over and not (draft.ties and self.word_after.kind == "link")
        return bool(is_explained) or not is_checkable or draft.stand_in in ("spot", "way")

    def query(self, *, is_hedged: bool, is_caption: bool) -> Query:
        """`is_caption` when no verb asked for it."""
        draft = self.draft
        neighbours = sum(not tie.negated and not tie.is_loose for tie in draft.ties)
        is_description = (
            self.goes_on
            or (is_hedged and draft.details >= 2)
            or neighbours >= 3
            or (is_caption and neighbours >= 2 and draft.details >= 3)
        )
        if not is_description:
            draft.ties = [tie for tie in draft.ties if not tie.is_loose]
        return Query(target=draft.thing(), is_description=is_description)


def read_target(
    tokens: Sequence[Token], attachment: Attachment, *, skips_verb: bool = False
) -> Found | Place | None:
    """With `skips_verb`, unknown words may come first, as in "go hang out by the window"."""
    cursor = Cursor(tokens)
    if skips_verb:
        _skip_unknown_verb(cursor)
    _skip_to_target(cursor)
    is_spot = cursor.sees("article")  # "the spot by the sofa" is not the sofa
    if _starts_place(cursor):
        start = cursor.at
        place = read_place(cursor, attachment)
        if place is None or is_spot or not _is_only_approach(place, tokens[start]):
            return place
        cursor.at = start + 1
    head = read_noun_phrase(cursor)
    return read_details(cursor, head, attachment) if head else None


def read_details(cursor: Cursor, head: Draft, attachment: Attachment) -> Found:
    word_after = cursor.peek()
    reader = ThingReader(cursor, head, attachment).read()
    return Found(head, reader.passed_over, reader.goes_on, word_after)


def _skip_unknown_verb(cursor: Cursor) -> None:
    ahead = Cursor(cursor.tokens, cursor.at)
    while ahead.at < 4 and ahead.peek().text not in BARE_DIRECTIONS:
        if not ahead.take("word", "me", "it", "stop", "and"):
            break
    if ahead.sees("article") or (ahead.sees("to", "link") and ahead.sees("article", ahead=1)):
        cursor.at = ahead.at


def _skip_to_target(cursor: Cursor) -> None:
    while _skip_route(cursor) or cursor.sees("past") or _leads_on(cursor):
        cursor.next()


def _skip_route(cursor: Cursor) -> bool:
    """Moves to the "to" of "past the sofa to the lamp", or the verb of "... and find the lamp"."""
    ahead = Cursor(cursor.tokens, cursor.at + 1)
    is_route = cursor.sees("past") or cursor.peek().text in ("from", "around", "round", "along")
    if not is_route or any(t.kind == "distance" for t in cursor.tokens):
        return False
    if not read_noun_phrase(ahead):
        return False
    if cursor.sees("past"):
        ahead.skip("comma", "and")
    is_over = ahead.sees("to") or (cursor.sees("past") and ahead.sees("verb", "toward"))
    cursor.at = ahead.at if is_over else cursor.at
    return is_over


def _leads_on(cursor: Cursor) -> bool:
    token = cursor.peek()
    return (
        token.kind in ("to", "comma", "hedge", "is")
        or token.text in ("up to", "for")
        or (token.text in PARTICLES and cursor.sees("to", "link", "toward", "past", ahead=1))
        or (token.value == "nearest" and cursor.sees("to", ahead=1))  # "closer to the sofa"
        or _is_whereabouts(cursor)
    )


def _is_whereabouts(cursor: Cursor) -> bool:
    """As in "to where the sofa is"."""
    phrase = phrase_ahead(cursor, 1) if cursor.peek().text == "where" else None
    clause = Cursor(cursor.tokens, cursor.at).rest_of_clause()
    return bool(phrase and phrase.is_known) and clause[-1].kind == "is"


def _starts_place(cursor: Cursor) -> bool:
    """Moves past "the spot that is", if a place follows."""
    is_direction = cursor.sees("side", "bound") or cursor.peek().text in BARE_DIRECTIONS
    if is_direction and cursor.sees("distance", ahead=1):
        return True
    ahead = Cursor(cursor.tokens, cursor.at)
    phrase = read_noun_phrase(ahead)
    if phrase is None:
        return cursor.sees("link", "distance", "toward", "from")
    if phrase.stand_in != "spot" and phrase.name not in ("floor", "ground"):
        return _is_middle_of_one(cursor)
    ahead.skip("relative", "is", "comma")
    if ahead.sees("link", "distance", "toward", "from", "side", "pick", "bound"):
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
