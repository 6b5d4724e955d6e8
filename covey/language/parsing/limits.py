"""Recognises what one query cannot hold, so that it is refused and not read in part."""

from collections.abc import Sequence
from itertools import combinations, pairwise

from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.nouns import phrase_ahead, read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.query import Query, Refusal

_TWO_TARGETS = Refusal(
    reason='That names more than one target. Give one at a time, or make it a mission with "then" '
    'or "in any order".'
)
_TWO_RELATIONS = Refusal(reason="That gives a choice of two relations. Ask for one at a time.")
_COMPARISON = Refusal(
    reason='That comparison is not understood. Say "the nearest" or "taller than the sofa".'
)
_IN_A_LIST = ("verb", "to", "article", "look", "noun", "room", "comma")
_LATER = ("then", "afterwards", "after that", "followed by")


def refuse_excess(tokens: Sequence[Token], likeliest: Query, *, is_need: bool) -> Refusal | None:
    if is_list(tokens) and all(token.text != "or" for token in tokens):
        return _TWO_TARGETS
    if likeliest.is_description:
        return None
    if _compares(tokens):
        return _COMPARISON
    if is_need and any(token.kind in ("word", "speaker", "vague") for token in tokens):
        return None  # a need may mention any number of things
    if _offers_two_relations(tokens):
        return _TWO_RELATIONS
    return _TWO_TARGETS if _has_second_target(tokens) else None


def is_list(tokens: Sequence[Token]) -> bool:
    """As in "sofa, bed, toilet". "Kitchen, mug" and "table, glass" are each one thing."""
    cursor, items = Cursor(tokens), list[Draft]()
    cursor.skip("verb", "to")
    while not cursor.sees("end"):
        item = read_noun_phrase(cursor)
        if item is None or cursor.peek(-1).kind == "look" or item.name == "robot":
            return False
        is_named = item.is_known or item.is_room or (item.name and item.article in ("the", "a"))
        if not (is_named and cursor.sees(*BOUNDARIES, "and")) or cursor.peek().value == "but":
            return False
        if item.order == "middle":  # "the middle of the fridge and the stove"
            return False
        items.append(item)
        cursor.skip("comma", "stop", "and")
    is_restated = any(  # "a seat, the red chair"
        a.is_same(b) and not (a.looks and b.looks) for a, b in combinations(items, 2)
    )
    return len(items) > 1 and len({item.is_room for item in items}) == 1 and not is_restated


def _offers_two_relations(tokens: Sequence[Token]) -> bool:
    """As in "on the sofa or under the table". After a negation, "or" rules out both."""
    last_link = None
    for before, token in pairwise(tokens):
        if token.kind in ("not", "without"):
            break
        if token.kind == "link":
            if before.text == "or" and last_link not in (None, token.value):
                return True
            last_link = token.value
    return False


def _compares(tokens: Sequence[Token]) -> bool:
    """As in "the cup closer to the sink than to the stove" or "the same colour as the sofa"."""
    for at, token in enumerate(tokens):
        before = tokens[:at]
        if token.kind == "link" and token.value.endswith(" than"):
            other = phrase_ahead(Cursor(tokens, at + 1))
            if other is None or not (other.name or other.looks):
                return True  # "taller than 2 m"
        is_than = token.text == "than" and any(t.kind in ("pick", "most") for t in before)
        is_as = token.text == "as" and (
            any(t.text == "same" for t in before[-2:])
            or (
                Cursor(tokens, at).sees("look", ahead=-1)
                and Cursor(tokens, at).peek(-2).text == "as"
            )
        )
        if (is_than or is_as) and not any(t.kind == "speaker" for t in before):
            return any(t.is_name for t in Cursor(tokens, at).rest_of_clause())
    return False


def _has_second_target(tokens: Sequence[Token]) -> bool:
    for at, token in enumerate(tokens):
        if token.kind == "past" or token.text in ("if", "skip", "ignore", "forget", "leave"):
            return False  # what comes first is the route, a condition, or not wanted
        if token.text == "before" and at == 0 and Cursor(tokens, 1).peek().value == "go":
            return True  # "before going to the gate, find the ladder"
        if token.text in (*_LATER, "and") and _starts_target(tokens, at):
            return True
    return False


def _starts_target(tokens: Sequence[Token], at: int) -> bool:
    before = [token for token in tokens[:at] if token.text != "robot"]  # "be a good robot and"
    cursor = Cursor(tokens, at + 1)
    cursor.skip("comma")
    verb = cursor.take("verb")
    cursor.skip("to")
    phrase = read_noun_phrase(cursor)
    if phrase is None or (verb and verb.value == "want"):
        return False  # "go to the fridge, then get the milk"
    if any(token.kind == "it" for token in Cursor(tokens, cursor.at).rest_of_clause()):
        return False  # "find the sofa, then the lamp next to it"
    # A room before a thing only says where it is: "go to the kitchen, then find the mug".
    has_first = any(t.kind == "noun" or (t.kind == "room" and phrase.is_room) for t in before)
    is_named = phrase.is_known or phrase.is_room or (phrase.stand_in == "one" and phrase.article)
    if not (has_first and is_named) or cursor.sees("is"):
        return False
    if tokens[at].text != "and":
        return True
    if verb:
        return verb.text.endswith(" to")
    is_first_plain = all(token.kind in _IN_A_LIST for token in before)
    return is_first_plain and phrase.article in ("the", None) and cursor.sees(*BOUNDARIES)
