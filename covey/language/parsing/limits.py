"""Recognises what one query cannot hold, so that it is refused and not read in part."""

from collections.abc import Sequence

from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.nouns import read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.query import Refusal

_TWO_TARGETS = Refusal(
    reason="That names more than one target. Give one at a time, or make it a mission."
)
_COMPARISON = Refusal(
    reason='That comparison is not understood. Say "the tallest", "the nearest" or "the red one".'
)
_LATER = ("then", "afterwards", "after that", "followed by")


def refuse_excess(tokens: Sequence[Token], *, is_need: bool) -> Refusal | None:
    if _compares(tokens):
        return _COMPARISON
    return _TWO_TARGETS if not is_need and _has_second_target(tokens) else None


def _compares(tokens: Sequence[Token]) -> bool:
    """As in "the cup closer to the sink than to the stove" or "the same colour as the sofa"."""
    for at, token in enumerate(tokens):
        before = tokens[:at]
        is_than = token.text == "than" and any(t.kind in ("pick", "most") for t in before)
        is_as = token.text == "as" and any(t.text == "same" for t in before[-2:])
        if (is_than or is_as) and not any(t.kind == "speaker" for t in before):
            return any(t.is_name for t in Cursor(tokens, at).rest_of_clause())
    return False


def _has_second_target(tokens: Sequence[Token]) -> bool:
    for at, token in enumerate(tokens):
        if token.kind == "past" or token.text == "if":
            return False  # what comes first is the route, or a condition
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
    if not (has_first and (phrase.is_known or phrase.is_room)) or cursor.sees("is"):
        return False
    if tokens[at].text != "and":
        return True
    if verb:
        return verb.text.endswith(" to")
    is_first_plain = all(
        t.kind in ("verb", "to", "article", "look", "noun", "room") for t in before
    )
    return is_first_plain and phrase.article == "the" and cursor.sees(*BOUNDARIES)
